#!/usr/bin/env bats
# Counters, --interval, metrics and the exporter on the real kernel.
# shellcheck disable=SC2016,SC2154 # expanded in the guest; run sets stderr

load helpers
load exporter

setup_file() {
	reset_guest
	load_testhca
}

# bats test_tags=all-kernels
@test "every file of sysfs is a row with the same value, and the optional counters come on top" {
	local files optional=''
	if kernel_at_least 5.16; then
		guest rdma statistic unset link testib0/1 optional-counters
		guest rdma statistic set link testib0/2 optional-counters cc_rx_ce_pkts
		optional=$'\ntestib0/2,cc_rx_ce_pkts,42'
	fi
	set_testhca packet_rate 0
	files=$(guest /boot/sh -c 'cd /sys/class/infiniband && /boot/grep . */ports/*/*counters/*')
	# Where rxe has the standard counters too, its own counter of the same name gets a prefix.
	[[ $files != *rxe0/ports/1/counters/* ]] || files=${files//hw_counters\/link_downed/hw_counters\/hw_link_downed}
	files=$(sed -E '/lifespan/d; s|/ports(/[0-9]+)/[a-z_]+/(.*):|\1,\2,|' <<<"$files")
	run --separate-stderr guest -u nobody rdmatool counters --format csv --no-header --fields link,counter,raw
	assert_status 0
	assert_equal "$(sort <<<"$output")" "$(sort <<<"$files$optional")"
	assert_contains "$output" testib0/1,packet_seq_err,9007199254740993
}

@test "counters rise by what traffic sent" {
	local list=(guest rdmatool -j counters traffic 'rcv-packets,xmit-packets' dev 'rxe*') before
	before=$("${list[@]}")
	guest workload send count=25 exit
	run "${list[@]}"
	assert_json "[., $before] | transpose | map(.[0].ifname + \" \" + (.[0].value - .[1].value | tostring))" \
		'["rxe0 25","rxe0 25","rxe1 0","rxe1 0"]'
}

@test "the rate is in bytes a second, and a saturated counter has none" {
	set_testhca packet_rate 1000
	run guest rdmatool -j counters testib0/1 counter port_xmit_data,symbol_error --interval 1 --samples 2
	output=$(jq -s . <<<"$output")
	assert_json 'map([.saturated, has("rate")])' '[[false,false],[true,false],[false,true],[true,false]]'
	# The driver sends a million bytes a second; words would be a quarter of that.
	assert_json '.[2].rate | . > 500000 and . < 2000000' true
	assert_json '.[2].value % 1000' 0
}

@test "a counter that rises past a filter has its rate at once" {
	set_testhca errors 0
	start_job watch rdmatool -j counters testib0/1 counter port_rcv_errors,symbol_error value 1- --interval 0.1
	await_job watch symbol_error
	set_testhca errors 9
	await_job watch port_rcv_errors
	stop_job watch
	assert_equal "$(job_output watch | grep -m 1 port_rcv_errors | jq '.rate > 0')" true
}

@test "a reset leaves one sample without a rate" {
	set_testhca errors 5000
	start_job watch rdmatool -j counters testib0/1 counter port_rcv_errors --interval 0.1
	await_job watch '"value":5000.*"rate":0'
	set_testhca errors 3
	await_job watch '"value":3,.*"rate":0'
	stop_job watch
	output=$(job_output watch | jq -s .)
	assert_json 'map(select(has("rate") | not) | .value)' '[5000,3]'
	assert_json 'map(.rate // empty) | unique' '[0]'
}

@test "repeated CSV gets a new header when a counter is switched on" {
	guest rdma statistic unset link testib0/1 optional-counters
	start_job csv rdmatool statistic show link testib0/1 --format csv --interval 0.1
	await_job csv testib0
	guest rdma statistic set link testib0/1 optional-counters cc_rx_cnp_pkts
	await_job csv ',43$'
	stop_job csv
	assert_equal "$(job_output csv | grep -v testib0)" 'time,link,out_of_buffer,packet_seq_err
time,link,out_of_buffer,packet_seq_err,cc_rx_cnp_pkts'
}

# bats test_tags=linux:5_10
@test "another network namespace still has the driver's counters" {
	run --separate-stderr guest unshare -n rdmatool -j counters testib0/1 error on --fields counter,source
	assert_status 0
	assert_json 'map(select(.source == "netlink") | .counter)' '["out_of_buffer","packet_seq_err"]'
}

# bats test_tags=linux:5_10
@test "metrics agree with the workload, without privilege" {
	start_job app -u nobody prlimit --memlock=1048576 workload comm name=app qp state=err count=2 mr size=524288
	await_job app '^ready$'
	run --separate-stderr guest -u nobody rdmatool metrics --by process --exclude-collector gids
	assert_status 0
	local owner
	owner="owner=\"app\",owner_type=\"process\",pid=\"$(job_pid app)\""
	assert_equal "$(grep -c 'collector_success.* 1$' <<<"$output")" 7
	assert_equal "$(get_sample 'rdma_qps{device="rxe0",port="1",type="RC",state="ERR"}')" 2
	assert_equal "$(get_sample 'rdma_resources{device="rxe0",kind="mr"}')" 1
	assert_equal "$(get_sample 'rdma_registered_bytes{device="rxe0"}')" 524288
	assert_equal "$(get_sample "rdma_owner_failed_qps{device=\"rxe0\",$owner}")" 2
	assert_equal "$(get_sample "rdma_owner_memlock_used_ratio{$owner}")" 0.5
	assert_equal "$(get_sample 'rdma_port_state{device="testib0",port="2"}')" 1
	assert_equal "$(get_sample 'rdma_port_saturated{device="testib0",port="1",counter="symbol_error"}')" 1
	stop_job app
}

@test "node_exporter's names lead to metrics that exist" {
	local name names
	run guest rdmatool metrics --exclude-device 'rxe*'
	names=$(sed -n '/^### Coming from/,/^## /s/^| `[^`]*` | `\([^`]*\)`.*/\1/p' "$ROOT/docs/monitoring.md")
	for name in $names; do
		assert_contains "$output" $'\n'"$name{device=\"testib0\""
	done
	assert_equal "$name" rdma_vl15_dropped_total
}

@test "an excluded device is not touched, in sysfs or by netlink" {
	local index
	index=$(printf '\\x08\\x00\\x01\\x00\\x%02x\\x00\\x00\\x00' "$(device_index testib0)")
	run_traced() {
		guest strace -f --seccomp-bpf -x -s 64 -e trace=%file,sendto -o /tmp/trace \
			rdmatool metrics --by user --exclude-collector gids --output /tmp/page --exclude-device "$1" 2>/dev/null
		guest cat /tmp/trace
	}
	run run_traced 'rxe*'
	assert_contains "$output" testib0/ports
	assert_contains "$output" "$index"
	run run_traced testib0,rxe1
	refute_contains "$output" testib0/
	refute_contains "$output" "$index"
}

@test "the exporter runs as nobody on loopback, follows devices, and never blocks their removal" {
	[[ -x $BUILD/rdmatool-exporter ]] || skip 'built without libmicrohttpd'
	start_job exporter -u nobody rdmatool-exporter --by job
	await_job exporter serving
	assert_equal "$(guest ss -Hltn | awk '{ print $4 }')" 127.0.0.1:9879
	scrape_metrics
	assert_equal "$(get_sample 'rdma_port_gids{device="rxe1",port="1"}')" 3
	local sent
	sent=$(get_sample 'rdma_sent_pkts_total{device="rxe0",port="1"}')
	refute_prints uverbs guest /boot/ls -l "/proc/$(job_pid exporter)/fd"

	guest /boot/sh -c 'workload send count=10 exit && rdma link delete rxe1 && rdma link add late type rxe netdev eth1'
	scrape_metrics
	assert_equal "$(get_sample 'rdma_sent_pkts_total{device="rxe0",port="1"}')" $((sent + 10))
	assert_equal "$(get_sample 'rdma_port_state{device="late",port="1"}')" 4
	refute_contains "$output" rxe1
	# The warning counts the processes that it may not inspect.
	start_job idle /boot/sleep 600
	scrape_metrics
	assert_equal "$(job_errors exporter | grep -c CAP_SYS_PTRACE)" 1
	stop_job exporter TERM
	assert_equal "$(job_status exporter)" 0
}

# traced_in_directory COMMAND...: prints a shell script that mounts $directory over rxe0's directory in
# sysfs, and traces the files that the command opens.
traced_in_directory() {
	printf 'mount --bind %q /sys/class/infiniband/rxe0 && ' "$directory"
	printf '%q ' exec strace -f --seccomp-bpf -e trace=openat "$@"
}

# count_opens PART: how often the last run opened a path with PART in it.
count_opens() {
	grep -c "^\(\[pid.*\] \)\?openat.*$1" <<<"$stderr" || true
}

# Sets $directory to a device's directory with a counter of its own. Those of its port are up to the test.
make_device_directory() {
	directory=$BATS_TEST_TMPDIR/device
	mkdir -p "$directory"/{hw_counters,ports/1}
	echo 7 >"$directory/hw_counters/cmds_err"
}

@test "a device's own counters are opened only if the caller and its sysfs are of the first namespace" {
	local list=(rdmatool counters rxe0/- --format csv --no-header --fields 'counter,value') script
	make_device_directory
	script=$(traced_in_directory "${list[@]}")

	# As in a sysfs that another namespace mounted, the port has no counters.
	run --separate-stderr guest unshare -m bash -c "$script"
	assert_status 0
	assert_equal "$output,$(count_opens cmds_err)" ,0

	mkdir "$directory/ports/1/hw_counters"
	run --separate-stderr guest unshare -m bash -c "$script"
	assert_equal "$output,$(count_opens cmds_err)" cmds_err,7,1

	# A pod is process 1 of its own /proc, whether it has the host's network or not.
	run --separate-stderr guest unshare -mpf --mount-proc bash -c "$script"
	assert_equal "$output,$(count_opens cmds_err)" cmds_err,7,1
	run --separate-stderr guest unshare -nmpf --mount-proc bash -c "$script"
	assert_status 0
	assert_equal "$output,$(count_opens cmds_err)" ,0

	run --separate-stderr guest unshare -nm bash -c "$(traced_in_directory rdmatool capture "$directory.capture")"
	assert_equal "$(count_opens cmds_err)" 0
	run --separate-stderr rdmatool --from "$directory.capture" counters rxe0/- -j
	assert_equal "$output$stderr" '[]'
}

@test "without counters on its ports, a device's interface shows whose sysfs it is" {
	local script
	make_device_directory
	mkdir -p "$directory/device/net/eth0"
	script=$(traced_in_directory rdmatool -j counters rxe0/-)
	echo 02:00:00:00:99:99 >"$directory/device/net/eth0/address"
	run --separate-stderr guest unshare -m bash -c "$script"
	assert_json length 0
	guest cat /sys/class/net/eth0/address >"$directory/device/net/eth0/address"
	run --separate-stderr guest unshare -m bash -c "$script"
	assert_json 'map(.value)' '[7]'
}

@test "counters that fail together are tried once in all samples, and hide no others" {
	local name
	make_device_directory
	mkdir "$directory/ports/1/counters"
	for name in VL15_dropped link_downed symbol_error; do
		echo 'N/A (no PMA)' >"$directory/ports/1/counters/$name"
	done
	for name in port_rcv_data port_xmit_data; do
		echo 5 >"$directory/ports/1/counters/$name"
	done
	mkdir "$directory/ports/1/counters/port_rcv_packets"
	run --separate-stderr guest unshare -m bash -c \
		"$(traced_in_directory rdmatool -j counters rxe0/1 standard on --interval 0.01 --samples 3)"
	assert_status 0
	assert_equal "$(jq -sc 'map(.value)[12:]' <<<"$output")" '[null,null,20,null,20,null]'
	assert_equal "$(count_opens 'VL15_dropped\|link_downed\|symbol_error') $(count_opens port_rcv_packets) $(count_opens port_xmit_data)" '1 1 3'
}
