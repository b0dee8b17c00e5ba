#!/usr/bin/env bats
# Query QP on running processes, against what they get from libibverbs themselves.
# shellcheck disable=SC2154 # bats' run sets stderr

load helpers

setup_file() {
	reset_guest
	start_workload app distinct gid=2 distinct remote=4661 contextless \
		dev distinct remote=4662 dev name=rxe1 qp type=ud state=rts share
	start_workload twins -u nobody qp count=3 qp type=uc state=rts qp state=reset
}

run_query() {
	run --separate-stderr guest rdmatool res query qp "$@"
}

# borrowed_from WORD...: the processes that a command duplicates descriptors from.
borrowed_from() {
	local -
	set -o pipefail
	guest strace -fqq --seccomp-bpf -e trace=pidfd_open rdmatool "$@" 2>&1 >/dev/null |
		sed -n 's/.*pidfd_open(\([0-9]*\),.*/\1/p' | sort -nu
}

# bats test_tags=all-kernels
@test "every attribute is what the owner gets from ibv_query_qp" {
	local verbs
	verbs=$(job_output app | sed -n 's/^verbs //p' | jq -cS 'del(.dlid, .sl, ."src-path-bits", ."static-rate")')
	# Without a table of SRQs, nothing shows whether the receive limits are the QP's own.
	kernel_at_least 5.13 || verbs=$(jq -c 'del(."max-recv-wr", ."max-recv-sge")' <<<"$verbs")
	run_query -jd rxe0 pid "$(job_pid app)"
	assert_status 0
	assert_equal "$stderr" ''
	assert_equal "$(jq -cS --argjson own "$(head -n 1 <<<"$verbs")" \
		'.[] | with_entries(select(.key | in($own)))' <<<"$output")" "$verbs"
	assert_json '.[0] | [.type, .state, .access, ."timeout-ms", ."min-rnr-timer-ms", .qkey, .sl]' \
		'["RC","RTS",["REMOTE_WRITE","REMOTE_READ"],536.870912,0.96,null,null]'
	assert_json '[.[].process] | unique[]' "$(job_pid app)"
}

# bats test_tags=linux:5_10
@test "a UD QP has a Q_Key and no path, and is listed once though its descriptor is shared" {
	run_query -j rxe1/1 type UD
	assert_status 0
	assert_json '.[] | [.lqpn, .qkey, .rqpn, .dgid, .timeout]' \
		"[$(workload_ids app qp | tail -n 1),$((0x11111111)),null,null,null]"
}

# bats test_tags=all-kernels
@test "a QP on an SRQ has no receive limits, and a capture holds none of its process's" {
	require_kernel 5.13 'table of SRQs'
	local capture=$BATS_TEST_TMPDIR/capture
	start_workload shared srq state=rts remote=4701 qp state=rts remote=4702
	run_query -j pid "$(job_pid shared)"
	assert_status 0
	assert_json 'map([.rqpn, has("max-recv-wr")])' '[[4701,false],[4702,true]]'
	guest rdmatool capture --query --window 0.1 "$capture"
	run --separate-stderr rdmatool -j --from "$capture" res query qp pid "$(job_pid shared)"
	assert_json 'map([.rqpn, has("max-recv-wr")])' '[[4701,false],[4702,false]]'
	stop_job shared
}

# bats test_tags=linux:5_10
@test "indistinguishable QPs are shown by pid and handle, and their neighbours by lqpn" {
	local qps
	mapfile -t qps < <(workload_ids twins qp)
	run_query -j pid "$(job_pid twins)"
	assert_status 0
	assert_stderr '3 replies cannot be tied to exactly one lqpn'
	assert_json 'map([.lqpn, .type, .state, .port])' \
		"[[${qps[3]},\"UC\",\"RTS\",1],[${qps[4]},\"RC\",\"RESET\",null]$(printf ',[null,"RC","INIT",1]%.0s' 1 2 3)]"
	assert_json '[(map(.handle) | unique | length), (map(.pid) | unique[])]' "[5,$(job_pid twins)]"

	run_query -j rxe0 lqpn "${qps[0]}"
	assert_status 3
	assert_output '[]'
	assert_stderr "(lqpn ${qps[0]}) from others with the same attributes"
}

@test "a kernel QP that is requested is named, and others are only counted" {
	run_query rxe0 lqpn 1
	assert_status 3
	assert_stderr 'rxe0/1: QP 1 belongs to the kernel (ib_core)'
	run_query
	assert_status 0
	assert_stderr "the kernel's own QPs cannot be queried"
}

