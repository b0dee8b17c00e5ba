// SPDX-License-Identifier: MIT
/* Gets the rows of a table by their keys, with many requests in one send. */
#include "source/nldev/restrack/proof.h"

enum key_state : uint8_t {
	KEY_DONE,
	KEY_PENDING,
	KEY_OTHER_PORT, /* Its row, if it has one, is on a port that has not been queried. */
};

struct batch {
	struct host *host;
	const struct table_read *read;
	struct netlink_socket *sock;
	response_fn *response;
	void *data;
	struct buf requests;
	uint32_t first, count; /* The keys. */
	uint32_t pending;
	enum key_state states[BATCH_KEYS_MAX];
};

static int build_gets(struct batch *batch, uint32_t port)
{
	union request request;
	struct nlmsghdr *get = table_build_request(&request, batch->read, 0);

	if (batch->read->table->per_port)
		mnl_attr_put_u32(get, NLDEV_PORT_INDEX, port);
	mnl_attr_put_u32(get, batch->read->table->id, 0);
	batch->requests.length = 0;
	for (uint32_t i = 0; i < batch->count; i++) {
		uint32_t key = batch->first + i;

		if (batch->states[i] != KEY_PENDING)
			continue;
		get->nlmsg_seq = key;
		memcpy(request.bytes + get->nlmsg_len - sizeof(key), &key, sizeof(key));
		buf_add(&batch->requests, get, get->nlmsg_len);
	}
	return batch->requests.failed ? diag_no_memory(batch->host->diag) : 0;
}

static int handle_reply(struct batch *batch, const struct nlmsghdr *reply)
{
	uint32_t key = reply->nlmsg_seq, i = key - batch->first;
	int status = 0;

	if (i >= batch->count || batch->states[i] != KEY_PENDING)
		return 0;
	batch->states[i] = KEY_DONE;
	batch->pending--;
	if (reply->nlmsg_type != NLMSG_ERROR)
		return batch->response(key, 0, reply, batch->data);
	if (reply->nlmsg_len >= NLMSG_LENGTH(sizeof(status)))
		memcpy(&status, NLMSG_DATA(reply), sizeof(status));
	if (status == -ENOENT || status == -EMSGSIZE)
		return batch->response(key, status, nullptr, batch->data);
	if (status == -EAGAIN) {
		batch->states[i] = KEY_OTHER_PORT;
		return 0;
	}
	status = netlink_get_status(batch->host, reply);
	return status ? batch->response(key, status, nullptr, batch->data) : 0;
}

/* Resends the requests without a reply for as long as each round makes progress. */
static int get_on_port(struct batch *batch, uint32_t port)
{
	int err = 0;

	for (uint32_t sent = 0; !err && batch->pending && batch->pending != sent;) {
		struct messages replies = {};
		const struct nlmsghdr *reply;

		sent = batch->pending;
		err = build_gets(batch, port);
		if (!err)
			err = nldev_batch(batch->host, batch->sock, batch->requests.data,
					  batch->requests.length, &replies);
		while (!err && (err = messages_next(&replies, &reply, batch->host->diag)) > 0)
			err = handle_reply(batch, reply);
	}
	return err;
}

/* Makes the keys of other ports pending, and abandons those whose replies never arrived. */
static bool begin_port(struct batch *batch)
{
	batch->pending = 0;
	for (uint32_t i = 0; i < batch->count; i++) {
		bool selected = batch->states[i] == KEY_OTHER_PORT;

		batch->states[i] = selected ? KEY_PENDING : KEY_DONE;
		batch->pending += selected;
	}
	return batch->pending;
}

static int get_on_all_ports(struct batch *batch)
{
	uint32_t ports = batch->read->table->per_port ? batch->read->device->last_port : 1;
	int err = 0;

	memset(batch->states, KEY_OTHER_PORT, batch->count);
	for (uint32_t port = 1; !err && port <= ports && begin_port(batch); port++)
		err = get_on_port(batch, port);
	for (uint32_t i = 0; !err && i < batch->count; i++)
		if (batch->states[i] == KEY_OTHER_PORT)
			err = batch->response(batch->first + i, -EAGAIN, nullptr, batch->data);
	return err;
}

int batch_get(const struct proof *proof, struct range keys, response_fn *response, void *data)
{
	const struct table_read *read = proof->read;
	struct batch batch = {
		.host = proof->host, .read = read, .response = response, .data = data
	};
	/* The other tables' gets cost firmware commands, so a failure must stop them soon. */
	uint32_t max_keys = read->table->cyclic ? BATCH_KEYS_MAX : SOCKET_BATCH;
	int err = nldev_acquire(batch.host, &batch.sock);

	if (err)
		return err;
	for (uint64_t first = keys.first; !err && first <= keys.last; first += max_keys) {
		batch.first = (uint32_t)first;
		batch.count =
			keys.last - first < max_keys ? (uint32_t)(keys.last - first) + 1 : max_keys;
		err = get_on_all_ports(&batch);
	}
	netlink_release(batch.host, batch.sock, !err);
	buf_free(&batch.requests);
	return err;
}
