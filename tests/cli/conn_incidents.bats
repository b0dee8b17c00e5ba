#!/usr/bin/env bats
# conn on the incidents of tests/data/incidents, and captures that were made at different times.

load helpers
load ../ring

INCIDENTS=$ROOT/tests/data/incidents

# run_incident NAME ARGUMENT...: runs rdmatool -j on the incident's captures.
run_incident() {
	local captures=("$INCIDENTS/$1"/*.capture)
	run --separate-stderr rdmatool "${captures[@]/#/--from=}" -j "${@:2}"
}

# assert_verdicts NAME EXPECTED [FILTER]...: EXPECTED has "HOST LQPN VERDICT CODE" for each row, joined by commas.
assert_verdicts() {
	run_incident "$1" conn "${@:3}"
	assert_json 'map([.host, .lqpn, .verdict, .code] | join(" ")) | join(", ")' "$2"
}

# set_time TIME: copies a capture from standard input, with that time of day in its header.
set_time() {
	sed -E "1s/(\"time\":\"[0-9-]*T)[0-9:]*/\\1$1/"
}

@test "a stall is found although the retry counters were not read" {
	assert_verdicts counters-not-read 'gpu1 17 stuck qp-packets-undelivered' host gpu1 lqpn 17
}

@test "rails with equal LIDs and QP numbers are ambiguous, and the stalled one is named" {
	run_incident rails-equal-lids conn --count-by verdict,code
	assert_json 'map([.verdict, .code, .count])' '[["unknown","qp-peer-ambiguous",4]]'
	run_incident rails-equal-lids conn summary group may-be-stuck
	assert_json 'map([.total, .from])' '[[1,"gpu1 mlx5_1/1"]]'
}

@test "resends of a stalled QP show that its acknowledgements are lost" {
	assert_verdicts acks-lost 'gpu1 115 stuck qp-acks-lost, gpu2 113 quiet qp-no-progress' link rxe1/1
}

@test "loss in one direction makes only the sender stuck, also if it is sampled within a resend" {
	assert_verdicts egress-loss 'gpu2 29 stuck qp-packets-undelivered' verdict ^quiet
	assert_verdicts egress-loss-later 'gpu2 29 stuck qp-packets-undelivered' verdict ^quiet
	assert_verdicts cross-rail 'gpu1 99 stuck qp-packets-undelivered' verdict ^quiet
}

@test "healthy and merely lossy jobs have no problem" {
	for incident in healthy-idle healthy-mpi lossy-link cm-wrong-port line-rate; do
		run_incident $incident conn summary kind problem
		assert_status 0
		assert_equal "$incident $output$stderr" "$incident []"
	done
}

@test "without the privilege to read a context, no QP is quiet" {
	run_incident unprivileged conn type RC --count-by verdict,code
	assert_status 3
	assert_json 'map([.verdict, .code, .count])' '[["unknown","qp-context-unreadable",2]]'
}

@test "the summary counts what has no row, and filters list it" {
	local totals='map([.group, .total] | join(" ")) | join(", ")'
	run_incident wireup-hang conn summary kind omitted
	assert_json "$totals" 'ud-qps 2, init-qps 2'
	run_incident ud-only-loss conn summary
	assert_json "$totals" 'ud-qps 4'
	run_incident nvme-path-down conn summary
	assert_json "$totals" 'connecting-cm-ids 2'
	assert_verdicts wireup-hang 'gpu1 106  qp-left-in-init, gpu2 101  qp-left-in-init' state INIT
	assert_verdicts wireup-hang 'gpu1 104  qp-datagram' type UD host gpu1
	assert_verdicts wireup-hang 'gpu1 105 quiet qp-all-received' state RTS host gpu1
	run_incident nvme-path-down conn code qp-connecting --fields process-name,peer-addr
	assert_json 'map(join(" "))' '["rping 192.0.2.2:7174","nvme_rdma 192.0.2.2:4420"]'
	run script -qec "rdmatool --from $INCIDENTS/wireup-hang conn pid 1340" /dev/null
	assert_contains "$output" 'Not listed: 1 UD QP (conn type UD), 1 QP left in INIT (conn state INIT).'
}

@test "a stale capture is named, and proves nothing about its QPs or their peers" {
	assert_verdicts stuck-with-stale-peer 'gpu1 100 unknown qp-peer-stale, gpu2 300 unknown qp-capture-stale'
	assert_stderr 'gpu2: captured 7 days before the other hosts'
	assert_verdicts healthy-with-stale-hosts 'gpu7 100 unknown qp-capture-stale, gpu8 200 unknown qp-capture-stale' verdict ^moving
	run_incident healthy-with-stale-hosts doctor check qp-stuck
	assert_json 'map([.host, .severity] | join(" ")) | sort | join(", ")' 'gpu1 ok, gpu2 ok, gpu7 skipped, gpu8 skipped'
	for command in conn doctor compare link 'res show qp'; do
		# shellcheck disable=SC2086
		run_incident healthy-with-stale-hosts $command
		assert_equal "$command $(grep -c 'gpu7, gpu8: captured 7 days before' <<<"$stderr")" "$command 1"
	done
}

@test "a window shorter than four timeouts gives both durations" {
	assert_verdicts stuck-clock-2s-off 'gpu1 100 unknown qp-window-too-short' host gpu1
	assert_contains "$output" 'stalled for 10 s with 32 packets outstanding, but a resend may get through for up to 17.2 s"'
}

@test "a rate is absent unless the device's packet count excludes a wraparound" {
	local capture=$BATS_TEST_TMPDIR/capture case
	run_incident line-rate conn --fields verdict,tx-pps,rx-pps
	assert_json 'map([.verdict, ."tx-pps", ."rx-pps"])' '[["moving",null,0],["moving",0,null]]'
	# The PSN advanced by 2,559,488 in 10 seconds.
	for case in 120000000:null 2600000:255949 0:null; do
		sed -E "/look-time 0 queried/s/rnr 0/packets 0/; /look-time 0 second/s/rnr 0/packets ${case%:*}/" \
			"$INCIDENTS/line-rate/gpu1.capture" >"$capture"
		run --separate-stderr rdmatool --from "$capture" -j conn
		assert_json '.[0]."tx-pps"' "${case#*:}"
	done
}

@test "of two captures of one machine the newest is used, and machines that share a name all stay" {
	cd "$BATS_TEST_TMPDIR"
	cp -r "$INCIDENTS/egress-loss" caps
	cp "$INCIDENTS/healthy-mpi/gpu2.capture" caps/older.capture
	run --separate-stderr rdmatool --from caps -j conn verdict stuck
	assert_status 0
	assert_json 'map([.host, .lqpn])' '[["gpu2",29]]'
	assert_equal "$stderr" 'rdmatool: warning: caps/older.capture is ignored, because caps/gpu2.capture is a newer capture of gpu2'

	mkdir clones
	for host in 0 1 2; do set_time 00:00:0$host <"$INCIDENTS/cloned-hosts/host$host.capture" >clones/$host; done
	run --separate-stderr rdmatool --from clones -j system --fields host
	assert_json 'map(.host)' '["0","1","2"]'
	assert_equal "$stderr" ''
}

@test "one later capture does not make a whole job stale, nor do a few minutes" {
	cd "$BATS_TEST_TMPDIR"
	mkdir caps
	for host in 0 1 2 3; do ring_capture $host 4 1 | set_time 12:00:00 >caps/$host; done
	set_time 15:00:00 <caps/3 >later
	set_time 11:55:00 <caps/0 >earlier
	run --separate-stderr rdmatool --from earlier --from caps/1 --from caps/2 --from later -j conn code qp-capture-stale
	assert_output '[]'
	assert_stderr 'gpu3: captured 3 hours after the other hosts'
	assert_stderr 'gpu0: captured 5 minutes before the other hosts'
}

@test "captures that are redacted into one directory stay paired, together or one by one" {
	cd "$BATS_TEST_TMPDIR"
	rdmatool --from "$INCIDENTS/egress-loss" capture --redact together/
	for capture in "$INCIDENTS"/egress-loss/*; do rdmatool --from "$capture" capture --redact single/; done
	for directory in together single; do
		run --separate-stderr rdmatool --from $directory -j conn verdict stuck
		assert_json 'map([.code, ."peer-state"])' '[["qp-packets-undelivered","RTS"]]'
	done
	assert_equal "$(find together* single* -type f ! -name 'host-*.capture' -printf '%p %m')" 'single.redaction-key 600'
	rdmatool --from "$INCIDENTS/egress-loss" capture --redact single/
	assert_equal "$(find single -type f | wc -l)" 2
	rm single.redaction-key
	run --separate-stderr rdmatool --from "$capture" capture --redact single/
	assert_status 1
	assert_stderr 'a new one would not pair with them'
}

@test "a directory's key is read only from a regular file, and no link to it is followed" {
	local directory
	cd "$BATS_TEST_TMPDIR"
	echo 'a text that other users can read' >known
	ln -s known link.redaction-key
	ln -s missing dangling.redaction-key
	mkfifo fifo.redaction-key
	for directory in link dangling fifo; do
		run --separate-stderr timeout 60 rdmatool --from "$INCIDENTS/egress-loss/gpu1.capture" capture --redact $directory/
		assert_status 1
		assert_stderr "$directory.redaction-key is not a regular file"
		assert_prints_nothing ls -A $directory
	done
	[[ ! -e missing ]]
}

@test "a capture whose key cannot be stored gets a warning that it pairs with no other" {
	local unprivileged=()
	((EUID)) || unprivileged=(setpriv --bounding-set -dac_override --inh-caps -dac_override)
	cd "$BATS_TEST_TMPDIR"
	mkdir -p parent/public
	chmod 555 parent
	run --separate-stderr "${unprivileged[@]}" rdmatool --from "$INCIDENTS/egress-loss/gpu1.capture" capture --redact parent/public/
	chmod 755 parent
	assert_status 0
	assert_stderr 'this capture will pair with no other'
}

@test "every filter of conn is a field, and a narrow terminal keeps the cause" {
	run_incident acks-lost conn lqpn 115 --fields pid,process
	assert_json 'map(.pid == .process and .pid > 0)' '[true]'
	run script -qec "stty cols 60; rdmatool --color never --from $INCIDENTS/egress-loss conn --limit 1" /dev/null
	assert_equal "${lines[2]%$'\r'}" '    it sent 70 packets that the peer never got'
}
