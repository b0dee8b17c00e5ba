// SPDX-License-Identifier: MIT
#include "source/proc/uverbs_fds.h"

#include <dirent.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/map.h"
#include "base/number.h"
#include "host/text_fact.h"
#include "source/fact_types.h"
#include "source/proc/pidns.h"
#include "source/sysfs/driver.h"

#define DELETED " (deleted)"

/* The next entry whose name is a number. */
static const char *read_numbered_entry(DIR *directory, uint64_t *number)
{
	const struct dirent *entry;

	while ((entry = readdir(directory)))
		if (!number_parse(entry->d_name, INT_MAX, number))
			return entry->d_name;
	return nullptr;
}

/* A container has its own device nodes, which remain when the device is removed. */
static bool is_unregistered(dev_t number)
{
	struct stat status;
	char path[64];

	snprintf(path, sizeof(path), "/sys/dev/char/%u:%u", major(number), minor(number));
	return lstat(path, &status) && errno == ENOENT && !access("/sys/dev/char", F_OK);
}

/* The name is read first, because stat() on a file of a dead NFS server would hang. */
static int inspect_descriptor(struct buf *out, uint64_t process, int directory, const char *name)
{
	char target[PATH_MAX];
	/* NOLINTNEXTLINE(clang-analyzer-unix.StdCLibraryFunctions): dirfd() cannot fail. */
	ssize_t length = readlinkat(directory, name, target, sizeof(target) - 1);
	const char *node, *rest;
	struct stat status;
	uint64_t index;

	if (length < 0)
		return errno == EACCES || errno == EPERM ? -EACCES : 0;
	target[length] = '\0';
	node = basename(target);
	if (strncmp(node, "uverbs", strlen("uverbs")) != 0)
		return 0;
	rest = node + strlen("uverbs");
	if (number_scan_digits(&rest, 10, &index) || (*rest && strcmp(rest, DELETED) != 0) ||
	    fstatat(directory, name, &status, 0) || !S_ISCHR(status.st_mode))
		return 0;
	buf_printf(out, "%s %llu %s %llu %llu\n",
		   *rest || is_unregistered(status.st_rdev) ? "deleted" : "open",
		   (unsigned long long)process, name, (unsigned long long)index,
		   (unsigned long long)status.st_rdev);
	return 0;
}

/* Returns the number of descriptors, or a negative errno. A thread that has exited has 0. */
static int inspect_thread(struct buf *out, uint64_t process, uint64_t thread)
{
	int count = 0, err = 0;
	const char *name;
	uint64_t number;
	char path[64];
	DIR *directory;

	snprintf(path, sizeof(path), "/proc/%llu/fd", (unsigned long long)thread);
	directory = opendir(path);
	if (!directory)
		return errno == ENOENT || errno == ESRCH ? 0 : exhaustion_record(-errno);
	for (; !err && (name = read_numbered_entry(directory, &number)); count++)
		err = inspect_descriptor(out, process, dirfd(directory), name);
	closedir(directory);
	return err ? err : count;
}

/* Once the main thread has exited, only the others show the descriptors. */
static bool inspect_process(struct buf *out, uint64_t process)
{
	int count = inspect_thread(out, process, process);
	DIR *threads = nullptr;
	uint64_t thread;
	char path[64];

	snprintf(path, sizeof(path), "/proc/%llu/task", (unsigned long long)process);
	if (count <= 0 && !(threads = opendir(path)))
		exhaustion_record(-errno);
	if (threads) {
		while (read_numbered_entry(threads, &thread))
			if (thread != process && (count = inspect_thread(out, process, thread)))
				break;
		closedir(threads);
	}
	return count >= 0;
}

/* What the last search of all processes found. */
struct search_history {
	uint64_t spacing, next; /* The minimum interval between searches, and its end. */
	struct buf holders;	/* Of uint32_t. */
	unsigned long refused;
	bool saw_init;
};

