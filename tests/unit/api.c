// SPDX-License-Identifier: MIT
/* The public functions, on the built adapter of tests/data/adapter.txt. */
#include <errno.h>
#include <unistd.h>

#include "check.h"
#include "rdmatool/rdmatool.h"

#define FILTERS(...) ((const char *const[]){ __VA_ARGS__, nullptr })

static struct rdmatool *handle;

/* @more holds statements for mkcapture. */
static void open_adapter(const char *more)
{
	char command[256], path[64];
	FILE *capture;

	snprintf(
		command, sizeof(command),
		"{ cat tests/data/adapter.txt; printf '%s'; } | \"${BUILD:-build}\"/tests/tools/mkcapture",
		more);
	capture = popen(command, "r");
	CHECK(capture);
	snprintf(path, sizeof(path), "/dev/fd/%d", fileno(capture));
	rdmatool_close(handle);
	CHECK_INT(rdmatool_open(&handle, path), 0);
	CHECK_INT(pclose(capture), 0);
}

static int count_row(struct rdmatool_row *row, void *count)
{
	++*(int *)count;
	return 0;
}

/* The number of rows, or the error. */
static int count(const char *object, const char *const *filters, unsigned int flags)
{
	int rows = 0, result = rdmatool_list(handle, object, filters, flags, count_row, &rows);

	return result < 0 ? result : rows;
}

static void on_one_row(const char *object, const char *const *filters, unsigned int flags,
		       rdmatool_row_fn *check)
{
	CHECK_INT(count(object, filters, flags), 1);
	CHECK_INT(rdmatool_list(handle, object, filters, flags, check, nullptr), 0);
}

static const char *get_text(struct rdmatool_row *row, const char *field)
{
	const char *text;

	return rdmatool_text(row, field, &text) ? nullptr : text;
}

static uint64_t get_number(struct rdmatool_row *row, const char *field)
{
	uint64_t number = 0;

	CHECK_INT(rdmatool_number(row, field, &number), 0);
	return number;
}

static void filters_are_those_of_the_program(void)
{
	open_adapter("");
	CHECK_INT(count("qp", nullptr, 0), 6);
	CHECK_INT(count("qp", FILTERS("type", "rc", "state", "^ERR"), 0), 2);
	CHECK_INT(count("qp", FILTERS("lqpn", "9999"), 0), 0);
	CHECK_INT(count("fields", FILTERS("object", "qp", "name", "lqpn"), 0), 1);
}

static void a_flag_brings_in_the_drivers_own_qps(void)
{
	CHECK_INT(count("qp", nullptr, RDMATOOL_DRIVER_DETAILS), 9);
}

static void a_bad_request_names_its_cause(void)
{
	CHECK_INT(count("qps", nullptr, 0), -EINVAL);
	CHECK_STR(rdmatool_error(handle), "'qps' is not an object; did you mean 'qp'?");
	CHECK_INT(count("qp", FILTERS("state", "RTSS"), 0), -EINVAL);
	CHECK(strstr(rdmatool_error(handle), "RTSS"));
	CHECK_INT(count("qp", FILTERS("state"), 0), -EINVAL);
	CHECK_INT(count("qp", FILTERS("dev", "absent"), 0), -ENODEV);
	CHECK_INT(count("qp", nullptr, 1U << 31), -EINVAL);
	CHECK_INT(count("monitor", nullptr, 0), -EINVAL);
	CHECK_INT(count("qp", nullptr, 0), 6);
}

static int check_qp(struct rdmatool_row *row, void *data)
{
	const char *link = get_text(row, "link");
	uint64_t number;

	CHECK_INT(get_number(row, "state"), 6);
	CHECK_STR(get_text(row, "state"), "ERR");
	CHECK_INT(get_number(row, "ifindex"), 0);
	CHECK_INT(get_number(row, "drv_address"), 0x123456789abc);
	CHECK_STR(get_text(row, "drv_credit"), "-5");
	CHECK_STR(get_text(row, "comm"), "=a,\"b\" \x1b\n\xe2\x82");
	CHECK_INT(rdmatool_number(row, "drv_credit", &number), -EDOM);
	CHECK_INT(rdmatool_number(row, "comm", &number), -EDOM);
	CHECK_INT(rdmatool_number(row, "subtype", &number), -ENODATA);
	CHECK_INT(rdmatool_number(row, "drv_other", &number), -ENODATA);
	CHECK_INT(rdmatool_number(row, "lqpm", &number), -EINVAL);
	CHECK(strstr(rdmatool_error(handle), "did you mean 'lqpn'?"));
	CHECK_STR(link, "mlx5_0/2");
	return 0;
}

