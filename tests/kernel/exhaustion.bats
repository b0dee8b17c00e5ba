#!/usr/bin/env bats
# Running out of descriptors or memory on a live host, and a device that is briefly gone.

load helpers

setup_file() {
	reset_guest
	start_workload app comm name=app qp state=rts mr
}

# assert_survives_faults KIND STEP COMMAND...: each COMMAND is one word.
assert_survives_faults() {
	# shellcheck disable=SC2016 # expanded in the guest
	run guest /boot/sh -c 'how="$1 $2"; shift 2; for each; do inject_faults $how $each || { echo "in $each"; exit 1; }; done' - "$@"
	assert_status 0
}

@test "under any limit on descriptors, the output is whole or the command fails" {
	assert_survives_faults descriptors 1 'res show qp comm app' 'ps --fields +descriptors' '-d port' gid \
		'res query qp' 'counters rxe0' doctor 'dev limits' 'metrics --by user'
}

@test "a lack of descriptors is named, and leaves no capture" {
	run --separate-stderr guest prlimit --nofile=4 rdmatool res show qp comm app
	assert_status 1
	assert_stderr 'out of file descriptors'
	run --separate-stderr guest prlimit --nofile=6 rdmatool capture "$BATS_TEST_TMPDIR/capture"
	assert_status 1
	assert_stderr 'out of file descriptors'
	refute_prints capture ls "$BATS_TEST_TMPDIR"
}

@test "a capture is written whole to a file system without O_TMPFILE" {
	guest rdmatool capture "$BATS_TEST_TMPDIR/capture"
	assert_equal "$(ls -A "$BATS_TEST_TMPDIR") $(stat -c %a "$BATS_TEST_TMPDIR/capture")" 'capture 600'
	assert_contains "$(rdmatool --from "$BATS_TEST_TMPDIR/capture" ps)" app
}

@test "whichever allocation fails, the output is whole or the command fails" {
	assert_survives_faults memory 3 'res show qp comm app'
	assert_survives_faults memory 17 'port rxe0' ps
}

@test "--interval continues while a device is temporarily absent, and reports it once" {
	start_job watch rdmatool -j dev show rxe1 --interval 0.05
	await_job watch rxe1
	guest rdma link delete rxe1
	await_job watch "no device 'rxe1'"
	guest rdma link add rxe1 type rxe netdev eth1
	await_job watch "\"ifindex\":$(device_index rxe1),"
	stop_job watch
	assert_equal "$(job_errors watch | grep -c "no device 'rxe1'.*trying again")" 1
}
