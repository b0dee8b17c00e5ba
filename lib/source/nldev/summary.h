/* SPDX-License-Identifier: MIT */
/* A device's resource summary: the number of resources of each kind. */
#ifndef SOURCE_NLDEV_SUMMARY_H
#define SOURCE_NLDEV_SUMMARY_H

#include "source/nldev/devices.h"
#include "source/nldev/request.h"

struct summary_entry {
	const char *kind; /* Borrowed from the summary. */
	uint64_t count;
	uint64_t maximum; /* 0 if the kernel reports none. */
};

/* Iterates in the kernel's order. Start with *@cursor nullptr. Returns false at the end. */
bool summary_next_entry(const struct attrs *summary, const struct nlattr **cursor,
			struct summary_entry *entry);

/* Returns false if @summary has no entry for @kind. */
bool summary_find_entry(const struct attrs *summary, const char *kind, struct summary_entry *entry);

/* Whether any entry has a maximum. A kernel that reports maximums omits those that are 0. */
bool summary_has_maximums(const struct attrs *summary);

struct nlmsghdr *summary_build_request(union request *request, const struct device *device,
				       bool driver_qps);

/* Calls @visit with the device's counts, for summary_get_count(). Nothing is dumped. */
[[nodiscard]] int host_read_summary(struct host *host, const struct device *device, bool driver_qps,
				    attrs_fn *visit, void *data);
bool summary_get_count(const struct attrs *summary, const char *name, uint64_t *count);

#endif
