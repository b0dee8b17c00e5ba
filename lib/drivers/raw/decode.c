// SPDX-License-Identifier: MIT
/* Reads a context's fields by its driver's layout, and compares them with the kernel's row. */
#include <inttypes.h>

#include "base/cleanup.h"
#include "drivers/driver.h"
#include "drivers/raw/layout.h"
#include "model/address.h"

#define FORMAT_IF_UNSET(decoded, message, format)                                       \
	do {                                                                            \
		va_list arguments;                                                      \
                                                                                        \
		va_start(arguments, format);                                            \
		if (!(message))                                                         \
			(message) = arena_vprintf((decoded)->arena, format, arguments); \
		va_end(arguments);                                                      \
	} while (0)

void decoded_refuse(struct decoded *decoded, const char *format, ...)
{
	FORMAT_IF_UNSET(decoded, decoded->refusal, format);
}

void decoded_fail(struct decoded *decoded, const char *format, ...)
{
	FORMAT_IF_UNSET(decoded, decoded->error, format);
}

void decoded_warn(struct decoded *decoded, const char *format, ...)
{
	if (decoded->warning_count == DECODED_WARNINGS_MAX)
		return;
	FORMAT_IF_UNSET(decoded, decoded->warnings[decoded->warning_count], format);
	decoded->warning_count++;
}

void decoded_add(struct decoded *decoded, const char *name, uint64_t number)
{
	decoded->entries[decoded->count++] = (struct map_item){ name, value_from_number(number) };
}

static void add_named_value(struct decoded *decoded, const char *name, uint64_t number,
			    const struct name *names, enum style style)
{
	struct value *value = &decoded->entries[decoded->count].value;

	decoded_add(decoded, name, number);
	value->names = names;
	value->style = names ? STYLE_NAMED : style;
}

static const struct value *find_entry(const struct decoded *decoded, const char *name)
{
	struct value map = { TYPE_MAP, .length = decoded->count, .entries = decoded->entries };

	return value_get_entry(&map, name);
}

static uint64_t read_bits(const uint8_t *context, const struct bit_field *field, bool big_endian)
{
	uint64_t number = 0;

	/* From the most significant bit down. */
	for (unsigned int i = 0; i < field->width; i++) {
		unsigned int bit = field->offset + (big_endian ? i : field->width - 1 - i);

		number = number << 1 |
			 (context[bit / 8] >> (big_endian ? 7 - bit % 8 : bit % 8) & 1);
	}
	return number;
}

static void add_gid(struct decoded *decoded, const char *name, const uint8_t *bytes)
{
	struct address *gid = arena_alloc(decoded->arena, sizeof(*gid));

	if (!gid)
		return;
	address_set(gid, bytes, sizeof(gid->bytes));
	decoded->entries[decoded->count++] =
		(struct map_item){ name, { TYPE_ADDRESS, STYLE_GID, .address = gid } };
}

static void add_field(struct decoded *decoded, const struct bit_field *field,
		      const uint8_t *context, bool big_endian)
{
	if (field->form == AS_GID)
		add_gid(decoded, field->name, context + field->offset / 8);
	else if (field->form == AS_MAC)
		add_named_value(decoded, field->name, read_bits(context, field, true), nullptr,
				STYLE_MAC);
	else
		add_named_value(decoded, field->name, read_bits(context, field, big_endian),
				field->names, field->form == AS_HEX ? STYLE_HEX : STYLE_PLAIN);
}

static bool match_conditions(const struct decoded *decoded, const struct layout_condition *when,
			     size_t count)
{
	for (; count-- && when->field; when++) {
		uint64_t number = find_entry(decoded, when->field)->number;

		if (number >= 32 || !(when->values & IS(number)))
			return false;
	}
	return true;
}

static void add_derived_field(struct decoded *decoded, const struct derived *rule)
{
	uint64_t number = find_entry(decoded, rule->a)->number;
	uint64_t other = rule->b ? find_entry(decoded, rule->b)->number : 0;

	if (!match_conditions(decoded, rule->when, CONDITIONS_MAX))
		return;
	switch (rule->operation) {
	case POWER_OF_TWO:
		if (number >= 64)
			return;
		number = 1ULL << number;
		break;
	case DISTANCE:
		number = (number - other - rule->bias) & ((1ULL << rule->width) - 1);
		break;
	case JOINED:
		number = number << rule->width | other;
		break;
	}
	add_named_value(decoded, rule->name, number, rule->names, STYLE_PLAIN);
}

/* Moves the key fields to the front. The others keep the layout's order. */
static void promote_key_fields(struct decoded *decoded, const char *const *names)
{
	for (; *names; names++) {
		struct map_item *front = decoded->entries + decoded->key_count, *entry = front,
				moved;

		while (entry < decoded->entries + decoded->count && strcmp(entry->key, *names) != 0)
			entry++;
		if (entry == decoded->entries + decoded->count)
			continue;
		moved = *entry;
		memmove(front + 1, front, (size_t)(entry - front) * sizeof(*entry));
		*front = moved;
		decoded->key_count++;
	}
}

static bool is_paired(const struct name *pairs, uint64_t number, const char *listed)
{
	for (; pairs->name; pairs++)
		if (pairs->value == number && !strcmp(pairs->name, listed))
			return true;
	return false;
}

static void compare_with_row(struct decoded *decoded, const struct cross_check *check,
			     struct row *row)
{
	const struct value *dump_value = find_entry(decoded, check->field),
			   *listed = row_get(row, check->listed);
	CLEANUP(buf_free) struct buf dump_text = {}, listed_text = {};

