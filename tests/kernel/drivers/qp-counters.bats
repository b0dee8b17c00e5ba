#!/usr/bin/env bats
# QP counters on Linux's mlx5 driver, with fake firmware. rdma is the oracle.

load ../helpers

setup_file() {
	load_driver mlx5-ib
	start_workload app dev name=mlx5_0 qp state=rts count=2
}

# list_counters PROGRAM: each counter's number, its QPs and a value that holds still.
list_counters() {
	guest "$1" -j statistic qp show link mlx5_0/1 | jq -c 'map([.cntn, .lqpn, .out_of_buffer])'
}

@test "QPs are bound to one counter, listed as rdma lists them, and unbound" {
	local first second counter
	read -r first second < <(workload_ids app qp | xargs)
	guest rdmatool statistic qp bind link mlx5_0/1 lqpn "$first"
	counter=$(list_counters rdma | jq '.[0][0]')
	guest rdmatool statistic qp bind link mlx5_0/1 lqpn "$second" cntn "$counter"
	assert_equal "$(list_counters rdma)" "[[$counter,[$first,$second],3]]"
	assert_equal "$(list_counters rdmatool)" "[[$counter,[$first,$second],3]]"
	guest rdmatool statistic qp unbind link mlx5_0/1 cntn "$counter"
	assert_equal "$(list_counters rdma)" '[]'
}

@test "in automatic mode each type of QP gets a counter of its own" {
	guest rdmatool statistic qp set link mlx5_0/1 auto type on
	start_workload later dev name=mlx5_0 qp count=2 qp type=ud
	run --separate-stderr guest rdmatool -j statistic qp show link mlx5_0/1
	assert_status 0
	assert_json 'map(.lqpn | length) | sort' '[1,2]'
	assert_same_output list_counters rdmatool -- list_counters rdma
}
