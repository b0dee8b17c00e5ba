// SPDX-License-Identifier: MIT
/*
 * Each channel sends a batch of packets, which its peer counts, and then pings until a pong reports
 * that count. A path without a pong ends after one timeout, and its count is exchanged in a file.
 */
#ifdef HAVE_LIBIBVERBS

#include <sys/param.h>

#include "probe/engine.h"

static constexpr uint64_t PING_INTERVAL = 100 * MILLISECOND;
static constexpr uint32_t ROUND_TRIP_SAMPLES = 3;
static constexpr uint32_t SIZE_TEST_REPEATS = 3;
static constexpr uint16_t SIZE_TEST_MIN = 256;
static constexpr int POLL_BATCH = 32;

static struct probe_channel *add_channel(struct probe_adapter *adapter, struct probe_port *peer)
{
	struct probe_engine *engine = adapter->engine;
	struct probe_channel *channel = arena_alloc(&engine->arena, sizeof(*channel));
	const struct probe_endpoint *endpoint = &adapter->port->endpoint;
	struct probe_path *outbound = probe_add_path(engine->run, adapter->port, peer);
	struct probe_path *inbound = probe_add_path(engine->run, peer, adapter->port);

	if (!channel || !outbound || !inbound)
		return nullptr;
	*channel = (struct probe_channel){ adapter, adapter->channels, outbound, inbound };
	outbound->records |= RECORD_SENT;
	inbound->records |= RECORD_RECEIVED;
	outbound->full_size = MAX(MIN(endpoint->mtu, peer->endpoint.mtu), SIZE_TEST_MIN);
	/* Alone, a host has only its addresses to show which of its ports should be connected. */
	outbound->expected = engine->run->host_count == 1 &&
			     probe_endpoints_share_subnet(endpoint, &peer->endpoint) &&
			     adapter->settings.accepts_local &&
			     engine->session->settings[peer->index].accepts_local;
	peer->host->is_peer = true;
	return channel;
}

int exchange_add_channels(struct probe_engine *engine)
{
	FOR_EACH_ADAPTER(adapter, engine) {
		struct probe_port *peers[PROBE_PEERS_MAX];
		size_t peer_count = probe_list_peers(engine->run, adapter->port, peers);

		for (size_t i = 0; i < peer_count; i++) {
			adapter->channels = add_channel(adapter, peers[i]);
			if (!adapter->channels)
				return diag_no_memory(engine->diag);
		}
	}
	return 0;
}

struct probe_channel *adapter_find_channel(const struct probe_adapter *adapter,
					   const struct probe_path *inbound)
{
	FOR_EACH_CHANNEL(channel, adapter)
		if (channel->inbound == inbound)
			return channel;
	return nullptr;
}

static uint32_t count_sent(const struct probe_channel *channel)
{
	return (uint32_t)channel->outbound->sent[0] + channel->outbound->sent[1];
}

static void finish_channel(struct probe_channel *channel, enum probe_cause cause)
{
	channel->state = CHANNEL_DONE;
	channel->outbound->cause = channel->outbound->cause ?: cause;
}

/* Returns false if the flow's lane is busy. */
static bool send_packet(struct probe_channel *channel, struct probe_packet packet)
{
	struct probe_adapter *adapter = channel->adapter;
	struct probe_work *lane = &channel->lanes[packet.flow % channel->lane_count];
	const struct probe_endpoint *peer = &channel->outbound->destination->endpoint;
	struct ibv_sge parts[] = {
		{ (uintptr_t)lane->header, PROBE_HEADER_SIZE, adapter->mr->lkey },
		{ (uintptr_t)adapter->memory->send_padding, packet.size - PROBE_HEADER_SIZE,
		  adapter->mr->lkey },
	};
	struct ibv_send_wr *failed, request = {
		.wr_id = (uintptr_t)lane,
		.sg_list = parts,
		.num_sge = packet.size > PROBE_HEADER_SIZE ? 2 : 1,
		.opcode = IBV_WR_SEND,
		.send_flags = IBV_SEND_SIGNALED,
		.wr.ud = { channel->handles[packet.flow], peer->qpn, peer->qkey },
	};

	if (lane->channel) {
		if (channel->state == CHANNEL_RUNNING &&
		    adapter->engine->now - lane->post_time > PATH_TIMEOUT)
			finish_channel(channel, PROBE_SEND_TIMEOUT);
		return false;
	}
	probe_encode_packet(adapter->engine->run, channel->outbound, &packet, lane->header);
	if (ibv_post_send(lane->qp, &request, &failed)) {
		channel->outbound->cause = PROBE_SEND_FAILED;
		return true;
	}
	lane->channel = channel;
	lane->post_time = channel->send_time = adapter->engine->now;
	channel->outstanding_count++;
	return true;
}

