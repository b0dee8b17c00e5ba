// SPDX-License-Identifier: MIT
/* The errors, labels and dumps that the line, hex and JSON parsers all produce. */
#include "parse/dump/reader.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

#include "base/number.h"

static const struct known_label known_labels[] = {
	{ "link", TYPE_TEXT },	       { "dev", TYPE_TEXT },
	{ "ifindex", TYPE_NUMBER },    { "ifname", TYPE_TEXT },
	{ "port", TYPE_NUMBER },       { "lqpn", TYPE_NUMBER, true },
	{ "cqn", TYPE_NUMBER, true },  { "mrn", TYPE_NUMBER, true },
	{ "srqn", TYPE_NUMBER, true }, { "rqpn", TYPE_NUMBER },
	{ "type", TYPE_TEXT },	       { "subtype", TYPE_TEXT },
	{ "state", TYPE_TEXT },	       { "cqe", TYPE_NUMBER },
	{ "mrlen", TYPE_NUMBER },      { "length", TYPE_NUMBER, true },
	{ "driver", TYPE_TEXT },       { "pid", TYPE_NUMBER },
	{ "comm", TYPE_TEXT },	       { "time", TYPE_TEXT },
};

static_assert(ARRAY_SIZE(known_labels) <= PASTE_LABELS_MAX,
	      "struct dump_labels must hold every known label");

int paste_fail(struct paste_reader *reader, const char *format, ...)
{
	char message[DIAG_LENGTH];
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(message, sizeof(message), format, arguments);
	va_end(arguments);
	return diag_fail(reader->diag, -EINVAL, "%s: line %lu: %s", reader->name, reader->line,
			 message);
}

int paste_fail_cut(struct paste_reader *reader)
{
	return paste_fail(
		reader,
		"the dump was cut short with '...', so bytes are missing and the rest cannot be placed; " PASTE_ADVICE);
}

int paste_fail_long(struct paste_reader *reader)
{
	return paste_fail(reader, "the dump is longer than the limit of %d bytes", PASTE_DUMP_MAX);
}

void paste_warn(struct paste_reader *reader, unsigned long line, const char *message)
{
	diag_report(reader->diag, DIAG_WARNING, "%s: line %lu: %s", reader->name, line, message);
}

bool paste_is_ellipsis(const char *text)
{
	bool bracketed = *text && strchr("[(<", *text);

	text += bracketed;
	text += strspn(text, " ");
	return !strncmp(text, "..", 2) || !strncmp(text, ". . .", 5) ||
	       (bracketed && !strncasecmp(text, "snip", 4));
}

const struct known_label *paste_find_label(const char *name, size_t length)
{
	for (size_t i = 0; i < ARRAY_SIZE(known_labels); i++)
		if (!strncmp(known_labels[i].name, name, length) && !known_labels[i].name[length])
			return &known_labels[i];
	return nullptr;
}

static struct value value_from_labels(const struct dump_labels *labels)
{
	return (struct value){ TYPE_MAP, .length = labels->count, .entries = labels->entries };
}

void paste_add_label(struct paste_reader *reader, struct dump_labels *labels, const char *name,
		     const char *text)
{
	const struct known_label *known = paste_find_label(name, strlen(name));
	struct value map = value_from_labels(labels), value = value_from_number(0);

	if (!known || value_get_entry(&map, name)->type)
		return;
	if (known->type == TYPE_TEXT)
		value = value_from_text(arena_string(&reader->paste->arena, text));
	else if (number_parse(text, UINT64_MAX, &value.number))
		return;
	labels->entries[labels->count++] = (struct map_item){ known->name, value };
}

int paste_add_dump(struct paste_reader *reader, unsigned long line, const struct buf *bytes,
		   const struct dump_labels *labels)
{
	struct paste *paste = reader->paste;
	struct pasted dump = { line, .length = bytes->length, .facts = value_from_labels(labels) };
	const struct value *stated = value_get_entry(&dump.facts, "length");

	if (bytes->length > PASTE_DUMP_MAX)
		return paste_fail_long(reader);
	/* A few lines with a "*" can stand for any amount. */
	reader->total += bytes->length;
	if (reader->total > PASTE_MAX)
		return paste_fail(reader, "the dumps add up to more than the limit of %d MiB",
				  PASTE_MAX >> 20);
	if (stated->type && stated->number != bytes->length) {
		reader->line = line;
		return paste_fail(
			reader,
			"the dump that starts here has %zu bytes, but its heading says %" PRIu64
			"; " PASTE_ADVICE,
			bytes->length, stated->number);
	}
	dump.bytes = arena_copy(&paste->arena, bytes->length ? bytes->data : "", bytes->length);
	dump.facts.entries = arena_copy(&paste->arena, labels->entries,
					labels->count * sizeof(*labels->entries));
	buf_add(&paste->dumps, &dump, sizeof(dump));
	if (bytes->failed || paste->arena.failed || paste->dumps.failed)
		return diag_no_memory(reader->diag);
	return 0;
}

void paste_count_bare(struct paste_reader *reader, unsigned long line)
{
	if (!reader->bare_count++)
		reader->bare_line = line;
}
