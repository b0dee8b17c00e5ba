// SPDX-License-Identifier: MIT
/* Copies the template of rdmatool-fields(7), and fills it in from the tables of fields. */
#include <stdio.h>
#include <stdlib.h>

#include "api/catalog.h"
#include "cli/cli.h"
#include "listing/hosts/each_host.h"

#define MARKER ".\\\" The objects go here.\n"

/* Prints a line, escaped so that roff reads no request in it. */
static void print_line(const char *text, const char *end)
{
	fputs("\\&", stdout);
	for (; *text; text++)
		if (*text == '\\')
			fputs("\\e", stdout);
		else
			putchar(*text);
	puts(end);
}

static void print_field(const struct field *field)
{
	static const char *const shown[] = { [LEVEL_DETAIL] = "Shown with -d",
					     [LEVEL_DRIVER] = "Shown with -dd",
					     [LEVEL_EXTRA] = "Shown on request" };

	printf(".It Cm \\&%s No (%s%s%s)\n", field->name, type_get_name(field->type),
	       field->unit ? ", " : "", field->unit ? field->unit : "");
	print_line(field->help, ".");
	if (shown[field->level])
		print_line(shown[field->level], ".");
	if (!field->names)
		return;
	puts(field->type == TYPE_FLAGS ? "Flags:" : "Values:");
	for (const struct name *name = field->names; name->name; name++)
		print_line(name->name, name[1].name ? "," : ".");
}

static void print_object(const struct object *object)
{
	printf(".Ss %s\n", object->name);
	print_line(object->help, ".");
	for (const struct command *command = commands; command->words; command++)
		if (!(command->flags & COMMAND_HIDDEN) &&
		    (command->object == object || command->raw == object))
			printf(".Dl rdmatool %s%s\n", command->raw == object ? "-r " : "",
			       command->words);
	if (object->extends)
		printf(".Pp\nIt also has the fields of\n.Sy %s .\n", object->extends->name);
	puts(".Bl -tag -width Ds");
	for (const struct field *field = object->fields; field->name; field++)
		print_field(field);
	if (!object->host_independent)
		print_field(&host_field);
	puts(".El");
}

int main(void)
{
	char *line = nullptr;
	size_t capacity;

	while (getline(&line, &capacity, stdin) > 0) {
		if (strcmp(line, MARKER) != 0) {
			fputs(line, stdout);
			continue;
		}
		puts(".Sh OBJECTS");
		for (size_t i = 0; catalog[i]; i++)
			print_object(catalog[i]);
	}
	free(line);
	return ferror(stdin) || fclose(stdout);
}
