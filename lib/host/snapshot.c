// SPDX-License-Identifier: MIT
/* The start and end of a snapshot, which are declared in host/host.h. */
#include "host/netns.h"

int snapshot_begin(struct host *host)
{
	int err = host_open_store(host);

	if (err || host->snapshots++)
		return err;
	host->exhaustion_count = exhaustion_get_count();
	err = namespaces_load(host);
	if (err)
		snapshot_end(host);
	return err;
}

void snapshot_end(struct host *host)
{
	if (--host->snapshots)
		return;
	caches_clear(&host->caches);
	host->namespaces = nullptr;
	host->netns = nullptr;
	host->fatal = 0;
	host->warned_missing_fact = false;
}
