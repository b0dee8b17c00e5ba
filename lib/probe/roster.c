// SPDX-License-Identifier: MIT
/* Forms a run: finds the hosts that are waiting, and agrees on one roster. */
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>

#include "analysis/probe/plan.h"
#include "base/clock.h"
#include "base/number.h"
#include "probe/launcher.h"
#include "probe/meeting_files.h"
#include "views/probe/records.h"

/* How long after the timeout a host makes the roster that an earlier host should have made. */
static constexpr uint64_t TAKEOVER_DELAY = 5 * SECOND;
static constexpr uint64_t GENERATION_MAX = UINT64_MAX / 2;

struct meeting_ticket {
	uint64_t nonce, first_generation;
	struct probe_run announcement; /* Its host file, once that is read. */
};

struct meeting_scan {
	struct buf tickets; /* Those that are alive, the earliest first. */
	uint64_t max_generation;
};

struct join_state {
	struct meeting *meeting;
	const struct probe_run *local;
	struct map examined_rosters, refused_hosts; /* By nonce. */
};

static void free_join_state(struct join_state *state)
{
	map_free(&state->examined_rosters);
	map_free(&state->refused_hosts);
}

static void free_scan(struct meeting_scan *scan)
{
	for (size_t i = 0; i < BUF_COUNT(&scan->tickets, struct meeting_ticket); i++)
		probe_run_free(&BUF_ITEMS(&scan->tickets, struct meeting_ticket)[i].announcement);
	buf_free(&scan->tickets);
}

static struct meeting_path get_ticket_path(const struct meeting *meeting)
{
	char suffix[48];

	snprintf(suffix, sizeof(suffix), "%" PRIu64 "-%" PRIu64, meeting->first_generation,
		 meeting->generation);
	return meeting_get_path(meeting, meeting->nonce, suffix);
}

