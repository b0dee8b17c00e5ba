// SPDX-License-Identifier: MIT
#include "objects/device/gid.h"

#include "listing/hosts/row_netns.h"
#include "model/address.h"
#include "objects/objects.h"
#include "source/net/interfaces.h"
#include "source/proc/process.h"

static const struct name versions[] = {
	{ GID_IB, "IB" },
	{ GID_V1, "v1" },
	{ GID_V2, "v2" },
	{},
};

static const struct name scopes[] = {
	{ SCOPE_HOST, "host" },
	{ SCOPE_LINK, "link" },
	{ SCOPE_SITE, "site" },
	{ SCOPE_GLOBAL, "global" },
	{},
};

/* clang-format off */
#define SUBNET6(bits, ...) { { __VA_ARGS__ }, .has_prefix = true, .prefix = (bits) }
#define SUBNET4(bits, ...) SUBNET6(96 + (bits), [10] = 0xff, 0xff, __VA_ARGS__)
/* clang-format on */

enum gid_scope gid_get_scope(const struct gid *gid)
{
	static const struct {
		enum gid_scope scope;
		struct address subnet;
	} narrow[] = {
		{ SCOPE_HOST, SUBNET4(8, 127) },	 { SCOPE_HOST, SUBNET6(128, [15] = 1) },
		{ SCOPE_LINK, SUBNET4(16, 169, 254) },	 { SCOPE_LINK, SUBNET6(10, 0xfe, 0x80) },
		{ SCOPE_SITE, SUBNET6(10, 0xfe, 0xc0) },
	};

	for (size_t i = 0; i < ARRAY_SIZE(narrow); i++)
		if (address_matches(&gid->value, &narrow[i].subnet))
			return narrow[i].scope;
	return SCOPE_GLOBAL;
}

/* RoCE's default GID is there even with IPv6 off. An iWARP port's GID is the bare MAC address. */
static bool is_derived_from_mac(const struct gid *gid, const struct netdev *netdev)
{
	const uint8_t *mac = netdev->mac, *bytes = gid->value.bytes;
	uint8_t expected[16] = { 0xfe, 0x80, [11] = 0xff, 0xfe };

	if (!netdev->has_mac)
		return false;
	if (!gid->table->roce)
		return !memcmp(bytes, mac, MAC_LENGTH);
	memcpy(expected + 8, mac, 3);
	memcpy(expected + 13, mac + 3, 3);
	expected[8] ^= 2;
	return !memcmp(bytes, expected, sizeof(expected));
}

/* The first other entry with the same GID, version and interface name, or NULL. */
static const struct gid *find_duplicate(struct gid *gid)
{
	for (struct gid *other = gid->first_equal; other; other = other->next_equal)
		if (other != gid && gid_read_version(other) == gid_read_version(gid) &&
		    gid_read_netdev(other) && !strcmp(gid_read_netdev(other), gid_read_netdev(gid)))
			return other;
	return nullptr;
}

/*
 * @local is this namespace's interface with the name that the entry gives. If two namespaces have
 * the same address on interfaces of the same name, sysfs cannot show which entry is whose.
 */
static enum gid_owner match_owner(struct gid *gid, const struct netdev *local)
{
	const struct gid_table *table = gid->table;
	bool has_address = netdev_has_address(local, &gid->value);
	const struct gid *duplicate = find_duplicate(gid);
	struct port_status port;

	if (has_address && !duplicate)
		return OWNER_HERE;
	/* A VLAN or ipvlan elsewhere shares the MAC, but the default GID is the port's. */
	if (is_derived_from_mac(gid, local) && (!duplicate || duplicate > gid)) {
		if (query_port_status(table->host, table->device, table->port, &port))
			return OWNER_UNKNOWN;
		if (*port.netdev)
			return OWNER_HERE;
	}
	return has_address ? OWNER_UNKNOWN : OWNER_OTHER;
}

enum gid_owner gid_get_owner(struct gid *gid, const struct netdev **netdev)
{
	const struct netdev *local;
	enum gid_owner owner;
	int err;

	*netdev = nullptr;
	/* Only on Ethernet does a GID belong to an interface. */
	if (gid->table->layer == LAYER_INFINIBAND || gid->table->layer == LAYER_UNKNOWN)
		return OWNER_HERE;
	if (!gid_read_netdev(gid))
		return OWNER_UNKNOWN;
	err = host_read_netdev(gid->table->host, gid_read_netdev(gid), &local);
	if (err || !gid->readable)
		return err == -ENODEV ? OWNER_OTHER : OWNER_UNKNOWN;
	owner = match_owner(gid, local);
	if (owner == OWNER_HERE)
		*netdev = local;
	return owner;
}

struct netns *gid_get_netns(struct gid *gid, const struct netdev **netdev)
{
	struct host *host = gid->table->host;
	struct netns *current = host->netns, *found = nullptr;

	if (gid_get_owner(gid, netdev) == OWNER_HERE)
		return current;
	if (!host_has_all_netns(host) || !gid->readable || !gid_read_netdev(gid))
		return nullptr;
	for (const struct netns_candidate *candidate =
		     netns_find_candidates(host, gid_read_netdev(gid), &gid->value);
	     candidate && !found; candidate = candidate->next) {
		netns_switch(host, candidate->netns);
		if (gid_get_owner(gid, netdev) == OWNER_HERE)
			found = candidate->netns;
	}
	netns_switch(host, current);
	return found;
}

