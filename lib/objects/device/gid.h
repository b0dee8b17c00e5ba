/* SPDX-License-Identifier: MIT */
/* The "gid" listing, and the parts of it that other listings of GID table entries use. */
#ifndef OBJECTS_DEVICE_GID_H
#define OBJECTS_DEVICE_GID_H

#include "listing/getters.h"
#include "source/net/netdev.h"
#include "source/nldev/port.h"
#include "source/sysfs/gids.h"

enum gid_scope : uint8_t {
	SCOPE_HOST,
	SCOPE_LINK,
	SCOPE_SITE,
	SCOPE_GLOBAL,
};

enum gid_owner : uint8_t {
	OWNER_UNKNOWN,
	OWNER_OTHER,
	OWNER_HERE,
};

/* These fields describe the entry that gid_set_row() chose. */
extern const struct field gid_fields[];

enum gid_scope gid_get_scope(const struct gid *gid);

static inline bool address_is_routable(const struct address *address)
{
	return gid_get_scope(&(struct gid){ .value = *address }) > SCOPE_LINK;
}

/* Which network namespace owns the GID. *@netdev is its interface if that is here, else NULL. */
enum gid_owner gid_get_owner(struct gid *gid, const struct netdev **netdev);

/* The owner among all chosen network namespaces. NULL if it is none of them, or unknown. */
struct netns *gid_get_netns(struct gid *gid, const struct netdev **netdev);

/* Points the listing's row at an entry, and at its port. */
void gid_set_row(struct row *row, struct gid *const *gid);

#endif
