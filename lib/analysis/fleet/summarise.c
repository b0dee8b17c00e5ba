// SPDX-License-Identifier: MIT
/* Folds outliers into rows: first the devices of each host, and then the hosts with equal rows. */
#include <ctype.h>
#include <stdlib.h>

#include "analysis/fleet/fleet.h"
#include "base/fold.h"

/* Orders interned texts, which brings equal ones together. */
#define COMPARE_ADDRESSES(a, b) COMPARE((uintptr_t)(a), (uintptr_t)(b))

#define TEXTS(buf) BUF_ITEMS(buf, const char *)
#define TEXT_COUNT(buf) BUF_COUNT(buf, const char *)

const struct name compare_kinds[] = {
	{ COMPARE_DIFFERS, "differs" },
	{ COMPARE_SHARED, "shared" },
	{ COMPARE_HIGH, "high" },
	{},
};

/* The lists that make up one row, each of char pointers. */
struct row_parts {
	struct buf abouts, devices, hosts, majorities, values;
};

static void add_text(struct buf *texts, const char *text)
{
	if (text)
		buf_add(texts, &text, sizeof(text));
}

static struct buf *sort_unique(struct buf *texts)
{
	size_t unique_count = 0;

	if (texts->length)
		qsort(texts->data, TEXT_COUNT(texts), sizeof(const char *),
		      compare_texts_naturally);
	for (size_t i = 0; i < TEXT_COUNT(texts); i++)
		if (!unique_count || TEXTS(texts)[i] != TEXTS(texts)[unique_count - 1])
			TEXTS(texts)[unique_count++] = TEXTS(texts)[i];
	texts->length = unique_count * sizeof(const char *);
	return texts;
}

/* Empties @texts, as gather_list() does. Both give nothing if @texts was empty. */
static const char *gather_text(struct fleet *fleet, struct buf *texts, enum gathering_form form)
{
	size_t count = TEXT_COUNT(form >= GATHER_SET ? sort_unique(texts) : texts);

	texts->length = 0;
	if (!count || count == 1 || form == GATHER_NONE)
		return count ? *TEXTS(texts) : nullptr;
	if (form == GATHER_NAMES)
		fold_names(&fleet->scratch, TEXTS(texts), count);
	if (form == GATHER_RANGE)
		buf_printf(&fleet->scratch, "%s-%s", TEXTS(texts)[0], TEXTS(texts)[count - 1]);
	for (size_t i = 0; (form == GATHER_LIST || form == GATHER_SET) && i < count; i++)
		buf_printf(&fleet->scratch, "%s%s", i ? " " : "", TEXTS(texts)[i]);
	return fleet_intern_scratch(fleet);
}

static struct value gather_list(struct fleet *fleet, struct buf *texts)
{
	size_t count = TEXT_COUNT(sort_unique(texts));
	struct value *items =
		count ? arena_alloc(&fleet->topology.arena, count * sizeof(*items)) : nullptr;

	for (size_t i = 0; items && i < count; i++)
		items[i] = value_from_text(TEXTS(texts)[i]);
	texts->length = 0;
	return items ? (struct value){ TYPE_LIST, .length = (uint32_t)count, .items = items } :
		       (struct value){};
}

/* A row starts as one host's, unless it is about what hosts share or is undecided. */
static int compare_row_keys(const struct outlier *a, const struct outlier *b)
{
	const struct fleet_property *property = a->property;
	int order = COMPARE_ADDRESSES(property, b->property)	?:
			    COMPARE_ADDRESSES(a->item, b->item) ?:
			    COMPARE_ADDRESSES(a->among, b->among);

	order = order ?: COMPARE(a->undecided, b->undecided);
	if (!order && a->undecided)
		return COMPARE_ADDRESSES(a->text, b->text);
	if (!order && property->kind != COMPARE_SHARED)
		order = COMPARE(a->host->index, b->host->index);
	if (order || property->gather)
		return order;
	return COMPARE_ADDRESSES(a->text, b->text) ?: COMPARE_ADDRESSES(a->majority, b->majority);
}

static int compare_outliers(const void *first, const void *second)
{
	const struct outlier *a = first, *b = second;

	return compare_row_keys(a, b) ?: strverscmp(a->about ?: "", b->about ?: "");
}

void fleet_property_format_code(struct buf *out, const struct fleet_property *property)
{
	for (const char *at = property->name; *at; at++)
		buf_add_char(out, *at == '_' ? '-' : (char)tolower((unsigned char)*at));
	buf_printf(out, "-%s", name_find_by_value(compare_kinds, property->kind)->name);
}

static const char *format_code(struct fleet *fleet, const struct fleet_property *property)
{
	fleet_property_format_code(&fleet->scratch, property);
	return fleet_intern_scratch(fleet);
}

