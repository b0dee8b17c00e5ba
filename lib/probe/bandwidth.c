// SPDX-License-Identifier: MIT
/* --bandwidth: RC writes in rounds of disjoint pairs, in one direction at a time. */
#ifdef HAVE_LIBIBVERBS

#include <stdio.h>
#include <sys/param.h>

#include "analysis/probe/rates.h"
#include "probe/engine.h"

static constexpr uint64_t WRITE_DURATION = SECOND;
/* Messages grow with the bytes written, so that a slow path has few in flight at the end. */
static constexpr uint32_t MESSAGE_SIZE_MIN = 16 << 10;
static constexpr uint32_t MESSAGE_SIZE_MAX = 512 << 10;
static constexpr uint32_t MESSAGE_SIZE_DIVISOR = 64;
static constexpr uint8_t ACK_TIMEOUT_CODE = 18;
static constexpr uint8_t RETRY_COUNT = 7;

/* The local ends of one round's pairs. */
struct write_round {
	struct probe_engine *engine;
	unsigned int number; /* Unique within the run. */
	struct probe_channel *channels[PROBE_PORTS_MAX];
	int turns[PROBE_PORTS_MAX]; /* The end of its pair that each one is. */
	size_t channel_count;
};

void bandwidth_handle_completion(struct probe_channel *channel, bool succeeded)
{
	struct probe_writer *writer = &channel->writer;

	if (!writer->running)
		return;
	writer->failed |= !succeeded;
	if (writer->failed)
		return;
	writer->byte_count += writer->sizes[writer->completed_count++ % WRITE_DEPTH];
	writer->completion_time = clock_get_monotonic();
	writer->progress_time = channel->adapter->engine->now;
}

static void post_write(struct probe_channel *channel)
{
	struct probe_writer *writer = &channel->writer;
	const struct ibv_mr *mr = channel->adapter->write_mr;
	uint32_t size = MIN(MAX(writer->byte_count / MESSAGE_SIZE_DIVISOR, MESSAGE_SIZE_MIN),
			    MESSAGE_SIZE_MAX);
	struct ibv_send_wr *failed, request = {
		.wr_id = (uintptr_t)&writer->work,
		.sg_list = &(struct ibv_sge){ (uintptr_t)mr->addr, size, mr->lkey },
		.num_sge = 1,
		.opcode = IBV_WR_RDMA_WRITE,
		.send_flags = IBV_SEND_SIGNALED,
		.wr.rdma = { channel->outbound->target_address, channel->outbound->target_rkey },
	};

	writer->sizes[writer->posted_count++ % WRITE_DEPTH] = size;
	writer->failed |= ibv_post_send(writer->qp, &request, &failed) != 0;
}

static void advance_writer(struct probe_channel *channel)
{
	struct probe_writer *writer = &channel->writer;
	struct probe_path *path = channel->outbound;
	bool expired = clock_get_monotonic() - writer->start_time >= WRITE_DURATION;
	uint64_t duration = MAX(writer->completion_time, writer->start_time + WRITE_DURATION) -
			    writer->start_time;

	while (!writer->failed && (!expired || !writer->posted_count) &&
	       writer->posted_count - writer->completed_count < WRITE_DEPTH)
		post_write(channel);
	writer->failed |= channel->adapter->engine->now - writer->progress_time > PATH_TIMEOUT;
	if (!writer->failed && writer->posted_count != writer->completed_count)
		return;
	writer->running = false;
	path->records |= RECORD_RATE;
	path->rate =
		MAX(path->rate, MIN(writer->byte_count * 8 * MILLISECOND / duration, UINT32_MAX));
}

static int run_writers(struct write_round *round, int turn)
{
	size_t running_count = 1;
	int err = 0;

	for (size_t i = 0; i < round->channel_count; i++) {
		struct probe_writer *writer = &round->channels[i]->writer;

		writer->running = writer->qp && round->turns[i] == turn;
		writer->start_time = clock_get_monotonic();
		writer->progress_time = round->engine->activity_time = round->engine->now;
	}
	while (!err && running_count) {
		running_count = 0;
		for (size_t i = 0; i < round->channel_count; i++) {
			if (round->channels[i]->writer.running)
				advance_writer(round->channels[i]);
			running_count += round->channels[i]->writer.running;
		}
		err = engine_poll(round->engine);
	}
	return err;
}

