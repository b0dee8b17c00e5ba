#!/usr/bin/env bats
# MADs through Linux's ib_umad, ib_mad and mlx5_ib, with fake firmware, to the fabric of tests/simulator.
# mlx5_0 is its gpu4-0, which has the LID 7 on leaf1. The QP sends to gpu5-0, LID 9 on leaf3.
# shellcheck disable=SC2154 # bats' run sets stderr
load ../helpers
load ../fabric

setup_file() {
	start_guest_fabric
	start_workload trainer dev name=mlx5_0 distinct dlid=9
}

@test "the portable program, which contains libibumad, reports what the ordinary program does" {
	assert_same_output guest "$BUILD/portable/bin/rdmatool" -j fabric -- guest rdmatool -j fabric
	assert_equal "$(read_mad_counts)" '20 0'
}

@test "the commands send only Gets, and name the cable of a stuck QP" {
	local qp caps=$BATS_TEST_TMPDIR/caps
	qp=$(workload_ids trainer qp)
	run --separate-stderr guest rdmatool -j fabric
	assert_status 0
	assert_json '.[] | [.ifname, ."peer-node", ."peer-node-port", .verdict, ."sm-state"]' '["mlx5_0","leaf1",4,"ok","master"]'
	assert_equal "$(read_mad_counts)" '10 0'

	run --separate-stderr guest rdmatool -j fabric path mlx5_0/1 lqpn "$qp" --window 0.1
	assert_status 0
	assert_json '.[3] | [."peer-node", ."errors-rise"]' '["gpu5 mlx5_0",0]'
	assert_equal "$(read_mad_counts)" '40 0'

	set_firmware stuck_qp "$qp"
	guest_simulator signal STOP
	guest_simulator console 'Unlink "leaf3"[1]'
	guest rdmatool capture --query --window 0.5 - >/dev/null
	assert_equal "$(read_mad_counts)" '0 0'
	guest rdmatool capture --fabric "$caps/"
	assert_matches "$(read_mad_counts)" '^[34][0-9] 0$'
	run --separate-stderr rdmatool --from "$caps" -j conn
	assert_json 'map(.verdict)' '["stuck"]'
	run --separate-stderr rdmatool -j diagnose "$caps"
	assert_status 4
	assert_json '.[0] | [.confidence, .code, .summary]' \
		'["proved","cable-down","leaf3 port 1 is down, and the route to LID 9 leads into it"]'
	assert_json 'map(select(.code == "peer-unresponsive"))' '[]'
}

@test "the kernel's timeout ends the walk after one request and its retry" {
	guest_simulator console 'Error "leaf1"[4] 100'
	read_mad_counts
	run --separate-stderr guest rdmatool -j fabric --fields verdict,node-port,sm-state
	assert_status 3
	assert_json '.[]' '{"verdict":"no-reply","node-port":1}'
	# Three SMPs and one query of the counters for the adapter itself.
	assert_matches "$(read_mad_counts)" '^[67] 0$'
}

@test "a missing permission, device node or module is named" {
	guest chmod 600 /dev/infiniband/umad0
	run --separate-stderr -1 guest -u nobody rdmatool fabric
	assert_stderr 'mlx5_0/1: cannot send MADs: no permission to open its /dev/infiniband/umadN'
	run --separate-stderr -1 guest unshare -m sh -c 'mount -t tmpfs none /dev/infiniband && rdmatool fabric'
	assert_stderr 'its /dev/infiniband/umadN is missing'
	run --separate-stderr -1 guest sh -c '/boot/rmmod ib_umad && rdmatool fabric'
	assert_equal "$stderr" "rdmatool: mlx5_0/1: cannot send MADs: the module ib_umad is not loaded; run 'modprobe ib_umad'"
}
