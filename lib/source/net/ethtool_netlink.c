// SPDX-License-Identifier: MIT
#include "source/net/ethtool_netlink.h"

#include <inttypes.h>
#include <linux/genetlink.h>
#include <net/if.h>

#include "source/net/rtnl.h"
#include "source/netlink/socket.h"

/* The kernel's numbers, which older headers lack. Both commands use the same attributes. */
enum {
	COMMAND_PAUSE_GET = 21,
	COMMAND_FEC_GET = 29,
	ATTR_HEADER = 1,
	ATTR_STATISTICS = 5,
	HEADER_NAME = 2,
	HEADER_FLAGS = 3,
	FLAG_STATISTICS = 1 << 2,
};

static const struct standard_counter {
	uint8_t command;
	uint16_t attribute;
	struct counter_kind kind;
} counters[] = {
	{ COMMAND_PAUSE_GET, 2, { "mac_tx_pause_frames", PAUSES_SENT } },
	{ COMMAND_PAUSE_GET, 3, { "mac_rx_pause_frames", PAUSES_RECEIVED } },
	{ COMMAND_FEC_GET, 2, { "fec_corrected_blocks", MEANS_FEC_CORRECTED } },
	{ COMMAND_FEC_GET, 3, { "fec_uncorrectable_blocks", MEANS_FEC_UNCORRECTED } },
};

const struct counter_kind *ethtool_get_standard_kind(const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(counters); i++)
		if (!strcmp(counters[i].kind.pattern, name))
			return &counters[i].kind;
	return nullptr;
}

/* NULL for the request that lists the families. */
static const char *get_request_netdev(const struct nlmsghdr *request)
{
	if (request->nlmsg_type == GENL_ID_CTRL)
		return nullptr;
	return mnl_attr_get_str(
		mnl_attr_get_payload(mnl_nlmsg_get_payload_offset(request, GENL_HDRLEN)));
}

static void describe_request(struct buf *text, const struct nlmsghdr *request)
{
	const struct genlmsghdr *header = mnl_nlmsg_get_payload(request);
	const char *netdev = get_request_netdev(request);

	if (netdev)
		buf_printf(text, "genetlink ethtool %u %s", header->cmd, netdev);
	else
		buf_add_string(text, "genetlink family dump");
}

static struct io_target get_io_target(struct host *host, const struct nlmsghdr *request)
{
	return get_request_netdev(request) ? RTNETLINK : io_target_printf("generic netlink");
}

static const struct netlink_family generic_family = { NETLINK_GENERIC, "a generic",
						      describe_request, get_io_target };

static struct nlmsghdr *start_request(void *bytes, uint16_t type, uint8_t command, uint16_t flags)
{
	struct nlmsghdr *request = mnl_nlmsg_put_header(bytes);
	struct genlmsghdr *header = mnl_nlmsg_put_extra_header(request, sizeof(*header));

	request->nlmsg_type = type;
	request->nlmsg_flags = NLM_F_REQUEST | flags;
	*header = (struct genlmsghdr){ .cmd = command, .version = 1 };
	return request;
}

static int parse_family(const void *bytes, size_t length, void *result)
{
	const struct nlmsghdr *reply = bytes;
	const struct nlattr *attr;
	bool is_ethtool = false;
	uint16_t id = 0;

	mnl_attr_for_each(attr, reply, GENL_HDRLEN) {
		if (mnl_attr_get_type(attr) == CTRL_ATTR_FAMILY_ID)
			id = mnl_attr_get_u16(attr);
		else if (mnl_attr_get_type(attr) == CTRL_ATTR_FAMILY_NAME)
			is_ethtool = !strcmp(mnl_attr_get_str(attr), "ethtool");
	}
	if (is_ethtool)
		*(uint16_t *)result = id;
	return 0;
}

/* A request for a family by name would make a kernel without it run modprobe. */
static int find_family(struct host *host, uint16_t *id)
{
	static const struct cache_kind kind = { sizeof(uint16_t) };
	alignas(struct nlmsghdr) char bytes[32] = {};
	uint16_t *known = cache_get(&host->persistent, &kind);
	int err = 0;

	if (!known)
		return diag_no_memory(host->diag);
	if (!*known)
		err = netlink_exchange(
			host, &generic_family,
			start_request(bytes, GENL_ID_CTRL, CTRL_CMD_GETFAMILY, NLM_F_DUMP),
			&(struct sink){ parse_family, known });
	*id = *known;
	return err || *id ? err : host_fail_errno(host, -EOPNOTSUPP);
}

struct statistics_reply {
	uint8_t command;
	struct buf *text;
};

/* A counter of FEC is an array, with the total first and then the lanes. */
static void add_counter(const struct statistics_reply *reply, const struct nlattr *attr)
{
	for (const struct standard_counter *counter = counters;
	     counter < counters + ARRAY_SIZE(counters); counter++)
		if (counter->command == reply->command &&
		    counter->attribute == mnl_attr_get_type(attr) &&
		    mnl_attr_get_payload_len(attr) >= sizeof(uint64_t))
			buf_printf(reply->text, "counter %s %" PRIu64 "\n", counter->kind.pattern,
				   mnl_attr_get_u64(attr));
}

static int parse_statistics(const void *bytes, size_t length, void *reply)
{
	const struct nlmsghdr *message = bytes;
	const struct nlattr *nest, *attr;

	mnl_attr_for_each(nest, message, GENL_HDRLEN)
		if (mnl_attr_get_type(nest) == ATTR_STATISTICS)
			mnl_attr_for_each_nested(attr, nest)
				add_counter(reply, attr);
	return 0;
}

static int add_statistics(struct host *host, const char *netdev, uint8_t command, struct buf *text)
{
	alignas(struct nlmsghdr) char bytes[64] = {};
	struct statistics_reply reply = { command, text };
	struct nlmsghdr *request;
	struct nlattr *header;
	uint16_t family = 0;
	int err = strlen(netdev) < IF_NAMESIZE ? find_family(host, &family) :
						 host_fail_errno(host, -ENODEV);

	if (err)
		return err;
	request = start_request(bytes, family, command, 0);
	header = mnl_attr_nest_start(request, ATTR_HEADER);
	mnl_attr_put_strz(request, HEADER_NAME, netdev);
	mnl_attr_put_u32(request, HEADER_FLAGS, FLAG_STATISTICS);
	mnl_attr_nest_end(request, header);
	err = netlink_exchange(host, &generic_family, request,
			       &(struct sink){ parse_statistics, &reply });
	/* Linux before 5.10 refuses FLAG_STATISTICS with EINVAL. */
	return err == -EINVAL ? host_fail_errno(host, -EOPNOTSUPP) : err;
}

int ethtool_add_pause_frames(struct host *host, const char *netdev, struct buf *text)
{
	return add_statistics(host, netdev, COMMAND_PAUSE_GET, text);
}

int ethtool_add_fec_blocks(struct host *host, const char *netdev, struct buf *text)
{
	return add_statistics(host, netdev, COMMAND_FEC_GET, text);
}
