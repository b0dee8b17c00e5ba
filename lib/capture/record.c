// SPDX-License-Identifier: MIT
/* Writes a capture. */
#include <fcntl.h>
#include <sys/utsname.h>

#include "base/utf8.h"
#include "capture/capture.h"
#include "model/value.h"

#define PIECE_MAX (64 << 10)
#define SMALL_FACT 4096

struct recorder {
	struct capture *capture;
	struct line_position next;
	const char *key;    /* The current fact's key, until its first record is written. */
	struct buf pending; /* Bytes of the current fact that are not written yet. */
	struct buf line, text;
	int error;
};

/* Writes @record as a line and releases it. */
static void write_line(struct recorder *recorder, struct json_object *record)
{
	const char *line;

	/* json-c omits what it cannot allocate, and reports that only through errno. */
	errno = 0;
	line = json_object_to_json_string_ext(record, JSON_C_TO_STRING_NOSLASHESCAPE);
	if (!record || !line || errno == ENOMEM || recorder->text.failed ||
	    recorder->pending.failed)
		recorder->error = -ENOMEM;
	if (!recorder->error) {
		buf_add_string(&recorder->line, line);
		buf_add_char(&recorder->line, '\n');
		recorder->next.offset += (off_t)recorder->line.length;
		recorder->next.lines_before++;
		recorder->error = buf_flush(&recorder->line, recorder->capture->fd);
	}
	json_object_put(record);
}

static void add_member(struct recorder *recorder, struct json_object *record, const char *member,
		       struct json_object *value)
{
	if (record && value && !json_object_object_add(record, member, value))
		return;
	json_object_put(value);
	recorder->error = -ENOMEM;
}

static void add_escaped_member(struct recorder *recorder, struct json_object *record,
			       const char *member, const char *text)
{
	recorder->text.length = 0;
	capture_escape(&recorder->text, text);
	add_member(recorder, record, member,
		   json_object_new_string(buf_get_string(&recorder->text)));
}

static struct json_object *new_record(struct recorder *recorder)
{
	struct json_object *record = json_object_new_object();

	if (recorder->key)
		add_escaped_member(recorder, record, "fact", recorder->key);
	recorder->key = nullptr;
	return record;
}

static bool is_text(const char *bytes, size_t length)
{
	for (size_t at = 0; (at += utf8_count_printable(bytes + at, length - at)) < length; at++)
		if (bytes[at] != '\n' && bytes[at] != '\t')
			return false;
	return true;
}

static void flush_pending(struct recorder *recorder)
{
	struct buf *pending = &recorder->pending;
	struct json_object *record;

	if (!pending->length)
		return;
	/* capture_load() parses the line with the key, so that line must stay short. */
	if (recorder->key && pending->length > SMALL_FACT)
		write_line(recorder, new_record(recorder));
	record = new_record(recorder);
	if (is_text(pending->data, pending->length)) {
		add_member(recorder, record, "text",
			   json_object_new_string(buf_get_string(pending)));
	} else {
		recorder->text.length = 0;
		base64_encode(&recorder->text, pending->data, pending->length);
		add_member(recorder, record, "data",
			   json_object_new_string(buf_get_string(&recorder->text)));
	}
	write_line(recorder, record);
	pending->length = 0;
}

static int record_bytes(const void *bytes, size_t length, void *data)
{
	struct recorder *recorder = data;

	for (size_t at = 0; at < length; at += PIECE_MAX) {
		size_t piece = length - at < PIECE_MAX ? length - at : PIECE_MAX;

		if (recorder->pending.length + piece > PIECE_MAX)
			flush_pending(recorder);
		buf_add(&recorder->pending, (const char *)bytes + at, piece);
	}
	return recorder->error;
}

static void add_cause(struct recorder *recorder, struct json_object *record,
		      const struct error_cause *cause)
{
	add_escaped_member(recorder, record, "kind", error_kind_get_name(cause->kind));
	if (*cause->subject)
		add_escaped_member(recorder, record, "subject", cause->subject);
	if (cause->kind != ERROR_TIMEOUT)
		return;
	add_member(recorder, record, "timeout", json_object_new_uint64(cause->timeout));
	/* The format is the header's first member, and has one digit. */
	if (pwrite(recorder->capture->fd, &(char){ '0' + CAPTURE_FORMAT_TYPED }, 1,
		   strlen("{\"rdmatool-capture\":")) < 0)
		recorder->error = -errno;
}

static void record_diagnostic(enum diag_severity severity, const struct error_cause *cause,
			      const char *message, void *data)
{
	struct recorder *recorder = data;
	struct json_object *record;

	if (severity != DIAG_INCOMPLETE)
		return;
	flush_pending(recorder);
	record = new_record(recorder);
	add_escaped_member(recorder, record, "missing", message);
	add_cause(recorder, record, cause);
	write_line(recorder, record);
}

