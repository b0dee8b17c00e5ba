// SPDX-License-Identifier: MIT
/* A meeting file or the fact "probe", then a NUL, then a packet that each of its ports receives. */
#include "analysis/probe/plan.h"
#include "analysis/probe/rates.h"
#include "harness/harness.h"
#include "probe/launcher.h"
#include "probe/packet.h"
#include "views/probe/matrix.h"
#include "views/probe/records.h"

static const char seed_text[] =
	"run 7 1 4 3\nrail 0 3 1 a\nrail 1 1 1 b\nabsent gpu4\n"
	"host 0 gpu1\nmember 0 11\nreported 0\nport 0 0 0 0 0 1 a\nport 0 1 1 0 1 1 b\n"
	"endpoint 0 0 2 120 4096 0 0 17 5 0 281473902969345\n"
	"host 1 gpu2\nmember 1 12\nport 1 0 0 0 0 1 a\n"
	"host 2 gpu3\nmember 2 13\nlost 2\nport 2 0 0 8 0 1 a\n"
	"sent 0 0 1 0 48 48 4096 2500 0 0\nreceived 0 0 1 0 48 0 1024 8\n"
	"sent 1 0 0 0 48 48 4096 2500 0 0\nreceived 1 0 0 0 48 48 4096 8\nrate 1 0 0 0 5 90\n"
	"sent 0 0 0 1 0 0 4096 0 1 1\nreceived 0 0 0 1 0 0 0 0\ntarget 0 0 1 0 18 7 4096\n";

void make_seeds(void)
{
	CLEANUP(probe_run_free) struct probe_run run = {};
	char seed[sizeof(seed_text) + PROBE_HEADER_SIZE];

	REQUIRE(!probe_parse_records(&run, seed_text, ~0U, nullptr, &(struct diag){}));
	memcpy(seed, seed_text, sizeof(seed_text));
	for (int type = PACKET_COUNTED; type <= PACKET_CONNECT; type++) {
		probe_encode_packet(&run, run.hosts[1]->ports->paths,
				    &(struct probe_packet){ type, .size = PROBE_HEADER_SIZE },
				    seed + sizeof(seed_text));
		add_seed(seed, sizeof(seed));
	}
	add_text_seed("gpu[1-2,04]x[7-8],login");
}

static void receive_packet(const struct probe_run *run, const struct probe_port *port,
			   const uint8_t *bytes, size_t length)
{
	struct probe_packet packet;
	const struct probe_path *path = probe_decode_packet(run, port, bytes, length, &packet);

	REQUIRE(!path || (path->destination == port && packet.flow < PROBE_FLOW_COUNT &&
			  packet.size <= length &&
			  (packet.type != PACKET_COUNTED || packet.sequence < PROBE_PACKETS_MAX)));
}

static void use_as_roster(const char *text, const uint8_t *packet, size_t packet_length)
{
	CLEANUP(probe_run_free) struct probe_run run = {}, copy = {};
	CLEANUP(buf_free) struct buf formatted = {}, pairs = {};
	struct probe_port *peers[PROBE_PEERS_MAX];
	struct diag diag = {};

	if (probe_parse_records(&run, text, ~0U, nullptr, &diag) || probe_plan_rings(&run))
		return;
	probe_format_records(&run, ~0U, nullptr, &formatted);
	REQUIRE(!probe_parse_records(&copy, buf_get_string(&formatted), ~0U, nullptr, &diag));
	FOR_EACH_PROBE_HOST(host, &run)
	{
		FOR_EACH_PROBE_PORT(port, host)
		{
			probe_list_peers(&run, port, peers);
			receive_packet(&run, port, packet, packet_length);
		}
	}
	REQUIRE(probe_schedule_pairs(&run, &pairs) >= 0 &&
		probe_schedule_retests(&run, &pairs) >= 0);
	REQUIRE(!probe_set_reference_rates(&run));
	if (run.host_count == 1 && run.hosts[0])
		probe_assign_rails(&run);
}

static void use_as_fact(const char *text)
{
	CLEANUP(probe_survey_free) struct probe_survey survey = {};
	CLEANUP(arena_free) struct arena arena = {};
	struct probe_matrix matrix;
	struct diag diag = {};

	if (!probe_survey_add_text(&survey, text, &diag) && !probe_survey_conclude(&survey, &diag))
		REQUIRE(!probe_build_matrix(&survey, &arena, &matrix));
}

void fuzz(const uint8_t *bytes, size_t length)
{
	AUTO_FREE char *text = strndup((const char *)bytes, length);
	CLEANUP(probe_run_free) struct probe_run run = { .expected_host_count = 7 };
	size_t offset = strlen(text) + (strlen(text) < length);

	use_as_roster(text, bytes + offset, length - offset);
	use_as_fact(text);
	launcher_name_absent_hosts(&run, text);
}
