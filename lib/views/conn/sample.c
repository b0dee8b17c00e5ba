// SPDX-License-Identifier: MIT
/* Samples the QPs of one host twice. Every first sample ends before any second one begins. */
#include <stdlib.h>

#include "base/cleanup.h"
#include "host/netns.h"
#include "host/timeout.h"
#include "listing/hosts/host_list.h"
#include "listing/hosts/row_netns.h"
#include "listing/query/query.h"
#include "source/nldev/sample_time.h"
#include "source/proc/pidns.h"
#include "source/uverbs/devx.h"
#include "views/conn/internal.h"
#include "views/views.h"

/* The longest time between the two readings of a context with outstanding work. */
static constexpr uint64_t CONTEXT_WINDOW_MAX = 2 * SECOND;

/* A device between its samples. */
struct first_sample {
	const struct device *live;
	struct conn_device *device;
	struct sample_time begun, ended;
	uint32_t sample_count; /* Of the later samples so far. */
	bool timed, complete;
};

/* The warnings of 'res query qp' are about rows that it leaves out, and this listing has them. */
static void forward_incomplete(enum diag_severity kind, const struct error_cause *cause,
			       const char *message, void *scope)
{
	if (kind == DIAG_INCOMPLETE)
		diag_report_cause(&((struct diag_scope *)scope)->outer, kind, cause, "%s", message);
}

static bool can_query(struct conn_sampler *sampler)
{
	return !host_is_replay(sampler->host) || host_has_queried_qps(sampler->host, sampler->live);
}

/* The dump with which Query QP begins is the first sample, which saves a command for each QP. */
static int list_first_sample(struct conn_sampler *sampler)
{
	struct qp_dump_listener listener = { handle_first_sample, sampler };
	bool queried = can_query(sampler);
	struct diag_scope scope;
	struct query *query;
	int err = query_new(&query, sampler->host, queried ? &qp_query_object : &qp_object);

	if (!err)
		err = query_where_device(query, sampler->live, -1);
	if (!err && queried) {
		query_set_results(query, (struct view_results){ .qp_dump = &listener });
		err = query_where(query, "type", "RC,UC,XRC_INI,XRC_TGT") ?:
			      query_where(query, "state", "RTR,RTS,SQD,SQE,ERR");
	}
	diag_enter(&scope, sampler->host->diag, forward_incomplete, &scope);
	if (!err)
		err = query_each(query, queried ? handle_reply : handle_first_sample, sampler);
	diag_leave(&scope);
	query_free(query);
	return err;
}

/* Returns the device's network namespace. */
static struct netns *select_device(struct conn_sampler *sampler, const struct first_sample *first)
{
	sampler->live = first->live;
	sampler->device = first->device;
	map_free(&sampler->by_lqpn);
	return device_get_netns(sampler->host, first->live);
}

/* A device without Query QP has no listed QPs, so the listing is not incomplete. */
static int tolerate_device_error(struct conn_sampler *sampler, int err)
{
	if (err == -EOPNOTSUPP &&
	    device_get_driver_table(sampler->host, sampler->live)->lacks_query_qp)
		diag_report_error(sampler->host->diag, DIAG_WARNING, "%s",
				  sampler->host->diag->error);
	else if (!host_is_timeout(sampler->host, err))
		return host_tolerate(sampler->host, err);
	return 0;
}

static bool has_connected_qps(const struct conn_device *device)
{
	FOR_EACH_END(end, device)
		if (qp_is_connected(&end->samples))
			return true;
	return false;
}

static int read_time(struct conn_sampler *sampler, enum sample_moment moment, uint64_t not_before,
		     struct sample_time *time)
{
	bool with_counters = sampler->device->span.live_psns && has_connected_qps(sampler->device);

	return device_read_sample_time(
		sampler->host,
		(struct sample_time_read){ sampler->live, moment, not_before, with_counters },
		time);
}

/* A counter that decreased was reset, so its increase is unknown. */
static struct counter_delta get_delta(const struct sample_time *from, const struct sample_time *to,
				      enum device_counter counter)
{
	if (!from->has_count[counter] || !to->has_count[counter] ||
	    to->counts[counter] < from->counts[counter])
		return (struct counter_delta){};
	return (struct counter_delta){ true, to->counts[counter] - from->counts[counter] };
}

