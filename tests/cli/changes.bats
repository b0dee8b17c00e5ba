#!/usr/bin/env bats
# What the changing commands refuse before they send anything. Were a check to go, these words
# would still change nothing: they name no device or interface that exists.

load helpers
load adapter

# assert_usage_error MESSAGE ARGUMENT...
assert_usage_error() {
	run --separate-stderr rdmatool "${@:2}"
	assert_refused 2 "$1"
}

@test "every change refuses a capture" {
	local words
	for words in 'dev set x name y' 'dev add x type SMI parent y' 'dev delete x' 'link delete x' \
		'link add x type rxe netdev y' 'res set frmr_pools dev x aging 1' 'system set netns shared' \
		'stat set link x/1 optional-counters a' 'stat unset link x/1 optional-counters' \
		'stat qp set link x/1 auto off' 'stat qp bind link x/1 lqpn 2' 'stat qp unbind link x/1 cntn 1'; do
		# shellcheck disable=SC2086 # several words
		replay $words
		assert_refused 2 'needs a live host'
	done
}

@test "a name that the kernel would truncate, or that is invalid in sysfs, is refused" {
	local long
	long=$(printf 'n%.0s' {1..64})
	assert_usage_error "a '/' would break" dev set absent name a/b
	assert_usage_error "'a\\x1b' cannot name a device: it has control bytes" dev set absent name $'a\e'
	assert_usage_error "it has 64 bytes, and the kernel's limit is 63" dev set absent name "$long"
	assert_usage_error 'it is empty' dev set absent name ''
	assert_usage_error 'could not be reached' link add .. type rxe netdev absent
	assert_usage_error "it has a '%'" link add 'rxe%d' type rxe netdev absent
	assert_usage_error 'control bytes' link add $'a\nb' type rxe netdev absent
	assert_usage_error "the kernel's limit is 15" dev add sixteen_bytes_xx type SMI parent absent
	assert_usage_error "'netdev' expects a name of 1 to 15 bytes" link add x type rxe netdev sixteen_bytes_xx
	assert_usage_error "a '/' would break" link delete absent/1
	assert_usage_error "the kernel's limit is 63" dev set "$long" name short
}

@test "a missing argument is named" {
	assert_usage_error "'link add' needs NAME" link add
	assert_usage_error "'link add' needs 'type TYPE', 'netdev NETDEV'" link add x
	assert_usage_error "'netdev' needs NETDEV" link add x type rxe netdev
	assert_usage_error "'dev set' needs one of 'name NAME', 'netns NAME|PID', 'adaptive-moderation on|off'" dev set absent
	assert_usage_error "needs 'link DEV/PORT'" stat qp bind lqpn 2
	assert_usage_error "'type' needs on or off after it" stat qp set link absent/1 auto type
	assert_usage_error "'pinned KEY' needs a number" res set frmr_pools dev absent pinned 0:1:0:0
}

@test "'help' is a device's name when more of a change follows it" {
	assert_usage_error "'link add' needs 'netdev NETDEV'" link add help type rxe
	assert_usage_error 'it is empty' dev set help name ''
	run --separate-stderr rdmatool link add help
	assert_status 0
	assert_contains "$output" 'rdmatool link add NAME'
}

@test "an extra argument is refused, not ignored" {
	assert_usage_error "'dev set' expects only one of" dev set absent name a adaptive-moderation on
	assert_usage_error "'lqpn' is given twice" stat qp bind link absent/1 lqpn 2 lqpn 3
	assert_usage_error "'link delete' expects 'DEV', and not 'other'" link delete absent other
	assert_usage_error "--sort does not apply" link delete absent --sort dev
}

@test "a mistyped word gets the closest valid one as a suggestion" {
	assert_usage_error "did you mean 'netdev'?" link add x type rxe netdve absent
	assert_usage_error "did you mean 'exclusive'?" system set netns exclusiv3
	assert_usage_error "did you mean 'type'?" stat qp set link absent/1 auto pid,tpye on
}

@test "invalid argument values are refused" {
	assert_usage_error "'lqpn' expects a number from 0 to 4294967295" stat qp bind link absent/1 lqpn 4294967298
	assert_usage_error "'x' is not a port number" stat qp bind link absent/x lqpn 2
	assert_usage_error "expects on or off, not 'o'" dev set absent adaptive-moderation o
	assert_usage_error "use 'auto off'" stat qp set link absent/1 auto type off
	assert_usage_error 'names with commas between them' stat set link absent/1 optional-counters a,,b
	assert_usage_error 'is not the key of a pool' res set frmr_pools dev absent pinned 0:1:0 5
	assert_usage_error 'is not the key of a pool' res set frmr_pools dev absent pinned 0:1:100000000:0 5
	assert_usage_error 'is not the key of a pool' res set frmr_pools dev absent pinned 0:1:0:2 5
}

@test "monitor refuses a capture, and what needs the last row" {
	replay monitor
	assert_refused 2 'needs a live host'
	assert_usage_error 'whose rows never end' monitor --sort port
	assert_usage_error 'cannot align a table' monitor -t
}

@test "docs/compatibility.md explains each difference that the differential test allows" {
	# shellcheck disable=SC2016 # Markdown
	assert_equal "$(sed -n '/^| Name /,/^$/s/^| `\([a-z0-9-]*\)` .*/\1/p' "$ROOT/docs/compatibility.md" | sort)" \
		"$(grep -ho '^[a-z0-9-]*' "$ROOT"/tests/kernel/compat/*differences* | sort -u)"
}
