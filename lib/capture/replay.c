// SPDX-License-Identifier: MIT
/* Replays the records of a fact. */
#include <stdio.h>

#include "capture/capture.h"

struct replay {
	struct host *host;
	const struct sink *sink;
	classify_fn *classify;
	struct lines lines;
	struct buf bytes;
};

static int fail_damaged(struct replay *replay, const char *reason)
{
	struct host *host = replay->host;

	return host_get_fatal_error(host) ?:
		       host_set_fatal(host,
				      diag_fail(host->diag, -EBADMSG, "%s:%lu: damaged capture: %s",
						host->capture->name,
						lines_get_number(&replay->lines), reason));
}

/* The bytes are copied, because a sink may rely on their alignment and on a NUL after them. */
static int decode_payload(struct replay *replay, const struct payload *payload)
{
	int err;

	replay->bytes.length = 0;
	err = payload_decode(payload, &replay->bytes);
	buf_get_string(&replay->bytes);
	if (replay->bytes.failed)
		return -ENOMEM;
	return err ? fail_damaged(replay, "its data is not base64") : 0;
}

/* Reads an "error" record with the errno @err, or a "missing" record if @err is 0. */
static void parse_failure(struct replay *replay, struct json_object *record, int err,
			  struct saved_error *failure)
{
	const char *kind = capture_get_string(record, "kind");
	const char *subject = capture_get_string(record, "subject") ?: "";
	const char *message = capture_get_string(record, err ? "why" : "missing") ?: "";
	struct error_cause *cause = &failure->cause;

	error_cause_set(cause, kind ? error_kind_parse(kind) : ERROR_OTHER,
			capture_unescape(&replay->bytes, subject));
	if (cause->kind == ERROR_TIMEOUT)
		cause->timeout = json_object_get_uint64(json_object_object_get(record, "timeout"));
	message = capture_unescape(&replay->bytes, message);
	if (!kind && *message && replay->classify)
		replay->classify(cause, err, message);
	if (*message && cause->kind != ERROR_TIMEOUT) {
		snprintf(failure->message, sizeof(failure->message), "%s", message);
		return;
	}
	bool has_device = !err && *cause->subject && cause->kind != ERROR_TIMEOUT;
	size_t length = has_device ? (size_t)sprintf(failure->message, "%s: ", cause->subject) : 0;
	error_cause_format(cause, err, failure->message + length, DIAG_LENGTH - length);
}

/* @record is nullptr for a plain record. */
static int replay_error(struct replay *replay, struct json_object *record, int64_t number)
{
	struct saved_error failure;

	if (number < 1 || number > LARGEST_ERRNO)
		return fail_damaged(replay, "its error is not an errno");
	parse_failure(replay, record, (int)-number, &failure);
	return diag_restore(replay->host->diag, (int)-number, &failure);
}

static int replay_payload(struct replay *replay, const struct payload *payload)
{
	const struct sink *sink = replay->sink;

	if (payload->kind == PAYLOAD_NONE)
		return 0;
	if (payload->kind == PAYLOAD_ERROR)
		return replay_error(replay, nullptr, strtoll(payload->bytes, nullptr, 10));
	if (payload->kind == PAYLOAD_BYTES)
		return sink->write(payload->bytes, payload->length, sink->data);
	return decode_payload(replay, payload) ?:
		       sink->write(replay->bytes.data, replay->bytes.length, sink->data);
}

static int replay_resident(struct replay *replay, struct payload *payload)
{
	if (payload->kind == PAYLOAD_TEXT || payload->kind == PAYLOAD_DATA) {
		int err = decode_payload(replay, payload);

		if (err)
			return err;
		payload->kind = PAYLOAD_BYTES;
		payload->length = (uint32_t)replay->bytes.length;
		memcpy(payload->bytes, replay->bytes.data, payload->length + 1);
	}
	return replay_payload(replay, payload);
}

static int replay_record(struct replay *replay, struct json_object *record)
{
	struct json_object *error = json_object_object_get(record, "error");
	const char *text = capture_get_string(record, "text"),
		   *data = capture_get_string(record, "data");
	const char *missing = capture_get_string(record, "missing");

	if (text) {
		replay->bytes.length = 0;
		buf_add_string(&replay->bytes, text);
		text = buf_get_string(&replay->bytes);
		return replay->sink->write(text, replay->bytes.length, replay->sink->data);
	}
	if (data)
		return replay_payload(
			replay, &(struct payload){ (char *)data, strlen(data), PAYLOAD_DATA });
	if (error)
		return replay_error(replay, record,
				    json_object_is_type(error, json_type_int) ?
					    json_object_get_int64(error) :
					    0);
	if (missing) {
		struct saved_error failure;

		parse_failure(replay, record, 0, &failure);
		diag_report_cause(replay->host->diag, DIAG_INCOMPLETE, &failure.cause, "%s",
				  failure.message);
	}
	return 0;
}

static int replay_line(struct replay *replay)
{
	const char *reason = nullptr;
	struct plain_record plain;

	do
		if (lines_next(&replay->lines) <= 0)
			return fail_damaged(replay, "the file changed while it was read");
	while (capture_line_is_blank(&replay->lines));
	if (plain_record_scan(&replay->lines, &plain))
		return replay_payload(replay, &plain.payload);
	AUTO_JSON struct json_object *record =
		capture_parse_line(replay->host->capture, &replay->lines, &reason);
	return record ? replay_record(replay, record) : fail_damaged(replay, reason);
}

int capture_replay_records(struct host *host, const char *key, const struct sink *sink,
			   classify_fn *classify)
{
	struct stored_fact *fact = capture_find(host->capture, key);
	struct replay replay = { .host = host, .sink = sink, .classify = classify };
	int err = 0;

	if (!fact)
		return diag_fail_as(host->diag, -ENODATA, ERROR_NOT_CAPTURED,
				    "'%s' was not captured in %s", key, host->capture->name);
	replay.lines = (struct lines){ .fd = host->capture->fd,
				       .limit = CAPTURE_LINE_MAX,
				       .positioned = true,
				       .next = fact->position,
				       .position = fact->position };
	if (fact->is_resident)
		err = replay_resident(&replay, &fact->payload);
	for (unsigned long i = 0; !err && !fact->is_resident && i < fact->records; i++)
		err = replay_line(&replay);
	if (replay.bytes.failed)
		err = host_fail_no_memory(host);
	lines_free(&replay.lines);
	buf_free(&replay.bytes);
	return err;
}
