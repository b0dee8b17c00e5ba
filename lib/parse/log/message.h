/* SPDX-License-Identifier: MIT */
/*
 * A message is parsed in three steps. Its prefixes give the writer and the time (prefixes.c). The
 * phrases in the rest give terms and values (phrases.c). Rules over the terms give the kind of
 * the record (classify.c). So a wording that no table has is read if its phrases are known.
 */
#ifndef PARSE_LOG_MESSAGE_H
#define PARSE_LOG_MESSAGE_H

#include "parse/log/record.h"

constexpr size_t MESSAGE_MAX = 4096;
constexpr size_t LOG_NAME_SIZE = 64;
constexpr size_t LOG_EXCERPT_SIZE = 256;

/* The term of a phrase that suggests a kind. classify.c has the context that each kind needs. */
#define SUGGESTS(kind) (UINT64_C(1) << LOG_KIND_##kind)

enum term : uint64_t {
	/* Who wrote it. */
	TERM_LIBRARY = 1ULL << 24, /* It has the prefix of a library or driver that uses RDMA. */
	TERM_KERNEL = 1ULL << 25,
	TERM_ADAPTER = 1ULL << 26, /* The PCI driver of an adapter, which also serves Ethernet. */
	TERM_NVME = 1ULL << 27,
	TERM_UCX = 1ULL << 28, /* Its own statuses resemble errnos. */
	TERM_OFI = 1ULL << 29,
	TERM_ERROR_LEVEL = 1ULL << 30,
	TERM_DEBUG_LEVEL = 1ULL << 31,
	TERM_RDMA_CODE = 1ULL << 32, /* Derived: the RDMA code of such a library or driver. */

	/* What it is about. */
	TERM_RDMA = 1ULL << 33,
	TERM_DEVICE_NAME = 1ULL << 34,
	TERM_DEVICE_NOUN = 1ULL << 35, /* Such as "port" or "GID". */
	TERM_WC_FIELD = 1ULL << 36,    /* A member of a work completion, such as wr_id. */
	TERM_WC_NOUN = 1ULL << 37,
	TERM_VENDOR_STATUS = 1ULL << 38, /* Its status is in the adapter's own numbers. */
	TERM_MLX5_QP_ERROR = 1ULL << 39,
	TERM_EVENT = 1ULL << 40,
	TERM_VERBS_OBJECT = 1ULL << 41, /* The call that it describes can only be one of RDMA. */
	TERM_SHARED_OBJECT = 1ULL << 42,
	TERM_LOADING = 1ULL << 43,
	TERM_GPU_MEMORY = 1ULL << 44,
	TERM_VERBS_NOUN = 1ULL << 45, /* Such as "QP" or "SRQ". */
	TERM_CONCLUSIVE = 1ULL << 46, /* The suggested kind needs no context. */

	/* Whether something is wrong. */
	TERM_FAILED = 1ULL << 47,  /* Such as "unable". It comes with the next term. */
	TERM_FAILURE = 1ULL << 48, /* Such as "invalid". */
	TERM_MISSING = 1ULL << 49,
	TERM_STARTS_FAILED = 1ULL << 50, /* As the messages of programs without a prefix do. */
	TERM_TIMEOUT = 1ULL << 51,
	TERM_SKIPPED = 1ULL << 52,
	TERM_HARMLESS = 1ULL << 53,
	TERM_UNRELATED = 1ULL << 54, /* Such as a backtrace, a format string or Ethernet's CQE. */

	/* The first line of a record of several lines, or a later one. */
	TERM_BEFORE_CQE = 1ULL << 55,
	TERM_BEFORE_PATH = 1ULL << 56,
	TERM_BEFORE_STATUS = 1ULL << 57,
	TERM_BEFORE_HELP = 1ULL << 58,
	TERM_PATH = 1ULL << 59,
};

/* Numbers whose meaning depends on the kind. They follow those of enum log_number. */
enum number_slot {
	SLOT_STATUS_CODE = LOG_NUMBERS, /* After "status". */
	SLOT_GENERIC_STATUS,		/* From words that others use too, such as "fatal error". */
	SLOT_MLX5_SYNDROME,
	SLOT_BNXT_SYNDROME,
	SLOT_CODE,	 /* After a word such as "error" or "ret". */
	SLOT_NEGATIVE,	 /* The magnitude of a negative number. */
	SLOT_MACRO_CODE, /* In NVSHMEM's prefix. */
	SLOT_TIME,
	SLOT_LOCAL_TIME, /* A time without a zone. */
	SLOT_UPTIME,
	NUMBER_SLOTS
};

enum text_slot {
	SLOT_DESCRIBED_CALL = LOG_TEXTS, /* The verb for words such as "create a CQ". */
	TEXT_SLOTS
};

struct log_message {
	uint64_t terms;
	uint64_t known; /* Has 1 << N for each number that is set. */
	uint64_t numbers[NUMBER_SLOTS];
	char texts[TEXT_SLOTS][LOG_NAME_SIZE];
	char excerpt[LOG_EXCERPT_SIZE];
};

/* What ibv_wc_status_str() and the kernel call the statuses, and the names of common errnos. */
extern const struct name wc_descriptions[], errno_names[];

static inline bool message_has(const struct log_message *message, int slot)
{
	return message->known >> slot & 1;
}

static inline void message_set(struct log_message *message, int slot, uint64_t number)
{
	message->known |= UINT64_C(1) << slot;
	message->numbers[slot] = number;
}

/* Fills @record, whose texts point into @message. Returns false if there is nothing to record. */
bool message_classify(struct log_message *message, struct log_record *record);

#endif
