// SPDX-License-Identifier: MIT
#include "source/proc/job.h"

#include <fnmatch.h>
#include <limits.h>
#include <stdio.h>

#include "base/cleanup.h"

#define DIGITS "0123456789"
#define HEX DIGITS "abcdef"
#define CONTAINER_ID 64
#define CONTAINER_ID_SHOWN 12
static constexpr int POD_ID_MIN = 32;
static constexpr int SLUID_DIGITS = 13;

/* One component of a cgroup's path, and what the components above it showed. */
struct cgroup_directory {
	char name[NAME_MAX + 1];
	bool in_slurm, in_slurm_root, in_session, in_kubernetes, in_lxc;
};

static const char *skip_prefix(const char *text, const char *prefix)
{
	return strncmp(text, prefix, strlen(prefix)) ? nullptr : text + strlen(prefix);
}

/* A SLUID is an s and 13 digits of Crockford's base 32. */
static bool is_sluid(const char *name)
{
	return *name == 's' && strlen(name + 1) == SLUID_DIGITS &&
	       strspn(name + 1, DIGITS "ABCDEFGHJKMNPQRSTVWXYZ") == SLUID_DIGITS;
}

static bool is_numbered(const char *name, const char *prefix)
{
	const char *number = skip_prefix(name, prefix);

	return number && *number && !number[strspn(number, DIGITS)];
}

static bool find_slurm(struct buf *id, const struct cgroup_directory *directory)
{
	if (directory->in_slurm && is_numbered(directory->name, "job_"))
		buf_add_string(id, skip_prefix(directory->name, "job_"));
	else if (directory->in_slurm && is_sluid(directory->name))
		buf_add_string(id, directory->name);
	else
		return false;
	return true;
}

/*
 * Jobs are in "slurm/uid_N" or "slurm_HOST/uid_N" in version 1, and in "slurmstepd.scope" or
 * "HOST_slurmstepd.scope" in version 2. A user can make any directory below "user@UID.service".
 */
static void track_slurm(struct cgroup_directory *directory)
{
	const char *name = directory->name;

	directory->in_session |= skip_prefix(name, "user@") != nullptr;
	directory->in_slurm =
		!directory->in_session &&
		(!strcmp(name, "slurmstepd.scope") || !fnmatch("*_slurmstepd.scope", name, 0) ||
		 (directory->in_slurm_root && is_numbered(name, "uid_")));
	directory->in_slurm_root = !strcmp(name, "slurm") || skip_prefix(name, "slurm_");
}

/* "podUID", or under systemd "kubepods-burstable-podUID.slice" with _ for each -. */
static bool find_pod(struct buf *id, const struct cgroup_directory *directory)
{
	for (const char *at = directory->name;
	     directory->in_kubernetes && (at = strstr(at, "pod"));) {
		size_t length;

		at += strlen("pod");
		length = strspn(at, HEX "-_");
		if (length < POD_ID_MIN)
			continue;
		for (size_t i = 0; i < length; i++)
			buf_add_char(id, (char)(at[i] == '_' ? '-' : at[i]));
		return true;
	}
	return false;
}

/* Docker, Podman, containerd and CRI-O put the id in the name, alone or after a prefix. */
static bool find_container(struct buf *id, const struct cgroup_directory *directory)
{
	const char *name =
		directory->in_lxc ? directory->name : skip_prefix(directory->name, "lxc.payload.");

	if (name) {
		buf_add_string(id, name);
		return true;
	}
	for (const char *at = directory->name; *at; at++) {
		if ((at == directory->name || at[-1] == '-' || at[-1] == ':') &&
		    strspn(at, HEX) == CONTAINER_ID) {
			buf_add(id, at, CONTAINER_ID_SHOWN);
			return true;
		}
	}
	return false;
}

static bool find_unit(struct buf *id, const struct cgroup_directory *directory)
{
	const char *suffix = strrchr(directory->name, '.');

	if (!suffix || (strcmp(suffix, ".service") != 0 && strcmp(suffix, ".scope") != 0))
		return false;
	buf_add_string(id, directory->name);
	return true;
}

static const struct {
	const char *prefix;
	bool (*find)(struct buf *id, const struct cgroup_directory *directory);
} kinds[] = {
	[JOB_UNIT] = { "unit", find_unit },
	[JOB_CONTAINER] = { "container", find_container },
	[JOB_POD] = { "pod", find_pod },
	[JOB_SLURM] = { "slurm", find_slurm },
};

/* If two components are of the same kind, the deeper one names the job. */
enum job_kind cgroup_parse_job(struct buf *name, const char *path)
{
	enum job_kind found = JOB_NONE;
	struct cgroup_directory directory = {};
	CLEANUP(buf_free) struct buf id = {};

	name->length = 0;
	for (; *(path += strspn(path, "/")); path += strcspn(path, "/")) {
		snprintf(directory.name, sizeof(directory.name), "%.*s", (int)strcspn(path, "/"),
			 path);
		directory.in_kubernetes |= strstr(directory.name, "kubepods") != nullptr;
		for (enum job_kind kind = JOB_SLURM; kind != JOB_NONE && kind >= found; kind--) {
			id.length = 0;
			if (!kinds[kind].find(&id, &directory))
				continue;
			name->length = 0;
			buf_printf(name, "%s:%s", kinds[kind].prefix, buf_get_string(&id));
			found = kind;
		}
		track_slurm(&directory);
		directory.in_lxc = !strcmp(directory.name, "lxc");
	}
	name->failed |= id.failed;
	return found;
}
