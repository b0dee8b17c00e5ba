// SPDX-License-Identifier: MIT
#include "source/net/route.h"

#include <arpa/inet.h>
#include <netdb.h>
#include <netlink/attr.h>
#include <netlink/msg.h>
#include <netlink/route/rtnl.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/cleanup.h"
#include "base/number.h"
#include "host/netns.h"
#include "model/address.h"
#include "source/fact_types.h"
#include "source/net/rtnl.h"

int route_check_peer(struct host *host, const char *peer)
{
	char bare[INET6_ADDRSTRLEN + 1];
	struct address address;

	if (host_is_replay(host))
		return diag_usage(
			host->diag,
			"'to' asks the kernel for a route, so it cannot be used with --from");
	/* The resolver would parse 10.1 as 10.0.0.1, and query DNS for 10.0.0.300. */
	if (!strpbrk(peer, ":/,") && peer[strspn(peer, "0123456789.")])
		return 0;
	snprintf(bare, sizeof(bare), "%.*s", (int)strcspn(peer, "%"), peer);
	if (!address_parse(&address, bare) || address.has_port || address.has_prefix)
		return diag_usage(host->diag, "'to' takes one IP address or host name, not '%s'",
				  peer);
	if (!address.ipv4 && address.bytes[0] == 0xfe && (address.bytes[1] & 0xc0) == 0x80 &&
	    !strchr(peer, '%'))
		return diag_usage(host->diag,
				  "%s is link-local, so it needs its interface, as in %s%%eth0",
				  peer, peer);
	return 0;
}

struct route_request {
	struct address peer;
	const struct address *source; /* Optional. */
	uint32_t ifindex;	      /* Optional. */
};

static int put_address(struct nl_msg *message, int type, const struct address *address)
{
	int length = address->ipv4 ? 4 : 16;

	return nla_put(message, type, length, address->bytes + sizeof(address->bytes) - length);
}

static int send_request(struct nl_sock *socket, const struct route_request *request)
{
	unsigned char bits = request->peer.ipv4 ? 32 : 128;
	struct rtmsg header = { request->peer.ipv4 ? AF_INET : AF_INET6, bits,
				request->source ? bits : 0 };
	struct nl_msg *message = nlmsg_alloc_simple(RTM_GETROUTE, NLM_F_REQUEST);
	int code = -NLE_NOMEM;

	if (message && !nlmsg_append(message, &header, sizeof(header), NLMSG_ALIGNTO) &&
	    !put_address(message, RTA_DST, &request->peer) &&
	    (!request->source || !put_address(message, RTA_SRC, request->source)) &&
	    (!request->ifindex || !nla_put_u32(message, RTA_OIF, request->ifindex)))
		code = nl_send(socket, message);
	nlmsg_free(message);
	return code;
}

static bool read_interface_name(struct host *host, uint32_t index, char *name)
{
	int original_netns_fd;
	bool named =
		!netns_enter(host, host->netns, &original_netns_fd) && if_indextoname(index, name);

	netns_leave(original_netns_fd);
	return named;
}

static int parse_response(struct host *host, struct nlmsghdr *response, struct route *route)
{
	struct nlattr *attrs[RTA_MAX + 1], *source;

	if (response->nlmsg_type == NLMSG_ERROR)
		return host_fail_errno(host, ((struct nlmsgerr *)nlmsg_data(response))->error);
	if (nlmsg_parse(response, sizeof(struct rtmsg), attrs, RTA_MAX, nullptr) ||
	    !attrs[RTA_OIF] ||
	    !read_interface_name(host, nla_get_u32(attrs[RTA_OIF]), route->netdev))
		return diag_fail(host->diag, -ENETUNREACH, "its route has no interface");
	source = attrs[RTA_PREFSRC] ?: attrs[RTA_SRC];
	if (!source || (nla_len(source) != 4 && nla_len(source) != 16))
		return diag_fail(host->diag, -EADDRNOTAVAIL, "its route has no source address");
	address_set(&route->source, nla_data(source), (size_t)nla_len(source));
	route->to_self = ((struct rtmsg *)nlmsg_data(response))->rtm_type == RTN_LOCAL;
	return 0;
}

/* This avoids libnl's parsers, which turn the reason for having no route into "failure". */
static int query_route(struct host *host, const struct route_request *request, struct route *route)
{
	AUTO_FREE unsigned char *response = nullptr;
	struct sockaddr_nl sender;
	struct nl_sock *socket;
	int err = rtnl_get_socket(host, &socket), code;

	if (err)
		return err;
	code = send_request(socket, request);
	if (code >= 0)
		code = nl_recv(socket, &sender, &response, nullptr);
	return code > 0 ? parse_response(host, (void *)response, route) : rtnl_fail(host, code);
}

