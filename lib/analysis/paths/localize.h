/* SPDX-License-Identifier: MIT */
/*
 * Fault localisation: the smallest set of ports, hosts and rails that explains the failed paths
 * and that no working path clears. It is a greedy set cover, in time linear in the observations.
 */
#ifndef ANALYSIS_PATHS_LOCALIZE_H
#define ANALYSIS_PATHS_LOCALIZE_H

#include "analysis/topology.h"

/* As much of one end as is known. A port requires its host. Zeroed is an unidentified end. */
struct path_end {
	const struct topology_host *host;
	const struct topology_port *port;
	const char *rail; /* Ports with equal text are on one rail. */
};

/* The rail is the port's DEV/PORT. A null @port gives an unidentified end. */
static inline struct path_end path_end_from_port(const struct topology_port *port)
{
	return port ? (struct path_end){ port->device->host, port, port->link } :
		      (struct path_end){};
}

/* Pass only what is proved: an idle connection is neither failed nor working. */
struct path_observation {
	struct path_end source, destination;
	bool failed;
	/*
	 * The observation covers only packets from @source to @destination. Otherwise a working
	 * path works in both directions, and a failed one fails in at least one.
	 */
	bool directed;
	uint32_t suspect_index; /* Output, if @failed: the suspect that explains it. */
};

enum path_suspect_kind : uint8_t {
	PATH_SUSPECT_PORT,
	PATH_SUSPECT_HOST,
	PATH_SUSPECT_RAIL,
	PATH_SUSPECT_PATH, /* Between two ports, hosts or rails. No evidence selects one end. */
};

/* Relative to the suspect's @end. */
enum path_direction : uint8_t {
	PATH_DIRECTION_UNKNOWN = 0,
	PATH_OUTBOUND = 1 << 0,
	PATH_INBOUND = 1 << 1,
	PATH_BIDIRECTIONAL = PATH_OUTBOUND | PATH_INBOUND,
};

struct path_suspect {
	enum path_suspect_kind kind;
	struct path_end end;  /* A host has only .host, and a rail only .rail. */
	struct path_end peer; /* Of a path. A path that fails one way is PATH_OUTBOUND. */
	enum path_direction direction;

	size_t failure_count; /* The failed observations that it explains. */
	size_t path_count;    /* The distinct pairs of ends among them. */
	/* Of those, the paths whose other port works elsewhere. 0 means that nothing clears them.
	 */
	size_t cleared_peer_count;
	size_t working_count; /* The working observations that involve it, in either direction. */

	/*
	 * It also works in the failing direction, as a lossy port does. Such a suspect is the
	 * common end of three or more failed paths that nothing else explains, or is one such path.
	 */
	bool partial;
	/* Another answer fits equally: either end of a path, or else all of @alternative_rail. */
	bool tied;
	const char *alternative_rail;
};

/*
 * Appends a struct path_suspect to the empty @suspects for each member of the set, so that every
 * failed observation has one. Ports, hosts and rails that explain more paths come first. The
 * suspects point to what the observations point to. Returns 0 or -ENOMEM.
 */
[[nodiscard]] int paths_localize(struct path_observation *observations, size_t observation_count,
				 struct buf *suspects);

#endif
