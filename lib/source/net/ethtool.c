// SPDX-License-Identifier: MIT
#include "source/net/ethtool.h"

#include <inttypes.h>
#include <linux/ethtool.h>
#include <linux/sockios.h>
#include <net/if.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/exhaustion.h"
#include "base/map.h"
#include "base/number.h"
#include "host/netns.h"
#include "host/sample.h"
#include "host/text_fact.h"
#include "host/timeout.h"
#include "source/fact_types.h"
#include "source/net/ethtool_netlink.h"
#include "source/net/rtnl.h"

/*
 * Older kernels write as many statistics as the driver has, regardless of the buffer size, and that
 * number changes with the settings. So the buffer has capacity for many more than were counted.
 */
#define CAPACITY_FOR(count) (2 * (size_t)(count) + 16384)
static constexpr int ATTEMPTS_MAX = 3;

/* Most drivers fetch their counters once a second. */
#define CACHED_COUNTER_INTERVAL (1050 * MILLISECOND)
#define FRESH_COUNTER_INTERVAL (100 * MILLISECOND)

struct counter_request {
	const char *netdev;
	const struct driver *driver;
	enum netdev_counter_set set;
};

/* One ioctl. The response is its request again, with the number of items set, and then the items.
 */
struct ethtool_call {
	char netdev[IF_NAMESIZE];
	union {
		struct ethtool_sset_info sets;
		struct ethtool_gstrings names;
		struct ethtool_stats values;
	} request;
};

static ssize_t call_driver(const struct blocking_call *blocking)
{
	const struct ethtool_call *call = blocking->in;
	struct ifreq request = { .ifr_data = blocking->out };
	const struct ethtool_gstrings *names = blocking->out;
	const struct ethtool_stats *values = blocking->out;
	size_t size = sizeof(call->request) + sizeof(uint32_t);

	memcpy(request.ifr_name, call->netdev, IF_NAMESIZE);
	memcpy(blocking->out, &call->request, sizeof(call->request));
	if (ioctl(blocking->fd, SIOCETHTOOL, &request))
		return -errno;
	if (names->cmd == ETHTOOL_GSTRINGS)
		size += (size_t)names->len * ETH_GSTRING_LEN;
	else if (values->cmd == ETHTOOL_GSTATS)
		size += values->n_stats * sizeof(uint64_t);
	return (ssize_t)(size < blocking->out_size ? size : blocking->out_size);
}

/* Replaces the content of @response, which has capacity for @size bytes of items. */
static int query_driver(struct host *host, int fd, const struct ethtool_call *call, size_t size,
			struct buf *response)
{
	struct blocking_call blocking = { call_driver, fd, call, sizeof(*call) };
	ssize_t length;

	blocking.out_size = sizeof(call->request) + size;
	blocking.out = buf_reserve(response, blocking.out_size);
	if (!blocking.out)
		return diag_no_memory(host->diag);
	diag_trace(host->diag, TRACE_REQUESTS, "ethtool %#x %s", call->request.sets.cmd,
		   call->netdev);
	length = timed_call(host, RTNETLINK, &blocking);
	return length < 0 ? (int)length : 0;
}

/* The kernel warns in its log about an ETHTOOL_GSTRINGS request for zero statistics. */
static int count_statistics(struct host *host, int fd, struct ethtool_call *call, uint32_t *count)
{
	const struct ethtool_sset_info *sets;
	CLEANUP(buf_free) struct buf response = {};
	int err;

	call->request.sets =
		(struct ethtool_sset_info){ ETHTOOL_GSSET_INFO, .sset_mask = 1ULL << ETH_SS_STATS };
	err = query_driver(host, fd, call, sizeof(*count), &response);
	sets = BUF_ITEMS(&response, struct ethtool_sset_info);
	*count = !err && sets->sset_mask ? sets->data[0] : 0;
	return err;
}

static void add_known_counters(struct buf *text, const struct driver *driver,
			       const struct ethtool_gstrings *names,
			       const struct ethtool_stats *values)
{
	for (size_t i = 0; i < names->len; i++) {
		char name[ETH_GSTRING_LEN + 1] = "";

		memcpy(name, names->data + i * ETH_GSTRING_LEN, ETH_GSTRING_LEN);
		if (find_netdev_counter_kind(driver, name))
			buf_printf(text, "counter %s %" PRIu64 "\n", name,
				   (uint64_t)values->data[i]);
	}
}

/* -EAGAIN if the number of statistics changed between the calls, so that names and values may not
 * belong together. */
static int add_statistics(struct host *host, int fd, const struct counter_request *request,
			  struct buf *text)
{
	CLEANUP(buf_free) struct buf names = {}, values = {};
	struct ethtool_call call = {};
	uint32_t count;
	int err;

	snprintf(call.netdev, sizeof(call.netdev), "%s", request->netdev);
	err = count_statistics(host, fd, &call, &count);
	if (err || !count)
		return err;
	call.request.names = (struct ethtool_gstrings){ ETHTOOL_GSTRINGS, ETH_SS_STATS, count };
	err = query_driver(host, fd, &call, CAPACITY_FOR(count) * ETH_GSTRING_LEN, &names);
	call.request.values = (struct ethtool_stats){ ETHTOOL_GSTATS, count };
	if (!err)
		err = query_driver(host, fd, &call, CAPACITY_FOR(count) * sizeof(uint64_t),
				   &values);
	if (err)
		return err;

