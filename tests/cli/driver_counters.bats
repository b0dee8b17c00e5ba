#!/usr/bin/env bats
# What each driver's counters mean, on built captures that have the drivers' own names.
# shellcheck disable=SC2034,SC2154 # amend reads ADAPTER; run sets stderr

load helpers
load monitored

HOSTS=$ROOT/tests/data/hosts

# run_on_host HOST WORD...: runs a command that must succeed.
run_on_host() {
	run --separate-stderr rdmatool --from "$HOSTS/$1.capture" "${@:2}"
	assert_status 0
}

# assert_counters HOST 'FILTER...' NAME...: exactly these pass the filters.
assert_counters() {
	# shellcheck disable=SC2086 # the filters are words
	run_on_host "$1" -j counters $2
	assert_json 'map(.counter) | join(" ")' "${*:3}"
}

@test "each driver's bytes and packets are found, and only once" {
	local any='traffic rcv-bytes,xmit-bytes,rcv-packets,xmit-packets' seven=counters-of-seven-drivers
	assert_counters counters-bnxt_re "$any" {rx,tx}_{pkts,bytes}
	assert_counters counters-bnxt_re-7.3 "$any" {rx,tx}_{pkts,bytes}
	assert_counters counters-cxgb4 "$any" ip{4,6}{In,Out}Segs
	assert_counters counters-efa "$any" {tx,rx}_{bytes,pkts}
	assert_counters counters-erdma "$any" {tx,rx}_{packets,bytes}_cnt
	assert_counters counters-hns "$any" {rx,tx}_pkt
	assert_counters counters-irdma "$any" ip{4,6}{In,Out}{Octets,Pkts}
	assert_counters counters-mana "$any" {tx,rx}_bytes {tx,rx}_packets
	assert_counters counters-mlx5 "$any" rdma_{tx,rx}_{packets,bytes}
	assert_counters $seven "ionic_0 $any" {tx,rx}_rdma_ucast_{bytes,pkts}
	assert_counters $seven "erdma_0 $any" hw_{tx,rx}_bytes_cnt hw_{tx,rx}_packets_cnt
	assert_counters $seven "hfi1_0 $any" port_{rcv,xmit}_{data,packets}
}

@test "errors are known by the driver's table, whatever their names" {
	local seven=counters-of-seven-drivers
	assert_counters counters-bnxt_re 'error off counter res_*,rx_out_of_buffer,*retr*,*nak*'
	assert_counters counters-cxgb4 'error on' ip{4,6}RetransSegs
	assert_counters counters-efa 'error on counter ^*_err' no_completion_cmds rx_drops \
		{retrans_timeout,unresponsive_remote,impaired_remote_conn}_events
	assert_counters counters-irdma 'error on' ip{4,6}{InDiscards,InTruncatedPkts,OutNoRoutes} \
		tcp{RetransSegs,InOptErrors,InProtoErrors} rxVlanErrors
	assert_counters counters-mana 'error off' num_qps_congested current_rate {tx,rx}_bytes {tx,rx}_packets
	assert_counters counters-mlx5 'error on counter req_remote*,roce_*' \
		req_remote_{invalid_request,access_errors} roce_adp_retrans_to
	assert_counters $seven 'erdma_0 error off' hw_{tx,rx}_bytes_cnt hw_{tx,rx}_packets_cnt
	assert_counters $seven 'irdma0 error off' ip4{In,Out}Octets ip4{In,Out}Pkts
	assert_counters $seven 'hfi1_0 error off standard off' DmaWait SwLinkUp,32
}

@test "flushes are not errors" {
	assert_counters counters-mlx4 'error off' {rq,sq}_num_wrfe
	assert_counters counters-mlx5 'error on counter *flush*'
	assert_counters counters-of-seven-drivers 'ionic_0 error off' {tx,rx}_rdma_ucast_{bytes,pkts} req_rx_cqe_flush
}

