#!/usr/bin/env bats
# The parts of RDMATOOL_DEBUG that only a live host has.

load helpers

@test "each part traces its own lines alone, and all traces the three" {
	local parts
	reset_guest
	start_workload app qp count=3
	for parts in facts requests proof 'all:facts proof requests'; do
		run --separate-stderr guest env "RDMATOOL_DEBUG=${parts%:*}" rdmatool res show qp link rxe0/1
		assert_status 0
		assert_equal "$(cut -d : -f 2 <<<"$stderr" | sort -u | xargs)" "${parts#*:}"
	done
}
