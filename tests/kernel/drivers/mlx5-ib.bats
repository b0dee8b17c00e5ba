#!/usr/bin/env bats
# Linux's mlx5 driver on InfiniBand, with fake firmware.
# shellcheck disable=SC2154 # bats' run sets stderr
# bats file_tags=all-kernels

load common

setup_file() {
	load_driver mlx5-ib
	start_on mlx5_0 distinct alt-dlid=10 distinct type=uc remote=4661 distinct type=ud psn=300 \
		distinct type=xrc-send remote=4662 psn=400 distinct type=xrc-recv remote=4663 \
		distinct type=dci psn=600 distinct type=dct
}

setup() {
	read -r rc uc ud xrc_send xrc_recv dci _ < <(workload_ids app qp | xargs)
}

@test "every listing is rdma's, but for the listed differences" {
	listings_are_those_of_rdma
}

@test "Query QP gives what the owner gets, for RC, UC, UD, XRC, DCI and DCT" {
	local all='lqpn sq-psn path-mtu sq-sig-all sq-draining pkey-index' peer="rqpn rq-psn access $LID"
	replies_are_the_owners
	assert_attributes 1 "$all $peer $REQUESTER $RESPONDER $RECEIVES" path-mig-state \
		alt-{port,pkey-index,timeout,dlid,sl,src-path-bits,static-rate}
	assert_attributes 2 "$all $peer $RECEIVES"
	assert_attributes 3 "$all qkey $RECEIVES"
	assert_attributes 4 "$all $peer $REQUESTER $RESPONDER $RECEIVES"
	assert_attributes 5 "$all $peer $REQUESTER $RESPONDER $RECEIVES"
	assert_attributes 6 "$all $REQUESTER"
	assert_attributes 7 access min-rnr-timer path-mtu pkey-index
	assert_json 'sort_by(.handle) | map(.subtype // .type)' '["RC","UC","UD","XRC_INI","XRC_TGT","DCI","DCT"]'
}

@test "ps counts a process's DCI" {
	ps_counts 5
}

@test "doctor reports no problem, although the firmware once dropped packets" {
	doctor_finds
}

@test "metrics have the port's traffic, its errors and the DCI" {
	# The other is the kernel's own, for registering memory.
	metrics_count DRIVER 2
	assert_sample 'rdma_port_errors_total{device="mlx5_0",port="1",counter="out_of_buffer"} 3'
	assert_matches "$output" 'rdma_port_xmit_bytes_total\{device="mlx5_0",port="1"\} [1-9]'
}

@test "a capture replays the live output, raw dumps included" {
	replay_is_the_same '-r --decode res show '{qp,cq,mr} pkey
}

@test "a raw dump has the bytes that rdma gets" {
	local words
	for words in "qp link mlx5_0/1 lqpn $rc" "qp link mlx5_0/1 lqpn $dci" 'cq dev mlx5_0 cqn 1' 'mr dev mlx5_0 mrn 0'; do
		# shellcheck disable=SC2086 # several words
		run_rdmatool -jr res show $words
		assert_status 0
		assert_json '.[].data | length > 300' true
		# shellcheck disable=SC2086 # several words
		assert_json '.[].data' "$(guest rdma -jr res show $words </dev/null | jq -c '.[0].data')"
	done
}

@test "an RC QP's context decodes to what its owner set" {
	run_rdmatool -r --decode res show qp lqpn "$rc" --format csv --no-header --fields "$(echo context.{state,st,mtu,remote_qpn} \
		context.{next_send_psn,next_rcv_psn,retry_count,rnr_retry,min_rnr_nak,log_sra_max,log_rra_max,rre,rwe,rae} \
		context.{sq_size,rq_size} context.{primary,secondary}_address_path.{rlid,sl,ack_timeout} | tr ' ' ,)"
	assert_status 0
	assert_equal "$stderr" ''
	assert_output RTS,RC,512,4660,70500,70000,5,6,13,2,3,1,1,0,128,64,9,3,17,10,4,16
}

@test "every transport's context decodes, and agrees with the kernel's row" {
	run_rdmatool -dd -r --decode res show qp lqpn "$uc,$ud,$xrc_send,$xrc_recv,$dci" --format csv --no-header \
		--sort lqpn --fields type,context.st,context.state,context.remote_qpn,context.next_send_psn
	assert_status 0
	assert_equal "$stderr" ''
	assert_output "UC,UC,RTS,4661,70500
UD,UD,RTS,0,800
XRC_INI,XRC,RTS,4662,900
XRC_TGT,XRC,RTR,4663,0
DRIVER,DCI,RTS,0,1100"
}

@test "the contexts of CQs and MRs decode, and lead from a QP to its CQ" {
	run_rdmatool -jr --decode res show mr
	assert_equal "$stderr" ''
	assert_json '.[].context | [.len, .rw, .rr, .lw, .a, .mkey_7_0]' "[8192,1,1,1,0,$(($(workload_ids app mr) & 255))]"
	run_rdmatool -jr --decode res show qp lqpn "$rc"
	run_rdmatool -jr --decode res show cq context.index1 "$(jq '.[0].context.cqn_snd' <<<"$output")"
	assert_status 0
	assert_equal "$stderr" ''
	assert_json '.[] | [.pid, .cqe, .context.cq_size]' "[$(job_pid app),511,512]"
}

@test "a stuck QP is found by its context" {
	set_firmware stuck_qp "$rc"
	run_rdmatool -r res show qp pid "$(job_pid app)" context.unacked_packets 1- \
		--fields lqpn,context.unacked_packets,context.sq_outstanding
	set_firmware stuck_qp 0
	assert_status 0
	assert_output "lqpn $rc context.unacked_packets 16 context.sq_outstanding 4 "
}

@test "a QP that the firmware refuses is named, and the others print" {
	set_firmware failing_qp "$uc"
	run_rdmatool -r res show qp lqpn "$rc,$uc,$ud" --fields lqpn
	set_firmware failing_qp 0
	assert_status 3
	assert_output "$(printf 'lqpn %s \n' "$rc" "$ud")"
	assert_matches "$stderr" "mlx5_0: .*$uc"
}

@test "what rdma prints of a dump decodes offline, with no version where the firmware states none" {
	run --separate-stderr rdmatool -j decode qp < <(guest rdma -jr res show qp link mlx5_0/1 lqpn "$rc" </dev/null)
	assert_status 0
	assert_json '.[] | [.driver, .fw, .context.index1, .context.remote_qpn]' "[\"mlx5\",null,$rc,4660]"
}

@test "unsupported dumps are not requested from the firmware, so the kernel logs nothing" {
	start_workload idle dev name=mlx5_0 qp state=reset
	guest dmesg -C </dev/null
	run_rdmatool -r res show qp type ^RC --fields lqpn
	assert_status 0
	assert_output "$(printf 'lqpn %s \n' "$uc" "$ud" "$xrc_send" "$xrc_recv")"
	assert_stderr 'warning: mlx5_0: QP 1 has no raw dump'
	run_rdmatool -r res show qp lqpn 1
	assert_status 3
	assert_stderr 'mlx5_0: QP 1 has no raw dump'
	run_rdmatool -r res show qp pid "$(job_pid idle)"
	assert_status 3
	assert_stderr 'no raw dump can be tied to it'
	stop_job idle
	run guest dmesg </dev/null
	assert_status 0
	refute_contains "$output" mlx5
}
