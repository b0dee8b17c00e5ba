// SPDX-License-Identifier: MIT
/*
 * Finds which device of one host corresponds to which of another. Names are not enough: when an
 * adapter is missing from the bus, most drivers give its name to the next one.
 */
#include "analysis/fleet/fleet.h"
#include "analysis/majority.h"
#include "base/cleanup.h"
#include "base/fold.h"

/* NOLINTBEGIN(bugprone-macro-parentheses): not an expression. */
/* A host assigns its VFs to pods and guests, so equivalent hosts differ in them. */
#define FOR_EACH_COMPARED_DEVICE(device, host) \
	FOR_EACH_DEVICE(device, host)          \
		if (!device->pooled_vf)
/* NOLINTEND(bugprone-macro-parentheses) */

struct host_layout {
	const struct topology_host *host;
	const char *text; /* The names and PCI addresses of the compared devices. */
	size_t device_count;
};

static const char *fold_texts(struct fleet *fleet, struct buf *texts, bool sorted)
{
	size_t count = BUF_COUNT(texts, const char *);

	if (sorted && count)
		qsort(texts->data, count, sizeof(const char *), compare_texts_naturally);
	fold_names(&fleet->scratch, BUF_ITEMS(texts, const char *), count);
	fleet->failed |= texts->failed;
	return fleet_intern_scratch(fleet);
}

/* The kernel's order is compared among the hosts that have the same names. */
static void observe_order(struct fleet *fleet, const struct topology_host *host,
			  const struct fleet_property *property)
{
	struct observation order = { property, .host = host };
	CLEANUP(buf_free) struct buf names = {};

	FOR_EACH_COMPARED_DEVICE(device, host)
		buf_add(&names, &device->local_name, sizeof(device->local_name));
	order.text = fold_texts(fleet, &names, false);
	order.among = fold_texts(fleet, &names, true);
	order.bad = order.text != order.among;
	buf_add(&fleet->observations, &order, sizeof(order));
}

static struct host_layout build_layout(struct fleet *fleet, const struct topology_host *host)
{
	CLEANUP(buf_free) struct buf locations = {};

	FOR_EACH_COMPARED_DEVICE(device, host) {
		const char *location;

		buf_printf(&fleet->scratch, "%s %s", device->local_name, device->pci ?: "");
		location = fleet_intern_scratch(fleet);
		buf_add(&locations, &location, sizeof(location));
	}
	return (struct host_layout){ host, fold_texts(fleet, &locations, true),
				     BUF_COUNT(&locations, const char *) };
}

/* An adapter is more likely lost than gained, so the layout with more devices is the better. */
static int compare_layouts(const void *first, const void *second)
{
	const struct host_layout *a = first, *b = second;

	if (a->text == b->text)
		return 0;
	return COMPARE(a->device_count, b->device_count) ?: strverscmp(a->text, b->text);
}

/* nullptr unless exactly one device has the address. Sub-functions share their parent's. */
static const struct topology_device *find_by_pci(const struct topology_host *host, const char *pci)
{
	const struct topology_device *found = nullptr;

	FOR_EACH_COMPARED_DEVICE(device, host) {
		if (!pci || !device->pci || strcmp(device->pci, pci) != 0)
			continue;
		if (found)
			return nullptr;
		found = device;
	}
	return found;
}

static bool has_all_addresses(const struct topology_host *host, const struct topology_host *other)
{
	FOR_EACH_COMPARED_DEVICE(device, other) {
		if (find_by_pci(other, device->pci) && !find_by_pci(host, device->pci))
			return false;
	}
	return true;
}

static bool has_fleet_name(const struct topology_host *host, const char *name)
{
	FOR_EACH_COMPARED_DEVICE(device, host) {
		if (device->fleet_name == name)
			return true;
	}
	return false;
}

static bool has_local_name(const struct topology_host *host, const char *name)
{
	FOR_EACH_COMPARED_DEVICE(device, host) {
		if (device->local_name == name)
			return true;
	}
	return false;
}

static bool has_hidden_name(const struct topology_host *host, const char *name)
{
	for (size_t i = 0; i < host->hidden_count; i++)
		if (host->hidden_names[i] == name)
			return true;
	return false;
}

/* @match is at the same address on the majority's hosts. A lost adapter explains a new name. */
static void add_renamed(struct fleet *fleet, const struct fleet_property *property,
			const struct topology_device *device, const struct topology_device *match,
			size_t majority_count, bool undecided)
{
	const char *name = device->local_name;
	struct outlier outlier = { property,
				   device->host,
				   .device_name = name,
				   .about = name,
				   .text = name,
				   .code = "device-renamed",
				   .undecided = undecided };

	if (undecided) {
		outlier.text = fleet_format_pair(fleet, device->host, name, match->host,
						 match->local_name);
	} else {
		outlier.majority = match->local_name;
		outlier.majority_count = majority_count;
	}
	buf_add(&fleet->outliers, &outlier, sizeof(outlier));
	outlier.host = match->host;
	outlier.device_name = outlier.about = match->local_name;
	if (undecided)
		buf_add(&fleet->outliers, &outlier, sizeof(outlier));
}

