// SPDX-License-Identifier: MIT
/* The layouts are those of the InfiniBand Architecture Specification, chapters 13, 14 and 16. */
#include "source/mad/attributes.h"

#include <errno.h>
#include <inttypes.h>

#include "base/number.h"
#include "host/text_fact.h"

struct bit_range {
	uint16_t first;
	uint8_t count;
};

/* The header. Bit 32, the direction of a directed route, is no part of the status. */
static constexpr struct bit_range BASE_VERSION = { 0, 8 };
static constexpr struct bit_range CLASS = { 8, 8 };
static constexpr struct bit_range CLASS_VERSION = { 16, 8 };
static constexpr struct bit_range METHOD = { 24, 8 };
static constexpr struct bit_range STATUS = { 33, 15 };
static constexpr struct bit_range HOP_COUNT = { 56, 8 };
static constexpr struct bit_range ID = { 96, 32 };
static constexpr struct bit_range ATTRIBUTE_ID = { 128, 16 };
static constexpr struct bit_range MODIFIER = { 160, 32 };
static constexpr struct bit_range ROUTE_LIDS = { 256, 32 };
static constexpr struct bit_range PORT_SELECT = { MAD_DATA_OFFSET * 8 + 8, 8 };
static constexpr size_t INITIAL_PATH_OFFSET = 128;
static constexpr uint8_t METHOD_GET = 0x01;
static constexpr uint8_t METHOD_GET_RESPONSE = 0x81;

static const struct {
	enum mad_class class;
	uint16_t id;
} attributes[] = {
	[MAD_NODE_INFO] = { MAD_CLASS_DIRECTED, 0x11 },
	[MAD_NODE_DESCRIPTION] = { MAD_CLASS_DIRECTED, 0x10 },
	[MAD_PORT_INFO] = { MAD_CLASS_DIRECTED, 0x15 },
	[MAD_FORWARDING_TABLE] = { MAD_CLASS_DIRECTED, 0x19 },
	[MAD_PORT_COUNTERS] = { MAD_CLASS_PERFORMANCE, 0x12 },
	[MAD_SM_INFO] = { MAD_CLASS_LID_ROUTED, 0x20 },
};

