/* A connection through librdmacm, which is the only way to RTS on iWARP. */
#include <errno.h>
#include <pthread.h>
#include <rdma/rdma_cma.h>

#include "workload.h"

static struct rdma_cm_id *create_endpoint(const char *address, const char *port, int flags)
{
	struct rdma_addrinfo hints = { .ai_flags = flags, .ai_port_space = RDMA_PS_TCP }, *found;
	struct ibv_qp_init_attr attr = {
		.cap = { .max_send_wr = 20,
			 .max_recv_wr = 50,
			 .max_send_sge = 1,
			 .max_recv_sge = 2 },
	};
	struct rdma_cm_id *id;

	if (rdma_getaddrinfo(address, port, &hints, &found) ||
	    rdma_create_ep(&id, found, nullptr, &attr))
		err(1, "%s port %s", address, port);
	rdma_freeaddrinfo(found);
	return id;
}

static void *accept_one(void *listener)
{
	struct rdma_cm_id *id;

	if (rdma_get_request(listener, &id) || rdma_accept(id, nullptr))
		err(1, "accept");
	return id;
}

JOB(connection, "address=192.0.2.1 port=7174: an idle connection to itself; prints both QPs")
{
	const char *address = arg_text(args, "address", "192.0.2.1");
	const char *port = arg_text(args, "port", "7174");
	struct rdma_conn_param depths = { .responder_resources = 8, .initiator_depth = 4 };
	struct rdma_cm_id *listener = create_endpoint(address, port, RAI_PASSIVE), *client;
	pthread_t thread;
	void *server;

	if (rdma_listen(listener, 1))
		err(1, "listen");
	client = create_endpoint(address, port, 0);
	errno = pthread_create(&thread, nullptr, accept_one, listener);
	if (errno || rdma_connect(client, &depths))
		err(1, "connect");
	pthread_join(thread, &server);
	qp_print(client->qp, RC);
	qp_print(((struct rdma_cm_id *)server)->qp, RC);
}
