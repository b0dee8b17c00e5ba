/* SPDX-License-Identifier: MIT */
/* The part of roles.c that the programs use, which include no header of the topology. */
#ifndef VIEWS_PORT_ROLE_DEVICES_H
#define VIEWS_PORT_ROLE_DEVICES_H

struct host;

/*
 * Until the snapshot ends, roles are those of a host that has only the devices that match @filter,
 * and no other device is read for them. @filter must last as long.
 */
[[nodiscard]] int host_limit_role_devices(struct host *host, const char *filter);

#endif
