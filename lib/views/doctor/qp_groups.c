// SPDX-License-Identifier: MIT
#include "views/doctor/qp_groups.h"

#include <inttypes.h>

/* The group under all->key, which is zeroed if it is new. */
static struct qp_group *find_group(struct qp_groups *all)
{
	bool first;
	size_t *index =
		map_add(&all->by_key, all->key.data, all->key.length, sizeof(*index), &first);

	if (index && first) {
		*index = BUF_COUNT(&all->groups, struct qp_group);
		buf_add(&all->groups, &(struct qp_group){}, sizeof(struct qp_group));
	}
	if (!index || all->key.failed || all->groups.failed) {
		host_fail_no_memory(all->doctor->host);
		return nullptr;
	}
	return &BUF_ITEMS(&all->groups, struct qp_group)[*index];
}

struct qp_group *count_qp(struct qp_groups *all, struct row *qp, const struct value *common)
{
	struct doctor *doctor = all->doctor;
	uint64_t process = row_get(qp, "process")->number;
	struct qp_group *group;

	all->key.length = 0;
	buf_printf(&all->key, "%u %s\n%" PRIu64 "\n", qp->device->index, row_get_text(qp, "link"),
		   process);
	value_format(&all->key, row_get(qp, "process-name"));
	buf_add_char(&all->key, '\n');
	value_format(&all->key, common);
	group = find_group(all);
	if (!group || group->set.count++)
		return group;
	group->set.suspect = doctor_find_suspect(doctor, qp);
	group->set.suspect.pid = doctor->pid ?: (uint32_t)process;
	group->set.owner = doctor_format_field(doctor, qp, "process-name");
	group->set.has_first_lqpn = row_get_number(qp, "lqpn", &group->set.first_lqpn);
	group->device = qp->device;
	group->port = qp->port;
	group->link = doctor_format_field(doctor, qp, "link");
	group->common = doctor_format_value(doctor, common);
	return group;
}

struct qp_group *count_qps(struct qp_groups *all, const struct qp_group *qps, const char *common)
{
	struct qp_group *group;

	all->key.length = 0;
	buf_printf(&all->key, "%u %s\n%u %s\n%s", qps->device->index, qps->link,
		   qps->set.suspect.pid, qps->set.owner, common);
	group = find_group(all);
	if (group && group->set.count) {
		group->set.count += qps->set.count;
	} else if (group) {
		*group = *qps;
		group->common = common;
	}
	return group;
}

void qp_group_add_finding(const struct qp_groups *all, const struct qp_group *group,
			  enum finding_code code, struct value evidence)
{
	qp_set_add_finding(&group->set, &all->doctor->findings, code, evidence);
}

int report_groups(struct qp_groups *all, int err,
		  void (*report)(const struct qp_groups *all, const struct qp_group *group))
{
	for (size_t i = 0; !err && i < BUF_COUNT(&all->groups, struct qp_group); i++)
		report(all, &BUF_ITEMS(&all->groups, struct qp_group)[i]);
	qp_groups_free(all);
	return err;
}

void qp_groups_free(struct qp_groups *all)
{
	buf_free(&all->key);
	map_free(&all->by_key);
	buf_free(&all->groups);
	map_free(&all->disconnected);
}
