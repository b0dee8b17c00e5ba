// SPDX-License-Identifier: MIT
#include "objects/device/link.h"

const struct name port_states[] = {
	{ 0, "NOP" },
	{ 1, "DOWN", .bad = true },
	{ 2, "INIT", .bad = true },
	{ 3, "ARMED", .bad = true },
	{ 4, "ACTIVE" },
	{ 5, "ACTIVE_DEFER", .bad = true },
	{},
};

const struct name physical_states[] = {
	{ 0, "NOP" },
	{ 1, "SLEEP", .bad = true },
	{ 2, "POLLING", .bad = true },
	{ 3, "DISABLED", .bad = true },
	{ 4, "ARMED" },
	{ 5, "LINK_UP" },
	{ 6, "LINK_ERROR_RECOVER", .bad = true },
	{ 7, "PHY_TEST" },
	{ 9, "OPA_OFFLINE", .bad = true },
	{ 11, "OPA_TEST" },
	{},
};

/* Spelled as rdma spells them. */
static const struct name capabilities[] = {
	{ 0, "RESERVED" },
	{ 1, "SM" },
	{ 2, "NOTICE" },
	{ 3, "TRAP" },
	{ 4, "OPT_IPD" },
	{ 5, "AUTO_MIGR" },
	{ 6, "SL_MAP" },
	{ 7, "MKEY_NVRAM" },
	{ 8, "PKEY_NVRAM" },
	{ 9, "LED_INFO" },
	{ 10, "SM_DISABLED" },
	{ 11, "SYS_IMAGE_GUID" },
	{ 12, "PKEY_SW_EXT_PORT_TRAP" },
	{ 13, "CABLE_INFO" },
	{ 14, "EXTENDED_SPEEDS" },
	{ 15, "CAP_MASK2" },
	{ 16, "CM" },
	{ 17, "SNMP_TUNNEL" },
	{ 18, "REINIT" },
	{ 19, "DEVICE_MGMT" },
	{ 20, "VENDOR_CLASS" },
	{ 21, "DR_NOTICE" },
	{ 22, "CAP_MASK_NOTICE" },
	{ 23, "BOOT_MGMT" },
	{ 24, "LINK_LATENCY" },
	{ 25, "CLIENT_REG" },
	{ 26, "OTHER_LOCAL_CHANGES" },
	{ 27, "LINK_SPPED_WIDTH" },
	{ 28, "VENDOR_SPECIFIC_MADS" },
	{ 29, "MULT_PKER_TRAP" },
	{ 30, "MULT_FDB" },
	{ 31, "HIERARCHY_INFO" },
	{ 32, "SET_NODE_DESC" },
	{ 33, "EXT_INFO" },
	{ 34, "VIRT" },
	{ 35, "SWITCH_POR_STATE_TABLE" },
	{ 36, "LINK_WIDTH_2X" },
	{ 37, "LINK_SPEED_HDR" },
	{},
};

static const struct field fields[] = {
	LINK_FIELDS,
	{ "subnet_prefix", "Prefix of the InfiniBand subnet", GUID, ATTR(SUBNET_PREFIX) },
	{ "lid", "Local id on the InfiniBand subnet", NUMBER, ATTR(LID) },
	{ "sm_lid", "Local id of the subnet manager", NUMBER, ATTR(SM_LID) },
	{ "lmc", "Low bits of the local id that select a path", NUMBER, ATTR(LMC) },
	{ "state", "Logical state of the port", ENUM(port_states), ATTR(PORT_STATE) },
	{ "physical_state", "State of the physical link", ENUM(physical_states),
	  ATTR(PORT_PHYS_STATE) },
	{ "netdev", "Network interface, if it is in this namespace", TEXT, ATTR(NDEV_NAME) },
	{ "netdev_index", "Index of that interface", NUMBER, ATTR(NDEV_INDEX), DETAIL,
	  .flags = FIELD_JSON_ALWAYS },
	{ "caps", "Capabilities", FLAGS(capabilities), ATTR(CAP_FLAGS), DETAIL, AS_CAPS },
	{},
};

int list_link(struct listing *listing)
{
	return query_port_info(listing->host, listing->row.device, listing->row.port,
			       listing_emit_attrs, listing);
}

const struct object link_object = {
	.name = "link",
	.help = "Ports of RDMA devices, as rdma shows them",
	.fields = fields,
	.list_port = list_link,
	.as_text = true,
	.captured = CAPTURED_ALWAYS,
};

static int find_lid(const struct attrs *attrs, void *layer)
{
	if (attrs_get(attrs, NLDEV_SM_LID))
		*(enum link_layer *)layer = LAYER_INFINIBAND;
	return 0;
}

enum link_layer port_find_link_layer(struct host *host, const struct device *device, uint32_t port)
{
	enum link_layer layer = port_read_link_layer(host, device, port);

	if (layer == LAYER_UNREADABLE)
		(void)query_port_info(host, device, port, find_lid, &layer);
	return layer;
}
