// SPDX-License-Identifier: MIT
/* The strings here are the bytes that the old releases wrote, and must never be reworded. */
#include "capture/upgrade.h"

#include <fnmatch.h>
#include <libmnl/libmnl.h>
#include <rdma/rdma_netlink.h>
#include <stdio.h>

#include "base/clock.h"
#include "base/number.h"

static const char timeout_verb[] = " did not answer within ";

static const struct {
	enum error_kind kind;
	const char *pattern;
	bool has_device; /* The message starts with "DEVICE: ". */
} old_messages[] = {
	{ ERROR_NOT_CAPTURED, "* was not captured in *" },
	{ ERROR_NO_NETLINK_FAMILY, "*this kernel has no RDMA*" },
	{ ERROR_NETNS_DENIED, "*cannot enter *: that needs CAP_SYS_ADMIN*" },
	{ ERROR_DEVICES_MISSING, "devices may be missing*" },
	{ ERROR_ROW_TOO_LARGE, "*: * is missing: * too large for a netlink message", true },
	{ ERROR_ROWS_MISSING, "*: * may be missing, because *", true },
	{ ERROR_QPS_MISSING, "*: QP* missing: *", true },
	{ ERROR_QPS_MISSING, "*: * QPs could not be found: *", true },
	{ ERROR_DUMP_STALLED, "the dump *does not advance*" },
	{ ERROR_DUMP_INTERRUPTED, "the network interfaces changed during *" },
	{ ERROR_QUERY_QP_FAILED, "the driver can query none of them: *" },
	{ ERROR_QUERY_QP_FAILED, "the *driver cannot query *" },
	{ ERROR_QUERY_QP_FAILED, "the * driver has no Query QP*" },
	{ ERROR_TABLE_UNSUPPORTED, "this kernel cannot list *" },
	{ ERROR_PTRACE_DENIED, "that needs permission to ptrace it*" },
	{ ERROR_NO_PIDFD_GETFD, "* offers no pidfd_getfd()*" },
	{ ERROR_ENVIRONMENT_OVERWRITTEN, "the process has overwritten it with a title" },
};

/* Skips context such as "cannot list QPs: ". A path is the whole target, whatever it contains. */
static const char *find_timeout_target(const char *message, const char *verb)
{
	for (const char *colon; strncmp(message, "file ", strlen("file ")) != 0 &&
				(colon = strstr(message, ": ")) && colon < verb;)
		message = colon + strlen(": ");
	return message;
}

static void upgrade_timeout(struct error_cause *cause, const char *message, const char *verb)
{
	const char *target = find_timeout_target(message, verb);
	char *rest;

	error_cause_set(cause, ERROR_TIMEOUT, target);
	cause->subject[strnlen(cause->subject, (size_t)(verb - target))] = '\0';
	cause->timeout = strtoul(verb + strlen(timeout_verb), &rest, 10) * SECOND;
	cause->timeout += number_scan_nanoseconds((const char **)&rest);
}

static void classify_message(struct error_cause *cause, int err, const char *message)
{
	const char *verb = err == -ETIME ? strstr(message, timeout_verb) : nullptr;

	if (verb) {
		upgrade_timeout(cause, message, verb);
		return;
	}
	for (size_t i = 0; i < ARRAY_SIZE(old_messages); i++) {
		if (fnmatch(old_messages[i].pattern, message, 0))
			continue;
		error_cause_set(cause, old_messages[i].kind, message);
		cause->subject[old_messages[i].has_device ? strcspn(cause->subject, ":") : 0] =
			'\0';
		return;
	}
}

static int append_bytes(const void *bytes, size_t length, void *out)
{
	buf_add(out, bytes, length);
	return 0;
}

/* Replaces the content of @out with the stored fact whose key @format gives. */
static PRINTF(3, 4) int read_stored(struct host *host, struct buf *out, const char *format, ...)
{
	va_list arguments;
	char key[256];

	va_start(arguments, format);
	vsnprintf(key, sizeof(key), format, arguments);
	va_end(arguments);
	out->length = 0;
	int err = capture_replay_records(host, key, &(struct sink){ append_bytes, out },
					 classify_message);
	buf_get_string(out);
	return out->failed ? host_fail_no_memory(host) : err;
}