static void fields_read_as_numbers_and_as_text_that_lasts(void)
{
	on_one_row("qp", FILTERS("lqpn", "19"), 0, check_qp);
}

static int check_decoded(struct rdmatool_row *row, void *data)
{
	CHECK_INT(get_number(row, "context.cqn"), 4);
	return 0;
}

static void a_flag_decodes_raw_dumps(void)
{
	open_adapter("fact nldev 15 1=0 69=x75766572627300\\nmsg UVERBS_DRIVER_ID=12\\n"
		     "fact nldev 20 1=0 61=4\\nmsg RES_RAW=0h0000000004%0118d\\n");
	on_one_row("cq-raw", FILTERS("cqn", "4"), RDMATOOL_DECODE, check_decoded);
}

static int give_verdict(struct rdmatool_row *row, void *verdict)
{
	int first = *(int *)verdict;

	CHECK(first);
	*(int *)verdict = 0;
	return first;
}

static void a_visitor_can_stop_or_fail_the_listing(void)
{
	CHECK_INT(rdmatool_list(handle, "qp", nullptr, 0, give_verdict, &(int){ 2 }), 0);
	CHECK_INT(rdmatool_list(handle, "qp", nullptr, 0, give_verdict, &(int){ -ENOSPC }),
		  -ENOSPC);
	CHECK_STR(rdmatool_error(handle), "the listing of qp was stopped: No space left on device");
}

static int list_within(struct rdmatool_row *row, void *inner)
{
	const char *dev = get_text(row, "dev");
	int rows = 0;

	CHECK_INT(rdmatool_list(handle, inner, nullptr, 0, count_row, &rows), !strcmp(inner, "mr"));
	CHECK(rows);
	CHECK_STR(get_text(row, "dev"), dev);
	return 0;
}

static void missing_rows_count_only_for_the_listing_that_lacks_them(void)
{
	open_adapter("fact table mr 0\\nmissing MR 7 got away\\nrows RES_MR 1 RES_MRN=0\\n");
	CHECK_INT(rdmatool_list(handle, "mr", nullptr, 0, list_within, (char[]){ "pd" }),
		  RDMATOOL_INCOMPLETE);
	CHECK_STR(rdmatool_error(handle), "MR 7 got away");
	CHECK_INT(rdmatool_list(handle, "pd", nullptr, 0, list_within, (char[]){ "mr" }), 0);
}

static void a_handle_that_failed_to_open_reports_the_error_and_lists_nothing(void)
{
	rdmatool_close(handle);
	CHECK_INT(rdmatool_open(&handle, "absent"), -ENOENT);
	CHECK_INT(count("fields", nullptr, 0), -ENOENT);
	CHECK_STR(rdmatool_error(handle),
		  "cannot open the capture absent: No such file or directory");
	rdmatool_close(handle);
	CHECK_INT(rdmatool_open(&handle, "LICENSE"), -EBADMSG);
	rdmatool_close(handle);
	rdmatool_close(nullptr);
	CHECK_STR(rdmatool_error(nullptr), "out of memory");
}

int main(void)
{
	RUN(filters_are_those_of_the_program);
	RUN(a_flag_brings_in_the_drivers_own_qps);
	RUN(a_bad_request_names_its_cause);
	RUN(fields_read_as_numbers_and_as_text_that_lasts);
	RUN(a_flag_decodes_raw_dumps);
	RUN(a_visitor_can_stop_or_fail_the_listing);
	RUN(missing_rows_count_only_for_the_listing_that_lacks_them);
	RUN(a_handle_that_failed_to_open_reports_the_error_and_lists_nothing);
}
