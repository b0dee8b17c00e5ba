// SPDX-License-Identifier: MIT
/* Groups the observations that are comparable, and finds the outliers of each group. */
#include "analysis/fabric/cabling.h"
#include "analysis/fleet/fleet.h"
#include "analysis/majority.h"
#include "base/cleanup.h"

/* A count is high if it is this many times the baseline. */
static constexpr uint64_t HIGH_FACTOR = 10;

/* From this many hosts on the baseline is the upper quartile, since busy and idle hosts may mix. */
static constexpr size_t HOSTS_FOR_QUARTILE = 8;

/* What comparable observations have in common. As a key of a map, it must have no padding. */
struct group_key {
	const struct fleet_property *property;
	const char *item, *among, *shared, *device;
	uintptr_t port;
};

/* nullptr for an observation of a host or a process. */
static const struct topology_device *get_device(const struct observation *observation)
{
	return observation->property->holder >= EACH_DEVICE ? observation->port->device : nullptr;
}

static const struct topology_host *get_host(const struct observation *observation)
{
	return get_device(observation) ? get_device(observation)->host : observation->host;
}

static struct group_key build_group_key(const struct observation *observation)
{
	const struct fleet_property *property = observation->property;
	struct group_key key = { property, observation->item, observation->among };
	bool unique = property->kind == COMPARE_SHARED || property->is_subnet;

	if (unique)
		key.shared = observation->text;
	if (get_device(observation) && (!unique || property->per_link)) {
		key.device = get_device(observation)->fleet_name;
		key.port = property->holder == EACH_DEVICE ? 0 : observation->port->number;
	}
	return key;
}

void fleet_add_outlier(struct fleet *fleet, const struct observation *observation,
		       struct outlier outlier)
{
	enum property_holder holder = observation->property->holder;

	outlier.property = observation->property;
	outlier.host = get_host(observation);
	outlier.item = observation->item;
	outlier.among = outlier.among ?: observation->among;
	if (holder == EACH_PROCESS)
		outlier.about = observation->among;
	if (holder >= EACH_DEVICE)
		outlier.about = outlier.device_name = get_device(observation)->local_name;
	if (holder > EACH_DEVICE)
		outlier.about = fleet_intern(fleet, observation->port->link);
	buf_add(&fleet->outliers, &outlier, sizeof(outlier));
}

static int compare_texts(const void *first, const void *second)
{
	const struct observation *a = first, *b = second;

	return strverscmp(a->text ?: "", b->text ?: "");
}

static int compare_counts(const void *first, const void *second)
{
	const struct observation *a = first, *b = second;

	return COMPARE(a->count, b->count);
}

/* Joins one host's observations. The result has no text if any of them is unreadable. */
static struct observation join_texts(struct fleet *fleet, const struct observation *parts,
				     size_t count)
{
	struct observation whole = *parts;
	bool readable = true;

	if (count == 1 && (!whole.text || *whole.text))
		return whole;
	for (size_t i = 0; i < count; i++) {
		const char *text = parts[i].text;

		readable &= text != nullptr;
		whole.bad |= parts[i].bad;
		if (text && *text && (!i || text != parts[i - 1].text))
			buf_printf(&fleet->scratch, "%s%s", fleet->scratch.length ? " " : "", text);
	}
	if (!fleet->scratch.length) {
		buf_add_string(&fleet->scratch, "none");
		whole.bad = true;
	}
	whole.text = fleet_intern_scratch(fleet);
	whole.text = readable ? whole.text : nullptr;
	return whole;
}

/*
 * Leaves one observation for each host whose value is known, and returns how many. The members of
 * a bond have a count each, of which the highest stays.
 */
static size_t join_by_host(struct fleet *fleet, struct observation *group, size_t count)
{
	bool has_counts = group->property->kind == COMPARE_HIGH;
	size_t host_count = 0;

	for (size_t first = 0, end; first < count; first = end) {
		for (end = first + 1;
		     end < count && get_host(&group[end]) == get_host(&group[first]);)
			end++;
		qsort(group + first, end - first, sizeof(*group),
		      has_counts ? compare_counts : compare_texts);
		group[host_count] =
			has_counts ? group[end - 1] : join_texts(fleet, group + first, end - first);
		host_count += has_counts || group[host_count].text;
	}
	return host_count;
}

static int compare_merit(const void *first, const void *second)
{
	const struct observation *a = first, *b = second;

	if (a->text == b->text)
		return 0;
	return COMPARE(b->bad, a->bad) ?: strverscmp(a->text, b->text);
}

static bool is_undecided(const struct observation *group, size_t count)
{
	enum tie_evidence tie = group->property->tie;

	return count == 2 && group[0].text != group[1].text && tie != TIE_LOWER_VALUE &&
	       (tie == TIE_UNDECIDED || group[0].bad == group[1].bad);
}

