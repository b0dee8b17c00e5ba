/* SPDX-License-Identifier: MIT */
/* The host that is being inspected: this machine, or a capture of one. See host/fact.h. */
#ifndef HOST_HOST_H
#define HOST_HOST_H

#include "base/buf.h"
#include "base/cache.h"
#include "base/cleanup.h"
#include "base/diag.h"

/* Which sample of a fact is read; see host/sample.h. Zeroed is the first. */
struct fact_sample {
	bool second;
	uint64_t not_before; /* A monotonic time. */
};

/* The result of reading a second sample that the capture lacks. */
constexpr int NO_SECOND_SAMPLE = -ENOMSG;

struct host {
	struct diag *diag;
	const struct fact_store *store; /* NULL if facts come straight from this machine. */
	struct capture *capture;	/* The store's own state. */
	char *capture_path;		/* Set if a capture is replayed. */
	uint64_t time;			/* When the store's facts were read. */
	bool borrowed;			/* The store and the path belong to another host. */
	bool producing;	     /* A fact is being recorded, so what its producer reads is not. */
	bool changing;	     /* A change is being made, for which the kernel may load modules. */
	uint64_t io_timeout; /* How long a read may go without progress, or 0 for no limit. */

	uint64_t sample_interval;    /* The value of --window, or 0 for each sampler's default. */
	bool records_second_samples; /* The capture is made with --query. */
	struct fact_sample sample;   /* See SAMPLE_SCOPE(). */

	/* See host/netns.h. The pointers are NULL, unless namespaces are selected. */
	char *netns_choice;
	struct namespaces *namespaces;
	struct netns *netns; /* The current one. */

	unsigned int snapshots;	  /* The depth of snapshot_begin(). */
	struct caches caches;	  /* For snapshot_get_cache(). */
	struct caches persistent; /* For cache_get(). These outlive snapshots. */
	int fatal; /* An error that fails every listing, even one that a getter could not return. */
	struct saved_error fatal_error;
	unsigned long exhaustion_count; /* exhaustion_get_count() when the snapshot began. */
	bool warned_missing_fact;    /* This snapshot has warned that the capture lacks a fact. */
	unsigned int optional_depth; /* The depth of OPTIONAL_FACTS_SCOPE(). */
};

/* Receives a piece of a fact. Returns 0 to continue; anything else ends the fact and is its result.
 */
struct sink {
	int (*write)(const void *bytes, size_t length, void *data);
	void *data;
};

/* Reads a fact from the live machine. A failure leaves its cause in the host's diag. */
typedef int produce_fn(struct host *host, const void *argument, const struct sink *sink);

/* A capture that is being replayed or recorded. */
struct fact_store {
	int (*open)(struct host *host); /* Optional. Called before each use. */
	bool (*has)(const struct host *host, const char *key);
	int (*read)(struct host *host, const char *key, produce_fn *produce, const void *argument,
		    const struct sink *sink);
	void (*close)(struct host *host); /* Optional. */
};

struct host *host_new(struct diag *diag);
void host_free(struct host *host);

/* A host with the same facts as @original, which must outlast it, and snapshots of its own. */
struct host *host_clone(const struct host *original);

static inline bool host_is_replay(const struct host *host)
{
	return host->capture_path;
}

static inline bool host_is_recording(const struct host *host)
{
	return host->store && !host_is_replay(host);
}

/* Loads the capture, if there is one that is not loaded yet. */
[[nodiscard]] int host_open_store(struct host *host);

/* Whether a read goes straight to the kernel, so that a cheaper request may replace it. */
static inline bool host_is_direct(const struct host *host)
{
	return !host->store || host->producing;
}

/*
 * A snapshot is one reading of the host. Snapshots nest, and caches last until the outermost one
 * ends, so the listings within it share them. End only a snapshot that began successfully.
 */
int snapshot_begin(struct host *host);
void snapshot_end(struct host *host);

/* State that lasts for the current snapshot. NULL means no memory, which is recorded as fatal. */
void *snapshot_get_cache(struct host *host, const struct cache_kind *kind);

/*
 * Records the current error as fatal. host_get_fatal_error() returns it until the snapshot ends.
 * Any exhaustion during the snapshot is such an error too.
 */
int host_set_fatal(struct host *host, int err);
int host_get_fatal_error(struct host *host);

/* Whether memory or descriptors have run out during the snapshot. */
bool host_is_exhausted(const struct host *host);

/*
 * The one policy for errors. A fatal one ends the whole command: memory or descriptors ran out, or
 * what was read is malformed. Any other failure is one device's or one file's, and must not hide
 * the rest.
 */
bool host_is_fatal(const struct host *host, int err);

/* Returns a fatal error or a positive @err. Reports any other error as DIAG_INCOMPLETE, and returns
 * 0. */
int host_tolerate(struct host *host, int err);

/* Fails with -ENOMEM, and makes that the snapshot's fatal error. */
int host_fail_no_memory(struct host *host);

/* Fails with strerror() as the message. */
int host_fail_errno(struct host *host, int err);

/* Between these, a fact that the capture lacks gives no warning: older captures never had it. */
static inline void host_begin_optional_facts(struct host *host)
{
	host->optional_depth++;
}

static inline void host_end_optional_facts(struct host *host)
{
	host->optional_depth--;
}

#define SCOPE_GUARD_NAME(line) scope_guard_##line
#define SCOPE_GUARD_AT(line, end, state) \
	[[maybe_unused]] CLEANUP(end) auto SCOPE_GUARD_NAME(line) = (state)

/* Declares an unnamed variable with the value @state, whose address @end gets after the block. */
#define SCOPE_GUARD(end, state) SCOPE_GUARD_AT(__LINE__, end, state)

static inline struct host *optional_facts_scope_begin(struct host *host)
{
	host->optional_depth++;
	return host;
}

static inline void optional_facts_scope_end(struct host *const *host)
{
	(*host)->optional_depth--;
}

/* Until the end of the block, a fact that the capture lacks gives no warning. */
#define OPTIONAL_FACTS_SCOPE(host) \
	SCOPE_GUARD(optional_facts_scope_end, optional_facts_scope_begin(host))

/* Now, or when the capture was made, in nanoseconds since 1970. */
int host_read_time(struct host *host, uint64_t *time);

#endif
