// SPDX-License-Identifier: MIT
#include "analysis/counter_checks.h"

#include <inttypes.h>

#include "base/cleanup.h"
#include "base/clock.h"

/* The counters that one finding is about. Zeroed is empty. */
struct counter_summary {
	struct buf text;
	struct buf counts; /* Of struct map_item. */
};

static void free_summary(struct counter_summary *summary)
{
	buf_free(&summary->text);
	buf_free(&summary->counts);
}

/* Adds @counter's count and its name. The caller appends the rest of the text. */
static void add_to_summary(struct counter_summary *summary, const struct sampled_counter *counter)
{
	struct map_item item = { counter->name, value_from_number(counter->count) };

	buf_add(&summary->counts, &item, sizeof(item));
	buf_printf(&summary->text, "%s%s", summary->text.length ? ", " : "", counter->name);
}

static void add_summary_finding(struct findings *findings, enum finding_code code,
				struct suspect suspect, struct counter_summary *summary)
{
	struct value counts = { TYPE_MAP,
				.length = (uint32_t)BUF_COUNT(&summary->counts, struct map_item),
				.entries = BUF_ITEMS(&summary->counts, struct map_item) };

	findings->items.failed |= summary->text.failed || summary->counts.failed;
	if (counts.length)
		findings_add(
			findings, code, suspect,
			EVIDENCE({ "counters", value_from_text(buf_get_string(&summary->text)) },
				 { "counts", counts }));
}

static size_t count_unreadable(const struct counter_set *set)
{
	size_t count = 0;

	for (size_t i = 0; i < set->count; i++)
		count += !set->counters[i].readable;
	return count;
}

void counters_check_saturation(const struct counter_set *set, struct findings *findings)
{
	CLEANUP(free_summary) struct counter_summary saturated = {};

	for (size_t i = 0; i < set->count; i++) {
		if (!set->counters[i].needs_reset)
			continue;
		add_to_summary(&saturated, &set->counters[i]);
		buf_printf(&saturated.text, " at %" PRIu64, set->counters[i].count);
	}
	if (count_unreadable(set) == set->count)
		findings_add(findings, FINDING_COUNTERS_UNREADABLE, set->suspect);
	add_summary_finding(findings, FINDING_COUNTERS_SATURATED, set->suspect, &saturated);
}

static void add_increase(const struct counter_set *set, const struct sampled_counter *counter,
			 struct findings *findings)
{
	enum meaning meaning = counter->meaning;
	bool implicates_link = meaning == MEANS_PHYSICAL_ERROR || meaning == MEANS_CORRUPT_PACKET ||
			       meaning == MEANS_LINK_DOWN;

	findings_add(
		findings, implicates_link ? FINDING_LINK_ERRORS_RISING : FINDING_ERRORS_RISING,
		set->suspect,
		EVIDENCE({ "counter", value_from_text(counter->name) },
			 { "meaning", { TYPE_ENUM, .number = meaning, .names = meaning_names } },
			 { "description", value_from_text(meaning_get_text(meaning)) },
			 { "increase", value_from_number(counter->increase) },
			 { "count", value_from_number(counter->count) },
			 { "seconds", { TYPE_REAL, .real = (double)set->interval / SECOND } }));
}

void counters_check_errors(const struct counter_set *set, struct findings *findings)
{
	CLEANUP(free_summary) struct counter_summary old = {};
	size_t unreadable_count = count_unreadable(set);

	for (size_t i = 0; i < set->count; i++) {
		const struct sampled_counter *counter = &set->counters[i];

		if (counter->increase) {
			add_increase(set, counter, findings);
		} else if (counter->readable && counter->count && !counter->needs_reset) {
			add_to_summary(&old, counter);
			buf_printf(&old.text, " %" PRIu64 " (%s)", counter->count,
				   meaning_get_text(counter->meaning));
		}
	}
	if (unreadable_count)
		findings_add(findings, FINDING_ERROR_COUNTERS_UNREADABLE, set->suspect,
			     EVIDENCE({ "count", value_from_number(unreadable_count) },
				      { "all",
					{ TYPE_BOOL, .number = unreadable_count == set->count } }));
	add_summary_finding(findings,
			    set->interval ? FINDING_ERRORS_CONSTANT : FINDING_ERRORS_SAMPLED_ONCE,
			    set->suspect, &old);
}
