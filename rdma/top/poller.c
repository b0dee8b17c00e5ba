// SPDX-License-Identifier: MIT
#include "top/poller.h"

#include <assert.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/cleanup.h"
#include "base/clock.h"
#include "cli/messages.h"
#include "listing/query/query.h"
#include "objects/resource/qp_options.h"

/* How late a sample may be before the last one counts as stale. */
static constexpr uint64_t GRACE = 3 * SECOND;

struct row_selection {
	struct arena arena;
	const char *links;
	struct value equal; /* A map from fields to their values. Absent if nothing is selected. */
};

struct poller {
	/* Only the thread uses these. */
	const struct poll_source *source;
	uint64_t interval, duration;
	struct session session;
	struct row_selection current;
	struct query *query;
	struct sample *filling;

	pthread_mutex_t lock;
	pthread_cond_t wake;
	atomic_bool changed; /* @next replaces @current. The listing reads it without the lock. */
	bool stopped;
	struct row_selection next;
	struct sample *ready;
};

const struct value *sample_get_cell(const struct sample *sample, size_t row, const char *name)
{
	size_t i = 0;

	while (sample->names[i] && strcmp(sample->names[i], name) != 0)
		i++;
	assert(sample->names[i]);
	return &BUF_ITEMS(&sample->cells, struct value)[row * sample->columns + i];
}

void sample_free(struct sample *sample)
{
	if (!sample)
		return;
	arena_free(&sample->arena);
	buf_free(&sample->cells);
	free(sample);
}

/* Rows are selected here and not by filters, so that any row can end a cancelled listing. */
static int add_row(struct row *row, void *data)
{
	struct poller *poller = data;
	struct sample *sample = poller->filling;
	const struct value *equal = &poller->current.equal;

	if (poller->changed)
		return ROW_STOP;
	for (uint32_t i = 0; i < equal->length; i++)
		if (value_compare(row_get(row, equal->entries[i].key), &equal->entries[i].value))
			return 0;
	for (size_t i = 0; i < sample->columns; i++) {
		struct value cell = *row_get(row, sample->names[i]);

		sample->cells.failed |= !value_copy_to_arena(&cell, &sample->arena);
		buf_add(&sample->cells, &cell, sizeof(cell));
	}
	sample->rows += !sample->cells.failed;
	return sample->cells.failed ? diag_no_memory(&poller->session.diag) : 0;
}

static void record_diagnostic(enum diag_severity kind, const struct error_cause *cause,
			      const char *message, void *data)
{
	struct sample *sample = ((struct poller *)data)->filling;

	sample->failed |= kind == DIAG_INCOMPLETE;
	if (kind == DIAG_INCOMPLETE || !sample->message[0])
		snprintf(sample->message, sizeof(sample->message), "%s", message);
}

static void free_query(struct poller *poller)
{
	query_free(poller->query);
	poller->query = nullptr;
}

static void poller_free(struct poller *poller)
{
	query_free(poller->query);
	session_close(&poller->session);
	arena_free(&poller->current.arena);
	pthread_cond_destroy(&poller->wake);
	pthread_mutex_destroy(&poller->lock);
	free(poller);
}

/* The query lasts from sample to sample, because it remembers what rates are computed from. */
static void fill_sample(struct poller *poller)
{
	struct sample *sample = poller->filling = calloc(1, sizeof(*sample));
	int err = 0;

	if (!sample)
		return;
	for (sample->names = poller->source->fields; sample->names[sample->columns];)
		sample->columns++;
	if (!poller->query) {
		err = query_new(&poller->query, poller->session.host, poller->source->object);
		if (!err && poller->source->parameter)
			err = query_set(poller->query, poller->source->parameter, "");
		if (!err && poller->current.links)
			err = query_where(poller->query, "link", poller->current.links);
		if (err)
			free_query(poller);
	}
	if (err || query_each(poller->query, add_row, poller))
		record_diagnostic(DIAG_INCOMPLETE, &poller->session.diag.cause,
				  poller->session.diag.error, poller);
}

/*
 * How long the listing works. Waiting for a device that has just got stuck is no work and will not
 * happen again, so a failed listing counts as slow only from the second time.
 */
static uint64_t estimate_work_time(struct poller *poller, uint64_t duration)
{
	uint64_t before = poller->duration;

	poller->duration = duration;
	return poller->filling && poller->filling->failed && before < duration ? before : duration;
}

