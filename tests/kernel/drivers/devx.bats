#!/usr/bin/env bats
# QPs that are created through mlx5's DEVX, on the real driver and libmlx5.
# shellcheck disable=SC2154 # bats' run sets stderr

load ../helpers
load ../cycles

N=40

setup_file() {
	load_driver mlx5-ib
	# Both contexts use the same handles, and a forked child shares their descriptors.
	start_workload ucx dev name=mlx5_0 devx count=$((N / 4 - 1)) threads=2 heap=8 pds=2 \
		devx type=dci devx state=reset dev name=mlx5_0 devx count=$((N / 2)) qp state=rts share
	start_workload plain -u nobody dev name=mlx5_0 qp count=30
}

run_guest() {
	run --separate-stderr guest rdmatool "$@"
}

# bats test_tags=all-kernels
@test "--devx adds each DEVX QP as an ordinary row, for one firmware command" {
	local pid qps
	pid=$(job_pid ucx)
	mapfile -t qps < <(workload_ids ucx devx)
	run_guest -j res show qp pid "$pid"
	assert_json 'map(.lqpn)[]' "$(workload_ids ucx qp)"
	assert_equal "$stderr" ''

	run_guest -j res show qp --devx pid "$pid" --fields +devx --sort lqpn
	assert_status 0
	assert_json '.[] | select(.devx).lqpn' "$(workload_ids ucx devx | sort -n)"
	assert_json '.[0] | [.port, .rqpn == .lqpn, .type, .state, ."rq-psn", ."sq-psn", .pid, .comm]' \
		"[1,true,\"RC\",\"RTS\",3000,3000,$pid,\"workload\"]"
	assert_json 'map(select(.type != "RC" or .state != "RTS") | [.subtype, .state, .port])' \
		'[["DCI","RTS",1],[null,"RESET",null]]'
	assert_stderr "2 of $((N + 2)) DEVX objects stayed unidentified"

	run --separate-stderr firmware_commands rdmatool res show qp --devx
	((output >= N + 31 && output <= N + 31 + 20))
	run --separate-stderr firmware_commands rdmatool res show qp --devx lqpn "${qps[0]}"
	((output <= 20))

	set_firmware stuck_qp "${qps[0]}"
	run_guest -jr res show qp --devx --decode pid "$pid" context.unacked_packets 1-
	set_firmware stuck_qp 0
	assert_json 'map([.lqpn, .context.unacked_packets, .context.sq_size])' "[[${qps[0]},16,256]]"
	refute_contains "$stderr" segments
}

@test "ps and the metrics count DEVX objects without a firmware command, and a terminal mentions them" {
	local without
	run_guest -j ps owner process --fields process,devx-objects
	assert_json 'map([.process, ."devx-objects"]) | sort[]' \
		"$(printf '[%s,%s]\n' "$(job_pid ucx)" $((N + 2)) "$(workload_ids ucx child)" 0 "$(job_pid plain)" 0)"
	without=$(firmware_commands rdmatool ps)
	run firmware_commands rdmatool ps --fields +devx-objects
	((output <= without + 2))
	run_guest metrics --by process
	assert_matches "$output" "rdma_owner_devx_objects\{[^}]*pid=\"$(job_pid ucx)\"[^}]*\} $((N + 2))"
	run guest script -qec 'rdmatool res show qp type UC; stty cols 200; rdmatool ps' /dev/null
	assert_contains "$output" "$((N + 2)) DEVX objects are not shown; --devx lists the QPs among them"
	assert_contains "$output" DEVX-OBJECTS
}

@test "conn, res query qp and captures include DEVX QPs, and a redacted capture has no context" {
	local capture=$BATS_TEST_TMPDIR/capture lqpn live
	local verdicts='group_by(.verdict) | map([.[0].verdict, length])'
	lqpn=$(workload_ids ucx devx | head -n 1)
	run_guest -j res query qp lqpn "$lqpn"
	assert_status 0
	assert_json '.[] | [.process, .dlid, .sl, ."path-mtu", .timeout, ."retry-cnt", ."rnr-retry", .access, ."max-recv-wr"]' \
		"[$(job_pid ucx),7,3,1024,14,7,6,[\"REMOTE_WRITE\"],64]"

	set_firmware stuck_qp "$lqpn"
	run_guest -j conn --window 0.7 pid "$(job_pid ucx)"
	assert_status 0
	assert_json "$verdicts" "[[\"idle\",$((N - 2))],[\"stuck\",1]]"
	assert_json '.[0] | [.lqpn, ."peer-lid", ."peer-state"]' "[$lqpn,7,\"RTS\"]"

	guest rdmatool capture --query --window 0.7 "$capture"
	run_guest -jr res show qp --devx devx yes
	live=$status$output
	set_firmware stuck_qp 0
	run --separate-stderr rdmatool --from "$capture" -jr res show qp --devx devx yes
	assert_equal "$status$output" "$live"
	assert_json length $N
	run --separate-stderr rdmatool --from "$capture" -j ps pid "$(job_pid ucx)"
	assert_json '.[0]."devx-objects"' $((N + 2))

	assert_prints_nothing rdmatool --from "$capture" capture --redact "$capture.redacted"
	run --separate-stderr rdmatool --from "$capture.redacted" -j res query qp lqpn "$lqpn"
	assert_json 'map([.rqpn, .dlid != 7, .timeout])' "[[$lqpn,true,14]]"
	run --separate-stderr rdmatool --from "$capture.redacted" -j conn pid "$(job_pid ucx)"
	assert_json "$verdicts" "[[\"idle\",$((N - 2))],[\"stuck\",1]]"
	run --separate-stderr rdmatool --from "$capture.redacted" -r res show qp --devx lqpn "$lqpn"
	assert_output ''
	assert_stderr 'a redacted capture has no raw dumps'
}

