#!/usr/bin/env bats
# Results depend on the kind and the subject of a stored error, and not on its message.

load helpers

HOST=$ROOT/tests/data/v1.1/hosts/node1.capture

setup() {
	cd "$BATS_TEST_TMPDIR" || return
}

# build_failure KEY ERRNO MEMBERS: prints a capture in which that fact fails with those JSON members.
build_failure() {
	printf 'base %s changed\nfact %s\nerror 4000\n' "$HOST" "$1" | mkcapture |
		sed "s|\"error\":4000|\"error\":$2,$3|"
}

# build_verbs TEXT: prints a capture in which the fact about libibverbs and device 0 is TEXT.
build_verbs() {
	printf 'base %s\nfact verbs 0\ntext %s\n' "$ROOT/tests/data/hosts/provider-abi.capture" "$1" | mkcapture
}

find_timeouts() {
	run --separate-stderr rdmatool --from "$1" -j doctor check stuck,qp-errors severity fault
}

first_device() {
	rdmatool --from "$HOST" -j dev | jq -r ".[0].$1"
}

@test "rewording a timeout changes no result" {
	name=$(first_device ifname)
	cause='"kind":"timeout","subject":"device '$name'","timeout":1500000000'
	for members in "$cause" "$cause"',"why":"device other0: no luck"' \
		'"why":"cannot list QPs: device '"$name"' did not answer within 1.5 seconds"'; do
		build_failure "table qp $(first_device ifindex)" 62 "$members" >capture
		find_timeouts capture
		assert_status 4
		assert_json 'map(select(.check == "stuck").about)' "[\"$name\"]"
		assert_contains "$output" "device $name timed out after 1.5 seconds"
	done
}

@test "an error of another kind is no timeout, whatever its message" {
	build_failure "table qp $(first_device ifindex)" 62 \
		'"kind":"other","why":"device '"$(first_device ifname)"' did not answer within 1 second"' >capture
	find_timeouts capture
	assert_json 'map(select(.check == "stuck"))' '[]'
}

@test "a path that ends in a device's name blames no device, also in a capture of 1.1" {
	target="file /tmp/a: device $(first_device ifname)"
	for members in '"kind":"timeout","subject":"'"$target"'","timeout":1000000000' \
		'"why":"'"$target"' did not answer within 1 second"'; do
		build_failure "table qp $(first_device ifindex)" 62 "$members" >capture
		find_timeouts capture
		assert_json 'map(select(.check == "stuck").about)' '["host"]'
		assert_contains "$output" "$target timed out after 1 second"
	done
}

@test "a redacted capture has kinds and pseudonyms, and no message" {
	{
		printf 'base %s changed\n' "$HOST"
		printf 'fact table mr %s\n' "$(first_device ifindex)"
		printf 'missing wombat0: MRs may be missing, because the wombat ate them\n'
		printf 'fact table qp %s\nerror 4000\n' "$(first_device ifindex)"
	} | mkcapture | sed 's|"error":4000|"error":22,"kind":"extack","subject":"wombat","why":"the wombat"|' >capture
	rdmatool --from capture capture --redact redacted
	refute_contains "$(<redacted)" wombat
	assert_prints_nothing jq -c 'select(.why or (.missing | length > 0))' redacted
	assert_equal "$(head -n 1 redacted | jq '."rdmatool-capture"')" 2
	run --separate-stderr rdmatool --from redacted res show mr
	assert_status 3
	assert_matches "$stderr" '[A-Z]{6}[0-9]: resources may be missing'
	run --separate-stderr rdmatool --from redacted res show qp
	assert_stderr 'Invalid argument'
}

@test "the portable program's message about libibverbs is legible after redaction" {
	build_verbs "state not-built\\nwhy the portable rdmatool is static and cannot load libibverbs; try 'ibv_devinfo -v'" >capture
	rdmatool --from capture capture --redact redacted
	run --separate-stderr rdmatool --from redacted -j doctor check verbs
	assert_contains "$output" 'cannot load libibverbs'
	refute_contains "$output" redacted
}

@test "the fix for a provider of another ABI depends on the cause, and survives redaction" {
	build_verbs 'state no-provider\nwhy reworded\ncause kernel-abi' >typed
	rdmatool --from "$ROOT/tests/data/hosts/provider-abi.capture" capture --redact redacted
	for capture in typed redacted; do
		run --separate-stderr rdmatool --from $capture -j doctor check verbs
		assert_contains "$output" 'does not match the kernel driver'
	done
}
