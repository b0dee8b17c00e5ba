// SPDX-License-Identifier: MIT
#include "source/nldev/restrack/dump_cache.h"

#include "base/cleanup.h"
#include "base/map.h"
#include "source/fact_types.h"
#include "source/nldev/restrack/proof.h"

/* A map of struct buf: an empty one under each table's name, and messages under a fact's key. */
static void release_dumps(void *cache)
{
	struct buf *messages;

	for (size_t cursor = 0; (messages = map_next(cache, &cursor));)
		buf_free(messages);
	map_free(cache);
}

static const struct cache_kind dump_cache = { sizeof(struct map), release_dumps };

void snapshot_cache_table(struct host *host, const struct table *table)
{
	struct map *cache = snapshot_get_cache(host, &dump_cache);

	if (cache && !map_add(cache, table->name, strlen(table->name), sizeof(struct buf), nullptr))
		host_fail_no_memory(host);
}

struct supplier {
	produce_fn *produce;
	const void *argument;
};

/* By the device's index and the table's nest. */
static const struct cache_kind suppliers = MAP_CACHE;

void snapshot_supply_table(struct host *host, const struct table *table, uint32_t device,
			   produce_fn *produce, const void *argument)
{
	const uint32_t key[] = { device, table->nest };
	struct map *all = snapshot_get_cache(host, &suppliers);
	struct supplier *supplier =
		all ? map_add(all, key, sizeof(key), sizeof(*supplier), nullptr) : nullptr;

	if (supplier)
		*supplier = (struct supplier){ produce, argument };
	else
		host_fail_no_memory(host);
}

static const struct supplier *find_supplier(struct host *host, const struct table_read *read)
{
	const uint32_t key[] = { read->device->index, read->table->nest };
	const struct map *all = host->snapshots ? snapshot_get_cache(host, &suppliers) : nullptr;

	return all ? map_find(all, key, sizeof(key)) : nullptr;
}

struct tee {
	const struct sink *sink;
	struct buf copy;
};

static int copy_and_forward(const void *bytes, size_t length, void *data)
{
	struct tee *tee = data;

	buf_add(&tee->copy, bytes, length);
	return tee->sink->write(bytes, length, tee->sink->data);
}

const struct fact_type table_fact = {
	.key = "table <qp|cm_id|cq|mr|pd|ctx|srq|counter|mr-counter> <number>",
	.form = FORM_NETLINK,
	.second_suffix = "second-look",
	.produce = produce_complete_dump,
};

const struct fact_type query_qp_table_fact = {
	.key = "table qp <number> <before-query|after-query>",
	.form = FORM_NETLINK,
	.produce = produce_complete_dump,
};

bool host_has_queried_qps(struct host *host, const struct device *device)
{
	return host_has_fact(host,
			     FACT(query_qp_table_fact, nullptr, device->index, "before-query"));
}

int table_stream(struct host *host, const struct table_read *read, const struct sink *sink)
{
	struct fact *fact =
		read->occasion ?
			FACT(query_qp_table_fact, read, read->device->index, read->occasion) :
			FACT(table_fact, read, read->table->name, read->device->index);
	CLEANUP(buf_free) struct buf key = {};
	struct map *cache = host->snapshots ? snapshot_get_cache(host, &dump_cache) : nullptr;
	const struct supplier *supplier = find_supplier(host, read);
	unsigned long missing = host->diag->missing;
	struct tee tee = { sink };
	struct buf *cached;
	bool added = false;
	int err;

	fact->sample = read->sample;
	if (supplier) {
		fact->produce = supplier->produce;
		fact->argument = supplier->argument;
		return host_stream_fact(host, fact, sink);
	}
	/* Only a whole table is cached, and a capture has that already. Later samples may repeat.
	 */
	if (!cache || !host_is_direct(host) || read->one || !read->driver_qps ||
	    read->sample.second || !map_find(cache, read->table->name, strlen(read->table->name)))
		return host_stream_fact(host, fact, sink);
	fact_format_key(host, fact, &key);
	if (key.failed)
		return host_fail_no_memory(host);
	cached = map_find(cache, key.data, key.length);
	if (cached)
		return cached->length ? sink->write(cached->data, cached->length, sink->data) : 0;
	err = host_stream_fact(host, fact, &(struct sink){ copy_and_forward, &tee });
	/* An incomplete dump is not cached, so that each listing that lacks rows reports that. */
	if (!err && !tee.copy.failed && host->diag->missing == missing)
		cached = map_add(cache, key.data, key.length, sizeof(*cached), &added);
	if (cached && added)
		*cached = tee.copy;
	else
		buf_free(&tee.copy);
	return err;
}
