#!/usr/bin/env bats
# Each fault is caused for real, and must be found both live and from a capture.

load helpers

setup() {
	reset_guest
	AS=()
}

# Only a live host can show whether a counter rises, and the kernel starts and ends threads at any time.
remove_variable_output() {
	jq -c 'map(select(.check != "error-counters"))' | sed -E 's/[0-9]+ (processes cannot be inspected)/N \1/g'
}

# run_doctor STATUS FILTER...: runs doctor as the user in ${AS[@]}, and checks that a capture agrees.
run_doctor() {
	local capture=$BATS_TEST_TMPDIR/capture expected
	guest "${AS[@]}" rdmatool capture - >"$capture" </dev/null
	run --separate-stderr guest "${AS[@]}" rdmatool -j doctor "${@:2}"
	assert_status "$1"
	expected=$(remove_variable_output <<<"$output")
	[[ $expected ]] || fail 'doctor printed nothing'
	assert_equal "$(rdmatool --from "$capture" -j doctor "${@:2}" 2>/dev/null | remove_variable_output)" "$expected"
}

# assert_findings TEXT: the last run's warnings and faults, as "SEVERITY ABOUT" with commas between.
assert_findings() {
	assert_json 'map(select(.severity == "warning" or .severity == "fault") | "\(.severity) \(.about)") | join(", ")' "$1"
}

get_first_problem() {
	jq -r "map(select(.severity == \"warning\" or .severity == \"fault\"))[0].$1" <<<"$output"
}

# Runs the fix that the first trouble came with.
apply_fix() {
	guest sh -c "$(get_first_problem fix)"
}

# bats test_tags=linux:5_10
@test "a healthy host has no warning and no fault, and skips only what does not apply" {
	local unchecked='map(select(.severity != "ok" and (.evidence | startswith("does not apply") | not)) | .check)'
	load_healthy_testhca
	start_workload app qp state=rts mr
	run_doctor 0
	assert_equal "$stderr" ''
	assert_findings ''
	assert_json "$unchecked" '["qp-stuck","qp-mtu","qp-lossless"]'
	assert_json 'map(select(.check == "verbs") | "\(.severity) \(.about)") | sort' '["ok rxe0","ok rxe1","skipped testib0"]'
}

@test "a host without devices is a fault" {
	guest sh -c 'rdma link delete rxe0; rdma link delete rxe1'
	run_doctor 4
	assert_findings 'fault host'
	assert_equal "$(get_first_problem check)" devices
	guest sh -c "$(get_first_problem fix | sed 's/.*# or: //; s/NAME/rxe0/; s/TYPE/rxe/; s/NETDEV/eth0/')"
	guest rdmatool doctor check devices
}

# bats test_tags=linux:5_10
@test "a namespace without devices is a fault that names exclusive mode" {
	set_exclusive_mode
	AS=(unshare -n)
	run_doctor 4 check devices
	assert_contains "$(get_first_problem fix)" 'dev set DEV netns'
	load_healthy_testhca
	guest ip netns add pod
	guest sh -c "$(get_first_problem fix | sed 's/DEV/testib0/; s/NAME/pod/')"
	guest ip netns exec pod rdmatool doctor check devices
}

@test "a port that is down is a fault, only for its own device, and the fix resolves it" {
	guest ip link set eth1 down
	run_doctor 4 check port-state
	assert_findings 'fault rxe1/1'
	apply_fix
	wait_until guest rdmatool doctor check port-state
	guest ip link set eth1 down
	run_doctor 0 rxe0
	run --separate-stderr guest rdmatool doctor --limit 1
	assert_status 4
}

# bats test_tags=linux:6_12
@test "an ACTIVE port whose GSI QP is in ERR is a fault, and the fix resolves it" {
	guest sh -c 'ip link set eth0 down; sleep 0.5; ip link set eth0 up'
	wait_until guest rdmatool doctor check port-state
	kernel_at_least 6.12 || skip 'on this kernel a flap does not harm the GSI QP'
	run_doctor 4 check gsi-qp,qp-errors
	assert_findings 'fault rxe0/1'
	apply_fix
	run_doctor 0 check gsi-qp
}

