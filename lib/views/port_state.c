// SPDX-License-Identifier: MIT
#include "views/port_state.h"

#include <stdlib.h>

#include "drivers/counters.h"
#include "listing/query/query.h"
#include "objects/objects.h"

#define ENTRIES(entries) BUF_ITEMS(&(entries)->all, struct port_entry)
#define ENTRY_COUNT(entries) BUF_COUNT(&(entries)->all, struct port_entry)

static bool format_gid(struct buf *item, struct row *row)
{
	const struct value *address = row_get(row, "addr");

	value_format(item, address->type ? address : row_get(row, "gid"));
	for (const char *const *part = (const char *const[]){ "version", "netdev", nullptr }; *part;
	     part++) {
		buf_add_string(item, row_get(row, *part)->type ? " " : "");
		value_format(item, row_get(row, *part));
	}
	/* A GID that is removed while it is read has lost its attributes. */
	return row_get(row, "gid")->type && (!address->type || row_get(row, "version")->type);
}

static bool format_pkey(struct buf *item, struct row *row)
{
	const struct value *pkey = row_get(row, "pkey");

	buf_add_string(item, "0x");
	buf_add_hex(item, pkey->number & PKEY_PARTITION, 1);
	return pkey->type;
}

static bool format_counter(struct buf *item, struct row *row)
{
	value_format(item, row_get(row, "counter"));
	return row_get(row, "errors")->type;
}

const struct port_property state_property = { &link_object, .word = "state" };
const struct port_property physical_property = { &link_object, .word = "physical_state" };
const struct port_property netdev_property = { &link_object, .number = "netdev_index",
					       .word = "netdev" };
const struct port_property mtu_property = { &port_object, .word = "mtu" };
const struct port_property active_mtu_property = { &port_object, .word = "active-mtu" };
const struct port_property gid_property = { &gid_object, .name = format_gid, .number = "index" };
const struct port_property pkey_property = { &pkey_object, .name = format_pkey, .number = "index",
					     .word = "membership" };
const struct port_property error_property = {
	&counters_object, { "errors", "0-" }, format_counter, "errors"
};

struct port_reader {
	struct port_entries *entries;
	const struct port_property *property;
	struct buf text;
};

static struct value pop_text(struct port_reader *reader)
{
	const char *text = arena_string(&reader->entries->arena, buf_get_string(&reader->text));

	reader->text.length = 0;
	return value_from_text(text);
}

static int add_entry(struct row *row, void *data)
{
	struct port_reader *reader = data;
	const struct port_property *property = reader->property;
	struct port_entries *entries = reader->entries;
	struct port_entry entry = { .port = *row_get(row, "port") };
	bool readable = !property->name || property->name(&reader->text, row);

	entry.item = property->name ? pop_text(reader) : value_from_text(property->word);
	if (property->number)
		entry.number = *row_get(row, property->number);
	if (property->word && row_get(row, property->word)->type) {
		value_format(&reader->text, row_get(row, property->word));
		entry.word = pop_text(reader);
	}
	entries->partial |= !readable;
	if (readable)
		buf_add(&entries->all, &entry, sizeof(entry));
	if (entries->all.failed || reader->text.failed || entries->arena.failed)
		return diag_no_memory(row->listing->diag);
	return 0;
}

static int compare_items(const struct port_entry *a, const struct port_entry *b)
{
	int order = value_compare(&a->port, &b->port);

	return order ?: value_compare(&a->item, &b->item);
}

static int compare_entries(const void *first, const void *second)
{
	const struct port_entry *a = first, *b = second;
	int order = compare_items(a, b);

	if (!order)
		order = value_compare(&a->number, &b->number);
	return order ?: value_compare(&a->word, &b->word);
}

int port_entries_read(struct port_entries *entries, struct host *host, const struct device *device,
		      const struct port_property *property)
{
	struct port_reader reader = { entries, property };
	unsigned long missing = host->diag->missing;
	struct query *query;
	int err = query_new(&query, host, property->object);

	if (!err)
		err = query_where_device(query, device, PORT_ANY);
	if (!err && property->only[0])
		err = query_where(query, property->only[0], property->only[1]);
	if (!err)
		err = query_each(query, add_entry, &reader);
	query_free(query);
	buf_free(&reader.text);
	entries->partial |= err || host->diag->missing != missing;
	if (ENTRY_COUNT(entries))
		qsort(ENTRIES(entries), ENTRY_COUNT(entries), sizeof(struct port_entry),
		      compare_entries);
	return err;
}

void port_entries_free(struct port_entries *entries)
{
	buf_free(&entries->all);
	arena_free(&entries->arena);
	entries->partial = false;
}

/* Skips entries that @other has too, since a GID or a P_Key can be at several indexes. */
static const struct port_entry *find_next_changed(const struct port_entries *side,
						  const struct port_entries *other, size_t *index)
{
	for (; *index < ENTRY_COUNT(side); ++*index)
		if (!ENTRY_COUNT(other) ||
		    !bsearch(&ENTRIES(side)[*index], ENTRIES(other), ENTRY_COUNT(other),
			     sizeof(struct port_entry), compare_entries))
			return &ENTRIES(side)[*index];
	return nullptr;
}

int port_entries_compare(const struct port_entries *before, const struct port_entries *after,
			 port_change_fn *changed, void *data)
{
	size_t index[SIDES] = {};
	int err = 0;

	while (!err) {
		const struct port_entry *old = find_next_changed(before, after, &index[OLD]);
		const struct port_entry *new = find_next_changed(after, before, &index[NEW]);
		int order = old && new ? compare_items(old, new) : COMPARE(!old, !new);

		if (!old && !new)
			break;
		index[OLD] += order <= 0;
		index[NEW] += order >= 0;
		if (!order || !(before->partial || after->partial))
			err = changed(order <= 0 ? old : nullptr, order >= 0 ? new : nullptr, data);
	}
	return err;
}
