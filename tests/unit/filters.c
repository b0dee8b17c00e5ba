// SPDX-License-Identifier: MIT
/* Seeded properties of the syntax of filters. */
#include <fnmatch.h>

#include "check.h"
#include "model/address.h"
#include "model/filter.h"

#define ROUNDS 20000

static const struct name states[] = { { 0, "RESET" }, { 3, "RTS" }, { 6, "ERR" }, { 0 } };
static struct diag diag;

/* 1 or 0, or -1 if the filter is refused. */
static int apply_filter(struct field field, const char *text, struct value value)
{
	static struct row row;
	struct filter filter = { .field = &field };
	struct arena arena = {};
	int result = -1;

	field.name = "field";
	row.fields = &field;
	row.count = 1;
	row_put(&row, "field", value);
	if (!filter_parse(&filter, text, &arena, &diag))
		result = filter_passes(&filter, &row);
	row.fields = nullptr;
	arena_free(&arena);
	return result;
}

static int number_passes(const char *text, uint64_t number)
{
	return apply_filter((struct field){ .type = NUMBER }, text, value_from_number(number));
}

static int text_passes(const char *pattern, const char *text)
{
	return apply_filter((struct field){ .type = TEXT }, pattern, value_from_text(text));
}

static int address_passes(const char *pattern, const char *text)
{
	struct address address;

	CHECK(address_parse(&address, text));
	return apply_filter((struct field){ .type = ADDRESS }, pattern,
			    (struct value){ .type = ADDRESS, .address = &address });
}

/* Of every size, and often close to the limits of 32 and 64 bits. */
static uint64_t random_number(void)
{
	uint64_t edges[] = { 0, UINT32_MAX, UINT64_MAX - 2, random_u64() >> random_below(64) };

	return edges[random_below(ARRAY_SIZE(edges))] + random_below(3);
}

static void add_number(struct buf *text, uint64_t number)
{
	buf_printf(text, random_below(2) ? "%" PRIu64 : "0x%" PRIx64, number);
}

static void lists_of_ranges_match_exactly_their_numbers(void)
{
	struct buf text = {};

	for (int round = 0; round < ROUNDS; round++) {
		bool negated = random_below(2), inside = false;
		uint64_t number = random_number();

		text.length = 0;
		buf_add_string(&text, negated ? "^" : "");
		for (uint64_t terms = 1 + random_below(4); terms--;) {
			uint64_t low = random_number(), high = random_number();

			add_number(&text, low);
			if (high < low && random_below(2)) {
				high = low;
			} else if (high < low) {
				high = UINT64_MAX;
				buf_add_char(&text, '-');
			} else {
				buf_add_char(&text, '-');
				add_number(&text, high);
			}
			buf_add_string(&text, terms ? "," : "");
			inside |= number >= low && number <= high;
		}
		if (number_passes(buf_get_string(&text), number) != (inside != negated))
			FAIL("%s on %" PRIu64, text.data, number);
		CHECK_INT(
			apply_filter((struct field){ .type = NUMBER }, text.data, (struct value){}),
			0);
	}
	buf_free(&text);
}

static void sizes_are_powers_of_1024(void)
{
	CHECK_INT(number_passes("1M-", 1 << 20), 1);
	CHECK_INT(number_passes("1M-", (1 << 20) - 1), 0);
	CHECK_INT(number_passes("4k,2GiB", 2ULL << 30), 1);
	CHECK_INT(number_passes("15E", 15ULL << 60), 1);
	CHECK_INT(number_passes("010", 10), 1);
}

static void sizes_may_have_a_fraction(void)
{
	struct field change = { .type = SIGNED }, rate = { .type = REAL };

	CHECK_INT(number_passes("1.5K", 1536), 1);
	CHECK_INT(number_passes("15.5EiB", 31ULL << 59), 1);
	CHECK_INT(number_passes("0.0009765625K", 1), 1);
	/* 1.1K is 1126.4, and 1.2K is 1228.8. */
	for (uint64_t size = 1120; size < 1235; size++) {
		int within = size >= 1127 && size <= 1228;

		CHECK_INT(number_passes("1.1K-1.2K", size), within);
		CHECK_INT(apply_filter(change, "-1.2K--1.1K",
				       (struct value){ .type = SIGNED, .integer = -(int64_t)size }),
			  within);
	}
	CHECK_INT(number_passes("1.1K", 1126), -1);
	CHECK(strstr(diag.error, "'1.1K' holds no whole number"));
	CHECK_INT(number_passes("1.2K-1.1K", 1126), -1);
	CHECK(strstr(diag.error, "ends below its start"));
	CHECK_INT(apply_filter(rate, "1.5K", (struct value){ .type = REAL, .real = 1536 }), 1);
	CHECK_INT(apply_filter(rate, "0.3", (struct value){ .type = REAL, .real = 0.3 }), 1);
	CHECK_INT(apply_filter(rate, "1K.5", (struct value){ .type = REAL, .real = 1024.5 }), -1);
}

