// SPDX-License-Identifier: MIT
/* 'ps': counts the resources and uverbs descriptors of each owner on each device. */
#include <stdlib.h>

#include "base/map.h"
#include "source/proc/pidns.h"
#include "source/proc/uverbs_fds.h"
#include "source/uverbs/devx.h"
#include "views/all_resources.h"

/* The totals that follow the count of each kind of resource. */
enum {
	QP_ERRORS = RESOURCE_KINDS,
	MR_BYTES,
	PS_COUNTS
};

struct ps_row {
	struct owner owner;
	const struct device *device; /* NULL if only @node is known. */
	const char *node;
	bool deleted;
	unsigned int listed; /* Has 1 << kind for each count that is known. */
	uint64_t counts[PS_COUNTS], descriptors;
	bool descriptors_known;
	uint64_t used_contexts; /* Named by its resources, if contexts cannot be listed. */
	struct range_set threads;
	uint64_t last_thread;
};

struct ps_state {
	struct listing *listing;
	struct map rows; /* Holds struct ps_row. */
	struct buf key;
	struct uverbs_fd_list uverbs;
	bool has_all_descriptors;
	struct map contexts; /* The ids in any row's .used_contexts, for the current device. */
	struct ps_row *last; /* Saves a lookup, since resources come in runs from one thread. */
};

static void release_state(void *state)
{
	struct ps_state *ps = state;
	struct ps_row *usage;

	for (size_t cursor = 0; (usage = map_next(&ps->rows, &cursor));)
		range_set_free(&usage->threads);
	map_free(&ps->rows);
	buf_free(&ps->key);
	*ps = (struct ps_state){};
}

static const struct cache_kind state_kind = { sizeof(struct ps_state), release_state };

/* field->at is an index into .counts. */
static bool get_count(struct row *row, const struct field *field, struct value *value)
{
	const struct ps_row *usage = row->item;
	size_t kind = field->at == QP_ERRORS ? KIND_QP :
		      field->at == MR_BYTES  ? KIND_MR :
					       field->at;

	value->number = usage->counts[field->at];
	return usage->listed >> kind & 1;
}

static bool get_descriptors(struct row *row, const struct field *field, struct value *value)
{
	const struct ps_row *usage = row->item;

	value->number = usage->descriptors;
	return usage->descriptors || usage->descriptors_known;
}

static bool get_devx_objects(struct row *row, const struct field *field, struct value *value)
{
	const struct ps_row *usage = row->item;

	return usage->device && usage->owner.process &&
	       host_count_devx_objects(row->listing->host, usage->device,
				       process_get_id(usage->owner.process), &value->number);
}

static bool get_device_or_node(struct row *row, const struct field *field, struct value *value)
{
	const struct ps_row *usage = row->item;

	if (usage->device)
		return get_device_name(row, field, value);
	return value_set_text(value, arena_printf(&row->arena, "%s%s", usage->node,
						  usage->deleted ? " (deleted)" : ""));
}

static bool get_threads(struct row *row, const struct field *field, struct value *value)
{
	const struct buf *ranges = &((const struct ps_row *)row->item)->threads.ranges;
	const struct range *runs = BUF_ITEMS(ranges, struct range);
	size_t count = BUF_COUNT(ranges, struct range), total = 0;
	struct value *items;

	for (size_t i = 0; i < count; i++)
		total += runs[i].last - runs[i].first + 1;
	items = arena_alloc(&row->arena, total * sizeof(*items));
	for (size_t i = 0; items && i < count; i++)
		for (uint64_t thread = runs[i].first; thread <= runs[i].last; thread++)
			items[value->length++] = value_from_number(thread);
	value->items = items;
	return value->length;
}

static const struct name limits[] = { { MEMLOCK_UNLIMITED, "unlimited" }, {} };

#define PROCESS_NUMBER(which) OF_PROCESS(number, OWNER_IN_ITEM, which)
#define COUNT_OF(kind) NUMBER, .get = get_count, .at = KIND_##kind

