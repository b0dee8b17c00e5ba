/* Checks and seeded random numbers for unit tests. A failed check ends the program. */
#ifndef TESTS_CHECK_H
#define TESTS_CHECK_H

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char *check_test = "main";
static unsigned int check_count;
static uint64_t check_state = 1;

#define FAIL(...)                                                                               \
	do {                                                                                    \
		printf("not ok %u %s\n# %s:%d: ", check_count, check_test, __FILE__, __LINE__); \
		printf(__VA_ARGS__);                                                            \
		putchar('\n');                                                                  \
		exit(1);                                                                        \
	} while (0)

#define CHECK(condition)                                 \
	do {                                             \
		if (!(condition))                        \
			FAIL("%s is false", #condition); \
	} while (0)

#define CHECK_INT(actual, expected)                                                      \
	do {                                                                             \
		intmax_t actual_ = (intmax_t)(actual), expected_ = (intmax_t)(expected); \
		if (actual_ != expected_)                                                \
			FAIL("%s is %jd, expected %jd", #actual, actual_, expected_);    \
	} while (0)

#define CHECK_STR(actual, expected)                                                              \
	do {                                                                                     \
		const char *actual_ = (actual), *expected_ = (expected);                         \
		if (!actual_ || strcmp(actual_, expected_))                                      \
			FAIL("%s is '%s', expected '%s'", #actual, actual_ ? actual_ : "(null)", \
			     expected_);                                                         \
	} while (0)

/* Runs one test function, from the seed in $SEED or a fixed one, and reports it by name. */
#define RUN(test) check_run(#test, test)

/* For a test that needs an I/O worker, whose clone(CLONE_VM) qemu-user refuses. */
#define RUN_NATIVELY(test)                                                                      \
	(getenv("EMULATED") ? (void)printf("ok %u %s # skip qemu-user cannot start a worker\n", \
					   ++check_count, #test) :                              \
			      RUN(test))

static inline void check_run(const char *name, void (*test)(void))
{
	const char *seed = getenv("SEED");

	check_state = seed ? strtoull(seed, nullptr, 0) : 1;
	check_test = name;
	check_count++;
	test();
	printf("ok %u %s\n", check_count, name);
	fflush(stdout);
}

/* SplitMix64. */
static inline uint64_t random_u64(void)
{
	uint64_t bits = check_state += 0x9e3779b97f4a7c15;

	bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
	bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
	return bits ^ bits >> 31;
}

static inline uint64_t random_below(uint64_t limit)
{
	return random_u64() % limit;
}

#endif