static int read_first_sample(struct conn_sampler *sampler, struct first_sample *first)
{
	const struct driver *driver = device_get_driver_table(sampler->host, first->live);
	struct sample_span *span = &first->device->span;
	int err;

	NETNS_SCOPE(sampler->host, select_device(sampler, first));
	first->device->sampled = true;
	span->live_psns = driver->query_qp.psns == PSNS_LIVE;
	span->psn_follows_reads = driver->software_protocol;
	first->timed = !read_time(sampler, MOMENT_FIRST, 0, &first->begun);
	err = list_first_sample(sampler);
	first->complete = !err;
	err = tolerate_device_error(sampler, err);
	first->timed &= !read_time(sampler, MOMENT_QUERIED, 0, &first->ended);
	return err;
}

static int get_context_count(const struct attrs *summary, void *contexts)
{
	summary_get_count(summary, "ctx", contexts);
	return 0;
}

/* Only a process with a context can have QPs that the kernel does not track. */
static bool may_hide_qps(struct conn_sampler *sampler)
{
	uint64_t contexts = 1;

	if (!device_get_query_qp_table(sampler->host, sampler->live)->retry.unlisted)
		return false;
	(void)host_read_summary(sampler->host, sampler->live, true, get_context_count, &contexts);
	return contexts;
}

static int read_devx_sample(struct conn_sampler *sampler, uint32_t sample)
{
	struct devx_read read = { .device = sampler->live,
				  .sample = sample,
				  .incomplete = !can_query(sampler) };
	int err = read.incomplete ?
			  0 :
			  host_read_devx_rows(sampler->host, &read, handle_second_sample, sampler);

	FOR_EACH_END(end, sampler->device) {
		if (end->gone && end->devx_times[0] && read.incomplete) {
			end->gone = end->samples.queue.read = false;
			end->samples.unread = true;
		}
	}
	sampler->device->hides_qps = read.incomplete && may_hide_qps(sampler);
	return err;
}

/* On a live host it may be repeated, and then the latest sample replaces the second. */
static int read_second_sample(struct conn_sampler *sampler, struct first_sample *first,
			      uint64_t not_before)
{
	struct table_read read = { &qp_table, first->live, true, .sample.second = true };
	struct conn_device *device = first->device;
	unsigned long missing = sampler->host->diag->missing;
	struct sample_time again;
	size_t index = 0;
	int err = 0;

	NETNS_SCOPE(sampler->host, select_device(sampler, first));
	if (!first->timed || !first->complete ||
	    read_time(sampler, MOMENT_SECOND, not_before, &again) ||
	    again.monotonic < first->ended.monotonic)
		return 0;
	FOR_EACH_END(end, device) {
		if (!end->gone)
			err = err ?: index_end(sampler, end, index);
		end->gone = true;
		if (!end->devx_times[0])
			end->samples.queue = (struct send_queue){};
		index++;
	}
	err = err ?: host_read_rows(sampler->host, &read, handle_second_sample, sampler);
	bool is_listed_completely = missing == sampler->host->diag->missing;
	err = err ?: read_devx_sample(sampler, ++first->sample_count);
	if (err) {
		FOR_EACH_END(end, device)
			end->gone = false;
		device->span.twice = false;
		if (!host_is_timeout(sampler->host, err))
			diag_add_context(sampler->host->diag, "%s: second QP dump failed: %s",
					 device_get_unique_name(first->live),
					 sampler->host->diag->error);
		return tolerate_device_error(sampler, err);
	}
	device->span.from = first->ended.monotonic;
	device->span.until = again.monotonic;
	device->span.resends = get_delta(&first->ended, &again, COUNTER_RESENDS);
	device->span.rnr_received = get_delta(&first->ended, &again, COUNTER_RNR_RECEIVED);
	device->span.rnr_sent = get_delta(&first->ended, &again, COUNTER_RNR_SENT);
	/* The shortest period gives the rates, because PSNs are least likely to wrap in it. */
	if (!MOVE(device->span.twice, true))
		conn_compute_rates(device, again.monotonic - first->begun.monotonic,
				   get_delta(&first->ended, &again, COUNTER_PACKETS));
	device->complete = is_listed_completely && host_read_pid_view(sampler->host) == PIDS_ALL;
	return 0;
}

static int compare_ends(const void *first, const void *second)
{
	const struct conn_end *a = first, *b = second;

	return COMPARE(a->lqpn, b->lqpn) ?: COMPARE(a->gone, b->gone) ?: COMPARE(a->port, b->port);
}

static struct conn_device *add_device(struct conn_sampler *sampler, struct topology_device *entry)
{
	entry->connections = arena_alloc(sampler->arena, sizeof(*entry->connections));
	if (entry->connections)
		*entry->connections = (struct conn_device){
			.topology = entry,
			.span = { .clock = entry->host->index, .stale = entry->host->stale },
			.named_by_host = entry->host->name && sampler->listing->hosts->several,
		};
	return entry->connections;
}

