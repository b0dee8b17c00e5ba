#!/usr/bin/env bats
# shellcheck disable=SC2154 # bats' run sets stderr
load helpers

INCIDENTS=$ROOT/tests/data/incidents

# print_verdict PATH...: the exit status and the first row, with - for what is absent.
print_verdict() {
	local status=0 rows
	rows=$(rdmatool diagnose "$@" --no-header --fields confidence,code,host,link,peer-host,peer-link 2>/dev/null) || status=$?
	echo "$status" "$(head -n 1 <<<"$rows" | tr -s ' ')"
}

# assert_verdict EXPECTED PATH...
assert_verdict() {
	assert_equal "$(print_verdict "${@:2}")" "$1"
}

# copy_incident NAME: its captures, into the current directory caps/.
copy_incident() {
	cd "$BATS_TEST_TMPDIR" || return
	mkdir caps
	cp "$INCIDENTS/$1"/*.capture caps
}

# extract_incident NAME: the recorded incident, into the current directory caps/.
extract_incident() {
	cd "$BATS_TEST_TMPDIR" || return
	mkdir caps
	tar -C caps -xf "$ROOT/tests/incidents/recorded/$1.tar.xz"
}

# replace_facts HOST <DESCRIPTION: in caps/HOST.capture, as for mkcapture.
replace_facts() {
	{ echo "time $(head -n 1 "caps/$1.capture" | jq -r .time)" && echo "base caps/$1.capture" && cat; } | mkcapture >edited
	mv edited "caps/$1.capture"
}

# format_time HOST SECONDS: that long before caps/HOST.capture was made.
format_time() {
	date -u -d "$(head -n 1 "caps/$1.capture" | jq -r .time) - $2 seconds" +%FT%T.000Z
}

# print_retry_error HOST LOCAL-ADDRESS PEER-ADDRESS [STATUS]
print_retry_error() {
	echo "$1:41:45 [0] transport/net_ib.cc:1696 NCCL WARN NET/IB : Got completion from peer $3<5788> with" \
		"status=${4:-12} opcode=1 len=0 vendor err 129 (Recv) localGid ::ffff:$2 remoteGids::ffff:$3"
}

# Where a capture lacks the evidence, the row says that, with the status 3.
@test "the first row is the true cause of each incident" {
	local directory
	run diff - <(for directory in "$INCIDENTS"/*/; do
		echo "$(basename "$directory"): $(print_verdict "$directory")"
	done) <<-END
		acks-lost: 4 likely path-unreachable gpu2 rxe1/1 gpu1 rxe1/1
		b200-hosts: 3 - qps-not-sampled - - - -
		cloned-hosts: 4 likely address-duplicated host0.capture mlx5_0/1 - -
		cm-wrong-port: 4 likely connection-rejected gpu2 rxe0/1 - -
		counters-not-read: 4 proved address-removed gpu2 rxe0/1 - -
		cross-rail: 4 likely rails-differ gpu1 rxe0/1 gpu2 rxe1/1
		egress-loss-later: 4 likely path-unreachable gpu2 rxe0/1 gpu1 rxe0/1
		egress-loss: 4 likely path-unreachable gpu2 rxe0/1 gpu1 rxe0/1
		healthy-idle: 3 - no-traffic - - - -
		healthy-mpi: 0 - rdma-working - - - -
		healthy-with-stale-hosts: 0 - rdma-working - - - -
		ib-and-ethernet: 4 likely job-mixes-link-layers node1 - - -
		isolated-rails: 4 likely rails-differ node1 mlx5_0/1 node2 mlx5_3/1
		line-rate: 0 - rdma-working - - - -
		lossy-link: 3 possible path-lossy gpu1 rxe0/1 gpu2 rxe0/1
		mtu-lowered: 4 likely port-mtu-low gpu2 rxe0/1 - -
		nvme-path-down: 4 likely path-unreachable gpu1 rxe0/1 gpu2 rxe0/1
		rails-equal-lids: 3 possible peer-unresponsive gpu1 mlx5_1/1 - -
		raw-before-after: 4 likely peer-unresponsive gpu2 mlx5_0/1 - -
		retry-exceeded: 4 likely path-unreachable gpu1 rxe0/1 gpu2 rxe0/1
		stuck-clock-2s-off: 4 likely path-unreachable gpu1 bnxt_re0/1 gpu2 bnxt_re0/1
		stuck-with-stale-peer: 3 - peers-not-captured - - - -
		swapped-rails: 4 likely rails-swapped node3 mlx5_0/1 - -
		ud-only-loss: 4 likely path-unreachable gpu1 rxe0/1 gpu2 rxe0/1
		unequal-mtu: 4 likely mtus-differ node2 mlx5_0/1 node1 mlx5_0/1
		unprivileged: 3 - evidence-unreadable - - - -
		wireup-hang: 4 likely path-unreachable gpu1 rxe0/1 gpu2 rxe0/1
	END
	assert_output ''
}

