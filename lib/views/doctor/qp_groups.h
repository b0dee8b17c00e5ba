/* SPDX-License-Identifier: MIT */
/* Checks report QPs in groups, since a job has thousands that are equivalent. */
#ifndef VIEWS_DOCTOR_QP_GROUPS_H
#define VIEWS_DOCTOR_QP_GROUPS_H

#include "analysis/connections/qp_set.h"
#include "views/doctor/context.h"

static constexpr uint32_t NOT_QUERIED = UINT32_MAX;

/* The attributes of a QP's path, from Query QP. Each number may be NOT_QUERIED. */
struct qp_path {
	uint32_t sgid_index, mtu, dscp;
	bool roce, sends;
};

/* The QPs that one owner has on one port, and that have one more thing in common. */
struct qp_group {
	struct qp_set set;
	const struct device *device;
	uint32_t port;
	const char *link, *common;
	struct qp_path path;
	uint32_t netdev_mtu;
};

struct qp_groups {
	struct doctor *doctor;
	struct buf key;
	struct map by_key;	 /* Of indexes into .groups. */
	struct buf groups;	 /* Of struct qp_group, in the order of their first QPs. */
	struct map disconnected; /* Has a key for the device and the id of each such cm_id. */
};

/* Counts the QP, and gives its group. NULL means no memory, which is recorded as fatal. */
struct qp_group *count_qp(struct qp_groups *all, struct row *qp, const struct value *common);

/* Counts all QPs of the group @qps. A new group starts as a copy of @qps. */
struct qp_group *count_qps(struct qp_groups *all, const struct qp_group *qps, const char *common);

/* Adds a finding about the group. Its summary can begin with QP_GROUP of connections.def. */
void qp_group_add_finding(const struct qp_groups *all, const struct qp_group *group,
			  enum finding_code code, struct value evidence);

/* Reports each group unless the listing failed with @err, and frees them. */
int report_groups(struct qp_groups *all, int err,
		  void (*report)(const struct qp_groups *all, const struct qp_group *group));

void qp_groups_free(struct qp_groups *all);

#endif
