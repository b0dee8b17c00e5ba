// SPDX-License-Identifier: MIT
/* Use by owner, from ps. The largest owners are named, and the rest are added up as one. */
#include <stdlib.h>

#include "metrics/collector.h"

static const struct family resources_family = { "rdma_owner_resources",
						"Objects of each kind that the owner has." };
static const struct family errors_family = { "rdma_owner_failed_qps",
					     "The owner's QPs that are in an error state." };
static const struct family devx_family = {
	"rdma_owner_devx_objects",
	"Objects of any kind that the owner has created through mlx5's DEVX."
};
static const struct family bytes_family = { "rdma_owner_registered_bytes",
					    "Length of the owner's memory regions." };
static const struct family pinned_family = { "rdma_owner_pinned_bytes",
					     "Memory that the owner's processes have pinned." };
static const struct family limit_family = { "rdma_owner_memlock_limit_bytes",
					    "How much the process may pin, if there is a limit." };
static const struct family ratio_family = {
	"rdma_owner_memlock_used_ratio",
	"Pinned memory over its limit, for the owner's process that is nearest to it."
};

static const struct family pod_family = { "rdma_owner_pod_info",
					  "The Kubernetes pod that the owner is or runs in." };

struct owner_total {
	const char *type, *name;
	const char *pod;  /* NAMESPACE/NAME. Not by user. */
	struct value pid; /* Only by process. */
	double objects, bytes, share;
	struct value pinned, limit, ratio;
	bool named; /* It has series of its own. */
};

/* One row of ps. */
struct device_use {
	struct owner_total *owner;
	struct device_labels device;
	struct value errors, bytes, devx_objects;
	struct value counts[RESOURCE_KINDS];
};

struct usage {
	struct scrape *scrape;
	struct map owners, processes;
	struct buf ranking; /* Of struct owner_total *. */
	struct buf uses;    /* Of struct device_use. */
	struct arena arena;
	double objects, bytes;
	bool unknown, hidden_job; /* Of some owner. */
};

static bool is_kernel(struct row *row)
{
	const struct value *kind = row_get(row, "owner");

	return kind->type && !strcmp(name_find_by_value(kind->names, kind->number)->name, "kernel");
}

static struct owner_total identify_owner(struct row *row, enum owner_key by)
{
	const char *type = name_find_by_value(owner_keys, by)->name;
	struct owner_total owner = { type,
				     row_get_text(row, by == BY_PROCESS ? "process-name" : type) };

	if (is_kernel(row))
		return (struct owner_total){ "kernel", row_get_text(row, "process-name") };
	if (by == BY_PROCESS)
		owner.pid = *row_get(row, "process");
	if (!owner.name && !owner.pid.type)
		owner.type = "unknown";
	if (!owner.name)
		owner.name = "unknown";
	return owner;
}

static struct owner_total *find_or_add_total(struct usage *usage, struct row *row)
{
	struct owner_total selected = identify_owner(row, usage->scrape->plan->by), *owner;
	const char *key = arena_printf(&row->arena, "%s %llu %s", selected.type,
				       (unsigned long long)selected.pid.number, selected.name);
	bool added = false;

	owner = key ? map_add(&usage->owners, key, strlen(key), sizeof(*owner), &added) : nullptr;
	if (added) {
		*owner = selected;
		owner->name = arena_string(&usage->arena, selected.name);
		if (usage->scrape->plan->by != BY_USER)
			owner->pod = arena_string(&usage->arena, row_get_text(row, "pod"));
		buf_add(&usage->ranking, &owner, sizeof(struct owner_total *));
	}
	return owner;
}

/* Limits apply to each process, so adding them up would hide the one that is about to fail. */
static void add_memory(struct owner_total *owner, struct value pinned, struct value ratio)
{
	if (pinned.type)
		owner->pinned = value_from_number(owner->pinned.number + pinned.number);
	if (ratio.type && (!owner->ratio.type || ratio.real > owner->ratio.real))
		owner->ratio = ratio;
}

