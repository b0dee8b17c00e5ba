// SPDX-License-Identifier: MIT
#include "listing/hosts/capture_times.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/cleanup.h"
#include "base/clock.h"
#include "host/files.h"
#include "source/nldev/devices.h"

static constexpr uint64_t MINUTE = 60 * SECOND;

/* A capture lasts for less than this, so two that start further apart do not overlap. */
static constexpr uint64_t CAPTURE_DURATION_MAX = MINUTE;

/* Captures that are made by hand, one after another, are closer than this. */
static constexpr uint64_t STALE_AGE = 10 * MINUTE;

/* Among this many captures, one that is newer than the rest is a repeat or has a wrong clock. */
static constexpr size_t QUORUM = 4;

static int compare_newest_first(const void *left, const void *right)
{
	const struct host_entry *a = left, *b = right;

	return COMPARE(b->time, a->time) ?: strverscmp(a->path, b->path);
}

static int compare_name_then_time(const void *left, const void *right)
{
	const struct host_entry *a = left, *b = right;

	return strcmp(a->name, b->name) ?: compare_newest_first(a, b);
}

/* What identifies the machine of one capture. */
struct capture_ids {
	struct buf boot_id;
	struct buf guids; /* Of uint64_t. */
};

static void free_ids(struct capture_ids *ids)
{
	buf_free(&ids->boot_id);
	buf_free(&ids->guids);
}

/* Returns false if the capture does not open, which a later listing reports. */
static bool read_ids(struct host_list *list, const struct host_entry *entry,
		     struct capture_ids *ids)
{
	struct device_list all = {};
	struct diag_scope scope;
	struct host *host;
	uint64_t guid;

	diag_enter(&scope, list->owner->diag, nullptr, nullptr);
	bool opened = !host_entry_open(list, entry, &host);
	if (opened) {
		if (host_read(host, &ids->boot_id, "/proc/sys/kernel/random/boot_id"))
			ids->boot_id.length = 0;
		(void)host_read_devices(host, &all);
		for (size_t i = 0; i < all.count; i++)
			if (attrs_get_number(&all.devices[i].attrs, NLDEV_NODE_GUID, &guid) && guid)
				buf_add(&ids->guids, &guid, sizeof(guid));
		host_entry_close(entry, host);
	}
	diag_discard(&scope);
	return opened;
}

/* A retained capture, under its boot ID and under each of its GUIDs. */
struct machine {
	const char *path;
	uint64_t time;
	const char *boot_id; /* nullptr if it is unknown. */
	bool has_guids;
};

/*
 * Clones share GUIDs, so those count across a reboot only if there was time for one. Network
 * namespaces share a boot ID, so that counts alone only if either capture has no GUID.
 */
static const struct machine *find_machine(const struct map *machines, const struct capture_ids *ids,
					  uint64_t time)
{
	const struct buf *boot_id = &ids->boot_id;
	const struct machine *found;

	for (size_t i = 0; i < BUF_COUNT(&ids->guids, uint64_t); i++) {
		found = map_find(machines, &BUF_ITEMS(&ids->guids, uint64_t)[i], sizeof(uint64_t));
		if (found && (found->time - time > CAPTURE_DURATION_MAX ||
			      (boot_id->length && !strcmp(found->boot_id ?: "", boot_id->data))))
			return found;
	}
	found = boot_id->length ? map_find(machines, boot_id->data, boot_id->length) : nullptr;
	return found && (!found->has_guids || !ids->guids.length) ? found : nullptr;
}

static void add_machine_id(struct map *machines, const void *id, size_t length,
			   struct machine machine)
{
	struct machine *stored = map_add(machines, id, length, sizeof(*stored), nullptr);

	if (stored)
		*stored = machine;
	machines->arena.failed |= !stored;
}

/* Call it for the captures of one name, newest first. */
static bool is_superseded(struct host_list *list, const struct host_entry *entry,
			  struct map *machines)
{
	CLEANUP(free_ids) struct capture_ids ids = {};

	if (!read_ids(list, entry, &ids))
		return false;

	const struct machine *newer = find_machine(machines, &ids, entry->time);
	if (newer && newer->time > entry->time) {
		diag_report(list->owner->diag, DIAG_WARNING,
			    "%s is ignored, because %s is a newer capture of %s", entry->path,
			    newer->path, entry->name);
		return true;
	}

