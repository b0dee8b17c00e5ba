// SPDX-License-Identifier: MIT
/* One collection: every collector on every device, and whether each succeeded. */
#include "base/cleanup.h"
#include "base/clock.h"
#include "host/timeout.h"
#include "metrics/collector.h"
#include "metrics/qp_dumps.h"
#include "model/filter.h"
#include "objects/objects.h"
#include "views/port/role_devices.h"

static const struct family success_family = { "rdma_scrape_collector_success",
					      "Whether the collector read every device." };
static const struct family duration_family = { "rdma_scrape_collector_duration_seconds",
					       "How long the collector took." };

struct device_labels get_device_labels(struct row *row)
{
	return (struct device_labels){ *row_get(row, "dev"),
				       .index = row_get_distinguishing_index(row) };
}

void add_device_labels(struct exposition *page, struct device_labels labels)
{
	exposition_add_label(page, "device", labels.name);
	exposition_add_label(page, "ifindex", labels.index);
}

void metric_add_labels(struct exposition *page, const struct metric *metric, struct row *row)
{
	add_device_labels(page, get_device_labels(row));
	if (row_find_field(row, "port"))
		exposition_add_label(page, "port", *row_get(row, "port"));
	for (size_t i = 0; metric->labels && metric->labels[i]; i++)
		exposition_add_label(page, metric->labels[i], *row_get(row, metric->labels[i]));
}

static int add_row(struct row *row, void *data)
{
	struct scrape *scrape = data;

	for (const struct metric *metric = scrape->collector->metrics; metric->family.name;
	     metric++) {
		uint64_t number;

		if (metric->when &&
		    (!row_get_number(row, metric->when, &number) || number != metric->is))
			continue;
		metric_add_labels(&scrape->page, metric, row);
		if (metric->add)
			metric->add(scrape, metric, row);
		else
			exposition_add(&scrape->page, &metric->family,
				       metric->field ? *row_get(row, metric->field) :
						       value_from_number(1));
	}
	return 0;
}

int scrape_query(struct query **query, struct scrape *scrape, const struct object *object,
		 const struct device *device)
{
	int err = query_new(query, scrape->session->host, object);

	if (!err && device)
		err = query_where_device(*query, device, PORT_ANY);
	if (!err && !device && scrape->device_filter)
		err = query_where(*query, "dev", scrape->device_filter);
	return err;
}

int scrape_each(struct scrape *scrape, const struct object *object, const struct device *device,
		row_fn *visit, void *data)
{
	struct query *query;
	int err = scrape_query(&query, scrape, object, device);

	if (!err && object_find_parameter(object, WHOLE_COUNTS))
		err = query_set(query, WHOLE_COUNTS, "");
	if (!err)
		err = query_each(query, visit, data);
	query_free(query);
	return err;
}

static int collect_device(struct row *device, void *data)
{
	struct scrape *scrape = data;
	const struct collector *collector = scrape->collector;
	struct diag *diag = &scrape->session->diag;
	size_t mark = exposition_mark(&scrape->page);
	unsigned long missing = diag->missing;
	int err;

	for (const struct metric *metric = collector->metrics; metric->family.name; metric++) {
		if (collector->sums && !metric->labels) {
			metric_add_labels(&scrape->page, metric, device);
			exposition_add(&scrape->page, &metric->family, value_from_number(0));
		}
	}
	err = scrape_each(scrape, collector->object, device->device, add_row, scrape);
	if (err)
		diag_report_error(diag, DIAG_INCOMPLETE, "%s", diag->error);
	if (collector->sums && diag->missing != missing)
		exposition_retract(&scrape->page, mark);
	return 0;
}

static bool reads_qps(const struct collector *collector)
{
	return collector->object == &qp_object || collector->collect == collect_owners;
}

static int collect_samples(struct scrape *scrape)
{
	const struct collector *collector = scrape->collector;
	bool budgeted = scrape->plan->qp_dumps && reads_qps(collector);
	int err;

	if (budgeted && !scrape->has_qp_dumps)
		qp_dumps_supply(scrape->plan->qp_dumps, scrape->session);
	scrape->has_qp_dumps |= budgeted;
	err = collector->collect ?
		      collector->collect(scrape) :
		      scrape_each(scrape, &dev_object, nullptr, collect_device, scrape);
	return !err && budgeted ? scrape_report_qp_dump_errors(scrape) : err;
}

