// SPDX-License-Identifier: MIT
#include "source/net/rtnl.h"

#include <linux/neighbour.h>
#include <net/if.h>
#include <netlink/attr.h>
#include <netlink/msg.h>
#include <netlink/route/addr.h>
#include <netlink/route/link.h>
#include <netlink/route/rtnl.h>
#include <stdlib.h>

#include "host/netns.h"
#include "host/timeout.h"

#define DATAGRAM_MAX (96 << 10)
#define OWN_ERRORS 1000 /* Below libnl's codes are our errnos, whose message is in the diag. */
static constexpr int DUMPS_MAX = 32;

struct rtnl {
	struct nl_sock *socket;
	struct nl_cache *addresses;
	const struct netns *netns; /* Of both. */
};

static void release_rtnl(void *state)
{
	struct rtnl *rtnl = state;

	nl_cache_free(rtnl->addresses);
	nl_socket_free(rtnl->socket);
}

static const struct cache_kind rtnl_kind = { sizeof(struct rtnl), release_rtnl };

int rtnl_fail(struct host *host, int code)
{
	if (code < -OWN_ERRORS)
		return code + OWN_ERRORS;
	if (code == -NLE_NOMEM)
		return diag_no_memory(host->diag);
	return diag_fail(host->diag, -EIO, "rtnetlink request failed: %s", nl_geterror(code));
}

/* The host that sent this thread's latest request. libnl passes no user data to a receiver. */
static thread_local struct host *requesting_host;

static int receive_response(struct nl_sock *socket, struct sockaddr_nl *sender,
			    unsigned char **datagram, struct ucred **credentials)
{
	unsigned char *bytes = malloc(DATAGRAM_MAX);
	ssize_t length = bytes ? timed_receive(requesting_host, RTNETLINK, nl_socket_get_fd(socket),
					       bytes, DATAGRAM_MAX) :
				 host_fail_no_memory(requesting_host);

	if (length <= 0) {
		free(bytes);
		return length ? (int)length - OWN_ERRORS : 0;
	}
	*sender = (struct sockaddr_nl){ .nl_family = AF_NETLINK };
	*datagram = bytes;
	return (int)length;
}

/* libnl shows us each request before sending it. We send it, and tell libnl to skip that. */
static int send_request(struct nl_msg *message, void *data)
{
	const struct nlmsghdr *header = nlmsg_hdr(message);
	const struct rtnl *rtnl = snapshot_get_cache(data, &rtnl_kind);
	int err;

	requesting_host = data;
	diag_trace(requesting_host->diag, TRACE_REQUESTS, "rtnetlink %s%s",
		   header->nlmsg_type == RTM_GETLINK  ? "link" :
		   header->nlmsg_type == RTM_GETADDR  ? "address" :
		   header->nlmsg_type == RTM_GETNEIGH ? "neighbour" :
							"route",
		   header->nlmsg_flags & NLM_F_DUMP ? " dump" : "");
	err = timed_send(requesting_host, RTNETLINK, nl_socket_get_fd(rtnl->socket), header,
			 header->nlmsg_len);
	return err ? err - OWN_ERRORS : NL_SKIP;
}

int rtnl_get_socket(struct host *host, struct nl_sock **socket)
{
	struct rtnl *rtnl = snapshot_get_cache(host, &rtnl_kind);
	struct nl_cb *callbacks;
	int code, original_netns_fd;

	if (!rtnl)
		return -ENOMEM;
	if (rtnl->netns != host->netns) {
		release_rtnl(rtnl);
		*rtnl = (struct rtnl){ .netns = host->netns };
	}
	*socket = rtnl->socket ? rtnl->socket : nl_socket_alloc();
	if (rtnl->socket)
		return 0;
	if (!*socket)
		return diag_no_memory(host->diag);
	code = netns_enter(host, host->netns, &original_netns_fd);
	if (code) {
		nl_socket_free(*socket);
		return code;
	}
	errno = 0;
	code = nl_connect(*socket, NETLINK_ROUTE);
	netns_leave(original_netns_fd);
	if (code) {
		/* libnl has no code for a lack of descriptors. */
		exhaustion_record(-errno);
		nl_socket_free(*socket);
		return rtnl_fail(host, code);
	}
	nl_socket_disable_auto_ack(*socket);
	nl_socket_modify_cb(*socket, NL_CB_MSG_OUT, NL_CB_CUSTOM, send_request, host);
	callbacks = nl_socket_get_cb(*socket);
	nl_cb_overwrite_recv(callbacks, receive_response);
	nl_cb_put(callbacks);
	rtnl->socket = *socket;
	return 0;
}

