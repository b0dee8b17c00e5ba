/* SPDX-License-Identifier: MIT */
/* The pieces of JSON, for a command whose rows are too large to be made into values first. */
#ifndef OUTPUT_JSON_H
#define OUTPUT_JSON_H

#include "output/output.h"

/* Appends what stands before a row, and returns the row's depth, for the functions below. */
int json_begin_row(struct output *out);
void json_end_row(struct output *out);

/* The depth of the members of an object at @depth. */
int json_get_member_depth(int depth);

void json_add_newline(struct buf *out, int depth);
void json_add_key(struct buf *out, const char *key, int depth);
void json_add_item_separator(struct buf *out, int depth);
void json_add_value(struct buf *out, const struct value *value, int depth);

#endif
