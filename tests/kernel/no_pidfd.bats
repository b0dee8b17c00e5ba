#!/usr/bin/env bats
# A kernel before 5.6, as strace imitates it: pidfd_getfd() fails with ENOSYS.
# shellcheck disable=SC2154 # bats' run sets stderr

load helpers

REASON='offers no pidfd_getfd(), which came with Linux 5.6'

setup_file() {
	reset_guest
	start_workload app distinct gid=2
}

# run_without_syscall CALL WORD...
run_without_syscall() {
	run --separate-stderr guest strace -f -o /dev/null -e trace="$1" -e inject="$1":error=ENOSYS rdmatool "${@:2}"
}

@test "res query and conn report what the kernel lacks, and res show needs none of it" {
	local call
	for call in pidfd_open pidfd_getfd; do
		run_without_syscall $call res query qp
		assert_status 3
		assert_stderr "$REASON"
	done
	run_without_syscall pidfd_getfd conn
	assert_status 3
	assert_stderr "$REASON"
	run_without_syscall pidfd_open,pidfd_getfd,close_range res show qp
	assert_status 0
	assert_contains "$output" "pid $(job_pid app) "
}

@test "doctor --query gives the reason, and finds no fault in it" {
	run_without_syscall pidfd_getfd -j doctor --query check qp-stuck
	assert_contains "$output$stderr" "$REASON"
	assert_json 'map(.severity) | unique' '["skipped"]'
}

@test "capture --query gives the reason, and so does its capture" {
	run_without_syscall pidfd_getfd capture --query "$BATS_TEST_TMPDIR/capture"
	assert_stderr "$REASON"
	run --separate-stderr rdmatool --from "$BATS_TEST_TMPDIR/capture" res query qp
	assert_status 3
	assert_stderr "$REASON"
}
