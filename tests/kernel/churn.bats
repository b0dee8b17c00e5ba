#!/usr/bin/env bats
# Every object that lives through a listing appears once, or the command reports it and exits 3.
# shellcheck disable=SC2154 # bats' run sets stderr

load helpers

STALL=$ROOT/tests/kernel/stall

setup() {
	reset_guest
}

# list_ids FIELD: of the workload 'stay', sorted, from text on stdin.
list_ids() {
	grep -F " pid $(job_pid stay) " | grep -oE " $1 [0-9]+" | cut -d ' ' -f 3 | sort -n
}

# assert_once FIELD COUNT: in the last run's output.
assert_once() {
	assert_equal "$(list_ids "$1" <<<"$output" | wc -l)" "$2"
	assert_equal "$(list_ids "$1" <<<"$output" | uniq | wc -l)" "$2"
}

# print_burst_command NAME: prints a command that has the workload destroy its objects.
print_burst_command() {
	echo "kill -USR1 $(job_pid "$1"); until grep -q destroyed '$JOB_FILES/$1.out'; do sleep 0.1; done"
}

# run_traced COMMAND...: runs it, and sets $dumps and $gets to its requests for rows of tables.
run_traced() {
	local trace=$BATS_TEST_TMPDIR/trace type='nlmsg_type=0x14(0[a-e]|1[67])[^,]*'
	run --separate-stderr guest strace -f --seccomp-bpf -X raw -s 64 -e trace=sendto -o "$trace" "$@"
	dumps=$(grep -oE "$type, nlmsg_flags=0x301," "$trace" | wc -l)
	gets=$(grep -oE "$type, nlmsg_flags=0x1," "$trace" | wc -l)
}

# bats test_tags=linux:5_10
@test "under constant churn rdma omits existing MRs, and rdmatool and its captures omit none" {
	start_workload doomed churn kind=mr count=6000 pause=5
	start_workload stay mr count=5000
	guest kill -USR2 "$(job_pid doomed)"
	for _ in 1 2 3; do
		run -0 guest rdmatool res show mr
		assert_once mrn 5000
	done
	run -0 guest sh -c 'rdmatool capture - | rdmatool --from - res show mr'
	assert_once mrn 5000
	run -0 guest rdma res show mr
	(($(list_ids mrn <<<"$output" | uniq | wc -l) < 5000))
}

# bats test_tags=linux:5_10
@test "portless QPs and the GSI QP appear once while QPs come and go" {
	start_workload doomed churn kind=qp count=1500 pause=5
	start_workload stay qp count=1000 state=reset qp count=1000
	guest kill -USR2 "$(job_pid doomed)"
	for _ in 1 2 3; do
		run -0 guest rdmatool res show qp dev rxe0
		assert_once lqpn 2000
		assert_equal "$(grep -c 'type GSI' <<<"$output")" 1
	done
}

@test "a burst of destroys during a stall hides the tail from rdma, not from rdmatool" {
	start_workload first churn kind=mr count=3000
	start_workload second churn kind=mr count=3000
	start_workload stay mr count=200 gap=300
	run -0 guest "$STALL" "$(print_burst_command first); sleep 2" rdmatool res show mr dev rxe0
	assert_once mrn 200
	run -0 guest "$STALL" "$(print_burst_command second)" rdmatool res show mr dev rxe0
	assert_once mrn 200

	reset_guest
	start_workload doomed churn kind=mr count=3000
	start_workload stay mr count=10
	run -0 guest "$STALL" "$(print_burst_command doomed)" rdma res show mr dev rxe0
	assert_once mrn 0
}

# bats test_tags=linux:6_1
@test "a burst of destroys during a stall hides neither portless QPs nor the GSI QP" {
	start_workload doomed churn kind=qp count=1500
	start_workload stay qp count=300 state=reset
	run -0 guest "$STALL" "$(print_burst_command doomed)" rdmatool res show qp dev rxe0
	assert_once lqpn 300
	assert_equal "$(grep -c 'type GSI' <<<"$output")" 1
}

@test "a large table is whole when it is read by gets, and when a burst invalidates their count" {
	start_workload stay mr count=41000
	start_workload doomed churn kind=mr count=1000
	run -0 guest rdmatool res show mr
	assert_once mrn 41000
	run -0 guest "$STALL" "$(print_burst_command doomed)" rdmatool res show mr
	assert_once mrn 41000
}

# bats test_tags=linux:5_10
@test "a quiet, dense table costs one dump, and the summary none" {
	start_workload stay qp count=1000 mr count=2000
	run_traced rdmatool res show qp dev rxe0
	assert_once lqpn 1000
	assert_equal "$status $dumps $gets" '0 1 0'
	run_traced rdmatool res show mr dev rxe0
	assert_once mrn 2000
	assert_equal "$status $dumps $gets" '0 1 0'
	run_traced rdmatool res
	assert_equal "$status $dumps $gets" '0 0 0'
}

