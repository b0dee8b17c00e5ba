// SPDX-License-Identifier: MIT
/* Groups the QPs that miss their port's lossless priority. */
#include "analysis/hardware/lossless.h"
#include "listing/hosts/row_netns.h"
#include "views/doctor/jobs.h"
#include "views/doctor/queried_qps.h"

const struct lossless *doctor_read_lossless(struct doctor *doctor, const struct device *device,
					    uint32_t port)
{
	NETNS_SCOPE(doctor->host, device_get_netns(doctor->host, device));
	const struct lossless *lossless;
	int err = host_read_lossless(doctor->host, device, port, &lossless);

	if (err && err != -EOPNOTSUPP && err != -ENODATA && host_tolerate(doctor->host, err))
		host_set_fatal(doctor->host, err);
	return !err && lossless->pfc ? lossless : nullptr;
}

static int collect_lossy_qps(struct qp_groups *all, const struct qp_group *qps)
{
	struct doctor *doctor = all->doctor;
	const struct device *device = qps->device;
	const struct lossless *lossless = doctor_read_lossless(doctor, device, qps->port);
	enum dscp_result result = lossless && qps->path.sends ?
					  lossless_classify_dscp(lossless, qps->path.dscp) :
					  DSCP_LOSSLESS;

	if (result == DSCP_LOSSY)
		return count_qps(all, qps, doctor_printf(doctor, "%u", qps->path.dscp)) ? 0 :
											  -ENOMEM;
	if (result == DSCP_UNKNOWN &&
	    doctor_is_first_visit(doctor, doctor_printf(doctor, "%u %s", device->index, qps->link)))
		findings_add(
			&doctor->findings, FINDING_QPS_PRIORITY_UNKNOWN,
			suspect_from_port(topology_find_port(
				topology_find_device(doctor->entry, device->index), qps->port)),
			EVIDENCE({ "trusts-dscp", value_from_bool(lossless->trusts_dscp) }));
	return 0;
}

static void report_lossy_qps(const struct qp_groups *all, const struct qp_group *group)
{
	const struct lossless *lossless =
		doctor_read_lossless(all->doctor, group->device, group->port);
	struct value class = lossless_find_class(lossless);

	qp_group_add_finding(
		all, group, class.type ? FINDING_QPS_LOSSY : FINDING_QPS_NO_LOSSLESS_CLASS,
		EVIDENCE({ "class", class }, DSCP_EVIDENCE(lossless, group->path.dscp)));
}

/* Each QP costs a firmware command, so none is queried on a host without PFC. */
static bool has_port_with_pfc(struct doctor *doctor)
{
	FOR_EACH_PORT(port, doctor->entry)
		if (port->selected &&
		    doctor_read_lossless(
			    doctor,
			    host_find_cached_device(doctor->host, port->device->identity.index),
			    port->number))
			return true;
	return false;
}

int check_qp_lossless(struct doctor *doctor)
{
	struct qp_groups all = { doctor };
	bool has_query = doctor_has_query(doctor);

	if (has_query && has_port_with_pfc(doctor))
		return report_groups(&all, each_queried_group(&all, collect_lossy_qps),
				     report_lossy_qps);
	findings_add(&doctor->findings, has_query ? FINDING_NO_PFC : FINDING_PFC_NEEDS_QUERY,
		     suspect_from_host(doctor->entry));
	return 0;
}
