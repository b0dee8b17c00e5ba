/* SPDX-License-Identifier: MIT */
/* What the environment of srun, mpirun or a Slurm prolog says about the hosts of a run. */
#ifndef PROBE_LAUNCHER_H
#define PROBE_LAUNCHER_H

#include "analysis/probe/run.h"

/* Fails with a usage error if no launcher has set a valid count. */
[[nodiscard]] int launcher_get_host_count(uint32_t *host_count, struct diag *diag);

/* Slurm's list of the hosts, such as gpu[01-04,07],login1, or nullptr. */
const char *launcher_get_host_list(void);

/* Fills run->absent_names, if @list names the run's hosts and exactly as many others as are absent.
 */
void launcher_name_absent_hosts(struct probe_run *run, const char *list);

#endif
