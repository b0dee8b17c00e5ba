/* SPDX-License-Identifier: MIT */
/* The field "peer-ip" of an object that has "peer-addr" or a similar field. */
#ifndef OBJECTS_RESOURCE_PEER_IP_H
#define OBJECTS_RESOURCE_PEER_IP_H

#include "model/row.h"

/*
 * The address in the field field->path, without its port. A listener's has port 0, and is treated
 * as absent.
 */
static inline bool get_peer_ip(struct row *row, const struct field *field, struct value *value)
{
	const struct value *socket = row_get(row, field->path);
	struct address address;

	if (!socket->type || !socket->address->port)
		return false;
	address = *socket->address;
	address.has_port = false;
	address.port = 0;
	return value_set_address(value, row, &address);
}

/* clang-format off */
#define PEER_IP_FIELD(from) \
	{ "peer-ip", "Remote address without the port, if rdma_cm knows it", ADDRESS, \
	  .get = get_peer_ip, .path = (from), EXTRA }
/* clang-format on */

#endif
