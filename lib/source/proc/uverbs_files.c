// SPDX-License-Identifier: MIT
#include "source/proc/uverbs_files.h"

#include <limits.h>
#include <linux/kcmp.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/number.h"
#include "host/text_fact.h"
#include "source/fact_types.h"
#include "source/proc/uverbs_fds.h"

static constexpr int SORTS_MAX = 8;

struct device_fds {
	const struct device *device;
	struct uverbs_fd_list all;
};

/* 0 if they share a file, else 1 or 2 for the kernel's order of files, or -1 for a failure. */
static long compare_files(const struct uverbs_fd *a, const struct uverbs_fd *b)
{
	return syscall(SYS_kcmp, a->process, b->process, KCMP_FILE, a->descriptor, b->descriptor);
}

/* A descriptor, and the first one that shares its file. Both point into the list of all. */
struct shared_fd {
	const struct uverbs_fd *fd, *first;
};

static int compare_by_file(const void *first, const void *second, void *failed)
{
	const struct shared_fd *a = first, *b = second;
	long order = compare_files(a->fd, b->fd);

	*(bool *)failed |= order < 0;
	return order == 1 ? -1 : order == 2 ? 1 : COMPARE(a->fd, b->fd);
}

static int compare_by_first(const void *first, const void *second)
{
	const struct shared_fd *a = first, *b = second;

	return a->first != b->first ? COMPARE(a->first, b->first) : COMPARE(a->fd, b->fd);
}

/* Moves the descriptors that the kernel will compare to the front, and counts them. */
static size_t gather_comparable(struct shared_fd *fds, size_t count)
{
	size_t comparable = 0;

	for (size_t i = 0; i < count; i++) {
		struct shared_fd fd = fds[i];

		if (compare_files(fd.fd, fd.fd))
			continue;
		fds[i] = fds[comparable];
		fds[comparable++] = fd;
	}
	return comparable;
}

/* A descriptor that is closed during the sort can misplace others, so it is then repeated. */
static void group_by_file(struct shared_fd *fds, size_t count)
{
	size_t comparable = count;
	bool failed = count > 1;

	for (int sorts = 0; failed && sorts < SORTS_MAX; sorts++) {
		failed = false;
		comparable = gather_comparable(fds, comparable);
		qsort_r(fds, comparable, sizeof(*fds), compare_by_file, &failed);
	}
	for (size_t i = 1; i < comparable; i++)
		if (!compare_files(fds[i - 1].fd, fds[i].fd))
			fds[i].first = fds[i - 1].first;
	qsort(fds, count, sizeof(*fds), compare_by_first);
}

/* Writes a line for each open file, with PID:FD for each process that shares it. */
static int produce_files(struct host *host, const void *argument, const struct sink *sink)
{
	const struct device_fds *requested = argument;
	AUTO_FREE struct shared_fd *fds = calloc(requested->all.count + 1, sizeof(*fds));
	struct buf out = {};
	size_t count = 0;

	if (!fds)
		return diag_no_memory(host->diag);
	for (size_t i = 0; i < requested->all.count; i++)
		if (requested->all.fds[i].device == requested->device)
			fds[count++] = (struct shared_fd){ &requested->all.fds[i],
							   &requested->all.fds[i] };
	group_by_file(fds, count);
	for (size_t i = 0; i < count; i++) {
		const struct uverbs_fd *fd = fds[i].fd;

		if (fd == fds[i].first)
			buf_printf(&out, "%u:%d", fd->process, fd->descriptor);
		else if (fd->process != fds[i - 1].fd->process)
			buf_printf(&out, " %u:%d", fd->process, fd->descriptor);
		if (i + 1 == count || fds[i + 1].first != fds[i].first)
			buf_add_char(&out, '\n');
	}
	return text_fact_send(host, sink, &out, 0);
}

const struct fact_type uverbs_openings_fact = {
	.key = "uverbs-openings <number>",
	.lines = "<holders>",
	.produce = produce_files,
};

static size_t count_bytes(const char *text, size_t length, char byte)
{
	size_t count = 0;

	while (length--)
		count += *text++ == byte;
	return count;
}

/* Reads a number and the byte after it, which it returns. 0 if there is no number. */
static char scan_number(const char **text, uint32_t *result)
{
	uint64_t number;

	if (number_scan_digits(text, 10, &number) || number > INT_MAX || !**text)
		return '\0';
	*result = (uint32_t)number;
	return *(*text)++;
}

static int parse_file(const char **text, struct arena *arena, struct uverbs_file *file)
{
	size_t capacity = count_bytes(*text, strcspn(*text, "\n"), ':') + 1;
	char after = ' ';

	file->processes = arena_alloc(arena, capacity * sizeof(uint32_t));
	file->descriptors = arena_alloc(arena, capacity * sizeof(uint32_t));
	if (arena->failed)
		return -ENOMEM;
	for (; after == ' '; file->count++) {
		if (scan_number(text, &file->processes[file->count]) != ':')
			return -EBADMSG;
		after = scan_number(text, &file->descriptors[file->count]);
	}
	return after == '\n' ? 0 : -EBADMSG;
}

static int parse_files(struct buf *text, struct arena *arena, struct uverbs_file_list *list)
{
	const char *rest = buf_get_string(text), *end = rest + text->length;
	size_t capacity = count_bytes(rest, text->length, '\n') + 1;
	int err = 0;

	list->files = arena_alloc(arena, capacity * sizeof(*list->files));
	if (!list->files)
		return -ENOMEM;
	while (!err && rest < end)
		err = parse_file(&rest, arena, &list->files[list->count++]);
	return err;
}

int device_read_uverbs_files(struct host *host, const struct device *device, uint32_t process,
			     struct arena *arena, struct uverbs_file_list *list)
{
	struct device_fds requested = { device };
	int err = host_read_process_uverbs_fds(host, process, &requested.all);
	CLEANUP(buf_free) struct buf text = {};

	*list = (struct uverbs_file_list){ .incomplete = requested.all.incomplete };
	if (!err)
		err = host_read_fact(host, FACT(uverbs_openings_fact, &requested, device->index),
				     &text);
	if (err)
		return err;
	err = parse_files(&text, arena, list);
	if (err)
		return diag_fail(host->diag, err, "cannot read the fact 'uverbs-openings %u': %s",
				 device->index,
				 err == -EBADMSG ? "a line is malformed" : strerror(-err));
	return 0;
}
