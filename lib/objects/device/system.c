// SPDX-License-Identifier: MIT
/* The "system" listing: the settings of the RDMA subsystem, and the identity of the host. */
#include <sys/utsname.h>

#include "base/cleanup.h"
#include "capture/capture.h"
#include "host/files.h"
#include "listing/getters.h"
#include "objects/objects.h"
#include "source/nldev/settings.h"
#include "source/proc/pidns.h"

const struct name netns_modes[] = {
	{ NETNS_EXCLUSIVE, "exclusive" },
	{ NETNS_SHARED, "shared" },
	{},
};

/* A kernel that does not send the attribute lacks the feature. */
static bool get_feature(struct row *row, const struct field *field, struct value *value)
{
	attrs_get_number(row->attrs, field->at, &value->number);
	return true;
}

static bool get_sysctl(struct row *row, const struct field *field, struct value *value)
{
	CLEANUP(buf_free) struct buf text = {};

	if (!host_read(row->listing->host, &text, "/proc/sys/kernel/%s", field->path))
		value_set_text(value, arena_string(&row->arena, buf_get_string(&text)));
	return value->text;
}

/* A capture has it in its header, since release 1.0. */
static bool get_kernel(struct row *row, const struct field *field, struct value *value)
{
	const struct host *host = row->listing->host;
	struct utsname system;

	if (host_is_replay(host))
		return value_set_text(value, host->capture->header.kernel);
	return !uname(&system) && value_set_text(value, arena_string(&row->arena, system.release));
}

static bool get_pid_namespace(struct row *row, const struct field *field, struct value *value)
{
	struct host *host = row->listing->host;
	CLEANUP(buf_free) struct buf target = {};

	if (host_read_pid_view(host) == PIDS_CHILD &&
	    !host_read_link(host, &target, "/proc/self/ns/pid"))
		value_set_text(value, arena_string(&row->arena, buf_get_string(&target)));
	return value->text;
}

static bool get_redacted(struct row *row, const struct field *field, struct value *value)
{
	const struct host *host = row->listing->host;

	value->number = host_is_replay(host) && host->capture->header.redacted;
	return true;
}

#define FEATURE(name) BOOL, .get = get_feature, .at = NLDEV_##name

static const struct field fields[] = {
	{ "netns", "Whether every network namespace sees every device", ENUM(netns_modes),
	  ATTR(SYS_NETNS_MODE) },
	{ "privileged-qkey", "Whether any user may use a controlled Q_Key", BOOL,
	  ATTR(SYS_PRIVILEGED_QKEY_MODE) },
	{ "monitor", "Whether the kernel sends RDMA events", FEATURE(SYS_MONITOR_MODE) },
	{ "copy-on-fork", "Whether fork() is safe with registered memory",
	  FEATURE(SYS_COPY_ON_FORK), .after = "" },
	{ "hostname", "Name of the host", TEXT, .get = get_sysctl, .path = "hostname", EXTRA },
	{ "kernel", "Release of the kernel", TEXT, .get = get_kernel, EXTRA },
	{ "boot-id", "Random id that is new with each boot", TEXT, .get = get_sysctl,
	  .path = "random/boot_id", EXTRA },
	{ "pid-namespace", "Namespace that pids are given in, unless it is the host's", TEXT,
	  .get = get_pid_namespace, EXTRA },
	{ "redacted", "Whether this is a capture with pseudonyms for names and addresses", BOOL,
	  .get = get_redacted, EXTRA },
	{},
};

static int list_settings(struct listing *listing)
{
	return query_system_settings(listing->host, listing_emit_attrs, listing);
}

const struct object system_object = {
	.name = "system",
	.help = "Settings of the RDMA subsystem",
	.fields = fields,
	.list = list_settings,
	.as_text = true,
	.captured = CAPTURED_ALWAYS,
};
