// SPDX-License-Identifier: MIT
/* The index of a capture and the syntax of its records, shared by loading, replay and recording. */
#include "capture/capture.h"

#include <unistd.h>

#include "base/number.h"
#include "base/utf8.h"

#define ERROR_MEMBER "\"error\":"

struct capture *capture_new(int fd, const char *name)
{
	struct capture *capture = calloc(1, sizeof(*capture));

	if (!capture || !(capture->tokener = json_tokener_new_ex(CAPTURE_DEPTH_MAX))) {
		free(capture);
		close(fd);
		return nullptr;
	}
	capture->fd = fd;
	capture->name = name;
	json_tokener_set_flags(capture->tokener, JSON_TOKENER_STRICT);
	return capture;
}

void capture_free(struct capture *capture)
{
	if (!capture)
		return;
	json_tokener_free(capture->tokener);
	map_free(&capture->facts);
	close(capture->fd);
	free(capture);
}

struct stored_fact *capture_find(const struct capture *capture, const char *key)
{
	return map_find(&capture->facts, key, strlen(key));
}

bool capture_has(const struct host *host, const char *key)
{
	return host->capture && capture_find(host->capture, key);
}

/* json-c omits members that it cannot allocate, and reports that only through errno. */
static struct json_object *parse_piece(struct capture *capture, const char *text, size_t length)
{
	struct json_object *record;

	errno = 0;
	record = json_tokener_parse_ex(capture->tokener, text, (int)length);
	exhaustion_record(-errno);
	return record;
}

struct json_object *capture_parse_line(struct capture *capture, const struct lines *lines,
				       const char **reason)
{
	const char *number = strstr(lines->text, ERROR_MEMBER);
	size_t first = number ? (size_t)(number - lines->text) + strlen(ERROR_MEMBER) : 0;
	struct json_object *record = nullptr;

	json_tokener_reset(capture->tokener);
	/* Parsing a number clears errno, so the text before the number is parsed separately. */
	if (number)
		record = parse_piece(capture, lines->text, first);
	if (!number || json_tokener_get_error(capture->tokener) == json_tokener_continue)
		record = parse_piece(capture, lines->text + first, lines->length + 1 - first);
	if (json_object_is_type(record, json_type_object) && strlen(lines->text) == lines->length)
		return record;
	if (json_tokener_get_error(capture->tokener) == json_tokener_error_depth)
		*reason = "it nests more than 8 deep";
	else
		*reason = "it is not one whole JSON object";
	json_object_put(record);
	return nullptr;
}

bool capture_line_is_blank(const struct lines *lines)
{
	return *lines->text != '{' && strspn(lines->text, " \t\r") == lines->length;
}

const char *capture_get_string(struct json_object *record, const char *member)
{
	struct json_object *value = json_object_object_get(record, member);

	return json_object_is_type(value, json_type_string) ? json_object_get_string(value) :
							      nullptr;
}

void capture_escape(struct buf *out, const char *text)
{
	while (*text) {
		size_t plain = utf8_count_printable(text, strcspn(text, "%"));

		buf_add(out, text, plain);
		text += plain;
		if (*text)
			buf_printf(out, "%%%02X", (unsigned char)*text++);
	}
}

const char *capture_unescape(struct buf *out, const char *text)
{
	for (out->length = 0; *text; text++) {
		if (*text == '%' && parse_hex_digit(text[1]) >= 0 &&
		    parse_hex_digit(text[2]) >= 0) {
			buf_add_char(out, (char)(parse_hex_digit(text[1]) * 16 +
						 parse_hex_digit(text[2])));
			text += 2;
		} else {
			buf_add_char(out, *text);
		}
	}
	return buf_get_string(out);
}
