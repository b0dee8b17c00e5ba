/* SPDX-License-Identifier: MIT */
/* Which of a port's GIDs a job should use. 'gid pick', env and doctor share this ranking. */
#ifndef ANALYSIS_JOBS_GID_CHOICE_H
#define ANALYSIS_JOBS_GID_CHOICE_H

#include "objects/device/gid.h"

/* A GID index that is in use. */
struct gid_candidate {
	uint32_t index;
	struct address address;
	enum gid_version version;
	enum gid_owner owner;
	bool readable, roce, ipv4, routable;
	bool netdev_down, on_port_netdev;
	bool off_route;			    /* A peer is given, and its route has another source. */
	const struct filter *failed_filter; /* The first of the user's filters that it fails. */
};

/* The first that applies counts. From GID_NETDEV_DOWN on, the current namespace owns the GID. */
enum gid_rejection : uint8_t {
	GID_UNREADABLE,
	GID_IN_OTHER_NETNS,
	GID_IN_UNKNOWN_NETNS,
	GID_NETDEV_DOWN,
	GID_OFF_ROUTE,
	GID_FILTERED_OUT,
	GID_ACCEPTED,
};

/* Each criterion outweighs all that follow it. */
enum gid_criterion : uint8_t {
	PREFER_V2,
	PREFER_ROUTABLE,
	PREFER_IPV4,
	PREFER_PORT_NETDEV,
	PREFER_LOWEST_INDEX,
};

enum gid_rejection gid_get_rejection(const struct gid_candidate *gid);
enum gid_criterion gid_get_deciding_criterion(const struct gid_candidate *a,
					      const struct gid_candidate *b);

/* @gids is sorted by index. Returns nullptr if all are rejected. */
const struct gid_candidate *gid_choose_best(const struct gid_candidate *gids, size_t count);

#endif
