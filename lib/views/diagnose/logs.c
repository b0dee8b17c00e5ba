// SPDX-License-Identifier: MIT
/* Reads the logs, and turns the errors that explain finds in them into symptoms. */
#include <signal.h>

#include "listing/hosts/host_list.h"
#include "views/diagnose/log_ends.h"
#include "views/diagnose/log_kinds.h"
#include "views/explain/explain.h"

static int read_line(const char *text, const char *file, uint64_t line, void *data)
{
	struct diagnose_logs *logs = data;

	log_contexts_add_line(&logs->contexts, text, file, logs->set.file_count - 1, line);
	if (logs->contexts.items.failed)
		return diag_no_memory(logs->set.diag);
	return read_monitor_line(logs, text, file, line);
}

int diagnose_read_paths(struct host *host, const char *const *paths, size_t count,
			struct diagnose_logs **ret_logs)
{
	struct diagnose_logs *logs = *ret_logs = calloc(1, sizeof(*logs));

	if (!logs)
		return diag_no_memory(host->diag);
	logs->set = (struct log_set){ .diag = host->diag, .visit_line = read_line, .data = logs };
	logs->missing_count = host->diag->missing;
	return host_list_add_inputs(host, paths, count, log_set_read_file, &logs->set) ?:
		       log_set_finish(&logs->set);
}

void diagnose_logs_free(struct diagnose_logs *logs)
{
	log_set_free(&logs->set);
	buf_free(&logs->contexts.items);
	map_free(&logs->contexts.devices);
	buf_free(&logs->events);
	arena_free(&logs->arena);
	free(logs);
}

static struct evidence_item get_origin(const struct log_entry *entry)
{
	return (struct evidence_item){ .file = entry->file,
				       entry->record.line,
				       entry->record.time };
}

static void add_error(struct diagnose *diagnose, const struct located_entry *located,
		      enum confidence confidence)
{
	const struct log_entry *entry = located->entry;
	const struct log_record *record = &entry->record;
	struct log_class class = classify_log_error(record);
	const struct explanation *explanation = find_explanation(record);
	struct symptom symptom = {
		get_origin(entry),
		entry->consequence ? SYMPTOM_CONSEQUENCE : class.kind,
		entry->consequence ? CONFIDENCE_POSSIBLE : confidence,
		.past = true,
		.cause_code = class.code,
		.ends = located->ends,
	};

	if (symptom.kind == SYMPTOM_CONSEQUENCE)
		symptom.confidence = CONFIDENCE_POSSIBLE;
	symptom.item.finding = (struct finding){
		FINDING_LOG_MESSAGE,
		located->local,
		EVIDENCE({ "message", value_from_text(record->message) },
			 { "repeats", value_if(entry->count > 1, value_from_number(entry->count)) },
			 { "job-rank", value_if(log_has(record, LOG_RANK),
						value_from_number(record->numbers[LOG_RANK])) },
			 { "meaning", value_from_text(explanation->meaning) },
			 { "next", value_from_text(explanation->command) }),
		located->peer,
	};
	diagnosis_add_symptom(&diagnose->diagnosis, symptom);
}

/* A launcher also reports the ranks that abort on an RDMA error, and those that it ends itself. */
static void add_exit(struct diagnose *diagnose, const struct located_entry *located,
		     bool has_errors)
{
	const struct log_record *record = &located->entry->record;
	uint32_t signal = record->numbers[LOG_SIGNAL];
	struct condition condition = { get_origin(located->entry),
				       SYMPTOM_NO_DELIVERY | SYMPTOM_REJECTED | SYMPTOM_CONSEQUENCE,
				       CONFIDENCE_LIKELY,
				       record->from_kernel ? CONFIDENCE_POSSIBLE :
							     CONFIDENCE_LIKELY };

	if (!located->local.host || signal == SIGTERM || signal == SIGINT ||
	    (has_errors && (signal == SIGABRT || !signal)))
		return;
	condition.item.finding = (struct finding){
		FINDING_PROCESS_EXITED,
		suspect_from_process(located->local.host, located->local.pid),
		EVIDENCE({ "job-rank", value_if(log_has(record, LOG_RANK),
						value_from_number(record->numbers[LOG_RANK])) },
			 { "signal", value_if(signal, value_from_number(signal)) })
	};
	diagnosis_mark_usage(&diagnose->diagnosis, condition.item.finding.suspect, USAGE_USED);
	diagnosis_add_condition(&diagnose->diagnosis, condition);
}

static bool has_error_on_host(const struct located_entry *all, size_t count,
			      const struct topology_host *host)
{
	for (size_t i = 0; i < count; i++)
		if (log_is_error(&all[i].entry->record) && !all[i].entry->consequence &&
		    classify_log_error(&all[i].entry->record).kind != SYMPTOM_CONSEQUENCE &&
		    (!host || all[i].local.host == host))
			return true;
	return false;
}

/* Whether the NVMe controller of @entry connected again later in the same file. */
static bool has_recovered(const struct log_entry *entry, const struct log_set *set)
{
	const char *controller = entry->record.texts[LOG_CONTROLLER];

	for (size_t i = LOG_ENTRY_COUNT(set);
	     *controller && i-- && !log_is_error(&LOG_ENTRIES(set)[i].record);) {
		const struct log_entry *other = &LOG_ENTRIES(set)[i];

		if (other->record.kind == LOG_KIND_RECONNECTED &&
		    other->file_index == entry->file_index &&
		    other->record.line > entry->record.line && other->count >= entry->count &&
		    !strcmp(other->record.texts[LOG_CONTROLLER], controller))
			return true;
	}
	return false;
}

static void add_entries(struct diagnose *diagnose, struct located_entry *all, size_t count)
{
	bool has_exit = false;

	for (struct located_entry *located = all; located < all + count; located++) {
		const struct log_record *record = &located->entry->record;
		enum finding_code event = get_event_code(record);

		if (event && located->local.device) {
			diagnose_add_event(diagnose, event, located->local, nullptr,
					   get_origin(located->entry));
			if (!record->from_kernel && log_is_error(record))
				add_error(diagnose, located, CONFIDENCE_POSSIBLE);
		} else if (record->kind == LOG_KIND_PROCESS_EXIT) {
			if (!MOVE(has_exit, true) &&
			    !has_error_on_host(all, count, located->local.host))
				add_exit(diagnose, located, has_error_on_host(all, count, nullptr));
		} else if (log_is_error(record)) {
			add_error(diagnose, located,
				  event || record->kind == LOG_KIND_OTHER ||
						  has_recovered(located->entry,
								&diagnose->logs->set) ?
					  CONFIDENCE_POSSIBLE :
					  CONFIDENCE_LIKELY);
		}
	}
}

int evaluate_logs(struct diagnose *diagnose)
{
	const struct log_set *set = diagnose->logs ? &diagnose->logs->set : nullptr;
	CLEANUP(buf_free) struct buf entries = {};

	if (!set || !set->file_count) {
		diagnosis_add_gap(&diagnose->diagnosis, FINDING_GAP_LOGS, nullptr);
		return 0;
	}
	diagnose_name_uncaptured_hosts(diagnose);
	locate_entries(diagnose, &entries);
	if (entries.failed)
		return diag_no_memory(diagnose->listing->diag);
	if (entries.length)
		add_entries(diagnose, BUF_ITEMS(&entries, struct located_entry),
			    BUF_COUNT(&entries, struct located_entry));
	return 0;
}