static int write_text(struct host *host, struct buf *text, const struct sink *sink)
{
	buf_get_string(text);
	return text->failed ? host_fail_no_memory(host) :
			      sink->write(text->data, text->length, sink->data);
}

/* Releases 1.0 and 1.1 have no "cause" line. */
static int upgrade_verbs(struct host *host, const char *key, const char *index,
			 const struct sink *sink)
{
	CLEANUP(buf_free) struct buf text = {};
	int err = read_stored(host, &text, "%s", key);

	if (err)
		return err;
	if (strstr(text.data, "\ncause "))
		return write_text(host, &text, sink);
	if (!fnmatch("*why no permission to open *; check its mode*", text.data, 0))
		buf_add_string(&text, "\ncause node-mode");
	else if (!fnmatch("*why *kernel ABI*", text.data, 0))
		buf_add_string(&text, "\ncause kernel-abi");
	return write_text(host, &text, sink);
}

/* Release 1.0 records one variable, with ENOKEY if that is not set. */
static int derive_job_variables(struct host *host, const char *key, const char *pid,
				const struct sink *sink)
{
	CLEANUP(buf_free) struct buf value = {}, text = {};
	int err = read_stored(host, &value, "variable %s NCCL_IB_GID_INDEX", pid);

	if (err && err != -ENOKEY)
		return err == -ENODATA ? capture_replay(host, key, sink) : err;
	buf_add_string(&text, "only-gid-index\n");
	if (!err)
		buf_printf(&text, "NCCL_IB_GID_INDEX %s\n", value.data);
	return write_text(host, &text, sink);
}

/* A sequence of netlink attributes, or the payload of one. */
struct span {
	const char *start;
	size_t length;
};

static struct span get_payload(const struct nlattr *attr)
{
	return (struct span){ mnl_attr_get_payload(attr), mnl_attr_get_payload_len(attr) };
}

static struct span find_attribute(struct span attributes, uint16_t type)
{
	const struct nlattr *attr;

	if (attributes.start)
		mnl_attr_for_each_payload((void *)attributes.start, attributes.length)
			if (mnl_attr_get_type(attr) == type)
				return get_payload(attr);
	return (struct span){};
}

/* The attributes of the message at *@offset, which advances. Their start is null at the end. */
static struct span next_message(const struct buf *messages, size_t *offset)
{
	const struct nlmsghdr *message = (const void *)(messages->data + *offset);

	if (*offset + MNL_NLMSG_HDRLEN > messages->length ||
	    message->nlmsg_len < MNL_NLMSG_HDRLEN ||
	    message->nlmsg_len > messages->length - *offset)
		return (struct span){};
	*offset += MNL_ALIGN(message->nlmsg_len);
	return (struct span){ mnl_nlmsg_get_payload(message), mnl_nlmsg_get_payload_len(message) };
}

static const char *find_string(struct span attributes, uint16_t type)
{
	struct span value = find_attribute(attributes, type);

	return value.length && !value.start[value.length - 1] ? value.start : "";
}

static uint64_t find_number(struct span attributes, uint16_t type)
{
	struct span value = find_attribute(attributes, type);
	uint64_t wide = 0;
	uint32_t narrow = 0;

	if (value.length == sizeof(wide) || value.length == sizeof(narrow))
		memcpy(value.length == sizeof(wide) ? (void *)&wide : &narrow, value.start,
		       value.length);
	return wide | narrow;
}

static uint64_t count_qps(const struct buf *summary)
{
	struct span entries =
		find_attribute(next_message(summary, &(size_t){}), RDMA_NLDEV_ATTR_RES_SUMMARY);
	const struct nlattr *attr;

	if (entries.start)
		mnl_attr_for_each_payload((void *)entries.start, entries.length)
			if (!strcmp(find_string(get_payload(attr),
						RDMA_NLDEV_ATTR_RES_SUMMARY_ENTRY_NAME),
				    "qp"))
				return find_number(get_payload(attr),
						   RDMA_NLDEV_ATTR_RES_SUMMARY_ENTRY_CURR);
	return 0;
}

/*
 * Release 1.0 records a request with an empty DRIVER_DETAILS attribute, which a kernel that hides
 * driver QPs refuses. So does an old kernel, but its counts with and without driver QPs agree.
 */
