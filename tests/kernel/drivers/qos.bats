#!/usr/bin/env bats
# Lossless Ethernet on Linux's mlx5 driver, with fake firmware. dcb and ethtool are the oracles.
# shellcheck disable=SC2154 # bats' run sets stderr

load common
load ../traces

setup_file() {
	load_driver mlx5-roce
	local peer=dgid=::ffff:203.0.113.130
	start_on mlx5_0 distinct gid=3 $peer traffic-class=106 distinct gid=3 $peer traffic-class=0 remote=4661 \
		distinct gid=3 $peer traffic-class=96 remote=4662 distinct gid=2 remote=4663
}

teardown() {
	set_firmware hang 0
}

# dcb fails at times with EPROTO under load, and repeating these commands changes nothing.
make_lossless() {
	wait_until guest sh -ec 'dcb pfc set dev eth0 prio-pfc all:off 3:on
		dcb app replace dev eth0 dscp-prio 25:3 26:3 28:3 48:6
		dcb ets set dev eth0 prio-tc all:0 3:1 6:2 tc-tsa all:ets 2:strict tc-bw all:0 0:30 1:70'
}

# run_doctor_checks CHECKS [ARGUMENT]...: runs doctor in JSON.
run_doctor_checks() {
	run_rdmatool -j doctor check "$@"
	assert_status 0
}

@test "a port without PFC is no finding" {
	run_doctor_checks qp-lossless,qos-settings --query
	assert_json 'map(.severity) | unique' '["skipped"]'
}

@test "qos shows an unprivileged user what dcb shows" {
	make_lossless
	run --separate-stderr guest -u nobody rdmatool -j qos
	assert_status 0
	assert_equal "$stderr" ''
	assert_json 'map(.pfc)' "$(guest dcb -j pfc show dev eth0 prio-pfc | jq -c .prio_pfc)"
	assert_json 'map(.tc)' "$(guest dcb -j ets show dev eth0 prio-tc | jq -c .prio_tc)"
	assert_json 'map([.tsa, .share]) | [.[0, 3, 6]]' '[["ets",30],["ets",70],["strict",null]]'
	run_rdmatool qos --format csv --no-header --fields prio,trust,dscp dscp 0-
	assert_output $'3,dscp,"25-26,28"\n6,dscp,48'
}

