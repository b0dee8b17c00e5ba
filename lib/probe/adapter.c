// SPDX-License-Identifier: MIT
/* Loads libibverbs, and creates the resources of a port and the address handles of its peers. */
#ifdef HAVE_LIBIBVERBS

#include <dlfcn.h>
#include <pthread.h>
#include <sys/param.h>

#include "probe/engine.h"

static constexpr uint32_t REMOTE_PEERS_MAX = 16; /* Among PROBE_HOSTS_MAX hosts. */
static constexpr size_t RESOLVER_STACK_SIZE = 256 << 10;
static constexpr uint8_t HOP_LIMIT = 255;

int engine_load_verbs(struct probe_engine *engine)
{
	void *handle = dlopen("libibverbs.so.1", RTLD_NOW);
	struct verbs_library *verbs = &engine->verbs;

#define CALL(name) &&(verbs->name = dlsym(handle, "ibv_" #name))
	if (!(handle VERBS_CALLS(CALL)))
		return diag_fail(engine->diag, -ELIBACC, "cannot load libibverbs (%s); install it",
				 dlerror());
#undef CALL
	engine->devices = verbs->get_device_list(nullptr);
	return 0;
}

int adapter_fail(const struct probe_adapter *adapter, const char *call, int error_number)
{
	return diag_fail(adapter->engine->diag, -error_number, "%s/%u: %s() failed: %s%s",
			 adapter->port->device_name, adapter->port->number, call,
			 strerror(error_number),
			 error_number == ENOMEM ? "; check the limit on locked memory" : "");
}

struct ibv_qp_init_attr adapter_get_qp_attributes(const struct probe_adapter *adapter,
						  enum ibv_qp_type type, uint32_t receive_depth)
{
	return (struct ibv_qp_init_attr){
		.send_cq = adapter->cq,
		.recv_cq = adapter->cq,
		.cap = { .max_send_wr = type == IBV_QPT_UD ? 2 : 2 * WRITE_DEPTH,
			 .max_recv_wr = receive_depth,
			 .max_send_sge = 2,
			 .max_recv_sge = 2 },
		.qp_type = type,
		.sq_sig_all = true,
	};
}

static struct probe_work *add_work(struct probe_adapter *adapter, enum work_kind kind,
				   struct ibv_qp *qp)
{
	if (adapter->work_count == adapter->work_capacity)
		return nullptr;
	adapter->memory->works[adapter->work_count] = (struct probe_work){ kind, qp };
	return &adapter->memory->works[adapter->work_count++];
}

struct probe_work *adapter_add_lane(struct probe_adapter *adapter, struct ibv_qp *qp)
{
	return add_work(adapter, WORK_SEND, qp);
}

int adapter_post_receive(const struct probe_adapter *adapter, struct probe_work *work)
{
	size_t offset = adapter_is_iwarp(adapter) ? GRH_SIZE : 0;
	struct ibv_sge parts[] = {
		{ (uintptr_t)work->header + offset, sizeof(work->header) - offset,
		  adapter->mr->lkey },
		{ (uintptr_t)adapter->memory->receive_padding, PROBE_SIZE_MAX - PROBE_HEADER_SIZE,
		  adapter->mr->lkey },
	};
	struct ibv_recv_wr request = { (uintptr_t)work, nullptr, parts, ARRAY_SIZE(parts) },
			   *failed;

	return ibv_post_recv(work->qp, &request, &failed);
}

int adapter_add_receives(struct probe_adapter *adapter, struct ibv_qp *qp, uint32_t count)
{
	int error_number = 0;

	for (uint32_t i = 0; !error_number && i < count; i++) {
		struct probe_work *work = add_work(adapter, WORK_RECEIVE, qp);

		error_number = work ? adapter_post_receive(adapter, work) : ENOBUFS;
	}
	return error_number;
}

