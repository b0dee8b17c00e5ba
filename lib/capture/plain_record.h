/* SPDX-License-Identifier: MIT */
/*
 * A plain record is a line exactly as record.c writes it, with an optional key and at most one
 * other member. Nearly all lines are plain, and json-c would dominate the time of every replay, so
 * these are scanned in place. Any other line goes to capture_parse_line().
 */
#ifndef CAPTURE_PLAIN_RECORD_H
#define CAPTURE_PLAIN_RECORD_H

#include "base/lines.h"

enum payload_kind : uint8_t {
	PAYLOAD_NONE,
	PAYLOAD_TEXT,  /* A JSON string without its quotes. */
	PAYLOAD_DATA,  /* Base64, which is checked only when it is decoded. */
	PAYLOAD_ERROR, /* Decimal digits. */
	PAYLOAD_BYTES, /* What PAYLOAD_TEXT or PAYLOAD_DATA was decoded to. */
};

struct payload {
	char *bytes;
	uint32_t length;
	enum payload_kind kind;
};

/* It points into the line, and no NUL follows either part. */
struct plain_record {
	const char *key; /* nullptr if the record continues a fact. */
	size_t key_length;
	struct payload payload;
};

/* Returns whether the current line of @lines is a plain record. */
bool plain_record_scan(const struct lines *lines, struct plain_record *record);

/*
 * Appends the bytes of a PAYLOAD_TEXT or PAYLOAD_DATA, which are never more than @payload->length.
 * Fails with -EINVAL for bad base64, or with -ENOMEM.
 */
int payload_decode(const struct payload *payload, struct buf *out);

#endif
