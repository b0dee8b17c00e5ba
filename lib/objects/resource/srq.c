// SPDX-License-Identifier: MIT
/* The "srq" listing: shared receive queues. */
#include "objects/resource/resource.h"

static const struct name types[] = {
	{ 0, "BASIC" },
	{ 1, "XRC" },
	{ 2, "TM" },
	{},
};

static const struct field fields[] = {
	DEVICE_FIELDS(),
	{ "srqn", "Id of the SRQ", NUMBER, ATTR(RES_SRQN) },
	{ "type", "Kind of SRQ", ENUM(types), ATTR(RES_TYPE) },
	{ "lqpn", "Numbers of the QPs that receive from it", LIST_OF(TYPE_RANGE),
	  .get = get_qp_list, .flags = FIELD_TRIM },
	{ "pdn", "Id of its protection domain", NUMBER, ATTR(RES_PDN) },
	{ "cqn", "Id of its CQ", NUMBER, ATTR(RES_CQN) },
	OWNER_FIELDS,
	DRIVER_FIELD,
	{},
};

const struct object srq_object = RESOURCE_OBJECT(srq, "Shared receive queues");
