// SPDX-License-Identifier: MIT
/* library CAPTURE OBJECT FIELD [FILTER]...: prints that field of each row, and how it ended. */
#include <errno.h>
#include <stdio.h>
#include <string.h>

#include <rdmatool/rdmatool.h>

/* As a caller does that knows the counters of many drivers. */
static int try_many(struct rdmatool_row *row, void *prefix)
{
	for (int i = 0; i < 1000; i++) {
		const char *text;
		char name[64];
		int err;

		snprintf(name, sizeof(name), "%s%d", (const char *)prefix, i);
		err = rdmatool_text(row, name, &text);
		if (err != -ENODATA)
			return err;
	}
	puts("none");
	return 0;
}

static int print_field(struct rdmatool_row *row, void *field)
{
	const char *text;
	int err = rdmatool_text(row, field, &text);

	if (!err)
		puts(text);
	return err;
}

int main(int argc, char **argv)
{
	struct rdmatool *handle;
	int result;

	if (argc < 4)
		return 2;
	if (argv[1][strlen(argv[1]) - 1] == '/')
		result = rdmatool_open_captures(&handle, (const char *[]){ argv[1], NULL });
	else
		result = rdmatool_open(&handle, argv[1]);
	if (!result)
		result =
			rdmatool_list(handle, argv[2], (const char *const *)argv + 4, 0,
				      strcmp(argv[3], "absent_") ? print_field : try_many, argv[3]);
	printf("%d [%s]\n", result, rdmatool_error(handle));
	rdmatool_close(handle);
	return 0;
}
