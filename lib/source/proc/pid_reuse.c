// SPDX-License-Identifier: MIT
#include "source/proc/pid_reuse.h"

#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/number.h"
#include "host/files.h"
#include "host/text_fact.h"

static constexpr int STAT_START_COLUMN = 22;

/* When the snapshot first queried threads, in ticks since boot. */
static uint64_t get_first_tick(struct host *host)
{
	static const struct cache_kind kind = { sizeof(uint64_t) };
	uint64_t *tick = host->snapshots ? snapshot_get_cache(host, &kind) : nullptr;

	if (tick && !*tick)
		*tick = clock_get_boottime() / (SECOND / (uint64_t)sysconf(_SC_CLK_TCK));
	return tick ? *tick : UINT64_MAX;
}

void snapshot_expect_pids(struct host *host)
{
	get_first_tick(host);
}

/* The second column is the name in parentheses, and may hold anything. */
bool stat_get_start_tick(const char *text, uint64_t *tick)
{
	text = text ? strrchr(text, ')') : nullptr;
	for (int column = 2; text && column < STAT_START_COLUMN; column++)
		text = strchr(text + 1, ' ');
	return text && text++ && !number_scan_digits(&text, 10, tick);
}

void stat_add_used_columns(struct buf *out, const char *text)
{
	uint64_t tick;

	if (!stat_get_start_tick(text, &tick))
		return;
	buf_add_string(out, "0 ()");
	for (int column = 3; column < STAT_START_COLUMN; column++)
		buf_add_string(out, " 0");
	buf_add_char(out, ' ');
	buf_add_decimal(out, tick);
}

/* The file under task/ is the cheaper one: the other adds up the times of all threads. */
bool thread_is_newer_than_snapshot(struct host *host, uint32_t thread)
{
	char path[64], text[1024] = "";
	ssize_t length;
	uint64_t tick;
	int fd;

	snprintf(path, sizeof(path), "/proc/%u/task/%u/stat", thread, thread);
	fd = open(path, O_RDONLY | O_CLOEXEC);
	if (fd < 0) {
		exhaustion_record(-errno);
		return false;
	}
	length = read(fd, text, sizeof(text) - 1);
	close(fd);
	return length > 0 && stat_get_start_tick(text, &tick) && tick > get_first_tick(host);
}

struct thread_file {
	uint32_t thread;
	const char *name;
};

/* The check comes last, so that it covers the moment of reading. */
static int produce_thread_file(struct host *host, const void *argument, const struct sink *sink)
{
	const struct thread_file *file = argument;
	struct buf text = {};
	int err = host_read(host, &text, "/proc/%u/%s", file->thread, file->name);

	if (!err && thread_is_newer_than_snapshot(host, file->thread))
		err = host_fail_errno(host, -ESRCH);
	if (!err && !strcmp(file->name, "stat")) {
		struct buf whole = text;

		text = (struct buf){};
		stat_add_used_columns(&text, buf_get_string(&whole));
		buf_free(&whole);
	}
	buf_add_char(&text, '\n');
	return text_fact_send(host, sink, &text, err);
}

int host_read_thread_file(struct host *host, struct buf *out, uint32_t thread, const char *name)
{
	return host_read_path_with(host, PATH_FILE, produce_thread_file,
				   &(struct thread_file){ thread, name }, out, "/proc/%u/%s",
				   thread, name);
}
