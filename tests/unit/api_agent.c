// SPDX-License-Identifier: MIT
/* The public functions for a monitoring agent: options, diagnostics, types, diagnosis, captures. */
#include <errno.h>
#include <unistd.h>

#include "check.h"
#include "rdmatool/rdmatool.h"

#define STRINGS(...) ((const char *const[]){ __VA_ARGS__, nullptr })
#define DEMO "tests/data/demo.capture"
#define STUCK "tests/data/stuck"
#define GPU1 "tests/data/stuck/gpu1.capture"

static struct rdmatool *handle;
static char collected[16384];

/* Opens the live host if @paths is nullptr. */
static void reopen_handle(const char *const *paths)
{
	rdmatool_close(handle);
	CHECK_INT(paths ? rdmatool_open_captures(&handle, paths) : rdmatool_open(&handle, nullptr),
		  0);
	*collected = '\0';
}

static void collect_text(const char *text)
{
	size_t length = strlen(collected);

	snprintf(collected + length, sizeof(collected) - length, "%s;", text);
}

static int collect_field(struct rdmatool_row *row, void *field)
{
	const char *text;
	int err = rdmatool_text(row, field, &text);

	if (!err)
		collect_text(text);
	return err;
}

static int stop_listing(struct rdmatool_row *row, void *data)
{
	return 1;
}

static void visit_one_row(const char *object, const char *const *filters, rdmatool_row_fn *check)
{
	*collected = '\0';
	CHECK_INT(rdmatool_list(handle, object, filters, 0, check, nullptr), 0);
	CHECK(*collected);
}

static enum rdmatool_type get_type(struct rdmatool_row *row, const char *field)
{
	enum rdmatool_type type;

	CHECK_INT(rdmatool_get_type(row, field, &type), 0);
	return type;
}

static int check_port(struct rdmatool_row *row, void *data)
{
	int64_t integer;
	double real;

	CHECK_INT(get_type(row, "speed"), RDMATOOL_TYPE_REAL);
	CHECK_INT(get_type(row, "state"), RDMATOOL_TYPE_NAMED);
	CHECK_INT(get_type(row, "port"), RDMATOOL_TYPE_UNSIGNED);
	CHECK_INT(get_type(row, "netdev"), RDMATOOL_TYPE_TEXT);
	CHECK_INT(get_type(row, "addr"), RDMATOOL_TYPE_LIST);
	CHECK(!rdmatool_get_real(row, "speed", &real) && real == 400);
	CHECK(!rdmatool_get_real(row, "mtu", &real) && real == 9000);
	CHECK(!rdmatool_get_signed(row, "mtu", &integer) && integer == 9000);
	CHECK_INT(rdmatool_get_signed(row, "speed", &integer), -EDOM);
	CHECK_INT(rdmatool_get_real(row, "netdev", &real), -EDOM);
	CHECK_INT(rdmatool_get_real(row, "lid", &real), -ENODATA);
	CHECK_INT(rdmatool_visit_items(row, "mtu", stop_listing, nullptr), -EDOM);
	CHECK_INT(rdmatool_visit_items(row, "addrs", stop_listing, nullptr), 0);
	CHECK_INT(rdmatool_visit_items(row, "addrs", collect_field, (char[]){ "key" }), -ENODATA);
	CHECK_INT(rdmatool_visit_items(row, "addrs", collect_field, (char[]){ "mtu" }), -EINVAL);
	CHECK_STR(rdmatool_error(handle),
		  "an item has the fields 'key' and 'value', and not 'mtu'");
	return rdmatool_visit_items(row, "addrs", collect_field, (char[]){ "value" });
}

static void reals_and_lists_have_their_getters(void)
{
	reopen_handle(STRINGS("tests/data/hosts/h100-roce-healthy.capture"));
	visit_one_row("port", STRINGS("link", "mlx5_0/1"), check_port);
	CHECK_STR(collected, "198.18.1.1/24;fe80::ff:fe00:1/64;");
}

static int check_decrease(struct rdmatool_row *row, void *data)
{
	uint64_t number, before, after;
	int64_t change;
	double real;

	CHECK(!rdmatool_number(row, "before", &before) && !rdmatool_number(row, "after", &after));
	CHECK_INT(get_type(row, "change"), RDMATOOL_TYPE_SIGNED);
	CHECK_INT(rdmatool_get_signed(row, "change", &change), 0);
	CHECK(change == (int64_t)after - (int64_t)before);
	CHECK(!rdmatool_get_real(row, "change", &real) && real == (double)change);
	CHECK_INT(rdmatool_number(row, "change", &number), change < 0 ? -EDOM : 0);
	if (change < 0)
		collect_text("decrease");
	return 0;
}