int adapter_reset_qp(const struct probe_adapter *adapter, struct ibv_qp *qp)
{
	static const struct {
		enum ibv_qp_state state;
		int mask;
	} steps[] = {
		{ IBV_QPS_RESET },
		{ IBV_QPS_INIT, IBV_QP_PKEY_INDEX | IBV_QP_PORT | IBV_QP_QKEY },
		{ IBV_QPS_RTR },
		{ IBV_QPS_RTS, IBV_QP_SQ_PSN },
	};
	struct ibv_qp_attr attributes = { .port_num = (uint8_t)adapter->port->number,
					  .qkey = adapter->port->endpoint.qkey };
	int error_number = 0;

	for (size_t i = qp->state == IBV_QPS_RESET; !error_number && i < ARRAY_SIZE(steps); i++) {
		attributes.qp_state = steps[i].state;
		error_number = adapter->engine->verbs.modify_qp(qp, &attributes,
								IBV_QP_STATE | steps[i].mask);
	}
	return error_number;
}

static int create_datagram_qp(struct probe_adapter *adapter, uint32_t receive_depth,
			      struct ibv_qp **qp)
{
	struct ibv_qp_init_attr attributes =
		adapter_get_qp_attributes(adapter, IBV_QPT_UD, receive_depth);
	int error_number;

	*qp = adapter->engine->verbs.create_qp(adapter->pd, &attributes);
	if (!*qp)
		return adapter_fail(adapter, "ibv_create_qp", errno);
	error_number = adapter_reset_qp(adapter, *qp);
	return error_number ? adapter_fail(adapter, "ibv_modify_qp", error_number) : 0;
}

static int create_datagram_qps(struct probe_adapter *adapter, uint32_t receive_depth)
{
	struct ibv_qp *qp;
	int err = 0;

	adapter->lanes = adapter->memory->works;
	for (uint32_t flow = 0; !err && flow < PROBE_FLOW_COUNT; flow++) {
		err = create_datagram_qp(adapter, 1, &qp);
		adapter_add_lane(adapter, qp);
	}
	err = err ?: create_datagram_qp(adapter, receive_depth, &qp);
	if (err)
		return err;
	adapter->port->endpoint.qpn = qp->qp_num;
	err = adapter_add_receives(adapter, qp, receive_depth);
	return err ? adapter_fail(adapter, "ibv_post_recv", err) : 0;
}

static int open_context(struct probe_adapter *adapter)
{
	struct probe_engine *engine = adapter->engine;
	struct ibv_device **device = engine->devices;

	while (device && *device && strcmp((*device)->name, adapter->port->device_name) != 0)
		device++;
	if (!device || !*device)
		return diag_fail(engine->diag, -ENODEV,
				 "libibverbs does not list %s; 'rdmatool doctor' gives the reason",
				 adapter->port->device_name);
	if (adapter_is_iwarp(adapter))
		return iwarp_listen(adapter);
	adapter->context = engine->verbs.open_device(*device);
	return adapter->context ? 0 : adapter_fail(adapter, "ibv_open_device", errno);
}

static uint32_t get_max_peer_count(const struct probe_session *session)
{
	uint32_t host_count = session->meeting.expected_host_count;
	uint32_t peer_count = host_count > 1 ? MIN(host_count + 1, REMOTE_PEERS_MAX) : 0;

	FOR_EACH_PROBE_PORT(port, session->local.hosts[0])
		peer_count++;
	return peer_count;
}

static int register_memory(struct probe_adapter *adapter)
{
	size_t size = sizeof(*adapter->memory) + adapter->work_capacity * sizeof(struct probe_work);

	adapter->memory = calloc(1, size);
	if (!adapter->memory)
		return diag_no_memory(adapter->engine->diag);
	adapter->mr = (adapter->engine->verbs.reg_mr)(adapter->pd, adapter->memory, size,
						      IBV_ACCESS_LOCAL_WRITE);
	return adapter->mr ? 0 : adapter_fail(adapter, "ibv_reg_mr", errno);
}