static void write_error(struct recorder *recorder, int err, const struct diag *diag)
{
	struct json_object *record = new_record(recorder);
	bool has_message = *diag->error && strcmp(diag->error, strerror(-err)) != 0;

	add_member(recorder, record, "error", json_object_new_int(-err));
	if (has_message || diag->cause.kind)
		add_cause(recorder, record, &diag->cause);
	if (has_message)
		add_escaped_member(recorder, record, "why", diag->error);
	write_line(recorder, record);
}

static int get_write_error(struct host *host)
{
	int err = host->capture->recorder->error;

	if (!err)
		return 0;
	return diag_fail(host->diag, err, "cannot write %s: %s", host->capture->name,
			 strerror(-err));
}

int record_fact(struct host *host, const char *key, produce_fn *produce, const void *argument)
{
	struct recorder *recorder = host->capture->recorder;
	struct diag_scope scope;
	struct stored_fact *fact;
	int err;

	fact = map_add(&host->capture->facts, key, strlen(key), sizeof(*fact), nullptr);
	if (!fact)
		return diag_no_memory(host->diag);
	fact->position = recorder->next;
	recorder->key = key;

	/* The caller gets the diagnostics when the fact is read back. */
	diag_enter(&scope, host->diag, record_diagnostic, recorder);
	host->producing = true;
	err = produce(host, argument, &(struct sink){ record_bytes, recorder });
	host->producing = false;
	if (err == -EMFILE || err == -ENFILE)
		exhaustion_record(err);

	flush_pending(recorder);
	if (err < 0)
		write_error(recorder, err, host->diag);
	else if (recorder->key)
		write_line(recorder, new_record(recorder));
	diag_discard(&scope);
	fact->records = recorder->next.lines_before - fact->position.lines_before;
	return host_get_fatal_error(host) ?: get_write_error(host);
}

/* A fact is recorded on its first read, and every read is served from the file. */
static int read_recorded(struct host *host, const char *key, produce_fn *produce,
			 const void *argument, const struct sink *sink)
{
	int err = capture_has(host, key) ? 0 : record_fact(host, key, produce, argument);

	return err ? host_set_fatal(host, err) : capture_replay(host, key, sink);
}

static void write_header(struct recorder *recorder, const struct capture_header *source)
{
	struct value time = { .type = TYPE_TIME, .number = source->time };
	struct json_object *header = json_object_new_object();
	CLEANUP(buf_free) struct buf text = {};

	value_format(&text, &time);
	add_member(
		recorder, header, "rdmatool-capture",
		json_object_new_int(source->redacted ? CAPTURE_FORMAT_TYPED : CAPTURE_FORMAT_BASE));
	add_escaped_member(recorder, header, "tool", source->tool);
	add_escaped_member(recorder, header, "kernel", source->kernel);
	add_escaped_member(recorder, header, "byte-order", CAPTURE_BYTE_ORDER);
	add_escaped_member(recorder, header, "time", buf_get_string(&text));
	if (source->built)
		add_member(recorder, header, "built", json_object_new_boolean(true));
	if (source->redacted)
		add_member(recorder, header, "redacted", json_object_new_boolean(true));
	write_line(recorder, header);
}

int record_start(struct host *host, int fd, const char *name)
{
	struct utsname system = {};
	struct capture_header header = { RDMATOOL_VERSION, system.release };

	uname(&system);
	return host_read_time(host, &header.time) ?: record_start_as(host, fd, name, &header);
}

int record_start_as(struct host *host, int fd, const char *name,
		    const struct capture_header *header)
{
	static const struct fact_store store = { .has = capture_has, .read = read_recorded };
	struct recorder *recorder;

	fd = fcntl(fd, F_DUPFD_CLOEXEC, 0);
	if (fd < 0)
		return host_fail_errno(host, -errno);
	host->capture = capture_new(fd, name);
	recorder = host->capture ? calloc(1, sizeof(*recorder)) : nullptr;
	if (!recorder)
		return diag_no_memory(host->diag);
	host->store = &store;
	host->time = header->time;
	host->capture->header = *header;
	host->capture->header.tool = arena_string(&host->capture->facts.arena, header->tool);
	host->capture->header.kernel = arena_string(&host->capture->facts.arena, header->kernel);
	host->capture->recorder = recorder;
	recorder->capture = host->capture;
	write_header(recorder, header);
	return get_write_error(host);
}

int record_finish(struct host *host, int err)
{
	struct recorder *recorder = host->capture ? host->capture->recorder : nullptr;

	if (recorder && !err) {
		struct json_object *end = json_object_new_object();

		add_member(recorder, end, "end",
			   json_object_new_int64((int64_t)recorder->next.lines_before - 1));
		write_line(recorder, end);
		err = get_write_error(host);
	}
	if (recorder) {
		buf_free(&recorder->pending);
		buf_free(&recorder->line);
		buf_free(&recorder->text);
		free(recorder);
	}
	capture_free(host->capture);
	host->capture = nullptr;
	host->store = nullptr;
	return err;
}
