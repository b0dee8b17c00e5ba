// SPDX-License-Identifier: MIT
#include "cli/iproute2.h"

#include <string.h>

/* clang-format off */
static const struct iproute2_grammar grammar[] = {
	{ "", "dev link resource system statistic monitor" },
	{ "dev", "show set add delete" },
	{ "dev add", .keyword = "SMI" },
	{ "link", "show add delete" },

	{ "resource", "show set" },
	{ "resource set", "frmr_pools" },
	{ "resource show", "qp cm_id cq mr pd ctx srq frmr_pools" },
	{ "resource show qp", .filters = "link lqpn rqpn pid sq-psn rq-psn type path-mig-state state pdn" },
	{ "resource show cm_id",
	  .filters = "link lqpn qp-type state ps pid src-addr src-port dst-addr dst-port cm-idn" },
	{ "resource show cq", .filters = "dev users poll-ctx pid cqn ctxn" },
	{ "resource show mr", .filters = "dev rkey lkey mrlen pid mrn pdn" },
	{ "resource show pd", .filters = "dev users pid ctxn pdn" },
	{ "resource show ctx", .filters = "dev pid ctxn" },
	{ "resource show srq", .filters = "dev pid srqn type pdn cqn lqpn" },
	{ "resource show frmr_pools",
	  .filters = "dev ats access_flags vendor_key num_dma_blocks queue in_use max_in_use pinned" },

	{ "system", "show set" },
	{ "system show", "netns" },

	{ "statistic", "show qp mr mode set unset" },
	{ "statistic show", "mr", "link", .bare_link = true },
	{ "statistic show mr", .filters = "dev mrn" },
	{ "statistic mr", .filters = "dev mrn" },
	{ "statistic mode", "supported", "link", .bare_link = true },
	{ "statistic mode supported", .filters = "link", .bare_link = true },
	{ "statistic qp", "show mode set bind unbind" },
	{ "statistic qp show", .filters = "link cntn lqpn pid qp-type", .bare_link = true },
	{ "statistic qp mode", .filters = "link", .ignored = "cntn lqpn pid qp-type", .bare_link = true },
	{},
};
/* clang-format on */

const struct iproute2_grammar *iproute2_grammar(const char *command)
{
	const struct iproute2_grammar *row = grammar;

	while (row->command && strcmp(row->command, command) != 0)
		row++;
	return row;
}
