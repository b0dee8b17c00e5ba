// SPDX-License-Identifier: MIT
/* The "limits" listing: resources in use and their maximums, from netlink or else libibverbs. */
#include "base/cleanup.h"
#include "base/number.h"
#include "host/files.h"
#include "objects/objects.h"
#include "objects/resource/resource.h"
#include "source/nldev/summary.h"
#include "source/proc/rdma_cgroup.h"
#include "source/uverbs/verbs.h"

/* What libibverbs reports for the device, which is opened only if a field needs it. */
struct device_limits {
	bool queried, has_response;
	const char *missing; /* What the listed fields lack if verbs are unusable. */
	struct verbs verbs;
	struct arena arena;
};

static struct device_limits *query_device(struct row *row)
{
	struct device_limits *limits = (struct device_limits *)row->item;

	if (!limits->queried)
		limits->has_response = !host_read_verbs(row->listing->host, row->device,
							&limits->arena, &limits->verbs);
	limits->queried = true;
	return limits;
}

static const struct verbs *read_usable_verbs(struct row *row)
{
	struct device_limits *limits = query_device(row);

	limits->missing = summary_has_maximums(row->attrs) ? "active MTU" : "limits";
	return limits->has_response && limits->verbs.state == VERBS_USABLE ? &limits->verbs :
									     nullptr;
}

static bool get_maximum(struct row *row, const struct field *field, struct value *value)
{
	if (summary_has_maximums(row->attrs)) {
		struct summary_entry entry;

		if (!summary_find_entry(row->attrs, field->path, &entry))
			return false;
		value->number = entry.maximum;
		return true;
	}

	const struct verbs *verbs = read_usable_verbs(row);

	if (verbs)
		*value = *value_get_entry(&verbs->maxima, field->path);
	return verbs && value->type;
}

static bool get_mtus(struct row *row, const struct field *field, struct value *value)
{
	const struct verbs *verbs = read_usable_verbs(row);

	if (verbs)
		*value = verbs->mtus;
	return verbs;
}

static bool get_state(struct row *row, const struct field *field, struct value *value)
{
	const struct device_limits *limits = query_device(row);

	value->number = limits->verbs.state;
	return limits->has_response;
}

static bool get_reason(struct row *row, const struct field *field, struct value *value)
{
	return value_set_text(value, query_device(row)->verbs.why);
}

static bool get_cgroup_failures(struct row *row, const struct field *field, struct value *value)
{
	struct host *host = row->listing->host;
	CLEANUP(buf_free) struct buf self = {};
	uint64_t pid;

	return !host_read_link(host, &self, "/proc/self") &&
	       !number_parse(buf_get_string(&self), UINT32_MAX, &pid) &&
	       host_cgroup_failures(host, (uint32_t)pid, row->device, &value->number);
}

/* clang-format off */
#define USE_AND_LIMIT(kind, label, ...) \
	{ kind, label " in use", NUMBER, .get = get_summary_count, __VA_ARGS__ }, \
	{ "max-" kind, label " that the device can have", NUMBER, .get = get_maximum, \
	  .path = (kind), __VA_ARGS__ }
/* clang-format on */

static const struct field fields[] = {
	DEVICE_FIELDS(),
	USE_AND_LIMIT("qp", "Queue pairs"),
	USE_AND_LIMIT("cq", "Completion queues"),
	USE_AND_LIMIT("mr", "Memory regions"),
	USE_AND_LIMIT("pd", "Protection domains"),
	USE_AND_LIMIT("srq", "Shared receive queues"),
	USE_AND_LIMIT("comp_cntr", "Completion counters", EXTRA),
	{ "cgroup-failures", "Allocations in this process's cgroup that rdma.max has refused",
	  NUMBER, .get = get_cgroup_failures, .flags = FIELD_ALARM, EXTRA },
	{ "active-mtu", "Active MTU of each port, from the first", LIST_OF(TYPE_NUMBER),
	  .unit = "bytes", .get = get_mtus, HIGH_PRIORITY },
	{ "verbs", "Whether this process can use the device, or why not", ENUM(verbs_states),
	  .get = get_state, HIGH_PRIORITY },
	{ "reason", "Why the device cannot be used, and how to fix that", TEXT, .get = get_reason,
	  DETAIL },
	{},
};

static int list_device(struct listing *listing)
{
	const struct device *device = listing->row.device;
	struct device_limits limits = {};
	int err;

	listing->row.item = &limits;
	/* A driver's own QPs count against the limit too. */
	err = host_read_summary(listing->host, device, true, listing_emit_attrs, listing);
	listing->row.item = nullptr;
	if (limits.missing && limits.verbs.why && listing_get_argument(listing, LIMITS_REQUIRED))
		diag_report(listing->diag, DIAG_INCOMPLETE, "%s: no %s: %s", device->name,
			    limits.missing, limits.verbs.why);
	arena_free(&limits.arena);
	return err;
}

const struct object limits_object = {
	.name = "limits",
	.help = "Resources in use beside each device's maximum, and active MTUs",
	.fields = fields,
	.list_device = list_device,
	PARAMETERS({ LIMITS_REQUIRED }),
	.captured = CAPTURED_ALWAYS,
};
