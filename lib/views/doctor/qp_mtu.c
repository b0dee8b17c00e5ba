// SPDX-License-Identifier: MIT
/* The check that each QP's path MTU fits its interface. */
#include "analysis/mtu.h"
#include "listing/hosts/row_netns.h"
#include "objects/device/gid.h"
#include "source/sysfs/driver.h"
#include "views/doctor/jobs.h"
#include "views/doctor/queried_qps.h"

/* The interface of the source GID, or else of the port. NULL unless it is in this namespace. */
static const char *find_netdev(struct doctor *doctor, const struct qp_group *qps,
			       const struct netdev **netdev)
{
	const struct device *device = qps->device;
	struct port_status port;
	struct gid_table *table;

	NETNS_SCOPE(doctor->host, device_get_netns(doctor->host, device));
	if (qps->path.sgid_index != NOT_QUERIED &&
	    !host_read_gids(doctor->host, device, qps->port, &table))
		for (struct gid *gid = table->gids; gid < table->gids + table->count; gid++) {
			if (gid->index != qps->path.sgid_index)
				continue;
			gid_get_netns(gid, netdev);
			return *netdev ? gid_read_netdev(gid) : nullptr;
		}
	if (query_port_status(doctor->host, device, qps->port, &port) || !*port.netdev ||
	    host_read_netdev(doctor->host, port.netdev, netdev))
		return nullptr;
	return doctor_printf(doctor, "%s", port.netdev);
}

static int count_oversized_qps(struct qp_groups *all, const struct qp_group *qps)
{
	struct doctor *doctor = all->doctor;
	const struct driver *driver = device_get_driver_table(doctor->host, qps->device);
	bool is_comparable =
		qps->path.mtu != NOT_QUERIED && driver_get_mtu_headers(driver, false) >= 0;
	const struct netdev *netdev;
	struct qp_group *group;
	const char *name;

	if (!qps->path.roce)
		return 0;
	name = is_comparable ? find_netdev(doctor, qps, &netdev) : nullptr;
	if (!name && doctor_is_first_visit(
			     doctor, doctor_printf(doctor, "%u %s", qps->device->index, qps->link)))
		findings_add(&doctor->findings,
			     is_comparable ? FINDING_QPS_NETDEV_UNREADABLE :
					     FINDING_QPS_MTU_UNREADABLE,
			     suspect_from_host(doctor->entry),
			     EVIDENCE({ "link", value_from_text(qps->link) }));
	if (!name)
		return 0;
	if (mtu_fits(qps->path.mtu, mtu_get_payload_limit(driver, false, netdev->mtu)))
		return 0;
	group = count_qps(all, qps, name);
	if (!group)
		return -ENOMEM;
	group->netdev_mtu = netdev->mtu;
	if (qps->path.mtu > group->path.mtu)
		group->path.mtu = qps->path.mtu;
	return 0;
}

static void report_mtu(const struct qp_groups *all, const struct qp_group *group)
{
	const struct qp_group *groups = BUF_ITEMS(&all->groups, struct qp_group);
	uint32_t largest = 0;

	/* All fixes for one interface agree, so that a later one does not undo an earlier one. */
	for (size_t i = 0; i < BUF_COUNT(&all->groups, struct qp_group); i++)
		if (!strcmp(groups[i].common, group->common) && groups[i].path.mtu > largest)
			largest = groups[i].path.mtu;
	qp_group_add_finding(
		all, group, FINDING_QPS_MTU_TOO_LARGE,
		EVIDENCE({ "path-mtu", value_from_number(group->path.mtu) },
			 { "netdev", value_from_text(group->common) },
			 { "mtu", value_from_number(group->netdev_mtu) },
			 { "required-mtu", value_from_number(largest + ROCE_HEADERS) }));
}

int check_qp_mtu(struct doctor *doctor)
{
	struct qp_groups all = { doctor };

	if (!doctor_require_query(doctor))
		return 0;
	return report_groups(&all, each_queried_group(&all, count_oversized_qps), report_mtu);
}
