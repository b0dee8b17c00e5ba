#!/usr/bin/env bats
# What Query QP shows on each driver, on built captures. Every byte of a reply is set, as in one that
# 1.0 saved from a kernel that does not clear memory. The data is little-endian.
# shellcheck disable=SC2154 # bats' run sets stderr

load helpers

declare -gA IDS=([mlx5]=1 [mlx4]=2 [cxgb4]=4 [bnxt_re]=6 [irdma]=9 [vmw_pvrdma]=10 [qedr]=11 [hns]=12
	[rxe]=14 [hfi1]=15 [efa]=17 [siw]=18 [erdma]=19 [ionic]=21 [mthca]=5 [ocrdma]=7 [usnic]=13 [unknown]=60)
RC=2 UD=4 RAW=8 XRC_TGT=10 DRIVER=255

GRH='dgid sgid-index traffic-class hop-limit flow-label'
DEPTHS='max-rd-atomic max-dest-rd-atomic'
RETRIES='timeout timeout-ms retry-cnt rnr-retry min-rnr-timer min-rnr-timer-ms'
ALT='alt-port alt-pkey-index alt-timeout'
RECV='max-recv-wr max-recv-sge'
CAPS="$RECV max-send-wr max-send-sge max-inline-data"
PSNS='rqpn sq-psn rq-psn'

# emit_reply [HANDLE], with these variables in hex: ERRNO, STATE, RQPN, PSN, LID and MARKS. NO_PATH
# clears its paths, as mlx5 does for a DCI.
emit_reply() {
	local path="fe800000000000000200000000a1b2c9 78030000 ${LID:-00}00 0000 05 2c 48 06 01 10 01 01"
	[[ ! ${NO_PATH-} ]] || path=$(printf %064d 0)
	echo "hex 0${1:-2}000000 ${ERRNO:-00}000000 $path $path 07000000 07000000 01000000 01000000 10000000" \
		"11110000 ${PSN:-05}000000 ${PSN:-05}000000 ${RQPN:-28}000000 06000000 0100 0400" \
		"${STATE:-03} 03 05 02 01 10 08 0c 01 0e 07 06 01 13 01 ${MARKS:-00}00000000"
}

# emit_row TYPE [LQPN]: the netlink row that goes with that reply.
emit_row() {
	local connection='' owner='RES_PDN=3 RES_PID=100'
	[[ $1 != "$RC" ]] || connection="RES_RQPN=0x${RQPN:-28} RES_RQ_PSN=0x${PSN:-05}"
	[[ $1 != "$XRC_TGT" ]] || owner=RES_KERN_NAME=ib_uverbs
	echo "rows RES_QP 1 PORT_INDEX=1 RES_LQPN=${2:-17} $owner $connection RES_SQ_PSN=0x${PSN:-05}" \
		"RES_TYPE=$1 RES_STATE=${STATE:-03}"
}

# run_query DRIVER PROTOCOL ROWS REPLIES [WORD]...: process 100 has one context, and the SRQs in $SRQS.
run_query() {
	printf '%s\n' "$(cat "$ROOT/tests/data/adapter.txt")" \
		'fact devices' "msg DEV_INDEX=0 DEV_NAME=hca0 PORT_INDEX=1 DEV_NODE_TYPE=1 DEV_PROTOCOL=$2" \
		'fact nldev 15 1=0 69=x75766572627300' "msg CHARDEV_NAME=uverbs0 CHARDEV=59328 UVERBS_DRIVER_ID=${IDS[$1]}" \
		'fact uverbs-holders' 'text open 100 3 0 59328\n' 'fact uverbs-openings 0' 'text 100:3\n' \
		'fact table srq 0' "${SRQS-}" \
		'fact table qp 0 before-query' "$3" 'fact table qp 0 after-query' "$3" \
		"${4:+fact query-qp 0 100 3}" "$4" | mkcapture >"$BATS_TEST_TMPDIR/capture"
	run --separate-stderr rdmatool -j --from "$BATS_TEST_TMPDIR/capture" res query qp "${@:5}"
}

# assert_attributes FIELDS: the first QP has exactly these, apart from those that identify it.
assert_attributes() {
	assert_status 0
	assert_equal "$stderr" ''
	assert_equal "$(jq -r '.[0] | keys[]' <<<"$output" | sort |
		grep -vxE 'ifindex|ifname|port|lqpn|type|state|cm-idn|pid|process|process-name|handle' | xargs)" \
		"$(xargs -n 1 <<<"$1" | sort | xargs)"
}

# assert_query_shows DRIVER PROTOCOL TYPE FIELDS
assert_query_shows() {
	run_query "$1" "$2" "$(emit_row "$3")" "$(emit_reply)"
	assert_attributes "$4"
	assert_json 'map([.lqpn, .port])' '[[17,1]]'
}

