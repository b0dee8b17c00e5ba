// SPDX-License-Identifier: MIT
#include "source/proc/process.h"

#include <stdio.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/map.h"
#include "base/number.h"
#include "host/files.h"
#include "source/fact_types.h"
#include "source/proc/cgroup_root.h"
#include "source/proc/job.h"
#include "source/proc/pid_reuse.h"
#include "source/proc/pidns.h"
#include "source/proc/pod.h"
#include "source/proc/users.h"

static constexpr int CAP_IPC_LOCK_BIT = 14;

/* No process exits, has its id reused and sees its successor open a device in less than this. */
#define RECHECK_AFTER (100 * MILLISECOND)

/* What is known of one thread. Only the main thread's entry holds more than the name. */
struct process {
	struct process_cache *cache;
	uint32_t id;
	struct process *leader;
	uint64_t
		check_time; /* When the id was last seen not to be reused, by clock_get_coarse(). */
	bool reused;
	bool status_read, has_capabilities;
	uint64_t capabilities;
	bool text_read[PROCESS_TEXTS], number_read[PROCESS_NUMBERS], has[PROCESS_NUMBERS];
	const char *texts[PROCESS_TEXTS];
	uint64_t numbers[PROCESS_NUMBERS];
};

struct process_cache {
	struct host *host;
	struct map threads;	/* Of struct process. */
	struct process *latest; /* Rows come in runs that have one owner. */
	struct map users;	/* From a uid to its name. */
	struct buf file;	/* The content of the file that was read last. */
	bool foreign, clock_read;
	uint64_t ticks_per_second, boot_time;
};

static void release_processes(void *state)
{
	struct process_cache *cache = state;

	map_free(&cache->threads);
	map_free(&cache->users);
	buf_free(&cache->file);
}

static void *check_allocation(struct process_cache *cache, void *memory)
{
	if (!memory)
		host_fail_no_memory(cache->host);
	return memory;
}

static const char *copy_text(struct process_cache *cache, const char *text)
{
	return check_allocation(cache, arena_string(&cache->threads.arena, text));
}

/* What is cached about a thread must not be given to a later one with the same id. */
static bool is_reused(struct process *thread)
{
	struct host *host = thread->cache->host;
	uint64_t now;

	if (thread->reused || host_is_replay(host))
		return thread->reused;
	now = clock_get_coarse();
	if (thread->check_time && now - thread->check_time < RECHECK_AFTER)
		return false;
	thread->reused = thread->check_time && thread_is_newer_than_snapshot(host, thread->id);
	thread->check_time = now;
	return thread->reused;
}

static struct process *find_thread(struct host *host, uint32_t id)
{
	static const struct cache_kind kind = { sizeof(struct process_cache), release_processes };
	struct process_cache *cache = snapshot_get_cache(host, &kind);
	struct process *thread;

	if (cache && !cache->host) {
		cache->host = host;
		cache->foreign = !host_can_name_pids(host);
	}
	if (!cache || cache->foreign)
		return nullptr;
	if (cache->latest && cache->latest->id == id)
		return is_reused(cache->latest) ? nullptr : cache->latest;
	thread = check_allocation(
		cache, map_add(&cache->threads, &id, sizeof(id), sizeof(*thread), nullptr));
	if (thread) {
		cache->latest = thread;
		thread->cache = cache;
		thread->id = id;
		thread->numbers[PROCESS_ID] = id;
		thread->has[PROCESS_ID] = thread->number_read[PROCESS_ID] = true;
	}
	return thread && !is_reused(thread) ? thread : nullptr;
}

/* The result lasts until the next file is read. */
static char *read_file(struct process *thread, const char *name)
{
	struct process_cache *cache = thread->cache;

	if (host_read_thread_file(cache->host, &cache->file, thread->id, name))
		return nullptr;
	return cache->file.data;
}

/* What follows @label and its blanks, on the line that starts with it. */
static const char *skip_label(const char *text, const char *label)
{
	while (text && strncmp(text, label, strlen(label)) != 0) {
		text = strchr(text, '\n');
		text = text ? text + 1 : nullptr;
	}
	return text ? text + strlen(label) + strspn(text + strlen(label), " \t") : nullptr;
}

