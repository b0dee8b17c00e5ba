// SPDX-License-Identifier: MIT
/* The public functions that open and configure a handle, and that write a capture. */
#include <stdlib.h>

#include "api/catalog.h"
#include "api/handle.h"
#include "base/clock.h"
#include "views/monitor/stream.h"

static constexpr unsigned int LIVE_CAPTURE_FLAGS =
	RDMATOOL_CAPTURE_RAW | RDMATOOL_CAPTURE_QUERY | RDMATOOL_CAPTURE_FABRIC;
static constexpr unsigned int CAPTURE_FLAGS =
	LIVE_CAPTURE_FLAGS | RDMATOOL_CAPTURE_REDACT | RDMATOOL_CAPTURE_FORCE;

/* No handler can be set yet, and the diagnostic applies to every listing of these captures. */
static void store_open_diagnostic(enum diag_severity severity, const struct error_cause *cause,
				  const char *message, void *data)
{
	struct rdmatool *handle = data;

	buf_add_char(&handle->open_diagnostics, (char)severity);
	buf_add(&handle->open_diagnostics, message, strlen(message) + 1);
}

static int new_handle(struct rdmatool **handle)
{
	struct rdmatool *opened = calloc(1, sizeof(*opened));

	*handle = nullptr;
	if (!opened || session_open(&opened->session, store_open_diagnostic, opened)) {
		free(opened);
		return -ENOMEM;
	}
	*handle = opened;
	return 0;
}

/* Checks a single capture at once, unless @err is set already. */
static int finish_opening(struct rdmatool *handle, int err)
{
	if (!err)
		err = session_snapshot_begin(&handle->session);
	if (!err)
		session_snapshot_end(&handle->session);
	if (!err && handle->open_diagnostics.failed)
		err = diag_no_memory(&handle->session.diag);
	handle->session.diag.handler = nullptr;
	handle->open_error = err;
	return err;
}

int rdmatool_open(struct rdmatool **handle, const char *capture)
{
	if (new_handle(handle))
		return -ENOMEM;
	return finish_opening(*handle, capture ? session_replay(&(*handle)->session, capture) : 0);
}

int rdmatool_open_captures(struct rdmatool **handle, const char *const *paths)
{
	struct session *session;
	size_t count = 0;

	if (new_handle(handle))
		return -ENOMEM;
	session = &(*handle)->session;
	while (paths && paths[count])
		count++;
	return finish_opening(*handle, count ? session_replay_all(session, paths, count) :
					       diag_usage(&session->diag, "no capture was named"));
}

void rdmatool_close(struct rdmatool *handle)
{
	if (!handle)
		return;
	query_free(handle->events);
	monitor_stream_free(handle->stream);
	arena_free(&handle->event_filters);
	buf_free(&handle->open_diagnostics);
	session_close(&handle->session);
	free(handle);
}

const char *rdmatool_error(const struct rdmatool *handle)
{
	return handle ? handle->session.diag.error : "out of memory";
}

void rdmatool_set_diagnostic_handler(struct rdmatool *handle, rdmatool_diagnostic_fn *handler,
				     void *data)
{
	handle->handler = handler;
	handle->handler_data = data;
}

int rdmatool_set_timeout(struct rdmatool *handle, unsigned int milliseconds)
{
	int err = api_check_idle(handle, __func__);

	if (!err)
		session_set_io_timeout(&handle->session, (uint64_t)milliseconds * MILLISECOND);
	return err;
}

int rdmatool_set_window(struct rdmatool *handle, unsigned int milliseconds)
{
	struct session *session = &handle->session;
	int err = api_check_idle(handle, __func__);

	if (err)
		return err;
	if (milliseconds && host_is_replay(session->host))
		return diag_usage(&session->diag,
				  "%s() needs a live host; a capture has its own window", __func__);
	session->host->sample_interval = (uint64_t)milliseconds * MILLISECOND;
	return 0;
}

int rdmatool_set_netns(struct rdmatool *handle, const char *name)
{
	struct session *session = &handle->session;
	int err = api_check_idle(handle, __func__);

	if (err)
		return err;
	if (name && !*name)
		return diag_usage(&session->diag, "%s(): name is empty", __func__);
	return session_choose_netns(session, name, name && !strcmp(name, RDMATOOL_ALL_NETNS));
}

static int check_capture_request(struct host *host, const char *path, unsigned int flags)
{
	bool redacts = flags & RDMATOOL_CAPTURE_REDACT;

	if (flags & ~CAPTURE_FLAGS)
		return diag_usage(host->diag,
				  "the flags %#x are unknown to rdmatool_write_capture()",
				  flags & ~CAPTURE_FLAGS);
	if (!path || !*path)
		return diag_usage(host->diag, "rdmatool_write_capture(): path is empty");
	if (redacts && flags & RDMATOOL_CAPTURE_RAW)
		return diag_usage(host->diag,
				  "raw dumps cannot be redacted; leave out RDMATOOL_CAPTURE_RAW");
	if (host_is_replay(host) && (!redacts || flags & LIVE_CAPTURE_FLAGS || host->netns_choice))
		return diag_usage(
			host->diag,
			"a capture can only be redacted whole: set RDMATOOL_CAPTURE_REDACT, and no namespace or flag that reads a host");
	return 0;
}

int rdmatool_write_capture(struct rdmatool *handle, const char *path, unsigned int flags)
{
	bool queries = flags & (RDMATOOL_CAPTURE_QUERY | RDMATOOL_CAPTURE_FABRIC);
	const struct capture_request request = {
		.optional = (flags & RDMATOOL_CAPTURE_RAW ? 1U << CAPTURED_RAW : 0) |
			    (queries ? 1U << CAPTURED_QUERY : 0),
		.fabric = flags & RDMATOOL_CAPTURE_FABRIC,
		.redact = flags & RDMATOOL_CAPTURE_REDACT,
		.force = flags & RDMATOOL_CAPTURE_FORCE,
	};
	struct host *host = handle->session.host;
	struct api_call call;
	int err = api_call_begin(&call, handle) ?: api_check_idle(handle, __func__);

	err = err ?: check_capture_request(host, path, flags);
	return api_call_end(&call, err ?: capture_all(host, path, &request));
}
