#!/usr/bin/env bats
# The fake devices themselves, checked with Debian's rdma.

load ../helpers

setup_file() {
	load_driver efa packets=5
	load_driver mlx5-roce lanes=8
}

link_is() {
	guest rdma link show mlx5_0/1 </dev/null | grep -q "state $1 "
}

@test "the devices replace rxe, and follow their parameters" {
	run guest rdma -j dev
	assert_json 'map(.ifname)' '["efa_0","mlx5_0"]'
	assert_equal "$(guest /boot/cat /sys/class/infiniband/mlx5_0/device/current_link_width)" 8
	assert_contains "$(guest rdma statistic show link efa_0/1)" 'tx_bytes 5000 tx_pkts 5 rx_bytes 10000'
}

@test "each QP that rdma lists costs a firmware command" {
	local before after
	before=$(firmware_commands rdma resource show qp link mlx5_0/1)
	start_workload app dev name=mlx5_0 qp count=50
	after=$(firmware_commands rdma resource show qp link mlx5_0/1)
	# The driver sends a few commands of its own accord.
	((before < 50 && after >= 50))
	run -3 firmware_commands sh -c 'exit 3'
}

@test "the firmware refuses to query the QP that is set to fail" {
	local qp
	start_workload failing dev name=mlx5_0 qp
	qp=$(workload_ids failing qp)
	guest rdma resource show qp link mlx5_0/1 lqpn "$qp"
	set_firmware failing_qp "$qp"
	run ! guest rdma resource show qp link mlx5_0/1 lqpn "$qp"
}

@test "the link goes down and comes back" {
	set_firmware state 1
	wait_until link_is DOWN
	set_firmware state 4
	wait_until link_is ACTIVE
}
