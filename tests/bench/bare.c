/*
 * A minimal netlink client: it counts rows and decodes none.
 *
 *   bare dump qp|mr DEVICE-INDEX                  one dump, in 32 KiB datagrams
 *   bare get qp|mr DEVICE-INDEX FIRST-ID COUNT    a get for each id, 32 to a send
 */
#include <err.h>
#include <libmnl/libmnl.h>
#include <rdma/rdma_netlink.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define BATCH 32

static struct mnl_socket *sock;
static _Alignas(struct nlmsghdr) char buffer[32768];
static uint32_t device;
static bool qps;

static struct nlmsghdr *start_request(size_t offset, int command, int flags)
{
	struct nlmsghdr *message = mnl_nlmsg_put_header(buffer + offset);

	message->nlmsg_type = RDMA_NL_GET_TYPE(RDMA_NL_NLDEV, command);
	message->nlmsg_flags = NLM_F_REQUEST | flags;
	mnl_attr_put_u32(message, RDMA_NLDEV_ATTR_DEV_INDEX, device);
	return message;
}

static void send_buffer(size_t length)
{
	if (mnl_socket_sendto(sock, buffer, length) < 0)
		err(1, "send");
}

static int read_reply(void)
{
	ssize_t length = mnl_socket_recvfrom(sock, buffer, sizeof(buffer));

	if (length < 0)
		err(1, "receive");
	return length;
}

static unsigned long count_rows(const struct nlmsghdr *message)
{
	const struct nlattr *table, *row;
	unsigned long rows = 0;

	mnl_attr_for_each(table, message, 0) {
		if (mnl_attr_get_type(table) !=
		    (qps ? RDMA_NLDEV_ATTR_RES_QP : RDMA_NLDEV_ATTR_RES_MR))
			continue;
		mnl_attr_for_each_nested(row, table)
			rows++;
	}
	return rows;
}

static unsigned long dump_rows(int command)
{
	unsigned long rows = 0;

	send_buffer(start_request(0, command, NLM_F_DUMP)->nlmsg_len);
	for (;;) {
		const struct nlmsghdr *message = (void *)buffer;

		for (int left = read_reply(); mnl_nlmsg_ok(message, left);
		     message = mnl_nlmsg_next(message, &left)) {
			if (message->nlmsg_type >= NLMSG_MIN_TYPE)
				rows += count_rows(message);
			else if (*(int *)mnl_nlmsg_get_payload(message))
				errx(1, "the dump failed");
			else
				return rows;
		}
	}
}

static unsigned long get_rows(int command, uint32_t id, uint32_t end)
{
	unsigned long rows = 0;

	while (id < end) {
		size_t length = 0;
		int pending_count = 0;

		for (; pending_count < BATCH && id < end; pending_count++, id++) {
			struct nlmsghdr *message = start_request(length, command, 0);

			if (qps)
				mnl_attr_put_u32(message, RDMA_NLDEV_ATTR_PORT_INDEX, 1);
			mnl_attr_put_u32(message,
					 qps ? RDMA_NLDEV_ATTR_RES_LQPN : RDMA_NLDEV_ATTR_RES_MRN,
					 id);
			length += message->nlmsg_len;
		}
		send_buffer(length);
		while (pending_count--) {
			read_reply();
			rows += ((struct nlmsghdr *)buffer)->nlmsg_type != NLMSG_ERROR;
		}
	}
	return rows;
}

int main(int argc, char **argv)
{
	bool dumping = argc == 4 && !strcmp(argv[1], "dump");
	int command;

	if ((!dumping && (argc != 6 || strcmp(argv[1], "get"))) ||
	    (strcmp(argv[2], "qp") && strcmp(argv[2], "mr")))
		errx(2,
		     "usage: bare dump qp|mr DEVICE-INDEX | bare get qp|mr DEVICE-INDEX FIRST-ID COUNT");
	qps = !strcmp(argv[2], "qp");
	command = qps ? RDMA_NLDEV_CMD_RES_QP_GET : RDMA_NLDEV_CMD_RES_MR_GET;
	device = atoi(argv[3]);
	sock = mnl_socket_open(NETLINK_RDMA);
	if (!sock || mnl_socket_bind(sock, 0, MNL_SOCKET_AUTOPID))
		err(1, "RDMA netlink");

	/* Datagrams are as large as the largest buffer that has already received a reply. */
	send_buffer(start_request(0, RDMA_NLDEV_CMD_GET, 0)->nlmsg_len);
	read_reply();

	printf("%lu\n", dumping ? dump_rows(command) :
				  get_rows(command, atoi(argv[4]), atoi(argv[4]) + atoi(argv[5])));
	return 0;
}
