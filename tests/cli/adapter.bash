# For tests on the built capture of tests/data/adapter.txt: load adapter, after helpers.

setup_file() {
	export ADAPTER=$BATS_FILE_TMPDIR/adapter.capture
	mkcapture <"$ROOT/tests/data/adapter.txt" >"$ADAPTER"
}

# replay ARGUMENT...: runs rdmatool on $CAPTURE, or else on the built adapter.
replay() {
	run --separate-stderr rdmatool --from "${CAPTURE:-$ADAPTER}" "$@"
}

# amend_capture <STATEMENTS: later replays see the built adapter with these facts instead of its own.
amend_capture() {
	CAPTURE=$BATS_TEST_TMPDIR/amended.capture
	{ echo "base $ADAPTER $*" && cat; } | mkcapture >"$CAPTURE"
}

# assert_refused STATUS MESSAGE: the last run failed with one line that holds MESSAGE.
# shellcheck disable=SC2154 # set by run
assert_refused() {
	assert_status "$1"
	assert_stderr "$2"
	assert_equal "${#stderr_lines[@]}" 1
}

# list_lqpns ARGUMENT...: the QPs that these filters select, on one line.
list_lqpns() {
	local -
	set -o pipefail
	rdmatool --from "$ADAPTER" res show qp --fields lqpn --format csv --no-header "$@" | xargs
}