static int register_write_buffer(struct probe_adapter *adapter)
{
	void *buffer = calloc(1, MESSAGE_SIZE_MAX);

	if (!buffer)
		return diag_no_memory(adapter->engine->diag);
	adapter->write_mr =
		(adapter->engine->verbs.reg_mr)(adapter->pd, buffer, MESSAGE_SIZE_MAX,
						IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_REMOTE_WRITE);
	if (adapter->write_mr)
		return 0;

	int err = adapter_fail(adapter, "ibv_reg_mr", errno);
	free(buffer);
	return err;
}

/* Offers the peer a target, unless the path has already failed. */
static int offer_target(struct probe_channel *channel)
{
	struct probe_adapter *adapter = channel->adapter;
	struct ibv_qp_init_attr attributes = adapter_get_qp_attributes(adapter, IBV_QPT_RC, 1);
	struct probe_path *path = channel->inbound;
	int err;

	channel->writer = (struct probe_writer){ .work = { WORK_WRITE, .channel = channel } };
	if (!channel->confirmed)
		return 0;
	err = adapter->write_mr ? 0 : register_write_buffer(adapter);
	if (!adapter->write_mr)
		return err;
	channel->writer.qp = adapter_is_iwarp(adapter) ?
				     channel->lanes->qp :
				     adapter->engine->verbs.create_qp(adapter->pd, &attributes);
	if (!channel->writer.qp)
		return adapter_fail(adapter, "ibv_create_qp", errno);
	path->records |= RECORD_TARGET;
	path->target_qpn = channel->writer.qp->qp_num;
	path->target_rkey = adapter->write_mr->rkey;
	path->target_address = (uintptr_t)adapter->write_mr->addr;
	return 0;
}

static int connect_writer(struct probe_channel *channel)
{
	static const int masks[] = {
		[IBV_QPS_INIT] = IBV_QP_PKEY_INDEX | IBV_QP_PORT | IBV_QP_ACCESS_FLAGS,
		[IBV_QPS_RTR] = IBV_QP_AV | IBV_QP_PATH_MTU | IBV_QP_DEST_QPN | IBV_QP_RQ_PSN |
				IBV_QP_MAX_DEST_RD_ATOMIC | IBV_QP_MIN_RNR_TIMER,
		[IBV_QPS_RTS] = IBV_QP_SQ_PSN | IBV_QP_TIMEOUT | IBV_QP_RETRY_CNT |
				IBV_QP_RNR_RETRY | IBV_QP_MAX_QP_RD_ATOMIC,
	};
	const struct probe_adapter *adapter = channel->adapter;
	struct ibv_qp_attr attributes = {
		.path_mtu = __builtin_ctz(channel->outbound->full_size / 128),
		.dest_qp_num = channel->outbound->target_qpn,
		.qp_access_flags = IBV_ACCESS_REMOTE_WRITE,
		.ah_attr = channel_get_address(channel, 0),
		.port_num = (uint8_t)adapter->port->number,
		.timeout = ACK_TIMEOUT_CODE,
		.retry_cnt = RETRY_COUNT,
	};
	int error_number = 0;

	for (int state = IBV_QPS_INIT; !error_number && state <= IBV_QPS_RTS; state++) {
		attributes.qp_state = state;
		error_number = adapter->engine->verbs.modify_qp(channel->writer.qp, &attributes,
								IBV_QP_STATE | masks[state]);
	}
	return error_number ? adapter_fail(adapter, "ibv_modify_qp", error_number) : 0;
}

static void release_writer(struct probe_channel *channel)
{
	struct ibv_qp *qp = MOVE(channel->writer.qp, nullptr);

	if (qp && !adapter_is_iwarp(channel->adapter))
		channel->adapter->engine->verbs.destroy_qp(qp);
	channel->outbound->records &= ~RECORD_TARGET;
	channel->inbound->records &= ~RECORD_TARGET;
}

