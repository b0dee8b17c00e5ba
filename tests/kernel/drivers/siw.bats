#!/usr/bin/env bats
# Linux's soft-iWARP driver.
# shellcheck disable=SC2154 # bats' run sets stderr

load common
load ../../redact

setup_file() {
	load_driver siw
	start_on siw0 connection address=203.0.113.1 distinct state=init
}

@test "every listing is rdma's, but for the listed differences" {
	listings_are_those_of_rdma
}

@test "Query QP gives what the owner gets, and none of the kernel's stale memory" {
	local filled="path-mtu access max-rd-atomic max-dest-rd-atomic $SENDS $RECEIVES"
	replies_are_the_owners
	# Nothing that netlink shows distinguishes the two ends of the connection.
	assert_attributes 1 "$filled"
	assert_attributes 2 "$filled"
	assert_attributes 3 lqpn "$filled"
	assert_json 'map([."max-rd-atomic", ."max-dest-rd-atomic"]) | sort' '[[0,0],[4,8],[8,4]]'
}

@test "ps counts the QPs of all the process's threads" {
	ps_counts 3
}

@test "doctor reports no problem" {
	doctor_finds
}

@test "metrics have the QPs, although the driver has no counters" {
	metrics_count RC 2
}

@test "a capture replays the live output" {
	replay_is_the_same
}

@test "raw dumps are refused with the alternative" {
	has_no_raw_dumps siw
}

@test "in a redacted capture, the GID is still the interface's MAC" {
	assert_guest_is_redacted 0xcb007101
	run --separate-stderr rdmatool --from "$BATS_TEST_TMPDIR/redacted" -j gid siw0
	assert_json 'map(.local)' '[true]'
}
