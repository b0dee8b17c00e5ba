// SPDX-License-Identifier: MIT
/* Classifies each line of a paste as a heading, hex, JSON or prose, and collects the dumps. */

#include "base/cleanup.h"
#include "parse/dump/reader.h"

constexpr int HEADING_FIELDS_MAX = 256;

/* How -o joins the lines of a row. */
#define ONE_LINE_BREAK "\\    "

/* Whether @text starts with the name of a field that has all the bytes as one word. */
static bool is_bytes_field(const char *text)
{
	size_t length = strcspn(text, " ");

	return (length == 3 && !strncmp(text, "hex", 3)) ||
	       (length == 4 && !strncmp(text, "data", 4));
}

/* A process's name may hold anything, even the word that follows it. */
static char *find_comm_end(char *value)
{
	char *end = nullptr;

	for (char *at = value; (at = strchr(at, ' ')); at++)
		if (!strncmp(at, " length ", 8) || (!end && is_bytes_field(at + 1)))
			end = at;
	return end ? end : value + strlen(value);
}

/* Cuts off a word, or the value of the field @name. Names of devices may hold spaces. */
static char *split_word(const char *name, char **text)
{
	char *value = *text + strspn(*text, " ");
	char *end = strcmp(name, "comm") ? value + strcspn(value, " ") : find_comm_end(value);
	bool is_device = !strcmp(name, "dev") || !strcmp(name, "link");

	while (is_device && *end && !is_bytes_field(end + 1) &&
	       !paste_find_label(end + 1, strcspn(end + 1, " ")))
		end += 1 + strcspn(end + 1, " ");
	*text = *end ? end + 1 : end;
	*end = '\0';
	return value;
}

/* Reads the line above one of our dumps, or a row of "--fields lqpn,hex". 0 if it is neither. */
static int read_heading(struct paste_reader *reader, char *line)
{
	struct dump_labels labels = {};
	CLEANUP(buf_free) struct buf bytes = {};
	const char *hex = nullptr;
	bool is_heading = false;
	unsigned int fields_left = HEADING_FIELDS_MAX;
	int err;

	if (!paste_find_label(line, strcspn(line, " ")) && !is_bytes_field(line))
		return 0;
	while (*line && fields_left--) {
		const char *name = split_word("", &line), *value = split_word(name, &line);

		if (is_bytes_field(name) &&
		    (strspn(value, HEX_DIGITS) >= 8 || !value[strspn(value, HEX_DIGITS)]))
			hex = value;
		paste_add_label(reader, &labels, name, value);
	}
	for (uint32_t i = 0; i < labels.count; i++)
		is_heading |= paste_find_label(labels.entries[i].key, strlen(labels.entries[i].key))
				      ->marks_heading;
	if (!is_heading && !(hex && strlen(hex) >= 8))
		return 0;
	err = paste_hex_close(reader);
	if (!err && hex)
		err = paste_parse_hex_string(reader, &bytes, hex) ?:
			      paste_add_dump(reader, reader->line, &bytes, &labels);
	if (!hex)
		reader->heading = labels;
	return err ?: 1;
}

/* "link mlx5_0/1 04255254>", or the end of it if the line was wrapped. */
static bool is_rdma_text(const char *line)
{
	bool named = !strncmp(line, "dev ", 4) || !strncmp(line, "link ", 5);
	size_t digits;

	for (int words = named ? 2 : 0; words; words--) {
		line += strcspn(line, " ");
		line += strspn(line, " ");
	}
	digits = strspn(line, DIGITS);
	if (named && digits >= 16)
		return true;
	return digits && !strcmp(line + digits, ">");
}

/* Skips the output of --decode, where "a 1" would pass for hex and "srqn 7" for a heading. */
static bool is_decoded_field(const char *line, const char *text)
{
	size_t name = strspn(text, "abcdefghijklmnopqrstuvwxyz");
	const char *value = text + name + 1;

	if (text - line < 4 || !name || text[name] != ' ' || value[strspn(value, DIGITS)])
		return false;
	return !value[1] || (name <= 4 && paste_find_label(text, name));
}

static bool is_cqe_heading(const char *text)
{
	return strstr(text, "dump_cqe") || strstr(text, "got completion with error");
}

/* mstflint's resourcedump puts these lines between the segments of one dump. */
static bool is_segment_heading(struct paste_reader *reader, const char *text)
{
	static const char *const starts[] = { "Segment Type:", "Segment Size:", "Segment Data:" };

	for (size_t i = 0; i < ARRAY_SIZE(starts); i++)
		if (!strncmp(text, starts[i], strlen(starts[i])))
			return reader->in_segments = true;
	return reader->in_segments && !text[strspn(text, "-")];
}