/*
 * Gets the link with that @index or @name, or with neither all links. Returns libnl's code.
 * libnl's own requests set RTEXT_FILTER_VF, for which the driver queries its firmware for each
 * virtual function while it holds the RTNL lock.
 */
static int get_links(struct nl_sock *socket, int index, const char *name, struct nl_cache **links)
{
	struct nl_msg *message = nlmsg_alloc_simple(RTM_GETLINK, index || name ? 0 : NLM_F_DUMP);
	struct ifinfomsg header = { .ifi_index = index };
	int code = -NLE_NOMEM;

	if (message && !nlmsg_append(message, &header, sizeof(header), NLMSG_ALIGNTO) &&
	    !nla_put_u32(message, IFLA_EXT_MASK, RTEXT_FILTER_SKIP_STATS) &&
	    (!name || !nla_put_string(message, IFLA_IFNAME, name)))
		code = rtnl_link_alloc_cache(nullptr, AF_UNSPEC, links);
	if (!code) {
		code = nl_send_auto(socket, message);
		code = code < 0 ? code : nl_cache_pickup(socket, *links);
		if (code < 0)
			nl_cache_free(*links);
	}
	nlmsg_free(message);
	return code < 0 ? code : 0;
}

int rtnl_read_link(struct host *host, int index, const char *name, struct rtnl_link **link)
{
	struct nl_sock *socket;
	struct nl_cache *links;
	int err = rtnl_get_socket(host, &socket), code;

	if (err)
		return err;
	code = name && strlen(name) >= IFNAMSIZ ? -NLE_NODEV :
						  get_links(socket, index, name, &links);
	if (code == -NLE_NODEV || code == -NLE_OBJ_NOTFOUND)
		return diag_result(host_fail_errno(host, -ENODEV));
	if (code)
		return diag_result(rtnl_fail(host, code));
	*link = (struct rtnl_link *)nl_cache_get_first(links);
	if (*link)
		nl_object_get(OBJ_CAST(*link));
	nl_cache_free(links);
	return *link ? 0 : diag_result(host_fail_errno(host, -ENODEV));
}

int rtnl_read_ifindex(struct host *host, const char *name, uint32_t *index)
{
	struct rtnl_link *link;
	int err = rtnl_read_link(host, 0, name, &link);

	if (err)
		return err;
	*index = (uint32_t)rtnl_link_get_ifindex(link);
	rtnl_link_put(link);
	return 0;
}

static int dump_links(struct nl_sock *socket, uint32_t unused, struct nl_cache **links)
{
	return get_links(socket, 0, nullptr, links);
}

/* Given a socket, rtnl_addr_alloc_cache() would repeat an interrupted dump without limit. */
static int dump_addresses(struct nl_sock *socket, uint32_t unused, struct nl_cache **addresses)
{
	struct nl_cache *cache;
	int code = rtnl_addr_alloc_cache(nullptr, &cache);

	if (code)
		return code;
	code = nl_rtgen_request(socket, RTM_GETADDR, AF_UNSPEC, NLM_F_DUMP);
	code = code < 0 ? code : nl_cache_pickup(socket, cache);
	if (code < 0) {
		nl_cache_free(cache);
		return code;
	}
	*addresses = cache;
	return 0;
}

