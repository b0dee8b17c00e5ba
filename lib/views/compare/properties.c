// SPDX-License-Identifier: MIT
/* What is compared. rdmatool-compare(8) describes each row. */
#include <inttypes.h>

#include "analysis/ports/role.h"
#include "drivers/counters.h"
#include "model/address.h"
#include "objects/device/gid.h"
#include "objects/device/link.h"
#include "source/proc/environment.h"
#include "source/proc/process.h"
#include "source/uverbs/verbs.h"
#include "views/compare/internal.h"
#include "views/fabric/recorded.h"

static constexpr uint64_t LID_PERMISSIVE = 0xffff;
static constexpr uint64_t NOTABLE_ERRORS = 100;
static constexpr uint64_t NOTABLE_LINK_LOSSES = 10;

static const struct value *get_field(const struct property_reading *reading)
{
	return row_get(reading->row, reading->source->field);
}

/* These two states are about the rdmatool that made the capture, and not about the host. */
static bool read_verbs(struct property_reading *reading)
{
	const struct value *state = get_field(reading);

	value_format(reading->text, state);
	reading->bad = state->number != VERBS_USABLE;
	return state->type && state->number != VERBS_NOT_BUILT && state->number != VERBS_UNKNOWN;
}

static bool read_infiniband_mtu(struct property_reading *reading)
{
	uint32_t index = reading->port->number - reading->port->device->identity.first_port;
	const struct value *mtus = get_field(reading);

	if (port_is_infiniband(reading->port) && index < mtus->length)
		value_format(reading->text, &mtus->items[index]);
	return reading->text->length;
}

/* Which member of a bond is the backup is arbitrary. */
static bool read_working_members(struct property_reading *reading)
{
	const struct value *states = get_field(reading);
	unsigned int working = 0;

	for (uint32_t i = 0; i < states->length; i++)
		working += strcmp(states->items[i].text, "down") != 0;
	buf_add_decimal(reading->text, working);
	return states->type;
}

/* An empty text, so that a readable table without a routable GID gives "none". */
static bool read_gid_table(struct property_reading *reading)
{
	return get_field(reading)->type && !port_is_infiniband(reading->port);
}

static bool has_v2_twin(struct gid *gid)
{
	for (struct gid *other = gid->first_equal; other; other = other->next_equal)
		if (gid_read_version(other) == GID_V2)
			return true;
	return false;
}

static bool is_routable(const struct address *address)
{
	return gid_get_scope(&(struct gid){ .value = *address }) > SCOPE_LINK;
}

/* The GID indexes that a job may be configured with. Those of pods come and go, and are left out.
 */
static bool read_gid_index(struct property_reading *reading)
{
	static const uint8_t mapped[12] = { [10] = 0xff, 0xff };
	struct gid *gid = *(struct gid *const *)reading->row->item;
	uint64_t local = true;

	if (!gid->table->roce || (gid->readable && !is_routable(&gid->value)))
		return false;
	reading->unreadable = !gid->readable || gid_read_version(gid) == GID_UNVERSIONED ||
			      !row_get_number(reading->row, "local", &local);
	if (reading->unreadable)
		return true;
	buf_printf(reading->text, "%u:IPv%d%s", gid->index,
		   memcmp(gid->value.bytes, mapped, sizeof(mapped)) ? 6 : 4,
		   gid_read_version(gid) == GID_V1 ? "/v1" : "");
	return local && (gid_read_version(gid) == GID_V2 || !has_v2_twin(gid));
}

static bool read_pkey(struct property_reading *reading)
{
	reading->unreadable = !get_field(reading)->type;
	value_format(reading->text, get_field(reading));
	return port_is_infiniband(reading->port);
}

static bool read_lossless_priority(struct property_reading *reading)
{
	if (get_field(reading)->number)
		value_format(reading->text, row_get(reading->row, "prio"));
	return get_field(reading)->type;
}

/* The field is one address or a list. */
static bool read_addresses(struct property_reading *reading)
{
	const struct value *value = get_field(reading);
	bool list = value->type == TYPE_LIST;

	for (uint32_t i = 0; value->type && i < (list ? value->length : 1); i++) {
		struct address bare = *(list ? &value->items[i] : value)->address;

		bare.has_prefix = false;
		if (!is_routable(&bare))
			continue;
		value_format(reading->text, &(struct value){ TYPE_ADDRESS, .address = &bare });
		buf_add_char(reading->text, '\0');
	}
	return reading->text->length;
}

static bool read_subnets(struct property_reading *reading)
{
	const struct netdev *netdev = reading->port->netdev;

	for (size_t i = 0; port_is_rail(reading->port) && netdev && i < netdev->address_count;
	     i++) {
		struct address subnet = address_get_subnet(&netdev->addresses[i]);

		if (!is_routable(&netdev->addresses[i]))
			continue;
		address_format(reading->text, &subnet, STYLE_PLAIN);
		buf_add_char(reading->text, '\0');
	}
	return reading->text->length;
}

