// SPDX-License-Identifier: MIT
/*
 * A dump resumes by position, so a row that is destroyed behind its cursor hides a live one ahead.
 * This file makes passes, each a dump and gets for its gaps, until all keys are proved.
 */
#include "base/cleanup.h"
#include "source/nldev/restrack/proof.h"

static int run_pass(struct proof *proof)
{
	int err = proof_dump(proof);

	if (!err)
		err = proof_get_small_gaps(proof);
	if (err || proof_is_complete(proof))
		return err;
	return proof->pass.stuck ? proof_get_upward(proof) : proof_add_tail_by_count(proof);
}

/* Proves the keys that cannot exist or are not requested. Any QP's key may have a port in it. */
static int exclude_keys(struct proof *proof)
{
	const struct table_read *read = proof->read;
	uint32_t ports = read->table == &qp_table ? get_last_keyed_port(read->device) : 0;
	const char *excluded = "another id is requested";
	uint32_t selected = read->id;
	int err;

	if (!read->one && read->table != &qp_table)
		return 0;
	if (!read->one)
		return proof_add(proof, make_port_key(ports, QP_NUMBER_MAX) + 1ULL, UINT32_MAX,
				 "no QP has so high a key");
	err = selected ? proof_add(proof, 0, selected - 1, excluded) : 0;
	for (uint32_t port = 1; !err && read->id <= QP_NUMBER_MAX && port <= ports; port++) {
		err = proof_add(proof, selected + 1ULL, make_port_key(port, read->id) - 1,
				excluded);
		selected = make_port_key(port, read->id);
	}
	return err ? err : proof_add(proof, selected + 1ULL, UINT32_MAX, excluded);
}

/* Only the numbers 0 and 1 can belong to several QPs, so for any other the first hit is enough. */
static int get_requested_row(struct proof *proof)
{
	uint32_t id = proof->read->id;
	int err = proof->read->table == &qp_table && id > 1 ?
			  proof_get_gap(proof, (struct range){ id, id }) :
			  0;

	if (err)
		return err;
	return proof->pass.rows ? proof_add(proof, 0, UINT32_MAX, "the requested QP was found") :
				  proof_get_small_gaps(proof);
}

/* Replaces @list with the keys that are not proved, as in "7,20-22,90-". */
static const char *format_gaps(const struct proof *proof, struct buf *list)
{
	struct range gap;

	list->length = 0;
	for (uint64_t from = 0; list->length < DIAG_LENGTH && from <= UINT32_MAX &&
				range_set_find_gap(&proof->proved, from, &gap);
	     from = gap.last + 1ULL) {
		buf_printf(list, "%s%u", from ? "," : "", gap.first);
		if (gap.last > gap.first)
			buf_printf(list, gap.last < UINT32_MAX ? "-%u" : "-", gap.last);
	}
	return list->length ? buf_get_string(list) : "none";
}

static void proof_free(struct proof *proof)
{
	range_set_free(&proof->proved);
	range_set_free(&proof->listed);
}

int produce_complete_dump(struct host *host, const void *argument, const struct sink *sink)
{
	const struct table_read *read = argument;
	CLEANUP(proof_free) struct proof proof = { .host = host, .read = read, .sink = sink };
	CLEANUP(buf_free) struct buf gaps = {};
	int err = exclude_keys(&proof);

	if (!err && read->one)
		err = proof_recover(&proof, get_requested_row(&proof));
	for (; !err && !proof_is_complete(&proof) && proof.passes < PASSES_MAX; proof.passes++) {
		err = proof_recover(&proof, run_pass(&proof));
		proof_trace(&proof, "pass %u ends; gaps: %s", proof.passes + 1,
			    format_gaps(&proof, &gaps));
		/* Past a stuck dump only the count proves the tail, and that needs rising ids. */
		if (proof.pass.stuck && !read->table->cyclic)
			break;
	}
	if (!err && !proof_is_complete(&proof))
		diag_report_missing(
			host->diag, ERROR_ROWS_MISSING, read->device->name,
			"%ss may be missing, because %s; their ids: %s", read->table->noun,
			proof.pass.stuck ?
				"the kernel's dump does not advance past one that is too large" :
				"the table changed too fast or the kernel was short of memory",
			format_gaps(&proof, &gaps));
	return err;
}
