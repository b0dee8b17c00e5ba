/*
 * A model of the kernel's side of RDMA netlink, after nldev.c and af_netlink.c of Linux 6.12.
 * model_sockets.h puts it behind the socket calls, so all of the library's own code runs.
 *
 * Like the kernel it resumes a dump by position, makes each datagram while the one before is
 * received, sizes it after the largest buffer so far, and drops replies that overrun the socket.
 */
#ifndef TESTS_KERNEL_MODEL_H
#define TESTS_KERNEL_MODEL_H

#include "check.h"
#include "source/nldev/restrack/table.h"

#define MODEL_ROWS 70000
#define MODEL_SOCKETS 8
#define MODEL_QUEUE 80
#define MODEL_FD 1000
#define MODEL_DATAGRAM 32448
/* NLMSG_GOODSIZE, where pages are 4 KiB and where they are larger, such as 64 KiB. */
#define MODEL_SMALL_PAGE 3776
#define MODEL_LARGE_PAGE 7872
#define MODEL_GSI(port) ((uint32_t)(port) << 24 | 1)

struct model_row {
	uint32_t key, port, padding;
	bool dying; /* Counted, and has a position, but is never sent. */
	bool gsi;   /* Of that type, though its key has no port in it. */
	bool driver_qp;
	int status;    /* Of the driver's Query QP. */
	uint32_t lqpn; /* If set, the number that it shows, whatever its key. */
};

struct mnl_socket {
	bool open, dumping, overrun;
	size_t largest_buffer, position;
	uint32_t sequence, port;
	bool driver_details;
	uint16_t type;
	struct {
		char *bytes;
		size_t length, memory;
	} queue[MODEL_QUEUE];
	size_t head, queued;
};

static struct model {
	const struct table *table; /* NULL: the rows are devices. */
	struct model_row rows[MODEL_ROWS];
	size_t count;
	uint32_t qps;	       /* The summary's, if the table is another. */
	size_t page;	       /* NLMSG_GOODSIZE. */
	size_t capacity;       /* Replies that a socket holds. */
	void (*on_step)(void); /* Runs before each datagram and each response. */

	unsigned int short_of_memory, interrupted, failed_datagrams; /* In percent. */
	int status;	       /* Of the driver, for every row. */
	bool hides_driver_qps; /* As from Linux 6.10 on. */
	bool deleted;
	const char *name;

	unsigned long dumps, gets, fills, calls, sockets, max_sockets;
	struct mnl_socket socket[MODEL_SOCKETS];
} model;

static bool draw_percent(unsigned int percent)
{
	return percent && random_below(100) < percent;
}

static void model_reset(const struct table *table)
{
	CHECK_INT(model.sockets, 0);
	memset(&model, 0, sizeof(model));
	model.table = table;
	model.page = MODEL_SMALL_PAGE;
	model.capacity = MODEL_QUEUE;
	model.name = "model0";
}

