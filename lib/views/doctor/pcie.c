// SPDX-License-Identifier: MIT
/* Collects the PCIe links between an adapter and the root. */
#include "analysis/hardware/pcie.h"
#include "base/cleanup.h"
#include "objects/device/port.h"
#include "views/doctor/context.h"
#include "views/topology/collect.h"

static uint64_t get_system_guid(const struct device *device)
{
	uint64_t guid;

	return attrs_get_number(&device->attrs, NLDEV_SYS_IMAGE_GUID, &guid) ? guid : 0;
}

/* A card's devices share a system image GUID, and the functions on one link share a bus. */
static size_t count_card_links(struct host *host, const struct device *device)
{
	CLEANUP(map_free) struct map buses = {};
	uint64_t card = get_system_guid(device);
	struct device_list all;
	struct pci_path path;

	if (!card || host_read_devices(host, &all))
		return 0;
	for (size_t i = 0; i < all.count; i++)
		if (get_system_guid(&all.devices[i]) == card &&
		    device_read_pci_path(host, &all.devices[i], &path))
			map_add(&buses, path.hops[0],
				(size_t)(strrchr(path.hops[0], ':') - path.hops[0]), 0, nullptr);
	return buses.count;
}

int check_pcie(struct doctor *doctor, struct row *row)
{
	struct pcie_chain chain = { topology_load_row(doctor->entry, row, TOPOLOGY_LINK) };
	struct host *host = doctor->host;

	if (!chain.port || !chain.port->physical ||
	    !device_read_pci_path(host, row->device, &chain.path))
		return 0;
	/* The speed of a port that is not active is only its driver's placeholder. */
	if (chain.port->state == PORT_ACTIVE && row_get(row, "speed")->type)
		chain.port_speed = row_get(row, "speed")->real;
	for (size_t i = 0; i < pcie_count_links(&chain.path); i++)
		if (!pcie_link_at(host, &chain.path, i, &chain.links[i]))
			chain.links[i] = (struct pcie_link){};
	if (pcie_has_bottleneck(&chain)) {
		chain.card_link_count = count_card_links(host, row->device);
		chain.virtual_machine = host_is_virtual_machine(host);
		if (!pcie_read_max_rate(host, chain.path.hops[0], &chain.adapter_max))
			chain.adapter_max = (struct pcie_rate){};
		if (host_read_gpus(host, &chain.gpus))
			chain.gpus = (struct gpu_list){};
	}
	pcie_evaluate_links(&chain, &doctor->findings);
	return 0;
}
