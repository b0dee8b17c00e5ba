#!/usr/bin/env bats
# Query QP on built captures: what soft-RoCE cannot show, or not at will. The data is little-endian.
# shellcheck disable=SC2154 # bats' run sets stderr

load helpers

RC='PORT_INDEX=1 RES_PDN=3 RES_PID=100 RES_TYPE=2 RES_STATE=3'

le32() {
	printf '%02x%02x%02x%02x' $(($1 & 255)) $(($1 >> 8 & 255)) $(($1 >> 16 & 255)) $(($1 >> 24))
}

# emit_reply HANDLE RQPN PSN [ERRNO]: of an RC QP in RTS on InfiniBand, as mlx5 would give it.
emit_reply() {
	printf 'hex %s%s' "$(le32 "$1")" "$(le32 "${4:-0}")"
	printf '%040d 0d00 0000 00 00 00 03 00 00 00 01 %s' 0 "${ALT_PATH:-$(printf %064d 0)}"
	printf '%s' "$(le32 0)$(le32 512)$(le32 0)$(le32 1)$(le32 0)$(le32 0)"
	printf '%s' "$(le32 "$3")$(le32 "$3")$(le32 "$2")$(le32 6)"
	printf '0100 0400 03 03 05 02 00 10 08 0c 01 0e 07 06 %s 13 00 0000000000\n' "${ALT_PORT:-00}"
}

# emit_row LQPN RQPN PSN [ATTRIBUTE]...
emit_row() {
	echo "rows RES_QP 1 $RC RES_LQPN=$1 RES_RQPN=$2 RES_RQ_PSN=$3 RES_SQ_PSN=$3 ${*:4}"
}

# build_capture BEFORE AFTER REPLIES [STATEMENT]...: process 100 has one context on mlx5_0.
build_capture() {
	CAPTURE=$BATS_TEST_TMPDIR/capture
	printf '%s\n' "$(cat "$ROOT/tests/data/adapter.txt")" \
		'fact nldev 15 1=0 69=x75766572627300' 'msg CHARDEV_NAME=uverbs0 CHARDEV=59328 UVERBS_DRIVER_ID=1' \
		'fact nldev 15 1=3 69=x75766572627300' 'error 95' \
		'fact uverbs-holders' 'text open 100 3 0 59328\n' \
		'fact uverbs-openings 0' 'text 100:3\n' \
		'fact table qp 3 before-query' \
		'fact table qp 0 before-query' "$1" \
		'fact table qp 0 after-query' "$2" \
		'fact query-qp 0 100 3' "${@:3}" | mkcapture >"$CAPTURE"
}

run_query() {
	run --separate-stderr rdmatool --from "$CAPTURE" res query qp "$@"
}

@test "a QP is one block of text, without what mlx5 does not report" {
	build_capture "$(emit_row 17 40 5)" "$(emit_row 17 40 5)" "$(emit_reply 2 40 5)"
	run_query
	assert_status 0
	assert_equal "${output// $'\n'/$'\n'}" "link mlx5_0/1 lqpn 17 rqpn 40 type RC state RTS cm-idn 0 pid 100 process 100 process-name trainer handle 2
    sq-psn 5 rq-psn 5 path-mtu 4096 sq-sig-all off
    pkey-index 1 access REMOTE_WRITE,REMOTE_READ
    dlid 13 sl 3 max-rd-atomic 16 max-dest-rd-atomic 8
    timeout 14 (67.108864 ms) retry-cnt 7 rnr-retry 6 min-rnr-timer 12 (0.64 ms)
    max-recv-wr 512 max-recv-sge 1 "
}

# The kernel allows an alternate path only on InfiniBand.
@test "an alternate path is shown once it is set" {
	local ALT_PORT=02 ALT_PATH='fe800000000000000200000000a1b2c9 78030000 1500 0000 05 2c 48 06 01 10 01 02'
	build_capture "$(emit_row 17 40 5)" "$(emit_row 17 40 5)" "$(emit_reply 2 40 5)"
	run_query -d
	assert_contains "$output" 'alt-port 2 alt-pkey-index 4 alt-timeout 19 alt-dlid 21 alt-sl 6 alt-src-path-bits 1 alt-static-rate 16 path-mig-state ARMED'
	assert_contains "$output" 'alt-dgid fe80:0000:0000:0000:0200:0000:00a1:b2c9 alt-sgid-index 5 alt-traffic-class 72 alt-hop-limit 44 alt-flow-label 888'
}

@test "QPs with one remote QPN are distinguished by their PSN ranges" {
	build_capture "$(emit_row 17 40 16777000; emit_row 18 40 9000)" "$(emit_row 17 40 300; emit_row 18 40 9900)" \
		"$(emit_reply 2 40 9500; emit_reply 3 40 100)"
	run_query -j
	assert_status 0
	assert_json 'map([.lqpn, .handle])' '[[17,3],[18,2]]'
}

@test "QPs whose PSN ranges overlap get no lqpn" {
	build_capture "$(emit_row 17 40 10; emit_row 18 40 20)" "$(emit_row 17 40 90; emit_row 18 40 99)" "$(emit_reply 2 40 30; emit_reply 3 40 80)"
	run_query -j
	assert_status 0
	assert_json 'map([.lqpn, ."cm-idn", .pid, .handle])' '[[null,null,100,2],[null,null,100,3]]'
	assert_stderr '2 replies cannot be tied to exactly one lqpn'
	run_query cm-idn 0
	assert_status 3
	assert_stderr 'cannot distinguish 1 QP of process 100 (lqpn 17) from others'
}

