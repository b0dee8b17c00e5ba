#!/usr/bin/env bats
# The harness itself, the test driver and the workload, checked with Debian's rdma.

load helpers

setup_file() {
	reset_guest
}

port_file() {
	guest cat "/sys/class/infiniband/testib0/ports/$1"
}

# bats test_tags=all-kernels
@test "the guest runs the requested kernel" {
	assert_matches "$(guest uname -r)" "^$KERNEL\."
	if [[ $KERNEL_NAME == latest ]]; then kernel_at_least 7.3; else assert_equal "$KERNEL" "$KERNEL_NAME"; fi
	version_at_least "$(get_rdma_version rdma-latest)" 7.3
}

@test "a command's output, errors and status stay apart" {
	run --separate-stderr guest -u nobody sh -c 'id -un; echo bad >&2; exit 3'
	assert_status 3
	assert_output nobody
	assert_equal "$stderr" bad
}

@test "every byte passes through a command unchanged" {
	head -c 1000000 /dev/urandom >"$BATS_TEST_TMPDIR/bytes"
	guest cat <"$BATS_TEST_TMPDIR/bytes" | guest cat >"$BATS_TEST_TMPDIR/piped"
	guest -u nobody cp "$BATS_TEST_TMPDIR"/{piped,copied}
	cmp "$BATS_TEST_TMPDIR"/{bytes,copied}
}

@test "a command that overruns or is abandoned does not disturb the next" {
	run -124 guest -t 1 sleep 100
	assert_equal "$(guest yes | head -n 1)" y
	assert_equal "$(guest echo next)" next
}

@test "a background job can be awaited and stopped" {
	start_job sleeper sh -c 'echo awake; exec sleep 100'
	await_job sleeper awake
	stop_job sleeper TERM
	assert_equal "$(job_status sleeper)" 143
}

@test "the workload makes each type of QP in each state" {
	local words=() expected=() type state
	for type in RC UC UD; do
		for state in RESET INIT RTR RTS ERR; do
			words+=(qp "type=$type" "state=$state")
			expected+=("$type $state")
		done
	done
	start_workload all -u nobody comm 'name=a b' "${words[@]}"
	run guest rdma -j resource show qp
	assert_json '[.[] | select(.comm == "a b")] | sort_by(.lqpn)[] | "\(.type) \(.state) \(.lqpn)"' \
		"$(paste -d ' ' <(printf '%s\n' "${expected[@]}") <(workload_ids all qp))"
	stop_job all
}

@test "the workload makes many objects with sparse ids, and the bare client counts them" {
	start_workload many dev name=rxe1 srq count=3 gap=1 mr count=500 gap=2 pd count=4 cq count=5
	run guest rdma -j resource show rxe1
	assert_json '.[0] | [.srq, .qp, .mr, .pd, .cq]' '[1,4,500,6,7]'
	assert_equal "$(guest bare dump mr "$(device_index rxe1)")" 500
	assert_equal "$(guest bare dump qp "$(device_index rxe1)")" 4
	assert_equal "$(guest bare get mr "$(device_index rxe1)" 0 300)" 100
	stop_job many
}

@test "rping connects over IPv4 and IPv6" {
	start_rping four 192.0.2.1
	pause_rping four
	start_rping six 2001:db8::1 7175
	pause_rping six
	run guest rdma -j resource show cm_id
	assert_json 'map(select(.state == "CONNECT")) | length' 4
	stop_rping four
	stop_rping six
}

@test "the test driver gives rxe raw dumps" {
	load_testhca
	printf '\1\27\377' | set_raw_dump qp
	run guest rdma -jr resource show qp link rxe0/1
	assert_json '.[0].data' '[1,23,255]'
}

@test "testib0 has counters that rise, and one that is saturated" {
	local before
	before=$(port_file 1/counters/port_xmit_data)
	assert_equal "$(port_file 1/counters/symbol_error)" 65535
	assert_equal "$(port_file 1/counters/port_rcv_errors)" 7
	(($(port_file 1/counters/port_xmit_data) > before))
	assert_contains "$(guest rdma statistic mode supported link testib0/1)" cc_rx_cnp_pkts
}

@test "testib0 follows its parameters" {
	set_testhca state2 4
	set_testhca sm_lid 9
	set_testhca pkeys1 ffff,8001
	set_testhca saturated 0
	assert_contains "$(guest rdma link show testib0/2)" 'sm_lid 9 lmc 0 state ACTIVE'
	assert_equal "$(port_file 1/pkeys/1)" 0x8001
	assert_equal "$(port_file 1/counters/symbol_error)" 0
}

@test "a read of testib0's counters hangs, beyond SIGKILL, for the configured time" {
	set_testhca hang 1
	start_job reader rdma statistic show link testib0/1
	wait_until guest /boot/grep -q msleep "/proc/$(job_pid reader)/stack"
	guest /boot/kill -KILL "$(job_pid reader)"
	guest /boot/grep -q msleep "/proc/$(job_pid reader)/stack"
	set_testhca hang 0
	assert_equal "$(job_status reader)" 137
}

@test "packets between the devices left and right cross their veth" {
	load_driver wire
	start_job server rping -s -a 198.18.0.2 -C 20
	wait_until has_cm_ids LISTEN 7174 1
	guest rping -c -I 198.18.0.1 -a 198.18.0.2 -C 20
	(($(guest /boot/cat /sys/class/net/wl/statistics/tx_packets) > 40))
	reset_guest
	load_testhca
}

@test "a reset leaves two plain rxe devices and nothing else" {
	start_workload left qp
	guest sh -ec 'rdma system set netns exclusive; ip netns add pod; mkdir /sys/fs/cgroup/job
		cat /sys/fs/cgroup/job/rdma.max; rdma dev set rxe1 name other; modprobe -a nvmet-rdma nvme-rdma'
	reset_guest
	run guest rdma -j resource
	assert_json 'map([.ifname, .qp])' '[["rxe0",1],["rxe1",1]]'
	assert_prints_nothing guest ip netns
	assert_contains "$(guest rdma system)" 'netns shared'
	run ! guest rdma -r resource show qp link rxe0/1 lqpn 1
	load_healthy_testhca graft=0
	assert_equal "$(port_file 1/pkeys/0)" 0xffff
}
