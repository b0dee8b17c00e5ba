#!/usr/bin/env bats
# conn on the real mlx5 driver, whose raw contexts classify a QP from one end alone.

load ../helpers
load ../../redact

N=500

setup_file() {
	load_driver mlx5-ib
	start_workload outbound dev name=mlx5_0 distinct dlid=9 remote=4660
	start_workload many dev name=mlx5_0 qp state=rts count=$((N - 1))
}

@test "the context distinguishes the stuck QP from the idle ones, live and in a capture" {
	local stuck capture=$BATS_TEST_TMPDIR/capture
	stuck=$(workload_ids many qp | head -n 1)
	set_firmware stuck_qp "$stuck"
	run --separate-stderr guest rdmatool -j conn pid "$(job_pid many)"
	assert_status 0
	assert_json 'group_by(.verdict) | map([.[0].verdict, length])' "[[\"idle\",$((N - 2))],[\"stuck\",1]]"
	assert_json '.[0] | [.lqpn, ."peer-lid", ."peer-state"]' "[$stuck,7,\"RTS\"]"

	guest rdmatool capture --query --window 1 "$capture"
	set_firmware stuck_qp 0
	run --separate-stderr rdmatool --from "$capture" -j conn verdict stuck
	assert_json 'map(.lqpn)' "[$stuck]"
}

@test "a QP whose peer is not visible is classified by its own context" {
	set_firmware stuck_qp "$(workload_ids outbound qp)"
	run --separate-stderr guest rdmatool -j conn --window 0.1 link mlx5_0/1 lqpn "$(workload_ids outbound qp)"
	set_firmware stuck_qp 0
	assert_json 'map([."peer-lid", ."peer-link"])' '[[9,null]]'
	assert_matches "$output" 'it (sent|has stalled .* with) 16 packets'
}

@test "conn sends 3.1 commands for each QP, and one more for each that makes no progress" {
	run --separate-stderr firmware_commands rdmatool conn --window 0.1
	assert_status 0
	echo "$output commands"
	((output > N && output <= N * 41 / 10))
}

@test "DEVX QPs are sampled like the others, live and in a capture" {
	local stuck capture=$BATS_TEST_TMPDIR/capture verdicts='map([.verdict, ."peer-state"])'
	start_workload devx dev name=mlx5_0 devx count=2
	stuck=$(workload_ids devx devx | head -n 1)
	set_firmware stuck_qp "$stuck"
	run --separate-stderr guest rdmatool -j conn pid "$(job_pid devx)"
	guest rdmatool capture --query --window 0.1 "$capture"
	set_firmware stuck_qp 0
	stop_job devx
	assert_status 0
	assert_json "$verdicts" '[["stuck","RTS"],["idle","RTS"]]'
	run --separate-stderr rdmatool --from "$capture" -j conn lqpn "$stuck"
	assert_matches "$output" 'it (sent|has stalled .* with) 16 packets'
}

@test "a missing QP makes an orphan, unless it may be a DEVX QP that was not read" {
	start_workload lonely dev name=mlx5_0 qp state=rts remote=99999
	run --separate-stderr guest rdmatool -j conn --window 0.1 pid "$(job_pid lonely)"
	assert_json 'map(.code)' '["qp-peer-absent"]'
	start_workload hidden dev name=mlx5_0 devx hidden=1
	run guest script -qec "stty cols 300; rdmatool conn --window 0.1 pid $(job_pid lonely)" /dev/null
	stop_job hidden
	assert_matches "$output" '1 may be orphaned, to mlx5_0/1.*which is gone unless it is a DEVX QP'
}

@test "without permission conn lists the QPs, and reports what it lacks" {
	run --separate-stderr guest -u nobody rdmatool -j conn --window 0.1 pid "$(job_pid outbound)"
	assert_status 3
	assert_json 'map([.rqpn, .verdict])' '[[4660,"unknown"]]'
	assert_stderr CAP_SYS_PTRACE
	assert_stderr CAP_NET_ADMIN
}

@test "iWARP's ends are paired by their sockets, and its PSNs prove nothing" {
	load_driver siw
	start_workload iwarp connection address=203.0.113.1
	run --separate-stderr guest rdmatool -j conn --window 0.1 siw0
	assert_json 'map([.verdict, ."peer-process"]) | unique' "[[\"unknown\",$(job_pid iwarp)]]"
}

@test "a redacted capture still pairs QPs by LID, and shows the stuck one" {
	set_firmware stuck_qp "$(workload_ids many qp | head -n 1)"
	assert_guest_is_redacted
	set_firmware stuck_qp 0
	run --separate-stderr rdmatool --from "$BATS_TEST_TMPDIR/redacted" -j conn verdict stuck
	assert_json 'map(."peer-state")' '["RTS"]'
}
