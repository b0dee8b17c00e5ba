// SPDX-License-Identifier: MIT
#include "source/nldev/devices.h"

#include <stdlib.h>

#include "base/arena.h"
#include "base/cleanup.h"
#include "base/range_set.h"
#include "host/netns.h"
#include "source/fact_types.h"
#include "source/nldev/device_cache.h"
#include "source/nldev/device_names.h"
#include "source/nldev/request.h"
#include "source/nldev/settings.h"
#include "source/nldev/socket.h"
#include "source/proc/pid_reuse.h"

static constexpr int DUMPS_MAX = 32;
static constexpr size_t REPEATS_MAX = 1000;

/* One dump of the device list. */
struct device_dump {
	struct host *host;
	const struct device_dump *earlier;
	struct buf messages;
	struct range_set indexes;
	size_t count;
	size_t repeats;	  /* Each device that is added behind the cursor repeats one. */
	size_t confirmed; /* Devices that the earlier dump had too. */
	bool ended;
};

static int handle_device_message(const void *bytes, size_t length, void *data)
{
	struct device_dump *dump = data;
	struct attrs attrs;
	uint64_t index = 0;
	int err = attrs_parse_message(&attrs, bytes, 0, dump->host->diag);

	if (err)
		return err;
	attrs_get_number(&attrs, NLDEV_DEV_INDEX, &index);
	if (range_set_has(&dump->indexes, index)) {
		if (++dump->repeats > REPEATS_MAX)
			return diag_fail_as(dump->host->diag, -EPROTO, ERROR_DUMP_STALLED,
					    "the dump of the devices does not advance");
		return 0;
	}
	dump->count++;
	dump->confirmed += range_set_has(&dump->earlier->indexes, index);
	buf_add(&dump->messages, bytes, length);
	if (range_set_add(&dump->indexes, index, index) || dump->messages.failed)
		return diag_no_memory(dump->host->diag);
	return 0;
}

static void device_dump_free(struct device_dump *dump)
{
	buf_free(&dump->messages);
	range_set_free(&dump->indexes);
}

/*
 * The dump resumes by position after every device. When it ends after N messages there are at most
 * N devices, so if the next dump finds N of them still there, none was skipped.
 */
static int produce_devices(struct host *host, const void *argument, const struct sink *sink)
{
	CLEANUP(device_dump_free) struct device_dump earlier = { .host = host }, dump = earlier;
	union request request;
	bool proved = false;
	int err = 0;

	request_start(&request, CMD_GET, NLM_F_DUMP);
	for (int i = 0; i < DUMPS_MAX && !proved && (!err || err == -ENOBUFS); i++) {
		device_dump_free(&earlier);
		earlier = dump;
		dump = (struct device_dump){ .host = host, .earlier = &earlier };
		err = nldev_exchange(host, &request.header,
				     &(struct sink){ handle_device_message, &dump });
		dump.ended = !err;
		proved = dump.ended &&
			 (!dump.count ||
			  (earlier.ended && dump.confirmed == earlier.count + earlier.repeats));
	}
	if (!err)
		err = sink->write(dump.messages.data, dump.messages.length, sink->data);
	if (!err && !proved) {
		err = sink->write(earlier.messages.data, earlier.messages.length, sink->data);
		diag_report_missing(
			host->diag, ERROR_DEVICES_MISSING, nullptr,
			"devices may be missing: some were deleted during each of %d attempts to list them; try again",
			DUMPS_MAX);
	}
	return err;
}

const struct fact_type devices_fact = {
	.key = "devices",
	.form = FORM_NETLINK,
	.scope = FACT_SCOPE_NETNS,
	.produce = produce_devices,
};

