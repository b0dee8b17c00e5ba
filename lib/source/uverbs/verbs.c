// SPDX-License-Identifier: MIT
#include "source/uverbs/verbs.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/number.h"
#include "host/netns.h"
#include "host/text_fact.h"
#include "host/timeout.h"
#include "source/fact_types.h"
#include "source/sysfs/driver.h"
#include "source/sysfs/modules.h"
#include "source/uverbs/ibverbs_child.h"

#define NODES "/dev/infiniband"
#define MAXIMA_MAX 16

/* libibverbs hides a device that has no node, and returns ENOENT for one that it may not open. */
static bool is_node_usable(struct host *host, const struct device *device, struct buf *text)
{
	struct uverbs_node node;
	char path[sizeof(NODES) + sizeof(node.name)];
	int err = device_read_uverbs(host, device, &node);
	struct stat status;

	snprintf(path, sizeof(path), NODES "/%s", node.name);
	if (err == -ENOENT || err == -EOPNOTSUPP)
		verbs_add_obstacle(
			text, VERBS_UNSUPPORTED,
			"the kernel offers no verbs for this device: its driver has none, or ib_uverbs is not loaded");
	else if (err)
		verbs_add_obstacle(text, VERBS_FAILED, "cannot find the device node: %s",
				   host->diag->error);
	else if (stat(path, &status) ? errno != EACCES :
				       !S_ISCHR(status.st_mode) || status.st_rdev != node.number)
		verbs_add_obstacle(
			text, VERBS_NO_NODE,
			"the device node %s is missing or is not this device's; in a container, pass it in",
			path);
	else if (faccessat(AT_FDCWD, path, R_OK | W_OK, AT_EACCESS))
		verbs_add_obstacle(
			text, VERBS_NO_PERMISSION, "no permission to open %s; check %s", path,
			errno == EPERM ? "the cgroup's devices" : "its mode\ncause node-mode");
	return !text->length;
}

static bool all_have_uverbs(struct host *host, const struct netns *netns)
{
	struct device_list all;

	if (host_read_devices(host, &all))
		return false;
	for (size_t i = 0; i < all.count; i++)
		if (all.devices[i].read_from == netns && !device_has_uverbs(host, &all.devices[i]))
			return false;
	return true;
}

static int query_library(struct host *host, const struct device *device, struct buf *text)
{
	struct ibverbs_request request = {
		.device = device->name,
		.first_port = device->first_port,
		.last_port = device->last_port,
		.by_sysfs = !all_have_uverbs(host, device->read_from),
		.netns = device->read_from,
		.unique_name = device_get_unique_name(device),
	};

	if (request.by_sysfs && netns_is_foreign(host, device->read_from) &&
	    host->namespaces->exclusive) {
		verbs_add_obstacle(text, VERBS_UNKNOWN,
				   "libibverbs would need that network namespace's own /sys");
		return 0;
	}
	return ibverbs_run_query(host, &request, text);
}

static int produce_verbs(struct host *host, const void *argument, const struct sink *sink)
{
	const struct device *device = argument;
	struct buf text = {};
	int err = timeout_check(host, io_target_from_device(device_get_unique_name(device)));

	if (!err && is_node_usable(host, device, &text))
		err = query_library(host, device, &text);
	return text_fact_send(host, sink, &text, err);
}

const struct fact_type verbs_fact = {
	.key = "verbs <number>",
	.lines = "state <word>\nwhy <dropped>\ncause <node-mode|kernel-abi>\n"
		 "max <word> <number>\nactive-mtu <number> <number>",
	.cached = true,
	.expected = true,
	.produce = produce_verbs,
};

/* A redacted capture has an empty "why" line. */
static const char *const redacted_reasons[] = {
	[VERBS_UNSUPPORTED] = "the driver has no verbs, or ib_uverbs is not loaded",
	[VERBS_NO_NODE] = "the device node is missing or is not this device's",
	[VERBS_NO_PERMISSION] = "no permission to open the device node",
	[VERBS_NOT_BUILT] = "the rdmatool that made the capture cannot load libibverbs",
	[VERBS_NO_LIBRARY] = "cannot load libibverbs; install it",
	[VERBS_NO_PROVIDER] = "libibverbs has no provider for this device",
	[VERBS_FAILED] = "libibverbs cannot open or query the device",
	[VERBS_UNKNOWN] = "libibverbs could not be queried safely",
};

static void parse_verbs_fact(struct verbs *verbs, char *text, uint32_t first_port,
			     struct map_item *maxima, struct value *mtus)
{
	uint64_t number, port;
	char *word, *value;

	while (text_fact_next(&text, &word, &value)) {
		if (!strcmp(word, "state") && name_find(verbs_states, value)) {
			verbs->state = (enum verbs_state)name_find(verbs_states, value)->value;
		} else if (!strcmp(word, "why")) {
			verbs->why = *value ? value : redacted_reasons[verbs->state];
		} else if (!strcmp(word, "cause")) {
			verbs->node_mode_denies = !strcmp(value, "node-mode");
			verbs->abi_mismatch = !strcmp(value, "kernel-abi");
			if (verbs->abi_mismatch && verbs->why == redacted_reasons[verbs->state])
				verbs->why =
					"the provider does not support the driver's kernel ABI";
		} else if (!strcmp(word, "max") || !strcmp(word, "active-mtu")) {
			const char *key = strsep(&value, " ");

			if (!value || number_parse(value, UINT64_MAX, &number))
				continue;
			if (!strcmp(word, "max") && verbs->maxima.length < MAXIMA_MAX)
				maxima[verbs->maxima.length++] =
					(struct map_item){ key, value_from_number(number) };
			else if (!number_parse(key, UINT32_MAX, &port) &&
				 port - first_port < verbs->mtus.length)
				mtus[port - first_port] = value_from_number(number);
		}
	}
}

int host_read_verbs(struct host *host, const struct device *device, struct arena *arena,
		    struct verbs *verbs)
{
	uint32_t ports = device->last_port - device->first_port + 1;
	struct map_item *maxima = arena_alloc(arena, MAXIMA_MAX * sizeof(*maxima));
	struct value *mtus = arena_alloc(arena, ports * sizeof(*mtus));
	char *text;
	int err;

	if (!maxima || !mtus)
		return host_fail_no_memory(host);
	err = host_read_text_fact(host, FACT(verbs_fact, device, device->index), arena, &text);
	*verbs = (struct verbs){ .state = VERBS_FAILED,
				 .maxima = { .type = TYPE_MAP, .entries = maxima },
				 .mtus = { .type = TYPE_LIST, .length = ports, .items = mtus } };
	if (!err)
		parse_verbs_fact(verbs, text, device->first_port, maxima, mtus);
	return err;
}
