// SPDX-License-Identifier: MIT
#include "listing/query/session.h"

#include "capture/capture.h"
#include "host/netns.h"
#include "listing/hosts/host_list.h"
#include "source/nldev/elsewhere.h"
#include "source/nldev/restrack/dump_cache.h"
#include "source/proc/pidns.h"
#include "source/proc/uverbs_fds.h"

int session_open(struct session *session, diag_handler_fn *handler, void *handler_data)
{
	*session = (struct session){ .diag = { .handler = handler, .handler_data = handler_data } };
	session->host = host_new(&session->diag);
	return session->host ? 0 : diag_no_memory(&session->diag);
}

void session_close(struct session *session)
{
	host_free(session->host);
	session->host = nullptr;
}

int session_replay(struct session *session, const char *path)
{
	return host_use_capture(session->host, path);
}

void session_set_io_timeout(struct session *session, uint64_t io_timeout)
{
	session->host->io_timeout = io_timeout;
}

int session_choose_netns(struct session *session, const char *name, bool all)
{
	return host_choose_netns(session->host, all ? NETNS_ALL : name);
}

int session_copy_netns(struct session *session, const struct session *original)
{
	return host_choose_netns(session->host, original->host->netns_choice);
}

bool session_sees_all_pids(struct session *session)
{
	return host_read_pid_view(session->host) == PIDS_ALL;
}

size_t session_get_hidden_devices(struct session *session, const char ***names)
{
	struct elsewhere elsewhere = find_hidden_devices(session->host);

	*names = elsewhere.names;
	return elsewhere.count;
}

/* Whoever chose a namespace, or is in a container, knows that there are other devices. */
void session_warn_of_devices_elsewhere(struct session *session)
{
	struct elsewhere elsewhere;

	if (session->host->namespaces || !devices_are_listed(session->host))
		return;
	elsewhere = find_hidden_devices(session->host);
	if (elsewhere.count && session_sees_all_pids(session))
		diag_report(&session->diag, DIAG_WARNING, "%s %s; --all-netns includes %s",
			    elsewhere.folded,
			    elsewhere.count == 1 ? "is in another network namespace" :
						   "are in other network namespaces",
			    elsewhere.count == 1 ? "it" : "them");
}

int session_replay_all(struct session *session, const char *const *paths, size_t count)
{
	return host_list_add_captures(session->host, paths, count);
}

bool session_has_several_hosts(struct session *session)
{
	const struct host_list *hosts = host_get_list(session->host);

	return hosts && hosts->several;
}

int session_space_searches(struct session *session, uint64_t spacing)
{
	return host_space_uverbs_searches(session->host, spacing);
}

int session_snapshot_begin(struct session *session)
{
	return snapshot_begin(session->host);
}

void session_snapshot_end(struct session *session)
{
	snapshot_end(session->host);
}

void session_cache_table(struct session *session, const struct table *table)
{
	snapshot_cache_table(session->host, table);
}
