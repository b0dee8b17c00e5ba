// SPDX-License-Identifier: MIT
/*
 * Sorts rows by process, remote QPN and the range of send PSNs that fit them. A range's level is
 * the number of bits in its length, and its cell is its start without that many low bits. So at
 * each level, a PSN can lie only in the ranges of its own cell and of the cell before.
 */
#include <errno.h>
#include <stdlib.h>

#include "base/util.h"
#include "views/query_qp/match.h"

struct match_entry {
	uint64_t owner;	   /* The process and the remote QPN. */
	uint64_t position; /* The level and the cell. */
	struct match_row *row;
};

static uint64_t pack_key(uint32_t high, uint32_t low)
{
	return (uint64_t)high << 32 | low;
}

static int compare_entries(const void *first, const void *second)
{
	const struct match_entry *a = first, *b = second;

	return COMPARE(a->owner, b->owner) ?: COMPARE(a->position, b->position);
}

int match_index_build(struct match_index *index, struct match_row *rows, size_t count)
{
	*index = (struct match_index){ calloc(count + 1, sizeof(*index->entries)), count };
	if (!index->entries)
		return -ENOMEM;
	for (size_t i = 0; i < count; i++) {
		uint32_t first = 0, span, level = 0;

		if (!match_get_psn_range(&rows[i], &first, &span))
			span = PSN_MASK;
		while (span >> level)
			level++;
		index->levels |= 1U << level;
		index->entries[i] =
			(struct match_entry){ pack_key(rows[i].process, match_get_rqpn(&rows[i])),
					      pack_key(level, first >> level), &rows[i] };
	}
	qsort(index->entries, count, sizeof(*index->entries), compare_entries);
	return 0;
}

struct match_search {
	const struct match_index *index;
	match_row_fn *visit;
	void *data;
};

static void visit_positions(const struct match_search *search, uint64_t owner, uint64_t first,
			    uint64_t last)
{
	const struct match_entry *entries = search->index->entries, start = { owner, first };
	size_t count = search->index->count, low = 0, high = count;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (compare_entries(&entries[middle], &start) < 0)
			low = middle + 1;
		else
			high = middle;
	}
	for (; low < count && entries[low].owner == owner && entries[low].position <= last; low++)
		search->visit(entries[low].row, search->data);
}

static void visit_psn_cells(const struct match_search *search, uint64_t owner, uint32_t psn)
{
	for (uint32_t level = 0; level <= PSN_BITS; level++) {
		uint64_t own = pack_key(level, (psn & PSN_MASK) >> level);
		uint64_t before = pack_key(level, ((psn - (1U << level)) & PSN_MASK) >> level);

		if (!(search->index->levels >> level & 1))
			continue;
		visit_positions(search, owner, own, own);
		if (level && before != own)
			visit_positions(search, owner, before, before);
	}
}

void match_index_each(const struct match_index *index, const struct match_reply *reply, bool by_psn,
		      match_row_fn *visit, void *data)
{
	const uint32_t rqpns[] = { MATCH_UNKNOWN, reply->traits.rqpn };
	const struct match_search search = { index, visit, data };

	for (size_t i = 0; i <= reply->process_count; i++) {
		uint32_t process = i < reply->process_count ? reply->processes[i] : 0;

		if (!process && i < reply->process_count)
			continue;
		for (size_t k = 0; k < (rqpns[1] == MATCH_UNKNOWN ? 1 : 2); k++) {
			if (by_psn)
				visit_psn_cells(&search, pack_key(process, rqpns[k]),
						reply->traits.sq_psn);
			else
				visit_positions(&search, pack_key(process, rqpns[k]), 0,
						UINT64_MAX);
		}
	}
}

void match_index_free(struct match_index *index)
{
	free(index->entries);
	*index = (struct match_index){};
}
