// SPDX-License-Identifier: MIT
/* Checks and indexes a capture, so that it is known to be whole before anything is printed. */
#include <fcntl.h>
#include <time.h>
#include <unistd.h>

#include "base/atomic_file.h"
#include "base/clock.h"
#include "base/input.h"
#include "base/number.h"
#include "capture/capture.h"

#define QUOTED_MAX 60
constexpr size_t SPOOL_BLOCK_SIZE = 64 << 10;
constexpr int SPOOL_GIB_MAX = 2;
constexpr size_t FIRST_READ_SIZE = 48 << 10;

/* Payloads stay in memory up to these sizes, of each and of all. Others are read from the file. */
constexpr size_t RESIDENT_PAYLOAD_MAX = 8 << 10;
constexpr size_t RESIDENT_TOTAL_MAX = 1 << 20;

struct loader {
	struct capture *capture;
	struct diag *diag;
	struct lines lines;
	struct line_position position; /* The current line in the file that is replayed. */
	struct buf scratch;
	struct buf joined;  /* A record that is spread over several lines. */
	bool spooling;	    /* The input cannot be read again in place, so its lines are copied. */
	struct buf pending; /* Copied lines that are not written yet. */
	off_t spool_start, spooled;
	bool is_copy; /* The input is a copy that was checked, and another may follow it. */
	struct stored_fact *fact;
	uint64_t records;
	size_t resident_size;
	bool ended;
};

