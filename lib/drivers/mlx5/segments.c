// SPDX-License-Identifier: MIT
/*
 * Each segment starts with its length in 32-bit words and its type, both big-endian. Firmware
 * assigns the resource type numbers, so the command segment identifies the requested resource.
 * That resource's payload is the reply to a query command, with the context inside.
 */
#include "drivers/mlx5/segments.h"

#include "base/cleanup.h"

enum {
	FIRST_CONTROL_TYPE = 0xff00,
	NOTICE = 0xfff9,
	COMMAND = 0xfffa,
	TERMINATE = 0xfffb,
	ERROR = 0xfffc,
	INFO = 0xfffe,
};

/* Byte offsets. */
enum {
	HEADER_SIZE = 4,
	COMMAND_TYPE = 4,
	RESOURCE_FLAGS = 4,
	MESSAGE_SYNDROME = 6,
	INDEX1 = 8,
	INFO_HARDWARE = 8,
	INFO_FIRMWARE = 12,
	BODY = 16, /* A resource's payload or a message's text. No segment we read is shorter. */
	REPLY_SYNDROME = 4,
	REPLY_HEADER_SIZE = 8,
};

#define RESOURCE_CONTINUES 1
#define MESSAGE_LENGTH 32

/* Where the context starts in a query's reply, and the reply's size without its list of pages. */
static const struct reply_layout {
	size_t context, size;
} replies[] = {
	[CONTEXT_QP] = { 24, 464 },
	[CONTEXT_CQ] = { 16, 272 },
	[CONTEXT_MR] = { 16, 304 },
};

struct segment {
	const uint8_t *bytes;
	size_t size;
	unsigned int type;
};

/* Start with the first two set and the rest zero. */
struct segment_cursor {
	const uint8_t *bytes;
	size_t length, next;
	struct segment segment;
};

static unsigned int read_be16(const uint8_t *bytes)
{
	return (unsigned int)bytes[0] << 8 | bytes[1];
}

static uint32_t read_be32(const uint8_t *bytes)
{
	return read_be16(bytes) << 16 | read_be16(bytes + 2);
}

static bool has_body(unsigned int type)
{
	return type < FIRST_CONTROL_TYPE || type == NOTICE || type == COMMAND || type == ERROR ||
	       type == INFO;
}

/* False after the terminate segment, and where no whole segment follows. */
static bool read_next_segment(struct segment_cursor *cursor)
{
	struct segment segment;

	if (cursor->segment.type == TERMINATE || cursor->length - cursor->next < HEADER_SIZE)
		return false;
	segment.bytes = cursor->bytes + cursor->next;
	segment.size = (size_t)read_be16(segment.bytes) * 4;
	segment.type = read_be16(segment.bytes + 2);
	if (segment.size < (has_body(segment.type) ? BODY : HEADER_SIZE) ||
	    segment.size > cursor->length - cursor->next)
		return false;
	cursor->segment = segment;
	cursor->next += segment.size;
	return true;
}

static bool seek_type(struct segment_cursor *cursor, unsigned int type)
{
	while (read_next_segment(cursor))
		if (cursor->segment.type == type)
			return true;
	return false;
}

static bool is_continuation(const struct segment *segment)
{
	return segment->type < FIRST_CONTROL_TYPE &&
	       read_be32(segment->bytes + RESOURCE_FLAGS) & RESOURCE_CONTINUES;
}

/* Stops at the requested resource: the one with the command's index, or else the first. */
static bool seek_resource(struct segment_cursor *cursor)
{
	struct segment_cursor command = *cursor, other = *cursor;
	bool found = false;
	unsigned int type;

	if (!seek_type(&command, COMMAND))
		return false;
	type = read_be16(command.segment.bytes + COMMAND_TYPE);
	while (type < FIRST_CONTROL_TYPE && seek_type(&other, type)) {
		bool exact = read_be32(other.segment.bytes + INDEX1) ==
			     read_be32(command.segment.bytes + INDEX1);

		if (is_continuation(&other.segment) || (found && !exact))
			continue;
		*cursor = other;
		found = true;
		if (exact)
			break;
	}
	return found;
}

bool mlx5_get_qp_number(const uint8_t *bytes, size_t length, uint32_t *number)
{
	struct segment_cursor cursor = { .bytes = bytes, .length = length };

	/* A dump that holds only an error still has the command. */
	if (!seek_resource(&cursor) && !seek_type(&cursor, COMMAND))
		return false;
	*number = read_be32(cursor.segment.bytes + INDEX1);
	return true;
}

/* Appends the payload of the resource at @cursor, with its continuations. */
static void join_payload(struct segment_cursor *cursor, struct buf *payload)
{
	do
		buf_add(payload, cursor->segment.bytes + BODY, cursor->segment.size - BODY);
	while (read_next_segment(cursor) && is_continuation(&cursor->segment));
}

bool mlx5_extract_qp_reply(const uint8_t *bytes, size_t length, uint8_t reply[DEVX_CONTEXT_SIZE])
{
	struct segment_cursor cursor = { .bytes = bytes, .length = length }, errors = cursor;
	CLEANUP(buf_free) struct buf payload = {};

	if (seek_type(&errors, ERROR) || !seek_resource(&cursor))
		return false;
	join_payload(&cursor, &payload);
	/* The first byte is the command's status. */
	if (payload.length < DEVX_CONTEXT_SIZE || payload.data[0])
		return false;
	memcpy(reply, payload.data, DEVX_CONTEXT_SIZE);
	return true;
}

