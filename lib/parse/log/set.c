// SPDX-License-Identifier: MIT
#include "parse/log/set.h"

#include <sys/param.h>

#include "base/clock.h"
#include "parse/log/read.h"

constexpr size_t LINE_PIECE_MAX = 1 << 20;
constexpr uint64_t HINT_LINES_MAX = 1000; /* How many lines of a file may identify its program. */

/* Two records with times are related only within this interval. */
constexpr uint64_t RELATED_INTERVAL = 600 * SECOND;

/* clang-format off */
#define NCCL_LOGS_ERRORS "NCCL's log level already includes its errors, so examine the other ranks' logs and the kernel's"

/* The first row whose mark is in a log applies. */
static const struct {
	const char *mark, *hint;
} hints[] = {
	{ "NCCL INFO", NCCL_LOGS_ERRORS },
	{ "NCCL WARN", NCCL_LOGS_ERRORS },
	{ "NCCL", "NCCL logs its errors only with NCCL_DEBUG=WARN" },
	{ "NVSHMEM", "NVSHMEM logs more with NVSHMEM_DEBUG=INFO" },
	{ " UCX ", "UCX logs the errors that it handles only with UCX_LOG_LEVEL=diag" },
	{ "libfabric", "libfabric logs its errors only with FI_LOG_LEVEL=warn" },
	{ "fi_pingpong", "libfabric logs its errors only with FI_LOG_LEVEL=warn" },
	{ "mpirun", "MPI's transports log more with UCX_LOG_LEVEL=diag or FI_LOG_LEVEL=warn" },
	{ "nvme-fabrics", "NVMe's errors are in the kernel's log: 'dmesg | rdmatool explain'" },
	{ "Linux version ", "the kernel does not log most errors of programs, so examine the job's log" },
	{ " kernel: ", "the kernel does not log most errors of programs, so examine the job's log" },
};
/* clang-format on */

static void find_hint(struct log_set *set, const char *text)
{
	for (size_t i = 0; i < ARRAY_SIZE(hints) && set->hint != hints[i].hint; i++) {
		if (strstr(text, hints[i].mark)) {
			set->hint = hints[i].hint;
			return;
		}
	}
}

static bool is_flush(const struct log_record *record)
{
	return record->numbers[LOG_STATUS] == WC_FLUSHED;
}

/* Whether the values of such a record leave open what went wrong. */
static bool needs_words(const struct log_record *record)
{
	return record->kind == LOG_KIND_OTHER || record->kind == LOG_KIND_DEVICE ||
	       record->kind == LOG_KIND_CONFIG || record->kind == LOG_KIND_PROVIDER;
}

/* Equal keys make a repeat. One failed QP flushes all its requests, whatever their kind. */
static void build_key(struct buf *key, struct log_record record, size_t file_index)
{
	if (is_flush(&record)) {
		record.texts[LOG_OPCODE] = "";
		record.numbers[LOG_VENDOR_ERROR] = 0;
	}
	if (record.kind == LOG_KIND_HEALTH) {
		record.known &= ~(1U << LOG_PID);
		record.numbers[LOG_PID] = 0;
	}
	key->length = 0;
	buf_add(key, &file_index, sizeof(file_index));
	buf_add_char(key, (char)record.kind);
	buf_add(key, &record.known, sizeof(record.known));
	for (int i = 0; i < LOG_NUMBERS; i++)
		if (log_has(&record, i))
			buf_add(key, &record.numbers[i], sizeof(*record.numbers));
	for (int i = 0; i < LOG_TEXTS; i++)
		buf_add(key, record.texts[i], strlen(record.texts[i]) + 1);
	/* Only letters that are no hex digits, since pointers and counts differ between repeats. */
	for (const char *at = record.message; needs_words(&record) && *at; at++)
		if (*at > 'f' && *at <= 'z')
			buf_add_char(key, *at);
}

static const char *copy_text(struct arena *arena, const char *text)
{
	return *text ? arena_string(arena, text) ?: "" : "";
}

static int add_entry(struct log_set *set, struct log_entry entry)
{
	struct arena *arena = &set->indexes.arena;
	struct log_entry *first;
	size_t *index;
	bool added;

	build_key(&set->key, entry.record, entry.file_index);
	index = map_add(&set->indexes, set->key.data, set->key.length, sizeof(*index), &added);
	if (!index || set->key.failed)
		return diag_no_memory(set->diag);
	if (added) {
		*index = LOG_ENTRY_COUNT(set);
		for (int i = 0; i < LOG_TEXTS; i++)
			entry.record.texts[i] = copy_text(arena, entry.record.texts[i]);
		entry.record.message = copy_text(arena, entry.record.message);
		buf_add(&set->entries, &entry, sizeof(entry));
		return arena->failed || set->entries.failed ? diag_no_memory(set->diag) : 0;
	}
	first = &LOG_ENTRIES(set)[*index];
	first->count++;
	first->last_time = MAX(first->last_time, entry.last_time);
	first->record.line = MIN(first->record.line, entry.record.line);
	if (entry.record.time && entry.record.time < first->record.time)
		first->sort_time = first->record.time = entry.record.time;
	return 0;
}