#define fail_load(loader, format, ...) \
	diag_fail((loader)->diag, -EBADMSG, "%s" format, (loader)->capture->name, ##__VA_ARGS__)
#define fail_damaged(loader, reason) \
	fail_load(loader, ":%lu: damaged capture: %s", lines_get_number(&(loader)->lines), reason)

static int fail_truncated(struct loader *loader)
{
	return fail_load(
		loader,
		": the capture is truncated: its end record is missing; copy or capture it again");
}

/* From here on, the capture's facts are replayed from a scratch file. */
static int start_spooling(struct loader *loader)
{
	int fd = scratch_open(loader->diag);

	if (fd < 0)
		return fd;
	close(loader->capture->fd);
	loader->capture->fd = fd;
	loader->spooling = true;
	return 0;
}

static int flush_spool(struct loader *loader)
{
	int err = buf_flush(&loader->pending, loader->capture->fd);

	if (err)
		return diag_fail(loader->diag, err, "cannot keep a copy of %s in $TMPDIR: %s",
				 loader->capture->name, strerror(-err));
	return 0;
}

/* Blank lines follow a joined record, so that the copy numbers its lines as the input does. */
static int spool_line(struct loader *loader)
{
	struct buf *pending = &loader->pending;
	size_t start = pending->length;

	loader->position.offset = loader->spool_start + loader->spooled;
	buf_add(pending, loader->lines.text, loader->lines.length);
	buf_add_repeated(pending, '\n',
			 loader->lines.next.lines_before - loader->position.lines_before);
	loader->spooled += (off_t)(pending->length - start);
	if (loader->spooled > (off_t)SPOOL_GIB_MAX << 30)
		return fail_load(loader,
				 ": a capture from a pipe or an archive is limited to %d GiB",
				 SPOOL_GIB_MAX);
	return pending->length < SPOOL_BLOCK_SIZE ? 0 : flush_spool(loader);
}

static int read_line(struct loader *loader)
{
	int found = lines_next(&loader->lines);

	if (found == -E2BIG || loader->joined.length > CAPTURE_LINE_MAX)
		return fail_load(
			loader,
			":%lu: not a capture, or a damaged one: the line is longer than 1 MiB",
			lines_get_number(&loader->lines));
	if (found < 0 && !(loader->lines.file && loader->lines.file->error))
		return diag_fail(loader->diag, found, "cannot read %s: %s", loader->capture->name,
				 strerror(-found));
	return found;
}

static const char *skip_indent(const struct lines *lines)
{
	const char *text = lines->text;

	while (*text == ' ' || *text == '\t')
		text++;
	return text;
}

/* 'jq .' gives a record a line for each member and each brace. This makes them the current line. */
static int join_record(struct loader *loader)
{
	struct lines *lines = &loader->lines;
	size_t width = lines->length;
	int found = 1;

	buf_add_char(&loader->joined, '{');
	while (found > 0 && (lines->length != width || strcmp(skip_indent(lines), "}") != 0)) {
		found = read_line(loader);
		buf_add(&loader->joined, lines->text, found > 0 ? lines->length : 0);
	}
	buf_get_string(&loader->joined);
	if (found < 0 || loader->joined.failed)
		return found < 0 ? found : diag_no_memory(loader->diag);
	lines->text = loader->joined.data;
	lines->length = loader->joined.length;
	lines->position = loader->position;
	return 0;
}

/* Returns 1 for a line that is not blank, 0 at the end, or an error. */
static int read_nonblank_line(struct loader *loader)
{
	for (;;) {
		int err;

		loader->joined.length = 0;
		err = read_line(loader);
		if (err <= 0)
			return err;
		loader->position = loader->lines.position;
		err = strcmp(skip_indent(&loader->lines), "{") ? 0 : join_record(loader);
		if (!err && !loader->spooling && (loader->lines.utf16 || loader->joined.length))
			err = start_spooling(loader);
		if (!err && loader->spooling)
			err = spool_line(loader);
		if (err || !capture_line_is_blank(&loader->lines))
			return err ? err : 1;
	}
}

/* RFC 3339, since a tool that rewrites JSON may move the time to its own zone. */
bool capture_parse_time(const char *text, uint64_t *nanoseconds)
{
	struct tm parts = {}, zone = {};
	const char *rest = text ? strptime(text, "%Y-%m-%d", &parts) : nullptr;
	uint64_t fraction;
	time_t seconds;

	rest = rest && *rest ? strptime(rest + 1, "%H:%M:%S", &parts) : nullptr;
	fraction = rest ? number_scan_nanoseconds(&rest) : 0;
	rest = rest ? strptime(rest, "%z", &zone) : nullptr;
	if (!rest || *rest || parts.tm_year > 600)
		return false;
	seconds = timegm(&parts) - zone.tm_gmtoff;
	*nanoseconds = (uint64_t)seconds * SECOND + fraction;
	return seconds >= 0;
}

/* The header of a built capture has the kernel "none". */
static const char *parse_release(struct loader *loader, struct json_object *header,
				 const char *member)
{
	const char *text = capture_get_string(header, member);

	if (!text || !*text || !strcmp(text, "none"))
		return nullptr;
	return arena_string(&loader->capture->facts.arena,
			    capture_unescape(&loader->scratch, text));
}

static int check_header(struct loader *loader, struct json_object *header, int64_t format)
{
	const char *order = capture_get_string(header, "byte-order");

	if (format > CAPTURE_FORMAT_TYPED)
		return fail_load(
			loader,
			": the capture has format %lld and this rdmatool reads up to %d; use a newer rdmatool",
			(long long)format, CAPTURE_FORMAT_TYPED);
	if (format < 1 || !order || (strcmp(order, "little") != 0 && strcmp(order, "big") != 0) ||
	    !capture_parse_time(capture_get_string(header, "time"), &loader->capture->header.time))
		return fail_damaged(loader,
				    "its header lacks the format, the byte order or the time");
	if (strcmp(order, CAPTURE_BYTE_ORDER) != 0)
		return fail_load(
			loader,
			": the capture's byte order is %s-endian and this machine's is %s-endian; read it on a machine like its own",
			order, CAPTURE_BYTE_ORDER);
	loader->capture->header.tool = parse_release(loader, header, "tool");
	loader->capture->header.kernel = parse_release(loader, header, "kernel");
	loader->capture->header.built = json_object_object_get(header, "built");
	loader->capture->header.redacted =
		json_object_get_boolean(json_object_object_get(header, "redacted"));
	return 0;
}

/* Whether the line has a header somewhere, or is the start of one that the file's end cut off. */
static bool has_header(const struct lines *lines)
{
	const char *member = strstr(lines->text, CAPTURE_HEADER_MEMBER);

	return (member && member[strlen(CAPTURE_HEADER_MEMBER)] == ':') ||
	       (lines->ended && !strncmp(lines->text, "{" CAPTURE_HEADER_MEMBER, lines->length));
}

/* Skips text above a capture, such as a login banner or a Markdown fence. */
static int find_header(struct loader *loader)
{
	int found = read_nonblank_line(loader);

	if (!found)
		return fail_load(loader, ": this is empty, not a capture");
	for (int stray = 0; found > 0 && !has_header(&loader->lines); stray++)
		found = stray < CAPTURE_STRAY_LINES_MAX ? read_nonblank_line(loader) : 0;
	if (found)
		return found < 0 ? found : 0;
	return fail_load(
		loader,
		": this is not a capture: it has no capture's header in its first %d lines; make one with 'rdmatool capture FILE'",
		CAPTURE_STRAY_LINES_MAX);
}

static int fail_stray_text(struct loader *loader, const char *reason)
{
	const struct lines *lines = &loader->lines;

	return fail_load(loader, ":%lu: damaged capture: %s: '%.*s%s'", lines_get_number(lines),
			 reason, QUOTED_MAX, lines->text, lines->length > QUOTED_MAX ? "..." : "");
}

static int fail_bad_header(struct loader *loader, const char *reason)
{
	const struct lines *lines = &loader->lines;

	if (strchr(lines->text, '\r'))
		return fail_damaged(loader, "its lines end in CR alone; convert them to LF");
	if (*skip_indent(lines) != '{')
		return fail_stray_text(loader, "other text stands before the header, on its line");
	if (reason && lines->ended)
		return fail_truncated(loader);
	return fail_damaged(loader, reason ? reason : "its format is not a whole number");
}

static int read_header(struct loader *loader)
{
	const char *reason = nullptr;
	int err = find_header(loader);

	if (err)
		return err;
	AUTO_JSON struct json_object *header =
		capture_parse_line(loader->capture, &loader->lines, &reason);
	struct json_object *format = json_object_object_get(header, "rdmatool-capture");
	if (!json_object_is_type(format, json_type_int))
		return fail_bad_header(loader, reason);
	return check_header(loader, header, json_object_get_int64(format));
}

static int count_record(struct loader *loader)
{
	if (!loader->fact)
		return fail_damaged(loader, "the record belongs to no fact");
	loader->fact->records++;
	loader->fact->is_resident = false;
	loader->records++;
	return 0;
}

static int begin_fact(struct loader *loader, const char *key, size_t length)
{
	loader->fact =
		map_add(&loader->capture->facts, key, length, sizeof(*loader->fact), nullptr);
	if (!loader->fact || loader->scratch.failed)
		return diag_no_memory(loader->diag);
	*loader->fact = (struct stored_fact){ .position = loader->position };
	return count_record(loader);
}

static int index_plain_record(struct loader *loader, const struct plain_record *record)
{
	struct payload payload = record->payload;
	int err = record->key ? begin_fact(loader, record->key, record->key_length) :
				count_record(loader);

	if (err || !record->key || payload.length > RESIDENT_PAYLOAD_MAX ||
	    loader->resident_size + payload.length > RESIDENT_TOTAL_MAX)
		return err;
	loader->resident_size += payload.length;
	payload.bytes = arena_copy(&loader->capture->facts.arena, payload.bytes, payload.length);
	if (!payload.bytes)
		return diag_no_memory(loader->diag);
	loader->fact->payload = payload;
	loader->fact->is_resident = true;
	return 0;
}

static int index_record(struct loader *loader, struct json_object *record)
{
	static const char *const strings[] = { "fact", "text", "data",	 "missing",
					       "why",  "kind", "subject" };
	struct json_object *end = json_object_object_get(record, "end");
	const char *key = capture_get_string(record, "fact");

	for (size_t i = 0; i < ARRAY_SIZE(strings); i++)
		if (json_object_object_get_ex(record, strings[i], nullptr) &&
		    !capture_get_string(record, strings[i]))
			return fail_damaged(loader, "a member that must be a string is not");
	if (end) {
		loader->ended = true;
		if ((uint64_t)json_object_get_int64(end) == loader->records)
			return 0;
		return fail_load(
			loader,
			": damaged capture: it holds %llu records and its end record counts %llu",
			(unsigned long long)loader->records,
			(unsigned long long)(uint64_t)json_object_get_int64(end));
	}
	if (key) {
		key = capture_unescape(&loader->scratch, key);
		return begin_fact(loader, key, strlen(key));
	}
	if (!capture_get_string(record, "data") && !capture_get_string(record, "text") &&
	    !capture_get_string(record, "missing") && !json_object_object_get(record, "error"))
		return fail_damaged(loader, "the record is of no known kind");
	return count_record(loader);
}

static int fail_second_capture(struct loader *loader)
{
	return fail_load(loader, ":%lu: a second capture begins here; give each a file of its own",
			 lines_get_number(&loader->lines));
}

static int index_line(struct loader *loader)
{
	const char *reason = nullptr;
	struct plain_record plain;

	if (plain_record_scan(&loader->lines, &plain))
		return index_plain_record(loader, &plain);
	if (strstr(loader->lines.text, CAPTURE_HEADER_MEMBER ":"))
		return fail_second_capture(loader);
	AUTO_JSON struct json_object *record =
		capture_parse_line(loader->capture, &loader->lines, &reason);
	if (record)
		return index_record(loader, record);

	const char *end = strstr(loader->lines.text, "\"end\":");
	bool is_end = end && strchr(end, '}');
	int err = fail_stray_text(loader, reason);
	return is_end || read_nonblank_line(loader) ? err : fail_truncated(loader);
}

/* Text may follow the end record, such as "Connection closed", but no record may. */
static int check_trailer(struct loader *loader)
{
	int found;

	for (int stray = 0; (found = read_nonblank_line(loader)) > 0; stray++) {
		if (strstr(loader->lines.text, CAPTURE_HEADER_MEMBER ":"))
			return fail_second_capture(loader);
		if (*skip_indent(&loader->lines) == '{' || stray == CAPTURE_STRAY_LINES_MAX)
			return fail_stray_text(loader, "there is more after the end record");
	}
	return found;
}

static int index_file(struct loader *loader)
{
	int err = read_header(loader);

	while (!err && !loader->ended && (err = read_nonblank_line(loader)) > 0)
		err = index_line(loader);
	if (err)
		return err;
	if (!loader->ended)
		return fail_truncated(loader);
	return loader->is_copy ? 0 : check_trailer(loader);
}

/* The capture gets a duplicate of @fd, the file from which its facts will be replayed. */
static int run_loader(struct loader *loader, struct capture **capture, int fd, const char *name)
{
	unsigned long exhaustion_count = exhaustion_get_count();
	int own_fd = fcntl(fd, F_DUPFD_CLOEXEC, 0), err = own_fd < 0 ? -errno : 0;

	if (err)
		return diag_fail(loader->diag, err, "cannot open the capture %s: %s", name,
				 strerror(-err));
	loader->capture = capture_new(own_fd, name);
	if (!loader->capture)
		return diag_no_memory(loader->diag);
	loader->capture->name = arena_string(&loader->capture->facts.arena, name) ?: "";
	loader->lines.fd = fd;
	loader->lines.limit = CAPTURE_LINE_MAX;
	loader->lines.read_size = FIRST_READ_SIZE;
	err = index_file(loader);
	if (!err && loader->spooling)
		err = flush_spool(loader);
	err = exhaustion_check_since(exhaustion_count, loader->diag) ?: err;
	if (err)
		capture_free(loader->capture);
	else
		*capture = loader->capture;
	lines_free(&loader->lines);
	buf_free(&loader->scratch);
	buf_free(&loader->joined);
	buf_free(&loader->pending);
	return err;
}

int capture_load_open(struct capture **capture, int fd, const char *name, struct diag *diag)
{
	lseek(fd, 0, SEEK_SET);
	return run_loader(&(struct loader){ .diag = diag }, capture, fd, name);
}

int capture_load_stream(struct capture **capture, struct input_file *file,
			struct capture_copy *copy, struct diag *diag)
{
	struct loader loader = { .diag = diag, .lines = { .file = file }, .spooling = true };
	int err;

	copy->offset = loader.spool_start = lseek(copy->fd, 0, SEEK_END);
	err = run_loader(&loader, capture, copy->fd, file->name);
	if (err && ftruncate(copy->fd, copy->offset))
		diag_add_context(diag, "%s; its partial copy remains in $TMPDIR: %m", diag->error);
	return err;
}

int capture_load_copy(struct capture **capture, const struct capture_copy *copy, const char *name,
		      struct diag *diag)
{
	struct loader loader = { .diag = diag,
				 .lines = { .positioned = true, .next = { copy->offset } },
				 .is_copy = true };

	return run_loader(&loader, capture, copy->fd, name);
}
