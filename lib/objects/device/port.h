/* SPDX-License-Identifier: MIT */
/* A port's network interface and its kind, for the "port" listing. */
#ifndef OBJECTS_DEVICE_PORT_H
#define OBJECTS_DEVICE_PORT_H

#include "objects/device/link.h"
#include "source/net/netdev.h"

/* Whether it has an address that reaches beyond its link. @netdev may be NULL. */
bool netdev_has_routable_address(const struct netdev *netdev);

/* In the functions below, @row is a row of port_object. */

/* The interface in the field "netdev", or NULL. */
const struct netdev *port_get_netdev(struct row *row);

/* The port's own interface as a member of its bond, or NULL. */
const struct bond_member *port_get_bond_member(struct row *row);

/* An SMI sub-device's ports are the planes of an InfiniBand port, though they have no LIDs. */
bool port_is_plane(struct row *row);

/* False for a representor or a plane, which has no link of its own. */
bool port_is_physical(struct row *row);

get_fn get_port_netdev, get_port_netdev_index, get_port_mtu, get_port_addresses, get_port_members;

#endif