@test "the owners of a scrape cost no second dump of QPs or MRs" {
	local alone
	start_workload stay qp count=10 mr count=20
	run_traced rdmatool metrics --by process --exclude-collector ports,gids,counters,netdev,qps,mrs
	alone=$dumps
	run_traced rdmatool metrics --by process --exclude-collector ports,gids,counters,netdev
	assert_equal "$status $dumps" "0 $alone"
	assert_matches "$output" 'rdma_owner_resources\{device="rxe0",kind="qp",owner="workload"[^}]*\} 10\b'
	assert_matches "$output" 'rdma_owner_resources\{device="rxe0",kind="mr",owner="workload"[^}]*\} 20\b'
}

# bats test_tags=linux:6_1
@test "one id is a get, with a dump only for a row that no get returns" {
	start_workload stay qp qp state=reset mr srq count=400 gap=1
	local placed portless kind field id expected
	{ read -r placed && read -r portless; } < <(workload_ids stay qp)
	while read -r kind field id expected; do
		run_traced rdmatool -j res show "$kind" dev rxe0 "$field" "$id" </dev/null
		assert_equal "$kind $id: $status $dumps" "$kind $id: 0 $expected"
		((gets > 0))
		assert_json length 1
		assert_output "$(guest rdmatool -j res show "$kind" dev rxe0 "$field" "$id,99999" </dev/null)"
	done <<-END
		qp lqpn 1 0
		qp lqpn $placed 0
		qp lqpn $portless 1
		mr mrn 0 0
		srq srqn 0 1
	END
}

# bats test_tags=linux:6_1
@test "an SRQ's QPs are printed whole, and one that fits no message is named and hides no other" {
	start_workload stay srq count=1000 gap=1
	run -0 guest rdmatool res show srq
	assert_contains "$output" " lqpn $(workload_ids stay qp | paste -sd ,) "

	start_workload more srq count=2900 gap=1 srq count=2
	local message='rdmatool: rxe0: SRQ 1 is missing: its list of QPs is too large for a netlink message'
	run -3 --separate-stderr guest rdmatool -j res show srq
	assert_json '[.[].srqn]' '[0,2]'
	assert_equal "$stderr" "$message"
	run -3 --separate-stderr guest rdmatool -j res show srq srqn 1
	assert_json . '[]'
	assert_equal "$stderr" "$message"
	run -0 guest rdmatool -j res show srq srqn 2
	assert_json '[.[].srqn]' '[2]'

	run -3 guest rdmatool capture /tmp/srq.capture
	run -3 --separate-stderr guest rdmatool --from /tmp/srq.capture -j res show srq
	assert_json '[.[].srqn]' '[0,2]'
	assert_equal "$stderr" "$message"
}

# bats test_tags=linux:6_1
@test "a device that is deleted in mid-table is named, and the next is still listed" {
	start_workload doomed mr count=3000
	start_workload stay dev name=rxe1 mr count=5
	run -3 --separate-stderr guest "$STALL" "kill -9 $(job_pid doomed); rdma link delete rxe0" \
		rdmatool -j res show mr
	assert_stderr 'rxe0: the device was deleted'
	refute_contains "$stderr" 'Invalid argument'
	assert_json '[.[] | select(.ifname == "rxe1")] | length' 5
}

# bats test_tags=linux:6_1
@test "a device that is renamed in mid-table is named, and no row is lost" {
	start_workload stay mr count=3000 dev name=rxe1 mr count=5
	run -3 --separate-stderr guest "$STALL" 'rdma dev set rxe0 name other' rdmatool -j res show mr
	assert_stderr 'rxe0: the device was renamed to other'
	assert_json length 3005
}

# delete_behind DEVICE COMMAND...: stops the command at its third receive, and deletes the device.
delete_behind() {
	local trace=/tmp/$1.trace reader
	start_job "$1" strace -f -o "$trace" -e trace=recvfrom -e raw=recvfrom \
		-e inject=recvfrom:signal=STOP:when=3 "${@:2}" --deadline 0
	wait_until guest grep -qs 'stopped by SIGSTOP' "$trace"
	reader=$(guest /boot/head -n 1 "$trace" | cut -d ' ' -f 1)
	guest rdma link delete "$1"
	guest /boot/kill -CONT "$reader"
}

# bats test_tags=linux:5_10
@test "a deletion behind the cursor hides no living device" {
	seq 2 7 | sed 's/.*/link add eth& type dummy/' | guest ip -batch -
	seq 2 7 | sed 's/.*/link add rxe& type rxe netdev eth&/' | guest rdma -b -
	delete_behind rxe0 rdmatool -j dev
	assert_equal "$(job_status rxe0)" 0
	assert_equal "$(job_output rxe0 | jq -r '.[].ifname' | xargs)" 'rxe1 rxe2 rxe3 rxe4 rxe5 rxe6 rxe7'
}
