// SPDX-License-Identifier: MIT
#include "api/catalog.h"

#include "base/cleanup.h"
#include "base/suggest.h"
#include "views/conn/conn.h"
#include "views/diagnose/diagnose.h"
#include "views/fabric/fabric.h"
#include "views/probe/probe.h"

/* clang-format off */
const struct object *const catalog[] = {
	&dev_object,
	&link_object,
	&port_object,
	&gid_object,
	&pkey_object,
	&gid_pick_object,
	&limits_object,
	&summary_object,
	&qp_object,
	&cm_id_object,
	&cq_object,
	&mr_object,
	&pd_object,
	&ctx_object,
	&srq_object,
	&frmr_pools_object,
	&ps_object,
	&tree_object,
	&diff_object,
	&compare_object,
	&diagnose_object,
	&system_object,
	&stat_object,
	&stat_qp_object,
	&stat_qp_mode_object,
	&stat_mr_object,
	&stat_mode_object,
	&stat_supported_object,
	&monitor_object,
	&monitor_all_object,
	&counters_object,
	&netdev_counters_object,
	&all_counters_object,
	&qos_object,
	&qp_raw_object,
	&cq_raw_object,
	&mr_raw_object,
	&srq_raw_object,
	&diff_raw_object,
	&conn_object,
	&conn_summary_object,
	&qp_query_object,
	&decode_object,
	&explain_object,
	&doctor_object,
	&probe_object,
	&fabric_object,
	&fabric_path_object,
	&fields_object,
	nullptr,
};
/* clang-format on */

const struct object *catalog_find(const char *name, struct diag *diag)
{
	struct suggestion suggestion = { .typed = name };
	CLEANUP(buf_free) struct buf names = {};

	for (size_t i = 0; catalog[i]; i++)
		if (!strcmp(catalog[i]->name, name))
			return catalog[i];
	for (size_t i = 0; catalog[i]; i++) {
		suggest_offer(&suggestion, catalog[i]->name);
		buf_printf(&names, "%s%s", i ? ", " : "; the objects are ", catalog[i]->name);
	}
	diag_set(diag, true, "'%s' is not an object%s", name,
		 suggest_get_hint(&suggestion, buf_get_string(&names)));
	return nullptr;
}
