#!/usr/bin/env bats
# Raw dumps through the kernel's RDMA core. The bytes are built; rdma is the oracle for them.
# shellcheck disable=SC2154 # bats' run sets stderr
load helpers
load ../dumps

setup_file() {
	reset_guest
	start_workload app comm name=app qp state=rts remote=40 count=2 qp type=ud mr size=8192 srq count=0 \
		dev name=rxe1 qp state=reset qp
	workload_ids app qp | xargs >"$BATS_FILE_TMPDIR/qps"
}

setup() {
	read -r first second ud portless other <"$BATS_FILE_TMPDIR/qps"
}

run_rdmatool() {
	run --separate-stderr guest rdmatool "$@"
}

# set_hex_dump KIND[-ID] HEX
set_hex_dump() { to_binary <<<"$2" | set_raw_dump "$1"; }

# Loads the test driver if need be, and gives every object the bytes 1, 23, 3, 4.
with_dumps() {
	guest /boot/test -d /sys/module/testhca || load_testhca adapter=0
	guest /boot/sh -c 'cd /run/testhca && /boot/rm -f ./* && for k in qp cq mr srq; do printf "\1\27\3\4" >$k; done'
}

# bats test_tags=all-kernels
@test "a driver without raw dumps gets one diagnostic, which names the alternative" {
	run_rdmatool -r res show qp link rxe0
	assert_status 1
	assert_equal "$stderr" "rdmatool: rxe0: the rxe driver has no raw QP dumps; try 'rdmatool res query qp'"
	run_rdmatool -jr res show cq
	assert_status 1
	assert_output '[]'
	assert_equal "$(grep -c 'no raw CQ dumps' <<<"$stderr")" 2
}

# bats test_tags=linux:5_10
@test "a missing CAP_NET_ADMIN has its own message" {
	with_dumps
	run --separate-stderr guest -u nobody rdmatool -r res show qp
	assert_status 1
	assert_equal "$stderr" 'rdmatool: raw dumps need CAP_NET_ADMIN; run this as root'
}

@test "text names the object and shows 16 bytes to a line" {
	with_dumps
	set_hex_dump "qp-$first" 000102030405060708090a0b0c0d0e0fff
	run_rdmatool -r res show qp link rxe0 lqpn "$first"
	assert_status 0
	assert_output "link rxe0/1 lqpn $first rqpn 40 type RC state RTS pid $(job_pid app) comm app length 17 driver rxe 
    0000: 00 01 02 03 04 05 06 07 08 09 0a 0b 0c 0d 0e 0f
    0010: ff"
}

# bats test_tags=all-kernels
@test "each object's bytes are those that rdma gets for its id" {
	with_dumps
	for triple in "qp link rxe0/1 lqpn $second" 'qp link rxe0/1 lqpn 1' 'cq dev rxe0 cqn 1' 'mr dev rxe0 mrn 0'; do
		read -r kind by device key id <<<"$triple"
		[[ $kind$id != qp1 ]] || kernel_at_least 5.11 || continue
		[[ $kind == qp ]] || id=$(guest rdma -j res show "$kind" dev rxe0 | jq ".[-1].$key")
		head -c 1021 /dev/urandom | set_raw_dump "$kind-$id"
		# rdma cannot request GSI by number. It is the last in the table.
		filter=("$key" "$id")
		[[ $kind$id != qp1 ]] || filter=()
		theirs=$(guest rdma -jr res show "$kind" "$by" "$device" "${filter[@]}" | jq -c '.[-1] | {ifindex, ifname, data}')
		run_rdmatool -jr res show "$kind" "$by" "$device" "$key" "$id"
		assert_status 0
		assert_json '.[] | {ifindex, ifname, data}' "$theirs"
		assert_json ".[] | [.$key, (.data | length)]" "[$id,1021]"
	done
}

# bats test_tags=all-kernels
@test "SRQs have dumps where the kernel has them" {
	require_kernel 5.13 'table of SRQs'
	with_dumps
	run_rdmatool -r res show srq --fields dev,hex
	if ! kernel_at_least 6.7; then
		assert_status 1
		assert_stderr 'no raw SRQ dumps'
	else
		assert_output 'dev rxe0 hex 01170304 '
	fi
}

# bats test_tags=all-kernels
@test "each QP appears once, and any field filters" {
	require_kernel 5.11 'port on the GSI QP'
	with_dumps
	run_rdmatool -jr res show qp link rxe0 --fields lqpn,hex
	assert_status 0
	assert_json '[.[].lqpn] | sort' "$(guest rdma -j res show qp link rxe0/1 | jq -c '[.[].lqpn] | sort')"
	assert_json '[.[].hex] | unique' '["01170304"]'
	run_rdmatool -r res show qp type ud comm 'a*' sq-psn 0- --fields lqpn,hex
	assert_output "lqpn $ud hex 01170304 "
}

# bats test_tags=all-kernels
@test "an object that fails is named, and the others print" {
	require_kernel 5.11 'port on the GSI QP'
	with_dumps
	guest /boot/rm /run/testhca/qp
	set_hex_dump "qp-$second" aa
	set_hex_dump qp-1 bb
	head -c 8000 /dev/zero | set_raw_dump "qp-$ud"
	run_rdmatool -r res show qp link rxe0 lqpn "$first,$second,$ud,1" --fields lqpn,hex
	assert_status 3
	assert_output "lqpn $second hex aa "$'\nlqpn 1 hex bb '
	assert_stderr "rxe0: QP $first: cannot read its raw dump: Input/output error"
	assert_stderr "rxe0: QP $ud: cannot read its raw dump: Message too long"
}

