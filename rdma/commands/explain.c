// SPDX-License-Identifier: MIT
#include <sys/stat.h>
#include <unistd.h>

#include "base/cleanup.h"
#include "commands/listing.h"
#include "output/report.h"
#include "parse/log/record.h"
#include "views/explain/paths.h"
#include "views/views.h"

static void begin_paragraphs(struct output *out)
{
	text_format.begin(out);
}

/* Appends "NAME VALUE" to a heading of @column columns, and returns its new number of columns. */
static size_t add_pair(struct output *out, size_t column, const struct field *field,
		       const struct value *value)
{
	bool is_bad = out->color && output_is_bad(value, field->flags & FIELD_ALARM);
	size_t width;

	out->scratch.length = 0;
	output_add_value(out, &out->scratch, value);
	const char *text = buf_get_string(&out->scratch);
	width = strlen(field->name) + 1 + text_get_width(text, strlen(text));
	if (column && column + COLUMN_GAP + width > output_get_width(out)) {
		buf_add_string(&out->buf, "\n  ");
		column = 2;
	} else if (column) {
		buf_add_repeated(&out->buf, ' ', COLUMN_GAP);
		column += COLUMN_GAP;
	}
	buf_printf(&out->buf, "%s %s%s%s", field->name, is_bad ? COLOR_BAD : "", text,
		   is_bad ? COLOR_OFF : "");
	return column + width;
}

/* A heading of the short fields, then the sentences, with lines broken to fit the terminal. */
static void add_paragraph(struct output *out, const struct value *cells)
{
	struct value sentences[ROW_FIELDS_MAX] = {};
	CLEANUP(buf_free) struct buf text = {};
	size_t column = 0, start;
	char *rest;

	buf_add_string(&out->buf, out->rows ? "\n" : "");
	for (size_t i = 0; i < out->columns.count; i++) {
		if (out->columns.stock && out->columns.fields[i]->before)
			sentences[i] = cells[i];
		else if (cells[i].type)
			column = add_pair(out, column, out->columns.fields[i], &cells[i]);
	}
	buf_add_char(&out->buf, '\n');
	start = out->buf.length;
	text_format.row(out, sentences);
	buf_add_string(&text, out->buf.failed ? "" : buf_get_string(&out->buf) + start);
	buf_add_char(&text, '\0');
	out->buf.length = start;
	out->buf.failed |= text.failed;
	for (char *line = text.failed ? nullptr : strtok_r(text.data, "\n", &rest); line;
	     line = strtok_r(nullptr, "\n", &rest)) {
		for (size_t length = strlen(line); length && line[length - 1] == ' ';)
			line[--length] = '\0';
		output_add_wrapped(out, 0, "      ", line);
	}
}

static const struct format paragraph_format = { "text", .begin = begin_paragraphs,
						.row = add_paragraph };

static bool is_field(const char *word)
{
	const struct field *field = explain_object.fields;

	while (field->name && strcmp(field->name, word) != 0)
		field++;
	return field->name;
}

static bool is_path(const char *word)
{
	return !strcmp(word, "-") || !access(word, F_OK);
}

/* Filters come in pairs after the paths. A pair that names no file may be a mistyped filter. */
static size_t count_paths(const char *const *words, size_t word_count)
{
	size_t count = word_count % 2;

	while (count + 1 < word_count && !is_field(words[count]) &&
	       (strpbrk(words[count], "./") || is_path(words[count]) || is_path(words[count + 1])))
		count += 2;
	return count;
}

/* Whether the last word is a status to explain. A file of the same name takes precedence. */
static bool names_status(const char *const *words, size_t word_count)
{
	uint32_t status;

	if (word_count == 2)
		return !strcmp(*words, "status");
	return word_count == 1 && !is_path(*words) &&
	       (log_parse_status(*words, &status) ||
		(**words && !(*words)[strspn(*words, "0123456789")]));
}

static bool are_several(const struct explain_paths *paths)
{
	struct stat status;

	return paths->count > 1 || (!stat(*paths->paths, &status) && S_ISDIR(status.st_mode));
}

/* Sentences do not fit a table's cells, so a person gets each error as a paragraph. */
static void choose_fields(struct listing_command *listing, const struct explain_paths *paths)
{
	static const struct report_layout with_file = { .fields = "+time,file" };
	const struct options *options = &listing->invocation->options;
	bool is_paragraph = listing->out.terminal && listing->out.format == &table_format &&
			    !option_count_uses(options, "table") &&
			    !option_count_uses(options, "format");

	if (option_count_uses(options, "fields"))
		return;
	if (is_paragraph) {
		listing->out.format = &paragraph_format;
		query_set_level(listing->query, LEVEL_DRIVER);
	} else if (are_several(paths) && listing->out.format->flat &&
		   !option_count_uses(options, "count-by")) {
		listing->out.layout = &with_file;
	}
}

int run_explain(struct invocation *invocation)
{
	static const char *const standard_input = "-";
	bool has_status = names_status(invocation->words, invocation->word_count);
	const char *status = has_status ? invocation->words[invocation->word_count - 1] : nullptr;
	size_t consumed = has_status ? invocation->word_count :
				       count_paths(invocation->words, invocation->word_count);
	struct explain_paths paths = { consumed && !has_status ? invocation->words :
								 &standard_input,
				       consumed && !has_status ? consumed : 1 };
	struct listing_command listing;
	int err;

	if (invocation->word_count == 1 && !strcmp(*invocation->words, "status"))
		return diag_usage(invocation->diag,
				  "'status' needs a number or a name, such as 12 or RETRY_EXC_ERR");
	invocation->words += consumed;
	invocation->word_count -= consumed;
	err = listing_command_open(&listing, invocation, &explain_object);
	if (err)
		return listing_command_finish(&listing, err);
	choose_fields(&listing, &paths);
	query_set_results(listing.query, (struct view_results){ .explain_paths = &paths });
	if (has_status)
		err = query_set(listing.query, EXPLAIN_STATUS, status);
	else if (!strcmp(*paths.paths, "-") && isatty(STDIN_FILENO))
		log_message("paste the log, then press Ctrl-D");
	return listing_command_finish(&listing, err);
}
