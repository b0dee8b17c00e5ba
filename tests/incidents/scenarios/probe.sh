# shellcheck shell=dash disable=SC2154,SC2034 # variables are shared with the staging scripts
# Idle hosts, whose only evidence is 'rdmatool probe'. It writes the captures itself.

# run_probe 'HOST...'
run_probe() {
	local index pids='' pid
	for index in $1; do
		exec_on "$index" env SLURM_STEP_NUM_TASKS="$HOST_COUNT" SLURM_STEP_NODELIST="gpu[1-$HOST_COUNT]" \
			rdmatool --deadline 0 probe "$OUTPUT/" >/dev/null &
		pids="$pids $!"
	done
	for pid in $pids; do
		wait "$pid" || [ $? -ge 3 ]
	done
	captured_hosts=' '
}

stage_probe_healthy() {
	set_cause healthy 'A probe of idle hosts, whose rails do not reach each other'
	run_probe "$HOSTS"
}

stage_probe_large_packets() {
	set_cause probe-mtu 'The switch drops the packets of 4,096 bytes or more from one port'
	expect_port_alone
	drop_packets tx "$host" "$rail" "$ROCE match u16 0x1000 0x1000 at 2"
	run_probe "$HOSTS"
}

stage_probe_some_flows() {
	set_cause probe-flows 'The switch drops the flows to one port whose UDP source port has bit 0 set'
	expect_port_alone
	drop_packets rx "$host" "$rail" "$ROCE match ip sport 1 1"
	run_probe "$HOSTS"
}

stage_probe_cut_off() {
	set_cause loss 'A switch port forwards nothing, and keeps its carrier'
	expect_port_alone
	drop_packets tx "$host" "$rail" "$ALL_FRAMES"
	drop_packets rx "$host" "$rail" "$ALL_FRAMES"
	run_probe "$HOSTS"
}

stage_probe_lossy_port() {
	set_cause partial-loss 'One in 20 packets from one port is lost'
	expect_port_alone
	drop_some_packets tx "$host" "$rail" 20
	run_probe "$HOSTS"
}

stage_probe_absent_host() {
	set_cause probe-absent 'One host never starts the probe'
	expect_host
	run_probe "$(echo "$HOSTS" | tr -d "$host")"
}
