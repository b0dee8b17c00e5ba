// SPDX-License-Identifier: MIT
/* Samples every host, pairs the QPs, and lists them by verdict, worst first. */
#include "base/cleanup.h"
#include "base/diag_dedup.h"
#include "base/number.h"
#include "listing/hosts/each_host.h"
#include "views/conn/internal.h"
#include "views/topology/collect.h"

static constexpr int WINDOW_MAX_SECONDS = 86400;

static const struct cache_kind view_kind = { sizeof(struct conn_view) };

/* Leaves *@window unchanged if the parameter is not set. */
static int parse_window(struct listing *listing, uint64_t *window)
{
	const char *text = listing_get_argument(listing, CONN_WINDOW), *rest = text;
	uint64_t whole = 0;

	if (!text)
		return 0;
	if (host_is_replay(listing->host) || listing->hosts->several)
		return diag_usage(
			listing->diag,
			"a capture has its own window; give --window to 'capture --query'");
	if (*rest == '.' || !number_scan_digits(&rest, 10, &whole)) {
		*window = whole * SECOND + number_scan_nanoseconds(&rest);
		if (!*rest && whole <= WINDOW_MAX_SECONDS && *window >= MILLISECOND)
			return 0;
	}
	return diag_usage(listing->diag, "--window takes seconds from 0.001 to %d, not '%s'",
			  WINDOW_MAX_SECONDS, text);
}

struct conn_view *conn_get_view(struct listing *listing)
{
	return cache_get(&listing->state, &view_kind);
}

static int add_host(struct listing *listing)
{
	struct conn_view *view = conn_get_view(listing);
	struct topology_host *entry;

	return topology_add_host(&view->topology, listing->host, &entry) ?:
		       conn_sample_host(entry, listing);
}

static int check_named_devices(struct listing *listing)
{
	return listing->hosts->several || listing->hosts->is_member ?
		       0 :
		       listing_check_named_devices(listing, listing->host, nullptr);
}

/* A QP's other end may be on any host, so the filters choose among the rows alone. */
static int add_hosts(struct listing *listing)
{
	struct diag_dedup dedup = {};
	int err = 0;

	diag_dedup_begin(&dedup, listing->diag);
	if (listing_selects_devices(listing) || listing_has_positive_filter(listing, "host"))
		err = listing_each_host(listing, check_named_devices);
	if (!err)
		err = listing_each_host_unfiltered(listing, add_host);
	diag_dedup_end(&dedup);
	return err;
}

static void select_row(struct listing *listing, const struct conn_end *end)
{
	listing->row.device = &end->device->topology->identity;
	listing->row.port = end->port;
	listing->row.has_port = end->port;
	listing->row.item = end;
}

/* An unconnected QP has a row only if a filter is on the field that excludes it. */
static bool is_listed(const struct listing *listing, const struct conn_end *end)
{
	return end->verdict != VERDICT_NONE || listing_get_argument(listing, CONN_ALL) ||
	       listing_has_positive_filter(listing, "code") ||
	       listing_has_positive_filter(listing,
					   end->samples.state < QP_STATE_RTR ? "state" : "type");
}

static int emit_rows(struct listing *listing, const struct topology *topology, enum verdict verdict)
{
	FOR_EACH_END_OF_TOPOLOGY(end, topology) {
		if (end->gone || end->verdict != verdict || !is_listed(listing, end))
			continue;
		select_row(listing, end);

		int err = listing_emit(listing);
		if (err)
			return err;
	}
	return 0;
}

static bool passes_filters(struct listing *listing, const struct conn_end *end)
{
	select_row(listing, end);

	bool passes = !listing_find_failed_filter(listing, nullptr);
	row_clear(&listing->row);
	return passes;
}

static void count_omitted(struct listing *listing, struct conn_device *device, size_t *omitted)
{
	FOR_EACH_END(end, device) {
		bool is_ud = end->code == FINDING_QP_DATAGRAM;

		if (!end->gone && (is_ud || end->code == FINDING_QP_LEFT_IN_INIT) &&
		    !is_listed(listing, end))
			omitted[is_ud ? OMITTED_UD : OMITTED_INIT] += passes_filters(listing, end);
	}
	/* The filters see a cm_id as a QP that has only its port and its owner. */
	for (const struct conn_cm_id *id = device->connecting; id; id = id->next)
		omitted[OMITTED_CONNECTING] += passes_filters(
			listing, &(struct conn_end){ .samples.span = &device->span,
						     .device = device,
						     .owner = id->owner,
						     .lqpn = id->lqpn,
						     .port = id->port,
						     .verdict = VERDICT_NONE,
						     .code = FINDING_QP_UNCONNECTED });
}

static int report_summary(struct listing *listing, struct conn_view *view)
{
	FOR_EACH_HOST(host, &view->topology)
		FOR_EACH_DEVICE(device, host)
			if (device->connections && !host->stale)
				count_omitted(listing, device->connections, view->omitted);
	return summary_report(view, listing);
}

/* Captures can be close in time, and still miss each other's windows. */
static void warn_of_disjoint_windows(struct listing *listing, const struct topology *topology)
{
	FOR_EACH_HOST(host, topology) {
		const struct conn_end *found = nullptr;

		FOR_EACH_END_OF_HOST(end, host)
			if (!found && end->code == FINDING_QP_WINDOWS_DISJOINT &&
			    end->remote_port && end->remote_port->device->host != host)
				found = end;
		if (found)
			diag_report(listing->diag, DIAG_WARNING,
				    "%s: its samples and those of %s do not overlap in time",
				    host->name, found->remote_port->device->host->name);
	}
}

static int count_row(struct listing *listing)
{
	if (listing->results.conn && summary_add(conn_get_view(listing), listing->row.item))
		return diag_no_memory(listing->diag);
	return 0;
}

static void clear_view(struct conn_view **view)
{
	if (!*view)
		return;
	topology_free(&(*view)->topology);
	conn_causes_free(&(*view)->causes);
	map_free(&(*view)->suspects);
	**view = (struct conn_view){};
}

static int list_connections(struct listing *listing)
{
	CLEANUP(clear_view) struct conn_view *view = conn_get_view(listing);
	struct host *host = listing->host;
	uint64_t outer_interval = host->sample_interval;
	int err;

	if (!view)
		return diag_no_memory(listing->diag);
	if (listing_get_argument(listing, CONN_ALL))
		host->sample_interval = outer_interval ?: CONN_WINDOW_DEFAULT;
	err = parse_window(listing, &host->sample_interval) ?: add_hosts(listing);
	host->sample_interval = outer_interval;
	if (err)
		return err;
	if (conn_pair_ends(&view->topology))
		return diag_no_memory(listing->diag);
	warn_of_disjoint_windows(listing, &view->topology);
	for (enum verdict verdict = 0; !err && verdict < VERDICTS; verdict++)
		err = emit_rows(listing, &view->topology, verdict);
	return err || !listing->results.conn ? err : report_summary(listing, view);
}

const struct object conn_object = {
	.name = "conn",
	.help = "Connected QPs, each with its other end and whether it moves",
	.fields = conn_fields,
	.list = list_connections,
	.finish = count_row,
	PARAMETERS({ CONN_WINDOW }, { CONN_ALL }),
	.host_independent = true,
	.captured = CAPTURED_QUERY,
};
