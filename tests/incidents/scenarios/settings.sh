# shellcheck shell=dash disable=SC2154,SC2034 # variables are shared with the staging scripts
# The two ends of a connection do not fit: MTU, subnet, route or GID.

SETUP_ERROR='Failed to modify|Incompatibility issue|Unable to|Couldn.t'

stage_mtu_lowered() {
	set_cause mtu 'The MTU of one interface is lowered to 1500 under a job that uses 4096'
	expect_port
	retry_count=3
	add_ring "$rail"
	run_verbs ib_send_bw
	run_on "$host" "$IP" link set "eth$rail" mtu 1500
	wait_for_completion_errors 1
}

stage_mtu_unequal() {
	set_cause mtu 'One interface has MTU 1500, and each end of a connection uses its own active MTU'
	expect_port
	run_on "$host" "$IP" link set "eth$rail" mtu 1500
	add_connection "$peer" "$host" "$rail"
	launch_verbs ibv_rc_pingpong
	for_each_connection wait_for_verbs_client
	wait_for_retransmissions
}

stage_mtu_switch_port() {
	set_cause switch-mtu 'One switch port has MTU 1500, so connections come up and full packets are lost'
	expect_port_alone
	$IP link set "sw${rail}p$host" mtu 1500
	add_ring "$rail"
	run_verbs ib_send_bw
	wait_for_retransmissions
}

stage_cross_rail() {
	set_cause route 'A connection crosses from one rail to the other, and nothing routes between them'
	expect_pair "$host" "$rail" "$peer" "$other_rail"
	add_connection "$host" "$peer" "$rail" "$other_rail"
	launch_verbs ib_read_bw
	wait_for_programs
	wait_for_log "$SETUP_ERROR"
}

stage_cross_rail_arp_flux() {
	local index
	set_cause route 'A connection crosses isolated rails, and the wrong port replies to ARP; perftest hangs'
	expect_pair "$host" "$rail" "$peer" "$other_rail"
	for index in $HOSTS; do
		run_on "$index" sysctl -qw net.ipv4.conf.eth0.arp_ignore=0 net.ipv4.conf.eth1.arp_ignore=0
	done
	add_connection "$host" "$peer" "$rail" "$other_rail"
	launch_verbs ib_send_bw
	wait_for_retransmissions
}

stage_swapped_subnets() {
	set_cause route 'The two interfaces of one host have the addresses of each other'
	expect_host
	replace_address "$host" 0 "$(get_address "$host" 1)/24"
	replace_address "$host" 1 "$(get_address "$host" 0)/24"
	add_ring "$rail"
	launch_verbs ib_read_bw
	wait_for_log "$SETUP_ERROR"
	wait_random_time
}

stage_gid_link_local() {
	set_cause gid 'One host uses GID index 0, which is link-local IPv6, and its peer uses IPv4'
	expect_port
	eval "gid_index_$host=0"
	add_connection "$peer" "$host" "$rail"
	launch_verbs ib_read_bw
	wait_for_log "$SETUP_ERROR"
	wait_random_time
}

stage_gid_shifted() {
	set_cause gid 'On one port, GID index 1 is an IPv6 address, and the IPv4 address has index 2'
	expect_port
	replace_address "$host" "$rail" "2001:db8::$host/64" "$(get_address "$host" "$rail")/24"
	add_connection "$peer" "$host" "$rail"
	launch_verbs ibv_rc_pingpong
	wait_for_log "$SETUP_ERROR"
	wait_random_time
}

stage_address_missing() {
	set_cause address 'One interface never got its address, so GID index 1 is unused'
	expect_port
	replace_address "$host" "$rail"
	add_connection "$peer" "$host" "$rail"
	launch_verbs ib_read_bw
	wait_for_log "$SETUP_ERROR"
	wait_random_time
}

stage_address_removed_hang() {
	set_cause address 'The address of one interface is removed under rping, which hangs'
	expect_port
	add_connection "$peer" "$host" "$rail"
	run_rping
	replace_address "$host" "$rail"
	wait_for_retransmissions
}

stage_address_removed_failure() {
	set_cause address 'The address of one interface is removed under perftest, which fails'
	expect_port
	retry_count=3
	add_connection "$peer" "$host" "$rail"
	run_verbs ib_read_bw
	replace_address "$host" "$rail"
	wait_for_completion_errors 1
}
