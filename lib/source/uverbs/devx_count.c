// SPDX-License-Identifier: MIT
#include "base/map.h"
#include "base/number.h"
#include "host/text_fact.h"
#include "source/fact_types.h"
#include "source/proc/process.h"
#include "source/uverbs/devx.h"
#include "source/uverbs/watch.h"

size_t uverbs_file_find_owner(struct host *host, const struct uverbs_file *file)
{
	uint64_t min_tick = UINT64_MAX, tick;
	size_t oldest = 0;

	for (size_t i = 0; file->count > 1 && i < file->count; i++) {
		struct process *process = host_read_process(host, file->processes[i]);

		if (process && process_get_number(process, PROCESS_START_TICK, &tick) &&
		    tick < min_tick) {
			min_tick = tick;
			oldest = i;
		}
	}
	return oldest;
}

struct count_request {
	const struct device *device;
	struct borrowed_fd file;
};

static int produce_count(struct host *host, const void *argument, const struct sink *sink)
{
	const struct count_request *request = argument;
	struct handle_summary handles = {};
	struct buf text = {};
	int err = file_read_handles(host, request->device, &request->file, &handles);

	buf_add_decimal(&text, handles.devx_count);
	return text_fact_send(host, sink, &text, err);
}

const struct fact_type devx_count_fact = {
	.key = "devx-objects <number> <number> <number>",
	.lines = "<number>",
	.cached = true,
	.produce = produce_count,
};

static bool add_file_count(struct host *host, const struct device *device, uint32_t pid,
			   uint32_t descriptor, uint64_t *total)
{
	struct count_request request = { device };
	CLEANUP(buf_free) struct buf text = {};
	uint64_t count;

	if (borrowed_init(&request.file, host, device, pid, descriptor) ||
	    host_read_fact(host, FACT(devx_count_fact, &request, device->index, pid, descriptor),
			   &text) ||
	    number_parse(buf_get_string(&text), UINT32_MAX, &count))
		return false;
	*total += count;
	return true;
}

struct device_files {
	struct uverbs_file_list list;
	int err;
};

/* A listing counts for each of its rows, so a snapshot groups a device's descriptors once. */
static const struct uverbs_file_list *get_files(struct host *host, const struct device *device)
{
	static const struct cache_kind kind = MAP_CACHE;
	struct map *devices = snapshot_get_cache(host, &kind);
	struct device_files *files = nullptr;
	bool added = false;

	if (devices)
		files = map_add(devices, &device->index, sizeof(device->index), sizeof(*files),
				&added);
	if (added)
		files->err =
			device_read_uverbs_files(host, device, 0, &devices->arena, &files->list);
	if (added && files->err && host_is_fatal(host, files->err))
		host_set_fatal(host, files->err);
	return files && !files->err ? &files->list : nullptr;
}

/* Returns whether @process has one of the files in @list, and each that it owns was counted. */
static bool count_listed_objects(struct host *host, const struct device *device,
				 const struct uverbs_file_list *list, uint32_t process,
				 uint64_t *count)
{
	bool holds_file = false;

	for (size_t i = 0; i < list->count; i++) {
		const struct uverbs_file *file = &list->files[i];

		for (size_t j = 0; j < file->count; j++) {
			if (file->processes[j] != process)
				continue;
			holds_file = true;
			if (j == uverbs_file_find_owner(host, file) &&
			    !add_file_count(host, device, process, file->descriptors[j], count))
				return false;
		}
	}
	return holds_file;
}

static bool is_listed(const struct uverbs_file_list *list, uint32_t process)
{
	for (size_t i = 0; i < list->count; i++)
		for (size_t j = 0; j < list->files[i].count; j++)
			if (list->files[i].processes[j] == process)
				return true;
	return false;
}

bool host_count_devx_objects(struct host *host, const struct device *device, uint32_t process,
			     uint64_t *count)
{
	OPTIONAL_FACTS_SCOPE(host);
	const struct uverbs_file_list *list =
		device_get_query_qp_table(host, device)->devx ? get_files(host, device) : nullptr;
	CLEANUP(arena_free) struct arena arena = {};
	struct uverbs_file_list own_files;

	*count = 0;
	if (!list)
		return false;
	/* The exporter searches all processes only at intervals, so its list lacks the newest. */
	if (host_is_direct(host) && process && !is_listed(list, process)) {
		if (device_read_uverbs_files(host, device, process, &arena, &own_files))
			return false;
		list = &own_files;
	}
	return count_listed_objects(host, device, list, process, count);
}
