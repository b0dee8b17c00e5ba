#!/usr/bin/env bats
# doctor's checks of running jobs. Each problem is caused for real, and its fix is run.
# shellcheck disable=SC2154 # bats' run sets stderr
load helpers

setup_file() {
	reset_guest
}

teardown() {
	guest rm -f /etc/nccl.conf
}

# run_doctor_problems WORD...: runs doctor, and leaves its warnings and faults in $output.
run_doctor_problems() {
	run --separate-stderr guest rdmatool -j doctor "$@" severity warning,fault
}

# assert_resolved_by_fix WORD...: runs the fix of the one trouble, after which doctor finds none.
assert_resolved_by_fix() {
	assert_json length 1
	guest sh -c "$(jq -r '.[0].fix' <<<"$output")"
	run_doctor_problems "$@"
	assert_output '[]'
}

# assert_shell_fix_resolves SETUP CHECK: in one shell, doctor has a fix, and after it no trouble.
assert_shell_fix_resolves() {
	run --separate-stderr guest sh -c "$1"'
		fix() { rdmatool doctor check "$0" severity warning,fault --fields fix --no-header; }
		before=$(fix)
		[ -n "$before" ] && eval "$before" && fix' "$2"
	assert_status 0
	assert_output ''
}

@test "the fixes for a shell's variables and limit resolve it" {
	assert_shell_fix_resolves 'export NCCL_IB_GID_INDEX=0' nccl-gid-index
	assert_shell_fix_resolves 'export UCX_NET_DEVICES=rxe0:1 UCX_IB_GID_INDEX=9' ucx-gid-index
	assert_shell_fix_resolves 'export UCX_NET_DEVICES=rxe0,eth1' ucx-net-devices
	guest rdma dev set rxe1 name rxe01
	assert_shell_fix_resolves 'export NCCL_IB_HCA=rxe0' nccl-hca
	guest rdma dev set rxe01 name rxe1
}

@test "NCCL's files count after the environment, and a capture holds nothing else of either" {
	local capture=$BATS_TEST_TMPDIR/capture own=$BATS_TEST_TMPDIR/nccl.conf
	guest sh -c 'printf "#NCCL_IB_HCA=no\nNCCL_IB_HCA=gone\nNCCL_IB_GID_INDEX=8\nTOKEN=hunter2" >/etc/nccl.conf'
	printf 'NCCL_IB_GID_INDEX=9\nNCCL_IB_TC=106\n' >"$own"
	guest env NCCL_CONF_FILE="$own" NCCL_IB_HCA=rxe1 SECRET=hunter2 rdmatool capture - >"$capture"
	refute_contains "$(cat "$capture")" hunter2
	run --separate-stderr rdmatool --from "$capture" -j doctor check nccl-hca,nccl-gid-index
	assert_json '.[].evidence' "NCCL_IB_HCA=rxe1 selects 1 active port
NCCL_IB_GID_INDEX=9 in $own is an unused GID index on rxe1/1"
	guest mkfifo /tmp/nccl.fifo
	run --separate-stderr guest env NCCL_CONF_FILE=/tmp/nccl.fifo rdmatool -j doctor check nccl-hca
	assert_json '.[].evidence' "NCCL_IB_HCA=gone in /etc/nccl.conf: 'gone' matches no port"
}

@test "NCCL's file is found through HOME, unless the loaded version is older" {
	local version library=/tmp/nccl/lib/libnccl.so.2
	guest sh -ec 'mkdir -p /tmp/home /tmp/nccl/lib /tmp/nccl/include; printf "NCCL_IB_HCA=rxe1\r\n" >/tmp/home/.nccl.conf
		cp "$(ldd /usr/bin/perl | grep -o "/[^ ]*libm.so.6")" '$library
	for version in 32 27; do
		guest sh -c "printf '#define NCCL_%s\n' 'MAJOR 2' 'MINOR $version' 'PATCH 7' >/tmp/nccl/include/nccl.h"
		start_job "nccl$version" env HOME=/tmp/home LD_PRELOAD=$library perl -e '$| = 1; print "ready\n"; sleep'
		await_job "nccl$version" ready
		guest rdmatool doctor pid "$(job_pid "nccl$version")" check nccl-hca --fields evidence --no-header
		stop_job "nccl$version"
	done >"$BATS_TEST_TMPDIR/evidence"
	assert_equal "$(<"$BATS_TEST_TMPDIR/evidence")" 'NCCL_IB_HCA=rxe1 in /tmp/home/.nccl.conf selects 1 active port
NCCL_IB_HCA is not set'
}

