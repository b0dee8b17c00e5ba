// SPDX-License-Identifier: MIT
/* What each finding of doctor and compare can cause. */
#include "analysis/diagnosis/internal.h"
#include "drivers/counters.h"

/* What follows if a port carries no packet. */
static constexpr enum symptom_kind OUTAGE =
	SYMPTOM_NO_DELIVERY | SYMPTOM_SETUP | SYMPTOM_ADAPTER | SYMPTOM_CONSEQUENCE;
static constexpr enum symptom_kind STALL =
	SYMPTOM_NO_DELIVERY | SYMPTOM_NO_RECEIVE | SYMPTOM_CONSEQUENCE;

struct finding_effect {
	enum symptom_kind explains;
	enum confidence confidence, alone;
};

#define EFFECT(code, explains, confidence, alone) \
	[FINDING_##code] = { explains, CONFIDENCE_##confidence, CONFIDENCE_##alone }

/* A fault without a row takes its port out of service. A warning without one causes nothing. */
static const struct finding_effect effects[FINDING_CODE_COUNT] = {
	/* The adapter of a stopped process still acknowledges packets. */
	EFFECT(PROCESS_STOPPED, STALL, LIKELY, LIKELY),
	EFFECT(PROCESS_TRACED, STALL, LIKELY, LIKELY),
	EFFECT(PROCESS_FROZEN, STALL, LIKELY, LIKELY),

	EFFECT(MEMLOCK_LOW, SYMPTOM_RESOURCE, LIKELY, NONE),
	EFFECT(MEMLOCK_NEARLY_EXHAUSTED, SYMPTOM_RESOURCE, LIKELY, NONE),
	EFFECT(MEMLOCK_EXHAUSTED, SYMPTOM_RESOURCE, LIKELY, POSSIBLE),
	EFFECT(CGROUP_REFUSED, SYMPTOM_RESOURCE | SYMPTOM_SETUP, LIKELY, NONE),
	EFFECT(CGROUP_EXHAUSTED, SYMPTOM_RESOURCE | SYMPTOM_SETUP, LIKELY, POSSIBLE),
	EFFECT(RESOURCE_NEARLY_EXHAUSTED, SYMPTOM_RESOURCE, LIKELY, NONE),
	EFFECT(RESOURCE_EXHAUSTED, SYMPTOM_RESOURCE, LIKELY, POSSIBLE),
	EFFECT(GPU_DRIVER_NO_DMABUF, SYMPTOM_RESOURCE, POSSIBLE, NONE),
	EFFECT(GPU_MODULE_NO_DMABUF, SYMPTOM_RESOURCE, POSSIBLE, NONE),

	EFFECT(VERBS_NO_MODULE, SYMPTOM_SETUP, LIKELY, POSSIBLE),
	EFFECT(VERBS_NO_NODE, SYMPTOM_SETUP, LIKELY, POSSIBLE),
	EFFECT(VERBS_NO_DIRECTORY, SYMPTOM_SETUP, LIKELY, POSSIBLE),
	EFFECT(VERBS_NODE_MODE, SYMPTOM_SETUP, LIKELY, POSSIBLE),
	EFFECT(VERBS_DENIED, SYMPTOM_SETUP, LIKELY, POSSIBLE),
	EFFECT(VERBS_NO_LIBRARY, SYMPTOM_SETUP, LIKELY, POSSIBLE),
	EFFECT(VERBS_NO_PROVIDER, SYMPTOM_SETUP, LIKELY, POSSIBLE),
	EFFECT(VERBS_ABI_MISMATCH, SYMPTOM_SETUP, LIKELY, POSSIBLE),
	EFFECT(VERBS_FAILED, SYMPTOM_SETUP, LIKELY, POSSIBLE),
	EFFECT(RDMA_CM_NO_MODULE, SYMPTOM_SETUP, POSSIBLE, NONE),
	EFFECT(RDMA_CM_NO_NODE, SYMPTOM_SETUP, POSSIBLE, NONE),
	EFFECT(NODE_GUID_ZERO, SYMPTOM_SETUP, POSSIBLE, NONE),
	EFFECT(JOB_GID_UNROUTABLE, SYMPTOM_NO_DELIVERY | SYMPTOM_SETUP, LIKELY, NONE),
	EFFECT(JOB_ADDRESS_FAMILY_WRONG, SYMPTOM_NO_DELIVERY | SYMPTOM_SETUP, LIKELY, NONE),
	EFFECT(JOB_AUTOMATIC_GID_WRONG, SYMPTOM_NO_DELIVERY | SYMPTOM_SETUP, LIKELY, NONE),
	EFFECT(JOB_GIDS_INCOMPATIBLE, SYMPTOM_NO_DELIVERY | SYMPTOM_SETUP, LIKELY, NONE),
	EFFECT(JOB_MIXES_LINK_LAYERS, SYMPTOM_NO_DELIVERY | SYMPTOM_SETUP, LIKELY, NONE),
	EFFECT(JOB_USES_OTHER_ROLE, SYMPTOM_NO_DELIVERY | SYMPTOM_SETUP, POSSIBLE, NONE),
	EFFECT(SUBNET_ROUTE_WITHOUT_RDMA, SYMPTOM_NO_DELIVERY | SYMPTOM_SETUP, POSSIBLE, NONE),
	EFFECT(JOB_DEVICE_UNKNOWN, SYMPTOM_SETUP, LIKELY, POSSIBLE),
	EFFECT(JOB_EXCLUDES_ALL, SYMPTOM_SETUP, LIKELY, POSSIBLE),
	EFFECT(IO_TIMED_OUT, OUTAGE, LIKELY, POSSIBLE),
	EFFECT(PROCESS_TIMED_OUT, STALL, POSSIBLE, POSSIBLE),

	EFFECT(PORT_MTU_LOW, SYMPTOM_NO_DELIVERY | SYMPTOM_PROTOCOL | SYMPTOM_CONSEQUENCE, LIKELY,
	       NONE),
	EFFECT(PKEY_LIMITED_MEMBER, SYMPTOM_NO_DELIVERY, POSSIBLE, NONE),
	EFFECT(SHARED_SUBNET_UNCONFIGURED, SYMPTOM_NO_DELIVERY, POSSIBLE, NONE),
	EFFECT(SOURCE_RULE_MISSING, SYMPTOM_NO_DELIVERY, POSSIBLE, NONE),
	EFFECT(BOND_MEMBER_NO_LINK, SYMPTOM_NO_DELIVERY | SYMPTOM_LOSS, POSSIBLE, POSSIBLE),

	/* These slow a job down, which leaves no other symptom. */
	EFFECT(PORT_SLOW, SYMPTOM_LOSS, POSSIBLE, POSSIBLE),
	EFFECT(RAIL_SLOW, SYMPTOM_LOSS, POSSIBLE, LIKELY),
	EFFECT(RAIL_BELOW_MODEL, SYMPTOM_LOSS, POSSIBLE, LIKELY),
	EFFECT(PCIE_DOWNGRADED, SYMPTOM_LOSS, POSSIBLE, POSSIBLE),
	EFFECT(LINK_ERRORS_RISING, SYMPTOM_NO_DELIVERY | SYMPTOM_LOSS, LIKELY, POSSIBLE),
	EFFECT(QPS_LOSSY, SYMPTOM_LOSS, LIKELY, NONE),
	EFFECT(QOS_PFC_DIFFERS, SYMPTOM_LOSS, LIKELY, NONE),
	EFFECT(QOS_TRUST_DIFFERS, SYMPTOM_LOSS, LIKELY, NONE),
	EFFECT(PAUSE_STORM_SENT, SYMPTOM_NO_DELIVERY | SYMPTOM_LOSS, LIKELY, LIKELY),
	EFFECT(PAUSE_STORM_RECEIVED, SYMPTOM_NO_DELIVERY | SYMPTOM_LOSS, LIKELY, POSSIBLE),
	EFFECT(PAUSE_WATCHDOG, SYMPTOM_NO_DELIVERY | SYMPTOM_LOSS, LIKELY, POSSIBLE),

	EFFECT(RAILS_SWAPPED, OUTAGE, LIKELY, LIKELY),
	EFFECT(ADDRESS_DUPLICATED, OUTAGE | SYMPTOM_REJECTED, LIKELY, LIKELY),
	EFFECT(DEVICE_MISSING, OUTAGE, LIKELY, POSSIBLE),
	EFFECT(HOST_DIFFERS, OUTAGE | SYMPTOM_PROTOCOL | SYMPTOM_LOSS, POSSIBLE, NONE),
};

struct port_loss *diagnosis_get_loss(struct diagnosis *diagnosis, const struct topology_port *port)
{
	return diagnosis_add_entry(diagnosis, &diagnosis->losses, &(uintptr_t){ (uintptr_t)port },
				   sizeof(uintptr_t), sizeof(struct port_loss));
}

static void add_loss(struct diagnosis *diagnosis, const struct finding *finding,
		     enum meaning meaning)
{
	uint64_t increase = value_get_entry(&finding->evidence, "increase")->number;
	struct port_loss *loss = diagnosis_get_loss(diagnosis, finding->suspect.port);

	if (!loss)
		return;
	if (meaning == MEANS_DUPLICATE) {
		loss->duplicate_count += increase;
		return;
	}
	*(meaning == MEANS_OUT_OF_SEQUENCE ? &loss->gap_count : &loss->resend_count) += increase;
	if (increase <= loss->largest_increase)
		return;
	loss->largest_increase = increase;
	loss->counter = arena_string(&diagnosis->arena,
				     value_get_entry(&finding->evidence, "counter")->text);
}

static void add_rising_counter(struct diagnosis *diagnosis, const struct finding *finding)
{
	enum meaning meaning = value_get_entry(&finding->evidence, "meaning")->number;
	struct symptom symptom = { { *finding }, .confidence = CONFIDENCE_POSSIBLE };

	switch (meaning) {
	case MEANS_RETRANSMIT:
	case MEANS_TIMEOUT:
	case MEANS_OUT_OF_SEQUENCE:
	case MEANS_DUPLICATE:
		add_loss(diagnosis, finding, meaning);
		return;
	case MEANS_DISCARD:
	case MEANS_FEC_UNCORRECTED:
	case MEANS_CONSTRAINT:
	case MEANS_NO_ROUTE:
		diagnosis_add_condition(diagnosis,
					(struct condition){ symptom.item,
							    SYMPTOM_NO_DELIVERY | SYMPTOM_LOSS,
							    CONFIDENCE_POSSIBLE });
		return;
	case MEANS_RETRIES_EXCEEDED:
	case MEANS_CONNECT_RETRY:
		symptom.kind = SYMPTOM_NO_DELIVERY;
		break;
	case MEANS_ACCESS_ERROR:
	case MEANS_INVALID_REQUEST:
		symptom.kind = SYMPTOM_PROTOCOL;
		break;
	case MEANS_ADAPTER_ERROR:
		symptom.kind = SYMPTOM_ADAPTER;
		break;
	default:
		return;
	}
	diagnosis_add_symptom(diagnosis, symptom);
}

static struct finding_effect get_effect(const struct finding *finding)
{
	struct finding_effect effect = effects[finding->code];

	if (effect.explains || finding_types[finding->code].severity != SEVERITY_FAULT)
		return effect;
	/* doctor lowers a fault to a warning where it does not make the whole host unfit. */
	if (finding->severity != SEVERITY_FAULT)
		return (struct finding_effect){ OUTAGE, CONFIDENCE_LIKELY, CONFIDENCE_NONE };
	return (struct finding_effect){ OUTAGE, CONFIDENCE_PROVED, CONFIDENCE_LIKELY };
}

/* Other faults can spare a connection: it may use another GID or P_Key, or need no rdma_cm. */
static bool stops_all_packets(enum finding_code code)
{
	switch (code) {
	case FINDING_LINK_DOWN:
	case FINDING_NO_CARRIER:
	case FINDING_OPA_LINK_DOWN:
	case FINDING_PORT_DISABLED:
	case FINDING_NETDEV_DOWN:
	case FINDING_LINK_DOWN_IN_OTHER_NETNS:
	case FINDING_SUBNET_MANAGER_MISSING:
	case FINDING_PORT_UNCONFIGURED:
	case FINDING_VF_UNCONFIGURED:
		return true;
	default:
		return false;
	}
}

void diagnosis_add_finding(struct diagnosis *diagnosis, const struct finding *finding,
			   bool of_shell)
{
	struct finding_effect effect = get_effect(finding);

	if (finding->code == FINDING_ERRORS_RISING)
		add_rising_counter(diagnosis, finding);
	else if (finding->code == FINDING_ERRORS_SAMPLED_ONCE)
		diagnosis_add_gap(diagnosis, FINDING_GAP_COUNTERS, finding->suspect.host);
	/* The job may have had other limits and variables than the shell that made the capture. */
	if (of_shell)
		effect = (struct finding_effect){ effect.explains & ~SYMPTOMS_OF_PATH,
						  CONFIDENCE_POSSIBLE };
	if (effect.explains)
		diagnosis_add_condition(
			diagnosis,
			(struct condition){ { *finding },
					    effect.explains,
					    effect.confidence,
					    effect.alone,
					    .inconclusive = !stops_all_packets(finding->code) });
}
