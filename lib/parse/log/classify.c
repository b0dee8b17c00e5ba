// SPDX-License-Identifier: MIT
/* Decides the kind of a message from its terms, and what its numbers mean. */
#include <ctype.h>
#include <errno.h>

#include "drivers/error_cqe.h"
#include "parse/log/message.h"

/* NVSHMEMX_ERROR_INTERNAL, which its macros print where others print an errno. */
constexpr uint64_t NVSHMEM_INTERNAL_ERROR = 7;

#define IN_RDMA (TERM_CONCLUSIVE | TERM_RDMA)
#define IN_RDMA_CODE (TERM_CONCLUSIVE | TERM_RDMA_CODE)
#define WRONG (TERM_FAILURE | TERM_ERROR_LEVEL)
#define BENIGN (TERM_HARMLESS | TERM_DEBUG_LEVEL)

/* The first rule applies of which a message has all of @all, one of each of @any, and no @none. */
static const struct rule {
	enum log_kind kind;
	uint64_t all, any[2], none;
} rules[] = {
	/* clang-format off */
	{ LOG_KIND_NONE, TERM_UNRELATED },
	{ LOG_KIND_PROCESS_EXIT, SUGGESTS(PROCESS_EXIT) },
	{ LOG_KIND_COMPLETION, SUGGESTS(COMPLETION), { IN_RDMA_CODE | TERM_WC_FIELD } },
	{ LOG_KIND_CM, SUGGESTS(CM), { TERM_CONCLUSIVE | TERM_RDMA }, TERM_DEBUG_LEVEL },
	{ LOG_KIND_ASYNC, SUGGESTS(ASYNC), { IN_RDMA | TERM_EVENT } },
	{ LOG_KIND_FALLBACK, SUGGESTS(FALLBACK), { IN_RDMA } },
	{ LOG_KIND_RECONNECTED, SUGGESTS(RECONNECTED) | TERM_NVME },
	{ LOG_KIND_RECONNECTING, SUGGESTS(RECONNECTING) | TERM_NVME },
	{ LOG_KIND_PROVIDER, TERM_SHARED_OBJECT | TERM_LOADING | TERM_ERROR_LEVEL | TERM_RDMA },
	{ LOG_KIND_NONE, .any = { BENIGN } },
	{ LOG_KIND_LINK_DOWN, SUGGESTS(LINK_DOWN), { TERM_ADAPTER | IN_RDMA_CODE } },
	{ LOG_KIND_NETDEV_DOWN, SUGGESTS(LINK_DOWN) | TERM_KERNEL },
	{ LOG_KIND_LINK_UP, SUGGESTS(LINK_UP), { TERM_KERNEL | TERM_RDMA }, TERM_FAILURE },
	{ LOG_KIND_GID_CHANGE, SUGGESTS(GID_CHANGE) | TERM_RDMA, .none = TERM_FAILURE },
	{ LOG_KIND_HEALTH, SUGGESTS(HEALTH) | TERM_ADAPTER },
	{ LOG_KIND_FIRMWARE_COMMAND, SUGGESTS(FIRMWARE_COMMAND) | TERM_KERNEL, { TERM_ADAPTER | TERM_RDMA_CODE } },
	{ LOG_KIND_PROVIDER, SUGGESTS(PROVIDER), { IN_RDMA_CODE | TERM_ADAPTER } },
	{ LOG_KIND_PROVIDER, TERM_SHARED_OBJECT | TERM_LOADING | TERM_FAILURE },
	{ LOG_KIND_CONFIG, SUGGESTS(CONFIG), { IN_RDMA_CODE } },
	{ LOG_KIND_CALL, SUGGESTS(CALL), { TERM_VERBS_OBJECT | TERM_RDMA_CODE | TERM_ADAPTER | TERM_NVME, WRONG } },
	{ LOG_KIND_PROVIDER, TERM_GPU_MEMORY, { TERM_LIBRARY | TERM_CONCLUSIVE, TERM_MISSING | WRONG } },
	{ LOG_KIND_DEVICE, SUGGESTS(DEVICE), { IN_RDMA_CODE | TERM_ADAPTER | TERM_DEVICE_NAME } },
	{ LOG_KIND_TIMEOUT, SUGGESTS(TIMEOUT), { IN_RDMA_CODE } },
	{ LOG_KIND_DEVICE, TERM_DEVICE_NOUN | TERM_RDMA_CODE, { TERM_MISSING | TERM_FAILED | TERM_ERROR_LEVEL } },
	{ LOG_KIND_DEVICE, TERM_DEVICE_NOUN | TERM_RDMA | TERM_SKIPPED },
	{ LOG_KIND_OTHER, TERM_RDMA_CODE, { TERM_FAILED | TERM_ERROR_LEVEL } },
	{ LOG_KIND_OTHER, TERM_RDMA_CODE | TERM_KERNEL | TERM_FAILURE },
	/* clang-format on */
};

