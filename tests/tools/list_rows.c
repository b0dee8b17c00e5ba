// SPDX-License-Identifier: MIT
/* list_rows CAPTURE OBJECT: reads every row's device through the library, and prints the row count.
 */
#include <err.h>
#include <rdmatool/rdmatool.h>
#include <stdio.h>

static int count_row(struct rdmatool_row *row, void *row_count)
{
	const char *device;

	(void)rdmatool_text(row, "ifname", &device);
	++*(unsigned long *)row_count;
	return 0;
}

int main(int argc, char **argv)
{
	unsigned long row_count = 0;
	struct rdmatool *handle;

	if (argc != 3)
		errx(2, "usage: list_rows CAPTURE OBJECT");
	if (rdmatool_open(&handle, argv[1]) < 0 ||
	    rdmatool_list(handle, argv[2], nullptr, 0, count_row, &row_count) < 0)
		errx(1, "%s", rdmatool_error(handle));
	rdmatool_close(handle);
	printf("%lu\n", row_count);
	return 0;
}
