#!/usr/bin/env bats
# conn on one host, where both ends are in view. drivers/conn-hosts.bats has two hosts.

load helpers

setup_file() {
	reset_guest
	load_driver wire
}

run_conn() {
	run --separate-stderr guest rdmatool -j conn "$@"
	assert_status 0
}

# bats test_tags=linux:5_10
@test "a QP that is requested by link and number is paired with its end on another device" {
	local lqpn
	start_job server rping -s -a 198.18.0.2
	wait_until has_cm_ids LISTEN 7174 1
	start_job client rping -c -a 198.18.0.2 -I 198.18.0.1
	wait_until has_cm_ids CONNECT 7174 2
	lqpn=$(guest rdmatool -j res show qp link left/1 type RC | jq '.[0].lqpn')
	run_conn link left/1 lqpn "$lqpn"
	assert_json 'map([.verdict, ."peer-ip", ."peer-link", ."peer-process", ."rx-pps" > 0])' \
		"[[\"moving\",\"198.18.0.2\",\"right/1\",$(job_pid server),true]]"
	stop_job client
	stop_job server
}

# start_pair NAME PORT PROGRAM ARGUMENT...: a perftest client on "left" that sends to its server on "right".
start_pair() {
	local command=(stdbuf -oL "$3" -F -x 1 -p "$2" -s 4096 -t 8 --run_infinitely -D 1 "${@:4}")
	start_job "$1-server" env SLURM_PROCID=3 "${command[@]}" -d right
	wait_until guest /boot/grep -qi ":$(printf %04x "$2") 0*:0000 0A" /proc/net/tcp /proc/net/tcp6
	start_job "$1" env SLURM_PROCID=0 OMPI_COMM_WORLD_RANK=17 "${command[@]}" -d left 127.0.0.1
	await_job "$1" '^ *4096 +[0-9]'
}

@test "a stall with a long timeout is sampled again until it is proved, and the ranks are shown" {
	start_pair lost 18601 ib_write_bw -u 17
	guest /boot/sh -ec 'kill -STOP $1; /boot/sleep 0.5
		/usr/bin/ip neighbour replace 198.18.0.2 lladdr 02:00:00:00:00:99 dev wl; kill -CONT $1' - "$(job_pid lost)"
	run_conn pid "$(job_pid lost)" --fields code,rank,peer-rank
	guest ip neighbour delete 198.18.0.2 dev wl
	stop_job lost
	stop_job lost-server
	assert_json 'map([.code, .rank, ."peer-rank"])' '[["qp-packets-undelivered",17,3]]'
}

@test "a sender whose receiver posts nothing is waiting, and is stuck only if that is stopped" {
	start_workload late dev name=left unreceived
	run_conn pid "$(job_pid late)" verdict ^quiet,idle
	assert_json 'map(.code)' '["qp-receiver-not-ready"]'
	guest /boot/kill -STOP "$(job_pid late)"
	run_conn pid "$(job_pid late)" verdict stuck
	stop_job late
	assert_json 'map(.code)' '["qp-receiver-stopped"]'
}

@test "PSNs that differ from the start do not make an unused QP stuck" {
	start_workload unused dev name=left qp state=rts
	run_conn pid "$(job_pid unused)"
	assert_json 'map(.verdict)' '["quiet"]'
	assert_contains "$output" 'may have been given different PSNs'
}

@test "doctor --query reports an orphan, with a command that shows it" {
	start_workload orphan dev name=left qp state=rts remote=9999
	run --separate-stderr guest rdmatool -j doctor --query check qp-stuck
	assert_json 'map([.severity, .fix])' '[["warning","rdmatool conn link left/1 verdict orphaned"]]'
	assert_contains "$output" 'it names QP 9999 on left/1, which does not exist'
}

@test "unequal path MTUs are named before any packet is lost" {
	local first
	# rxe numbers its QPs in turn, so each end can name the other before that exists.
	start_workload probe dev name=left qp
	first=$(($(workload_ids probe qp) + 1))
	start_workload unequal dev name=left qp state=rts remote=$((first + 1)) \
		distinct gid=1 dgid=::ffff:198.18.0.1 remote=$first
	run_conn --window 0.1 link left/1 lqpn $first
	assert_json 'map(."peer-state")' '["RTS"]'
	assert_matches "$output" "its path MTU is 1024 and the peer's is [0-9]+"
}

@test "the summary names a stopped peer, although nothing is outstanding" {
	start_workload held connection address=198.18.0.1
	guest /boot/kill -STOP "$(job_pid held)"
	run guest script -qec "stty cols 300; rdmatool conn --window 0.1 pid $(job_pid held)" /dev/null
	assert_matches "$output" "2 with a stopped peer, all to left/1.*process $(job_pid held) is stopped"
	stop_job held
}

@test "a missing route is named" {
	local index
	guest ip address add 2001:db8:7::1/64 dev wl nodad
	guest ip route add 2001:db8:8::/64 dev wl
	guest ip neighbour add 2001:db8:8::9 lladdr 02:00:00:00:00:09 dev wl
	wait_until guest sh -c 'rdmatool gid left | grep -q 2001:db8:7::1'
	index=$(guest rdmatool -j gid left gid 2001:db8:7::1 | jq '.[0].index')
	start_workload routed dev name=left distinct gid="$index" dgid=2001:db8:8::9
	run_conn --window 0.1 pid "$(job_pid routed)"
	assert_json 'map(.cause | contains("route"))' '[false]'
	guest ip route delete 2001:db8:8::/64 dev wl
	run_conn --window 0.1 pid "$(job_pid routed)"
	assert_json 'map(.cause | endswith("; it has no route to the peer"))' '[true]'
}

@test "from another namespace, --all-netns finds the same pair and the same route" {
	start_workload pair connection address=198.18.0.1 port=7175
	run --separate-stderr guest unshare -n rdmatool --all-netns -j conn --window 0.1 pid "$(job_pid pair),$(job_pid routed)"
	assert_status 0
	assert_json 'map([."peer-ip", ."peer-state"]) | sort' '[["198.18.0.1","RTS"],["198.18.0.1","RTS"],["2001:db8:8::9",null]]'
	assert_contains "$output" 'it has no route to the peer'
}

@test "a next hop that does not respond is named" {
	guest ip neighbour add 198.18.0.9 lladdr 02:00:00:00:00:09 dev wl
	start_workload outbound dev name=left distinct gid=1 dgid=::ffff:198.18.0.9
	guest ip neighbour replace 198.18.0.9 dev wl nud failed
	run_conn --window 0.1 pid "$(job_pid outbound)"
	assert_json 'map([.verdict, (.cause | split("; ")[1])])' '[["unknown","its next hop does not answer ARP or neighbour discovery"]]'
}
