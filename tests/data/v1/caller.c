// SPDX-License-Identifier: MIT
/* A program written for librdmatool 1.0. It uses all of the header, and is never edited. */
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>

#include <rdmatool/rdmatool.h>

static int print_qp(struct rdmatool_row *row, void *left)
{
	const char *link, *state;
	uint64_t lqpn, other;

	if (rdmatool_text(row, "link", &link) || rdmatool_text(row, "state", &state) ||
	    rdmatool_number(row, "lqpn", &lqpn))
		return -EIO;
	printf("%s %" PRIu64 " %s; has a peer: %d; link is text: %d\n", link, lqpn, state,
	       rdmatool_number(row, "rqpn", &other) != -ENODATA,
	       rdmatool_number(row, "link", &other) == -EDOM);
	return !--*(int *)left;
}

int main(int argc, char **argv)
{
	const char *filters[] = { "dev", "rxe0", "type", "^GSI", NULL };
	unsigned int flags = RDMATOOL_DRIVER_DETAILS | RDMATOOL_DECODE;
	rdmatool_row_fn *visit = print_qp;
	struct rdmatool *handle;
	int left = 7;

	if (rdmatool_open(&handle, argv[argc - 1])) {
		fprintf(stderr, "%s\n", rdmatool_error(handle));
		rdmatool_close(handle);
		return 1;
	}
	printf("constants: %u %d\n", flags, RDMATOOL_INCOMPLETE);
	printf("listed: %d\n", rdmatool_list(handle, "qp", filters, flags, visit, &left));
	printf("refused: %d\n", rdmatool_list(handle, "?", NULL, 0, visit, &left) == -EINVAL);
	rdmatool_close(handle);
	return 0;
}
