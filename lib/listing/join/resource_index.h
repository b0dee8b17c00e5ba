/* SPDX-License-Identifier: MIT */
/* Finds the resources that another one refers to. Each is read on demand, once per snapshot. */
#ifndef LISTING_JOIN_RESOURCE_INDEX_H
#define LISTING_JOIN_RESOURCE_INDEX_H

#include "model/value.h"
#include "source/nldev/restrack/table.h"

#define NO_PARENT UINT64_MAX

/* States of a cm_id. Those between 0 and CM_ID_CONNECT resolve the address and the route. */
static constexpr int CM_ID_CONNECT = 5;
static constexpr int CM_ID_DISCONNECT = 6;

struct indexed_resource {
	uint64_t parent; /* The PD of a QP, the context of a PD, or NO_PARENT. */
	uint32_t thread; /* 0 if it has exited or is the kernel's. */
};

/* The cm_id of a QP. */
struct connection {
	uint32_t id, thread;
	const char *module; /* NULL unless it is the kernel's. */
	bool connected, disconnected, has_local, has_peer;
	struct address local, peer;
};

/* The QP, PD or context with this id, or NULL. */
const struct indexed_resource *resource_index_find(struct host *host, const struct device *device,
						   const struct table *table, uint64_t id);

/* The cm_id that names this QP, or NULL. It may be left from an earlier QP of that number. */
const struct connection *connection_find(struct host *host, const struct device *device,
					 uint64_t lqpn);

bool cm_id_is_connected(const struct attrs *cm_id);

/* @type is NLDEV_RES_SRC_ADDR or NLDEV_RES_DST_ADDR. Returns false if the cm_id lacks it. */
bool cm_id_get_address(const struct attrs *cm_id, size_t type, struct address *address);

#endif