@test "failed completions are an error only if some of them were not flushes" {
	amend_capture < <(emit_driver_counters 0 1 {resp_cqe_error,resp_cqe_flush_error,req_cqe_flush_error}=759 req_cqe_error=760)
	replay -j counters mlx5_0/1 standard off error on
	assert_json 'map(.counter)' '["req_cqe_error"]'
}

@test "one error among a million flushes is one error in every command" {
	local labels='device="mlx5_0",port="1"' earlier=$BATS_TEST_TMPDIR/earlier
	amend_capture < <(emit_driver_counters 0 1 {req,resp}_cqe{,_flush}_error=5)
	cp "$CAPTURE" "$earlier"
	amend_capture < <(emit_driver_counters 0 1 {resp_cqe_error,resp_cqe_flush_error,req_cqe_flush_error}=1000000 req_cqe_error=1000001)
	replay -j counters mlx5_0/1 counter '*_cqe_error' --fields counter,value,errors
	assert_json 'map([.value, .errors])' '[[1000000,0],[1000001,1]]'
	replay metrics
	assert_series "rdma_port_errors_total{$labels,counter=\"re" \
		"$(printf 'rdma_port_errors_total{%s,counter="%s_cqe_error"} %s\n' "$labels" resp 0 "$labels" req 1)"
	assert_contains "$output" "{$labels,meaning=\"completion-error\",counter=\"req_cqe_error\"} 1"$'\n'
	replay -j doctor mlx5_0/1 check error-counters
	assert_contains "$output" 'req_cqe_error 1 ('
	refute_contains "$output" resp_cqe_error
	run --separate-stderr rdmatool -j diff "$earlier" "$CAPTURE" kind counter
	assert_json 'map([.item, .before, .after])' '[["req_cqe_error",0,1]]'
	run --separate-stderr rdmatool -j compare "$earlier" "$CAPTURE" fact counter
	assert_output '[]'
}

@test "a saturated port_xmit_wait needs no reset, in both doctor and the metrics" {
	local directory=/sys/class/infiniband/mlx5_0/ports/1/counters
	amend_capture < <(
		printf 'fact folder %s\ntext %s\n' $directory port_xmit_wait/symbol_error/
		printf 'fact file %s\ntext %s\\n\n' $directory/port_xmit_wait 4294967295
	)
	replay -j counters mlx5_0/1 saturated on --fields counter,needs-reset
	assert_json 'map([.counter, ."needs-reset"])' '[["port_xmit_wait",false],["symbol_error",true]]'
	replay metrics
	assert_series rdma_port_needs_reset 'rdma_port_needs_reset{device="mlx5_0",port="1",counter="symbol_error"} 1'
	replay -j doctor mlx5_0/1 check saturated-counters
	assert_contains "$output" 'symbol_error at 65535'
	refute_contains "$output" port_xmit_wait
}

# sample_twice 'COUNTER=VALUE...' 'COUNTER=VALUE...': those of efa_0/1, as 'capture --query' records them.
# shellcheck disable=SC2086 # the counters are words
sample_twice() {
	amend_capture < <(
		emit_driver_counters 1 1 $1
		emit_driver_counters 1 1 $2 | sed '1s/$/ later/'
		printf 'fact sample-time\ntext 5000000000\nfact sample-time later\ntext 7000000000\n'
	)
	replay -j doctor efa_0/1 check error-counters --fields code,evidence
}

@test "doctor finds the errors that rise between the two samples of a capture" {
	sample_twice 'rx_drops=2088 tx_err=7' 'rx_drops=2140 tx_err=7'
	assert_json '.[] | "\(.code): \(.evidence)"' 'errors-rising: rx_drops is rising, +52 (now 2140): packets were dropped
errors-constant: old counts that are not rising: tx_err 7 (the driver counted errors)'
	sample_twice 'rx_drops=0' 'rx_drops=0'
	assert_json 'map(.code)' '["no-errors"]'
}

