/* SPDX-License-Identifier: MIT */
/*
 * From evidence to ranked causes. Sources add symptoms, conditions, working paths and gaps, in any
 * order, and diagnosis_conclude() joins them. rdmatool-diagnose(8) gives the reasoning.
 */
#ifndef ANALYSIS_DIAGNOSIS_DIAGNOSIS_H
#define ANALYSIS_DIAGNOSIS_DIAGNOSIS_H

#include "analysis/paths/fit.h"

enum confidence : uint8_t {
	CONFIDENCE_NONE,
	CONFIDENCE_POSSIBLE,
	CONFIDENCE_LIKELY,
	CONFIDENCE_PROVED,
};

/* A finding, and where it was read. */
struct evidence_item {
	struct finding finding;
	const char *file; /* A log. nullptr means the suspect's capture, or the live host. */
	uint64_t line;
	uint64_t time; /* In nanoseconds since 1970, or 0 if it is unknown. */
};

enum symptom_kind : uint16_t {
	SYMPTOM_NO_DELIVERY = 1 << 0, /* Packets do not arrive. */
	SYMPTOM_LOSS = 1 << 1,	      /* Some packets do not arrive. */
	SYMPTOM_PROTOCOL = 1 << 2,    /* A request arrived, and was not valid. */
	SYMPTOM_REJECTED = 1 << 3,    /* The peer refused the connection. */
	SYMPTOM_NO_RECEIVE = 1 << 4,  /* The peer posts no receive. */
	SYMPTOM_SETUP = 1 << 5,	      /* A device, an address or a path could not be used. */
	SYMPTOM_RESOURCE = 1 << 6,    /* An allocation failed. */
	SYMPTOM_ADAPTER = 1 << 7,     /* The adapter, its firmware or its link failed. */
	SYMPTOM_CONSEQUENCE = 1 << 8, /* Any failure leads to it, as to a flush. */
};

/* The kinds whose cause may be at the other end. */
static constexpr enum symptom_kind SYMPTOMS_OF_PATH = SYMPTOM_NO_DELIVERY | SYMPTOM_LOSS |
						      SYMPTOM_PROTOCOL | SYMPTOM_REJECTED |
						      SYMPTOM_NO_RECEIVE | SYMPTOM_CONSEQUENCE;

/* Which packets are lost, as seen from the symptom's suspect. */
enum loss_direction : uint8_t {
	LOSS_UNKNOWN,
	LOSS_OUTBOUND,
	LOSS_INBOUND,
};

/* A failure, as one end saw it. Unless something explains it, its finding becomes a cause. */
struct symptom {
	struct evidence_item item;
	enum symptom_kind kind;
	enum confidence
		confidence; /* That it is a failure, and not a transient of a healthy job. */
	enum loss_direction direction;
	bool past;		      /* It is from a log, so it may have ended. */
	bool circumstantial;	      /* Several such symptoms do not confirm each other. */
	enum finding_code cause_code; /* Unless it is 0, it replaces the code in that cause. */
	const struct fit_end
		*ends; /* Optional: those of the suspect and the peer, without ports. */

	/* Set by the diagnosis. */
	struct cause *cause;
	bool has_possible_cause; /* A condition may explain it, with too little confidence. */
	struct symptom *next;
};

/* A state or an event that can cause symptoms. With a .peer, it affects that one path. */
struct condition {
	struct evidence_item item;
	enum symptom_kind explains;
	enum confidence confidence; /* As the cause of such a symptom at its port or process. */
	enum confidence alone;	    /* Without a symptom, if the job uses its port or process. */
	bool past;		    /* An event at .item.time, whose effect may have ended. */
	bool inconclusive;	    /* A connection can work despite it, so it proves nothing. */

	/* Set by the diagnosis. */
	struct cause *cause;
	struct condition *next, *next_of_host;
};

static constexpr size_t CAUSE_EVIDENCE_MAX = 8;

/* How a cause was found. Among causes of equal confidence, an earlier basis ranks first. */
enum cause_basis : uint8_t {
	BASIS_CONDITION,
	BASIS_LOCAL_ERROR, /* A symptom that no other host can cause. */
	BASIS_PATHS,
	BASIS_SYMPTOM,
	BASIS_UNRELATED, /* A condition that explains no symptom. */
};

struct cause {
	struct finding finding;
	enum confidence confidence;
	enum cause_basis basis;
	size_t symptom_count; /* How many it explains, without consequences. */
	enum symptom_kind symptom_kinds;
	bool from_paths; /* It explains the failed paths of one suspect. */
	size_t sequence;
	size_t evidence_count; /* Only the first CAUSE_EVIDENCE_MAX are stored. */
	const struct evidence_item *evidence[CAUSE_EVIDENCE_MAX];
};

enum outcome : uint8_t {
	OUTCOME_WORKING,
	OUTCOME_INCONCLUSIVE,
	OUTCOME_FAULT,
};

struct port_pair {
	const struct topology_port *source, *destination;
};

