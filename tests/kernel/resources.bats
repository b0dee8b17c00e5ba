#!/usr/bin/env bats
# The main job, beside Debian's rdma on the same objects, and captures of it.

load helpers

KINDS=(qp cm_id cq mr pd)
! kernel_at_least 5.13 || KINDS+=(ctx srq)

setup_file() {
	reset_guest
	load_testhca
	start_rping four 192.0.2.1 7471
	start_rping six 2001:db8:1::1 7472
	pause_rping four
	pause_rping six
	start_workload app qp state=rts qp state=err qp type=uc state=rtr qp type=ud state=rts \
		qp state=reset srq count=3 gap=1 srq count=4 mr count=2
}

# The order of rows is free. rdma's names for poll contexts are off by one, and in Debian's build
# an SRQ's last range of QPs overwrites its comm.
same_text() {
	sed -E -e 's/poll-ctx [A-Z_]+/poll-ctx -/' -e 's/comm [0-9]+-[0-9]+ $/comm workload /' | sort
}

same_json() {
	jq -c '.[] | if has("poll-ctx") then ."poll-ctx" = "-" else . end' |
		sed -E 's/"comm":"[0-9]+-[0-9]+"/"comm":"workload"/' | sort
}

# assert_matches_rdma USER FILTER ARGUMENT...
assert_matches_rdma() {
	local ours theirs
	ours=$(guest -u "$1" rdmatool "${@:3}")
	theirs=$(guest -u "$1" rdma "${@:3}")
	((${#theirs} > 10)) || fail "rdma ${*:3} printed nothing"
	ours=$("$2" <<<"$ours")
	theirs=$("$2" <<<"$theirs")
	[[ $theirs ]] || fail "$2 printed nothing"
	assert_equal "$ours" "$theirs"
}

# bats test_tags=all-kernels
@test "every kind of resource reads as in rdma, as root and as nobody" {
	local user kind
	for user in root nobody; do
		for kind in "${KINDS[@]}"; do
			assert_matches_rdma "$user" same_text res show "$kind"
			assert_matches_rdma "$user" same_json -j res show "$kind"
		done
	done
}

# bats test_tags=linux:5_10
@test "RC, UC and UD QPs show their states, and a QP in RESET has no port" {
	run --separate-stderr guest rdmatool res show qp pid "$(job_pid app)" --limit 5 --fields link,type,state --format csv
	assert_output 'link,type,state
rxe0/1,RC,RTS
rxe0/1,RC,ERR
rxe0/1,UC,RTR
rxe0/1,UD,RTS
rxe0/-,RC,RESET'
}

# bats test_tags=linux:5_10
@test "connections are found by IPv4 and IPv6 subnet" {
	run --separate-stderr guest rdmatool -j res show cm_id state connect dst-addr 2001:db8:1::/64 dst-port 7472
	assert_json 'map([.ifname, ."dst-addr"])' '[["rxe1","2001:db8:1::1:7472"]]'
	run --separate-stderr guest rdmatool -j res show cm_id state listen src-addr 192.0.2.0/24
	assert_json 'map(."src-addr")' '["192.0.2.1:7471"]'
}

# bats test_tags=linux:5_10
@test "memory keys are absent for nobody, not zero" {
	run --separate-stderr guest rdmatool -j res show mr pid "$(job_pid app)"
	assert_json '.[].lkey' "$(workload_ids app mr | xargs printf '%x\n')"
	run --separate-stderr guest -u nobody rdmatool -j res show mr pid "$(job_pid app)"
	assert_json 'map(has("lkey"))' '[false,false]'
}

@test "-dd shows the driver's details, 64 bits wide" {
	run --separate-stderr guest rdmatool -dd res show qp rxe0 lqpn 1
	assert_equal "${lines[1]}" '    drv_depth 128 drv_flags 0x80000001 drv_address 0x123456789abc drv_mode explicit '
}

# bats test_tags=linux:5_10
@test "a filter on one id gives the row that a dump gives, or none" {
	local kind field id
	while read -r kind field id; do
		[[ " ${KINDS[*]} " == *" $kind "* ]] || continue
		run --separate-stderr guest rdmatool res show "$kind" "$field" "$id" </dev/null
		assert_status 0
		# A second id forces a dump.
		assert_output "$(guest rdmatool res show "$kind" "$field" "$id,4000000000" </dev/null)"
		[[ $output || $id == 99999 ]] || fail "no $kind $id"
	done <<-E
		qp lqpn 1
		qp lqpn $(workload_ids app qp | sed -n 1p)
		qp lqpn $(workload_ids app qp | sed -n 5p)
		qp lqpn 99999
		cm_id cm-idn 1
		cq cqn 1
		mr mrn 0
		pd pdn 1
		ctx ctxn 0
		srq srqn 1
	E
}

@test "a replay prints exactly what the live command printed" {
	local batch=$BATS_TEST_TMPDIR/commands capture=$BATS_TEST_TMPDIR/capture options kind
	for options in '' -jdd '-t -dd' '-d --format csv'; do
		printf '%s\n' "$options dev" "$options link" "$options res"
		for kind in "${KINDS[@]}"; do echo "$options res show $kind"; done
	done | sed 's/^/rdmatool "$@" /' >"$batch"
	echo 'rdmatool "$@" res show qp lqpn 1; rdmatool "$@" dev show nope 2>&1; echo $?' >>"$batch"
	run --separate-stderr guest rdmatool capture "$capture"
	assert_status 0
	assert_equal "$stderr" ''
	assert_equal "$(guest stat -c %a "$capture")" 600
	run guest /boot/sh "$batch"
	assert_contains "$output" "pid $(job_pid app) comm workload"
	assert_equal "$(sh "$batch" --from "$capture" 2>&1)" "$output"
}

@test "a capture goes through a pipe, and an unprivileged one lacks the keys" {
	guest -u nobody rdmatool capture - >"$BATS_TEST_TMPDIR/capture"
	run --separate-stderr rdmatool --from - -j res show mr <"$BATS_TEST_TMPDIR/capture"
	assert_json '[length > 2, any(has("rkey"))]' '[true,false]'
}

@test "a capture that runs out of disk space leaves the old file untouched" {
	run --separate-stderr guest sh -c 'cd $(mktemp -d) && echo old >file && (ulimit -f 4; rdmatool capture --force file); echo $?; ls; cat file'
	assert_stderr 'cannot write file: File too large'
	assert_output $'1\nfile\nold'
}

@test "a process name with quotes, ESC, a newline and cut UTF-8 stays text, live and replayed" {
	start_workload odd dev name=rxe1 comm name=$'a "b"\e\n\xe2\x82' qp
	run --separate-stderr guest rdmatool res show qp pid "$(job_pid odd)" --fields comm
	assert_output 'comm a "b"\x1b\x0a\xe2\x82 '
	guest rdmatool capture - >"$BATS_TEST_TMPDIR/capture"
	run --separate-stderr rdmatool --from "$BATS_TEST_TMPDIR/capture" -j res show qp pid "$(job_pid odd)"
	assert_json '.[0].comm' $'a "b"\e\n\\xe2\\x82'
}

@test "the demo shows the live QPs where there are some" {
	run --separate-stderr guest sh -c 'BUILD=$(dirname "$(command -v rdmatool)") "$0"' "$ROOT/tests/demo"
	assert_equal "${lines[0]}" 'These are the live QPs of this host.'
	assert_contains "$output" " $(job_pid app)  workload"
}
