#!/usr/bin/env bats
# Lossless Ethernet on built captures: the vendors, bonds and hosts that the kernel tests lack.
# shellcheck disable=SC2154 # bats' run sets stderr
load helpers
load ports

LOSSLESS='pfc 0x08\nclass 3 1 2 50\ndscp 26 3\ndscp 48 6\n'
LOSSY='pfc 0x00\nclass 3 0 0 0\n'
MLX5=1 BNXT=6 IRDMA=9 IONIC=21

# emit_ethernet_devices DRIVER-ID...: devices d0, d1 and so on, on the interfaces e0, e1 and so on.
emit_ethernet_devices() {
	local i=0 id
	echo 'fact devices'
	for id; do
		echo "msg DEV_INDEX=$i DEV_NAME=d$i PORT_INDEX=1 FW_VERSION=1.0 DEV_PROTOCOL=roce"
		((++i))
	done
	i=0
	for id; do
		printf 'fact nldev 5 1=%s 3=1\nmsg PORT_STATE=4 PORT_PHYS_STATE=5 NDEV_NAME=e%s\n' $i $i
		emit_adapter d$i $i "$id" 0000:0$i:00.0 0
		emit_port d$i/1 Ethernet '100 Gb/sec (2X HDR)' fe80:0000:0000:0000:0000:00ff:fe00:000$i 'size 8\n' ''
		emit_fact "netdev e$i" 'mtu 9000\nup 1\ncarrier 1\n'
		((++i))
	done
}

# emit_statistics KEY SECOND [NAME=VALUE]...
emit_statistics() {
	local text="time ${2}000000000\\n" pair
	for pair in "${@:3}"; do
		text+="counter ${pair/=/ }\\n"
	done
	emit_fact "$1" "$text"
}

build_capture() {
	mkcapture >"$BATS_TEST_TMPDIR/capture"
}

run_csv() {
	run --separate-stderr rdmatool --from "$BATS_TEST_TMPDIR/capture" --format csv --no-header "$@"
	assert_status 0
}

emit_four_vendors() {
	emit_ethernet_devices $MLX5 $BNXT $IRDMA $IONIC
	for netdev in e0 e1 e2; do emit_fact "dcb $netdev" "$LOSSLESS"; done
	emit_error_fact 'dcb e3' 95
	emit_statistics 'ethtool e0' 1 rx_prio3_pause=10 rx_global_pause=1 rx_prio3_discards=7 rx_prio3_buf_discard=5 \
		rx_prio3_pause_duration=1500000 rx_prio3_bytes=4096 rx_corrected_bits_phy=9 link_down_events_phy=0
	emit_statistics 'ethtool e1' 1 rx_pfc_ena_frames_pri3=20 rx_discard_packets_cos3=8 pfc_pri3_tx_duration_us=5
	emit_statistics 'ethtool e2' 1 rx_priority_3_xoff.nic=30
	emit_statistics 'ethtool-fec e2' 1 fec_uncorrectable_blocks=2
	emit_statistics 'ethtool e3' 1 frames_rx_pripause=40 rx_pripause_3_1us_count=6
	emit_fact 'file /sys/class/net/e2/carrier_down_count' '4\n'
	emit_fact "folder $SYS/d0/ports/1/cm_tx_retries" req/
	emit_fact "file $SYS/d0/ports/1/cm_tx_retries/req" '3\n'
}

@test "one value of the meaning filter finds the pauses of four vendors, with their priority" {
	emit_four_vendors | build_capture
	run_csv counters --netdev meaning pause-received --fields netdev,prio,value
	assert_output $'e0,3,10\ne0,,1\ne1,3,20\ne2,3,30\ne3,,40'
	run_csv counters --netdev meaning connect-retry,link-down,fec-uncorrected --fields dev,counter,value
	assert_output $'d0,cm_tx_retries_req,3\nd0,link_down_events_phy,0\nd2,fec_uncorrectable_blocks,2\nd2,carrier_down_count,4'
	run_csv counters --netdev counter rx_prio3_pause
	assert_output d0/1,rx_prio3_pause,10,packets,off,e0,3,pause-received
	run_csv counters
	assert_output ''
}

@test "qos counts no queue as a priority, adds no overlapping discards, and reports a driver without DCB" {
	emit_four_vendors | build_capture
	run_csv qos prio 3 --fields dev,pfc,share,dscp,pauses-received,pause-time-received,discards
	assert_output $'d0,on,50,26,10,1500000,7\nd1,on,50,26,20,,\nd2,on,50,26,30,,\nd3,,,,,6,'
	assert_equal "$stderr" "rdmatool: warning: d3/1: the interface's driver has no DCB"
}

@test "metrics have pauses by priority, and times in seconds" {
	emit_four_vendors | build_capture
	run --separate-stderr rdmatool --from "$BATS_TEST_TMPDIR/capture" metrics
	assert_contains "$output" 'rdma_netdev_events_total{device="d1",port="1",netdev="e1",prio="3",meaning="pause-received",counter="rx_pfc_ena_frames_pri3"} 20'
	assert_contains "$output" 'rdma_netdev_pause_received_seconds_total{device="d0",port="1",netdev="e0",prio="3"} 1.5'
	assert_contains "$output" 'rdma_netdev_rcv_bytes_total{device="d0",port="1",netdev="e0",prio="3"} 4096'
	refute_contains "$output" 'counter="rx_prio3_bytes"'
}

