// SPDX-License-Identifier: MIT
/* Turns the difference between two polls of the host into events. */
#include <inttypes.h>
#include <stdio.h>

#include "base/cleanup.h"
#include "base/map.h"
#include "views/monitor/monitor_all.h"

#define NAME_MAX_LENGTH 64
#define FAILURES_BEFORE_REPORT 5
#define REMOVED_GIDS_MAX 4096

enum {
	PROPERTY_STATE,
	PROPERTY_PHYSICAL,
	PROPERTY_NETDEV,
	PROPERTY_MTU,
	PROPERTY_ACTIVE_MTU,
	PROPERTY_GIDS,
	PROPERTY_PKEYS,
	PROPERTY_COUNT
};

struct monitored_device {
	uint32_t index;
	char name[NAME_MAX_LENGTH];
	struct port_entries entries[PROPERTY_COUNT];
	bool known[PROPERTY_COUNT];
	unsigned int failures[PROPERTY_COUNT];
	struct map removed_gids; /* The index that each removed GID had, by port and GID. */
};

struct device_poll {
	struct monitor *monitor;
	struct monitored_device *monitored;
	const struct device *device;
};

static int report_word(struct device_poll *poll, unsigned int type, const struct port_entry *before,
		       const struct port_entry *after)
{
	if (!before || !after || !before->word.type || !after->word.type)
		return 0;
	return monitor_emit(
		poll->monitor, &(struct monitor_event){ type, poll->device, before, after },
		"%s changed from %s to %s", after->item.text, before->word.text, after->word.text);
}

static int report_state(const struct port_entry *before, const struct port_entry *after, void *data)
{
	return report_word(data, EVENT_PORT_STATE, before, after);
}

static int report_mtu(const struct port_entry *before, const struct port_entry *after, void *data)
{
	return report_word(data, EVENT_MTU_CHANGE, before, after);
}

static int report_netdev(const struct port_entry *before, const struct port_entry *after,
			 void *data)
{
	struct device_poll *poll = data;
	struct monitor_event event = { EVENT_NETDEV_RENAME, poll->device, before, after };
	int err = 0;

	if (!before || !after)
		return 0;
	if (before->word.type && after->word.type &&
	    !value_compare(&before->number, &after->number))
		return monitor_emit(poll->monitor, &event, "netdev %s renamed to %s",
				    before->word.text, after->word.text);
	if (poll->monitor->kernel_reports)
		return 0;
	if (before->word.type)
		err = monitor_emit(
			poll->monitor,
			&(struct monitor_event){ EVENT_NETDEV_DETACH, poll->device, before },
			"netdev detached");
	if (!err && after->word.type)
		err = monitor_emit(poll->monitor,
				   &(struct monitor_event){ EVENT_NETDEV_ATTACH, poll->device,
							    nullptr, after },
				   "netdev %s attached", after->word.text);
	return err;
}

/* A GID moves when its address is deleted and added again, which may span several polls. */
static struct value *find_removed_index(struct device_poll *poll, const struct port_entry *gid)
{
	struct map *removed = &poll->monitored->removed_gids;
	CLEANUP(buf_free) struct buf key = {};

	if (removed->count >= REMOVED_GIDS_MAX)
		map_free(removed);
	buf_printf(&key, "%" PRIu64 " %s", gid->port.number, gid->item.text);
	return key.failed ? nullptr :
			    map_add(removed, key.data, key.length, sizeof(struct value), nullptr);
}

static int report_gid(const struct port_entry *before, const struct port_entry *after, void *data)
{
	struct device_poll *poll = data;
	struct port_entry gid = after ? *after : *before;
	struct monitor_event event = { EVENT_GID_MOVE, poll->device, before, after };
	struct value *removed = find_removed_index(poll, &gid);
	/* The item is the address, then its version and netdev. */
	int length = (int)strcspn(gid.item.text, " ");
	const char *text = gid.item.text,
		   *details = text[length] ? text + length + 1 : "no details";

	if (!removed)
		return diag_no_memory(poll->monitor->listing->diag);
	if (!before && after && removed->type && removed->number != after->number.number) {
		gid.number = *removed;
		event.before = &gid;
	}
	*removed = after ? (struct value){} : gid.number;
	if (event.before && after)
		return monitor_emit(poll->monitor, &event,
				    "%.*s moved from index %" PRIu64 " to %" PRIu64 " (%s)", length,
				    text, event.before->number.number, after->number.number,
				    details);
	event.type = after ? EVENT_GID_ADD : EVENT_GID_REMOVE;
	return monitor_emit(poll->monitor, &event, "%.*s %s index %" PRIu64 " (%s)", length, text,
			    after ? "added at" : "removed from", gid.number.number, details);
}

