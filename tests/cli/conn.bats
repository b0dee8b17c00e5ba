#!/usr/bin/env bats
# conn over several built captures, and over captures that lack its second sample.

load helpers
load ../ring

# build_ring LEAD [START [WINDOW]]: four hosts with the same QP numbers. The arguments are for gpu1.
build_ring() {
	caps=$BATS_TEST_TMPDIR/caps
	mkdir "$caps"
	for host in 0 2 3; do ring_capture $host 4 8 >"$caps/$host.capture"; done
	ring_capture 1 4 8 "$@" >"$caps/1.capture"
}

@test "QPs of the same numbers are paired by their addresses, whatever the filters leave out" {
	build_ring 32
	run --separate-stderr rdmatool --from "$caps" -j conn host gpu1 link rxe0/1 lqpn 10003
	assert_status 0
	assert_json 'map([.verdict, ."peer-ip", ."peer-host", ."peer-state", .cause])' \
		'[["stuck","10.0.0.3","gpu2","RTS","it sent 32 packets that the peer never got"]]'
}

@test "on a terminal the problems come first, and a summary reports what they have in common" {
	build_ring 32
	run script -qec "rdmatool --color never --from $caps conn" /dev/null
	assert_matches "${lines[1]}" '^gpu1 .* stuck '
	assert_contains "$output" '8 stuck, all from gpu1 rxe0/1 to gpu2 rxe0/1.'
	assert_contains "$output" '8 stuck, 56 quiet.'
}

@test "after too short a window, the summary still gives the suspect, and the required window" {
	build_ring 32 100 2
	run script -qec "stty cols 300; rdmatool --color never --from $caps conn" /dev/null
	assert_matches "$output" '8 may be stuck, all from gpu1 rxe0/1.*for up to 8.6 s'
	assert_contains "$output" 'In all: 8 unknown, 56 quiet.'
}

@test "captures whose windows do not overlap prove nothing" {
	build_ring 32 200
	run --separate-stderr rdmatool --from "$caps" -j conn verdict ^quiet --count-by verdict,cause
	assert_json 'map([.verdict, .count])' '[["unknown",32]]'
	assert_contains "$output" 'capture both hosts at once'
	assert_stderr 'gpu0: its samples and those of gpu1 do not overlap in time'
}

@test "a capture without the second sample pairs its QPs, and reports what it lacks" {
	run --separate-stderr rdmatool --from "$ROOT/tests/data/v1/host.capture" -j conn process-name rping
	assert_status 0
	assert_equal "$stderr" ''
	assert_json 'map([.lqpn, .verdict, ."peer-process"])' '[[17,"unknown",283],[18,"unknown",295]]'
}

@test "the recorded job has its stuck, failed and healthy connections, and its log is explained" {
	run --separate-stderr rdmatool --from "$ROOT/tests/data/stuck/" -j conn --count-by verdict
	assert_status 0
	assert_json 'map({(.verdict): .count}) | add | [.stuck, .failed, .orphaned, .moving]' '[3,1,1,2]'
	run --separate-stderr rdmatool --from "$ROOT/tests/data/stuck/" -j explain "$ROOT/tests/data/stuck.log"
	assert_json 'map([.host, .status, ."process-name"])' '[["gpu1","RETRY_EXC_ERR","ib_write_bw"]]'
	assert_contains "$output" 'is in error; the peer is 192.0.2.2'
}

@test "the README shows what a terminal gets for the recorded job" {
	local line shown
	shown=$(sed -n '/^HOST  LINK/,/^```/p' "$ROOT/README.md" | grep -v '^[.`]')
	assert_contains "$shown" '3 stuck'
	run script -qec "stty cols 80; rdmatool --color never --from $ROOT/tests/data/stuck/ conn" /dev/null
	while IFS= read -r line; do
		assert_contains "$output" "$line"
	done <<<"$shown"
}

@test "peer-ip counts QPs and cm_ids by host" {
	build_ring 0
	for kind in qp cm_id; do
		run --separate-stderr rdmatool --from "$caps/0.capture" -j res show $kind --count-by peer-ip
		assert_json 'map([."peer-ip", .count]) | sort' '[["10.0.0.2",8],["10.0.0.4",8]]'
	done
}

@test "a window is refused if it is not a duration, or if there is no second sample to record" {
	run --separate-stderr rdmatool conn --window soon
	assert_status 2
	assert_stderr "--window takes seconds from 0.001"
	run --separate-stderr rdmatool --from "$ROOT/tests/data/demo.capture" conn --window 2
	assert_status 2
	run --separate-stderr rdmatool capture --window 2 "$BATS_TEST_TMPDIR/capture"
	assert_status 2
	assert_stderr '--window needs --query'
}

@test "the codes name the evidence and each fault" {
	run --separate-stderr rdmatool --from "$ROOT/tests/data/stuck/" -j conn host gpu1 lqpn 17,22 --fields verdict,codes
	assert_json 'map([.verdict, .codes])' \
		'[["stuck",["qp-packets-undelivered","path-gid-removed"]],["moving",["qp-progress"]]]'
}

@test "doctor sees both ends of a connection, whatever the filters leave out" {
	local stuck=$ROOT/tests/data/stuck/
	run --separate-stderr rdmatool --from "$stuck" -j doctor check qp-stuck --fields host,about,code,values
	assert_json 'map([.host, .about, .code, .values.count] | join(" ")) | .[]' 'gpu1 process 274 (ib_write_bw) qps-stuck 3
gpu2 process 284 (ib_write_bw) qps-orphaned 1
gpu2 process 273 (ib_write_bw) qps-peer-stuck 3'
	run --separate-stderr rdmatool --from "$stuck" -j doctor check qp-stuck host gpu1 link rxe0/1
	assert_json 'map([.severity, .fix])' '[["warning","rdmatool conn link rxe0/1"]]'
	assert_contains "$output" "the peer's source GID has been removed"
	run --separate-stderr rdmatool --from "$stuck" -j doctor check qp-stuck host gpu1 pid 287
	assert_json 'map(.severity)' '["ok"]'
}

@test "doctor names a kernel user whose QPs are stuck" {
	build_ring 32
	run --separate-stderr rdmatool --from "$caps" -j doctor check qp-stuck severity warning --fields host,about,code
	assert_json 'map([.host, .about, .code])' '[["gpu1","ring","qps-stuck"],["gpu2","ring","qps-peer-stuck"]]'
}

@test "whether a path MTU fits depends on the driver's headers, in conn and in doctor" {
	local capture=$BATS_TEST_TMPDIR/capture case
	# rxe needs 80 bytes for the headers of a path MTU of 1024.
	for case in 1110:false 1104:false 1103:true 68:true; do
		sed "s/\\\\nmtu 1500/\\\\nmtu ${case%:*}/" "$ROOT/tests/data/stuck/gpu1.capture" >"$capture"
		run --separate-stderr rdmatool --from "$capture" -j conn lqpn 17 --fields codes
		assert_json '.[0].codes | any(. == "path-mtu-too-large")' "${case#*:}"
		run --separate-stderr rdmatool --from "$capture" -j doctor check qp-mtu
		assert_json 'any(.severity == "warning")' "${case#*:}"
	done
}