static void a_negative_change_is_signed(void)
{
	reopen_handle(STRINGS(DEMO));
	visit_one_row("diff", STRINGS("old", GPU1, "kind", "qp"), check_decrease);
}

static int collect_lqpn_of_evidence(struct rdmatool_row *item, void *data)
{
	const char *key;

	CHECK_INT(rdmatool_text(item, "key", &key), 0);
	if (!strcmp(key, "values"))
		return rdmatool_visit_items(item, "value", collect_lqpn_of_evidence, nullptr);
	if (strcmp(key, "lqpn") != 0)
		return 0;
	CHECK_INT(get_type(item, "value"), RDMATOOL_TYPE_UNSIGNED);
	return collect_field(item, (char[]){ "value" });
}

static int visit_observation(struct rdmatool_row *item, void *data)
{
	CHECK_INT(get_type(item, "value"), RDMATOOL_TYPE_MAP);
	return rdmatool_visit_items(item, "value", collect_lqpn_of_evidence, nullptr);
}

static int visit_evidence(struct rdmatool_row *row, void *data)
{
	return rdmatool_visit_items(row, "evidence", visit_observation, nullptr);
}

static void diagnose_reads_the_handles_captures_and_gives_nested_evidence(void)
{
	enum rdmatool_outcome outcome;

	reopen_handle(STRINGS(STUCK));
	CHECK_INT(rdmatool_diagnose(handle, nullptr, nullptr, visit_evidence, nullptr, &outcome),
		  0);
	CHECK_INT(outcome, RDMATOOL_OUTCOME_FAULT);
	CHECK(strstr(collected, "17;"));
	CHECK_INT(rdmatool_diagnose(handle, nullptr, STRINGS("rank", "0"), nullptr, nullptr,
				    &outcome),
		  0);
	CHECK_INT(outcome, RDMATOOL_OUTCOME_FAULT);
	CHECK_INT(
		rdmatool_diagnose(handle, STRINGS(DEMO), nullptr, stop_listing, nullptr, &outcome),
		-EINVAL);
	CHECK_INT(outcome, RDMATOOL_OUTCOME_INCONCLUSIVE);
}

static void explain_reads_logs_and_joins_the_handles_captures(void)
{
	const char *const *log = STRINGS("tests/data/stuck.log");

	reopen_handle(nullptr);
	CHECK_INT(rdmatool_explain(handle, log, nullptr, collect_field, (char[]){ "status" }), 0);
	CHECK_INT(rdmatool_explain(handle, log, STRINGS("host", "gpu9"), nullptr, nullptr), 0);
	CHECK_STR(collected, "RETRY_EXC_ERR;");
	CHECK_INT(rdmatool_explain(handle, nullptr, nullptr, stop_listing, nullptr), -EINVAL);
	reopen_handle(STRINGS(STUCK));
	CHECK_INT(rdmatool_explain(handle, log, nullptr, collect_field, (char[]){ "process-name" }),
		  0);
	CHECK_STR(collected, "ib_write_bw;");
}

static void count_diagnostic(enum rdmatool_severity severity, const char *message, void *counts)
{
	((int *)counts)[severity]++;
	collect_text(message);
}

static void the_handler_gets_every_diagnostic(void)
{
	int counts[2] = {};

	reopen_handle(STRINGS(DEMO, "LICENSE", "Makefile"));
	rdmatool_set_diagnostic_handler(handle, count_diagnostic, counts);
	CHECK_INT(rdmatool_list(handle, "qp", STRINGS("drv_absent", "1"), 0, stop_listing, nullptr),
		  RDMATOOL_INCOMPLETE);
	CHECK_INT(counts[RDMATOOL_SEVERITY_INCOMPLETE], 2);
	CHECK_INT(counts[RDMATOOL_SEVERITY_WARNING], 1);
	CHECK(strstr(collected, "LICENSE") && strstr(collected, "Makefile") &&
	      strstr(collected, "drv_absent"));
	rdmatool_set_diagnostic_handler(handle, nullptr, nullptr);
	CHECK_INT(rdmatool_list(handle, "dev", STRINGS("ifindex", "99"), 0, stop_listing, nullptr),
		  RDMATOOL_INCOMPLETE);
	CHECK_INT(counts[RDMATOOL_SEVERITY_INCOMPLETE], 2);
}

