// SPDX-License-Identifier: MIT
/* The "fabric" and "fabric-path" listings. All ports are walked first, so they share one window. */
#include <inttypes.h>

#include "analysis/findings/text.h"
#include "base/number.h"
#include "listing/query/query.h"
#include "views/fabric/internal.h"
#include "views/views.h"

static constexpr uint32_t QPN_MAX = 0xffffff;

struct fabric_view {
	struct arena arena;
	struct fabric_port *ports, *last_port;
	uint16_t lid; /* 0 for the neighbours. */
	const char *lqpn;
};

static const struct cache_kind view_kind = { sizeof(struct fabric_view) };

static int add_port(struct listing *listing)
{
	struct fabric_view *view = cache_get(&listing->state, &view_kind);
	struct fabric_port *port;
	int err = fabric_port_new(&port, listing->host, listing->row.device, listing->row.port,
				  &view->arena);

	if (err || !port)
		return err;
	*(view->last_port ? &view->last_port->next : &view->ports) = port;
	view->last_port = port;
	return 0;
}

static int store_destination(struct row *row, void *lid)
{
	row_get_number(row, "dlid", lid);
	return ROW_STOP;
}

static int read_qp_destination(const struct fabric_port *port, const char *lqpn, uint16_t *ret_lid)
{
	struct query *query;
	uint64_t lid = UINT64_MAX;
	int err = query_new(&query, port->host, &qp_query_object)		?:
			  query_where_device(query, port->device, port->number) ?:
			  query_where(query, "lqpn", lqpn)			?:
			  query_each(query, store_destination, &lid);

	query_free(query);
	if (!err && (!lid || lid > LID_UNICAST_MAX))
		return diag_fail(
			port->host->diag, -ENOENT,
			"no QP %s with a known destination LID; 'rdmatool conn' lists them", lqpn);
	*ret_lid = (uint16_t)lid;
	return err;
}

static int add_port_name(struct fabric_port *port, int err)
{
	struct diag *diag = port->host->diag;

	return diag_wrap(diag, err, "%s/%u: %s", port->device->name, port->number, diag->error);
}

/* One port's failure is the listing's only if no port could be walked. */
static int walk_ports(struct fabric_view *view, struct host *host)
{
	bool has_path = false;
	int err = 0;

	for (struct fabric_port *port = view->ports; !err && port; port = port->next) {
		uint16_t lid = view->lid;

		err = view->lqpn ? read_qp_destination(port, view->lqpn, &lid) : 0;
		err = err ?: fabric_port_add_path(port, lid, lid ? PATH_REQUESTED : PATH_NEIGHBOUR);
		err = err ?: fabric_port_sample_counters(port, false, 0);
		has_path |= !err;
		if (err)
			err = add_port_name(port, err);
		if (has_path || port->next)
			err = host_tolerate(host, err);
	}
	if (!host_is_replay(host) && !host->sample_interval)
		return err;
	for (struct fabric_port *port = view->ports; !err && port; port = port->next)
		err = fabric_port_sample_counters(port, true, host->sample_interval);
	return err;
}

static void report_limits(const struct fabric_port *port, const struct fabric_path *path)
{
	const struct cable *last = path->last_cable;
	struct diag *diag = port->host->diag;
	const char *device = port->device->name;

	if (!last) {
		diag_report(diag, DIAG_WARNING,
			    "%s/%u: LID %u is its own, so no cable is on the path", device,
			    port->number, path->lid);
	} else if (last->walk_verdict == CABLE_NO_REPLY) {
		CLEANUP(findings_free) struct findings findings = {};
		CLEANUP(buf_free) struct buf text = {};

		cable_add_finding(&findings, FINDING_FABRIC_NO_REPLY, path, last, 0);
		if (findings_count(&findings))
			finding_format_summary(&text, findings_get(&findings, 0));
		diag_report(diag, DIAG_INCOMPLETE, "%s/%u: %s", device, port->number,
			    buf_get_string(&text));
	}
	if (last && last->local.type == NODE_SWITCH && last->local.port)
		diag_report(
			diag, DIAG_WARNING,
			"%s/%u: this is the path in the linear forwarding tables; adaptive routing, and the replies from LID %u, may use other paths",
			device, port->number, path->lid);
}

