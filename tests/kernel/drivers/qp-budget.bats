#!/usr/bin/env bats
# What the exporter's dumps of QPs cost the firmware of an mlx5.
# shellcheck disable=SC2154 # run sets output

load ../helpers
load ../exporter

QPS=300
ONLY_QPS=(--by process --exclude-collector 'ports,gids,counters,netdev')
IN_INIT='rdma_qps{device="mlx5_0",port="1",type="RC",state="INIT"}'
AGE='rdma_qp_dump_age_seconds{device="mlx5_0"}'

setup_file() {
	load_driver mlx5-ib
	start_workload app dev name=mlx5_0 comm name=app qp count=$QPS
}

teardown() {
	set_firmware hang 0
	stop_job exporter
	set_firmware failing_qp 0
}

# cost_of_scrapes COUNT
cost_of_scrapes() {
	firmware_commands curl -qsf --noproxy '*' "http://127.0.0.1:9879/metrics?[1-$1]"
}

@test "past its budget the exporter dumps no QP, and serves the last dump with its age" {
	local first later age
	start_exporter --qp-budget 1 "${ONLY_QPS[@]}"
	first=$(cost_of_scrapes 1)
	later=$(cost_of_scrapes 3)
	((first >= QPS && first <= QPS + 15 && later <= 3)) || fail "they cost $first and $later"
	start_workload brief dev name=mlx5_0 qp
	scrape_metrics
	age=$(get_sample "$AGE")
	assert_equal "$(get_sample "$IN_INIT")" $QPS
	assert_matches "$output" "kind=\"qp\",owner=\"app\"[^ ]* $QPS"
	refute_prints ' 0' grep ^rdma_scrape_collector_success <<<"$output"
	stop_job brief
	scrape_metrics
	assert_equal "$(jq -n "$(get_sample "$AGE") > $age and $age > 0")" true
}

@test "over time, the dumps average no more than the budget" {
	local start=$SECONDS cost=0 dumps=0 one
	start_exporter "${ONLY_QPS[@]}"
	while ((dumps < 3 && SECONDS < start + 120)); do
		one=$(cost_of_scrapes 2)
		((cost += one, dumps = cost / QPS)) || true
	done
	# The last dump has yet to be paid for.
	((dumps >= 3 && cost - QPS <= 200 * (SECONDS + 1 - start) + 15)) || fail "$cost in $((SECONDS - start)) s"
}

@test "when a dump fails, the one before it is served and the collector fails" {
	start_exporter --qp-budget 1000 "${ONLY_QPS[@]}"
	scrape_metrics
	set_firmware failing_qp "$(workload_ids app qp | tail -n 1)"
	wait_until has_scraped_value 'rdma_scrape_collector_success{collector="qps"}' 0
	assert_equal "$(get_sample "$IN_INIT")" $QPS
	set_firmware failing_qp 0
	wait_until has_scraped_value 'rdma_scrape_collector_success{collector="qps"}' 1
}

@test "a scrape does not wait for a dump that is long, and SIGTERM does not either" {
	start_exporter --qp-budget 1000000 --deadline 3600 "${ONLY_QPS[@]}"
	scrape_metrics
	set_firmware hang 1
	scrape_metrics
	assert_equal "$(get_sample "$IN_INIT")" $QPS
	assert_equal "$(jq -n "$(get_sample "$AGE") >= 1")" true
	guest /boot/kill -TERM "$(job_pid exporter)"
	assert_equal "$(job_status exporter)" 0
}

@test "a dump that is stuck names the device, once, until the firmware responds again" {
	local stuck='rdma_device_unresponsive{device="mlx5_0"}'
	start_exporter --qp-budget 1000000 --deadline 3 "${ONLY_QPS[@]}"
	scrape_metrics
	set_firmware hang 1
	wait_until has_scraped_value "$stuck" 1
	scrape_metrics
	assert_equal "$(get_sample "$stuck") $(get_sample 'rdma_scrape_collector_success{collector="qps"}')" '1 0'
	set_firmware hang 0
	wait_until has_scraped_value "$stuck" 0
	assert_equal "$(job_errors exporter | grep -c mlx5_0)" 1
}

@test "an owner that has ended since the dump is not served" {
	start_exporter --qp-budget 1 "${ONLY_QPS[@]}"
	scrape_metrics
	assert_contains "$output" 'owner="app"'
	stop_job app
	scrape_metrics
	assert_equal "$(get_sample "$IN_INIT")" $QPS
	refute_contains "$output" 'owner="app"'
	refute_contains "$output" 'owner="unknown"'
}
