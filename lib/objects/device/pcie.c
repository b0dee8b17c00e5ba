// SPDX-License-Identifier: MIT
#include "objects/device/pcie.h"

/* The speed or the width, after the field's type. With field->at, the highest that is possible. */
bool get_pcie_rate(struct row *row, const struct field *field, struct value *value)
{
	struct host *host = row->listing->host;
	struct pcie_rate rate;
	struct pci_path path;

	if (!device_read_pci_path(host, row->device, &path) ||
	    !(field->at ? pcie_read_max_rate : pcie_read_current_rate)(host, path.hops[0], &rate))
		return false;
	if (field->type == TYPE_REAL)
		value->real = rate.speed;
	else
		value->number = rate.width;
	return true;
}

/* Absent unless both ends of some link can be seen. */
bool get_pcie_downgraded(struct row *row, const struct field *field, struct value *value)
{
	struct host *host = row->listing->host;
	struct pci_path path;
	bool known = false;

	device_read_pci_path(host, row->device, &path);
	for (size_t i = 0; i < pcie_count_links(&path); i++) {
		struct pcie_link link;

		if (!pcie_link_at(host, &path, i, &link) || !link.upper)
			continue;
		known = true;
		value->number |= pcie_link_is_downgraded(&link);
	}
	return known;
}

bool get_pcie_errors(struct row *row, const struct field *field, struct value *value)
{
	struct pci_path path;

	return device_read_pci_path(row->listing->host, row->device, &path) &&
	       pcie_read_error_count(row->listing->host, path.hops[0], field->path, &value->number);
}

static bool find_gpus(struct row *row, struct pci_path *path, struct gpu_list *list)
{
	return device_read_pci_path(row->listing->host, row->device, path) &&
	       !host_read_gpus(row->listing->host, list) && list->count;
}

bool get_gpu_distance(struct row *row, const struct field *field, struct value *value)
{
	struct pci_path path;
	struct gpu_list list;

	if (!find_gpus(row, &path, &list))
		return false;
	value->number = get_nearest_gpu_distance(row->listing->host, &list, &path);
	return true;
}

bool get_gpus(struct row *row, const struct field *field, struct value *value)
{
	struct map_item *items;
	struct pci_path path;
	struct gpu_list list;
	uint64_t nearest;

	if (!row_get_number(row, "gpu-distance", &nearest) || !find_gpus(row, &path, &list))
		return false;
	value->entries = items = arena_alloc(&row->arena, list.count * sizeof(*items));
	for (const struct gpu *gpu = list.gpus; items && gpu < list.gpus + list.count; gpu++)
		if (pci_get_distance(row->listing->host, &path, &gpu->path) == nearest)
			items[value->length++] = (struct map_item){
				gpu->path.hops[0],
				value_from_text(name_find_by_value(gpu_distances, nearest)->name)
			};
	return items;
}