static void start_batch(struct probe_channel *channel)
{
	channel->batch_end += PROBE_BATCH_LENGTH;
	channel->wait_start = channel->next_ping_time = channel->pong_count = 0;
}

/* Returns false while packets of the batch remain. */
static bool send_batch(struct probe_channel *channel)
{
	struct probe_path *path = channel->outbound;

	for (uint32_t sequence; (sequence = count_sent(channel)) < channel->batch_end;) {
		bool full = sequence % PROBE_BATCH_LENGTH >= PROBE_BATCH_LENGTH / 2;

		if (!send_packet(channel,
				 (struct probe_packet){ PACKET_COUNTED, sequence % PROBE_FLOW_COUNT,
							full ? path->full_size : PROBE_HEADER_SIZE,
							sequence }))
			return false;
		path->sent[full]++;
	}
	for (; channel->size_test_count; channel->size_test_count--) {
		uint32_t index = channel->size_test_count - 1;

		if (!send_packet(channel, (struct probe_packet){
						  PACKET_SIZE_TEST, index % PROBE_FLOW_COUNT,
						  SIZE_TEST_MIN << index / SIZE_TEST_REPEATS }))
			return false;
	}
	return true;
}

static void send_ping(struct probe_channel *channel)
{
	uint64_t now = channel->adapter->engine->now;

	if (channel->wait_start && now - channel->wait_start > PATH_TIMEOUT) {
		finish_channel(channel, PROBE_CAUSE_NONE);
		return;
	}
	/* A ping that overtook the batch would report its packets as lost. */
	if (channel->outstanding_count && !channel->wait_start) {
		if (now - channel->send_time > PATH_TIMEOUT)
			finish_channel(channel, PROBE_SEND_TIMEOUT);
		return;
	}
	if (now < channel->next_ping_time ||
	    !send_packet(channel,
			 (struct probe_packet){ PACKET_PING, channel->ping_count % PROBE_FLOW_COUNT,
						PROBE_HEADER_SIZE, count_sent(channel),
						.timestamp = clock_get_monotonic() }))
		return;
	channel->ping_count++;
	channel->wait_start = channel->wait_start ?: now;
	channel->next_ping_time = now + PING_INTERVAL;
}

static void send_pong(struct probe_channel *channel)
{
	struct probe_packet pong = channel->pong;

	if (!channel->pong_pending || !channel->resolved || channel->resolve_cause)
		return;
	pong.type = PACKET_PONG;
	pong.size = PROBE_HEADER_SIZE;
	pong.received_count = channel->inbound->received[0] + channel->inbound->received[1];
	pong.timestamp += clock_get_monotonic() - channel->ping_arrival_time;
	channel->pong_pending = !send_packet(channel, pong);
}

static void handle_pong(struct probe_channel *channel, const struct probe_packet *pong)
{
	struct probe_path *path = channel->outbound;
	uint64_t round_trip = clock_get_monotonic() - pong->timestamp;
	uint32_t sent_count = count_sent(channel);

	if (round_trip && round_trip < (path->round_trip ?: UINT32_MAX))
		path->round_trip = (uint32_t)round_trip;
	if (channel->state != CHANNEL_RUNNING || !channel->wait_start ||
	    pong->sequence != sent_count)
		return;
	channel->next_ping_time = 0;
	if (++channel->pong_count < (sent_count == PROBE_BATCH_LENGTH ? ROUND_TRIP_SAMPLES : 1))
		return;
	if (!probe_needs_batch(sent_count, pong->received_count, path->source->path_count)) {
		channel->confirmed = 100 * pong->received_count >= 99 * sent_count;
		finish_channel(channel, PROBE_CAUSE_NONE);
		return;
	}
	start_batch(channel);
	if (pong->received_count < sent_count && !MOVE(channel->size_tested, true))
		for (uint32_t size = SIZE_TEST_MIN; size < path->full_size; size *= 2)
			channel->size_test_count += SIZE_TEST_REPEATS;
}

static void count_packet(struct probe_channel *channel, const struct probe_packet *packet)
{
	uint8_t *byte = &channel->received_sequences[packet->sequence / 8];
	struct probe_path *path = channel->inbound;

	path->largest_size = MAX(path->largest_size, packet->size);
	if (packet->type != PACKET_COUNTED || *byte >> packet->sequence % 8 & 1)
		return;
	*byte |= 1 << packet->sequence % 8;
	path->received[packet->size > PROBE_HEADER_SIZE]++;
	channel->received_flows |= 1 << packet->flow;
	path->flow_count = (uint8_t)__builtin_popcount(channel->received_flows);
}

