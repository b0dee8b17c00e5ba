// SPDX-License-Identifier: MIT
/*
 * sent ARGUMENT...: rdmatool, but each request that changes something is also printed, in hex: its
 * type, then each of its attributes.
 */
#include <libmnl/libmnl.h>
#include <stdio.h>
#include <sys/socket.h>

#include "cli/cli.h"

static void print_hex(const void *bytes, size_t length)
{
	for (size_t i = 0; i < length; i++)
		printf("%02x", ((const unsigned char *)bytes)[i]);
}

/* Overrides the C library's. */
ssize_t send(int fd, const void *buf, size_t n, int flags)
{
	const struct nlmsghdr *request = buf;
	const struct nlattr *attr;

	if (request->nlmsg_flags & NLM_F_ACK) {
		print_hex(&request->nlmsg_type, sizeof(request->nlmsg_type));
		mnl_attr_for_each(attr, request, 0) {
			putchar(' ');
			print_hex(attr, MNL_ALIGN(attr->nla_len));
		}
		putchar('\n');
	}
	return sendto(fd, buf, n, flags, nullptr, 0);
}

int main(int argc, char **argv)
{
	struct session session;
	enum status status;

	if (session_open(&session, log_diagnostic, nullptr))
		return STATUS_FAILED;
	status = invocation_run(&session, nullptr, (const char *const *)argv + 1, (size_t)argc - 1);
	session_close(&session);
	return (int)status;
}
