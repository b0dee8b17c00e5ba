// SPDX-License-Identifier: MIT
/* First inputs. They come from the tables and the tests' data, so they never go stale. */
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <unistd.h>

#include "harness.h"

static const char *seed_directory;

void write_seeds(const char *directory)
{
	seed_directory = directory;
	make_seeds();
}

void add_seed(const void *bytes, size_t length)
{
	static unsigned int count;
	char path[PATH_MAX];
	int fd;

	snprintf(path, sizeof(path), "%s/%u", seed_directory, count++);
	fd = open(path, O_WRONLY | O_CREAT, 0644);
	refill(fd, bytes, length);
	close(fd);
}

void add_text_seed(const char *format, ...)
{
	struct buf text = {};
	va_list arguments;

	va_start(arguments, format);
	buf_vprintf(&text, format, arguments);
	va_end(arguments);
	add_seed(text.data, text.length);
	buf_free(&text);
}

static const char *sample_filter(const struct field *field)
{
	if (field->names)
		return field->names[0].name;
	if (field->type == TYPE_ADDRESS)
		return "192.0.2.0/24,[2001:db8::1]:7471";
	if (field->type == TYPE_DEVICE || field->type == TYPE_LINK)
		return "*0/1";
	return field->type == TYPE_TEXT ? "^r*,\\?" : "1,0x10-20,1M-";
}

/* Frees @line. */
static void add_line(struct buf *line, char separator)
{
	for (size_t i = 0; i < line->length; i++)
		if (line->data[i] == ' ')
			line->data[i] = separator;
	add_seed(line->data, line->length);
	buf_free(line);
}

static void add_option_seeds(const struct command *command, const struct option_spec *option,
			     char separator)
{
	struct buf line = {};

	for (; option && option->name; option++) {
		buf_printf(&line, "%s %s--%s", command->words, command->raw ? "-r " : "",
			   option->name);
		if (option->argument)
			buf_printf(&line, " %s", option->choices ? option->choices : "1");
		add_line(&line, separator);
	}
}

void add_command_seeds(char separator)
{
	static const char *const shapes[] = { "--sort", "--count-by", "--fields" };
	struct buf line = {};
	size_t turn = 0;

	add_option_seeds(commands, global_options, separator);
	add_option_seeds(commands, listing_options, separator);
	for (const struct command *command = commands; command->words; command++) {
		const struct field *field = command->object ? command->object->fields : nullptr;

		buf_printf(&line, "%s %s", command->words,
			   field || !command->arguments ? "-dd" : command->arguments);
		add_line(&line, separator);
		add_option_seeds(command, command->options, separator);
		for (; field && field->name; field++, turn++) {
			buf_printf(&line, "%s --format %s %s %s", command->words,
				   formats[turn % 5]->name, shapes[turn % 3], field->name);
			if (turn % 2)
				buf_printf(&line, " %s %s", field->name, sample_filter(field));
			add_line(&line, separator);
		}
	}
}
