/* SPDX-License-Identifier: MIT */
/* The kernel's log, from /dev/kmsg. Reading it consumes nothing. Only a fact's producer calls it.
 */
#ifndef SOURCE_PROC_KMSG_H
#define SOURCE_PROC_KMSG_H

#include <stdint.h>

#include "base/diag.h"

/* @uptime is in nanoseconds on the log's clock. Returns 0 to continue. */
typedef int kmsg_fn(const char *text, uint64_t sequence, uint64_t uptime, void *data);

/* Calls @visit for each message that the kernel itself has logged, oldest first. */
[[nodiscard]] int kmsg_read(kmsg_fn *visit, void *data, struct diag *diag);

/* The time in nanoseconds since 1970 at which the log's clock was 0. */
uint64_t kmsg_get_boot_time(void);

#endif