	if (!dump_value->type || !listed->type ||
	    !match_conditions(decoded, check->when, CONDITIONS_MAX))
		return;
	value_format(&dump_text, dump_value);
	value_format(&listed_text, listed);
	if (check->pairs ?
		    !is_paired(check->pairs, dump_value->number, buf_get_string(&listed_text)) :
		    dump_value->number != listed->number + check->delta)
		decoded_warn(
			decoded,
			"the dump and the kernel's row disagree: %s is %s, but %s is %s; do not trust the decoded fields",
			check->field, buf_get_string(&dump_text), check->listed,
			buf_get_string(&listed_text));
}

/* Returns false if @driver has no table of opaque contexts, or an unidentified dump is not in it.
 */
static bool describe_opaque_context(const struct driver *driver, const struct dump *dump,
				    struct decoded *decoded)
{
	const char *noun = context_get_noun(dump->kind);

	for (const struct opaque_context *context = driver->raw_opaque; context && context->size;
	     context++) {
		if (context->kind != dump->kind || context->size != dump->length)
			continue;
		decoded_refuse(
			decoded,
			"%s the %s context of a %s %s adapter, whose fields the driver does not define",
			dump->driver ? "this is" : "the length fits", noun, driver->name,
			context->adapters);
		return true;
	}
	if (!driver->raw_opaque || !dump->driver)
		return false;
	decoded_refuse(decoded, "wrong length: no %s %s dump has %zu bytes", driver->name, noun,
		       dump->length);
	return true;
}

static void reject_unknown_driver(const struct dump *dump, struct decoded *decoded)
{
	const char *candidate = decoder_find_by_length(dump),
		   *cause = "the bytes do not say which driver made them";

	if (dump->driver && describe_opaque_context(driver_find(dump->driver), dump, decoded))
		return;
	for (size_t i = 0; !dump->driver && !candidate && driver_at(i); i++)
		if (describe_opaque_context(driver_at(i), dump, decoded))
			return;
	if (dump->driver)
		cause = arena_printf(decoded->arena, "there is no decoder for the %s driver",
				     dump->driver);
	if (cause && candidate)
		decoded_refuse(decoded, "%s; the length fits %s, so try --driver %s", cause,
			       candidate, candidate);
	else if (cause)
		decoded_refuse(decoded, "%s%s", cause,
			       dump->driver ? "" : "; name it with --driver");
}

/* The length of a bare context selects its layout. */
static const struct layout *choose_layout(const struct decoder *decoder, const struct dump *dump,
					  struct decoded *decoded)
{
	const struct layout *layout;
	CLEANUP(buf_free) struct buf sizes = {};

	for (layout = decoder->layouts; layout->size; layout++)
		if (layout->kind == dump->kind && (decoder->unwrap || layout->size == dump->length))
			return layout;
	for (layout = decoder->layouts; layout->size; layout++)
		if (layout->kind == dump->kind)
			buf_printf(&sizes, "%s%zu", sizes.length ? " or " : "", layout->size);
	if (sizes.length)
		decoded_refuse(decoded, "wrong length: %s %s dumps have %s bytes, and this has %zu",
			       decoder->name, context_get_noun(dump->kind), buf_get_string(&sizes),
			       dump->length);
	else
		decoded_refuse(decoded, "there is no layout for %s %ss", decoder->name,
			       context_get_noun(dump->kind));
	return nullptr;
}

static bool allocate_entries(struct decoded *decoded, const struct layout *layout)
{
	size_t count = WRAPPING_FIELDS_MAX;

	for (const struct bit_field *field = layout->fields; field->name; field++)
		count++;
	for (const struct derived *rule = layout->derived; rule && rule->name; rule++)
		count++;
	decoded->entries = arena_alloc(decoded->arena, count * sizeof(*decoded->entries));
	return decoded->entries;
}

static bool is_exception(const struct exception *exception, const struct dump *dump,
			 const struct decoded *decoded)
{
	const char *subtype = dump->row && dump->kind == CONTEXT_QP ?
				      row_get_text(dump->row, "subtype") :
				      nullptr;

	if (!exception->subtype)
		return false;
	return (subtype && !strcmp(subtype, exception->subtype)) ||
	       match_conditions(decoded, &exception->when, 1);
}

static bool read_context(const struct decoder *decoder, const struct dump *dump,
			 struct decoded *decoded)
{
	const struct layout *layout = choose_layout(decoder, dump, decoded);
	const uint8_t *context;

	if (!layout || !allocate_entries(decoded, layout))
		return false;
	context = decoder->unwrap ? decoder->unwrap(dump, layout, decoded) : dump->bytes;
	if (!context || dump->errors_only)
		return false;
	for (const struct bit_field *field = layout->fields; field->name; field++)
		add_field(decoded, field, context, decoder->big_endian);
	if (is_exception(&layout->exception, dump, decoded)) {
		decoded_refuse(decoded,
			       "a %s's context has another layout, for which there is no table",
			       layout->exception.subtype);
		return false;
	}
	for (const struct derived *rule = layout->derived; rule && rule->name; rule++)
		add_derived_field(decoded, rule);
	for (const struct cross_check *check = layout->checks; dump->row && check && check->field;
	     check++)
		compare_with_row(decoded, check, dump->row);
	promote_key_fields(decoded, layout->key_fields);
	decoded->caveat = layout->caveat;
	return true;
}

int dump_decode(const struct dump *dump, struct decoded *decoded, struct arena *arena)
{
	const struct decoder *decoder = dump_find_decoder(dump);

	*decoded = (struct decoded){ .arena = arena, .decoder = decoder ? decoder->name : nullptr };
	if (!decoder) {
		reject_unknown_driver(dump, decoded);
	} else if (!read_context(decoder, dump, decoded)) {
		decoded->count = 0;
		if (decoded->error)
			decoded->refusal = decoded->error;
	}
	return arena->failed ? -ENOMEM : 0;
}
