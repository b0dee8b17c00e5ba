/* SPDX-License-Identifier: MIT */
/* The typed part of an error or a diagnostic. Code branches on this, and never on a message. */
#ifndef BASE_DIAG_CAUSE_H
#define BASE_DIAG_CAUSE_H

#include <stddef.h>
#include <stdint.h>

/* A failure needs a kind if code branches on it, or if a redacted capture needs more than errno. */
enum error_kind : uint8_t {
	ERROR_OTHER,
	ERROR_TIMEOUT, /* The subject is the I/O target. */
	ERROR_NOT_CAPTURED,
	ERROR_EXTACK, /* The subject is the text of the kernel's extended acknowledgement. */
	ERROR_NO_NETLINK_FAMILY,
	ERROR_NETNS_DENIED,
	ERROR_DUMP_STALLED,
	ERROR_DUMP_INTERRUPTED,
	ERROR_QUERY_QP_FAILED,
	ERROR_TABLE_UNSUPPORTED,
	ERROR_PTRACE_DENIED,
	ERROR_NO_PIDFD_GETFD,
	ERROR_ENVIRONMENT_OVERWRITTEN,
	ERROR_DEVICES_MISSING,
	/* The subject of these is the name of the device. */
	ERROR_ROW_TOO_LARGE,
	ERROR_ROWS_MISSING,
	ERROR_QPS_MISSING,
	ERROR_KIND_COUNT
};

struct error_cause {
	enum error_kind kind;
	uint64_t timeout; /* In nanoseconds, for ERROR_TIMEOUT. */
	char subject[256];
};

/* @subject may be null. */
void error_cause_set(struct error_cause *cause, enum error_kind kind, const char *subject);

/* The names are part of the capture format. An unknown @name gives ERROR_OTHER. */
const char *error_kind_get_name(enum error_kind kind);
enum error_kind error_kind_parse(const char *name);

/* Formats a message from @cause and the negative errno @err alone, which is 0 for a diagnostic. */
const char *error_cause_format(const struct error_cause *cause, int err, char *out, size_t size);

#endif
