/* SPDX-License-Identifier: MIT */
/*
 * DEVX lets a process send its own firmware commands through uverbs. The kernel does not track the
 * QPs that are created that way, but it queries the context of any QP whose handle and number
 * match.
 */
#ifndef DRIVERS_DEVX_H
#define DRIVERS_DEVX_H

#include <rdma/ib_user_verbs.h>
#include <stddef.h>
#include <stdint.h>

constexpr size_t DEVX_COMMAND_SIZE = 16;
constexpr size_t DEVX_REPLY_SIZE = 464;
/* The start of a reply, up to the end of the QP's context. Captures store this many bytes. */
constexpr size_t DEVX_CONTEXT_SIZE = 256;

constexpr uint32_t DEVX_TYPE_UNKNOWN = UINT32_MAX;

/* Byte offsets in a struct of the owner's library that starts with its struct ibv_context pointer.
 */
struct record_layout {
	uint8_t handle, number;
	uint8_t type;	  /* 0 if each such record describes a QP. */
	uint32_t qp_type; /* The value at .type for a QP. */
};

/* What a context has beyond a Query QP response. Captures store this struct byte for byte. */
struct context_details {
	uint32_t type;		 /* As in netlink, or DEVX_TYPE_UNKNOWN. */
	uint32_t unacknowledged; /* This and the next two are as in struct send_progress. */
	uint32_t queued;
	int32_t receives;
};

struct devx {
	/* The ids of the uverbs object, of its query method, and of that method's attributes. */
	uint16_t object, query_method, handle_attribute, command_attribute, reply_attribute;
	struct record_layout record;
	const char *subtype; /* Of a DEVX QP whose type is DRIVER. */

	void (*build_query)(uint32_t lqpn, uint8_t command[DEVX_COMMAND_SIZE]);
	/* Copies the context out of a netlink raw dump. False if the dump has none. */
	bool (*extract_context)(const uint8_t *dump, size_t length,
				uint8_t context[DEVX_CONTEXT_SIZE]);
	/* Fills @response as the driver's Query QP would, except for sq_sig_all. */
	struct context_details (*parse_context)(const uint8_t context[DEVX_CONTEXT_SIZE], bool roce,
						struct ib_uverbs_query_qp_resp *response);
};

#endif
