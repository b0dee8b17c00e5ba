// SPDX-License-Identifier: MIT
/* The fact store of a host that replays a capture. */
#include "capture/upgrade.h"

static int open_replay(struct host *host)
{
	int err = host->capture ? 0 : capture_load(&host->capture, host->capture_path, host->diag);

	if (!err)
		host->time = host->capture->header.time;
	return err;
}

static int read_replay(struct host *host, const char *key, produce_fn *produce,
		       const void *argument, const struct sink *sink)
{
	return capture_replay_upgraded(host, key, sink);
}

static void close_replay(struct host *host)
{
	capture_free(host->capture);
}

int host_use_capture(struct host *host, const char *path)
{
	static const struct fact_store store = { open_replay, capture_has, read_replay,
						 close_replay };

	if (host->capture_path && !strcmp(host->capture_path, path))
		return 0;
	if (host->capture_path || host->snapshots)
		return diag_usage(host->diag,
				  "cannot switch to the capture %s: the session is in use", path);
	host->capture_path = strdup(path);
	if (!host->capture_path)
		return diag_no_memory(host->diag);
	host->store = &store;
	return 0;
}
