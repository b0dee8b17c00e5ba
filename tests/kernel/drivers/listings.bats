#!/usr/bin/env bats
# Listings on the real mlx5 and efa drivers: driver QPs, and a QP that cannot be queried.

load ../helpers

setup_file() {
	load_driver mlx5-ib
	load_driver efa
	start_workload srd dev name=efa_0 qp type=srd state=rts count=3
	start_workload dc dev name=mlx5_0 qp type=rc count=20 qp type=dci count=2
}

teardown() {
	set_firmware failing_qp 4294967295
}

@test "res show qp hides SRD QPs as rdma does, unless selected by number or with -dd" {
	run --separate-stderr guest rdmatool -j res show qp efa_0
	assert_status 0
	assert_output '[]'
	run --separate-stderr guest rdmatool -jdd res show qp efa_0
	assert_json '.[].lqpn' "$(workload_ids srd qp)"
	run --separate-stderr guest rdmatool -j res show qp efa_0 lqpn "$(workload_ids srd qp | tail -1)"
	assert_json 'map(.type)' '["DRIVER"]'
}

@test "ps counts SRD and DCI QPs" {
	run --separate-stderr guest rdmatool -j ps process "$(job_pid srd),$(job_pid dc)" --sort qp
	assert_status 0
	assert_json 'map(.qp)' '[3,22]'
}

@test "as many QPs are listed as the kernel counts, with and without -dd" {
	for options in -j -jdd; do
		run --separate-stderr guest rdmatool "$options" res show qp mlx5_0
		assert_status 0
		assert_json length "$(guest rdmatool "$options" res show mlx5_0 | jq '.[0].qp')"
	done
}

@test "a capture hides the QPs that the kernel hid, and making it logs nothing" {
	local capture=$BATS_TEST_TMPDIR/capture
	guest dmesg -C
	guest rdmatool capture "$capture"
	refute_prints attribute guest dmesg
	for options in -j -jdd; do
		run --separate-stderr guest rdmatool --from "$capture" "$options" res show qp
		assert_status 0
		assert_output "$(guest rdmatool "$options" res show qp)"
	done
}

@test "the metrics of owners query no QP a second time" {
	local only=(--exclude-collector 'ports,gids,counters,netdev')
	assert_same_output firmware_commands rdmatool metrics "${only[@]}" --by process -- \
		firmware_commands rdmatool -dd res show qp
}

@test "a QP whose firmware query fails is named, and the others are listed" {
	local failing others
	failing=$(workload_ids dc qp | sed -n 10p)
	others=$(guest rdmatool -j res show qp mlx5_0 | jq -c "map(.lqpn) - [$failing] | sort")
	set_firmware failing_qp "$failing"
	run --separate-stderr guest rdmatool -j res show qp mlx5_0
	assert_status 3
	assert_json 'map(.lqpn) | sort' "$others"
	assert_stderr "mlx5_0: QP $failing is missing: the driver's Query QP fails"
	run --separate-stderr guest rdmatool -j ps process "$(job_pid dc)"
	assert_status 3
	assert_json 'map(.qp)' '[21]'
}
