// SPDX-License-Identifier: MIT
#include "source/mad/mad.h"

#include <inttypes.h>

#include "base/clock.h"
#include "base/map.h"
#include "host/text_fact.h"
#include "model/value.h"
#include "source/fact_types.h"
#include "source/mad/mad_port.h"

static constexpr uint64_t SEND_INTERVAL_MIN = MILLISECOND;
static constexpr unsigned int COUNTER_TIMEOUTS_MAX = 3;

/* A port's state for one snapshot. */
struct mad_channel {
	struct mad_port *port;
	uint32_t sent_count;
	uint64_t next_send_time;
	bool smp_timed_out; /* Under M_Key protection, each further SMP would raise a trap. */
	unsigned int counter_timeout_count;
	struct map blocks; /* Replies with a block of a forwarding table, by the request's bytes. */
};

struct mad_target {
	const struct device *device;
	const struct mad_request *request;
	bool sm_disabled;
};

static const struct {
	const char *state;
	int err;
	const char *reason;
} accesses[] = {
	[MAD_ACCESS_USABLE] = { "usable" },
	[MAD_ACCESS_NOT_BUILT] = { "not-built", -ENOSYS, "rdmatool was built without libibumad" },
	[MAD_ACCESS_NO_LIBRARY] = { "no-library", -ELIBACC,
				    "libibumad.so.3 cannot be loaded; install libibumad3, or on RHEL libibumad" },
	[MAD_ACCESS_NO_MODULE] = { "no-module", -ENOENT,
				   "the module ib_umad is not loaded; run 'modprobe ib_umad'" },
	[MAD_ACCESS_NO_NODE] = { "no-node", -ENOENT,
				 "its /dev/infiniband/umadN is missing; in a container, pass it in" },
	[MAD_ACCESS_NO_PERMISSION] = { "no-permission", -EACCES,
				       "no permission to open its /dev/infiniband/umadN; run as root" },
	[MAD_ACCESS_NO_QP0] = { "no-qp0", -EPROTONOSUPPORT,
				"it has no QP 0; for a VF use the physical function's host, and for a "
				"multi-plane adapter an SMI sub-device" },
	[MAD_ACCESS_FAILED] = { "failed", -EIO, "umad_open_port() or umad_register() failed" },
};

static void release_channels(void *channels)
{
	struct mad_channel *channel;

	for (size_t cursor = 0; (channel = map_next(channels, &cursor));) {
		mad_port_close(channel->port);
		map_free(&channel->blocks);
	}
	map_free(channels);
}

static struct mad_channel *get_channel(struct host *host, const struct mad_target *target)
{
	static const struct cache_kind kind = { sizeof(struct map), release_channels };
	const uint32_t key[] = { target->device->index, target->request->route.port };
	struct map *channels = snapshot_get_cache(host, &kind);

	return channels ? map_add(channels, key, sizeof(key), sizeof(struct mad_channel), nullptr) :
			  nullptr;
}

static int produce_access(struct host *host, const void *argument, const struct sink *sink)
{
	const struct mad_target *target = argument;
	struct mad_channel *channel = get_channel(host, target);
	enum mad_access access = target->sm_disabled ? MAD_ACCESS_NO_QP0 : MAD_ACCESS_USABLE;
	struct buf text = {};

	if (!channel)
		return host_fail_no_memory(host);
	if (!access && !channel->port)
		access = mad_port_open(&channel->port, target->device->name,
				       target->request->route.port);
	buf_add_string(&text, accesses[access].state);
	return text_fact_send(host, sink, &text, 0);
}

static int exchange_request(struct host *host, struct mad_channel *channel,
			    const struct mad_request *request, uint8_t mad[MAD_SIZE])
{
	enum mad_class class = mad_get_class(request->attribute);
	int err;

	if (!channel->port || (class == MAD_CLASS_PERFORMANCE ?
				       channel->counter_timeout_count >= COUNTER_TIMEOUTS_MAX :
				       channel->smp_timed_out))
		return -ECANCELED;
	clock_sleep_until(channel->next_send_time);
	channel->next_send_time = clock_get_monotonic() + SEND_INTERVAL_MIN;
	mad_encode_request(mad, request, ++channel->sent_count);
	diag_trace(host->diag, TRACE_REQUESTS, "MAD %" PRIu32 ": Get of class 0x%02x",
		   channel->sent_count, class);
	err = mad_port_exchange(channel->port, class, request->lid, mad);
	if (err == -ETIMEDOUT) {
		channel->smp_timed_out |= class == MAD_CLASS_DIRECTED;
		channel->counter_timeout_count += class == MAD_CLASS_PERFORMANCE;
	}
	return err;
}

