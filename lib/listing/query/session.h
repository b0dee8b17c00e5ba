/* SPDX-License-Identifier: MIT */
/* A host and its messages, for callers that must not know where facts come from. */
#ifndef LISTING_QUERY_SESSION_H
#define LISTING_QUERY_SESSION_H

#include <stdint.h>

#include <stddef.h>

#include "base/diag.h"

struct table;

struct session {
	struct diag diag;
	struct host *host;
};

/* Reads nothing yet. The session must not move afterwards. @handler is optional. */
[[nodiscard]] int session_open(struct session *session, diag_handler_fn *handler,
			       void *handler_data);
void session_close(struct session *session);

/* Reads facts from a capture, which the first snapshot or listing loads. */
[[nodiscard]] int session_replay(struct session *session, const char *path);

/* How many nanoseconds one read may go without progress, or 0 for no limit. */
void session_set_io_timeout(struct session *session, uint64_t io_timeout);

/* As session_replay(), for several captures and directories. Queries then cover all the hosts. */
[[nodiscard]] int session_replay_all(struct session *session, const char *const *paths,
				     size_t count);
bool session_has_several_hosts(struct session *session);

/* Searches the descriptors of all processes at most once in @spacing nanoseconds. */
[[nodiscard]] int session_space_searches(struct session *session, uint64_t spacing);

/* Selects @all network namespaces, or else that of a name, path or pid, if not NULL. */
[[nodiscard]] int session_choose_netns(struct session *session, const char *name, bool all);
[[nodiscard]] int session_copy_netns(struct session *session, const struct session *original);

/* Within a snapshot: whether the process is in the initial pid namespace. */
bool session_sees_all_pids(struct session *session);

/* Within a snapshot: the devices that exclusive mode hides from it. Returns how many. */
size_t session_get_hidden_devices(struct session *session, const char ***names);

/* Names them in a warning, if the snapshot has listed devices and the user may expect all. */
void session_warn_of_devices_elsewhere(struct session *session);

/* Listings between these two see the same devices and share what is cached. */
[[nodiscard]] int session_snapshot_begin(struct session *session);
void session_snapshot_end(struct session *session);

/* Until the snapshot ends, listings of an object's .table share one reading of it. */
void session_cache_table(struct session *session, const struct table *table);

#endif
