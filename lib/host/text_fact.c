// SPDX-License-Identifier: MIT
#include "host/text_fact.h"

int text_fact_send(struct host *host, const struct sink *sink, struct buf *text, int err)
{
	if (!err && text->failed)
		err = diag_no_memory(host->diag);
	if (!err)
		err = sink->write(text->data, text->length, sink->data);
	buf_free(text);
	return err;
}

int host_read_text_fact(struct host *host, const struct fact *fact, struct arena *arena,
			char **text)
{
	CLEANUP(buf_free) struct buf content = {};
	int err = host_read_fact(host, fact, &content);

	*text = err ? nullptr : arena_string(arena, content.data);
	return err || *text ? err : host_fail_no_memory(host);
}

bool text_fact_next(char **text, char **word, char **value)
{
	if (!*text || !**text)
		return false;
	*value = strsep(text, "\n");
	*word = strsep(value, " ");
	if (!*value)
		*value = *word + strlen(*word);
	return true;
}
