/* SPDX-License-Identifier: MIT */
/* The verbs resources of a probe. One thread drives all of them from engine_poll(). */
#ifndef PROBE_ENGINE_H
#define PROBE_ENGINE_H

#include <infiniband/verbs.h>

#include "analysis/probe/plan.h"
#include "base/clock.h"
#include "probe/packet.h"
#include "probe/session.h"

/* Of a neighbour lookup, a connection, a send and a ping. All paths wait concurrently. */
constexpr uint64_t PATH_TIMEOUT = 3 * SECOND;

/* One peer sends a batch, the size tests, pings and pongs while the receiver does not run. */
constexpr uint32_t RECEIVES_PER_PEER = 128;
constexpr uint32_t WRITE_DEPTH = 8;
constexpr size_t GRH_SIZE = 40;

/* clang-format off */
#define VERBS_CALLS(CALL) \
	CALL(get_device_list) CALL(open_device) CALL(query_device) CALL(query_port) CALL(alloc_pd) \
	CALL(reg_mr) CALL(create_cq) CALL(create_qp) CALL(modify_qp) CALL(destroy_qp) CALL(create_ah)
/* clang-format on */

/* verbs.h wraps some of these in macros, so call them as (verbs->name)(...). */
struct verbs_library {
/* NOLINTNEXTLINE(bugprone-macro-parentheses): not an expression. */
#define CALL(name) typeof(ibv_##name) *name;
	VERBS_CALLS(CALL)
#undef CALL
};

enum work_kind : uint8_t {
	WORK_RECEIVE,
	WORK_SEND,
	WORK_WRITE,
};

/* What a wr_id points to. It is in registered memory, and holds the header of its packet. */
struct probe_work {
	enum work_kind kind;
	struct ibv_qp *qp;
	struct probe_channel *channel; /* A send has one only while it is outstanding. */
	uint64_t post_time;
	char header[GRH_SIZE + PROBE_HEADER_SIZE];
};

/* The padding of all packets shares two buffers, which keeps the locked memory small. */
struct probe_memory {
	char send_padding[PROBE_SIZE_MAX], receive_padding[PROBE_SIZE_MAX];
	struct probe_work works[];
};

/* One local port. */
struct probe_adapter {
	struct probe_engine *engine;
	struct probe_adapter *next;
	struct probe_port *port;
	struct probe_settings settings;
	struct ibv_context *context;
	struct ibv_pd *pd;
	struct ibv_cq *cq;
	struct ibv_mr *mr, *write_mr;
	struct probe_memory *memory;
	uint32_t work_count, work_capacity;
	/*
	 * A UD QP for each flow, with one send outstanding. rxe moves a QP to ERR when one send
	 * fails, and that then flushes no packet of another path.
	 */
	struct probe_work *lanes;
	struct rdma_cm_id *listener;
	struct probe_channel *channels;
};

enum channel_state : uint8_t {
	CHANNEL_WAITING, /* For the peer's host to be ready. */
	CHANNEL_RESOLVING,
	CHANNEL_RUNNING,
	CHANNEL_DONE, /* It only replies to pings. */
};

/* The state of --bandwidth on one channel. */
struct probe_writer {
	struct ibv_qp *qp;
	struct probe_work work;
	bool running, failed;
	uint32_t sizes[WRITE_DEPTH], posted_count, completed_count;
	uint64_t byte_count, start_time, completion_time, progress_time;
};

/* One local port and one of its peers. */
struct probe_channel {
	struct probe_adapter *adapter;
	struct probe_channel *next;
	struct probe_path *outbound, *inbound;
	enum channel_state state;
	uint64_t wait_start; /* Of the connection, or of the pings after a batch. */

	/* A thread or a connection sets these, and then .resolved. */
	struct ibv_ah *handles[PROBE_FLOW_COUNT];
	enum probe_cause resolve_cause;
	atomic_bool resolved;
	struct probe_work *lanes;
	uint32_t lane_count;
	struct rdma_cm_id *connection;

