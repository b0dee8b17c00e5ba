/* SPDX-License-Identifier: MIT */
/* The sources of evidence. Each is a file of this directory and a row of diagnose_sources[]. */
#ifndef VIEWS_DIAGNOSE_SOURCES_H
#define VIEWS_DIAGNOSE_SOURCES_H

#include "analysis/diagnosis/diagnosis.h"
#include "listing/listing.h"
#include "parse/log/set.h"
#include "views/diagnose/diagnose.h"
#include "views/diagnose/log_context.h"

/* One run of the listing. */
struct diagnose {
	struct listing *listing;
	struct diagnosis diagnosis;
	struct diagnose_logs *logs; /* nullptr without paths. */
	struct caches state;	    /* For cache_get(). What a source stores between its steps. */
	struct map capture_paths;   /* Of const char *, by the index of the host. */
	struct map host_names;	    /* For diagnose_find_host_of_file(). */
	unsigned long
		missing_count; /* The diag's count of DIAG_INCOMPLETE before any input was read. */

	/* While a host is open. The listing has that .host, and no filter on devices. */
	struct listing *host_listing;
	struct topology_host *entry;
};

/* Returns 0, or a negative errno with the diag set. */
typedef int source_fn(struct diagnose *diagnose);

/* Each step is optional, and runs for every source in the order of the table. */
struct evidence_source {
	source_fn *collect;  /* On each open host that is not stale, after port_network_load(). */
	source_fn *evaluate; /* Once all hosts are closed and their QPs are paired. */
	source_fn *refine;   /* After diagnosis_find_causes(), before the causes are ranked. */
};

source_fn collect_fleet, evaluate_fleet;
source_fn collect_kernel_log, evaluate_monitor_events;
source_fn collect_nvme, evaluate_nvme;
source_fn collect_fabric, refine_by_fabric;
source_fn collect_probes, evaluate_probes;
source_fn collect_rejections, evaluate_rejections;
source_fn collect_cgroups, collect_datagrams;
source_fn evaluate_logs;

/* Whether @host has the results of a probe, and no process whose QPs --query would sample. */
bool is_idle_and_probed(struct host *host);

/* One line of a saved 'monitor all' that can break a connection. */
struct saved_event {
	enum finding_code code;
	const char *file, *device, *item;
	uint64_t line, time;
	uint32_t port; /* 0 for an event of the device. */
};

struct diagnose_logs {
	struct log_set set;
	struct log_contexts contexts;
	struct buf events; /* Of struct saved_event. */
	struct arena arena;
	unsigned long missing_count; /* As in struct diagnose. */
};

/* Stores the event, if @text is one of 'monitor all'. */
[[nodiscard]] int read_monitor_line(struct diagnose_logs *logs, const char *text, const char *file,
				    uint64_t line);

/* For a rejection without a peer: sets both ends, if the counters of rdma_cm identify them. */
void infer_rejection_ends(struct diagnose *diagnose, struct suspect *local, struct suspect *peer);

/* Stores a rejection in the kernel log of the open host. */
void add_kernel_rejection(struct diagnose *diagnose, const struct log_record *record);

/* The host that a part of @path names, such as gpu1 in "gpu1.dmesg", or the only host. */
struct topology_host *diagnose_find_host_of_file(struct diagnose *diagnose, const char *path);

/*
 * Gives the addresses in the headers of logs to the hosts without a capture that their paths name,
 * such as gpu4 in "gpu4.log" if gpu1 has a capture.
 */
void diagnose_name_uncaptured_hosts(struct diagnose *diagnose);

/* Adds the condition for the event @code at @suspect. The text @item is optional. */
void diagnose_add_event(struct diagnose *diagnose, enum finding_code code, struct suspect suspect,
			const char *item, struct evidence_item origin);

/* The code of the event that @record reports, or 0 if it is a symptom or nothing. */
enum finding_code get_event_code(const struct log_record *record);

/* The port or device of @host that a kernel's message names. Without one, it has no .host. */
struct suspect find_kernel_suspect(const struct topology_host *host,
				   const struct log_record *record);

#endif