@test "a VF's interface is not read, on the host or in a virtual machine" {
	{
		emit_ethernet_devices $MLX5 $MLX5
		emit_fact "link $SYS/d0/device/physfn" ../0000:00:00.0
		emit_fact "file $SYS/d1/device/device" '0x101e\n'
		emit_statistics 'ethtool e0' 1 rx_prio3_pause=0
		emit_statistics 'ethtool e1' 1 rx_prio3_pause=0
	} | build_capture
	run_csv counters --netdev
	assert_output ''
	run_csv qos
	assert_output ''
	assert_stderr "d0/1, d1/1: a VF's priorities"
}

@test "a bond has its members' counters, and members that differ are a finding" {
	{
		emit_ethernet_devices $MLX5
		emit_fact 'netdev e0' 'mtu 9000\nup 1\ncarrier 1\nbond b0\n'
		emit_fact 'netdev b0' 'mtu 9000\nup 1\ncarrier 1\nmember e0 up\nmember e9 up\n'
		emit_fact 'dcb e0' "$LOSSLESS"
		emit_fact 'dcb e9' "${LOSSLESS/26/24}"
		emit_statistics 'ethtool e0' 1 rx_prio3_pause=1
		emit_statistics 'ethtool e9' 1 rx_prio3_pause=2
	} | build_capture
	run_csv counters --netdev --fields link,netdev,value
	assert_output $'d0/1,e0,1\nd0/1,e9,2'
	run_csv doctor check qos-settings severity warning --fields evidence
	assert_output '"e9 has the lossless DSCP 24, but e0 has the lossless DSCP 26"'
}

# compare_settings DCB...: the warnings about mlx5 ports of one model with these settings.
compare_settings() {
	local i=0 dcb
	{
		emit_ethernet_devices "${@/*/$MLX5}"
		for dcb; do emit_fact "dcb e$((i++))" "$dcb"; done
	} | build_capture
	run_csv doctor check qos-settings severity warning --fields evidence
}

@test "doctor names the port whose settings differ, unless it may serve a lossy network" {
	compare_settings "$LOSSLESS" "$LOSSY" "$LOSSLESS"
	assert_output '"e1 has no PFC, but e0 and 1 more of its model have PFC on priority 3"'
	run_csv doctor d1 check qos-settings --fields about,severity
	assert_output d1/1,warning
	compare_settings 'pfc 0x08\n' "$LOSSLESS" "$LOSSLESS"
	assert_output '"e0 has trust pcp, but e1 and 1 more of its model have trust dscp"'
	compare_settings "$LOSSY" "$LOSSLESS" "$LOSSY"
	assert_output ''
	compare_settings "$LOSSY" "$LOSSY"
	assert_output ''
}

@test "a storm is detected by the share of time paused, and its finding names the side that pauses" {
	{
		emit_ethernet_devices $BNXT $IONIC $BNXT $IRDMA
		emit_statistics 'ethtool e0' 1 pfc_pri3_tx_duration_us=5
		emit_statistics 'ethtool e0 later' 2 pfc_pri3_tx_duration_us=900005
		emit_statistics 'ethtool e1' 1 rx_pripause_3_1us_count=99000000000
		emit_statistics 'ethtool e1 later' 2 rx_pripause_3_1us_count=99000100000
		emit_statistics 'ethtool e2' 1 pfc_pri3_rx_duration_us=900000
		emit_statistics 'ethtool e2 later' 2 pfc_pri3_rx_duration_us=0
		emit_statistics 'ethtool e3' 1 rx_priority_3_xoff.nic=30
	} | build_capture
	run_csv doctor check pause-storm --fields about,severity
	assert_output $'d0/1,warning\nd1/1,ok\nd2/1,ok'
	run_csv doctor check pause-storm severity warning --fields evidence
	assert_contains "$output" 'e0 pauses priority 3 at the switch 90% of the time'
}

@test "a storm that the adapter counted long ago is no warning" {
	{
		emit_ethernet_devices $BNXT $BNXT
		emit_statistics 'ethtool e0' 1 pfc_pri3_rx_duration_us=5 continuous_pause_events=2
		emit_statistics 'ethtool e0 later' 2 pfc_pri3_rx_duration_us=5 continuous_pause_events=2
		emit_statistics 'ethtool e1' 1 pfc_pri3_rx_duration_us=5 continuous_pause_events=2
		emit_statistics 'ethtool e1 later' 2 pfc_pri3_rx_duration_us=5 continuous_pause_events=3
	} | build_capture
	run_csv doctor check pause-storm --fields severity,evidence
	assert_output 'ok,"e0 is paused 0% of the time; not increasing: continuous_pause_events=2"
warning,e1 has pauses that do not end: continuous_pause_events has risen to 3'
}

@test "captures that lack these facts give no finding and no failure" {
	local capture
	for capture in "$ROOT"/tests/data/{v1/host,demo,hosts/{bond,h100-roce-healthy,switchdev,efa-6.12}}.capture; do
		run --separate-stderr rdmatool --from "$capture" qos
		assert_status 0
		run --separate-stderr rdmatool --from "$capture" -j doctor check qp-lossless,nccl-tc,qos-settings,pause-storm
		assert_status 0
		assert_equal "$stderr" ''
		assert_json 'map(.severity) - ["ok"] | unique' '["skipped"]'
		assert_prints_nothing rdmatool --from "$capture" counters --netdev source ethtool --no-header
	done
}