static int report_pkey(const struct port_entry *before, const struct port_entry *after, void *data)
{
	struct device_poll *poll = data;
	struct monitor_event event = { EVENT_PKEY_CHANGE, poll->device, before, after };
	const struct port_entry *pkey = after ? after : before;

	if (!pkey)
		return 0;
	if (before && after)
		return monitor_emit(poll->monitor, &event,
				    "P_Key %s changed from index %" PRIu64 " (%s) to %" PRIu64
				    " (%s)",
				    pkey->item.text, before->number.number, before->word.text,
				    after->number.number, after->word.text);
	event.type = after ? EVENT_PKEY_ADD : EVENT_PKEY_REMOVE;
	return monitor_emit(poll->monitor, &event, "P_Key %s %s index %" PRIu64 " (%s)",
			    pkey->item.text, after ? "added at" : "removed from",
			    pkey->number.number, pkey->word.text);
}

static const struct {
	const struct port_property *property;
	port_change_fn *report;
	enum poll_depth depth; /* The minimum depth that reads it, if all ports have netdevs. */
} properties[PROPERTY_COUNT] = {
	[PROPERTY_STATE] = { &state_property, report_state, DEPTH_ALL },
	[PROPERTY_PHYSICAL] = { &physical_property, report_state, DEPTH_ALL },
	[PROPERTY_NETDEV] = { &netdev_property, report_netdev, DEPTH_ALL },
	[PROPERTY_MTU] = { &mtu_property, report_mtu, DEPTH_ALL },
	[PROPERTY_ACTIVE_MTU] = { &active_mtu_property, report_mtu, DEPTH_ALL },
	[PROPERTY_GIDS] = { &gid_property, report_gid, DEPTH_GIDS },
	[PROPERTY_PKEYS] = { &pkey_property, report_pkey, DEPTH_ALL },
};

/* A table may fail to read while it changes, so only repeated failures get a diagnostic. */
static int poll_property(struct device_poll *poll, size_t property)
{
	struct host *host = poll->monitor->listing->host;
	struct diag_scope scope;
	struct monitored_device *monitored = poll->monitored;
	CLEANUP(port_entries_free) struct port_entries current = {};
	int err;

	diag_enter(&scope, host->diag, nullptr, nullptr);
	err = port_entries_read(&current, host, poll->device, properties[property].property);
	diag_leave(&scope);
	if (host_is_fatal(host, err))
		return host_tolerate(host, err);
	monitored->failures[property] = current.partial ? monitored->failures[property] + 1 : 0;
	if (monitored->failures[property] == FAILURES_BEFORE_REPORT)
		diag_report(
			host->diag, DIAG_INCOMPLETE,
			"%s: not all of 'rdmatool %s' can be read, so some changes go unreported",
			monitored->name, properties[property].property->object->name);
	if (current.partial && monitored->failures[property] < FAILURES_BEFORE_REPORT) {
		poll->monitor->unsettled = true;
		return 0;
	}
	err = monitored->known[property] ?
		      port_entries_compare(&monitored->entries[property], &current,
					   properties[property].report, poll) :
		      0;
	port_entries_free(&monitored->entries[property]);
	monitored->entries[property] = MOVE(current, (struct port_entries){});
	monitored->known[property] = true;
	return err;
}

static bool has_events(const struct monitored_device *monitored)
{
	const struct buf *ports = &monitored->entries[PROPERTY_NETDEV].all;

	for (size_t i = 0; i < BUF_COUNT(ports, struct port_entry); i++)
		if (!BUF_ITEMS(ports, struct port_entry)[i].word.type)
			return false;
	return ports->length;
}

