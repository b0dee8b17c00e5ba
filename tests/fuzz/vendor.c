// SPDX-License-Identifier: MIT
/*
 * The decoders of raw dumps. An input is a dump, and then a byte: two bits for its kind, two for
 * its driver, one to force that driver, one for a kind that is only assumed, and one to check the
 * dump against an ordinary row. The script 'dumps' makes more seeds.
 */
#include "api/catalog.h"
#include "drivers/raw/decode.h"
#include "harness/harness.h"

static const char *const drivers[] = { nullptr, "mlx5", "hns", "rxe" };
static const struct object *const objects[] = { [CONTEXT_QP] = &qp_object,
						[CONTEXT_CQ] = &cq_object,
						[CONTEXT_MR] = &mr_object,
						[CONTEXT_SRQ] = &srq_object };

/* Returns the number of fields. */
static uint32_t decode(const struct dump *dump)
{
	struct arena arena = {};
	struct decoded decoded;
	struct buf text = {};
	uint32_t number;

	dump_get_qp_number(dump, &number);
	REQUIRE(!dump_decode(dump, &decoded, &arena));
	REQUIRE(decoded.key_count <= decoded.count);
	REQUIRE(decoded.count || decoded.refusal || decoded.error);
	value_format(&text, &(struct value){ .type = TYPE_MAP,
					     .length = decoded.count,
					     .entries = decoded.entries });
	buf_free(&text);
	arena_free(&arena);
	return decoded.count;
}

/* Zeros of each length that some decoder parses as a bare context. */
void make_seeds(void)
{
	uint8_t bytes[1025] = {};

	for (uint8_t choice = 0; choice < 16; choice++) {
		struct dump dump = { choice & 3, .bytes = bytes, .driver = drivers[choice >> 2] };

		for (dump.length = 4; dump.length < sizeof(bytes); dump.length += 4) {
			bytes[dump.length] = choice;
			if (decode(&dump))
				add_seed(bytes, dump.length + 1);
			bytes[dump.length] = 0;
		}
	}
}

static int decode_beside(struct row *row, void *dump)
{
	((struct dump *)dump)->row = row;
	decode(dump);
	return ROW_STOP;
}

void fuzz(const uint8_t *bytes, size_t length)
{
	uint8_t choice = length ? bytes[--length] : 0;
	struct session *session = &samples[0].session;
	struct arena arena = {};
	struct dump dump = { .kind = choice & 3,
			     .driver = drivers[choice >> 2 & 3],
			     .kind_assumed = choice & 32,
			     .bytes = memcpy(arena_alloc(&arena, length), bytes, length),
			     .length = length };
	struct query *query;

	if (choice & 16 && dump.driver)
		(void)decoder_find(dump.driver, &dump.decoder, &session->diag);
	if (choice & 64) {
		REQUIRE(!query_new(&query, session->host, objects[dump.kind]));
		REQUIRE(!query_each(query, decode_beside, &dump) && dump.row);
		query_free(query);
	} else {
		decode(&dump);
	}
	arena_free(&arena);
}
