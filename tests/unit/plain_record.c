// SPDX-License-Identifier: MIT
/* The scanner of plain records, with json-c as the reference. */
#include "capture/capture.h"
#include "check.h"

static bool scan_line(struct buf *line, struct plain_record *record)
{
	buf_get_string(line);
	return plain_record_scan(&(struct lines){ .text = line->data, .length = line->length },
				 record);
}

static void check_payload(const struct payload *payload, struct json_object *object)
{
	CLEANUP(buf_free) struct buf bytes = {};

	if (payload->kind == PAYLOAD_TEXT) {
		CHECK_INT(payload_decode(payload, &bytes), 0);
		CHECK(bytes.length <= payload->length);
		CHECK_STR(capture_get_string(object, "text"), buf_get_string(&bytes));
	} else if (payload->kind == PAYLOAD_DATA) {
		buf_add(&bytes, payload->bytes, payload->length);
		CHECK_STR(capture_get_string(object, "data"), buf_get_string(&bytes));
	} else if (payload->kind == PAYLOAD_ERROR) {
		CHECK_INT(json_object_get_int64(json_object_object_get(object, "error")),
			  strtoll(payload->bytes, nullptr, 10));
	}
}

static void check_against_json(struct capture *capture, struct buf *line,
			       const struct plain_record *record)
{
	struct lines lines = { .text = line->data, .length = line->length };
	CLEANUP(buf_free) struct buf key = {}, expected_key = {};
	const char *reason;
	AUTO_JSON struct json_object *object = capture_parse_line(capture, &lines, &reason);

	if (!object)
		FAIL("%s is scanned, but %s", line->data, reason);
	CHECK_INT(json_object_object_length(object),
		  (record->key != nullptr) + (record->payload.kind != PAYLOAD_NONE));
	if (record->key) {
		buf_add(&key, record->key, record->key_length);
		CHECK_STR(buf_get_string(&key),
			  capture_unescape(&expected_key, capture_get_string(object, "fact")));
	}
	check_payload(&record->payload, object);
}

static const char *const recorded_lines[] = {
	"{\"fact\":\"table qp 0\"}",
	"{\"fact\":\"file /a\",\"text\":\"a\\tb \\\"c\\\" \\\\\\/ \xc3\xa9\\n\\\\\"}",
	"{\"fact\":\"file /a\",\"error\":22}",
	"{\"fact\":\"devices\",\"data\":\"AAECAw==\"}",
	"{\"data\":\"AAEC\"}",
	"{\"text\":\"\"}",
};

static void recorded_lines_are_plain(void)
{
	for (size_t i = 0; i < ARRAY_SIZE(recorded_lines); i++) {
		CLEANUP(buf_free) struct buf line = {};
		struct plain_record record;

		buf_add_string(&line, recorded_lines[i]);
		CHECK(scan_line(&line, &record));
	}
}

static void a_mutated_line_is_refused_or_means_what_json_means(void)
{
	static const char replacements[] = "\"\\{},:%0u nt\0";
	struct capture *capture = capture_new(-1, "test");
	unsigned int scanned_count = 0;

	for (int i = 0; i < 20000; i++) {
		CLEANUP(buf_free) struct buf line = {};
		struct plain_record record;

		buf_add_string(&line, recorded_lines[random_below(ARRAY_SIZE(recorded_lines))]);
		CHECK(line.length);
		for (uint64_t count = random_below(4); count; count--)
			line.data[random_below(line.length)] =
				replacements[random_below(sizeof(replacements) - 1)];
		if (!random_below(8))
			line.length = random_below(line.length);
		if (!scan_line(&line, &record))
			continue;
		check_against_json(capture, &line, &record);
		scanned_count++;
	}
	CHECK(scanned_count > 5000 && scanned_count < 15000);
	capture_free(capture);
}

int main(void)
{
	RUN(recorded_lines_are_plain);
	RUN(a_mutated_line_is_refused_or_means_what_json_means);
	return 0;
}
