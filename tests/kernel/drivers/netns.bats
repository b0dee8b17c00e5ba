#!/usr/bin/env bats
# An mlx5 adapter that is given to a pod, as SR-IOV does: first its interface, then the device too.
# EFA is here because it has counters of the whole device.

load ../helpers

setup_file() {
	load_driver mlx5-roce
	load_driver efa
	guest ip netns add red
}

give_interface() {
	guest sh -ec 'ip link set eth0 netns red; ip -n red address add 10.9.0.1/24 dev eth0'
}

is_healthy() {
	local capture=$BATS_TEST_TMPDIR/capture
	wait_until guest sh -c 'rdmatool --all-netns gid | grep -q "^red .*10.9.0.1"' </dev/null
	guest rdmatool --all-netns capture --query "$capture"
	run --separate-stderr rdmatool --from "$capture" -j doctor severity fault,warning
	assert_status 0
	assert_output '[]'
	run --separate-stderr rdmatool --from "$capture" -j qos mlx5_0 prio 3
	assert_status 0
	assert_json '.[] | [.netns, .netdev]' '["red","eth0"]'
}

@test "the counters of a whole device are not opened in another namespace" {
	local traced=(env RDMATOOL_DEBUG=facts) file='file /sys/class/infiniband/efa_0/hw_counters/'
	run --separate-stderr guest "${traced[@]}" rdmatool --all-netns counters efa_0
	assert_contains "$stderr" "$file"
	run --separate-stderr guest "${traced[@]}" rdmatool --netns red counters efa_0
	assert_status 0
	refute_contains "$stderr" "$file"
	run --separate-stderr guest "${traced[@]}" unshare -n rdmatool --all-netns counters efa_0
	assert_status 0
	refute_contains "$stderr" "$file"
}

@test "in shared mode a port is shown and evaluated where its interface is" {
	give_interface
	guest ip -n red link set eth0 up
	is_healthy
}

@test "in exclusive mode doctor's fix for a pod's port works when it is pasted on the host" {
	guest sh -ec 'ip -n red link set eth0 netns 1; ip netns delete red'
	set_exclusive_mode
	guest sh -ec 'ip netns add red; rdma dev set mlx5_0 netns red'
	give_interface
	run --separate-stderr guest rdmatool --all-netns -j doctor mlx5_0 check port-state
	assert_status 4
	guest sh -c "$(jq -r '.[0].fix' <<<"$output")"
	is_healthy
	run --separate-stderr guest rdmatool --netns red -j dev limits mlx5_0
	assert_json '.[].verbs' usable
}

@test "without any option or privilege, a device that left the host's namespace is reported" {
	local capture=$BATS_TEST_TMPDIR/capture
	run guest -u nobody script -qec 'rdmatool link' /dev/null </dev/null
	assert_status 0
	assert_contains "$output" 'mlx5_0 is in another network namespace; --all-netns includes it'
	run --separate-stderr guest rdmatool link
	assert_status 0
	assert_equal "$stderr" ''
	run --separate-stderr guest -u nobody rdmatool port mlx5_0
	assert_status 1
	assert_stderr 'another network namespace has it'
	run --separate-stderr guest -u nobody rdmatool metrics
	assert_equal "$(grep mlx5_0 <<<"$output")" 'rdma_device_elsewhere{device="mlx5_0"} 1'
	refute_prints rdma_device_elsewhere guest rdmatool --all-netns metrics
	guest rdmatool capture "$capture"
	run --separate-stderr rdmatool --from "$capture" doctor check devices
	assert_contains "$output" 'others have mlx5_0, which --all-netns includes'
}
