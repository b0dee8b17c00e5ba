/* SPDX-License-Identifier: MIT */
/* The values of text fields that come from a table: checks, codes and compared facts. */
#ifndef VIEWS_CHOICES_H
#define VIEWS_CHOICES_H

#include "listing/object.h"

/* @choice lasts until the function returns. */
typedef void choice_fn(const char *choice, void *data);

/* Calls @visit for each value that @field may have, possibly more than once. */
void field_list_choices(const struct object *object, const struct field *field, choice_fn *visit,
			void *data);

#endif