#define BIT(which) (1U << LOG_##which)

/* The numbers that only some kinds have. */
static const uint32_t numbers_by_kind[LOG_KIND_PROCESS_EXIT + 1] = {
	[LOG_KIND_COMPLETION] = BIT(STATUS) | BIT(VENDOR_ERROR) | BIT(ERRNO),
	[LOG_KIND_CALL] = BIT(ERRNO) | BIT(SYNDROME),
	[LOG_KIND_CM] = BIT(CM_EVENT) | BIT(REJECT_REASON) | BIT(ERRNO),
	[LOG_KIND_ASYNC] = BIT(EVENT) | BIT(VENDOR_ERROR),
	[LOG_KIND_LINK_DOWN] = BIT(EVENT),
	[LOG_KIND_FIRMWARE_COMMAND] = BIT(COMMAND_STATUS) | BIT(SYNDROME) | BIT(ERRNO),
	[LOG_KIND_DEVICE] = BIT(ERRNO),
	[LOG_KIND_OTHER] = BIT(ERRNO) | BIT(SYNDROME),
	[LOG_KIND_GID_CHANGE] = BIT(EVENT),
	[LOG_KIND_PROCESS_EXIT] = BIT(SIGNAL),
};
constexpr uint32_t COMMON_NUMBERS = BIT(TOPIC) | BIT(RANK) | BIT(PID) | BIT(PORT) | BIT(GID_INDEX) |
				    BIT(LQPN) | BIT(RQPN) | BIT(PEER_LID);

static void clear_number(struct log_message *message, int slot)
{
	message->known &= ~(UINT64_C(1) << slot);
	message->numbers[slot] = 0;
}

/* Sets @slot from @source unless it is set. */
static void copy_number(struct log_message *message, int slot, int source)
{
	if (!message_has(message, slot) && message_has(message, source))
		message_set(message, slot, message->numbers[source]);
}

static void convert_syndrome(struct log_message *message, int slot,
			     const struct error_cqe_layout *layout)
{
	int status;

	if (!message_has(message, slot))
		return;
	status = layout->status(message->numbers[slot]);
	clear_number(message, LOG_STATUS);
	if (status >= 0)
		message_set(message, LOG_STATUS, (uint64_t)status);
}

/* Any program may write "status=1", so the line must show that it is about a work completion. */
static void resolve_status(struct log_message *message, const char *call)
{
	uint64_t terms = message->terms;
	bool is_about_completion =
		terms & (SUGGESTS(COMPLETION) | TERM_WC_FIELD) ||
		((terms & TERM_WC_NOUN || strstr(call, "poll_cq")) && terms & TERM_FAILURE);

	if (terms & TERM_VENDOR_STATUS && !message_has(message, SLOT_BNXT_SYNDROME))
		copy_number(message, LOG_VENDOR_ERROR, SLOT_STATUS_CODE);
	else if (is_about_completion && !(terms & (SUGGESTS(CM) | SUGGESTS(FIRMWARE_COMMAND))) &&
		 (!*call || strstr(call, "poll_cq") || strstr(call, "_post_")) &&
		 message->numbers[SLOT_STATUS_CODE] <= WC_STATUS_MAX)
		copy_number(message, LOG_STATUS, SLOT_STATUS_CODE);
	if (terms & (SUGGESTS(COMPLETION) | TERM_WC_FIELD))
		copy_number(message, LOG_STATUS, SLOT_GENERIC_STATUS);
	/* The driver describes the hardware's syndrome as if it were a status. */
	if (terms & TERM_MLX5_QP_ERROR)
		copy_number(message, SLOT_MLX5_SYNDROME, LOG_STATUS);
	convert_syndrome(message, SLOT_MLX5_SYNDROME, &mlx5_error_cqe);
	convert_syndrome(message, SLOT_BNXT_SYNDROME, &bnxt_re_error_cqe);
	if (!message_has(message, LOG_STATUS))
		return;
	if (!message->numbers[LOG_STATUS])
		message->terms &= ~SUGGESTS(COMPLETION);
	else if (is_about_completion || terms & (TERM_RDMA | TERM_WC_NOUN))
		message->terms |= SUGGESTS(COMPLETION) | TERM_CONCLUSIVE;
}

