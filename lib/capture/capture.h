/* SPDX-License-Identifier: MIT */
/* A capture: facts in a file, their index in memory. See docs/development/capture-format.md. */
#ifndef CAPTURE_CAPTURE_H
#define CAPTURE_CAPTURE_H

#include <json-c/json.h>

#include "base/cleanup.h"
#include "base/input.h"
#include "base/lines.h"
#include "base/map.h"
#include "capture/plain_record.h"
#include "host/host.h"

/*
 * A header has the lowest format whose readers give correct results. Readers of format 1 ignore the
 * kind of an error, so a capture has format 2 if it is redacted or has a timeout.
 */
#define CAPTURE_FORMAT_BASE 1
#define CAPTURE_FORMAT_TYPED 2
#define CAPTURE_LINE_MAX (1 << 20)
#define CAPTURE_DEPTH_MAX 8
#define CAPTURE_HEADER_MEMBER "\"rdmatool-capture\""
#define CAPTURE_STRAY_LINES_MAX 1000
#define CAPTURE_BYTE_ORDER (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__ ? "big" : "little")

DEFINE_POINTER_CLEANUP(struct json_object *, json_object_put)
#define AUTO_JSON CLEANUP(json_object_put_p)

struct capture_header {
	const char *tool, *kernel; /* Release strings, or null. */
	uint64_t time;
	bool built, redacted;
};

struct capture {
	int fd;
	const char *name; /* For messages. */
	struct capture_header header;
	struct map facts; /* From a key to its struct stored_fact. */
	struct json_tokener *tokener;
	struct recorder *recorder; /* Only while the capture is being written. */
};

struct stored_fact {
	struct line_position position; /* The position of the first record. */
	unsigned long records;
	/* A copy of its only record's payload, if @is_resident. The first read decodes it in place.
	 */
	struct payload payload;
	bool is_resident;
};

/* Makes @host replay the capture at @path, which is loaded on first use. */
[[nodiscard]] int host_use_capture(struct host *host, const char *path);

/*
 * Between these two, each fact that is read from the host is recorded in @fd, an empty file that is
 * open for reading and writing. @fd and @name are borrowed. Call record_finish() even if the start
 * fails; it writes the end record if @err is 0, and returns the result.
 */
[[nodiscard]] int record_start(struct host *host, int fd, const char *name);
[[nodiscard]] int record_finish(struct host *host, int err);

/* Like record_start(), for a capture whose facts were read elsewhere. */
[[nodiscard]] int record_start_as(struct host *host, int fd, const char *name,
				  const struct capture_header *header);

/* Fails only if the capture cannot be written: the producer's own error is recorded. */
[[nodiscard]] int record_fact(struct host *host, const char *key, produce_fn *produce,
			      const void *argument);

/* An empty index over @fd, which it then owns. @name is borrowed. */
struct capture *capture_new(int fd, const char *name);
void capture_free(struct capture *capture);

/*
 * Checks the whole capture's structure and indexes it. @path may be "-" for standard input, and may
 * be compressed or an archive that holds one capture.
 */
[[nodiscard]] int capture_load(struct capture **capture, const char *path, struct diag *diag);

/* As capture_load(), for an open regular file that is not compressed. @fd stays the caller's. */
[[nodiscard]] int capture_load_open(struct capture **capture, int fd, const char *name,
				    struct diag *diag);

/* Where a capture that cannot be read again in place was copied to, in a scratch file. */
struct capture_copy {
	int fd;
	off_t offset;
};

/* As capture_load(), for a stream, which is appended to @copy->fd. Sets @copy->offset. */
[[nodiscard]] int capture_load_stream(struct capture **capture, struct input_file *file,
				      struct capture_copy *copy, struct diag *diag);
[[nodiscard]] int capture_load_copy(struct capture **capture, const struct capture_copy *copy,
				    const char *name, struct diag *diag);

/* Whether a capture's header starts a line near the start of @file. It consumes nothing. */
bool capture_is_in(struct input_file *file);

/* Parses the time of a header. @text may be nullptr. */
bool capture_parse_time(const char *text, uint64_t *nanoseconds);

struct stored_fact *capture_find(const struct capture *capture, const char *key);
bool capture_has(const struct host *host, const char *key);

/* Derives @cause from the @message of a record that has no kind. @err is 0 for "missing". */
typedef void classify_fn(struct error_cause *cause, int err, const char *message);

/* Repeats the output of the fact's producer. @sink may read other facts. @classify is optional. */
[[nodiscard]] int capture_replay_records(struct host *host, const char *key,
					 const struct sink *sink, classify_fn *classify);

static inline int capture_replay(struct host *host, const char *key, const struct sink *sink)
{
	return capture_replay_records(host, key, sink, nullptr);
}

/* The line as a JSON object, which the caller releases, or NULL and the reason. */
struct json_object *capture_parse_line(struct capture *capture, const struct lines *lines,
				       const char **reason);

bool capture_line_is_blank(const struct lines *lines);

/* The member if it is a string, else NULL. */
const char *capture_get_string(struct json_object *record, const char *member);

/* RFC 4648 base64, padded and on one line. Both append. Bad text gives -EINVAL. */
void base64_encode(struct buf *out, const void *bytes, size_t length);
int base64_decode(struct buf *out, const char *text, size_t length);

/* Keys and messages may hold any byte, and JSON cannot, so those are written as %XX. */
void capture_escape(struct buf *out, const char *text);
const char *capture_unescape(struct buf *out, const char *text);

#endif