static void release_history(void *state)
{
	buf_free(&((struct search_history *)state)->holders);
}

static const struct cache_kind history_kind = { sizeof(struct search_history), release_history };

int host_space_uverbs_searches(struct host *host, uint64_t spacing)
{
	struct search_history *history = cache_get(&host->persistent, &history_kind);

	if (!history)
		return diag_no_memory(host->diag);
	history->spacing = spacing;
	return 0;
}

static int search_all(struct host *host, struct search_history *history, struct buf *out)
{
	unsigned long exhaustion_count = exhaustion_get_count();
	DIR *processes = opendir("/proc");
	uint64_t process;

	if (!processes)
		return diag_fail(host->diag, -EIO, "cannot read /proc: %s",
				 strerror(-exhaustion_record(-errno)));
	buf_free(&history->holders);
	*history = (struct search_history){ .spacing = history->spacing };
	while (read_numbered_entry(processes, &process)) {
		size_t length = out->length;

		history->saw_init |= process == 1;
		history->refused += !inspect_process(out, process);
		if (out->length > length)
			buf_add(&history->holders, &(uint32_t){ process }, sizeof(uint32_t));
	}
	closedir(processes);
	if (exhaustion_count == exhaustion_get_count())
		history->next = clock_get_monotonic() + history->spacing;
	return 0;
}

static int produce_fds(struct host *host, const void *argument, const struct sink *sink)
{
	struct search_history *history = cache_get(&host->persistent, &history_kind);
	struct buf out = {};
	int err = 0;

	if (!history)
		return diag_no_memory(host->diag);
	if (clock_get_monotonic() >= history->next)
		err = search_all(host, history, &out);
	else
		for (size_t i = 0; i < BUF_COUNT(&history->holders, uint32_t); i++)
			inspect_process(&out, BUF_ITEMS(&history->holders, uint32_t)[i]);
	if (history->refused)
		buf_printf(&out, "refused %lu\n", history->refused);
	if (!history->saw_init)
		buf_add_string(&out, "hidden\n");
	return text_fact_send(host, sink, &out, err);
}

const struct fact_type uverbs_holders_fact = {
	.key = "uverbs-holders",
	.lines = "<open|deleted> <number> <number> <number> <number>\nrefused <number>\nhidden",
	.produce = produce_fds,
};

static int produce_process_fds(struct host *host, const void *process, const struct sink *sink)
{
	struct buf out = {};

	if (!inspect_process(&out, *(const uint32_t *)process))
		buf_add_string(&out, "refused 1\n");
	return text_fact_send(host, sink, &out, 0);
}

struct uverbs_fd_cache {
	bool loaded;
	struct buf fds; /* Of struct uverbs_fd. */
	char incomplete[128];
};

/* Whether @line is @word and then at least @count numbers. */
static bool scan_line(const char *line, const char *word, uint64_t *numbers, size_t count)
{
	if (strncmp(line, word, strlen(word)) != 0)
		return false;
	line += strlen(word);
	for (size_t i = 0; i < count; i++)
		if (*line++ != ' ' || number_scan_digits(&line, 10, &numbers[i]))
			return false;
	return !*line || *line == ' ';
}

static int parse_line(struct host *host, struct uverbs_fd_cache *known, const char *line)
{
	struct uverbs_fd fd = {};
	uint64_t numbers[4];

	fd.deleted = scan_line(line, "deleted", numbers, 4);
	if ((fd.deleted || scan_line(line, "open", numbers, 4)) && numbers[0] <= INT_MAX &&
	    numbers[1] <= INT_MAX) {
		fd.process = (uint32_t)numbers[0];
		fd.descriptor = (int)numbers[1];
		snprintf(fd.node, sizeof(fd.node), "uverbs%llu", (unsigned long long)numbers[2]);
		fd.number = numbers[3];
		buf_add(&known->fds, &fd, sizeof(fd));
	} else if (scan_line(line, "refused", numbers, 1)) {
		snprintf(
			known->incomplete, sizeof(known->incomplete),
			"%llu process%s cannot be inspected without CAP_SYS_PTRACE and CAP_DAC_READ_SEARCH",
			(unsigned long long)numbers[0], numbers[0] == 1 ? "" : "es");
	} else if (scan_line(line, "hidden", numbers, 0)) {
		strcpy(known->incomplete, "/proc hides the processes of other users");
	} else {
		return diag_fail(host->diag, -EBADMSG,
				 "the list of uverbs descriptors has the malformed line '%s'",
				 line);
	}
	return known->fds.failed ? diag_no_memory(host->diag) : 0;
}

