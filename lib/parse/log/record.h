/* SPDX-License-Identifier: MIT */
/* What one message in a log reports about RDMA. rdmatool-explain(8) describes the kinds. */
#ifndef PARSE_LOG_RECORD_H
#define PARSE_LOG_RECORD_H

#include "model/value.h"

constexpr uint32_t WC_FLUSHED = 5;
constexpr uint32_t WC_RETRY_EXCEEDED = 12;
constexpr uint32_t WC_STATUS_MAX = 23;
constexpr uint32_t REJECT_NO_LISTENER = 8;
constexpr uint32_t REJECT_STALE_CONNECTION = 10;
constexpr uint32_t REJECT_BY_CONSUMER = 28;

enum log_kind : uint8_t {
	LOG_KIND_NONE,
	LOG_KIND_COMPLETION,
	LOG_KIND_CALL,
	LOG_KIND_CM,
	LOG_KIND_ASYNC,
	LOG_KIND_LINK_DOWN,
	LOG_KIND_FIRMWARE_COMMAND,
	LOG_KIND_HEALTH,
	LOG_KIND_PROVIDER,
	LOG_KIND_FALLBACK,
	LOG_KIND_DEVICE,
	LOG_KIND_CONFIG,
	LOG_KIND_TIMEOUT,
	LOG_KIND_OTHER,

	/* These are no RDMA errors, but evidence beside one. */
	LOG_KIND_GID_CHANGE,
	LOG_KIND_LINK_UP,
	LOG_KIND_NETDEV_DOWN,  /* The line does not show that the interface carries RDMA. */
	LOG_KIND_RECONNECTING, /* An NVMe controller, of any transport. */
	LOG_KIND_RECONNECTED,
	LOG_KIND_PROCESS_EXIT, /* A launcher or the OOM killer reports a dead process. */
};

/* As in enum ibv_event_type. */
enum async_event {
	EVENT_CQ_ERR,
	EVENT_QP_FATAL,
	EVENT_QP_REQ_ERR,
	EVENT_QP_ACCESS_ERR,
	EVENT_PATH_MIG_ERR = 7,
	EVENT_DEVICE_FATAL,
	EVENT_PORT_ACTIVE,
	EVENT_PORT_ERR,
	EVENT_SRQ_ERR = 14,
	EVENT_GID_CHANGE = 18,
	EVENT_WQ_FATAL,
};

/* As in enum rdma_cm_event_type. */
enum cm_event {
	CM_EVENT_ADDR_ERROR = 1,
	CM_EVENT_ROUTE_ERROR = 3,
	CM_EVENT_CONNECT_ERROR = 6,
	CM_EVENT_UNREACHABLE,
	CM_EVENT_REJECTED,
	CM_EVENT_DEVICE_REMOVAL = 11,
	CM_EVENT_MULTICAST_ERROR = 13,
};

/* What the words of a message are about, where that narrows its kind. Captures store the numbers.
 */
enum log_topic {
	TOPIC_MEMLOCK = 1,
	TOPIC_ADAPTER_LIMIT,
	TOPIC_LINK_LAYER,
	TOPIC_GID,
	TOPIC_PKEY,
	TOPIC_GPU_MEMORY,
	TOPIC_VERSION,
	TOPIC_LIBRARY,
	TOPIC_NO_DEVICE,
	TOPIC_DEVICE_NODE,
	TOPIC_PORT_DOWN,
	TOPIC_NOT_AVAILABLE,
	TOPIC_MIXED_TRANSPORTS,
	TOPIC_CABLE,
	TOPIC_TEMPERATURE,
	TOPIC_POWER,
	TOPIC_UNRESPONSIVE_PEER,
	TOPIC_UD,
	TOPIC_NO_RESPONSE,
};

/* What a failed call or firmware command does, whichever library it belongs to. */
enum log_operation {
	OPERATION_OTHER,
	OPERATION_OPEN,
	OPERATION_CREATE, /* A QP, CQ, SRQ, PD or another object. */
	OPERATION_CREATE_AH,
	OPERATION_REG_MR,
	OPERATION_MODIFY_QP,
	OPERATION_RESOLVE,
	OPERATION_BIND,
	OPERATION_CONNECT,
	OPERATION_POST,
	OPERATION_QUERY,
	OPERATION_DESTROY,
};

enum log_number {
	LOG_STATUS, /* As in enum ibv_wc_status. */
	LOG_VENDOR_ERROR,
	LOG_EVENT,    /* An enum async_event. */
	LOG_CM_EVENT, /* An enum cm_event. */
	LOG_REJECT_REASON,
	LOG_COMMAND_STATUS,
	LOG_SYNDROME,
	LOG_ERRNO,
	LOG_TOPIC,     /* An enum log_topic. */
	LOG_OPERATION, /* An enum log_operation. */
	LOG_SIGNAL,
	LOG_RANK,
	LOG_PID,
	LOG_PORT,
	LOG_GID_INDEX,
	LOG_LQPN,
	LOG_RQPN,
	LOG_PEER_LID,
	LOG_NUMBERS
};

/* These strings hold only letters, digits and "_.:-", so they are safe in a shell command. */
enum log_text {
	LOG_HOST,
	LOG_DEVICE,
	LOG_PCI,
	LOG_NETDEV,
	LOG_CONTROLLER, /* Of NVMe. */
	LOG_CALL,
	LOG_COMMAND, /* Of the firmware. */
	LOG_OPCODE,
	LOG_GID,
	LOG_PEER, /* An address or a name, without a port. */
	LOG_PEER_GID,
	LOG_PEER_DEVICE,
	LOG_TEXTS
};

struct log_record {
	enum log_kind kind;
	bool from_kernel;
	uint32_t known; /* Has 1 << N for each of the numbers that the log gives. The rest are 0. */
	uint32_t numbers[LOG_NUMBERS];
	const char *texts[LOG_TEXTS]; /* Empty if the log does not give it; never nullptr. */
	const char *message;	      /* The start of the line's text after its prefixes. */
	uint64_t time;		      /* In nanoseconds since 1970, or 0. */
	uint64_t uptime;	      /* In nanoseconds since the host booted, or 0. */
	uint64_t line;
};

/* The kinds that are errors, and the others. */
extern const struct name log_kinds[], log_evidence_kinds[];
extern const struct name wc_statuses[], async_events[], cm_events[];

static inline bool log_has(const struct log_record *record, enum log_number which)
{
	return record->known >> which & 1;
}

static inline void log_set(struct log_record *record, enum log_number which, uint32_t number)
{
	record->known |= 1U << which;
	record->numbers[which] = number;
}

static inline bool log_is_error(const struct log_record *record)
{
	return record->kind && record->kind <= LOG_KIND_OTHER;
}

/* A record without any value. */
struct log_record log_record_init(enum log_kind kind);

/* The operation of a function such as ibv_reg_mr, or of a command such as CREATE_MKEY. */
enum log_operation log_find_operation(const char *name);

/* Parses all of @text as a status: a number, its name in verbs, or its description. */
bool log_parse_status(const char *text, uint32_t *status);

#endif