@test "a counter that the second sample lacks is not reported as constant" {
	sample_twice 'rx_drops=9 tx_err=0' 'tx_err=0'
	assert_json 'map(.evidence)' '["1 of its error counters could not be read"]'
}

@test "congestion is distinguished from errors" {
	assert_counters counters-bnxt_re 'congestion on error off' {tx,rx}_cnp_pkts rx_ecn_marked_pkts
	assert_counters counters-efa 'congestion on error off' retrans_{bytes,pkts}
	assert_counters counters-hns 'congestion on error off' {rx,tx}_cnp_pkt ecn_doorbell
	assert_counters counters-irdma 'congestion on error off' cnp{Handled,Ignored,Sent} RxECNMrkd
	assert_counters counters-mlx5 'congestion on error off' rp_cnp_{ignored,handled} np_{ecn_marked_roce_packets,cnp_sent} \
		roce_adp_retrans roce_slow_restart{,_cnps,_trans} cc_{rx_ce,rx_cnp,tx_cnp}_pkts
}

@test "a gauge has a gauge metric, and none that ends in _total" {
	assert_counters counters-of-seven-drivers 'gauge on' current_rate {active,watermark}_qps db_fifo_register
	run_on_host counters-bnxt_re metrics
	assert_series '# TYPE rdma_active_qps' '# TYPE rdma_active_qps gauge'
	assert_series 'rdma_active_qps' 'rdma_active_qps{device="bnxt_re0",port="1"} 7'
	assert_series '# TYPE rdma_rx_bytes' '# TYPE rdma_rx_bytes_total counter'
}

@test "an unidentified driver still has its traffic, errors and gauges, without a warning" {
	amend_capture < <(emit_driver_counters 1 1 {rx_pkt,sq_num_to,novel_err,novel_flush_err,novel_bytes,watermark_qps}=1)
	replay counters efa_0/1 --format csv --no-header --fields counter,traffic,error,gauge
	assert_equal "$stderr" ''
	assert_output 'rx_pkt,rcv-packets,off,off
sq_num_to,,on,off
novel_err,,on,off
novel_flush_err,,off,off
novel_bytes,,off,off
watermark_qps,,off,on'
}

@test "where the standard counters are N/A, the traffic is the driver's" {
	run_on_host standard-counters-na metrics
	assert_series rdma_port_rcv_bytes_total 'rdma_port_rcv_bytes_total{device="i40iw0",port="1"} 7000'
	assert_series rdma_port_xmit_bytes_total 'rdma_port_xmit_bytes_total{device="i40iw0",port="1"} 3000'
}

@test "a switchdev device's traffic and errors are counted once" {
	assert_counters switchdev '' port_rcv_data link_downed
	run_on_host switchdev metrics
	assert_series rdma_port_rcv_bytes_total 'rdma_port_rcv_bytes_total{device="mlx5_0",port="1"} 4000'
	assert_series rdma_port_errors_total 'rdma_port_errors_total{device="mlx5_0",port="1",counter="link_downed"} 1'
}

@test "a representor's port preserves the counters of its own function" {
	ADAPTER=$HOSTS/switchdev.capture
	amend_capture < <(emit_driver_counters 0 3 vport_out_of_buffer=5 vport_req_cqe_flush_error=9)
	replay -j counters mlx5_0/3 --fields counter,error
	assert_json 'map([.counter, .error])' '[["vport_out_of_buffer",true],["vport_req_cqe_flush_error",false]]'
}

@test "a device's own counters are not read from another network namespace" {
	ADAPTER=$HOSTS/device-counters.capture
	amend_capture <<<$'fact first-netns\ntext no'
	replay -j counters
	assert_status 0
	assert_equal "$stderr" ''
	assert_json 'map(.counter)' '["tx_bytes"]'
}