/* One reply has the entries of 64 LIDs, each of which is a fact. */
static int exchange_block(struct host *host, struct mad_channel *channel,
			  const struct mad_request *request, uint8_t mad[MAD_SIZE])
{
	uint8_t key[MAD_SIZE], *block;
	int err;

	mad_encode_request(key, request, 0);
	block = map_find(&channel->blocks, key, sizeof(key));
	if (block) {
		memcpy(mad, block, MAD_SIZE);
		return 0;
	}
	err = exchange_request(host, channel, request, mad);
	block = err ? nullptr : map_add(&channel->blocks, key, sizeof(key), MAD_SIZE, nullptr);
	if (block)
		memcpy(block, mad, MAD_SIZE);
	return err;
}

static int produce_reply(struct host *host, const void *argument, const struct sink *sink)
{
	const struct mad_target *target = argument;
	const struct mad_request *request = target->request;
	struct mad_channel *channel = get_channel(host, target);
	uint8_t mad[MAD_SIZE];
	struct buf text = {};
	int err;

	if (!channel)
		return host_fail_no_memory(host);
	err = request->attribute == MAD_FORWARDING_TABLE ?
		      exchange_block(host, channel, request, mad) :
		      exchange_request(host, channel, request, mad);
	err = err ?: mad_decode_reply(&text, mad, request);
	if (request->attribute == MAD_PORT_COUNTERS)
		buf_printf(&text, "%s %" PRIu64 "\n", mad_get_field_name(MAD_SAMPLE_TIME),
			   clock_get_monotonic());
	return text_fact_send(host, sink, &text, err ? host_fail_errno(host, err) : 0);
}

const struct fact_type mad_access_fact = {
	.key = "mad-access <number> <number>",
	.lines = "<word>",
	.produce = produce_access,
};

#define REPLY_FACT(pattern, line_patterns) \
	{ .key = (pattern), .lines = (line_patterns), .cached = true, .produce = produce_reply }

const struct fact_type mad_node_info_fact = REPLY_FACT(
	"mad-node-info <number> <word>", "<guid|port-guid> <guid>\n<type|ports|port> <number>");
const struct fact_type mad_node_description_fact = REPLY_FACT(
	"mad-node-description <number> <word>", "description <host> <name>\ndescription <host>");
const struct fact_type mad_port_info_fact =
	REPLY_FACT("mad-port-info <number> <word> <number>", "<lid|sm-lid> <lid>\n<word> <number>");
const struct fact_type mad_next_port_fact =
	REPLY_FACT("mad-next-port <number> <word> <lid>", "port <number>");
const struct fact_type mad_counters_fact =
	REPLY_FACT("mad-counters <number> <word> <number>", "<word> <number>");
const struct fact_type mad_sm_info_fact = REPLY_FACT(
	"mad-sm-info <number> <word>", "guid <guid>\n<activity|priority|state> <number>");

int host_check_mad_access(struct host *host, const struct device *device, uint32_t port,
			  bool sm_disabled)
{
	const struct mad_target target = { device,
					   &(struct mad_request){ .route.port = (uint8_t)port },
					   sm_disabled };
	CLEANUP(buf_free) struct buf state = {};
	enum mad_access access = 0;
	int err = host_read_fact(host, FACT(mad_access_fact, &target, device->index, port), &state);

	if (err == -ENODATA)
		return diag_wrap(host->diag, err,
				 "the capture lacks the fabric; make it with 'capture --fabric'");
	if (err)
		return err;
	while (access < MAD_ACCESS_FAILED && strcmp(accesses[access].state, state.data) != 0)
		access++;
	return access ? diag_fail(host->diag, accesses[access].err, "cannot send MADs: %s",
				  accesses[access].reason) :
			0;
}

int host_read_mad(struct host *host, const struct device *device, const struct mad_request *request,
		  struct fact_sample sample, struct mad_reply *reply)
{
	static const struct fact_type *const types[] = {
		[MAD_NODE_INFO] = &mad_node_info_fact,
		[MAD_NODE_DESCRIPTION] = &mad_node_description_fact,
		[MAD_PORT_INFO] = &mad_port_info_fact,
		[MAD_FORWARDING_TABLE] = &mad_next_port_fact,
		[MAD_PORT_COUNTERS] = &mad_counters_fact,
		[MAD_SM_INFO] = &mad_sm_info_fact,
	};
	const struct mad_target target = { device, request };
	CLEANUP(buf_free) struct buf route = {}, text = {};

	buf_add_decimal(&route, request->route.port);
	for (size_t i = 0; i < request->route.hop_count; i++)
		buf_printf(&route, ".%u", request->route.hops[i]);

	struct fact *fact = FACT(*types[request->attribute], &target, device->index,
				 buf_get_string(&route), request->selector);
	fact->sample = sample;

	int err = route.failed ? host_fail_no_memory(host) : host_read_fact(host, fact, &text);
	if (!err && !mad_parse_reply(reply, request->attribute, text.data))
		return diag_fail(host->diag, -EBADMSG, "a fact '%s' of the route %s is malformed",
				 fact->type->key, route.data);
	return err;
}