static int read_line(struct paste_reader *reader, char *line)
{
	char *text = line + strspn(line, " ");
	bool had_heading = reader->heading.count;
	int err;

	if (!*text || is_decoded_field(line, text))
		return 0;
	if (is_rdma_text(text))
		return paste_fail(
			reader,
			"this is the text of 'rdma -r', which runs decimal numbers together (1, 23 and 12, 3 both give 123), so the bytes cannot be recovered; " PASTE_ADVICE);
	if (is_cqe_heading(text))
		return paste_fail(
			reader,
			"this starts an error CQE, which is no context; 'rdmatool explain' reads those");
	if (is_segment_heading(reader, text))
		return 0;
	if (paste_is_ellipsis(text)) {
		reader->after_ellipsis = true;
		return reader->hex.bytes.length || had_heading ? paste_fail_cut(reader) : 0;
	}
	err = paste_parse_hex_line(reader, text);
	if (!err && had_heading)
		paste_count_bare(reader, reader->line - 1);
	reader->heading.count = 0;
	reader->after_ellipsis = false;
	/* Offsets prove that nothing is lost across other text. Plain hex ends there. */
	if (!err && !reader->hex.offset_digits)
		err = paste_hex_close(reader);
	if (!err)
		err = read_heading(reader, text);
	return err < 0 ? err : 0;
}

static int read_lines(struct paste_reader *reader)
{
	char *line = reader->at, *end = strchr(line, '\n'), *next;
	int err = 0;

	reader->at = end + 1;
	while (end > line && end[-1] == ' ')
		end--;
	*end = '\0';
	for (; !err && line; line = next) {
		next = strstr(line, ONE_LINE_BREAK);
		for (end = next; end && end > line && end[-1] == ' ';)
			end--;
		if (next) {
			*end = '\0';
			next++;
		}
		err = read_line(reader, line);
	}
	reader->line += !err;
	return err;
}

static int read_text(struct paste_reader *reader)
{
	int err = 0;

	while (!err && *reader->at) {
		char *json = paste_json_start(reader->at);

		if (!json) {
			err = read_lines(reader);
			continue;
		}
		reader->at = json;
		reader->heading.count = 0;
		err = paste_hex_close(reader) ?: paste_parse_json(reader);
	}
	if (err)
		return err;
	reader->line--;
	if (reader->heading.count)
		paste_count_bare(reader, reader->line);
	return paste_hex_close(reader);
}

static int read_binary(struct paste_reader *reader, const void *bytes, size_t length)
{
	const struct buf whole = { .data = (char *)bytes, .length = length };

	if (length > PASTE_DUMP_MAX)
		return diag_fail(
			reader->diag, -EFBIG,
			"%s is not text, and longer than the limit of %d bytes for one dump",
			reader->name, PASTE_DUMP_MAX);
	return paste_add_dump(reader, 0, &whole, &reader->heading);
}

static int check_result(struct paste_reader *reader)
{
	if (reader->paste->dumps.length && reader->bare_count)
		diag_report(reader->diag, DIAG_WARNING,
			    "%s: skipped %lu object%s without bytes, starting near line %lu",
			    reader->name, reader->bare_count, reader->bare_count == 1 ? "" : "s",
			    reader->bare_line);
	if (reader->paste->dumps.length)
		return 0;
	if (reader->bare_count)
		return diag_fail(
			reader->diag, -EINVAL,
			"%s lists objects but not their bytes, as happens without -r or with --decode; " PASTE_ADVICE,
			reader->name);
	return diag_fail(reader->diag, -EINVAL,
			 "%s holds no dump, as JSON, hex or binary; " PASTE_ADVICE, reader->name);
}

int paste_read(struct paste *paste, const char *name, const void *bytes, size_t length,
	       struct diag *diag)
{
	struct paste_reader reader = { .paste = paste, .name = name, .diag = diag, .line = 1 };
	CLEANUP(buf_free) struct buf text = {};
	int err;

	if (!length)
		return diag_fail(diag, -EINVAL, "%s is empty", name);
	err = paste_clean(&text, bytes, length);
	reader.at = text.data;
	reader.end = text.data + text.length;
	if (err < 0)
		err = diag_no_memory(diag);
	else
		err = err ? read_binary(&reader, bytes, length) : read_text(&reader);
	buf_free(&reader.hex.bytes);
	return err ?: check_result(&reader);
}

void paste_free(struct paste *paste)
{
	buf_free(&paste->dumps);
	arena_free(&paste->arena);
}
