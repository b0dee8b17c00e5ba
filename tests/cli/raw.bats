#!/usr/bin/env bats
# Raw dumps of what only real adapters have, from built captures.
# shellcheck disable=SC2154 # bats' run sets stderr
load helpers
load ../dumps

setup() {
	cd "$BATS_TEST_TMPDIR" || return
}

# build_adapter_capture DRIVER-ID <FACTS: the built adapter with that driver, and more facts.
build_adapter_capture() {
	{
		cat "$ROOT/tests/data/adapter.txt"
		echo 'fact nldev 15 1=0 69=x75766572627300'
		echo "msg CHARDEV_NAME=uverbs0 ${1:+UVERBS_DRIVER_ID=$1}"
		cat
	} | mkcapture >capture
}

# qp_fact PORT KEY HEX
qp_fact() { printf 'fact nldev 19 1=0 3=%s 21=%s\nmsg RES_RAW=0h%s\n' "$@"; }

run_raw_listing() {
	run --separate-stderr rdmatool --from capture -r res show "$@"
}

@test "a QP that agrees with its row decodes without a warning" {
	qp_fact 1 17 "$(stuck_qp 17 40)" | build_adapter_capture 1
	run_raw_listing qp lqpn 17 --decode
	assert_status 0
	assert_equal "$stderr" ''
	assert_equal "${lines[0]}" 'link mlx5_0/1 lqpn 17 rqpn 40 type RC state RTS pid 100 comm trainer length 520 driver mlx5 fw 28.39.1002 '
	run_raw_listing qp lq 17 -j
	assert_json '.[0] | keys_unsorted | join(" ")' 'ifindex ifname port lqpn rqpn type state pid comm driver data'
}

@test "each disagreement between a dump and its row is a warning" {
	{
		qp_fact 1 17 "$(mlx5_dump qp 99 8:8=2 168:24=41)"
		printf 'fact nldev 21 1=0 62=0\nmsg RES_RAW=0h%s\n' "$(mlx5_dump mr 2 192:64=1537)"
		printf 'fact nldev 20 1=0 61=4\nmsg RES_RAW=0h%s\n' "$(mlx5_dump cq 2 99:5=7)"
	} | build_adapter_capture 1
	run_raw_listing qp lqpn 17 --decode
	assert_status 0
	assert_stderr 'warning: mlx5_0: QP 17: the dump and'
	assert_stderr 'st is UD, but type is RC'
	assert_stderr 'remote_qpn is 41, but rqpn is 40'
	assert_stderr 'index1 is 99, but lqpn is 17'
	run_raw_listing mr mrn 0 --decode
	assert_stderr 'len is 1537, but mrlen is 1536'
	run_raw_listing cq cqn 4 --decode
	assert_stderr 'cq_size is 128, but cqe is 63'
}

@test "with -dd a DCI is decoded, and a DCT stays hex whatever its content" {
	{ qp_fact 1 30 "$(mlx5_dump qp 30 8:8=5)" && qp_fact 1 31 "$(mlx5_dump qp 31)"; } | build_adapter_capture 1
	run_raw_listing qp lqpn 30,31 --decode -jdd
	assert_status 0
	assert_json 'map([.subtype, .context.st, has("undecoded")])' '[["DCI",5,false],["DCT",null,true]]'
	refute_contains "$stderr" disagree
}

@test "each port's GSI QP gets its own dump" {
	{ qp_fact 1 $((1 << 24 | 1)) aa && qp_fact 2 $((2 << 24 | 1)) bb; } | build_adapter_capture 1
	run_raw_listing qp lqpn 1 --fields link,hex
	assert_output $'link mlx5_0/1 hex aa \nlink mlx5_0/2 hex bb '
}

@test "hardware fields are filters and sort keys" {
	{ qp_fact 1 17 "$(stuck_qp 17 40)" && qp_fact 1 18 "$(mlx5_dump qp 18 0:4=6 168:24=41)"; } | build_adapter_capture 1
	run_raw_listing qp lqpn 17,18 context.sq_outstanding 1- --fields lqpn
	assert_output 'lqpn 17 '
	run_raw_listing qp lqpn 17,18 context.state err --fields lqpn
	assert_output 'lqpn 18 '
	for mtu in 1024 3 ^0; do
		run_raw_listing qp lqpn 17,18 context.mtu $mtu --fields lqpn
		assert_output 'lqpn 17 '
	done
	run_raw_listing qp lqpn 17,18 --sort -context.state --fields lqpn
	assert_output $'lqpn 18 \nlqpn 17 '
}

@test "a firmware error is reported even without --decode" {
	qp_fact 1 17 "$(mlx5_stream 17 "$(mlx5_message 0xfffc 7 'bad index')")" | build_adapter_capture 1
	run_raw_listing qp lqpn 17
	assert_status 3
	assert_stderr 'mlx5_0: QP 17: firmware error, syndrome 0x7: bad index'
	assert_contains "$output" '0000: 00 04 ff fe'
}

