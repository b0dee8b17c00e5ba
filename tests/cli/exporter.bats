#!/usr/bin/env bats
# The exporter on loopback, serving a built capture.
# shellcheck disable=SC2154 # start_exporter sets address and exporter

load helpers
load monitored

setup() {
	[[ -x $BUILD/rdmatool-exporter ]] || skip 'built without libmicrohttpd'
}

# Exit status 0 shows that it survived, and lets the sanitizers check for leaks.
teardown() {
	[[ ${exporter-} ]] || return 0
	kill -CONT "$exporter"
	kill -TERM "$exporter"
	wait "$exporter" || fail "the exporter ended with $?" "$(cat "$BATS_TEST_TMPDIR"/*.log)"
}

connect_client() {
	exec {client}<>"/dev/tcp/${address%:*}/${address#*:}"
}

get_http_status() {
	http_get --output /dev/null --write-out '%{http_code}' "$@"
}

count_descriptors() {
	find "/proc/$exporter/fd" -mindepth 1 | wc -l
}

has_descriptors() {
	(($(count_descriptors) == $1))
}

@test "the exporter serves what 'metrics' prints with the same options" {
	local options=(--from "$ADAPTER" --by job --max-owners 2 --exclude-collector gids --exclude-collector mrs
		--exclude-device 'efa*')
	start_exporter one "${options[@]}"
	expected=$(rdmatool metrics "${options[@]}" | grep -v '^rdma_scrape_collector_duration')
	assert_equal "$(http_get "http://$address/metrics" | grep -v '^rdma_scrape_collector_duration')" "$expected"
	assert_contains "$(http_get --head "http://$address/metrics?x=1")" 'Content-Type: text/plain; version=0.0.4'
}

@test "other paths, other methods and malformed requests are rejected" {
	start_exporter one --from "$ADAPTER"
	assert_contains "$(http_get "http://$address/")" /metrics
	assert_equal "$(http_get --fail "http://$address/healthz")" ok
	assert_equal "$(get_http_status "http://$address/metric")" 404
	assert_equal "$(get_http_status --data x "http://$address/metrics")" 405
	connect_client
	printf 'nonsense\r\n\r\n' >&"$client"
	# The server may reset the connection, which fails cat. Only the timeout would be wrong.
	run timeout 60 cat <&"$client"
	((status != 124))
	refute_contains "$output" rdma_
	assert_equal "$(get_http_status "http://$address/metrics")" 200
}

@test "simultaneous scrapes share one collection, and the next has its own" {
	local clients=() client responses
	start_exporter one --from "$ADAPTER" --by process
	kill -STOP "$exporter"
	for _ in 1 2 3 4 5 6; do
		connect_client
		printf 'GET /metrics HTTP/1.0\r\n\r\n' >&"$client"
		clients+=("$client")
	done
	kill -CONT "$exporter"
	# The durations, to the microsecond, distinguish one collection from another.
	responses=$(for client in "${clients[@]}"; do timeout 60 grep '^rdma_.*duration' <&"$client" | xargs; done | uniq -c)
	assert_matches "$responses" $'^ *6 rdma_[^\n]*$'
	refute_contains "$responses" "$(http_get "http://$address/metrics" | grep '^rdma_.*duration' | xargs)"
}

@test "a scrape with a request body, or from a half-closed socket, gets the metrics" {
	start_exporter one --from "$ADAPTER"
	assert_contains "$(http_get --fail --request GET --data x "http://$address/metrics")" rdma_device_unresponsive
	run timeout 60 python3 -c '
import socket, sys
client = socket.create_connection(sys.argv[1].rsplit(":", 1))
client.sendall(b"GET /metrics HTTP/1.0\r\n\r\n")
client.shutdown(socket.SHUT_WR)
print(client.makefile().read())' "$address"
	assert_contains "$output" rdma_device_unresponsive
}

