// SPDX-License-Identifier: MIT
#include "cli/batch_file.h"

static void end_word(struct batch_file *file)
{
	if (file->in_word)
		buf_add_char(&file->text, '\0');
	file->in_word = false;
	file->quote = 0;
}

/* Whether the command goes on in the next line. */
static bool split_line(struct batch_file *file)
{
	const char *end = file->lines.text + file->lines.length;

	for (const char *at = file->lines.text; at < end; at++) {
		if (*at == '\\' && at + 1 == end)
			return true;
		if (*at == '#' && !file->quote)
			break;
		if (file->quote ? *at == file->quote : *at == ' ' || *at == '\t') {
			end_word(file);
			continue;
		}
		if (!file->in_word && (*at == '"' || *at == '\''))
			file->quote = *at;
		else
			buf_add_char(&file->text, *at);
		file->in_word = true;
	}
	return false;
}

static int fail_too_long(struct diag *diag)
{
	diag_set(diag, true, "the command is longer than %d bytes", BATCH_COMMAND_MAX);
	return -E2BIG;
}

/* Leaves the words in file->text, which is empty for a line without any. */
static int read_command(struct batch_file *file, struct diag *diag)
{
	struct lines *lines = &file->lines;
	int result = lines_next(lines);

	file->number = lines_get_number(lines);
	for (bool joined = false; result > 0 || (joined && !result); result = lines_next(lines)) {
		if (!result)
			return diag_usage(diag, "the file ends after a backslash");
		if (memchr(lines->text, '\0', lines->length)) {
			diag_set(diag, true, "this is not a text file: it has a NUL byte");
			return -EILSEQ;
		}
		if (memchr(lines->text, '\r', lines->length))
			return diag_usage(diag, "a CR stands alone; lines must end in LF or CRLF");
		joined = split_line(file);
		if (file->text.length > BATCH_COMMAND_MAX)
			return fail_too_long(diag);
		if (!joined)
			return file->quote ? diag_usage(diag, "a %c is not closed", file->quote) :
					     1;
	}
	if (result == -E2BIG)
		return fail_too_long(diag);
	return result ? diag_fail(diag, result == -EINVAL ? -EIO : result, "cannot read: %s",
				  strerror(-result)) :
			0;
}

int batch_file_next(struct batch_file *file, struct diag *diag)
{
	struct buf *text = &file->text;
	int result;

	file->lines.limit = BATCH_COMMAND_MAX;
	do {
		text->length = 0;
		result = read_command(file, diag);
		end_word(file);
	} while (result > 0 && !text->length && !text->failed);
	file->words.length = 0;
	for (size_t at = 0; result > 0 && !text->failed && at < text->length;
	     at += strlen(text->data + at) + 1)
		buf_add(&file->words, &(const char *){ text->data + at }, sizeof(const char *));
	return text->failed || file->words.failed ? diag_no_memory(diag) : result;
}

void batch_file_free(struct batch_file *file)
{
	lines_free(&file->lines);
	buf_free(&file->words);
	buf_free(&file->text);
}
