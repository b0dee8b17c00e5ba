// SPDX-License-Identifier: MIT
#include "api/capture_file.h"

#include <fcntl.h>
#include <unistd.h>

#include "capture/capture.h"
#include "capture/host_name.h"
#include "listing/query/for_each_row.h"
#include "objects/objects.h"

#define SLASH_HINT "for one file per host, name a directory with a trailing slash, as in %s/"

static constexpr mode_t CAPTURE_MODE = 0600; /* A capture can hold memory keys. */

/* A machine is identified by its boot ID and, across a reboot, by its GUIDs. */
struct machine_ids {
	struct map own;
	bool comparing; /* IDs are searched for in @own, and not added to it. */
	bool matched;
};

static void handle_id(struct machine_ids *ids, const void *id, size_t length)
{
	if (ids->comparing)
		ids->matched |= map_find(&ids->own, id, length) != nullptr;
	else
		map_add(&ids->own, id, length, 0, nullptr);
}

static int handle_boot_id(struct row *system, void *ids)
{
	const char *id = row_get_text(system, "boot-id");

	if (id && *id)
		handle_id(ids, id, strlen(id));
	return 0;
}

static int handle_guid(struct row *port, void *ids)
{
	uint64_t guid;

	if (row_get_number(port, "guid", &guid) && guid && guid != UINT64_MAX)
		handle_id(ids, &guid, sizeof(guid));
	return 0;
}

/* Reads @fd, or @path if @fd is -1. A capture that cannot be loaded has no IDs. */
static void read_ids(struct machine_ids *ids, const char *path, int fd)
{
	struct diag unused = {};
	struct host *host = host_new(&unused);

	if (host && !host_use_capture(host, path) &&
	    (fd < 0 || !capture_load_open(&host->capture, fd, path, &unused))) {
		(void)query_for_each_row(host, (struct row_request){ &system_object },
					 handle_boot_id, ids);
		(void)query_for_each_row(host, (struct row_request){ &port_object }, handle_guid,
					 ids);
	}
	host_free(host);
}

bool capture_is_same_machine(int fd, const char *path)
{
	struct machine_ids ids = {};
	struct stat status;

	if (stat(path, &status) || !S_ISREG(status.st_mode))
		return false;
	read_ids(&ids, "the new capture", fd);
	ids.comparing = true;
	read_ids(&ids, path, -1);
	map_free(&ids.own);
	return ids.matched;
}

static int write_capture(int fd, const struct atomic_file *target, struct diag *diag)
{
	int err = scratch_copy(fd, target->fd);

	return err ? diag_fail(diag, err, "cannot write %s: %s", target->path, strerror(-err)) : 0;
}

int capture_copy(int fd, const char *path, enum atomic_policy policy, struct diag *diag)
{
	struct atomic_file target;
	int err = atomic_file_open(&target, path, CAPTURE_MODE, diag);

	if (err)
		return err;
	target.policy = policy;
	return atomic_file_close(&target, write_capture(fd, &target, diag), diag);
}

/* For a regular file that is not empty. Returns an enum capture_kind, or a negative errno. */
static int check_header(const struct capture_file *file, struct diag *diag)
{
	CLEANUP(buf_free) struct buf name = {};
	unsigned long exhaustion_count = exhaustion_get_count();
	int kind = exhaustion_record(capture_peek_host_name(file->path, &name, nullptr));
	int err = exhaustion_check_since(exhaustion_count, diag);

	if (err)
		return err;
	if (kind == CAPTURE_KIND_PLAIN && name.length &&
	    strcmp(buf_get_string(&name), file->host_name) != 0)
		return diag_fail(
			diag, -EPERM,
			"cannot replace %s: it is the capture of host '%s'; remove it, or " SLASH_HINT,
			file->path, name.data, file->path);
	if (kind > CAPTURE_KIND_NONE)
		return kind;
	if (file->force)
		return CAPTURE_KIND_NONE;
	if (kind < 0)
		return diag_fail(diag, kind,
				 "cannot replace %s: it cannot be read (%s); --force replaces it",
				 file->path, strerror(-kind));
	return diag_fail(diag, -EPERM,
			 "cannot replace %s: it is not a capture; --force replaces it", file->path);
}

int capture_file_check(const struct capture_file *file, struct diag *diag)
{
	struct stat status;

	if (stat(file->path, &status))
		return 0;
	if (S_ISDIR(status.st_mode))
		return diag_fail(diag, -EISDIR, "cannot replace %s: it is a directory; " SLASH_HINT,
				 file->path, file->path);
	int kind = S_ISREG(status.st_mode) && status.st_size ? check_header(file, diag) : 0;
	return kind < 0 ? kind : 0;
}

/* capture_load() ignores text after the end record, such as the rest of a job's log. */
static bool ends_with_end_record(const struct atomic_file *target)
{
	char tail[32] = "";
	off_t offset = target->old.st_size - (off_t)sizeof(tail) + 1;
	AUTO_CLOSE int fd = open(target->path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);

	if (fd < 0) {
		exhaustion_record(-errno);
		return false;
	}
	const char *end =
		pread(fd, tail, sizeof(tail) - 1, offset) > 0 ? strstr(tail, "\"end\"") : nullptr;
	return end && !strcmp(end + strspn(end, "\"end: 0123456789"), "}\n");
}

/* Only a host's own capture is safe from other hosts, which all refuse to replace it. */
static int choose_policy(const struct capture_file *file, int fd, struct atomic_file *target,
			 struct diag *diag)
{
	target->policy = ATOMIC_REPLACE_UNCHANGED;
	if (!target->old.st_size)
		return 0;
	int kind = check_header(file, diag);
	if (kind <= CAPTURE_KIND_NONE)
		return kind;
	if (!file->force && !ends_with_end_record(target))
		return diag_fail(
			diag, -EPERM,
			"cannot replace %s: its last line is not a capture's end record; --force replaces it",
			file->path);
	if (capture_is_same_machine(fd, target->path))
		target->policy = ATOMIC_REPLACE;
	else if (!file->force)
		return diag_fail(
			diag, -EPERM,
			"cannot replace %s: it is a %scapture with no matching boot ID or GUID, and may be another host's; --force replaces it, or " SLASH_HINT,
			file->path, kind == CAPTURE_KIND_REDACTED ? "redacted " : "", file->path);
	return 0;
}

/* Fails with -EEXIST if another writer gets there first. */
static int try_save(const struct capture_file *file, int fd, struct diag *diag)
{
	struct atomic_file target;
	int err = atomic_file_open(&target, file->path, CAPTURE_MODE, diag);

	if (err)
		return err;
	err = choose_policy(file, fd, &target, diag) ?: write_capture(fd, &target, diag);
	return atomic_file_close(&target, err, diag);
}

int capture_file_save(const struct capture_file *file, int fd, struct diag *diag)
{
	int err = try_save(file, fd, diag);

	/* The other writer may have saved a capture of this host. */
	if (err == -EEXIST)
		err = try_save(file, fd, diag);
	if (err == -EEXIST)
		return diag_wrap(diag, err, "%s; " SLASH_HINT, diag->error, file->path);
	return err;
}
