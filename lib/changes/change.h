/* SPDX-License-Identifier: MIT */
/* The commands that change a device or a setting. */
#ifndef CHANGES_CHANGE_H
#define CHANGES_CHANGE_H

#include <stddef.h>

struct host;
struct change;

extern const struct change dev_set_change, dev_add_change, dev_delete_change;
extern const struct change link_add_change, link_delete_change;
extern const struct change system_set_change, frmr_pools_set_change;
extern const struct change stat_set_change, stat_unset_change;
extern const struct change stat_qp_set_change, stat_qp_bind_change, stat_qp_unbind_change;

/* Validates all of @words before it sends any request. Messages call the change @name. */
[[nodiscard]] int change_run(struct host *host, const struct change *change, const char *name,
			     const char *const *words, size_t count);

#endif
