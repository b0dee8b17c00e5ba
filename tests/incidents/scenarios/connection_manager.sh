# shellcheck shell=dash disable=SC2154,SC2034 # variables are shared with the staging scripts
# rdma_cm and NVMe over RDMA. Either end may be named where the client's request is the mistake.

expect_either_host() {
	add_suspect "\"host\": \"gpu$host\""
	add_suspect "\"host\": \"gpu$peer\", \"peer-host\": \"gpu$host\""
}

stage_cm_refused() {
	set_cause refused 'rping connects to a port on which nothing listens, beside a working connection'
	expect_either_host
	add_connection "$peer" "$host" "$rail"
	run_rping
	connect_rping "$peer" "$rail" "$(get_address "$host" "$rail")" 7999
	wait_for_log REJECTED
}

stage_cm_unassigned_address() {
	set_cause no-such-peer 'rping connects to an address that no host has'
	expect_host
	connect_rping "$host" "$rail" "$(get_address 77 "$rail")" 7999
	wait_for_log ADDR_ERROR
}

# Two clients connect to the faulty port, and have a working connection with each other.
connect_through_loss() {
	local first=$((host % HOST_COUNT + 1)) second=$(((host + 1) % HOST_COUNT + 1))
	expect_port_alone
	add_connection $first $second "$rail"
	run_rping
	drop_packets rx "$host" "$rail"
	connections=''
	add_connection $first "$host" "$rail"
	add_connection $second "$host" "$rail"
	launch_rping
	wait_until has_resource $second cm_id "CONNECT .*dst-addr $(get_address "$host" "$rail"):"
}

stage_cm_connecting() {
	set_cause loss 'The RoCE packets to the server are dropped; two rping clients are still connecting'
	connect_through_loss
	sleep 5
}

stage_cm_timeout() {
	set_cause loss 'The RoCE packets to the server are dropped; two rping clients have timed out'
	connect_through_loss
	attempt_limit=400
	wait_until has_exited "$pid"
	wait_for_log UNREACHABLE
}

stage_nvme_wrong_port() {
	set_cause refused 'The initiator connects to port 4421, and the target listens on 4420'
	expect_either_host
	listen_nvme "$host" "$rail"
	connect_nvme "$peer" "$rail" "$(get_address "$host" "$rail")" 4421
	wait_for_kernel_message 'Connect rejected'
}

stage_nvme_wrong_rail() {
	set_cause refused 'The target listens only on the address of its other rail'
	expect_either_host
	listen_nvme "$host" "$other_rail"
	connect_nvme "$peer" "$rail" "$(get_address "$host" "$rail")"
	wait_for_kernel_message 'Connect rejected'
}

stage_nvme_listener_removed() {
	set_cause refused 'The target stops listening on one rail, and that controller is reconnecting'
	expect_either_host
	run_nvme "$peer" "$host"
	rm "$NVMET/ports/$rail/subsystems/$NQN"
	wait_for_kernel_message 'Failed reconnect attempt'
}

stage_nvme_loss() {
	set_cause loss 'The RoCE packets to one port of the target are dropped, and that controller is reconnecting'
	expect_path "$peer" "$rail" "$host" "$rail"
	run_nvme "$peer" "$host"
	drop_packets rx "$host" "$rail"
	wait_for_kernel_message 'Reconnecting in'
	sleep 3
}

stage_nvme_link_down() {
	set_cause link-down 'One port of the target has no carrier, and that controller is reconnecting'
	expect_port
	run_nvme "$peer" "$host"
	set_carrier "$host" "$rail" down
	wait_for_kernel_message 'Reconnecting in'
}
