#!/usr/bin/env bats
# What the decoders make of a dump. All dumps but the published samples are built.
# shellcheck disable=SC2154 # bats' run sets stderr
load helpers
load ../dumps

# run_decode HEX WORD...
run_decode() {
	run --separate-stderr rdmatool decode "${@:2}" <<<"$1"
}

assert_stays_hex() {
	assert_status 0
	assert_json '.[0] | [has("context"), (.data | length > 0)]' '[false,true]'
	assert_contains "$(jq -r '.[0].undecoded' <<<"$output")" "$1"
	assert_stderr "$1"
}

need_samples() {
	samples=$ROOT/../shared/facts/samples
	[[ -d $samples ]] || skip 'the published samples are not here'
}

@test "an mlx5 QP shows names, addresses and queue depths, the state first" {
	run_decode "$(stuck_qp 17 40)" qp
	assert_status 0
	assert_equal "$stderr" ''
	assert_equal "$(head -n 11 <<<"$output" | xargs)" "length 520 driver mlx5 fw 28.39.1002 \
state RTS st RC pm_state MIGRATED mtu 1024 remote_qpn 40 \
sq_size 256 sq_outstanding 12 unacked_packets 3 rq_size 512 rq_posted 64"
	assert_contains "$output" 'primary_address_path.rgid_rip 0000:0000:0000:0000:0000:ffff:c000:0209'
	assert_contains "$output" 'primary_address_path.rmac 02:00:5e:00:53:01'
	refute_contains "$output" dbr_addr
	refute_contains "$output" '0000: '
}

@test "-d adds every other field and the bytes" {
	run_decode "$(stuck_qp 17 40)" -d qp
	assert_contains "$output" 'dbr_addr 0x0'
	assert_contains "$output" 'secondary_address_path.rmac 00:00:00:00:00:00'
	assert_contains "$output" '0000: 00 04 ff fe'
}

@test "JSON has every field as a number, and only GIDs as strings" {
	run_decode "$(stuck_qp 17 40)" -j qp
	assert_json '.[0] | [.fw, (.context | .state, .mtu, .dbr_addr, .index1, .["primary_address_path.rmac_31_0"])]' \
		'["28.39.1002",3,3,0,17,1577079553]'
	assert_json '[.[0].context | to_entries[] | select(.value | type != "number").key]' \
		'["primary_address_path.rgid_rip","secondary_address_path.rgid_rip"]'
}

@test "mlx5's states 4 and 5 are SQER and SQD, and one without a name is its number" {
	run_decode "$(mlx5_dump qp 1 0:4=4)"$'\nnext\n'"$(mlx5_dump qp 1 0:4=5)"$'\nnext\n'"$(mlx5_dump qp 1 0:4=15)" \
		qp --fields context.state --format csv --no-header
	assert_output $'SQER\nSQD\n15'
}

@test "a depth that means nothing for a QP is absent" {
	run_decode "$(mlx5_dump qp 17 0:4=3 8:8=2 1381:3=1)" -j qp
	assert_json '.[0].context | [.unacked_packets, .rq_size, .rq_posted, .sq_size]' '[null,null,null,1]'
}

@test "an mlx5 CQ shows an overflow and the completions not yet polled" {
	run_decode "$(mlx5_dump cq 9 0:4=9 99:5=10 360:24=2 328:24=0xfffffe)" cq \
		--fields context.status,context.cq_size,context.cq_unpolled
	assert_output 'context.status OVERFLOW context.cq_size 1024 context.cq_unpolled 4 '
}

@test "an mlx5 MR joins its access mode, and shows 64-bit values exactly" {
	run_decode "$(mlx5_dump mr 9 3:3=1 22:2=1 128:64=0xfedcba9876543210)" mr
	assert_contains "$output" 'access_mode MEMIC'
	assert_contains "$output" 'start_addr 0xfedcba9876543210'
	run_decode "$(mlx5_dump mr 9 128:64=0xfedcba9876543210)" -j mr
	assert_contains "$output" '"start_addr":18364758544493064720'
}

@test "the context is found past other segments, and across a continued one" {
	reply=$(mlx5_reply qp 0:4=6 1600:64=77)
	run_decode "$(mlx5_stream 17 "$(
		print_segment 0xfffd "$(print_zeros 16)"
		mlx5_resource 17 "$(mlx5_reply qp 0:4=1)" 0 0x99
		mlx5_resource 16 "$(mlx5_reply qp 0:4=2)"
		mlx5_resource 17 "${reply:0:200}"
		mlx5_resource 17 "${reply:200}" 1
	)")" -j qp
	assert_json '.[0].context | [.state, .dc_access_key]' '[6,77]'
}

@test "a firmware error is an error, and its text stays text" {
	run_decode "$(mlx5_stream 17 "$(mlx5_message 0xfffc 0x2a $'no \e[31mQP, and 32 bytes with no NUL')")" qp
	assert_status 3
	assert_stderr 'firmware error, syndrome 0x2a: no \x1b[31mQP, and 32 bytes with no'
	refute_contains "$output$stderr" $'\e'
	assert_contains "$output" '0000: 00 04 ff fe'
}

@test "a query that failed is not decoded as a QP in reset" {
	run_decode "$(mlx5_stream 17 "$(mlx5_resource 17 "0500000000abcdef$(print_zeros 456)")")" -j qp
	assert_status 3
	assert_stderr 'status 0x5, syndrome 0xabcdef'
	assert_json '.[0].context' null
}

@test "a firmware notice is a warning" {
	run_decode "$(mlx5_stream 17 "$(mlx5_message 0xfff9 1 busy)$(mlx5_resource 17 "$(mlx5_reply qp 0:4=3)")")" -j qp
	assert_status 0
	assert_stderr 'firmware notice, syndrome 0x1: busy'
	assert_json '.[0].context.state' 3
}