	struct machine machine = { entry->path, entry->time, .has_guids = ids.guids.length };
	if (ids.boot_id.length) {
		machine.boot_id = arena_string(&machines->arena, ids.boot_id.data);
		add_machine_id(machines, ids.boot_id.data, ids.boot_id.length, machine);
	}
	for (size_t i = 0; i < BUF_COUNT(&ids.guids, uint64_t); i++)
		add_machine_id(machines, &BUF_ITEMS(&ids.guids, uint64_t)[i], sizeof(uint64_t),
			       machine);
	list->arena.failed |= machines->arena.failed || ids.guids.failed || ids.boot_id.failed;
	return false;
}

int host_list_drop_superseded(struct host_list *list)
{
	struct host_entry *entries = HOST_ENTRIES(list);
	size_t count = HOST_COUNT(list), retained_count = 0;

	if (count)
		qsort(entries, count, sizeof(*entries), compare_name_then_time);
	for (size_t first = 0, end; first < count; first = end) {
		CLEANUP(map_free) struct map machines = {};

		for (end = first + 1;
		     end < count && !strcmp(entries[first].name, entries[end].name);)
			end++;

		bool has_older = entries[first].time > entries[end - 1].time;
		for (size_t i = first; i < end; i++)
			if (!has_older || entries[i].named_by_file ||
			    !is_superseded(list, &entries[i], &machines))
				entries[retained_count++] = entries[i];
	}
	list->entries.length = retained_count * sizeof(*entries);
	return list->arena.failed ? diag_no_memory(list->owner->diag) : 0;
}

/* Consecutive entries, newest first, of which each overlaps the next. */
struct time_group {
	struct host_entry *first, *end;
};

static struct time_group get_group(struct host_entry *first, const struct host_entry *end)
{
	struct time_group group = { first, first + 1 };

	while (group.end < end && group.end[-1].time - group.end->time <= CAPTURE_DURATION_MAX)
		group.end++;
	return group;
}

static struct time_group find_current_group(struct host_entry *first, struct host_entry *end)
{
	for (struct host_entry *at = first; (size_t)(end - first) >= QUORUM && at < end; at++)
		if (get_group(at, end).end > at + 1)
			return get_group(at, end);
	return get_group(first, end);
}

static void add_duration(struct buf *out, uint64_t time)
{
	static const struct {
		uint64_t length;
		const char *name;
	} units[] = { { 24 * 60 * MINUTE, "days" },
		      { 60 * MINUTE, "hours" },
		      { MINUTE, "minutes" },
		      { SECOND, "seconds" } };
	size_t i = 0;

	while (i + 1 < ARRAY_SIZE(units) && time < 2 * units[i].length)
		i++;
	buf_printf(out, "%" PRIu64 " %s", (time + units[i].length / 2) / units[i].length,
		   units[i].name);
}

/* A diagnostic has a limited length, so a large group gets several. */
static void report_group(struct host_list *list, struct time_group group, uint64_t distance,
			 bool is_older)
{
	CLEANUP(buf_free) struct buf names = {}, duration = {};

	add_duration(&duration, distance);
	for (struct host_entry *entry = group.first; entry < group.end; entry++) {
		entry->stale = is_older && distance > STALE_AGE;
		buf_printf(&names, "%s%s", names.length ? ", " : "", entry->name);
		if (entry + 1 < group.end && names.length < DIAG_LENGTH / 2)
			continue;
		diag_report(
			list->owner->diag, DIAG_WARNING,
			"%s: captured %s %s the other hosts, so the captures do not overlap in time",
			buf_get_string(&names), buf_get_string(&duration),
			is_older ? "before" : "after");
		names.length = 0;
	}
	list->arena.failed |= names.failed || duration.failed;
}

int host_list_check_times(struct host_list *list)
{
	if (!HOST_COUNT(list))
		return 0;

	struct host_entry *first = HOST_ENTRIES(list), *end = first + HOST_COUNT(list);
	qsort(first, HOST_COUNT(list), sizeof(*first), compare_newest_first);
	while (end > first + 1 && !end[-1].time)
		end--;

	struct time_group current = find_current_group(first, end), group;
	for (struct host_entry *at = first; at < end; at = group.end) {
		group = get_group(at, end);
		if (at < current.first)
			report_group(list, group, group.end[-1].time - current.first->time, false);
		else if (at > current.first)
			report_group(list, group, current.end[-1].time - at->time, true);
	}
	return list->arena.failed ? diag_no_memory(list->owner->diag) : 0;
}
