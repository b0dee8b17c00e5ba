// SPDX-License-Identifier: MIT
/* Replays each fact of a capture through its rule, and records the result in a new capture. */
#include <stdlib.h>

#include "capture/host_name.h"
#include "capture/upgrade.h"
#include "redact/internal.h"
#include "source/proc/pid_reuse.h"
#include "source/uverbs/devx_fact.h"

struct redaction {
	struct host *original;
	struct pseudonym_map *map;
	unsigned long unknown; /* How many facts were unknown, or had a line that was. */
	const char *first_unknown;

	/* The current fact. */
	const char *key;
	const struct fact_type *rule;
	const struct sink *sink;
	struct diag_scope scope;
	struct buf input, output, scratch;
};

struct ordered_fact {
	const char *key;
	off_t order;
};

static void count_unknown(struct redaction *redaction)
{
	if (!redaction->unknown++)
		redaction->first_unknown = redaction->key;
}

static bool redact_line(struct redaction *redaction, const char *line)
{
	struct buf *pattern = &redaction->scratch;

	for (const char *next = redaction->rule->lines; *next; next += *next == '\n') {
		pattern->length = 0;
		buf_add(pattern, next, strcspn(next, "\n"));
		next += strcspn(next, "\n");
		if (pattern_rewrite(redaction->map, buf_get_string(pattern), line,
				    &redaction->output))
			return true;
	}
	return !*line;
}

static int redact_lines(struct redaction *redaction)
{
	const char *end = strstr(redaction->key, "folder /") ? "/" : "\n";
	char *rest = redaction->input.data;
	bool unknown = false;

	while (rest && *rest) {
		if (!redact_line(redaction, strsep(&rest, end)))
			unknown = true;
		else if (rest)
			buf_add_string(&redaction->output, end);
	}
	if (!unknown || redaction->rule->form == FORM_SOME_LINES)
		return 0;
	count_unknown(redaction);
	/* An empty file or list would be a false statement about the host. */
	if (redaction->output.length)
		return 0;
	return diag_fail_as(redaction->original->diag, -ENODATA, ERROR_NOT_CAPTURED,
			    "it was not captured in redacted form");
}

static void redact_path(const struct pseudonym_map *map, struct ib_uverbs_qp_dest *path)
{
	pseudonymize_gid(map, path->dgid);
	path->dlid = (uint16_t)pseudonymize_lid(map, path->dlid);
}

static void redact_reply(const struct pseudonym_map *map, struct qp_reply *reply)
{
	qp_reply_blank(reply, QP_ALL_BUT(QP_QKEY));
	REPLY_MARKS(reply) |= REPLY_NO_QKEY;
	redact_path(map, &reply->response.dest);
	redact_path(map, &reply->response.alt_dest);
}

static int redact_replies(struct redaction *redaction)
{
	const struct buf *input = &redaction->input;

	if (input->length % sizeof(struct qp_reply))
		return diag_fail(redaction->original->diag, -EBADMSG,
				 "it ends in the middle of a reply");
	for (size_t i = 0; i < BUF_COUNT(input, struct qp_reply); i++) {
		struct qp_reply reply = BUF_ITEMS(input, struct qp_reply)[i];

		redact_reply(redaction->map, &reply);
		buf_add(&redaction->output, &reply, sizeof(reply));
	}
	return 0;
}

static int redact_devx_qps(struct redaction *redaction)
{
	struct buf *input = &redaction->input;
	size_t offset = 0;

	for (struct devx_file *file; (file = devx_fact_next(input, &offset));) {
		struct devx_qp *qps = devx_file_get_qps(file);

		for (uint32_t i = 0; i < file->qp_count; i++) {
			redact_reply(redaction->map, &qps[i].reply);
			memset(qps[i].context, 0, sizeof(qps[i].context));
		}
	}
	if (offset != input->length)
		return diag_fail(redaction->original->diag, -EBADMSG,
				 "it ends in the middle of a record");
	buf_add(&redaction->output, input->data, input->length);
	return 0;
}

static int redact_whole(struct redaction *redaction)
{
	switch (redaction->rule->form) {
	case FORM_QP_REPLIES:
		return redact_replies(redaction);
	case FORM_DEVX_QPS:
		return redact_devx_qps(redaction);
	case FORM_STAT:
		stat_add_used_columns(&redaction->output, buf_get_string(&redaction->input));
		buf_add_char(&redaction->output, '\n');
		return 0;
	default:
		buf_get_string(&redaction->input);
		return redact_lines(redaction);
	}
}

/* A malformed fact cannot be redacted, and must not be recorded as the fact's own error. */
static int check_malformed(struct redaction *redaction, int err)
{
	struct host *original = redaction->original;

	if (err != -EBADMSG)
		return err;
	return host_set_fatal(original,
			      diag_wrap(original->diag, err, "%s: damaged capture: '%s': %s",
					original->capture->name, redaction->key,
					original->diag->error));
}

static int handle_piece(const void *bytes, size_t length, void *data)
{
	struct redaction *redaction = data;

	if (redaction->rule->form == FORM_NETLINK)
		return check_malformed(redaction,
				       redact_messages(redaction->map, bytes, length,
						       redaction->sink, redaction->original->diag));
	buf_add(&redaction->input, bytes, length);
	return 0;
}

static void pseudonymize_io_target(struct pseudonym_map *map, const char *target, struct buf *out)
{
	static const char *const patterns[] = {
		"device <device>",
		"process <number>",
		"netdev <name>",
		"PCI function <pci>",
		"file <path>",
		"<rtnetlink|generic netlink|the kernel's RDMA core|the user database|libibverbs>",
	};

	for (size_t i = 0; i < ARRAY_SIZE(patterns); i++)
		if (pattern_rewrite(map, patterns[i], target, out))
			return;
	pseudonymize_label(map, "target", target, out);
}

