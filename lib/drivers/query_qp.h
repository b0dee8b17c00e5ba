/* SPDX-License-Identifier: MIT */
/*
 * Each driver's implementation of the Query QP verb. The kernel passes an uninitialized buffer for
 * a row of netlink's QP table, and on Linux 6.12 also for a uverbs request, so an attribute that
 * the driver does not fill is zero or stale kernel memory.
 */
#ifndef DRIVERS_QUERY_QP_H
#define DRIVERS_QUERY_QP_H

#include <errno.h>
#include <stdint.h>

/* Bits of a request's mask, as in enum ibv_qp_attr_mask. */
enum {
	QP_MASK_STATE = 1 << 0,
	QP_MASK_ACCESS = 1 << 3,
	QP_MASK_PKEY_INDEX = 1 << 4,
	QP_MASK_PORT = 1 << 5,
	QP_MASK_QKEY = 1 << 6,
	QP_MASK_AV = 1 << 7,
	QP_MASK_PATH_MTU = 1 << 8,
	QP_MASK_RNR_RETRY = 1 << 11,
	QP_MASK_MIN_RNR_TIMER = 1 << 15,
	QP_MASK_SQ_PSN = 1 << 16,
	QP_MASK_CAP = 1 << 19,
	QP_MASK_ALL = (1 << 21) - 1,
};

/* The parts of a reply, apart from the state, which every reply has. */
enum qp_attribute {
	QP_PORT = 1 << 0,
	QP_RQPN = 1 << 1,
	QP_SQ_PSN = 1 << 2,
	QP_RQ_PSN = 1 << 3,
	QP_MTU = 1 << 4,
	QP_SIG_ALL = 1 << 5,
	QP_DRAINING = 1 << 6,
	QP_PKEY_INDEX = 1 << 7,
	QP_QKEY = 1 << 8,
	QP_ACCESS = 1 << 9,
	QP_GRH = 1 << 10,
	QP_LID = 1 << 11, /* With the source path bits. */
	QP_SL = 1 << 12,
	QP_STATIC_RATE = 1 << 13,
	QP_ALT_PATH = 1 << 14, /* The alternate path, with those of the four above that are set. */
	QP_MIG_STATE = 1 << 15,
	QP_RD_ATOMIC = 1 << 16,
	QP_DEST_RD_ATOMIC = 1 << 17,
	QP_TIMEOUT = 1 << 18,
	QP_RETRY_CNT = 1 << 19,
	QP_RNR_RETRY = 1 << 20,
	QP_RNR_TIMER = 1 << 21,
	QP_RECV_CAPS = 1 << 22,
	QP_SEND_CAPS = 1 << 23,	 /* With the largest inline send. */
	QP_FLOW_LABEL = 1 << 24, /* Valid only together with QP_GRH. */
	QP_ALL = (1 << 25) - 1,

	QP_PSNS = QP_SQ_PSN | QP_RQ_PSN,
	QP_PATHS = QP_GRH | QP_FLOW_LABEL | QP_LID | QP_SL | QP_STATIC_RATE | QP_ALT_PATH,
	QP_READ_DEPTHS = QP_RD_ATOMIC | QP_DEST_RD_ATOMIC,
	QP_RETRIES = QP_TIMEOUT | QP_RETRY_CNT | QP_RNR_RETRY | QP_RNR_TIMER,
	QP_CAPS = QP_RECV_CAPS | QP_SEND_CAPS,
};

#define QP_ALL_BUT(attributes) (QP_ALL & ~(attributes))

enum qp_condition {
	WHEN_IWARP = 1 << 0,
	WHEN_SRQ = 1 << 1, /* The QP is attached to an SRQ, or may be. */
	WHEN_RESET = 1 << 2,
	WHEN_UNCONNECTED = 1 << 3, /* The remote QPN is 0. */
	WHEN_NO_LID = 1 << 4,	   /* The path has no destination LID, as on RoCE. */

	/*
	 * A capture saves a reply before its QP's type is known, so these three cannot exclude
	 * stale kernel memory from it. Use them only for attributes that the driver does write.
	 */
	WHEN_UD = 1 << 5,
	WHEN_RAW_PACKET = 1 << 6,
	WHEN_DRIVER_QP = 1 << 7,
};

enum psn_source {
	PSNS_UNFILLED,
	PSNS_COPIED, /* What the owner set. Traffic is not known to move them. */
	PSNS_LIVE,
};

/* Every request includes QP_MASK_STATE, so a zeroed table yields only the state. */
struct query_qp {
	uint32_t mask;
	uint32_t fills; /* A mask of enum qp_attribute. */
	enum psn_source psns;

	/* Under any of the conditions, these attributes are not filled after all. */
	struct qp_gap {
		unsigned int when;
		uint32_t attributes;
	} gaps[4];

	/* A query that fails with .error is repeated with this smaller mask. */
	struct {
		int error;
		uint32_t mask, fills;
		/* If set, such a QP is of this subtype, needs an SRQ, and has no netlink row. */
		const char *unlisted;
	} retry;

	/* An error that is particular to the driver, and what it means. */
	int refusal;
	const char *cause;

	const struct devx *devx; /* Optional. See drivers/devx.h. */
};

/* The attributes that are filled under @conditions. */
uint32_t query_qp_fills(const struct query_qp *query, unsigned int conditions);

/* Whether any attribute depends on @condition. */
bool query_qp_depends_on(const struct query_qp *query, enum qp_condition condition);

#endif
