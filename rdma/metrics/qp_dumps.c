// SPDX-License-Identifier: MIT
#include "metrics/qp_dumps.h"

#include <pthread.h>
#include <stdlib.h>

#include "base/clock.h"
#include "host/host.h"
#include "listing/join/table_copy.h"
#include "objects/objects.h"

/* A later scrape waits this long for a dump, unless the previous dump exceeded it. */
static constexpr uint64_t DUMP_WAIT_TIMEOUT = SECOND;

struct cached_qp_dump {
	struct cached_qp_dump *next;
	struct qp_dumps *all;
	uint32_t device;
	bool listed; /* By the current scrape. */

	struct table_copy served; /* The last complete dump or, until there is one, the failure. */
	uint64_t served_at;
	int err; /* Of the latest dump. */
	struct saved_error failure;
	uint64_t next_start; /* Earliest monotonic time of the next dump: start + QPs / budget. */
	bool was_long, joinable, awaited;

	/* While it runs, only the thread may touch these. */
	pthread_t thread;
	struct session session; /* Persistent, since it tracks the reads that timed out. */
	struct table_copy fresh;
	uint64_t started, ended;

	bool running; /* Under the lock. */
};

struct qp_dumps {
	uint64_t budget;
	const struct session *model;
	struct cached_qp_dump *first;
	uint64_t scrape_start; /* 0 until the scrape has named a device. */
	uint64_t supplied_start;

	pthread_mutex_t lock;
	pthread_cond_t changed;
	bool first_scrape; /* Under the lock. */
};

struct qp_dumps *qp_dumps_new(uint64_t budget, const struct session *model)
{
	struct qp_dumps *dumps = malloc(sizeof(*dumps));
	pthread_condattr_t attributes;

	if (!dumps)
		return nullptr;
	*dumps = (struct qp_dumps){ budget, model, .first_scrape = true };
	pthread_mutex_init(&dumps->lock, nullptr);
	pthread_condattr_init(&attributes);
	pthread_condattr_setclock(&attributes, CLOCK_MONOTONIC);
	pthread_cond_init(&dumps->changed, &attributes);
	pthread_condattr_destroy(&attributes);
	return dumps;
}

static void free_dump(struct cached_qp_dump *dump)
{
	if (dump->joinable)
		pthread_join(dump->thread, nullptr);
	buf_free(&dump->served.messages);
	buf_free(&dump->fresh.messages);
	session_close(&dump->session);
	free(dump);
}

void qp_dumps_free(struct qp_dumps *dumps)
{
	if (!dumps)
		return;
	for (struct cached_qp_dump *dump = dumps->first, *next; dump; dump = next) {
		next = dump->next;
		free_dump(dump);
	}
	pthread_cond_destroy(&dumps->changed);
	pthread_mutex_destroy(&dumps->lock);
	free(dumps);
}

static bool is_running(const struct cached_qp_dump *dump)
{
	bool running;

	pthread_mutex_lock(&dump->all->lock);
	running = dump->running;
	pthread_mutex_unlock(&dump->all->lock);
	return running;
}

bool qp_dumps_are_running(struct qp_dumps *dumps)
{
	for (const struct cached_qp_dump *dump = dumps->first; dump; dump = dump->next)
		if (is_running(dump))
			return true;
	return false;
}

static void clear_flag(struct qp_dumps *dumps, bool *flag)
{
	pthread_mutex_lock(&dumps->lock);
	*flag = false;
	pthread_cond_broadcast(&dumps->changed);
	pthread_mutex_unlock(&dumps->lock);
}

void qp_dumps_end_wait(struct qp_dumps *dumps)
{
	clear_flag(dumps, &dumps->first_scrape);
}

static void *run_dump(void *data)
{
	struct cached_qp_dump *dump = data;

	table_copy_read(&dump->fresh, dump->session.host, qp_object.table, dump->device);
	dump->ended = clock_get_monotonic();
	clear_flag(dump->all, &dump->running);
	return nullptr;
}