static struct fleet_difference fold_devices(struct fleet *fleet, struct row_parts *parts,
					    const struct outlier *outliers, size_t count)
{
	const struct fleet_property *property = outliers->property;
	struct fleet_difference row = { property,
					.code = outliers->code ?: format_code(fleet, property),
					.item = outliers->item,
					.majority_count = outliers->majority_count };

	for (const struct outlier *outlier = outliers; outlier < outliers + count; outlier++) {
		add_text(&parts->abouts, outlier->about);
		add_text(&parts->devices, outlier->device_name);
		add_text(&parts->hosts, fleet_intern(fleet, outlier->host->name));
		add_text(&parts->majorities, outlier->majority);
		add_text(&parts->values, outlier->text);
		if (outlier->majority_count < row.majority_count)
			row.majority_count = outlier->majority_count;
	}
	row.about = gather_text(fleet, sort_unique(&parts->abouts), GATHER_NAMES) ?:
			    fleet_intern(fleet, "host");
	row.majority = gather_text(fleet, &parts->majorities, property->gather);
	row.outlier_value = gather_text(fleet, &parts->values,
					outliers->undecided ? GATHER_NONE : property->gather);
	row.devices = gather_list(fleet, &parts->devices);
	row.host_names = gather_list(fleet, &parts->hosts);
	return row;
}

static int compare_contents(const void *first, const void *second)
{
	const struct fleet_difference *a = first, *b = second;
	const char *const pairs[][2] = { { a->item, b->item },
					 { a->about, b->about },
					 { a->outlier_value, b->outlier_value },
					 { a->majority, b->majority } };
	int order = COMPARE_ADDRESSES(a->property, b->property);

	for (size_t i = 0; !order && i < ARRAY_SIZE(pairs); i++)
		order = strverscmp(pairs[i][0] ?: "", pairs[i][1] ?: "");
	/* A LID may be shared on each of two subnets, and those are two rows. */
	if (!order && a->property->kind == COMPARE_SHARED)
		order = value_compare(&a->host_names, &b->host_names);
	return order;
}

static struct fleet_difference fold_hosts(struct fleet *fleet, struct buf *hosts,
					  const struct fleet_difference *equal_rows, size_t count)
{
	struct fleet_difference row = *equal_rows;

	for (size_t i = 0; i < count; i++) {
		for (uint32_t j = 0; j < equal_rows[i].host_names.length; j++)
			add_text(hosts, equal_rows[i].host_names.items[j].text);
		if (equal_rows[i].majority_count < row.majority_count)
			row.majority_count = equal_rows[i].majority_count;
	}
	row.host_names = gather_list(fleet, hosts);
	for (uint32_t i = 0; i < row.host_names.length; i++)
		add_text(hosts, row.host_names.items[i].text);
	row.hosts = gather_text(fleet, hosts, GATHER_NAMES);
	return row;
}

static int compare_rarity(const void *first, const void *second)
{
	const struct fleet_difference *a = first, *b = second;

	return COMPARE(a->host_names.length, b->host_names.length)   ?:
		       value_compare(&a->host_names, &b->host_names) ?:
								       compare_contents(a, b);
}

static void fold_equal_rows(struct fleet *fleet, struct buf *hosts, struct buf *differences)
{
	struct fleet_difference *rows = BUF_ITEMS(differences, struct fleet_difference);
	size_t count = BUF_COUNT(differences, struct fleet_difference), unique_count = 0;

	if (!count)
		return;
	qsort(rows, count, sizeof(*rows), compare_contents);
	for (size_t first = 0, end; first < count; first = end) {
		for (end = first + 1; end < count && !compare_contents(&rows[first], &rows[end]);)
			end++;
		rows[unique_count++] = fold_hosts(fleet, hosts, rows + first, end - first);
	}
	qsort(rows, unique_count, sizeof(*rows), compare_rarity);
	differences->length = unique_count * sizeof(*rows);
}

void fleet_summarise(struct fleet *fleet, struct buf *differences)
{
	struct outlier *all = BUF_ITEMS(&fleet->outliers, struct outlier);
	size_t count = BUF_COUNT(&fleet->outliers, struct outlier);
	struct row_parts parts = {};
	struct buf *const lists[] = { &parts.abouts, &parts.devices, &parts.hosts,
				      &parts.majorities, &parts.values };

	if (count)
		qsort(all, count, sizeof(*all), compare_outliers);
	for (size_t first = 0, end; first < count; first = end) {
		struct fleet_difference row;

		for (end = first + 1; end < count && !compare_row_keys(&all[first], &all[end]);)
			end++;
		row = fold_devices(fleet, &parts, all + first, end - first);
		buf_add(differences, &row, sizeof(row));
	}
	fold_equal_rows(fleet, &parts.hosts, differences);
	for (size_t i = 0; i < ARRAY_SIZE(lists); i++) {
		fleet->failed |= lists[i]->failed;
		buf_free(lists[i]);
	}
}