/* A redacted failure has no message: the replay formats one from the cause. */
static struct error_cause redact_cause(struct redaction *redaction, const struct error_cause *cause)
{
	struct buf *subject = &redaction->scratch;
	struct error_cause redacted;

	subject->length = 0;
	if (cause->kind == ERROR_TIMEOUT)
		pseudonymize_io_target(redaction->map, cause->subject, subject);
	else if (cause->kind >= ERROR_ROW_TOO_LARGE)
		pattern_rewrite(redaction->map, "<device>", cause->subject, subject);
	error_cause_set(&redacted, cause->kind, buf_get_string(subject));
	redacted.timeout = cause->timeout;
	return redacted;
}

static void record_diagnostic(enum diag_severity severity, const struct error_cause *cause,
			      const char *message, void *data)
{
	struct redaction *redaction = data;
	struct error_cause redacted = redact_cause(redaction, cause);

	diag_report_cause(&redaction->scope.outer, severity, &redacted, "%s", "");
}

static int produce_redacted(struct host *copy, const void *argument, const struct sink *sink)
{
	struct redaction *redaction = (struct redaction *)argument;
	struct diag *diag = copy->diag;
	int err;

	redaction->sink = sink;
	redaction->input.length = redaction->output.length = 0;
	diag_enter(&redaction->scope, diag, record_diagnostic, redaction);
	err = capture_replay_upgraded(redaction->original, redaction->key,
				      &(struct sink){ handle_piece, redaction });
	diag_leave(&redaction->scope);
	if (!err && redaction->rule->form != FORM_NETLINK)
		err = check_malformed(redaction, redact_whole(redaction)) ?:
			      sink->write(redaction->output.data, redaction->output.length,
					  sink->data);
	if (err) {
		diag->cause = redact_cause(redaction, &diag->cause);
		*diag->error = '\0';
	}
	return err;
}

static int compare_order(const void *a, const void *b)
{
	return COMPARE(((const struct ordered_fact *)a)->order,
		       ((const struct ordered_fact *)b)->order);
}

/* The host's name comes first, for capture_peek_host_name(). */
static off_t get_fact_order(const char *key, const struct stored_fact *fact)
{
	return strcmp(key, "file " HOST_NAME_PATH) ? fact->position.offset : -1;
}

static void order_facts(const struct capture *capture, struct buf *facts, struct arena *keys)
{
	const struct stored_fact *fact;

	for (size_t cursor = 0; (fact = map_next(&capture->facts, &cursor));) {
		size_t length;
		const char *key = map_current_key(&capture->facts, cursor, &length);

		key = arena_copy(keys, key, length);
		if (key)
			buf_add(facts, &(struct ordered_fact){ key, get_fact_order(key, fact) },
				sizeof(struct ordered_fact));
	}
	if (facts->length)
		qsort(facts->data, BUF_COUNT(facts, struct ordered_fact),
		      sizeof(struct ordered_fact), compare_order);
}

static int copy_facts(struct redaction *redaction, struct host *copy, const struct buf *facts)
{
	CLEANUP(buf_free) struct buf key = {};
	int err = 0;

	for (size_t i = 0; !err && i < BUF_COUNT(facts, struct ordered_fact); i++) {
		redaction->key = BUF_ITEMS(facts, struct ordered_fact)[i].key;
		key.length = 0;
		redaction->rule = fact_rule_find(redaction->map, redaction->key, &key);
		if (!redaction->rule)
			count_unknown(redaction);
		else if (redaction->rule->form != FORM_DROPPED)
			err = record_fact(copy, buf_get_string(&key), produce_redacted, redaction);
		err = host_get_fatal_error(redaction->original) ?: err;
	}
	return err;
}

static const char *redact_release(struct redaction *redaction, const char *text,
				  struct arena *arena)
{
	redaction->scratch.length = 0;
	pseudonymize_release(redaction->map, text ? text : "", &redaction->scratch);
	return arena_string(arena, buf_get_string(&redaction->scratch)) ?: "";
}

int redact_capture(struct host *original, struct pseudonym_map *map, int fd, const char *name)
{
	const struct capture *capture = original->capture;
	struct redaction redaction = { original, map };
	unsigned long exhaustion_count = exhaustion_get_count();
	struct host copy = { .diag = original->diag };
	CLEANUP(arena_free) struct arena arena = {};
	CLEANUP(buf_free) struct buf facts = {};
	struct capture_header header = {
		.tool = redact_release(&redaction, capture->header.tool, &arena),
		.kernel = redact_release(&redaction, capture->header.kernel, &arena),
		.time = capture->header.time,
		.built = capture->header.built,
		.redacted = true,
	};
	int err = record_start_as(&copy, fd, name, &header);

	order_facts(capture, &facts, &arena);
	if (!err)
		err = copy_facts(&redaction, &copy, &facts);
	err = record_finish(&copy, exhaustion_check_since(exhaustion_count, copy.diag) ?: err);
	if (!err && redaction.unknown)
		diag_report(
			copy.diag, DIAG_WARNING,
			"left out all or part of %lu fact%s that this rdmatool cannot redact, such as '%s'",
			redaction.unknown, redaction.unknown == 1 ? "" : "s",
			redaction.first_unknown);
	buf_free(&redaction.input);
	buf_free(&redaction.output);
	buf_free(&redaction.scratch);
	return err;
}