static int query_resolved_route(struct host *host, const struct addrinfo *found,
				struct route *route)
{
	const struct sockaddr_in6 *ipv6 = (const void *)found->ai_addr;
	struct route_request request = {};

	if (!address_from_socket(&request.peer, found->ai_addr, found->ai_addrlen))
		return host_fail_errno(host, -EAFNOSUPPORT);
	request.peer.ipv4 = address_is_mapped_ipv4(&request.peer);
	request.ifindex = request.peer.ipv4 ? 0 : ipv6->sin6_scope_id;
	return query_route(host, &request, route);
}

/* The resolver would look up the interface of fe80::1%eth0 in a way that can run modprobe. */
static int resolve_peer(struct host *host, const char *peer, struct addrinfo **all)
{
	const char *scope = strchr(peer, ':') ? strchr(peer, '%') : nullptr;
	struct addrinfo hints = { .ai_socktype = SOCK_DGRAM };
	char bare[INET6_ADDRSTRLEN + 1];
	uint32_t index = 0;
	uint64_t number;
	int code;

	if (scope && rtnl_read_ifindex(host, scope + 1, &index) &&
	    !number_parse(scope + 1, UINT32_MAX, &number))
		index = (uint32_t)number;
	if (scope && !index)
		return diag_fail(host->diag, -EHOSTUNREACH,
				 "cannot resolve '%s': there is no such interface", peer);
	if (scope)
		snprintf(bare, sizeof(bare), "%.*s", (int)(scope - peer), peer);
	code = getaddrinfo(scope ? bare : peer, nullptr, &hints, all);
	if (code)
		return diag_fail(host->diag, -EHOSTUNREACH, "cannot resolve '%s': %s", peer,
				 gai_strerror(code));
	if (scope)
		((struct sockaddr_in6 *)(void *)(*all)->ai_addr)->sin6_scope_id = index;
	return 0;
}

int host_read_route(struct host *host, const char *peer, struct route *route)
{
	struct addrinfo *all;
	int err = route_check_peer(host, peer) ?: resolve_peer(host, peer, &all);

	if (err)
		return err;
	err = -EHOSTUNREACH;
	for (const struct addrinfo *found = all; err && found; found = found->ai_next)
		err = query_resolved_route(host, found, route);
	freeaddrinfo(all);
	return err ? diag_wrap(host->diag, err, "no route to %s: %s", peer, host->diag->error) : 0;
}

static int produce_route_netdev(struct host *host, const void *request, const struct sink *sink)
{
	struct route route = {};

	return query_route(host, request, &route) ?:
		       sink->write(route.netdev, strlen(route.netdev), sink->data);
}

const struct fact_type default_route_fact = {
	.key = "default-route",
	.lines = "<name>",
	.scope = FACT_SCOPE_NETNS,
	.cached = true,
	.produce = produce_route_netdev,
};

const struct fact_type subnet_route_fact = {
	.key = "subnet-route <address>",
	.lines = "<name>",
	.scope = FACT_SCOPE_NETNS,
	.produce = produce_route_netdev,
};

static int read_route_netdev(struct host *host, const struct fact *fact, char netdev[IF_NAMESIZE])
{
	CLEANUP(buf_free) struct buf name = {};
	int err = host_read_fact(host, fact, &name);

	snprintf(netdev, IF_NAMESIZE, "%s", buf_get_string(&name));
	return err;
}

/* The lookup sends no packet. No site has a route of its own to this address of TEST-NET-3. */
int host_read_default_netdev(struct host *host, char netdev[IF_NAMESIZE])
{
	struct route_request request = {};

	address_set(&request.peer, (const uint8_t[]){ 203, 0, 113, 254 }, 4);
	return read_route_netdev(host, FACT(default_route_fact, &request), netdev);
}

/* An address next to @source represents the subnet. It is never the network or broadcast one. */
int host_read_subnet_netdev(struct host *host, const struct address *source,
			    char netdev[IF_NAMESIZE])
{
	struct route_request request = { *source, source };
	CLEANUP(buf_free) struct buf text = {};
	struct address bare = *source;

	request.peer.bytes[15] ^= source->prefix == 31 || (source->bytes[15] & 3) % 3 == 0 ? 1 : 3;
	bare.has_prefix = false;
	address_format(&text, &bare, STYLE_PLAIN);
	return read_route_netdev(host, FACT(subnet_route_fact, &request, buf_get_string(&text)),
				 netdev);
}