static int move_ticket(struct meeting *meeting, uint64_t generation)
{
	struct meeting_path old_path = get_ticket_path(meeting), path;
	bool exists = meeting->generation;

	meeting->generation = generation;
	meeting->first_generation = meeting->first_generation ?: generation;
	path = get_ticket_path(meeting);
	if (exists && !rename(old_path.text, path.text))
		return 0;

	AUTO_CLOSE int fd = open(path.text, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
	int err = fd < 0 ? -errno : 0;
	return err ? diag_fail(meeting->diag, err, "cannot write %s: %s", path.text,
			       strerror(-err)) :
		     0;
}

static void swap_runs(struct probe_run *a, struct probe_run *b)
{
	*a = MOVE(*b, *a);
}

/* Sets meeting->self if the roster in @text has this host. */
static int accept_roster(struct meeting *meeting, const char *text)
{
	CLEANUP(probe_run_free) struct probe_run run = {};
	struct probe_host *self = nullptr;
	uint32_t member_count = 0;
	int err = probe_parse_records(&run, text, RECORDS_OF_ROSTER, nullptr, meeting->diag) ?:
			  probe_plan_rings(&run);

	if (err)
		return err == -ENOMEM ? diag_no_memory(meeting->diag) :
					diag_fail(meeting->diag, err, "it is not a valid roster");
	FOR_EACH_PROBE_HOST(host, &run) {
		member_count += !!(host->records & RECORD_MEMBER);
		self = host->nonce == meeting->nonce ? host : self;
	}
	if (member_count != run.host_count)
		return diag_fail(meeting->diag, -EINVAL, "it lacks a host");
	meeting->self = self;
	if (self)
		swap_runs(&meeting->run, &run);
	return 0;
}

static int examine_roster(struct join_state *state, uint64_t nonce)
{
	struct meeting *meeting = state->meeting;
	struct meeting_path path = meeting_get_path(meeting, nonce, ROSTER_SUFFIX);
	CLEANUP(buf_free) struct buf text = {};
	bool added;

	if (!map_add(&state->examined_rosters, &nonce, sizeof(nonce), 1, &added))
		return diag_no_memory(meeting->diag);
	if (!added)
		return 0;

	int err = meeting_read_file(meeting, path.text, &text) ?: accept_roster(meeting, text.data);
	return err ? meeting_refuse_file(meeting, path.text, err) : 0;
}

static int compare_tickets(const void *first, const void *second)
{
	const struct meeting_ticket *a = first, *b = second;

	return COMPARE(a->first_generation, b->first_generation) ?: COMPARE(a->nonce, b->nonce);
}

static int scan_directory(struct join_state *state, struct meeting_scan *scan)
{
	struct meeting *meeting = state->meeting;
	CLEANUP(closedir_p) DIR *directory = nullptr;
	CLEANUP(map_free) struct map listed = {}; /* readdir() can return a renamed file twice. */
	struct meeting_ticket ticket = {};
	int err = meeting_open_directory(meeting, &directory);

	for (const char *suffix;
	     !err && !meeting->self && (suffix = meeting_read_entry(directory, &ticket.nonce));) {
		uint64_t generation;
		bool added = false;

		if (!strcmp(suffix, ROSTER_SUFFIX))
			err = examine_roster(state, ticket.nonce);
		if (number_scan_digits(&suffix, 10, &ticket.first_generation) || *suffix++ != '-' ||
		    number_parse(suffix, GENERATION_MAX, &generation))
			continue;
		if (generation > scan->max_generation)
			scan->max_generation = generation;
		if (generation >= meeting->first_generation &&
		    !map_find(&state->refused_hosts, &ticket.nonce, sizeof(ticket.nonce)))
			scan->tickets.failed |=
				!map_add(&listed, &ticket.nonce, sizeof(ticket.nonce), 1, &added);
		buf_add(&scan->tickets, &ticket, added ? sizeof(ticket) : 0);
	}
	if (!err && scan->tickets.length)
		qsort(scan->tickets.data, BUF_COUNT(&scan->tickets, struct meeting_ticket),
		      sizeof(ticket), compare_tickets);
	return scan->tickets.failed ? diag_no_memory(meeting->diag) : err;
}

static int read_announcement(struct join_state *state, struct meeting_ticket *ticket)
{
	struct meeting *meeting = state->meeting;
	struct meeting_path path = meeting_get_path(meeting, ticket->nonce, HOST_SUFFIX);
	struct probe_run *run = &ticket->announcement;
	CLEANUP(buf_free) struct buf text = {};
	int err = meeting_read_file(meeting, path.text, &text) ?:
			  probe_parse_records(run, text.data, RECORDS_OF_ROSTER, nullptr,
					      meeting->diag);

	if (!err &&
	    (run->host_count != 1 || !run->hosts[0] || run->hosts[0]->nonce != ticket->nonce))
		err = diag_fail(meeting->diag, -EINVAL,
				"it does not describe the host of its name");
	if (!err)
		return 0;
	probe_run_free(run);
	if (!map_add(&state->refused_hosts, &ticket->nonce, sizeof(ticket->nonce), 1, nullptr))
		return diag_no_memory(meeting->diag);
	return meeting_refuse_file(meeting, path.text, err);
}

static int compare_hosts(const void *first, const void *second)
{
	const struct probe_host *a = *(struct probe_host *const *)first;
	const struct probe_host *b = *(struct probe_host *const *)second;

	return strverscmp(a->name, b->name) ?: COMPARE(a->nonce, b->nonce);
}

/* The hosts of @run are borrowed from their announcements. */
static void format_roster(const struct meeting *meeting, struct probe_run *run, struct buf *text)
{
	run->time = clock_read(CLOCK_REALTIME);
	run->expected_host_count = meeting->expected_host_count;
	qsort((void *)run->hosts, run->host_count, sizeof(struct probe_host *), compare_hosts);
	for (uint32_t i = 0; i < run->host_count; i++)
		run->hosts[i]->index = i;
	probe_assign_rails(run);
	launcher_name_absent_hosts(run, launcher_get_host_list());
	probe_format_records(run, RECORDS_OF_ROSTER, nullptr, text);
}

static int write_roster(struct join_state *state, struct meeting_scan *scan, bool timed_out)
{
	struct meeting *meeting = state->meeting;
	struct meeting_ticket *tickets = BUF_ITEMS(&scan->tickets, struct meeting_ticket);
	size_t ticket_count = BUF_COUNT(&scan->tickets, struct meeting_ticket);
	CLEANUP(probe_run_free) struct probe_run run = {};
	CLEANUP(buf_free) struct buf text = {};
	int err = 0;

	if (probe_run_init(&run, tickets[0].nonce, PROBE_HOSTS_MAX))
		return diag_no_memory(meeting->diag);
	run.host_count = 0;
	for (size_t i = 0; !err && i < ticket_count && run.host_count < PROBE_HOSTS_MAX; i++) {
		err = read_announcement(state, &tickets[i]) ?:
							      meeting->wait_until(0, meeting->data);
		if (tickets[i].announcement.hosts)
			run.hosts[run.host_count++] = tickets[i].announcement.hosts[0];
	}
	if (err || run.host_count < (timed_out ? 1 : meeting->expected_host_count))
		return err;
	format_roster(meeting, &run, &text);
	err = meeting_write_file(meeting, meeting_get_path(meeting, run.id, ROSTER_SUFFIX).text,
				 &text, ATOMIC_CREATE);
	return err == -EEXIST ? 0 : err;
}

static int announce_host(struct join_state *state)
{
	struct meeting *meeting = state->meeting;
	CLEANUP(free_scan) struct meeting_scan scan = {};
	CLEANUP(buf_free) struct buf text = {};

	if (mkdir(meeting->directory, 0777) && errno != EEXIST) {
		int err = -errno;

		return diag_fail(meeting->diag, err, "cannot make the directory %s: %s",
				 meeting->directory, strerror(-err));
	}
	probe_format_records(state->local, RECORDS_OF_ROSTER, nullptr, &text);
	return meeting_write_file(meeting, meeting_get_path(meeting, meeting->nonce, HOST_SUFFIX).text, &text, ATOMIC_CREATE) ?:
		       scan_directory(state, &scan) ?:
						      move_ticket(meeting, scan.max_generation + 1);
}

static int await_roster(struct join_state *state)
{
	struct meeting *meeting = state->meeting;
	uint64_t start_time = clock_get_monotonic(), renewal_time = start_time;
	int err = 0;

	while (!err) {
		CLEANUP(free_scan) struct meeting_scan scan = {};
		uint64_t now = clock_get_monotonic(), elapsed = now - start_time;
		bool is_first, timed_out;

		err = scan_directory(state, &scan);
		if (err || meeting->self)
			break;
		if (elapsed > meeting->timeout + 4 * TAKEOVER_DELAY)
			return diag_fail(
				meeting->diag, -ETIMEDOUT,
				"no roster in %s has this host; is another program changing its dot files?",
				meeting->directory);
		meeting->progress->done_count = BUF_COUNT(&scan.tickets, struct meeting_ticket);
		is_first = scan.tickets.length &&
			   BUF_ITEMS(&scan.tickets, struct meeting_ticket)->nonce == meeting->nonce;
		timed_out = scan.tickets.length &&
			    elapsed >= meeting->timeout + (is_first ? 0 : TAKEOVER_DELAY);
		if (timed_out ||
		    (is_first && meeting->progress->done_count >= meeting->expected_host_count))
			err = write_roster(state, &scan, timed_out);
		if (!err && scan.max_generation > meeting->generation &&
		    (now - renewal_time >= SECOND || meeting->timeout < 4 * SECOND)) {
			renewal_time = now;
			err = move_ticket(meeting, scan.max_generation);
		}
		err = err ?: meeting_pause(meeting, start_time);
	}
	return err;
}

static int join_alone(struct meeting *meeting, const struct probe_run *local)
{
	CLEANUP(buf_free) struct buf text = {};
	struct probe_run run = { .id = local->id, .host_count = 1, .hosts = local->hosts };

	format_roster(meeting, &run, &text);
	return text.failed ? diag_no_memory(meeting->diag) :
			     accept_roster(meeting, buf_get_string(&text));
}

int meeting_join(struct meeting *meeting, const struct probe_run *local)
{
	CLEANUP(free_join_state) struct join_state state = { meeting, local };
	int err;

	meeting->progress->total_count = meeting->expected_host_count;
	err = meeting->directory ? announce_host(&state) ?: await_roster(&state) :
				   join_alone(meeting, local);
	if (meeting->generation)
		unlink(get_ticket_path(meeting).text);
	if (err)
		return err;
	meeting->peers =
		arena_alloc(&meeting->run.arena, meeting->run.host_count * sizeof(*meeting->peers));
	return meeting->peers ? 0 : diag_no_memory(meeting->diag);
}
