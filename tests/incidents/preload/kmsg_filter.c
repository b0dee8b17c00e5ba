// SPDX-License-Identifier: MIT
/*
 * The hosts of an incident share one kernel. With this library preloaded, /dev/kmsg has only one
 * host's messages: those whose microseconds are in $KMSG_TIMES, each between commas.
 */
#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>
#include <unistd.h>

/* A record starts with "PRIORITY,SEQUENCE,MICROSECONDS,". */
static bool is_foreign_record(int fd, const char *record, ssize_t length)
{
	const char *times = getenv("KMSG_TIMES"), *field = record;
	struct stat status;
	char time[32];

	if (!times || length < 8 || !isdigit((unsigned char)*record) || fstat(fd, &status) ||
	    status.st_rdev != makedev(1, 11))
		return false;
	field += strcspn(field, ",") + 1;
	field += strcspn(field, ",") + 1;
	snprintf(time, sizeof(time), ",%.*s,", (int)strcspn(field, ","), field);
	return !strstr(times, time);
}

ssize_t read(int fd, void *buf, size_t nbytes)
{
	ssize_t length;

	do
		length = syscall(SYS_read, fd, buf, nbytes);
	while (is_foreign_record(fd, buf, length));
	return length;
}
