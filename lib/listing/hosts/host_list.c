// SPDX-License-Identifier: MIT
/* Naming and opening the hosts of a list. */
#include "listing/hosts/host_list.h"

#include <stdlib.h>

#include "base/cleanup.h"
#include "base/prefetch.h"
#include "capture/capture.h"
#include "capture/host_name.h"
#include "host/files.h"
#include "host/netns.h"
#include "listing/hosts/capture_times.h"

static void release_host_list(void *state)
{
	struct host_list *list = state;

	if (list->last_copy)
		close(list->last_copy->fd);
	buf_free(&list->entries);
	arena_free(&list->arena);
}

struct host_list *host_get_list(struct host *host)
{
	static const struct cache_kind kind = { sizeof(struct host_list), release_host_list };
	struct host_list *list = cache_get(&host->persistent, &kind);

	if (list && !list->owner) {
		list->owner = host;
		buf_add(&list->entries, &(struct host_entry){ .host = host },
			sizeof(struct host_entry));
	}
	return list && !list->entries.failed ? list : nullptr;
}

void host_read_name(struct host *host, struct buf *name)
{
	struct diag_scope scope;

	diag_enter(&scope, host->diag, nullptr, nullptr);
	host_begin_optional_facts(host);
	if (host_read(host, name, HOST_NAME_PATH))
		name->length = 0;
	host_end_optional_facts(host);
	diag_discard(&scope);
}

static const char *get_file_name(const char *path)
{
	const char *slash = strrchr(path, '/');

	return slash && slash[1] ? slash + 1 : path;
}

const char *host_get_name(struct host *host)
{
	struct host_list *list = host_get_list(host);
	struct buf name = {};

	if (!list || list->name || list->several)
		return list ? list->name : nullptr;
	host_read_name(host, &name);
	if (*buf_get_string(&name))
		list->name = arena_string(&list->arena, name.data);
	else if (host_is_replay(host))
		list->name = get_file_name(host->capture_path);
	buf_free(&name);
	return list->name;
}

bool host_is_stale(struct host *host)
{
	const struct host_list *list = host_get_list(host);

	return list && list->stale;
}

static void *load_entry_capture(size_t index, const void *entries)
{
	const struct host_entry *entry = (const struct host_entry *)entries + index;
	struct capture *capture = nullptr;
	struct diag unused = {};

	if (entry->problem || entry->host)
		return nullptr;
	if (entry->copy)
		return capture_load_copy(&capture, entry->copy, entry->path, &unused) ? nullptr :
											capture;
	return capture_load(&capture, entry->path, &unused) ? nullptr : capture;
}

static void release_capture(void *capture)
{
	capture_free(capture);
}

struct prefetch *host_list_prefetch_captures(const struct host_list *list)
{
	return prefetch_start((struct prefetch_job){ HOST_COUNT(list), load_entry_capture,
						     release_capture, HOST_ENTRIES(list) });
}

/* Loads the capture, unless @capture has it already, and begins a snapshot. */
static int open_capture(struct host_list *list, const struct host_entry *entry,
			struct capture *capture, struct host **host)
{
	int err;

	*host = host_new(list->owner->diag);
	if (!*host) {
		capture_free(capture);
		return diag_no_memory(list->owner->diag);
	}
	err = host_use_capture(*host, entry->path);
	if (err)
		capture_free(capture);
	else if (capture)
		(*host)->capture = capture;
	else if (entry->copy)
		err = capture_load_copy(&(*host)->capture, entry->copy, entry->path, (*host)->diag);
	if (!err)
		err = host_choose_netns(*host, list->owner->netns_choice) ?: snapshot_begin(*host);
	if (err) {
		host_free(*host);
		*host = nullptr;
	}
	return err;
}

int host_entry_open_prefetched(struct host_list *list, const struct host_entry *entry,
			       struct capture *capture, struct host **host)
{
	struct host_list *member_list;
	int err;

	if (entry->problem)
		return diag_fail(list->owner->diag, -EBADMSG, "%s", entry->problem);
	*host = entry->host;
	err = *host ? snapshot_begin(*host) : open_capture(list, entry, capture, host);
	if (err || *host == list->owner)
		return err;
	member_list = host_get_list(*host);
	if (!member_list) {
		host_entry_close(entry, *host);
		return diag_no_memory(list->owner->diag);
	}
	member_list->name = entry->name;
	member_list->is_member = true;
	member_list->stale = entry->stale;
	return 0;
}