/* clang-format off */
static const struct field_layout {
	enum mad_attribute attribute;
	const char *name;
	struct bit_range bits;
} layouts[MAD_FIELD_COUNT] = {
#define COUNTER_LAYOUT(symbol, name, first, count, ...) \
	[MAD_##symbol] = { MAD_PORT_COUNTERS, name, { first, count } },
	MAD_COUNTERS(COUNTER_LAYOUT)
	[MAD_SAMPLE_TIME] = { MAD_PORT_COUNTERS, "time", { 0, 63 } },

	[MAD_NODE_TYPE] = { MAD_NODE_INFO, "type", { 16, 8 } },
	[MAD_PORT_COUNT] = { MAD_NODE_INFO, "ports", { 24, 8 } },
	[MAD_NODE_GUID] = { MAD_NODE_INFO, "guid", { 96, 64 } },
	[MAD_PORT_GUID] = { MAD_NODE_INFO, "port-guid", { 160, 64 } },
	[MAD_LOCAL_PORT] = { MAD_NODE_INFO, "port", { 288, 8 } },

	[MAD_LID] = { MAD_PORT_INFO, "lid", { 128, 16 } },
	[MAD_SM_LID] = { MAD_PORT_INFO, "sm-lid", { 144, 16 } },
	[MAD_CAPABILITIES] = { MAD_PORT_INFO, "capabilities", { 160, 32 } },
	[MAD_WIDTHS_SUPPORTED] = { MAD_PORT_INFO, "widths", { 240, 8 } },
	[MAD_WIDTH] = { MAD_PORT_INFO, "width", { 248, 8 } },
	[MAD_SPEEDS_SUPPORTED] = { MAD_PORT_INFO, "speeds", { 256, 4 } },
	[MAD_STATE] = { MAD_PORT_INFO, "state", { 260, 4 } },
	[MAD_PHYSICAL_STATE] = { MAD_PORT_INFO, "physical-state", { 264, 4 } },
	[MAD_LMC] = { MAD_PORT_INFO, "lmc", { 277, 3 } },
	[MAD_SPEED] = { MAD_PORT_INFO, "speed", { 280, 4 } },
	[MAD_EXT2_SPEED] = { MAD_PORT_INFO, "ext2-speed", { 449, 2 } },
	[MAD_EXT2_SPEEDS_SUPPORTED] = { MAD_PORT_INFO, "ext2-speeds", { 451, 2 } },
	[MAD_CAPABILITIES2] = { MAD_PORT_INFO, "capabilities2", { 480, 16 } },
	[MAD_EXT_SPEED] = { MAD_PORT_INFO, "ext-speed", { 496, 4 } },
	[MAD_EXT_SPEEDS_SUPPORTED] = { MAD_PORT_INFO, "ext-speeds", { 500, 4 } },

	/* The first entry of the block. */
	[MAD_NEXT_PORT] = { MAD_FORWARDING_TABLE, "port", { 0, 8 } },

	[MAD_SM_GUID] = { MAD_SM_INFO, "guid", { 0, 64 } },
	[MAD_SM_ACTIVITY] = { MAD_SM_INFO, "activity", { 128, 32 } },
	[MAD_SM_PRIORITY] = { MAD_SM_INFO, "priority", { 160, 4 } },
	[MAD_SM_STATE] = { MAD_SM_INFO, "state", { 164, 4 } },
};
/* clang-format on */

static uint64_t get_bits(const uint8_t *bytes, struct bit_range range)
{
	uint64_t value = 0;

	for (unsigned int bit = range.first; bit < range.first + range.count; bit++)
		value = value << 1 | (bytes[bit / 8] >> (7 - bit % 8) & 1);
	return value;
}

/* @range consists of whole bytes. */
static void set_bytes(uint8_t *bytes, struct bit_range range, uint32_t value)
{
	for (int i = range.count / 8 - 1; i >= 0; i--, value >>= 8)
		bytes[range.first / 8 + i] = (uint8_t)value;
}

enum mad_class mad_get_class(enum mad_attribute attribute)
{
	return attributes[attribute].class;
}

uint64_t mad_get_field_max(enum mad_field field)
{
	return UINT64_MAX >> (64 - layouts[field].bits.count);
}

const char *mad_get_field_name(enum mad_field field)
{
	return layouts[field].name;
}

static uint32_t get_modifier(const struct mad_request *request)
{
	if (request->attribute == MAD_FORWARDING_TABLE)
		return request->selector / LIDS_PER_BLOCK;
	return request->attribute == MAD_PORT_INFO ? request->selector : 0;
}

void mad_encode_request(uint8_t mad[MAD_SIZE], const struct mad_request *request, uint32_t id)
{
	enum mad_class class = mad_get_class(request->attribute);

	memset(mad, 0, MAD_SIZE);
	set_bytes(mad, BASE_VERSION, 1);
	set_bytes(mad, CLASS, class);
	set_bytes(mad, CLASS_VERSION, 1);
	set_bytes(mad, METHOD, METHOD_GET);
	set_bytes(mad, ID, id);
	set_bytes(mad, ATTRIBUTE_ID, attributes[request->attribute].id);
	set_bytes(mad, MODIFIER, get_modifier(request));
	if (class == MAD_CLASS_PERFORMANCE)
		set_bytes(mad, PORT_SELECT, request->selector);
	if (class != MAD_CLASS_DIRECTED)
		return;
	set_bytes(mad, HOP_COUNT, request->route.hop_count);
	/* With the permissive LID at both ends, no part of the route is routed by LID. */
	set_bytes(mad, ROUTE_LIDS, UINT32_MAX);
	memcpy(mad + INITIAL_PATH_OFFSET + 1, request->route.hops, request->route.hop_count);
}

bool mad_has_same_id(const uint8_t mad[MAD_SIZE], const uint8_t request[MAD_SIZE])
{
	return get_bits(mad, ID) == get_bits(request, ID);
}

static void add_description(struct buf *text, const char *description)
{
	buf_add_string(text, "description ");
	for (size_t i = 0; i < MAD_DESCRIPTION_SIZE && description[i]; i++)
		buf_add_char(text, description[i] == '\n' ? ' ' : description[i]);
	buf_add_char(text, '\n');
}

int mad_decode_reply(struct buf *text, const uint8_t mad[MAD_SIZE],
		     const struct mad_request *request)
{
	enum mad_attribute attribute = request->attribute;
	const uint8_t *data = mad + MAD_DATA_OFFSET;

	if (get_bits(mad, CLASS) != mad_get_class(attribute) ||
	    get_bits(mad, METHOD) != METHOD_GET_RESPONSE ||
	    get_bits(mad, ATTRIBUTE_ID) != attributes[attribute].id)
		return -EPROTO;
	if (get_bits(mad, STATUS))
		return -EREMOTEIO;
	if (attribute == MAD_NODE_DESCRIPTION)
		add_description(text, (const char *)data);
	if (attribute == MAD_FORWARDING_TABLE)
		data += request->selector % LIDS_PER_BLOCK;
	for (enum mad_field field = 0; field < MAD_FIELD_COUNT; field++) {
		const struct field_layout *layout = &layouts[field];

		if (layout->attribute == attribute && field != MAD_SAMPLE_TIME)
			buf_printf(text,
				   layout->bits.count == 64 ? "%s 0x%016" PRIx64 "\n" :
							      "%s %" PRIu64 "\n",
				   layout->name, get_bits(data, layout->bits));
	}
	return 0;
}

bool mad_parse_reply(struct mad_reply *reply, enum mad_attribute attribute, char *text)
{
	bool parsed[MAD_FIELD_COUNT] = {};
	char *word, *value;

	*reply = (struct mad_reply){};
	while (text_fact_next(&text, &word, &value)) {
		if (!strcmp(word, "description"))
			memcpy(reply->description, value, strnlen(value, MAD_DESCRIPTION_SIZE));
		for (enum mad_field field = 0; field < MAD_FIELD_COUNT; field++)
			if (layouts[field].attribute == attribute &&
			    !strcmp(layouts[field].name, word))
				parsed[field] = !number_parse(value, mad_get_field_max(field),
							      &reply->values[field]);
	}
	for (enum mad_field field = 0; field < MAD_FIELD_COUNT; field++)
		if (layouts[field].attribute == attribute && !parsed[field])
			return false;
	return true;
}
