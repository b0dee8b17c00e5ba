// SPDX-License-Identifier: MIT
/* The obstacles to using verbs, as the parent and the libibverbs child both report them. */
#include "source/uverbs/verbs.h"

const struct name verbs_states[] = {
	{ VERBS_USABLE, "usable" },
	{ VERBS_UNSUPPORTED, "unsupported", .bad = true },
	{ VERBS_NO_NODE, "no-node", .bad = true },
	{ VERBS_NO_PERMISSION, "no-permission", .bad = true },
	{ VERBS_NOT_BUILT, "not-built" },
	{ VERBS_NO_LIBRARY, "no-library", .bad = true },
	{ VERBS_NO_PROVIDER, "no-provider", .bad = true },
	{ VERBS_FAILED, "failed", .bad = true },
	{ VERBS_UNKNOWN, "unknown" },
	{},
};

void verbs_add_obstacle(struct buf *text, enum verbs_state state, const char *why, ...)
{
	va_list arguments;

	buf_printf(text, "state %s\nwhy ", name_find_by_value(verbs_states, state)->name);
	va_start(arguments, why);
	buf_vprintf(text, why, arguments);
	va_end(arguments);
}
