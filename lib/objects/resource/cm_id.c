// SPDX-License-Identifier: MIT
/* The "cm_id" listing: the ids of the RDMA connection manager. */
#include "objects/resource/peer_ip.h"
#include "objects/resource/resource.h"

const struct name cm_id_states[] = {
	{ 0, "IDLE" },		 { 1, "ADDR_QUERY" },
	{ 2, "ADDR_RESOLVED" },	 { 3, "ROUTE_QUERY" },
	{ 4, "ROUTE_RESOLVED" }, { 5, "CONNECT" },
	{ 6, "DISCONNECT" },	 { 7, "ADDR_BOUND" },
	{ 8, "LISTEN" },	 { 9, "DEVICE_REMOVAL", .bad = true },
	{ 10, "DESTROYING" },	 {},
};

static const struct name port_spaces[] = {
	{ 0x002, "IPoIB" }, { 0x106, "TCP" }, { 0x111, "UDP" }, { 0x13f, "IB" }, {},
};

static bool get_address_port(struct row *row, const struct field *field, struct value *value)
{
	const struct value *address = row_get(row, field->path);

	if (address->type)
		value->number = address->address->port;
	return address->type;
}

static const struct field fields[] = {
	LINK_FIELDS,
	{ "cm-idn", "Id of the cm_id", NUMBER, ATTR(RES_CM_IDN) },
	{ "lqpn", "Number of its QP", NUMBER, ATTR(RES_LQPN) },
	{ "qp-type", "Transport service of its QP", ENUM(qp_types), ATTR(RES_TYPE) },
	{ "state", "State of the connection", ENUM(cm_id_states), ATTR(RES_STATE) },
	{ "ps", "Port space", ENUM(port_spaces), ATTR(RES_PS) },
	OWNER_FIELDS,
	{ "src-addr", "Local address and port", ADDRESS, ATTR(RES_SRC_ADDR),
	  .style = STYLE_UNBRACKETED },
	{ "dst-addr", "Remote address and port", ADDRESS, ATTR(RES_DST_ADDR),
	  .style = STYLE_UNBRACKETED },
	{ "src-port", "Local port", NUMBER, .get = get_address_port, .path = "src-addr", EXTRA },
	{ "dst-port", "Remote port", NUMBER, .get = get_address_port, .path = "dst-addr", EXTRA },
	PEER_IP_FIELD("dst-addr"),
	DRIVER_FIELD,
	{},
};

const struct object cm_id_object =
	RESOURCE_OBJECT(cm_id, "Connection manager ids: listeners and connections");