static bool read_guid(struct property_reading *reading)
{
	const struct value *guid = get_field(reading);

	value_format(reading->text, guid);
	return guid->number && guid->number != UINT64_MAX;
}

/* The ports that manage NVLink are a subnet within their host, as are others that run its manager.
 */
static bool has_private_subnet(const struct topology_port *port)
{
	if (port_is_rail(port) || port->role == ROLE_NVLINK)
		return port->role == ROLE_NVLINK;
	FOR_EACH_PORT(other, port->device->host)
		if (ports_have_same_model(port, other) && other->lid == port->sm_lid &&
		    other->sm_lid == port->sm_lid)
			return true;
	return false;
}

/* A VF has the LID of its physical port. */
static bool read_lid(struct property_reading *reading)
{
	const struct topology_port *port = reading->port;
	const struct value *lid = get_field(reading);

	value_format(reading->text, lid);
	reading->among = arena_printf(&reading->row->arena, "%" PRIx64 " %" PRIu32,
				      port->subnet_prefix, port->sm_lid);
	return lid->number && lid->number != LID_PERMISSIVE && !port->device->vf &&
	       !has_private_subnet(port);
}

/* Switches that were never named share one description, so the GUID is part of the value. */
static bool read_switch(struct property_reading *reading)
{
	struct row *row = reading->row;
	const struct cable *cable =
		fabric_find_recorded_cable(reading->host, row->device, row->port, &row->arena);

	if (!cable || cable->remote.type != NODE_SWITCH || !cable->remote.name)
		return false;
	buf_printf(reading->text, "%s ", cable->remote.name);
	value_format(reading->text, &(struct value){ TYPE_GUID, .number = cable->remote.guid });
	return true;
}

/* The parameter is the minimum count that matters. */
static bool read_count(struct property_reading *reading)
{
	reading->count = get_field(reading)->number;
	reading->notable = reading->count >= reading->source->parameter;
	return get_field(reading)->type;
}

static bool read_error_counter(struct property_reading *reading)
{
	struct row *row = reading->row;

	if (!read_count(reading))
		return false;
	if (reading->count && !reading->notable)
		reading->notable = row_get(row, "needs-reset")->number ||
				   (reading->count >= NOTABLE_LINK_LOSSES &&
				    row_get(row, "meaning")->number == MEANS_LINK_DOWN);
	reading->item = row_get_text(row, "counter");
	return true;
}

/* Some distributions allow a share of the memory, which differs by a few pages between hosts. */
static bool read_memlock(struct property_reading *reading)
{
	uint64_t limit;

	if (!process_get_number(reading->process, PROCESS_MEMLOCK, &limit))
		return false;
	reading->bad = limit != MEMLOCK_UNLIMITED;
	if (!reading->bad)
		buf_add_string(reading->text, "unlimited");
	else if (limit >> 30)
		buf_printf(reading->text, "%" PRIu64 "G", limit >> 30);
	else
		buf_printf(reading->text, "%" PRIu64 "K", limit >> 10);
	return true;
}

/* A variable is known to be unset only if NCCL's files were read too, which 1.0 did not do. */
static bool read_variable(struct property_reading *reading)
{
	const struct job_variables *variables;
	int err = host_read_job_variables(reading->host, process_get_id(reading->process),
					  &variables);
	const char *value;

	if (err) {
		if (host_is_fatal(reading->host, err))
			host_set_fatal(reading->host, err);
		return false;
	}
	value = variables->values[reading->source->parameter];
	reading->bad = !value;
	buf_add_string(reading->text, !value ? "unset" : *value ? value : "empty");
	return value || !(variables->only_gid_index || variables->unread);
}

/* clang-format off */
#define PROPERTY(text, each) .property.name = (text), .property.holder = (each)
#define SOURCE(name, holder, listing) PROPERTY(name, holder), .object = &listing##_object
#define SYSTEM(name) SOURCE(name, EACH_HOST, system), name
#define PORT(name, holder) SOURCE(name, holder, port), name
#define LIMIT(name) SOURCE(name, EACH_DEVICE, limits), name
#define QOS(name) SOURCE(name, EACH_USED_PORT, qos), name
#define LOWER_IS_WORSE .property.tie = TIE_LOWER_VALUE
#define UNDECIDED .property.tie = TIE_UNDECIDED
#define VARIABLE(name) PROPERTY(#name, EACH_PROCESS), .read = read_variable, .parameter = (name), UNDECIDED
#define UNIQUE .property.kind = COMPARE_SHARED, .property.gather = GATHER_SET
#define ERRORS(min) .parameter = (min), .property.kind = COMPARE_HIGH, .property.gather = GATHER_RANGE

