// SPDX-License-Identifier: MIT
/* The counters of sysfs and of netlink, as one listing. */
#include "drivers/counters.h"
#include "objects/objects.h"

#include "analysis/counters.h"
#include "base/clock.h"
#include "base/map.h"
#include "listing/getters.h"
#include "views/counters/counter_list.h"

/* The readings of the previous run and of this one, from which rates are computed. */
struct counter_history {
	struct map previous, current;
};

static void release_history(void *state)
{
	struct counter_history *history = state;

	map_free(&history->previous);
	map_free(&history->current);
}

static const struct cache_kind history_cache = { sizeof(struct counter_history), release_history };

/* nullptr if it cannot be read. */
static const struct counter *read_counter(struct row *row)
{
	struct counter *counter = (struct counter *)row->item;

	return counter_read(row->listing->host, counter) ? counter : nullptr;
}

enum reading_part : uint8_t {
	READING_RAW,
	READING_SCALED,
	READING_SATURATED,
	READING_NEEDS_RESET,
};

static bool get_reading(struct row *row, const struct field *field, struct value *value)
{
	const struct counter *counter = read_counter(row);

	if (!counter)
		return false;
	value->number = counter->reading.raw;
	if (field->at == READING_SCALED)
		value->number = counter_scale(counter->kind, value->number);
	else if (field->at == READING_SATURATED)
		value->number = counter_is_saturated(counter->kind, value->number);
	else if (field->at == READING_NEEDS_RESET)
		value->number = counter_needs_reset(counter->kind, value->number);
	return true;
}

#define READING(part) .get = get_reading, .at = READING_##part

static bool get_errors(struct row *row, const struct field *field, struct value *value)
{
	struct counter *counter = (struct counter *)row->item;

	if (!counter_read_errors(row->listing->host, counter))
		return false;
	value->number = counter->reading.errors;
	return true;
}

/* This includes rows that the filters dropped, since they may pass in the next run. */
static int store_reading(struct listing *listing, const struct counter *counter)
{
	/* A capture gives the same reading each time, so it has no rates. */
	if (host_is_replay(listing->host))
		return 0;

	struct counter_history *history = cache_get(&listing->state, &history_cache);
	const char *key = counter_format_key(counter);
	struct counter_reading *now =
		key ? map_add(&history->current, key, strlen(key), sizeof(*now), nullptr) : nullptr;

	if (!now)
		return diag_no_memory(listing->diag);
	*now = counter->reading;
	return 0;
}

/* nullptr after a reset or at the maximum, where the increase is unknown. */
static const struct counter_reading *find_previous_reading(struct row *row)
{
	const struct counter *counter = read_counter(row);
	const struct counter_history *history = cache_get(&row->listing->state, &history_cache);
	const char *key = counter ? counter_format_key(counter) : nullptr;
	const struct counter_reading *previous =
		key ? map_find(&history->previous, key, strlen(key)) : nullptr;

	if (!previous || host_is_replay(row->listing->host) || is_gauge(counter->kind) ||
	    counter_is_saturated(counter->kind, counter->reading.raw) ||
	    counter->reading.raw < previous->raw || counter->reading.time <= previous->time)
		return nullptr;
	return previous;
}

static double compute_rate(const struct counter *counter, const struct counter_reading *previous,
			   uint64_t increase)
{
	return (double)counter_scale(counter->kind, increase) * SECOND /
	       (double)(counter->reading.time - previous->time);
}

static bool get_rate(struct row *row, const struct field *field, struct value *value)
{
	const struct counter_reading *previous = find_previous_reading(row);
	const struct counter *counter = row->item;

	if (previous)
		value->real = compute_rate(counter, previous, counter->reading.raw - previous->raw);
	return previous;
}

static bool get_error_rate(struct row *row, const struct field *field, struct value *value)
{
	struct counter *counter = (struct counter *)row->item;
	const struct counter_reading *previous = counter_read_errors(row->listing->host, counter) ?
							 find_previous_reading(row) :
							 nullptr;

	if (!previous || !previous->has_errors || counter->reading.errors < previous->errors)
		return false;
	value->real = compute_rate(counter, previous, counter->reading.errors - previous->errors);
	return true;
}

static bool get_unit(struct row *row, const struct field *field, struct value *value)
{
	value->number = ((const struct counter *)row->item)->kind->unit;
	return true;
}

