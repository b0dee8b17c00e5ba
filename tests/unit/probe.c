// SPDX-License-Identifier: MIT
/* The probe's plan, packets and meeting. The hosts are threads, and nothing is sent. */
#include <dirent.h>
#include <fcntl.h>
#include <pthread.h>
#include <sys/stat.h>

#include "analysis/probe/classify.h"
#include "analysis/probe/plan.h"
#include "analysis/probe/rates.h"
#include "base/clock.h"
#include "check.h"
#include "probe/launcher.h"
#include "probe/meeting.h"
#include "probe/packet.h"
#include "views/probe/records.h"

#define AUTO_RUN CLEANUP(probe_run_free) struct probe_run

static void build_run(struct probe_run *run, uint32_t host_count, uint32_t rail_count)
{
	CHECK(!probe_run_init(run, 7, host_count));
	for (uint32_t i = 0; i < host_count; i++) {
		probe_add_host(run, i)->name = arena_printf(&run->arena, "gpu%02u", i + 1);
		for (uint32_t rail = 0; rail < rail_count; rail++)
			probe_add_port(run, run->hosts[i], rail)->device_name =
				arena_printf(&run->arena, "mlx5_%u", rail);
	}
	probe_assign_rails(run);
	CHECK(!probe_plan_rings(run));
}

static void peers_are_symmetric_and_few(void)
{
	static const uint32_t cases[][3] = {
		{ 1, 4, 3 }, { 2, 1, 1 }, { 2, 2, 3 },	{ 3, 3, 6 },
		{ 5, 1, 4 }, { 8, 2, 7 }, { 33, 1, 6 }, { 1024, 1, 11 }
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		struct probe_port *peers[PROBE_PEERS_MAX];
		AUTO_RUN run = {};

		build_run(&run, cases[i][0], cases[i][1]);
		FOR_EACH_PROBE_HOST(host, &run)
		{
			FOR_EACH_PROBE_PORT(port, host)
			{
				CHECK_INT(probe_list_peers(&run, port, peers), cases[i][2]);
				for (size_t j = 0; j < cases[i][2]; j++)
					probe_add_path(&run, port, peers[j]);
			}
		}
		FOR_EACH_PROBE_HOST(host, &run)
		FOR_EACH_PROBE_PORT(port, host)
		FOR_EACH_PROBE_PATH(path, port)
		CHECK(probe_find_path(path->destination, port));
	}
}

static void rails_match_by_name_then_subnet_then_position(void)
{
	AUTO_RUN run = {};

	CHECK(!probe_parse_records(
		&run,
		"run 1 0 4 4\nhost 0 a\nhost 1 b\nhost 2 c\nhost 3 d\n"
		"port 0 0 0 0 0 1 y\n"
		"port 1 0 0 0 0 1 x\nport 1 1 0 0 0 1 y\nendpoint 1 1 2 120 0 0 0 0 0 0 513\n"
		"port 2 0 0 0 0 1 p\nendpoint 2 0 2 120 0 0 0 0 0 0 514\n"
		"port 3 0 0 0 0 1 q\nport 3 1 0 0 0 1 r\n",
		~0U, nullptr, &(struct diag){}));
	probe_assign_rails(&run);
	CHECK_INT(probe_find_port(&run, 0, 0)->rail_index, 1);
	CHECK_INT(probe_find_port(&run, 2, 0)->rail_index, 1);
	CHECK_INT(probe_find_port(&run, 3, 0)->rail_index, 0);
	CHECK_INT(run.rails[1].host_count, 4);
}

static void another_infiniband_subnet_is_not_addressed(void)
{
	const struct probe_endpoint local = { PROBE_INFINIBAND, .sm_lid = 1 };

	CHECK(probe_endpoints_are_compatible(&local, &local));
	CHECK(!probe_endpoints_are_compatible(&local, &(struct probe_endpoint){ .sm_lid = 2 }));
	CHECK(!probe_endpoints_are_compatible(
		&local, &(struct probe_endpoint){ .sm_lid = 1, .gid_high = 1 }));
	CHECK(!probe_endpoints_are_compatible(
		&local, &(struct probe_endpoint){ PROBE_ROCE_V2, .sm_lid = 1 }));
}

static void measure_pairs(struct probe_run *run, const struct buf *pairs,
			  const struct probe_port *slow)
{
	const struct probe_pair *first = BUF_ITEMS(pairs, struct probe_pair);

	for (const struct probe_pair *pair = first;
	     pair < first + BUF_COUNT(pairs, struct probe_pair); pair++) {
		for (int side = 0; side < 2; side++) {
			struct probe_path *path =
				probe_add_path(run, pair->ends[side], pair->ends[!side]);

			path->records |= RECORD_RATE;
			path->rate = path->source == slow ? 50 : 100;
			for (const struct probe_pair *other = first; other < pair; other++)
				CHECK(other->round != pair->round ||
				      (other->ends[0] != path->source &&
				       other->ends[1] != path->source));
		}
	}
}