void gid_set_row(struct row *row, struct gid *const *gid)
{
	row_clear(row);
	row->item = gid;
	row->device = (*gid)->table->device;
	row->port = (*gid)->table->port;
	row->has_port = true;
}

static struct gid *get_row_gid(const struct row *row)
{
	return *(struct gid *const *)row->item;
}

static bool get_index(struct row *row, const struct field *field, struct value *value)
{
	value->number = get_row_gid(row)->index;
	return true;
}

static bool get_gid(struct row *row, const struct field *field, struct value *value)
{
	value->address = &get_row_gid(row)->value;
	return get_row_gid(row)->readable;
}

static bool get_addr(struct row *row, const struct field *field, struct value *value)
{
	return get_row_gid(row)->table->roce && get_gid(row, field, value);
}

static bool get_version(struct row *row, const struct field *field, struct value *value)
{
	value->number = gid_read_version(get_row_gid(row));
	return value->number != GID_UNVERSIONED;
}

static bool get_scope(struct row *row, const struct field *field, struct value *value)
{
	const struct gid *gid = get_row_gid(row);

	value->number = gid_get_scope(gid);
	return gid->readable && (gid->table->roce || gid->table->layer == LAYER_INFINIBAND);
}

static bool get_netdev(struct row *row, const struct field *field, struct value *value)
{
	return value_set_text(value, gid_read_netdev(get_row_gid(row)));
}

static bool get_vlan(struct row *row, const struct field *field, struct value *value)
{
	const struct netdev *netdev;

	gid_get_netns(get_row_gid(row), &netdev);
	value->number = netdev ? netdev->vlan : 0;
	return netdev && netdev->has_vlan;
}

static bool get_local(struct row *row, const struct field *field, struct value *value)
{
	const struct netdev *netdev;
	enum gid_owner owner = gid_get_owner(get_row_gid(row), &netdev);

	value->number = owner == OWNER_HERE;
	return owner != OWNER_UNKNOWN;
}

static void warn_of_unknown_owner(struct host *host)
{
	static const struct cache_kind kind = { sizeof(bool) };
	bool *warned = snapshot_get_cache(host, &kind);

	if (!warned || *warned)
		return;
	*warned = true;
	diag_report(
		host->diag, DIAG_WARNING,
		"some GIDs belong to other network namespaces, whose netns and pod need --all-netns");
}

static const struct netns *find_row_netns(struct row *row)
{
	struct host *host = row->listing->host;
	const struct netdev *netdev;

	if (!host_has_all_netns(host) && gid_get_owner(get_row_gid(row), &netdev) == OWNER_OTHER)
		warn_of_unknown_owner(host);
	return host->namespaces ? gid_get_netns(get_row_gid(row), &netdev) : nullptr;
}

static bool get_netns(struct row *row, const struct field *field, struct value *value)
{
	const struct netns *netns = find_row_netns(row);

	return netns && value_set_text(value, netns->name);
}

/* Pods on the host's network share its namespace, so that one is no pod's. */
static bool get_pod(struct row *row, const struct field *field, struct value *value)
{
	const struct netns *netns = find_row_netns(row);
	struct process *process = netns && netns->pid && strcmp(netns->name, NETNS_OF_HOST) != 0 ?
					  host_read_process(row->listing->host, netns->pid) :
					  nullptr;

	return process && value_set_text(value, process_get_text(process, PROCESS_POD));
}

const struct field gid_fields[] = {
	LINK_FIELDS,
	{ "index", "Index in the port's GID table", NUMBER, .get = get_index, HIGH_PRIORITY },
	{ "gid", "The GID", ADDRESS, .style = STYLE_GID, .get = get_gid },
	{ "addr", "The IPv4 or IPv6 address that a RoCE GID represents", ADDRESS, .get = get_addr,
	  HIGH_PRIORITY },
	{ "version", "InfiniBand, or the version of RoCE", ENUM(versions), .get = get_version,
	  HIGH_PRIORITY },
	{ "scope", "Scope of the address", ENUM(scopes), .get = get_scope },
	{ "netdev", "Network interface, by its name in its own namespace", TEXT, .get = get_netdev,
	  HIGH_PRIORITY },
	{ "vlan", "VLAN of that interface, if it is in this namespace", NUMBER, .get = get_vlan },
	{ "local", "Whether this network namespace owns the GID", BOOL, .get = get_local },
	{ "netns", "Namespace that has its address, with --netns or --all-netns", TEXT,
	  .get = get_netns, EXTRA },
	{ "pod", "Kubernetes pod of that namespace, as NAMESPACE/NAME", TEXT, .get = get_pod,
	  EXTRA },
	{},
};

static int list_port(struct listing *listing)
{
	struct gid_table *table;
	int err = host_read_gids(listing->host, listing->row.device, listing->row.port, &table);

	for (size_t i = 0; !err && i < table->count; i++) {
		struct gid *gid = &table->gids[i];

		gid_set_row(&listing->row, &gid);
		err = listing_emit(listing);
		listing->row.item = nullptr;
	}
	return err;
}

const struct object gid_object = {
	.name = "gid",
	.help = "GIDs in use, with their addresses and interfaces",
	.fields = gid_fields,
	.list_port = list_port,
	.captured = CAPTURED_ALWAYS,
};
