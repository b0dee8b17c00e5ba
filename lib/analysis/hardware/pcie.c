// SPDX-License-Identifier: MIT
#include "analysis/hardware/pcie.h"

static bool is_bottleneck(const struct pcie_chain *chain, const struct pcie_link *link)
{
	return link->lower && !pcie_link_is_downgraded(link) &&
	       pcie_get_bandwidth(&link->current) < chain->port_speed;
}

bool pcie_has_bottleneck(const struct pcie_chain *chain)
{
	for (size_t i = 0; i < ARRAY_SIZE(chain->links); i++)
		if (is_bottleneck(chain, &chain->links[i]))
			return true;
	return false;
}

static bool is_above_gpu(const struct pcie_chain *chain, size_t index)
{
	for (size_t i = 0; i < chain->gpus.count; i++) {
		size_t hop_count =
			pci_count_hops_below_switch(&chain->path, &chain->gpus.gpus[i].path);

		if (hop_count && hop_count <= 2 * index)
			return true;
	}
	return false;
}

/* All results but the last are bottlenecks by design. */
static enum finding_code classify_bottleneck(const struct pcie_chain *chain, size_t index)
{
	const struct pcie_link *link = &chain->links[index];
	double bandwidth = pcie_get_bandwidth(&link->current);

	if (bandwidth * (double)chain->card_link_count >= chain->port_speed)
		return FINDING_PCIE_SEVERAL_LINKS;
	/* An emulated link always runs at its emulated maximum. */
	if (chain->virtual_machine && !pcie_rate_is_below(&link->current, &link->possible))
		return FINDING_PCIE_EMULATED;
	if (chain->adapter_max.width && bandwidth >= pcie_get_bandwidth(&chain->adapter_max))
		return FINDING_PCIE_ADAPTER_LIMIT;
	return is_above_gpu(chain, index) ? FINDING_PCIE_ABOVE_GPUS : FINDING_PCIE_BOTTLENECK;
}

static void add_link_finding(const struct pcie_chain *chain, enum finding_code code, size_t index,
			     struct findings *findings)
{
	const struct pcie_link *link = &chain->links[index];
	uint64_t bandwidth = (uint64_t)(pcie_get_bandwidth(&link->current) + 0.5);

	findings_add(
		findings, code, suspect_from_port(chain->port),
		EVIDENCE({ "address", value_from_text(link->lower) },
			 { "above-switch", value_from_bool(index) },
			 { "speed", value_from_real(link->current.speed) },
			 { "width", value_from_number(link->current.width) },
			 { "max-speed", value_from_real(link->possible.speed) },
			 { "max-width", value_from_number(link->possible.width) },
			 { "bandwidth", value_from_number(bandwidth) },
			 { "port-speed",
			   value_if(chain->port_speed > 0, value_from_real(chain->port_speed)) },
			 { "card-links", value_if(chain->card_link_count,
						  value_from_number(chain->card_link_count)) }));
}

void pcie_evaluate_links(const struct pcie_chain *chain, struct findings *findings)
{
	const struct pcie_link *own = &chain->links[0];
	enum finding_code ok_code = FINDING_PCIE_OK;
	size_t initial_count = findings_count(findings), ok_index = 0;

	for (size_t i = 0; i < ARRAY_SIZE(chain->links); i++) {
		if (pcie_link_is_downgraded(&chain->links[i]))
			add_link_finding(chain, FINDING_PCIE_DOWNGRADED, i, findings);
		if (!is_bottleneck(chain, &chain->links[i]))
			continue;

		enum finding_code code = classify_bottleneck(chain, i);

		if (code == FINDING_PCIE_BOTTLENECK) {
			add_link_finding(chain, code, i, findings);
		} else if (ok_code == FINDING_PCIE_OK) {
			ok_code = code;
			ok_index = i;
		}
	}
	if (findings_count(findings) > initial_count)
		return;
	if (!own->lower)
		findings_add(findings, FINDING_PCIE_UNKNOWN, suspect_from_port(chain->port));
	else if (pcie_rate_is_below(&own->current, &own->possible))
		add_link_finding(chain, FINDING_PCIE_SLOT_UNKNOWN, 0, findings);
	else
		add_link_finding(chain, ok_code, ok_index, findings);
}
