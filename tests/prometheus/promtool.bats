#!/usr/bin/env bats
# What promtool and systemd make of our output and of the files in packaging/.
# shellcheck disable=SC2016 # backquotes of Markdown

load ../cli/helpers
load ../cli/monitored

RULES=$ROOT/packaging/rdmatool-alerts.yml

# assert_promtool_accepts CAPTURE ARGUMENT...
assert_promtool_accepts() {
	rdmatool --from "$1" metrics "${@:2}" >"$BATS_TEST_TMPDIR/page"
	grep -q '^rdma_port_state' "$BATS_TEST_TMPDIR/page"
	promtool check metrics <"$BATS_TEST_TMPDIR/page"
	assert_equal "$(sed '/^#/d; s/ [^ ]*$//' "$BATS_TEST_TMPDIR/page" | sort | uniq -d)" ''
}

@test "promtool accepts the metrics of a recorded and of a built host" {
	assert_promtool_accepts "$ROOT/tests/data/demo.capture" --by process
	assert_promtool_accepts "$ADAPTER" --by job
	assert_promtool_accepts "$ADAPTER" --by user --max-owners 1
	amend_capture < <(emit_driver_counters 1 1 active_qps=3 current_rate=9)
	assert_promtool_accepts "$CAPTURE"
}

@test "promtool accepts quotes, newlines and broken UTF-8 in names" {
	amend_capture < <(emit_special_names)
	assert_promtool_accepts "$CAPTURE" --by process
}

@test "each alert fires for its fault and not for what resembles it" {
	promtool check rules --lint-fatal "$RULES"
	promtool test rules "$BATS_TEST_DIRNAME/alerts.yml"
}

# The captures lack facts that some collectors need, which a live host has.
@test "no alert fires on a healthy host, with its spare ports and a saturated port_xmit_wait" {
	local host counters=/sys/class/infiniband/mlx5_0/ports/1/counters
	cd "$BATS_TEST_TMPDIR"
	cp "$ROOT"/tests/data/hosts/{h100-roce-healthy,ib-and-roce-index-3,bond,mtu-*,switchdev,no-gids,counters-*,standard-counters-na}.capture .
	mkcapture >waiting.capture <<-END
		base $ROOT/tests/data/hosts/h100-ib-spare-ethernet-down.capture
		fact folder $counters
		text port_xmit_wait/
		fact file $counters/port_xmit_wait
		text 4294967295\n
	END
	for host in *.capture; do
		rdmatool --from "$host" metrics 2>/dev/null >page
		sed "/^#/d; /^rdma_scrape_collector_success.* 0$/d
			s/^\([^{]*\){\(.*\)} \(.*\)/      - { series: '\1{instance=\"$host\",\2}', values: \3x8 }/" page
	done >series
	grep -q 'rdma_port_saturated.*port_xmit_wait.* 1x8' series
	grep -q 'rdma_port_spare.* 1x8' series
	cat >healthy.yml <<-END
		rule_files: ['$RULES']
		evaluation_interval: 5m
		tests:
		  - interval: 5m
		    promql_expr_test: [{ expr: 'count_over_time(ALERTS[1h])', eval_time: 40m, exp_samples: [] }]
		    input_series:
		$(cat series)
	END
	promtool test rules healthy.yml
}

@test "every alert is tested and documented" {
	local alerts
	alerts=$(sed -n 's/.*- alert: //p' "$RULES")
	assert_equal "$(sed -n 's/^ *alertname: //p' "$BATS_TEST_DIRNAME/alerts.yml" | uniq)" "$alerts"
	assert_equal "$(sed -n 's/^| `\(Rdma[A-Za-z]*\)`.*/\1/p' "$ROOT/docs/monitoring.md")" "$alerts"
}

@test "systemd accepts the unit and finds it well confined" {
	command -v systemd-analyze || skip 'systemd is not installed'
	local unit=$BATS_TEST_TMPDIR/rdmatool-exporter.service
	sed 's|^ExecStart=rdmatool-exporter|ExecStart=/bin/true|' "$ROOT/packaging/${unit##*/}" >"$unit"
	run systemd-analyze verify --man=no "$unit"
	assert_status 0
	refute_contains "$output" "${unit##*/}"
	systemd-analyze security --offline=true --threshold=20 "$unit"
}
