// SPDX-License-Identifier: MIT
/* iWARP has no UD, so each pair of peers has an RC connection from librdmacm. */
#ifdef HAVE_LIBIBVERBS

#include "probe/engine.h"

#if __has_include(<rdma/rdma_cma.h>)

#include <dlfcn.h>
#include <fcntl.h>
#include <rdma/rdma_cma.h>

/* clang-format off */
#define CM_CALLS(CALL) \
	CALL(create_event_channel) CALL(get_cm_event) CALL(ack_cm_event) CALL(create_id) CALL(bind_addr) \
	CALL(get_src_port) CALL(listen) CALL(resolve_addr) CALL(resolve_route) CALL(create_qp) \
	CALL(connect) CALL(accept) CALL(reject)
/* clang-format on */

struct iwarp_library {
/* NOLINTNEXTLINE(bugprone-macro-parentheses): not an expression. */
#define CALL(name) typeof(rdma_##name) *name;
	CM_CALLS(CALL)
#undef CALL
	struct rdma_event_channel *events;
};

union socket_address {
	struct sockaddr any;
	struct sockaddr_in ipv4;
	struct sockaddr_in6 ipv6;
};

static int load_library(struct probe_adapter *adapter)
{
	struct probe_engine *engine = adapter->engine;
	struct iwarp_library *cm = arena_alloc(&engine->arena, sizeof(*cm));
	void *handle = dlopen("librdmacm.so.1", RTLD_NOW);

	if (!cm)
		return diag_no_memory(engine->diag);
#define CALL(name) &&(cm->name = dlsym(handle, "rdma_" #name))
	if (!(handle CM_CALLS(CALL)))
		return diag_fail(engine->diag, -ELIBACC,
				 "cannot load librdmacm, which iWARP needs (%s); install it",
				 dlerror());
#undef CALL
	cm->events = cm->create_event_channel();
	if (!cm->events || fcntl(cm->events->fd, F_SETFL, O_NONBLOCK))
		return adapter_fail(adapter, "rdma_create_event_channel", errno);
	engine->iwarp = cm;
	return 0;
}

static union socket_address get_socket_address(const struct probe_endpoint *endpoint,
					       uint32_t port_number)
{
	const uint64_t halves[] = { htobe64(endpoint->gid_high), htobe64(endpoint->gid_low) };
	union socket_address address = { .ipv6 = { AF_INET6, htobe16((uint16_t)port_number) } };

	if (probe_endpoint_is_ipv4(endpoint)) {
		address.ipv4.sin_family = AF_INET;
		address.ipv4.sin_addr.s_addr = htobe32((uint32_t)endpoint->gid_low);
	} else {
		memcpy(&address.ipv6.sin6_addr, halves, sizeof(halves));
	}
	return address;
}

int iwarp_listen(struct probe_adapter *adapter)
{
	union socket_address address = get_socket_address(&adapter->port->endpoint, 0);
	int err = adapter->engine->iwarp ? 0 : load_library(adapter);
	const struct iwarp_library *cm = adapter->engine->iwarp;

	if (err)
		return err;
	if (cm->create_id(cm->events, &adapter->listener, adapter, RDMA_PS_TCP) ||
	    cm->bind_addr(adapter->listener, &address.any))
		return adapter_fail(adapter, "rdma_bind_addr", errno);
	adapter->context = adapter->listener->verbs;
	if (!adapter->context ||
	    strcmp(adapter->context->device->name, adapter->port->device_name) != 0)
		return adapter_fail(adapter, "rdma_bind_addr", EADDRNOTAVAIL);
	if (cm->listen(adapter->listener, PROBE_PEERS_MAX))
		return adapter_fail(adapter, "rdma_listen", errno);
	adapter->port->endpoint.qpn = be16toh(cm->get_src_port(adapter->listener));
	return 0;
}

static void fail_connection(struct probe_channel *channel, enum probe_cause cause)
{
	if (channel->resolved)
		return;
	channel->resolve_cause = cause;
	channel->resolved = true;
}

/* The port with the lower indexes connects. */
void iwarp_connect(struct probe_channel *channel)
{
	const struct probe_port *port = channel->adapter->port,
				*peer = channel->outbound->destination;
	const struct iwarp_library *cm = channel->adapter->engine->iwarp;
	union socket_address source = get_socket_address(&port->endpoint, 0);
	union socket_address destination = get_socket_address(&peer->endpoint, peer->endpoint.qpn);

	if (probe_compare_ports(port, peer) > 0)
		return;
	if (cm->create_id(cm->events, &channel->connection, channel, RDMA_PS_TCP))
		fail_connection(channel, PROBE_LOCAL_ERROR);
	else if (cm->resolve_addr(channel->connection, &source.any, &destination.any,
				  PATH_TIMEOUT / MILLISECOND))
		fail_connection(channel, PROBE_NO_ROUTE);
}

