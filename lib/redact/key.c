// SPDX-License-Identifier: MIT
/* The key from which all pseudonyms are derived. */
#include <dirent.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/random.h>
#include <unistd.h>

#include "base/atomic_file.h"
#include "base/cleanup.h"
#include "redact/pseudonyms.h"
#include "redact/siphash.h"

#define KEY_FILE_MAX 4096
#define KEY_LENGTH_MIN 16
#define DIRECTORY_KEY_SUFFIX ".redaction-key"
#define BYTE_ORDER_MARK "\xef\xbb\xbf"
#define MAKE_KEY "make one with 'head -c 32 /dev/urandom | base64 >FILE'"

/* An editor or a copy between systems must not make it another key. */
static const char *trim_key(struct buf *content, size_t *length)
{
	const char *start = buf_get_string(content), *end = start + content->length;

	if (!strncmp(start, BYTE_ORDER_MARK, strlen(BYTE_ORDER_MARK)))
		start += strlen(BYTE_ORDER_MARK);
	while (end > start && end[-1] && strchr(" \t\r\n", end[-1]))
		end--;
	*length = (size_t)(end - start);
	return start;
}

static int derive_key(uint64_t key[2], struct buf *content, const char *path, struct diag *diag)
{
	size_t length;
	const char *bytes = trim_key(content, &length);

	if (!length)
		return diag_fail(diag, -EINVAL, "the key %s is empty; " MAKE_KEY, path);
	if (length < KEY_LENGTH_MIN)
		diag_report(
			diag, DIAG_WARNING,
			"the key %s is short, and whoever guesses it can undo the redaction; " MAKE_KEY,
			path);
	for (uint64_t half = 0; half < 2; half++)
		key[half] = siphash((const uint64_t[]){ half, 0 }, bytes, length);
	return 0;
}

/* @fd is the result of open() for @path. */
static int read_key(uint64_t key[2], int fd, const char *path, struct diag *diag)
{
	int err = fd < 0 ? -errno : 0;
	CLEANUP(buf_free) struct buf content = {};

	err = err ?: buf_read(&content, fd, KEY_FILE_MAX);
	if (err)
		return diag_fail(diag, err, "cannot read the key %s: %s", path,
				 err == -EFBIG ? "it is larger than 4 KiB" : strerror(-err));
	return derive_key(key, &content, path, diag);
}

int pseudonym_map_init(struct pseudonym_map *map, const char *path, struct diag *diag)
{
	int err;

	if (path) {
		AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY);

		return read_key(map->key, fd, path, diag);
	}
	if (!getentropy(map->key, sizeof(map->key)))
		return 0;
	err = -errno;
	return diag_fail(diag, err, "cannot make a random key: %s", strerror(-err));
}

/* Returns -EEXIST if another host creates the file first. */
static int create_key_file(const char *path, struct diag *diag)
{
	struct pseudonym_map random = {};
	struct atomic_file file;
	int err = pseudonym_map_init(&random, nullptr, diag) ?:
			  atomic_file_open(&file, path, 0600, diag);

	if (err)
		return err;
	file.policy = ATOMIC_CREATE;
	if (dprintf(file.fd, "%016" PRIx64 "%016" PRIx64 "\n", random.key[0], random.key[1]) < 0) {
		err = -errno;
		err = diag_fail(diag, err, "cannot write the key %s: %s", path, strerror(-err));
	}
	return atomic_file_close(&file, err, diag);
}

static int filter_redacted_name(const struct dirent *entry)
{
	return !fnmatch("host-*.capture", entry->d_name, 0);
}

static bool has_redacted_captures(const char *directory)
{
	struct dirent **entries = nullptr;
	int count = scandir(directory, &entries, filter_redacted_name, nullptr);

	for (int i = 0; i < count; i++)
		free(entries[i]);
	free(entries);
	return count > 0;
}

/* Whoever knows the file's content can undo the redaction, so no link or foreign file is read. */
static int read_directory_key(uint64_t key[2], const char *path, const char *directory,
			      struct diag *diag)
{
	AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY | O_NOFOLLOW | O_NONBLOCK);
	struct stat key_status, directory_status;

	if (fd < 0 && errno != ELOOP)
		return read_key(key, fd, path, diag);
	if (fd < 0 || fstat(fd, &key_status) || !S_ISREG(key_status.st_mode))
		return diag_fail(diag, -EINVAL,
				 "the key %s is not a regular file; remove it, or give --key",
				 path);
	if (key_status.st_uid != geteuid() &&
	    (stat(directory, &directory_status) || key_status.st_uid != directory_status.st_uid))
		return diag_fail(diag, -EPERM,
				 "the key %s belongs to another user; remove it, or give --key",
				 path);
	return read_key(key, fd, path, diag);
}

int pseudonym_map_init_for_directory(struct pseudonym_map *map, const char *directory,
				     bool store_key, struct diag *diag)
{
	char path[PATH_MAX + sizeof(DIRECTORY_KEY_SUFFIX)];
	struct stat status;
	int err;

	if ((mkdir(directory, 0777) && errno != EEXIST) || !realpath(directory, path)) {
		err = -errno;
		return diag_fail(diag, err, "cannot make the directory %s: %s", directory,
				 strerror(-err));
	}
	memcpy(path + strlen(path), DIRECTORY_KEY_SUFFIX, sizeof(DIRECTORY_KEY_SUFFIX));

	/* A host creates the key before its capture, so the captures are listed first. */
	bool has_captures = has_redacted_captures(directory);
	if (!lstat(path, &status))
		return read_directory_key(map->key, path, directory, diag);
	if (has_captures)
		return diag_fail(
			diag, -ENOKEY,
			"%s holds redacted captures, but their key is not in %s, so a new one would not pair with them; give --key, or name another directory",
			directory, path);
	if (!store_key)
		return pseudonym_map_init(map, nullptr, diag);

	err = create_key_file(path, diag);
	if (err == -EACCES || err == -EROFS) {
		diag_report(
			diag, DIAG_WARNING,
			"cannot create the key %s: %s; this capture will pair with no other, so give --key for several hosts",
			path, strerror(-err));
		return pseudonym_map_init(map, nullptr, diag);
	}
	if (err && err != -EEXIST)
		return err;
	if (!err)
		diag_report(
			diag, DIAG_WARNING,
			"the captures in %s share the key %s; never post it, and delete it when they are complete",
			directory, path);
	return read_directory_key(map->key, path, directory, diag);
}

uint64_t pseudonym_hash(const struct pseudonym_map *map, const char *kind, const void *bytes,
			size_t length)
{
	const uint64_t key[] = { siphash(map->key, kind, strlen(kind)),
				 siphash(map->key, kind, strlen(kind) + 1) };

	return siphash(key, bytes, length);
}
