#!/usr/bin/env bats
# A device or a process that does not respond costs one timeout, is named, and hides nothing else.
# shellcheck disable=SC2016,SC2154 # expanded in the guest; run sets stderr

load helpers

STUCK='device testib0 timed out after 2 seconds'

setup_file() {
	reset_guest
	load_healthy_testhca
}

teardown() {
	guest /boot/sh -c 'for hang in /sys/module/testhca/parameters/hang*; do echo 0 >$hang; done' </dev/null
	wait_until io_worker_count_is 0
}

io_worker_count_is() {
	local names

	names=$(guest sh -c 'cat /proc/[0-9]*/stat 2>/dev/null; true' </dev/null)
	[ "$(grep -c '(rdmatool-reader) [^Z]' <<<"$names")" = "$1" ]
}

@test "counters names a stuck device once, gives the others, and closes its pipes" {
	set_testhca hang 1
	run --separate-stderr guest bash -c \
		'set -o pipefail; rdmatool --deadline 2 -j counters 3>&1 | cat'
	assert_status 3
	assert_equal "$stderr" "rdmatool: $STUCK"
	assert_json '[.[].ifname | select(startswith("rxe"))] | unique' '["rxe0","rxe1"]'
	io_worker_count_is 1
}

@test "a capture holds all the rest, and its replay names the stuck device too" {
	local file=$BATS_TEST_TMPDIR/capture
	set_testhca hang 1
	run --separate-stderr guest rdmatool --deadline 2 capture "$file"
	assert_status 3
	assert_equal "$stderr" "rdmatool: $STUCK"
	io_worker_count_is 1
	run --separate-stderr rdmatool --from "$file" -j counters
	assert_status 3
	assert_equal "$stderr" "rdmatool: $STUCK"
	assert_json '[.[].ifname | select(startswith("rxe"))] | unique' '["rxe0","rxe1"]'
	run --separate-stderr rdmatool --from "$file" -j doctor check stuck
	assert_json 'map([.severity, .about])' '[["fault","testib0"]]'
}

@test "doctor reports a stuck device as its only fault" {
	set_testhca hang 1
	run --separate-stderr guest rdmatool --deadline 2 -j doctor severity fault
	assert_status 4
	assert_json 'map([.check, .about])' '[["stuck","testib0"]]'
	assert_contains "$output" "$STUCK"
}

@test "--interval leaves one I/O worker behind, and shows the device again when it recovers" {
	set_testhca hang 1
	start_job watch rdmatool --deadline 2 counters counter out_of_buffer --interval 0.2
	wait_until guest awk '/timed out after/ { n++ } END { exit n < 3 }' "$JOB_FILES/watch.err"
	wait_until io_worker_count_is 1
	set_testhca hang 0
	await_job watch 'testib0/1.*out_of_buffer'
	stop_job watch
}

@test "with no timeout, a read waits until the device responds" {
	set_testhca hang 1
	start_job patient rdmatool --deadline 0 counters dev testib0
	wait_until guest grep -q ') D' "/proc/$(job_pid patient)/stat"
	set_testhca hang 0
	assert_equal "$(job_status patient)" 0
}

@test "killing rdmatool while it waits closes its pipes" {
	set_testhca hang 1
	start_job pipe sh -c 'sh -c "echo \$\$ >/tmp/waiting; exec rdmatool --deadline 600 counters" | cat'
	wait_until guest sh -c 'grep -qs "(rdmatool-reader) D" /proc/[0-9]*/stat'
	guest sh -c 'kill -KILL "$(cat /tmp/waiting)"'
	assert_equal "$(job_status pipe)" 0
}

@test "an owner that is stuck with its mmap_lock held is named, and its QPs are still listed" {
	local file=$BATS_TEST_TMPDIR/capture pid
	start_workload owner qp count=2 stall
	pid=$(job_pid owner)
	set_testhca hang_mmap 1
	guest kill -USR1 "$pid"
	wait_until guest grep -q ') D' "/proc/$pid/stat"
	run --separate-stderr guest rdmatool --deadline 2 -j doctor check stuck,nccl-hca severity warning
	assert_json 'map([.check, .pid])' "[[\"stuck\",$pid]]"
	run --separate-stderr guest rdmatool --deadline 2 capture "$file"
	assert_status 3
	assert_equal "$stderr" "rdmatool: process $pid timed out after 2 seconds"
	run --separate-stderr rdmatool --from "$file" -j res show qp pid "$pid"
	assert_status 0
	assert_json 'map(.comm)' '["workload","workload"]'
	# This wait ends on SIGKILL, so nothing stays behind.
	wait_until io_worker_count_is 0
}

# bats test_tags=all-kernels
@test "a held RTNL lock hides no QP and no InfiniBand port, and doctor reports what the devices may wait for" {
	set_testhca hang_rtnl 1
	run --separate-stderr guest rdmatool --deadline 2 -j res show qp
	assert_status 0
	assert_json 'map(.ifname) | index("rxe0") != null' true
	run --separate-stderr guest rdmatool --deadline 2 -j port dev ^rxe1
	assert_status 3
	assert_json 'map(select(.state == "ACTIVE").ifname)' '["testib0","testib0"]'
	assert_equal "$stderr" "$(printf 'rdmatool: %s timed out after 2 seconds\n' 'device rxe0' rtnetlink)"
	run --separate-stderr guest rdmatool --deadline 2 -j doctor severity fault
	assert_status 4
	assert_json 'map([.about, (.evidence | test("waits for the RTNL lock"))])' \
		'[["rxe0",true],["rxe1",true],["host",false]]'
}

@test "a list of devices that blocks is named, and fails every collector" {
	local stuck="the kernel's RDMA core timed out after 2 seconds"
	set_testhca hang_list 1
	run --separate-stderr guest bash -c 'set -o pipefail; rdmatool --deadline 2 doctor | cat'
	assert_status 1
	assert_equal "$stderr" "rdmatool: $stuck"
	run --separate-stderr guest rdmatool --deadline 2 metrics
	assert_status 0
	assert_equal "$stderr" "rdmatool: warning: $stuck"
	assert_equal "$(awk '/^rdma_scrape_collector_success/ { print $2 }' <<<"$output" | sort -u)" 0
	io_worker_count_is 2
}