static void what_is_no_number_is_refused(void)
{
	static const char *const bad[] = { "",
					   "^",
					   "1,,",
					   ",1",
					   "-1",
					   "1--2",
					   "2-1",
					   "0x",
					   "1x",
					   " 1",
					   "1 ",
					   "+1",
					   "1.5",
					   "1.K",
					   "0x1.8K",
					   "15.99999999999999999999E-",
					   "16E",
					   "18446744073709551616",
					   "0x10000000000000000",
					   "1-2-3",
					   "^^1" };

	for (size_t i = 0; i < ARRAY_SIZE(bad); i++)
		if (number_passes(bad[i], 1) != -1 || !diag.usage)
			FAIL("'%s' was accepted", bad[i]);
}

static void signed_and_real_ranges_reach_below_zero(void)
{
	struct value minus_five = { .type = SIGNED, .integer = -5 },
		     half = { .type = REAL, .real = 0.5 };

	CHECK_INT(apply_filter((struct field){ .type = SIGNED }, "-10--1", minus_five), 1);
	CHECK_INT(apply_filter((struct field){ .type = SIGNED }, "0-", minus_five), 0);
	CHECK_INT(
		apply_filter((struct field){ .type = SIGNED }, "-9223372036854775808-", minus_five),
		1);
	CHECK_INT(apply_filter((struct field){ .type = SIGNED }, "9223372036854775808", minus_five),
		  -1);
	CHECK_INT(apply_filter((struct field){ .type = REAL }, "-1-0.75", half), 1);
	CHECK_INT(apply_filter((struct field){ .type = REAL }, "0.51-", half), 0);
}

static void names_match_in_any_case_and_by_number(void)
{
	struct field state = { .type = ENUM(states) };

	CHECK_INT(apply_filter(state, "rts,Err", value_from_number(6)), 1);
	CHECK_INT(apply_filter(state, "^rts", value_from_number(3)), 0);
	CHECK_INT(apply_filter(state, "42", value_from_number(42)), 1);
	CHECK_INT(apply_filter(state, "RTSS", value_from_number(3)), -1);
	CHECK(strstr(diag.error, "did you mean 'RTS'?"));
}

static void random_word(char *word, const char *letters)
{
	size_t length = random_below(8);

	for (size_t i = 0; i < length; i++)
		word[i] = letters[random_below(strlen(letters))];
	word[length] = '\0';
}

static void wildcards_agree_with_fnmatch(void)
{
	char pattern[8], text[8];

	for (int round = 0; round < ROUNDS; round++) {
		random_word(pattern, "ab*?");
		random_word(text, "ab");
		if (text_passes(pattern, text) != !fnmatch(pattern, text, 0))
			FAIL("'%s' on '%s'", pattern, text);
	}
	CHECK_INT(text_passes("?", "\xe2\x82\xac"), 1);
	CHECK_INT(text_passes("[a]", "[a]"), 1);
}

static void escaped_text_matches_only_itself(void)
{
	static const char letters[] = "a*?,^\\ \x1b\xff";
	char text[8], other[8], pattern[16];

	for (int round = 0; round < ROUNDS; round++) {
		size_t length = 0;

		random_word(text, letters);
		random_word(other, letters);
		for (const char *letter = text; *letter; letter++) {
			if (strchr("*?,^\\", *letter))
				pattern[length++] = '\\';
			pattern[length++] = *letter;
		}
		pattern[length] = '\0';
		CHECK_INT(text_passes(pattern, text), 1);
		CHECK_INT(text_passes(pattern, other), !strcmp(text, other));
	}
}

