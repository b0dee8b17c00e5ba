// SPDX-License-Identifier: MIT
/*
 * The NSS module "slow", a mock of a directory server. It has the user "remoteUID" for each UID
 * from 5000 to 5999. Each query is logged to /tmp/nss.log, and blocks while /tmp/nss.down exists.
 */
#include <nss.h>
#include <pwd.h>
#include <stdio.h>
#include <unistd.h>

NSS_DECLARE_MODULE_FUNCTIONS(slow)

enum nss_status _nss_slow_getpwuid_r(uid_t uid, struct passwd *entry, char *strings, size_t size,
				     int *error)
{
	static char home[] = "/tmp/remote", empty[] = "";
	FILE *log = fopen("/tmp/nss.log", "ae");

	if (log) {
		fprintf(log, "%u\n", uid);
		fclose(log);
	}
	while (!access("/tmp/nss.down", F_OK))
		usleep(100000);
	if (uid < 5000 || uid > 5999)
		return NSS_STATUS_NOTFOUND;
	snprintf(strings, size, "remote%u", uid);
	*entry = (struct passwd){ strings, empty, uid, uid, empty, home, empty };
	return NSS_STATUS_SUCCESS;
}
