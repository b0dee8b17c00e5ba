/* SPDX-License-Identifier: MIT */
/*
 * The attributes that are read with MADs, and their fields. A reply is decoded to text at once, so
 * what has no row here, such as the M_Key and the SM_Key, reaches no fact.
 */
#ifndef SOURCE_MAD_ATTRIBUTES_H
#define SOURCE_MAD_ATTRIBUTES_H

#include "base/buf.h"

static constexpr size_t MAD_SIZE = 256;
static constexpr size_t MAD_DATA_OFFSET = 64;
static constexpr size_t MAD_DESCRIPTION_SIZE = 64;
static constexpr uint32_t LIDS_PER_BLOCK = 64;
static constexpr uint32_t LID_UNICAST_MAX = 0xbfff;
static constexpr size_t ROUTE_HOPS_MAX = 63;

enum mad_class : uint8_t {
	MAD_CLASS_LID_ROUTED = 0x01,
	MAD_CLASS_PERFORMANCE = 0x04,
	MAD_CLASS_DIRECTED = 0x81,
};

enum mad_attribute : uint8_t {
	MAD_NODE_INFO,
	MAD_NODE_DESCRIPTION,
	MAD_PORT_INFO,
	MAD_FORWARDING_TABLE,
	MAD_PORT_COUNTERS,
	MAD_SM_INFO,
};

/* clang-format off */
/* X(SYMBOL, name, first bit, bits, description). Bit 0 is the most significant bit of byte 0. */
#define MAD_COUNTERS(X) \
	X(SYMBOL_ERRORS, "symbol-errors", 32, 16, "SymbolErrorCounter") \
	X(LINK_RECOVERIES, "link-recoveries", 48, 8, "LinkErrorRecoveryCounter") \
	X(LINK_DOWNS, "link-downs", 56, 8, "LinkDownedCounter") \
	X(RECEIVE_ERRORS, "receive-errors", 64, 16, "PortRcvErrors") \
	X(INTEGRITY_ERRORS, "integrity-errors", 152, 4, "LocalLinkIntegrityErrors") \
	X(BUFFER_OVERRUNS, "buffer-overruns", 156, 4, "ExcessiveBufferOverrunErrors") \
	X(UPSTREAM_ERRORS, "upstream-errors", 80, 16, "PortRcvRemotePhysicalErrors") \
	X(RELAY_ERRORS, "relay-errors", 96, 16, "PortRcvSwitchRelayErrors") \
	X(XMIT_CONSTRAINT_ERRORS, "xmit-constraint-errors", 128, 8, "PortXmitConstraintErrors") \
	X(RECEIVE_CONSTRAINT_ERRORS, "receive-constraint-errors", 136, 8, "PortRcvConstraintErrors") \
	X(VL15_DROPS, "vl15-drops", 176, 16, "VL15Dropped") \
	X(XMIT_DISCARDS, "xmit-discards", 112, 16, "PortXmitDiscards") \
	X(XMIT_WAIT, "xmit-wait", 320, 32, "PortXmitWait")

enum mad_field : uint8_t {
#define DECLARE_COUNTER(symbol, ...) MAD_##symbol,
	MAD_COUNTERS(DECLARE_COUNTER)
#undef DECLARE_COUNTER
	MAD_COUNTER_COUNT,
	MAD_SAMPLE_TIME = MAD_COUNTER_COUNT, /* Monotonic, and no part of the attribute. */
	MAD_NODE_TYPE, MAD_PORT_COUNT, MAD_NODE_GUID, MAD_PORT_GUID, MAD_LOCAL_PORT,
	MAD_LID, MAD_LMC, MAD_SM_LID, MAD_CAPABILITIES, MAD_CAPABILITIES2,
	MAD_STATE, MAD_PHYSICAL_STATE, MAD_WIDTH, MAD_WIDTHS_SUPPORTED,
	MAD_SPEED, MAD_SPEEDS_SUPPORTED, MAD_EXT_SPEED, MAD_EXT_SPEEDS_SUPPORTED,
	MAD_EXT2_SPEED, MAD_EXT2_SPEEDS_SUPPORTED,
	MAD_NEXT_PORT,
	MAD_SM_GUID, MAD_SM_ACTIVITY, MAD_SM_PRIORITY, MAD_SM_STATE,
	MAD_FIELD_COUNT
};
/* clang-format on */

/* The counters up to this one count faults of the link itself. */
static constexpr enum mad_field MAD_LAST_LINK_ERROR = MAD_BUFFER_OVERRUNS;

/* A directed route. It starts at the local @port, and @hops are the ports through which it exits.
 */
struct mad_route {
	uint8_t port;
	uint8_t hop_count;
	uint8_t hops[ROUTE_HOPS_MAX];
};

struct mad_request {
	enum mad_attribute attribute;
	struct mad_route route;
	uint16_t lid;	   /* The destination of MAD_PORT_COUNTERS and MAD_SM_INFO. */
	uint16_t selector; /* A port number, or for MAD_FORWARDING_TABLE a LID. */
};

/* The fields of other attributes are zero. */
struct mad_reply {
	uint64_t values[MAD_FIELD_COUNT];
	char description[MAD_DESCRIPTION_SIZE + 1];
};

enum mad_class mad_get_class(enum mad_attribute attribute);

/* The value at which a counter stops. */
uint64_t mad_get_field_max(enum mad_field field);
const char *mad_get_field_name(enum mad_field field);

/* Builds a Get, which is the only method that is ever sent. */
void mad_encode_request(uint8_t mad[MAD_SIZE], const struct mad_request *request, uint32_t id);

/* Whether @mad has the transaction ID of @request. The kernel owns the ID's upper half. */
bool mad_has_same_id(const uint8_t mad[MAD_SIZE], const uint8_t request[MAD_SIZE]);

/*
 * Appends a line for each field. Returns -EPROTO if @mad is not the reply to @request, and
 * -EREMOTEIO if its status is not zero.
 */
[[nodiscard]] int mad_decode_reply(struct buf *text, const uint8_t mad[MAD_SIZE],
				   const struct mad_request *request);

/* Parses such lines, and changes @text. False if a field is missing or out of range. */
bool mad_parse_reply(struct mad_reply *reply, enum mad_attribute attribute, char *text);

#endif