/* Addresses are trusted if one host has all of the other's. Otherwise it is another model. */
static void match_host(struct fleet *fleet, const struct host_layout *layout,
		       struct majority majority, const struct fleet_property *name_property)
{
	const struct host_layout *reference = majority.item;
	const struct topology_host *host = layout->host;
	bool by_address =
		layout->text != reference->text && (has_all_addresses(host, reference->host) ||
						    has_all_addresses(reference->host, host));

	FOR_EACH_COMPARED_DEVICE(device, host) {
		const struct topology_device *match =
			by_address && find_by_pci(host, device->pci) ?
				find_by_pci(reference->host, device->pci) :
				nullptr;

		device->fleet_name = match ? match->local_name : nullptr;
		if (match && match->local_name != device->local_name)
			add_renamed(fleet, name_property, device, match, majority.count,
				    fleet_count_hosts(fleet) == 2 &&
					    layout->device_count == reference->device_count);
	}
	FOR_EACH_COMPARED_DEVICE(device, host) {
		if (device->fleet_name)
			continue;
		buf_add_string(&fleet->scratch, device->local_name);
		if (by_address && has_fleet_name(host, device->local_name))
			buf_printf(&fleet->scratch, " %s", device->pci ?: "");
		device->fleet_name = fleet_intern_scratch(fleet);
	}
}

/* @device is extra on @host if it belongs to @host, and otherwise missing from it. */
static void add_presence_outlier(struct fleet *fleet, const struct fleet_property *property,
				 const struct topology_host *host,
				 const struct topology_device *device, size_t majority_count)
{
	bool extra = device->host == host;
	const char *name = extra ? device->local_name : device->fleet_name;
	struct outlier outlier = { property,
				   host,
				   .device_name = name,
				   .about = name,
				   .text = fleet_intern(fleet, extra ? "present" : "missing"),
				   .code = extra ? "device-extra" : "device-missing",
				   .majority = fleet_intern(fleet, extra ? "missing" : "present"),
				   .majority_count = majority_count };

	/* If the name is another device's, only the address identifies this one. */
	if (extra ? name != device->fleet_name : has_local_name(host, name))
		outlier.item = fleet_intern(fleet, device->pci);
	buf_add(&fleet->outliers, &outlier, sizeof(outlier));
}

static void increment_count(struct fleet *fleet, struct map *counts, const char *name)
{
	size_t *count = map_add(counts, &name, sizeof(name), sizeof(*count), nullptr);

	fleet->failed |= !count;
	if (count)
		++*count;
}

/* A device in a pod's network namespace is present, though only its name is known. */
static void count_holders(struct fleet *fleet, struct map *counts)
{
	FOR_EACH_HOST(host, &fleet->topology) {
		FOR_EACH_COMPARED_DEVICE(device, host)
			increment_count(fleet, counts, device->fleet_name);
		for (size_t i = 0; i < host->hidden_count; i++) {
			const char *name = host->hidden_names[i];

			/* A host counts once for a name that several of its namespaces have. */
			if (!has_fleet_name(host, name) &&
			    (!i || name != host->hidden_names[i - 1]))
				increment_count(fleet, counts, name);
		}
	}
}

/* In a tie, "present" is the better value, as in compare_layouts(). */
static void compare_presence(struct fleet *fleet, const struct fleet_property *property)
{
	size_t host_count = fleet_count_hosts(fleet);
	CLEANUP(map_free) struct map counts = {};

	count_holders(fleet, &counts);
	FOR_EACH_HOST(host, &fleet->topology) {
		FOR_EACH_COMPARED_DEVICE(device, host) {
			const char *name = device->fleet_name;
			size_t *count = map_find(&counts, &name, sizeof(name));

			if (!count || !*count || *count >= host_count)
				continue;
			if (*count < host_count - *count) {
				add_presence_outlier(fleet, property, host, device,
						     host_count - *count);
				continue;
			}
			FOR_EACH_HOST(other, &fleet->topology)
				if (!has_fleet_name(other, name) && !has_hidden_name(other, name))
					add_presence_outlier(fleet, property, other, device,
							     *count);
			*count = 0;
		}
	}
}

void fleet_match_devices(struct fleet *fleet, struct matching_properties properties)
{
	size_t host_count = fleet_count_hosts(fleet);
	AUTO_FREE struct host_layout *layouts = calloc(host_count + 1, sizeof(*layouts));
	struct majority majority;

	fleet->failed |= !layouts;
	if (!layouts)
		return;
	FOR_EACH_HOST(host, &fleet->topology) {
		layouts[host->index] = build_layout(fleet, host);
		observe_order(fleet, host, properties.order);
	}
	majority = majority_find(POPULATION(layouts, host_count, compare_layouts));
	for (size_t i = 0; i < host_count; i++)
		match_host(fleet, &layouts[i], majority, properties.name);
	compare_presence(fleet, properties.presence);
}
