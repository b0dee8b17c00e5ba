/* SPDX-License-Identifier: MIT */
/* The "conn" listing: connected QPs, each with its other end and a verdict. */
#ifndef VIEWS_CONN_CONN_H
#define VIEWS_CONN_CONN_H

#include "host/host.h"
#include "listing/object.h"

extern const struct object conn_object, conn_summary_object;

/*
 * The parameters: the seconds between the samples, and for conn_object a switch that adds the
 * unconnected QPs. top polls with that switch, so it also prevents a third sample.
 */
#define CONN_WINDOW "window"
#define CONN_ALL "all-qps"

enum conn_summary_kind : uint8_t {
	SUMMARY_PROBLEM,
	SUMMARY_VERDICT,
	SUMMARY_OMITTED, /* What has no row. */
};

/* One count of the summary. It is valid during the callback. */
struct conn_summary_line {
	enum conn_summary_kind kind;
	const char *group; /* A stable name. */
	size_t count;
	const char *text;

	/* Only for a problem. The suspects are nullptr unless most of its QPs have them in common.
	 */
	const char *from, *to;
	size_t common_count;
	const struct conn_end *first;
	const char *cause; /* That QP's. */
};

/* The optional query_set_results() of conn_object. After the last row it receives a summary. */
struct conn_listener {
	/* Called in the order of the kinds. A result other than 0 ends the listing. */
	int (*callback)(const struct conn_summary_line *line, void *data);
	void *data;
};

#endif
