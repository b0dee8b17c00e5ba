// SPDX-License-Identifier: MIT
#include "views/monitor/stream.h"

#include <sys/epoll.h>
#include <sys/timerfd.h>

#include "base/cleanup.h"
#include "views/monitor/monitor_all.h"
#include "views/views.h"

static constexpr int RETRY_INTERVAL_MS = 2000;

struct monitor_stream {
	struct object object; /* First, so that a listing's object leads to its stream. */
	struct host *host;    /* Set by the first run. The sockets outlive the host of one run. */
	struct monitor_source source;
	int epoll_fd;
	int timer_fd; /* Expires when the next poll of the host is due. */
};

static int fail_call(struct diag *diag, const char *call)
{
	int err = -errno;

	return diag_fail(diag, err, "%s() for the descriptor of events failed: %s", call,
			 strerror(-err));
}

static int open_descriptors(struct monitor_stream *stream, struct diag *diag)
{
	stream->epoll_fd = epoll_create1(EPOLL_CLOEXEC);
	if (stream->epoll_fd < 0)
		return fail_call(diag, "epoll_create1");
	stream->timer_fd = timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC | TFD_NONBLOCK);
	if (stream->timer_fd < 0)
		return fail_call(diag, "timerfd_create");

	const int fds[] = { stream->timer_fd, stream->source.events.fd,
			    stream->source.wakeups.fds[WAKEUP_NETWORK],
			    stream->source.wakeups.fds[WAKEUP_UEVENT] };
	for (size_t i = 0; i < ARRAY_SIZE(fds); i++)
		if (fds[i] >= 0 && epoll_ctl(stream->epoll_fd, EPOLL_CTL_ADD, fds[i],
					     &(struct epoll_event){ .events = EPOLLIN }))
			return fail_call(diag, "epoll_ctl");
	return 0;
}

/* Setting the timer also clears its expiration. */
static int set_timer(const struct monitor_stream *stream, int wait_ms)
{
	const struct itimerspec time = { .it_value = { wait_ms / 1000,
						       wait_ms % 1000 * 1'000'000L } };

	return timerfd_settime(stream->timer_fd, 0, &time, nullptr) ?
		       fail_call(stream->host->diag, "timerfd_settime") :
		       0;
}

static int open_stream(struct monitor_stream *stream, struct listing *listing)
{
	return monitor_source_open(&stream->source, listing) ?:
		       open_descriptors(stream, listing->diag);
}

static int list_pending_events(struct listing *listing)
{
	struct monitor_stream *stream = (struct monitor_stream *)listing->object;
	struct host *outer = listing->host;
	bool is_first_run = !stream->host;
	int wait_ms = 0;

	if (is_first_run)
		stream->host = host_new(listing->diag);
	if (!stream->host)
		return diag_no_memory(listing->diag);
	stream->host->io_timeout = outer->io_timeout;
	listing->host = stream->host;

	int err =
		is_first_run ? open_stream(stream, listing) : monitor_source_read(&stream->source);
	while (!err && !wait_ms)
		err = monitor_source_poll_when_due(&stream->source, &wait_ms);
	listing->host = outer;
	if (err && is_first_run)
		return err;
	return set_timer(stream, err ? RETRY_INTERVAL_MS : wait_ms) ?: err;
}

struct monitor_stream *monitor_stream_new(void)
{
	struct monitor_stream *stream = malloc(sizeof(*stream));

	if (!stream)
		return nullptr;
	*stream = (struct monitor_stream){ monitor_all_object, .epoll_fd = -1, .timer_fd = -1 };
	stream->object.list = list_pending_events;
	return stream;
}

void monitor_stream_free(struct monitor_stream *stream)
{
	if (!stream)
		return;
	cleanup_close(&stream->epoll_fd);
	cleanup_close(&stream->timer_fd);
	monitor_source_close(&stream->source);
	host_free(stream->host);
	free(stream);
}

const struct object *monitor_stream_get_object(const struct monitor_stream *stream)
{
	return &stream->object;
}

int monitor_stream_get_fd(const struct monitor_stream *stream)
{
	return stream->epoll_fd;
}