@test "hns is known by its PCI id, whatever the device is called" {
	{
		printf 'fact file /sys/class/infiniband/mlx5_0/device/%s\ntext %s\\n\n' vendor 0x19e5 device 0xa222
		qp_fact 1 17 "$(build_context little 512 477:3=3 416:24=40)"
		printf 'fact nldev 19 1=0 3=1 21=18\nerror 22\n'
	} | build_adapter_capture ''
	run_raw_listing qp lqpn 17 --decode -j
	assert_json '.[0] | [.driver, .context.qp_st]' '["hns",3]'
	run_raw_listing qp lqpn 18
	assert_status 3
	assert_stderr 'QP 18: cannot read its raw dump: Invalid argument'
	run_raw_listing qp lqpn 20
	assert_status 3
	assert_stderr 'QP 20: no raw dump can be tied to it'
}

@test "bnxt_re stays hex, with one warning for all its objects" {
	{ qp_fact 1 17 "$(print_zeros 1088)" && qp_fact 1 18 "$(print_zeros 1088)"; } | build_adapter_capture 6
	run_raw_listing qp lqpn 17,18 --decode -j
	assert_status 0
	assert_json 'map(.undecoded) | unique[]' \
		'this is the QP context of a bnxt_re P5 or P7 adapter, whose fields the driver does not define'
	assert_equal "${#stderr_lines[@]}" 1
}

@test "a bnxt_re dump's length is checked, and tells the adapter's generation" {
	qp_fact 1 17 "$(print_zeros 1084)" | build_adapter_capture 6
	run_raw_listing qp lqpn 17 --decode -j
	assert_json '.[].undecoded' 'wrong length: no bnxt_re QP dump has 1084 bytes'
	run --separate-stderr rdmatool -j decode cq <<<"$(print_zeros 192)"
	assert_contains "$output" 'the length fits the CQ context of a bnxt_re P7 adapter'
}

@test "-r diff lists the hardware fields that changed, and only those" {
	local captures=$ROOT/tests/data/incidents/raw-before-after
	run --separate-stderr rdmatool -r diff "$captures"/{before,after}.capture -j --fields +before,after
	assert_status 0
	assert_json 'map([.kind, .id]) | unique' '[["qp",137]]'
	assert_json 'map(select(.item == "unacked_packets") | [.before, .after])' '[[0,16]]'
	assert_json 'map(select(.was == .now))' '[]'
	run --separate-stderr rdmatool -r diff "$captures"/{before,after}.capture -j id ^137
	assert_output '[]'
	run --separate-stderr rdmatool -r diff "$captures"/{before,before}.capture -j
	assert_status 0
	assert_output '[]'
	run --separate-stderr rdmatool -r diff "$captures"/{before,after}.capture dev rxe0
	assert_status 3
	assert_stderr 'has no raw dump to compare'
}

@test "-r diff compares a context without a layout in words, and needs dumps on both sides" {
	qp_fact 1 17 "$(print_zeros 1088)" | build_adapter_capture 6
	mv capture before
	qp_fact 1 17 "$(print_zeros 65)ab$(print_zeros 1022)" | build_adapter_capture 6
	run --separate-stderr rdmatool -r diff before capture kind qp id 17 --format csv --fields id,item,was,now
	assert_output $'id,item,was,now\n17,0x0040,00000000,00ab0000'
	build_adapter_capture 6 </dev/null
	run --separate-stderr rdmatool -r diff before capture kind qp id 17 -j
	assert_status 3
	assert_output '[]'
	assert_stderr 'raw dumps were not captured'
}

@test "one bad object is not mistaken for a driver without dumps" {
	{ printf 'fact nldev 19 1=0 3=1 21=17\nerror 22\n' && qp_fact 1 18 aa; } | build_adapter_capture 6
	run_raw_listing qp lqpn 17,18 --fields lqpn
	assert_status 3
	assert_output 'lqpn 18 '
	assert_equal "$stderr" 'rdmatool: mlx5_0: QP 17: cannot read its raw dump: Invalid argument'
}

@test "hns on a kernel without SRQ dumps gets one diagnostic" {
	printf '%s\n' 'fact table srq 0' 'rows RES_SRQ 2 RES_SRQN=1+ RES_TYPE=0' \
		'fact nldev 25 1=0 90=1' 'error 22' 'fact nldev 25 1=0 90=2' 'error 22' | build_adapter_capture 12
	run_raw_listing srq mlx5_0
	assert_status 1
	assert_equal "$stderr" "rdmatool: mlx5_0: raw SRQ dumps need Linux 6.7 or later; try 'rdmatool -dd res show srq'"
}

@test "a dump too large for mlx5 is named, and an object that is gone is no failure" {
	{
		printf 'fact nldev 19 1=0 3=1 21=%s\nerror %s\n' 17 71 18 2
		qp_fact 2 19 ''
	} | build_adapter_capture 1
	run_raw_listing qp lqpn 17,19
	assert_status 3
	assert_equal "$(grep -c 'QP 1[79]: .*above 1,024 bytes' <<<"$stderr")" 2
	run_raw_listing qp lqpn 18
	assert_status 0
	assert_stderr 'QP 18 was destroyed'
}

@test "a capture without raw dumps explains how to make one, once" {
	build_adapter_capture 1 </dev/null
	run_raw_listing qp
	assert_status 1
	assert_equal "$stderr" "rdmatool: raw dumps were not captured; make the capture with 'rdmatool capture --raw FILE'"
}

@test "--decode without -r and an unknown driver are usage errors, before any kernel request" {
	run --separate-stderr rdmatool res show qp --decode
	assert_status 2
	assert_stderr 'add -r'
	run --separate-stderr rdmatool -r res show qp --driver rxe
	assert_status 2
}
