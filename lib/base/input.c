// SPDX-License-Identifier: MIT
/* Decompresses one file, and unpacks it if it is an archive. */
#include "base/input.h"

#include <fcntl.h>
#include <sys/param.h>
#include <sys/stat.h>

#include "base/cleanup.h"
#include "base/gzip.h"
#include "base/libarchive.h"

constexpr int NESTING_DEPTH_MAX = 4;
constexpr size_t BLOCK_SIZE = 64 << 10;
constexpr size_t TAR_PADDING_MAX = 1 << 20;

/* A reader of libarchive, and the file that supplies its blocks. */
struct unpacker {
	struct input_file *source;
	struct archive *archive;
	int depth; /* The number of archives around @source. */
	char block[BLOCK_SIZE];
};

static int unpack_file(struct input_file *source, int depth);

int input_open(const char *path)
{
	return strcmp(path, "-") ? open(path, O_RDONLY | O_CLOEXEC) :
				   fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0);
}

static int fail_archive(struct input_walk *walk, struct archive *archive, const char *name)
{
	/* libarchive discards the block that it was decompressing. */
	const char *data_loss =
		walk->libarchive->filter_code(archive, 0) == ARCHIVE_FILTER_NONE ?
			"" :
			"; the last block before the damage may be lost, which xzcat or zstdcat can recover";

	return diag_fail(walk->diag, -EBADMSG, "cannot unpack %s: %s%s", name,
			 walk->libarchive->error_string(archive) ?: "it is truncated or damaged",
			 data_loss);
}

static ssize_t read_unbuffered(struct input_file *file, void *buffer, size_t size)
{
	struct input_walk *walk = file->walk;
	ssize_t length;

	if (file->error || file->ended)
		return file->error;
	if (file->gzip) {
		length = gzip_read(file->gzip, buffer, size);
		if (length < 0)
			file->error = (int)length;
	} else if (file->archive) {
		length = walk->libarchive->read_data(file->archive, buffer, size);
		/* A member may end before the failure of its source, but a whole stream cannot. */
		if (length < 0)
			file->error = file->source->error ?:
					      fail_archive(walk, file->archive, file->name);
		else if (!length && walk->libarchive->format(file->archive) == ARCHIVE_FORMAT_RAW)
			file->error = file->source->error;
	} else {
		length = TEMP_FAILURE_RETRY(read(file->fd, buffer, size));
		if (length < 0) {
			file->error = -errno;
			diag_set(walk->diag, false, "cannot read %s: %m", file->name);
		}
	}
	file->ended = !length;
	return file->error ?: length;
}

ssize_t input_read(struct input_file *file, void *buffer, size_t size)
{
	size_t length = MIN(size, file->peeked.length - file->peek_offset);

	if (!length)
		return read_unbuffered(file, buffer, size);
	memcpy(buffer, file->peeked.data + file->peek_offset, length);
	file->peek_offset += length;
	return (ssize_t)length;
}

const struct buf *input_peek(struct input_file *file, size_t size)
{
	struct buf *peeked = &file->peeked;

	while (peeked->length < size) {
		char *tail = buf_reserve(peeked, size - peeked->length);
		ssize_t length = tail ? read_unbuffered(file, tail, size - peeked->length) : 0;

		if (length <= 0)
			break;
		peeked->length += (size_t)length;
	}
	return peeked;
}

static int visit_file(struct input_file *file)
{
	struct input_walk *walk = file->walk;
	int result = walk->visit(file, walk->data);

	if (file->peeked.failed)
		result = diag_no_memory(walk->diag);
	buf_free(&file->peeked);
	walk->aborted = result && !file->error;
	return file->error ?: result;
}

static la_ssize_t supply_block(struct archive *archive, void *data, const void **block)
{
	struct unpacker *unpacker = data;
	ssize_t length = input_read(unpacker->source, unpacker->block, BLOCK_SIZE);

	*block = unpacker->block;
	/* After a failure libarchive would discard what it has, so the callers check source->error.
	 */
	return MAX(length, 0);
}

static bool is_skipped_member(const struct libarchive *library, struct archive_entry *entry,
			      const char *path)
{
	return library->entry_filetype(entry) != AE_IFREG || library->entry_hardlink(entry) ||
	       *basename(path) == '.';
}

static int unpack_member(struct unpacker *unpacker, struct archive_entry *entry)
{
	struct input_walk *walk = unpacker->source->walk;
	const char *path = walk->libarchive->entry_pathname(entry) ?: "?";
	struct input_file member = { .is_member = true,
				     .fd = -1,
				     .walk = walk,
				     .archive = unpacker->archive,
				     .source = unpacker->source };
	CLEANUP(buf_free) struct buf name = {};
	int err;

	if (is_skipped_member(walk->libarchive, entry, path))
		return 0;
	buf_printf(&name, "%s/%s", unpacker->source->name, path + (strncmp(path, "./", 2) ? 0 : 2));
	member.name = buf_get_string(&name);
	err = name.failed ? diag_no_memory(walk->diag) : unpack_file(&member, unpacker->depth + 1);
	/* A damaged member does not hide those after it, if the archive itself is readable. */
	return member.error ?: input_tolerate(walk, member.name, err);
}

