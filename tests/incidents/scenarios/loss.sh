# shellcheck shell=dash disable=SC2154,SC2034 # variables are shared with the staging scripts
# The network drops packets, and no host's configuration shows it.

stage_loss_tx_hang() {
	set_cause loss 'The switch drops the RoCE packets that one port sends; perftest hangs'
	expect_port_alone
	add_both_rails
	run_verbs ib_read_bw
	drop_packets tx "$host" "$rail"
	wait_for_retransmissions
}

stage_loss_rx_hang() {
	set_cause loss 'The switch drops the RoCE packets to one port; perftest hangs'
	expect_port_alone
	add_ring "$rail"
	run_verbs ib_send_bw
	drop_packets rx "$host" "$rail"
	wait_for_retransmissions
}

stage_loss_tx_failure() {
	set_cause loss 'The switch drops the RoCE packets that one port sends; its two connections have failed'
	expect_port_alone
	retry_count=3
	add_ring "$rail"
	run_verbs ib_read_bw
	drop_packets tx "$host" "$rail"
	wait_for_completion_errors 2
}

stage_loss_rx_failure() {
	set_cause loss 'The switch drops the RoCE packets to one port; its two connections have failed'
	expect_port_alone
	retry_count=3
	add_both_rails
	run_verbs ib_send_bw
	drop_packets rx "$host" "$rail"
	wait_for_completion_errors 2
}

stage_loss_all_frames() {
	set_cause loss 'A switch port forwards nothing, and keeps its carrier; rping hangs'
	expect_port_alone
	add_ring "$rail"
	run_rping
	drop_packets tx "$host" "$rail" "$ALL_FRAMES"
	drop_packets rx "$host" "$rail" "$ALL_FRAMES"
	wait_for_retransmissions
}

stage_loss_one_path() {
	set_cause loss 'The switch drops the packets from one port to one other; both work with the rest'
	peer=$((host % HOST_COUNT + 1))
	expect_path "$host" "$rail" "$peer" "$rail"
	add_ring "$rail"
	run_verbs ib_send_bw
	drop_packets tx "$host" "$rail" "$ROCE match ip dst $(get_address "$peer" "$rail")"
	wait_for_retransmissions
}

stage_loss_two_hosts() {
	set_cause loss 'In a job of two hosts, the acknowledgements of the receiver are lost'
	expect_path "$host" "$rail" "$peer" "$rail"
	add_connection "$peer" "$host" "$rail"
	run_verbs ib_send_bw
	drop_packets tx "$host" "$rail"
	wait_for_retransmissions
}

stage_loss_whole_host() {
	set_cause loss 'The RoCE packets to both ports of one host are dropped, as by its firewall'
	add_suspect "\"host\": \"gpu$host\", \"link\": null, \"peer-host\": null"
	add_ring 0
	add_ring 1
	run_verbs ib_read_bw
	drop_packets rx "$host" 0
	drop_packets rx "$host" 1
	wait_for_retransmissions
}

stage_loss_whole_rail() {
	local index
	set_cause loss 'The switch of one rail drops all RoCE packets; the other rail works'
	add_suspect "\"host\": null, \"link\": \"rxe$rail/1\""
	add_ring 0
	add_ring 1
	run_verbs ib_read_bw
	for index in $HOSTS; do drop_packets tx "$index" "$rail"; done
	wait_for_increase completer_retry_err 12
}

stage_partial_loss_rx() {
	set_cause partial-loss 'One in 10 packets to one port is lost; perftest is slow'
	qp_timeout=15
	expect_port_alone
	add_ring "$rail"
	run_verbs ib_send_bw
	set_latency 10
	drop_some_packets rx "$host" "$rail" 10
	wait_for_retransmissions
}

stage_partial_loss_tx() {
	set_cause partial-loss 'One in 8 packets from one port is lost; perftest is slow'
	qp_timeout=15
	expect_port_alone
	add_ring "$rail"
	run_verbs ib_read_bw
	set_latency 10
	drop_some_packets tx "$host" "$rail" 8
	wait_for_retransmissions
}

stage_partial_loss_two_hosts() {
	set_cause partial-loss 'In a job of two hosts, one in 20 data packets is lost'
	qp_timeout=15
	expect_path "$host" "$rail" "$peer" "$rail"
	add_connection "$host" "$peer" "$rail"
	run_verbs ib_send_bw
	set_latency 3
	drop_some_packets tx "$host" "$rail" 20
	wait_for_retransmissions
}
