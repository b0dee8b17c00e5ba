// SPDX-License-Identifier: MIT
/* What must hold for every decoder's tables, and for any bytes. */
#include "check.h"
#include "drivers/raw/layout.h"
#include "drivers/raw/send_progress.h"
#include "parse/dump/paste.h"

static const struct decoder *const decoders[] = { &mlx5_decoder, &hns_decoder };

static void each_layout(void (*check)(const struct decoder *decoder, const struct layout *layout))
{
	for (size_t i = 0; i < ARRAY_SIZE(decoders); i++)
		for (const struct layout *layout = decoders[i]->layouts; layout->size; layout++)
			check(decoders[i], layout);
}

static unsigned int times_named(const struct decoder *decoder, const struct layout *layout,
				const char *name)
{
	unsigned int times = 0;

	for (const struct bit_field *field = layout->fields; field->name; field++)
		times += !strcmp(field->name, name);
	for (const struct derived *rule = layout->derived; rule && rule->name; rule++)
		times += !strcmp(rule->name, name);
	for (size_t i = 0; i < WRAPPING_FIELDS_MAX && decoder->wrapping_fields[i]; i++)
		times += !strcmp(decoder->wrapping_fields[i], name);
	return times;
}

static void check_name(const struct decoder *decoder, const struct layout *layout, const char *name)
{
	if (name && times_named(decoder, layout, name) != 1)
		FAIL("%s's layout of %zu bytes lacks '%s', or has it twice", decoder->name,
		     layout->size, name);
}

static void check_tables(const struct decoder *decoder, const struct layout *layout)
{
	struct diag diag;

	for (const struct bit_field *field = layout->fields; field->name; field++) {
		check_name(decoder, layout, field->name);
		CHECK(field->offset + field->width <= layout->size * 8);
		CHECK(field->form == AS_GID ? field->width == 128 : field->width <= 64);
		CHECK(field->form < AS_MAC || field->offset % 8 == 0);
	}
	for (const struct derived *rule = layout->derived; rule && rule->name; rule++) {
		check_name(decoder, layout, rule->a);
		check_name(decoder, layout, rule->b);
		for (size_t i = 0; i < CONDITIONS_MAX; i++)
			check_name(decoder, layout, rule->when[i].field);
	}
	for (const struct cross_check *check = layout->checks; check && check->field; check++) {
		check_name(decoder, layout, check->field);
		for (size_t i = 0; i < CONDITIONS_MAX; i++)
			check_name(decoder, layout, check->when[i].field);
	}
	check_name(decoder, layout, layout->exception.when.field);
	/* Generations share their key fields, and each shows those that it has. */
	for (const char *const *name = layout->key_fields; *name; name++)
		if (context_check_name(layout->kind, *name, &diag))
			FAIL("%s", diag.error);
}

static void every_name_in_a_table_is_one_field_within_the_context(void)
{
	each_layout(check_tables);
}

/* The segments around a QP's reply of 256 bytes, whose first eight are zero. */
static void wrap(uint8_t dump[312])
{
	static const uint8_t headers[][5] = {
		{ 0, 0, 4, 0xff, 0xfe },
		{ 16, 0, 5, 0xff, 0xfa },
		{ 20, 0, 7, 0, 0 },
		{ 36, 0, 68, 0, 7 },
	};

	memset(dump, 0, 60);
	for (size_t i = 0; i < ARRAY_SIZE(headers); i++)
		memcpy(dump + headers[i][0], headers[i] + 1, 4);
	memcpy(dump + 308, (const uint8_t[]){ 0, 1, 0xff, 0xfb }, 4);
}

/* An allocation of the exact size, so that a sanitizer sees one byte too many. */
static uint8_t *exact_copy(const void *bytes, size_t length)
{
	uint8_t *copy = malloc(length ? length : 1);

	CHECK(copy);
	return memcpy(copy, bytes, length);
}

