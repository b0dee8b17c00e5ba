// SPDX-License-Identifier: MIT
#include "views/port/derived.h"

#include "analysis/mtu.h"
#include "objects/device/port.h"
#include "source/sysfs/driver.h"
#include "views/topology/collect.h"

/* The kernel reports it only through verbs, so this repeats the driver's arithmetic. */
bool get_port_active_mtu(struct row *row, const struct field *field, struct value *value)
{
	const char *protocol = attrs_get_string(&row->device->attrs, NLDEV_DEV_PROTOCOL);
	uint64_t mtu;

	if (row_get(row, "link-layer")->number != LAYER_ETHERNET ||
	    !row_get_number(row, "mtu", &mtu))
		return false;
	value->number = mtu_get_active(device_get_driver_table(row->listing->host, row->device),
				       protocol && !strcmp(protocol, "iw"), (uint32_t)mtu);
	/* A pod's interface may have a smaller MTU than the port's, but never a larger one. */
	return attrs_get(row->attrs, NLDEV_NDEV_NAME) ? value->number :
							value->number == RDMA_MTU_MAX;
}

/* One model of chip is on boards with different speeds and firmware, which one host may mix. */
bool get_port_model_key(struct row *row, const struct field *field, struct value *value)
{
	const char *board = row_get_text(row, "board");
	const char *driver = row_get_text(row, "driver");
	const char *model = row_get_text(row, "model") ?: row_get_text(row, "fw");
	const struct value *layer = row_get(row, "link-layer");

	if (!driver || !layer->type || !port_is_physical(row))
		return false;
	return value_set_text(value,
			      arena_printf(&row->arena, "%s%s%s%s%s %s%s", driver, model ? " " : "",
					   model ?: "", board ? " " : "", board ?: "",
					   name_find_by_value(link_layers, layer->number)->name,
					   row_get(row, "vf")->number ? " VF" : ""));
}

static void release_topology(void *topology)
{
	topology_free(topology);
}

/* nullptr if the devices cannot be listed. */
static const struct topology_port *load_port(struct row *row, enum topology_part parts)
{
	static const struct cache_kind kind = { sizeof(struct topology), release_topology };
	struct host *host = row->listing->host;
	struct topology *topology = snapshot_get_cache(host, &kind);
	struct topology_host *entry = topology ? topology->hosts : nullptr;

	if (!topology || (!entry && topology_add_host(topology, host, &entry)))
		return nullptr;
	return topology_load_row(entry, row, parts);
}

bool get_port_role(struct row *row, const struct field *field, struct value *value)
{
	const struct topology_port *port = load_port(row, TOPOLOGY_ROLE);

	value->number = !port ? 0 : field->at ? port->role_reason : port->role;
	return value->number;
}

bool get_port_use(struct row *row, const struct field *field, struct value *value)
{
	const struct topology_port *port = load_port(row, TOPOLOGY_USE);

	value->number = port ? port_classify_use(port) : USE_UNKNOWN;
	return value->number != USE_UNKNOWN;
}

bool get_port_spare(struct row *row, const struct field *field, struct value *value)
{
	const struct value *use = row_get(row, "use");

	value->number = port_use_is_spare((enum port_use)use->number);
	return use->type;
}