static void parse_message_segment(const struct segment *segment, struct decoded *decoded)
{
	size_t capacity = segment->size - BODY;
	int length = capacity < MESSAGE_LENGTH ? (int)capacity : MESSAGE_LENGTH;
	unsigned int syndrome = read_be16(segment->bytes + MESSAGE_SYNDROME);
	const char *text = (const char *)segment->bytes + BODY;

	if (segment->type == ERROR)
		decoded_fail(decoded, "firmware error, syndrome 0x%x: %.*s", syndrome, length,
			     text);
	else
		decoded_warn(decoded, "firmware notice, syndrome 0x%x: %.*s", syndrome, length,
			     text);
}

static void parse_info_segment(const struct segment *segment, struct decoded *decoded)
{
	const uint8_t *version = segment->bytes + INFO_FIRMWARE;

	if (read_be32(version))
		decoded->firmware = arena_printf(decoded->arena, "%u.%u.%04u", version[0],
						 version[1], read_be16(version + 2));
	decoded_add(decoded, "hw_version", read_be32(segment->bytes + INFO_HARDWARE));
}

static bool is_zero(const uint8_t *bytes, size_t length)
{
	while (length && !bytes[length - 1])
		length--;
	return !length;
}

/* Parses the control segments. Returns whether the stream is complete. */
static bool read_control_segments(const struct dump *dump, struct decoded *decoded)
{
	struct segment_cursor cursor = { .bytes = dump->bytes, .length = dump->length };
	bool has_info = false;

	while (read_next_segment(&cursor)) {
		if (cursor.segment.type == ERROR || cursor.segment.type == NOTICE) {
			parse_message_segment(&cursor.segment, decoded);
		} else if (cursor.segment.type == INFO && !has_info) {
			parse_info_segment(&cursor.segment, decoded);
			has_info = true;
		}
	}
	if (!cursor.next)
		decoded_refuse(decoded, "these %zu bytes do not start with an mlx5 segment",
			       cursor.length);
	else if (cursor.segment.type != TERMINATE && cursor.next == cursor.length)
		decoded_refuse(
			decoded,
			"wrong length: the dump ends after %zu bytes, without a terminate segment",
			cursor.length);
	else if (cursor.segment.type != TERMINATE)
		decoded_refuse(
			decoded,
			"wrong length: the segment at byte %zu of %zu is cut short or damaged",
			cursor.next, cursor.length);
	else if (!is_zero(cursor.bytes + cursor.next, cursor.length - cursor.next))
		decoded_refuse(decoded, "wrong length: %zu bytes follow the terminate segment",
			       cursor.length - cursor.next);
	return !decoded->refusal;
}

/* Only the reply's length hints at the kind of object that a dump describes. */
static void warn_on_kind_mismatch(const struct dump *dump, size_t length, struct decoded *decoded)
{
	for (enum context_kind kind = 0; dump->kind_assumed && kind < ARRAY_SIZE(replies); kind++)
		if (kind != dump->kind && replies[kind].size == length)
			decoded_warn(
				decoded,
				"a reply of %zu bytes is usual for %ss, not %ss; check the kind of object",
				length, context_get_noun(kind), context_get_noun(dump->kind));
}

static const uint8_t *extract_context(const struct dump *dump, const struct layout *layout,
				      const uint8_t *reply, size_t length, struct decoded *decoded)
{
	size_t start = replies[dump->kind].context;

	if (length >= REPLY_HEADER_SIZE && reply[0]) {
		decoded_fail(decoded,
			     "firmware error: the query failed with status 0x%x, syndrome 0x%x",
			     reply[0], read_be32(reply + REPLY_SYNDROME));
		return nullptr;
	}
	if (length < start + layout->size) {
		decoded_refuse(
			decoded,
			"wrong length: an mlx5 %s needs a reply of %zu bytes, and this has %zu",
			context_get_noun(dump->kind), start + layout->size, length);
		return nullptr;
	}
	warn_on_kind_mismatch(dump, length, decoded);
	/* NOLINTNEXTLINE(clang-analyzer-core.NullPointerArithm): no reply has no length. */
	return arena_copy(decoded->arena, reply + start, layout->size);
}

/* Tools that send firmware commands print a reply without segments. No segment starts with 0. */
static bool is_bare_reply(const struct dump *dump, const struct layout *layout)
{
	const struct reply_layout *reply = &replies[dump->kind];

	return (dump->length == reply->size || dump->length == reply->context + layout->size) &&
	       is_zero(dump->bytes, REPLY_HEADER_SIZE);
}

const uint8_t *mlx5_unwrap(const struct dump *dump, const struct layout *layout,
			   struct decoded *decoded)
{
	struct segment_cursor cursor = { .bytes = dump->bytes, .length = dump->length };
	const uint8_t *context = nullptr;
	CLEANUP(buf_free) struct buf reply = {};

	if (is_bare_reply(dump, layout)) {
		/* The kernel gives the context of a DEVX QP in this form. */
		if (dump->kind_assumed)
			decoded_warn(
				decoded,
				"there are no segments, so the bytes are read as a bare query reply");
		return extract_context(dump, layout, dump->bytes, dump->length, decoded);
	}
	if (!read_control_segments(dump, decoded))
		return nullptr;
	if (!seek_resource(&cursor)) {
		decoded_refuse(decoded, "no resource segment answers a command segment");
		return nullptr;
	}
	decoded_add(decoded, "index1", read_be32(cursor.segment.bytes + INDEX1));
	join_payload(&cursor, &reply);
	if (reply.failed)
		decoded->arena->failed = true;
	else
		context = extract_context(dump, layout, (const uint8_t *)reply.data, reply.length,
					  decoded);
	return context;
}
