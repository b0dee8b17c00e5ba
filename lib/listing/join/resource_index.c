// SPDX-License-Identifier: MIT
#include "listing/join/resource_index.h"

#include "base/map.h"
#include "model/address.h"

/* A few gets are cheaper than a dump, which for QPs costs a firmware command for each row. */
constexpr int GETS_MAX = 16;

/* What has been read of one table of one device. */
struct resource_index {
	struct host *host;
	const struct table *table;
	struct map rows; /* Values are struct index_entry, or struct connection for cm_ids. */
	unsigned int gets;
	bool complete; /* The table was dumped, so an id that is not here does not exist. */
};

struct index_entry {
	struct indexed_resource resource;
	bool exists;
};

static void release_indexes(void *indexes)
{
	struct resource_index *index;

	for (size_t cursor = 0; (index = map_next(indexes, &cursor));)
		map_free(&index->rows);
	map_free(indexes);
}

static struct resource_index *get_index(struct host *host, const struct device *device,
					const struct table *table)
{
	static const struct cache_kind kind = { sizeof(struct map), release_indexes };
	const uint32_t key[] = { device->index, table->nest };
	struct map *indexes = snapshot_get_cache(host, &kind);
	struct resource_index *index =
		indexes ? map_add(indexes, key, sizeof(key), sizeof(*index), nullptr) : nullptr;

	if (!index) {
		host_fail_no_memory(host);
		return nullptr;
	}
	index->host = host;
	index->table = table;
	return index;
}

/* A failed read only leaves fields absent, so its diagnostics and error are not propagated. */
static void load_index(struct resource_index *index, struct table_read *read, attrs_fn *handle_row)
{
	struct host *host = index->host;
	struct diag_scope scope;
	bool incomplete;
	int err;

	read->table = index->table;
	read->driver_qps = true;
	index->complete = !read->one;
	diag_enter(&scope, host->diag, nullptr, nullptr);
	err = host_read_rows(host, read, handle_row, index);
	incomplete = diag_leave(&scope);
	if (err == TABLE_ABSENT)
		index->complete = true;
	else if (host_is_fatal(host, err))
		host_set_fatal(host, err);
	else if (!read->one && (err < 0 || incomplete))
		diag_report(host->diag, DIAG_WARNING,
			    "%s: not every %s could be read, so owners and peers may be lacking",
			    read->device->name, index->table->noun);
}

static uint32_t get_thread_id(const struct attrs *attrs)
{
	uint64_t thread = 0;

	attrs_get_number(attrs, NLDEV_RES_PID, &thread);
	return (uint32_t)thread;
}

static int index_resource(const struct attrs *attrs, void *data)
{
	struct resource_index *index = data;
	struct index_entry *entry;
	uint32_t id = 0;

	table_get_key(index->table, attrs, &id);
	entry = map_add(&index->rows, &id, sizeof(id), sizeof(*entry), nullptr);
	if (!entry)
		return host_fail_no_memory(index->host);
	*entry = (struct index_entry){ { NO_PARENT, get_thread_id(attrs) }, true };
	if (index->table != &ctx_table)
		attrs_get_number(attrs, index->table == &qp_table ? NLDEV_RES_PDN : NLDEV_RES_CTXN,
				 &entry->resource.parent);
	return 0;
}

const struct indexed_resource *resource_index_find(struct host *host, const struct device *device,
						   const struct table *table, uint64_t id)
{
	struct resource_index *index = id <= UINT32_MAX ? get_index(host, device, table) : nullptr;
	struct table_read read = { .device = device, .id = (uint32_t)id };
	const struct index_entry *entry;

	if (!index)
		return nullptr;
	entry = map_find(&index->rows, &read.id, sizeof(read.id));
	if (!entry && !index->complete) {
		read.one = host_is_direct(host) && index->gets++ < GETS_MAX;
		load_index(index, &read, index_resource);
		entry = map_add(&index->rows, &read.id, sizeof(read.id), sizeof(*entry), nullptr);
	}
	return entry && entry->exists ? &entry->resource : nullptr;
}

bool cm_id_is_connected(const struct attrs *cm_id)
{
	uint64_t state = 0;

	return attrs_get_number(cm_id, NLDEV_RES_STATE, &state) && state == CM_ID_CONNECT;
}

bool cm_id_get_address(const struct attrs *cm_id, size_t type, struct address *address)
{
	const struct nlattr *attr = attrs_get(cm_id, type);

	return attr && address_from_socket(address, mnl_attr_get_payload(attr),
					   mnl_attr_get_payload_len(attr));
}

/* A cm_id keeps the number of a QP that is gone. The connected or newest one is used. */
static int index_connection(const struct attrs *attrs, void *data)
{
	const char *module = attrs_get_string(attrs, NLDEV_RES_KERN_NAME);
	struct connection parsed = { .thread = get_thread_id(attrs) }, *indexed;
	struct resource_index *index = data;
	uint64_t lqpn, state = 0;

	if (!attrs_get_number(attrs, NLDEV_RES_LQPN, &lqpn))
		return 0;
	table_get_key(index->table, attrs, &parsed.id);
	parsed.connected = cm_id_is_connected(attrs);
	parsed.disconnected =
		attrs_get_number(attrs, NLDEV_RES_STATE, &state) && state == CM_ID_DISCONNECT;
	parsed.has_local = cm_id_get_address(attrs, NLDEV_RES_SRC_ADDR, &parsed.local);
	parsed.has_peer = cm_id_get_address(attrs, NLDEV_RES_DST_ADDR, &parsed.peer);
	parsed.module = arena_string(&index->rows.arena, module);
	indexed = map_add(&index->rows, &lqpn, sizeof(lqpn), sizeof(*indexed), nullptr);
	if (!indexed || index->rows.arena.failed)
		return host_fail_no_memory(index->host);
	if (parsed.connected != indexed->connected ? parsed.connected : parsed.id >= indexed->id)
		*indexed = parsed;
	return 0;
}

const struct connection *connection_find(struct host *host, const struct device *device,
					 uint64_t lqpn)
{
	struct resource_index *index = get_index(host, device, &cm_id_table);

	if (index && !index->complete)
		load_index(index, &(struct table_read){ .device = device }, index_connection);
	return index ? map_find(&index->rows, &lqpn, sizeof(lqpn)) : nullptr;
}