static bool get_error(struct row *row, const struct field *field, struct value *value)
{
	struct counter *counter = (struct counter *)row->item;
	bool has_only_flushes = counter->kind->flushes &&
				counter_read_errors(row->listing->host, counter) &&
				counter->reading.raw && !counter->reading.errors;

	value->number = counts_errors(counter->kind) && !has_only_flushes;
	return true;
}

static bool get_congestion(struct row *row, const struct field *field, struct value *value)
{
	value->number = counts_congestion(((const struct counter *)row->item)->kind);
	return true;
}

static bool get_gauge(struct row *row, const struct field *field, struct value *value)
{
	value->number = is_gauge(((const struct counter *)row->item)->kind);
	return true;
}

static bool has_standard_total(struct host *host, struct counter_list *list, enum traffic traffic)
{
	for (struct counter *other = list->first; other && other->standard; other = other->next)
		if (other->kind->traffic == traffic)
			return counter_read(host, other);
	return false;
}

/* A driver's counter adds to a total only if no readable standard counter covers it. */
static bool get_traffic(struct row *row, const struct field *field, struct value *value)
{
	const struct counter *counter = row->item;
	enum traffic traffic = counter->kind->traffic;

	value->number = traffic;
	if (traffic == TRAFFIC_NONE || (!row->has_port && !counter->kind->whole_device))
		return false;
	return counter->standard || !has_standard_total(row->listing->host, counter->list, traffic);
}

static bool get_meaning(struct row *row, const struct field *field, struct value *value)
{
	value->number = ((const struct counter *)row->item)->kind->meaning;
	return value->number != MEANS_NOTHING;
}

static bool get_priority(struct row *row, const struct field *field, struct value *value)
{
	const struct counter *counter = row->item;
	int priority =
		counter->netdev ? counter_get_priority(counter->kind, counter->file) : NO_PRIORITY;

	value->number = (uint64_t)priority;
	return priority != NO_PRIORITY;
}

static const struct name units[] = {
	{ UNIT_EVENTS, "events" },
	{ UNIT_BYTES, "bytes" },
	{ UNIT_PACKETS, "packets" },
	{ UNIT_TICKS, "ticks" },
	{ UNIT_MICROSECONDS, "microseconds" },
	{ UNIT_OBJECTS, "objects" },
	{ UNIT_LEVEL, "level" },
	{},
};

static const struct name sources[] = {
	{ FROM_SYSFS, "sysfs" }, { FROM_NETLINK, "netlink" }, { FROM_ETHTOOL, "ethtool" }, {}
};

static const struct name totals[] = {
	{ TRAFFIC_RCV_BYTES, "rcv-bytes" },
	{ TRAFFIC_XMIT_BYTES, "xmit-bytes" },
	{ TRAFFIC_RCV_PACKETS, "rcv-packets" },
	{ TRAFFIC_XMIT_PACKETS, "xmit-packets" },
	{},
};

/* clang-format off */
#define MEANING_FIELDS(shown) \
	{ "netdev", "Interface that it belongs to, which on a bond is a member", TEXT, \
	  MEMBER(struct counter, netdev), .level = (shown) }, \
	{ "prio", "Ethernet priority that it is about", NUMBER, .get = get_priority, \
	  .level = (shown) }, \
	{ "meaning", "What its rise means, in the same words for every driver", \
	  ENUM(meaning_names), .get = get_meaning, .level = (shown), HIGH_PRIORITY }
/* clang-format on */

