# shellcheck shell=dash disable=SC2154,SC2034 # variables are shared with the staging scripts
# The network works, and one process does not.

# run_ring_with_server PROGRAM: sets $pid to the server on the faulty host.
run_ring_with_server() {
	local server_port=$((tcp_port + (host + HOST_COUNT - 2) % HOST_COUNT + 1))
	add_ring "$rail"
	run_verbs "$1"
	eval "pid=\$server_pid_$server_port"
}

stage_receiver_stopped() {
	set_cause process-stopped 'One receiver of perftest gets SIGSTOP, and its sender gets RNR NAKs'
	run_ring_with_server ib_send_bw
	expect_process "$pid"
	kill -STOP "$pid"
	wait_for_increase rcvd_rnr_err 3
}

stage_server_killed() {
	set_cause process-dead 'One server of perftest is killed, and its client exceeds its retries'
	expect_host
	retry_count=3
	run_ring_with_server ib_read_bw
	kill -KILL "$pid"
	wait_for_completion_errors 1
}

stage_server_killed_hang() {
	set_cause process-dead 'One server of perftest is killed, and its client retries without limit'
	expect_host
	add_connection "$peer" "$host" "$rail"
	run_verbs ib_send_bw
	kill -KILL "$(get_last_pid "$host")"
	wait_for_retransmissions
}

stage_memlock() {
	set_cause memlock 'One host has a limit of 4 KiB on locked memory, and perftest cannot register its buffer'
	expect_host
	limit_locked_memory "$host" 4
	add_connection "$host" "$peer" "$rail"
	launch_verbs ib_read_bw
	wait_for_log 'allocate MR'
	wait_random_time
}