static int add_device(const struct attrs *attrs, void *data)
{
	struct device device = { .name = attrs_get_string(attrs, NLDEV_DEV_NAME), .attrs = *attrs };
	struct device_cache *cache = data;
	uint64_t index, last_port;

	if (!device.name || !attrs_get_number(attrs, NLDEV_DEV_INDEX, &index) ||
	    !attrs_get_number(attrs, NLDEV_PORT_INDEX, &last_port) || last_port > DEVICE_PORTS_MAX)
		return diag_fail(
			cache->host->diag, -EBADMSG,
			"malformed netlink message: a device lacks its index, name or number of ports");
	device.read_from = cache->host->netns;
	device.index = (uint32_t)index;
	device.first_port = last_port ? 1 : 0;
	device.last_port = (uint32_t)last_port;
	for (size_t i = 0; i < BUF_COUNT(&cache->devices, struct device); i++)
		if (BUF_ITEMS(&cache->devices, struct device)[i].index == device.index)
			return 0;
	buf_add(&cache->devices, &device, sizeof(device));
	return cache->devices.failed ? diag_no_memory(cache->host->diag) : 0;
}

static int compare_indexes(const void *a, const void *b)
{
	return COMPARE(((const struct device *)a)->index, ((const struct device *)b)->index);
}

static int add_namespace_devices(struct device_cache *cache, struct netns *netns)
{
	struct host *host = cache->host;
	struct netns *current = netns_switch(host, netns);
	CLEANUP(buf_free) struct buf fact = {};
	int err = host_read_fact(host, FACT(devices_fact, nullptr), &fact);
	const void *copy = err ? nullptr : arena_copy(&cache->messages, fact.data, fact.length);

	if (!err)
		err = copy ? messages_each(copy, fact.length, add_device, cache, host->diag) :
			     host_fail_no_memory(host);
	netns_switch(host, current);
	return err;
}

/* A kernel that does not know the setting shares all devices. */
static int read_netns_mode(struct host *host)
{
	struct netns *current = netns_switch(host, host->namespaces->first);
	uint64_t mode;
	int err = host_read_setting(host, NLDEV_SYS_NETNS_MODE, &mode);

	netns_switch(host, current);
	host->namespaces->exclusive = !err && mode == NETNS_EXCLUSIVE;
	return err == -EOPNOTSUPP || err == -EINVAL ? 0 : err;
}

/* Indexes are unique in the whole kernel, so the devices of all namespaces form one list. */
static int add_all_namespaces(struct device_cache *cache)
{
	struct host *host = cache->host;
	struct namespaces *all = host->namespaces;
	int err = read_netns_mode(host);

	if (!err)
		err = add_namespace_devices(cache, all->exclusive && all->chosen ? all->chosen :
										   all->first);
	for (struct netns *netns = all->first + 1;
	     !err && all->exclusive && !all->chosen && netns < all->end; netns++) {
		err = add_namespace_devices(cache, netns);
		if (err && err != -ESTALE)
			diag_add_context(host->diag, "netns %s: %s", netns->name,
					 host->diag->error);
		err = err == -ESTALE ? 0 : host_tolerate(host, err);
	}
	if (!err && !all->chosen && all->refused)
		diag_report(
			host->diag, DIAG_INCOMPLETE,
			"network namespaces may be missing: those of %llu processes cannot be seen without CAP_SYS_PTRACE",
			(unsigned long long)all->refused);
	if (!err && !all->chosen && strcmp(all->first->name, NETNS_OF_HOST) != 0 && !all->refused)
		diag_report(
			host->diag, DIAG_INCOMPLETE,
			"network namespaces may be missing: the host's processes are outside this pid namespace");
	return err;
}

static int load_devices(struct host *host, struct device_cache *cache)
{
	cache->host = host;
	cache->devices.length = 0;
	int err = host->namespaces ? add_all_namespaces(cache) :
				     add_namespace_devices(cache, nullptr);
	if (err)
		return err;

	struct device *devices = BUF_ITEMS(&cache->devices, struct device);
	size_t count = BUF_COUNT(&cache->devices, struct device);

	if (count)
		qsort(devices, count, sizeof(*devices), compare_indexes);
	err = assign_unique_names(host, devices, count, &cache->messages);
	cache->loaded = !err;
	return err;
}

