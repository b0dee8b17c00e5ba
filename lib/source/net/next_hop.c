// SPDX-License-Identifier: MIT
#include "source/net/next_hop.h"

#include <linux/neighbour.h>
#include <netlink/attr.h>
#include <netlink/msg.h>
#include <netlink/route/rtnl.h>
#include <stdlib.h>

#include "model/address.h"
#include "source/fact_types.h"
#include "source/net/rtnl.h"

static const char *const words[] = { "fine", "no-route", "no-neighbour" };

struct hop_request {
	const char *netdev;
	struct address source, peer;
};

static int put_address(struct nl_msg *message, int type, const struct address *address)
{
	int length = address->ipv4 ? 4 : 16;

	return nla_put(message, type, length, address->bytes + sizeof(address->bytes) - length);
}

/* Frees @message, which is sent if it was @built. The caller frees the response, if any. */
static struct nlmsghdr *exchange_message(struct nl_sock *socket, struct nl_msg *message, bool built)
{
	unsigned char *response = nullptr;
	struct sockaddr_nl sender;

	if (!built)
		exhaustion_record(-ENOMEM);
	else if (nl_send(socket, message) >= 0 && nl_recv(socket, &sender, &response, nullptr) <= 0)
		response = nullptr;
	nlmsg_free(message);
	return (void *)response;
}

/* A missing entry proves nothing, since an adapter's traffic does not refresh it. */
static enum next_hop query_neighbour(struct nl_sock *socket, uint32_t index,
				     const struct address *hop)
{
	struct ndmsg header = { .ndm_family = hop->ipv4 ? AF_INET : AF_INET6,
				.ndm_ifindex = (int)index };
	struct nl_msg *message = nlmsg_alloc_simple(RTM_GETNEIGH, NLM_F_REQUEST);
	AUTO_FREE struct nlmsghdr *response = exchange_message(
		socket, message,
		message && !nlmsg_append(message, &header, sizeof(header), NLMSG_ALIGNTO) &&
			!put_address(message, NDA_DST, hop));
	bool failed =
		response && response->nlmsg_type == RTM_NEWNEIGH &&
		((struct ndmsg *)nlmsg_data(response))->ndm_state & (NUD_FAILED | NUD_INCOMPLETE);

	return failed ? NEXT_HOP_NO_NEIGHBOUR : NEXT_HOP_FINE;
}

static enum next_hop query_route(struct nl_sock *socket, uint32_t index,
				 const struct hop_request *request)
{
	struct address hop = request->peer;
	unsigned char bits = hop.ipv4 ? 32 : 128;
	struct rtmsg header = { hop.ipv4 ? AF_INET : AF_INET6, bits, bits };
	struct nl_msg *message = nlmsg_alloc_simple(RTM_GETROUTE, NLM_F_REQUEST);
	struct nlmsghdr *response = exchange_message(
		socket, message,
		message && !nlmsg_append(message, &header, sizeof(header), NLMSG_ALIGNTO) &&
			!put_address(message, RTA_DST, &hop) &&
			!put_address(message, RTA_SRC, &request->source) &&
			!nla_put_u32(message, RTA_OIF, index));
	enum next_hop result = NEXT_HOP_FINE;

	if (response && response->nlmsg_type == NLMSG_ERROR) {
		int err = ((struct nlmsgerr *)nlmsg_data(response))->error;

		if (err == -ENETUNREACH || err == -EHOSTUNREACH)
			result = NEXT_HOP_NO_ROUTE;
	} else if (response && ((struct rtmsg *)nlmsg_data(response))->rtm_type == RTN_UNICAST) {
		struct nlattr *gateway = nlmsg_find_attr(response, sizeof(header), RTA_GATEWAY);

		if (gateway && nla_len(gateway) == bits / 8)
			address_set(&hop, nla_data(gateway), bits / 8);
		result = query_neighbour(socket, index, &hop);
	}
	free(response);
	return result;
}

static int produce_next_hop(struct host *host, const void *argument, const struct sink *sink)
{
	const struct hop_request *request = argument;
	struct nl_sock *socket;
	const char *word;
	uint32_t index;
	int err =
		rtnl_read_ifindex(host, request->netdev, &index) ?: rtnl_get_socket(host, &socket);

	if (err)
		return err;
	word = words[query_route(socket, index, request)];
	return sink->write(word, strlen(word), sink->data);
}

const struct fact_type next_hop_fact = {
	.key = "next-hop <name> <address> <address>",
	.lines = "<fine|no-route|no-neighbour>",
	.scope = FACT_SCOPE_NETNS,
	.produce = produce_next_hop,
};

enum next_hop host_read_next_hop(struct host *host, const char *netdev,
				 const struct address *source, const struct address *peer)
{
	struct hop_request request = { netdev, *source, *peer };
	CLEANUP(buf_free) struct buf source_text = {}, peer_text = {}, response = {};

	address_format(&source_text, source, STYLE_PLAIN);
	address_format(&peer_text, peer, STYLE_PLAIN);
	if (source->ipv4 != peer->ipv4 ||
	    host_read_fact(host,
			   FACT(next_hop_fact, &request, netdev, buf_get_string(&source_text),
				buf_get_string(&peer_text)),
			   &response))
		return NEXT_HOP_FINE;
	for (size_t i = 0; i < ARRAY_SIZE(words); i++)
		if (!strcmp(response.data, words[i]))
			return (enum next_hop)i;
	return NEXT_HOP_FINE;
}