/* The number that follows @skipped other words. */
static bool scan_word(const char *text, int skipped, unsigned int base, uint64_t *number)
{
	if (!text)
		return false;
	for (text += strspn(text, " \t"); skipped--; text += strspn(text, " \t"))
		text += strcspn(text, " \t\n");
	return !number_scan_digits(&text, base, number);
}

static void set_number(struct process *process, enum process_number which, uint64_t number)
{
	process->numbers[which] = number;
	process->has[which] = true;
}

static void read_status(struct process *thread)
{
	const char *status = thread->status_read ? nullptr : read_file(thread, "status");
	uint64_t number;

	thread->status_read = true;
	if (scan_word(skip_label(status, "Uid:"), 1, 10, &number))
		set_number(thread, PROCESS_UID, number);
	if (scan_word(skip_label(status, "VmPin:"), 0, 10, &number))
		set_number(thread, PROCESS_PINNED, number * 1024);
	thread->has_capabilities |=
		scan_word(skip_label(status, "CapEff:"), 0, 16, &thread->capabilities);
	if (!scan_word(skip_label(status, "Tgid:"), 0, 10, &number))
		return;
	thread->leader = find_thread(thread->cache->host, (uint32_t)number);
	/* A main thread that exits before the others stops showing VmPin, so use theirs. */
	if (thread->leader && !thread->leader->has[PROCESS_PINNED] && thread->has[PROCESS_PINNED])
		set_number(thread->leader, PROCESS_PINNED, thread->numbers[PROCESS_PINNED]);
}

static void read_memlock(struct process *process)
{
	const char *limit = skip_label(read_file(process, "limits"), "Max locked memory");
	uint64_t bytes;

	if (limit && !strncmp(limit, "unlimited", strlen("unlimited")))
		set_number(process, PROCESS_MEMLOCK, MEMLOCK_UNLIMITED);
	else if (scan_word(limit, 0, 10, &bytes))
		set_number(process, PROCESS_MEMLOCK, bytes);
}

/* The capability counts only in the first user namespace, which maps every id to itself. */
static void read_ipc_lock(struct process *process)
{
	const char *map;
	uint64_t ids;
	bool capable;

	read_status(process);
	capable = process->capabilities >> CAP_IPC_LOCK_BIT & 1;
	map = capable ? read_file(process, "uid_map") : nullptr;
	if (process->has_capabilities)
		set_number(process, PROCESS_IPC_LOCK,
			   capable && (!map || (scan_word(map, 2, 10, &ids) && ids == UINT32_MAX)));
}

static void read_start_tick(struct process *process)
{
	uint64_t tick;

	if (stat_get_start_tick(read_file(process, "stat"), &tick))
		set_number(process, PROCESS_START_TICK, tick);
}

static int produce_clock(struct host *host, const void *argument, const struct sink *sink)
{
	CLEANUP(buf_free) struct buf statistics = {};
	int err = host_read(host, &statistics, "/proc/stat");
	uint64_t boot = 0;
	char text[48];

	if (!err && !scan_word(skip_label(buf_get_string(&statistics), "btime"), 0, 10, &boot))
		err = host_fail_errno(host, -ENOENT);
	snprintf(text, sizeof(text), "%ld %llu", sysconf(_SC_CLK_TCK), (unsigned long long)boot);
	return err ? err : sink->write(text, strlen(text), sink->data);
}

const struct fact_type clock_fact = {
	.key = "clock",
	.lines = "<number> <number>",
	.expected = true,
	.produce = produce_clock,
};

static void read_start_time(struct process *process)
{
	struct process_cache *cache = process->cache;
	uint64_t tick, rate;

	if (!process_get_number(process, PROCESS_START_TICK, &tick))
		return;
	if (!cache->clock_read &&
	    !host_read_fact(cache->host, FACT(clock_fact, nullptr), &cache->file) &&
	    scan_word(cache->file.data, 1, 10, &cache->boot_time))
		scan_word(cache->file.data, 0, 10, &cache->ticks_per_second);
	cache->clock_read = true;
	rate = cache->ticks_per_second;
	if (rate)
		set_number(process, PROCESS_START_TIME,
			   (cache->boot_time + tick / rate) * SECOND + tick % rate * SECOND / rate);
}

