#!/usr/bin/env bats

load helpers

@test "without an RDMA device the demo shows the recorded QPs, with a notice" {
	[[ ! -e /sys/class/infiniband ]] || skip 'this kernel has RDMA'
	run --separate-stderr "$ROOT/tests/demo"
	assert_status 0
	assert_contains "${lines[0]}" 'from a capture'
	assert_matches "$output" 'rxe0/1 +17 +18 +RC .* RTS .* rping'
	assert_matches "$output" 'on fake firmware.* 137 +RC +RTS +4 +16'
	assert_equal "$stderr" ''
}

@test "the mlx5 capture has Query QP's responses too, in which the stuck QP is the outlier" {
	run --separate-stderr rdmatool --from "$ROOT/tests/data/fake-mlx5.capture" -j res query qp type RC
	assert_status 0
	assert_json 'map([.lqpn, ."traffic-class"]) | sort' '[[136,106],[137,0],[138,106]]'
}
