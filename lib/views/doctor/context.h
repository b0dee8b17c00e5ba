/* SPDX-License-Identifier: MIT */
/* What the checks of doctor share. */
#ifndef VIEWS_DOCTOR_CONTEXT_H
#define VIEWS_DOCTOR_CONTEXT_H

#include "analysis/fitness.h"
#include "analysis/ports/rules.h"
#include "listing/listing.h"
#include "listing/query/for_each_row.h"
#include "source/proc/process.h"
#include "views/views.h"

/* A row of the output. It refers to the topology alone, so it outlives its host. */
struct listed_finding {
	struct finding finding;
	const struct doctor_check *check;
	const char *about; /* Unless nullptr, it replaces the name of the suspect. */
	uint32_t pid; /* That of the suspect, unless the command line names one of its threads. */
	uint32_t sequence;
	bool is_default; /* It is listed only if its check has no other finding on the host. */
};

struct doctor {
	/* These last for all hosts. */
	struct listing *listing;
	uint32_t pid; /* The process that the command line names, or 0. */
	struct topology topology;
	struct findings findings;   /* The running check's rules add to these. */
	struct buf rows;	    /* Of struct listed_finding. */
	struct caches shared_state; /* For cache_get(). What .collect leaves for .evaluate. */
	bool needs_peers; /* .collect sets it to run on the hosts that the filters exclude too. */
	const struct doctor_check *check;

	/* These are of the open host. */
	struct host *host;
	struct topology_host *entry;
	bool has_devices;
	enum topology_part active_port_parts; /* What doctor_load_active_ports() has loaded. */
	struct buf processes;		      /* Of struct checked_process. */
	struct arena arena;
	struct caches state;	 /* For cache_get(). What several checks share. */
	struct diag_scope scope; /* Turns what a listing lacks into a skipped finding. */

	struct suspect current; /* What the running check is reading. */
	struct map seen;	/* Private to the running check. */
};

/* An optional query_set_results() of doctor_object, for a view that shares its pass over hosts. */
struct doctor_listener {
	/* The first runs after the checks of each open host, and the second instead of listing. */
	int (*visit_host)(struct doctor *doctor, void *data);
	int (*conclude)(struct topology *topology, void *data);
	void *data;
};

/* A process whose limits and environment matter. */
struct checked_process {
	struct process *process;
	bool primary; /* It is this shell, or the pid argument. Others report nothing that is OK. */
};

typedef int check_row_fn(struct doctor *doctor, struct row *row);
typedef int check_process_fn(struct doctor *doctor, const struct checked_process *target);
typedef int check_host_fn(struct doctor *doctor);

/* It has one .check_ function, or .collect. .check_row sees the .object rows that pass .filters. */
struct doctor_check {
	const char *name;
	const struct object *object;
	const char *const *filters;
	check_row_fn *check_row;
	check_process_fn *check_process;
	check_host_fn *check_host;
	/* .collect runs on each host, and .evaluate once after all hosts are closed. */
	check_host_fn *collect, *evaluate;
	/* Optional. It runs before any check, and once for neighbouring checks that share it. */
	void (*start)(struct doctor *doctor);
	enum finding_relevance relevance;
	bool without_devices; /* It runs even if there is no device. */
	/* The evidence to report if it makes no finding: as OK, or else as skipped. */
	const char *all_clear, *skipped;
};

extern const struct doctor_check checks[];

bool doctor_is_check_selected(struct doctor *doctor, const struct doctor_check *check);
[[nodiscard]] int doctor_run_checks(struct doctor *doctor);

/* Moves the findings to the rows. @target is the process of a .check_process, or else nullptr. */
void doctor_flush_findings(struct doctor *doctor, const struct checked_process *target);

/* The device or port of @row, as far as the topology has it. */
struct suspect doctor_find_suspect(const struct doctor *doctor, const struct row *row);

/* Makes @port the current suspect, switches to its network namespace, and returns its device. */
const struct device *doctor_enter_port(struct doctor *doctor, const struct topology_port *port);

/* Adds a skipped finding about the current suspect. */
void doctor_add_read_failure(struct doctor *doctor, const char *message);

/* The filter value for the process that the command line names, or nullptr. */
const char *doctor_get_pid_filter(struct doctor *doctor);

/* Whether the running check passes @key for the first time. Running out of memory is fatal. */
bool doctor_is_first_visit(struct doctor *doctor, const char *key);

/* These strings last until the host is closed, and are never NULL. */
const char *doctor_printf(struct doctor *doctor, const char *format, ...) PRINTF(2, 3);
const char *doctor_format_value(struct doctor *doctor, const struct value *value);
const char *doctor_format_field(struct doctor *doctor, struct row *row, const char *name);
const char *doctor_format_process(struct doctor *doctor, struct process *process);

/* The fields describe the struct listed_finding in row->item. */
extern const struct field doctor_fields[];

/* Lists an object's rows of the devices or ports being checked. @filters may be NULL. */
[[nodiscard]] int doctor_each(struct doctor *doctor, const struct object *object,
			      const char *const *filters, row_fn *visit, void *data);

/* Names a device that is being removed, or NULL. It prefers one that the filters select. */
int find_leaving_device(struct doctor *doctor, const char **name);

check_host_fn check_stuck, check_kernel, check_devices, check_removal, check_qp_errors;
check_host_fn collect_connections, evaluate_connections;
check_row_fn check_verbs, check_device_limits, check_gids, check_gid_table, check_subnet_manager,
	check_gsi, check_pkey;
check_row_fn check_pcie, check_gpu_memory, check_acs, check_iommu;
check_host_fn check_qp_lossless, check_qos_settings, check_pause_storm;
check_process_fn check_nccl_tc, check_memlock, check_cgroup;

#endif