static int set_netns_in_visitor(struct rdmatool_row *row, void *data)
{
	return rdmatool_set_netns(handle, "blue");
}

static void options_are_checked(void)
{
	reopen_handle(STRINGS(DEMO));
	CHECK_INT(rdmatool_set_timeout(handle, 0), 0);
	CHECK_INT(rdmatool_set_window(handle, 500), -EINVAL);
	CHECK_INT(rdmatool_set_netns(handle, ""), -EINVAL);
	CHECK_INT(rdmatool_list(handle, "dev", nullptr, 0, set_netns_in_visitor, nullptr), -EBUSY);
	CHECK(strstr(rdmatool_error(handle),
		     "rdmatool_set_netns() cannot be called from a visitor"));
	CHECK_INT(rdmatool_set_netns(handle, "blue"), 0);
	CHECK_INT(rdmatool_list(handle, "dev", nullptr, 0, stop_listing, nullptr), -ENODATA);
	CHECK_INT(rdmatool_set_netns(handle, RDMATOOL_ALL_NETNS), 0);
	CHECK_INT(rdmatool_list(handle, "dev", nullptr, 0, stop_listing, nullptr), 0);
	CHECK(strstr(rdmatool_error(handle), "the capture has one network namespace"));
	CHECK_INT(rdmatool_set_netns(handle, nullptr), 0);
	CHECK_INT(rdmatool_list(handle, "dev", nullptr, 0, stop_listing, nullptr), 0);
	CHECK_STR(rdmatool_error(handle), "");
}

static void events_need_a_live_host_in_the_callers_namespace(void)
{
	int fd = 0;

	reopen_handle(STRINGS(DEMO));
	CHECK_INT(rdmatool_open_events(handle, nullptr, &fd), -EINVAL);
	CHECK_INT(fd, -1);
	reopen_handle(nullptr);
	CHECK_INT(rdmatool_read_events(handle, nullptr, nullptr), -EINVAL);
	CHECK_INT(rdmatool_open_events(handle, STRINGS("absent", "1"), &fd), -EINVAL);
	CHECK_INT(rdmatool_set_netns(handle, "blue"), 0);
	CHECK_INT(rdmatool_open_events(handle, nullptr, &fd), -EINVAL);
	CHECK(strstr(rdmatool_error(handle), "only in the caller's network namespace"));
	CHECK_INT(rdmatool_list(handle, "monitor", nullptr, 0, stop_listing, nullptr), -EINVAL);
}

static void a_capture_is_written_only_as_a_redacted_copy(void)
{
	char path[] = "/tmp/rdmatool-api-XXXXXX";
	int fd = mkstemp(path);

	CHECK(fd >= 0 && !close(fd));
	reopen_handle(STRINGS(GPU1));
	CHECK_INT(rdmatool_write_capture(handle, path, 0), -EINVAL);
	CHECK_INT(rdmatool_write_capture(handle, "", RDMATOOL_CAPTURE_REDACT), -EINVAL);
	CHECK_INT(rdmatool_write_capture(handle, path, RDMATOOL_CAPTURE_REDACT | RDMATOOL_DECODE),
		  -EINVAL);
	CHECK_INT(rdmatool_write_capture(handle, path, RDMATOOL_CAPTURE_REDACT), 0);
	reopen_handle(STRINGS(path));
	CHECK_INT(unlink(path), 0);
	CHECK_INT(rdmatool_list(handle, "qp", STRINGS("state", "ERR"), 0, collect_field,
				(char[]){ "lqpn" }),
		  0);
	CHECK_STR(collected, "21;");
	CHECK_INT(rdmatool_list(handle, "dev", nullptr, 0, collect_field, (char[]){ "host" }), 0);
	CHECK(!strstr(collected, "gpu1"));
}

int main(void)
{
	RUN(reals_and_lists_have_their_getters);
	RUN(a_negative_change_is_signed);
	RUN(diagnose_reads_the_handles_captures_and_gives_nested_evidence);
	RUN(explain_reads_logs_and_joins_the_handles_captures);
	RUN(the_handler_gets_every_diagnostic);
	RUN(options_are_checked);
	RUN(events_need_a_live_host_in_the_callers_namespace);
	RUN(a_capture_is_written_only_as_a_redacted_copy);
	rdmatool_close(handle);
}
