#!/usr/bin/env bats
# Monitors inside and outside other listings, through the library and under AddressSanitizer.

load helpers

NEST=${NEST:-$BUILD/sanitize/tests/tools/nest}

setup() {
	reset_guest
	monitors=(monitor-all)
	! kernel_at_least 6.12 || monitors+=(monitor)
}

teardown() {
	stop_job nest
}

# Nothing signals when a monitor has begun to listen, so add devices for as long as one is waiting.
trigger_events() {
	if ! job_ended nest && [[ $(job_output nest | tail -n 1) == @(starting monitor*|found *) ]]; then
		((++added))
		guest /boot/sh -c "/usr/bin/ip link add new$added type dummy && rdma link add new$added type rxe netdev new$added"
		sleep 0.5
	fi
	job_ended nest
}

# run_nest ARGUMENT...: leaves what it printed in $output.
run_nest() {
	start_job nest "$NEST" "$@"
	WAIT_TIMEOUT=300 wait_until trigger_events
	assert_equal "$(job_errors nest)$(job_status nest)" 0
	output=$(job_output nest)
}

@test "every listing runs inside a monitor and around one, and its row stays readable" {
	local objects object
	load_testhca
	start_workload app qp state=rts mr srq
	mapfile -t objects < <(rdmatool fields --fields object --format csv --no-header | uniq | grep -v ^monitor)
	run_nest chain "$ROOT/tests/data/demo.capture" "${monitors[@]}" "${objects[@]}" "${monitors[@]}"
	for object in dev link port gid pkey qp cq mr pd ctx srq ps tree diff stat counters qp-query doctor; do
		assert_contains "$output" $'\n'"listed $object"$'\n'
	done
	assert_equal "$(grep -c '^listed monitor' <<<"$output")" $((2 * ${#monitors[@]}))
}

@test "the devices of an outer listing outlive a monitor inside it" {
	run_nest chain none dev "${monitors[@]}"
	assert_equal "${output##*$'\n'}" 'listed dev'
}

@test "a listing inside a monitor's visitor sees the device that was just added" {
	local monitor
	for monitor in "${monitors[@]}"; do
		rm -f "$JOB_FILES"/nest.*
		run_nest added "$monitor"
		assert_equal "$(grep -c '^found new' <<<"$output")" 2
	done
}
