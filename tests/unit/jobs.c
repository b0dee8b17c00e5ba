// SPDX-License-Identifier: MIT
/* The paths are written after the layouts of those programs; none was recorded. */
#include "check.h"
#include "source/proc/job.h"

#define ID "0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef"
#define UID "6f1c2a9e-77b0-4c1d-9e55-0a1b2c3d4e5f"

static void check_job(const char *path, const char *expected)
{
	struct buf name = {};

	CHECK_INT(cgroup_parse_job(&name, path) != JOB_NONE, *expected != '\0');
	CHECK_STR(buf_get_string(&name), expected);
	buf_free(&name);
}

static void slurm_jobs_are_found_under_both_versions_of_cgroups(void)
{
	check_job("/slurm/uid_1000/job_42/step_0/task_0", "slurm:42");
	check_job("/slurm_node7/uid_1000/job_42", "slurm:42");
	check_job("/system.slice/node7_slurmstepd.scope/job_42/step_0", "slurm:42");
	check_job("/system.slice/slurmstepd.scope/s5K1KKYAYG5D00/step_0/user",
		  "slurm:s5K1KKYAYG5D00");
	check_job("/system.slice/slurmstepd.scope/system", "unit:slurmstepd.scope");
	check_job("/user.slice/my-slurm-tests/job_42", "");
	check_job("/user.slice/user@1000.service/slurm/uid_1000/job_42", "unit:user@1000.service");
	check_job("/slurm_notes/job_42", "");
	check_job("/system.slice/slurmstepd.scope/job_42/step_batch/user/task_0", "slurm:42");
	check_job("/system.slice/slurmstepd.scope/job_42/docker-" ID ".scope", "slurm:42");
}

static void pods_are_found_under_both_cgroup_drivers(void)
{
	check_job("/kubepods/burstable/pod" UID "/" ID, "pod:" UID);
	check_job("/kubepods.slice/kubepods-besteffort.slice/"
		  "kubepods-besteffort-pod6f1c2a9e_77b0_4c1d_9e55_0a1b2c3d4e5f.slice/"
		  "cri-containerd-" ID ".scope",
		  "pod:" UID);
}

static void containers_have_their_short_id_or_their_name(void)
{
	check_job("/docker/" ID, "container:0123456789ab");
	check_job("/system.slice/docker-" ID ".scope/init.scope", "container:0123456789ab");
	check_job("/machine.slice/libpod-" ID ".scope/container", "container:0123456789ab");
	check_job("/lxc.payload.web/system.slice/cron.service", "container:web");
	check_job("/lxc/101/ns", "container:101");
}

static void the_innermost_unit_counts(void)
{
	check_job("/system.slice/store.service/workers", "unit:store.service");
	check_job("/user.slice/user-1.slice/user@1.service/app.slice/run-7.scope",
		  "unit:run-7.scope");
}

static void a_name_that_only_resembles_a_job_is_none(void)
{
	check_job("", "");
	check_job("/", "");
	check_job("/system.slice", "");
	check_job("/batch/job_42", "");
	check_job("/slurm/job_42x", "");
	check_job("/pod" UID, "");
	check_job("/docker/" ID "0", "");
}

int main(void)
{
	RUN(slurm_jobs_are_found_under_both_versions_of_cgroups);
	RUN(pods_are_found_under_both_cgroup_drivers);
	RUN(containers_have_their_short_id_or_their_name);
	RUN(the_innermost_unit_counts);
	RUN(a_name_that_only_resembles_a_job_is_none);
}
