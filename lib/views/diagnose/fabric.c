// SPDX-License-Identifier: MIT
/* The cables and paths of 'capture --fabric'. A stale capture still shows where its host was. */
#include "analysis/diagnosis/cables.h"
#include "views/diagnose/sources.h"
#include "views/fabric/recorded.h"

struct fabric_evidence {
	struct fabric_path *paths, *earlier_paths;
};

static const struct cache_kind evidence_kind = { sizeof(struct fabric_evidence) };

int collect_fabric(struct diagnose *diagnose)
{
	struct fabric_evidence *evidence = cache_get(&diagnose->state, &evidence_kind);
	struct host *host = diagnose->host_listing->host;

	if (!evidence)
		return host_fail_no_memory(host);
	return fabric_load(diagnose->entry, host,
			   diagnose->entry->stale ? &evidence->earlier_paths : &evidence->paths);
}

int refine_by_fabric(struct diagnose *diagnose)
{
	struct fabric_evidence *evidence = cache_get(&diagnose->state, &evidence_kind);

	if (!evidence)
		return diag_no_memory(diagnose->listing->diag);
	if (evidence->paths)
		diagnosis_explain_by_cables(&diagnose->diagnosis, evidence->paths,
					    evidence->earlier_paths);
	return 0;
}