/* Frees @message. The kernel applies the filter of a dump of routes only on a strict socket. */
static int dump_filtered(struct nl_sock *socket, struct nl_msg *message, const char *cache_type,
			 struct nl_cache **entries)
{
	struct nl_cache *cache = nullptr;
	int fd = nl_socket_get_fd(socket);
	int code = message ? nl_cache_alloc_name(cache_type, &cache) : -NLE_NOMEM;

	setsockopt(fd, SOL_NETLINK, NETLINK_GET_STRICT_CHK, &(int){ 1 }, sizeof(int));
	code = code < 0 ? code : nl_send_auto(socket, message);
	code = code < 0 ? code : nl_cache_pickup(socket, cache);
	setsockopt(fd, SOL_NETLINK, NETLINK_GET_STRICT_CHK, &(int){ 0 }, sizeof(int));
	nlmsg_free(message);
	if (code < 0) {
		nl_cache_free(cache);
		return code;
	}
	*entries = cache;
	return 0;
}

/* A dump request whose header is all zeros, with one attribute. nullptr means no memory. */
static struct nl_msg *build_dump_request(int type, size_t header_size, int attribute,
					 uint32_t ifindex)
{
	struct nl_msg *message = nlmsg_alloc_simple(type, NLM_F_DUMP);

	if (message && nlmsg_reserve(message, header_size, NLMSG_ALIGNTO) &&
	    !nla_put_u32(message, attribute, ifindex))
		return message;
	nlmsg_free(message);
	return nullptr;
}

static int dump_neighbours(struct nl_sock *socket, uint32_t ifindex, struct nl_cache **neighbours)
{
	return dump_filtered(
		socket,
		build_dump_request(RTM_GETNEIGH, sizeof(struct ndmsg), NDA_IFINDEX, ifindex),
		"route/neigh", neighbours);
}

static int dump_routes(struct nl_sock *socket, uint32_t ifindex, struct nl_cache **routes)
{
	return dump_filtered(
		socket, build_dump_request(RTM_GETROUTE, sizeof(struct rtmsg), RTA_OIF, ifindex),
		"route/route", routes);
}

/* The kernel marks a dump as interrupted if anything came or went between its datagrams. */
static int dump_until_consistent(struct host *host,
				 int (*dump)(struct nl_sock *, uint32_t, struct nl_cache **),
				 uint32_t ifindex, struct nl_cache **cache)
{
	struct nl_sock *socket;
	int err = rtnl_get_socket(host, &socket), code = -NLE_DUMP_INTR;

	if (err)
		return err;
	for (int i = 0; i < DUMPS_MAX && code == -NLE_DUMP_INTR; i++)
		code = dump(socket, ifindex, cache);
	if (code == -NLE_DUMP_INTR)
		return diag_fail_as(
			host->diag, -EAGAIN, ERROR_DUMP_INTERRUPTED,
			"the network interfaces changed during each of %d attempts to list them; try again",
			DUMPS_MAX);
	return code ? diag_result(rtnl_fail(host, code)) : 0;
}

int rtnl_read_links(struct host *host, struct nl_cache **links)
{
	return dump_until_consistent(host, dump_links, 0, links);
}

int rtnl_read_addresses(struct host *host, struct nl_cache **addresses)
{
	struct rtnl *rtnl = snapshot_get_cache(host, &rtnl_kind);
	int err = 0;

	if (!rtnl)
		return -ENOMEM;
	if (!rtnl->addresses || rtnl->netns != host->netns)
		err = dump_until_consistent(host, dump_addresses, 0, &rtnl->addresses);
	*addresses = rtnl->addresses;
	return err;
}

int rtnl_read_neighbours(struct host *host, uint32_t ifindex, struct nl_cache **neighbours)
{
	return dump_until_consistent(host, dump_neighbours, ifindex, neighbours);
}

int rtnl_read_routes(struct host *host, uint32_t ifindex, struct nl_cache **routes)
{
	return dump_until_consistent(host, dump_routes, ifindex, routes);
}
