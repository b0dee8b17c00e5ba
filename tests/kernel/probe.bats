#!/usr/bin/env bats
# Real probes on rxe: among the ports of one host, and among eight namespaces. tc stages the faults.
# shellcheck disable=SC2154 # bats' run sets stderr
load helpers

LARGE='u16 0x1000 0x1000 at 2' ANY='u32 0 0'
FAILURES='map(select(.result != "ok") | "\(.ifname)>\(."peer-link") \(.result) \(.cause // .largest)") | join(", ")'

setup() {
	reset_guest
}

cluster() {
	guest -t 600 "$ROOT/tests/kernel/probe-cluster" "$@" </dev/null
}

@test "an unprivileged probe tells faults apart by direction, with a job's traffic class" {
	cluster ports 3
	cluster drop sw0p1 from "$LARGE"
	cluster drop sw1p1 from 'ip dst 192.0.2.3 match ip tos 104 0xfc'
	run --separate-stderr guest -u nobody env NCCL_IB_TC=104 rdmatool -j probe
	assert_status 4
	assert_json "$FAILURES" 'rxe0>rxe1/1 mtu 2048, rxe0>rxe2/1 mtu 2048, rxe1>rxe2/1 unreachable null'
	run --separate-stderr guest rdmatool -j probe link rxe1/1,rxe2/1
	assert_status 0
	assert_json 'map([.sent, .received, .largest, ."round-trip" > 0])' '[[336,336,4096,true],[336,336,4096,true]]'
}

has_ticket() {
	compgen -G "$1/.probe-*.[0-9]*" >/dev/null
}

@test "a signal removes the meeting files and the QPs" {
	start_job probe rdmatool probe "$BATS_TEST_TMPDIR/caps/" --hosts 2 --wait 600 rxe0
	wait_until has_ticket "$BATS_TEST_TMPDIR/caps"
	guest /boot/kill "$(job_pid probe)"
	assert_equal "$(job_status probe)" 143
	assert_prints_nothing ls -A "$BATS_TEST_TMPDIR/caps"
	assert_prints_nothing guest rdma resource show qp type UD
}

@test "eight hosts meet, and diagnose names each of two faulty ports" {
	require_kernel 7.3 'rxe in network namespaces'
	set_exclusive_mode
	cluster hosts 8 1
	cluster drop sw0p3 to "$ANY"
	cluster drop sw0p6 from "$LARGE"
	assert_equal "$(cluster run '1 2 3 4 5 6 7 8' probe /tmp/caps/ --hosts 8 --wait 600)" 44444444
	guest /boot/sh -c 'mv /tmp/caps "$1" && chmod -R a+rX "$1"' - "$BATS_TEST_TMPDIR" </dev/null
	cluster remove
	assert_equal "$(ls -A "$BATS_TEST_TMPDIR/caps")" "$(printf '%s\n' gpu{1..8}.capture)"
	run --separate-stderr rdmatool --from "$BATS_TEST_TMPDIR/caps" -j probe
	assert_status 4
	assert_json 'group_by(.result) | map("\(length) \(.[0].result)")' '["4 mtu","24 ok","4 unreachable"]'
	run --separate-stderr rdmatool -j diagnose "$BATS_TEST_TMPDIR/caps"
	assert_status 4
	assert_json '.[:2] | map("\(.host) \(.code) \(.confidence)") | sort' \
		'["gpu3 port-unreachable proved","gpu6 probe-mtu proved"]'
}
