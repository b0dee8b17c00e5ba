// SPDX-License-Identifier: MIT
#include "source/nldev/device_names.h"

#include <stdio.h>

#include "base/number.h"
#include "host/netns.h"
#include "source/fact_types.h"

#define INDEX_SEPARATOR " index="

const struct fact_type duplicate_name_fact = {
	.key = "duplicate-name <number>",
	.lines = "",
	.produce = produce_bytes,
};

/* A replay may list one namespace of many, so the capture records which keys have an index. */
static int assign_unique_name(struct host *host, struct device *device, bool duplicate,
			      struct arena *arena)
{
	const struct fact *fact = FACT(duplicate_name_fact, nullptr, device->index);

	if (!duplicate && !host_has_fact(host, fact))
		return 0;
	device->indexed_name =
		arena_printf(arena, "%s" INDEX_SEPARATOR "%u", device->name, device->index);
	if (!device->indexed_name)
		return host_fail_no_memory(host);
	return host_record_fact(host, fact);
}

static bool has_duplicate_name(const struct device *device, const struct device *devices,
			       size_t count)
{
	for (size_t i = 0; i < count; i++)
		if (devices[i].read_from != device->read_from &&
		    !strcmp(devices[i].name, device->name))
			return true;
	return false;
}

int assign_unique_names(struct host *host, struct device *devices, size_t count,
			struct arena *arena)
{
	int err = 0;

	for (struct device *device = devices; !err && count && device < devices + count; device++) {
		bool duplicate = host->namespaces && has_duplicate_name(device, devices, count);

		err = assign_unique_name(host, device, duplicate, arena);
		if (!err && host->namespaces)
			err = netns_add_device(host, device_get_unique_name(device), device->name,
					       device->read_from);
	}
	return err;
}

static bool matches_indexed_name(const struct device *device, const char *name)
{
	size_t length = strlen(device->name);
	uint64_t index;

	return !strncmp(name, device->name, length) &&
	       !strncmp(name + length, INDEX_SEPARATOR, strlen(INDEX_SEPARATOR)) &&
	       !number_parse(name + length + strlen(INDEX_SEPARATOR), UINT32_MAX, &index) &&
	       index == device->index;
}

const struct device *find_device_by_name(const struct device_list *list, const char *name,
					 const struct netns *preferred)
{
	const struct device *found = nullptr;

	for (size_t i = 0; i < list->count; i++) {
		const struct device *device = &list->devices[i];

		if ((!found || device->read_from == preferred) &&
		    (!strcmp(device->name, name) || matches_indexed_name(device, name)))
			found = device;
	}
	return found;
}
