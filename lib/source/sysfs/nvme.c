// SPDX-License-Identifier: MIT
#include "source/sysfs/nvme.h"

#include "base/number.h"
#include "host/files.h"
#include "host/text_fact.h"
#include "model/address.h"
#include "source/fact_types.h"

#define SYSFS_NVME "/sys/class/nvme"
static constexpr int NVME_RDMA_PORT = 4420;

static const char *const state_names[] = {
	[NVME_STATE_UNKNOWN] = "unknown",
	[NVME_STATE_NEW] = "new",
	[NVME_STATE_LIVE] = "live",
	[NVME_STATE_RESETTING] = "resetting",
	[NVME_STATE_CONNECTING] = "connecting",
	[NVME_STATE_DELETING] = "deleting",
	[NVME_STATE_DEAD] = "dead",
};

struct nvme_controllers {
	struct arena arena;
	struct nvme_controller *first;
	bool read;
	int err;
};

static void release_controllers(void *controllers)
{
	arena_free(&((struct nvme_controllers *)controllers)->arena);
}

/* Produces a line for each controller over RDMA, with the file that @attribute names. */
static int produce_attribute(struct host *host, const void *attribute, const struct sink *sink)
{
	CLEANUP(buf_free) struct buf names = {}, file = {};
	struct buf text = {};
	int err = host_read_directory(host, &names, SYSFS_NVME);

	/* A controller may be deleted between any two reads. */
	for (const char *name = nullptr; !err && (name = name_list_next(&names, name));)
		if (!host_read(host, &file, SYSFS_NVME "/%s/transport", name) &&
		    !strcmp(file.data, "rdma") &&
		    !host_read(host, &file, SYSFS_NVME "/%s/%s", name, (const char *)attribute))
			buf_printf(&text, "%s %s\n", name, file.data);
	/* The directory is missing until nvme_core is loaded. */
	return text_fact_send(host, sink, &text, err == -ENOENT ? 0 : err);
}

const struct fact_type nvme_controllers_fact = {
	.key = "nvme-controllers",
	.lines = "nvme<number> <nvme-address>",
	.produce = produce_attribute,
};

const struct fact_type nvme_states_fact = {
	.key = "nvme-states",
	.lines = "nvme<number> <words>",
	.produce = produce_attribute,
};

/* @text is such as "traddr=192.0.2.1,trsvcid=4420,host_traddr=192.0.2.2". */
static void parse_addresses(struct nvme_controller *controller, char *text)
{
	uint64_t port = NVME_RDMA_PORT;

	for (char *value; (value = strsep(&text, ","));) {
		const char *name = strsep(&value, "=");

		if (value && !strcmp(name, "traddr"))
			controller->has_target = address_parse(&controller->target, value);
		else if (value && !strcmp(name, "host_traddr"))
			controller->has_source = address_parse(&controller->source, value);
		else if (value && !strcmp(name, "trsvcid"))
			number_parse(value, UINT16_MAX, &port);
	}
	controller->target.has_port = true;
	controller->target.port = (uint16_t)port;
}

/* The kernel also has the states "deleting (no IO)" and "unknown state". */
static enum nvme_state parse_state(char *text)
{
	const char *word = strsep(&text, " ");

	for (size_t i = 0; i < ARRAY_SIZE(state_names); i++)
		if (!strcmp(word, state_names[i]))
			return (enum nvme_state)i;
	return NVME_STATE_UNKNOWN;
}

static void read_states(struct host *host, struct nvme_controllers *all)
{
	char *text, *name, *state;

	if (host_read_text_fact(host, FACT(nvme_states_fact, "state"), &all->arena, &text))
		return;
	while (text_fact_next(&text, &name, &state))
		for (struct nvme_controller *at = all->first; at; at = at->next)
			if (!strcmp(at->name, name))
				at->state = parse_state(state);
}

static int read_controllers(struct host *host, struct nvme_controllers *all)
{
	char *text, *name, *addresses;
	int err = host_read_text_fact(host, FACT(nvme_controllers_fact, "address"), &all->arena,
				      &text);

	while (!err && text_fact_next(&text, &name, &addresses)) {
		struct nvme_controller *controller = arena_alloc(&all->arena, sizeof(*controller));

		if (!controller)
			return host_fail_no_memory(host);
		*controller = (struct nvme_controller){ name, .next = all->first };
		parse_addresses(controller, addresses);
		all->first = controller;
	}
	if (all->first)
		read_states(host, all);
	return err;
}

int host_read_nvme_controllers(struct host *host, const struct nvme_controller **first)
{
	static const struct cache_kind kind = { sizeof(struct nvme_controllers),
						release_controllers };
	struct nvme_controllers *all = snapshot_get_cache(host, &kind);

	*first = nullptr;
	if (!all)
		return -ENOMEM;
	if (!all->read)
		all->err = read_controllers(host, all);
	all->read = true;
	*first = all->first;
	return all->err;
}

const char *nvme_find_controller(struct host *host, const struct address *local,
				 const struct address *peer)
{
	const struct nvme_controller *first;
	const char *found = nullptr;

	if (host_read_nvme_controllers(host, &first))
		return nullptr;
	for (const struct nvme_controller *at = first; at; at = at->next) {
		if ((at->has_target && !address_matches(peer, &at->target)) ||
		    (at->has_source && !address_matches(local, &at->source)))
			continue;
		if (found || !at->has_target)
			return nullptr;
		found = at->name;
	}
	return found;
}
