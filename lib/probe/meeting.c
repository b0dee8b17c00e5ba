// SPDX-License-Identifier: MIT
/* The steps of a run that has a roster, and its cleanup. */
#include <fcntl.h>
#include <sys/param.h>

#include "base/clock.h"
#include "probe/meeting_files.h"
#include "views/probe/records.h"

/* A host whose heartbeat stops for the meeting's timeout is lost, but no sooner than this. */
static constexpr uint64_t HEARTBEAT_TIMEOUT_MIN = 20 * SECOND;
/* One that is alive and does not publish a step is lost after this many such timeouts. */
static constexpr uint64_t STEP_TIMEOUT_FACTOR = 10;

void meeting_send_heartbeat(struct meeting *meeting)
{
	uint64_t now = clock_get_coarse();

	if (!meeting->directory || now - meeting->heartbeat_time < 2 * SECOND)
		return;
	meeting->heartbeat_time = now;
	utimensat(AT_FDCWD, meeting_get_path(meeting, meeting->nonce, HOST_SUFFIX).text, nullptr,
		  AT_SYMLINK_NOFOLLOW);
}

int meeting_publish(struct meeting *meeting, const char *step, unsigned int records, bool all_hosts)
{
	CLEANUP(buf_free) struct buf text = {};

	meeting->peers[meeting->self->index].ready = true;
	if (meeting->run.host_count == 1)
		return 0;
	probe_format_records(&meeting->run, records, all_hosts ? nullptr : meeting->self, &text);
	return meeting_write_file(meeting, meeting_get_path(meeting, meeting->nonce, step).text,
				  &text, ATOMIC_REPLACE);
}

