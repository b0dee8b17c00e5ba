// SPDX-License-Identifier: MIT
/* The "dev" listing: RDMA devices, as rdma shows them. */
#include "listing/getters.h"

static const struct name node_types[] = {
	{ 0, "unknown" },   { 1, "ca" },	  { 2, "switch" },
	{ 3, "router" },    { 4, "rnic" },	  { 5, "usnic" },
	{ 6, "usnic_udp" }, { 7, "unspecified" }, {},
};

static const struct name device_types[] = { { 1, "smi" }, {} };

static const struct name capabilities[] = {
	{ 0, "RESIZE_MAX_WR" },
	{ 1, "BAD_PKEY_CNTR" },
	{ 2, "BAD_QKEY_CNTR" },
	{ 3, "RAW_MULTI" },
	{ 4, "AUTO_PATH_MIG" },
	{ 5, "CHANGE_PHY_PORT" },
	{ 6, "UD_AV_PORT_ENFORCE_PORT_ENFORCE" },
	{ 7, "CURR_QP_STATE_MOD" },
	{ 8, "SHUTDOWN_PORT" },
	{ 9, "INIT_TYPE" },
	{ 10, "PORT_ACTIVE_EVENT" },
	{ 11, "SYS_IMAGE_GUID" },
	{ 12, "RC_RNR_NAK_GEN" },
	{ 13, "SRQ_RESIZE" },
	{ 14, "N_NOTIFY_CQ" },
	{ 15, "LOCAL_DMA_LKEY" },
	{ 17, "MEM_WINDOW" },
	{ 18, "UD_IP_CSUM" },
	{ 19, "UD_TSO" },
	{ 20, "XRC" },
	{ 21, "MEM_MGT_EXTENSIONS" },
	{ 22, "BLOCK_MULTICAST_LOOPBACK" },
	{ 23, "MEM_WINDOW_TYPE_2A" },
	{ 24, "MEM_WINDOW_TYPE_2B" },
	{ 25, "RC_IP_CSUM" },
	{ 26, "RAW_IP_CSUM" },
	{ 27, "CROSS_CHANNEL" },
	{ 29, "MANAGED_FLOW_STEERING" },
	{ 30, "SIGNATURE_HANDOVER" },
	{ 31, "ON_DEMAND_PAGING" },
	{ 32, "SG_GAPS_REG" },
	{ 33, "VIRTUAL_FUNCTION" },
	{ 34, "RAW_SCATTER_FCS" },
	{ 35, "RDMA_NETDEV_OPA_VNIC" },
	{ 36, "PCI_WRITE_END_PADDING" },
	{ 37, "ALLOW_USER_UNREG" },
	{ 38, "FLUSH_GLOBAL" },
	{ 39, "FLUSH_PERSISTENT" },
	{ 40, "ATOMIC_WRITE" },
	{ 41, "CC_DMA_BOUNCE" },
	{},
};

static const struct field fields[] = {
	NUMBERED_DEVICE_FIELDS,
	{ "node_type", "Kind of node", ENUM(node_types), ATTR(DEV_NODE_TYPE) },
	{ "protocol", "Protocol of the first port: ib, roce, iw, opa or usnic", TEXT,
	  ATTR(DEV_PROTOCOL) },
	{ "fw", "Firmware version", TEXT, ATTR(FW_VERSION) },
	{ "node_guid", "GUID of the device", GUID, ATTR(NODE_GUID) },
	{ "sys_image_guid", "GUID of the system that it is part of", GUID, ATTR(SYS_IMAGE_GUID) },
	{ "type", "Kind of sub-device", ENUM(device_types), ATTR(DEV_TYPE) },
	{ "parent", "Device that a sub-device belongs to", TEXT, ATTR(PARENT_NAME) },
	{ "adaptive-moderation", "Whether the kernel's CQs adapt their interrupt rate", BOOL,
	  ATTR(DEV_DIM), DETAIL },
	{ "caps", "Capabilities", FLAGS(capabilities), ATTR(CAP_FLAGS), DETAIL, AS_CAPS },
	{ "ports", "Number of the last port", NUMBER, ATTR(PORT_INDEX), EXTRA },
	{},
};

static int list_device(struct listing *listing)
{
	return listing_emit_attrs(&listing->row.device->attrs, listing);
}

const struct object dev_object = {
	.name = "dev",
	.help = "RDMA devices",
	.fields = fields,
	.list_device = list_device,
	.as_text = true,
	.captured = CAPTURED_ALWAYS,
};