# bats test_tags=linux:5_10
@test "a user sees their own QPs, and a diagnostic names the privilege that the others need" {
	run --separate-stderr guest -u nobody rdmatool -j res query qp rxe0
	assert_status 3
	assert_json 'map(.pid) | [length, unique[]]' "[5,$(job_pid twins)]"
	assert_matches "$stderr" "cannot query 3 QPs of process $(job_pid app) .*CAP_SYS_PTRACE"
}

# bats test_tags=linux:5_10
@test "under Yama a user can query a descendant of rdmatool, and no other process of theirs" {
	local scope=/proc/sys/kernel/yama/ptrace_scope before
	before=$(guest cat "$scope")
	guest_write "$scope" 1
	run --separate-stderr guest -u nobody sh -c 'workload qp count=2 >"$1" 2>&1 &
		echo $! >"$1.pid"
		until grep -qs ready "$1"; do sleep 0.2; done
		exec rdmatool -j res query qp pid "$!,$2"' - "$BATS_TEST_TMPDIR/child" "$(job_pid twins)"
	guest_write "$scope" "$before"
	guest kill -KILL "$(<"$BATS_TEST_TMPDIR/child.pid")"
	assert_status 3
	assert_json 'map(.pid) | [length, unique[]]' "[2,$(<"$BATS_TEST_TMPDIR/child.pid")]"
	assert_stderr "QPs of process $(job_pid twins): that needs permission to ptrace it"
	wait_until guest test ! -e "/proc/$(<"$BATS_TEST_TMPDIR/child.pid")"
}

@test "filters leave other processes untouched, and a plain capture touches none" {
	assert_equal "$(borrowed_from res query qp pid "$(job_pid twins)")" "$(job_pid twins)"
	assert_equal "$(borrowed_from res query qp rxe0 lqpn "$(workload_ids app qp | head -n 1)")" "$(job_pid app)"
	assert_prints_nothing borrowed_from res query qp state ERR
	run guest rdmatool capture -
	assert_contains "$output" '"table qp '
	refute_contains "$output" '"query-qp '
}

@test "a refused descriptor is explained, and one that is another file by now gets no ioctl" {
	local trace=$BATS_TEST_TMPDIR/trace command=(rdmatool -j res query qp pid "$(job_pid twins)")
	local strace=(strace -f --seccomp-bpf -o "$trace" -e 'trace=pidfd_getfd,ioctl')
	run --separate-stderr guest "${strace[@]}" -e inject=pidfd_getfd:error=EPERM "${command[@]}"
	assert_status 3
	assert_stderr "QPs of process $(job_pid twins): that needs permission to ptrace it"
	run --separate-stderr guest "${strace[@]}" -e inject=pidfd_getfd:retval=0 "${command[@]}" --deadline 0 </dev/null
	assert_status 3
	assert_output '[]'
	assert_stderr 'cannot query 5 QPs'
	refute_contains "$(cat "$trace")" 'ioctl(0,'
}

@test "the descriptor is closed right after its last query" {
	local trace fd
	# The guest's own /tmp is much faster than the shared directory.
	guest strace -ffqq -o /tmp/query-trace rdmatool --force res query qp pid "$(job_pid twins)"
	trace=$(guest sh -c 'cat $(grep -l ^pidfd_getfd /tmp/query-trace.*)' </dev/null)
	fd=$(sed -n 's/^pidfd_getfd(.* = //p' <<<"$trace")
	assert_matches "$(sed -n '/^pidfd_getfd/,$p' <<<"$trace" | grep -vE '^(brk|m.?.?map)\(' |
		grep -A 1 "^ioctl($fd," | tail -n 1)" "^close\($fd\)"
}

@test "a replay of capture --query prints what the live command does" {
	local file=$BATS_TEST_TMPDIR/capture live words
	guest rdmatool capture --query --window 0.1 "$file"
	for words in -d "-j pid $(job_pid twins)" 'rqpn 4661'; do
		# shellcheck disable=SC2086 # several words
		run_query $words
		live=$status$output$stderr
		assert_contains "$output" max-recv-wr
		# shellcheck disable=SC2086
		run_query --from "$file" $words
		assert_equal "$status$output$stderr" "$live"
	done
}

# bats test_tags=linux:5_10
@test "a QP whose thread has ended is found through its process" {
	start_workload threaded bygone
	run_query -j pid "$(job_pid threaded)"
	assert_status 0
	assert_json '.[] | [.lqpn, .process]' "[$(workload_ids threaded qp),$(job_pid threaded)]"
	assert_equal "$(borrowed_from res query qp rxe0 lqpn "$(workload_ids threaded qp)")" "$(job_pid threaded)"
	stop_job threaded
}

