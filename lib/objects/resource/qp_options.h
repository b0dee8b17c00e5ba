/* SPDX-License-Identifier: MIT */
/* How a program selects which QPs are listed and queried. */
#ifndef OBJECTS_RESOURCE_QP_OPTIONS_H
#define OBJECTS_RESOURCE_QP_OPTIONS_H

struct host;

/* Parameters: add the DEVX QPs; warn if there may be some; query owners whose objects change. */
#define QP_DEVX "devx"
#define QP_DEVX_HINT "devx-hint"
#define QP_FORCE "force"

/* See host_limit_qp_queries(). */
[[nodiscard]] int limit_qp_queries(struct host *host);

#endif