@test "a DCI is decoded and a DCT stays hex" {
	run_decode "$(mlx5_dump qp 17 8:8=5)" qp --fields context.st
	assert_output 'context.st DCI '
	run_decode "$(mlx5_dump qp 17 8:8=6)" -j qp
	assert_stays_hex "a DCT's context has another layout"
}

@test "an mlx5 dump that is cut, doubled or too small stays hex, with the reason" {
	dump=$(stuck_qp 17 40)
	run_decode "${dump:0:600}" -j qp
	assert_stays_hex 'the segment at byte 36 of 300 is cut short'
	run_decode "${dump%0001fffb}" -j qp
	assert_stays_hex 'without a terminate segment'
	run_decode "$dump$dump" -j qp
	assert_stays_hex '520 bytes follow the terminate segment'
	run_decode "$(mlx5_stream 17 "$(mlx5_resource 17 "$(print_zeros 252)")")" -j qp
	assert_stays_hex 'needs a reply of 256 bytes, and this has 252'
	run_decode "$(mlx5_stream 17 '')" -j qp
	assert_stays_hex 'no resource segment'
	run_decode "$dump" -j srq
	assert_stays_hex 'no layout for mlx5 SRQs'
}

@test "a QP's dump that is decoded as a CQ gets a warning" {
	run_decode "$(stuck_qp 17 40)" cq
	assert_stderr 'usual for QPs, not CQs'
}

@test "an hns QP reads the same in 512 and 576 bytes, with addresses in network order" {
	for size in 512 576; do
		run_decode "$(build_context little $size 477:3=4 188:4=5 416:24=0x123456 224:16=0x80fe 344:8=1 352:48=0x0153005e0002)" \
			qp --driver hns
		assert_equal "$(head -n 5 <<<"$output" | xargs)" "length $size driver hns qp_st SQD tst RC mtu 4096 dqpn 1193046"
		assert_contains "$output" 'dgid fe80:0000:0000:0000:0000:0000:0000:0001'
		assert_contains "$output" 'dmac 02:00:5e:00:53:01'
	done
	run_decode "$(print_zeros 512)" -j qp --driver hns
	assert_json '.[0].caveat' 'the ext. fields of a 512-byte dump may be uninitialised'
}

@test "the length determines the generation of an hns dump" {
	run_decode "$(build_context little 136 0:32=6 480:32=9)" -j qp --driver hns
	assert_json '.[0].context | [.qp_st, .rq_size]' '[6,512]'
	for dump in "$(build_context little 60 32:32=7 128:32=99)" "$(build_context little 64 8:5=7 192:24=99)"; do
		run_decode "$dump" -j cq --driver hns
		assert_json '.[0].context | [.cq_size, .cq_producer_idx]' '[128,99]'
	done
	for dump in "$(build_context little 36 64:32=758 96:64=0x100000002)" "$(build_context little 64 192:32=758 128:64=0x100000002)"; do
		run_decode "$dump" -j mr --driver HNS
		assert_json '.[0].context | [.lkey, .len]' '[758,4294967298]'
	done
	run_decode "$(build_context little 64 191:1=1 96:16=3 112:16=65535)" srq --driver hns --fields context.srq_type,context.srq_posted
	assert_output 'context.srq_type XRC context.srq_posted 4 '
}

@test "a wrong length or an unknown driver stays hex, and nothing is guessed" {
	run_decode "$(print_zeros 511)" -j qp --driver hns
	assert_stays_hex 'hns QP dumps have 136 or 512 or 576 bytes, and this has 511'
	run_decode "$(print_zeros 64)" -j cq
	assert_stays_hex 'the length fits hns, so try --driver hns'
	run_decode "$(print_zeros 1088)" -j qp
	assert_stays_hex 'the length fits the QP context of a bnxt_re'
	run_decode "$(print_zeros 512)" -j qp --driver mlx5
	assert_stays_hex 'do not start with an mlx5 segment'
}

@test "a mistyped driver, field or command line is bad usage" {
	run_decode 00 qp --driver mlx4
	assert_status 2
	assert_stderr 'takes hns or mlx5'
	run_decode 00 qp --fields context.remote_qp
	assert_status 2
	assert_stderr "did you mean 'remote_qpn'?"
	run_decode 00 qp one two
	assert_status 2
	run_decode 00 qp --interval 1
	assert_status 2
	run_decode 00 pd
	assert_status 2
}

@test "the published hns QP decodes to its known values" {
	need_samples
	run rdmatool -j decode qp --driver hns "$samples/hns-qp-6.1.hex"
	assert_json '.[0].context | [.qp_st, .sq_shift, .rq_shift, .rq_producer_idx, .rq_consumer_idx]' '[2,7,9,40191,39999]'
}

@test "the published hns SRQ decodes to its known values" {
	need_samples
	run rdmatool -j decode srq --driver hns "$samples/hns-srq.hex"
	assert_json '.[0].context | [.shift, .pd, .producer_idx, .consumer_idx]' '[9,3,25975,25464]'
}

@test "the published mlx5 CQ decodes to its known values, bare and in segments" {
	need_samples
	reply=$(tr -d ' \n' <"$samples/mlx5-query-cq-out.hex")
	for dump in "$reply" "$(mlx5_stream 5 "$(mlx5_resource 5 "$reply")")"; do
		run_decode "$dump" -j cq --driver mlx5
		assert_json '.[0].context | [.st, .log_cq_size, .uar_page, .cq_period, .cq_max_count]' '[9,10,128,8,128]'
	done
}
