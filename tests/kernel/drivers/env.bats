#!/usr/bin/env bats
# env on Linux's mlx5 driver, with fake firmware and a GPU behind the adapter's PCIe switch.
# shellcheck disable=SC2154 # bats' run sets stderr

load ../helpers

setup_file() {
	load_driver mlx5-roce switch_lanes=16
}

@test "without PFC there is no traffic class, and env needs no privilege" {
	run --separate-stderr guest -u nobody rdmatool -j env nccl gpu 0001:3c:00.0
	assert_equal "$stderr" ''
	assert_output '{"NCCL_IB_HCA":"=mlx5_0:1"}'
}

@test "the traffic class is the lossless priority's, in a capture too, and doctor agrees" {
	wait_until guest sh -ec 'dcb pfc set dev eth0 prio-pfc all:off 5:on; dcb app replace dev eth0 dscp-prio 26:3 40:5'
	guest rdmatool capture - >"$BATS_TEST_TMPDIR/capture"
	run --separate-stderr guest rdmatool -j env ucx gpu 0001:3c:00.0
	assert_json .UCX_IB_TRAFFIC_CLASS 162
	assert_equal "$(rdmatool --from "$BATS_TEST_TMPDIR/capture" -j env ucx gpu 0001:3c:00.0)" "$output"
	run --separate-stderr guest sh -c 'eval "$(rdmatool env nccl)" && rdmatool -j doctor check "nccl-*"'
	assert_json 'map(.severity) | unique' '["ok"]'
	assert_contains "$output" NCCL_IB_TC=162
}
