// SPDX-License-Identifier: MIT
#include "base/prefetch.h"

#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/param.h>
#include <sys/resource.h>

/* Fewer items are loaded sooner than threads start. */
constexpr size_t ITEM_COUNT_MIN = 32;

/* The window is the number of items that may be loaded or loading, which bounds their memory. */
constexpr size_t WINDOW_MAX = 32;

/* The window uses at most half of RLIMIT_NOFILE. */
constexpr size_t DESCRIPTORS_PER_SLOT = 8;
constexpr size_t STACK_SIZE = 1 << 20;

struct prefetch_slot {
	void *item;
	bool is_ready;
};

struct prefetch {
	struct prefetch_job job;
	size_t window, thread_count;
	pthread_t threads[WINDOW_MAX / 2];

	pthread_mutex_t mutex; /* For all that follows. */
	pthread_cond_t has_room, has_item;
	size_t received, claimed; /* The indexes between these have a slot. */
	bool is_stopping;
	struct prefetch_slot slots[WINDOW_MAX];
};

/* Loads one more item if the window has room. The mutex is held before and after. */
static bool load_next(struct prefetch *prefetch)
{
	size_t index = prefetch->claimed;
	void *item;

	if (index == prefetch->job.count || index == prefetch->received + prefetch->window)
		return false;
	prefetch->claimed++;
	pthread_mutex_unlock(&prefetch->mutex);
	item = prefetch->job.load(index, prefetch->job.data);
	pthread_mutex_lock(&prefetch->mutex);
	prefetch->slots[index % WINDOW_MAX] = (struct prefetch_slot){ item, true };
	if (index == prefetch->received)
		pthread_cond_signal(&prefetch->has_item);
	return true;
}

static void *run_thread(void *argument)
{
	struct prefetch *prefetch = argument;

	pthread_mutex_lock(&prefetch->mutex);
	while (!prefetch->is_stopping)
		if (!load_next(prefetch))
			pthread_cond_wait(&prefetch->has_room, &prefetch->mutex);
	pthread_mutex_unlock(&prefetch->mutex);
	return nullptr;
}

/* The threads block every signal, so that the program's handlers never run on them. */
static void start_threads(struct prefetch *prefetch, size_t count)
{
	pthread_attr_t attributes;
	sigset_t all, original;

	if (pthread_attr_init(&attributes))
		return;
	pthread_attr_setstacksize(&attributes, STACK_SIZE);
	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &original);
	while (prefetch->thread_count < count &&
	       !pthread_create(&prefetch->threads[prefetch->thread_count], &attributes, run_thread,
			       prefetch))
		prefetch->thread_count++;
	pthread_sigmask(SIG_SETMASK, &original, nullptr);
	pthread_attr_destroy(&attributes);
}

struct prefetch *prefetch_start(struct prefetch_job job)
{
	struct rlimit descriptors;
	cpu_set_t cpus;

	if (job.count < ITEM_COUNT_MIN || getrlimit(RLIMIT_NOFILE, &descriptors) ||
	    sched_getaffinity(0, sizeof(cpus), &cpus))
		return nullptr;

	size_t window = MIN(descriptors.rlim_cur / DESCRIPTORS_PER_SLOT, WINDOW_MAX);
	size_t thread_count = MIN((size_t)CPU_COUNT(&cpus) - 1, window / 2);
	struct prefetch *prefetch =
		thread_count && window > 4 ? malloc(sizeof(*prefetch)) : nullptr;

	if (!prefetch)
		return nullptr;
	*prefetch = (struct prefetch){ job, window, .mutex = PTHREAD_MUTEX_INITIALIZER,
				       .has_room = PTHREAD_COND_INITIALIZER,
				       .has_item = PTHREAD_COND_INITIALIZER };
	start_threads(prefetch, thread_count);
	if (prefetch->thread_count)
		return prefetch;
	free(prefetch);
	return nullptr;
}

void *prefetch_get_next(struct prefetch *prefetch)
{
	if (!prefetch)
		return nullptr;
	pthread_mutex_lock(&prefetch->mutex);

	/* The consumer loads items too, instead of leaving its CPU idle. */
	struct prefetch_slot *slot = &prefetch->slots[prefetch->received % WINDOW_MAX];
	while (!slot->is_ready)
		if (!load_next(prefetch))
			pthread_cond_wait(&prefetch->has_item, &prefetch->mutex);

	void *item = slot->item;
	*slot = (struct prefetch_slot){};
	prefetch->received++;
	/* A wakeup costs about as much as a small item, so one serves half a window. */
	if (prefetch->claimed - prefetch->received <= prefetch->window / 2)
		pthread_cond_broadcast(&prefetch->has_room);
	pthread_mutex_unlock(&prefetch->mutex);
	return item;
}

void prefetch_stop(struct prefetch *prefetch)
{
	if (!prefetch)
		return;
	pthread_mutex_lock(&prefetch->mutex);
	prefetch->is_stopping = true;
	pthread_cond_broadcast(&prefetch->has_room);
	pthread_mutex_unlock(&prefetch->mutex);
	for (size_t i = 0; i < prefetch->thread_count; i++)
		pthread_join(prefetch->threads[i], nullptr);
	for (size_t i = 0; i < WINDOW_MAX; i++)
		if (prefetch->slots[i].item)
			prefetch->job.release(prefetch->slots[i].item);
	free(prefetch);
}