# bats test_tags=all-kernels
@test "a QP without a port gets a dump only if the bytes name it" {
	require_kernel 5.11 'port on the GSI QP'
	with_dumps
	run_rdmatool -r res show qp link rxe1 --fields lqpn
	assert_status 3
	assert_output "lqpn $other "$'\nlqpn 1 '
	assert_stderr "rxe1: QP $portless: no raw dump can be tied to it"
	set_hex_dump "qp-$other" "$(mlx5_dump qp "$other")"
	set_hex_dump "qp-$portless" "$(mlx5_dump qp "$portless")"
	run_rdmatool -r res show qp link rxe1/- --fields link,hex
	assert_status 0
	assert_output "link rxe1/- hex $(mlx5_dump qp "$portless") "
}

# bats test_tags=linux:5_10
@test "a dump that fits in no message does not hang the search for a QP without a port" {
	with_dumps
	head -c 32760 /dev/zero | set_raw_dump "qp-$portless"
	run_rdmatool -r res show qp link rxe1/-
	assert_status 3
	assert_stderr 'the dump of the whole table failed too: Message too long'
}

# bats test_tags=linux:5_10
@test "a GSI QP without a port is named, and the other QPs have their dumps" {
	! kernel_at_least 5.11 || skip 'the GSI QP has a port'
	with_dumps
	run_rdmatool -jr res show qp link rxe0 --fields lqpn,hex
	assert_status 3
	assert_stderr 'rxe0: QP 1: no raw dump can be tied to it'
	assert_json '[.[].lqpn] | sort' "[$first,$second,$ud]"
}

@test "a decoded dump is checked against the kernel's row" {
	with_dumps
	set_hex_dump "qp-$first" "$(stuck_qp "$first" 40)"
	set_hex_dump "qp-$second" "$(stuck_qp "$second" 41)"
	run_rdmatool -jr --decode res show qp link rxe0 type RC state RTS
	assert_status 0
	assert_json 'map(.context.sq_outstanding)' '[12,12]'
	assert_equal "${#stderr_lines[@]}" 1
	assert_matches "$stderr" "QP $second: .*remote_qpn is 41, but rqpn is 40"
}

@test "--driver overrides the device's driver" {
	with_dumps
	set_hex_dump mr "$(build_context little 64 0:2=1 128:32=8192)"
	run_rdmatool -jr --decode res show mr mrlen 8192
	assert_json '.[0].undecoded' 'there is no decoder for the rxe driver; the length fits hns, so try --driver hns'
	run_rdmatool -jr --decode --driver hns res show mr mrlen 8192
	assert_json '.[0].context.len' 8192
	assert_equal "$stderr" ''
}

@test "rdma's JSON and our text decode offline as they do live, and rdma's text is refused" {
	with_dumps
	set_hex_dump "qp-$first" "$(stuck_qp "$first" 40)"
	one=(res show qp link rxe0/1 lqpn "$first")
	live=$(guest rdmatool -r --decode "${one[@]}")
	assert_contains "$live" sq_outstanding
	assert_equal "$(guest rdmatool -r "${one[@]}" | rdmatool decode qp)" "$live"
	assert_equal "$(guest rdmatool -jr "${one[@]}" | rdmatool decode qp)" "$live"
	assert_equal "$(guest rdma -jpr "${one[@]}" | rdmatool decode qp | tail -n +2)" "$(tail -n +2 <<<"$live")"
	for words in "${one[*]}" 'res show qp' 'res show cq'; do
		# shellcheck disable=SC2086 # several words
		run --separate-stderr rdmatool decode qp < <(guest rdma -r $words </dev/null)
		assert_status 1
		assert_stderr 'runs decimal numbers together'
	done
}

@test "capture --raw replays the dumps, and a plain capture holds none" {
	with_dumps
	set_hex_dump "qp-$second" "$(stuck_qp "$second" 40)"
	set_hex_dump "qp-$portless" "$(mlx5_dump qp "$portless")"
	guest rdmatool capture --raw - >"$BATS_TEST_TMPDIR/raw"
	for words in qp 'qp lqpn 1' 'qp link rxe1/-' cq mr; do
		read -ra arguments <<<"-jr --decode res show $words"
		run_rdmatool "${arguments[@]}"
		assert_json 'any(has("data"))' true
		live="$status $output"
		run --separate-stderr rdmatool --from "$BATS_TEST_TMPDIR/raw" "${arguments[@]}"
		assert_equal "$status $output" "$live"
	done
	run rdmatool --from "$BATS_TEST_TMPDIR/raw" -r res show qp link rxe0 lqpn "$second" --fields context.rq_posted
	assert_output 'context.rq_posted 64 '
	guest rdmatool capture - >"$BATS_TEST_TMPDIR/plain"
	run --separate-stderr rdmatool --from "$BATS_TEST_TMPDIR/plain" -r res show cq
	assert_status 1
	assert_stderr 'capture --raw'
}
