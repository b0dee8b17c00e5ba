// SPDX-License-Identifier: MIT
#include "source/sysfs/counter_files.h"

#include <stdio.h>
#include <sys/stat.h>

#include "base/number.h"
#include "host/backoff.h"
#include "host/files.h"
#include "host/netns.h"
#include "host/text_fact.h"
#include "host/timeout.h"
#include "source/fact_types.h"
#include "source/net/netdev.h"

/* The state of @file, or of the whole group if @file is NULL. NULL means no memory. */
static struct backoff *find_backoff(struct host *host, const struct counter_group *group,
				    const char *file)
{
	return backoff_find(host, group->device->index, "%d %s/%s", group->extended,
			    group->directory, file ? file : "");
}

/* These errors come from opening the file, so the driver was not called. */
static bool failed_to_open(int err)
{
	return err == -ENOENT || err == -ENODEV || err == -EACCES || err == -EMFILE ||
	       err == -ENFILE || err == -ENOMEM;
}

static int parse_counter(struct buf *text, uint64_t *value)
{
	if (text->length && text->data[text->length - 1] == '\n')
		text->length--;
	return number_parse(buf_get_string(text), UINT64_MAX, value) ? -EINVAL : 0;
}

struct counter_file {
	const struct counter_group *group;
	const char *name;
};

/* Older kernels report a failure as the text "N/A (no PMA)". */
static int produce_counter(struct host *host, const void *argument, const struct sink *sink)
{
	const struct counter_file *file = argument;
	struct backoff *group_backoff = find_backoff(host, file->group, nullptr);
	struct backoff *file_backoff = find_backoff(host, file->group, file->name);
	struct buf text = {};
	uint64_t value;
	int err, failure;

	if (!group_backoff || !file_backoff)
		return diag_no_memory(host->diag);
	if (backoff_is_paused(group_backoff) || backoff_is_paused(file_backoff))
		return host_fail_errno(host, backoff_is_paused(file_backoff) ? file_backoff->err :
									       group_backoff->err);
	err = host_read(host, &text, "%s/%s", file->group->directory, file->name);
	failure = err ? err : parse_counter(&text, &value);
	if (!failure) {
		group_backoff->succeeded = true;
		file_backoff->pause = 0;
	} else if (!failed_to_open(failure) && !host_is_timeout(host, failure)) {
		backoff_fail(group_backoff->succeeded ? file_backoff : group_backoff, failure);
	}
	buf_add_string(&text, "\n");
	return text_fact_send(host, sink, &text, err);
}

int read_counter_file(struct host *host, const struct counter_group *group, const char *file,
		      uint64_t *value)
{
	CLEANUP(buf_free) struct buf text = {};

	return host_read_path_with(host, PATH_FILE, produce_counter, &(struct counter_file){ group, file }, &text, "%s/%s", group->directory, file) ?:
		       parse_counter(&text, value);
}

bool counter_group_is_paused(struct host *host, const struct counter_group *group)
{
	return host_is_direct(host) && backoff_is_paused(find_backoff(host, group, nullptr));
}

/*
 * Reports whether we are in the initial network namespace. /proc/sys/net always belongs to the
 * reader's namespace, and this setting is writable only in the initial one. Comparing with process
 * 1 would prove nothing in a pod, which has its own process 1.
 */
static int produce_namespace(struct host *host, const void *argument, const struct sink *sink)
{
	struct stat file;
	bool first =
		!stat("/proc/sys/net/core/netdev_max_backlog", &file) && file.st_mode & S_IWUSR;
	const char *word = first ? "yes" : "no";

	return sink->write(word, strlen(word), sink->data);
}

const struct fact_type first_netns_fact = {
	.key = "first-netns",
	.lines = "<yes|no>",
	.produce = produce_namespace,
};

/* In any other namespace, sysfs shows a copy of the device whose ports have no counters. */
static bool has_port_counters(struct host *host, const struct device *device)
{
	static const char *const directories[] = { "counters", "hw_counters" };
	CLEANUP(buf_free) struct buf names = {};
	bool found = false;

	for (size_t i = 0; !found && i < ARRAY_SIZE(directories); i++)
		found = !host_read_directory(host, &names, SYSFS_DEVICES "/%s/ports/%u/%s",
					     device_get_unique_name(device), device->first_port,
					     directories[i]);
	return found;
}

static bool is_our_netdev(struct host *host, const struct device *device, const char *name)
{
	char mac[3 * MAC_LENGTH];
	const struct netdev *netdev;
	CLEANUP(buf_free) struct buf address = {};

	if (host_read_netdev(host, name, &netdev) || !netdev->has_mac)
		return false;
	snprintf(mac, sizeof(mac), "%02x:%02x:%02x:%02x:%02x:%02x", netdev->mac[0], netdev->mac[1],
		 netdev->mac[2], netdev->mac[3], netdev->mac[4], netdev->mac[5]);
	return !host_read(host, &address, SYSFS_DEVICES "/%s/device/net/%s/address",
			  device_get_unique_name(device), name) &&
	       !strcmp(buf_get_string(&address), mac);
}

/* Sysfs shows only the netdevs of its own namespace, so one of ours proves that it is ours. */
static bool shows_our_netdev(struct host *host, const struct device *device)
{
	CLEANUP(buf_free) struct buf names = {};
	bool found = false;

	host_read_directory(host, &names, SYSFS_DEVICES "/%s/device/net",
			    device_get_unique_name(device));
	for (const char *name = nullptr; !found && (name = name_list_next(&names, name));)
		found = is_our_netdev(host, device, name);
	return found;
}

/* A replay has no namespace of its own, and lacks the files that were not safe to read. */
static bool is_read_from_elsewhere(struct host *host, const struct device *device)
{
	if (!host_is_replay(host))
		return netns_is_foreign(host, device->read_from);
	return device->read_from && strcmp(device->read_from->name, NETNS_OF_HOST) != 0;
}

/* Both the reader and the sysfs that it sees must belong to the initial namespace. */
bool device_counters_are_safe(struct host *host, const struct device *device)
{
	CLEANUP(buf_free) struct buf word = {};
	int err = host_read_fact(host, FACT(first_netns_fact, nullptr), &word);
	bool first = !err && !strcmp(buf_get_string(&word), "yes");

	/* A capture can be read safely even if it lacks this fact. */
	if (err == -ENODATA && host_is_replay(host))
		return true;
	return first && !is_read_from_elsewhere(host, device) &&
	       (has_port_counters(host, device) || shows_our_netdev(host, device));
}
