// SPDX-License-Identifier: MIT
/* The "port" listing: what netlink, sysfs and the network interface report for each port. */
#include <ctype.h>

#include "base/cleanup.h"
#include "base/number.h"
#include "host/files.h"
#include "objects/device/pcie.h"
#include "objects/device/port.h"
#include "objects/objects.h"
#include "source/sysfs/driver.h"
#include "source/sysfs/gids.h"
#include "views/port/derived.h"

static constexpr uint64_t GIGA = 1'000'000'000;
static constexpr uint64_t GUESSED_RATE = 2'500'000'000;

static bool get_link_layer(struct row *row, const struct field *field, struct value *value)
{
	value->number = port_read_link_layer(row->listing->host, row->device, row->port);
	return value->number != LAYER_UNREADABLE;
}

static bool is_rate_guessed(struct row *row, uint64_t rate)
{
	struct host *host = row->listing->host;

	return rate == GUESSED_RATE && device_get_driver_table(host, row->device)->guesses_speed;
}

/* Parses "2.5 Gb/sec (1X SDR)". If the rate is unknown, the file has 0 or cannot be read. */
static bool get_line_rate(struct row *row, const struct field *field, struct value *value)
{
	const char *text = row_get_text(row, "speed-text");
	uint64_t whole, tenths = 0;

	if (!text || number_scan_digits(&text, 10, &whole) || whole > UINT32_MAX)
		return false;
	if (text[0] == '.' && text[1] >= '0' && text[1] <= '9') {
		tenths = (uint64_t)(text[1] - '0');
		text += 2;
	}
	value->number = whole * GIGA + tenths * (GIGA / 10);
	return value->number && !strncmp(text, " Gb/sec", strlen(" Gb/sec")) &&
	       !is_rate_guessed(row, value->number);
}

static bool get_speed(struct row *row, const struct field *field, struct value *value)
{
	uint64_t bits = 0;
	bool known = row_get_number(row, "line-rate", &bits);

	value->real = (double)bits / GIGA;
	return known;
}

static bool get_guid(struct row *row, const struct field *field, struct value *value)
{
	return port_read_guid(row->listing->host, row->device, row->port, &value->number);
}

static bool get_driver(struct row *row, const struct field *field, struct value *value)
{
	return value_set_text(value, device_read_driver(row->listing->host, row->device));
}

/* Some drivers end the version with a newline, or pad it with spaces. */
static bool get_firmware(struct row *row, const struct field *field, struct value *value)
{
	const char *text = attrs_get_string(&row->device->attrs, NLDEV_FW_VERSION);
	size_t length;

	if (!text)
		return false;
	while (isspace((unsigned char)*text))
		text++;
	for (length = strlen(text); length && isspace((unsigned char)text[length - 1]);)
		length--;
	return value_set_text(value, arena_copy(&row->arena, text, length));
}

/* Gives the last component of the target of a symbolic link in the device's sysfs directory. */
static int read_link_basename(struct row *row, const char *link, const char **name)
{
	CLEANUP(buf_free) struct buf target = {};
	int err = host_read_link(row->listing->host, &target, SYSFS_DEVICES "/%s/%s",
				 device_get_unique_name(row->device), link);

	*name = err ? nullptr : arena_string(&row->arena, basename(buf_get_string(&target)));
	return err;
}

static bool get_pci(struct row *row, const struct field *field, struct value *value)
{
	const char *bus, *name;

	read_link_basename(row, "device/subsystem", &bus);
	return bus && !strcmp(bus, "pci") && !read_link_basename(row, "device", &name) &&
	       value_set_text(value, name);
}

static bool get_vf(struct row *row, const struct field *field, struct value *value)
{
	const char *parent;
	int err = read_link_basename(row, "device/physfn", &parent);

	value->number = !err;
	/* A missing physfn link proves nothing if the whole directory is missing. */
	return !err || (err == -ENOENT && row_get(row, "link-layer")->type);
}

/* Captures of release 1.0 lack these files, and many drivers do. */
static bool get_identity(struct row *row, const struct field *field, struct value *value)
{
	bool found;

	host_begin_optional_facts(row->listing->host);
	found = get_device_file(row, field, value);
	host_end_optional_facts(row->listing->host);
	return found && value->length;
}

/* A vendor's module states a version, and most of the kernel's own do not. */
static bool get_driver_version(struct row *row, const struct field *field, struct value *value)
{
	struct host *host = row->listing->host;
	CLEANUP(buf_free) struct buf text = {};
	int err;

	if (!row_get_text(row, "pci"))
		return false;
	host_begin_optional_facts(host);
	err = host_read(host, &text, SYSFS_DEVICES "/%s/device/driver/module/version",
			device_get_unique_name(row->device));
	host_end_optional_facts(host);
	if (!err || err == -ENOENT)
		value_set_text(value,
			       err ? "none" : arena_string(&row->arena, buf_get_string(&text)));
	return value->text;
}

static bool get_pf(struct row *row, const struct field *field, struct value *value)
{
	struct host *host = row->listing->host;
	CLEANUP(buf_free) struct buf devices = {};
	const char *name;

	host_begin_optional_facts(host);
	if (!read_link_basename(row, "device/physfn", &name) &&
	    !host_read_directory(host, &devices, SYSFS_DEVICES "/%s/device/physfn/infiniband",
				 device_get_unique_name(row->device)) &&
	    name_list_next(&devices, nullptr))
		name = arena_string(&row->arena, name_list_next(&devices, nullptr));
	host_end_optional_facts(host);
	return value_set_text(value, name);
}

