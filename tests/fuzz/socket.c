// SPDX-License-Identifier: MIT
/*
 * Reading a table from a live socket: dumps, gets and their errors. An input is a byte for the
 * object, and then what the socket receives: datagrams, each after two bytes of length. A length
 * from ERRORS up is an errno instead, and sequence numbers count from the last request's.
 */
#include <sys/socket.h>

#include "api/catalog.h"
#include "capture/capture.h"
#include "harness/harness.h"
#include "source/nldev/restrack/table.h"

#define ERRORS 0xff00

static const struct object *const objects[] = { &qp_object, &mr_object, &srq_object,
						&cm_id_object };

static struct {
	const struct object *object;
	const uint8_t *next, *end;
	uint32_t sequence;
	struct buf *seed; /* While one is made, each request adds its response to it. */
} kernel;

static int add_datagram(const void *bytes, size_t length, void *seed)
{
	buf_add(seed, &(uint16_t){ (uint16_t)length }, 2);
	buf_add(seed, bytes, length);
	return 0;
}

static void reply_from_sample(const struct nlmsghdr *request)
{
	unsigned int command = request->nlmsg_type & 0x3ff;
	struct {
		struct nlmsghdr header;
		int error;
	} last = { { sizeof(last), NLMSG_DONE } };
	struct buf *seed = kernel.seed, key = {};
	size_t start = seed->length;

	if (command == kernel.object->table->command && !(request->nlmsg_flags & NLM_F_DUMP))
		return;
	if (command == kernel.object->table->command && !(request->nlmsg_flags & NLM_F_DUMP))
		return;
	if (command == kernel.object->table->command)
		buf_printf(&key, "table %s 0", kernel.object->table->name);
	else if (command == CMD_GET || command == CMD_RES_GET)
		buf_add_string(&key, command == CMD_GET ? "devices" : "nldev 9 1=0");
	last.error = capture_replay(samples[0].session.host, buf_get_string(&key),
				    &(struct sink){ add_datagram, seed });
	if (last.error || request->nlmsg_flags & NLM_F_DUMP)
		add_datagram(&last, sizeof(last), seed);
	kernel.next = (const uint8_t *)seed->data + start;
	kernel.end = (const uint8_t *)seed->data + seed->length;
	buf_free(&key);
}

WRAP(bool, rdma_core_is_loaded, void)
{
	return true;
}

WRAP(struct mnl_socket *, mnl_socket_open2, int bus, int flags)
{
	return (struct mnl_socket *)&kernel;
}

WRAP(int, mnl_socket_bind, struct mnl_socket *socket, unsigned int groups, pid_t pid)
{
	return 0;
}

WRAP(int, mnl_socket_close, struct mnl_socket *socket)
{
	return 0;
}

WRAP(int, mnl_socket_get_fd, const struct mnl_socket *socket)
{
	return -1;
}

WRAP(ssize_t, send, int fd, const void *bytes, size_t length, int flags)
{
	kernel.sequence = ((const struct nlmsghdr *)bytes)->nlmsg_seq;
	if (kernel.seed)
		reply_from_sample(bytes);
	return (ssize_t)length;
}

WRAP(ssize_t, recv, int fd, void *buffer, size_t capacity, int flags)
{
	uint16_t length = ERRORS + EIO;

	if (kernel.end - kernel.next >= 2) {
		memcpy(&length, kernel.next, 2);
		kernel.next += 2;
	}
	if (length >= ERRORS || length > capacity || length > kernel.end - kernel.next) {
		errno = length > ERRORS ? length - ERRORS : ENOSPC;
		return -1;
	}
	memcpy(buffer, kernel.next, length);
	kernel.next += length;
	if (length >= sizeof(struct nlmsghdr))
		((struct nlmsghdr *)buffer)->nlmsg_seq += kernel.sequence;
	return length;
}

WRAP(int, recvmmsg, int fd, struct mmsghdr *slots, unsigned int count, int flags,
     struct timespec *timeout)
{
	for (unsigned int i = 0; i < count; i++) {
		const struct iovec *slot = slots[i].msg_hdr.msg_iov;
		ssize_t length = __wrap_recv(fd, slot->iov_base, slot->iov_len, flags);

		if (length < 0)
			return i ? (int)i : -1;
		slots[i].msg_len = (unsigned int)length;
	}
	return (int)count;
}

static int count_row(struct row *row, void *rows)
{
	++*(size_t *)rows;
	return 0;
}

/* The upper bit of @choice selects one id, which needs a get request. */
static size_t list(uint8_t choice)
{
	static const char *const ids[] = { "lqpn", "mrn", "srqn", "cm-idn" };
	struct session session;
	struct query *query;
	size_t rows = 0;

	kernel.object = objects[choice % ARRAY_SIZE(objects)];
	REQUIRE(!session_open(&session, nullptr, nullptr));
	REQUIRE(!query_new(&query, session.host, kernel.object));
	REQUIRE(!(choice & 0x80) || !query_where(query, ids[choice % ARRAY_SIZE(ids)], "1"));
	(void)query_each(query, count_row, &rows);
	query_free(query);
	session_close(&session);
	return rows;
}

void make_seeds(void)
{
	for (size_t choice = 0; choice < ARRAY_SIZE(objects); choice++) {
		struct buf seed = {};

		kernel.seed = &seed;
		buf_add_char(&seed, (char)choice);
		REQUIRE(list((uint8_t)choice));
		add_seed(seed.data, seed.length);
		buf_free(&seed);
	}
	kernel.seed = nullptr;
}

void fuzz(const uint8_t *bytes, size_t length)
{
	kernel.next = bytes + !!length;
	kernel.end = bytes + length;
	if (length)
		list(*bytes);
}