static bool create_qp(struct probe_channel *channel)
{
	struct probe_adapter *adapter = channel->adapter;
	struct ibv_qp_init_attr attributes =
		adapter_get_qp_attributes(adapter, IBV_QPT_RC, RECEIVES_PER_PEER);

	if (adapter->engine->iwarp->create_qp(channel->connection, adapter->pd, &attributes))
		return false;
	channel->lanes = adapter_add_lane(adapter, channel->connection->qp);
	channel->lane_count = 1;
	return channel->lanes &&
	       !adapter_add_receives(adapter, channel->connection->qp, RECEIVES_PER_PEER);
}

static bool request_connection(struct probe_channel *channel)
{
	const struct probe_engine *engine = channel->adapter->engine;
	char header[PROBE_HEADER_SIZE];

	probe_encode_packet(engine->run, channel->outbound,
			    &(struct probe_packet){ PACKET_CONNECT, .size = sizeof(header) },
			    header);
	return create_qp(channel) &&
	       !engine->iwarp->connect(channel->connection,
				       &(struct rdma_conn_param){ header, sizeof(header), 1, 1 });
}

static void accept_connection(struct probe_adapter *adapter, const struct rdma_cm_event *event)
{
	const struct rdma_conn_param *request = &event->param.conn;
	struct probe_engine *engine = adapter->engine;
	struct probe_packet packet;
	struct probe_channel *channel = adapter_find_channel(
		adapter, probe_decode_packet(engine->run, adapter->port, request->private_data,
					     request->private_data_len, &packet));

	event->id->context = nullptr;
	if (!channel || packet.type != PACKET_CONNECT || channel->connection) {
		engine->refused_count++;
		engine->iwarp->reject(event->id, nullptr, 0);
		return;
	}
	channel->connection = event->id;
	if (!create_qp(channel) ||
	    engine->iwarp->accept(event->id, &(struct rdma_conn_param){ nullptr, 0, 1, 1 }))
		fail_connection(channel, PROBE_LOCAL_ERROR);
}

/* Only the side that connects has its channel as the context. */
static void handle_event(struct probe_channel *channel, const struct rdma_cm_event *event)
{
	const struct iwarp_library *cm = channel->adapter->engine->iwarp;

	switch (event->event) {
	case RDMA_CM_EVENT_ADDR_RESOLVED:
		if (cm->resolve_route(event->id, PATH_TIMEOUT / MILLISECOND))
			fail_connection(channel, PROBE_NO_ROUTE);
		break;
	case RDMA_CM_EVENT_ROUTE_RESOLVED:
		if (!request_connection(channel))
			fail_connection(channel, PROBE_CONNECT_FAILED);
		break;
	case RDMA_CM_EVENT_ESTABLISHED:
		channel->resolved = true;
		break;
	case RDMA_CM_EVENT_ADDR_ERROR:
		fail_connection(channel, event->status == -ETIMEDOUT ? PROBE_NEIGHBOUR_FAILED :
								       PROBE_NO_ROUTE);
		break;
	default:
		fail_connection(channel, PROBE_CONNECT_FAILED);
	}
}

static bool is_listener(const struct probe_engine *engine, const struct rdma_cm_id *id)
{
	FOR_EACH_ADAPTER(adapter, engine)
		if (adapter->listener == id)
			return true;
	return false;
}

void iwarp_handle_events(struct probe_engine *engine)
{
	const struct iwarp_library *cm = engine->iwarp;

	for (struct rdma_cm_event *event; cm && !cm->get_cm_event(cm->events, &event);) {
		engine->activity_time = engine->now;
		if (event->event == RDMA_CM_EVENT_CONNECT_REQUEST)
			accept_connection(event->listen_id->context, event);
		else if (event->id->context && !is_listener(engine, event->id))
			handle_event(event->id->context, event);
		cm->ack_cm_event(event);
	}
}

#else

int iwarp_listen(struct probe_adapter *adapter)
{
	return diag_fail(
		adapter->engine->diag, -EOPNOTSUPP,
		"this rdmatool was built without librdmacm, which iWARP needs; rebuild it with librdmacm-dev");
}

void iwarp_connect(struct probe_channel *channel)
{
}

void iwarp_handle_events(struct probe_engine *engine)
{
}

#endif
#endif
