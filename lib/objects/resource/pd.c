// SPDX-License-Identifier: MIT
/* The "pd" listing: protection domains. */
#include "objects/resource/resource.h"

static const struct field fields[] = {
	DEVICE_FIELDS(),
	{ "pdn", "Id of the PD", NUMBER, ATTR(RES_PDN) },
	{ "local_dma_lkey", "Key for the kernel's local access; needs CAP_NET_ADMIN", MEMORY_KEY,
	  ATTR(RES_LOCAL_DMA_LKEY) },
	{ "users", "Objects that belong to it", NUMBER, ATTR(RES_USECNT) },
	{ "unsafe_global_rkey", "Key for remote access to all memory; needs CAP_NET_ADMIN",
	  MEMORY_KEY, ATTR(RES_UNSAFE_GLOBAL_RKEY) },
	{ "ctxn", "Id of its user context", NUMBER, ATTR(RES_CTXN) },
	OWNER_FIELDS,
	DRIVER_FIELD,
	{},
};

const struct object pd_object = RESOURCE_OBJECT(pd, "Protection domains");