bool process_get_number(struct process *process, enum process_number which, uint64_t *number)
{
	static void (*const readers[])(struct process *process) = {
		[PROCESS_UID] = read_status,
		[PROCESS_PINNED] = read_status,
		[PROCESS_MEMLOCK] = read_memlock,
		[PROCESS_IPC_LOCK] = read_ipc_lock,
		[PROCESS_START_TICK] = read_start_tick,
		[PROCESS_START_TIME] = read_start_time,
	};

	if (!process->number_read[which])
		readers[which](process);
	process->number_read[which] = true;
	if (process->has[which])
		*number = process->numbers[which];
	return process->has[which];
}

static void read_name(struct process *thread)
{
	const char *name = read_file(thread, "comm");

	thread->texts[PROCESS_NAME] = name ? copy_text(thread->cache, name) : nullptr;
}

static int produce_user(struct host *host, const void *uid, const struct sink *sink)
{
	const struct user *user;
	int err = host_find_user(host, (uid_t) * (const uint64_t *)uid, &user);

	return err ?: sink->write(user->name, strlen(user->name), sink->data);
}

const struct fact_type user_fact = {
	.key = "user <id>",
	.lines = "<user>",
	.expected = true,
	.produce = produce_user,
};

static void read_user(struct process *process)
{
	struct process_cache *cache = process->cache;
	const char **name;
	uint64_t uid;

	if (!process_get_number(process, PROCESS_UID, &uid))
		return;
	name = check_allocation(cache,
				map_add(&cache->users, &uid, sizeof(uid), sizeof(*name), nullptr));
	if (name && !*name) {
		if (host_read_fact(cache->host, FACT(user_fact, &uid, uid), &cache->file)) {
			cache->file.length = 0;
			buf_add_decimal(&cache->file, uid);
		}
		*name = copy_text(cache, buf_get_string(&cache->file));
	}
	process->texts[PROCESS_USER] = name ? *name : nullptr;
}

/*
 * Each line is "ID:CONTROLLERS:PATH". Version 1 has many hierarchies and a job is in only some, so
 * select the path that names the job best. Among equals, prefer version 2's, whose id is 0.
 */
static void read_cgroup(struct process *process)
{
	char *lines = read_file(process, "cgroup"), *line;
	const char *chosen = nullptr;
	CLEANUP(buf_free) struct buf job = {}, whole = {};
	int best = -1;

	while ((line = strsep(&lines, "\n"))) {
		const char *path = strchr(line, ':');
		int score;

		path = path ? strchr(path + 1, ':') : nullptr;
		if (!path++)
			continue;
		path = cgroup_resolve_host_path(process->cache->host, line, path, &whole);
		score = (int)cgroup_parse_job(&job, path) * 4 + (strcmp(path, "/") != 0) * 2 +
			(*line == '0');
		if (score > best) {
			best = score;
			chosen = copy_text(process->cache, path);
		}
	}
	process->texts[PROCESS_CGROUP] = chosen;
	if (chosen &&
	    cgroup_names_job(process->cache->host, chosen, cgroup_parse_job(&job, chosen)) &&
	    check_allocation(process->cache, job.data))
		process->texts[PROCESS_JOB] = copy_text(process->cache, buf_get_string(&job));
	process->text_read[PROCESS_CGROUP] = process->text_read[PROCESS_JOB] = true;
}

static void read_pod(struct process *process)
{
	const char *job = process_get_text(process, PROCESS_JOB);

	if (job && !strncmp(job, "pod:", strlen("pod:")))
		process->texts[PROCESS_POD] =
			host_read_pod_name(process->cache->host, job + strlen("pod:"));
}

const char *process_get_text(struct process *process, enum process_text which)
{
	static void (*const readers[])(struct process *process) = {
		[PROCESS_NAME] = read_name,	[PROCESS_USER] = read_user,
		[PROCESS_CGROUP] = read_cgroup, [PROCESS_JOB] = read_cgroup,
		[PROCESS_POD] = read_pod,
	};

	if (!process->text_read[which])
		readers[which](process);
	process->text_read[which] = true;
	return process->texts[which];
}

uint32_t process_get_id(const struct process *process)
{
	return process->id;
}

const char *host_read_thread_name(struct host *host, uint32_t id)
{
	struct process *thread = find_thread(host, id);

	return thread ? process_get_text(thread, PROCESS_NAME) : nullptr;
}

struct process *host_read_process(struct host *host, uint32_t id)
{
	struct process *thread = find_thread(host, id);

	if (thread && !thread->status_read)
		read_status(thread);
	return thread ? thread->leader : nullptr;
}