static int emit_path(struct listing *listing, const struct fabric_port *port)
{
	struct row *row = &listing->row;

	FOR_EACH_CABLE(cable, port->paths) {
		struct cable_row item = { port, port->paths, cable };
		int err;

		row->device = port->device;
		row->port = port->number;
		row->has_port = true;
		row->item = &item;
		err = listing_emit(listing);
		row->item = nullptr;
		if (err)
			return err;
	}
	report_limits(port, port->paths);
	return 0;
}

static void clear_view(struct fabric_view **view)
{
	if (!*view)
		return;
	arena_free(&(*view)->arena);
	**view = (struct fabric_view){};
}

static int list_cables(struct listing *listing, uint16_t lid, const char *lqpn)
{
	CLEANUP(clear_view) struct fabric_view *view = cache_get(&listing->state, &view_kind);
	int err;

	if (!view)
		return diag_no_memory(listing->diag);
	view->lid = lid;
	view->lqpn = lqpn;
	err = listing_each_port(listing, add_port);
	if (err)
		return err;
	if (!view->ports && (lid || lqpn))
		return diag_fail(listing->diag, -ENODEV, "no InfiniBand port is selected");
	if (!view->ports)
		diag_report(listing->diag, DIAG_WARNING, "no InfiniBand port is selected");
	if (view->ports != view->last_port && (lid || lqpn))
		return diag_usage(listing->diag,
				  "a path starts at one port; name it, such as %s/%u",
				  view->ports->device->name, view->ports->number);
	err = walk_ports(view, listing->host);
	for (const struct fabric_port *port = view->ports; !err && port; port = port->next)
		err = port->paths ? emit_path(listing, port) : 0;
	return err;
}

static int list_neighbours(struct listing *listing)
{
	return list_cables(listing, 0, nullptr);
}

static int parse_destination(const char *lid_text, const char *lqpn, uint16_t *ret_lid,
			     struct diag *diag)
{
	uint64_t lid = 0, number;

	if (!lid_text == !lqpn)
		return diag_usage(diag, "a path needs either 'to LID' or 'lqpn N'");
	if (lid_text && (number_parse(lid_text, LID_UNICAST_MAX, &lid) || !lid))
		return diag_usage(diag, "'to' needs a unicast LID from 1 to %" PRIu32 ", not '%s'",
				  LID_UNICAST_MAX, lid_text);
	if (lqpn && number_parse(lqpn, QPN_MAX, &number))
		return diag_usage(diag, "'lqpn' needs one QP number, not '%s'", lqpn);
	*ret_lid = (uint16_t)lid;
	return 0;
}

static int list_path(struct listing *listing)
{
	const char *lqpn = listing_get_argument(listing, FABRIC_PATH_LQPN);
	uint16_t lid = 0;

	return parse_destination(listing_get_argument(listing, FABRIC_PATH_LID), lqpn, &lid, listing->diag) ?:
		       list_cables(listing, lid, lqpn);
}

const struct object fabric_object = {
	.name = "fabric",
	.help = "Each InfiniBand port's switch port, and the subnet manager; sends MADs",
	.fields = fabric_fields,
	.list = list_neighbours,
};

const struct object fabric_path_object = {
	.name = "fabric-path",
	.help = "The cables on the path to a LID or to a QP's peer; sends MADs",
	.fields = fabric_path_fields,
	.list = list_path,
	PARAMETERS({ FABRIC_PATH_LID, .keyword = "the destination's LID" },
		   { FABRIC_PATH_LQPN, .keyword = "the number of a connected QP" }),
};