# OLD-NAME NAME-IN-LINUX-7.3 MEANING
list_bnxt_re_renames() {
	cat <<-END
		to_retransmits local_ack_timeout_err retransmit
		seq_err_naks_rcvd packet_seq_err out-of-sequence
		rnr_naks_rcvd rnr_nak_retry_err peer-not-ready
		missing_resp implied_nak_seq_err timeout
		remote_invalid_req_err req_remote_invalid_request invalid-request
		remote_access_err req_remote_access_errors access-error
		dup_req duplicate_request duplicate
		res_length_mismatch resp_local_length_error invalid-request
		oos_drop_count out_of_sequence out-of-sequence
		rx_out_of_buffer out_of_buffer no-receive-buffer
		tx_cnp_pkts np_cnp_pkts cnp-sent
		rx_cnp_pkts rp_cnp_handled cnp-received
		rx_ecn_marked_pkts np_ecn_marked_roce_packets ecn-marked
	END
}

@test "bnxt_re's renamed counters have the same kind under both names" {
	local old_name new_name meaning old_rows fields=counter,meaning,unit,error,congestion,gauge,traffic
	run_on_host counters-bnxt_re counters --format csv --fields $fields
	old_rows=$output
	run_on_host counters-bnxt_re-7.3 counters --format csv --fields $fields
	while read -r old_name new_name meaning; do
		assert_matches "$output" $'\n'"$new_name,$meaning,"
		assert_equal "$(sed -n "s/^$new_name,//p" <<<"$output")" "$(sed -n "s/^$old_name,//p" <<<"$old_rows")"
	done < <(list_bnxt_re_renames)
}

@test "bnxt_re's sums of error counters are errors" {
	assert_counters counters-bnxt_re-7.3 'counter *cqe* meaning completion-error error on' {req,resp}_cqe_error
	assert_counters counters-bnxt_re-7.3 'counter resp_* meaning access-error error on' resp_remote_access_errors
}

@test "bnxt_re's renamed counters are in the same metric families under both names" {
	local old_name new_name meaning old_page old_series
	run_on_host counters-bnxt_re metrics
	old_page=$output
	run_on_host counters-bnxt_re-7.3 metrics
	while read -r old_name new_name meaning; do
		old_series=$(grep -F "counter=\"$old_name\"" <<<"$old_page" | cut -d ' ' -f 1)
		assert_matches "$old_series" "meaning=\"$meaning\""
		assert_equal "$(grep -F "counter=\"$new_name\"" <<<"$output" | cut -d ' ' -f 1)" \
			"${old_series//\"$old_name\"/\"$new_name\"}"
	done < <(list_bnxt_re_renames)
}

@test "doctor describes bnxt_re's renamed error counters, and leaves out those of congestion" {
	local old_name new_name meaning old_evidence description
	run_on_host counters-bnxt_re doctor check error-counters
	old_evidence=$output
	run_on_host counters-bnxt_re-7.3 doctor check error-counters
	while read -r old_name new_name meaning; do
		description=$(grep -oP " $old_name 7 \K\([^)]*\)" <<<"$old_evidence" || true)
		[[ $description || $meaning == @(cnp|ecn)-* ]] || fail "doctor does not report $old_name"
		assert_equal "$(grep -oP " $new_name 5 \K\([^)]*\)" <<<"$output")" "$description"
	done < <(list_bnxt_re_renames)
}

@test "bnxt_re's constraint counters are not P_Key violations, and do not saturate" {
	local directory=/sys/class/infiniband/bnxt_re0/ports/1/counters
	ADAPTER=$HOSTS/counters-bnxt_re-7.3.capture
	amend_capture < <(
		printf 'fact folder %s\ntext %s\n' $directory port_rcv_constraint_errors/port_xmit_constraint_errors/
		printf 'fact file %s\ntext 255\\n\n' $directory/port_{rcv,xmit}_constraint_errors
	)
	replay -j counters standard on --fields meaning,value,saturated
	assert_json 'map([.meaning, .value, .saturated // false])' '[["discard",255,false],["error",255,false]]'
}
