// SPDX-License-Identifier: MIT
/* Finds the counters beside a port: its interface's, and the connection manager's. */
#include "base/cleanup.h"
#include "base/clock.h"
#include "host/files.h"
#include "source/net/ethtool.h"
#include "source/net/physical.h"
#include "source/sysfs/driver.h"
#include "views/counters/counter_list.h"

static const struct counter_kind connect_retries = { "*", MEANS_CONNECT_RETRY, UNIT_PACKETS };
static const struct counter_kind carrier_losses = { "*", MEANS_LINK_DOWN };

/* The kernel keeps these in memory, so they are read at once. A missing one is left out. */
static int add_file(struct listing *listing, struct counter_list *list, struct counter counter,
		    const char *directory, const char *file)
{
	struct counter_group group = { listing->row.device, directory };

	if (!directory || !counter.file)
		return diag_no_memory(listing->diag);
	counter.tried = counter.readable = true;
	OPTIONAL_FACTS_SCOPE(listing->host);
	if (read_counter_file(listing->host, &group, file, &counter.reading.raw))
		return 0;
	counter.reading.time = clock_get_monotonic();
	return counter_list_add(listing, list, counter);
}

/* The directory exists while ib_cm is loaded, for InfiniBand and RoCE ports. */
static int add_connect_retries(struct listing *listing, struct counter_list *list)
{
	const char *directory =
		arena_printf(&list->arena, SYSFS_DEVICES "/%s/ports/%u/cm_tx_retries",
			     device_get_unique_name(listing->row.device), listing->row.port);
	CLEANUP(buf_free) struct buf files = {};
	int err = 0;

	OPTIONAL_FACTS_SCOPE(listing->host);
	if (directory)
		(void)host_read_directory(listing->host, &files, "%s", directory);
	for (const char *file = nullptr; !err && (file = name_list_next(&files, file));) {
		struct counter counter = { .kind = &connect_retries };

		counter.file = arena_printf(&list->arena, "cm_tx_retries_%s", file);
		err = add_file(listing, list, counter, directory, file);
	}
	return err;
}

static int add_set(struct listing *listing, struct counter_list *list, const char *netdev,
		   enum netdev_counter_set set)
{
	const struct driver *driver = device_get_driver_table(listing->host, listing->row.device);
	const struct netdev_counters *counters;
	int err = host_read_netdev_counters(listing->host, netdev, driver, set, &counters);

	for (const struct netdev_counter *found = err ? nullptr : counters->first; !err && found;
	     found = found->next) {
		struct counter counter = { .file = found->name,
					   .netdev = netdev,
					   .kind = found->kind };

		counter.source = FROM_ETHTOOL;
		counter.tried = counter.readable = true;
		counter.reading = (struct counter_reading){ found->value, counters->time };
		err = counter_list_add(listing, list, counter);
	}
	return err == -ENODATA ? 0 : err;
}

static bool has_meaning(const struct counter_list *list, const char *netdev, enum meaning meaning)
{
	for (const struct counter *counter = list->first; counter; counter = counter->next)
		if (counter->netdev == netdev && counter->kind->meaning == meaning)
			return true;
	return false;
}

/* The kernel's generic counters replace those that the driver lacks. */
static int add_interface(struct listing *listing, struct counter_list *list, const char *netdev)
{
	int err = add_set(listing, list, netdev, NETDEV_DRIVER_COUNTERS);

	if (!err && !has_meaning(list, netdev, MEANS_FEC_CORRECTED))
		err = add_set(listing, list, netdev, NETDEV_FEC_BLOCKS);
	if (err || has_meaning(list, netdev, MEANS_LINK_DOWN))
		return err;
	return add_file(
		listing, list,
		(struct counter){
			.file = "carrier_down_count", .netdev = netdev, .kind = &carrier_losses },
		arena_printf(&list->arena, "/sys/class/net/%s", netdev), "carrier_down_count");
}

int find_netdev_counters(struct listing *listing, struct counter_list *list)
{
	const struct row *row = &listing->row;
	const char *const *netdevs = nullptr;
	int err = add_connect_retries(listing, list);

	if (!err)
		err = host_read_physical_netdevs(listing->host, row->device, row->port, &netdevs);
	for (; !err && *netdevs; netdevs++)
		err = add_interface(listing, list, *netdevs);
	return err == -EOPNOTSUPP || err == -ENODATA ? 0 : err;
}