@test "a row has its evidence, with numbers and sources" {
	run rdmatool diagnose "$INCIDENTS/egress-loss" -j
	assert_status 4
	assert_json '.[0] | [.rank, .ifname, .port, ."not-examined"[-1]]' '[1,"rxe0",1,"the log of the job"]'
	assert_json '.[0].evidence[0] | [.code, .process, .values.lqpn, .values.packets, .source]' \
		"[\"qp-packets-undelivered\",283,29,70,\"$INCIDENTS/egress-loss/gpu2.capture\"]"
	run rdmatool diagnose "$INCIDENTS/retry-exceeded" -j
	assert_json '.[0].evidence[0] | [.source, .line]' "[\"$INCIDENTS/retry-exceeded/job.log\",11]"
}

@test "filters select rows, and do not change the exit status" {
	run rdmatool diagnose "$INCIDENTS/egress-loss" host gpu1 -j
	assert_status 4
	assert_output '[]'
}

@test "an archive, --from and standard input give what the directory gives" {
	copy_incident retry-exceeded
	tar czf all.tar.gz -C "$INCIDENTS" retry-exceeded
	assert_verdict "$(print_verdict "$INCIDENTS/retry-exceeded")" all.tar.gz
	assert_verdict "$(print_verdict "$INCIDENTS/retry-exceeded")" caps - <"$INCIDENTS/retry-exceeded/job.log"
	assert_verdict "$(print_verdict "$INCIDENTS/egress-loss")" --from "$INCIDENTS/egress-loss"
	run --separate-stderr rdmatool diagnose missing/
	assert_status 1
	assert_stderr 'missing/'
}

@test "a damaged capture makes a working job inconclusive" {
	copy_incident healthy-mpi
	head -c 9000 caps/gpu2.capture | sed 's/gpu2/gpu3/' >caps/gpu3.capture
	assert_verdict '3 - evidence-unreadable - - - -' caps
}

@test "logs alone name the peer that all errors share, among 500 flushes" {
	local host
	cd "$BATS_TEST_TMPDIR"
	for host in {10..509}; do
		echo "gpu$host:41:45 [0] NCCL WARN NET/IB : Got completion from peer 10.0.0.1<5788> with status=5 opcode=1 len=0 vendor err 249"
	done >job.log
	for host in 1 2 3; do print_retry_error "gpu$host" "10.0.0.$host" 10.0.0.9; done >>job.log
	assert_verdict '4 likely port-unreachable 10.0.0.9 - - -' job.log
	head -n 500 job.log >flushes.log
	assert_verdict '3 possible connections-failed gpu10 - 10.0.0.1 -' flushes.log
	echo 'iteration 5' >empty.log
	assert_verdict '3 - captures-missing - - - -' empty.log
}

