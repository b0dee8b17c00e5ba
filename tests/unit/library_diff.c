// SPDX-License-Identifier: MIT
#include <errno.h>
#include <rdmatool/rdmatool.h>
#include <stdlib.h>
#include <unistd.h>

#include "check.h"

/* A built capture of a host with no devices. */
static void write_capture(char *path)
{
	FILE *file = fdopen(mkstemp(path), "w");

	CHECK(file);
	fprintf(file,
		"{\"rdmatool-capture\":1,\"byte-order\":\"%s\",\"time\":\"2020-01-01T00:00:00.000Z\"}\n"
		"{\"fact\":\"devices\"}\n{\"end\":1}\n",
		__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__ ? "big" : "little");
	fclose(file);
}

static int count_new_qps(struct rdmatool_row *row, void *total)
{
	uint64_t before = 1, after = 0;

	CHECK_INT(rdmatool_number(row, "before", &before), 0);
	CHECK_INT(rdmatool_number(row, "after", &after), 0);
	CHECK_INT(before, 0);
	*(uint64_t *)total += after;
	return 0;
}

static int count_row(struct rdmatool_row *row, void *total)
{
	++*(uint64_t *)total;
	return 0;
}

/* @path is a template for mkstemp(). */
static void check_diff_from(char *path)
{
	const char *const filters[] = { "old", path, "kind", "qp", nullptr };
	uint64_t added = 0, listed = 0;
	struct rdmatool *handle;

	write_capture(path);
	CHECK_INT(rdmatool_open(&handle, "tests/data/demo.capture"), 0);
	CHECK_INT(rdmatool_list(handle, "qp", nullptr, 0, count_row, &listed), 0);
	CHECK_INT(rdmatool_list(handle, "diff", filters, 0, count_new_qps, &added), 0);
	CHECK(listed > 0);
	CHECK_INT(added, listed);
	CHECK_INT(rdmatool_list(handle, "diff", nullptr, 0, count_row, &listed), -EINVAL);
	rdmatool_close(handle);
	unlink(path);
}

static void the_library_accepts_the_earlier_capture_among_the_filters(void)
{
	check_diff_from((char[]){ "/tmp/rdmatool-diff-XXXXXX" });
}

static void a_comma_is_part_of_the_path(void)
{
	check_diff_from((char[]){ "/tmp/rdmatool-diff-a,b-XXXXXX" });
}

static void a_comma_that_is_escaped_as_in_a_filter_names_the_same_file(void)
{
	char path[] = "/tmp/rdmatool-diff-a,b-XXXXXX", escaped[64];
	const char *const filters[] = { "old", escaped, nullptr };
	struct rdmatool *handle;
	uint64_t listed = 0;

	write_capture(path);
	snprintf(escaped, sizeof(escaped), "/tmp/rdmatool-diff-a\\%s", strchr(path, ','));
	CHECK_INT(rdmatool_open(&handle, "tests/data/demo.capture"), 0);
	CHECK_INT(rdmatool_list(handle, "diff", filters, 0, count_row, &listed), 0);
	CHECK(listed > 0);
	rdmatool_close(handle);
	unlink(path);
}

int main(void)
{
	RUN(the_library_accepts_the_earlier_capture_among_the_filters);
	RUN(a_comma_is_part_of_the_path);
	RUN(a_comma_that_is_escaped_as_in_a_filter_names_the_same_file);
}