static void a_slow_pairs_ends_get_good_partners_in_disjoint_rounds(void)
{
	CLEANUP(buf_free) struct buf pairs = {}, retests = {};
	size_t slow_count = 0;
	AUTO_RUN run = {};

	build_run(&run, 16, 2);
	struct probe_port *slow = probe_find_port(&run, 5, 1);
	CHECK_INT(probe_schedule_pairs(&run, &pairs), 2);
	CHECK_INT(BUF_COUNT(&pairs, struct probe_pair), 32);
	measure_pairs(&run, &pairs, slow);
	CHECK(!probe_set_reference_rates(&run));
	CHECK(probe_schedule_retests(&run, &retests) > 0);
	CHECK_INT(BUF_COUNT(&retests, struct probe_pair), 2 + 3);
	measure_pairs(&run, &retests, slow);
	CHECK(!probe_set_reference_rates(&run));
	FOR_EACH_PROBE_PATH(path, slow)
	slow_count += probe_path_is_slow(path);
	CHECK_INT(slow_count, 3);
}

/* The paths from the selected ports lose packets, except for the first one. */
static void check_sole_suspect(uint32_t host_mask, uint32_t rail_mask, enum path_suspect_kind kind)
{
	CLEANUP(buf_free) struct buf rows = {}, faults = {};
	size_t selected_count = 0;
	AUTO_RUN run = {};

	build_run(&run, 32, 2);
	FOR_EACH_PROBE_HOST(host, &run)
	{
		FOR_EACH_PROBE_PORT(port, host)
		{
			struct probe_port *peers[PROBE_PEERS_MAX];
			size_t peer_count = probe_list_peers(&run, port, peers);
			bool selected = host_mask >> host->index & rail_mask >> port->index & 1;

			for (size_t i = 0; i < peer_count; i++) {
				struct probe_path *path = probe_add_path(&run, port, peers[i]);
				bool lossy = selected && selected_count++;

				path->records = RECORD_SENT | RECORD_RECEIVED;
				path->sent[0] = path->sent[1] = 48;
				path->received[0] = path->received[1] = lossy ? 42 : 48;
				path->flow_count = PROBE_FLOW_COUNT;
			}
		}
	}
	CHECK(!probe_build_topology(&run) && !probe_classify_run(&run, &rows));
	CHECK(!probe_locate_faults(&run, &rows, &faults));
	CHECK_INT(BUF_COUNT(&faults, struct probe_fault), 1);
	CHECK_INT(BUF_ITEMS(&faults, struct probe_fault)->suspect.kind, kind);
}

static void one_clean_path_does_not_clear_a_lossy_host_or_rail(void)
{
	check_sole_suspect(1 << 5, 0b01, PATH_SUSPECT_PORT);
	check_sole_suspect(1 << 5, 0b11, PATH_SUSPECT_HOST);
	check_sole_suspect(UINT32_MAX, 0b01, PATH_SUSPECT_RAIL);
}

static void a_packet_must_be_whole_and_from_a_peer_in_this_run(void)
{
	const struct probe_packet sent = { PACKET_COUNTED, 7, 1024, PROBE_PACKETS_MAX - 1 };
	char header[PROBE_HEADER_SIZE];
	struct probe_packet packet;
	AUTO_RUN run = {};

	build_run(&run, 3, 1);
	struct probe_port *port = run.hosts[0]->ports, *other = run.hosts[2]->ports;
	const struct probe_path *path = probe_add_path(&run, run.hosts[1]->ports, port);
	probe_encode_packet(&run, path, &sent, header);
	CHECK(probe_decode_packet(&run, port, header, 1024, &packet) == path);
	CHECK(packet.flow == sent.flow && packet.sequence == sent.sequence);
	CHECK(!probe_decode_packet(&run, port, header, 1023, &packet));
	CHECK(!probe_decode_packet(&run, other, header, 1024, &packet));
	run.id++;
	CHECK(!probe_decode_packet(&run, port, header, 1024, &packet));
	probe_encode_packet(&run, &(struct probe_path){ other, port }, &sent, header);
	CHECK(!probe_decode_packet(&run, port, header, 1024, &packet));
	probe_encode_packet(&run, path,
			    &(struct probe_packet){ PACKET_COUNTED, 0, 64, PROBE_PACKETS_MAX },
			    header);
	CHECK(!probe_decode_packet(&run, port, header, 1024, &packet));
}