int host_read_devices(struct host *host, struct device_list *list)
{
	struct device_cache *cache = snapshot_get_device_cache(host);
	int err = !cache ? -ENOMEM : cache->loaded ? 0 : load_devices(host, cache);

	*list = (struct device_list){};
	/* Every request that can bring a pid needs a device first. */
	snapshot_expect_pids(host);
	if (!err) {
		list->devices = BUF_ITEMS(&cache->devices, struct device);
		list->count = BUF_COUNT(&cache->devices, struct device);
	}
	return err;
}

int host_find_device(struct host *host, const char *name, const struct device **device)
{
	CLEANUP(buf_free) struct buf names = {};
	struct device_list list;
	int err = host_read_devices(host, &list);

	if (err)
		return err;
	*device = find_device_by_name(&list, name, host->netns);
	if (*device)
		return 0;
	for (size_t i = 0; i < list.count; i++)
		buf_printf(&names, "%s%s", i ? ", " : "", device_get_unique_name(&list.devices[i]));
	return diag_fail(host->diag, -ENODEV, "there is no device '%s' (%s%s)", name,
			 list.count ? "the devices are " : "there are none at all",
			 buf_get_string(&names));
}

bool device_needs_index(const struct host *host, const struct device *device)
{
	return device->indexed_name && host_has_all_netns(host) &&
	       device->read_from != host->namespaces->first;
}

int device_check_port(struct host *host, const struct device *device, uint64_t port)
{
	if (port >= device->first_port && port <= device->last_port)
		return 0;
	if (device->first_port == device->last_port)
		return diag_fail(host->diag, -ENODEV, "%s has no port %llu; its only port is %u",
				 device->name, (unsigned long long)port, device->first_port);
	return diag_fail(host->diag, -ENODEV, "%s has no port %llu; its ports are %u to %u",
			 device->name, (unsigned long long)port, device->first_port,
			 device->last_port);
}

int nldev_query_port(struct host *host, const struct device *device, uint32_t port,
		     enum nldev_command command, attrs_fn *visit, void *data)
{
	union request request;
	struct nlmsghdr *message = request_start_device(&request, command, 0, device->index);

	mnl_attr_put_u32(message, NLDEV_PORT_INDEX, port);
	return nldev_query(host, message, visit, data);
}

static int store_name(const void *bytes, size_t length, void *name)
{
	struct diag unused;
	struct attrs attrs;

	if (!attrs_parse_message(&attrs, bytes, 0, &unused) && attrs_get(&attrs, NLDEV_DEV_NAME))
		buf_add_string(name, attrs_get_string(&attrs, NLDEV_DEV_NAME));
	return 0;
}

const struct fact_type changed_device_fact = {
	.key = "changed <number>",
	.lines = "<name>",
	.produce = produce_bytes,
};

/* This queries the kernel each time, even while capturing. Only a change is recorded as a fact. */
static bool has_changed(struct host *host, const struct device *device, struct buf *name)
{
	const struct fact *fact = FACT(changed_device_fact, name, device->index);
	union request request;
	int err;

	if (host_is_replay(host))
		return host_has_fact(host, fact) && !host_read_fact(host, fact, name);
	err = nldev_exchange(host, request_start_device(&request, CMD_GET, 0, device->index),
			     &(struct sink){ store_name, name });
	if (err ? err != -EINVAL : !name->length || !strcmp(buf_get_string(name), device->name))
		return false;
	(void)host_record_fact(host, fact);
	return true;
}

bool device_report_if_changed(struct host *host, const struct device *device)
{
	struct diag_scope scope;
	CLEANUP(buf_free) struct buf name = {};
	bool changed;

	diag_enter(&scope, host->diag, nullptr, nullptr);
	changed = has_changed(host, device, &name);
	diag_discard(&scope);
	if (changed && name.length)
		diag_report(
			host->diag, DIAG_INCOMPLETE,
			"%s: the device was renamed to %s while it was read, so what is shown of it may be incomplete or wrong; try again",
			device_get_unique_name(device), buf_get_string(&name));
	else if (changed)
		diag_report(
			host->diag, DIAG_INCOMPLETE,
			"%s: the device was deleted, or left this network namespace, while it was read",
			device_get_unique_name(device));
	return changed;
}
