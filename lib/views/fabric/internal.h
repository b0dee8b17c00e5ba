/* SPDX-License-Identifier: MIT */
#ifndef VIEWS_FABRIC_INTERNAL_H
#define VIEWS_FABRIC_INTERNAL_H

#include "listing/listing.h"
#include "source/mad/mad.h"
#include "views/fabric/fabric.h"
#include "views/fabric/recorded.h"

/* An InfiniBand port of this host, as the kernel reports it. */
struct fabric_port {
	struct host *host;
	const struct device *device;
	struct arena *arena; /* For its paths. */
	uint8_t number;
	uint8_t state, physical_state, lmc;
	uint16_t lid;
	bool sm_disabled;
	struct fabric_path *paths, *last_path;
	struct fabric_port *next;
};

/* The item of a row. */
struct cable_row {
	const struct fabric_port *port;
	const struct fabric_path *path;
	const struct cable *cable;
	bool has_queried_sm;
	int sm_error;
	struct mad_reply sm_info;
};

extern const struct field fabric_fields[], fabric_path_fields[];

/* Sets *@ret_port to nullptr if the port is not InfiniBand. It sends no MAD. */
[[nodiscard]] int fabric_port_new(struct fabric_port **ret_port, struct host *host,
				  const struct device *device, uint32_t number,
				  struct arena *arena);

/*
 * Walks to @lid, or to the neighbour if that is 0, and appends the path to @port. A node that does
 * not reply ends the path, and is no error.
 */
[[nodiscard]] int fabric_port_add_path(struct fabric_port *port, uint16_t lid, enum path_role role);

/* Reads a sample of the counters on all paths of @port: the first, or the second after @window. */
[[nodiscard]] int fabric_port_sample_counters(struct fabric_port *port, bool second,
					      uint64_t window);

#endif