const struct property_source property_sources[] = {
	/* These come from matching the devices. */
	{ PROPERTY("device", EACH_DEVICE) },
	{ PROPERTY("name", EACH_DEVICE), .property.gather = GATHER_NAMES },
	{ PROPERTY("order", EACH_HOST) },

	{ SYSTEM("hostname"), UNIQUE },
	{ SYSTEM("kernel") },
	{ SYSTEM("netns") },
	{ SYSTEM("privileged-qkey") },

	{ PORT("state", EACH_PORT) },
	{ PORT("link-layer", EACH_PORT) },
	{ PORT("speed", EACH_ACTIVE_PORT), LOWER_IS_WORSE },
	{ PORT("mtu", EACH_USED_PORT) },
	{ PORT("active-mtu", EACH_ACTIVE_PORT) },
	{ SOURCE("bond-members", EACH_ACTIVE_PORT, port), "member-states", read_working_members, LOWER_IS_WORSE },
	{ PORT("sm_lid", EACH_ACTIVE_PORT) },
	{ PORT("subnet_prefix", EACH_ACTIVE_PORT) },
	{ PORT("lmc", EACH_ACTIVE_PORT) },
	{ SOURCE("switch", EACH_ACTIVE_PORT, port), .read = read_switch, .property.is_switch = true },
	{ PORT("driver", EACH_DEVICE) },
	{ PORT("driver-version", EACH_DEVICE) },
	{ PORT("model", EACH_DEVICE) },
	{ PORT("board", EACH_DEVICE) },
	{ PORT("fw", EACH_DEVICE) },
	{ PORT("pci", EACH_DEVICE), .property.gather = GATHER_LIST, .property.may_vary = true },
	{ PORT("numa", EACH_DEVICE) },
	{ PORT("gpu-distance", EACH_DEVICE) },
	{ PORT("pcie-speed", EACH_DEVICE), LOWER_IS_WORSE },
	{ PORT("pcie-width", EACH_DEVICE), LOWER_IS_WORSE },
	{ PORT("pcie-downgraded", EACH_DEVICE) },
	{ PORT("pcie-correctable-errors", EACH_DEVICE), read_count, ERRORS(NOTABLE_ERRORS) },
	{ PORT("pcie-nonfatal-errors", EACH_DEVICE), read_count, ERRORS(1) },
	{ PORT("pcie-fatal-errors", EACH_DEVICE), read_count, ERRORS(1) },
	{ PORT("lid", EACH_ACTIVE_PORT), read_lid, UNIQUE, .property.per_link = true },
	{ PORT("guid", EACH_USED_PORT), read_guid, UNIQUE },
	{ SOURCE("guid", EACH_USED_PORT, port), "node_guid", read_guid, UNIQUE },
	{ SOURCE("address", EACH_USED_PORT, port), "addrs", read_addresses, UNIQUE },
	{ SOURCE("subnet", EACH_USED_PORT, port), "addrs", read_subnets, .property.is_subnet = true },
	{ SOURCE("gids", EACH_ACTIVE_PORT, port), "gids-used", read_gid_table },

	{ SOURCE("gids", EACH_ACTIVE_PORT, gid), .read = read_gid_index },
	{ SOURCE("address", EACH_USED_PORT, gid), "addr", read_addresses, UNIQUE },

	{ SOURCE("pkeys", EACH_ACTIVE_PORT, pkey), "pkey", read_pkey, .key = "index" },

	{ QOS("pfc"), read_lossless_priority },
	{ QOS("trust") },
	{ QOS("dscp"), .key = "prio" },
	{ QOS("tc"), .key = "prio" },
	{ QOS("tsa"), .key = "prio" },
	{ QOS("share"), .key = "prio" },

	{ SOURCE("active-mtu", EACH_ACTIVE_PORT, limits), "active-mtu", read_infiniband_mtu },
	{ LIMIT("verbs"), read_verbs },
	{ LIMIT("max-qp") },
	{ LIMIT("max-cq") },
	{ LIMIT("max-mr") },
	{ LIMIT("max-pd") },
	{ LIMIT("max-srq") },

	{ SOURCE("counter", EACH_ACTIVE_PORT, all_counters), "errors", read_error_counter,
	  ERRORS(NOTABLE_ERRORS) },

	{ PROPERTY("memlock", EACH_PROCESS), .read = read_memlock },
	{ VARIABLE(NCCL_IB_HCA) },
	{ VARIABLE(NCCL_IB_GID_INDEX) },
	{ VARIABLE(NCCL_IB_TC) },
	{ VARIABLE(NCCL_IB_SL) },
	{ VARIABLE(NCCL_IB_DISABLE) },
	{ VARIABLE(NCCL_NET) },
	{ VARIABLE(UCX_NET_DEVICES) },
	{ VARIABLE(UCX_IB_GID_INDEX) },
	{ VARIABLE(UCX_TLS) },
	{},
};
/* clang-format on */

const struct fleet_property *find_property(const char *name)
{
	FOR_EACH_PROPERTY_SOURCE(source)
		if (*source->property.name == *name && !strcmp(source->property.name, name))
			return &source->property;
	return nullptr;
}
