// SPDX-License-Identifier: MIT
#include "views/all_resources.h"

#include "base/cleanup.h"

static const struct table *const tables[RESOURCE_KINDS] = {
	[KIND_CTX] = &ctx_table,     [KIND_PD] = &pd_table, [KIND_CQ] = &cq_table,
	[KIND_QP] = &qp_table,	     [KIND_MR] = &mr_table, [KIND_SRQ] = &srq_table,
	[KIND_CM_ID] = &cm_id_table,
};

static int visit_resource(const struct attrs *resource, void *data)
{
	struct resource_scan *scan = data;
	int err = scan->visit(scan, resource);

	scan->halted = err;
	return err;
}

int scan_resources(struct resource_scan *scan)
{
	struct table_read read = { .device = scan->device, .driver_qps = true };
	struct diag *diag = scan->host->diag;
	CLEANUP(buf_free) struct buf nouns = {};
	struct saved_error saved;
	int failure = 0;

	for (enum resource_kind kind = 0; kind < RESOURCE_KINDS; kind++) {
		unsigned long missing = diag->missing;
		int err;

		scan->kind = kind;
		read.table = tables[kind];
		err = scan->skipped >> kind & 1 ?
			      0 :
			      host_read_rows(scan->host, &read, visit_resource, scan);
		if (scan->halted || host_is_fatal(scan->host, err))
			return err ?: host_get_fatal_error(scan->host);
		if (diag->missing != missing)
			scan->partial |= 1U << kind;
		if (err)
			scan->failed |= 1U << kind;
		if (!err || err == TABLE_ABSENT)
			continue;
		buf_printf(&nouns, "%s%ss", failure ? ", " : "", read.table->noun);
		failure = err;
		diag_save(diag, &saved);
	}
	if (failure && !(~(scan->failed | scan->skipped) % (1U << RESOURCE_KINDS))) {
		diag->cause = saved.cause;
		diag_add_context(diag, "cannot list %s: %s", buf_get_string(&nouns), saved.message);
	} else if (failure) {
		diag_report_cause(diag, DIAG_INCOMPLETE, &saved.cause, "%s: cannot list %s: %s",
				  scan->device->name, buf_get_string(&nouns), saved.message);
		failure = 0;
	}
	return failure;
}

uint32_t resource_get_id(enum resource_kind kind, const struct attrs *resource)
{
	uint64_t id = 0;

	attrs_get_number(resource, tables[kind]->id, &id);
	return (uint32_t)id;
}

unsigned int get_excluded_kinds(struct listing *listing)
{
	unsigned int excluded = 0;

	for (const struct name *kind = row_find_field(&listing->row, "kind")->names; kind->name;
	     kind++)
		if (!listing_accepts(listing, "kind", value_from_number(kind->value)))
			excluded |= 1U << kind->value;
	return excluded;
}