static const struct field fields[] = {
	LINK_FIELDS,
	{ "counter", "Name of the counter", TEXT, MEMBER(struct counter, name), HIGH_PRIORITY },
	{ "value", "Its value, with data in bytes; absent if it cannot be read", NUMBER,
	  READING(SCALED), HIGH_PRIORITY },
	{ "unit", "What it counts", ENUM(units), .get = get_unit },
	{ "saturated", "It is stuck at its maximum, and counts no more", BOOL, READING(SATURATED),
	  .flags = FIELD_ALARM },
	{ "rate", "Rise per second since the last sample; absent if reset or saturated", REAL,
	  .get = get_rate, EXTRA, .flags = FIELD_REPEATED, HIGH_PRIORITY },
	{ "raw", "Its value as the kernel has it, with data in 4-byte words", NUMBER, READING(RAW),
	  EXTRA },
	{ "source", "Where it is read", ENUM(sources), MEMBER(struct counter, source), EXTRA },
	{ "standard", "It is one of InfiniBand's, and not the driver's own", BOOL,
	  MEMBER(struct counter, standard), EXTRA },
	{ "error", "It counts errors", BOOL, .get = get_error, EXTRA },
	{ "congestion", "It counts signs of congestion, which are not errors", BOOL,
	  .get = get_congestion, EXTRA },
	{ "gauge", "It falls as well as rises, and has no rate", BOOL, .get = get_gauge, EXTRA },
	{ "traffic", "The total of the port that it adds to, whatever the driver calls it",
	  ENUM(totals), .get = get_traffic, EXTRA },
	MEANING_FIELDS(LEVEL_EXTRA),
	{ "errors", "Value of an error counter, without the flushes that it includes", NUMBER,
	  .get = get_errors, EXTRA },
	{ "error-rate", "Increase of 'errors' per second since the last sample", REAL,
	  .get = get_error_rate, EXTRA },
	{ "needs-reset", "It is saturated, and that hides errors or traffic", BOOL,
	  READING(NEEDS_RESET), EXTRA, .flags = FIELD_ALARM },
	{},
};

static int emit_counter(struct listing *listing, struct counter *counter)
{
	int err;

	listing->row.item = counter;
	err = listing_emit(listing);
	listing->row.item = nullptr;
	return !err && counter->readable ? store_reading(listing, counter) : err;
}

/* Lists the row's port or device. Counters that were found before a failure are listed too. */
static int list_found(struct listing *listing,
		      int (*find)(struct listing *listing, struct counter_list *list))
{
	const struct row *row = &listing->row;
	struct counter_list list = { .device_index = row->device->index,
				     .port = row->has_port ? (int64_t)row->port : PORT_NONE };
	int failure = find(listing, &list);
	auto saved = failure ? diag_save_to_arena(listing->diag, &list.arena) : nullptr;
	int err = 0;

	for (struct counter *counter = list.first; !err && counter; counter = counter->next)
		err = emit_counter(listing, counter);
	if (!err && list.arena.failed)
		err = diag_no_memory(listing->diag);
	if (!err && failure)
		err = diag_restore(listing->diag, failure, saved);
	arena_free(&list.arena);
	return err;
}

static int list_device(struct listing *listing)
{
	return listing_admits(listing, listing->row.device->name, PORT_NONE) ?
		       list_found(listing, find_device_counters) :
		       0;
}

static int list_netdev(struct listing *listing)
{
	return list_found(listing, find_netdev_counters);
}

static int list_port(struct listing *listing)
{
	int err = list_found(listing, find_port_counters);

	return err || listing->object != &all_counters_object ? err : list_netdev(listing);
}

static int start_sample(struct listing *listing)
{
	struct counter_history *history = cache_get(&listing->state, &history_cache);

	if (!history)
		return diag_no_memory(listing->diag);
	map_free(&history->previous);
	*history = (struct counter_history){ .previous = history->current };
	return 0;
}

static int list_counters(struct listing *listing)
{
	int err = start_sample(listing) ?: listing_each_port(listing, list_port);

	return err ?: listing_each_device(listing, list_device);
}

static int list_netdevs(struct listing *listing)
{
	return start_sample(listing) ?: listing_each_port(listing, list_netdev);
}

const struct object counters_object = {
	.name = "counters",
	.help = "Every counter of every port, from sysfs and netlink",
	.fields = fields,
	.list = list_counters,
	.captured = CAPTURED_ALWAYS,
};

#define NETDEV_COUNTERS_SHOWN "link,counter,value,unit,saturated"

static const struct field netdev_fields[] = { MEANING_FIELDS(LEVEL_ALWAYS), {} };

const struct object netdev_counters_object = {
	.name = "netdev-counters",
	.help = "The counters that 'counters --netdev' adds",
	.fields = netdev_fields,
	.extends = &counters_object,
	.shows = NETDEV_COUNTERS_SHOWN,
	.list = list_netdevs,
	.captured = CAPTURED_ALWAYS,
};

const struct object all_counters_object = {
	.name = "all-counters",
	.help = "Every counter of every port, with those of its interface",
	.fields = netdev_fields,
	.extends = &counters_object,
	.shows = NETDEV_COUNTERS_SHOWN,
	.list = list_counters,
};
