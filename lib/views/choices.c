// SPDX-License-Identifier: MIT
#include "views/choices.h"

#include "views/compare/internal.h"
#include "views/doctor/context.h"

static void list_property_choices(const char *field_name, choice_fn *visit, void *data)
{
	CLEANUP(buf_free) struct buf code = {};

	FOR_EACH_PROPERTY_SOURCE(source) {
		if (!strcmp(field_name, "fact")) {
			visit(source->property.name, data);
		} else if (!strcmp(field_name, "code")) {
			code.length = 0;
			fleet_property_format_code(&code, &source->property);
			visit(buf_get_string(&code), data);
		}
	}
}

void field_list_choices(const struct object *object, const struct field *field, choice_fn *visit,
			void *data)
{
	if (object == &compare_object) {
		list_property_choices(field->name, visit, data);
	} else if (object == &doctor_object && !strcmp(field->name, "check")) {
		for (const struct doctor_check *check = checks; check->name; check++)
			visit(check->name, data);
	} else if (!strcmp(field->name, "code") || !strcmp(field->name, "codes")) {
		for (size_t i = 0; i < FINDING_CODE_COUNT; i++)
			if (finding_types[i].code)
				visit(finding_types[i].code, data);
	}
}