/* Zeroed is empty. It points into .topology, which must outlast it. */
struct diagnosis {
	struct topology *topology;
	struct arena arena; /* Its .failed also records that a buf or a map found no memory. */
	struct symptom *symptoms, *last_symptom;
	struct condition *conditions, *last_condition;
	struct buf working_paths; /* Of struct port_pair. */
	struct map used;	  /* The hosts, ports and processes of jobs. */
	struct map gaps;	  /* The suspects of each gap, by its code. */
	struct map losses;	  /* The rise of each port's counters of lost packets. */
	struct map failed_hosts;  /* Has the index of each host with an error in a log. */
	struct map placeholders;
	struct map placeholder_ports; /* By address, from diagnosis_assign_address(). */
	struct map working_classes;   /* For each rail, the traffic classes that it delivers. */

	/* The connections between two ports that advance, and those with nothing outstanding. */
	uint64_t moving_count, resting_count;
	uint64_t probed_count; /* The paths that carried a probe's packets. */

	/* The result. Without any cause, one row with no confidence states the outcome. */
	struct buf causes;	    /* Of struct cause *, by rank. */
	struct findings unexamined; /* One for each kind of gap. */
	enum outcome outcome;
};

/* These copy their argument, with its evidence and its file name. */
void diagnosis_add_symptom(struct diagnosis *diagnosis, struct symptom symptom);
void diagnosis_add_condition(struct diagnosis *diagnosis, struct condition condition);

/* Records that packets from @source arrive at @destination without loss. */
void diagnosis_add_working_path(struct diagnosis *diagnosis, const struct topology_port *source,
				const struct topology_port *destination);

enum usage : uint8_t {
	USAGE_NONE,
	USAGE_USED,    /* By a job. */
	USAGE_WORKING, /* By a connection that advances. */
};

/* The first covers the host, the port and the process. The second gives that of the narrowest. */
void diagnosis_mark_usage(struct diagnosis *diagnosis, struct suspect suspect, enum usage usage);
enum usage diagnosis_get_usage(const struct diagnosis *diagnosis, struct suspect suspect);

/*
 * Records that evidence about @host, which may be nullptr, is missing. The code's summary gets
 * {hosts}. If its severity is WARNING and not SKIPPED, the outcome cannot be OUTCOME_WORKING.
 */
void diagnosis_add_gap(struct diagnosis *diagnosis, enum finding_code code,
		       const struct topology_host *host);

/* The index of a device that no capture has. */
static constexpr uint32_t PLACEHOLDER_INDEX = UINT32_MAX;

/*
 * A host that has no capture, by its name or address, and a port of it. The device's @name may be
 * nullptr if it is unknown. These give nullptr if memory ran out. Such a host is .peer_only.
 */
struct topology_host *diagnosis_get_placeholder_host(struct diagnosis *diagnosis, const char *name);
struct topology_port *diagnosis_get_placeholder_port(struct diagnosis *diagnosis,
						     struct topology_host *host, const char *name,
						     uint32_t number);
/* Records that the host @name, which has no capture, has @address. The first call counts. */
void diagnosis_assign_address(struct diagnosis *diagnosis, const struct address *address,
			      const char *name);
/* The suspect for a remote port that is known only by its GID or IP address. */
struct suspect diagnosis_get_placeholder_peer(struct diagnosis *diagnosis,
					      const struct address *address);

/* Adds the condition for a finding of doctor or compare, unless it cannot cause a symptom. */
void diagnosis_add_finding(struct diagnosis *diagnosis, const struct finding *finding,
			   bool of_shell);

/* Adds what the QPs and the counters show. It needs conn_pair_ends(), and the other symptoms. */
void diagnosis_add_connections(struct diagnosis *diagnosis);

/* Records how many packets @port received between the samples of its counters. */
void diagnosis_set_received_count(struct diagnosis *diagnosis, const struct topology_port *port,
				  uint64_t count);

/* The one port of @host from which a process has sent datagrams, or nullptr. */
const struct topology_port *diagnosis_find_datagram_port(const struct topology_host *host);

/* Fills in .causes. diagnosis_conclude() then ranks them, and sets .unexamined and .outcome. */
void diagnosis_find_causes(struct diagnosis *diagnosis);
[[nodiscard]] int diagnosis_conclude(struct diagnosis *diagnosis);

/* The first copies @finding, and gives nullptr if memory ran out. The second copies @item. */
struct cause *diagnosis_add_cause(struct diagnosis *diagnosis, struct finding finding,
				  enum confidence confidence, enum cause_basis basis);
void diagnosis_add_evidence(struct diagnosis *diagnosis, struct cause *cause,
			    struct evidence_item item);

/* map_add() that records a failure in @diagnosis. */
void *diagnosis_add_entry(struct diagnosis *diagnosis, struct map *map, const void *key,
			  size_t key_length, size_t size);

void diagnosis_free(struct diagnosis *diagnosis);

/* NOLINTBEGIN(bugprone-macro-parentheses): not an expression. */
#define FOR_EACH_SYMPTOM(each, diagnosis) \
	for (struct symptom *each = (diagnosis)->symptoms; each; each = each->next)
#define FOR_EACH_CONDITION(each, diagnosis) \
	for (struct condition *each = (diagnosis)->conditions; each; each = each->next)
/* NOLINTEND(bugprone-macro-parentheses) */

static inline size_t diagnosis_count_causes(const struct diagnosis *diagnosis)
{
	return BUF_COUNT(&diagnosis->causes, struct cause *);
}

static inline struct cause *diagnosis_get_cause(const struct diagnosis *diagnosis, size_t index)
{
	return BUF_ITEMS(&diagnosis->causes, struct cause *)[index];
}

#endif
