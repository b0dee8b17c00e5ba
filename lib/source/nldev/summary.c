// SPDX-License-Identifier: MIT
#include "source/nldev/summary.h"

bool summary_next_entry(const struct attrs *summary, const struct nlattr **cursor,
			struct summary_entry *entry)
{
	const struct nlattr *nest = attrs_get(summary, NLDEV_RES_SUMMARY);

	while ((*cursor = nest_next(nest, *cursor))) {
		struct attrs attrs;

		if (mnl_attr_get_type(*cursor) != NLDEV_RES_SUMMARY_ENTRY)
			continue;
		attrs_index_nest(&attrs, *cursor);
		*entry = (struct summary_entry){ attrs_get_string(&attrs,
								  NLDEV_RES_SUMMARY_ENTRY_NAME) };
		attrs_get_number(&attrs, NLDEV_RES_SUMMARY_ENTRY_MAX, &entry->maximum);
		if (entry->kind &&
		    attrs_get_number(&attrs, NLDEV_RES_SUMMARY_ENTRY_CURR, &entry->count))
			return true;
	}
	return false;
}

bool summary_find_entry(const struct attrs *summary, const char *kind, struct summary_entry *entry)
{
	for (const struct nlattr *cursor = nullptr; summary_next_entry(summary, &cursor, entry);)
		if (!strcmp(entry->kind, kind))
			return true;
	return false;
}

bool summary_has_maximums(const struct attrs *summary)
{
	struct summary_entry entry;

	for (const struct nlattr *cursor = nullptr; summary_next_entry(summary, &cursor, &entry);)
		if (entry.maximum)
			return true;
	return false;
}

/* This queries one device, because a dump of all summaries never counts driver QPs. */
struct nlmsghdr *summary_build_request(union request *request, const struct device *device,
				       bool driver_qps)
{
	struct nlmsghdr *message = request_start_device(request, CMD_RES_GET, 0, device->index);

	if (driver_qps)
		mnl_attr_put_u8(message, NLDEV_DRIVER_DETAILS, 1);
	return message;
}

int host_read_summary(struct host *host, const struct device *device, bool driver_qps,
		      attrs_fn *visit, void *data)
{
	union request request;

	return nldev_query(host, summary_build_request(&request, device, driver_qps), visit, data);
}

bool summary_get_count(const struct attrs *summary, const char *name, uint64_t *count)
{
	struct summary_entry entry;

	if (!summary_find_entry(summary, name, &entry))
		return false;
	*count = entry.count;
	return true;
}
