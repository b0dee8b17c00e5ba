// SPDX-License-Identifier: MIT
#include "views/doctor/queried_qps.h"

#include <stdio.h>

#include "source/nldev/restrack/table.h"
#include "source/uverbs/qp_reply.h"
#include "views/doctor/jobs.h"

struct queried_groups {
	struct qp_groups all;
	struct findings failures; /* What could not be queried, which each check reports. */
};

static void free_queried_groups(void *state)
{
	struct queried_groups *queried = state;

	qp_groups_free(&queried->all);
	findings_free(&queried->failures);
}

static const struct cache_kind queried_kind = { sizeof(struct queried_groups),
						free_queried_groups };

static uint32_t get_attribute(const struct value *value)
{
	return value->type ? (uint32_t)value->number : NOT_QUERIED;
}

/* A UD QP has no path, since each send names its own. */
static int count_queried_qp(struct row *qp, void *all)
{
	const char *protocol = attrs_get_string(&qp->device->attrs, NLDEV_DEV_PROTOCOL);
	struct qp_path path = { get_attribute(row_get(qp, "sgid-index")),
				get_attribute(row_get(qp, "path-mtu")),
				get_attribute(row_get(qp, "dscp")),
				.roce = protocol && !strcmp(protocol, "roce"),
				.sends = row_get(qp, "state")->number != QP_STATE_RTR };
	struct qp_group *group;
	struct value common;
	char text[48];

	if (!qp->has_port || row_get(qp, "type")->number == QP_TYPE_UD)
		return 0;
	snprintf(text, sizeof(text), "%u %u %u %d", path.sgid_index, path.mtu, path.dscp,
		 path.sends);
	common = value_from_text(text);
	group = count_qp(all, qp, &common);
	if (!group)
		return -ENOMEM;
	group->path = path;
	return 0;
}

bool doctor_has_query(struct doctor *doctor)
{
	struct device_list all = {};

	if (listing_get_argument(doctor->listing, DOCTOR_QUERY))
		return true;
	(void)host_read_devices(doctor->host, &all);
	for (size_t i = 0; i < all.count; i++)
		if (host_has_queried_qps(doctor->host, &all.devices[i]))
			return true;
	return false;
}

bool doctor_require_query(struct doctor *doctor)
{
	if (doctor_has_query(doctor))
		return true;
	findings_add(&doctor->findings, FINDING_QPS_NOT_QUERIED, suspect_from_host(doctor->entry));
	return false;
}

static void report_unqueried(enum diag_severity kind, const struct error_cause *cause,
			     const char *message, void *data)
{
	struct doctor *doctor = data;

	if (kind == DIAG_INCOMPLETE)
		findings_add(&doctor->findings, FINDING_READ_FAILED,
			     suspect_from_host(doctor->entry),
			     EVIDENCE({ "error", value_from_text(message) }));
}

int doctor_run_queries(struct doctor *doctor, check_host_fn *run)
{
	struct diag_scope scope;
	int err;

	diag_enter(&scope, doctor->host->diag, report_unqueried, doctor);
	err = host_tolerate(doctor->host, run(doctor));
	diag_leave(&scope);
	return err;
}

static int query_qps(struct doctor *doctor)
{
	struct queried_groups *queried = cache_get(&doctor->state, &queried_kind);
	const char *process = doctor_get_pid_filter(doctor);

	queried->all.doctor = doctor;
	return doctor_each(doctor, &qp_query_object,
			   FILTERS("state", "RTR,RTS,SQD", "owner", "^kernel",
				   process ? "process" : nullptr, process),
			   count_queried_qp, &queried->all);
}

int each_queried_group(struct qp_groups *all,
		       int (*visit)(struct qp_groups *all, const struct qp_group *qps))
{
	struct doctor *doctor = all->doctor;
	struct queried_groups *queried = cache_get(&doctor->state, &queried_kind);
	size_t first = findings_count(&doctor->findings);
	int err = 0;

	if (!queried)
		return host_fail_no_memory(doctor->host);
	if (queried->all.doctor) {
		for (size_t i = 0; i < findings_count(&queried->failures); i++)
			findings_append(&doctor->findings, *findings_get(&queried->failures, i));
	} else {
		err = doctor_run_queries(doctor, query_qps);
		for (size_t i = first; i < findings_count(&doctor->findings); i++)
			findings_append(&queried->failures, *findings_get(&doctor->findings, i));
	}
	doctor->arena.failed |= findings_has_failed(&queried->failures);
	for (size_t i = 0; !err && i < BUF_COUNT(&queried->all.groups, struct qp_group); i++)
		err = visit(all, &BUF_ITEMS(&queried->all.groups, struct qp_group)[i]);
	return err;
}
