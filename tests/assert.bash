# Assertions for bats tests. Each prints what it expected and what it got.

# Benchmarks use these too, without bats.
[[ -z ${BATS_VERSION-} ]] || bats_require_minimum_version 1.5.0

fail() {
	printf '%s\n' "$@" >&2
	return 1
}

# assert_equal ACTUAL EXPECTED
assert_equal() {
	[[ $1 == "$2" ]] && return
	if [[ $1$2 == *$'\n'* ]]; then
		diff -u --label expected --label actual <(printf '%s\n' "$2") <(printf '%s\n' "$1") | head -n 60 >&2
		return 1
	fi
	fail "expected: $2" "actual:   $1"
}

# assert_contains TEXT PART
assert_contains() {
	[[ $1 == *"$2"* ]] || fail "expected to contain: $2" "actual: $1"
}

# refute_contains TEXT PART
refute_contains() {
	[[ $1 != *"$2"* ]] || fail "expected not to contain: $2" "actual: $1"
}

# assert_prints_nothing COMMAND...: it succeeds, and its stdout is empty.
assert_prints_nothing() {
	local printed
	printed=$("$@") || fail "failed with status $?: $*" || return
	assert_equal "$printed" ''
}

# refute_prints PART COMMAND...: it succeeds, and its stdout lacks PART.
refute_prints() {
	local printed
	printed=$("${@:2}") || fail "failed with status $?: ${*:2}" || return
	refute_contains "$printed" "$1"
}

# assert_same_output COMMAND... -- COMMAND...: both succeed and print the same text, which is not empty.
assert_same_output() {
	local first=() actual expected
	while [[ $1 != -- ]]; do first+=("$1") && shift; done
	actual=$("${first[@]}" </dev/null) || fail "failed with status $?: ${first[*]}" || return
	expected=$("${@:2}" </dev/null) || fail "failed with status $?: ${*:2}" || return
	[[ $expected ]] || fail "printed nothing: ${*:2}" || return
	assert_equal "$actual" "$expected"
}

# assert_matches TEXT EXTENDED-REGEX
assert_matches() {
	[[ $1 =~ $2 ]] || fail "expected to match: $2" "actual: $1"
}

# assert_status STATUS: of the last run.
assert_status() {
	((status == $1)) || fail "expected status: $1" "actual status:   $status" "stderr: ${stderr-}"
}

# assert_output EXPECTED: of the last run.
assert_output() {
	assert_equal "$output" "$1"
}

# assert_stderr PART: of the last 'run --separate-stderr'.
assert_stderr() {
	assert_contains "$stderr" "$1"
}

# assert_json FILTER EXPECTED: what 'jq -cr FILTER' makes of the last run's output.
assert_json() {
	local actual
	actual=$(jq -cr "$1" <<<"$output") || fail "jq failed on: $output" || return
	assert_equal "$actual" "$2"
}

# wait_until COMMAND...: retries until it succeeds, for at most $WAIT_TIMEOUT seconds.
wait_until() {
	local deadline=$((SECONDS + ${WAIT_TIMEOUT:-60}))
	until "$@"; do
		((SECONDS < deadline)) || fail "never succeeded: $*" || return
		sleep 0.1
	done
}
