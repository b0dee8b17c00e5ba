// SPDX-License-Identifier: MIT
#include "host/host.h"

#include <stdlib.h>
#include <time.h>

#include "base/clock.h"
#include "host/timeout.h"

struct host *host_new(struct diag *diag)
{
	struct host *host = calloc(1, sizeof(*host));

	if (host)
		*host = (struct host){ .diag = diag, .io_timeout = IO_TIMEOUT_DEFAULT };
	return host;
}

struct host *host_clone(const struct host *original)
{
	struct host *host = malloc(sizeof(*host));

	if (host)
		*host = (struct host){ .diag = original->diag,
				       .store = original->store,
				       .capture = original->capture,
				       .capture_path = original->capture_path,
				       .time = original->time,
				       .borrowed = true,
				       .io_timeout = original->io_timeout,
				       .sample_interval = original->sample_interval };
	return host;
}

void host_free(struct host *host)
{
	if (!host)
		return;
	caches_clear(&host->caches);
	caches_clear(&host->persistent);
	if (!host->borrowed && host->store && host->store->close)
		host->store->close(host);
	if (!host->borrowed)
		free(host->capture_path);
	free(host->netns_choice);
	free(host);
}

int host_open_store(struct host *host)
{
	return host->store && host->store->open ? host->store->open(host) : 0;
}

void *snapshot_get_cache(struct host *host, const struct cache_kind *kind)
{
	void *state = cache_get(&host->caches, kind);

	if (!state)
		host_fail_no_memory(host);
	return state;
}

int host_set_fatal(struct host *host, int err)
{
	if (!host->fatal) {
		host->fatal = err;
		diag_save(host->diag, &host->fatal_error);
	}
	return err;
}

bool host_is_exhausted(const struct host *host)
{
	return host->snapshots && host->exhaustion_count != exhaustion_get_count();
}

int host_get_fatal_error(struct host *host)
{
	if (!host->fatal && host_is_exhausted(host))
		host_set_fatal(host, exhaustion_check_since(host->exhaustion_count, host->diag));
	return host->fatal ? diag_restore(host->diag, host->fatal, &host->fatal_error) : 0;
}

bool host_is_fatal(const struct host *host, int err)
{
	return host->fatal || host_is_exhausted(host) || err == -ENOMEM || err == -EBADMSG;
}

int host_tolerate(struct host *host, int err)
{
	if (host_is_fatal(host, err))
		return host_get_fatal_error(host) ?: err;
	if (err >= 0)
		return err;
	diag_report_error(host->diag, DIAG_INCOMPLETE, "%s", host->diag->error);
	return 0;
}

int host_fail_no_memory(struct host *host)
{
	return host_set_fatal(host, diag_no_memory(host->diag));
}

int host_fail_errno(struct host *host, int err)
{
	return diag_fail(host->diag, err, "%s", strerror(-err));
}

int host_read_time(struct host *host, uint64_t *time)
{
	struct timespec now;
	int err = host_open_store(host);

	if (err)
		return err;
	clock_gettime(CLOCK_REALTIME, &now);
	*time = host->store ? host->time : (uint64_t)now.tv_sec * SECOND + (uint64_t)now.tv_nsec;
	return 0;
}
