#!/usr/bin/env bats
load helpers
load busy
load ../schema

# A new device, again and again until the job has reported one.
trigger_event() {
	guest /boot/sh -c 'ip link add extra type veth && rdma link add rxe9 type rxe netdev extra &&
		sleep 0.3 && rdma link delete rxe9; ip link delete extra' </dev/null
	job_printed "$1" rxe9
}

@test "the JSON of every listing of a live host fits the schema" {
	make_guest_busy
	listing_script >"$BATS_TEST_TMPDIR/list"
	guest /boot/sh "$BATS_TEST_TMPDIR/list" | record_listings
	guest rdmatool -j counters rxe0 --interval 0.1 --samples 2 | record_rows counters
	guest rdmatool -j counters rxe0 --netdev | record_rows all-counters
	guest rdmatool -j counters rxe0 --netdev meaning link-down | record_rows netdev-counters
	guest rdmatool -j gid pick rxe0 | record_rows gid-pick
	guest rdmatool -j diff "$ROOT/tests/data/demo.capture" | record_rows diff
	guest rdmatool -j env ucx rxe0 | jq -c '{env: .}' | record_listings
	validate_printed
	# The first three need files. No driver here has frmr_pools, qos or stat-mr,
	# and Linux 6.1 has no raw dumps of SRQs.
	assert_matches "$(never_printed)" '^compare decode diff-raw explain( fabric)? fabric-path frmr_pools monitor( monitor-all)? probe qos( srq-raw)?( stat-mr)?$'
}

@test "events fit the schema" {
	reset_guest
	start_job all rdmatool -j monitor all
	! kernel_at_least 6.12 || start_job plain rdmatool -j monitor
	wait_until trigger_event all
	! kernel_at_least 6.12 || { wait_until trigger_event plain && stop_job plain && job_output plain | record_rows monitor; }
	stop_job all
	job_output all | record_rows monitor-all
	validate_printed
}