static void handle_receive(struct probe_adapter *adapter, struct probe_work *work, size_t length)
{
	struct probe_engine *engine = adapter->engine;
	size_t offset = adapter_is_iwarp(adapter) ? 0 : GRH_SIZE;
	struct probe_packet packet;
	struct probe_channel *channel = adapter_find_channel(
		adapter, probe_decode_packet(engine->run, adapter->port, work->header + GRH_SIZE,
					     length - MIN(length, offset), &packet));

	adapter_post_receive(adapter, work);
	if (!channel || packet.type == PACKET_CONNECT) {
		engine->refused_count++;
		return;
	}
	/* MPA lets the side that accepted a connection send only after it has received. */
	if (adapter_is_iwarp(adapter))
		channel->resolved = true;
	if (packet.type == PACKET_PING) {
		channel->pong = packet;
		channel->pong_pending = true;
		channel->ping_arrival_time = clock_get_monotonic();
	} else if (packet.type == PACKET_PONG) {
		handle_pong(channel, &packet);
	} else {
		count_packet(channel, &packet);
	}
}

static void handle_send(struct probe_adapter *adapter, struct probe_work *lane, bool succeeded)
{
	struct probe_channel *channel = MOVE(lane->channel, nullptr);

	if (!channel)
		return;
	channel->outstanding_count--;
	if (succeeded)
		return;
	channel->outbound->cause = PROBE_SEND_FAILED;
	if (!adapter_is_iwarp(adapter))
		adapter_reset_qp(adapter, lane->qp);
}

static void poll_completions(struct probe_adapter *adapter)
{
	struct ibv_wc completions[POLL_BATCH];

	for (int count = POLL_BATCH; count == POLL_BATCH;) {
		count = ibv_poll_cq(adapter->cq, POLL_BATCH, completions);
		for (int i = 0; i < count; i++) {
			/* NOLINTNEXTLINE(performance-no-int-to-ptr): verbs return it as a number.
			 */
			struct probe_work *work = (void *)(uintptr_t)completions[i].wr_id;
			bool succeeded = completions[i].status == IBV_WC_SUCCESS;

			adapter->engine->activity_time = adapter->engine->now;
			if (work->kind == WORK_SEND)
				handle_send(adapter, work, succeeded);
			else if (work->kind == WORK_WRITE)
				bandwidth_handle_completion(work->channel, succeeded);
			else if (succeeded)
				handle_receive(adapter, work, completions[i].byte_len);
		}
	}
}

/* Nothing is sent to a host before it has shown that it is in this run. */
static void start_channel(struct probe_channel *channel)
{
	const struct probe_port *peer = channel->outbound->destination;
	struct probe_adapter *adapter = channel->adapter;

	if (!adapter->engine->session->meeting.peers[peer->host->index].ready)
		return;
	channel->state = CHANNEL_RESOLVING;
	channel->wait_start = adapter->engine->now;
	if (!probe_endpoints_are_compatible(&adapter->port->endpoint, &peer->endpoint))
		finish_channel(channel, PROBE_OTHER_NETWORK);
	else if (adapter_is_iwarp(adapter))
		iwarp_connect(channel);
	else
		channel_resolve(channel);
}

static void await_resolution(struct probe_channel *channel)
{
	bool iwarp = adapter_is_iwarp(channel->adapter);

	if (channel->resolved && channel->resolve_cause) {
		finish_channel(channel, channel->resolve_cause);
	} else if (channel->resolved) {
		channel->state = CHANNEL_RUNNING;
		start_batch(channel);
	} else if (channel->adapter->engine->now - channel->wait_start >
		   (iwarp ? 2 : 10) * PATH_TIMEOUT) {
		finish_channel(channel, iwarp ? PROBE_CONNECT_FAILED : PROBE_LOCAL_ERROR);
	}
}

void exchange_advance(struct probe_adapter *adapter)
{
	poll_completions(adapter);
	FOR_EACH_CHANNEL(channel, adapter)
		send_pong(channel);
	FOR_EACH_CHANNEL(channel, adapter) {
		if (channel->state == CHANNEL_WAITING)
			start_channel(channel);
		if (channel->outbound->destination->host->records & RECORD_LOST)
			channel->state = CHANNEL_DONE;
		if (channel->state == CHANNEL_RESOLVING)
			await_resolution(channel);
		if (channel->state == CHANNEL_RUNNING && send_batch(channel))
			send_ping(channel);
	}
}

bool exchange_is_done(const struct probe_engine *engine)
{
	FOR_EACH_ADAPTER(adapter, engine)
		FOR_EACH_CHANNEL(channel, adapter)
			if (channel->state != CHANNEL_DONE)
				return false;
	return true;
}

#endif
