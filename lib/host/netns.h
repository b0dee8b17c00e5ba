/* SPDX-License-Identifier: MIT */
/*
 * The network namespaces that a host is read from. See docs/development/architecture.md.
 *
 * They are found for each snapshot, and freed when it ends. A NULL namespace is the
 * calling thread's own, which is the only one unless host_choose_netns() or a capture says more.
 */
#ifndef HOST_NETNS_H
#define HOST_NETNS_H

#include "base/map.h"
#include "host/fact.h"

#define NETNS_NAMED "/run/netns/"
#define NETNS_UNNAMED "net:[" /* Then its inode and a bracket, as the kernel writes it. */
#define NETNS_OF_HOST "host"  /* The name of process 1's namespace. */
#define NETNS_ALL ""	      /* As a choice. */

/* The kernel gives the first pid namespace this inode on every boot. */
#define FIRST_PID_NAMESPACE 0xeffffffcU

struct netns {
	uint64_t inode;
	uint32_t pid; /* Its process with the lowest id, or 0. */
	const char *name;
	struct caches caches;
};

struct namespaces {
	struct netns *first, *end; /* In shared mode, devices are read from the first. */
	struct netns *chosen;	   /* NULL with --all-netns. */
	bool exclusive;		   /* Known once the devices have been read. */
	uint64_t own;		   /* The inode of the calling thread's, or 0 in a replay. */
	struct map by_inode;	   /* Of pointers to struct netns. */
	struct map by_device;	   /* See netns_add_device(). */
	struct buf resolved_path;  /* See netns_resolve(). */
	uint64_t refused;	   /* How many processes would not show their namespace. */
	struct buf fact;
	const struct netns *mounted; /* The one whose sysfs is open as @sysfs, or NULL. */
	int sysfs;
};

/* Selects what later snapshots read from: a name, path or pid, NETNS_ALL, or NULL for the default.
 */
[[nodiscard]] int host_choose_netns(struct host *host, const char *choice);

/* For snapshot_begin(): sets host->namespaces and host->netns, if there is a choice to make. */
[[nodiscard]] int namespaces_load(struct host *host);

/* Puts the namespaces into the capture that is being recorded. */
[[nodiscard]] int namespaces_record(struct host *host);

/* Its argument is the choice. */
extern const struct fact_type namespaces_fact;

/* Visits the live namespaces, whatever was chosen. The first is the host's, or else our own. */
typedef void netns_fn(const struct netns *netns, void *data);
[[nodiscard]] int namespaces_each(struct host *host, netns_fn *visit, void *data);

static inline bool host_has_all_netns(const struct host *host)
{
	return host->namespaces && !host->namespaces->chosen;
}

/* NULL if the namespace of @pid is not in host->namespaces. */
struct netns *netns_find_by_pid(struct host *host, uint32_t pid);

/* Makes @netns the current one, which interfaces are looked up in. Returns the previous one. */
static inline struct netns *netns_switch(struct host *host, struct netns *netns)
{
	struct netns *previous = host->netns;

	host->netns = netns;
	return previous;
}

struct netns_scope {
	struct host *host;
	struct netns *outer;
};

static inline struct netns_scope netns_scope_begin(struct host *host, struct netns *netns)
{
	return (struct netns_scope){ host, netns_switch(host, netns) };
}

static inline void netns_scope_end(const struct netns_scope *scope)
{
	scope->host->netns = scope->outer;
}

/* Makes @netns the current namespace until the end of the block. */
#define NETNS_SCOPE(host, netns) SCOPE_GUARD(netns_scope_end, netns_scope_begin(host, netns))

/* As snapshot_get_cache(), but returns the state of the current namespace. */
void *netns_get_cache(struct host *host, const struct cache_kind *kind);

static inline bool netns_is_foreign(const struct host *host, const struct netns *netns)
{
	return netns && netns->inode != host->namespaces->own;
}

/*
 * Moves the calling thread into @netns. Only open a socket or a file there, and then
 * pass *@original_netns_fd to netns_leave(), which keeps errno. -ESTALE means that the namespace
 * has ended.
 */
[[nodiscard]] int netns_enter(struct host *host, const struct netns *netns, int *original_netns_fd);
void netns_leave(int original_netns_fd);

/* Fails with a message about CAP_SYS_ADMIN unless this thread may enter namespaces. */
[[nodiscard]] int netns_check_privilege(struct host *host);

/*
 * Makes SYSFS_DEVICES/@unique_name resolve to SYSFS_DEVICES/@name in @netns. @name must last for
 * the snapshot.
 */
[[nodiscard]] int netns_add_device(struct host *host, const char *unique_name, const char *name,
				   const struct netns *netns);

/*
 * Sysfs shows the devices and interfaces of the namespace that mounted it. This gives the arguments
 * for openat() that reach *@path as its own namespace has it. Both last until the next call.
 */
[[nodiscard]] int netns_resolve(struct host *host, const char **path, int *directory);

#endif
