// SPDX-License-Identifier: MIT
/* Collects the DCB settings of equivalent ports. */
#include "analysis/hardware/lossless.h"
#include "base/cleanup.h"
#include "source/net/physical.h"
#include "views/doctor/jobs.h"
#include "views/doctor/ports.h"

static int add_netdevs(struct doctor *doctor, const struct topology_port *port, struct buf *netdevs)
{
	const struct device *device = doctor_enter_port(doctor, port);
	struct qos_netdev netdev = { port };
	const char *const *names;
	int err = host_read_physical_netdevs(doctor->host, device, port->number, &names);

	if (err)
		return host_is_fatal(doctor->host, err) ? err : 0;
	while ((netdev.name = *names++))
		buf_add(netdevs, &netdev, sizeof(netdev));
	return netdevs->failed ? host_fail_no_memory(doctor->host) : 0;
}

static int read_dcb(struct doctor *doctor, struct qos_netdev *netdev)
{
	const struct dcb *dcb;
	int err;

	doctor_enter_port(doctor, netdev->port);
	err = host_read_dcb(doctor->host, netdev->name, &dcb);
	if (err)
		return err == -EOPNOTSUPP || err == -ENODATA ? 0 : host_tolerate(doctor->host, err);
	netdev->dcb = dcb->has_pfc ? dcb : nullptr;
	return 0;
}

int check_qos_settings(struct doctor *doctor)
{
	CLEANUP(buf_free) struct buf list = {};
	int err = doctor_load_active_ports(doctor, TOPOLOGY_HARDWARE | TOPOLOGY_NETDEV, nullptr);

	FOR_EACH_ACTIVE_PORT(port, doctor->entry) {
		if (!err && port->model_key)
			err = add_netdevs(doctor, port, &list);
	}

	struct qos_netdev *netdevs = BUF_ITEMS(&list, struct qos_netdev);
	size_t count = BUF_COUNT(&list, struct qos_netdev);

	for (size_t i = 0; !err && i < count; i++)
		if (qos_needs_dcb(netdevs, count, &netdevs[i]))
			err = read_dcb(doctor, &netdevs[i]);
	if (!err)
		qos_compare_settings(netdevs, count, &doctor->findings);
	return err;
}
