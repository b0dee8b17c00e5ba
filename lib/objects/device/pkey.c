// SPDX-License-Identifier: MIT
/* The "pkey" listing: the entries in use of each port's P_Key table. */
#include "base/cleanup.h"
#include "base/number.h"
#include "listing/getters.h"
#include "objects/objects.h"
#include "source/net/netdev.h"
#include "source/sysfs/gids.h"
#include "source/sysfs/port_tables.h"

static constexpr size_t MEMBERSHIP_BIT = 15;

struct pkey {
	uint32_t index;
	bool readable;
	uint64_t value;
};

static const struct name memberships[] = { { 0, "limited" }, { 1, "full" }, {} };

static bool get_pkey(struct row *row, const struct field *field, struct value *value)
{
	const struct pkey *pkey = row->item;

	value->number = pkey->value >> field->at;
	return pkey->readable;
}

static bool get_ipoib(struct row *row, const struct field *field, struct value *value)
{
	struct host *host = row->listing->host;
	const struct pkey *pkey = row->item;
	const struct ipoib *ipoib;
	CLEANUP(buf_free) struct buf names = {};
	uint64_t guid;

	if (!pkey->readable ||
	    port_read_link_layer(host, row->device, row->port) != LAYER_INFINIBAND ||
	    host_read_ipoib(host, &ipoib) ||
	    (ipoib && !port_read_guid(host, row->device, row->port, &guid)))
		return false;
	for (; ipoib; ipoib = ipoib->next) {
		struct value name = value_from_text(ipoib->name);

		if (ipoib->guid == guid && !((ipoib->pkey ^ pkey->value) & PKEY_PARTITION))
			buf_add(&names, &name, sizeof(name));
	}
	value->items = arena_copy(&row->arena, buf_get_string(&names), names.length);
	value->length = (uint32_t)BUF_COUNT(&names, struct value);
	row->arena.failed |= names.failed;
	return value->items;
}

static const struct field fields[] = {
	LINK_FIELDS,
	{ "index", "Index in the port's P_Key table", NUMBER, MEMBER(struct pkey, index) },
	{ "pkey", "The P_Key; its filter ignores the membership bit", NUMBER, .style = STYLE_HEX,
	  .get = get_pkey, .mask = PKEY_PARTITION },
	{ "membership", "Two limited members cannot communicate with each other", ENUM(memberships),
	  .get = get_pkey, .at = MEMBERSHIP_BIT },
	{ "ipoib", "This namespace's IPoIB interfaces in the partition", LIST_OF(TYPE_TEXT),
	  .get = get_ipoib },
	{},
};

static int list_port(struct listing *listing)
{
	struct row *row = &listing->row;
	CLEANUP(arena_free) struct arena arena = {};
	struct port_table slots;
	uint64_t index = 0;
	bool single_index =
		listing_get_single_value(listing, row_find_field(row, "index"), &index) &&
		index <= UINT32_MAX;
	int err = host_read_port_table(listing->host, row->device, row->port, "pkeys",
				       single_index ? (int64_t)index : SLOT_ANY, &arena, &slots);

	for (size_t i = 0; !err && i < slots.count; i++) {
		const struct slot *slot = &slots.items[i];
		struct pkey pkey = { .index = slot->index };

		pkey.readable = slot->text && !number_parse(slot->text, UINT16_MAX, &pkey.value);
		row->item = &pkey;
		if (!pkey.readable || pkey.value & PKEY_PARTITION)
			err = listing_emit(listing);
		row->item = nullptr;
	}
	return err;
}

const struct object pkey_object = {
	.name = "pkey",
	.help = "Partitions that ports are members of",
	.fields = fields,
	.list_port = list_port,
	.captured = CAPTURED_ALWAYS,
};