static int unpack_entries(struct unpacker *unpacker)
{
	struct input_file *source = unpacker->source;
	struct input_walk *walk = source->walk;
	const struct libarchive *library = walk->libarchive;
	struct archive *archive = unpacker->archive;
	struct archive_entry *entry = nullptr;
	int status = library->read_open(archive, unpacker, nullptr, supply_block, nullptr), err = 0;

	if (status == ARCHIVE_OK)
		status = library->read_next_header(archive, &entry);
	if (status < ARCHIVE_WARN)
		return source->error ?: fail_archive(walk, archive, source->name);

	bool is_raw = library->format(archive) == ARCHIVE_FORMAT_RAW;
	/* A log that was truncated in place starts with NULs, as a tar file without members does.
	 */
	if (source->is_plain && library->filter_code(archive, 0) == ARCHIVE_FILTER_NONE &&
	    (is_raw || status == ARCHIVE_EOF) && !lseek(source->fd, 0, SEEK_SET)) {
		source->ended = false;
		source->peeked.length = source->peek_offset = 0;
		return visit_file(source);
	}
	if (is_raw || library->format(archive) == ARCHIVE_FORMAT_EMPTY)
		return visit_file(&(struct input_file){ .name = source->name,
							.is_member = source->is_member,
							.fd = -1,
							.walk = walk,
							.archive = is_raw ? archive : nullptr,
							.source = source,
							.error = is_raw ? 0 : source->error,
							.ended = !is_raw });
	if (status == ARCHIVE_EOF)
		return source->error ?:
				       diag_fail(
					       walk->diag, -EBADMSG,
					       "%s is an empty archive, or starts with a block of NUL bytes",
					       source->name);
	if (unpacker->depth == NESTING_DEPTH_MAX)
		return diag_fail(walk->diag, -EBADMSG, "%s: archives are nested more than %d deep",
				 source->name, NESTING_DEPTH_MAX);
	while (!err && (status == ARCHIVE_OK || status == ARCHIVE_WARN))
		if (!(err = unpack_member(unpacker, entry)))
			status = library->read_next_header(archive, &entry);
	if (err || status == ARCHIVE_EOF)
		return err ?: source->error;
	return source->error ?: fail_archive(walk, archive, source->name);
}

static int unpack_with_libarchive(struct input_file *source, int depth)
{
	const struct libarchive *library = source->walk->libarchive;
	struct unpacker *unpacker = malloc(sizeof(*unpacker));
	struct archive *archive = unpacker ? library->read_new() : nullptr;
	int err;

	if (!archive || library->read_support_filter_gzip(archive) ||
	    library->read_support_filter_xz(archive) ||
	    library->read_support_filter_zstd(archive) ||
	    library->read_support_filter_bzip2(archive) ||
	    library->read_support_format_tar(archive) ||
	    library->read_support_format_zip_streamable(archive) ||
	    library->read_support_format_empty(archive) ||
	    library->read_support_format_raw(archive)) {
		err = diag_no_memory(source->walk->diag);
	} else {
		unpacker->source = source;
		unpacker->archive = archive;
		unpacker->depth = depth;
		err = unpack_entries(unpacker);
	}
	library->read_free(archive);
	free(unpacker);
	return err;
}

static int unpack_gzip(struct input_file *source, int depth)
{
	struct input_file content = { .name = source->name,
				      .is_member = source->is_member,
				      .fd = -1,
				      .walk = source->walk,
				      .gzip = gzip_new(source) };
	char padding[1024];

	if (!content.gzip)
		return diag_no_memory(source->walk->diag);
	int err = unpack_with_libarchive(&content, depth);
	/* The CRC follows the padding at the end of a tar file, which libarchive does not read. */
	for (size_t total = 0; !err && !content.ended && total < TAR_PADDING_MAX;
	     total += sizeof(padding))
		if (input_read(&content, padding, sizeof(padding)) < 0)
			err = content.error;
	gzip_free(content.gzip);
	return err;
}

static int unpack_file(struct input_file *source, int depth)
{
	bool is_gzip = gzip_is_next(source);
	int err = source->peeked.failed ? diag_no_memory(source->walk->diag) :
		  is_gzip		? unpack_gzip(source, depth) :
					  unpack_with_libarchive(source, depth);

	buf_free(&source->peeked);
	return err;
}

static bool has_prefix(int fd, const char *prefix)
{
	char start[64];
	size_t length = MIN(strlen(prefix), sizeof(start));

	return pread(fd, start, length, 0) == (ssize_t)length && !memcmp(start, prefix, length);
}

int input_walk_fd(struct input_walk *walk, int fd, const char *path)
{
	bool is_stdin = !strcmp(path, "-");
	struct input_file file = { is_stdin ? "standard input" : path, .fd = fd, .walk = walk };
	struct libarchive library;
	struct stat status;
	int err;

	file.is_plain = !is_stdin && !fstat(fd, &status) && S_ISREG(status.st_mode);
	if (file.is_plain && walk->plain_prefix && has_prefix(fd, walk->plain_prefix))
		return visit_file(&file);
	walk->libarchive = &library;
	err = libarchive_load(&library, walk->diag) ?: unpack_file(&file, 0);
	walk->libarchive = nullptr;
	return err;
}

void input_report(struct input_walk *walk, const char *path, enum diag_severity severity)
{
	if (walk->report)
		walk->report(path, severity, walk->data);
	else
		diag_report_error(walk->diag, severity, "%s", walk->diag->error);
}

int input_tolerate(struct input_walk *walk, const char *path, int err)
{
	if (!err || walk->aborted || err == -ENOMEM || err == -ELIBACC)
		return err;
	input_report(walk, path, DIAG_INCOMPLETE);
	return 0;
}