static int poll_device(struct device_poll *poll, enum poll_depth depth)
{
	struct monitored_device *monitored = poll->monitored;
	const char *name = poll->device->name;
	struct port_entry old = { .word = value_from_text(monitored->name) },
			  new = { .word = value_from_text(name) };
	int err = 0;

	if (strncmp(monitored->name, name, sizeof(monitored->name) - 1) != 0)
		err = monitor_emit(
			poll->monitor,
			&(struct monitor_event){ EVENT_RENAME, poll->device, &old, &new },
			"%s renamed to %s", monitored->name, name);
	snprintf(monitored->name, sizeof(monitored->name), "%s", name);
	if (!has_events(monitored))
		depth = DEPTH_ALL;
	for (size_t i = 0;
	     !err && i < PROPERTY_COUNT && listing_admits(poll->monitor->listing, name, PORT_ANY);
	     i++)
		if (depth >= properties[i].depth)
			err = poll_property(poll, i);
	return err;
}

static void free_monitored(struct monitored_device *monitored)
{
	for (size_t i = 0; i < PROPERTY_COUNT; i++)
		port_entries_free(&monitored->entries[i]);
	map_free(&monitored->removed_gids);
}

static int drop_removed_devices(struct monitor *monitor, const struct device_list *all)
{
	struct monitored_device *monitored = BUF_ITEMS(&monitor->devices, struct monitored_device);
	size_t remaining = 0;
	int err = 0;

	for (size_t i = 0; i < BUF_COUNT(&monitor->devices, struct monitored_device); i++) {
		struct device removed = { monitored[i].index, monitored[i].name };
		bool present = false;

		for (size_t j = 0; j < all->count; j++)
			present |= all->devices[j].index == removed.index;
		if (present) {
			monitored[remaining++] = monitored[i];
			continue;
		}
		if (!err && !monitor->kernel_reports)
			err = monitor_emit(monitor,
					   &(struct monitor_event){ EVENT_UNREGISTER, &removed },
					   "device removed");
		free_monitored(&monitored[i]);
	}
	monitor->devices.length = remaining * sizeof(*monitored);
	return err;
}

/* Finds the device's state from the last poll. For a new device, adds one and reports it. */
static int find_monitored(struct device_poll *poll)
{
	struct monitor *monitor = poll->monitor;

	for (size_t i = 0; i < BUF_COUNT(&monitor->devices, struct monitored_device); i++) {
		poll->monitored = BUF_ITEMS(&monitor->devices, struct monitored_device) + i;
		if (poll->monitored->index == poll->device->index)
			return 0;
	}
	poll->monitored = (void *)buf_reserve(&monitor->devices, sizeof(*poll->monitored));
	if (!poll->monitored)
		return diag_no_memory(monitor->listing->diag);
	monitor->devices.length += sizeof(*poll->monitored);
	*poll->monitored = (struct monitored_device){ poll->device->index };
	snprintf(poll->monitored->name, NAME_MAX_LENGTH, "%s", poll->device->name);
	if (!monitor->started || monitor->kernel_reports)
		return 0;
	return monitor_emit(monitor, &(struct monitor_event){ EVENT_REGISTER, poll->device },
			    "device added");
}

/* The device may still appear, so this is only a warning, for the case of a mistyped name. */
static void warn_if_none(const struct monitor *monitor, const struct device_list *all)
{
	for (size_t i = 0; i < all->count; i++)
		if (listing_admits(monitor->listing, all->devices[i].name, PORT_ANY))
			return;
	diag_report(monitor->listing->diag, DIAG_WARNING,
		    "there is no %s device yet; waiting for one", all->count ? "such" : "RDMA");
}

int monitor_poll(struct monitor *monitor, enum poll_depth depth)
{
	struct host *host = monitor->listing->host;
	struct device_list all;
	int err = snapshot_begin(host);

	if (err)
		return err;
	err = host_read_devices(host, &all);
	monitor->unsettled = false;
	if (!err && !monitor->started)
		warn_if_none(monitor, &all);
	if (!err)
		err = drop_removed_devices(monitor, &all);
	for (size_t i = 0; !err && i < all.count; i++) {
		struct device_poll poll = { monitor, .device = &all.devices[i] };

		err = find_monitored(&poll);
		if (!err)
			err = poll_device(&poll, depth);
	}
	monitor->started = true;
	snapshot_end(host);
	return err;
}

void monitor_free(struct monitor *monitor)
{
	for (size_t i = 0; i < BUF_COUNT(&monitor->devices, struct monitored_device); i++)
		free_monitored(&BUF_ITEMS(&monitor->devices, struct monitored_device)[i]);
	buf_free(&monitor->devices);
}
