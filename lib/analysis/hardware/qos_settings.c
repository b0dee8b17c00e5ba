// SPDX-License-Identifier: MIT
/* The rule that equivalent interfaces have the same settings for lossless Ethernet. */
#include "analysis/hardware/lossless.h"
#include "analysis/majority.h"
#include "base/cleanup.h"

/* Ports of one model, rate and MTU most likely serve one network. */
static bool are_equivalent(const struct topology_port *a, const struct topology_port *b)
{
	return ports_have_same_model(a, b) && a->rate == b->rate &&
	       (a->netdev ? a->netdev->mtu : 0) == (b->netdev ? b->netdev->mtu : 0);
}

bool qos_needs_dcb(const struct qos_netdev *netdevs, size_t count, const struct qos_netdev *netdev)
{
	for (const struct qos_netdev *other = netdevs; other < netdevs + count; other++)
		if (other != netdev && are_equivalent(other->port, netdev->port) &&
		    (other->port->selected || netdev->port->selected))
			return true;
	return false;
}

static uint64_t get_lossless_dscps(const struct dcb *dcb)
{
	uint64_t dscps = 0;

	for (unsigned int dscp = 0; dscp < DSCPS; dscp++)
		if (dcb->of_dscp[dscp] & dcb->pfc)
			dscps |= 1ULL << dscp;
	return dscps;
}

struct difference {
	int order; /* 0 if the settings are equal. The sign breaks a tie for the majority. */
	enum finding_code code;
	unsigned int priority; /* For FINDING_QOS_ETS_DIFFERS. */
};

static struct difference find_first_difference(const struct dcb *a, const struct dcb *b)
{
	/* Without PFC, the other settings decide nothing about loss. */
	if (a->pfc != b->pfc || !a->pfc)
		return (struct difference){ COMPARE(b->pfc, a->pfc), FINDING_QOS_PFC_DIFFERS };
	if (a->trusts_dscp != b->trusts_dscp)
		return (struct difference){ a->trusts_dscp ? 1 : -1, FINDING_QOS_TRUST_DIFFERS };
	if (get_lossless_dscps(a) != get_lossless_dscps(b))
		return (struct difference){ COMPARE(get_lossless_dscps(a), get_lossless_dscps(b)),
					    FINDING_QOS_DSCPS_DIFFER };
	for (unsigned int i = 0; i < PRIORITIES; i++) {
		const struct dcb_priority *first = &a->priorities[i], *second = &b->priorities[i];
		int order = COMPARE(first->share, second->share) ?:
				    COMPARE(first->traffic_class, second->traffic_class);

		if (a->pfc >> i & 1 && order)
			return (struct difference){ order, FINDING_QOS_ETS_DIFFERS, i };
	}
	return (struct difference){};
}

static int compare_settings(const void *first, const void *second)
{
	const struct qos_netdev *a = first, *b = second;

	return find_first_difference(a->dcb, b->dcb).order;
}

static void add_difference(const struct qos_netdev *netdev, const struct qos_netdev *reference,
			   size_t majority_count, struct findings *findings)
{
	const struct dcb *own = netdev->dcb, *majority = reference->dcb;
	struct difference difference = find_first_difference(own, majority);
	struct value setting[2] = {}, class[2] = {}, storage[2][32];

	for (size_t i = 0; i < 2; i++) {
		const struct dcb *dcb = i ? majority : own;

		if (difference.code == FINDING_QOS_PFC_DIFFERS) {
			setting[i] = value_from_bits(dcb->pfc, storage[i]);
		} else if (difference.code == FINDING_QOS_TRUST_DIFFERS) {
			setting[i] = value_from_text(dcb->trusts_dscp ? "dscp" : "pcp");
		} else if (difference.code == FINDING_QOS_DSCPS_DIFFER) {
			setting[i] = value_from_bits(get_lossless_dscps(dcb), storage[i]);
		} else {
			setting[i] = value_from_number(dcb->priorities[difference.priority].share);
			class[i] = value_from_number(
				dcb->priorities[difference.priority].traffic_class);
		}
	}
	findings_add(findings, difference.code, suspect_from_port(netdev->port),
		     EVIDENCE({ "netdev", value_from_text(netdev->name) },
			      { "setting", setting[0] },
			      { "has-setting", value_from_bool(setting[0].type) },
			      { "majority-netdev", value_from_text(reference->name) },
			      { "majority-setting", setting[1] },
			      { "majority-has-setting", value_from_bool(setting[1].type) },
			      { "majority-count", value_from_number(majority_count) },
			      { "other-count", value_from_number(majority_count - 1) },
			      { "priority",
				value_if(class[0].type, value_from_number(difference.priority)) },
			      { "class", class[0] }, { "majority-class", class[1] }));
}

/*
 * The majority among the interfaces with PFC is the reference. One without PFC may serve another
 * network, so it is an outlier only if those are fewer.
 */
static void compare_with_majority(const struct qos_netdev *netdevs, size_t count,
				  const struct qos_netdev *netdev, struct findings *findings)
{
	const struct qos_netdev *reference = netdevs;
	CLEANUP(buf_free) struct buf with_pfc = {};
	size_t equal_count = 0;

	for (const struct qos_netdev *other = netdevs; other < netdevs + count; other++) {
		if (!other->dcb || !are_equivalent(netdev->port, other->port))
			continue;
		equal_count += !compare_settings(netdev, other);
		if (other->dcb->pfc)
			buf_add(&with_pfc, other, sizeof(*other));
	}
	findings->items.failed |= with_pfc.failed;

	struct majority majority = majority_find(POPULATION(BUF_ITEMS(&with_pfc, struct qos_netdev),
							    BUF_COUNT(&with_pfc, struct qos_netdev),
							    compare_settings));

	if (!majority.item || (!netdev->dcb->pfc && equal_count >= majority.count))
		return;
	if (!compare_settings(netdev, majority.item)) {
		if (equal_count > 1)
			findings_add(findings, FINDING_QOS_OK, suspect_from_port(netdev->port),
				     EVIDENCE({ "netdev", value_from_text(netdev->name) }));
		return;
	}
	while (!reference->dcb || !are_equivalent(netdev->port, reference->port) ||
	       compare_settings(reference, majority.item))
		reference++;
	add_difference(netdev, reference, majority.count, findings);
}

void qos_compare_settings(const struct qos_netdev *netdevs, size_t count, struct findings *findings)
{
	for (size_t i = 0; i < count; i++)
		if (netdevs[i].port->selected && netdevs[i].dcb)
			compare_with_majority(netdevs, count, &netdevs[i], findings);
}