/* Counts the entries in use, or all of them if field->at is set. */
static bool get_gid_count(struct row *row, const struct field *field, struct value *value)
{
	struct gid_table *table;

	if (host_read_gids(row->listing->host, row->device, row->port, &table))
		return false;
	value->number = field->at ? table->size : table->count;
	return true;
}

static const struct field fields[] = {
	LINK_FIELDS,
	{ "state", "Logical state of the port", ENUM(port_states), ATTR(PORT_STATE),
	  HIGH_PRIORITY },
	{ "physical_state", "State of the physical link", ENUM(physical_states),
	  ATTR(PORT_PHYS_STATE) },
	{ "link-layer", "What the port is connected to", ENUM(link_layers), .get = get_link_layer,
	  HIGH_PRIORITY },
	{ "speed", "Nominal speed of the link", REAL, .unit = "Gb/s", .get = get_speed,
	  HIGH_PRIORITY },
	{ "line-rate", "The same speed as a whole number", NUMBER, .unit = "bits/s",
	  .get = get_line_rate, EXTRA },
	{ "speed-text", "The speed as sysfs has it, with the lanes and their generation", TEXT,
	  PORT_FILE("rate"), DETAIL },
	{ "netdev", "Ethernet or IPoIB interface, or its bond, if it is in this namespace", TEXT,
	  .get = get_port_netdev, .also = "members", HIGH_PRIORITY },
	{ "netdev_index", "Index of that interface", NUMBER, .get = get_port_netdev_index, EXTRA },
	{ "mtu", "MTU of that interface", NUMBER, .unit = "bytes", .get = get_port_mtu,
	  HIGH_PRIORITY },
	{ "addrs", "Addresses of that interface", LIST_OF(TYPE_ADDRESS), .get = get_port_addresses,
	  .alias = "addr", HIGH_PRIORITY },
	{ "lid", "Local id on the InfiniBand subnet", NUMBER, ATTR(LID) },
	{ "sm_lid", "Local id of the subnet manager", NUMBER, ATTR(SM_LID), LOW_PRIORITY },
	{ "guid", "GUID of the port", GUID, .get = get_guid, LOW_PRIORITY },
	{ "node_guid", "GUID of the device", GUID, DEVICE_ATTR(NODE_GUID), DETAIL },
	{ "driver", "Driver of the device", TEXT, .get = get_driver, LOW_PRIORITY },
	{ "fw", "Firmware version", TEXT, .get = get_firmware },
	{ "pci", "PCI address", TEXT, .get = get_pci },
	{ "numa", "NUMA node", NUMBER, DEVICE_FILE("device/numa_node") },
	{ "vf", "Whether the device is an SR-IOV virtual function of this host", BOOL,
	  .get = get_vf, LOW_PRIORITY },
	{ "gids-used", "GID table entries in use", NUMBER, .get = get_gid_count, LOW_PRIORITY },
	{ "gids-total", "Size of the GID table", NUMBER, .get = get_gid_count, .at = true,
	  LOW_PRIORITY },
	PCIE_FIELDS,
	{ "active-mtu", "MTU of RDMA itself on Ethernet, derived from that of the interface",
	  NUMBER, .unit = "bytes", .get = get_port_active_mtu, EXTRA },
	{ "members", "Interfaces in the bond", LIST_OF(TYPE_TEXT), .get = get_port_members, EXTRA },
	{ "member-states", "State of each of those: up, backup or down", LIST_OF(TYPE_TEXT),
	  .get = get_port_members, .at = true, EXTRA },
	{ "model", "Model of the adapter, as its driver names it", TEXT, .get = get_identity,
	  .path = "hca_type", EXTRA },
	{ "board", "Id of the adapter's board, such as a PSID", TEXT, .get = get_identity,
	  .path = "board_id", EXTRA },
	{ "driver-version", "Version of the module that drives the PCI function, or 'none'", TEXT,
	  .get = get_driver_version, EXTRA },
	{ "pf", "Physical function of a VF: its RDMA device, or else its PCI address", TEXT,
	  .get = get_pf, EXTRA },
	{ "like", "Equal for one model: the driver, chip or firmware, board and link layer", TEXT,
	  .get = get_port_model_key, EXTRA },
	{ "role", "What the port is for", ENUM(port_roles), .get = get_port_role, EXTRA },
	{ "role-reason", "What gives it that role", ENUM(role_reasons), .get = get_port_role,
	  .at = true, EXTRA },
	{ "use", "What shows whether the port should be active", ENUM(port_uses),
	  .get = get_port_use, EXTRA },
	{ "spare", "Whether it is inactive, and nothing shows that it should be active", BOOL,
	  .get = get_port_spare, EXTRA },
	{},
};

const struct object port_object = {
	.name = "port",
	.help = "Ports, with their speed, interface, addresses and hardware",
	.fields = fields,
	.extends = &link_object,
	.list_port = list_link,
	.captured = CAPTURED_ALWAYS,
};
