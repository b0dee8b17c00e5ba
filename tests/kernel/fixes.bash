# Shows that the fixes of doctor work: load fixes, after helpers.

# run_fixes CHECK SUBJECTS: CHECK has warnings or faults about SUBJECTS. Runs their fixes.
run_fixes() {
	run --separate-stderr guest rdmatool -j doctor check "$1" severity warning,fault </dev/null
	assert_json 'map(.about) | join(" ")' "$2"
	guest sh -ec "$(jq -r '.[].fix' <<<"$output")" </dev/null
}

# assert_fix_resolves CHECK SUBJECTS: once the fixes have run, CHECK reports no warning or fault, and is
# not skipped for SUBJECTS either.
assert_fix_resolves() {
	run_fixes "$@"
	wait_until is_resolved "$@" || fail "$output"
}

# is_resolved CHECK SUBJECTS: a check that passes may report on the host instead of each subject.
is_resolved() {
	output=$(guest rdmatool -j doctor check "$1" </dev/null) &&
		jq -e --arg subjects "$2" 'any(.severity == "ok") and all(.severity == "ok" or
			(.severity == "skipped" and (.about | IN("host", ($subjects | split(" "))[]) | not)))' <<<"$output" >/dev/null
}