static const struct field fields[] = {
	PROCESS_FIELDS(OWNER_IN_ITEM, LEVEL_ALWAYS, LEVEL_ALWAYS),
	{ "dev", "RDMA device, or the node of one that is not listed", TYPE_DEVICE,
	  .get = get_device_or_node, .json = "ifindex,ifname", .alias = "link" },
	DEVICE_ID_FIELDS,
	{ "ctx", "User contexts", COUNT_OF(CTX), LOW_PRIORITY },
	{ "pd", "Protection domains", COUNT_OF(PD), LOW_PRIORITY },
	{ "cq", "Completion queues", COUNT_OF(CQ) },
	{ "qp", "Queue pairs, driver QPs among them", COUNT_OF(QP), HIGH_PRIORITY },
	{ "mr", "Memory regions", COUNT_OF(MR), HIGH_PRIORITY },
	{ "srq", "Shared receive queues", COUNT_OF(SRQ), LOW_PRIORITY },
	{ "cm_id", "Connection manager ids", COUNT_OF(CM_ID), LOW_PRIORITY },
	{ "devx-objects",
	  "Objects of any kind, QPs among them, that it created through mlx5's DEVX", NUMBER,
	  .get = get_devx_objects, .flags = FIELD_JSON_ALWAYS | FIELD_ON_TERMINAL, EXTRA },
	{ "qp-errors", "QPs in the state ERR or SQE", NUMBER, .get = get_count, .at = QP_ERRORS,
	  .flags = FIELD_ALARM },
	{ "mr-bytes", "Total length of the MRs, except implicit ODP ones", SIZE, .get = get_count,
	  .at = MR_BYTES },
	{ "pinned-bytes", "Memory that the whole process has pinned, on all devices", SIZE,
	  PROCESS_NUMBER(PINNED) },
	{ "memlock", "The process's soft limit on pinned memory; in JSON, unlimited is 2^64-1",
	  SIZE, PROCESS_NUMBER(MEMLOCK), .names = limits, LOW_PRIORITY },
	{ "ipc-lock", "Whether CAP_IPC_LOCK frees the process from that limit", BOOL,
	  PROCESS_NUMBER(IPC_LOCK), EXTRA },
	{ "uid", "Effective user id of the process", NUMBER, PROCESS_NUMBER(UID), EXTRA },
	{ "started", "When the process started", TYPE_TIME, PROCESS_NUMBER(START_TIME), EXTRA },
	{ "threads", "Living threads that created the resources", LIST_OF(TYPE_NUMBER),
	  .get = get_threads, .alias = "pid", .also = "process", EXTRA },
	{ "descriptors", "Descriptors of the device that the process has open", NUMBER,
	  .get = get_descriptors, EXTRA },
	{ "node", "Name of the uverbs node that those descriptors refer to", TEXT,
	  MEMBER(struct ps_row, node), .flags = FIELD_JSON_ALWAYS, EXTRA },
	{ "deleted", "Whether the device is gone, or is waiting for them to be closed", BOOL,
	  MEMBER(struct ps_row, deleted), .flags = FIELD_ALARM | FIELD_JSON_ALWAYS, EXTRA },
	{},
};

/* If the device is not listed, @device is NULL and the node of @fd identifies it. */
static struct ps_row *find_usage(struct ps_state *ps, const struct owner *owner,
				 const struct device *device, const struct uverbs_fd *fd)
{
	struct ps_row *usage;
	bool added;

	ps->key.length = 0;
	owner_build_key(&ps->key, owner);
	if (device)
		buf_add(&ps->key, &device->index, sizeof(device->index));
	else if (fd)
		buf_printf(&ps->key, "%s %d", fd->node, fd->deleted);
	if (ps->key.failed)
		return nullptr;
	usage = map_add(&ps->rows, ps->key.data, ps->key.length, sizeof(*usage), &added);
	if (!added)
		return usage;
	usage->owner = *owner;
	usage->device = device;
	usage->descriptors_known = owner->process && !ps->uverbs.incomplete;
	usage->owner.module = arena_string(&ps->rows.arena, owner->module);
	return ps->rows.arena.failed ? nullptr : usage;
}