static void run_collector(struct scrape *scrape)
{
	const struct collector *collector = scrape->collector;
	struct diag *diag = &scrape->session->diag;
	unsigned long missing = diag->missing;
	uint64_t start = clock_get_monotonic();
	struct value seconds = { .type = TYPE_REAL };
	int err = collect_samples(scrape);

	if (err)
		diag_report_error(diag, DIAG_INCOMPLETE, "%s", diag->error);
	seconds.real = (double)(clock_get_monotonic() - start) / SECOND;
	exposition_add_label(&scrape->page, "collector", value_from_text(collector->name));
	exposition_add(&scrape->page, &success_family,
		       value_from_number(diag->missing == missing && !scrape->lacks_devices));
	exposition_add_label(&scrape->page, "collector", value_from_text(collector->name));
	exposition_add(&scrape->page, &duration_family, seconds);
}

/* The output shows what is missing, so to the caller it is no more than a warning. */
static void forward_diagnostic(enum diag_severity kind, const struct error_cause *cause,
			       const char *message, void *data)
{
	struct scrape *scrape = data;
	const struct timed_out *stuck = nullptr;

	/* A timeout fails many collectors, and is reported once, at the end. */
	while ((stuck = timed_out_next(scrape->session->host, stuck)))
		if (cause->kind == ERROR_TIMEOUT && !strcmp(cause->subject, stuck->target.text))
			return;
	if (scrape->collector)
		diag_report_cause(&scrape->scope.outer, DIAG_WARNING, cause, "collector %s: %s",
				  scrape->collector->name, message);
	else
		diag_report_cause(&scrape->scope.outer, DIAG_WARNING, cause, "%s", message);
}

static int skip_row(struct row *row, void *data)
{
	return 0;
}

/* Only a snapshot's first listing reports a gap in the list of devices. An error comes each time.
 */
static void list_devices(struct scrape *scrape)
{
	(void)scrape_each(scrape, &dev_object, nullptr, skip_row, nullptr);
	scrape->lacks_devices = scrape->session->diag.missing;
}

static bool needs_qp_dumps(const struct metrics_plan *plan)
{
	for (size_t i = 0; plan->qp_dumps && collectors[i].name; i++)
		if (!(plan->excluded_collectors >> i & 1) && reads_qps(&collectors[i]))
			return true;
	return false;
}

int metrics_collect(const struct metrics_plan *plan, struct session *session, struct buf *out)
{
	unsigned long exhaustion_count = exhaustion_get_count();
	struct scrape scrape = { plan, session };
	const struct timed_out *stuck = nullptr;
	CLEANUP(arena_free) struct arena arena = {};

	if (plan->excluded_devices)
		scrape.device_filter = arena_printf(&arena, "^%s", plan->excluded_devices);
	int err = arena.failed ? diag_no_memory(&session->diag) : session_snapshot_begin(session);
	if (err)
		return err;
	err = host_limit_role_devices(session->host, scrape.device_filter);
	diag_enter(&scrape.scope, &session->diag, forward_diagnostic, &scrape);
	list_devices(&scrape);
	if (needs_qp_dumps(plan))
		scrape_renew_qp_dumps(&scrape);
	for (size_t i = 0; collectors[i].name; i++) {
		scrape.collector = &collectors[i];
		if (plan->excluded_collectors >> i & 1)
			continue;
		/* The owners come from the same rows, and each QP costs a firmware command. */
		if (plan->by && collectors[i].sums)
			session_cache_table(session, collectors[i].object->table);
		run_collector(&scrape);
	}
	scrape_add_device_status(&scrape);
	diag_discard(&scrape.scope);
	while ((stuck = timed_out_next(session->host, stuck)))
		diag_report(&session->diag, DIAG_WARNING, "%s", stuck->message);
	session_snapshot_end(session);
	if (!exposition_write(&scrape.page, out))
		err = diag_no_memory(&session->diag);
	exposition_free(&scrape.page);
	return exhaustion_check_since(exhaustion_count, &session->diag) ?: err;
}
