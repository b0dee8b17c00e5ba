// SPDX-License-Identifier: MIT
/* What the simulator cannot show of MADs. The replies are built. */
#include <errno.h>

#include "base/cleanup.h"
#include "check.h"
#include "source/mad/attributes.h"

static constexpr size_t METHOD_OFFSET = 3;
static constexpr size_t STATUS_OFFSET = 4;

static void build_reply(uint8_t mad[MAD_SIZE], const struct mad_request *request)
{
	mad_encode_request(mad, request, 1);
	CHECK_INT(mad[METHOD_OFFSET], 0x01);
	mad[METHOD_OFFSET] = 0x81;
}

/* @key_offset is that of the 8 bytes of a key within the attribute. */
static void check_key_is_ignored(enum mad_attribute attribute, size_t key_offset)
{
	const struct mad_request request = { attribute };
	CLEANUP(buf_free) struct buf without_key = {}, with_key = {};
	uint8_t mad[MAD_SIZE];

	build_reply(mad, &request);
	CHECK_INT(mad_decode_reply(&without_key, mad, &request), 0);
	memset(mad + MAD_DATA_OFFSET + key_offset, 0xff, 8);
	memset(mad + 24, 0xff, 8); /* The M_Key of the header. */
	CHECK_INT(mad_decode_reply(&with_key, mad, &request), 0);
	CHECK(with_key.length);
	CHECK_STR(buf_get_string(&with_key), buf_get_string(&without_key));
}

static void no_key_reaches_a_fact(void)
{
	check_key_is_ignored(MAD_PORT_INFO, 0);
	check_key_is_ignored(MAD_SM_INFO, 8);
}

static void a_description_cannot_add_a_line_or_exceed_its_size(void)
{
	const struct mad_request request = { MAD_NODE_DESCRIPTION };
	CLEANUP(buf_free) struct buf text = {};
	struct mad_reply reply;
	uint8_t mad[MAD_SIZE];

	build_reply(mad, &request);
	memset(mad + MAD_DATA_OFFSET, 'x', MAD_SIZE - MAD_DATA_OFFSET);
	mad[MAD_DATA_OFFSET + 1] = '\n';
	CHECK_INT(mad_decode_reply(&text, mad, &request), 0);
	buf_get_string(&text);
	CHECK(mad_parse_reply(&reply, MAD_NODE_DESCRIPTION, text.data));
	CHECK_INT(strlen(reply.description), MAD_DESCRIPTION_SIZE);
	CHECK(!strncmp(reply.description, "x x", 3));
}

static void a_status_or_another_attribute_is_an_error(void)
{
	const struct mad_request request = { MAD_NODE_INFO };
	CLEANUP(buf_free) struct buf text = {};
	uint8_t mad[MAD_SIZE];

	build_reply(mad, &(struct mad_request){ MAD_PORT_INFO });
	CHECK_INT(mad_decode_reply(&text, mad, &request), -EPROTO);
	build_reply(mad, &request);
	mad[STATUS_OFFSET + 1] = 0x1c;
	CHECK_INT(mad_decode_reply(&text, mad, &request), -EREMOTEIO);
	CHECK_INT(text.length, 0);
}

int main(void)
{
	RUN(no_key_reaches_a_fact);
	RUN(a_description_cannot_add_a_line_or_exceed_its_size);
	RUN(a_status_or_another_attribute_is_an_error);
}
