#!/usr/bin/env bats
# Counters from a built capture, and --interval where it needs no kernel.

load helpers
load monitored

PORT=/sys/class/infiniband/mlx5_0/ports/1

@test "sysfs and netlink make one listing, with data in bytes and nothing unreadable as 0" {
	replay counters --format csv --fields +raw,source
	assert_status 0
	assert_equal "$stderr" ''
	assert_output 'link,counter,value,unit,saturated,raw,source
mlx5_0/1,VL15_dropped,255,packets,off,255,sysfs
mlx5_0/1,link_downed,,events,,,sysfs
mlx5_0/1,port_rcv_data,4000,bytes,off,1000,sysfs
mlx5_0/1,port_xmit_data,2000,bytes,off,500,sysfs
mlx5_0/1,port_xmit_wait,,ticks,,,sysfs
mlx5_0/1,symbol_error,65535,events,on,65535,sysfs
mlx5_0/1,out_of_buffer,7,events,off,7,netlink
mlx5_0/1,rx_write_requests,9007199254740993,events,off,9007199254740993,netlink
mlx5_0/2,port_rcv_data,0,bytes,off,0,sysfs
mlx5_0/2,out_of_buffer,0,events,off,0,netlink
efa_0/1,tx_bytes,300,bytes,off,300,netlink
efa_0/1,rx_bytes,700,bytes,off,700,netlink
efa_0/-,submitted_cmds,12,events,off,12,sysfs'
}

@test "a device, a port, or a device's own counters can be chosen" {
	replay -j counters efa_0
	assert_json 'map(.counter)' '["tx_bytes","rx_bytes","submitted_cmds"]'
	replay -j counters efa_0/1
	assert_json 'map(.counter)' '["tx_bytes","rx_bytes"]'
	replay -j counters efa_0/-
	assert_json 'map(.counter)' '["submitted_cmds"]'
	replay counters mlx5_0/3
	assert_refused 1 'has no port 3'
}

@test "each standard counter saturates at its own width, and not one below" {
	local widths=(local_link_integrity_errors=4 excessive_buffer_overrun_errors=4
		{link_error_recovery,link_downed,port_{xmit,rcv}_constraint_errors}'=8'
		{symbol_error,port_rcv_{,remote_physical_,switch_relay_}errors,port_xmit_discards,VL15_dropped}'=16'
		{port_xmit_wait,port_{xmit,rcv}_{data,packets}}'=32') short counter
	for short in 1 2; do
		amend_capture < <(
			echo "fact folder $PORT/counters"
			printf 'text %s/\n' "${widths[@]%=*}"
			for counter in "${widths[@]}"; do
				printf 'fact file %s\ntext %s\n' "$PORT/counters/${counter%=*}" $(((1 << ${counter#*=}) - short))
			done
		)
		replay -j counters mlx5_0/1 source sysfs
		assert_json 'map(select(.saturated)) | length' $((short == 1 ? 17 : 0))
	done
}

@test "words that do not fit in 64 bits as bytes are saturated, and do not wrap" {
	amend_capture <<<"fact file $PORT/counters/port_rcv_data"$'\ntext 4611686018427387905'
	replay counters mlx5_0/1 counter port_rcv_data --format csv --no-header
	assert_output mlx5_0/1,port_rcv_data,18446744073709551615,bytes,on
}

@test "a driver's counter does not saturate, and does not use a standard one's name or traffic" {
	amend_capture < <(emit_driver_counters 0 1 link_downed=255 rx_bytes=9 && emit_driver_counters 1 1 link_downed=255)
	replay counters counter '*link_downed' source netlink --format csv --no-header
	assert_output $'mlx5_0/1,hw_link_downed,255,events,off\nefa_0/1,link_downed,255,events,off'
	replay -j counters mlx5_0/1 traffic rcv-bytes
	assert_json 'map(.counter)' '["port_rcv_data"]'
}

@test "errors are distinguished from traffic and from congestion control" {
	amend_capture < <(emit_driver_counters 1 1 {rcvd_seq_err,rx_err_pkt,req_cqe_error,rx_drops,out_of_sequence,duplicate_request}=1 \
		{rx_pkts,np_cnp_sent,rx_read_requests,ack_deferred,active_qps}=1)
	replay -j counters efa_0/1 error off
	assert_json 'map(.counter + " " + .unit) | join(",")' \
		'rx_pkts packets,np_cnp_sent events,rx_read_requests events,ack_deferred events,active_qps objects'
}

@test "without netlink statistics the driver's files are read, but not their lifespan" {
	amend_capture <<-END
		fact nldev 17 1=0 3=1
		error 22
		fact nldev 24 1=0 3=1
		error 22
		fact folder $PORT/hw_counters
		text lifespan/out_of_buffer/
		fact file $PORT/hw_counters/out_of_buffer
		text 8\n
	END
	replay -j counters mlx5_0/1 --fields counter,value,source
	assert_status 0
	assert_json '.[6:]' '[{"counter":"out_of_buffer","value":8,"source":"sysfs"}]'
}

@test "a port that fails is named, and hides no other" {
	amend_capture <<<$'fact nldev 17 1=0 3=1\nerror 5\n'"fact folder $PORT/hw_counters"$'\nerror 2'
	replay -j counters
	assert_refused 3 'mlx5_0/1: Input/output error'
	assert_json length 11
}

@test "files of counters that are filtered out are not read" {
	amend_capture "file\\s$PORT/counters/port_" </dev/null
	replay counters counter symbol_error
	assert_equal "$stderr" ''
	replay counters counter port_rcv_data
	assert_stderr 'was not captured'
}

@test "--interval repeats any listing, with one time for the rows of a sample" {
	run --separate-stderr rdmatool -j fields counters --limit 2 --interval 0.01 --samples 3
	assert_status 0
	assert_equal "${#lines[@]}" 6
	assert_equal "$(jq -sc 'group_by(.time) | map(map(.name))' <<<"$output")" '[["link","dev"],["link","dev"],["link","dev"]]'
	assert_matches "${lines[0]}" '^\{"time":"[0-9-]{10}T[0-9:.]{12}Z",'
}

@test "repeated CSV has one header, and the time goes with chosen and counted fields" {
	run rdmatool fields counters --count-by object --format csv --interval .01 --samples 2
	assert_equal "$(cut -d , -f 2 <<<"$output" | xargs)" 'object counters counters'
	assert_equal "${lines[0]}" time,object,count
	run rdmatool fields counters --fields name --format csv --interval .01 --samples 1
	assert_equal "${lines[0]}" time,name
	run rdmatool fields counters --fields name,time --format csv --interval .01 --samples 1
	assert_equal "${lines[0]}" name,time
}

@test "a sample is written at once, and a closed pipe ends an endless listing" {
	run timeout 60 bash -c 'rdmatool -j fields counters --limit 1 --interval 0.2 | head -n 2'
	assert_status 0
	assert_equal "${#lines[@]}" 2
}

@test "bad intervals and samples are refused, and so is a capture" {
	local seconds
	for seconds in 0 0.0001 -1 1s 1,5 1e3 nan . '' 86401 99999999999999999999; do
		run --separate-stderr rdmatool counters --interval "$seconds"
		assert_refused 2 "--interval takes seconds from 0.001 to 86400, not '$seconds'"
	done
	run --separate-stderr rdmatool counters --interval 1 --samples 0
	assert_refused 2 '--samples takes a number from 1 up'
	run --separate-stderr rdmatool counters --samples 2
	assert_refused 2 '--samples needs --interval'
	replay counters --interval 1
	assert_refused 2 '--interval needs a live host'
}
