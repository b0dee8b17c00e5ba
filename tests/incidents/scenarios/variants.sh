# shellcheck shell=dash disable=SC2154,SC2034 # variables are shared with the staging scripts
# These were chosen without knowledge of the rules of diagnose.

stage_duplicate_address() {
	local first=$((host % HOST_COUNT + 1)) second=$(((host + 1) % HOST_COUNT + 1))
	set_cause duplicate-address 'An idle host gets the address of the server too, and announces it by ARP'
	expect_port
	add_suspect "$(format_port $first "$rail")"
	retry_count=3
	add_connection $second $first "$rail"
	run_verbs ib_read_bw
	replace_address "$host" "$rail" "$(get_address $first "$rail")/24"
	run_on "$host" arping -qU -c 2 -I "eth$rail" "$(get_address $first "$rail")" || true
	wait_for_completion_errors 1
}

stage_static_neighbour() {
	set_cause neighbour 'One host has a permanent ARP entry with an obsolete MAC for its peer'
	peer=$((host % HOST_COUNT + 1))
	expect_port
	run_on "$host" "$IP" neighbour replace "$(get_address "$peer" "$rail")" lladdr 02:00:00:00:99:99 dev "eth$rail"
	add_ring "$rail"
	run_verbs ib_send_bw
	wait_for_retransmissions
}

stage_swapped_cables() {
	set_cause loss 'The two cables of one host lead to the switches of the wrong rails'
	add_suspect "\"host\": \"gpu$host\", \"peer-host\": null"
	$IP link set "sw0p$host" master rail1
	$IP link set "sw1p$host" master rail0
	add_ring "$rail"
	launch_verbs ib_read_bw
	wait_for_log "$SETUP_ERROR"
	wait_random_time
}

stage_device_removed() {
	set_cause device-removed 'The RDMA device of one port disappears under perftest'
	expect_host
	retry_count=3
	add_ring "$rail"
	run_verbs ib_read_bw
	run_on "$host" "$RDMA" link delete "rxe$rail"
	wait_for_completion_errors 1
}

stage_receiver_frozen() {
	set_cause process-stopped 'The cgroup of one receiver of perftest is frozen'
	run_ring_with_server ib_send_bw
	expect_process "$pid"
	mkdir -p "$JOB/step_1"
	echo "$pid" >"$JOB/step_1/cgroup.procs"
	echo 1 >"$JOB/step_1/cgroup.freeze"
	wait_for_increase rcvd_rnr_err 3
}

stage_cgroup_limit() {
	local cgroup=/sys/fs/cgroup/limited
	set_cause cgroup-limit 'The rdma cgroup of one client allows 3 objects, so perftest cannot create its QP'
	expect_host
	mkdir -p $cgroup
	run_on "$host" sh -c "echo rxe$rail index=$(run_on "$host" "$RDMA" dev show "rxe$rail" | cut -d : -f 1) hca_object=3 >$cgroup/rdma.max"
	configure_host "$host" "echo 0 >$cgroup/cgroup.procs"
	add_connection "$host" "$peer" "$rail"
	launch_verbs ib_read_bw
	wait_for_programs
	wait_for_log "$SETUP_ERROR"
}

stage_traffic_class_dropped() {
	set_cause traffic-class 'One host uses traffic class 104, which the switches drop, and the others use 0'
	expect_host
	# shellcheck disable=SC2016 # it runs before each program
	configure_host "$host" 'set -- "$@" --tclass=104'
	drop_packets tx "$host" "$rail" "$ROCE match ip tos 104 0xfc"
	add_ring "$rail"
	run_verbs ib_send_bw
	wait_for_retransmissions
}

stage_host_powered_off() {
	set_cause host-down 'One host stops responding on every network, and has no capture'
	expect_host
	captured_hosts=$(echo "$HOSTS" | tr -d "$host")
	add_ring 0
	add_ring 1
	run_verbs ib_read_bw
	$IP link set "sw0p$host" down
	$IP link set "sw1p$host" down
	wait_for_retransmissions
}

stage_corrupted_packets() {
	set_cause partial-loss 'One in 8 packets to one port has a bit error, and fails its ICRC check'
	qp_timeout=15
	expect_port_alone
	add_ring "$rail"
	run_verbs ib_read_bw
	set_latency 10
	$TC qdisc replace dev "sw${rail}p$host" root netem delay 10ms corrupt 12%
	wait_for_retransmissions
}

stage_address_changed() {
	set_cause address 'One interface gets another address of its subnet under perftest, which fails'
	expect_port
	retry_count=3
	add_ring "$rail"
	run_verbs ib_send_bw
	replace_address "$host" "$rail" "$(get_address 5"$host" "$rail")/24"
	wait_for_completion_errors 2
}