@test "a client that sends slowly or not at all is dropped, and blocks no other" {
	local silent sent
	start_exporter one --from "$ADAPTER" --timeout 1
	connect_client
	silent=$client
	connect_client
	assert_equal "$(get_http_status "http://$address/metrics")" 200
	sent=$(
		trap '' PIPE
		printf 'GET /metrics HTTP/1.1\r\nX: ' >&"$client" || true
		for ((i = 0; i < 200; i++)); do
			printf x 1>&"$client" 2>/dev/null || break
			sleep 0.1
		done
		echo $i
	)
	((sent < 200))
	timeout 60 cat <&"$silent"
}

@test "a client that is slow to read is dropped, and blocks no other" {
	local before whole=$BATS_TEST_TMPDIR/whole
	# A response of some 10 MB, which no socket's buffers hold.
	amend_capture < <(printf 'fact table qp 1\nrows RES_QP 12000 PORT_INDEX=1 RES_LQPN=10+ RES_PID=1000+ RES_TYPE=2 RES_STATE=3\n' &&
		seq 1000 12999 | sed 's|.*|fact file /proc/&/status\ntext Tgid:\\x09&\\n|')
	start_exporter one --from "$CAPTURE" --by process --max-owners 12000 --timeout 3
	before=$(count_descriptors)
	connect_client
	printf 'GET /metrics HTTP/1.0\r\n\r\n' >&"$client"
	read -r -t 60 <&"$client"
	assert_contains "$REPLY" ' 200 '
	http_get --fail --output "$whole" "http://$address/metrics"
	assert_contains "$(tail -n 1 "$whole")" rdma_device_unresponsive
	wait_until has_descriptors "$before"
	(($(timeout 60 wc -c <&"$client") < $(wc -c <"$whole")))
}

@test "clients that disconnect early leak nothing" {
	local before
	start_exporter one --from "$ADAPTER"
	before=$(count_descriptors)
	for _ in {1..20}; do
		connect_client
		printf 'GET /metrics HTTP/1.0\r\n\r\n' >&"$client"
		exec {client}>&-
	done
	assert_equal "$(get_http_status "http://$address/metrics")" 200
	wait_until has_descriptors "$before"
}

@test "a bad device never fails the scrape, and is logged once" {
	amend_capture <<<$'fact table mr 0\nerror 5'
	start_exporter one --from "$CAPTURE"
	run http_get --fail "http://$address/metrics?[1-3]"
	assert_equal "$(grep -c 'success{collector="mrs"} 0' <<<"$output")" 3
	assert_equal "$(grep -c 'collector mrs: mlx5_0' "$BATS_TEST_TMPDIR/one.log")" 1
}

@test "a port that is in use, a bad capture and bad options stop the exporter at once" {
	start_exporter one --from "$ADAPTER"
	run --separate-stderr timeout 60 rdmatool-exporter --from "$ADAPTER" --listen "$address"
	assert_refused 1 "cannot listen on $address: Address already in use"
	local case words
	for case in "1|--from $BATS_TEST_TMPDIR/none|No such file" '2|--listen :x|--listen takes an address' \
		'2|--listen 127.0.0.1:65536|--listen takes' '2|--listen 127.0.0.0/8|--listen takes' \
		'2|--qp-budget -1|--qp-budget takes' '2|--deadline x|--deadline takes' \
		'2|--timeout 0|--timeout takes' '2|--by|--by needs OWNER' '2|--by pod|--by takes' \
		'2|--output x|--output is not an option' '2|-x|-x is not' "2|word|'word' is not"; do
		read -ra words <<<"$(cut -d '|' -f 2 <<<"$case")"
		run --separate-stderr timeout 60 rdmatool-exporter --listen 127.0.0.1:0 "${words[@]}"
		assert_refused "${case%%|*}" "${case##*|}"
	done
}

@test "the manual and --help list the same options" {
	local documented
	run rdmatool-exporter --help
	assert_status 0
	documented=$(grep '^\.It Fl' "$ROOT/man/rdmatool-exporter.8" | grep -oE ' -[a-z-]+' | sed 's/^ /-/' | sort)
	assert_contains "$documented" --listen
	assert_equal "$(sed -nE 's/^  (-., |    )(--[a-z-]+).*/\2/p' <<<"$output" | sort)" "$documented"
}
