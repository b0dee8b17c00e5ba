// SPDX-License-Identifier: MIT
/* Finds the decoder for a raw dump among the drivers' tables: by name, signature or length. */
#include <strings.h>

#include "base/cleanup.h"
#include "base/suggest.h"
#include "drivers/driver.h"
#include "drivers/raw/layout.h"

/* From 0, then NULL. */
static const struct decoder *get_decoder_at(size_t index)
{
	for (size_t i = 0; driver_at(i); i++)
		if (driver_at(i)->raw && !index--)
			return driver_at(i)->raw;
	return nullptr;
}

const char *context_get_noun(enum context_kind kind)
{
	static const char *const nouns[] = {
		[CONTEXT_QP] = "QP",
		[CONTEXT_CQ] = "CQ",
		[CONTEXT_MR] = "MR",
		[CONTEXT_SRQ] = "SRQ",
	};

	return nouns[kind];
}

static const struct decoder *find_decoder_by_name(const char *name)
{
	for (size_t i = 0; name && get_decoder_at(i); i++)
		if (!strcasecmp(get_decoder_at(i)->name, name))
			return get_decoder_at(i);
	return nullptr;
}

const char *decoder_name_at(size_t index)
{
	return get_decoder_at(index) ? get_decoder_at(index)->name : nullptr;
}

int decoder_find(const char *name, const struct decoder **decoder, struct diag *diag)
{
	CLEANUP(buf_free) struct buf names = {};
	int err;

	*decoder = find_decoder_by_name(name);
	if (*decoder)
		return 0;
	for (size_t i = 0; get_decoder_at(i); i++)
		buf_printf(&names, "%s%s", i ? " or " : "", get_decoder_at(i)->name);
	err = diag_usage(diag, "there is no decoder for '%s'; --driver takes %s", name,
			 buf_get_string(&names));
	return err;
}

static bool match_field_name(struct suggestion *suggestion, const char *name)
{
	suggest_offer(suggestion, name);
	return !strcmp(suggestion->typed, name);
}

static bool match_layout_fields(struct suggestion *suggestion, const struct decoder *decoder,
				const struct layout *layout)
{
	bool found = false;

	for (const struct bit_field *field = layout->fields; field->name; field++)
		found |= match_field_name(suggestion, field->name);
	for (const struct derived *rule = layout->derived; rule && rule->name; rule++)
		found |= match_field_name(suggestion, rule->name);
	for (size_t i = 0; i < WRAPPING_FIELDS_MAX && decoder->wrapping_fields[i]; i++)
		found |= match_field_name(suggestion, decoder->wrapping_fields[i]);
	return found;
}

int context_check_name(enum context_kind kind, const char *name, struct diag *diag)
{
	struct suggestion suggestion = { .typed = name };

	for (size_t i = 0; get_decoder_at(i); i++)
		for (const struct layout *layout = get_decoder_at(i)->layouts; layout->size;
		     layout++)
			if (layout->kind == kind &&
			    match_layout_fields(&suggestion, get_decoder_at(i), layout))
				return 0;
	return diag_usage(diag, "no %s context has a field '%s'%s", context_get_noun(kind), name,
			  suggest_get_hint(&suggestion, "; --decode -d shows them all"));
}

const struct decoder *dump_find_decoder(const struct dump *dump)
{
	const struct decoder *decoder =
		dump->decoder ? dump->decoder : find_decoder_by_name(dump->driver);

	for (size_t i = 0; !decoder && get_decoder_at(i); i++)
		if (get_decoder_at(i)->signature &&
		    dump->length >= get_decoder_at(i)->signature_length &&
		    !memcmp(dump->bytes, get_decoder_at(i)->signature,
			    get_decoder_at(i)->signature_length))
			decoder = get_decoder_at(i);
	return decoder;
}

const char *decoder_find_by_length(const struct dump *dump)
{
	for (size_t i = 0; get_decoder_at(i); i++)
		for (const struct layout *layout = get_decoder_at(i)->layouts; layout->size;
		     layout++)
			if (!get_decoder_at(i)->unwrap && layout->kind == dump->kind &&
			    layout->size == dump->length)
				return get_decoder_at(i)->name;
	return nullptr;
}

bool dump_is_expected(const struct dump *dump)
{
	const struct decoder *decoder = find_decoder_by_name(dump->driver);

	for (size_t i = 0; decoder && decoder->layouts[i].size; i++)
		if (decoder->layouts[i].kind == dump->kind)
			return true;
	return false;
}

bool dump_may_name_qp(const struct dump *dump)
{
	const struct decoder *decoder = dump_find_decoder(dump);

	if (decoder)
		return decoder->qp_number;
	/* Searching dumps without a known layout would cost one firmware command per QP, in vain.
	 */
	return !driver_find(dump->driver)->raw_min_kernel;
}

bool dump_get_qp_number(const struct dump *dump, uint32_t *number)
{
	const struct decoder *decoder = dump_find_decoder(dump);

	return decoder && decoder->qp_number &&
	       decoder->qp_number(dump->bytes, dump->length, number);
}