static void a_damaged_dump_gives_fields_or_a_reason(void)
{
	struct arena arena = {};
	unsigned int successes = 0;

	for (unsigned int round = 0; round < 5000; round++) {
		uint8_t bytes[312], *copy;
		struct dump dump = { (enum context_kind)random_below(4),
				     .decoder = decoders[random_below(4) == 0] };
		struct decoded decoded;
		uint32_t number;

		for (size_t i = 0; i < sizeof(bytes); i++)
			bytes[i] = (uint8_t)random_u64();
		wrap(bytes);
		for (uint64_t changes = random_below(3); changes; changes--)
			bytes[random_below(64)] = (uint8_t)random_u64();
		dump.length = random_below(2) ? sizeof(bytes) : random_below(sizeof(bytes));
		dump.bytes = copy = exact_copy(bytes, dump.length);
		CHECK_INT(dump_decode(&dump, &decoded, &arena), 0);
		CHECK(!decoded.count != !decoded.refusal);
		CHECK(dump.decoder != &mlx5_decoder || !decoded.count ||
		      dump_get_qp_number(&dump, &number));
		successes += decoded.count > 0;
		free(copy);
		arena_reset(&arena);
	}
	CHECK(successes > 500);
	arena_free(&arena);
}

static void any_text_gives_dumps_or_a_message(void)
{
	static const char *const pieces[] = {
		"0000: ",     "0010: ",
		"00000000  ", "00 ",
		"ff",	      "0x",
		"\\x",	      "3132 ",
		"  ",	      "\n",
		"\r",	      "*\n",
		"...",	      "|",
		">",	      "[",
		"]",	      "{\"data\":",
		"}",	      "1,",
		"2]",	      "\"hex\":\"",
		"\"",	      "link a/1 ",
		"lqpn 1 ",    "comm ",
		" hex ",      " length ",
		"\\    ",     "\033[",
		"\033]",      "m",
		"\xff\xfe",   "\xe2\x80\xa6",
		":",
	};

	for (unsigned int round = 0; round < 20000; round++) {
		struct paste paste = {};
		struct diag diag = { .error = "" };
		struct buf text = {};
		uint8_t *copy;

		for (uint64_t count = 1 + random_below(12); count; count--)
			buf_add_string(&text, pieces[random_below(ARRAY_SIZE(pieces))]);
		copy = exact_copy(buf_get_string(&text), text.length);
		if (paste_read(&paste, "input", copy, text.length, &diag))
			CHECK(!strncmp(diag.error, "input", 5));
		else
			CHECK(paste.dumps.length);
		free(copy);
		buf_free(&text);
		paste_free(&paste);
	}
}

static void set_bits(uint8_t *context, unsigned int lowest, uint32_t number)
{
	for (; number; number >>= 1, lowest++)
		context[lowest / 8] |= (uint8_t)((number & 1) << lowest % 8);
}

/* The positions are those of the kernel's hns_roce_hw_v2.h, and both counters have wrapped. */
static void an_hns_context_gives_its_outstanding_work(void)
{
	for (size_t length = 512; length <= 576; length += 64) {
		struct send_progress progress;
		uint8_t context[576] = {};

		set_bits(context, 1248, 2);
		set_bits(context, 1264, 0xffff);
		set_bits(context, 1352, 5);
		set_bits(context, 1920, 0xfffffe);
		CHECK_INT(dump_get_send_progress(&hns_decoder, context, length, &progress), 1);
		CHECK_INT(progress.next_psn, 5);
		CHECK_INT(progress.unacknowledged, 7);
		CHECK_INT(progress.queued, 3);
		CHECK_INT(progress.receives, 0);
	}
}

int main(void)
{
	RUN(every_name_in_a_table_is_one_field_within_the_context);
	RUN(a_damaged_dump_gives_fields_or_a_reason);
	RUN(any_text_gives_dumps_or_a_message);
	RUN(an_hns_context_gives_its_outstanding_work);
}
