// SPDX-License-Identifier: MIT
/* A program written for librdmatool 1.1. It uses what that version added, and is never edited. */
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>

#include <rdmatool/rdmatool.h>

static int print_connection(struct rdmatool_row *row, void *unused)
{
	const char *host, *peer, *verdict;
	uint64_t lqpn;

	(void)unused;
	if (rdmatool_text(row, "host", &host) || rdmatool_number(row, "lqpn", &lqpn) ||
	    rdmatool_text(row, "peer-ip", &peer) || rdmatool_text(row, "verdict", &verdict))
		return -EIO;
	printf("%s %" PRIu64 " to %s: %s\n", host, lqpn, peer, verdict);
	return 0;
}

int main(int argc, char **argv)
{
	const char *paths[] = { argv[argc - 1], NULL };
	const char *filters[] = { "dev", "mlx5_0", NULL };
	struct rdmatool *handle;

	if (rdmatool_open_captures(&handle, paths)) {
		fprintf(stderr, "%s\n", rdmatool_error(handle));
		rdmatool_close(handle);
		return 1;
	}
	printf("listed: %d\n", rdmatool_list(handle, "conn", filters, 0, print_connection, NULL));
	rdmatool_close(handle);
	return 0;
}