int host_entry_open(struct host_list *list, const struct host_entry *entry, struct host **host)
{
	return host_entry_open_prefetched(list, entry, nullptr, host);
}

void host_entry_close(const struct host_entry *entry, struct host *host)
{
	snapshot_end(host);
	if (!entry->host)
		host_free(host);
}

struct peeked_name {
	uint64_t time;
	char name[];
};

static void *peek_entry_name(size_t index, const void *entries)
{
	const struct host_entry *entry = (const struct host_entry *)entries + index;
	unsigned long exhaustion_count = exhaustion_get_count();
	CLEANUP(buf_free) struct buf name = {};
	uint64_t time = 0;

	if (entry->copy || entry->problem ||
	    capture_peek_host_name(entry->path, &name, &time) <= CAPTURE_KIND_NONE)
		return nullptr;

	const char *text = buf_get_string(&name);
	if (exhaustion_get_count() != exhaustion_count)
		return nullptr;

	struct peeked_name *peeked = malloc(sizeof(*peeked) + strlen(text) + 1);
	if (peeked) {
		peeked->time = time;
		memcpy(peeked->name, text, strlen(text) + 1);
	}
	return peeked;
}

/* For a capture that is indented or below other text. The listing reports a failure. */
static void load_entry_name(struct host_list *list, struct host_entry *entry, struct buf *name)
{
	struct diag_scope scope;
	struct host *host;

	diag_enter(&scope, list->owner->diag, nullptr, nullptr);
	if (!open_capture(list, entry, nullptr, &host)) {
		host_read_name(host, name);
		entry->time = host->time;
		host_entry_close(entry, host);
	}
	diag_discard(&scope);
}

/* A copy's entry has had its host's name since it was copied. Releases @peeked. */
static void read_entry_name(struct host_list *list, struct host_entry *entry,
			    struct peeked_name *peeked, struct buf *name)
{
	name->length = 0;
	if (peeked) {
		buf_add_string(name, peeked->name);
		entry->time = peeked->time;
		free(peeked);
	} else if (entry->copy) {
		buf_add_string(name, entry->name);
	} else if (!entry->problem &&
		   capture_peek_host_name(entry->path, name, &entry->time) == CAPTURE_KIND_NONE) {
		load_entry_name(list, entry, name);
	}
}

static void name_entries(struct host_list *list)
{
	struct prefetch *names = prefetch_start((struct prefetch_job){
		HOST_COUNT(list), peek_entry_name, free, HOST_ENTRIES(list) });
	CLEANUP(buf_free) struct buf name = {};

	for (size_t i = 0; i < HOST_COUNT(list); i++) {
		struct host_entry *entry = &HOST_ENTRIES(list)[i];

		read_entry_name(list, entry, prefetch_get_next(names), &name);
		entry->named_by_file = !*buf_get_string(&name);
		entry->name = entry->named_by_file ? get_file_name(entry->path) :
						     arena_string(&list->arena, name.data);
	}
	prefetch_stop(names);
	list->arena.failed |= name.failed;
}

static int compare_names(const void *left, const void *right)
{
	return strverscmp(((const struct host_entry *)left)->name,
			  ((const struct host_entry *)right)->name);
}

/* Sorts the list. Entries that share a name get their file's name, or with @use_path its path. */
static void rename_duplicates(struct host_list *list, bool use_path)
{
	struct host_entry *entries = HOST_ENTRIES(list);
	size_t count = HOST_COUNT(list);

	qsort(entries, count, sizeof(*entries), compare_names);
	for (size_t first = 0, end; first < count; first = end) {
		for (end = first + 1;
		     end < count && !compare_names(&entries[first], &entries[end]);)
			end++;
		for (size_t i = first; end - first > 1 && i < end; i++) {
			entries[i].name =
				use_path ? entries[i].path : get_file_name(entries[i].path);
			entries[i].named_by_file = true;
		}
	}
}

int host_list_prepare(struct host_list *list)
{
	if (!list->several || list->prepared)
		return list->arena.failed ? diag_no_memory(list->owner->diag) : 0;
	list->prepared = true;
	name_entries(list);
	if (list->arena.failed)
		return diag_no_memory(list->owner->diag);

	int err = host_list_drop_superseded(list);
	rename_duplicates(list, false);
	rename_duplicates(list, true);
	err = err ?: host_list_check_times(list);
	qsort(HOST_ENTRIES(list), HOST_COUNT(list), sizeof(struct host_entry), compare_names);
	return err;
}