static int compare_descriptors(const void *a, const void *b)
{
	const struct uverbs_fd *first = a, *second = b;

	return first->process != second->process ? COMPARE(first->process, second->process) :
						   COMPARE(first->descriptor, second->descriptor);
}

static int find_devices(struct host *host, struct uverbs_fd *fds, size_t count)
{
	struct device_list list;
	int err = host_read_devices(host, &list);

	for (size_t i = 0; i < list.count; i++) {
		struct uverbs_node node;

		if (device_read_uverbs(host, &list.devices[i], &node))
			continue;
		for (size_t j = 0; j < count; j++)
			if (!fds[j].deleted && fds[j].number == node.number)
				fds[j].device = &list.devices[i];
	}
	return err;
}

static int load_descriptors(struct host *host, uint32_t process, struct uverbs_fd_cache *known)
{
	const struct fact fact = { &uverbs_holders_fact, &process,
				   .produce = process ? produce_process_fds : nullptr };
	enum pid_view view = host_read_pid_view(host);
	CLEANUP(buf_free) struct buf text = {};
	char *rest = nullptr;
	size_t count;
	int err;

	if (view == PIDS_FOREIGN) {
		strcpy(known->incomplete, "/proc is not that of this pid namespace");
		return 0;
	}
	if (view == PIDS_CHILD && !process)
		strcpy(known->incomplete, "processes outside this pid namespace cannot be seen");
	known->fds.length = 0;
	err = host_read_fact(host, &fact, &text);
	for (char *line = !err && text.length ? strtok_r(text.data, "\n", &rest) : nullptr;
	     line && !err; line = strtok_r(nullptr, "\n", &rest))
		err = parse_line(host, known, line);
	count = BUF_COUNT(&known->fds, struct uverbs_fd);
	if (err || !count)
		return err;
	qsort(known->fds.data, count, sizeof(struct uverbs_fd), compare_descriptors);
	return find_devices(host, BUF_ITEMS(&known->fds, struct uverbs_fd), count);
}

static void release_lists(void *lists)
{
	struct uverbs_fd_cache *known;

	for (size_t cursor = 0; (known = map_next(lists, &cursor));)
		buf_free(&known->fds);
	map_free(lists);
}

int host_read_process_uverbs_fds(struct host *host, uint32_t process, struct uverbs_fd_list *list)
{
	static const struct cache_kind kind = { sizeof(struct map), release_lists };
	struct map *lists = snapshot_get_cache(host, &kind);
	uint32_t id = host_is_direct(host) ? process : 0;
	struct uverbs_fd_cache *known =
		lists ? map_add(lists, &id, sizeof(id), sizeof(*known), nullptr) : nullptr;
	int err = !known	? host_fail_no_memory(host) :
		  known->loaded ? 0 :
				  load_descriptors(host, id, known);

	*list = (struct uverbs_fd_list){};
	if (err || !known)
		return err;
	known->loaded = true;
	list->fds = BUF_ITEMS(&known->fds, struct uverbs_fd);
	list->count = BUF_COUNT(&known->fds, struct uverbs_fd);
	list->incomplete = known->incomplete[0] ? known->incomplete : nullptr;
	return 0;
}