/* A process has a row for each of its devices, and all of its memory in each. */
static bool count_memory(struct usage *usage, struct owner_total *owner, struct row *row)
{
	struct value pinned = *row_get(row, "pinned-bytes"), ratio = {};
	uint64_t pid, limit, exempt = false;
	bool first;

	if (!row_get_number(row, "process", &pid))
		return true;
	if (!map_add(&usage->processes, &pid, sizeof(pid), 0, &first))
		return false;
	row_get_number(row, "ipc-lock", &exempt);
	if (!exempt && row_get_number(row, "memlock", &limit) && limit != UINT64_MAX) {
		if (owner->pid.type)
			owner->limit = value_from_number(limit);
		if (pinned.type && limit)
			ratio = (struct value){ TYPE_REAL,
						.real = (double)pinned.number / (double)limit };
	}
	if (first)
		add_memory(owner, pinned, ratio);
	return true;
}

/* A process that has nothing but the QPs of an old dump has ended, and its pid may be another's. */
static bool has_ended(const struct scrape *scrape, struct row *row)
{
	uint64_t count;

	if (!scrape_has_old_qps(scrape, row) || is_kernel(row))
		return false;
	for (size_t i = 0; i < RESOURCE_KINDS; i++)
		if (row_get_number(row, resource_kinds[i].name, &count) && !count == (i == KIND_QP))
			return false;
	return true;
}

static int count_use(struct usage *usage, struct row *row)
{
	struct owner_total *owner = find_or_add_total(usage, row);
	struct device_use use = { owner, get_device_labels(row), *row_get(row, "qp-errors"),
				  *row_get(row, "mr-bytes"), *row_get(row, "devx-objects") };
	double objects = use.devx_objects.type ? (double)use.devx_objects.number : 0, bytes;

	if (!owner || !count_memory(usage, owner, row))
		return diag_no_memory(&usage->scrape->session->diag);
	value_copy_to_arena(&use.device.name, &usage->arena);
	for (size_t i = 0; i < RESOURCE_KINDS; i++) {
		use.counts[i] = *row_get(row, resource_kinds[i].name);
		objects += use.counts[i].type ? (double)use.counts[i].number : 0;
	}
	bytes = use.bytes.type ? (double)use.bytes.number : 0;
	owner->objects += objects;
	owner->bytes += bytes;
	usage->objects += objects;
	usage->bytes += bytes;
	buf_add(&usage->uses, &use, sizeof(use));
	return 0;
}

/* A path that starts with "/.." leaves our cgroup namespace, and may lack the pod's directory. */
static bool has_hidden_job(struct row *row)
{
	const char *cgroup = row_get_text(row, "cgroup");

	return cgroup && !strncmp(cgroup, "/..", strlen("/..")) && !row_get_text(row, "job");
}

static int count_row(struct row *row, void *data)
{
	struct usage *usage = data;

	usage->hidden_job |= usage->scrape->plan->by == BY_JOB && has_hidden_job(row);
	usage->unknown |= !is_kernel(row) && !row_get(row, "process")->type;
	return has_ended(usage->scrape, row) ? 0 : count_use(usage, row);
}

static int compare_shares(const void *left, const void *right)
{
	const struct owner_total *a = *(struct owner_total *const *)left,
				 *b = *(struct owner_total *const *)right;
	int order = COMPARE(b->share, a->share) ?: strcmp(a->name, b->name);

	order = order ?: strcmp(a->type, b->type);
	return order ?: COMPARE(a->pid.number, b->pid.number);
}

/* Many small objects and one huge region both make an owner worth naming. */
static void rank_owners(struct usage *usage, struct owner_total *other)
{
	struct owner_total **owners = BUF_ITEMS(&usage->ranking, struct owner_total *);
	size_t count = BUF_COUNT(&usage->ranking, struct owner_total *);

	for (size_t i = 0; i < count; i++)
		owners[i]->share = owners[i]->objects / (usage->objects + 1) +
				   owners[i]->bytes / (usage->bytes + 1);
	if (count)
		qsort(owners, count, sizeof(struct owner_total *), compare_shares);
	for (size_t i = 0; i < count; i++) {
		owners[i]->named = i < usage->scrape->plan->max_owners;
		if (!owners[i]->named)
			add_memory(other, owners[i]->pinned, owners[i]->ratio);
	}
}

