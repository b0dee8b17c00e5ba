/* An owner in state D that holds its mmap_lock. */
#include <fcntl.h>
#include <signal.h>
#include <sys/mman.h>

#include "workload.h"

static int file;

/* Only the wait matters, not the mapping. */
static void map_file(int number)
{
	/* NOLINTNEXTLINE(bugprone-signal-handler,bugprone-unused-return-value) */
	mmap(nullptr, 1, PROT_READ, MAP_PRIVATE, file, 0);
}

JOB(stall, "on SIGUSR1, wait in mmap() for as long as the test driver's hang_mmap is set")
{
	file = open("/proc/testhca-stall", O_RDONLY);
	if (file < 0)
		err(1, "/proc/testhca-stall");
	signal(SIGUSR1, map_file);
}
