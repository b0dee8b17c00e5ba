// SPDX-License-Identifier: MIT
/* The differences between hosts that compare finds, as far as they can break a connection. */
#include "listing/hosts/host_list.h"
#include "views/compare/internal.h"
#include "views/diagnose/sources.h"

struct fleet_evidence {
	struct fleet fleet;
	struct buf
		hosts; /* Of the diagnosis's struct topology_host *, by the index in the fleet. */
};

static void release_evidence(void *state)
{
	struct fleet_evidence *evidence = state;

	fleet_free(&evidence->fleet);
	buf_free(&evidence->hosts);
}

static const struct cache_kind evidence_kind = { sizeof(struct fleet_evidence), release_evidence };

/* By the code of an outlier, or else by its property. */
static const struct {
	const char *name;
	enum finding_code code;
} outlier_codes[] = {
	{ "rail-in-other-subnet", FINDING_RAILS_SWAPPED },
	{ "device-missing", FINDING_DEVICE_MISSING },
	{ "address", FINDING_ADDRESS_DUPLICATED },
	{ "link-layer", FINDING_HOST_DIFFERS },
	{ "sm_lid", FINDING_HOST_DIFFERS },
	{ "pkeys", FINDING_HOST_DIFFERS },
	{ "pfc", FINDING_HOST_DIFFERS },
	{ "trust", FINDING_HOST_DIFFERS },
	{ "NCCL_IB_GID_INDEX", FINDING_HOST_DIFFERS },
	{ "NCCL_IB_TC", FINDING_HOST_DIFFERS },
	{ "UCX_IB_GID_INDEX", FINDING_HOST_DIFFERS },
};

int collect_fleet(struct diagnose *diagnose)
{
	struct fleet_evidence *evidence = cache_get(&diagnose->state, &evidence_kind);
	int err;

	if (!evidence)
		return host_fail_no_memory(diagnose->host_listing->host);
	if (HOST_COUNT(diagnose->listing->hosts) < 2)
		return 0;
	err = fleet_observe(&evidence->fleet, diagnose->host_listing);
	if (!err)
		buf_add(&evidence->hosts, &diagnose->entry, sizeof(struct topology_host *));
	return err;
}

static struct suspect find_suspect(struct diagnosis *diagnosis, struct topology_host *host,
				   const struct outlier *outlier, enum finding_code code)
{
	const struct topology_port *missing =
		code == FINDING_DEVICE_MISSING && outlier->about ?
			diagnosis_get_placeholder_port(diagnosis, host, outlier->about, 1) :
			nullptr;

	if (missing)
		return suspect_from_port(missing);
	FOR_EACH_PORT(port, host)
		if (outlier->about && !strcmp(port->link, outlier->about))
			return suspect_from_port(port);
	return suspect_from_host(host);
}

static void add_outlier(struct diagnose *diagnose, struct topology_host *host,
			const struct outlier *outlier)
{
	const char *name = outlier->code ?: outlier->property->name;

	/* Of two hosts that differ, neither is the outlier. */
	if (outlier->property->kind != COMPARE_SHARED && outlier->majority_count < 2)
		return;
	for (size_t i = 0; i < ARRAY_SIZE(outlier_codes); i++) {
		if (strcmp(outlier_codes[i].name, name) != 0)
			continue;
		diagnosis_add_finding(
			&diagnose->diagnosis,
			&(struct finding){
				outlier_codes[i].code,
				find_suspect(&diagnose->diagnosis, host, outlier,
					     outlier_codes[i].code),
				EVIDENCE({ "about", value_from_text(outlier->about) },
					 { "fact", value_from_text(outlier->property->name) },
					 { "value", value_from_text(outlier->text) },
					 { "majority", value_from_text(outlier->majority) }) },
			false);
	}
}

/* They are found in the order of a hash table, which differs from run to run. */
static int compare_outliers(const void *first, const void *second)
{
	const struct outlier *a = first, *b = second;

	return COMPARE(a->host->index, b->host->index)	 ?:
		       COMPARE(a->property, b->property) ?:
		       strverscmp(a->about ?: "", b->about ?: "") ?:
		       strcmp(a->text ?: "", b->text ?: "");
}

int evaluate_fleet(struct diagnose *diagnose)
{
	struct fleet_evidence *evidence = cache_get(&diagnose->state, &evidence_kind);
	struct fleet *fleet = evidence ? &evidence->fleet : nullptr;

	if (!fleet || evidence->hosts.failed || fleet_has_failed(fleet))
		return diag_no_memory(diagnose->listing->diag);
	if (fleet_count_hosts(fleet) < 2)
		return 0;
	fleet_match_devices(fleet,
			    (struct matching_properties){ .presence = find_property("device"),
							  .name = find_property("name"),
							  .order = find_property("order") });
	fleet_find_outliers(fleet);
	if (fleet->outliers.length)
		qsort(fleet->outliers.data, BUF_COUNT(&fleet->outliers, struct outlier),
		      sizeof(struct outlier), compare_outliers);
	for (size_t i = 0; i < BUF_COUNT(&fleet->outliers, struct outlier); i++) {
		const struct outlier *outlier = &BUF_ITEMS(&fleet->outliers, struct outlier)[i];

		add_outlier(
			diagnose,
			BUF_ITEMS(&evidence->hosts, struct topology_host *)[outlier->host->index],
			outlier);
	}
	return fleet_has_failed(fleet) ? diag_no_memory(diagnose->listing->diag) : 0;
}
