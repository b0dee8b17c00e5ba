// SPDX-License-Identifier: MIT
#include "probe/meeting_files.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/param.h>

#include "base/clock.h"
#include "base/number.h"

#define PREFIX ".probe-"
static constexpr size_t FILE_SIZE_MAX = 64 << 20;
static constexpr mode_t FILE_MODE = 0600; /* A file can hold memory keys. */

struct meeting_path meeting_get_path(const struct meeting *meeting, uint64_t nonce,
				     const char *suffix)
{
	struct meeting_path path;

	snprintf(path.text, sizeof(path.text), "%s" PREFIX "%016" PRIx64 ".%s", meeting->directory,
		 nonce, suffix);
	return path;
}

const char *meeting_read_entry(DIR *directory, uint64_t *nonce)
{
	for (const struct dirent *entry; (entry = readdir(directory));) {
		const char *rest = entry->d_name + strlen(PREFIX);

		if (!strncmp(entry->d_name, PREFIX, strlen(PREFIX)) &&
		    !number_scan_digits(&rest, 16, nonce) && *rest == '.')
			return rest + 1;
	}
	return nullptr;
}

int meeting_open_directory(const struct meeting *meeting, DIR **directory)
{
	*directory = opendir(meeting->directory);

	int err = *directory ? 0 : exhaustion_record(-errno);
	return err ? diag_fail(meeting->diag, err, "cannot read the directory %s: %s",
			       meeting->directory, strerror(-err)) :
		     0;
}

int meeting_read_file(const struct meeting *meeting, const char *path, struct buf *text)
{
	AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
	int err = fd < 0 ? exhaustion_record(-errno) : 0;

	text->length = 0;
	err = err ?: buf_read(text, fd, FILE_SIZE_MAX);
	if (err)
		return diag_fail(meeting->diag, err, "%s", strerror(-err));
	if (strlen(buf_get_string(text)) != text->length)
		return diag_fail(meeting->diag, -EINVAL, "it is not text");
	return 0;
}

int meeting_write_file(const struct meeting *meeting, const char *path, struct buf *text,
		       enum atomic_policy policy)
{
	struct atomic_file file;
	int err = text->failed ? diag_no_memory(meeting->diag) :
				 atomic_file_open(&file, path, FILE_MODE, meeting->diag);

	if (err)
		return err;
	file.policy = policy;
	err = buf_flush(text, file.fd);
	if (err)
		err = diag_fail(meeting->diag, err, "cannot write %s: %s", path, strerror(-err));
	return atomic_file_close(&file, err, meeting->diag);
}

int meeting_refuse_file(const struct meeting *meeting, const char *path, int err)
{
	if (err == -ENOMEM || err == -EMFILE || err == -ENFILE)
		return diag_wrap(meeting->diag, err, "cannot read %s: %s", path,
				 meeting->diag->error);
	if (err != -ENOENT)
		diag_report(meeting->diag, DIAG_WARNING, "the meeting file %s is refused: %s", path,
			    meeting->diag->error);
	return 0;
}

int meeting_pause(struct meeting *meeting, uint64_t start_time)
{
	uint64_t now = clock_get_monotonic();
	uint64_t interval = MIN(MAX(10 * MILLISECOND, (now - start_time) / 10), SECOND / 4);

	return meeting->wait_until(now + interval + meeting->expected_host_count * MILLISECOND / 2,
				   meeting->data);
}
