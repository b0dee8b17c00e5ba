// SPDX-License-Identifier: MIT
#include "analysis/counters.h"
#include "check.h"

static void errors_exclude_flushes(void)
{
	CHECK_INT(error_count_update(&(struct error_count){}, 1000001, 1000000), 1);
	CHECK_INT(error_count_update(&(struct error_count){}, 5, 9), 0);
}

static void errors_do_not_decrease_when_flushes_are_read_later(void)
{
	struct error_count count = {};

	CHECK_INT(error_count_update(&count, 1100, 100), 1000);
	CHECK_INT(error_count_update(&count, 1200, 203), 1000);
	CHECK_INT(error_count_update(&count, 1300, 300), 1000);
	CHECK_INT(error_count_update(&count, 1301, 300), 1001);
}

static void errors_restart_after_a_reset(void)
{
	struct error_count count = {};

	CHECK_INT(error_count_update(&count, 1100, 100), 1000);
	CHECK_INT(error_count_update(&count, 202, 200), 2);
	CHECK_INT(error_count_update(&count, 203, 202), 2);
}

int main(void)
{
	RUN(errors_exclude_flushes);
	RUN(errors_do_not_decrease_when_flushes_are_read_later);
	RUN(errors_restart_after_a_reset);
}
