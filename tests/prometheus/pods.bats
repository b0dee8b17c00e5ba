#!/usr/bin/env bats
# The series about pods, as docs/clusters.md joins them. The capture and kube-state-metrics' series are built.
# shellcheck disable=SC2154 # start_exporter sets address

load ../cli/helpers
load ../cli/monitored
load server

POD_UID=0f8fad5b-d9cb-469f-a165-70867728950e

setup_file() {
	[[ -x $BUILD/rdmatool-exporter ]] || skip 'built without libmicrohttpd'
	cd "$BATS_FILE_TMPDIR" || return
	{
		cat "$ROOT/tests/data/monitored.txt"
		printf 'fact %s\ntext %s\n' "pod $POD_UID" ml/trainer 'file /proc/100/cgroup' "0::/kubepods/pod$POD_UID\\n"
	} | mkcapture >capture
	start_exporter node --from capture --by job
	cat >prometheus.yml <<-END
		global: { scrape_interval: 1s }
		scrape_configs:
		  - job_name: rdma
		    honor_labels: true
		    static_configs:
		      - { targets: ['$address'], labels: { instance: node, namespace: monitoring, pod: exporter-1 } }
	END
	start_prometheus
	wait_until query_result_is 'sum(up)' 1 || fail "$(cat prometheus.log)"
}

@test "the documented query gives a pod's registered bytes under its own name, not the exporter's" {
	local example bytes
	example=$(sed -n '/^```promql/,/^```$/{/```/!p}' "$ROOT/docs/clusters.md")
	bytes=$(run_promql "sum(rdma_owner_registered_bytes{owner=\"pod:$POD_UID\"})")
	((bytes > 0))
	assert_equal "$(run_promql "$example")" "ml trainer $bytes"
	assert_equal "$(run_promql "($example) * on (namespace, pod) group_left (node) label_replace(label_replace(
		label_replace(vector(1), 'namespace', 'ml', '', ''), 'pod', 'trainer', '', ''), 'node', 'gpu1', '', '')")" \
		"ml gpu1 trainer $bytes"
}
