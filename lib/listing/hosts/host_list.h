/* SPDX-License-Identifier: MIT */
/*
 * The hosts that a command reads. Every struct host owns such a list, which holds only the host
 * itself until host_list_add_captures() replaces that. See docs/development/architecture.md.
 */
#ifndef LISTING_HOSTS_HOST_LIST_H
#define LISTING_HOSTS_HOST_LIST_H

#include "base/arena.h"
#include "capture/capture.h"
#include "host/host.h"

struct host_entry {
	const char *name; /* Unique in the list, and set by host_list_prepare(). */
	const char *path;
	uint64_t time; /* Of the capture, in nanoseconds since 1970; 0 if it is unknown. */
	bool stale;    /* See capture_times.h. */
	bool named_by_file;
	/* For a pipe, a compressed file or a member of an archive, which @path cannot reopen. */
	const struct capture_copy *copy;
	struct host *host; /* Set if it stays open. */

	const char *problem; /* Why it cannot be opened, if that is known beforehand. */
	bool ignored;	     /* A subdirectory, whose @problem is only a warning. */
};

struct host_list {
	struct host *owner;
	struct buf entries; /* Array of struct host_entry. */
	bool several;	    /* Several were requested, though a directory may hold only one. */
	bool prepared;
	const char *name;		/* The owner's. */
	bool is_member;			/* The owner is one of another list's several hosts, */
	bool stale;			/* and its entry there is stale. */
	struct capture_copy *last_copy; /* All copies share its descriptor. */
	struct arena arena;
};

#define HOST_ENTRIES(list) BUF_ITEMS(&(list)->entries, struct host_entry)
#define HOST_COUNT(list) BUF_COUNT(&(list)->entries, struct host_entry)

/* NULL means no memory. The list lasts as long as the host. */
struct host_list *host_get_list(struct host *host);

/*
 * Fills the list of @host with these captures, and directories and archives of captures. With one
 * path that is neither, @host replays it. Otherwise @host has no facts of its own.
 */
[[nodiscard]] int host_list_add_captures(struct host *host, const char *const *paths, size_t count);

/*
 * As host_list_add_captures(), but enters subdirectories, and passes each file that is no capture
 * to @visit_log. @host never has facts of its own, and its list may be empty.
 */
[[nodiscard]] int host_list_add_inputs(struct host *host, const char *const *paths, size_t count,
				       int (*visit_log)(struct input_file *file, void *data),
				       void *data);

/* Names the entries, checks their times and sorts them by name. Only the first call does. */
[[nodiscard]] int host_list_prepare(struct host_list *list);

/* Loads the entries' captures in advance; see base/prefetch.h. Its items are struct capture. */
struct prefetch *host_list_prefetch_captures(const struct host_list *list);

/* Gives the entry's host within a snapshot. Close only what opened successfully. */
[[nodiscard]] int host_entry_open(struct host_list *list, const struct host_entry *entry,
				  struct host **host);

/* The same with the entry's prefetched @capture, which the call then owns, or with nullptr. */
[[nodiscard]] int host_entry_open_prefetched(struct host_list *list, const struct host_entry *entry,
					     struct capture *capture, struct host **host);
void host_entry_close(const struct host_entry *entry, struct host *host);

/* The value of the field "host", or NULL. The string lasts as long as the host. */
const char *host_get_name(struct host *host);

/* Whether @host is one of several captures, and much older than the current ones. */
bool host_is_stale(struct host *host);

/* Replaces the content of @name with the name that the host itself gives, or with nothing. */
void host_read_name(struct host *host, struct buf *name);

#endif
