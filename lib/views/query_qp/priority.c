// SPDX-License-Identifier: MIT
/* Follows a RoCE v2 QP from its traffic class to its DSCP, its priority and that priority's PFC. */
#include "source/net/lossless.h"
#include "source/sysfs/gids.h"
#include "views/query_qp/internal.h"

/* RoCE v1 has no IP header, so its traffic class is no DSCP. */
static bool is_roce_v2(struct row *row)
{
	struct gid_table *table;
	uint64_t index;

	if (!row->has_port || !row_get_number(row, "sgid-index", &index) ||
	    port_read_link_layer(row->listing->host, row->device, row->port) != LAYER_ETHERNET ||
	    host_read_gids(row->listing->host, row->device, row->port, &table))
		return false;
	for (size_t i = 0; i < table->count; i++)
		if (table->gids[i].index == index)
			return gid_read_version(&table->gids[i]) == GID_V2;
	return false;
}

static bool find_priority(struct row *row, enum qp_priority_part part, unsigned int dscp,
			  uint64_t *number)
{
	const struct lossless *lossless;
	unsigned int priority;

	if (host_read_lossless(row->listing->host, row->device, row->port, &lossless))
		return false;
	if (part == QP_LOSSLESS) {
		*number = lossless->reaching >> dscp & 1;
		return *number || lossless->missing >> dscp & 1;
	}
	if (!lossless_get_priority(lossless, dscp, &priority))
		return false;
	*number = priority;
	return true;
}

bool qp_get_priority_part(struct row *row, enum qp_priority_part part, uint64_t *number)
{
	uint64_t class;

	if (!row_get_number(row, "traffic-class", &class) || !is_roce_v2(row))
		return false;
	*number = part == QP_ECN ? ECN_OF(class) : DSCP_OF(class);
	return part == QP_DSCP || part == QP_ECN ||
	       find_priority(row, part, DSCP_OF(class), number);
}
