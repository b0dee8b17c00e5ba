#!/usr/bin/env bats
# Linux's mlx5 driver on Ethernet, with fake firmware.
# shellcheck disable=SC2154 # bats' run sets stderr
# bats file_tags=all-kernels

load common
load ../../redact

setup_file() {
	load_driver mlx5-roce
	start_on mlx5_0 distinct gid=3 dgid=::ffff:203.0.113.130 traffic-class=106 sl=3 \
		distinct gid=2 remote=4661 distinct type=ud psn=300
}

@test "every listing is rdma's, but for the listed differences" {
	listings_are_those_of_rdma
}

@test "Query QP gives what the owner gets, on RoCE v1 and v2" {
	local all="lqpn sq-psn path-mtu sq-sig-all sq-draining pkey-index $RECEIVES"
	replies_are_the_owners
	# The driver reports the service level 0 whatever was set.
	assert_attributes 1 "$all rqpn rq-psn access static-rate $ROUTE $REQUESTER $RESPONDER"
	assert_attributes 3 "$all qkey"
	assert_json 'sort_by(.lqpn) | map([."sgid-index", ."traffic-class"])' '[[3,106],[2,104],[null,null]]'
}

@test "ps counts the process's objects" {
	ps_counts 3
}

@test "doctor reports no problem, although the firmware once dropped packets" {
	doctor_finds
}

@test "metrics have the port's errors and the QPs" {
	metrics_count RC 2
	assert_sample 'rdma_port_errors_total{device="mlx5_0",port="1",counter="out_of_buffer"} 3'
}

@test "a capture replays the live output, raw dumps included" {
	replay_is_the_same '-r --decode res show '{qp,cq,mr}
}

@test "gid pick selects the RoCE v2 GID of the IPv4 address" {
	run_rdmatool gid pick mlx5_0
	assert_status 0
	assert_output 3
}

@test "a QP's context decodes to the path that its owner set" {
	run_rdmatool -r --decode res show qp lqpn "$(get_qp_number 1)" --format csv --no-header --fields \
		"$(echo context.primary_address_path.{rgid_rip,rmac,src_addr_index,dscp,eth_prio,flow_label} | tr ' ' ,)"
	assert_status 0
	assert_equal "$stderr" ''
	assert_output 0000:0000:0000:0000:0000:ffff:cb00:7182,00:02:c9:ab:cd:01,3,26,3,777
}

@test "a capture with raw dumps is redacted without a change to its verdicts" {
	CAPTURE_OPTIONS=--raw assert_guest_is_redacted 0xcb007182
	refute_contains "$(<"$BATS_TEST_TMPDIR/redacted")" '"nldev 19'
}
