// SPDX-License-Identifier: MIT
/* Which fields of the raw contexts of QPs, CQs, MRs and SRQs differ between two hosts. */
#include <inttypes.h>

#include "base/cleanup.h"
#include "drivers/raw/decode.h"
#include "listing/query/query.h"
#include "objects/objects.h"
#include "views/diff/internal.h"

/* A context without a layout is compared in words of this many bytes. */
static constexpr size_t WORD_SIZE = 4;

static const struct raw_kind {
	enum resource_kind kind;
	enum context_kind context;
	const struct object *object;
	const char *id_field;
} raw_kinds[] = {
	{ KIND_QP, CONTEXT_QP, &qp_raw_object, "lqpn" },
	{ KIND_CQ, CONTEXT_CQ, &cq_raw_object, "cqn" },
	{ KIND_MR, CONTEXT_MR, &mr_raw_object, "mrn" },
	{ KIND_SRQ, CONTEXT_SRQ, &srq_raw_object, "srqn" },
};

static const struct name kinds[] = {
	{ KIND_QP, "qp" }, { KIND_CQ, "cq" }, { KIND_MR, "mr" }, { KIND_SRQ, "srq" }, {},
};

static const struct field fields[] = {
	{ "dev", "RDMA device", TYPE_DEVICE, .get = get_device_name, .json = "ifindex,ifname" },
	DEVICE_ID_FIELDS,
	{ "kind", "Kind of resource", ENUM(kinds), HIGH_PRIORITY },
	{ "id", "Its lqpn, cqn, mrn or srqn", NUMBER, HIGH_PRIORITY },
	{ "pid", "Thread that created it", NUMBER, LOW_PRIORITY },
	{ "comm", "Name of that thread, or the kernel module", TEXT, LOW_PRIORITY },
	{ "item", "Hardware field, or the offset of four bytes that have no name", TEXT,
	  HIGH_PRIORITY },
	{ "was", "Earlier value", TEXT, HIGH_PRIORITY },
	{ "now", "Later value", TEXT, HIGH_PRIORITY },
	{ "before", "Earlier value of a hardware field, as a number", NUMBER, EXTRA },
	{ "after", "Later value of a hardware field, as a number", NUMBER, EXTRA },
	{},
};

struct earlier_context {
	struct value pid, data;
};

/* The comparison of one kind of resource on one device. */
struct context_diff {
	struct comparison *comparison;
	const struct raw_kind *kind;
	struct map earlier;   /* Of struct earlier_context, by id. */
	struct range_set ids; /* The keys of @earlier. */
	struct row *resource; /* The later side's current row. */
};

static int store_context(struct row *row, void *data)
{
	struct context_diff *diff = data;
	struct listing *listing = diff->comparison->listing;
	uint32_t id = (uint32_t)row_get(row, diff->kind->id_field)->number;
	struct earlier_context *context;

	diff->comparison->has_contexts = true;
	if (!listing_accepts(listing, "id", value_from_number(id)) ||
	    !listing_accepts(listing, "pid", *row_get(row, "pid")))
		return 0;
	context = map_add(&diff->earlier, &id, sizeof(id), sizeof(*context), nullptr);
	if (!context || range_set_add(&diff->ids, id, id))
		return diag_no_memory(listing->diag);
	*context = (struct earlier_context){ *row_get(row, "pid"), *row_get(row, "data") };
	return value_copy_to_arena(&context->data, &diff->earlier.arena) ?
		       0 :
		       diag_no_memory(listing->diag);
}

static int emit_item(const struct context_diff *diff, const char *item,
		     const struct value *const values[SIDES])
{
	static const char *const word_fields[] = { "was", "now" };
	static const char *const number_fields[] = { "before", "after" };
	struct listing *listing = diff->comparison->listing;
	struct row *row = &listing->row;

	row->device = diff->comparison->shown_device;
	row_put(row, "kind", value_from_number(diff->kind->kind));
	row_put(row, "id", *row_get(diff->resource, diff->kind->id_field));
	row_put(row, "pid", *row_get(diff->resource, "pid"));
	row_put(row, "comm", value_from_text(row_get_text(diff->resource, "comm")));
	row_put(row, "item", value_from_text(item));
	for (enum side side = OLD; side < SIDES; side++) {
		if (values[side]->type)
			row_put(row, word_fields[side],
				value_from_text(row_format(row, values[side])));
		if (values[side]->type == TYPE_NUMBER)
			row_put(row, number_fields[side], value_from_number(values[side]->number));
	}
	return listing_emit(listing);
}

/* A computed field can be absent on one side. Sets @changed if any field differs. */
static int compare_fields(const struct context_diff *diff, const struct decoded decoded[SIDES],
			  bool *changed)
{
	struct value maps[SIDES];
	int err = 0;

	for (enum side side = OLD; side < SIDES; side++)
		maps[side] = (struct value){ TYPE_MAP, .length = decoded[side].count,
					     .entries = decoded[side].entries };
	for (int side = NEW; side >= OLD; side--) {
		for (uint32_t i = 0; !err && i < maps[side].length; i++) {
			const char *name = maps[side].entries[i].key;
			const struct value *const values[] = { value_get_entry(&maps[OLD], name),
							       value_get_entry(&maps[NEW], name) };

			if ((side == OLD && values[NEW]->type) ||
			    !value_compare(values[OLD], values[NEW]))
				continue;
			*changed = true;
			err = emit_item(diff, name, values);
		}
	}
	return err;
}

