// SPDX-License-Identifier: MIT
#include "source/sysfs/port_tables.h"

#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "base/number.h"
#include "host/files.h"
#include "host/netns.h"
#include "host/text_fact.h"
#include "host/timeout.h"
#include "source/fact_types.h"

#define UNREADABLE "?"
#define LINE_SIZE 80
#define TEXT_MAX (1 << 20) /* Enough for the 65,536 P_Keys that a port can have at most. */

struct table_path {
	const char *device;
	char port[256]; /* The port's directory. */
	char directory[16];
	char only[16]; /* The one file to read, or empty for all. */
};

/* Tables have up to a thousand slots, nearly all empty, so each gets three system calls. */
static int add_slot(const struct blocking_call *call, char **end, int directory, const char *name)
{
	ssize_t length = -1;
	char content[64];
	int fd;

	if (*end + 2 * (size_t)LINE_SIZE > (char *)call->out + call->out_size)
		return -EFBIG;
	fd = openat(directory, name, O_RDONLY | O_CLOEXEC);
	if (fd < 0 && errno != EACCES && errno != EPERM)
		return -errno;
	if (fd >= 0) {
		length = read(fd, content, sizeof(content) - 1);
		close(fd);
	}
	blocking_report_progress(call);
	content[length > 0 ? length : 0] = '\0';
	content[strcspn(content, "\n")] = '\0';
	if (!*content || content[strspn(content, "0x:")])
		*end += sprintf(*end, "%s %s\n", name, *content ? content : UNREADABLE);
	return 0;
}

static int add_table(const struct blocking_call *call, char **end, int port)
{
	const struct table_path *path = call->in;
	AUTO_CLOSE int directory = openat(port, path->directory, O_PATH | O_DIRECTORY | O_CLOEXEC);
	int err;
	uint32_t size = 0;
	char name[16];

	if (directory < 0)
		return errno == ENOENT ? 0 : -errno;
	if (*path->only) {
		err = add_slot(call, end, directory, path->only);
		return err == -ENOENT ? 0 : err;
	}
	for (;; size++) {
		snprintf(name, sizeof(name), "%u", size);
		err = add_slot(call, end, directory, name);
		if (err)
			break;
	}
	/* A device that is being removed also gives ENOENT, but then file 0 has gone too. */
	if (err == -ENOENT)
		err = size && faccessat(directory, "0", F_OK, 0) ? -ENODEV : 0;
	*end += sprintf(*end, "size %u\n", size);
	return err;
}

static ssize_t read_table(const struct blocking_call *call)
{
	const struct table_path *path = call->in;
	AUTO_CLOSE int port = openat(call->fd, path->port, O_PATH | O_DIRECTORY | O_CLOEXEC);
	char *end = call->out;
	int err = port < 0 ? -errno : add_table(call, &end, port);

	return err ?: end - (char *)call->out;
}

/* Some kernels blank the GIDs of other namespaces than the reader's, whoever mounted sysfs. */
static ssize_t read_gids(struct host *host, const struct blocking_call *call)
{
	int original_netns_fd;
	ssize_t length = netns_enter(host, call->fd < 0 ? nullptr : host->namespaces->mounted,
				     &original_netns_fd);

	if (!length)
		length = read_table(call);
	netns_leave(original_netns_fd);
	return length;
}

/* GIDs come from the kernel's own table, and P_Keys from the driver. */
static int produce_slots(struct host *host, const void *argument, const struct sink *sink)
{
	const struct table_path *original = argument;
	struct table_path path = *original;
	struct blocking_call call = { read_table, .in = &path, sizeof(path), .out_size = TEXT_MAX };
	const char *relative = original->port;
	struct buf text = {};
	ssize_t length = netns_resolve(host, &relative, &call.fd);

	if (length)
		return (int)length;
	snprintf(path.port, sizeof(path.port), "%s", relative);
	call.out = buf_reserve(&text, TEXT_MAX);
	if (!call.out)
		return host_fail_no_memory(host);
	length = strcmp(path.directory, "gids") ?
			 timed_call(host, io_target_from_device(path.device), &call) :
			 read_gids(host, &call);
	if (length >= 0)
		text.length = (size_t)length;
	else if (!host_is_timeout(host, (int)length))
		diag_set(host->diag, false, "cannot read %s/%s: %s", original->port, path.directory,
			 strerror((int)-length));
	return text_fact_send(host, sink, &text, length < 0 ? (int)length : 0);
}

const struct fact_type gid_table_fact = {
	.key = "slots /sys/class/infiniband/<device>/ports/<number>/gids",
	.lines = "<number> <address>\n<number> ?\nsize <number>",
	.expected = true,
	.produce = produce_slots,
};

const struct fact_type pkey_table_fact = {
	.key = "slots /sys/class/infiniband/<device>/ports/<number>/pkeys",
	.lines = "<number> <number>\n<number> ?\nsize <number>",
	.expected = true,
	.produce = produce_slots,
};

static int parse_slots(struct host *host, char *text, struct arena *arena, struct port_table *slots)
{
	CLEANUP(buf_free) struct buf items = {};
	char *word, *value;
	uint64_t number;

	while (text_fact_next(&text, &word, &value)) {
		if (!strcmp(word, "size") && !number_parse(value, UINT32_MAX, &number)) {
			slots->size = (uint32_t)number;
		} else if (!number_parse(word, UINT32_MAX, &number)) {
			struct slot slot = { (uint32_t)number,
					     strcmp(value, UNREADABLE) != 0 ? value : nullptr };

			buf_add(&items, &slot, sizeof(slot));
		}
	}
	slots->items =
		items.failed ? nullptr : arena_copy(arena, buf_get_string(&items), items.length);
	slots->count = slots->items ? BUF_COUNT(&items, struct slot) : 0;
	return slots->items ? 0 : host_fail_no_memory(host);
}

int host_read_port_table(struct host *host, const struct device *device, uint32_t port,
			 const char *directory, int64_t requested, struct arena *arena,
			 struct port_table *slots)
{
	const struct fact_type *type =
		strcmp(directory, "gids") ? &pkey_table_fact : &gid_table_fact;
	struct table_path path = { device_get_unique_name(device) };
	char *text;
	int err;

	snprintf(path.port, sizeof(path.port), SYSFS_DEVICES "/%s/ports/%u",
		 device_get_unique_name(device), port);
	snprintf(path.directory, sizeof(path.directory), "%s", directory);
	if (requested != SLOT_ANY && host_is_direct(host))
		snprintf(path.only, sizeof(path.only), "%u", (uint32_t)requested);
	err = host_read_text_fact(host, FACT(*type, &path, path.device, port), arena, &text);
	*slots = (struct port_table){};
	return err ? err : parse_slots(host, text, arena, slots);
}
