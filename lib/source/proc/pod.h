/* SPDX-License-Identifier: MIT */
/* The names of Kubernetes pods, which the kubelet gives to the directories of their logs. */
#ifndef SOURCE_PROC_POD_H
#define SOURCE_PROC_POD_H

#include "host/host.h"

/* "NAMESPACE/NAME", which lasts until the snapshot ends, or NULL. */
const char *host_read_pod_name(struct host *host, const char *uid);

#endif
