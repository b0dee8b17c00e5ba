// SPDX-License-Identifier: MIT
/* The "qp" listing: queue pairs. */
#include "objects/resource/devx.h"
#include "objects/resource/peer_ip.h"
#include "objects/resource/resource.h"
#include "source/uverbs/qp_reply.h"

const struct name qp_types[] = {
	{ QP_TYPE_SMI, "SMI" },
	{ QP_TYPE_GSI, "GSI" },
	{ QP_TYPE_RC, "RC" },
	{ QP_TYPE_UC, "UC" },
	{ QP_TYPE_UD, "UD" },
	{ QP_TYPE_RAW_IPV6, "RAW_IPV6" },
	{ QP_TYPE_RAW_ETHERTYPE, "RAW_ETHERTYPE" },
	{ QP_TYPE_RAW_PACKET, "RAW_PACKET" },
	{ QP_TYPE_XRC_INI, "XRC_INI" },
	{ QP_TYPE_XRC_TGT, "XRC_TGT" },
	{ QP_TYPE_DRIVER, "DRIVER" },
	{},
};

const struct name qp_states[] = {
	{ 0, "RESET" },
	{ 1, "INIT" },
	{ 2, "RTR" },
	{ 3, "RTS" },
	{ 4, "SQD" },
	{ 5, "SQE", .bad = true },
	{ 6, "ERR", .bad = true },
	{},
};

const struct name path_mig_states[] = {
	{ 0, "MIGRATED" },
	{ 1, "REARM" },
	{ 2, "ARMED" },
	{},
};

/* The kernel sends these even if the driver did not fill them. Only mirrors_rdma shows those. */
static bool get_queried(struct row *row, const struct field *field, struct value *value)
{
	uint32_t attribute = field->at == NLDEV_RES_RQPN   ? QP_RQPN :
			     field->at == NLDEV_RES_RQ_PSN ? QP_RQ_PSN :
			     field->at == NLDEV_RES_SQ_PSN ? QP_SQ_PSN :
							     QP_MIG_STATE;
	const struct listing *listing = row->listing;

	if (!get_attr(row, field, value))
		return false;
	return listing->mirrors_rdma ||
	       qp_row_get_filled(row->attrs, device_get_query_qp_table(listing->host, row->device),
				 row->device) &
		       attribute;
}

#define QUERIED(name) .get = get_queried, .at = NLDEV_##name

static const struct field fields[] = {
	LINK_FIELDS,
	{ "lqpn", "Number of the QP", NUMBER, ATTR(RES_LQPN) },
	{ "rqpn", "Number of the QP at the other end", NUMBER, QUERIED(RES_RQPN) },
	{ "type", "Transport service", ENUM(qp_types), ATTR(RES_TYPE) },
	{ "subtype", "Kind of a driver's own QP, such as DCI, DCT or REG_UMR", TEXT,
	  ATTR(RES_SUBTYPE) },
	{ "state", "State of the QP", ENUM(qp_states), ATTR(RES_STATE) },
	{ "rq-psn", "Next packet sequence number expected", NUMBER, QUERIED(RES_RQ_PSN) },
	{ "sq-psn", "Next packet sequence number to send", NUMBER, QUERIED(RES_SQ_PSN) },
	{ "path-mig-state", "State of automatic path migration", ENUM(path_mig_states),
	  QUERIED(RES_PATH_MIG_STATE) },
	{ "pdn", "Id of its protection domain", NUMBER, ATTR(RES_PDN) },
	OWNER_FIELDS,
	PEER_FIELDS(LEVEL_EXTRA),
	PEER_IP_FIELD("peer-addr"),
	DEVX_FIELD,
	DRIVER_FIELD,
	{},
};

static int list_qps(struct listing *listing)
{
	int err = listing_each_device(listing, list_device_qps);

	report_hidden_devx_objects(listing);
	return err;
}

const struct object qp_object = {
	.name = "qp",
	.help = "Queue pairs",
	.fields = fields,
	.list = list_qps,
	.table = &qp_table,
	PARAMETERS(DEVX_PARAMETERS),
	.as_text = true,
	.captured = CAPTURED_ALWAYS,
};