@test "a QP number that was reused meanwhile is not given to a reply" {
	build_capture "$(emit_row 17 40 5)" "$(emit_row 17 40 5 RES_PDN=4)" "$(emit_reply 2 40 5)"
	run_query -j
	assert_json 'map([.lqpn, .handle])' '[[null,2]]'
}

@test "a QP or a process that went away meanwhile is not missed" {
	build_capture "$(emit_row 17 40 5; emit_row 18 41 5)" "$(emit_row 17 40 5)" "$(emit_reply 2 40 5; emit_reply 3 0 0 2)"
	run_query -j
	assert_status 0
	assert_json 'map(.lqpn)' '[17]'
	build_capture "$(emit_row 17 40 5)" '' 'error 3'
	run_query -j
	assert_status 0
	assert_output '[]'
}

@test "a living QP without a reply is named" {
	build_capture "$(emit_row 17 40 5; emit_row 18 41 5)" "$(emit_row 17 40 5; emit_row 18 41 5)" "$(emit_reply 2 40 5; emit_reply 3 0 0 22)"
	run_query -j
	assert_status 3
	assert_json 'map(.lqpn)' '[17]'
	assert_stderr 'mlx5_0: cannot query 1 QP of process 100 (lqpn 18)'
}

@test "a driver's failure is reported, and the other QPs print" {
	build_capture "$(emit_row 17 40 5)" "$(emit_row 17 40 5)" "$(emit_reply 2 40 5; emit_reply 3 0 0 5)"
	run_query -j
	assert_status 3
	assert_json 'map(.lqpn)' '[17]'
	assert_stderr 'the driver fails for 1 of 2: Input/output error'
}

@test "a full list of handles may be cut, and one short of it is whole" {
	local gone
	gone=$(yes "$(emit_reply 3 0 0 2)" | head -n 16381)
	build_capture "$(emit_row 17 40 5)" "$(emit_row 17 40 5)" "$(emit_reply 2 40 5)" "$gone"
	run_query -j
	assert_status 0
	build_capture "$(emit_row 17 40 5)" "$(emit_row 17 40 5)" "$(emit_reply 2 40 5; emit_reply 4 0 0 2)" "$gone"
	run_query -j
	assert_status 3
	assert_json 'map(.lqpn)' '[17]'
	assert_stderr 'only the newest 16383 handles'
}

@test "a shared descriptor is duplicated from another holder when the first is gone" {
	build_capture "$(emit_row 17 40 5)" "$(emit_row 17 40 5)" "$(emit_reply 2 40 5)" \
		'fact uverbs-openings 0' 'text 99:3 100:3\n' 'fact query-qp 0 99 3' 'error 3'
	run_query -j
	assert_status 0
	assert_json 'map([.lqpn, .pid])' '[[17,100]]'
}

@test "damaged facts are refused" {
	local text
	build_capture "$(emit_row 17 40 5)" "$(emit_row 17 40 5)" 'hex 0102'
	run_query
	assert_status 1
	assert_stderr 'ends in the middle of a reply'
	for text in '100:3' '100\n' '100:3 \n' '\n' '1:2:3\n' '100:99999999999\n'; do
		build_capture "$(emit_row 17 40 5)" '' '' 'fact uverbs-openings 0' "text $text"
		run_query
		assert_status 1
		assert_stderr 'a line is malformed'
	done
}

@test "a capture that was made without --query is reported as such" {
	CAPTURE=$BATS_TEST_TMPDIR/capture
	mkcapture <"$ROOT/tests/data/adapter.txt" >"$CAPTURE"
	run_query mlx5_0
	assert_status 1
	assert_stderr 'rdmatool capture --query FILE'
}

@test "--devx reports a capture without DEVX QPs, a damaged fact, and an owner that was left out" {
	build_capture '' '' ''
	run --separate-stderr rdmatool --from "$CAPTURE" res show qp --devx link mlx5_0
	assert_status 3
	assert_stderr "DEVX QPs were not captured; make the capture with 'rdmatool capture --query FILE'"

	build_capture '' '' 'fact devx-qps 0 0' "hex $(le32 100)$(le32 16)$(le32 7)$(le32 0)$(le32 0)$(le32 0)"
	run --separate-stderr rdmatool --from "$CAPTURE" res query qp
	assert_status 3
	assert_stderr 'mlx5_0: left out the DEVX QPs of process 100, which has 7 DEVX objects: it is creating'

	build_capture '' '' 'fact devx-qps 0 0' "hex $(le32 100)$(le32 0)$(le32 7)$(le32 0)$(le32 -1)$(le32 0)"
	run --separate-stderr rdmatool --from "$CAPTURE" res show qp --devx
	assert_status 1
	assert_stderr "the fact 'devx-qps 0 0' ends in the middle of a record"
	run --separate-stderr rdmatool --from "$CAPTURE" capture --redact "$CAPTURE.redacted"
	assert_status 1
	assert_stderr 'it ends in the middle of a record'
}