IB_PATHS="$GRH dlid sl $ALT alt-dlid alt-sl path-mig-state alt-${GRH// / alt-}"
ROCE_PATHS="$GRH $ALT path-mig-state alt-${GRH// / alt-}"
COMMON="$PSNS path-mtu access $DEPTHS"

@test "mlx5 has no send limits, no LID or service level on RoCE, and little for raw packets" {
	LID=0d assert_query_shows mlx5 ib $RC "$COMMON sq-sig-all pkey-index $IB_PATHS $RETRIES $RECV"
	assert_query_shows mlx5 roce $RC "$COMMON sq-sig-all pkey-index $ROCE_PATHS $RETRIES $RECV"
	RQPN=00 assert_query_shows mlx5 roce $RAW "sq-sig-all $RECV"
}

@test "a DCI has what a sender has" {
	NO_PATH=1 assert_query_shows mlx5 ib $DRIVER 'sq-psn path-mtu sq-sig-all pkey-index max-rd-atomic timeout timeout-ms retry-cnt rnr-retry'
}

@test "a DCT is shown without a number, also as its process's only QP" {
	local SRQS='rows RES_SRQ 1 RES_SRQN=1 RES_PDN=3 RES_PID=100'
	run_query mlx5 ib '' "$(STATE=02 MARKS=01 emit_reply)"
	assert_attributes 'path-mtu pkey-index access min-rnr-timer min-rnr-timer-ms'
	run_query mlx5 ib "$(STATE=02 emit_row $DRIVER)" "$(STATE=02 MARKS=01 emit_reply 2; STATE=02 NO_PATH=1 emit_reply 3)" \
		--fields lqpn,type,subtype,handle
	assert_json 'map([.lqpn, .type, .subtype, .handle])' '[[17,"DRIVER",null,3],[null,"DRIVER","DCT",2]]'
}

@test "a DCT whose query fails means status 3" {
	run_query mlx5 ib "$(emit_row $RC)" "$(emit_reply 2; ERRNO=16 MARKS=02 emit_reply 3)"
	assert_status 3
	assert_json 'map(.lqpn)' '[17]'
	assert_stderr 'a DCT cannot be queried before it is in RTR'
}

@test "a capture of 1.0 is not blamed for the DCTs that it lacks" {
	local SRQS='rows RES_SRQ 1 RES_SRQN=1 RES_PDN=3 RES_PID=100'
	run_query mlx5 ib '' ''
	assert_status 0
	assert_equal "$output$stderr" '[]'
	run_query mlx5 ib "$(emit_row $RC)" "$(emit_reply 2; ERRNO=16 emit_reply 3)"
	assert_status 0
	assert_equal "$stderr" ''
}

@test "an RSS QP is named as the one whose query fails" {
	run_query mlx5 roce "$(emit_row $RC)" "$(emit_reply 2; ERRNO=26 emit_reply 3)"
	assert_status 3
	assert_stderr 'an RSS QP cannot be queried'
}

@test "an XRC target gets its number and its holder, beside a QP with the same PSNs" {
	run_query mlx5 ib "$(emit_row $RC 17; emit_row $XRC_TGT 18)" "$(emit_reply 2; RQPN=29 emit_reply 3)" pid 100
	assert_status 0
	assert_json 'map([.lqpn, .rqpn, .pid, .handle])' '[[17,40,100,2],[18,41,100,3]]'
}

@test "an XRC target is distinguished from a DCI by its path" {
	local STATE=02
	run_query mlx5 ib "$(emit_row $DRIVER 17; emit_row $XRC_TGT 18)" "$(emit_reply 2; NO_PATH=1 emit_reply 3)"
	assert_status 0
	assert_json 'map([.lqpn, .handle])' '[[17,3],[18,2]]'
}

@test "mlx4 has nearly nothing in RESET, and no path until it is connected" {
	LID=0d assert_query_shows mlx4 ib $RC "$COMMON sq-sig-all pkey-index $IB_PATHS $RETRIES $RECV"
	RQPN=00 assert_query_shows mlx4 ib $RC "$COMMON sq-sig-all pkey-index $RETRIES $RECV"
	STATE=00 assert_query_shows mlx4 ib $RC "sq-sig-all $RECV"
}

@test "efa has a Q_Key, a send PSN and limits, and for SRD the RNR retries" {
	assert_query_shows efa unspecified $UD "sq-psn qkey $CAPS"
	assert_query_shows efa unspecified $DRIVER "sq-psn qkey rnr-retry $CAPS"
	MARKS=01 assert_query_shows efa unspecified $DRIVER "sq-psn qkey $CAPS"
}

@test "bnxt_re has no P_Key index, flow label or alternate path" {
	assert_query_shows bnxt_re roce $RC "$COMMON ${GRH% flow-label} $RETRIES $CAPS"
}

