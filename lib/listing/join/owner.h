/* SPDX-License-Identifier: MIT */
/* Finds the process or kernel module that owns a resource, and gives the fields that describe it.
 */
#ifndef LISTING_JOIN_OWNER_H
#define LISTING_JOIN_OWNER_H

#include "listing/getters.h"
#include "source/proc/process.h"

enum owner_kind {
	OWNED_BY_PROCESS,
	OWNED_BY_KERNEL,
	OWNED_BY_UNKNOWN,
};

struct owner {
	enum owner_kind kind;
	struct process *process; /* Set for OWNED_BY_PROCESS. */
	const char *module;	 /* Set for OWNED_BY_KERNEL. May borrow from the resource. */
};

extern const struct name owner_kinds[];

/* The owner of the thread that made the resource, or else of its PD or context. Never a guess. */
struct owner owner_find(struct host *host, const struct device *device,
			const struct attrs *resource);

/* Appends bytes that are equal for one owner, and that no other owner has during one snapshot. */
void owner_build_key(struct buf *key, const struct owner *owner);

/* Processes by id, then kernel modules by name, then the unknown. */
int owner_compare(const struct owner *a, const struct owner *b);

get_fn get_comm, get_owner_kind, get_owner_name, get_process_text, get_process_number;
get_fn get_cm_id, get_cm_address;

/* Where the getters find the owner. One of these is added to the field's .at. */
#define OWNER_IN_ATTRS 0
#define OWNER_IN_ITEM 0x100 /* row->item is NULL, or starts with a struct owner. */

#define OF_PROCESS(getter, where, which) \
	.get = get_process_##getter, .at = (where) | PROCESS_##which

/* clang-format off */

/* @identity is the level of the first two rows, and @account that of the next two. */
#define PROCESS_FIELDS(where, identity, account) \
	{ "process", "Id of the process that is the owner", NUMBER, OF_PROCESS(number, where, ID), \
	  .level = (identity) }, \
	{ "process-name", "Name of that process or of the kernel user, or else 'unknown'", TEXT, \
	  .get = get_owner_name, .at = (where), .level = (identity), HIGH_PRIORITY }, \
	{ "user", "User that the process runs as", TEXT, OF_PROCESS(text, where, USER), \
	  .level = (account) }, \
	{ "job", "Its Slurm job, Kubernetes pod, container or systemd unit", TEXT, \
	  OF_PROCESS(text, where, JOB), .level = (account), HIGH_PRIORITY }, \
	{ "pod", "Its Kubernetes pod, as NAMESPACE/NAME", TEXT, OF_PROCESS(text, where, POD), \
	  EXTRA }, \
	{ "cgroup", "Its control group", TEXT, OF_PROCESS(text, where, CGROUP), EXTRA }, \
	{ "owner", "Kind of owner", ENUM(owner_kinds), .get = get_owner_kind, .at = (where), EXTRA }

#define THREAD_FIELDS(shown) \
	{ "pid", "Id of the thread that created it; as a filter, also its process", NUMBER, \
	  ATTR(RES_PID), .also = "process", .level = (shown) }, \
	{ "comm", "Name of that thread, or of the kernel module", TEXT, .get = get_comm, \
	  .level = (shown) }

#define OWNER_FIELDS \
	THREAD_FIELDS(LEVEL_ALWAYS), \
	PROCESS_FIELDS(OWNER_IN_ATTRS, LEVEL_EXTRA, LEVEL_EXTRA)

/* The addresses of a QP or a cm_id. */
#define PEER_FIELDS(shown) \
	{ "local-addr", "Local address and port, if it has a cm_id", ADDRESS, \
	  .get = get_cm_address, .at = NLDEV_RES_SRC_ADDR, EXTRA }, \
	{ "peer-addr", "Remote address and port, if it has a cm_id", ADDRESS, \
	  .get = get_cm_address, .at = NLDEV_RES_DST_ADDR, .level = (shown) }

/* clang-format on */

#endif
