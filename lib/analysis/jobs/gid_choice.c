// SPDX-License-Identifier: MIT
#include "analysis/jobs/gid_choice.h"

enum gid_rejection gid_get_rejection(const struct gid_candidate *gid)
{
	if (!gid->readable || (gid->roce && gid->version == GID_UNVERSIONED))
		return GID_UNREADABLE;
	if (gid->owner != OWNER_HERE)
		return gid->owner == OWNER_OTHER ? GID_IN_OTHER_NETNS : GID_IN_UNKNOWN_NETNS;
	if (gid->netdev_down)
		return GID_NETDEV_DOWN;
	if (gid->off_route)
		return GID_OFF_ROUTE;
	return gid->failed_filter ? GID_FILTERED_OUT : GID_ACCEPTED;
}

static bool meets_criterion(const struct gid_candidate *gid, enum gid_criterion criterion)
{
	const bool meets[PREFER_LOWEST_INDEX + 1] = {
		[PREFER_V2] = gid->version == GID_V2,
		[PREFER_ROUTABLE] = gid->routable,
		[PREFER_IPV4] = gid->routable && gid->ipv4,
		[PREFER_PORT_NETDEV] = gid->on_port_netdev,
	};

	return gid->roce && meets[criterion];
}

enum gid_criterion gid_get_deciding_criterion(const struct gid_candidate *a,
					      const struct gid_candidate *b)
{
	enum gid_criterion criterion = PREFER_V2;

	while (criterion < PREFER_LOWEST_INDEX &&
	       meets_criterion(a, criterion) == meets_criterion(b, criterion))
		criterion++;
	return criterion;
}

const struct gid_candidate *gid_choose_best(const struct gid_candidate *gids, size_t count)
{
	const struct gid_candidate *best = nullptr;

	for (const struct gid_candidate *gid = gids; gid < gids + count; gid++)
		if (gid_get_rejection(gid) == GID_ACCEPTED &&
		    (!best || meets_criterion(gid, gid_get_deciding_criterion(gid, best))))
			best = gid;
	return best;
}
