#!/usr/bin/env bats
# Recorded probe results, from built captures. No test here sends a packet.
# shellcheck disable=SC2154 # bats' run sets stderr
load helpers

setup_file() {
	mkcapture <"$ROOT/tests/data/adapter.txt" >"$BATS_FILE_TMPDIR/base"
}

setup() {
	cd "$BATS_TEST_TMPDIR" || return
	mkdir caps
}

# write_capture NAME: a capture whose fact 'probe' has the lines of standard input.
write_capture() {
	{
		printf '%s\n' "base $BATS_FILE_TMPDIR/base" 'fact file /proc/sys/kernel/hostname' "text $1" 'fact probe'
		sed 's/.*/text &\\n/'
	} | mkcapture >"caps/$1.capture"
}

# write_host INDEX 'RUN-LINE' [SED-SCRIPT]: one of three hosts, on whose one rail all packets arrive.
write_host() {
	local host peer
	{
		printf '%s\n' "run $2" 'rail 0 3 1 mlx5_0'
		for host in 0 1 2; do printf '%s\n' "host $host gpu$host" "port $host 0 0 0 0 1 mlx5_0"; done
		echo "reported $1"
		for peer in 0 1 2; do
			((peer == $1)) || printf 'sent %s 48 48 4096 2500 0 0\nreceived %s 48 48 4096 8\n' \
				"$1 0 $peer 0"{,} "$peer 0 $1 0"{,}
		done
	} | sed -E "${3-}" | write_capture "gpu$1"
}

write_run() {
	local host
	for host in 0 1 2; do write_host $host '7 2000 3 3' "${1-}"; done
}

@test "each pattern of counts has its result, cause and exit status" {
	local counts expected
	while IFS='|' read -r counts expected; do
		write_host 0 '7 2000 3 3' "s/^(received 0 0 1 0) .*/\1 $counts/"
		run rdmatool --from caps/gpu0.capture probe host gpu0 peer-host gpu1 --format csv --no-header --fields result,cause
		assert_equal "$status $output" "$expected"
	done <<-END
		48 47 4096 8|0 ok,
		44 44 4096 8|4 loss,
		36 36 4096 6|4 loss,some-flows
		48 0 1024 8|4 mtu,
		0 0 0 0|4 unreachable,
	END
}

@test "a path on which nothing was sent to a stalled host is unknown, and not unreachable" {
	write_run 's/^(sent 0 0 1 0) .*/\1 0 0 4096 0 0 0/; s/^(received 0 0 1 0) .*/\1 0 0 0 0/'
	run --separate-stderr rdmatool --from caps/ -j probe result ^ok
	assert_status 3
	assert_json 'map([.host, ."peer-host", .result, .cause])' '[["gpu0","gpu1","unknown","not-finished"]]'
	run --separate-stderr rdmatool -j diagnose caps/
	assert_contains "$output" 'some ports of gpu0: the probe could not test them'
}

@test "writes that fail on every path are a fault" {
	write_run 's/^sent (. 0 . 0) .*/&\nrate \1 0 0/'
	run --separate-stderr rdmatool --from caps/ -j probe
	assert_status 4
	assert_json 'map(.result) | unique' '["slow"]'
}

@test "probe and diagnose name the one port that explains the failures" {
	write_run 's/^(received 1 0 . 0) .*/\1 48 0 1024 8/'
	run --separate-stderr rdmatool --from caps/ -j probe --limit 1
	assert_status 4
	assert_json 'map([.host, ."peer-host", .sent, .received, .result])' '[["gpu0","gpu1",96,96,"ok"]]'
	run script -qec 'rdmatool --color never --from caps/ probe' /dev/null
	assert_status 4
	assert_matches "$output" 'gpu\[0,2\] +ok.*gpu1 +mtu.*probes of 4096 bytes are lost from gpu1 mlx5_0/1, on 2 paths'
	run --separate-stderr rdmatool -j diagnose caps/
	assert_status 4
	assert_json '.[0] | [.code, .confidence, .host, .ifname, ."peer-host"]' '["probe-mtu","proved","gpu1","mlx5_0",null]'
}

