// SPDX-License-Identifier: MIT
#include "metrics/exposition.h"

#include <stdckdint.h>

#include "base/utf8.h"

struct metric_sample {
	struct metric_sample *next;
	const char *series; /* The name and the labels. */
	struct value value; /* Absent once retracted. */
};

struct family_samples {
	struct family family;
	struct metric_sample *first, *last;
};

/*
 * What is not printable UTF-8 becomes the text \xNN, as in the other outputs. So does a backslash
 * before an x, or two different names could become one label.
 */
static void add_escaped(struct buf *out, const char *text, size_t length, bool quoted)
{
	for (size_t offset = 0, printable = 0; offset < length; offset++) {
		char byte = text[offset];

		if (offset >= printable)
			printable = offset + utf8_count_printable(text + offset, length - offset);
		if (byte == '\n')
			buf_add_string(out, "\\n");
		else if (offset == printable || (byte == '\\' && text[offset + 1] == 'x'))
			buf_printf(out, "\\\\x%02x", (unsigned char)byte);
		else if (byte == '\\' || (byte == '"' && quoted))
			buf_printf(out, "\\%c", byte);
		else
			buf_add_char(out, byte);
	}
}

void exposition_add_name(struct buf *out, const char *text)
{
	for (; *text; text++) {
		if (*text >= 'A' && *text <= 'Z')
			buf_add_char(out, (char)(*text - 'A' + 'a'));
		else if ((*text >= 'a' && *text <= 'z') || (*text >= '0' && *text <= '9'))
			buf_add_char(out, *text);
		else
			buf_add_char(out, '_');
	}
}

void exposition_add_label(struct exposition *page, const char *name, struct value value)
{
	const char *text;

	if (!value.type)
		return;
	page->scratch.length = 0;
	value_format(&page->scratch, &value);
	text = buf_get_string(&page->scratch);
	buf_add_char(&page->labels, page->labels.length ? ',' : '{');
	exposition_add_name(&page->labels, name);
	buf_add_string(&page->labels, "=\"");
	add_escaped(&page->labels, text, page->scratch.length, true);
	buf_add_char(&page->labels, '"');
}

static const char *format_series(struct exposition *page, const struct family *family)
{
	page->scratch.length = 0;
	buf_add_string(&page->scratch, family->name);
	buf_add(&page->scratch, page->labels.data, page->labels.length);
	buf_add_string(&page->scratch, page->labels.length ? "}" : "");
	return buf_get_string(&page->scratch);
}

bool exposition_has(struct exposition *page, const struct family *family)
{
	const char *series = format_series(page, family);

	return map_find(&page->series, series, strlen(series));
}

static struct family_samples *find_or_add_group(struct exposition *page,
						const struct family *family)
{
	bool added;
	struct family_samples *group = map_add(&page->families, family->name, strlen(family->name),
					       sizeof(*group), &added);

	if (added) {
		group->family.name = arena_string(&page->families.arena, family->name);
		group->family.help = arena_string(&page->families.arena, family->help);
		group->family.type = family->type;
		buf_add(&page->groups, &group, sizeof(struct family_samples *));
	}
	return group;
}

static struct metric_sample *find_or_add_sample(struct exposition *page,
						const struct family *family)
{
	const char *series = format_series(page, family);
	bool added;
	struct metric_sample *sample =
		map_add(&page->series, series, strlen(series), sizeof(*sample), &added);
	struct family_samples *group;

	if (!added)
		return sample;
	group = find_or_add_group(page, family);
	if (!group)
		return nullptr;
	sample->series = arena_string(&page->series.arena, series);
	*(group->last ? &group->last->next : &group->first) = sample;
	group->last = sample;
	buf_add(&page->samples, &sample, sizeof(struct metric_sample *));
	return sample;
}

void exposition_add(struct exposition *page, const struct family *family, struct value value)
{
	struct metric_sample *sample = value.type ? find_or_add_sample(page, family) : nullptr;

	page->labels.length = 0;
	page->failed |= value.type && !sample;
	if (!sample)
		return;
	if (value.type == TYPE_REAL) {
		sample->value.type = TYPE_REAL;
		sample->value.real += value.real;
		return;
	}
	sample->value.type = TYPE_NUMBER;
	if (ckd_add(&sample->value.number, sample->value.number, value.number))
		sample->value.number = UINT64_MAX;
}

size_t exposition_mark(const struct exposition *page)
{
	return BUF_COUNT(&page->samples, struct metric_sample *);
}

void exposition_retract(struct exposition *page, size_t mark)
{
	struct metric_sample **samples = BUF_ITEMS(&page->samples, struct metric_sample *);

	for (; mark < exposition_mark(page); mark++)
		samples[mark]->value = (struct value){};
}

static void write_heading(const struct family *family, struct buf *out)
{
	const char *suffix = strrchr(family->name, '_');
	const char *default_type = suffix && !strcmp(suffix, "_total") ? "counter" : "gauge";

	buf_printf(out, "# HELP %s ", family->name);
	add_escaped(out, family->help, strlen(family->help), false);
	buf_printf(out, "\n# TYPE %s %s\n", family->name, family->type ?: default_type);
}

static void write_group(const struct family_samples *group, struct buf *out)
{
	size_t start = out->length;

	for (const struct metric_sample *sample = group->first; sample; sample = sample->next) {
		if (!sample->value.type)
			continue;
		if (out->length == start)
			write_heading(&group->family, out);
		buf_add_string(out, sample->series);
		buf_add_char(out, ' ');
		value_format(out, &sample->value);
		buf_add_char(out, '\n');
	}
}

bool exposition_write(const struct exposition *page, struct buf *out)
{
	if (page->failed || page->families.arena.failed || page->series.arena.failed ||
	    page->groups.failed || page->samples.failed || page->labels.failed ||
	    page->scratch.failed)
		return false;
	for (size_t i = 0; i < BUF_COUNT(&page->groups, struct family_samples *); i++)
		write_group(BUF_ITEMS(&page->groups, struct family_samples *)[i], out);
	return !out->failed;
}

void exposition_free(struct exposition *page)
{
	map_free(&page->families);
	map_free(&page->series);
	buf_free(&page->groups);
	buf_free(&page->samples);
	buf_free(&page->labels);
	buf_free(&page->scratch);
}
