// SPDX-License-Identifier: MIT
/* Runs collections on a thread, and logs each warning once. */
#include <poll.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "base/cleanup.h"
#include "base/clock.h"
#include "exporter/exporter.h"
#include "host/timeout.h"
#include "metrics/qp_dumps.h"

#define STOP_STEPS 50
#define STOP_STEP_MILLISECONDS 20

/* A scrape that finds a collection this old still running is not the first of several at once. */
static constexpr uint64_t CONCURRENT_SCRAPE_WINDOW = 5 * SECOND;

/* With less, a busy host could be mistaken for a stuck one. */
static constexpr uint64_t IO_TIMEOUT_MIN = 2 * SECOND;

/* Leaves out the numbers, so that a warning is the same one when its counts and ids change. */
static void add_without_numbers(struct buf *words, const char *message)
{
	while (*message) {
		size_t word = strcspn(message, " ");

		if (strspn(message, "0123456789-,:;") < word)
			buf_add(words, message, word);
		message += word + strspn(message + word, " ");
	}
}

/* A persistent fault is logged when it begins, and not for every scrape. */
static void log_if_new(enum diag_severity kind, const struct error_cause *cause,
		       const char *message, void *data)
{
	struct worker *worker = data;
	CLEANUP(buf_free) struct buf words = {};
	const char *key;
	bool first = true;

	add_without_numbers(&words, message);
	key = buf_get_string(&words);
	map_add(&worker->logged, key, strlen(key), 0, &first);
	if (first && !map_find(&worker->logged_before, key, strlen(key)))
		log_message("warning: %s", message);
}

int worker_open(struct worker *worker)
{
	int err;

	*worker = (struct worker){ .done = -1 };
	err = session_open_traced(&worker->session, log_if_new, worker);
	if (err)
		return err;
	worker->done = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
	err = worker->done < 0 ? -errno : 0;
	return err ? diag_fail(&worker->session.diag, err, "eventfd: %s", strerror(-err)) : 0;
}

bool worker_stop(struct worker *worker)
{
	struct pollfd done = { worker->done, POLLIN };
	struct qp_dumps *dumps = worker->plan.qp_dumps;
	struct buf text;

	for (int step = 0; step < STOP_STEPS; step++) {
		if (!worker->running && !(dumps && qp_dumps_are_running(dumps)))
			return true;
		if (poll(&done, 1, STOP_STEP_MILLISECONDS) > 0) {
			(void)worker_finish(worker, &text);
			buf_free(&text);
		}
	}
	return false;
}

void worker_close(struct worker *worker)
{
	qp_dumps_free(worker->plan.qp_dumps);
	if (worker->done >= 0)
		close(worker->done);
	map_free(&worker->logged);
	map_free(&worker->logged_before);
	session_close(&worker->session);
}

static void *run_collection(void *data)
{
	struct worker *worker = data;

	map_free(&worker->logged_before);
	worker->logged_before = MOVE(worker->logged, (struct map){});
	worker->err = metrics_collect(&worker->plan, &worker->session, &worker->text);
	if (worker->err)
		log_if_new(DIAG_INCOMPLETE, &worker->session.diag.cause, worker->session.diag.error,
			   worker);
	eventfd_write(worker->done, 1);
	return nullptr;
}

/* A scrape that meets both functions of a stuck adapter must still respond within @timeout. */
static uint64_t limit_io_timeout(uint64_t timeout)
{
	uint64_t io_timeout = timeout / 5 * 2 / SECOND * SECOND;

	if (!timeout || io_timeout > IO_TIMEOUT_DEFAULT)
		return IO_TIMEOUT_DEFAULT;
	return io_timeout < IO_TIMEOUT_MIN ? IO_TIMEOUT_MIN : io_timeout;
}

int worker_start(struct worker *worker, uint64_t timeout)
{
	int err;

	if (worker->running) {
		if (worker->plan.qp_dumps &&
		    clock_get_monotonic() - worker->started > CONCURRENT_SCRAPE_WINDOW)
			qp_dumps_end_wait(worker->plan.qp_dumps);
		return 0;
	}
	if (worker->adapts_io_timeout)
		session_set_io_timeout(&worker->session, limit_io_timeout(timeout));
	worker->started = clock_get_monotonic();
	err = -pthread_create(&worker->thread, nullptr, run_collection, worker);
	if (err)
		log_message("cannot start a collection: %s", strerror(-err));
	worker->running = !err;
	return err;
}

int worker_finish(struct worker *worker, struct buf *text)
{
	eventfd_t count;

	pthread_join(worker->thread, nullptr);
	eventfd_read(worker->done, &count);
	worker->running = false;
	*text = MOVE(worker->text, (struct buf){});
	return worker->err;
}
