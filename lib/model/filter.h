/* SPDX-License-Identifier: MIT */
/* The values of a filter: [^]TERM[,TERM]..., parsed and matched once per type of value. */
#ifndef MODEL_FILTER_H
#define MODEL_FILTER_H

#include "base/diag.h"
#include "model/row.h"

enum {
	PORT_ANY = -1,
	PORT_NONE = -2
};

/* One of a filter's values. For a field of TYPE_ANY, several members may be set. */
struct term {
	const char *pattern;	/* With * and ?, and backslashes that escape. */
	const char *literal;	/* The pattern without escapes, or NULL if it has a wildcard. */
	int64_t port;		/* Only for a device or link field. */
	struct value low, high; /* Absent unless the term is a number or a range of them. */
	const struct address *address;
	size_t prefix_length; /* Of the start of @pattern that matches only itself. */
};

struct interval {
	uint64_t first, last; /* Inclusive. */
};

struct filter {
	const struct field *field;
	const struct field *also; /* From field->also. */
	const char *text;	  /* As it was typed. */
	bool negated;
	struct term *terms;
	size_t count;
	/* If all terms are unsigned numbers or ranges: their union, sorted for a binary search. */
	struct interval *intervals;
	size_t interval_count;
	bool sorted_by_prefix; /* Set for a text field, whose @terms are in that order. */
};

/* Set filter->field first. The result lives in @arena. */
[[nodiscard]] int filter_parse(struct filter *filter, const char *text, struct arena *arena,
			       struct diag *diag);

/* Appends the term that matches just @text. */
void filter_escape(struct buf *out, const char *text);

/* A copy of @text without the backslashes that escape. NULL means no memory. */
const char *filter_unescape(struct arena *arena, const char *text);

/* Appends the term that matches just this device, and just this port unless it is negative. */
void filter_escape_link(struct buf *out, const char *device, int64_t port);

/* Whether the row passes. An absent value passes only with FIELD_SCOPE. */
bool filter_passes(const struct filter *filter, struct row *row);

/* For a filter on devices or links: whether rows of @device at @port can pass. */
bool filter_admits(const struct filter *filter, const char *device, int64_t port);

/* Whether only one number passes, and which. */
bool filter_get_single_value(const struct filter *filter, uint64_t *number);

/* Intersects the row's list of ranges with the filter's. */
void filter_trim(const struct filter *filter, struct row *row);

#endif