static void resolve_events(struct log_message *message)
{
	uint64_t event = message->numbers[LOG_EVENT];

	if (message_has(message, LOG_CM_EVENT) &&
	    !name_find_by_value(cm_events, message->numbers[LOG_CM_EVENT]))
		message->terms &= ~SUGGESTS(CM);
	if (!(message->terms & TERM_EVENT) || !message_has(message, LOG_EVENT))
		return;
	/* NCCL calls every event an error, at its level for errors. */
	if (event == EVENT_PORT_ACTIVE)
		message->terms = SUGGESTS(LINK_UP) | TERM_RDMA | (message->terms & TERM_KERNEL);
	else if (event == EVENT_GID_CHANGE && !(message->terms & TERM_FAILED))
		message->terms = SUGGESTS(GID_CHANGE) | TERM_RDMA | (message->terms & TERM_KERNEL);
	else
		message->terms |=
			name_find_by_value(async_events, event) ? SUGGESTS(ASYNC) : TERM_HARMLESS;
}

static enum log_kind find_kind(uint64_t terms)
{
	for (const struct rule *rule = rules; rule < rules + ARRAY_SIZE(rules); rule++)
		if ((terms & rule->all) == rule->all && !(terms & rule->none) &&
		    (!rule->any[0] || terms & rule->any[0]) &&
		    (!rule->any[1] || terms & rule->any[1]))
			return rule->kind;
	return LOG_KIND_NONE;
}

/* A rejection's status is its reason. Otherwise words give the errno before any number does. */
static void resolve_errno(struct log_message *message, enum log_kind kind, const char *call)
{
	if (kind == LOG_KIND_CM && message->numbers[LOG_CM_EVENT] == CM_EVENT_REJECTED) {
		if (message->numbers[SLOT_STATUS_CODE])
			copy_number(message, LOG_REJECT_REASON, SLOT_STATUS_CODE);
		copy_number(message, LOG_REJECT_REASON, SLOT_CODE);
	} else {
		clear_number(message, LOG_REJECT_REASON);
	}
	copy_number(message, LOG_ERRNO, SLOT_NEGATIVE);
	if (kind != LOG_KIND_COMPLETION || message->terms & TERM_OFI)
		copy_number(message, LOG_ERRNO, SLOT_CODE);
	if (message->numbers[SLOT_MACRO_CODE] != NVSHMEM_INTERNAL_ERROR &&
	    message->numbers[SLOT_MACRO_CODE] - 1 < EHWPOISON && kind == LOG_KIND_CALL)
		copy_number(message, LOG_ERRNO, SLOT_MACRO_CODE);
	if (message_has(message, LOG_REJECT_REASON) ||
	    (kind == LOG_KIND_COMPLETION && message_has(message, LOG_STATUS)) ||
	    (message->terms & TERM_UCX && kind != LOG_KIND_CM &&
	     (kind != LOG_KIND_CALL || !strncmp(call, "ucp_", 4))))
		clear_number(message, LOG_ERRNO);
}

/* The kernel's ib_*() and the variants of registration have the name of the plain verb. */
static const char *get_call(struct log_message *message)
{
	static const char *const ofi_calls[][2] = {
		{ "ibv_reg_mr", "fi_mr_regattr" }, { "ibv_dereg_mr", "fi_close" },
		{ "ibv_create_cq", "fi_cq_open" }, { "ibv_poll_cq", "fi_cq_read" },
		{ "ibv_post_recv", "fi_recv" },	   { "ibv_post_send", "fi_send" },
	};
	char *call = message->texts[LOG_CALL];

	if (!strncmp(call, "ib_", 3) && strcmp(call, "ib_alloc_mr") != 0 &&
	    strlen(call) < LOG_NAME_SIZE - 1) {
		memmove(call + 3, call + 2, strlen(call + 2) + 1);
		call[2] = 'v';
	}
	if (!strncmp(call, "ibv_reg_", 8) || !strcmp(call, "ibv_get_dma_mr"))
		return "ibv_reg_mr";
	if (*call)
		return call;
	call = message->texts[SLOT_DESCRIBED_CALL];
	for (size_t i = 0; message->terms & TERM_OFI && i < ARRAY_SIZE(ofi_calls); i++)
		if (!strcmp(call, ofi_calls[i][0]))
			return ofi_calls[i][1];
	return call;
}