static int compare_words(const struct context_diff *diff, const struct value data[SIDES])
{
	int err = 0;

	for (size_t offset = 0; !err && (offset < data[OLD].length || offset < data[NEW].length);
	     offset += WORD_SIZE) {
		struct value words[SIDES] = {};

		for (enum side side = OLD; side < SIDES; side++)
			if (offset < data[side].length)
				words[side] = (struct value){
					TYPE_BYTES, .bytes = data[side].bytes + offset,
					.length =
						(uint32_t)(data[side].length - offset < WORD_SIZE ?
								   data[side].length - offset :
								   WORD_SIZE)
				};
		if (value_compare(&words[OLD], &words[NEW]))
			err = emit_item(diff,
					arena_printf(&diff->resource->arena, "0x%04zx", offset),
					(const struct value *const[]){ &words[OLD], &words[NEW] });
	}
	return err;
}

/* An id that another thread has now belongs to another resource. */
static int compare_context(struct row *row, void *data)
{
	struct context_diff *diff = data;
	uint32_t id = (uint32_t)row_get(row, diff->kind->id_field)->number;
	const struct earlier_context *earlier = map_find(&diff->earlier, &id, sizeof(id));
	struct decoded decoded[SIDES];
	bool changed = false;
	int err = 0;

	if (!earlier || value_compare(&earlier->pid, row_get(row, "pid")) ||
	    !value_compare(&earlier->data, row_get(row, "data")))
		return 0;

	const struct value bytes[SIDES] = { earlier->data, *row_get(row, "data") };

	diff->resource = row;
	for (enum side side = OLD; side < SIDES; side++) {
		struct dump dump = { diff->kind->context, .bytes = bytes[side].bytes,
				     .length = bytes[side].length,
				     .driver = row_get_text(row, "driver"), .row = row };

		if (dump_decode(&dump, &decoded[side], &row->arena))
			return diag_no_memory(diff->comparison->listing->diag);
	}
	/* The listing has reported a firmware error in a dump, whose bytes are no context. */
	if (decoded[OLD].error || decoded[NEW].error)
		return 0;
	if (decoded[OLD].count && decoded[NEW].count)
		err = compare_fields(diff, decoded, &changed);
	return err || changed ? err : compare_words(diff, bytes);
}

/* Each dump costs a firmware command, so the later side gets only the ids of the earlier one. */
static int list_side(struct context_diff *diff, enum side side, const struct device *device)
{
	const struct range *ranges = BUF_ITEMS(&diff->ids.ranges, struct range);
	CLEANUP(buf_free) struct buf ids = {};
	struct query *query;
	int err = query_new(&query, diff->comparison->hosts[side], diff->kind->object);

	for (size_t i = 0; i < BUF_COUNT(&diff->ids.ranges, struct range); i++)
		buf_printf(&ids, "%s%" PRIu32 "-%" PRIu32, i ? "," : "", ranges[i].first,
			   ranges[i].last);
	err = err ?: query_where_device(query, device, PORT_ANY);
	if (!err && side == NEW)
		err = query_where(query, diff->kind->id_field, buf_get_string(&ids));
	err = err ?: query_each(query, side == OLD ? store_context : compare_context, diff);
	query_free(query);
	return err;
}

/* The first kind that fails ends the device's comparison, since the others would fail alike. */
static int compare_contexts(struct comparison *comparison, const device_pair devices)
{
	for (size_t i = 0; devices[OLD] && devices[NEW] && i < ARRAY_SIZE(raw_kinds); i++) {
		struct context_diff diff = { comparison, &raw_kinds[i] };
		enum side side = OLD;
		int err;

		if (comparison->skipped >> diff.kind->kind & 1)
			continue;
		err = list_side(&diff, side, devices[side]);
		if (!err && diff.earlier.count)
			err = list_side(&diff, ++side, devices[NEW]);
		map_free(&diff.earlier);
		range_set_free(&diff.ids);
		/* The driver has no dumps of this kind, so there is nothing to compare. */
		if (err == -EINVAL && side == OLD) {
			comparison->lacks_contexts = true;
			continue;
		}
		if (err)
			return comparison->listing->halted ?
				       err :
				       report_side_failure(comparison, side, nullptr, err);
	}
	return 0;
}

static int compare_sides(struct comparison *comparison)
{
	int err = compare_devices(comparison, compare_contexts);

	if (!err && comparison->lacks_contexts && !comparison->has_contexts)
		diag_report(
			comparison->listing->diag, DIAG_INCOMPLETE,
			"%s has no raw dump to compare: the drivers of the compared devices give none",
			comparison->names[OLD]);
	return err;
}

static int list_context_changes(struct listing *listing)
{
	return comparison_run(listing, compare_sides);
}

const struct object diff_raw_object = {
	.name = "diff-raw",
	.help = "The fields of raw contexts that changed since a capture",
	.fields = fields,
	.list = list_context_changes,
	DIFF_OBJECT,
};
