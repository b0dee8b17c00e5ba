#!/usr/bin/env bats
# What commands cost an adapter, counted by the fake mlx5 on a device with N = 1,005 QPs.

load ../helpers

N=1005

qp_count() {
	guest rdmatool -j res show mlx5_0 </dev/null | jq '.[0].qp'
}

setup_file() {
	load_driver mlx5-ib
	start_workload small dev name=mlx5_0 qp state=rts count=3 qp count=2
	start_workload large dev name=mlx5_0 qp state=rts count=$((N - $(qp_count)))
}

# assert_costs MOST WORD...: the command succeeds, and sends at most that many firmware commands.
assert_costs() {
	run --separate-stderr firmware_commands rdmatool "${@:2}"
	assert_status 0
	echo "${*:2}: $output commands"
	((output > 0 && output <= $1))
}

@test "res show qp sends one command for each QP" {
	assert_equal "$(qp_count)" $N
	assert_costs $((N + 15)) res show qp
}

@test "res query qp lqpn costs only the QPs of that owner" {
	local qps
	mapfile -t qps < <(workload_ids small qp)
	assert_costs $((5 + 20)) res query qp lqpn "${qps[1]}"
	run --separate-stderr guest rdmatool -j res query qp lqpn "${qps[1]}"
	assert_json 'map([.lqpn, .rqpn])' "[[${qps[1]},${qps[1]}]]"

	# Only the DEVX query distinguishes this QP from its neighbour in INIT.
	assert_costs $((5 + 20)) res query qp lqpn "${qps[4]}"
	run --separate-stderr guest rdmatool -j res query qp lqpn "${qps[4]}"
	assert_json 'map([.lqpn, .state])' "[[${qps[4]},\"INIT\"]]"
}

@test "res query qp on a quiet host sends two commands for each QP, and finds every lqpn" {
	assert_costs $((N * 21 / 10)) res query qp
	run --separate-stderr guest rdmatool -j res query qp state RTS --fields lqpn,rqpn
	assert_json 'map(select(.lqpn == .rqpn)) | length' $(($(workload_ids large qp | wc -l) + 3))
}

@test "doctor lists the QPs once, and sends few commands besides" {
	assert_costs $((N + 80)) doctor
}

@test "a table that would fill its last datagram costs no second dump" {
	# Three datagrams of the largest size hold 1,155 of these QPs.
	start_workload more dev name=mlx5_0 qp state=rts count=$((1153 - N))
	assert_costs $((1153 + 15)) res show qp
}
