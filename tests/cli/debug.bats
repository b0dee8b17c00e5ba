#!/usr/bin/env bats
# RDMATOOL_DEBUG on a capture. tests/kernel/debug.bats has the parts that need a live host.

load helpers
load adapter

@test "facts are traced to stderr with their times, and the output stays the same" {
	local plain
	plain=$(rdmatool --from "$ADAPTER" res show qp)
	for parts in facts all 'requests,facts' ' proof, facts,'; do
		RDMATOOL_DEBUG=$parts replay res show qp
		assert_status 0
		assert_output "$plain"
		assert_matches "$stderr" 'rdmatool: facts: table qp 0: [0-9]+\.[0-9]{3} ms'
		refute_contains "$stderr" warning
	done
}

@test "nothing is traced unless its part is named" {
	replay res show qp
	assert_equal "$status $stderr" '0 '
	for parts in '' requests,proof; do
		RDMATOOL_DEBUG=$parts replay res show qp
		assert_equal "$status $stderr" '0 '
	done
}

@test "an unknown part gets a warning, and the others are traced" {
	RDMATOOL_DEBUG=banana,facts replay dev
	assert_status 0
	assert_stderr "warning: RDMATOOL_DEBUG takes facts, requests, proof or all, not 'banana'"
	assert_stderr 'facts: devices: '
}
