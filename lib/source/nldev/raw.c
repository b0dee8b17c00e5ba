// SPDX-License-Identifier: MIT
#include "source/nldev/raw.h"

#include "source/fact_types.h"
#include "source/nldev/socket.h"

/* A message this short holds the device's name and little else. */
static constexpr size_t EMPTY_MESSAGE_MAX = 128;
static constexpr unsigned int EMPTY_MESSAGES_MAX = 8;

struct raw_table {
	struct host *host;
	const struct raw_read *read;
	const struct sink *sink;
	unsigned int empty_messages;
};

static int visit_dump(const struct attrs *attrs, void *data)
{
	const struct raw_read *read = data;
	const struct nlattr *raw = attrs_get(attrs, NLDEV_RES_RAW);

	return raw ? read->visit(mnl_attr_get_payload(raw), mnl_attr_get_payload_len(raw),
				 read->data) :
		     0;
}

int host_read_raw_by_key(struct host *host, const struct raw_read *read, uint32_t port,
			 uint32_t key)
{
	union request request;
	struct nlmsghdr *message =
		request_start_device(&request, read->command, 0, read->device->index);

	if (port)
		mnl_attr_put_u32(message, NLDEV_PORT_INDEX, port);
	mnl_attr_put_u32(message, read->table->id, key);
	return nldev_query(host, message, visit_dump, (void *)read);
}

int host_read_raw_dump(struct host *host, const struct raw_read *read, const struct attrs *row)
{
	struct range keys = {};
	uint64_t port = 0;
	uint32_t key = 0;
	int err;

	if (read->table->per_port && (!attrs_get_number(row, NLDEV_PORT_INDEX, &port) || !port))
		return host_fail_errno(host, -EAGAIN);
	table_get_keys(read->table, row, &keys);
	table_get_key(read->table, row, &key);
	err = host_read_raw_by_key(host, read, (uint32_t)port, key);
	if (err != -ENOENT || keys.first == keys.last)
		return err;
	err = host_read_raw_by_key(host, read, (uint32_t)port,
				   key == keys.first ? keys.last : keys.first);
	/* An older capture has only the response for the likelier key. */
	return err == -ENODATA ? host_fail_errno(host, -ENOENT) : err;
}

/* If a raw dump fits in no message, the kernel sends empty messages for ever. */
static int forward_message(const void *bytes, size_t length, void *data)
{
	struct raw_table *table = data;

	if (length <= EMPTY_MESSAGE_MAX && ++table->empty_messages > EMPTY_MESSAGES_MAX)
		return host_fail_errno(table->host, -EMSGSIZE);
	return table->sink->write(bytes, length, table->sink->data);
}

static int produce_table(struct host *host, const void *argument, const struct sink *sink)
{
	const struct raw_read *read = argument;
	struct raw_table table = { host, read, sink };
	union request request;
	struct nlmsghdr *message =
		request_start_device(&request, read->command, NLM_F_DUMP, read->device->index);

	mnl_attr_put_u8(message, NLDEV_DRIVER_DETAILS, 1);
	return nldev_exchange(host, message, &(struct sink){ forward_message, &table });
}

const struct fact_type raw_table_fact = {
	.key = "raw-table <word> <number>",
	.form = FORM_DROPPED,
	.produce = produce_table,
};

static int handle_messages(const void *bytes, size_t length, void *data)
{
	const struct raw_table *table = data;

	return table_each_row(table->host, table->read->table, bytes, length, visit_dump,
			      (void *)table->read);
}

int host_read_raw_table(struct host *host, const struct raw_read *read)
{
	struct raw_table table = { host, read };

	return host_stream_fact(host,
				FACT(raw_table_fact, read, read->table->name, read->device->index),
				&(struct sink){ handle_messages, &table });
}

const struct fact_type raw_skips_special_qps_fact = {
	.key = "raw-skips-special-qps",
	.form = FORM_DROPPED,
	.produce = produce_bytes,
};

bool host_skips_special_qps(struct host *host)
{
	struct buf empty = {};
	int err = host_read_fact(host, FACT(raw_skips_special_qps_fact, nullptr), &empty);

	buf_free(&empty);
	return !err;
}
