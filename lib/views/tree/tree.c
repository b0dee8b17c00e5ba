// SPDX-License-Identifier: MIT
/* The resources of all kinds as one listing, each with its owner, context and PD. */
#include "listing/join/resource_index.h"
#include "views/all_resources.h"

static const struct name kinds[] = { RESOURCE_KIND_NAMES, {} };

static enum resource_kind get_kind(const struct row *row)
{
	return ((const struct resource_scan *)row->item)->kind;
}

static bool get_id(struct row *row, const struct field *field, struct value *value)
{
	value->number = resource_get_id(get_kind(row), row->attrs);
	return true;
}

static bool get_context(struct row *row, const struct field *field, struct value *value)
{
	const struct indexed_resource *pd;
	uint64_t pdn;

	if (attrs_get_number(row->attrs, NLDEV_RES_CTXN, &value->number))
		return true;
	if (attrs_get(row->attrs, NLDEV_RES_KERN_NAME) ||
	    !attrs_get_number(row->attrs, NLDEV_RES_PDN, &pdn))
		return false;
	pd = resource_index_find(row->listing->host, row->device, &pd_table, pdn);
	value->number = pd ? pd->parent : NO_PARENT;
	return value->number != NO_PARENT;
}

/* These attributes mean other things in other kinds of resource. */
static bool get_qp_attr(struct row *row, const struct field *field, struct value *value)
{
	return get_kind(row) == KIND_QP && get_attr(row, field, value);
}

static bool get_cm_id_attr(struct row *row, const struct field *field, struct value *value)
{
	return get_kind(row) == KIND_CM_ID && get_attr(row, field, value);
}

static const struct field fields[] = {
	DEVICE_FIELDS(),
	LINK_SCOPE_FIELD,
	PROCESS_FIELDS(OWNER_IN_ATTRS, LEVEL_ALWAYS, LEVEL_EXTRA),
	THREAD_FIELDS(LEVEL_EXTRA),
	{ "ctxn", "Id of the context that it is, or is in", NUMBER, .get = get_context },
	{ "pdn", "Id of the PD that it is, or is in", NUMBER, ATTR(RES_PDN) },
	{ "kind", "Kind of resource", ENUM(kinds), MEMBER(struct resource_scan, kind) },
	{ "id", "Its number among those of its kind", NUMBER, .get = get_id },
	{ "port", "Port of a QP or a cm_id", NUMBER, .get = get_port, EXTRA },
	{ "lqpn", "Number of a QP, or of the QP of a cm_id", NUMBER, ATTR(RES_LQPN), EXTRA },
	{ "type", "Transport service of a QP", ENUM(qp_types), .get = get_qp_attr,
	  .at = NLDEV_RES_TYPE },
	{ "state", "State of a QP", ENUM(qp_states), .get = get_qp_attr, .at = NLDEV_RES_STATE },
	{ "mrn", "Id of an MR", NUMBER, ATTR(RES_MRN), EXTRA },
	{ "mrlen", "Length of an MR", SIZE, ATTR(RES_MRLEN) },
	{ "cqn", "Id of a CQ, or of the CQ of an SRQ", NUMBER, ATTR(RES_CQN), EXTRA },
	{ "cqe", "Completions that a CQ can hold", NUMBER, ATTR(RES_CQE), EXTRA },
	{ "srqn", "Id of an SRQ", NUMBER, ATTR(RES_SRQN), EXTRA },
	{ "cm-idn", "Id of a cm_id", NUMBER, ATTR(RES_CM_IDN), EXTRA },
	{ "cm-state", "State of a cm_id", ENUM(cm_id_states), .get = get_cm_id_attr,
	  .at = NLDEV_RES_STATE, EXTRA },
	PEER_FIELDS(LEVEL_ALWAYS),
	{ "owners", "Only in nested JSON, where a row is a device: all that is under it",
	  LIST_OF(TYPE_MAP), EXTRA },
	{},
};

static int emit_scanned(const struct resource_scan *scan, const struct attrs *resource)
{
	return emit_resource(resource, scan->data);
}

static int list_device(struct listing *listing)
{
	struct resource_scan scan = { .host = listing->host,
				      .device = listing->row.device,
				      .visit = emit_scanned,
				      .data = listing,
				      .skipped = get_excluded_kinds(listing) };

	listing->row.item = &scan;
	return scan_resources(&scan);
}

const struct object tree_object = {
	.name = "tree",
	.help = "Resources under their device, owner, context and PD",
	.fields = fields,
	.list_device = list_device,
	.as_text = true,
};