# bats test_tags=all-kernels
@test "QPs with equal attributes get their exact lqpn, for two firmware commands each" {
	local from_context
	run_guest -j res query qp pid "$(job_pid plain)"
	assert_status 0
	assert_equal "$stderr" ''
	assert_json 'sort_by(.handle)[].lqpn' "$(workload_ids plain qp)"
	from_context=$(jq -c . <<<"$output")
	run_guest -j res query qp pid "$(job_pid plain)" sq-sig-all no
	assert_json 'map(del(."sq-sig-all"))' "$from_context"
	run --separate-stderr firmware_commands rdmatool res query qp pid "$(job_pid plain)"
	((output <= 2 * 30 + 20))
}

@test "objects that cannot be read are counted, and their owner is named" {
	run --separate-stderr guest -u nobody rdmatool res show qp --devx
	assert_status 3
	assert_stderr "cannot list the DEVX objects of process $(job_pid ucx): that needs permission to ptrace it"

	start_workload forgetful dev name=mlx5_0 devx count=2 hidden=1 devx
	run_guest -j res show qp --devx pid "$(job_pid forgetful)"
	assert_status 3
	assert_json '.[].lqpn' "$(workload_ids forgetful devx | tail -n 1)"
	assert_stderr "2 of the 3 DEVX objects of process $(job_pid forgetful) stayed unidentified"
	stop_job forgetful
}

is_stopped_by_strace() {
	worker=$(sed -n 's/ .*stopped by SIGSTOP.*//p' "$BATS_TEST_TMPDIR/trace" 2>/dev/null | head -n 1)
	[[ $worker ]]
}

@test "a teardown that starts after the quiet period ends the queries" {
	local pid worker
	start_workload ending dev name=mlx5_0 churn kind=qp devx count=3
	pid=$(job_pid ending)
	# The second read of the owner's memory is the last step before the queries.
	start_job query strace -f -o "$BATS_TEST_TMPDIR/trace" -P "/proc/$pid/pagemap" -e trace=openat \
		-e inject=openat:signal=STOP:when=2 rdmatool --deadline 600 -j res show qp devx yes pid "$pid"
	wait_until is_stopped_by_strace
	guest /boot/kill -USR1 "$pid"
	await_job ending destroyed
	guest /boot/kill -CONT "$worker"
	assert_equal "$(job_status query)" 3
	assert_equal "$(job_output query)" '[]'
	assert_contains "$(job_errors query)" "left out the DEVX QPs of process $pid"
	stop_job ending
}

@test "no call of an owner that keeps connecting and destroying QPs fails, and top queries no DEVX QP" {
	local job destroy_count modify_count failure_count
	start_top_on_qps "$(job_pid ucx)"
	await_job top "DEVX QPs of process $(job_pid ucx) are not shown"
	stop_job top
	stop_job plain

	start_workload verbs dev name=mlx5_0 qp state=rts remote=4660 cycle count=8 quiet=20
	start_workload direct dev name=mlx5_0 cycle kind=devx count=8 quiet=20 devx
	run_guest -j res query qp pid "$(job_pid verbs),$(job_pid direct)" rqpn 4660
	assert_status 3
	assert_json 'map([.timeout, .handle])' '[[14,null]]'
	assert_stderr "left out process $(job_pid verbs), except for the raw dumps of its QPs"
	assert_stderr "left out the DEVX QPs of process $(job_pid direct)"
	query_with_each_command
	for job in verbs direct; do
		read_cycle_counts $job
		stop_job $job
		echo "$job: $destroy_count destroys, $modify_count modifies"
		((destroy_count >= 8))
		assert_equal "$failure_count" 0
	done
}
