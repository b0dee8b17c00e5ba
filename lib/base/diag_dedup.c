// SPDX-License-Identifier: MIT
#include "base/diag_dedup.h"

#include <string.h>

static void forward_first(enum diag_severity severity, const struct error_cause *cause,
			  const char *message, void *data)
{
	struct diag_dedup *dedup = data;
	bool first = false;

	if (severity == DIAG_WARNING && dedup->without_warnings)
		return;
	if (!map_add(&dedup->seen, message, strlen(message), 0, &first) || first)
		diag_report_cause(&dedup->scope.outer, severity, cause, "%s", message);
}

void diag_dedup_begin(struct diag_dedup *dedup, struct diag *diag)
{
	diag_enter(&dedup->scope, diag, forward_first, dedup);
}

void diag_dedup_end(struct diag_dedup *dedup)
{
	diag_leave(&dedup->scope);
	map_free(&dedup->seen);
}
