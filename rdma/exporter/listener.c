// SPDX-License-Identifier: MIT
/* Opens the exporter's listening socket. */
#include <netinet/in.h>
#include <sys/socket.h>

#include "base/cleanup.h"
#include "exporter/exporter.h"
#include "model/address.h"

union endpoint {
	struct sockaddr any;
	struct sockaddr_in ipv4;
	struct sockaddr_in6 ipv6;
};

static socklen_t build_endpoint(union endpoint *endpoint, const struct address *address)
{
	if (address->ipv4) {
		endpoint->ipv4 = (struct sockaddr_in){ .sin_family = AF_INET,
						       .sin_port = htons(address->port) };
		memcpy(&endpoint->ipv4.sin_addr, address->bytes + 12, 4);
		return sizeof(endpoint->ipv4);
	}
	endpoint->ipv6 =
		(struct sockaddr_in6){ .sin6_family = AF_INET6, .sin6_port = htons(address->port) };
	memcpy(&endpoint->ipv6.sin6_addr, address->bytes, 16);
	return sizeof(endpoint->ipv6);
}

void listener_get_wildcard_address(struct address *address)
{
	AUTO_CLOSE int fd = socket(AF_INET6, SOCK_STREAM | SOCK_CLOEXEC, 0);

	address_parse(address, fd < 0 ? "0.0.0.0" : "::");
}

int listener_open(struct address *address, struct diag *diag)
{
	union endpoint endpoint;
	socklen_t length = build_endpoint(&endpoint, address);
	AUTO_CLOSE int fd =
		socket(endpoint.any.sa_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
	CLEANUP(buf_free) struct buf name = {};
	int on = 1, off = 0, err;

	if (fd >= 0 && !setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &on, sizeof(on)) &&
	    (address->ipv4 || !setsockopt(fd, IPPROTO_IPV6, IPV6_V6ONLY, &off, sizeof(off))) &&
	    !bind(fd, &endpoint.any, length) && !listen(fd, SOMAXCONN) &&
	    !getsockname(fd, &endpoint.any, &length)) {
		address->port =
			ntohs(address->ipv4 ? endpoint.ipv4.sin_port : endpoint.ipv6.sin6_port);
		return MOVE(fd, -1);
	}
	err = -errno;
	address_format(&name, address, STYLE_PLAIN);
	diag_set(diag, false, "cannot listen on %s: %s; choose another with --listen",
		 buf_get_string(&name), strerror(-err));
	return diag_result(err);
}
