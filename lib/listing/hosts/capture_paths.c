// SPDX-License-Identifier: MIT
/* Fills a list of hosts from the paths of captures, directories and archives. */
#include <sys/stat.h>

#include "base/atomic_file.h"
#include "listing/hosts/host_list.h"

struct path_scan {
	struct host_list *list;
	int (*visit_log)(struct input_file *file, void *data); /* Optional. */
	void *log_data;
	bool is_one_stream; /* The only path is a pipe, which may turn out to be one capture. */
	bool has_members;
	struct capture *capture; /* That pipe's. */
};

static void add_entry(struct path_scan *scan, const char *path, struct host_entry entry)
{
	entry.path = arena_string(&scan->list->arena, path);
	buf_add(&scan->list->entries, &entry, sizeof(entry));
}

static void add_problem(const char *path, enum diag_severity severity, void *data)
{
	struct path_scan *scan = data;
	const char *problem = arena_string(&scan->list->arena, scan->list->owner->diag->error);

	add_entry(scan, path,
		  (struct host_entry){ .problem = problem, .ignored = severity == DIAG_WARNING });
}

/* Reserves the end of the list's scratch file for one capture. */
static int begin_copy(struct host_list *list)
{
	struct capture_copy *copy = arena_alloc(&list->arena, sizeof(*copy));

	if (!copy)
		return diag_no_memory(list->owner->diag);
	copy->fd = list->last_copy ? list->last_copy->fd : scratch_open(list->owner->diag);
	if (copy->fd < 0)
		return copy->fd;
	list->last_copy = copy;
	return 0;
}

/* Releases @capture. Returns the name that its host gives, which may be empty. */
static const char *read_host_name(struct host_list *list, struct capture *capture)
{
	struct host *host = host_new(list->owner->diag);
	CLEANUP(buf_free) struct buf name = {};

	if (host && !host_use_capture(host, capture->name)) {
		host->capture = MOVE(capture, nullptr);
		host_read_name(host, &name);
	}
	list->arena.failed |= capture || name.failed;
	capture_free(capture);
	host_free(host);
	return arena_string(&list->arena, buf_get_string(&name));
}

/* A damaged capture becomes an entry that fails to open, so that the walk continues. */
static int add_copy(struct path_scan *scan, struct input_file *file)
{
	struct host_list *list = scan->list;
	bool is_only_capture = scan->is_one_stream && !file->is_member;
	struct capture *capture;
	int err = begin_copy(list) ?:
			  capture_load_stream(&capture, file, list->last_copy, list->owner->diag);

	if (err == -EBADMSG && !file->error && !is_only_capture) {
		add_problem(file->name, DIAG_INCOMPLETE, scan);
		return 0;
	}
	if (err)
		return err;
	if (is_only_capture) {
		scan->capture = capture;
		return 0;
	}

	struct host_entry entry = { .time = capture->header.time, .copy = list->last_copy };
	entry.name = read_host_name(list, capture);
	add_entry(scan, file->name, entry);
	return 0;
}

static int add_file(struct input_file *file, void *data)
{
	struct path_scan *scan = data;

	scan->has_members |= file->is_member;
	if (scan->visit_log && !capture_is_in(file))
		return scan->visit_log(file, scan->log_data);
	if (!file->is_plain)
		return add_copy(scan, file);
	add_entry(scan, file->name, (struct host_entry){});
	return 0;
}

static bool has_no_fact(const struct host *host, const char *key)
{
	return false;
}

static int reject_fact_read(struct host *host, const char *key, produce_fn *produce,
			    const void *argument, const struct sink *sink)
{
	return diag_usage(host->diag, "this needs one host; give --from one capture");
}

static int scan_paths(struct path_scan *scan, const char *const *paths, size_t count)
{
	static const struct fact_store no_facts = { .has = has_no_fact, .read = reject_fact_read };
	struct host_list *list = scan->list;
	struct host *host = list->owner;
	struct input_walk walk = { add_file,
				   scan,
				   host->diag,
				   scan->visit_log ? nullptr : add_problem,
				   .shallow = !scan->visit_log,
				   .plain_prefix = "{" CAPTURE_HEADER_MEMBER };
	int err;

	list->entries.length = 0;
	err = input_walk_paths(&walk, paths, count);
	if (!err && (list->arena.failed || list->entries.failed))
		err = diag_no_memory(host->diag);
	if (scan->capture) {
		host->capture = scan->capture;
		add_entry(scan, paths[0], (struct host_entry){ .host = host });
		return err;
	}
	host->store = &no_facts;
	list->several = true;
	if (err || scan->visit_log)
		return err;
	if (!HOST_COUNT(list))
		return diag_fail(host->diag, -EBADMSG, "%s holds no capture", paths[0]);
	if (scan->is_one_stream && !scan->has_members)
		return diag_fail(host->diag, -EBADMSG, "%s", HOST_ENTRIES(list)->problem);
	return 0;
}

static int stop_at_first_file(struct input_file *file, void *data)
{
	*(bool *)data = file->is_member;
	return 1;
}

/* A file that cannot be read is not one, and loading it reports the cause. */
static bool is_archive(const char *path)
{
	struct diag unused = {};
	bool is_member = false;
	struct input_walk walk = { stop_at_first_file, &is_member, &unused,
				   .plain_prefix = "{" CAPTURE_HEADER_MEMBER };
	AUTO_CLOSE int fd = input_open(path);

	return fd >= 0 && input_walk_fd(&walk, fd, path) > 0 && is_member;
}

int host_list_add_captures(struct host *host, const char *const *paths, size_t count)
{
	struct path_scan scan = { host_get_list(host) };
	bool is_in_use = host_is_replay(host);
	struct stat status = {};
	int err;

	if (!scan.list)
		return diag_no_memory(host->diag);
	if (scan.list->several)
		return 0;
	/* @host is a replay in every case, so that nothing is read from this machine. */
	err = host_use_capture(host, paths[0]);
	if (err || count > 1)
		return err ?: scan_paths(&scan, paths, count);
	if (is_in_use || (strcmp(paths[0], "-") != 0 && stat(paths[0], &status)) ||
	    (S_ISREG(status.st_mode) && !is_archive(paths[0])))
		return 0;
	scan.is_one_stream = !S_ISREG(status.st_mode) && !S_ISDIR(status.st_mode);
	return scan_paths(&scan, paths, count);
}

int host_list_add_inputs(struct host *host, const char *const *paths, size_t count,
			 int (*visit_log)(struct input_file *file, void *data), void *data)
{
	struct path_scan scan = { host_get_list(host), visit_log, data };

	if (!scan.list)
		return diag_no_memory(host->diag);
	return host_use_capture(host, paths[0]) ?: scan_paths(&scan, paths, count);
}