/* An NFS client revalidates the attributes in open(), and not in stat(). */
static bool is_host_alive(struct meeting *meeting, const struct probe_host *host,
			  uint64_t start_time)
{
	AUTO_CLOSE int fd = open(meeting_get_path(meeting, host->nonce, HOST_SUFFIX).text,
				 O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
	struct meeting_peer *peer = &meeting->peers[host->index];
	uint64_t timeout = MAX(meeting->timeout, HEARTBEAT_TIMEOUT_MIN);
	struct stat status;

	if (fd < 0 && errno == ENOENT)
		return false;

	uint64_t now = clock_get_monotonic();
	if (fd >= 0 && !fstat(fd, &status) &&
	    (status.st_mtim.tv_sec != peer->heartbeat.tv_sec ||
	     status.st_mtim.tv_nsec != peer->heartbeat.tv_nsec)) {
		peer->heartbeat = status.st_mtim;
		peer->heartbeat_time = now;
	}
	return now - MAX(peer->heartbeat_time, start_time) < timeout &&
	       now - start_time < STEP_TIMEOUT_FACTOR * timeout;
}

/* Such a host waits for this one's results, so waiting for another of its steps is a deadlock. */
static bool has_left_bandwidth_stage(const struct meeting *meeting, const struct probe_host *host)
{
	return meeting->progress->stage == PROBE_STAGE_BANDWIDTH &&
	       !access(meeting_get_path(meeting, host->nonce, RESULTS_STEP).text, F_OK);
}

static void mark_host_lost(struct meeting *meeting, struct probe_host *host)
{
	host->records |= RECORD_LOST;
	/* If it has only stalled, it sends packets later that this host does not count. */
	FOR_EACH_PROBE_PORT(port, host)
		FOR_EACH_PROBE_PATH(path, port)
			if (path->destination->host == meeting->self)
				path->records &= ~RECORD_RECEIVED;
	/* Other hosts then need no timeout of their own, and the last one can clean up. */
	unlink(meeting_get_path(meeting, host->nonce, HOST_SUFFIX).text);
}

/* A host publishes a step before it continues or exits, so those are tested first. */
static int collect_host(struct meeting *meeting, struct probe_host *host, const char *step,
			unsigned int records, uint64_t start_time)
{
	struct meeting_path path = meeting_get_path(meeting, host->nonce, step);
	struct meeting_peer *peer = &meeting->peers[host->index];
	bool alive = is_host_alive(meeting, host, start_time);
	bool finished = has_left_bandwidth_stage(meeting, host);
	CLEANUP(buf_free) struct buf text = {};
	int err = meeting_read_file(meeting, path.text, &text) ?:
			  probe_parse_records(&meeting->run, text.data, records, nullptr,
					      meeting->diag);

	if (err == -ENOENT && alive && !finished)
		return 0;
	peer->pending = false;
	peer->ready |= !err;
	meeting->progress->done_count += meeting->progress->stage != PROBE_STAGE_BANDWIDTH;
	if (!err)
		return 0;
	if (err == -ENOENT && finished) {
		if (!MOVE(peer->has_skipped_step, true))
			diag_report(
				meeting->diag, DIAG_WARNING,
				"%s skipped the step '%s'; give --bandwidth to all hosts or to none",
				host->name, step);
		return 0;
	}
	mark_host_lost(meeting, host);
	return meeting_refuse_file(meeting, path.text, err);
}

int meeting_collect(struct meeting *meeting, const char *step, unsigned int records,
		    enum meeting_scope scope)
{
	uint64_t start_time = clock_get_monotonic();
	uint32_t pending_count = 0;
	int err = 0;

	FOR_EACH_PROBE_HOST(host, &meeting->run) {
		bool in_scope = scope == AWAIT_ALL || (scope == AWAIT_PEERS && host->is_peer) ||
				(scope == AWAIT_FIRST && !host->index);

		meeting->peers[host->index].pending =
			in_scope && host != meeting->self && !(host->records & RECORD_LOST);
		pending_count += meeting->peers[host->index].pending;
	}
	if (meeting->progress->stage != PROBE_STAGE_BANDWIDTH)
		*meeting->progress =
			(struct probe_progress){ meeting->progress->stage, 1, pending_count + 1 };
	while (!err && pending_count) {
		CLEANUP(closedir_p) DIR *directory = nullptr;

		err = meeting_open_directory(meeting, &directory);
		FOR_EACH_PROBE_HOST(host, &meeting->run) {
			if (err || !meeting->peers[host->index].pending)
				continue;
			err = collect_host(meeting, host, step, records, start_time) ?:
				      meeting->wait_until(0, meeting->data);
			pending_count -= !meeting->peers[host->index].pending;
		}
		if (!err && pending_count)
			err = meeting_pause(meeting, start_time);
	}
	return err;
}

int meeting_synchronize(struct meeting *meeting, const char *step, unsigned int records)
{
	return meeting_publish(meeting, step, records, false) ?:
		       meeting_collect(meeting, step, records, AWAIT_PEERS);
}

void meeting_leave(struct meeting *meeting)
{
	CLEANUP(map_free) struct map members = {};
	CLEANUP(closedir_p) DIR *directory = nullptr;
	const char *suffix;
	uint64_t nonce;

	if (!meeting->directory)
		return;
	unlink(meeting_get_path(meeting, meeting->nonce, HOST_SUFFIX).text);
	directory = opendir(meeting->directory);
	if (!directory || !map_add(&members, &meeting->nonce, sizeof(nonce), 1, nullptr))
		return;
	FOR_EACH_PROBE_HOST(host, &meeting->run)
		if (!map_add(&members, &host->nonce, sizeof(nonce), 1, nullptr))
			return;
	while ((suffix = meeting_read_entry(directory, &nonce)))
		if (!strcmp(suffix, HOST_SUFFIX) && map_find(&members, &nonce, sizeof(nonce)))
			return;
	rewinddir(directory);
	/* A host that has not joined may still have written the roster for others. */
	while ((suffix = meeting_read_entry(directory, &nonce)))
		if (map_find(&members, &nonce, sizeof(nonce)) &&
		    (meeting->self || strcmp(suffix, ROSTER_SUFFIX) != 0))
			unlink(meeting_get_path(meeting, nonce, suffix).text);
}
