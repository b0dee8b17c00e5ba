// SPDX-License-Identifier: MIT
/* The rules for pause storms. */
#include <sys/param.h>

#include "analysis/hardware/lossless.h"
#include "base/cleanup.h"
#include "base/clock.h"

/* Congestion pauses a port briefly. A port that is paused this much of the time is stalled. */
static constexpr unsigned int STORM_PERCENT = 50;
static constexpr double MICROSECONDS_PER_SECOND = 1e6;
static constexpr double PAUSE_BIT_TIMES_MAX = 65535.0 * 512; /* That one frame can request. */

static bool is_pause_time(const struct netdev_counter *counter)
{
	return counter->kind->meaning == MEANS_PAUSE_TIME_SENT ||
	       counter->kind->meaning == MEANS_PAUSE_TIME_RECEIVED;
}

static bool measures_pauses(const struct netdev_counters *counters,
			    const struct netdev_counter *counter)
{
	return counters->set == NETDEV_PAUSE_FRAMES || is_pause_time(counter);
}

bool pause_has_occurred(const struct netdev_counters *counters)
{
	for (const struct netdev_counter *counter = counters->first; counter;
	     counter = counter->next)
		if (measures_pauses(counters, counter) && counter->value)
			return true;
	return false;
}

/* NOLINTBEGIN(bugprone-macro-parentheses): not an expression. */
#define FOR_EACH_RESAMPLED_COUNTER(counter, samples)                                               \
	for (const struct netdev_counter *counter = (samples)->second ? (samples)->second->first : \
									nullptr;                   \
	     counter; counter = counter->next)
/* NOLINTEND(bugprone-macro-parentheses) */

/* The increase per second of @counter, which belongs to the second sample. */
static double get_rate(const struct pause_samples *samples, const struct netdev_counter *counter)
{
	const struct netdev_counters *first = samples->first, *second = samples->second;

	for (const struct netdev_counter *before = first->first; before; before = before->next)
		if (!strcmp(before->name, counter->name) && before->value <= counter->value &&
		    first->time < second->time)
			return (double)(counter->value - before->value) * SECOND /
			       (double)(second->time - first->time);
	return 0;
}

static double find_max_rate(const struct pause_samples *samples,
			    const struct netdev_counter **ret_counter)
{
	double max_rate = 0;

	*ret_counter = nullptr;
	FOR_EACH_RESAMPLED_COUNTER(counter, samples) {
		if (measures_pauses(samples->first, counter) &&
		    get_rate(samples, counter) > max_rate) {
			max_rate = get_rate(samples, counter);
			*ret_counter = counter;
		}
	}
	return max_rate;
}

bool pause_evaluate_frames(const struct pause_samples *samples, struct findings *findings)
{
	const struct netdev_counter *fastest;
	double rate = find_max_rate(samples, &fastest);

	if (100 * rate * PAUSE_BIT_TIMES_MAX >= STORM_PERCENT * (double)samples->line_rate)
		return false;
	findings_add(findings, FINDING_PAUSE_FRAMES_OK, suspect_from_port(samples->port),
		     EVIDENCE({ "netdev", value_from_text(samples->netdev) },
			      { "frame-rate", value_from_number((uint64_t)(rate + 0.5)) }));
	return true;
}

/* The watchdog counts since the driver was loaded, so only an increase is a current fault. */
static bool evaluate_watchdog(const struct pause_samples *samples, struct buf *unchanged,
			      struct findings *findings)
{
	bool has_fired = false;

	FOR_EACH_RESAMPLED_COUNTER(counter, samples) {
		struct map_item item = { counter->name, value_from_number(counter->value) };

		if (counter->kind->meaning != MEANS_PAUSE_STORM || !counter->value)
			continue;
		if (get_rate(samples, counter) <= 0) {
			buf_add(unchanged, &item, sizeof(item));
			continue;
		}
		has_fired = true;
		findings_add(findings, FINDING_PAUSE_WATCHDOG, suspect_from_port(samples->port),
			     EVIDENCE({ "netdev", value_from_text(samples->netdev) },
				      { "counter", value_from_text(item.key) },
				      { "value", item.value }));
	}
	findings->items.failed |= unchanged->failed;
	return has_fired;
}

void pause_evaluate_time(const struct pause_samples *samples, struct findings *findings)
{
	CLEANUP(buf_free) struct buf unchanged = {};
	bool watchdog_fired = evaluate_watchdog(samples, &unchanged, findings), has_time = false;
	const struct netdev_counter *fastest;
	double rate = find_max_rate(samples, &fastest);
	unsigned int percent = (unsigned int)MIN(100 * rate / MICROSECONDS_PER_SECOND, 100);
	enum finding_code code = FINDING_PAUSE_TIME_OK;
	struct value priority = {};

	for (const struct netdev_counter *counter = samples->first->first; counter;
	     counter = counter->next)
		has_time |= is_pause_time(counter);
	if (fastest && percent >= STORM_PERCENT)
		code = fastest->kind->meaning == MEANS_PAUSE_TIME_SENT ?
			       FINDING_PAUSE_STORM_SENT :
			       FINDING_PAUSE_STORM_RECEIVED;
	else if (watchdog_fired || !has_time)
		return;
	if (fastest && fastest->priority != NO_PRIORITY)
		priority = value_from_number(fastest->priority);
	findings_add(findings, code, suspect_from_port(samples->port),
		     EVIDENCE({ "netdev", value_from_text(samples->netdev) },
			      { "percent", value_from_number(percent) }, { "priority", priority },
			      { "has-priority", value_from_bool(priority.type) },
			      { "unchanged-watchdogs",
				{ .type = unchanged.length ? TYPE_MAP : TYPE_ABSENT,
				  .length = BUF_COUNT(&unchanged, struct map_item),
				  .entries = BUF_ITEMS(&unchanged, struct map_item) } }));
}