@test "a job is not evaluated on the devices that its container lacks" {
	start_job pod unshare -m sh -c 'node=$(grep -lx rxe1 /sys/class/infiniband_verbs/*/ibdev)
		node=${node%/*} && mkdir -p /tmp/nodes && cp -a /dev/infiniband/* /tmp/nodes && rm "/tmp/nodes/${node##*/}" &&
		mount --bind /tmp/nodes /dev/infiniband && NCCL_IB_GID_INDEX=9 exec workload qp'
	await_job pod ready
	run_doctor_problems check nccl-gid-index
	assert_json 'map(.ifname)' '["rxe0"]'
	stop_job pod
}

@test "a job that has overwritten its environment is skipped, not assumed to have no variables" {
	start_job titled env NCCL_IB_HCA=gone perl -e '$| = 1; $0 = "worker " x 20; print "ready\n"; sleep'
	await_job titled ready
	run --separate-stderr guest rdmatool -j doctor pid "$(job_pid titled)" check nccl-hca
	assert_json '.[].severity' skipped
	stop_job titled
}

@test "an owner that is stopped or frozen is a warning, and the fix resumes it" {
	local job=/sys/fs/cgroup/suspended
	start_job app sh -c "mkdir -p $job/step && echo \$\$ >$job/step/cgroup.procs && exec workload qp"
	await_job app ready
	guest kill -STOP "$(job_pid app)"
	wait_until guest grep -q '^State:.T' "/proc/$(job_pid app)/status"
	run_doctor_problems check stopped
	assert_json '.[].pid' "$(job_pid app)"
	assert_resolved_by_fix check stopped
	guest_write $job/cgroup.freeze 1
	run_doctor_problems check stopped
	assert_contains "$output" "frozen with the cgroup $job;"
	assert_resolved_by_fix check stopped
	stop_job app
}

@test "a path MTU that no longer fits is found with Query QP, live and from a capture" {
	start_workload app qp state=rts count=2 qp type=ud state=rts
	run_doctor_problems --query check qp-mtu
	assert_output '[]'
	guest ip link set eth0 mtu 1103
	guest rdmatool capture --query - >"$BATS_TEST_TMPDIR/capture"
	run_doctor_problems --query check qp-mtu
	assert_equal "$stderr" ''
	assert_contains "$output" 'and 1 more on rxe0/1 have a path MTU of 1024, which does not fit the MTU 1103 of eth0'
	assert_equal "$(rdmatool --from "$BATS_TEST_TMPDIR/capture" -j doctor check qp-mtu)" "$output"
	assert_resolved_by_fix --query check qp-mtu
	reset_guest
}

@test "a QP in RTS whose connection has ended is a warning, found in the one dump of QPs" {
	start_rping pair 192.0.2.1
	pause_rping pair
	run_doctor_problems check qp-disconnected
	assert_output '[]'
	stop_job pair-client
	wait_until guest sh -c '[ -n "$(rdmatool res show cm_id state DISCONNECT)" ]'
	run_doctor_problems check qp-disconnected
	assert_json '.[].pid' "$(job_pid pair-server)"
	assert_contains "$output" 'the connection to 192.0.2.1 has ended'
	run --separate-stderr guest env RDMATOOL_DEBUG=facts rdmatool doctor rxe0 check 'qp-*'
	assert_equal "$(grep -c "table qp $(device_index rxe0):" <<<"$stderr")" 1
	stop_job pair-server
}

@test "the fix for a shell's memlock limit resolves it" {
	assert_shell_fix_resolves 'ulimit -S -l 64; rdmatool() { setpriv --bounding-set -ipc_lock rdmatool "$@"; }' memlock
}
