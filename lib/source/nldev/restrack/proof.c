// SPDX-License-Identifier: MIT
/* The set of proved keys, and the gets that extend it. */
#include "source/nldev/restrack/proof.h"

#include <inttypes.h>

/* These double with each pass. Gets for GAP_KEYS keys cost about half as much as a datagram. */
static constexpr uint32_t GAP_KEYS = 256U;
static constexpr uint32_t UPWARD_MISSES = 2048U;

static bool is_proved(const struct proof *proof, struct range keys)
{
	struct range gap;

	return !range_set_find_gap(&proof->proved, keys.first, &gap) || gap.first > keys.last;
}

bool proof_is_complete(const struct proof *proof)
{
	return is_proved(proof, (struct range){ 0, UINT32_MAX });
}

int proof_add(struct proof *proof, uint64_t first, uint64_t last, const char *reason)
{
	struct range keys = { (uint32_t)first, (uint32_t)last };

	if (first > last)
		return 0;
	if (reason && !is_proved(proof, keys))
		proof_trace(proof, "proved %u-%u: %s", keys.first, keys.last, reason);
	return range_set_add(&proof->proved, keys.first, keys.last) ?
		       diag_no_memory(proof->host->diag) :
		       0;
}

int proof_forward(struct proof *proof, const struct nlmsghdr *message)
{
	proof->result =
		proof->sink->write(message, MNL_ALIGN(message->nlmsg_len), proof->sink->data);
	return proof->result;
}

/* A datagram can have rows outside @keys: QPs with two possible keys, and rows out of order. */
int proof_forward_new(struct proof *proof, const struct nlmsghdr *message, struct range keys)
{
	if (proof->read->table != &qp_table && !proof->pass.unordered && is_proved(proof, keys))
		return 0;
	return proof_forward(proof, message);
}

int proof_mark_listed(struct proof *proof, uint32_t key)
{
	if (proof->read->table == &qp_table && range_set_add(&proof->listed, key, key))
		return diag_no_memory(proof->host->diag);
	return 0;
}

/* Either these are all the rows that were counted, or the highest is newer than any of those. */
static bool reached_count(const struct proof *proof)
{
	return proof->read->table->cyclic && proof->pass.rows >= proof->pass.count;
}

int proof_add_tail_by_count(struct proof *proof)
{
	if (!reached_count(proof))
		return 0;
	return proof_add(proof, proof->pass.above, UINT32_MAX, "the rows reached the count");
}

static int handle_response(uint32_t key, int status, const struct nlmsghdr *row, void *data)
{
	struct proof *proof = data;
	struct proof_pass *pass = &proof->pass;

	if (status == -ENOENT)
		return proof_add(proof, key, key, nullptr);
	if (status && status != -EMSGSIZE)
		return status == -EAGAIN ? 0 : status;
	/* A datagram is larger than the response to a get, so a dump may still return the row. */
	if (status == -EMSGSIZE && !pass->stuck)
		return 0;
	pass->rows++;
	if (key >= pass->above)
		pass->above = key + 1ULL;
	if (row) {
		int err = proof_forward_new(proof, row, (struct range){ key, key }) ?:
				  proof_mark_listed(proof, key);

		if (err)
			return err;
	} else if (!range_set_has(&proof->proved, key)) {
		diag_report_missing(proof->host->diag, ERROR_ROW_TOO_LARGE,
				    proof->read->device->name,
				    "%s %u is missing: %s too large for a netlink message",
				    proof->read->table->noun, key,
				    proof->read->table->lists_qps ? "its list of QPs is" : "it is");
	}
	return proof_add(proof, key, key, nullptr);
}

int proof_get_gap(struct proof *proof, struct range gap)
{
	uint64_t rows_before = proof->pass.rows;
	int err = batch_get(proof, gap, handle_response, proof);

	proof_trace(proof, "gets of the gap %u-%u: rows %" PRIu64, gap.first, gap.last,
		    proof->pass.rows - rows_before);
	return err;
}

int proof_get_small_gaps(struct proof *proof)
{
	struct range gap;
	int err = 0;

	for (uint64_t from = 0;
	     !err && from <= UINT32_MAX && range_set_find_gap(&proof->proved, from, &gap);
	     from = gap.last + 1ULL)
		if (gap.last - gap.first < GAP_KEYS << proof->passes)
			err = proof_get_gap(proof, gap);
	return err;
}

int proof_get_upward(struct proof *proof)
{
	const struct proof_pass *pass = &proof->pass;
	uint64_t start = pass->above, rows_before = pass->rows, key = start, hits = 0;
	int err = 0;

	while (!err && !reached_count(proof) && key <= UINT32_MAX &&
	       key - start - hits <= hits / 2 + (UPWARD_MISSES << proof->passes)) {
		bool many_left = pass->rows + BATCH_KEYS_MAX <= pass->count;
		uint64_t last = key + (many_left ? BATCH_KEYS_MAX : SOCKET_BATCH) - 1;

		err = batch_get(proof, (struct range){ key, last < UINT32_MAX ? last : UINT32_MAX },
				handle_response, proof);
		hits = pass->rows - rows_before;
		key = last + 1;
	}
	proof_trace(proof, "gets upward from %" PRIu64 ": keys %" PRIu64 ", rows %" PRIu64, start,
		    key - start, hits);
	return err ? err : proof_add_tail_by_count(proof);
}

int proof_parse_summary(const void *bytes, size_t length, void *data)
{
	struct proof *proof = data;
	const char *name = proof->read->table->counted_as;
	struct attrs attrs;
	int err = attrs_parse_message(&attrs, bytes, 0, proof->host->diag);

	if (!err && name && summary_get_count(&attrs, name, &proof->pass.count))
		proof_trace(proof, "the kernel counts %" PRIu64, proof->pass.count);
	if (!err)
		summary_get_count(&attrs, "qp", &proof->pass.qps);
	return err;
}
