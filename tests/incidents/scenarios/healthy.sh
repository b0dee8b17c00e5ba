# shellcheck shell=dash disable=SC2154,SC2034 # variables are shared with the staging scripts
# RDMA works for the job. Most of these have something irregular that is no cause.

stage_healthy_idle() {
	set_cause healthy 'No program runs'
	captured_hosts=$HOSTS
}

stage_healthy_read() {
	set_cause healthy 'perftest reads on both rails'
	add_both_rails
	run_verbs ib_read_bw
}

stage_healthy_send_two_hosts() {
	set_cause healthy 'perftest sends between two hosts'
	add_connection "$host" "$peer" "$rail"
	run_verbs ib_send_bw
}

stage_healthy_rping() {
	set_cause healthy 'rping runs between two hosts'
	add_connection "$peer" "$host" "$rail"
	run_rping
}

stage_healthy_finished() {
	set_cause healthy 'perftest has finished'
	iteration_count=20
	add_connection "$host" "$peer" "$rail"
	launch_verbs ib_read_bw
	wait_for_programs
	wait_for_log '^ 4096 +20 '
}

stage_healthy_after_loss() {
	set_cause healthy 'Loss at one port has ended, the job has recovered, and the counters keep their totals'
	add_connection "$peer" "$host" "$rail"
	run_verbs ib_send_bw
	drop_packets tx "$host" "$rail"
	wait_for_increase completer_retry_err 2
	stop_dropping "$host" "$rail"
	wait_for_increase rcvd_pkts 30
}

stage_healthy_after_flap() {
	set_cause healthy 'One port flapped before the job started'
	set_carrier "$host" "$rail" down
	set_carrier "$host" "$rail" up
	add_connection "$host" "$peer" "$rail"
	run_verbs ib_read_bw
}

stage_healthy_unused_port_down() {
	set_cause healthy 'A port on the rail that the job does not use has no carrier'
	set_carrier "$host" "$other_rail" down
	add_connection "$peer" "$host" "$rail"
	run_verbs ib_read_bw
}

stage_healthy_unused_port_mtu() {
	set_cause healthy 'A port on the rail that the job does not use has MTU 1500'
	run_on "$host" "$IP" link set "eth$other_rail" mtu 1500
	add_connection "$host" "$peer" "$rail"
	run_verbs ib_send_bw
}

stage_healthy_routed_rails() {
	set_cause healthy 'Connections cross from one rail to the other through a router'
	route_between_rails
	add_connection "$peer" "$host" "$rail" "$other_rail"
	run_verbs ib_read_bw
}

stage_healthy_address_added() {
	set_cause healthy 'One interface gets a second address under the job'
	add_connection "$host" "$peer" "$rail"
	run_rping
	run_on "$host" "$IP" address add "2001:db8::$host/64" dev "eth$rail"
}

stage_healthy_capture_missing() {
	set_cause healthy 'One host of the job has no capture'
	captured_hosts=$peer
	add_connection "$peer" "$host" "$rail"
	run_verbs ib_send_bw
}

stage_healthy_passive_server_stopped() {
	set_cause healthy 'The server of RDMA reads is stopped, which does not affect them'
	add_connection "$peer" "$host" "$rail"
	run_verbs ib_read_bw
	kill -STOP "$(get_last_pid "$host")"
	wait_for_increase rcvd_pkts 10
}

stage_healthy_nvme() {
	set_cause healthy 'NVMe has a live controller on each rail'
	run_nvme "$peer" "$host"
}

stage_healthy_nvme_after_refusal() {
	set_cause healthy 'An earlier connection was refused; NVMe then connected, and works'
	nvme_target=$host
	connect_nvme "$peer" "$rail" "$(get_address "$host" "$rail")"
	wait_for_kernel_message 'Connect rejected'
	run_nvme "$peer" "$host"
}
