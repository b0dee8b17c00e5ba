#!/usr/bin/env bats
# Enough captures that threads load them in advance. The hosts are copies of recorded ones.
load helpers

setup_file() {
	cd "$BATS_FILE_TMPDIR" || return
	mkdir fleet
	clone_hosts 1 40 fleet "$ROOT/tests/data/incidents/egress-loss"
	sed -i '$d' fleet/node7.capture
	sed -i '/^{"fact":"devices"/s/AAAA/A!AA/' fleet/node9.capture
	sed -i '1i Welcome' fleet/node21.capture
	gzip fleet/node30.capture
}

setup() {
	cd "$BATS_FILE_TMPDIR" || return
}

@test "output, diagnostics and exit status are the same with and without threads" {
	local command expected expected_status
	for command in link 'link host ^node3' 'link --limit 9' diagnose; do
		# With so few descriptors no thread is started.
		run bash -c "ulimit -n 32; rdmatool --from fleet $command"
		expected=$output expected_status=$status
		# shellcheck disable=SC2086
		run rdmatool --from fleet $command
		assert_equal "$output" "$expected"
		assert_status "$expected_status"
	done
}

@test "every intact capture is listed in order, and each damaged one is named with its cause" {
	run --separate-stderr bash -c 'ulimit -n 40; rdmatool --from fleet system --fields host --format csv --no-header'
	assert_status 3
	assert_equal "$(tr -d '\r' <<<"$output")" "$(printf 'node%s\n' {0..6} {8..39})"
	assert_matches "$stderr" 'node7.capture: the capture is truncated'
	run --separate-stderr rdmatool --from fleet link
	assert_matches "$stderr" 'node9.capture:3: damaged capture: its data is not base64'
}
