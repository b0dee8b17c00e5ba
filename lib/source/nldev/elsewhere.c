// SPDX-License-Identifier: MIT
#include "source/nldev/elsewhere.h"

#include <stdlib.h>

#include "base/cleanup.h"
#include "base/fold.h"
#include "host/files.h"
#include "host/netns.h"
#include "host/text_fact.h"
#include "source/fact_types.h"
#include "source/nldev/settings.h"
#include "source/sysfs/modules.h"

struct elsewhere_cache {
	bool loaded;
	struct buf fact, names, folded;
};

static void release_cache(void *state)
{
	struct elsewhere_cache *cache = state;

	buf_free(&cache->fact);
	buf_free(&cache->names);
	buf_free(&cache->folded);
}

bool devices_may_be_elsewhere(struct host *host)
{
	uint64_t mode;

	return !host_has_all_netns(host) && !host_read_setting(host, NLDEV_SYS_NETNS_MODE, &mode) &&
	       mode == NETNS_EXCLUSIVE;
}

/* A listed device accounts for one verbs node. Further nodes of its name are other devices'. */
static bool is_node_elsewhere(struct host *host, const char *name, struct map *seen_names)
{
	const struct device *device;
	bool first = true;

	if (!map_add(seen_names, name, strlen(name), 0, &first))
		host_fail_no_memory(host);
	return !first || host_find_device(host, name, &device) == -ENODEV;
}

/* The class of the verbs nodes is not namespaced, so it names the devices of all. */
static int produce_elsewhere(struct host *host, const void *unused, const struct sink *sink)
{
	CLEANUP(buf_free) struct buf nodes = {}, name = {};
	struct buf text = {};
	CLEANUP(map_free) struct map seen_names = {};

	host_read_directory(host, &nodes, SYSFS_UVERBS);
	for (const char *node = nullptr; (node = name_list_next(&nodes, node));)
		if (!host_read(host, &name, SYSFS_UVERBS "/%s/ibdev", node) &&
		    is_node_elsewhere(host, name.data, &seen_names))
			buf_printf(&text, "device %s\n", name.data);
	return text_fact_send(host, sink, &text, 0);
}

const struct fact_type devices_elsewhere_fact = {
	.key = "devices-elsewhere",
	.lines = "device <name>",
	.produce = produce_elsewhere,
};

static int compare_names(const void *a, const void *b)
{
	return strverscmp(*(const char *const *)a, *(const char *const *)b);
}

static void load_hidden_devices(struct host *host, struct elsewhere_cache *cache)
{
	char *word, *name;
	size_t count;

	if (!devices_may_be_elsewhere(host) ||
	    host_read_fact(host, FACT(devices_elsewhere_fact, nullptr), &cache->fact))
		return;
	for (char *text = cache->fact.data; text_fact_next(&text, &word, &name);)
		if (!strcmp(word, "device"))
			buf_add(&cache->names, &name, sizeof(name));
	count = BUF_COUNT(&cache->names, const char *);
	if (!count)
		return;
	qsort(cache->names.data, count, sizeof(const char *), compare_names);
	fold_names(&cache->folded, BUF_ITEMS(&cache->names, const char *), count);
}

struct elsewhere find_hidden_devices(struct host *host)
{
	static const struct cache_kind kind = { sizeof(struct elsewhere_cache), release_cache };
	struct elsewhere_cache *cache = snapshot_get_cache(host, &kind);
	struct diag_scope scope;

	if (cache && !cache->loaded) {
		cache->loaded = true;
		diag_enter(&scope, host->diag, nullptr, nullptr);
		load_hidden_devices(host, cache);
		diag_discard(&scope);
	}
	if (!cache || !cache->names.length)
		return (struct elsewhere){};
	return (struct elsewhere){ BUF_ITEMS(&cache->names, const char *),
				   BUF_COUNT(&cache->names, const char *),
				   buf_get_string(&cache->folded) };
}

bool device_is_elsewhere(struct host *host, const char *name)
{
	struct elsewhere elsewhere = find_hidden_devices(host);

	return elsewhere.count &&
	       bsearch(&name, elsewhere.names, elsewhere.count, sizeof(name), compare_names);
}