	auto returned_names = BUF_ITEMS(&names, struct ethtool_gstrings);
	auto returned_values = BUF_ITEMS(&values, struct ethtool_stats);
	if (returned_names->len != count || returned_values->n_stats != count)
		return diag_fail(host->diag, -EAGAIN,
				 "ETHTOOL_GSTATS returned %u names and %u counters, expected %u",
				 returned_names->len, returned_values->n_stats, count);
	add_known_counters(text, request->driver, returned_names, returned_values);
	return 0;
}

static int add_driver_counters(struct host *host, const struct counter_request *request,
			       struct buf *text)
{
	uint32_t index;
	/* Given a name that no interface has, the ioctl makes the kernel run modprobe. */
	int original_netns_fd, err = rtnl_read_ifindex(host, request->netdev, &index);

	if (!err)
		err = netns_enter(host, host->netns, &original_netns_fd);
	if (err)
		return err;
	/* Any socket serves, and this family needs no module and is open to a confined service. */
	AUTO_CLOSE int fd = socket(AF_NETLINK, SOCK_RAW | SOCK_CLOEXEC, 0);
	netns_leave(original_netns_fd);
	if (fd < 0)
		return host_fail_errno(host, exhaustion_record(-errno));
	err = -EAGAIN;
	for (int attempt = 0; err == -EAGAIN && attempt < ATTEMPTS_MAX; attempt++)
		err = add_statistics(host, fd, request, text);
	return err;
}

static int produce_counters(struct host *host, const void *argument, const struct sink *sink)
{
	const struct counter_request *request = argument;
	struct buf text = {};
	int err;

	if (request->set == NETDEV_PAUSE_FRAMES)
		err = ethtool_add_pause_frames(host, request->netdev, &text);
	else if (request->set == NETDEV_FEC_BLOCKS)
		err = ethtool_add_fec_blocks(host, request->netdev, &text);
	else
		err = add_driver_counters(host, request, &text);
	buf_printf(&text, "time %" PRIu64 "\n", clock_get_monotonic());
	return text_fact_send(host, sink, &text, err);
}

const struct fact_type ethtool_fact = {
	.key = "<ethtool|ethtool-pause|ethtool-fec> <name>",
	.lines = "time <number>\ncounter <word> <number>",
	.scope = FACT_SCOPE_NETNS,
	.counter = true,
	.produce = produce_counters,
};

static int parse_counters(struct host *host, char *text, struct arena *arena,
			  struct netdev_counters *counters)
{
	const struct netdev_counter **link = &counters->first;
	char *word, *rest;

	while (text_fact_next(&text, &word, &rest)) {
		struct netdev_counter counter = { strsep(&rest, " ") }, *copy;

		if (!strcmp(word, "time"))
			number_parse(counter.name, UINT64_MAX, &counters->time);
		if (strcmp(word, "counter") != 0 || !rest ||
		    number_parse(rest, UINT64_MAX, &counter.value))
			continue;
		counter.kind = counters->set == NETDEV_DRIVER_COUNTERS ?
				       find_netdev_counter_kind(counters->driver, counter.name) :
				       ethtool_get_standard_kind(counter.name);
		if (!counter.kind)
			continue;
		counter.priority = counter_get_priority(counter.kind, counter.name);
		*link = copy = arena_copy(arena, &counter, sizeof(counter));
		if (!copy)
			return host_fail_no_memory(host);
		link = &copy->next;
	}
	return 0;
}

static int read_counters(struct host *host, const struct counter_request *request,
			 struct fact_sample sample, const struct netdev_counters **counters)
{
	static const char *const facts[] = { [NETDEV_DRIVER_COUNTERS] = "ethtool",
					     [NETDEV_PAUSE_FRAMES] = "ethtool-pause",
					     [NETDEV_FEC_BLOCKS] = "ethtool-fec" };
	static const struct cache_kind by_key = MAP_CACHE;
	struct map *known = netns_get_cache(host, &by_key);
	struct fact *fact = FACT(ethtool_fact, request, facts[request->set], request->netdev);
	CLEANUP(buf_free) struct buf key = {};

	fact->sample = sample;
	fact_format_key(host, fact, &key);

	struct {
		bool read;
		struct netdev_counters counters;
	} *entry = known && !key.failed ?
			   map_add(known, key.data, key.length, sizeof(*entry), nullptr) :
			   nullptr;
	char *text;
	int err;

	if (!entry)
		return diag_result(host_fail_no_memory(host));
	*counters = &entry->counters;
	if (entry->read)
		return 0;
	err = host_read_text_fact(host, fact, &known->arena, &text);
	if (host_is_timeout(host, err))
		return err;
	if (err && err != -EOPNOTSUPP)
		return diag_wrap(host->diag, err, "cannot read the counters of %s: %s",
				 request->netdev, host->diag->error);
	entry->read = true;
	entry->counters =
		(struct netdev_counters){ request->netdev, request->driver, request->set };
	return err ? 0 : parse_counters(host, text, &known->arena, &entry->counters);
}

int host_read_netdev_counters(struct host *host, const char *netdev, const struct driver *driver,
			      enum netdev_counter_set set, const struct netdev_counters **counters)
{
	return read_counters(host, &(struct counter_request){ netdev, driver, set },
			     (struct fact_sample){}, counters);
}

int host_resample_netdev_counters(struct host *host, const struct netdev_counters *first,
				  const struct netdev_counters **later)
{
	uint64_t wait = first->driver->fresh_netdev_counters ? FRESH_COUNTER_INTERVAL :
							       CACHED_COUNTER_INTERVAL;
	struct counter_request request = { first->netdev, first->driver, first->set };

	return read_counters(host, &request, sample_after(first->time, wait), later);
}
