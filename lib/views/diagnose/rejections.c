// SPDX-License-Identifier: MIT
/* A message about a rejected connection names neither end, but the counters of rdma_cm can. */
#include "source/sysfs/cm_counters.h"
#include "views/diagnose/sources.h"
#include "views/explain/explain.h"

struct kernel_rejection {
	const struct topology_host *host;
	const struct explanation *explanation;
	uint64_t time;
};

struct rejection_evidence {
	struct buf rejected_ports; /* Of const struct topology_port *. */
	const struct topology_port *rejecting_port;
	size_t rejecting_count;
	struct buf kernel_rejections; /* The latest of each host. */
};

static void release_evidence(void *state)
{
	struct rejection_evidence *evidence = state;

	buf_free(&evidence->rejected_ports);
	buf_free(&evidence->kernel_rejections);
}

static const struct cache_kind evidence_kind = { sizeof(struct rejection_evidence),
						 release_evidence };

int collect_rejections(struct diagnose *diagnose)
{
	struct rejection_evidence *evidence = cache_get(&diagnose->state, &evidence_kind);
	struct host *host = diagnose->host_listing->host;

	if (!evidence)
		return host_fail_no_memory(host);
	FOR_EACH_PORT(port, diagnose->entry) {
		const struct device *device =
			host_find_cached_device(host, port->device->identity.index);
		struct cm_counters counters;

		if (!device || !port->physical ||
		    host_read_cm_counters(host, device, port->number, &counters))
			continue;
		/* A client also sends a rejection, when it abandons a request. */
		if (counters.sent[CM_REJ] && counters.received[CM_REQ]) {
			evidence->rejecting_port = port;
			evidence->rejecting_count++;
		}
		if (counters.received[CM_REJ] && counters.sent[CM_REQ])
			buf_add(&evidence->rejected_ports, &port,
				sizeof(const struct topology_port *));
	}
	return evidence->rejected_ports.failed ? host_fail_no_memory(host) : 0;
}

/* The counts are totals, so only a sole port of each kind identifies an end. */
void infer_rejection_ends(struct diagnose *diagnose, struct suspect *local, struct suspect *peer)
{
	const struct rejection_evidence *evidence = cache_get(&diagnose->state, &evidence_kind);
	const struct topology_port *rejected = nullptr;

	if (!evidence || evidence->rejecting_count != 1)
		return;
	for (size_t i = 0; i < BUF_COUNT(&evidence->rejected_ports, const struct topology_port *);
	     i++) {
		const struct topology_port *port =
			BUF_ITEMS(&evidence->rejected_ports, const struct topology_port *)[i];

		if (local->host && port->device->host != local->host)
			continue;
		if (rejected)
			return;
		rejected = port;
	}
	if (!rejected)
		return;
	*local = suspect_from_port(rejected);
	*peer = suspect_from_port(evidence->rejecting_port);
}

void add_kernel_rejection(struct diagnose *diagnose, const struct log_record *record)
{
	struct rejection_evidence *evidence = cache_get(&diagnose->state, &evidence_kind);
	struct kernel_rejection rejection = { diagnose->entry, find_explanation(record),
					      record->time };
	size_t count =
		evidence ? BUF_COUNT(&evidence->kernel_rejections, struct kernel_rejection) : 0;

	if (evidence &&
	    (!count ||
	     BUF_ITEMS(&evidence->kernel_rejections, struct kernel_rejection)[count - 1].host !=
		     diagnose->entry))
		buf_add(&evidence->kernel_rejections, &rejection, sizeof(rejection));
}

int evaluate_rejections(struct diagnose *diagnose)
{
	const struct rejection_evidence *evidence = cache_get(&diagnose->state, &evidence_kind);

	if (!evidence || evidence->kernel_rejections.failed)
		return diag_no_memory(diagnose->listing->diag);
	for (size_t i = 0; i < BUF_COUNT(&evidence->kernel_rejections, struct kernel_rejection);
	     i++) {
		const struct kernel_rejection *rejection =
			&BUF_ITEMS(&evidence->kernel_rejections, struct kernel_rejection)[i];
		struct finding finding = {
			FINDING_LOG_MESSAGE, suspect_from_host(rejection->host),
			EVIDENCE({ "message",
				   value_from_text("the kernel log has a rejected connection") },
				 { "meaning", value_from_text(rejection->explanation->meaning) },
				 { "next", value_from_text(rejection->explanation->command) })
		};

		infer_rejection_ends(diagnose, &finding.suspect, &finding.peer);
		diagnosis_add_symptom(
			&diagnose->diagnosis,
			(struct symptom){ { finding, .time = rejection->time },
					  SYMPTOM_REJECTED,
					  CONFIDENCE_LIKELY,
					  .past = true,
					  .circumstantial = true,
					  .cause_code = FINDING_CONNECTION_REJECTED });
	}
	return 0;
}