static int count_resource(const struct resource_scan *scan, const struct attrs *resource)
{
	struct ps_state *ps = scan->data;
	struct ps_row *usage = ps->last;
	uint64_t thread = 0, number;
	const struct name *state;

	attrs_get_number(resource, NLDEV_RES_PID, &thread);
	if (!usage || !thread || thread != usage->last_thread) {
		struct owner owner = owner_find(scan->host, scan->device, resource);

		usage = find_usage(ps, &owner, scan->device, nullptr);
		if (!usage ||
		    (thread && range_set_add(&usage->threads, (uint32_t)thread, (uint32_t)thread)))
			return diag_no_memory(scan->host->diag);
		/* If the thread's process is unknown, each resource's PD must name the owner. */
		usage->last_thread =
			thread && host_read_process(scan->host, (uint32_t)thread) ? thread : 0;
		ps->last = usage;
	}
	usage->counts[scan->kind]++;
	if (scan->failed >> KIND_CTX & 1 && attrs_get_number(resource, NLDEV_RES_CTXN, &number)) {
		bool added;

		if (!map_add(&ps->contexts, &number, sizeof(number), 1, &added))
			return diag_no_memory(scan->host->diag);
		usage->used_contexts += added;
	}
	if (scan->kind == KIND_MR)
		usage->counts[MR_BYTES] =
			add_capped(usage->counts[MR_BYTES], mr_get_bytes(resource));
	if (scan->kind == KIND_QP && attrs_get_number(resource, NLDEV_RES_STATE, &number) &&
	    (state = name_find_by_value(qp_states, number)))
		usage->counts[QP_ERRORS] += state->bad;
	return 0;
}

static int count_descriptors(struct ps_state *ps, const struct device *device)
{
	for (size_t i = 0; i < ps->uverbs.count; i++) {
		const struct uverbs_fd *fd = &ps->uverbs.fds[i];
		struct owner owner = { OWNED_BY_PROCESS };
		struct ps_row *usage;

		if (fd->device != device)
			continue;
		owner.process = host_read_process(ps->listing->host, fd->process);
		if (!owner.process)
			continue;
		usage = find_usage(ps, &owner, device, fd);
		if (!usage)
			return diag_no_memory(ps->listing->diag);
		usage->descriptors++;
		usage->node = fd->node;
		usage->deleted = fd->deleted;
	}
	return 0;
}

static int store_context_count(const struct attrs *summary, void *count)
{
	summary_get_count(summary, "ctx", count);
	return 0;
}

static uint64_t get_context_bound(const struct ps_row *usage)
{
	return usage->descriptors > usage->used_contexts ? usage->descriptors :
							   usage->used_contexts;
}

/*
 * Without a table of contexts, an owner has at least those that its PDs and CQs name, and at most
 * one for each descriptor. Its count is known if these bounds are equal, or if either of them,
 * summed over all owners, is the device's total.
 */
static int derive_context_counts(struct ps_state *ps, const struct device *device)
{
	struct host *host = ps->listing->host;
	uint64_t total = UINT64_MAX, bound_sum = 0;
	struct ps_row *usage;
	int err = host_read_summary(host, device, true, store_context_count, &total);

	if (err && host_is_fatal(host, err))
		return err;
	for (size_t cursor = 0; (usage = map_next(&ps->rows, &cursor));)
		if (usage->device == device)
			bound_sum += get_context_bound(usage);
	for (size_t cursor = 0; (usage = map_next(&ps->rows, &cursor));) {
		if (usage->device != device)
			continue;
		if (ps->contexts.count == total || usage->owner.module ||
		    (usage->descriptors && usage->descriptors == usage->used_contexts))
			usage->counts[KIND_CTX] = usage->used_contexts;
		else if (ps->has_all_descriptors && bound_sum == total)
			usage->counts[KIND_CTX] = get_context_bound(usage);
		else
			continue;
		usage->listed |= 1U << KIND_CTX;
	}
	return 0;
}