@test "a port without a subnet manager is a fault, only for that port" {
	load_healthy_testhca state2=2
	run_doctor 4 check subnet-manager
	assert_findings 'fault testib0/2'
	run_doctor 0 testib0/1
}

@test "only link-local GIDs are a warning, and none of this namespace a fault" {
	guest ip address flush dev eth1 scope global
	wait_until guest sh -c '[ -z "$(rdmatool gid rxe1 scope global --no-header)" ]'
	run_doctor 0 check gid
	assert_findings 'warning rxe1/1'
	guest sh -c "$(get_first_problem fix | sed 's|ADDRESS/PREFIX|198.51.100.1/24|')"
	wait_until guest sh -c '[ -n "$(rdmatool doctor rxe1 check gid severity ok --no-header)" ]'
	guest ip netns add pod
	AS=(ip netns exec pod)
	run_doctor 4 check gid
	assert_findings 'fault rxe0/1, fault rxe1/1'
}

@test "a nearly full GID table is a warning" {
	seq 0 929 | awk '{ printf "address add 10.%d.%d.1/32 dev eth1\n", $1 / 256, $1 % 256 }' | guest ip -batch -
	wait_until guest sh -c '[ -n "$(rdmatool port rxe1 gids-used 930- --no-header)" ]'
	run --separate-stderr guest rdmatool -j doctor check gid-table
	assert_findings 'warning rxe1/1'
	assert_matches "$(get_first_problem evidence)" '^93[0-9] of 1024 entries'
}

@test "NCCL_IB_GID_INDEX must name a GID of this namespace, in the shell and in a process" {
	AS=(env NCCL_IB_GID_INDEX=1)
	run_doctor 0 check nccl-gid-index
	AS=(env NCCL_IB_GID_INDEX=9)
	run_doctor 0 rxe0 check nccl-gid-index
	assert_equal "$(get_first_problem evidence)" 'NCCL_IB_GID_INDEX=9 is an unused GID index on rxe0/1'
	guest ip netns add pod
	AS=(ip netns exec pod env NCCL_IB_GID_INDEX=1)
	run_doctor 0 rxe0 check nccl-gid-index
	assert_contains "$(get_first_problem evidence)" "another network namespace's GID index"
	start_job app env NCCL_IB_GID_INDEX=9 SECRET=hunter2 workload qp
	await_job app ready
	AS=()
	run_doctor 0 rxe0 check nccl-gid-index
	assert_findings "warning process $(job_pid app) (workload)"
	run_doctor 4 rxe0 pid "$(job_pid app)" check nccl-gid-index
	refute_contains "$(cat "$BATS_TEST_TMPDIR/capture")" hunter2
}

@test "P_Key index 0 is a fault when empty and a warning when limited" {
	load_healthy_testhca pkeys1=7fff pkeys2=0,8001
	run_doctor 4 check pkey
	assert_findings 'warning testib0/1, fault testib0/2'
}

@test "no node, no permission and no provider are distinguished" {
	local node
	node=/dev/infiniband/$(guest ls /sys/class/infiniband_verbs | grep uverbs | head -n 1)
	guest chmod 600 "$node"
	AS=(-u nobody)
	run_doctor 4 check verbs
	assert_matches "$(get_first_problem evidence)" '^no-permission: '
	apply_fix
	run_doctor 0 check verbs
	AS=(unshare -m sh -c 'mount -t tmpfs none /dev/infiniband && exec "$@"' -)
	run_doctor 4 check verbs
	assert_matches "$(get_first_problem evidence)" '^no-node: '
	guest unshare -m sh -c "mount -t tmpfs none /dev/infiniband && $(get_first_problem fix)
		rdmatool doctor $(get_first_problem about) check verbs"
	AS=(unshare -m sh -c 'mount -t tmpfs none /etc/libibverbs.d && exec "$@"' -)
	run_doctor 4 check verbs
	assert_matches "$(get_first_problem evidence)" '^no-provider: '
}

