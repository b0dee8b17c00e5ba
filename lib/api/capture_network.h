/* SPDX-License-Identifier: MIT */
/*
 * Facts about connections that have no QP, because they failed or never came up. Which of them
 * matter depends on logs and on other hosts' captures, so "capture --query" records all of them.
 */
#ifndef API_CAPTURE_NETWORK_H
#define API_CAPTURE_NETWORK_H

#include "host/fact.h"

/* Records @sample of the connection manager's counters, for every port. */
[[nodiscard]] int record_cm_counters(struct host *host, struct fact_sample sample);

/* Records the NVMe controllers, and the neighbours and routes of each interface that has a GID. */
[[nodiscard]] int record_network_state(struct host *host);

#endif
