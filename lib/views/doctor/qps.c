// SPDX-License-Identifier: MIT
/* Checks of QPs. */
#include "listing/join/resource_index.h"
#include "model/address.h"
#include "source/nldev/restrack/dump_cache.h"
#include "source/sysfs/driver.h"
#include "source/uverbs/qp_reply.h"
#include "views/doctor/jobs.h"
#include "views/doctor/qp_groups.h"

static int count_by_peer(struct qp_groups *all, struct row *qp)
{
	struct value peer = *row_get(qp, "peer-addr");
	struct address host;

	if (peer.type) {
		host = *peer.address;
		host.has_port = false;
		peer.address = &host;
	}
	return count_qp(all, qp, &peer) ? 0 : -ENOMEM;
}

static int visit_qps(struct qp_groups *all, const char *states, row_fn *visit)
{
	const char *process = doctor_get_pid_filter(all->doctor);

	return doctor_each(all->doctor, &qp_object,
			   FILTERS("state", states, process ? "process" : nullptr, process), visit,
			   all);
}

static int count_failed_qp(struct row *qp, void *data)
{
	struct qp_groups *all = data;

	/* The GSI QP has a check of its own. On EFA, QP 1 is an ordinary QP. */
	if (row_get(qp, "lqpn")->number == 1 && row_get(qp, "type")->number == QP_TYPE_GSI)
		return 0;
	return count_by_peer(all, qp);
}

/* Only its owner can repair a QP, so the action shows the first one in detail. */
static void add_group_finding(const struct qp_groups *all, const struct qp_group *group,
			      enum finding_code code)
{
	bool queryable = group->set.suspect.pid &&
			 !device_get_driver_table(all->doctor->host, group->device)->lacks_query_qp;

	qp_group_add_finding(all, group, code,
			     EVIDENCE({ "peer-ip", value_from_text(group->common) },
				      { "queryable", value_from_bool(queryable) }));
}

static void report_failed(const struct qp_groups *all, const struct qp_group *group)
{
	add_group_finding(all, group, FINDING_QPS_IN_ERROR);
}

int check_qp_errors(struct doctor *doctor)
{
	struct qp_groups all = { doctor };

	return report_groups(&all, visit_qps(&all, "ERR,SQE", count_failed_qp), report_failed);
}

static int record_disconnected_id(struct row *cm_id, void *data)
{
	struct qp_groups *all = data;
	uint32_t key[] = { cm_id->device->index, (uint32_t)row_get(cm_id, "cm-idn")->number };

	if (!map_add(&all->disconnected, key, sizeof(key), 1, nullptr))
		return host_fail_no_memory(all->doctor->host);
	return 0;
}

static int count_disconnected_qp(struct row *qp, void *data)
{
	struct qp_groups *all = data;
	const struct connection *connection =
		connection_find(all->doctor->host, qp->device, row_get(qp, "lqpn")->number);
	uint32_t key[] = { qp->device->index, connection ? connection->id : 0 };

	/* Without a peer, the cm_id is left from an earlier QP of another owner. */
	if (!connection || !map_find(&all->disconnected, key, sizeof(key)) ||
	    !row_get(qp, "peer-addr")->type)
		return 0;
	return count_by_peer(all, qp);
}

static void report_disconnected(const struct qp_groups *all, const struct qp_group *group)
{
	add_group_finding(all, group, FINDING_QPS_DISCONNECTED);
}

/* Listing QPs costs a firmware command for each, so this shares its dump with qp-errors. */
int check_qp_disconnected(struct doctor *doctor)
{
	struct qp_groups all = { doctor };
	int err = doctor_each(doctor, &cm_id_object, FILTERS("state", "DISCONNECT", "lqpn", "1-"),
			      record_disconnected_id, &all);

	if (!err && all.disconnected.count) {
		snapshot_cache_table(doctor->host, &qp_table);
		err = visit_qps(&all, "RTS", count_disconnected_qp);
	}
	return report_groups(&all, err, report_disconnected);
}
