// SPDX-License-Identifier: MIT
#include "host/fact.h"

#include <inttypes.h>

#include "base/clock.h"
#include "base/map.h"
#include "host/netns.h"
#include "host/timeout.h"

static struct fact_sample get_sample(const struct host *host, const struct fact *fact)
{
	return fact->type->counter && !fact->sample.second ? host->sample : fact->sample;
}

static bool needs_netns_prefix(const struct host *host, enum fact_scope scope)
{
	if (!host->netns || host->netns == host->namespaces->first)
		return false;
	return scope == FACT_SCOPE_NETNS ||
	       (scope == FACT_SCOPE_SHARED_NETNS && !host->namespaces->exclusive);
}

void fact_format_key(const struct host *host, const struct fact *fact, struct buf *key)
{
	const struct fact_type *type = fact->type;
	const char *pattern = type->key;
	const char *suffix = get_sample(host, fact).second ?
				     type->second_suffix ?: SECOND_SUFFIX_DEFAULT :
				     type->first_suffix;

	if (needs_netns_prefix(host, type->scope))
		buf_printf(key, "netns %" PRIu64 " ", host->netns->inode);
	for (const struct key_part *part = fact->parts;; part++) {
		const char *placeholder = strchrnul(pattern, '<');

		buf_add(key, pattern, (size_t)(placeholder - pattern));
		if (!*placeholder)
			break;
		if (part->text)
			buf_add_string(key, part->text);
		else
			buf_add_decimal(key, part->number);
		pattern = strchr(placeholder, '>') + 1;
	}
	if (suffix)
		buf_printf(key, " %s", suffix);
	buf_get_string(key);
}

bool host_has_fact(struct host *host, const struct fact *fact)
{
	CLEANUP(buf_free) struct buf key = {};

	if (!host->store)
		return false;
	fact_format_key(host, fact, &key);
	if (key.failed)
		host_fail_no_memory(host);
	return !key.failed && host->store->has(host, key.data);
}

/* The one place that waits. Deadlines are absolute, so the facts of a sample share one wait. */
static int run_producer(struct host *host, const void *argument, const struct sink *sink)
{
	const struct fact *fact = argument;
	uint64_t not_before = get_sample(host, fact).not_before;

	if (not_before)
		clock_sleep_until(not_before);
	return (fact->produce ?: fact->type->produce)(host, fact->argument, sink);
}

static int read_stored(struct host *host, const struct fact *fact, const char *key,
		       const struct sink *sink)
{
	int err = host_open_store(host);

	if (err)
		return host_set_fatal(host, err);
	err = host->store->read(host, key, run_producer, fact, sink);
	if (err != -ENODATA || host->store->has(host, key))
		return err;
	if (get_sample(host, fact).second)
		return NO_SECOND_SAMPLE;
	if (fact->type->expected && !host->warned_missing_fact && !host->optional_depth) {
		diag_report_error(host->diag, DIAG_WARNING,
				  "%s; fields that need such facts are left out",
				  host->diag->error);
		host->warned_missing_fact = true;
	}
	return err;
}

static int read_direct(struct host *host, const struct fact *fact, const struct sink *sink)
{
	int err = run_producer(host, fact, sink);

	/* ENOMEM can also be a driver's response, which concerns that device alone. */
	return err == -ENOMEM ? err : exhaustion_record(err);
}

int host_stream_fact(struct host *host, const struct fact *fact, const struct sink *sink)
{
	CLEANUP(buf_free) struct buf key = {};
	bool traced = host->diag->traced & TRACE_FACTS;
	uint64_t start = traced ? clock_get_monotonic() : 0;

	if (traced || !host_is_direct(host))
		fact_format_key(host, fact, &key);
	if (key.failed)
		return host_fail_no_memory(host);

	int err = host_is_direct(host) ? read_direct(host, fact, sink) :
					 read_stored(host, fact, key.data, sink);

	if (traced)
		diag_trace(host->diag, TRACE_FACTS, "%s: %.3f ms%s%s", key.data,
			   (double)(clock_get_monotonic() - start) / MILLISECOND,
			   err < 0 ? ", " : "", err < 0 ? strerror(-err) : "");
	if (host_is_timeout(host, err))
		timed_out_add(host);
	return host_is_exhausted(host) ? host_get_fatal_error(host) : err;
}

static int append_bytes(const void *bytes, size_t length, void *out)
{
	buf_add(out, bytes, length);
	return 0;
}

struct cached_fact {
	size_t length;
	char bytes[];
};

static int read_cached(struct host *host, const struct fact *fact, struct buf *out)
{
	static const struct cache_kind kind = MAP_CACHE;
	struct map *facts = snapshot_get_cache(host, &kind);
	CLEANUP(buf_free) struct buf key = {};

	fact_format_key(host, fact, &key);
	if (!facts || key.failed)
		return host_fail_no_memory(host);

	struct cached_fact *cached = map_find(facts, key.data, key.length);
	if (cached)
		return append_bytes(cached->bytes, cached->length, out);

	int err = host_stream_fact(host, fact, &(struct sink){ append_bytes, out });
	if (err)
		return err;
	cached = map_add(facts, key.data, key.length, sizeof(*cached) + out->length, nullptr);
	if (!cached)
		return host_fail_no_memory(host);
	cached->length = out->length;
	memcpy(cached->bytes, buf_get_string(out), out->length);
	return 0;
}

int host_read_fact(struct host *host, const struct fact *fact, struct buf *out)
{
	/* A capture has each fact only once in any case, and a change must see its own effect. */
	bool cached = fact->type->cached && host->snapshots && !host->store && !host->changing;

	out->length = 0;
	int err = cached ? read_cached(host, fact, out) :
			   host_stream_fact(host, fact, &(struct sink){ append_bytes, out });
	buf_get_string(out);
	return out->failed ? host_fail_no_memory(host) : err;
}

int host_record_fact(struct host *host, const struct fact *fact)
{
	CLEANUP(buf_free) struct buf unused = {};

	return host_is_recording(host) ? host_read_fact(host, fact, &unused) : 0;
}

int produce_bytes(struct host *host, const void *argument, const struct sink *sink)
{
	const struct buf *bytes = argument;

	return bytes ? sink->write(bytes->data, bytes->length, sink->data) : 0;
}
