/* SPDX-License-Identifier: MIT */
/* The rules for the variables of NCCL and UCX. doctor evaluates values, and env recommends them. */
#ifndef ANALYSIS_JOBS_JOB_H
#define ANALYSIS_JOBS_JOB_H

#include "analysis/findings/finding.h"
#include "analysis/jobs/gid_choice.h"
#include "analysis/jobs/libraries.h"
#include "source/net/lossless.h"

/* A port that the library enumerates. A view fills the members that the rule it calls needs. */
struct job_port {
	const struct topology_port *port;
	const char *device_name;
	bool inactive, lacks_node; /* Both are false if unknown. A container may lack the node. */
	bool excluded; /* It is no compute rail, or env leaves it out for another reason. */
	bool unusable; /* For env. A finding has the reason. */

	bool has_gids, roce;
	bool has_best_gid, has_configured_gid; /* The latter is at the variable's index. */
	struct gid_candidate best_gid, configured_gid;
	const struct gid_candidate *gids; /* All, by index. Read together with .best_gid. */
	size_t gid_count;

	const struct lossless *lossless; /* nullptr unless PFC is known to be on. */
	bool driver_sets_class;
	struct value
		driver_class; /* Absent unless the driver sets one class for all destinations. */

	unsigned int gpu_distance; /* An enum gpu_distance, or GPU_DISTANCE_UNKNOWN. */
};

constexpr unsigned int GPU_DISTANCE_UNKNOWN = UINT8_MAX;

/* One variable of one library in one process. */
struct job {
	struct findings *findings;
	struct suspect suspect; /* Without a PID for the user's own shell. */
	const struct job_library *library;
	const struct job_variables *variables;
	enum job_variable variable;
	bool primary; /* The user's shell or the requested PID. */
	bool pid_requested;
	bool other_netns; /* The process is not in the namespace from which .ports were read. */
	struct job_port *ports;
	size_t port_count;
};

/* NOLINTBEGIN(bugprone-macro-parentheses): not an expression. */
#define FOR_EACH_JOB_PORT(port, job)               \
	for (struct job_port *port = (job)->ports; \
	     port && port < (job)->ports + (job)->port_count; port++)
/* NOLINTEND(bugprone-macro-parentheses) */

static inline enum port_match job_match_port(const struct job *job, const struct job_port *port)
{
	return job_selects_port(job->library, job->variables, port->device_name,
				port->port->number);
}

bool job_uses_port(const struct job *job, const struct job_port *port);

/* Adds a finding with the variable and its value as further evidence. @port may be nullptr. */
void job_add_finding(const struct job *job, enum finding_code code, const struct job_port *port,
		     struct value evidence);

/* Returns true if the variable or its default takes effect. Otherwise adds the reason. */
bool job_evaluate_variable(const struct job *job);

/* devices.c: NCCL_IB_HCA and UCX_NET_DEVICES. */

/* The result of resolving a selector's entry as a network interface. */
struct netdev_lookup {
	bool exists;
	const char *error; /* Set if the lookup failed. */
};

/* UCX also accepts network interfaces, for TCP. */
bool job_entry_may_be_netdev(const struct job *job, const struct selector_entry *entry);

/* Whether job_evaluate_devices() needs .inactive and .lacks_node of @port. */
bool job_needs_port_state(const struct job *job, const struct job_port *port);

/* @lookups has an element for each entry. It needs TOPOLOGY_ROLE. */
void job_evaluate_devices(const struct job *job, const struct netdev_lookup *lookups);

/* used_ports.c: the ports that remain. */

void job_evaluate_used_ports(const struct job *job);

/* Appends DEVICE:PORT, for a list in which it replaces @entry. */
void job_add_selector_entry(const struct job_port *port, const struct selector_entry *entry,
			    struct buf *out);

/* gid_index.c: NCCL_IB_GID_INDEX and UCX_IB_GID_INDEX. */

constexpr long long GID_INDEX_AUTOMATIC = -1;
constexpr long long GID_INDEX_DECIDED = -2;

/* Returns the configured index, or GID_INDEX_AUTOMATIC, or after a finding GID_INDEX_DECIDED. */
long long job_parse_gid_index(const struct job *job);

bool job_uses_gid_index(const struct job *job, const struct job_port *port);

/* Whether the configured GID is flawless, so that the rule does not need .best_gid. */
bool job_gid_is_routable(const struct job_port *port);

/* Whether the finding recommends another index, which needs .best_gid of all ports. */
bool job_gid_needs_fix(const struct job_port *port);

/* One index serves all ports, so this is absent unless the same index is the best on each. */
struct value job_find_common_gid_index(const struct job *job);

void job_evaluate_gid_index(const struct job *job, long long index);

/* For GID_INDEX_AUTOMATIC. These need .gids. */
bool job_predicts_worse_gid(const struct job *job, const struct job_port *port);
void job_evaluate_automatic_gid(const struct job *job);

/* automatic_gid.c: the library's own choice. These need .gids. */

/* nullptr if the index that it would use is empty. */
const struct gid_candidate *job_predict_gid(const struct job *job, const struct job_port *port);

/* How to get the best GID on each port. At most one member is set. */
struct gid_advice {
	bool automatic;	    /* No index is needed. */
	const char *family; /* No index is needed if NCCL_IB_ADDR_FAMILY has this value. */
	struct value index;
};

struct gid_advice job_advise_gid(const struct job *job);

/* traffic_class.c: NCCL_IB_TC. */

void job_evaluate_traffic_class(const struct job *job);

/* recommend.c: the values that env prints. A rule that returns an error adds a fault. */

/* Whether the port's state, protocol and name permit its use. Otherwise adds the reason. */
bool job_port_is_eligible(const struct job *job, const struct job_port *port);

/* Excludes the ports that are not this namespace's compute rails. It needs TOPOLOGY_ROLE. */
void job_select_rails(const struct job *job, bool initial_netns);

[[nodiscard]] int job_select_nearest_ports(const struct job *job, const char *gpu);
[[nodiscard]] int job_require_all_rails(const struct job *job);

/* Fails if the library cannot use the ports together. */
[[nodiscard]] int job_validate_ports(const struct job *job);

/* The provider through which NCCL's plugin uses the ports, or nullptr if NCCL uses verbs. */
const char *job_find_libfabric_provider(const struct job *job);

void job_recommend_devices(const struct job *job, struct buf *out);
struct gid_advice job_recommend_gid(const struct job *job);

/* Returns an absent value if the variable should stay unset. */
struct value job_recommend_traffic_class(const struct job *job);

#endif
