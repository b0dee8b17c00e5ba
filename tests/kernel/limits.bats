#!/usr/bin/env bats
# Results that depend on what the kernel reports: summaries, maximums and a cgroup's history.
# bats file_tags=all-kernels

load helpers

setup() {
	reset_guest
}

@test "a summary has the same kinds and maximums as that of the latest rdma" {
	start_workload app qp count=3 mr count=2
	run --separate-stderr guest rdmatool res show rxe0
	assert_output "$(guest rdma-latest res show rxe0)"
	if kernel_at_least 7.3; then assert_matches "$output" ' qp 4/[0-9]+ .* comp_cntr 0'; fi
	run --separate-stderr guest rdmatool -j res show rxe0
	assert_output "$(guest rdma-latest -j res show rxe0 | jq -c .)"
}

@test "the kernel's maximums are those of libibverbs, and need no device node" {
	local expected hide_nodes=(unshare -m sh -c 'mount -t tmpfs none /dev/infiniband && exec "$@"' -)
	require_kernel 7.3 'maximums in a summary'
	expected=$(guest ibv_devinfo -v -d rxe0 | sed -nE 's/^\s*max_(qp|cq|mr|pd|srq):\s*//p')
	run --separate-stderr guest "${hide_nodes[@]}" rdmatool -j dev limits rxe0 \
		--fields max-qp,max-cq,max-mr,max-pd,max-srq
	assert_status 0
	assert_json '.[0][]' "$expected"
	run --separate-stderr guest "${hide_nodes[@]}" rdmatool -j doctor rxe0 check device-limits
	assert_json 'map(.severity)' '["ok"]'
}

@test "doctor finds the GSI QP, and ps the contexts, on every kernel" {
	start_workload app qp mr
	run --separate-stderr guest rdmatool -j doctor rxe0/1 check gsi-qp
	assert_json 'map([.severity, .about])' '[["ok","rxe0/1"]]'
	run --separate-stderr guest rdmatool -j ps dev rxe0
	assert_json 'map(.ctx)' '[1,0]'
}

@test "statistic mode names the kernel only if it lacks optional counters" {
	run --separate-stderr guest rdmatool statistic mode link rxe0/1
	if kernel_at_least 5.16; then
		assert_status 0
	else
		assert_stderr 'this kernel has no optional counters'
	fi
}

@test "a refused allocation is a warning after its process has exited, until the fix has run" {
	local job=/sys/fs/cgroup/refusals capture=$BATS_TEST_TMPDIR/capture
	local in_cgroup=(guest sh -c "echo \$\$ >$job/cgroup.procs && exec \"\$@\"" -)
	require_kernel 7.3 rdma.events
	guest sh -c "mkdir $job && echo rxe0 hca_object=5 >$job/rdma.max"
	run "${in_cgroup[@]}" workload pd count=6
	assert_status 1
	run --separate-stderr "${in_cgroup[@]}" rdmatool -j dev limits rxe0 --fields cgroup-failures
	assert_json '.[0][]' 1
	"${in_cgroup[@]}" rdmatool capture --redact - >"$capture" </dev/null
	run --separate-stderr rdmatool --from "$capture" -j doctor check cgroup
	assert_json 'map(.severity)' '["warning"]'
	run --separate-stderr "${in_cgroup[@]}" rdmatool -j doctor check cgroup
	assert_json '.[] | "\(.severity): \(.evidence)"' \
		"warning: $job has refused 1 of the requests for hca_object on rxe0; its peak use has reached the limit of 5"
	guest sh -c "$(jq -r '.[0].fix' <<<"$output")"
	run --separate-stderr "${in_cgroup[@]}" rdmatool -j doctor check cgroup
	assert_json 'map(.severity)' '["ok"]'
	guest rmdir $job
}
