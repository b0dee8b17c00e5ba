// SPDX-License-Identifier: MIT
#include "base/diag_cause.h"

#include <stdio.h>
#include <string.h>

#include "base/clock.h"

static const struct {
	const char *name, *message;
	bool with_errno; /* strerror() follows the message. */
} kinds[ERROR_KIND_COUNT] = {
	[ERROR_OTHER] = { "other" },
	[ERROR_TIMEOUT] = { "timeout" },
	[ERROR_NOT_CAPTURED] = { "not-captured", "it was not captured in redacted form" },
	[ERROR_EXTACK] = { "extack" },
	[ERROR_NO_NETLINK_FAMILY] = { "no-netlink-family",
				      "the kernel lacks the netlink family; its module is not loaded" },
	[ERROR_NETNS_DENIED] = { "netns-denied",
				 "entering the namespace needs CAP_SYS_ADMIN; run as root" },
	[ERROR_DUMP_STALLED] = { "dump-stalled",
				 "the netlink dump does not advance: the driver fails without an errno" },
	[ERROR_DUMP_INTERRUPTED] = { "dump-interrupted",
				     "the list changed during each attempt to dump it; try again" },
	[ERROR_QUERY_QP_FAILED] = { "query-qp-failed", "the driver's Query QP failed", true },
	[ERROR_TABLE_UNSUPPORTED] = { "table-unsupported", "this kernel cannot list the table" },
	[ERROR_PTRACE_DENIED] = { "ptrace-denied",
				  "pidfd_getfd() needs permission to trace the process; run as root" },
	[ERROR_NO_PIDFD_GETFD] = { "no-pidfd-getfd",
				   "this kernel or its seccomp filter offers no pidfd_getfd()" },
	[ERROR_ENVIRONMENT_OVERWRITTEN] = { "environment-overwritten",
					    "the process has overwritten it with a title" },
	[ERROR_DEVICES_MISSING] = { "devices-missing",
				    "devices may be missing: some were deleted during each dump" },
	[ERROR_ROW_TOO_LARGE] = { "row-too-large",
				  "a resource is missing: it is too large for a netlink message" },
	[ERROR_ROWS_MISSING] = { "rows-missing",
				 "resources may be missing: the kernel's dump skipped ids" },
	[ERROR_QPS_MISSING] = { "qps-missing", "QPs are missing: the driver's Query QP failed" },
};

void error_cause_set(struct error_cause *cause, enum error_kind kind, const char *subject)
{
	cause->kind = kind;
	cause->timeout = 0;
	*stpncpy(cause->subject, subject ?: "", sizeof(cause->subject) - 1) = '\0';
}

const char *error_kind_get_name(enum error_kind kind)
{
	return kinds[kind].name;
}

enum error_kind error_kind_parse(const char *name)
{
	for (enum error_kind kind = 0; kind < ERROR_KIND_COUNT; kind++)
		if (!strcmp(kinds[kind].name, name))
			return kind;
	return ERROR_OTHER;
}

const char *error_cause_format(const struct error_cause *cause, int err, char *out, size_t size)
{
	const char *message = kinds[cause->kind].message;

	if (cause->kind == ERROR_TIMEOUT)
		snprintf(out, size, "%s timed out after %g second%s", cause->subject,
			 (double)cause->timeout / SECOND, cause->timeout == SECOND ? "" : "s");
	else if (message && err && kinds[cause->kind].with_errno)
		snprintf(out, size, "%s: %s", message, strerror(-err));
	else if (message)
		snprintf(out, size, "%s", message);
	else
		snprintf(out, size, "%s",
			 err ? strerror(-err) : "part of a fact could not be read");
	return out;
}
