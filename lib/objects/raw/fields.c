// SPDX-License-Identifier: MIT
#include "objects/raw/fields.h"

#include "base/map.h"
#include "drivers/driver.h"

struct dumps {
	struct dump pattern;
	fetch_fn *fetch;
	bool decode;
	struct map refusals; /* Reasons for not decoding, so that each is reported once. */

	/* The state of the current row. */
	struct dump dump;
	struct decoded decoded;
};

static void release_dumps(void *state)
{
	map_free(&((struct dumps *)state)->refusals);
}

static const struct cache_kind dumps_kind = { sizeof(struct dumps), release_dumps };

int dumps_start(struct listing *listing, const struct dump *pattern, fetch_fn *fetch)
{
	struct dumps *dumps = cache_get(&listing->state, &dumps_kind);
	const char *driver = listing_get_argument(listing, "driver");
	const struct row *row = &listing->row;
	int err = 0;

	if (!dumps)
		return diag_no_memory(listing->diag);
	release_dumps(dumps);
	*dumps = (struct dumps){ *pattern, fetch,
				 .decode = listing_get_argument(listing, "decode") };
	if (driver)
		err = decoder_find(driver, &dumps->pattern.decoder, listing->diag);
	/* Naming a hardware field implies --decode. */
	for (size_t i = 0; !err && i < row->count; i++) {
		const char *name = row->fields[i].name;

		if (strncmp(name, CONTEXT_PREFIX, strlen(CONTEXT_PREFIX)) != 0)
			continue;
		dumps->decode = true;
		err = context_check_name(pattern->kind, name + strlen(CONTEXT_PREFIX),
					 listing->diag);
	}
	return err;
}

/* The kernel reports success for a dump that holds a firmware error, so always check. */
static void report_decoding(struct dumps *dumps, const char *label, struct diag *diag)
{
	const struct decoded *decoded = &dumps->decoded;
	bool first = false;

	if (decoded->error)
		diag_report(diag, DIAG_INCOMPLETE, "%s: %s", label, decoded->error);
	if (!dumps->decode) {
		dumps->decoded = (struct decoded){ .decoder = decoded->decoder };
		return;
	}
	for (size_t i = 0; i < decoded->warning_count; i++)
		diag_report(diag, DIAG_WARNING, "%s: %s", label, decoded->warnings[i]);
	if (decoded->refusal && !decoded->error)
		map_add(&dumps->refusals, decoded->refusal, strlen(decoded->refusal), 0, &first);
	if (first)
		diag_report(diag, DIAG_WARNING, "%s stays hex: %s", label, decoded->refusal);
}

/* Fetches the dump. The row caches this field, so the other fields evaluate it first. */
bool get_dump_length(struct row *row, const struct field *field, struct value *value)
{
	struct listing *listing = row->listing;
	struct dumps *dumps = cache_get(&listing->state, &dumps_kind);
	const char *label = "";

	dumps->dump = dumps->pattern;
	dumps->dump.row = row;
	dumps->dump.errors_only = !dumps->decode;
	if (!dumps->fetch(listing, &dumps->dump, &label) || row->arena.failed)
		return false;
	if (!dumps->dump.length) {
		const char *limit = driver_find(dumps->dump.driver)->raw_limit;

		diag_report(listing->diag, DIAG_INCOMPLETE, "%s: the dump is empty%s%s", label,
			    limit ? "; the driver sends that in place of one above " : "",
			    limit ? limit : "");
		return false;
	}
	if (dump_decode(&dumps->dump, &dumps->decoded, &row->arena))
		return false;
	report_decoding(dumps, label, listing->diag);
	value->number = dumps->dump.length;
	return true;
}

bool get_dump_part(struct row *row, const struct field *field, struct value *value)
{
	const struct dumps *dumps = cache_get(&row->listing->state, &dumps_kind);
	const struct decoded *decoded = &dumps->decoded;
	bool detailed = row->listing->level >= LEVEL_DETAIL;

	if (!row_get(row, "length")->type)
		return false;
	switch ((enum dump_part)field->at) {
	case DUMP_DRIVER:
		return value_set_text(value,
				      decoded->decoder ? decoded->decoder : dumps->dump.driver);
	case DUMP_FIRMWARE:
		return value_set_text(value, decoded->firmware);
	case DUMP_SHOWN:
	case DUMP_DATA:
		value->bytes = dumps->dump.bytes;
		value->length = (uint32_t)dumps->dump.length;
		return field->at == DUMP_DATA || detailed || !decoded->count;
	case DUMP_HEX:
		return value_set_text(value, row_format(row, row_get(row, "data")));
	case DUMP_DECODED:
	case DUMP_CONTEXT:
		value->entries = decoded->entries;
		value->length =
			field->at == DUMP_CONTEXT || detailed ? decoded->count : decoded->key_count;
		return decoded->count;
	case DUMP_REFUSAL:
		return value_set_text(value, decoded->refusal);
	case DUMP_CAVEAT:
		return value_set_text(value, decoded->caveat);
	}
	return false;
}

int dumps_finish(struct listing *listing)
{
	return row_get(&listing->row, "length")->type ? 0 : ROW_DROP;
}