static int synchronize_round(const struct write_round *round, const char *step,
			     unsigned int records)
{
	char name[32];

	snprintf(name, sizeof(name), "%s%u", step, round->number);
	return meeting_synchronize(&round->engine->session->meeting, name, records);
}

static int run_round(struct write_round *round)
{
	int err = 0;

	for (size_t i = 0; !err && i < round->channel_count; i++)
		err = offer_target(round->channels[i]);
	err = err ?: synchronize_round(round, "offer", RECORD_TARGET);
	for (size_t i = 0; !err && i < round->channel_count; i++) {
		struct probe_channel *channel = round->channels[i];

		if (!channel->writer.qp || !(channel->outbound->records & RECORD_TARGET))
			release_writer(channel);
		else if (!adapter_is_iwarp(channel->adapter))
			err = connect_writer(channel);
	}
	err = err					       ?:
		      synchronize_round(round, "connected", 0) ?:
		      run_writers(round, 0)		       ?:
		      synchronize_round(round, "forward", 0)   ?:
		      run_writers(round, 1)		       ?:
		      synchronize_round(round, "reverse", 0);
	for (size_t i = 0; i < round->channel_count; i++)
		release_writer(round->channels[i]);
	return err;
}

static void add_local_ends(struct write_round *round, const struct probe_pair *pair)
{
	FOR_EACH_ADAPTER(adapter, round->engine) {
		int turn = pair->ends[1] == adapter->port;
		struct probe_channel *channel;

		if (pair->ends[turn] != adapter->port ||
		    adapter->port->endpoint.transport == PROBE_GID_ONLY)
			continue;
		channel = adapter_find_channel(adapter,
					       probe_find_path(pair->ends[!turn], adapter->port));
		round->turns[round->channel_count] = turn;
		if (channel)
			round->channels[round->channel_count++] = channel;
	}
}

static int run_schedule(struct probe_engine *engine,
			int (*schedule)(const struct probe_run *run, struct buf *pairs))
{
	struct probe_progress *progress = engine->session->meeting.progress;
	CLEANUP(buf_free) struct buf pairs = {};
	int round_count = schedule(engine->run, &pairs), err = 0;

	if (round_count < 0)
		return diag_no_memory(engine->diag);
	progress->total_count += round_count;
	for (int index = 0; !err && index < round_count; index++) {
		struct write_round round = { engine, progress->done_count };

		for (size_t i = 0; i < BUF_COUNT(&pairs, struct probe_pair); i++)
			if (BUF_ITEMS(&pairs, struct probe_pair)[i].round == (unsigned int)index)
				add_local_ends(&round, &BUF_ITEMS(&pairs, struct probe_pair)[i]);
		err = run_round(&round);
		progress->done_count++;
	}
	return err;
}

/* The first host gathers the rates, so that the number of files read is linear in the hosts. */
static int share_rates(struct meeting *meeting)
{
	int err = meeting_publish(meeting, "rates", RECORD_RATE, false);

	if (meeting->self->index)
		return err ?: meeting_collect(meeting, "all-rates", RECORD_RATE, AWAIT_FIRST);
	return err								 ?:
		       meeting_collect(meeting, "rates", RECORD_RATE, AWAIT_ALL) ?:
		       meeting_publish(meeting, "all-rates", RECORD_RATE, true);
}

int bandwidth_measure(struct probe_engine *engine)
{
	struct meeting *meeting = &engine->session->meeting;
	int err;

	FOR_EACH_ADAPTER(adapter, engine)
		if (adapter->port->endpoint.transport == PROBE_GID_ONLY)
			diag_report(engine->diag, DIAG_WARNING,
				    "%s has no RC QPs, so its bandwidth is not measured",
				    adapter->port->device_name);
	err = run_schedule(engine, probe_schedule_pairs) ?: share_rates(meeting);
	if (err)
		return err;
	if (probe_set_reference_rates(engine->run))
		return diag_no_memory(engine->diag);
	/* Without the first host's file, each host would schedule other retests. */
	if (engine->run->hosts[0]->records & RECORD_LOST)
		return 0;
	return run_schedule(engine, probe_schedule_retests);
}

#endif
