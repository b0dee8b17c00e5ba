// SPDX-License-Identifier: MIT
#include "objects/resource/resource.h"

int emit_resource(const struct attrs *attrs, void *data)
{
	struct listing *listing = data;
	uint64_t port = 0;

	listing->row.has_port = attrs_get_number(attrs, NLDEV_PORT_INDEX, &port);
	listing->row.port = (uint32_t)port;
	return listing_emit_attrs(attrs, listing);
}

/* Warns once for each snapshot, not once for each device, that the kernel lacks the table. */
static int warn_table_absent(struct listing *listing)
{
	static const struct cache_kind kind = { sizeof(const struct table *) };
	const struct table **warned = snapshot_get_cache(listing->host, &kind);

	if (warned && *warned != listing->object->table) {
		diag_report_error(listing->diag, DIAG_WARNING, "%s", listing->diag->error);
		*warned = listing->object->table;
	}
	return 0;
}

int list_device_resources(struct listing *listing)
{
	struct table_read read = { .table = listing->object->table,
				   .device = listing->row.device,
				   .driver_qps = !listing->hides_driver_qps };
	int err;

	for (size_t i = 0; i < listing->row.count; i++) {
		const struct field *field = &listing->row.fields[i];
		uint64_t id;

		if (field->get == get_attr && field->at == read.table->id &&
		    listing_get_single_value(listing, field, &id)) {
			read.one = true;
			read.id = id > UINT32_MAX ? UINT32_MAX : (uint32_t)id;
		}
	}
	err = host_read_rows(listing->host, &read, emit_resource, listing);
	if (err >= 0 || listing->halted || listing->host->fatal)
		return err;
	if (err == TABLE_ABSENT)
		return warn_table_absent(listing);
	return diag_wrap(listing->diag, err, "cannot list %ss: %s", read.table->noun,
			 listing->diag->error);
}

uint64_t mr_get_bytes(const struct attrs *mr)
{
	uint64_t length = 0;

	attrs_get_number(mr, NLDEV_RES_MRLEN, &length);
	return length == IMPLICIT_MR_LENGTH ? 0 : length;
}

void *alloc_for_nest(struct row *row, enum nldev_attribute nest, size_t size)
{
	const struct nlattr *cursor = nullptr;
	size_t count = 0;

	while ((cursor = nest_next(attrs_get(row->attrs, nest), cursor)))
		count++;
	return arena_alloc(&row->arena, count * size);
}

bool qp_list_next(const struct attrs *row, const struct nlattr **cursor, struct range *qps)
{
	while ((*cursor = nest_next(attrs_get(row, NLDEV_RES_QP), *cursor))) {
		uint64_t first, last;
		struct attrs entry;

		if (mnl_attr_get_type(*cursor) != NLDEV_RES_QP_ENTRY)
			continue;
		attrs_index_nest(&entry, *cursor);
		if (attrs_get_number(&entry, NLDEV_RES_LQPN, &first))
			last = first;
		else if (!attrs_get_number(&entry, NLDEV_MIN_RANGE, &first) ||
			 !attrs_get_number(&entry, NLDEV_MAX_RANGE, &last))
			continue;
		*qps = (struct range){ (uint32_t)first, (uint32_t)last };
		return true;
	}
	return false;
}

bool get_qp_list(struct row *row, const struct field *field, struct value *value)
{
	struct value *items = alloc_for_nest(row, NLDEV_RES_QP, sizeof(*items));
	const struct nlattr *cursor = nullptr;
	struct range qps;

	value->items = items;
	while (items && qp_list_next(row->attrs, &cursor, &qps))
		items[value->length++] = field->item == TYPE_RANGE ?
						 (struct value){ TYPE_RANGE, .range = qps } :
						 value_from_number(qps.first);
	return value->length;
}