static void find_different(struct fleet *fleet, struct observation *group, size_t count)
{
	struct majority majority = majority_find(POPULATION(group, count, compare_merit));
	const struct observation *reference = majority.item;

	if (is_undecided(group, count)) {
		struct outlier outlier = { .undecided = true,
					   .text = fleet_format_pair(
						   fleet, get_host(&group[0]), group[0].text,
						   get_host(&group[1]), group[1].text) };

		fleet_add_outlier(fleet, &group[0], outlier);
		fleet_add_outlier(fleet, &group[1], outlier);
		return;
	}
	if (count > 2 && majority.count == 1 && group->property->may_vary)
		return;
	for (size_t i = 0; i < count; i++)
		if (group[i].text != reference->text)
			fleet_add_outlier(fleet, &group[i],
					  (struct outlier){ .text = group[i].text,
							    .majority = reference->text,
							    .majority_count = majority.count });
}

static const char *format_count(struct fleet *fleet, uint64_t count)
{
	buf_add_decimal(&fleet->scratch, count);
	return fleet_intern_scratch(fleet);
}

static void find_high(struct fleet *fleet, struct observation *group, size_t count)
{
	size_t median, baseline;

	if (count < 2)
		return;
	qsort(group, count, sizeof(*group), compare_counts);
	median = (count - 1) / 2;
	baseline = count < HOSTS_FOR_QUARTILE ? median : 3 * (count - 1) / 4;
	for (size_t i = baseline + 1; i < count; i++)
		if (group[i].notable && group[i].count / HIGH_FACTOR >= group[baseline].count)
			fleet_add_outlier(
				fleet, &group[i],
				(struct outlier){
					.text = format_count(fleet, group[i].count),
					.majority = format_count(fleet, group[median].count) });
}

/* Whether both have node GUIDs, and none in common. */
static bool have_other_adapters(const struct topology_host *a, const struct topology_host *b)
{
	bool compared = false;

	FOR_EACH_DEVICE(device, a) {
		FOR_EACH_DEVICE(other, b) {
			if (device->node_guid && device->node_guid == other->node_guid)
				return false;
			compared |= device->node_guid && other->node_guid;
		}
	}
	return compared;
}

/*
 * A host keeps its name when it boots, and its containers have names of their own. Machines that
 * were cloned from one image have one name too, but other adapters.
 */
static bool is_same_machine(const struct topology_host *a, const struct topology_host *b)
{
	return a == b || (a->boot_id && a->boot_id == b->boot_id) ||
	       (a->hostname && a->hostname == b->hostname && !have_other_adapters(a, b));
}

/* The outliers' .among lists the hosts, so that all values that they share are one difference. */
static void find_shared(struct fleet *fleet, const struct observation *group, size_t count)
{
	const char *sharers;
	bool shared = false;

	for (size_t i = 1; i < count; i++)
		shared |= !is_same_machine(get_host(group), get_host(&group[i]));
	if (!shared)
		return;
	for (size_t i = 0; i < count; i++)
		if (!i || get_host(&group[i]) != get_host(&group[i - 1]))
			buf_printf(&fleet->scratch, "%u ", get_host(&group[i])->index);
	sharers = fleet_intern_scratch(fleet);
	for (size_t i = 0; i < count; i++)
		fleet_add_outlier(fleet, &group[i],
				  (struct outlier){ .among = sharers, .text = group[i].text });
}

/* @group is in the order of the hosts. */
static void evaluate_group(struct fleet *fleet, struct observation *group, size_t count)
{
	if (group->property->is_subnet)
		fleet_find_misplaced_rails(fleet, group, count);
	else if (group->property->kind == COMPARE_SHARED)
		find_shared(fleet, group, count);
	else if (group->property->kind == COMPARE_HIGH)
		find_high(fleet, group, join_by_host(fleet, group, count));
	else if (!group->property->is_switch)
		find_different(fleet, group, join_by_host(fleet, group, count));
}

/* A map groups the observations in linear time, which sorting all of them would not. */
void fleet_find_outliers(struct fleet *fleet)
{
	struct observation *all = BUF_ITEMS(&fleet->observations, struct observation);
	CLEANUP(map_free) struct map groups = {};
	CLEANUP(buf_free) struct buf group = {};
	uint32_t *first;

	for (uint32_t i = (uint32_t)BUF_COUNT(&fleet->observations, struct observation); i--;) {
		const struct topology_device *device = get_device(&all[i]);
		struct group_key key = build_group_key(&all[i]);

		if (device && device->pooled_vf && key.property->kind != COMPARE_SHARED)
			continue;
		first = map_add(&groups, &key, sizeof(key), sizeof(*first), nullptr);
		fleet->failed |= !first;
		if (first)
			all[i].next = MOVE(*first, i);
	}
	for (size_t cursor = 0; (first = map_next(&groups, &cursor));) {
		uint32_t index = *first;

		group.length = 0;
		do
			buf_add(&group, &all[index], sizeof(*all));
		while ((index = all[index].next));
		if (group.length)
			evaluate_group(fleet, BUF_ITEMS(&group, struct observation),
				       BUF_COUNT(&group, struct observation));
	}
	fleet->failed |= group.failed;
	fleet_find_miscabled_ports(fleet);
}