static void addresses_match_by_subnet_and_port(void)
{
	CHECK_INT(address_passes("192.0.2.0/25", "192.0.2.127:80"), 1);
	CHECK_INT(address_passes("192.0.2.0/25", "192.0.2.128:80"), 0);
	CHECK_INT(address_passes("192.0.2.1:81", "192.0.2.1:80"), 0);
	CHECK_INT(address_passes("192.0.2.1", "::ffff:192.0.2.1"), 1);
	CHECK_INT(address_passes("::/0", "192.0.2.1"), 0);
	CHECK_INT(address_passes("0.0.0.0/0", "2001:db8::1"), 0);
	CHECK_INT(address_passes("2001:DB8:0::1", "[2001:db8::1]:80"), 1);
	CHECK_INT(address_passes("[2001:db8::1]:80", "[2001:db8::1]:80"), 1);
	CHECK_INT(address_passes("192.0.2.1/33", "192.0.2.1"), -1);
	CHECK_INT(address_passes("192.0.2", "192.0.2.1"), -1);
}

static void any_bytes_are_refused_or_understood(void)
{
	char text[8];

	for (int round = 0; round < ROUNDS; round++) {
		struct field field = { .type = 1 + random_below(TYPE_ANY),
				       .item = TYPE_RANGE,
				       .names = states };
		int result;

		random_word(text, "019xK-,^*?\\/:.[] \xff");
		diag.error[0] = '\0';
		result = apply_filter(field, text, (struct value){});
		CHECK(result == 0 || (result == -1 && diag.usage && strstr(diag.error, "field")));
	}
}

#define LONG_FILTER 40

/* @term and @subject append a random term, and the text of a random value. */
static void check_long_filters(int (*check)(const char *filter, const char *value),
			       void (*term)(struct buf *text), void (*subject)(struct buf *text))
{
	unsigned int matches = 0;

	for (int round = 0; round < ROUNDS / LONG_FILTER; round++) {
		struct buf all = {}, value = {};
		int expected = 0;

		subject(&value);
		for (int i = 0; i < LONG_FILTER; i++) {
			size_t start = all.length + (i > 0);

			buf_add_string(&all, i ? "," : "");
			term(&all);
			expected |= check(buf_get_string(&all) + start, buf_get_string(&value));
		}
		CHECK_INT(check(buf_get_string(&all), buf_get_string(&value)), expected);
		matches += expected == 1;
		buf_free(&all);
		buf_free(&value);
	}
	CHECK(matches > 20 && matches < ROUNDS / LONG_FILTER - 20);
}

static int decimal_passes(const char *filter, const char *number)
{
	return number_passes(filter, strtoull(number, nullptr, 10));
}

static void add_random_number(struct buf *text)
{
	buf_add_decimal(text, random_below(300));
}

static void add_random_range(struct buf *text)
{
	uint64_t low = random_below(300);

	buf_add_decimal(text, low);
	buf_add_char(text, '-');
	buf_add_decimal(text, low + random_below(2) * random_below(20));
}

static void add_random_pattern(struct buf *text)
{
	static const char *const endings[] = { "*", "?", "*7", "\\1", "\\1*" };

	buf_add_string(text, random_below(16) ? "" : "?");
	add_random_number(text);
	buf_add_string(text, random_below(2) ? "" : endings[random_below(5)]);
}

static void add_random_endpoint(struct buf *text)
{
	buf_printf(text, "192.0.2.%d:%d", (int)random_below(100), 1 + (int)random_below(2));
}

static void add_random_address_term(struct buf *text)
{
	static const char *const endings[] = { "", ":1", ":2", "/31", "/30", "/32", "?:1" };

	buf_printf(text, "192.0.2.%d%s", (int)random_below(100), endings[random_below(7)]);
}

static void a_long_filter_passes_what_any_of_its_values_passes(void)
{
	check_long_filters(decimal_passes, add_random_range, add_random_number);
	check_long_filters(text_passes, add_random_pattern, add_random_number);
	check_long_filters(address_passes, add_random_address_term, add_random_endpoint);
}

int main(void)
{
	RUN(a_long_filter_passes_what_any_of_its_values_passes);
	RUN(lists_of_ranges_match_exactly_their_numbers);
	RUN(sizes_are_powers_of_1024);
	RUN(sizes_may_have_a_fraction);
	RUN(what_is_no_number_is_refused);
	RUN(signed_and_real_ranges_reach_below_zero);
	RUN(names_match_in_any_case_and_by_number);
	RUN(wildcards_agree_with_fnmatch);
	RUN(escaped_text_matches_only_itself);
	RUN(addresses_match_by_subnet_and_port);
	RUN(any_bytes_are_refused_or_understood);
	return 0;
}
