# shellcheck shell=dash disable=SC2154,SC2034 # variables are shared with the staging scripts
# A link is down, or was down when the job failed.

stage_link_down_hang() {
	set_cause link-down 'One port loses its carrier; perftest hangs'
	expect_port
	add_ring "$rail"
	run_verbs ib_send_bw
	set_carrier "$host" "$rail" down
	wait_for_retransmissions
}

stage_link_down_before_job() {
	set_cause link-down 'One port has no carrier when the job starts'
	expect_port
	set_carrier "$host" "$rail" down
	add_connection "$peer" "$host" "$rail"
	launch_verbs ib_read_bw
	wait_for_log 'state is Down'
	wait_random_time
}

stage_link_disabled() {
	set_cause link-down 'One interface is set down under perftest, which fails'
	expect_port
	retry_count=3
	add_connection "$peer" "$host" "$rail"
	run_verbs ib_read_bw
	run_on "$host" "$IP" link set "eth$rail" down
	wait_for_completion_errors 1
}

stage_link_flap() {
	set_cause link-flap 'One port loses its carrier until its connections fail, and is up again in the captures'
	expect_port
	retry_count=3
	add_ring "$rail"
	run_verbs ib_read_bw
	set_carrier "$host" "$rail" down
	wait_for_completion_errors 2
	set_carrier "$host" "$rail" up
}

stage_link_flap_two_hosts() {
	set_cause link-flap 'A flap of the server port ends a job of two hosts; the client flapped earlier on the unused rail'
	expect_port
	retry_count=3
	set_carrier "$peer" "$other_rail" down
	set_carrier "$peer" "$other_rail" up
	assign_kernel_log "$peer"
	add_connection "$peer" "$host" "$rail"
	run_verbs ib_read_bw
	set_carrier "$host" "$rail" down
	wait_for_completion_errors 1
	set_carrier "$host" "$rail" up
}