@test "an earlier run's capture is not mixed in, and a missing one makes the result incomplete" {
	write_run
	write_host 2 '6 1000 3 3' 's/^(received . 0 . 0) .*/\1 0 0 0 0/'
	run --separate-stderr rdmatool --from caps/ -j probe
	assert_status 3
	assert_json 'map(.result) | [length, unique]' '[6,["ok"]]'
	assert_stderr 'the probe results of 1 capture are from another run'
	assert_stderr "only 2 of the run's 3 hosts"
}

@test "a host that arrived too late does not replace the run that reports it absent" {
	write_run 's/^run 7 2000 3 3/run 7 2000 4 3\nabsent gpu3/'
	printf '%s\n' 'run 8 3000 4 1' 'host 0 gpu3' 'reported 0' | write_capture gpu3
	run --separate-stderr rdmatool --from caps/ -j probe result ^ok
	assert_status 4
	assert_json 'map([.host, .result, .cause])' '[["gpu3","absent","not-arrived"]]'
	# A day later, it is a new run from which the other hosts are absent.
	printf '%s\n' 'run 8 86400000000000 4 1' 'host 0 gpu3' 'reported 0' | write_capture gpu3
	run --separate-stderr rdmatool --from caps/ -j probe
	assert_json 'map([.host, .cause])' '[["gpu3","no-port"],[null,"not-arrived"]]'
}

@test "rails that reach each other on no host are a design, and else a fault" {
	local host script
	for host in 2 1 0; do
		script="/^reported/a rail 1 3 1 mlx5_1\nport $host 1 1 0 1 1 mlx5_1\nsent $host 0 $host 1 48 48 4096 0 0 0\nreceived $host 0 $host 1 0 0 0 0"
		write_host $host '7 2000 3 3' "$script"
	done
	run --separate-stderr rdmatool --from caps/ -j probe peer-link mlx5_1/1
	assert_json 'map(.result)' '["isolated","isolated","isolated"]'
	write_host 0 '7 2000 3 3' "${script% 0 0 0 0} 48 48 4096 8"
	run --separate-stderr rdmatool --from caps/ -j probe peer-link mlx5_1/1
	assert_json 'map(.result)' '["ok","unreachable","unreachable"]'
}

@test "results survive redaction, without the names of the hosts" {
	write_host 0 '7 2000 4 3' 's/^(received 0 0 1 0) .*/\1 48 0 1024 8/; $a absent gpu3'
	rdmatool --from caps/gpu0.capture capture --redact redacted.capture
	run --separate-stderr rdmatool --from redacted.capture -j probe
	assert_json 'map(.result)' '["mtu","ok","ok","ok","absent"]'
	refute_contains "$output" gpu
}

@test "a malformed fact is an error that names its line" {
	write_host 0 '7 2000 3 3' 's/^sent 0 0 1 0/sent 0 0 9 0/'
	run --separate-stderr rdmatool --from caps/gpu0.capture probe
	assert_status 1
	assert_stderr "the fact 'probe': line 10 is malformed"
}

@test "bad usage is refused before a port is opened" {
	local words message
	while IFS='|' read -r words message; do
		read -ra words <<<"$words"
		run --separate-stderr env -i "$RDMATOOL" probe "${words[@]}"
		assert_status 2
		assert_stderr "$message"
	done <<-END
		caps/|give --hosts N
		caps|a directory needs a final slash
		caps/ --hosts 0|--hosts takes a number from 1 to 16384
		--hosts 2|--hosts needs a DIRECTORY/
		--from caps/ --bandwidth|leave out --bandwidth
	END
}

@test "seeded faults among 32 modelled hosts are located, and stray loss is none" {
	assert_matches "$(probe_model 32 4 30 2 0.0001)" $'(^|\n)30 (29|30) 6 11$'
	assert_equal "$(probe_model 32 4 10 0 0.001)" '10 10 6 11'
}