static size_t count_absent_hosts(const char *list, uint32_t expected_count, const char *name)
{
	AUTO_RUN run = {};

	build_run(&run, 2, 0);
	run.expected_host_count = expected_count;
	launcher_name_absent_hosts(&run, list);
	CHECK(!name || map_find(&run.absent_names, name, strlen(name)));
	return run.absent_names.count;
}

static void absent_hosts_are_named_only_from_a_list_that_fits(void)
{
	CHECK_INT(count_absent_hosts("gpu[01-03,10],login.example", 5, "gpu03"), 3);
	CHECK_INT(count_absent_hosts("gpu0[1-2],r[1-2]n[7-8]", 6, "r2n7"), 4);
	CHECK_INT(count_absent_hosts("gpu[01-04]", 3, nullptr), 0);
	CHECK_INT(count_absent_hosts("node[1-3]", 3, nullptr), 0);
	CHECK_INT(count_absent_hosts("gpu[01-03", 3, nullptr), 0);
	CHECK_INT(count_absent_hosts("gpu[1-99999999999]", 3, nullptr), 0);
}

struct test_host {
	struct meeting meeting;
	struct probe_progress progress;
	struct diag diag;
	pthread_t thread;
	bool exits_early, measures_bandwidth;
	struct probe_path *inbound; /* From the next host. */
	bool has_received_count;    /* On that path, at the end. */
	int result;
	char warning[DIAG_LENGTH];
};

static char directory[256];

static int sleep_until(uint64_t time, void *data)
{
	clock_sleep_until(time);
	return 0;
}

static void store_warning(enum diag_severity severity, const struct error_cause *cause,
			  const char *message, void *data)
{
	snprintf(((struct test_host *)data)->warning, DIAG_LENGTH, "%s", message);
}

static void *run_host(void *data)
{
	struct test_host *host = data;
	struct meeting *meeting = &host->meeting;
	AUTO_RUN local = {};

	CHECK(!probe_run_init(&local, meeting->nonce, 1));
	*probe_add_host(&local, 0) =
		(struct probe_host){ 0, RECORD_HOST | RECORD_MEMBER, "gpu", meeting->nonce };
	*probe_add_port(&local, local.hosts[0], 0) =
		(struct probe_port){ local.hosts[0], .records = RECORD_PORT,
				     .device_name = "rxe0" };
	host->result = meeting_join(meeting, &local);
	if (!host->result && meeting->self->index + 1 < meeting->run.host_count) {
		struct probe_host *next = meeting->run.hosts[meeting->self->index + 1];

		host->inbound = probe_add_path(&meeting->run, next->ports, meeting->self->ports);
		host->inbound->records = RECORD_RECEIVED;
		next->is_peer = true;
	}
	if (!host->result && host->measures_bandwidth) {
		host->progress.stage = PROBE_STAGE_BANDWIDTH;
		host->result = meeting_synchronize(meeting, "offer0", RECORD_TARGET);
		host->progress.stage = PROBE_STAGE_COLLECT;
	}
	if (!host->result && !host->exits_early) {
		meeting->self->records |= RECORD_REPORTED;
		host->result =
			meeting_publish(meeting, RESULTS_STEP, RECORD_REPORTED, false) ?:
				meeting_collect(meeting, RESULTS_STEP, RECORD_REPORTED, AWAIT_ALL);
	}
	meeting_leave(meeting);
	return nullptr;
}

static void start_host(struct test_host *host, uint64_t nonce, uint32_t expected_count,
		       uint64_t timeout)
{
	host->diag = (struct diag){ .handler = store_warning, .handler_data = host };
	host->meeting = (struct meeting){ directory,   nonce,		timeout,    expected_count,
					  &host->diag, &host->progress, sleep_until };
	CHECK(!pthread_create(&host->thread, nullptr, run_host, host));
}

/* Returns a letter for each host of the run: reported, lost or neither. */
static const char *finish_host(struct test_host *host)
{
	static char states[8];

	pthread_join(host->thread, nullptr);
	CHECK_INT(host->result, 0);
	memset(states, 0, sizeof(states));
	FOR_EACH_PROBE_HOST(member, &host->meeting.run)
	states[member->index] = member->records & RECORD_LOST	  ? 'l' :
				member->records & RECORD_REPORTED ? 'r' :
								    '-';
	host->has_received_count = host->inbound && host->inbound->records & RECORD_RECEIVED;
	probe_run_free(&host->meeting.run);
	return states;
}

