#!/usr/bin/env bats
# Real probes between two guests, "client" and "server", over rxe and then over siw.
# shellcheck disable=SC2154 # bats' run sets stderr
load ../helpers
load ../second_guest

setup_file() {
	start_second_guest "$SHARED"
	name_guest client
	second name_guest server
	second guest modprobe -a sch_ingress cls_u32 act_gact </dev/null
}

setup() {
	CAPTURES=$SECOND_VM/shared/captures-$BATS_TEST_NUMBER
}

teardown_file() {
	stop_second_guest
}

# probe_both ARGUMENT...: runs it in both guests. The server's rows must equal the client's.
probe_both() {
	local command=(rdmatool -j probe "$CAPTURES/" --hosts 2 --wait 100 "$@")
	second start_job probe "${command[@]}"
	run --separate-stderr guest "${command[@]}"
	assert_equal "$(second job_status probe)" "$status"
	assert_equal "$(second job_output probe)" "$output"
}

@test "loss between two hosts is that path and its direction" {
	second guest /usr/sbin/tc -batch - <<-END
		qdisc add dev eth0 clsact
		filter add dev eth0 ingress protocol ip u32 match ip dport 4791 0xffff action pass random determ drop 5
	END
	probe_both
	second guest /usr/sbin/tc qdisc delete dev eth0 clsact
	assert_status 4
	assert_json 'map("\(.host)>\(."peer-host") \(.result)")' '["client>server loss","server>client ok"]'
	run --separate-stderr rdmatool -j diagnose "$CAPTURES"
	assert_status 4
	assert_json '.[0] | [.code, .host, ."peer-host"]' '["path-lossy","client","server"]'
}

replace_rxe_by_siw() {
	guest rdma link delete rxe0 </dev/null
	load_driver siw
	guest /boot/sh -ec 'rdma link delete siw0; rdma link add siw0 type siw netdev eth0' </dev/null
}

@test "iWARP carries the probe, and writes, over RC" {
	replace_rxe_by_siw
	second replace_rxe_by_siw
	probe_both --bandwidth siw0 result ^slow
	assert_json 'map([.ifname, .sent, .received, .bandwidth > 0]) | unique' '[["siw0",336,336,true]]'
}
