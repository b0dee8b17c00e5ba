#!/usr/bin/env bats
# The real mlx5 driver, waiting for firmware that serves no command, beside a healthy EFA.
# shellcheck disable=SC2154 # run sets stderr

load ../helpers

STUCK='rdmatool: device mlx5_0 timed out after 1.5 seconds'

setup_file() {
	load_driver mlx5-ib
	load_driver efa
	start_workload app dev name=mlx5_0 qp state=rts
}

setup() {
	guest_write /sys/module/fakemlx5/parameters/hang 1
}

teardown() {
	guest_write /sys/module/fakemlx5/parameters/hang 0
}

@test "a dump, P_Keys and libibverbs each time out on stuck firmware, and name the device once" {
	local words
	for words in 'res show qp' pkey 'dev limits'; do
		# shellcheck disable=SC2086 # several words
		run --separate-stderr guest rdmatool --deadline 1.5 $words
		assert_status 3
		assert_equal "$stderr" "$STUCK"
	done
	assert_contains "$output" efa
}

@test "a capture with stuck firmware has the other device, and doctor finds that one fault in it" {
	local file=$BATS_TEST_TMPDIR/capture
	run --separate-stderr guest rdmatool --deadline 1.5 capture --query --raw "$file"
	assert_status 3
	assert_equal "$(grep -F mlx5_0 <<<"$stderr")" "$STUCK"
	run --separate-stderr rdmatool --from "$file" -j counters dev ^mlx5_0
	assert_status 0
	assert_json 'length > 0' true
	run --separate-stderr rdmatool --from "$file" -j doctor dev mlx5_0 severity fault
	assert_json 'map(.check)' '["stuck"]'
}
