// SPDX-License-Identifier: MIT
/* The "compare" listing: a row for each fact on which hosts disagree. */
#include "base/cleanup.h"
#include "base/diag_dedup.h"
#include "base/suggest.h"
#include "listing/hosts/each_host.h"
#include "views/compare/internal.h"

#define OF_ROW(member) MEMBER(struct fleet_difference, member)

static const struct field fields[] = {
	{ "hosts", "The hosts that have the odd value, folded; as a filter, any one of them", TEXT,
	  OF_ROW(hosts), .alias = "host", .also = "host-names" },
	{ "about", "The devices or ports, the job or program, 'shell' or 'host'", TEXT,
	  OF_ROW(about), HIGH_PRIORITY },
	{ "fact", "What was compared", TEXT, HIGH_PRIORITY },
	{ "item", "Which counter, or the PCI address of a device whose name another has", TEXT,
	  OF_ROW(item) },
	{ "usual",
	  "What most hosts have, or the median of a counter; absent if shared or undecided", TEXT,
	  OF_ROW(majority), HIGH_PRIORITY },
	{ "odd", "What these hosts have", TEXT, OF_ROW(outlier_value), HIGH_PRIORITY },
	{ "kind", "Whether it differs, is shared though it must differ, or is a high count",
	  ENUM(compare_kinds), LOW_PRIORITY },
	{ "odd-count", "How many hosts have the odd value", NUMBER, LOW_PRIORITY },
	{ "usual-count", "How many hosts have the usual value, if the kind is 'differs'", NUMBER,
	  LOW_PRIORITY },
	{ "host-names", "The hosts one by one", LIST_OF(TYPE_TEXT), EXTRA },
	{ "devs", "The devices one by one", LIST_OF(TYPE_TEXT), .alias = "dev", EXTRA },
	{ "code", "Stable name of the difference, such as fw-differs or device-missing", TEXT,
	  OF_ROW(code), EXTRA },
	{},
};

static const struct cache_kind fleet_kind = { sizeof(struct fleet) };

static int check_fact_name(const char *name, struct diag *diag)
{
	struct suggestion suggestion = { .typed = name };

	if (find_property(name))
		return 0;
	FOR_EACH_PROPERTY_SOURCE(source)
		suggest_offer(&suggestion, source->property.name);
	return diag_usage(diag, "'%s' is not a fact that is compared%s", name,
			  suggest_get_hint(&suggestion, "; see rdmatool-compare(8)"));
}

static int add_host(struct listing *listing)
{
	return fleet_observe(cache_get(&listing->state, &fleet_kind), listing);
}

/* The majority depends on all hosts, so the filters choose among the rows alone. */
static int find_differences(struct listing *listing, struct fleet *fleet, struct buf *differences)
{
	const struct compare_result *result = listing->results.compare;
	struct diag_dedup dedup = {};
	int err;

	diag_dedup_begin(&dedup, listing->diag);
	err = listing_each_host_unfiltered(listing, add_host);
	diag_dedup_end(&dedup);
	if (err || fleet_has_failed(fleet))
		return err ?: diag_no_memory(listing->diag);
	if (fleet_count_hosts(fleet) < 2)
		diag_report(listing->diag, DIAG_INCOMPLETE,
			    "only one host could be read, so nothing was compared");
	fleet_match_devices(fleet,
			    (struct matching_properties){ .presence = find_property("device"),
							  .name = find_property("name"),
							  .order = find_property("order") });
	fleet_find_outliers(fleet);
	fleet_summarise(fleet, differences);
	if (result) {
		*result->hosts = fleet_count_hosts(fleet);
		*result->differences = BUF_COUNT(differences, struct fleet_difference);
	}
	return fleet_has_failed(fleet) || differences->failed ? diag_no_memory(listing->diag) : 0;
}

static int emit_difference(struct listing *listing, const struct fleet_difference *difference)
{
	struct row *row = &listing->row;

	row->item = difference;
	row_put(row, "fact", value_from_text(difference->property->name));
	row_put(row, "kind", value_from_number(difference->property->kind));
	row_put(row, "odd-count", value_from_number(difference->host_names.length));
	if (difference->majority_count)
		row_put(row, "usual-count", value_from_number(difference->majority_count));
	row_put(row, "host-names", difference->host_names);
	row_put(row, "devs", difference->devices);
	return listing_emit(listing);
}

static int list_differences(struct listing *listing)
{
	struct fleet *fleet = cache_get(&listing->state, &fleet_kind);
	CLEANUP(buf_free) struct buf differences = {};
	int err = listing_check_values(listing, "fact", check_fact_name);

	if (err || !fleet)
		return err ?: diag_no_memory(listing->diag);
	if (!listing->hosts->several)
		return diag_usage(listing->diag,
				  "'compare' needs two or more captures, or a directory of them");
	err = find_differences(listing, fleet, &differences);
	for (size_t i = 0; !err && i < BUF_COUNT(&differences, struct fleet_difference); i++)
		err = emit_difference(listing,
				      &BUF_ITEMS(&differences, struct fleet_difference)[i]);
	fleet_free(fleet);
	return err;
}

const struct object compare_object = {
	.name = "compare",
	.help = "Which hosts differ from the others, and in what",
	.fields = fields,
	.list = list_differences,
	.host_independent = true,
};
