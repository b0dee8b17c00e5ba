// SPDX-License-Identifier: MIT
#include "host/files.h"

#include <dirent.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/number.h"
#include "host/netns.h"
#include "host/timeout.h"

#define FILE_MAX (16 << 20)
#define NET_SYSCTLS "/proc/sys/net/"

struct file_request {
	const char *path;
	const struct fact_type *type;
};

static struct io_target get_target(const struct file_request *file)
{
	const char *name = file->path + strcspn(file->type->path, "*");

	return io_target_printf("%s%.*s", file->type->target, (int)strcspn(name, "/"), name);
}

/* A file in /proc/sys/net belongs to the namespace of whoever opens it. */
static int read_file(struct host *host, const char *path, struct buf *content)
{
	bool is_sysctl = !strncmp(path, NET_SYSCTLS, strlen(NET_SYSCTLS));
	int directory, original_netns_fd, err = netns_resolve(host, &path, &directory);

	if (!err)
		err = netns_enter(host, is_sysctl ? host->netns : nullptr, &original_netns_fd);
	if (err)
		return err;
	AUTO_CLOSE int fd = openat(directory, path, O_RDONLY | O_CLOEXEC | O_NOCTTY);
	netns_leave(original_netns_fd);
	if (fd < 0)
		return host_fail_errno(host, exhaustion_record(-errno));
	err = buf_read(content, fd, FILE_MAX);
	return err ? host_fail_errno(host, err) : 0;
}

static int produce_file(struct host *host, const void *argument, const struct sink *sink)
{
	const struct file_request *file = argument;
	CLEANUP(buf_free) struct buf content = {};
	int err = file->type->target ?
			  timed_read_file(host, get_target(file), file->path, FILE_MAX, &content) :
			  read_file(host, file->path, &content);

	return err ?: sink->write(content.data, content.length, sink->data);
}

static int produce_link(struct host *host, const void *argument, const struct sink *sink)
{
	const char *path = ((const struct file_request *)argument)->path;
	[[gnu::uninitialized]] char target[PATH_MAX];
	int directory, err = netns_resolve(host, &path, &directory);
	ssize_t length;

	if (err)
		return err;
	length = readlinkat(directory, path, target, sizeof(target));
	if (length < 0)
		return host_fail_errno(host, -errno);
	return sink->write(target, (size_t)length, sink->data);
}

static int is_not_dot_entry(const struct dirent *entry)
{
	return strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0;
}

/* Each name is followed by a slash, the one printable byte that no name can contain. */
static int produce_directory(struct host *host, const void *argument, const struct sink *sink)
{
	const char *path = ((const struct file_request *)argument)->path;
	struct dirent **entries;
	int directory, count, err = netns_resolve(host, &path, &directory);

	if (err)
		return err;
	count = scandirat(directory, path, &entries, is_not_dot_entry, versionsort);
	if (count < 0)
		return host_fail_errno(host, exhaustion_record(-errno));
	for (int i = 0; i < count; i++) {
		if (!err)
			err = sink->write(entries[i]->d_name, strlen(entries[i]->d_name),
					  sink->data);
		if (!err)
			err = sink->write("/", 1, sink->data);
		free(entries[i]);
	}
	free(entries);
	return err;
}

/* @custom may set the producer and its argument. */
static PRINTF(5, 0) int read_path(struct host *host, enum path_kind kind, const struct fact *custom,
				  struct buf *out, const char *format, va_list arguments)
{
	static const struct {
		const char *word; /* The first of the key. */
		produce_fn *produce;
	} kinds[] = {
		[PATH_FILE] = { "file", produce_file },
		[PATH_LINK] = { "link", produce_link },
		[PATH_DIRECTORY] = { "folder", produce_directory },
	};
	[[gnu::uninitialized]] char path[PATH_MAX];

	out->length = 0;
	if ((size_t)vsnprintf(path, sizeof(path), format, arguments) >= sizeof(path))
		return host_fail_errno(host, -ENAMETOOLONG);

	const struct file_request file = { path, find_file_type(path) };
	struct fact *fact =
		FACT(*file.type, custom ? custom->argument : &file, kinds[kind].word, path);

	fact->produce = custom ? custom->produce : kinds[kind].produce;
	int err = host_read_fact(host, fact, out);
	if (kind == PATH_FILE && !err && out->length && out->data[out->length - 1] == '\n')
		out->data[--out->length] = '\0';
	if (kind == PATH_DIRECTORY && err)
		out->length = 0;
	for (size_t i = 0; kind == PATH_DIRECTORY && i < out->length; i++)
		if (out->data[i] == '/')
			out->data[i] = '\0';
	return err;
}

int host_read_path(struct host *host, enum path_kind kind, struct buf *out, const char *path, ...)
{
	va_list arguments;
	int err;

	va_start(arguments, path);
	err = read_path(host, kind, nullptr, out, path, arguments);
	va_end(arguments);
	return err;
}

int host_read_path_with(struct host *host, enum path_kind kind, produce_fn *produce,
			const void *argument, struct buf *out, const char *path, ...)
{
	va_list arguments;

	va_start(arguments, path);
	int err = read_path(host, kind, &(struct fact){ .argument = argument, .produce = produce },
			    out, path, arguments);
	va_end(arguments);
	return err;
}

int host_read_number(struct host *host, uint64_t *number, const char *path, ...)
{
	CLEANUP(buf_free) struct buf text = {};
	va_list arguments;
	int err;

	va_start(arguments, path);
	err = read_path(host, PATH_FILE, nullptr, &text, path, arguments);
	va_end(arguments);
	if (!err && number_parse(buf_get_string(&text), UINT64_MAX, number))
		err = diag_fail(host->diag, -EINVAL, "'%s' is not a number", buf_get_string(&text));
	return err;
}

const char *name_list_next(const struct buf *names, const char *previous)
{
	size_t at = previous ? (size_t)(previous - names->data) + strlen(previous) + 1 : 0;

	return at < names->length ? names->data + at : nullptr;
}
