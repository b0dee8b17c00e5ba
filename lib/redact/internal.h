/* SPDX-License-Identifier: MIT */
#ifndef REDACT_INTERNAL_H
#define REDACT_INTERNAL_H

#include "host/fact.h"
#include "redact/pattern.h"
#include "redact/redact.h"

/* The rule for @key, or NULL if there is none. It appends the key with its pseudonyms to @out. */
const struct fact_type *fact_rule_find(struct pseudonym_map *map, const char *key, struct buf *out);

/* Passes on what may stay of each of these netlink messages. */
int redact_messages(struct pseudonym_map *map, const void *bytes, size_t length,
		    const struct sink *sink, struct diag *diag);

/* Whether it has been decided what becomes of this attribute. If not, it is dropped. */
bool attribute_has_rule(unsigned int type);

/* Whether the arguments in the key of an nldev fact are all of kinds that may stay. */
bool request_may_stay(const char *arguments);

#endif
