// SPDX-License-Identifier: MIT
#include "analysis/majority.h"

#include "base/util.h"
#include "check.h"

static size_t comparison_count;

static int compare_numbers(const void *first, const void *second)
{
	comparison_count++;
	return COMPARE(*(const int *)first, *(const int *)second);
}

static void check_majority(int *numbers, size_t count, int expected, size_t expected_count,
			   bool expected_tie)
{
	struct majority majority = majority_find(POPULATION(numbers, count, compare_numbers));

	CHECK_INT(*(const int *)majority.item, expected);
	CHECK_INT(majority.count, expected_count);
	CHECK_INT(majority.tied, expected_tie);
}

static void the_most_common_value_wins_whatever_its_rank(void)
{
	check_majority((int[]){ 9, 1, 5, 1 }, 4, 1, 2, false);
	check_majority((int[]){ 1, 2, 3, 3 }, 4, 3, 2, false);
	check_majority((int[]){ 7 }, 1, 7, 1, false);
}

static void a_tie_is_reported_and_the_best_value_wins_it(void)
{
	check_majority((int[]){ 2, 1 }, 2, 2, 1, true);
	check_majority((int[]){ 5, 9, 1, 5, 1 }, 5, 5, 2, true);
}

static void no_items_have_no_majority(void)
{
	CHECK(!majority_find(POPULATION((int *)nullptr, 0, compare_numbers)).item);
}

static void counting_every_value_needs_n_log_n_comparisons(void)
{
	static int numbers[4096];
	struct population population = POPULATION(numbers, ARRAY_SIZE(numbers), compare_numbers);

	for (size_t i = 0; i < ARRAY_SIZE(numbers); i++)
		numbers[i] = (int)(i * 7 % 1024);
	comparison_count = 0;
	CHECK_INT(majority_find(population).count, 4);
	for (size_t i = 0; i < ARRAY_SIZE(numbers); i++)
		CHECK_INT(majority_count_equal(population, &numbers[i]), 4);
	CHECK_INT(majority_count_equal(population, &(int){ 5000 }), 0);
	CHECK(comparison_count < 4 * 13 * ARRAY_SIZE(numbers));
}

int main(void)
{
	RUN(the_most_common_value_wins_whatever_its_rank);
	RUN(a_tie_is_reported_and_the_best_value_wins_it);
	RUN(no_items_have_no_majority);
	RUN(counting_every_value_needs_n_log_n_comparisons);
}
