// SPDX-License-Identifier: MIT
/* The kernel's pools of MRs for fast registration. */
#include <inttypes.h>

#include "listing/getters.h"
#include "source/nldev/frmr_pools.h"

/* row->item is the attributes of the pool's key. */
static bool get_key_part(struct row *row, const struct field *field, struct value *value)
{
	return attrs_get_number(row->item, field->at, &value->number);
}

#define KEY_PART(name) NUMBER, .get = get_key_part, .at = NLDEV_FRMR_POOL_KEY_##name, DETAIL

static bool get_key(struct row *row, const struct field *field, struct value *value)
{
	const char *key = arena_printf(
		&row->arena, "%" PRIx64 ":%" PRIx64 ":%" PRIx64 ":%" PRIx64,
		row_get(row, "vendor_key")->number, row_get(row, "num_dma_blocks")->number,
		row_get(row, "access_flags")->number, row_get(row, "ats")->number);

	return row->item && value_set_text(value, key);
}

static const struct field fields[] = {
	DEVICE_FIELDS(),
	{ "key", "Vendor key, DMA blocks, access flags and ATS, in hex", TEXT, .get = get_key },
	{ "ats", "Whether its MRs use PCI address translation", KEY_PART(ATS) },
	{ "access_flags", "Access flags of its MRs", KEY_PART(ACCESS_FLAGS) },
	{ "vendor_key", "The driver's part of the key", KEY_PART(VENDOR_KEY) },
	{ "num_dma_blocks", "DMA blocks that each MR can map", KEY_PART(NUM_DMA_BLOCKS) },
	{ "kernel_vendor_key", "The driver's part of the key of a pool for the kernel",
	  KEY_PART(KERNEL_VENDOR_KEY) },
	{ "queue", "MRs that are ready for use", NUMBER, ATTR(FRMR_POOL_QUEUE_HANDLES) },
	{ "in_use", "MRs that are in use", NUMBER, ATTR(FRMR_POOL_IN_USE) },
	{ "max_in_use", "Most MRs that were in use at once", NUMBER, ATTR(FRMR_POOL_MAX_IN_USE) },
	{ "pinned", "MRs that aging never frees", NUMBER, ATTR(FRMR_POOL_PINNED_HANDLES) },
	{},
};

static int emit_pool(const struct attrs *pool, void *data)
{
	const struct nlattr *nest = attrs_get(pool, NLDEV_FRMR_POOL_KEY);
	struct listing *listing = data;
	struct attrs key;
	int err;

	attrs_index_nest(&key, nest);
	listing->row.item = nest ? &key : nullptr;
	err = listing_emit_attrs(pool, listing);
	listing->row.item = nullptr;
	return err;
}

static int emit_pool_message(const struct attrs *message, void *data)
{
	struct listing *listing = data;

	return nest_each(attrs_get(message, NLDEV_FRMR_POOLS), NLDEV_FRMR_POOL_ENTRY, emit_pool,
			 listing, listing->diag);
}

static int list_device(struct listing *listing)
{
	int err = query_frmr_pools(listing->host, listing->row.device, emit_pool_message, listing);

	if (err != -EINVAL || listing->halted)
		return err;
	return diag_fail(listing->diag, -EOPNOTSUPP, NO_FRMR_POOLS);
}

static int list_pools(struct listing *listing)
{
	return listing_each_capable_device(listing, list_device);
}

const struct object frmr_pools_object = {
	.name = "frmr_pools",
	.help = "Pools of MRs for fast registration",
	.fields = fields,
	.list = list_pools,
	.as_text = true,
	.captured = CAPTURED_ALWAYS,
};
