#!/usr/bin/env bats
# Owners that die while rdmatool reads them, also while it is stopped.

load helpers

setup_file() {
	reset_guest
}

# print_pid_reuse_script PID: a script that kills the process, and gives its id to a new one that makes a PD.
print_pid_reuse_script() {
	cat <<-END
		kill -KILL $1
		while [ -e /proc/$1 ]; do sleep 0.1; done
		sleep 0.2
		echo $(($1 - 1)) >/proc/sys/kernel/ns_last_pid
		workload comm name=heir pd >/tmp/heir.$1 2>&1 &
		[ \$! = $1 ]
		until grep -qs ready /tmp/heir.$1; do sleep 0.1; done
	END
}

qps_of_rxe1() {
	guest rdmatool -j res show rxe1 </dev/null | jq '.[0].qp'
}

only_gsi_is_left() {
	[[ $(qps_of_rxe1) == 1 ]]
}

# The listing stalls after it has named "early", and after the kernel has sent the row of "late".
@test "a pid that is reused in mid-listing is attributed to no process" {
	local early late
	start_workload early comm name=early pd
	start_workload filler pd count=1000
	start_workload late comm name=late pd
	start_workload rest pd count=2000
	early=$(job_pid early) late=$(job_pid late)
	run --separate-stderr guest "$ROOT/tests/kernel/stall" "$(print_pid_reuse_script "$early" && print_pid_reuse_script "$late")" \
		rdmatool -j res show pd dev rxe0 --fields dev,pdn,pid,comm,process,process-name,owner
	guest /boot/kill -KILL "$early" "$late"
	stop_job filler
	stop_job rest
	assert_status 0
	assert_json "map(select(.pid == $early) | [.comm, .process])" "[[\"early\",$early],[null,null]]"
	assert_json "map(select(.pid == $late) | [.comm, .process])" '[[null,null],[null,null]]'
}

# strace stops whichever process borrows the descriptor, just when it has it.
find_borrower() {
	borrower=$(sed -n 's/ .*stopped by SIGSTOP.*//p' "$BATS_TEST_TMPDIR/trace" 2>/dev/null | head -n 1)
	[[ $borrower ]]
}

# bats test_tags=linux:5_10
@test "a stopped res query does not hold a reference to a dead owner's QPs" {
	local borrower group
	start_workload owner dev name=rxe1 qp state=rts count=3
	start_job query strace -f -o "$BATS_TEST_TMPDIR/trace" -e trace=pidfd_getfd \
		-e inject=pidfd_getfd:signal=STOP:when=1 \
		setsid sh -c 'echo $$; exec rdmatool --deadline 600 res query qp rxe1'
	wait_until find_borrower
	group=$(job_output query | head -n 1)
	stop_job owner
	assert_equal "$(qps_of_rxe1)" 4

	# Ctrl-Z stops the whole process group. Undo only what strace did, and that first.
	guest /boot/sh -c "kill -STOP -$group; [ \$(/boot/cut -d ' ' -f 5 /proc/$borrower/stat) != $group ] &&
		kill -CONT $borrower"
	wait_until only_gsi_is_left
	run ! job_ended query
	guest /boot/kill -CONT "-$group"
	assert_equal "$(job_status query)" 0
}

lqpn_has_changed() {
	run --separate-stderr guest rdmatool -j res show qp pid "$(job_pid owner)"
	[[ $(jq '.[0].lqpn // 0' <<<"$output") -gt $1 ]]
}

@test "a query result is not given the lqpn of an indistinguishable QP that replaced it" {
	local borrower lqpn
	start_workload owner dev name=rxe1 churn kind=qp pause=600000
	lqpn=$(guest rdmatool -j res show qp pid "$(job_pid owner)" | jq '.[0].lqpn')
	start_job query strace -f -o "$BATS_TEST_TMPDIR/trace" -e trace=pidfd_getfd \
		-e inject=pidfd_getfd:signal=STOP:when=1 rdmatool --deadline 600 --force -j res query qp rxe1
	wait_until find_borrower
	guest /boot/kill -USR2 "$(job_pid owner)"
	wait_until lqpn_has_changed "$lqpn"
	guest /boot/kill -CONT "$borrower"
	assert_equal "$(job_status query)" 0
	stop_job owner
	assert_equal "$(job_output query | jq -c 'map([.lqpn, .state])')" '[[null,"INIT"]]'
}

@test "a res query whose output is not read does not hold a reference to a dead owner's QPs" {
	start_workload owner dev name=rxe1 qp state=rts count=200
	run --separate-stderr guest "$ROOT/tests/kernel/stall" "kill -KILL $(job_pid owner)
		until rdmatool res show rxe1 | grep -q ' qp 1[ /]'; do sleep 0.1; done" \
		rdmatool -j res query qp rxe1
	assert_status 0
	assert_json length 200
}

@test "ps pid and res query qp lqpn read the descriptors of one process" {
	local words pid
	start_workload owner dev name=rxe1 qp state=rts
	pid=$(job_pid owner)
	for words in "ps pid $pid" "res query qp rxe1 lqpn $(workload_ids owner qp)"; do
		# shellcheck disable=SC2086 # several words
		run guest strace -fqq --seccomp-bpf -e trace=openat rdmatool $words
		assert_status 0
		assert_contains "$output" workload
		assert_equal "$(grep -oE '/proc/[0-9]+/fd' <<<"$output")" "/proc/$pid/fd"
	done
	stop_job owner
}
