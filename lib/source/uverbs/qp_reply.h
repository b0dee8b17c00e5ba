/* SPDX-License-Identifier: MIT */
/* A reply to the Query QP verb, and which parts of it are valid. */
#ifndef SOURCE_UVERBS_QP_REPLY_H
#define SOURCE_UVERBS_QP_REPLY_H

#include <rdma/ib_user_verbs.h>

#include "drivers/devx.h"
#include "drivers/query_qp.h"
#include "source/nldev/nldev.h"
#include "source/sysfs/driver.h"

enum {
	QP_STATE_RESET = 0,
	QP_STATE_RTR = 2,
	QP_STATE_RTS = 3,
	QP_STATE_SQE = 5,
	QP_STATE_ERR = 6,
};

/* Captures store this struct byte for byte, so its layout is fixed. */
struct qp_reply {
	uint32_t handle;
	uint32_t error; /* An errno. If it is set, only REPLY_MARKS() of the response is valid. */
	struct ib_uverbs_query_qp_resp response;
};

/* Our own marks, in a byte of the response that the kernel leaves 0. */
#define REPLY_MARKS(reply) ((reply)->response.reserved[0])
enum {
	REPLY_RETRIED = 1 << 0,	  /* It is the reply to the driver table's smaller mask. */
	REPLY_STILL_QP = 1 << 1,  /* After EINVAL the handle was a QP's, so the driver refused. */
	REPLY_MAYBE_SRQ = 1 << 2, /* It was blanked as if its QP were attached to an SRQ. */
	REPLY_NO_QKEY = 1 << 3,	  /* Its Q_Key was redacted. */
	REPLY_EXACT = 1 << 4,	  /* The kernel has confirmed its QP's number. */
	REPLY_FROM_CONTEXT = 1 << 5, /* It was parsed from the adapter's context of its QP. */
	REPLY_NO_HANDLE = 1 << 6,    /* That context came through netlink. */
};

/* With REPLY_EXACT, the three bytes after the marks are the QP's number, the lowest first. */
uint32_t qp_reply_get_lqpn(const struct qp_reply *reply);
void qp_reply_set_lqpn(struct qp_reply *reply, uint32_t lqpn);

/* Fills the response from @context, and preserves the handle, the marks and the lqpn. */
struct context_details qp_reply_parse_context(struct qp_reply *reply, const struct devx *devx,
					      const uint8_t context[DEVX_CONTEXT_SIZE], bool roce);

bool device_is_roce(const struct device *device);

static inline const struct query_qp *device_get_query_qp_table(struct host *host,
							       const struct device *device)
{
	return &device_get_driver_table(host, device)->query_qp;
}

/* The bits of enum qp_condition that hold for all QPs of a device, or for all of a type. */
unsigned int device_get_qp_conditions(const struct device *device);
unsigned int qp_type_get_conditions(uint32_t type);

/* The attributes that the driver filled. The reply adds its own conditions to @conditions. */
uint32_t qp_reply_get_filled(const struct qp_reply *reply, const struct query_qp *query,
			     unsigned int conditions);

/* The attributes that the driver filled in a row of the QP table. */
uint32_t qp_row_get_filled(const struct attrs *row, const struct query_qp *query,
			   const struct device *device);

/* Whether the byte at @offset in struct qp_reply belongs to @attributes. */
bool qp_reply_has(uint32_t attributes, size_t offset);

/* Zeroes all that does not belong to @attributes. */
void qp_reply_blank(struct qp_reply *reply, uint32_t attributes);

#endif
