// SPDX-License-Identifier: MIT
#include "listing/hosts/row_netns.h"

#include "base/cleanup.h"
#include "base/number.h"
#include "host/files.h"
#include "host/timeout.h"
#include "model/address.h"
#include "source/net/interfaces.h"
#include "source/nldev/port.h"

/* An ipvlan has the MAC of its parent and may have its name, so query the port in each namespace.
 */
static struct netns *select_by_port(struct host *host, const struct device *device,
				    const struct netns_candidate *candidate)
{
	if (candidate && !candidate->next)
		return candidate->netns;
	for (; candidate; candidate = candidate->next) {
		struct netns *current = netns_switch(host, candidate->netns);
		struct port_status status;
		int err = query_port_status(host, device, device->first_port, &status);

		netns_switch(host, current);
		if (!err && *status.netdev)
			return candidate->netns;
	}
	return nullptr;
}

/* GID 0 of an Ethernet port is derived from its own interface's MAC. */
static struct netns *find_by_interface(struct host *host, const struct device *device)
{
	CLEANUP(buf_free) struct buf netdev = {}, text = {};
	struct netns *found = nullptr;
	struct address gid;

	if (!host_read(host, &netdev, SYSFS_DEVICES "/%s/ports/%u/gid_attrs/ndevs/0",
		       device_get_unique_name(device), device->first_port) &&
	    !host_read(host, &text, SYSFS_DEVICES "/%s/ports/%u/gids/0",
		       device_get_unique_name(device), device->first_port) &&
	    address_parse(&gid, text.data))
		found = select_by_port(host, device,
				       netns_find_candidates(host, netdev.data, &gid));
	return found ? found : device->read_from;
}

struct netns *device_get_netns(struct host *host, const struct device *device)
{
	static const struct cache_kind by_index = MAP_CACHE;
	const struct namespaces *all = host->namespaces;
	struct netns **found;
	struct map *cache;

	if (!all)
		return nullptr;
	if (all->chosen || all->exclusive || all->end - all->first == 1)
		return all->chosen ? all->chosen : device->read_from;
	cache = snapshot_get_cache(host, &by_index);
	found = cache ? map_add(cache, &device->index, sizeof(device->index),
				sizeof(struct netns *), nullptr) :
			nullptr;
	if (found && !*found)
		*found = find_by_interface(host, device);
	return found ? *found : device->read_from;
}

bool device_is_visible(struct host *host, const struct device *device)
{
	return !host->namespaces || !host->namespaces->exclusive ||
	       device->read_from == host->netns;
}

static bool is_in_other_netns(struct host *host, uint32_t pid)
{
	CLEANUP(buf_free) struct buf own_link = {}, process_link = {};

	if (host->namespaces)
		return host_has_all_netns(host) && netns_find_by_pid(host, pid);
	return !host->store && !host_read_link(host, &own_link, "/proc/thread-self/ns/net") &&
	       !host_read_link(host, &process_link, "/proc/%u/ns/net", pid) &&
	       strcmp(own_link.data, process_link.data) != 0;
}

int listing_run_in_netns(struct listing *listing, const char *pid, list_fn *list)
{
	struct host *outer = listing->host, *host;
	uint64_t number;
	int err;

	if (!pid || number_parse(pid, INT32_MAX, &number) ||
	    !is_in_other_netns(outer, (uint32_t)number))
		return list(listing);
	host = host_clone(outer);
	if (!host)
		return host_fail_no_memory(outer);
	err = host_choose_netns(host, pid) ?: snapshot_begin(host);
	if (err) {
		host_free(host);
		if (host_is_fatal(outer, err))
			return err;
		diag_report_error(
			outer->diag, DIAG_WARNING,
			"cannot enter the network namespace of PID %s, using the current one: %s",
			pid, outer->diag->error);
		return list(listing);
	}
	listing->host = host;
	err = list(listing);
	err = host_get_fatal_error(host) ?: err;
	timed_out_report(host, err);
	listing->host = outer;
	snapshot_end(host);
	host_free(host);
	return err;
}

/* Cached, because it is called for each resource of a process. */
static struct netns *find_owner_netns(struct host *host, uint32_t pid)
{
	static const struct cache_kind by_pid = MAP_CACHE;
	struct map *cache = snapshot_get_cache(host, &by_pid);
	bool added = false;
	struct netns **found =
		cache ? map_add(cache, &pid, sizeof(pid), sizeof(struct netns *), &added) : nullptr;

	if (found && added)
		*found = netns_find_by_pid(host, pid);
	return found ? *found : nullptr;
}

/* The process that the row is about or that owns it, or 0. */
static uint32_t get_row_pid(struct row *row)
{
	const struct value *pid = row_find_field(row, "process") ? row_get(row, "process") :
				  row_find_field(row, "pid")	 ? row_get(row, "pid") :
								   nullptr;

	return pid && pid->type == TYPE_NUMBER ? (uint32_t)pid->number : 0;
}

static bool get_netns(struct row *row, const struct field *field, struct value *value)
{
	struct host *host = row->listing->host;
	const struct netns *netns = nullptr;

	if (!host->namespaces)
		return false;
	if (get_row_pid(row))
		netns = find_owner_netns(host, get_row_pid(row));
	if (row->device && (!netns || host->namespaces->exclusive))
		netns = device_get_netns(host, row->device);
	if (host->namespaces->chosen)
		netns = host->namespaces->chosen;
	return netns && value_set_text(value, netns->name);
}

const struct field netns_field = { "netns", "Its network namespace, with --netns or --all-netns",
				   TEXT, .get = get_netns, EXTRA };