/* Drops the lock while it lists. Returns when the next sample is due. */
static uint64_t poll_once(struct poller *poller)
{
	uint64_t start = clock_get_monotonic(), work, period;

	pthread_mutex_unlock(&poller->lock);
	fill_sample(poller);
	work = estimate_work_time(poller, clock_get_monotonic() - start);
	/* A slow listing pauses as long as it ran, to leave the adapter to its users. */
	period = 2 * work > poller->interval ? 2 * work : poller->interval;
	if (poller->filling) {
		poller->filling->time = start;
		poller->filling->stale_at = start + period + 2 * work + GRACE;
	}
	pthread_mutex_lock(&poller->lock);
	sample_free(poller->changed ? poller->filling : poller->ready);
	poller->ready = poller->changed ? nullptr : poller->filling;
	return start + period;
}

static void *run_poller(void *data)
{
	struct poller *poller = data;

	pthread_mutex_lock(&poller->lock);
	for (uint64_t due = 0; !poller->stopped;) {
		struct timespec until = { (time_t)(due / SECOND), (long)(due % SECOND) };

		if (atomic_exchange(&poller->changed, false)) {
			free_query(poller);
			arena_free(&poller->current.arena);
			poller->current = poller->next;
			poller->next = (struct row_selection){};
			due = 0;
		} else if (!poller->current.equal.type) {
			pthread_cond_wait(&poller->wake, &poller->lock);
		} else if (clock_get_monotonic() < due) {
			pthread_cond_timedwait(&poller->wake, &poller->lock, &until);
		} else {
			due = poll_once(poller);
		}
	}
	pthread_mutex_unlock(&poller->lock);
	poller_free(poller);
	return nullptr;
}

/* Signals are for the thread that has the terminal. */
static int start_thread(struct poller *poller)
{
	sigset_t all, before;
	pthread_t thread;
	int err;

	sigfillset(&all);
	sigdelset(&all, SIGSEGV);
	sigdelset(&all, SIGBUS);
	sigdelset(&all, SIGFPE);
	sigdelset(&all, SIGILL);
	pthread_sigmask(SIG_SETMASK, &all, &before);
	err = pthread_create(&thread, nullptr, run_poller, poller);
	pthread_sigmask(SIG_SETMASK, &before, nullptr);
	if (err)
		return diag_fail(&poller->session.diag, -err, "cannot start a thread: %s",
				 strerror(err));
	pthread_detach(thread);
	return 0;
}

struct poller *poller_start(const struct poll_source *source, uint64_t interval,
			    uint64_t io_timeout, const struct session *model, struct diag *diag)
{
	struct poller *poller = calloc(1, sizeof(*poller));
	pthread_condattr_t monotonic;

	if (!poller) {
		diag_set(diag, false, "out of memory");
		return nullptr;
	}
	poller->source = source;
	poller->interval = interval > source->min_interval ? interval : source->min_interval;
	pthread_mutex_init(&poller->lock, nullptr);
	pthread_condattr_init(&monotonic);
	pthread_condattr_setclock(&monotonic, CLOCK_MONOTONIC);
	pthread_cond_init(&poller->wake, &monotonic);
	pthread_condattr_destroy(&monotonic);
	if (!session_open_traced(&poller->session, record_diagnostic, poller)) {
		session_set_io_timeout(&poller->session, io_timeout);
		if ((!model || !session_copy_netns(&poller->session, model)) &&
		    !limit_qp_queries(poller->session.host) && !start_thread(poller))
			return poller;
	}
	diag_set(diag, poller->session.diag.usage, "%s", poller->session.diag.error);
	poller_free(poller);
	return nullptr;
}

/* The poller becomes the owner of @next. */
static void change_selection(struct poller *poller, struct row_selection next, bool stop)
{
	pthread_mutex_lock(&poller->lock);
	arena_free(&poller->next.arena);
	sample_free(poller->ready);
	poller->next = next;
	poller->ready = nullptr;
	poller->changed = true;
	poller->stopped = stop;
	pthread_cond_signal(&poller->wake);
	pthread_mutex_unlock(&poller->lock);
}

bool poller_select(struct poller *poller, const char *links, const struct map_item *equal,
		   uint32_t count)
{
	struct row_selection next = { .equal = { TYPE_MAP, .length = count, .entries = equal } };

	next.links = arena_string(&next.arena, links);
	if (!value_copy_to_arena(&next.equal, &next.arena) || next.arena.failed) {
		arena_free(&next.arena);
		return false;
	}
	change_selection(poller, next, false);
	return true;
}

void poller_cancel(struct poller *poller)
{
	change_selection(poller, (struct row_selection){}, false);
}

void poller_stop(struct poller *poller)
{
	if (poller)
		change_selection(poller, (struct row_selection){}, true);
}

struct sample *poller_pop_sample(struct poller *poller)
{
	struct sample *sample;

	pthread_mutex_lock(&poller->lock);
	sample = MOVE(poller->ready, nullptr);
	pthread_mutex_unlock(&poller->lock);
	return sample;
}
