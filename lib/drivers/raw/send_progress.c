// SPDX-License-Identifier: MIT
#include "drivers/raw/send_progress.h"

#include "base/cleanup.h"
#include "drivers/raw/layout.h"

bool decoder_has_send_progress(const struct decoder *decoder)
{
	return decoder && decoder->progress.next_psn;
}

static bool read_field(const struct decoded *decoded, const char *name, uint32_t *number)
{
	struct value map = { TYPE_MAP, .length = decoded->count, .entries = decoded->entries };
	const struct value *value = value_get_entry(&map, name);

	*number = (uint32_t)value->number;
	return value->type;
}

int dump_get_send_progress(const struct decoder *decoder, const uint8_t *bytes, size_t length,
			   struct send_progress *progress)
{
	struct dump dump = { CONTEXT_QP, .bytes = bytes, .length = length, .decoder = decoder };
	const struct progress_fields *names = &decoder->progress;
	uint32_t acked, produced, consumed, receives;
	CLEANUP(arena_free) struct arena arena = {};
	struct decoded decoded;
	int result = dump_decode(&dump, &decoded, &arena);

	if (!result && !decoded.error &&
	    read_field(&decoded, names->next_psn, &progress->next_psn) &&
	    read_field(&decoded, names->acked_psn, &acked) &&
	    read_field(&decoded, names->produced, &produced) &&
	    read_field(&decoded, names->consumed, &consumed)) {
		progress->unacknowledged =
			(progress->next_psn - acked - !names->acked_is_next) & 0xffffffU;
		progress->queued = (produced - consumed) & 0xffffU;
		progress->receives =
			read_field(&decoded, "rq_posted", &receives) ? (int)receives : -1;
		result = 1;
	}
	return result;
}