@test "irdma has no timeout, path or P_Key index" {
	assert_query_shows irdma roce $RC "$COMMON retry-cnt rnr-retry $CAPS"
	assert_query_shows irdma iw $RC "access $CAPS"
	run --separate-stderr rdmatool -j --from "$ROOT/tests/data/hosts/irdma-query.capture" res query qp
	assert_attributes "$COMMON retry-cnt rnr-retry $CAPS"
	assert_json 'map([.lqpn, .rqpn, ."retry-cnt"])' '[[4,9,7]]'
}

@test "hns has only its limits in RESET" {
	assert_query_shows hns roce $RC "$COMMON sq-sig-all $GRH sl $RETRIES $CAPS"
	STATE=00 assert_query_shows hns roce $RC "sq-sig-all $CAPS"
}

@test "erdma has no timeouts, and on iWARP no PSNs or path" {
	assert_query_shows erdma roce $RC "$COMMON pkey-index $GRH sl $CAPS"
	assert_query_shows erdma iw $RC "path-mtu access $DEPTHS $CAPS"
}

@test "ionic has no path, and a UD QP's Q_Key is not mistaken for a remote QPN" {
	assert_query_shows ionic roce $RC "$COMMON sq-sig-all pkey-index $RETRIES $CAPS"
	assert_query_shows ionic roce $UD "sq-psn path-mtu sq-sig-all pkey-index qkey $CAPS"
}

@test "cxgb4 has only its limits" {
	assert_query_shows cxgb4 iw $RC "sq-sig-all $CAPS"
}

@test "qedr has a path and timeouts only on RoCE" {
	assert_query_shows qedr roce $RC "$COMMON pkey-index $GRH $RETRIES $CAPS"
	assert_query_shows qedr iw $RC "access $DEPTHS $CAPS"
}

@test "mthca fills all attributes, but in RESET only its limits" {
	LID=0d assert_query_shows mthca ib $RC "$COMMON sq-sig-all pkey-index $IB_PATHS $RETRIES $CAPS"
	RQPN=00 assert_query_shows mthca ib $RC "$COMMON sq-sig-all pkey-index $RETRIES $CAPS"
	STATE=00 assert_query_shows mthca ib $RC "sq-sig-all $CAPS"
}

@test "ocrdma's incorrect MTU, access flags, read depths and RNR timer are absent" {
	local filled="$PSNS pkey-index $GRH sl timeout timeout-ms retry-cnt rnr-retry"
	assert_query_shows ocrdma roce $RC "$filled $CAPS"
	SRQS='rows RES_SRQ 1 RES_SRQN=1 RES_PDN=3 RES_PID=100 RES_QP{ RES_QP_ENTRY{ RES_LQPN=17 } }' \
		assert_query_shows ocrdma roce $RC "$filled ${CAPS#"$RECV"}"
}

@test "usnic fills only the state" {
	assert_query_shows usnic usnic $UD ''
	assert_json 'map(.state)' '["RTS"]'
}

@test "hfi1 has everything" {
	LID=0d assert_query_shows hfi1 opa $RC "$COMMON sq-sig-all pkey-index $IB_PATHS $RETRIES $CAPS"
}

@test "siw's stale PSNs and remote QPN are not shown, and do not prevent matching a QP to its number" {
	run_query siw iw "$(RQPN=63 PSN=77 emit_row $RC)" "$(emit_reply)"
	assert_attributes "path-mtu access $DEPTHS $CAPS"
	assert_json 'map(.lqpn)' '[17]'
}

@test "rxe has no receive limits for a QP on an SRQ" {
	assert_query_shows rxe roce $RC "$COMMON sq-sig-all pkey-index $ROCE_PATHS $RETRIES $CAPS"
	SRQS='rows RES_SRQ 1 RES_SRQN=1 RES_PDN=3 RES_PID=100 RES_QP{ RES_QP_ENTRY{ RES_LQPN=17 } }' \
		assert_query_shows rxe roce $RC "$COMMON sq-sig-all pkey-index $ROCE_PATHS $RETRIES ${CAPS#"$RECV"}"
}

@test "vmw_pvrdma has what QEMU does not garble, and only the state in RESET" {
	assert_query_shows vmw_pvrdma roce $RC "$PSNS path-mtu"
	STATE=00 assert_query_shows vmw_pvrdma roce $RC ''
}

@test "qp-mtu is skipped where the path MTU or its limit is unknown" {
	for driver in vmw_pvrdma unknown; do
		run_query $driver roce "$(emit_row $RC)" "$(emit_reply)"
		run --separate-stderr rdmatool -j --from "$BATS_TEST_TMPDIR/capture" doctor check qp-mtu --fields severity,code
		assert_json 'map([.severity, .code])' '[["skipped","qps-mtu-unreadable"]]'
	done
}

@test "a driver without a table is trusted for the state alone" {
	assert_query_shows unknown roce $RC ''
	assert_json 'map(.state)' '["RTS"]'
}

@test "mana is named as a driver without Query QP" {
	run --separate-stderr rdmatool --from "$ROOT/tests/data/hosts/mana.capture" res query qp
	assert_status 1
	assert_stderr 'the mana driver has no Query QP'
}
