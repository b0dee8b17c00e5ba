#!/usr/bin/env bats
# Debian's Prometheus scrapes three exporters on loopback, each replaying a different built capture.
# shellcheck disable=SC2154 # start_exporter sets address

load ../cli/helpers
load ../cli/monitored
load server

# add_node NAME <STATEMENTS: adds a host to the fleet.
add_node() {
	{ echo "base $ADAPTER" && cat; } | mkcapture >"$BATS_FILE_TMPDIR/$1.capture"
	start_exporter "$1" --from "$BATS_FILE_TMPDIR/$1.capture" --by "$2"
	echo "      - { targets: ['$address'], labels: { instance: $1 } }" >>prometheus.yml
}

setup_file() {
	export ADAPTER=$BATS_FILE_TMPDIR/monitored.capture
	[[ -x $BUILD/rdmatool-exporter ]] || skip 'built without libmicrohttpd'
	cd "$BATS_FILE_TMPDIR" || return
	mkcapture <"$ROOT/tests/data/monitored.txt" >"$ADAPTER"
	cat >prometheus.yml <<-END
		global: { scrape_interval: 1s, evaluation_interval: 1s }
		rule_files: ['$ROOT/packaging/rdmatool-alerts.yml']
		scrape_configs:
		  - job_name: rdma
		    static_configs:
	END
	add_node plain job </dev/null
	add_node busy job <<-END
		fact file /sys/class/infiniband/mlx5_0/ports/1/counters/port_xmit_data
		text 1000000\n
		fact file /sys/class/infiniband/mlx5_0/ports/1/counters/symbol_error
		text 3\n
		fact nldev 5 1=0 3=2
		msg PORT_INDEX=2 PORT_STATE=4 PORT_PHYS_STATE=5
		fact table qp 1
		rows RES_QP 1000 PORT_INDEX=1 RES_LQPN=10+ RES_PID=100 RES_TYPE=2 RES_STATE=6
		fact table mr 1
		error 5
	END
	add_node awkward process < <(emit_special_names)
	start_prometheus
	wait_until query_result_is 'sum(up)' 3 || fail "$(cat prometheus.log)"
}

@test "traffic adds up across hosts and drivers" {
	assert_equal "$(run_promql 'sum by (instance) (rdma_port_xmit_bytes_total)')" $'busy 4000300\nplain 2300'
	assert_equal "$(run_promql 'sum(rdma_port_xmit_data_total) * 4')" 4002000
}

@test "the ports that are down and the counters that are stuck can be found" {
	assert_equal "$(run_promql 'count by (instance, port) (rdma_port_state != 4)')" $'awkward 2 1\nplain 2 1'
	assert_equal "$(run_promql 'rdma_port_saturated == 1')" 'symbol_error mlx5_0 plain 1 1'
}

@test "QPs add up across the fleet, by state and by job" {
	assert_equal "$(run_promql 'sum by (state) (rdma_qps)')" $'ERR 1006\nRESET 3\nRTS 20'
	assert_equal "$(run_promql 'sum(rdma_owner_resources{kind="qp"})')" 1029
	assert_equal "$(run_promql 'topk(1, sum by (owner) (rdma_owner_resources{kind="qp"}))')" 'slurm:42 1013'
}

@test "a bad device costs its own series and not its host's scrape" {
	assert_equal "$(run_promql 'rdma_scrape_collector_success{collector="mrs"} == 0')" 'mrs busy 0'
	assert_equal "$(run_promql 'rdma_registered_bytes{instance="busy"}')" 'mlx5_0 busy 8592031744'
}

@test "names with special characters arrive unchanged, and no series or label is lost" {
	assert_equal "$(run_promql 'count(rdma_port_state{device="a\"b,*\n\\xff"})')" 2
	assert_equal "$(run_promql 'sum(rdma_owner_pinned_bytes{owner="q\"\\\n\\x1b\\xe2\\x82"})')" 2097152
	expected=$(rdmatool --from "$BATS_FILE_TMPDIR/awkward.capture" metrics --by process 2>/dev/null | grep -c ^rdma_)
	assert_equal "$(run_promql 'count({instance="awkward",__name__=~"rdma_.*",job="rdma",exported_job=""})')" "$expected"
}

@test "the alert rules match the series that exporters really serve" {
	wait_until query_result_is 'count by (alertname) (ALERTS)' 'RdmaCollectorFailing 3
RdmaCounterSaturated 1
RdmaMemlockNearlyUsed 3
RdmaQpsInError 4' || fail "$(run_promql ALERTS)"
}
