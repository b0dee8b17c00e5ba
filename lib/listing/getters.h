/* SPDX-License-Identifier: MIT */
/* The getters and field rows that the tables of many objects share. */
#ifndef LISTING_GETTERS_H
#define LISTING_GETTERS_H

#include "listing/listing.h"

/* A netlink attribute of the row, or of the row's device, as the field's type. */
get_fn get_attr, get_device_attr;
#define ATTR(name) .get = get_attr, .at = NLDEV_##name
#define DEVICE_ATTR(name) .get = get_device_attr, .at = NLDEV_##name

/* A file, as a number or as text, by its path below the sysfs directory of the device or port. */
get_fn get_device_file, get_port_file;
#define DEVICE_FILE(file) .get = get_device_file, .path = (file)
#define PORT_FILE(file) .get = get_port_file, .path = (file)

get_fn get_device_name, get_device_index, get_port, get_link, get_link_of_port;

/* clang-format off */

/* What JSON has in place of "dev". */
#define DEVICE_ID_FIELDS \
	{ "ifindex", "Index of the RDMA device", NUMBER, .get = get_device_index, EXTRA }, \
	{ "ifname", "Name of the RDMA device", TYPE_DEVICE, .get = get_device_name, EXTRA }

/* The first rows of an object that belongs to a device. The arguments go into the "dev" row. */
#define DEVICE_FIELDS(...) \
	{ "dev", "RDMA device", TYPE_DEVICE, .get = get_device_name, .json = "ifindex,ifname", \
	  .alias = "link", __VA_ARGS__ }, \
	DEVICE_ID_FIELDS

/* The first rows of an object that belongs to a port. JSON has @json_fields in place of "link". */
#define LINK_FIELDS_AS(json_fields) \
	{ "link", "RDMA device and port; DEV/- without a port", TYPE_LINK, .get = get_link, \
	  .json = (json_fields) }, \
	{ "dev", "RDMA device", TYPE_DEVICE, .get = get_device_name, .json = "ifindex,ifname", EXTRA }, \
	DEVICE_ID_FIELDS, \
	{ "port", "Port of the RDMA device", NUMBER, .get = get_port, EXTRA }
#define LINK_FIELDS LINK_FIELDS_AS("ifindex,ifname,port")

/* For a listing in which only some rows are about a port. The others pass if their device does. */
#define LINK_SCOPE_FIELD \
	{ "link", "RDMA device and port; as a filter, leaves out the other ports", TYPE_LINK, \
	  .get = get_link_of_port, .json = "ifindex,ifname,port", .flags = FIELD_SCOPE, EXTRA }

/* "0: rxe0: ", with which iproute2 starts a line about a whole device. */
#define NUMBERED_DEVICE_FIELDS \
	{ "ifindex", "Index of the RDMA device", NUMBER, .get = get_device_index, \
	  .before = "", .after = ": " }, \
	{ "dev", "RDMA device", TYPE_DEVICE, .get = get_device_name, .json = "ifindex,ifname", \
	  .alias = "link", .before = "", .after = ": " }, \
	{ "ifname", "Name of the RDMA device", TYPE_DEVICE, .get = get_device_name, EXTRA }

/* clang-format on */

/* iproute2's form for flags, on a line of their own. */
#define AS_CAPS .before = "\n    caps: <", .between = ", ", .after = ">"

#endif
