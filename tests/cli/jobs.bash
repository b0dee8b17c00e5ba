# For tests of jobs' variables on the built hosts: load jobs, after helpers.

# amend_host NAME <STATEMENTS: amends that built host.
amend_host() {
	{ echo "base $ROOT/tests/data/hosts/$1.capture" && cat; } | mkcapture >"$BATS_TEST_TMPDIR/capture"
}

run_on_capture() {
	run --separate-stderr rdmatool --from "$BATS_TEST_TMPDIR/capture" "$@"
}