@test "ib_uverbs is blamed only where sysfs shows that it is not loaded" {
	load_healthy_testhca
	AS=(unshare -m sh -c 'mount -t tmpfs none /sys/class/infiniband_verbs && exec "$@"' -)
	run_doctor 4 testib0 check verbs
	assert_json '.[].fix' 'modprobe ib_uverbs'
	run --separate-stderr guest unshare -m sh -c \
		'mount -t tmpfs none /sys && exec rdmatool -j doctor testib0 check verbs'
	assert_status 0
	assert_json '.[].severity' skipped
	assert_contains "$output" 'sysfs cannot be read'
}

# bats test_tags=linux:5_10
@test "a low memlock limit is a warning for the shell, and a used-up one a fault for the process" {
	local pid
	AS=(-u nobody prlimit --memlock=65536)
	run_doctor 0 check memlock
	assert_findings 'warning this shell'
	start_job app -u nobody prlimit --memlock=1048576: workload mr size=983040
	await_job app ready
	pid=$(job_pid app)
	AS=()
	run_doctor 0 check memlock
	assert_findings "warning process $pid (workload)"
	guest prlimit --pid "$pid" --memlock=983040:
	run_doctor 4 pid "$pid" check memlock
	apply_fix
	run_doctor 0 pid "$pid"
	assert_findings ''
}

# bats test_tags=linux:5_10
@test "an rdma cgroup above the process's own is a warning close to its limit and a fault at it" {
	local job=/sys/fs/cgroup/job
	guest sh -c "mkdir -p $job/step && echo rxe0 hca_object=10 >$job/rdma.max"
	start_job app sh -c "echo \$\$ >$job/step/cgroup.procs && exec workload pd count=9"
	await_job app ready
	run_doctor 0 check cgroup
	assert_contains "$(get_first_problem evidence)" "$job uses 9 of its 10 hca_object on rxe0"
	guest_write $job/rdma.max 'rxe0 hca_object=9'
	run_doctor 0 rxe1 check cgroup
	AS=(unshare -m sh -c 'mount -t tmpfs none /sys/fs/cgroup && exec "$@"' -)
	run_doctor 0 pid "$(job_pid app)" check cgroup
	assert_json 'map(.severity)' '["skipped"]'
	AS=()
	run_doctor 4 pid "$(job_pid app)" check cgroup
	apply_fix
	run_doctor 0 check cgroup
	assert_findings ''
}

@test "QPs in error are grouped by owner" {
	start_workload app qp state=err count=3 qp state=rts
	run_doctor 0 rxe0 check qp-errors
	assert_findings "warning process $(job_pid app) (workload)"
	assert_equal "$(get_first_problem evidence)" "QP $(workload_ids app qp | head -n 1) and 2 more on rxe0/1 are in error; the peer is unknown"
}

@test "a saturated counter is a warning, and an old count is not" {
	load_healthy_testhca saturated=1 errors=7
	run_doctor 0 check '*-counters'
	assert_findings 'warning testib0/1'
	assert_contains "$(get_first_problem evidence)" 'symbol_error at 65535'
	assert_json 'map(select(.check == "error-counters" and .about == "testib0/1") | .severity)' '["ok"]'
	assert_contains "$output" 'port_rcv_errors 7 (damaged packets arrived)'
}

# bats test_tags=linux:6_12
@test "a process that blocks a device's removal is a fault, and the fix frees it" {
	! rxe_can_disassociate || skip 'an open rxe device does not block its removal'
	start_workload app dev name=rxe1 pd
	start_job delete rdma link delete rxe1
	wait_until guest sh -c '[ -n "$(rdmatool ps deleted on --no-header)" ]'
	run_doctor 4
	assert_findings "fault process $(job_pid app) (workload)"
	assert_contains "$(get_first_problem evidence)" 'the removal of rxe1 waits'
	run_doctor 0 rxe0 check removal
	AS=(-u nobody)
	run_doctor 0 check removal
	assert_contains "$(get_first_problem evidence)" 'rxe1 is only in sysfs'
	AS=()
	run_doctor 4 rxe1 check removal
	apply_fix
	assert_equal "$(job_status delete)" 0
}
