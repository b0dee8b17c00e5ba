#!/usr/bin/env bats

load helpers

@test "without a terminal, top points to --interval" {
	run --separate-stderr rdmatool top
	[[ $stderr != *'built without'* ]] || skip 'built without ncursesw'
	assert_status 2
	assert_stderr "'rdmatool counters --interval 1'"
}

@test "top and monitor all refuse a capture" {
	run --separate-stderr rdmatool top --from "$ROOT/tests/data/demo.capture"
	assert_status 2
	assert_stderr 'needs a live host'
	run --separate-stderr rdmatool monitor all --from "$ROOT/tests/data/demo.capture"
	assert_status 2
	assert_stderr 'needs a live host'
}