/* A live device that the filters exclude is not sampled, unless it may have some QP's peer. */
static int read_first_samples(struct conn_sampler *sampler, struct first_sample *firsts,
			      size_t count)
{
	bool direct = host_is_direct(sampler->host);
	int err = 0;

	for (size_t i = 0; !err && i < count; i++)
		if (!direct || listing_admits(sampler->listing, firsts[i].live->name, PORT_ANY))
			err = read_first_sample(sampler, &firsts[i]);
	for (size_t i = 0; !err && i < count; i++) {
		NETNS_SCOPE(sampler->host, select_device(sampler, &firsts[i]));
		add_port_addresses(sampler);
		if (!sampler->device->sampled && conn_is_destination(sampler->device->topology))
			err = read_first_sample(sampler, &firsts[i]);
	}
	return err;
}

/* Durations come from the monotonic clock, and one offset converts all times to real time. */
static void finish_devices(struct conn_sampler *sampler, struct first_sample *firsts, size_t count)
{
	uint64_t offset = 0, not_before = 0;

	for (size_t i = 0; i < count; i++) {
		struct conn_device *device = firsts[i].device;

		NETNS_SCOPE(sampler->host, select_device(sampler, &firsts[i]));
		if (device->ends.length)
			qsort(device->ends.data, BUF_COUNT(&device->ends, struct conn_end),
			      sizeof(struct conn_end), compare_ends);
		describe_connecting_ids(sampler);
		if (!device->span.twice)
			continue;
		offset = offset ?: firsts[i].ended.real - firsts[i].ended.monotonic;
		device->span.from += offset;
		device->span.until += offset;
		describe_next_hops(sampler);

		uint64_t window = span_get_length(&device->span);
		if (read_send_queues(sampler))
			not_before = clock_get_monotonic() +
				     (window < CONTEXT_WINDOW_MAX ? window : CONTEXT_WINDOW_MAX);
	}
	for (size_t i = 0; not_before && i < count; i++) {
		NETNS_SCOPE(sampler->host, select_device(sampler, &firsts[i]));
		reread_send_queues(sampler, not_before);
	}
}

/* Samples each device again, @wait from now. */
static int read_second_samples(struct conn_sampler *sampler, struct first_sample *firsts,
			       size_t count, uint64_t wait)
{
	uint64_t not_before = clock_get_monotonic() + wait;
	int err = 0;

	for (size_t i = 0; !err && i < count; i++)
		err = read_second_sample(sampler, &firsts[i], not_before);
	if (!err)
		finish_devices(sampler, firsts, count);
	return err;
}

static void free_sampler(struct conn_sampler *sampler)
{
	map_free(&sampler->owners);
	map_free(&sampler->paths);
	map_free(&sampler->by_lqpn);
	buf_free(&sampler->key);
}

static int sample_devices(struct conn_sampler *sampler, struct first_sample *firsts, size_t count)
{
	OPTIONAL_FACTS_SCOPE(sampler->host);
	struct host *host = sampler->host;
	int err = read_first_samples(sampler, firsts, count) ?:
			  read_second_samples(sampler, firsts, count, choose_window(sampler));

	if (err || !host_is_direct(host) || host->sample_interval)
		return err;
	if (conn_pair_ends(sampler->entry->topology))
		return host_fail_no_memory(host);

	uint64_t extension = choose_extension(sampler);
	return extension ? read_second_samples(sampler, firsts, count, extension) : 0;
}

int conn_sample_host(struct topology_host *entry, struct listing *listing)
{
	struct host *host = listing->host;
	CLEANUP(free_sampler)
	struct conn_sampler sampler = { listing, host, entry, &entry->topology->arena };
	CLEANUP(arena_free) struct arena arena = {};
	struct first_sample *firsts;
	struct device_list all;
	size_t count = 0;
	int err = host_read_devices(host, &all);

	if (err)
		return err;
	firsts = arena_alloc(&arena, (all.count + 1) * sizeof(*firsts));
	if (!firsts)
		return host_fail_no_memory(host);
	/* topology_add_host() preserves the order of the devices. */
	for (struct topology_device *device = entry->devices; device && count < all.count;
	     device = device->next, count++) {
		firsts[count].live = &all.devices[count];
		firsts[count].device = add_device(&sampler, device);
		if (!firsts[count].device)
			return host_fail_no_memory(host);
	}
	err = sample_devices(&sampler, firsts, count);
	timed_out_report(host, err);
	return err ?: host_get_fatal_error(host);
}
