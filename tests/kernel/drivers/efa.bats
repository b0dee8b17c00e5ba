#!/usr/bin/env bats
# Linux's efa driver, with fake firmware.
# shellcheck disable=SC2154 # bats' run sets stderr

load common

setup_file() {
	load_driver efa packets=7
	start_on efa_0 distinct type=srd distinct type=srd psn=200 qkey=5 distinct type=ud psn=300 qkey=6
}

@test "every listing is rdma's, but for the listed differences" {
	listings_are_those_of_rdma
}

@test "Query QP gives what the owner gets, for SRD and UD" {
	replies_are_the_owners
	assert_attributes 1 lqpn qkey sq-psn sq-draining rnr-retry "$SENDS $RECEIVES"
	assert_attributes 3 lqpn qkey sq-psn sq-draining "$SENDS $RECEIVES"
	assert_json 'sort_by(.lqpn) | map([.qkey, ."sq-psn"])' '[[4369,70500],[5,700],[6,800]]'
}

@test "ps counts SRD QPs" {
	ps_counts 3
}

@test "doctor reports no problem" {
	doctor_finds
}

@test "metrics have the SRD QPs, the port's traffic and the device's own counters" {
	metrics_count DRIVER 2
	assert_sample 'rdma_port_xmit_bytes_total{device="efa_0",port="1"} 7000'
	assert_sample 'rdma_port_rcv_bytes_total{device="efa_0",port="1"} 14000'
	assert_matches "$output" 'rdma_completed_cmds_total\{device="efa_0"\} [1-9]'
}

@test "a capture replays the live output" {
	replay_is_the_same
}

@test "raw dumps are refused with the alternative" {
	has_no_raw_dumps efa
}
