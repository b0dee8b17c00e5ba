#!/usr/bin/env bats
# Metrics and the exporter while a device is stuck or failing.
# shellcheck disable=SC2016,SC2154 # expanded in the guest; run sets stderr

load helpers
load exporter

# The test driver's counters are those of rxe as well, unless it is configured to leave rxe alone.
setup_file() {
	reset_guest
	load_testhca graft=0
}

teardown() {
	guest /boot/sh -c 'cd /sys/module/testhca/parameters; echo 0 >hang; echo 0 >failures' </dev/null
	[[ ! -e $JOB_FILES/exporter.pid ]] || stop_job exporter
}

QUICK=(--exclude-collector gids --exclude-device rxe1)
STUCK='rdma_device_unresponsive{device="testib0"}'

serves_the_rest() {
	assert_equal "$(get_sample "$STUCK") $(get_sample 'rdma_device_unresponsive{device="rxe0"}')" '1 0'
	assert_equal "$(get_sample 'rdma_scrape_collector_success{collector="counters"}')" 0
	assert_equal "$(get_sample 'rdma_port_state{device="rxe0",port="1"}')" 4
	assert_contains "$output" 'rdma_sent_pkts_total{device="rxe0"'
	refute_contains "$output" 'rdma_out_of_buffer_total{device="testib0"'
}

count_io_workers() {
	guest /boot/sh -c 'cat /proc/[0-9]*/comm 2>/dev/null | grep -c rdmatool-reader; :' </dev/null
}

has_readers() {
	(($(count_io_workers) == $1))
}

has_clients() {
	(($(guest ss -Htn state established state close-wait sport = 9879 | wc -l) == $1))
}

@test "metrics names a stuck device once, and serves the others" {
	set_testhca hang 1
	run --separate-stderr guest rdmatool metrics --deadline 2 "${QUICK[@]}"
	assert_status 0
	assert_equal "$stderr" 'rdmatool: warning: device testib0 timed out after 2 seconds'
	serves_the_rest
}

@test "the exporter logs a stuck device once, uses one I/O worker for it, and serves it again when it recovers" {
	wait_until has_readers 0
	start_exporter --deadline 2 --by job "${QUICK[@]}"
	set_testhca hang 1
	for _ in 1 2 3; do
		scrape_metrics
		serves_the_rest
	done
	wait_until has_readers 1
	assert_equal "$(job_errors exporter | grep testib0)" \
		'rdmatool-exporter: warning: device testib0 timed out after 2 seconds'
	set_testhca hang 0
	wait_until has_scraped_value "$STUCK" 0
	assert_equal "$(get_sample 'rdma_out_of_buffer_total{device="testib0",port="1"}')" 7
	refute_prints ' 0' grep ^rdma_scrape_collector_success <<<"$output"
	wait_until has_readers 0
}

@test "the I/O timeout is shortened so that the scrape that meets a stuck device ends within Prometheus' timeout" {
	start_exporter "${QUICK[@]}"
	set_testhca hang 1
	run --separate-stderr guest /boot/wget -q -Y off -O - \
		--header 'X-Prometheus-Scrape-Timeout-Seconds: 10.000000' http://127.0.0.1:9879/metrics
	serves_the_rest
	assert_contains "$(job_errors exporter)" 'device testib0 timed out after 4 seconds'
}

@test "while a collection is stuck, /healthz responds, a client that disconnected is dropped, and SIGTERM ends the exporter" {
	start_exporter --deadline 3600 --listen :9879 "${QUICK[@]}"
	set_testhca hang 1
	start_job patient /boot/wget -q -Y off -O - http://127.0.0.1:9879/metrics
	start_job impatient /boot/wget -q -Y off -O - 'http://[::1]:9879/metrics'
	wait_until has_clients 2
	stop_job impatient
	wait_until has_clients 1
	run guest /boot/wget -q -Y off -O - http://127.0.0.1:9879/healthz
	assert_output ok
	guest /boot/kill -TERM "$(job_pid exporter)"
	assert_equal "$(job_status exporter)" 0
}

@test "a netlink request for counters that fails is not repeated at each sample" {
	wait_until has_readers 0 # One that was stuck would add its failure.
	set_testhca failures 1
	# Another network namespace has no files to fall back on.
	run --separate-stderr guest unshare -nm sh -c 'mount -t sysfs none /sys &&
		rdmatool -j counters dev testib0,rxe0 --interval 0.01 --samples 3'
	assert_status 3
	assert_stderr 'testib0/1: the driver failed to read its counters'
	assert_equal "$(guest /boot/cat /sys/module/testhca/parameters/failures)" 3 # One for each port.
}

@test "after its first scrape the exporter reads the descriptors only of those that held a device" {
	local traced=$BATS_TEST_TMPDIR/traced
	start_job holder /boot/sh -c 'exec 3</dev/infiniband/uverbs0; echo ready; exec /boot/sleep 600'
	await_job holder ready
	start_job exporter strace -f -e trace=openat -o "$traced" rdmatool-exporter --by process \
		--exclude-collector ports,gids,counters
	await_job exporter serving
	scrape_metrics
	scrape_metrics
	assert_contains "$output" "pid=\"$(job_pid holder)\""
	stop_job exporter TERM
	assert_equal "$(grep -c '"/proc/1/fd"' "$traced") $(grep -c "\"/proc/$(job_pid holder)/fd\"" "$traced")" '1 2'
}
