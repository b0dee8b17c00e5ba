/* SPDX-License-Identifier: MIT */
/* The rules of policy routing in this namespace. */
#ifndef SOURCE_NET_RULES_H
#define SOURCE_NET_RULES_H

#include "host/host.h"
#include "model/value.h"

/* Whether an IPv4 rule routes by a source that includes @address. */
[[nodiscard]] int host_has_source_rule(struct host *host, const struct address *address,
				       bool *found);

#endif
