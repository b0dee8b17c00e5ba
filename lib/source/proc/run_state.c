// SPDX-License-Identifier: MIT
#include "source/proc/run_state.h"

#include "host/files.h"

char process_read_run_state(struct host *host, uint32_t process)
{
	static const char label[] = "\nState:\t";
	CLEANUP(buf_free) struct buf status = {};
	const char *line = host_read(host, &status, "/proc/%u/status", process) ?
				   nullptr :
				   strstr(status.data, label);

	return *(line ? line + strlen(label) : "");
}
