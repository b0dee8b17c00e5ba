// SPDX-License-Identifier: MIT
#include "source/sysfs/gids.h"

#include <endian.h>

#include "base/map.h"
#include "host/files.h"
#include "model/address.h"
#include "source/sysfs/port_tables.h"

#define PORT_DIRECTORY SYSFS_DEVICES "/%s/ports/%u"

static const uint8_t default_prefix[8] = { 0xfe, 0x80 };

/* Spelled as sysfs spells them. */
const struct name link_layers[] = {
	{ LAYER_UNKNOWN, "Unknown" },
	{ LAYER_INFINIBAND, "InfiniBand" },
	{ LAYER_ETHERNET, "Ethernet" },
	{},
};

enum link_layer port_read_link_layer(struct host *host, const struct device *device, uint32_t port)
{
	const struct name *layer = nullptr;
	CLEANUP(buf_free) struct buf text = {};

	if (!host_read(host, &text, PORT_DIRECTORY "/link_layer", device_get_unique_name(device),
		       port))
		layer = name_find(link_layers, buf_get_string(&text));
	return layer ? (enum link_layer)layer->value : LAYER_UNREADABLE;
}

/* A device reports its first port's protocol. Only InfiniBand and RoCE ports can be mixed. */
static bool is_roce(const struct device *device, enum link_layer layer)
{
	const char *protocol = attrs_get_string(&device->attrs, NLDEV_DEV_PROTOCOL);

	if (layer == LAYER_UNREADABLE)
		return protocol && !strcmp(protocol, "roce");
	return layer == LAYER_ETHERNET &&
	       (!protocol || !strcmp(protocol, "roce") || !strcmp(protocol, "ib"));
}

static bool parse_gid(struct address *gid, const char *text)
{
	return text && address_parse(gid, text) && !gid->ipv4 && !gid->has_port && !gid->has_prefix;
}

static bool has_default_prefix(const struct address *gid)
{
	return !memcmp(gid->bytes, default_prefix, sizeof(default_prefix));
}

uint64_t gid_get_guid(const struct address *gid)
{
	uint64_t guid;

	memcpy(&guid, gid->bytes + sizeof(default_prefix), sizeof(guid));
	return be64toh(guid);
}

bool port_read_guid(struct host *host, const struct device *device, uint32_t port, uint64_t *guid)
{
	CLEANUP(buf_free) struct buf text = {};
	struct address gid;
	bool found = !host_read(host, &text, PORT_DIRECTORY "/gids/0",
				device_get_unique_name(device), port) &&
		     parse_gid(&gid, buf_get_string(&text));

	if (!found)
		return false;
	*guid = gid_get_guid(&gid);
	return *guid && (has_default_prefix(&gid) ||
			 port_read_link_layer(host, device, port) == LAYER_INFINIBAND);
}

static int read_attribute(const struct gid *gid, const char *directory, struct buf *text)
{
	const struct gid_table *table = gid->table;

	return host_read(table->host, text, PORT_DIRECTORY "/gid_attrs/%s/%u",
			 device_get_unique_name(table->device), table->port, directory, gid->index);
}

static int read_version(struct gid *gid)
{
	CLEANUP(buf_free) struct buf text = {};
	int err = read_attribute(gid, "types", &text);

	/* Sysfs says "IB/RoCE v1" for InfiniBand, RoCE v1 and iWARP alike. */
	if (!err && !strcmp(buf_get_string(&text), "RoCE v2"))
		gid->version = GID_V2;
	else if (!err && !strcmp(buf_get_string(&text), "IB/RoCE v1") && gid->table->roce)
		gid->version = GID_V1;
	gid->version_read = true;
	return err;
}

enum gid_version gid_read_version(struct gid *gid)
{
	if (gid->table->layer == LAYER_INFINIBAND)
		return GID_IB;
	if (!gid->version_read)
		read_version(gid);
	return gid->version;
}

const char *gid_read_netdev(struct gid *gid)
{
	CLEANUP(buf_free) struct buf text = {};

	if (!gid->netdev_read && gid->table->layer != LAYER_INFINIBAND &&
	    !read_attribute(gid, "ndevs", &text)) {
		gid->netdev = arena_string(gid->table->arena, buf_get_string(&text));
		if (!gid->netdev)
			host_fail_no_memory(gid->table->host);
	}
	gid->netdev_read = true;
	return gid->netdev;
}

/* An unused InfiniBand GID has the subnet prefix. Reading an unused GID's type gives EINVAL. */
static bool is_in_use(struct gid *gid)
{
	if (!gid->readable)
		return read_version(gid) != -EINVAL;
	return gid_get_guid(&gid->value) ||
	       !(has_default_prefix(&gid->value) || gid->table->layer == LAYER_INFINIBAND);
}

static int link_equal_gids(struct gid_table *table)
{
	struct map latest = {};
	struct gid *gid, *end = table->gids + table->count;

	for (gid = table->gids; gid < end; gid++) {
		struct gid **previous;

		if (!gid->readable)
			continue;
		previous = map_add(&latest, gid->value.bytes, sizeof(gid->value.bytes),
				   sizeof(struct gid *), nullptr);
		if (!previous)
			break;
		gid->first_equal = *previous ? (*previous)->first_equal : gid;
		if (*previous)
			(*previous)->next_equal = gid;
		*previous = gid;
	}
	map_free(&latest);
	return gid < end ? host_fail_no_memory(table->host) : 0;
}

static int read_table(struct gid_table *table)
{
	struct host *host = table->host;
	struct port_table slots;
	int err = host_read_port_table(host, table->device, table->port, "gids", SLOT_ANY,
				       table->arena, &slots);

	if (err)
		return err;
	table->layer = port_read_link_layer(host, table->device, table->port);
	table->roce = is_roce(table->device, table->layer);
	table->size = slots.size;
	table->gids = arena_alloc(table->arena, (slots.count + 1) * sizeof(*table->gids));
	if (!table->gids)
		return host_fail_no_memory(host);
	for (size_t i = 0; i < slots.count; i++) {
		struct gid gid = { .table = table, .index = slots.items[i].index };

		gid.readable = parse_gid(&gid.value, slots.items[i].text);
		gid.value.ipv4 = table->roce && address_is_mapped_ipv4(&gid.value);
		if (is_in_use(&gid))
			table->gids[table->count++] = gid;
	}
	return link_equal_gids(table);
}

int host_read_gids(struct host *host, const struct device *device, uint32_t port,
		   struct gid_table **table)
{
	static const struct cache_kind by_port = MAP_CACHE;
	struct map *known = snapshot_get_cache(host, &by_port);
	const uint32_t key[] = { device->index, port };

	*table = known ? map_add(known, key, sizeof(key), sizeof(**table), nullptr) : nullptr;
	if (!*table)
		return host_fail_no_memory(host);
	if ((*table)->gids)
		return 0;
	**table = (struct gid_table){ host, &known->arena, device, port };
	return read_table(*table);
}