static void make_directory(void)
{
	snprintf(directory, sizeof(directory) - 1, "%s/probe.XXXXXX", getenv("TMPDIR") ?: "/tmp");
	CHECK(mkdtemp(directory));
	directory[strlen(directory) + 1] = '\0';
	directory[strlen(directory)] = '/';
}

static void write_file(const char *name, const char *text)
{
	AUTO_CLOSE int directory_fd = open(directory, O_RDONLY | O_CLOEXEC);
	AUTO_CLOSE int fd = openat(directory_fd, name, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);

	CHECK(dprintf(fd, "%s", text) >= 0);
}

/* Returns the number of files that were left. */
static size_t remove_directory(void)
{
	DIR *stream = opendir(directory);
	size_t file_count = 0;

	CHECK(stream);
	for (const struct dirent *entry; (entry = readdir(stream));)
		file_count += !unlinkat(dirfd(stream), entry->d_name, 0);
	closedir(stream);
	CHECK(!rmdir(directory));
	return file_count;
}

static void hosts_meet_beside_the_files_of_a_killed_run(void)
{
	struct test_host hosts[3] = {};

	make_directory();
	write_file(".probe-0000000000000009.host", "run 9 0 1 1\nhost 0 old\nmember 0 9\n");
	write_file(".probe-0000000000000009.4-6", "");
	write_file(".probe-0000000000000009.run", "run 9 0 1 1\nhost 0 old\nmember 0 9\n");
	for (size_t i = 0; i < ARRAY_SIZE(hosts); i++)
		start_host(&hosts[i], i + 1, 3, 60 * SECOND);
	for (size_t i = 0; i < ARRAY_SIZE(hosts); i++) {
		CHECK_STR(finish_host(&hosts[i]), "rrr");
		CHECK_STR(hosts[i].warning, "");
	}
	CHECK_INT(remove_directory(), 3);
}

static void a_run_starts_without_an_absent_host(void)
{
	struct test_host host = {};

	make_directory();
	write_file(".probe-0000000000000009.run", "run 9 0 1 1\nport 5\n");
	start_host(&host, 1, 2, 20 * MILLISECOND);
	CHECK_STR(finish_host(&host), "r");
	CHECK(strstr(host.warning, "9.run is refused: it is not a valid roster"));
	CHECK_INT(remove_directory(), 1);
}

static void a_host_that_exits_or_sends_another_runs_file_is_lost(void)
{
	struct test_host hosts[3] = { [1].exits_early = true, [2].exits_early = true };

	make_directory();
	write_file(".probe-0000000000000003.results", "run 9 0 3 3\nreported 2\n");
	for (size_t i = 0; i < ARRAY_SIZE(hosts); i++)
		start_host(&hosts[i], i + 1, 3, 60 * SECOND);
	CHECK_STR(finish_host(&hosts[0]), "rll");
	CHECK(!hosts[0].has_received_count);
	CHECK(strstr(hosts[0].warning, "3.results is refused: it belongs to another run"));
	finish_host(&hosts[1]);
	finish_host(&hosts[2]);
	CHECK_INT(remove_directory(), 0);
}

static void a_host_without_bandwidth_causes_no_deadlock(void)
{
	struct test_host hosts[2] = { [0].measures_bandwidth = true };

	make_directory();
	for (size_t i = 0; i < ARRAY_SIZE(hosts); i++)
		start_host(&hosts[i], i + 1, 2, 60 * SECOND);
	for (size_t i = 0; i < ARRAY_SIZE(hosts); i++)
		CHECK_STR(finish_host(&hosts[i]), "rr");
	CHECK(hosts[0].has_received_count);
	CHECK(strstr(hosts[0].warning, "gpu skipped the step 'offer0'"));
	CHECK_INT(remove_directory(), 0);
}

int main(void)
{
	RUN(peers_are_symmetric_and_few);
	RUN(rails_match_by_name_then_subnet_then_position);
	RUN(another_infiniband_subnet_is_not_addressed);
	RUN(a_slow_pairs_ends_get_good_partners_in_disjoint_rounds);
	RUN(one_clean_path_does_not_clear_a_lossy_host_or_rail);
	RUN(a_packet_must_be_whole_and_from_a_peer_in_this_run);
	RUN(absent_hosts_are_named_only_from_a_list_that_fits);
	RUN(hosts_meet_beside_the_files_of_a_killed_run);
	RUN(a_run_starts_without_an_absent_host);
	RUN(a_host_that_exits_or_sends_another_runs_file_is_lost);
	RUN(a_host_without_bandwidth_causes_no_deadlock);
}