@test "a saved 'monitor all' names the port that went down before the error, and not after it or long before" {
	local event='[PORT_STATE] link rxe0/1 state changed from ACTIVE to DOWN'
	copy_incident retry-exceeded
	echo "$(format_time gpu1 590) $(print_retry_error gpu1 192.0.2.1 192.0.2.2)" >job.log
	echo "$(format_time gpu1 600) $event" >gpu2.events
	assert_verdict '4 likely link-went-down gpu2 rxe0/1 - -' caps job.log gpu2.events
	jq -nc --arg time "$(format_time gpu1 600)" '{ $time, event_type: "[GID_REMOVE]", ifname: "rxe0", port: 1,
		message: "192.0.2.2 removed from index 1" }' >gpu2.events
	assert_verdict '4 likely gid-changed gpu2 rxe0/1 - -' caps job.log gpu2.events
	printf '%s\n' "$(format_time gpu1 7200) $event" "$(format_time gpu1 60) $event" \
		"$(format_time gpu1 600) ${event/rxe0/rxe1}" >gpu2.events
	assert_verdict '4 likely path-unreachable gpu1 rxe0/1 gpu2 rxe0/1' caps job.log gpu2.events
	mv gpu2.events events
	run --separate-stderr rdmatool diagnose caps events
	assert_status 3
	assert_stderr 'the path names no captured host'
}

@test "perftest's header gives the ends of its error" {
	copy_incident healthy-idle
	printf ' %s address: LID 0000 QPN 0x0011\n GID: 00:00:00:00:00:00:00:00:00:00:255:255:%s\n' \
		local 198:51:100:02 remote 198:51:100:01 >job.log
	echo ' Failed status 12: wr_id 0 syndrom 0x0' >>job.log
	assert_verdict '4 likely path-unreachable gpu2 rxe1/1 gpu1 rxe1/1' caps job.log
}

@test "a rank that was killed is the cause of the timeouts to its host, unless it logged an error" {
	copy_incident healthy-idle
	print_retry_error gpu1 192.0.2.1 192.0.2.2 >job.log
	echo 'mpirun noticed that process rank 1 with PID 77 on node gpu2 exited on signal 9 (Killed).' >>job.log
	assert_verdict '4 likely process-exited gpu2 - - -' caps job.log
	print_retry_error gpu2 192.0.2.2 192.0.2.1 >>job.log
	assert_verdict '4 likely path-unreachable gpu1 rxe0/1 gpu2 rxe0/1' caps job.log
}

@test "routes and neighbour entries name the setting after the QPs are gone" {
	copy_incident healthy-idle
	print_retry_error gpu1 192.0.2.1 192.0.2.2 >job.log
	assert_verdict '4 likely path-unreachable gpu1 rxe0/1 gpu2 rxe0/1' caps job.log
	replace_facts gpu1 <<<$'fact neighbours eth1\ntext permanent 192.0.2.2 02:00:00:00:ff:ff\\n'
	assert_verdict '4 likely wrong-neighbour gpu1 rxe0/1 gpu2 rxe0/1' caps job.log
	replace_facts gpu1 <<<$'fact neighbours eth1\ntext reachable 192.0.2.2 02:00:00:00:02:02\\n'
	assert_verdict '4 likely arp-flux gpu2 rxe0/1 gpu1 rxe0/1' caps job.log
	replace_facts gpu2 <<<'fact routes eth1'
	assert_verdict '4 likely no-route gpu2 rxe0/1 gpu1 rxe0/1' caps job.log
}

# In the base64 of a reply to QUERY_QP, hop limit 64 with traffic class 104 is QGgA, and with 0 is QAAA.
@test "a port is proved only if the traffic class of its failed connections works on that rail" {
	extract_incident traffic-class-dropped
	assert_verdict '4 likely traffic-classes-differ gpu1 rxe0/1 gpu2 rxe0/1' caps
	cp caps/gpu3.capture gpu3.capture
	sed -i '/"query-qp /s/AAABQAAAAAAB/AAABQGgAAAAB/' caps/gpu3.capture
	assert_verdict '4 likely port-unreachable gpu1 rxe0/1 - -' caps
	mv gpu3.capture caps
	sed -i '/"query-qp /s/AAABQGgAAAAB/AAABQAAAAAAB/' caps/gpu1.capture
	assert_verdict '4 proved port-unreachable gpu1 rxe0/1 - -' caps
}

