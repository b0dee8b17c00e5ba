#!/usr/bin/env bats
# Debian's Prometheus evaluates each query of the Grafana dashboard. Its history is built: ten minutes in which
# the metrics of two hosts go evenly from those of one built capture to those of another.
# shellcheck disable=SC2016 # Grafana's variables

load ../cli/helpers
load ../cli/monitored
load server

DASHBOARD=$ROOT/packaging/rdmatool-dashboard.json
PORT=/sys/class/infiniband/mlx5_0/ports/1
PCI=/sys/bus/pci/devices/0000:3b:00.0

emit_file() {
	printf 'fact file %s\ntext %s\\n\n' "$1" "$2"
}

# Each of these prints a host as it is after this many seconds. gpu1 is busy, and its Ethernet port suffers.
gpu1() {
	cat "$ROOT/tests/data/lossless.txt"
	emit_file $PORT/counters/port_xmit_data $(($1 * 1562500000))
	emit_file $PORT/counters/port_rcv_data $(($1 * 250000))
	emit_file $PORT/counters/port_xmit_wait $(($1 * 40))
	emit_driver_counters 0 2 out_of_buffer=$(($1 * 2)) np_cnp_sent=$(($1 * 30)) req_cqe_error=$((1 + $1)) req_cqe_flush_error="$1"
	printf 'fact ethtool ens1f1\ntext time 1\\n'
	printf 'counter %s %s\\n' rx_prio3_pause $(($1 * 50)) rx_prio3_pause_duration $(($1 * 750000)) \
		tx_prio3_pause_duration $(($1 * 125000)) rx_prio3_discards $(($1 * 3)) rx_discards_phy $(($1 * 4))
	echo
}

# gpu2 runs another job. Its first port flaps and is down now, its second is a spare, and its PCIe link is bad.
gpu2() {
	printf 'fact nldev 5 1=0 3=1\nmsg PORT_INDEX=1 PORT_STATE=1 PORT_PHYS_STATE=2\n'
	emit_file $PORT/counters/link_downed $(($1 / 10))
	emit_file $PCI/current_link_width 8
	emit_file $PCI/aer_dev_correctable "TOTAL_ERR_COR $(($1 * 5))"
	emit_file /proc/100/cgroup 0::/system.slice/slurmstepd.scope/job_43/step_0
	emit_file /proc/200/cgroup 0::/system.slice/slurmstepd.scope/job_43/step_0
	emit_driver_counters 1 1 tx_bytes=$(($1 * 1000)) rx_bytes=0
}

# render_metrics HOST SECONDS
render_metrics() {
	{ echo "base $ADAPTER" && "$@"; } | mkcapture >host.capture
	rdmatool --from host.capture metrics --by job 2>/dev/null | sed -n "s/^\(rdma_[^{]*\){/\1{instance=\"$1\",/p"
}

print_history() {
	render_metrics "$1" 0 >first
	render_metrics "$1" 600 >last
	awk -v end="$END" '{ value = $NF; sub(/ [^ ]*$/, "") }
		NR == FNR { first[$0] = value; next }
		{ for (t = 0; t <= 600; t += 15) printf "%s %.17g %d\n", $0, first[$0] + (value - first[$0]) * t / 600, end - 600 + t }' first last
}

setup_file() {
	export ADAPTER=$BATS_FILE_TMPDIR/monitored.capture END=$((EPOCHSECONDS - 1))
	cd "$BATS_FILE_TMPDIR" || return
	mkcapture <"$ROOT/tests/data/monitored.txt" >"$ADAPTER"
	{ print_history gpu1 && print_history gpu2 && echo '# EOF'; } >samples
	promtool tsdb create-blocks-from openmetrics samples data >/dev/null
	cat >prometheus.yml <<-END
		global: { evaluation_interval: 1s }
		rule_files: ['$ROOT/packaging/rdmatool-alerts.yml']
	END
	start_prometheus
	wait_until query_result_is 'count(ALERTS{alertstate="firing"})' 1 || fail "$(cat prometheus.log)"
}

# list_variable_values VARIABLE JOB: what Grafana would offer for that variable.
list_variable_values() {
	local definition
	definition=$(jq -r --arg name "$1" '.templating.list[] | select(.name == $name).query' "$DASHBOARD")
	[[ ${definition//'$job'/$2} =~ ^label_values\((.*),\ ([a-z]+)\)$ ]]
	http_get --fail --get --data-urlencode "match[]=${BASH_REMATCH[1]}" "http://$SERVER/api/v1/label/${BASH_REMATCH[2]}/values" |
		jq -r '.data | join("|")'
}

# list_query_results HOST JOB: the result of each query of each panel, rounded, under the panel's title.
list_query_results() {
	local title expression time
	while IFS=$'\t' read -r title expression; do
		expression=${expression//'$host'/$1}
		expression=${expression//'$job'/$2}
		# The rules run now, after the history has ended.
		[[ $expression == *ALERTS* ]] && time= || time=$END
		run_promql "${expression//'$__rate_interval'/1m}" "$time" | awk -v title="$title" '
			{ $NF = sprintf("%.10g", $NF); print title ": " $0 } END { if (!NR) print title " is empty" }'
	done < <(jq -r '.panels[] | .title + "\t" + (.targets[]?.expr | gsub("\n"; " "))' "$DASHBOARD")
}

@test "every panel gives the correct result for the whole fleet" {
	run list_query_results "$(list_variable_values host '.*')" '.*'
	assert_output "$(cat "$BATS_TEST_DIRNAME/dashboard.expected")"
	refute_contains "$output" 'is empty'
}

@test "choosing a job selects only its hosts in every panel" {
	assert_equal "$(list_variable_values job)" 'ib_core|slurm:42|slurm:43|unknown'
	assert_equal "$(list_variable_values host slurm:43)" gpu2
	run list_query_results gpu2 slurm:43
	assert_contains "$output" $'Hosts: 1\nActive ports: 1\nPorts down: 1\n'
	assert_contains "$output" $'Traffic: 8000\nTraffic: 0\n'
	assert_contains "$output" $'\nQPs: slurm:43 7\nFailed QPs'
	refute_contains "$output" gpu1
	refute_contains "$output" slurm:42
}

@test "no query merges devices of one name" {
	run jq -r '.panels[].targets[]?.expr | scan("by \\([^)]*(?:device|netdev)[^)]*\\)")' "$DASHBOARD"
	assert_contains "$output" ifindex
	assert_equal "$(grep -v ifindex <<<"$output")" ''
}

@test "legends name only labels that their queries return" {
	local legend expression label
	while IFS=$'\t' read -r legend expression; do
		run http_get --fail --data-urlencode "query=$expression" --data "time=$END" "http://$SERVER/api/v1/query"
		# Only devices that share a name have an ifindex.
		for label in ${legend% ifindex}; do
			assert_json "[.data.result[].metric | has(\"$label\")] | any" true
		done
	done < <(jq -r '.panels[].targets[]? | select(.legendFormat // "" | contains("{{")) |
		([.legendFormat | scan("{{(\\w+)}}")[]] | join(" ")) + "\t" +
		(.expr | gsub("\\$(host|job)"; ".*") | gsub("\\$__rate_interval"; "1m"))' "$DASHBOARD")
	[[ $label ]]
}