int adapter_open(struct probe_adapter *adapter)
{
	const struct verbs_library *verbs = &adapter->engine->verbs;
	uint32_t peer_count = get_max_peer_count(adapter->engine->session);
	uint32_t receive_depth = peer_count * RECEIVES_PER_PEER;
	struct ibv_device_attr limits = {};
	struct ibv_port_attr port = {};
	int err = open_context(adapter);

	if (err)
		return err;
	err = verbs->query_device(adapter->context, &limits) ?:
		      (verbs->query_port)(adapter->context, (uint8_t)adapter->port->number,
					  (void *)&port);
	if (err)
		return adapter_fail(adapter, "ibv_query_port", err);
	adapter->port->endpoint.mtu = 128 << MIN(MAX(port.active_mtu, IBV_MTU_256), IBV_MTU_4096);
	adapter->work_capacity = receive_depth + MAX(peer_count, PROBE_FLOW_COUNT);
	adapter->pd = verbs->alloc_pd(adapter->context);
	if (!adapter->pd)
		return adapter_fail(adapter, "ibv_alloc_pd", errno);
	adapter->cq = verbs->create_cq(
		adapter->context, MIN((int)(adapter->work_capacity + WRITE_DEPTH), limits.max_cqe),
		nullptr, nullptr, 0);
	if (!adapter->cq)
		return adapter_fail(adapter, "ibv_create_cq", errno);
	err = register_memory(adapter);
	if (err || adapter_is_iwarp(adapter))
		return err;
	return create_datagram_qps(adapter, MIN(receive_depth, (uint32_t)limits.max_qp_wr));
}

struct ibv_ah_attr channel_get_address(const struct probe_channel *channel, uint32_t flow)
{
	const struct probe_endpoint *peer = &channel->outbound->destination->endpoint;
	const struct probe_adapter *adapter = channel->adapter;
	struct ibv_ah_attr address = {
		.grh = { .dgid.global = { htobe64(peer->gid_high), htobe64(peer->gid_low) },
			 .sgid_index = adapter->settings.gid_index,
			 .hop_limit = HOP_LIMIT,
			 .traffic_class = adapter->settings.traffic_class },
		.dlid = peer->lid,
		.sl = adapter->settings.service_level,
		/*
		 * Separate subnets can have equal prefixes and LIDs. With a GRH, the port that has
		 * the peer's LID on this rail's subnet discards the packet.
		 */
		.is_global = peer->transport != PROBE_INFINIBAND ||
			     probe_path_crosses_rails(channel->outbound),
		.port_num = (uint8_t)adapter->port->number,
	};

	/* mlx5 derives the UDP source port from the flow label, and rxe from the QPN. */
	if (peer->transport == PROBE_ROCE_V2)
		address.grh.flow_label =
			1 + (adapter->port->endpoint.qkey + flow * 0x9e37) % 0xfffff;
	return address;
}

static enum probe_cause get_resolve_cause(int error_number)
{
	switch (error_number) {
	case ETIMEDOUT:
		return PROBE_NEIGHBOUR_FAILED;
	case ENETUNREACH:
	case EHOSTUNREACH:
	case EADDRNOTAVAIL:
	case ENODEV:
	case EINVAL:
		return PROBE_NO_ROUTE;
	default:
		return PROBE_LOCAL_ERROR;
	}
}

/* On RoCE, ibv_create_ah() blocks for up to a second while the kernel resolves the neighbour. */
static void *create_handles(void *data)
{
	struct probe_channel *channel = data;
	const struct probe_adapter *adapter = channel->adapter;
	bool has_flow_labels = adapter->port->endpoint.transport == PROBE_ROCE_V2;
	uint64_t attempt_count = PATH_TIMEOUT / SECOND;

	for (uint32_t flow = 0; flow < PROBE_FLOW_COUNT;) {
		struct ibv_ah_attr address = channel_get_address(channel, flow);

		channel->handles[flow] =
			flow && !has_flow_labels ?
				channel->handles[0] :
				adapter->engine->verbs.create_ah(adapter->pd, &address);
		if (channel->handles[flow]) {
			flow++;
		} else if (errno != ETIMEDOUT || !--attempt_count) {
			channel->resolve_cause = get_resolve_cause(errno);
			break;
		}
	}
	channel->resolved = true;
	return nullptr;
}

void channel_resolve(struct probe_channel *channel)
{
	enum probe_transport transport = channel->adapter->port->endpoint.transport;
	pthread_attr_t attributes;
	pthread_t thread;

	channel->lanes = channel->adapter->lanes;
	channel->lane_count = PROBE_FLOW_COUNT;
	pthread_attr_init(&attributes);
	pthread_attr_setstacksize(&attributes, RESOLVER_STACK_SIZE);
	pthread_attr_setdetachstate(&attributes, PTHREAD_CREATE_DETACHED);
	if ((transport != PROBE_ROCE_V1 && transport != PROBE_ROCE_V2) ||
	    pthread_create(&thread, &attributes, create_handles, channel))
		create_handles(channel);
	pthread_attr_destroy(&attributes);
}

#endif
