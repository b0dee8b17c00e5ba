// SPDX-License-Identifier: MIT
/* The cable that failing paths share. The fabric is built: hosts 0 to 3 and the leaves 10 and 11.
 */
#include "analysis/diagnosis/cables.h"

#include "check.h"

static constexpr uint64_t SPINE_A = 20;
static constexpr uint64_t SPINE_B = 21;
static constexpr uint64_t SPINE_C = 22;
static constexpr uint8_t WIDTH_4X = 0x02;
static constexpr uint8_t WIDTH_2X = 0x10;

static struct topology_host hosts[4];
static struct topology_device devices[4];
static struct topology_port ports[4];
static struct diagnosis diagnosis;
static struct fabric_path *paths;

static void reset_fabric(void)
{
	diagnosis_free(&diagnosis);
	diagnosis = (struct diagnosis){};
	paths = nullptr;
	for (uint32_t i = 0; i < ARRAY_SIZE(hosts); i++) {
		devices[i] = (struct topology_device){ .host = &hosts[i] };
		ports[i] = (struct topology_port){ &devices[i], .link = "mlx5_0/1", .lid = i + 1 };
	}
}

/* A node's port has the number of the node that it leads to. */
static struct cable_end build_end(uint64_t node, uint64_t neighbour)
{
	return (struct cable_end){ .guid = node + 1,
				   .type = node < 10 ? NODE_ADAPTER : NODE_SWITCH,
				   .port = (uint8_t)(neighbour + 1),
				   .state = 4 };
}

/* A failing path gets a symptom, whose cause is @cause. */
static void add_path(size_t source, uint64_t spine, size_t destination, enum path_role role,
		     struct cause *cause)
{
	const uint64_t nodes[] = { source, 10 + source / 2, spine, 10 + destination / 2,
				   destination };
	struct fabric_path *path = arena_alloc(&diagnosis.arena, sizeof(*path));
	struct cable *cables = arena_alloc(&diagnosis.arena, 4 * sizeof(*cables));

	for (uint8_t i = 0; i < 4; i++)
		cables[i] = (struct cable){ build_end(nodes[i], nodes[i + 1]),
					    build_end(nodes[i + 1], nodes[i]), CABLE_OK, i + 1,
					    i < 3 ? &cables[i + 1] : nullptr };
	*path = (struct fabric_path){ &ports[source], .lid = (uint16_t)(destination + 1),
				      role,	      cables,
				      &cables[3],     paths };
	paths = path;
	if (role != PATH_FAILING)
		return;
	diagnosis_add_symptom(
		&diagnosis,
		(struct symptom){ { { .suspect = suspect_from_port(&ports[source]),
				      .peer = suspect_from_port(&ports[destination]) } },
				  SYMPTOM_NO_DELIVERY,
				  CONFIDENCE_PROVED });
	diagnosis.last_symptom->cause = cause;
	cause->symptom_count++;
}

/* Two paths fail over spine A, and the hosts reach each other over spine B. */
static struct cause *add_failures(enum cause_basis basis)
{
	struct cause *cause = diagnosis_add_cause(
		&diagnosis, (struct finding){ FINDING_PATH_UNREACHABLE }, CONFIDENCE_LIKELY, basis);

	add_path(0, SPINE_A, 2, PATH_FAILING, cause);
	add_path(0, SPINE_B, 3, PATH_WORKING, nullptr);
	add_path(1, SPINE_A, 3, PATH_FAILING, cause);
	add_path(1, SPINE_B, 2, PATH_WORKING, nullptr);
	return cause;
}

/* It crosses the cable between leaf 11 and spine A in the other direction, and then turns back. */
static void clear_second_uplink(void)
{
	add_path(2, SPINE_A, 3, PATH_WORKING, nullptr);
}

