// SPDX-License-Identifier: MIT
/*
 * JSON from rdma or from us: a list of objects, an object to a line, or just an array of bytes.
 * json-c gets one object at a time, since it needs some thirty times the size of its input.
 */
#include <json.h>

#include "base/cleanup.h"
#include "parse/dump/reader.h"

constexpr int ELEMENT_MAX = 2 << 20;
constexpr int JSON_DEPTH_MAX = 8;
#define DATA_KEY "\"data\":"

static char *skip_blanks(char *text)
{
	return text + strspn(text, " \n");
}

static bool starts_object(char *text, const char *key)
{
	return *text == '{' && !strncmp(skip_blanks(text + 1), key, strlen(key));
}

/* Prompts, job numbers and time stamps start with brackets too. */
static bool starts_bytes(char *text)
{
	if (*text != '[')
		return false;
	text = skip_blanks(text + 1);
	return strspn(text, DIGITS) && *skip_blanks(text + strspn(text, DIGITS)) == ',';
}

char *paste_json_start(char *line)
{
	char *text = line + strspn(line, " ");

	if (!strncmp(text, DATA_KEY, strlen(DATA_KEY)) &&
	    starts_bytes(skip_blanks(text + strlen(DATA_KEY))))
		return text + strlen(DATA_KEY);
	if (starts_bytes(text) || starts_object(text, "\""))
		return text;
	if (*text == '[' &&
	    (starts_object(skip_blanks(text + 1), "\"") || starts_bytes(skip_blanks(text + 1))))
		return text + 1;
	/* After a prompt, if the line end between them was lost. */
	for (; *text != '\n'; text++)
		if (starts_object(text, "\"ifindex\""))
			return text;
	return nullptr;
}

static void advance_to(struct paste_reader *reader, const char *to)
{
	for (; reader->at < to; reader->at++)
		reader->line += *reader->at == '\n';
}

static int read_bytes(struct paste_reader *reader, struct json_object *array, struct buf *bytes)
{
	if (!json_object_is_type(array, json_type_array))
		return paste_fail(
			reader,
			"\"data\" is not an array of bytes; a capture is read with 'rdmatool --from FILE -r res show ...'");
	for (size_t i = 0; i < json_object_array_length(array); i++) {
		struct json_object *item = json_object_array_get_idx(array, i);
		int64_t number = json_object_get_int64(item);

		if (json_object_is_type(item, json_type_string) &&
		    paste_is_ellipsis(json_object_get_string(item)))
			return paste_fail_cut(reader);
		if (!json_object_is_type(item, json_type_int) || number < 0 || number > UINT8_MAX)
			return paste_fail(
				reader, "item %zu of the array is %.24s, not a byte from 0 to 255",
				i + 1, json_object_to_json_string(item));
		buf_add_char(bytes, (char)number);
	}
	return 0;
}

static void read_labels(struct paste_reader *reader, struct json_object *object,
			struct dump_labels *labels)
{
	json_object_object_foreach(object, name, member) {
		if (json_object_is_type(member, json_type_string) ||
		    json_object_is_type(member, json_type_int))
			paste_add_label(reader, labels, name, json_object_get_string(member));
	}
}

static int read_element(struct paste_reader *reader, struct json_object *element)
{
	struct json_object *data = element, *hex = nullptr;
	struct dump_labels labels = {};
	CLEANUP(buf_free) struct buf bytes = {};
	int err;

	if (json_object_is_type(element, json_type_object)) {
		read_labels(reader, element, &labels);
		data = json_object_object_get(element, "data");
		hex = json_object_object_get(element, "hex");
	}
	if (!data && !json_object_is_type(hex, json_type_string)) {
		paste_count_bare(reader, reader->line);
		return 0;
	}
	err = data ? read_bytes(reader, data, &bytes) :
		     paste_parse_hex_string(reader, &bytes, json_object_get_string(hex));
	return err ?: paste_add_dump(reader, reader->line, &bytes, &labels);
}

static int fail_syntax(struct paste_reader *reader, struct json_tokener *tokener, size_t length)
{
	enum json_tokener_error error = json_tokener_get_error(tokener);
	const char *start = reader->at, *stop = start + json_tokener_get_parse_end(tokener);

	if (error == json_tokener_continue && length == ELEMENT_MAX)
		return paste_fail_long(reader);
	if (error == json_tokener_continue)
		return paste_fail(reader, "the JSON that starts here is cut short; " PASTE_ADVICE);
	advance_to(reader, stop);
	/* The parser consumes a bracket, or a dot after a number, before it fails. */
	for (size_t back = 0; back <= 2 && stop - back >= start; back++)
		if (paste_is_ellipsis(stop - back))
			return paste_fail_cut(reader);
	return paste_fail(reader, "the JSON is damaged or cut short (%s); " PASTE_ADVICE,
			  json_tokener_error_desc(error));
}

static int parse_element(struct paste_reader *reader, struct json_tokener *tokener)
{
	size_t length = reader->end - reader->at < ELEMENT_MAX ?
				(size_t)(reader->end - reader->at) :
				ELEMENT_MAX;
	struct json_object *element;
	int err;

	json_tokener_reset(tokener);
	element = json_tokener_parse_ex(tokener, reader->at, (int)length);
	if (!element)
		return fail_syntax(reader, tokener, length);
	err = read_element(reader, element);
	json_object_put(element);
	advance_to(reader, reader->at + json_tokener_get_parse_end(tokener));
	return err;
}

/* A list's closing bracket is passed over as prose, so one that was not copied does no harm. */
int paste_parse_json(struct paste_reader *reader)
{
	struct json_tokener *tokener = json_tokener_new_ex(JSON_DEPTH_MAX);
	int err;

	if (!tokener)
		return diag_no_memory(reader->diag);
	json_tokener_set_flags(tokener, JSON_TOKENER_STRICT | JSON_TOKENER_ALLOW_TRAILING_CHARS);
	advance_to(reader, skip_blanks(reader->at));
	while (!(err = parse_element(reader, tokener)) && *skip_blanks(reader->at) == ',') {
		advance_to(reader, skip_blanks(skip_blanks(reader->at) + 1));
		if (*reader->at == '{' || starts_bytes(reader->at))
			continue;
		if (paste_is_ellipsis(reader->at))
			err = paste_fail_cut(reader);
		else
			paste_warn(reader, reader->line - !*reader->at,
				   "the list breaks off after a comma, so objects may be missing");
		break;
	}
	json_tokener_free(tokener);
	return err;
}
