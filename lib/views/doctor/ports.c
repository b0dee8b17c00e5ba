// SPDX-License-Identifier: MIT
/* Reads what the rules for a single port need, and calls them. */
#include "views/doctor/ports.h"

#include "analysis/ports/role.h"
#include "listing/query/query.h"
#include "objects/device/gid.h"
#include "objects/resource/resource.h"
#include "source/uverbs/qp_reply.h"
#include "views/port/roles.h"
#include "views/topology/collect.h"

static constexpr uint32_t GSI_QP_NUMBER = 1;

/* nullptr only if the device is not in the topology. */
static struct topology_port *load_port(struct doctor *doctor, struct row *row,
				       enum topology_part parts)
{
	return topology_load_row(doctor->entry, row, TOPOLOGY_LINK | parts);
}

/* @field and @values are an optional filter. ROW_DROP if the port cannot be read. */
static int list_port_rows(struct row *port, const struct object *object, const char *field,
			  const char *values, row_fn *visit, void *data)
{
	struct host *host = port->listing->host;
	struct query *query;
	int err = query_new(&query, host, object) ?:
			  query_where_device(query, port->device, port->port);

	if (!err && field)
		err = query_where(query, field, values);
	err = err ?: query_each(query, visit, data);
	query_free(query);
	return err && !host_tolerate(host, err) ? ROW_DROP : err;
}

struct state_check {
	struct doctor *doctor;
	struct buf spares; /* Their names. */
};

static int check_state(struct row *row, void *data)
{
	struct state_check *check = data;
	struct doctor *doctor = check->doctor;
	struct topology_port *port = load_port(doctor, row, TOPOLOGY_USE);
	enum port_use use = port && port->selected ? port_classify_use(port) : USE_UNKNOWN;

	if (use > USE_STANDBY || (use > USE_ACTIVE && port->naming == NAMED_BY_NUMBER))
		load_port(doctor, row, TOPOLOGY_NETDEV | TOPOLOGY_MODEL);
	if (port && port->selected && port_evaluate_state(&doctor->findings, port))
		buf_printf(&check->spares, "%s%s", check->spares.length ? ", " : "", port->link);
	return 0;
}

int check_port_states(struct doctor *doctor)
{
	struct state_check check = { doctor };
	int err = doctor_each(doctor, &port_object, nullptr, check_state, &check);

	if (check.spares.length)
		findings_add(&doctor->findings, FINDING_PORTS_SPARE,
			     suspect_from_host(doctor->entry),
			     EVIDENCE({ "ports", value_from_text(buf_get_string(&check.spares)) }));
	doctor->arena.failed |= check.spares.failed;
	buf_free(&check.spares);
	return err;
}

int check_subnet_manager(struct doctor *doctor, struct row *row)
{
	struct topology_port *port = load_port(doctor, row, 0);

	if (port && port->has_lids)
		port_evaluate_subnet_manager(&doctor->findings,
					     load_port(doctor, row, TOPOLOGY_MODEL));
	return 0;
}

static int count_gid(struct row *gid, void *data)
{
	const struct value *local = row_get(gid, "local");
	struct gid_counts *counts = data;

	counts->total++;
	counts->unknown += !local->type;
	counts->local += local->number;
	counts->routable += local->number && (row_get(gid, "version")->number == GID_IB ||
					      row_get(gid, "scope")->number > SCOPE_LINK);
	return 0;
}

int check_gids(struct doctor *doctor, struct row *row)
{
	struct topology_port *port = load_port(doctor, row, 0);
	struct gid_counts counts = {};
	int err;

	if (!port || !port_uses_gids(port) ||
	    !port_uses_gids(load_port(doctor, row, TOPOLOGY_GIDS)))
		return 0;
	err = list_port_rows(row, &gid_object, nullptr, nullptr, count_gid, &counts);
	if (!err && !counts.routable) {
		load_port(doctor, row, TOPOLOGY_NETDEV | TOPOLOGY_MODEL | TOPOLOGY_ROLE);
		counts.initial_netns = host_is_in_initial_netns(doctor->host);
	}
	if (!err)
		port_evaluate_gids(&doctor->findings, port, counts);
	return err;
}

int check_gid_table(struct doctor *doctor, struct row *row)
{
	struct topology_port *port = load_port(doctor, row, 0);

	if (port && !port_is_infiniband(port) && port_uses_gids(port))
		port_evaluate_gid_table(&doctor->findings, load_port(doctor, row, TOPOLOGY_GIDS));
	return 0;
}

struct gsi_check {
	struct doctor *doctor;
	struct row *port;
};

/* Linux 5.10 lists one GSI QP for each device, without its port. */
static int check_gsi_qp(const struct attrs *qp, void *data)
{
	const struct gsi_check *check = data;
	const struct device *device = check->port->device;
	uint64_t lqpn, type, state, number = check->port->port;
	bool is_port_known = attrs_get_number(qp, NLDEV_PORT_INDEX, &number) ||
			     device->first_port == device->last_port;
	struct topology_port *port;

	if (!attrs_get_number(qp, NLDEV_RES_LQPN, &lqpn) || lqpn != GSI_QP_NUMBER ||
	    !attrs_get_number(qp, NLDEV_RES_TYPE, &type) || type != QP_TYPE_GSI ||
	    !attrs_get_number(qp, NLDEV_RES_STATE, &state) || number != check->port->port)
		return 0;
	port = load_port(check->doctor, check->port,
			 state == QP_STATE_ERR ? TOPOLOGY_NETDEV | TOPOLOGY_MODEL : 0);
	if (port)
		port_evaluate_gsi_qp(&check->doctor->findings, port, state, is_port_known);
	return 0;
}

/* A listing of QPs would apply the user's choice of port, and so drop a QP that has none. */
int check_gsi(struct doctor *doctor, struct row *row)
{
	struct table_read read = { &qp_table, row->device, .one = true, .id = GSI_QP_NUMBER };
	int err = host_read_rows(doctor->host, &read, check_gsi_qp,
				 &(struct gsi_check){ doctor, row });

	return err ? host_tolerate(doctor->host, err) : 0;
}

static int copy_pkey(struct row *row, void *data)
{
	const struct value *pkey = row_get(row, "pkey");

	*(struct default_pkey *)data = (struct default_pkey){ .in_use = true,
							      .readable = pkey->type,
							      .value = (uint16_t)pkey->number };
	return 0;
}

int check_pkey(struct doctor *doctor, struct row *row)
{
	struct topology_port *port = load_port(doctor, row, 0);
	struct default_pkey pkey = {};
	int err = list_port_rows(row, &pkey_object, "index", "0", copy_pkey, &pkey);

	if (!err && port)
		port_evaluate_pkey(&doctor->findings, port, pkey);
	return err;
}