/* No label is called "job", because Prometheus adds one of that name to every series. */
static void add_sample(struct exposition *page, const struct owner_total *owner,
		       const struct family *family, struct value value)
{
	exposition_add_label(page, "owner", value_from_text(owner->name));
	exposition_add_label(page, "owner_type", value_from_text(owner->type));
	exposition_add_label(page, "pid", owner->pid);
	exposition_add(page, family, value);
}

static void add_use(struct exposition *page, const struct owner_total *owner,
		    const struct device_use *use)
{
	for (size_t i = 0; i < RESOURCE_KINDS; i++) {
		add_device_labels(page, use->device);
		exposition_add_label(page, "kind", value_from_text(resource_kinds[i].name));
		add_sample(page, owner, &resources_family, use->counts[i]);
	}
	add_device_labels(page, use->device);
	add_sample(page, owner, &errors_family, use->errors);
	add_device_labels(page, use->device);
	add_sample(page, owner, &bytes_family, use->bytes);
	add_device_labels(page, use->device);
	add_sample(page, owner, &devx_family, use->devx_objects);
}

static void add_owner(struct exposition *page, struct arena *arena, const struct owner_total *owner)
{
	const char *slash = owner->pod ? strchr(owner->pod, '/') : nullptr;

	add_sample(page, owner, &pinned_family, owner->pinned);
	add_sample(page, owner, &limit_family, owner->limit);
	add_sample(page, owner, &ratio_family, owner->ratio);
	if (!slash)
		return;
	exposition_add_label(
		page, "namespace",
		value_from_text(arena_copy(arena, owner->pod, (size_t)(slash - owner->pod))));
	exposition_add_label(page, "pod", value_from_text(slash + 1));
	add_sample(page, owner, &pod_family, value_from_number(1));
}

static void add_samples(struct usage *usage)
{
	struct exposition *page = &usage->scrape->page;
	struct owner_total other = { "other", "other" };

	rank_owners(usage, &other);
	for (size_t i = 0; i < BUF_COUNT(&usage->uses, struct device_use); i++) {
		const struct device_use *use = &BUF_ITEMS(&usage->uses, struct device_use)[i];

		add_use(page, use->owner->named ? use->owner : &other, use);
	}
	for (size_t i = 0; i < BUF_COUNT(&usage->ranking, struct owner_total *); i++)
		if (BUF_ITEMS(&usage->ranking, struct owner_total *)[i]->named)
			add_owner(page, &usage->arena,
				  BUF_ITEMS(&usage->ranking, struct owner_total *)[i]);
	add_owner(page, &usage->arena, &other);
}

/* The totals stand, but the collector has not succeeded. */
static void report_hidden_owners(const struct usage *usage)
{
	struct session *session = usage->scrape->session;

	if (usage->hidden_job)
		diag_report(&session->diag, DIAG_INCOMPLETE, "some jobs cannot be named");
	if (usage->unknown && !session_sees_all_pids(session))
		diag_report(&session->diag, DIAG_INCOMPLETE, "some owners cannot be named");
}

int collect_owners(struct scrape *scrape)
{
	struct usage usage = { .scrape = scrape };
	int err = scrape_each(scrape, &ps_object, nullptr, count_row, &usage);

	if (!err && (usage.arena.failed || usage.ranking.failed || usage.uses.failed))
		err = diag_no_memory(&scrape->session->diag);
	if (!err)
		add_samples(&usage);
	report_hidden_owners(&usage);
	map_free(&usage.owners);
	map_free(&usage.processes);
	buf_free(&usage.ranking);
	buf_free(&usage.uses);
	arena_free(&usage.arena);
	return err;
}