/* The position of the first row with at least this key. */
static size_t model_find(uint32_t key)
{
	size_t low = 0, high = model.count;

	while (low < high) {
		size_t middle = (low + high) / 2;

		if (model.rows[middle].key < key)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

static struct model_row *model_row(uint32_t key)
{
	size_t at = model_find(key);

	return at < model.count && model.rows[at].key == key ? &model.rows[at] : nullptr;
}

static void model_add(struct model_row row)
{
	size_t at = model_find(row.key);

	if (model_row(row.key) || model.count == MODEL_ROWS)
		return;
	memmove(model.rows + at + 1, model.rows + at, (model.count++ - at) * sizeof(row));
	model.rows[at] = row;
}

static void model_remove(size_t at)
{
	memmove(model.rows + at, model.rows + at + 1, (--model.count - at) * sizeof(*model.rows));
}

static struct nlmsghdr *model_message(uint16_t type, uint32_t sequence)
{
	static _Alignas(struct nlmsghdr) char bytes[1 << 17];
	struct nlmsghdr *message = mnl_nlmsg_put_header(bytes);

	message->nlmsg_type = type;
	message->nlmsg_seq = sequence;
	return message;
}

static struct nlmsghdr *model_status(uint16_t type, uint32_t sequence, int status)
{
	struct nlmsghdr *message = model_message(type, sequence);

	memcpy(mnl_nlmsg_put_extra_header(message, sizeof(status)), &status, sizeof(status));
	return message;
}

/* kmalloc() rounds the data and its skb_shared_info up to a power of two; add an sk_buff. */
static size_t model_truesize(size_t size)
{
	size_t allocated = 512;

	while (allocated < size + 320)
		allocated *= 2;
	return allocated + 256;
}

static void model_queue(struct mnl_socket *socket, const struct nlmsghdr *message, size_t memory)
{
	size_t at = (socket->head + socket->queued) % MODEL_QUEUE;

	if (socket->queued == model.capacity) {
		socket->overrun = true;
		return;
	}
	socket->queue[at].bytes = malloc(message->nlmsg_len + 1);
	CHECK(socket->queue[at].bytes);
	memcpy(socket->queue[at].bytes, message, message->nlmsg_len);
	socket->queue[at].length = message->nlmsg_len;
	socket->queue[at].memory = model_truesize(memory);
	socket->queued++;
}

static void model_put_device(struct nlmsghdr *message, uint32_t index)
{
	mnl_attr_put_u32(message, NLDEV_DEV_INDEX, index);
	mnl_attr_put_strz(message, NLDEV_DEV_NAME, model.name);
}

static void model_put_row(struct nlmsghdr *message, const struct model_row *row)
{
	static const char zeros[1 << 16];
	bool with_port = model.table == &qp_table && row->key >> 24;
	uint32_t id = with_port ? row->key & QP_NUMBER_MAX : row->key;

	if (row->port)
		mnl_attr_put_u32(message, NLDEV_PORT_INDEX, row->port);
	mnl_attr_put_u32(message, model.table->id, row->lqpn ? row->lqpn : id);
	mnl_attr_put_u8(message, NLDEV_RES_TYPE,
			row->driver_qp	      ? 255 :
			with_port || row->gsi ? 1 :
						2);
	if (with_port || row->gsi)
		mnl_attr_put_strz(message, NLDEV_RES_KERN_NAME, with_port ? "ib_core" : "driver");
	mnl_attr_put(message, NLDEV_RES_RAW, row->padding, zeros);
}

static bool model_hides(const struct model_row *row, bool driver_details)
{
	return row->driver_qp && model.hides_driver_qps && !driver_details;
}

/* False at the end of the table, or with @status set at a row that the driver fails on. */
static bool model_put_rows(struct mnl_socket *socket, struct nlmsghdr *message, size_t size,
			   int *status)
{
	struct nlattr *table;
	bool filled = false;

	model_put_device(message, 0);
	table = mnl_attr_nest_start(message, model.table->nest);
	for (; socket->position < model.count; socket->position++) {
		const struct model_row *row = &model.rows[socket->position];
		struct nlattr *entry;

		if (row->dying || model_hides(row, socket->driver_details))
			continue;
		filled = true;
		if (socket->port && socket->port != row->port)
			continue;
		*status = row->status;
		if (*status)
			return false;
		entry = mnl_attr_nest_start(message, model.table->entry);
		model_put_row(message, row);
		if (message->nlmsg_len > size) {
			mnl_attr_nest_cancel(message, entry);
			break;
		}
		mnl_attr_nest_end(message, entry);
		model.fills++;
	}
	mnl_attr_nest_end(message, table);
	return filled;
}

static void model_dump(struct mnl_socket *socket)
{
	size_t size = socket->largest_buffer;
	struct nlmsghdr *message;
	int status;

	if (model.on_step)
		model.on_step();
	if (draw_percent(model.failed_datagrams)) {
		socket->overrun = true;
		return;
	}
	if (size < model.page || draw_percent(model.short_of_memory))
		size = model.page;
	status = model.deleted ? -EINVAL : model.status;
	message = model_message(socket->type, socket->sequence);
	if (status > 0) {
		message->nlmsg_len = 0;
	} else if (!model.table && socket->position < model.count) {
		model_put_device(message, model.rows[socket->position++].key);
		mnl_attr_put_u32(message, NLDEV_PORT_INDEX, 1);
	} else if (status || !model.table || !model_put_rows(socket, message, size, &status)) {
		message = model_status(NLMSG_DONE, socket->sequence, status);
		socket->dumping = false;
	}
	model_queue(socket, message, size);
}

static void model_put_count(struct nlmsghdr *message, const char *name, uint64_t count)
{
	struct nlattr *entry = mnl_attr_nest_start(message, NLDEV_RES_SUMMARY_ENTRY);

	mnl_attr_put_strz(message, NLDEV_RES_SUMMARY_ENTRY_NAME, name);
	mnl_attr_put_u64(message, NLDEV_RES_SUMMARY_ENTRY_CURR, count);
	mnl_attr_nest_end(message, entry);
}

/* 0 if the request lacks the attribute. */
static uint32_t model_get_attribute(const struct nlmsghdr *request, size_t attribute)
{
	uint64_t number = 0;
	struct attrs attrs;
	struct diag diag;

	CHECK_INT(attrs_parse_message(&attrs, request, 0, &diag), 0);
	attrs_get_number(&attrs, attribute, &number);
	return (uint32_t)number;
}

static int model_get(const struct nlmsghdr *request, struct nlmsghdr *reply)
{
	uint32_t port = model_get_attribute(request, NLDEV_PORT_INDEX);
	const struct model_row *row;

	if (model.deleted)
		return -EINVAL;
	model_put_device(reply, 0);
	if (request->nlmsg_type == NLDEV_MESSAGE_TYPE(CMD_GET))
		return 0;
	if (request->nlmsg_type == NLDEV_MESSAGE_TYPE(CMD_RES_GET)) {
		struct nlattr *summary = mnl_attr_nest_start(reply, NLDEV_RES_SUMMARY);
		bool driver_details = model_get_attribute(request, NLDEV_DRIVER_DETAILS);
		size_t count = model.count;

		for (size_t i = 0; model.hides_driver_qps && i < model.count; i++)
			count -= model_hides(&model.rows[i], driver_details);
		if (model.table->counted_as)
			model_put_count(reply, model.table->counted_as, count);
		if (model.table != &qp_table)
			model_put_count(reply, "qp", model.qps);
		mnl_attr_nest_end(reply, summary);
		return 0;
	}
	model.gets++;
	CHECK_INT(request->nlmsg_type, NLDEV_MESSAGE_TYPE(model.table->command));
	if (!port == model.table->per_port)
		return -EINVAL;
	row = model_row(model_get_attribute(request, model.table->id));
	if (!row || row->dying)
		return -ENOENT;
	if (port && port != row->port)
		return -EAGAIN;
	model.fills++;
	if (row->status)
		return row->status;
	model_put_row(reply, row);
	return reply->nlmsg_len > model.page ? -EMSGSIZE : model.status;
}

#endif
