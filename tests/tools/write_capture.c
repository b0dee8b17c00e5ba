// SPDX-License-Identifier: MIT
/* write_capture PATH WINDOW_MS: writes a capture with --query through the library. */
#include <stdio.h>
#include <stdlib.h>

#include "rdmatool/rdmatool.h"

static int print_link(struct rdmatool_row *row, void *data)
{
	const char *link;
	int err = rdmatool_text(row, "link", &link);

	if (!err)
		puts(link);
	return err;
}

int main(int argc, char **argv)
{
	struct rdmatool *handle;

	if (argc != 3)
		return 2;

	int result = rdmatool_open(&handle, nullptr);
	result = result ?: rdmatool_set_window(handle, (unsigned int)strtoul(argv[2], nullptr, 10));
	result = result ?: rdmatool_write_capture(handle, argv[1], RDMATOOL_CAPTURE_QUERY);
	/* The handle must still read the live host. */
	result = result ?: rdmatool_list(handle, "link", nullptr, 0, print_link, nullptr);
	if (result)
		fprintf(stderr, "%s\n", rdmatool_error(handle));
	rdmatool_close(handle);
	return result != 0;
}