static int count_device(struct listing *listing)
{
	struct ps_state *ps = cache_get(&listing->state, &state_kind);
	struct resource_scan scan = { listing->host, listing->row.device, count_resource, ps };
	struct ps_row *usage;
	int err;

	ps->last = nullptr;
	err = scan_resources(&scan);
	if (!err)
		err = count_descriptors(ps, scan.device);
	if (listing_get_argument(listing, WHOLE_COUNTS))
		scan.failed |= scan.partial;
	for (size_t cursor = 0; !err && (usage = map_next(&ps->rows, &cursor));)
		if (usage->device == scan.device)
			usage->listed = ~scan.failed;
	if (!err && scan.failed >> KIND_CTX & 1 && !(scan.partial >> KIND_CTX & 1))
		err = derive_context_counts(ps, scan.device);
	map_free(&ps->contexts);
	return err;
}

static int compare_rows(const void *first, const void *second)
{
	const struct ps_row *a = *(struct ps_row *const *)first;
	const struct ps_row *b = *(struct ps_row *const *)second;
	int order = owner_compare(&a->owner, &b->owner);

	if (order)
		return order;
	if (a->device && b->device)
		return COMPARE(a->device->index, b->device->index);
	return a->device || b->device ? COMPARE(!a->device, !b->device) :
					strverscmp(a->node, b->node);
}

static int emit_rows(struct ps_state *ps)
{
	struct listing *listing = ps->listing;
	size_t count = ps->rows.count, cursor = 0;
	struct ps_row **sorted =
		arena_alloc(&ps->rows.arena, (count + 1) * sizeof(struct ps_row *));
	int err = 0;

	if (!sorted)
		return diag_no_memory(listing->diag);
	for (size_t i = 0; i < count; i++)
		sorted[i] = map_next(&ps->rows, &cursor);
	qsort(sorted, count, sizeof(struct ps_row *), compare_rows);
	for (size_t i = 0; !err && i < count; i++) {
		listing->row.item = sorted[i];
		listing->row.device = sorted[i]->device;
		err = listing_emit(listing);
	}
	return err;
}

/* If a filter names one thread or process, no other process's descriptors are read. */
static int find_descriptors(struct ps_state *ps)
{
	struct listing *listing = ps->listing;
	struct uverbs_fd_list *list = &ps->uverbs;
	const struct process *process;
	uint64_t id;

	if (!host_is_direct(listing->host) ||
	    (!listing_get_single_value(listing, row_find_field(&listing->row, "threads"), &id) &&
	     !listing_get_single_value(listing, row_find_field(&listing->row, "process"), &id))) {
		int err = host_read_uverbs_fds(listing->host, list);

		ps->has_all_descriptors = !err && !list->incomplete;
		return err;
	}
	process = id <= INT32_MAX ? host_read_process(listing->host, (uint32_t)id) : nullptr;
	return process ?
		       host_read_process_uverbs_fds(listing->host, process_get_id(process), list) :
		       0;
}

static int count_and_emit(struct ps_state *ps)
{
	struct listing *listing = ps->listing;
	int err = find_descriptors(ps);

	if (err && host_is_fatal(listing->host, err))
		return err;
	if (err)
		ps->uverbs.incomplete = arena_string(&ps->rows.arena, listing->diag->error);
	err = listing_each_device(listing, count_device) ?: count_descriptors(ps, nullptr);
	if (err)
		return err;
	/* In a child pid namespace, the warning about unknown owners already covers this. */
	if (ps->uverbs.incomplete && host_read_pid_view(listing->host) == PIDS_ALL)
		diag_report(listing->diag, DIAG_WARNING,
			    "a process that holds only a descriptor may be left out: %s",
			    ps->uverbs.incomplete);
	return emit_rows(ps);
}

static int list_owners(struct listing *listing)
{
	struct ps_state *ps = cache_get(&listing->state, &state_kind);

	if (!ps)
		return diag_no_memory(listing->diag);
	ps->listing = listing;
	int err = count_and_emit(ps);
	release_state(ps);
	return err;
}

const struct object ps_object = {
	.name = "ps",
	.help = "What each process and kernel user holds",
	.fields = fields,
	.list = list_owners,
	PARAMETERS({ WHOLE_COUNTS }),
	.captured = CAPTURED_ALWAYS,
};