@test "a port without a capture is not proved, since its process may have exited" {
	extract_incident traffic-class-dropped
	rm caps/gpu1*
	assert_verdict '4 likely port-unreachable 192.0.2.1 - - -' caps
}

@test "the headers of its logs join the addresses of a host without a capture" {
	extract_incident host-powered-off
	assert_verdict '4 likely host-unreachable gpu4 - - -' caps
	cat caps/gpu4-*.log >gpu4.log
	rm caps/gpu4-*.log
	run rdmatool diagnose caps gpu4.log -j
	assert_json 'map(.host) | sort' '["192.0.2.4","198.51.100.4"]'
}

@test "a few retransmissions on other ports do not spread one port's loss over its rail" {
	extract_incident corrupted-packets
	run rdmatool diagnose caps -j
	assert_json 'map([.code, .host, .ifname])' '[["port-lossy","gpu2","rxe1"]]'
}

@test "an error that follows from the cause is evidence, and not a second cause" {
	local name
	for name in cross-rail swapped-cables duplicate-address; do
		run rdmatool diagnose "$ROOT/tests/incidents/recorded/$name.tar.xz" -j
		assert_json length 1
	done
}

@test "a clean probe gives status 0 only for hosts without a process that uses RDMA" {
	extract_incident probe-healthy
	assert_verdict '0 - rdma-working - - - -' caps
	sed -i '/^{"fact":"uverbs-holders"/d' caps/gpu2.capture
	run rdmatool diagnose caps
	assert_status 3
}

@test "a cgroup's refusal is a cause only of a failed allocation, also in a redacted capture" {
	extract_incident cgroup-limit
	rdmatool --from caps/gpu1.capture capture --redact redacted.capture
	run rdmatool diagnose redacted.capture caps/gpu1-*.log -j
	assert_json '.[0] | [.confidence, .code]' '["likely","cgroup-refused-requests"]'
	assert_verdict '3 - no-traffic - - - -' caps/*.capture
}

@test "a port that is down beside a working job is evidence, and the status is 0" {
	run rdmatool diagnose "$ROOT/tests/incidents/recorded/healthy-unused-port-down.tar.xz" -j
	assert_status 0
	assert_json 'map([.code, (.evidence | map(.code))])' '[["rdma-working",["connection-totals","link-down"]]]'
}

@test "a terminal gets the cause, why, what to do and what was not examined, at 80 and 120 columns" {
	local width
	for width in 80 120; do
		run script -qec "stty cols $width; env -u COLUMNS NO_COLOR=1 rdmatool diagnose '$INCIDENTS/cross-rail'" /dev/null </dev/null
		output=${output//$'\r'/}
		assert_status 4
		(($(wc -L <<<"$output") <= width)) || fail "wider than $width: $output"
		assert_matches "$output" $'^likely: rails-differ: gpu1 rxe0/1\n  192.0.2.1/24 connects .*\n  why:  gpu1 rxe0/1 QP 99 .*\n  do:   route between .*\n\nnot examined: '
	done
	run script -qec "env NO_COLOR=1 rdmatool diagnose '$INCIDENTS/healthy-mpi'" /dev/null </dev/null
	assert_status 0
	assert_matches "$output" '^rdma-working.*RAS.*flight'
}

@test "the troubleshooting guide has each code that can be a row" {
	local code codes missing=()
	mapfile -t codes < <(sed -nE '/Evidence that is never a cause/,/^$/d; /LOG_MESSAGE|, SKIPPED,/d
		s/^FINDING\(\w+, "([^"]+)".*/\1/p' "$ROOT"/lib/analysis/findings/{diagnosis,fit}.def)
	((${#codes[@]} > 50))
	for code in "${codes[@]}"; do
		grep -q "^| .*\`$code\`" "$ROOT/docs/troubleshooting.md" || missing+=("$code")
	done
	assert_equal "${missing[*]}" ''
}