	uint32_t batch_end, size_test_count, outstanding_count;
	uint32_t ping_count, pong_count;
	uint64_t send_time, next_ping_time;
	bool size_tested, confirmed; /* The latter if the last pong reported a clean path. */

	bool pong_pending;
	struct probe_packet pong;
	uint64_t ping_arrival_time;
	uint8_t received_flows, received_sequences[PROBE_PACKETS_MAX / 8];

	struct probe_writer writer;
};

struct probe_engine {
	struct probe_session *session;
	struct probe_run *run;
	struct diag *diag;
	struct verbs_library verbs;
	struct ibv_device **devices;
	struct iwarp_library *iwarp;
	struct probe_adapter *adapters;
	/* For timeouts. It does not count the time for which the process was not running. */
	uint64_t now, poll_time;
	uint64_t activity_time; /* Of the last completion. */
	size_t refused_count;	/* Packets. */
	struct arena arena;
};

/* NOLINTBEGIN(bugprone-macro-parentheses): not an expression. */
#define FOR_EACH_ADAPTER(adapter, engine) \
	for (struct probe_adapter *adapter = (engine)->adapters; adapter; adapter = adapter->next)
#define FOR_EACH_CHANNEL(channel, adapter) \
	for (struct probe_channel *channel = (adapter)->channels; channel; channel = channel->next)
/* NOLINTEND(bugprone-macro-parentheses) */

static inline bool adapter_is_iwarp(const struct probe_adapter *adapter)
{
	return adapter->port->endpoint.transport == PROBE_IWARP;
}

/* session.c */

/* Polls once, then sleeps briefly if nothing is in flight. Fails if a signal is pending. */
[[nodiscard]] int engine_poll(struct probe_engine *engine);

/* adapter.c */

[[nodiscard]] int engine_load_verbs(struct probe_engine *engine);

/* Creates the resources of a port, and completes its endpoint. */
[[nodiscard]] int adapter_open(struct probe_adapter *adapter);

/* Fails with the name of the verb and @error_number. */
int adapter_fail(const struct probe_adapter *adapter, const char *call, int error_number);

struct ibv_qp_init_attr adapter_get_qp_attributes(const struct probe_adapter *adapter,
						  enum ibv_qp_type type, uint32_t receive_depth);
struct ibv_ah_attr channel_get_address(const struct probe_channel *channel, uint32_t flow);

/* These return nullptr, or an errno, if the adapter's works are used up or the post fails. */
struct probe_work *adapter_add_lane(struct probe_adapter *adapter, struct ibv_qp *qp);
[[nodiscard]] int adapter_add_receives(struct probe_adapter *adapter, struct ibv_qp *qp,
				       uint32_t count);
int adapter_post_receive(const struct probe_adapter *adapter, struct probe_work *work);

/* Moves a UD QP to RTS, from any state. Returns an errno. */
int adapter_reset_qp(const struct probe_adapter *adapter, struct ibv_qp *qp);

/* Starts to create the address handles. */
void channel_resolve(struct probe_channel *channel);

/* exchange.c */

[[nodiscard]] int exchange_add_channels(struct probe_engine *engine);
struct probe_channel *adapter_find_channel(const struct probe_adapter *adapter,
					   const struct probe_path *inbound);

/* Handles the completions, and sends what is due. */
void exchange_advance(struct probe_adapter *adapter);
bool exchange_is_done(const struct probe_engine *engine);

/* iwarp.c */

/* Sets the adapter's context and listener, and the endpoint's port number. */
[[nodiscard]] int iwarp_listen(struct probe_adapter *adapter);
void iwarp_connect(struct probe_channel *channel);
void iwarp_handle_events(struct probe_engine *engine);

/* bandwidth.c */

[[nodiscard]] int bandwidth_measure(struct probe_engine *engine);
void bandwidth_handle_completion(struct probe_channel *channel, bool succeeded);

#endif