@test "the interface's counters lie between two readings of ethtool" {
	local name before after ours
	run guest sh -ec 'ethtool -S eth0; echo @; rdmatool -j counters --netdev; echo @; ethtool -S eth0; echo @; rdmatool -j qos prio 3'
	assert_status 0
	for name in rx_prio3_pause rx_prio3_pause_duration tx_prio3_bytes rx_corrected_bits_phy; do
		{ read -r before && read -r after; } < <(sed -n "s/^ *$name: //p" <<<"$output")
		ours=$(cut -zd@ -f2 <<<"$output" | tr -d '\0' | jq ".[] | select(.counter == \"$name\") | .value")
		((0 < ours && before <= ours && ours <= after)) || fail "$name: $before, $ours, $after"
	done
	output=${output##*@}
	assert_json '.[0] | [."pauses-received" > 0, ."pauses-sent", ."xmit-bytes" > 0]' '[true,0,true]'
}

@test "a QP is followed from its class to PFC, and what is uncertain is absent" {
	run_rdmatool res query qp --sort rqpn --format csv --no-header --fields dscp,ecn,prio,lossless
	assert_status 0
	assert_output $'26,2,3,on\n0,0,0,off\n24,0,,\n,,,'
}

@test "doctor names the owner of a QP that misses the lossless priority" {
	run_doctor_checks qp-lossless --query severity warning
	assert_json 'map(.pid)' "[$(job_pid app)]"
	assert_matches "$output" "QP $(get_qp_number 2) on mlx5_0/1 has no PFC: DSCP 0 gets priority 0, but PFC is on for 3.*NCCL_IB_TC=106"
}

@test "doctor evaluates NCCL_IB_TC before the job starts" {
	run --separate-stderr guest sh -c 'for setting in NCCL_IB_TC=104 NCCL_IB_TC=192 NCCL_IB_HCA=mlx5 NCCL_IB_TC=96; do
		env $setting rdmatool doctor check nccl-tc about "this shell" --format csv --no-header --fields severity,fix; done'
	assert_output $'ok,\nwarning,export NCCL_IB_TC=106\nwarning,export NCCL_IB_TC=106\nskipped,'
}

@test "doctor distinguishes a pause storm from ordinary pauses, in a capture too" {
	run_doctor_checks pause-storm
	assert_json 'map(.severity)' '["ok"]'
	set_firmware pauses 20000
	guest rdmatool capture --query "$BATS_TEST_TMPDIR/storm"
	set_firmware pauses 100
	run --separate-stderr rdmatool --from "$BATS_TEST_TMPDIR/storm" -j doctor check pause-storm,qp-lossless severity warning
	assert_json 'map(.check)' '["qp-lossless","pause-storm"]'
	assert_matches "$output" 'the switch pauses priority 3 of eth0 [0-9]+% of the time'
}

@test "the settings and the counters cost the documented firmware commands, and doctor stays within its budget with a job to check" {
	local port settings both doctor
	port=$(firmware_commands rdmatool link)
	settings=$(firmware_commands rdmatool qos --fields pfc)
	both=$(firmware_commands rdmatool qos)
	doctor=$(firmware_commands env NCCL_IB_TC=106 rdmatool doctor)
	echo "# firmware commands: settings $((settings - port)), counters $((both - settings)), doctor $doctor" >&3
	((settings - port <= 40 && both - settings <= 50))
	((doctor <= 5 + 80))
}

@test "qp-mtu and qp-lossless share one sample of the QPs, and both report what it missed" {
	local alone both identical=()
	for _ in {1..20}; do identical+=(distinct gid=3 dgid=::ffff:203.0.113.130 traffic-class=0); done
	start_workload identical dev name=mlx5_0 "${identical[@]}"
	alone=$(firmware_commands rdmatool doctor --query check qp-lossless)
	both=$(firmware_commands rdmatool doctor --query check qp-mtu,qp-lossless)
	((both < alone + 20)) || fail "$alone commands for one check, $both for both"
	run_doctor_checks qp-lossless --query pid "$(job_pid identical)" severity warning
	assert_matches "$output" "\"QP $(workload_ids identical qp | head -n 1) and 19 more on mlx5_0/1 have no PFC"
	stop_job identical
	run --separate-stderr guest -u nobody rdmatool -j doctor --query check qp-mtu,qp-lossless severity skipped
	assert_json 'map(select(.evidence | test("cannot query")).check) | unique' '["qp-lossless","qp-mtu"]'
}

@test "reading DCB and ethtool runs no modprobe and writes nothing to the kernel's log" {
	local user
	# Beside mlx5 there is an interface without DCB, pauses or FEC.
	guest sh -ec 'ip link add v0 up type veth peer name v1; ip link set v1 up; rdma link add soft0 type rxe netdev v0'
	record_modprobe
	for user in root nobody; do
		run list_side_effects $user env NCCL_IB_TC=106 rdmatool -f -b - <<-END
			qos
			counters --netdev
			env nccl mlx5_0
			doctor check nccl-tc,qos-settings,pause-storm
			metrics
		END
		assert_status 0
		assert_output ''
		assert_matches "$(<"$BATS_TEST_TMPDIR/output")" "soft0/1: the interface's driver has no DCB"
		assert_matches "$(<"$BATS_TEST_TMPDIR/output")" 'rx_prio3_pause.*NCCL_IB_TC=.*pause frames a second'
	done
	guest sh -ec 'rdma link delete soft0; ip link delete v0'
}

# hangs_after REGISTER STATUS WORD...: the firmware hangs in the middle of the driver's response.
hangs_after() {
	set_firmware hang_after "$1"
	run_rdmatool --deadline 1.5 "${@:3}"
	set_firmware hang 0
	# This waits for the lock, which the request that was left behind still holds.
	guest ip link set dev lo up
	assert_status "$2"
	assert_equal "$stderr" 'rdmatool: rtnetlink timed out after 1.5 seconds'
}

@test "DCB, ethtool's ioctl and its netlink time out on firmware that hangs" {
	local priority_to_class=0x400a pause_settings=0x5007
	hangs_after $priority_to_class 3 qos
	hangs_after $pause_settings 3 counters --netdev
	assert_contains "$output" port_xmit_data
	hangs_after $pause_settings 3 doctor check pause-storm
	hangs_after $priority_to_class 1 env nccl
	assert_output ''
}

# capture_as_host NAME: writes /tmp/NAME. Of several captures with one host name, only the newest is read.
capture_as_host() {
	guest unshare -u /boot/sh -ec "hostname $1; rdmatool capture - >/tmp/$1"
}

@test "compare finds the MTU and the PFC that differ between two captures, and nothing else" {
	local mtu
	make_lossless
	mtu=$(guest cat /sys/class/net/eth0/mtu)
	guest ip link set eth0 mtu 1400
	capture_as_host a
	capture_as_host b
	wait_until guest dcb pfc set dev eth0 prio-pfc all:off
	guest ip link set eth0 mtu 1300
	capture_as_host c
	guest ip link set eth0 mtu "$mtu"
	run_rdmatool -j compare /tmp/a /tmp/b /tmp/c
	assert_status 0
	assert_equal "$stderr" ''
	assert_json '.[] | "\(.hosts) \(.about) \(.fact) \(.usual) \(.odd)"' 'c mlx5_0/1 mtu 1400 1300
c mlx5_0/1 pfc 3 none'
	run_rdmatool --from /tmp/a port --fields driver-version --no-header
	assert_output "$(guest sh -c 'cat /sys/module/mlx5_core/version 2>/dev/null || echo none')"
	run_rdmatool --from /tmp/a system --fields kernel
	assert_output "kernel $(guest uname -r) "
}

# The bond stays, so this comes last.
@test "a bond's priorities and counters are its member's" {
	guest sh -ec 'modprobe bonding; ip link add b0 type bond mode active-backup; ip link set eth0 down
		ip link set eth0 master b0; ip link set b0 up'
	run_rdmatool qos --count-by netdev --format csv --no-header
	assert_output eth0,8
}