/* An entry without a time comes after those that have one. */
static int compare_positions(const struct log_entry *a, const struct log_entry *b)
{
	return COMPARE(a->sort_time - 1, b->sort_time - 1)     ?:
		       COMPARE(a->file_index, b->file_index)   ?:
		       COMPARE(a->record.line, b->record.line) ?:
		       COMPARE(a->record.uptime, b->record.uptime);
}

static int compare_entries(const void *first, const void *second)
{
	const struct log_entry *a = first, *b = second;

	return COMPARE(log_is_error(&b->record), log_is_error(&a->record)) ?:
		       COMPARE(a->consequence, b->consequence)		   ?:
									     compare_positions(a, b);
}

static void sort_entries(struct log_set *set)
{
	if (LOG_ENTRY_COUNT(set))
		qsort(set->entries.data, LOG_ENTRY_COUNT(set), sizeof(struct log_entry),
		      compare_entries);
}

static int drop_last_entries(struct log_set *set)
{
	sort_entries(set);

	CLEANUP(map_free) struct map old_indexes = MOVE(set->indexes, (struct map){});
	int err = 0;

	/* Each entry is added again at its own index, with texts in the new arena. */
	set->entries.length = 0;
	for (size_t i = 0; !err && i < LOG_ENTRIES_MAX; i++) {
		const struct log_entry *entry = &LOG_ENTRIES(set)[i];

		if (i < LOG_ENTRIES_KEPT)
			err = add_entry(set, *entry);
		else
			set->omitted_count += entry->count;
	}
	return err;
}

static int add_record(const struct log_record *record, void *data)
{
	struct log_set *set = data;
	int err = LOG_ENTRY_COUNT(set) == LOG_ENTRIES_MAX ? drop_last_entries(set) : 0;

	/* The records before a file's first time sort with that time. */
	for (size_t i = LOG_ENTRY_COUNT(set);
	     record->time && !set->recent_time && i-- && LOG_ENTRIES(set)[i].file == set->file;)
		LOG_ENTRIES(set)[i].sort_time = record->time;
	set->has_error |= log_is_error(record);
	set->recent_time = record->time ?: set->recent_time;
	return err   ?:
		       add_entry(set, (struct log_entry){ *record, set->file, .count = 1,
							  .last_time = record->time,
							  .consequence = is_flush(record),
							  .sort_time = set->recent_time,
							  .file_index = set->file_count - 1 });
}

int log_set_read(struct log_set *set, struct lines *lines, const char *name)
{
	int found = 0, err = 0;

	set->reader = set->reader ?: log_reader_new(add_record, set);
	set->file = arena_string(&set->file_names, name);
	if (!set->reader || !set->file)
		return diag_no_memory(set->diag);
	set->file_count++;
	set->recent_time = 0;
	lines->limit = LINE_PIECE_MAX;
	lines->splits_long_lines = true;
	while (!err && (found = lines_next(lines)) > 0) {
		uint64_t line = lines_get_number(lines);

		if (line <= HINT_LINES_MAX && !set->has_error)
			find_hint(set, lines->text);
		err = set->visit_line ? set->visit_line(lines->text, set->file, line, set->data) :
					0;
		err = err ?: log_reader_add_line(set->reader, lines->text, lines->length, line);
	}
	err = err ?: log_reader_flush(set->reader) ?: found;
	return err == -ENOMEM ? diag_no_memory(set->diag) : err;
}

int log_set_read_file(struct input_file *file, void *set)
{
	CLEANUP(lines_free) struct lines lines = { .file = file };

	return log_set_read(set, &lines, file->name);
}

static bool are_compatible(const struct log_entry *a, const struct log_entry *b,
			   enum log_text which)
{
	const char *first = a->record.texts[which], *second = b->record.texts[which];
	size_t length = strcspn(first, ".");

	/* Logs differ in whether a host's name has its domain. */
	return !*first || !*second ||
	       (length == strcspn(second, ".") && !strncmp(first, second, length));
}

static bool are_related(const struct log_entry *a, const struct log_entry *b)
{
	return are_compatible(a, b, LOG_HOST) && are_compatible(a, b, LOG_DEVICE) &&
	       are_compatible(a, b, LOG_CONTROLLER) &&
	       (!a->record.time || !b->record.time ||
		(a->record.time <= b->last_time + RELATED_INTERVAL &&
		 b->record.time <= a->last_time + RELATED_INTERVAL));
}