static void the_one_cable_that_no_working_path_has_replaces_the_path(void)
{
	const struct cause *cause;

	reset_fabric();
	add_failures(BASIS_PATHS);
	clear_second_uplink();
	diagnosis_explain_by_cables(&diagnosis, paths, nullptr);
	CHECK_INT(diagnosis_count_causes(&diagnosis), 1);
	cause = diagnosis_get_cause(&diagnosis, 0);
	CHECK_INT(cause->finding.code, FINDING_CABLE_SHARED);
	CHECK_INT(cause->confidence, CONFIDENCE_LIKELY);
	CHECK_INT(cause->symptom_count, 2);
	CHECK_INT(value_get_entry(&cause->finding.evidence, "node-guid")->number, 10 + 1);
	CHECK_INT(value_get_entry(&cause->finding.evidence, "peer-node-guid")->number, SPINE_A + 1);
	CHECK(!cause->finding.suspect.host);
}

static void two_cables_that_fit_equally_are_only_evidence(void)
{
	reset_fabric();

	const struct cause *cause = add_failures(BASIS_PATHS);
	diagnosis_explain_by_cables(&diagnosis, paths, nullptr);
	CHECK_INT(diagnosis_count_causes(&diagnosis), 1);
	CHECK(diagnosis_get_cause(&diagnosis, 0) == cause);
	CHECK_INT(cause->evidence_count, 2);
}

static void no_cable_is_suspected_if_a_host_explains_the_failures(void)
{
	reset_fabric();

	const struct cause *cause = add_failures(BASIS_CONDITION);
	clear_second_uplink();
	diagnosis_explain_by_cables(&diagnosis, paths, nullptr);
	CHECK_INT(diagnosis_count_causes(&diagnosis), 1);
	CHECK_INT(cause->symptom_count, 2);
	CHECK_INT(cause->evidence_count, 0);
}

static void a_break_on_the_return_path_explains_a_stall(void)
{
	reset_fabric();

	struct cause *cause = add_failures(BASIS_PATHS);
	clear_second_uplink();
	for (size_t source = 2; source < 4; source++) {
		add_path(source, SPINE_C, source - 2, PATH_FAILING, cause);
		paths->last_cable = paths->cables->next;
		paths->last_cable->walk_verdict = CABLE_DOWN;
		paths->last_cable->next = nullptr;
	}
	diagnosis_explain_by_cables(&diagnosis, paths, nullptr);
	CHECK_INT(diagnosis_count_causes(&diagnosis), 1);
	CHECK_INT(diagnosis_get_cause(&diagnosis, 0)->finding.code, FINDING_CABLE_DOWN);
	CHECK_INT(diagnosis_get_cause(&diagnosis, 0)->symptom_count, 4);
}

/* The cables of the hosts in @host_mask have two lanes, of the four that both ends support. */
static size_t count_narrow_causes(unsigned int host_mask)
{
	reset_fabric();
	for (uint64_t spine = SPINE_A; spine <= SPINE_C; spine++)
		add_path(0, spine, 2 + spine % 2, PATH_WORKING, nullptr);
	FOR_EACH_FABRIC_PATH(path, paths) {
		FOR_EACH_CABLE(cable, path) {
			bool narrow = (host_mask >> (cable->local.guid - 1) & 1) ||
				      (host_mask >> (cable->remote.guid - 1) & 1);

			cable->local.width = narrow ? WIDTH_2X : WIDTH_4X;
			cable->local.supported_widths = WIDTH_2X | WIDTH_4X;
			cable->remote.supported_widths = WIDTH_2X | WIDTH_4X;
		}
	}
	diagnosis_explain_by_cables(&diagnosis, paths, nullptr);
	return diagnosis_count_causes(&diagnosis);
}

static void two_lanes_at_every_adapter_are_a_design(void)
{
	CHECK_INT(count_narrow_causes(0b0100), 1);
	CHECK_INT(count_narrow_causes(0b1111), 0);
}

int main(void)
{
	RUN(the_one_cable_that_no_working_path_has_replaces_the_path);
	RUN(two_cables_that_fit_equally_are_only_evidence);
	RUN(no_cable_is_suspected_if_a_host_explains_the_failures);
	RUN(a_break_on_the_return_path_explains_a_stall);
	RUN(two_lanes_at_every_adapter_are_a_design);
	diagnosis_free(&diagnosis);
}