static void collect_result(struct cached_qp_dump *dump)
{
	if (!dump->joinable || is_running(dump))
		return;
	pthread_join(dump->thread, nullptr);
	dump->joinable = false;
	dump->next_start = dump->started + dump->fresh.cost * SECOND / dump->all->budget;
	dump->was_long = dump->ended - dump->started > DUMP_WAIT_TIMEOUT;
	dump->err = dump->fresh.err;
	dump->failure = dump->fresh.failure;
	if (dump->err && !dump->served.err)
		return;
	buf_free(&dump->served.messages);
	dump->served = dump->fresh;
	dump->served_at = dump->started;
	dump->fresh = (struct table_copy){};
}

static struct cached_qp_dump *find_dump(const struct qp_dumps *dumps, uint32_t device)
{
	struct cached_qp_dump *dump = dumps->first;

	while (dump && dump->device != device)
		dump = dump->next;
	return dump;
}

static struct cached_qp_dump *add_dump(struct qp_dumps *dumps, uint32_t device)
{
	struct cached_qp_dump *dump = calloc(1, sizeof(*dump));

	if (!dump || session_open(&dump->session, nullptr, nullptr)) {
		free(dump);
		return nullptr;
	}
	if (session_copy_netns(&dump->session, dumps->model)) {
		session_close(&dump->session);
		free(dump);
		return nullptr;
	}
	dump->session.diag.trace = dumps->model->diag.trace;
	dump->session.diag.traced = dumps->model->diag.traced;
	dump->served.err = -EINPROGRESS;
	strcpy(dump->served.failure.message, "the first dump is still running");
	dump->all = dumps;
	dump->device = device;
	dump->next = dumps->first;
	dumps->first = dump;
	return dump;
}

int qp_dumps_renew(struct qp_dumps *dumps, uint32_t device, struct diag *diag)
{
	struct cached_qp_dump *dump = find_dump(dumps, device) ?: add_dump(dumps, device);
	int code;

	if (!dumps->scrape_start)
		dumps->scrape_start = clock_get_monotonic();
	if (!dump)
		return diag_no_memory(diag);
	dump->listed = true;
	collect_result(dump);
	dump->awaited = false;
	if (dump->joinable || clock_get_monotonic() < dump->next_start)
		return 0;
	session_set_io_timeout(&dump->session, dumps->model->host->io_timeout);
	dump->started = clock_get_monotonic();
	dump->running = true;
	code = pthread_create(&dump->thread, nullptr, run_dump, dump);
	dump->joinable = !code;
	dump->awaited = !dump->was_long;
	if (!code)
		return 0;
	dump->running = false;
	return diag_fail(diag, -code, "cannot start a dump of QPs: %s", strerror(code));
}

static void await_dumps(struct qp_dumps *dumps)
{
	uint64_t end = dumps->scrape_start + DUMP_WAIT_TIMEOUT;
	struct timespec until = { (time_t)(end / SECOND), (long)(end % SECOND) };

	pthread_mutex_lock(&dumps->lock);
	for (const struct cached_qp_dump *dump = dumps->first; dump; dump = dump->next) {
		while (dump->running && dumps->first_scrape)
			pthread_cond_wait(&dumps->changed, &dumps->lock);
		while (dump->running && dump->awaited && clock_get_monotonic() < end)
			pthread_cond_timedwait(&dumps->changed, &dumps->lock, &until);
	}
	dumps->first_scrape = false;
	pthread_mutex_unlock(&dumps->lock);
}

void qp_dumps_supply(struct qp_dumps *dumps, struct session *session)
{
	await_dumps(dumps);
	for (struct cached_qp_dump **link = &dumps->first, *dump; (dump = *link);) {
		collect_result(dump);
		if (!dump->listed && !dump->joinable) {
			*link = dump->next;
			free_dump(dump);
			continue;
		}
		table_copy_supply(&dump->served, session->host, qp_object.table, dump->device);
		dump->listed = false;
		link = &dump->next;
	}
	dumps->supplied_start = dumps->scrape_start;
	dumps->scrape_start = 0;
}

struct qp_dump_status qp_dumps_get_status(const struct qp_dumps *dumps, uint32_t device)
{
	const struct cached_qp_dump *dump = find_dump(dumps, device);

	if (!dump || dump->served.err)
		return (struct qp_dump_status){};
	return (struct qp_dump_status){ true, dump->served_at < dumps->supplied_start,
					clock_get_monotonic() - dump->served_at, dump->err,
					&dump->failure };
}