/* Whether @record can give the cause that a more general one leaves open. */
static bool is_specific(const struct log_record *record)
{
	return record->kind == LOG_KIND_FIRMWARE_COMMAND || log_has(record, LOG_CM_EVENT);
}

static bool supersedes(const struct log_entry *specific, const struct log_entry *general)
{
	const struct log_record *a = &specific->record, *b = &general->record;

	if (a->kind == LOG_KIND_CM)
		return b->kind == LOG_KIND_CM && specific->file == general->file &&
		       are_related(specific, general);
	return b->kind == LOG_KIND_CALL && a->numbers[LOG_OPERATION] &&
	       a->numbers[LOG_OPERATION] == b->numbers[LOG_OPERATION] &&
	       are_related(specific, general);
}

/* A wrapper may report a failed call without a detail, and its caller then with the device. */
static bool is_repeated_with_detail(const struct log_entry *entry, const struct log_entry *next)
{
	const struct log_record *a = &entry->record, *b = &next->record;

	return a->kind == LOG_KIND_CALL && !log_has(a, LOG_ERRNO) && !*a->texts[LOG_DEVICE] &&
	       (log_has(b, LOG_ERRNO) || *b->texts[LOG_DEVICE]) && entry->file == next->file &&
	       !strcmp(a->texts[LOG_CALL], b->texts[LOG_CALL]) &&
	       a->numbers[LOG_PID] == b->numbers[LOG_PID] && are_related(entry, next);
}

/* Whether @record says only that a failure was passed up, or that the cleanup failed. */
static bool is_secondary(const struct log_record *record)
{
	return record->kind == LOG_KIND_OTHER ||
	       (record->kind == LOG_KIND_CALL &&
		record->numbers[LOG_OPERATION] == OPERATION_DESTROY);
}

static bool is_followed_by_error(const struct log_set *set, const struct log_entry *entry)
{
	for (const struct log_entry *later = entry + 1;
	     later < LOG_ENTRIES(set) + LOG_ENTRY_COUNT(set); later++)
		if (log_is_error(&later->record) && are_related(entry, later))
			return true;
	return false;
}

static int compare_by_position(const void *a, const void *b)
{
	return compare_positions(a, b);
}

static int mark_consequences(struct log_set *set)
{
	struct log_entry *first = LOG_ENTRIES(set), *end = first + LOG_ENTRY_COUNT(set);
	CLEANUP(arena_free) struct arena arena = {};
	const struct log_entry **specific =
		arena_alloc(&arena, LOG_ENTRY_COUNT(set) * sizeof(*specific));
	bool *file_has_cause = arena_alloc(&arena, set->file_count);
	size_t specific_count = 0;

	if (arena.failed)
		return diag_no_memory(set->diag);
	qsort(first, LOG_ENTRY_COUNT(set), sizeof(*first), compare_by_position);
	for (const struct log_entry *entry = first; entry < end; entry++) {
		if (is_specific(&entry->record))
			specific[specific_count++] = entry;
		if (log_is_error(&entry->record) && !entry->consequence &&
		    !is_secondary(&entry->record) && entry->record.kind != LOG_KIND_FALLBACK)
			file_has_cause[entry->file_index] = true;
	}
	for (struct log_entry *entry = first; entry < end; entry++) {
		entry->superseded = entry + 1 < end && is_repeated_with_detail(entry, entry + 1);
		for (size_t i = 0;
		     i < specific_count && !entry->superseded && !is_specific(&entry->record); i++)
			entry->superseded = supersedes(specific[i], entry);
		entry->consequence |= entry->superseded || (is_secondary(&entry->record) &&
							    file_has_cause[entry->file_index]);
		if (entry->record.kind == LOG_KIND_GID_CHANGE && is_followed_by_error(set, entry))
			entry->record.kind = LOG_KIND_ASYNC;
	}
	return 0;
}

int log_set_finish(struct log_set *set)
{
	int err = LOG_ENTRY_COUNT(set) ? mark_consequences(set) : 0;

	sort_entries(set);
	if (!err && set->omitted_count)
		diag_report(
			set->diag, DIAG_INCOMPLETE,
			"the logs have more than %zu different errors; %llu messages that sort last are left out",
			LOG_ENTRIES_MAX, (unsigned long long)set->omitted_count);
	return err;
}

const struct log_entry *log_set_get_first_error(const struct log_set *set)
{
	return LOG_ENTRY_COUNT(set) && log_is_error(&LOG_ENTRIES(set)->record) ? LOG_ENTRIES(set) :
										 nullptr;
}

void log_set_free(struct log_set *set)
{
	buf_free(&set->entries);
	buf_free(&set->key);
	map_free(&set->indexes);
	arena_free(&set->file_names);
	log_reader_free(set->reader);
}
