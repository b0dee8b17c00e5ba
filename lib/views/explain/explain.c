// SPDX-License-Identifier: MIT
/* The RDMA errors in logs, each once, with what it means. */
#include "views/explain/explain.h"

#include "base/cleanup.h"
#include "base/suggest.h"
#include "capture/capture.h"
#include "listing/hosts/host_list.h"
#include "views/explain/paths.h"
#include "views/views.h"

/* A directory may have the captures beside the logs. */
static int read_log(struct input_file *file, void *set)
{
	return capture_is_in(file) ? 0 : log_set_read_file(file, set);
}

static int read_logs(struct log_set *set, const struct explain_paths *paths)
{
	struct input_walk walk = { read_log, set, set->diag };
	unsigned long missing_before = set->diag->missing;
	int err = input_walk_paths(&walk, paths->paths, paths->count) ?: log_set_finish(set);
	bool is_partial = set->diag->missing > missing_before;

	if (err || log_set_get_first_error(set))
		return err;
	if (!set->file_count)
		return diag_fail(set->diag, -ENOENT, "no log was read%s",
				 is_partial ? "" : "; captures are read with --from");
	if (is_partial) {
		diag_report(set->diag, DIAG_WARNING,
			    "the readable part has no RDMA error, but the rest may have one");
		return 0;
	}
	diag_report(set->diag, DIAG_WARNING, "%s no RDMA error of a known form%s%s",
		    set->file_count > 1					  ? "the logs hold" :
		    arena_printf(&set->file_names, "%s holds", set->file) ?:
									    "",
		    set->hint ? "; " : "", set->hint ?: "");
	return 0;
}

static int parse_status(struct log_set *set, const char *text)
{
	struct log_entry entry = { log_record_init(LOG_KIND_COMPLETION) };
	struct suggestion suggestion = { .typed = text };
	uint32_t status;

	if (!log_parse_status(text, &status)) {
		for (const struct name *name = wc_statuses; name->name; name++)
			suggest_offer(&suggestion, name->name);
		return diag_usage(
			set->diag, "'%s' is not the status of a work completion%s", text,
			suggest_get_hint(&suggestion,
					 "; those are 0 to 23, or names such as RETRY_EXC_ERR"));
	}
	log_set(&entry.record, LOG_STATUS, status);
	entry.consequence = status == WC_FLUSHED;
	buf_add(&set->entries, &entry, sizeof(entry));
	return set->entries.failed ? diag_no_memory(set->diag) : 0;
}

static void free_errors(struct explained_errors *errors)
{
	buf_free(&errors->rows);
	arena_free(&errors->arena);
}

static int list_errors(struct listing *listing)
{
	const char *status = listing_get_argument(listing, EXPLAIN_STATUS);
	const struct explain_paths *paths = listing->results.explain_paths;
	CLEANUP(log_set_free) struct log_set set = { .diag = listing->diag };
	CLEANUP(free_errors) struct explained_errors errors = {};
	int err;

	if (!paths && !status)
		return diag_usage(listing->diag,
				  "'explain' reads a log, not a host; use 'rdmatool explain'");
	err = status ? parse_status(&set, status) : read_logs(&set, paths);
	for (size_t i = 0; i < LOG_ENTRY_COUNT(&set) && log_is_error(&LOG_ENTRIES(&set)[i].record);
	     i++)
		buf_add(&errors.rows, &(struct explained_error){ &LOG_ENTRIES(&set)[i] },
			sizeof(struct explained_error));
	if (!err && errors.rows.failed)
		err = diag_no_memory(listing->diag);
	if (!err && !status && ERROR_COUNT(&errors) &&
	    (listing->hosts->several || host_is_replay(listing->host)))
		err = explain_from_captures(listing, &errors);
	for (size_t i = 0; !err && i < ERROR_COUNT(&errors); i++) {
		listing->row.item = &ERROR_ROWS(&errors)[i];
		err = listing_emit(listing);
	}
	return err;
}

const struct object explain_object = {
	.name = "explain",
	.help = "The RDMA errors in a job's log or the kernel's, and what they mean",
	.fields = explain_fields,
	.list = list_errors,
	PARAMETERS({ EXPLAIN_STATUS }),
	.host_independent = true,
};
