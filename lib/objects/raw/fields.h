/* SPDX-License-Identifier: MIT */
/* The fields that show a raw dump, whether it comes from a device or from a paste. */
#ifndef OBJECTS_RAW_FIELDS_H
#define OBJECTS_RAW_FIELDS_H

#include "drivers/raw/decode.h"
#include "listing/listing.h"

/*
 * Fetches the current row's dump and driver, and the row's name for messages. If there is no dump,
 * it reports the cause and returns false. Each dump costs a firmware command, so this runs at most
 * once for a row, and only if a filter or an output needs it.
 */
typedef bool fetch_fn(struct listing *listing, struct dump *dump, const char **label);

/* clang-format off */
#define DUMP_PARAMETERS { "decode" }, { "driver" }
/* clang-format on */

/* Call this before the first row. @pattern has the members that all dumps share. */
[[nodiscard]] int dumps_start(struct listing *listing, const struct dump *pattern, fetch_fn *fetch);

/* For .finish: leaves out a row that has no dump. */
[[nodiscard]] int dumps_finish(struct listing *listing);

enum dump_part : uint8_t {
	DUMP_DRIVER,
	DUMP_FIRMWARE,
	DUMP_SHOWN,
	DUMP_DATA,
	DUMP_HEX,
	DUMP_DECODED,
	DUMP_CONTEXT,
	DUMP_REFUSAL,
	DUMP_CAVEAT,
};

get_fn get_dump_length, get_dump_part;

#define DUMP_PART(part) .get = get_dump_part, .at = DUMP_##part
#define CONTEXT_PREFIX "context."
#define AS_LINES .before = "\n    ", .between = "\n    ", .after = ""

/* parse/dump/paste.c reads this text back, and finds the end of a process's name by "length". */
/* clang-format off */
#define DUMP_FIELDS \
	{ "length", "Length of the raw dump", NUMBER, .unit = "bytes", .get = get_dump_length, \
	  .flags = FIELD_JSON_NEVER }, \
	{ "driver", "Driver whose dump it is", TEXT, DUMP_PART(DRIVER) }, \
	{ "fw", "With --decode, the firmware version that the dump states", TEXT, \
	  DUMP_PART(FIRMWARE) }, \
	{ "dump", "The bytes with offsets; once decoded, only with -d", TYPE_BYTES, \
	  DUMP_PART(SHOWN), .json = "data", AS_LINES }, \
	{ "data", "The bytes; an array of numbers in JSON", TYPE_BYTES, DUMP_PART(DATA), EXTRA }, \
	{ "hex", "The bytes as one string of hex digits", TEXT, DUMP_PART(HEX), EXTRA }, \
	{ "decoded", "With --decode, the main hardware fields; all with -d", \
	  MAP_OF(TYPE_ANY), DUMP_PART(DECODED), .json = "context", AS_LINES }, \
	{ "context", "With --decode, all hardware fields, each of them a field context.NAME", \
	  MAP_OF(TYPE_ANY), DUMP_PART(CONTEXT), .keys = CONTEXT_PREFIX, EXTRA }, \
	{ "undecoded", "With --decode, why the dump stays hex", TEXT, DUMP_PART(REFUSAL), \
	  .before = "\n    not decoded: ", .after = "" }, \
	{ "caveat", "With --decode, any doubt about the layout", TEXT, DUMP_PART(CAVEAT), DETAIL, \
	  .flags = FIELD_JSON_ALWAYS, .before = "\n    caveat: ", .after = "" }
/* clang-format on */

#endif
