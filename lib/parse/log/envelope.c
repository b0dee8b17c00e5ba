// SPDX-License-Identifier: MIT
#include "parse/log/envelope.h"

#include <json-c/json.h>

#include "base/cleanup.h"
#include "base/number.h"
#include "parse/log/pattern.h"

#define NAME_BYTES "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_.-"

DEFINE_POINTER_CLEANUP(struct json_object *, json_object_put)
DEFINE_POINTER_CLEANUP(struct json_tokener *, json_tokener_free)

static struct json_object *find_member(struct json_object *object, const char *const *keys)
{
	struct json_object *member = nullptr;

	while (*keys && !json_object_object_get_ex(object, *keys, &member))
		keys++;
	return member;
}

#define FIND_MEMBER(object, ...) find_member(object, (const char *const[]){ __VA_ARGS__, nullptr })
#define FIND_TEXT(object, ...) (json_object_get_string(FIND_MEMBER(object, __VA_ARGS__)) ?: "")

static void read_envelope(struct json_object *object, struct log_message *envelope)
{
	struct json_object *labels = FIND_MEMBER(object, "labels", "stream");
	const char *host = FIND_TEXT(object, "_HOSTNAME");
	uint64_t number;
	bool has_zone;

	host = *host ? host : FIND_TEXT(labels, "host", "hostname", "node_name");
	if (*host && *host != '-' && strlen(host) < LOG_NAME_SIZE &&
	    !host[strspn(host, NAME_BYTES)])
		strcpy(envelope->texts[LOG_HOST], host);
	if (!number_parse(FIND_TEXT(object, "_PID"), UINT32_MAX, &number))
		message_set(envelope, LOG_PID, number);
	if (!number_parse(FIND_TEXT(object, "__REALTIME_TIMESTAMP"), UINT64_MAX / 1000, &number))
		message_set(envelope, SLOT_TIME, number * 1000);
	else if (log_scan_time(FIND_TEXT(object, "time", "timestamp"), &number, &has_zone))
		message_set(envelope, SLOT_TIME, number);
	if (!strcmp(FIND_TEXT(object, "_TRANSPORT"), "kernel"))
		envelope->terms |= TERM_KERNEL;
}

/* Loki's line may be Docker's JSON. journald gives a text with control bytes as an array. */
static int unwrap_text(struct json_object *text, const struct log_message *envelope,
		       envelope_fn *visit, void *data)
{
	CLEANUP(buf_free) struct buf bytes = {};

	if (json_object_is_type(text, json_type_array))
		for (size_t i = 0; i < json_object_array_length(text); i++)
			buf_add_char(&bytes,
				     (char)json_object_get_int(json_object_array_get_idx(text, i)));
	else
		buf_add(&bytes, json_object_get_string(text),
			(size_t)json_object_get_string_len(text));
	buf_add_char(&bytes, '\0');
	return bytes.failed ? -ENOMEM :
			      envelope_unwrap(bytes.data, bytes.length - 1, envelope, visit, data);
}

/* Returns 1 if @json has no text. Loki's API has "values", which are pairs of a time and a line. */
static int unwrap_json(struct json_object *json, const struct log_message *outer,
		       envelope_fn *visit, void *data)
{
	struct json_object *text = FIND_MEMBER(json, "log", "line", "MESSAGE");
	struct json_object *inner = FIND_MEMBER(json, "data", "result", "streams", "values");
	struct log_message envelope = *outer;
	uint64_t time;
	int err = 0;

	read_envelope(json, &envelope);
	if (json_object_is_type(text, json_type_string) ||
	    json_object_is_type(text, json_type_array))
		return unwrap_text(text, &envelope, visit, data);
	if (!json_object_is_type(json, json_type_array))
		return inner ? unwrap_json(inner, &envelope, visit, data) : 1;
	if (json_object_is_type(json_object_array_get_idx(json, 1), json_type_string) &&
	    !number_parse(json_object_get_string(json_object_array_get_idx(json, 0)) ?: "",
			  UINT64_MAX, &time)) {
		message_set(&envelope, SLOT_TIME, time);
		return unwrap_text(json_object_array_get_idx(json, 1), &envelope, visit, data);
	}
	for (size_t i = 0; err >= 0 && i < json_object_array_length(json); i++)
		err = unwrap_json(json_object_array_get_idx(json, i), &envelope, visit, data);
	return err;
}

int envelope_unwrap(char *line, size_t length, const struct log_message *outer, envelope_fn *visit,
		    void *data)
{
	/* Another writer's text may follow an object on its line. */
	while (*line == '{') {
		CLEANUP(json_tokener_free_p) struct json_tokener *tokener = json_tokener_new();
		CLEANUP(json_object_put_p)
		struct json_object *json =
			tokener ? json_tokener_parse_ex(tokener, line, (int)length) : nullptr;
		int err = json ? unwrap_json(json, outer, visit, data) : tokener ? 1 : -ENOMEM;

		if (err < 0)
			return err;
		if (err)
			break;
		line += json_tokener_get_parse_end(tokener);
		length -= json_tokener_get_parse_end(tokener);
	}
	return visit(line, length, outer, data);
}