# bats test_tags=linux:5_10
@test "QPs that outlive their creator are found in the process that inherited them" {
	start_job heir workload distinct remote=777 share exit
	job_status heir
	run_query -j rqpn 777
	assert_status 0
	assert_json '.[] | [.lqpn, .pid]' "[$(workload_ids heir qp),$(workload_ids heir child)]"
	guest /boot/kill -KILL "$(workload_ids heir child)"
}

# bats test_tags=linux:5_10
@test "a connection's QP is found by its cm_id, and only its owner is touched" {
	local id lqpn
	start_rping ping 192.0.2.1
	pause_rping ping
	read -r id lqpn < <(guest rdma -j res show cm_id |
		jq -r '.[] | select(."dst-addr" == "192.0.2.1:7174") | "\(."cm-idn") \(.lqpn)"')
	run_query -j rxe0 cm-idn "$id"
	assert_status 0
	assert_json '.[] | [.lqpn, ."cm-idn", .process, .dgid]' \
		"[$lqpn,$id,$(job_pid ping-client),\"0000:0000:0000:0000:0000:ffff:c000:0201\"]"
	assert_equal "$(borrowed_from res query qp rxe0 cm-idn "$id")" "$(job_pid ping-client)"
	stop_rping ping
}

pingpong_is_connected() {
	run_query -j comm ibv_rc_pingpong state RTS
	[[ $(jq length <<<"$output") == 2 ]]
}

pingpong_listens() {
	guest /boot/grep -q ':4853 0*:0000 0A' /proc/net/tcp /proc/net/tcp6
}

@test "ibv_rc_pingpong shows the settings that it was started with, and runs on" {
	local command=(ibv_rc_pingpong -d rxe0 -g 1 -m 512 -r 100 -s 64 -n 100000000 -e)
	start_job server "${command[@]}"
	wait_until pingpong_listens
	start_job client "${command[@]}" 127.0.0.1
	wait_until pingpong_is_connected
	assert_json 'map([."path-mtu", ."sgid-index", .timeout, ."retry-cnt", ."max-recv-wr" >= 100]) | unique' \
		'[[512,1,14,7,true]]'
	assert_json '.[0].lqpn == .[1].rqpn and .[1].lqpn == .[0].rqpn' true
	run ! job_ended client
	stop_job client
	stop_job server
}

# bats test_tags=linux:5_10
@test "an owner that keeps replacing a QP is left out and named, though its handles stay the same" {
	kernel_at_least 6.1 || skip "rxe of Linux $KERNEL gives the new QP the number of the old one"
	start_workload restless churn kind=qp pause=10
	guest /boot/kill -USR2 "$(job_pid restless)"
	run_query -j pid "$(job_pid restless),$(job_pid twins)"
	stop_job restless
	assert_status 3
	assert_json 'map(.pid) | [length, unique[]]' "[5,$(job_pid twins)]"
	assert_stderr "rxe0: left out process $(job_pid restless): it is creating or destroying objects"
}

@test "with --force, a QP that is busy for a moment is queried again" {
	local trace=$BATS_TEST_TMPDIR/trace
	start_workload brief writers pairs=1
	run --separate-stderr guest strace -f --seccomp-bpf -o "$trace" -e trace=ioctl -P /dev/infiniband/uverbs0 \
		-e inject=ioctl:error=EBUSY:when=2..4 rdmatool --force -j res query qp pid "$(job_pid brief)"
	stop_job brief
	assert_equal "$(grep -c INJECTED "$trace")" 3
	assert_status 0
	assert_json '.[] | "writer \(.lqpn) \(.handle)"' "$(job_output brief | grep ^writer)"
}

@test "100 busy QPs all get the right lqpn, while others come and go, and in a capture" {
	local pairs='.[] | select(.timeout == 20) | "writer \(.lqpn) \(.handle)"' sent='map(."sq-psn") | add' first
	start_workload busy writers pairs=50 passing
	run_query --force -j pid "$(job_pid busy)"
	assert_status 0
	assert_json "$pairs" "$(job_output busy | grep ^writer)"
	# One that passes is connected to itself, so a wrong lqpn would show.
	assert_json 'map(select(.timeout == 14 and .lqpn and .lqpn != .rqpn))' '[]'
	first=$(jq "map(select(.timeout == 20)) | $sent" <<<"$output")

	guest /boot/kill -USR1 "$(job_pid busy)"
	await_job busy '^stopped$'
	run --separate-stderr guest "${REAL_TIME[@]}" rdmatool capture --query --window 0.1 "$BATS_TEST_TMPDIR/capture"
	stop_job busy
	assert_status 0
	run_query -j --from "$BATS_TEST_TMPDIR/capture" pid "$(job_pid busy)"
	assert_json "$pairs" "$(job_output busy | grep ^writer)"
	assert_json "map(select(.timeout == 20)) | $sent > $first" true
}
