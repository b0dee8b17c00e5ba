// SPDX-License-Identifier: MIT
#include "analysis/hardware/lossless.h"

enum dscp_result lossless_classify_dscp(const struct lossless *lossless, unsigned int dscp)
{
	uint64_t bit = dscp < DSCPS ? 1ULL << dscp : 0;

	if (lossless->reaching & bit)
		return DSCP_LOSSLESS;
	return lossless->missing & bit ? DSCP_LOSSY : DSCP_UNKNOWN;
}

struct value lossless_find_class(const struct lossless *lossless)
{
	unsigned int priority, class;

	return lossless_pick(lossless, &priority, &class) ? value_from_number(class) :
							    (struct value){};
}

struct value lossless_find_priority(const struct lossless *lossless, unsigned int dscp)
{
	unsigned int priority;

	return lossless_get_priority(lossless, dscp, &priority) ? value_from_number(priority) :
								  (struct value){};
}

struct value value_from_bits(uint64_t bits, struct value storage[static 32])
{
	uint32_t count = 0;

	for (uint32_t bit = 0; bit < 64; bit++) {
		if (!(bits >> bit & 1))
			continue;
		if (!count || storage[count - 1].range.last + 1 != bit)
			storage[count++] = (struct value){ .type = TYPE_RANGE, .range.first = bit };
		storage[count - 1].range.last = bit;
	}
	return (struct value){ .type = count ? TYPE_LIST : TYPE_ABSENT,
			       .length = count,
			       .items = storage };
}
