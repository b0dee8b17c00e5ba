#!/usr/bin/env bats
# Linux's vmw_pvrdma driver, on QEMU's model of the device.
# shellcheck disable=SC2154 # bats' run sets stderr

load common

setup_file() {
	load_driver pvrdma
	start_on vmw_pvrdma0 distinct distinct type=ud psn=300 distinct state=reset
}

@test "every listing is rdma's, but for the listed differences" {
	listings_are_those_of_rdma
}

@test "Query QP gives what the owner gets, and in RESET none of the kernel's stale memory" {
	replies_are_the_owners
	assert_attributes 1 lqpn rqpn sq-psn rq-psn path-mtu
	assert_attributes 3 lqpn
	# QEMU's model gets only these right.
	assert_json 'sort_by(.handle) | map([.state, .rqpn, ."sq-psn", ."rq-psn", .qkey])' \
		'[["RTS",4660,70500,70000,null],["RTS",null,800,null,4369],["RESET",null,null,null,null]]'
}

@test "ps counts the process's objects" {
	ps_counts 3
}

@test "doctor reports no problem" {
	doctor_finds
}

@test "metrics have the QPs, and the firmware's version without its line break" {
	metrics_count RC 1
	assert_matches "$output" 'rdma_port_info\{[^}]*,fw="[0-9.]+",'
}

@test "a capture replays the live output" {
	replay_is_the_same
}

@test "raw dumps are refused with the alternative" {
	has_no_raw_dumps vmw_pvrdma
}
