// SPDX-License-Identifier: MIT
#include "analysis/connections/qp_set.h"

#include "base/cleanup.h"

void qp_set_add_finding(const struct qp_set *qps, struct findings *findings, enum finding_code code,
			struct value evidence)
{
	bool numbered = qps->has_first_lqpn;
	struct map_item common[] = {
		{ "count", value_from_number(qps->count) },
		{ "owner",
		  value_from_text(qps->suspect.device ? qps->owner ?: "unknown" : nullptr) },
		{ "lqpn", value_if(numbered, value_from_number(qps->first_lqpn)) },
		{ "others",
		  value_if(numbered && qps->count > 1, value_from_number(qps->count - 1)) },
		{ "unnumbered", value_if(qps->suspect.device && !numbered, value_from_bool(true)) },
	};
	CLEANUP(buf_free) struct buf items = {};

	buf_add(&items, common, sizeof(common));
	if (evidence.length)
		buf_add(&items, evidence.entries, evidence.length * sizeof(*evidence.entries));
	findings->arena.failed |= items.failed;
	findings_add(findings, code, qps->suspect,
		     { .type = TYPE_MAP,
		       .length = BUF_COUNT(&items, struct map_item),
		       .entries = BUF_ITEMS(&items, struct map_item) },
		     qps->peer);
}
