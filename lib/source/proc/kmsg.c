// SPDX-License-Identifier: MIT
#include "source/proc/kmsg.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>

#include "base/cleanup.h"
#include "base/clock.h"
#include "base/exhaustion.h"
#include "base/number.h"

#define KMSG_PATH "/dev/kmsg"
constexpr size_t KMSG_RECORD_MAX = 8192;
constexpr uint64_t KERNEL_PRIORITY_MAX = 7; /* A greater one has the facility of a process. */

/* A record is "PRIORITY,SEQUENCE,MICROSECONDS,FLAGS;TEXT\n" and then lines of properties. */
static int visit_record(char *record, kmsg_fn *visit, void *data)
{
	uint64_t priority, sequence, microseconds;
	char *text = strchr(record, ';');
	const char *at = record;

	if (!text || number_scan(&at, &priority) || *at++ != ',' || number_scan(&at, &sequence) ||
	    *at++ != ',' || number_scan(&at, &microseconds) || priority > KERNEL_PRIORITY_MAX)
		return 0;
	text[strcspn(text, "\n")] = '\0';
	return visit(text + 1, sequence, microseconds * 1000, data);
}

int kmsg_read(kmsg_fn *visit, void *data, struct diag *diag)
{
	AUTO_CLOSE int fd = open(KMSG_PATH, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
	char record[KMSG_RECORD_MAX + 1];
	struct stat status;
	int err = fd < 0 || fstat(fd, &status) ? -errno : 0;

	/* Some containers make it a link to the console. */
	if (!err && status.st_rdev != makedev(1, 11))
		err = -ENODEV;
	while (!err) {
		ssize_t length = read(fd, record, KMSG_RECORD_MAX);

		if (!length || (length < 0 && errno == EAGAIN))
			return 0;
		/* EPIPE means that the next record has been overwritten. */
		if (length < 0) {
			err = errno == EPIPE || errno == EINTR ? 0 : -errno;
			continue;
		}
		record[length] = '\0';
		err = visit_record(record, visit, data);
	}
	return diag_fail(diag, exhaustion_record(err), "cannot read " KMSG_PATH ": %s",
			 strerror(-err));
}

/* NTP does not slew the log's clock, so the raw clock stays nearest to it over a long uptime. */
uint64_t kmsg_get_boot_time(void)
{
	return clock_read(CLOCK_REALTIME) - clock_read(CLOCK_MONOTONIC_RAW);
}