static int derive_driver_qps(struct host *host, const char *key, const char *index,
			     const struct sink *sink)
{
	CLEANUP(buf_free) struct buf all = {}, plain = {}, text = {};
	bool listed = !read_stored(host, &all, "nldev 6 97=x") ||
		      (!read_stored(host, &all, "nldev 9 1=%s 97=1", index) &&
		       !read_stored(host, &plain, "nldev 9 1=%s", index) &&
		       count_qps(&all) == count_qps(&plain));

	buf_add_string(&text, listed ? "listed" : "hidden");
	return write_text(host, &text, sink);
}

/* Maps each port's netdev to that of its default GID, which differs for a member of a bond. */
static void find_bonds(struct host *host, struct map *bonds)
{
	CLEANUP(buf_free) struct buf devices = {}, reply = {}, bond = {}, netdev = {};
	struct span device;

	if (read_stored(host, &devices, "devices"))
		return;
	for (size_t offset = 0; (device = next_message(&devices, &offset)).start;) {
		uint64_t port_count = find_number(device, RDMA_NLDEV_ATTR_PORT_INDEX);

		for (unsigned int port = 1; port <= port_count && port <= UINT8_MAX; port++) {
			if (read_stored(host, &bond,
					"file /sys/class/infiniband/%s/ports/%u/gid_attrs/ndevs/0",
					find_string(device, RDMA_NLDEV_ATTR_DEV_NAME), port) ||
			    read_stored(host, &reply, "nldev 5 1=%u 3=%u",
					(uint32_t)find_number(device, RDMA_NLDEV_ATTR_DEV_INDEX),
					port))
				continue;
			const char *member = find_string(next_message(&reply, &(size_t){}),
							 RDMA_NLDEV_ATTR_NDEV_NAME);
			bond.data[strcspn(bond.data, "\n")] = '\0';
			if (!strcmp(member, bond.data) ||
			    read_stored(host, &netdev, "netdev %s", bond.data))
				continue;
			const char **entry =
				map_add(bonds, member, strlen(member), sizeof(*entry), nullptr);
			if (entry)
				*entry = arena_string(&bonds->arena, bond.data);
		}
	}
}

/* Release 1.0 has neither a "carrier" nor a "bond" line. */
static int upgrade_netdev(struct host *host, const char *key, const char *name,
			  const struct sink *sink)
{
	static const struct cache_kind bonds_kind = MAP_CACHE;
	CLEANUP(buf_free) struct buf text = {};
	int err = read_stored(host, &text, "%s", key);

	if (err)
		return err;
	if (!strncmp(text.data, "carrier ", strlen("carrier ")) || strstr(text.data, "\ncarrier "))
		return write_text(host, &text, sink);

	struct map *bonds = cache_get(&host->persistent, &bonds_kind);
	bool added = false;
	/* No interface has the name "/", so that key marks the map as built. */
	if (!bonds || !map_add(bonds, "/", 1, sizeof(char *), &added))
		return host_fail_no_memory(host);
	if (added) {
		struct diag_scope scope;

		diag_enter(&scope, host->diag, nullptr, nullptr);
		find_bonds(host, bonds);
		diag_discard(&scope);
	}
	const char *const *bond = map_find(bonds, name, strlen(name));
	if (bond && *bond)
		buf_printf(&text, "%sbond %s\n",
			   text.length && text.data[text.length - 1] != '\n' ? "\n" : "", *bond);
	return write_text(host, &text, sink);
}

static const struct {
	const char *prefix;
	bool stored; /* Whether @replay is for a fact that the capture has, or one that it lacks. */
	int (*replay)(struct host *host, const char *key, const char *suffix,
		      const struct sink *sink);
} upgrades[] = {
	{ "verbs ", true, upgrade_verbs },
	{ "netdev ", true, upgrade_netdev },
	{ "job-variables ", false, derive_job_variables },
	{ "driver-qps ", false, derive_driver_qps },
};

int capture_replay_upgraded(struct host *host, const char *key, const struct sink *sink)
{
	for (size_t i = 0; i < ARRAY_SIZE(upgrades); i++) {
		size_t length = strlen(upgrades[i].prefix);

		if (!strncmp(key, upgrades[i].prefix, length) &&
		    capture_has(host, key) == upgrades[i].stored)
			return upgrades[i].replay(host, key, key + length, sink);
	}
	return capture_replay_records(host, key, sink, classify_message);
}
