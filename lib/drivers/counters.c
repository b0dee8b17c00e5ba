// SPDX-License-Identifier: MIT
#include "drivers/counters.h"

#include <ctype.h>
#include <fnmatch.h>
#include <limits.h>
#include <stdio.h>

/*
 * Sysfs does not always report whether the data and packet counters have 32 or 64 bits, but a
 * 64-bit counter is very unlikely to be sampled at exactly 2^32 - 1.
 */
static const struct counter_kind standard_counters[] = {
	{ "port_rcv_data", RCV_BYTES, .bits = 32, .words = true, .extended = true },
	{ "port_xmit_data", XMIT_BYTES, .bits = 32, .words = true, .extended = true },
	{ "port_rcv_packets", RCV_PACKETS, .bits = 32, .extended = true },
	{ "port_xmit_packets", XMIT_PACKETS, .bits = 32, .extended = true },
	{ "*_packets", .unit = UNIT_PACKETS, .extended = true },
	{ "port_xmit_wait", MEANS_XMIT_WAIT, UNIT_TICKS, .bits = 32 },
	{ "symbol_error", MEANS_PHYSICAL_ERROR, .bits = 16 },
	{ "port_rcv_errors", MEANS_CORRUPT_PACKET, UNIT_PACKETS, .bits = 16 },
	{ "port_rcv_remote_physical_errors", MEANS_CORRUPT_PACKET, UNIT_PACKETS, .bits = 16 },
	{ "port_rcv_switch_relay_errors", MEANS_DISCARD, UNIT_PACKETS, .bits = 16 },
	{ "port_xmit_discards", MEANS_DISCARD, UNIT_PACKETS, .bits = 16 },
	{ "VL15_dropped", MEANS_DISCARD, UNIT_PACKETS, .bits = 16 },
	{ "link_error_recovery", MEANS_PHYSICAL_ERROR, .bits = 8 },
	{ "link_downed", MEANS_LINK_DOWN, .bits = 8 },
	{ "port_*_constraint_errors", MEANS_CONSTRAINT, UNIT_PACKETS, .bits = 8 },
	{ "local_link_integrity_errors", MEANS_PHYSICAL_ERROR, .bits = 4 },
	{ "excessive_buffer_overrun_errors", MEANS_DISCARD, .bits = 4 },
	{},
};

/* For names in no table. No row is traffic, because a false match would double the totals. */
static const struct counter_kind fallback_patterns[] = {
	{ "*flush*", MEANS_FLUSH, .priority = 7 },
	{ "*_err", MEANS_ERROR, .priority = 6 },
	{ "*_err_*", MEANS_ERROR, .priority = 6 },
	{ "*error*", MEANS_ERROR, .priority = 6 },
	{ "*discard*", MEANS_DISCARD, .priority = 5 },
	{ "*drop*", MEANS_DISCARD, .priority = 5 },
	{ "*exceed*", MEANS_ERROR, .priority = 4 },
	{ "*naks_rcvd", MEANS_ERROR, .priority = 4 },
	{ "out_of_*", MEANS_ERROR, .priority = 4 },
	{ "dup*_req*", MEANS_DUPLICATE, .priority = 3 },
	{ "*bytes*", .unit = UNIT_BYTES, .priority = 2 },
	{ "*octets*", .unit = UNIT_BYTES, .priority = 2 },
	{ "*pkt*", .unit = UNIT_PACKETS, .priority = 1 },
	{ "*packets*", .unit = UNIT_PACKETS, .priority = 1 },
	{},
};

/* How many characters the pattern fixes, doubled. A pattern without a star gets one more. */
static size_t compute_specificity(const char *pattern)
{
	size_t score = !strchr(pattern, '*');

	for (; *pattern; pattern++) {
		score += *pattern == '*' ? 0 : 2;
		if (*pattern == '[')
			pattern = strchr(pattern, ']');
	}
	return score;
}

/* strcmp() breaks ties, so that the result is independent of the row order. */
static bool has_precedence(const struct counter_kind *a, const struct counter_kind *b)
{
	int rank = COMPARE(a->priority, b->priority);

	if (!rank)
		rank = COMPARE(compute_specificity(a->pattern), compute_specificity(b->pattern));
	return rank ? rank > 0 : strcmp(a->pattern, b->pattern) < 0;
}

/* Whether @name starts with the letters and underscores that start @pattern, in either case. */
static bool has_literal_prefix(const char *pattern, const char *name)
{
	for (; *pattern == '_' || isalpha((unsigned char)*pattern); pattern++, name++)
		if (tolower((unsigned char)*pattern) != tolower((unsigned char)*name))
			return false;
	return true;
}

/* Returns @best, or the row of the table that matches @name better. */
static const struct counter_kind *find_best_match(const struct counter_kind *row, const char *name,
						  const struct counter_kind *best)
{
	for (; row && row->pattern; row++) {
		/* Most rows fail this test, which is much cheaper than fnmatch(). */
		if (!has_literal_prefix(row->pattern, name))
			continue;
		if (!fnmatch(row->pattern, name, FNM_CASEFOLD) &&
		    (!best->pattern || has_precedence(row, best)))
			best = row;
	}
	return best;
}

static const struct counter_kind default_kind;

const struct counter_kind *find_standard_counter_kind(const struct driver *driver, const char *name)
{
	const struct counter_kind *kind =
		find_best_match(driver->standard_counters, name, &default_kind);

	return kind->pattern ? kind : find_best_match(standard_counters, name, kind);
}

const struct counter_kind *driver_find_counter_kind(const struct driver *driver, const char *name)
{
	const struct counter_kind *kind;
	char base_name[NAME_MAX + 1];

	/* A name can end in its width, as in ",32". */
	snprintf(base_name, sizeof(base_name), "%.*s", (int)strcspn(name, ","), name);
	kind = find_best_match(driver->counters, base_name, &default_kind);
	/* A driver without counters is most often an unidentified one, so try every table. */
	for (size_t i = 0; !driver->counters && driver_at(i); i++)
		kind = find_best_match(driver_at(i)->counters, base_name, kind);
	return kind->pattern ? kind : find_best_match(fallback_patterns, base_name, kind);
}

const struct counter_kind *find_netdev_counter_kind(const struct driver *driver, const char *name)
{
	const struct counter_kind *kind =
		find_best_match(driver->netdev_counters, name, &default_kind);

	/* A software device runs on any vendor's interface. */
	for (size_t i = 0; !driver->netdev_counters && driver_at(i); i++)
		kind = find_best_match(driver_at(i)->netdev_counters, name, kind);
	return kind->pattern ? kind : nullptr;
}

int counter_get_priority(const struct counter_kind *kind, const char *name)
{
	const char *digit = strstr(kind->pattern, "[0-7]");

	return digit ? name[digit - kind->pattern] - '0' : NO_PRIORITY;
}
