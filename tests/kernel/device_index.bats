#!/usr/bin/env bats
# Renamed devices, and devices of one name in two namespaces. The tests build on each other.
# bats file_tags=all-kernels

load helpers

setup_file() {
	reset_guest
	load_healthy_testhca
}

# list_csv WORD...: the rows of a listing, on one line.
list_csv() {
	run --separate-stderr guest rdmatool --format csv --no-header "$@"
	assert_status 0
	output=${output//$'\n'/ }
}

@test "diff reports a renamed device as one change" {
	start_workload app dev name=rxe1 pd
	guest rdmatool capture "$BATS_TEST_TMPDIR/before"
	guest rdmatool dev set rxe1 name other
	list_csv diff "$BATS_TEST_TMPDIR/before" kind '^counter,gid' --fields dev,kind,item,was,now
	guest rdmatool dev set other name rxe1
	stop_job app
	assert_output 'other,device,name,rxe1,other'
}

@test "a refused move leaves the name as it was" {
	guest ip netns add red
	run --separate-stderr guest rdmatool dev set testib0 netns red name moved
	guest ip netns delete red
	assert_status 1
	assert_stderr 'in shared mode every namespace has every device'
	if kernel_at_least 7.3; then
		assert_stderr '(kernel: Cannot change net namespace'
	fi
	list_csv dev 'testib0,move*' --fields dev
	assert_output testib0
}

@test "one command moves and renames a device" {
	set_exclusive_mode
	guest sh -ec 'ip netns add red; rdmatool dev set testib0 netns red name moved'
	list_csv --all-netns dev '^rxe*' --fields netns,dev
	assert_output 'red,moved'
}

@test "devices of one name have their own data, live and in a capture" {
	require_kernel 7.3 'device names per namespace'
	local capture=$BATS_TEST_TMPDIR/capture index gids source
	gids=$(guest rdmatool --netns red --format csv gid --fields port,gid)
	guest ip netns exec red rdmatool dev set moved name rxe0
	index=$(guest rdmatool --netns red --format csv --no-header dev --fields ifindex)
	guest rdmatool --all-netns capture "$capture"
	guest rdmatool --all-netns capture --redact "$capture.redacted"

	for source in '' "$capture"; do
		list_csv ${source:+--from "$source"} --all-netns port rxe0 --fields netns,link-layer
		assert_output 'host,Ethernet red,InfiniBand red,InfiniBand'
		list_csv ${source:+--from "$source"} --netns red port --fields link-layer
		assert_output 'InfiniBand InfiniBand'
		run guest rdmatool ${source:+--from "$source"} --all-netns --format csv gid ifindex "$index" --fields port,gid
		assert_output "$gids"
		run --separate-stderr guest rdmatool ${source:+--from "$source"} --all-netns metrics
		assert_contains "$output" $'\nrdma_port_state{device="rxe0",port="1"} 4\n'
		assert_contains "$output" $'\nrdma_port_state{device="rxe0",ifindex="'"$index"$'",port="1"} 4\n'
	done
	list_csv --from "$capture.redacted" --all-netns port rxe0 --fields link-layer
	assert_output 'Ethernet InfiniBand InfiniBand'
	list_csv --all-netns diff "$capture" kind '^counter'
	assert_output ''
}

@test "doctor finds a cgroup limit on a name that repeats, and its fix works" {
	require_kernel 7.3 'device names per namespace'
	local cgroup=/sys/fs/cgroup/limited index fix
	index=$(device_index rxe0)
	guest sh -ec "echo +rdma >/sys/fs/cgroup/cgroup.subtree_control; mkdir -p $cgroup
		echo 'rxe0 index=$index hca_handle=1' >$cgroup/rdma.max"
	start_job app sh -c "echo \$\$ >$cgroup/cgroup.procs; exec workload qp count=1"
	await_job app ready
	run --separate-stderr guest rdmatool -j doctor rxe0 pid "$(job_pid app)" check cgroup severity fault
	assert_json 'map(.ifindex)' "[$index]"
	fix=$(jq -r '.[0].fix' <<<"$output")
	guest sh -ec "$fix"
	assert_contains "$(guest cat $cgroup/rdma.max)" "rxe0 index=$index hca_handle=2 "
	stop_job app
}

@test "a move to a namespace that has the name is refused with the kernel's text" {
	require_kernel 7.3 'device names per namespace'
	run --separate-stderr guest ip netns exec red rdmatool dev set rxe0 netns 1
	assert_status 1
	assert_stderr "add 'name NAME' (kernel: Device name already exists"
	guest ip netns exec red rdmatool dev set rxe0 netns 1 name testib0
	list_csv dev testib0 --fields dev
	assert_output testib0
}

# Only its verbs node reveals a device in another namespace, and testib0 has none.
@test "metrics report a device in another namespace although one here has its name" {
	require_kernel 7.3 'device names per namespace'
	guest sh -ec 'ip netns add blue; rdmatool dev set rxe1 netns blue name rxe0'
	run --separate-stderr guest rdmatool metrics --exclude-collector gids,counters,netdev
	assert_equal "$(grep ^rdma_device_elsewhere <<<"$output")" 'rdma_device_elsewhere{device="rxe0"} 1'
}
