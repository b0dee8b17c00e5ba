/* SPDX-License-Identifier: MIT */
/*
 * Prometheus' text format. The format requires each family's series together and each series once,
 * so samples are gathered in any order and written at the end.
 */
#ifndef METRICS_EXPOSITION_H
#define METRICS_EXPOSITION_H

#include "base/map.h"
#include "model/value.h"

#define PROMETHEUS_CONTENT_TYPE "text/plain; version=0.0.4; charset=utf-8"

struct family {
	const char *name;
	const char *help;
	const char *type; /* A literal. By default counter if .name ends in _total, else gauge. */
};

/* Zeroed is empty. Running out of memory shows in exposition_write(). */
struct exposition {
	struct map families, series;
	struct buf groups;  /* The families, as they first appeared. */
	struct buf samples; /* The samples, in the same order. */
	struct buf labels, scratch;
	bool failed;
};

/* Adds a label to the next sample, unless the value is absent. A dash in @name becomes _. */
void exposition_add_label(struct exposition *page, const char *name, struct value value);

/* Whether @family has a sample with the labels given so far. */
bool exposition_has(struct exposition *page, const struct family *family);

/* Uses up the labels. @value, unless absent, is added to what the series already has. */
void exposition_add(struct exposition *page, const struct family *family, struct value value);

/* Removes the series that were begun after a mark. */
size_t exposition_mark(const struct exposition *page);
void exposition_retract(struct exposition *page, size_t mark);

/* Appends @text in lower case, with _ for each byte that a metric's name cannot hold. */
void exposition_add_name(struct buf *out, const char *text);

/* False means no memory. */
bool exposition_write(const struct exposition *page, struct buf *out);
void exposition_free(struct exposition *page);

#endif