static void fill_record(struct log_record *record, struct log_message *message, const char *call)
{
	enum log_kind kind = record->kind;

	record->known = (uint32_t)message->known & (COMMON_NUMBERS | numbers_by_kind[kind]);
	for (int i = 0; i < LOG_NUMBERS; i++)
		record->numbers[i] = log_has(record, i) ? (uint32_t)message->numbers[i] : 0;
	for (int i = 0; i < LOG_TEXTS; i++)
		record->texts[i] = message->texts[i];
	for (char *letter = message->texts[LOG_OPCODE]; *letter; letter++)
		*letter = (char)toupper((unsigned char)*letter);
	record->texts[LOG_CALL] = kind == LOG_KIND_CALL ? call : "";
	if (kind == LOG_KIND_COMPLETION && message->terms & TERM_OFI &&
	    !log_has(record, LOG_STATUS))
		record->texts[LOG_CALL] = "fi_cq_read";
	if (kind != LOG_KIND_FIRMWARE_COMMAND)
		record->texts[LOG_COMMAND] = "";
	if (kind == LOG_KIND_CALL || kind == LOG_KIND_FIRMWARE_COMMAND)
		log_set(record, LOG_OPERATION,
			log_find_operation(kind == LOG_KIND_CALL ? call :
								   record->texts[LOG_COMMAND]));
	/* In "mlx5_0: Link down" the name is a device's. */
	if (!strcmp(record->texts[LOG_NETDEV], record->texts[LOG_DEVICE]))
		record->texts[LOG_NETDEV] = "";
	record->from_kernel = message->terms & TERM_KERNEL;
	record->message = message->excerpt;
	record->time = message->numbers[SLOT_TIME] ?: message->numbers[SLOT_LOCAL_TIME];
	record->uptime = message->numbers[SLOT_UPTIME];
}

/* A mention of RDMA is not enough: installers, compilers and schedulers mention it too. */
static bool is_from_rdma_code(uint64_t terms)
{
	return (terms & (TERM_LIBRARY | TERM_NVME) && terms & TERM_RDMA) ||
	       (terms & TERM_KERNEL && terms & TERM_DEVICE_NAME) ||
	       (terms & (TERM_STARTS_FAILED | TERM_NVME) && terms & TERM_VERBS_NOUN);
}

bool message_classify(struct log_message *message, struct log_record *record)
{
	const char *call = get_call(message);
	enum log_kind kind;

	message->terms |= is_from_rdma_code(message->terms) ? TERM_RDMA_CODE | TERM_RDMA : 0;
	message->terms |= *call ? SUGGESTS(CALL) : 0;
	resolve_status(message, call);
	resolve_events(message);
	kind = find_kind(message->terms);
	if (!kind || (kind == LOG_KIND_NETDEV_DOWN && !*message->texts[LOG_NETDEV]))
		return false;
	if (kind == LOG_KIND_ASYNC && message->numbers[LOG_EVENT] == EVENT_PORT_ERR)
		kind = LOG_KIND_LINK_DOWN;
	if (kind == LOG_KIND_PROVIDER && !message_has(message, LOG_TOPIC))
		message_set(message, LOG_TOPIC, TOPIC_LIBRARY);
	if (kind == LOG_KIND_FIRMWARE_COMMAND && message->terms & TERM_TIMEOUT)
		message_set(message, LOG_TOPIC, TOPIC_NO_RESPONSE);
	/* An interrupt handler has pid 0. */
	if (!message->numbers[LOG_PID])
		clear_number(message, LOG_PID);
	resolve_errno(message, kind, call);
	*record = (struct log_record){ kind };
	fill_record(record, message, call);
	return true;
}
