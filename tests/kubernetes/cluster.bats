#!/usr/bin/env bats
# The manifests on a real API server, with the real DaemonSet controller, scheduler and Prometheus.
# The tests build on each other.
# shellcheck disable=SC2154 # run sets stderr

load ../cli/helpers
load ../cli/monitored
load cluster

MANIFESTS=$ROOT/packaging/kubernetes
POD_UID=0f8fad5b-d9cb-469f-a165-70867728950e

setup_file() {
	cd "$BATS_FILE_TMPDIR" || return
	start_cluster
	kubectl apply -f "$BATS_TEST_DIRNAME/crds.yaml"
	kubectl wait --for condition=established -f "$BATS_TEST_DIRNAME/crds.yaml"
	add_node plain linux ''
	add_node gpu linux '{key: nvidia.com/gpu, value: present, effect: NoSchedule}'
	add_node unhealthy linux '{key: example.com/bad-link, effect: NoExecute}'
	add_node windows windows ''
}

teardown_file() {
	stop_servers
}

setup() {
	cd "$BATS_FILE_TMPDIR" || return
}

# get_documented_example REGEX: the block of docs/clusters.md that matches, without its indent.
get_documented_example() {
	awk -v RS= "/^    / && /$1/" "$ROOT/docs/clusters.md" | sed 's/^    //'
}

runs_on() {
	[[ $(kubectl -n rdmatool get pods -l app.kubernetes.io/name=rdmatool -o json |
		jq -r '[.items[].spec.nodeName] | sort | join(" ")') == "$1" ]]
}

pod_on() {
	kubectl -n rdmatool get pods --field-selector "spec.nodeName=$1" -o name
}

# run_pod NODE ADDRESS: does the kubelet's part, with an exporter that replays a capture.
run_pod() {
	start_server rdmatool-exporter --listen "$2" --from capture --by job
	wait_until grep -qF "serving http://$2:" rdmatool-exporter.log
	kubectl -n rdmatool patch "$(pod_on "$1")" --subresource status \
		-p "{\"status\": {\"phase\": \"Running\", \"podIP\": \"$2\"}}"
}

# query_prometheus PATH JQ-FILTER [CURL-OPTION]...
query_prometheus() {
	http_get --fail --get "${@:3}" "http://$(<prometheus.address)/api/v1/$1" 2>/dev/null | jq -cS "$2"
}

is_scraping() {
	[[ $(query_prometheus targets '[.data.activeTargets[] | select(.health == "up").scrapeUrl]') == "[\"http://$1:9879/metrics\"]" ]]
}

# list_series SELECTOR: the labels of all such series that there ever were.
list_series() {
	query_prometheus series '.data[] | del(.__name__)' --data-urlencode "match[]=$1"
}

has_series() {
	[[ $(list_series "$1") ]]
}

@test "one 'kubectl apply -k' creates everything without a warning, and a second changes nothing" {
	run --separate-stderr kubectl apply -k "$MANIFESTS"
	assert_status 0
	assert_equal "$stderr" ''
	assert_equal "$(sed 's/[./].* / /' <<<"$output" | xargs)" \
		'namespace created daemonset created podmonitor created prometheusrule created'
	assert_prints_nothing kubectl diff -k "$MANIFESTS"
}

@test "every Linux node gets a pod, tainted or not" {
	wait_until runs_on 'gpu plain unhealthy'
	assert_equal "$(kubectl -n rdmatool get daemonset rdmatool -o 'jsonpath={.status.desiredNumberScheduled}')" 3
	refute_prints kube-api-access kubectl -n rdmatool get pods -o yaml
}

@test "the namespace's Pod Security level is the lowest that admits the pod" {
	run --separate-stderr kubectl label --dry-run=server --overwrite namespace rdmatool \
		pod-security.kubernetes.io/enforce=baseline
	assert_stderr 'host namespaces'
}

@test "the API server refuses a misspelt field of the operator's objects" {
	run --separate-stderr kubectl apply --dry-run=server -f <(sed s/honorLabels/honourLabels/ "$MANIFESTS/podmonitor.yaml")
	assert_status 1
	assert_stderr 'unknown field'
}

@test "the PrometheusRule holds the rules file" {
	assert_equal "$(kubectl -n rdmatool get prometheusrule rdmatool -o json | jq -S .spec)" \
		"$(yq -S . "$ROOT/packaging/rdmatool-alerts.yml")"
}

@test "series are the node's, name the owner's pod, and continue when the exporter's pod is replaced" {
	local network=127.$((RANDOM % 250 + 1)).$((RANDOM % 250)) first
	{
		cat "$ROOT/tests/data/monitored.txt"
		printf '%s\n' 'fact file /proc/100/cgroup' "text 0::/kubepods/pod$POD_UID/app\\n" \
			"fact pod $POD_UID" 'text ml/trainer-0'
	} | mkcapture >capture
	kubectl -n rdmatool get podmonitor rdmatool -o json | jq -f "$BATS_TEST_DIRNAME/scrape-config.jq" >prometheus.yml
	echo "127.0.0.1:$(free_ports 1)" >prometheus.address
	run_pod gpu "$network.1"
	start_server prometheus --config.file prometheus.yml --storage.tsdb.path data --web.listen-address "$(<prometheus.address)"
	wait_until is_scraping "$network.1" || fail "$(tail prometheus.log)"
	wait_until has_series rdma_owner_pod_info

	first=$(pod_on gpu)
	kubectl -n rdmatool delete "$first" --force
	wait_until runs_on 'gpu plain unhealthy'
	[[ $(pod_on gpu) != "$first" ]]
	run_pod gpu "$network.2"
	wait_until is_scraping "$network.2"

	assert_equal "$(list_series up)" '{"instance":"gpu","job":"rdmatool"}'
	assert_equal "$(list_series rdma_owner_pod_info | jq -c 'del(.owner, .owner_type)')" \
		'{"instance":"gpu","job":"rdmatool","namespace":"ml","pod":"trainer-0"}'
}

@test "the manual's kustomization sets the image, and its labels leave the selectors alone" {
	mkdir site
	ln -s "$ROOT" rdmatool
	get_documented_example 'newName:' >site/kustomization.yaml
	run --separate-stderr kubectl apply -k site
	assert_status 0
	assert_equal "$stderr" ''
	assert_matches "$(kubectl -n rdmatool get daemonset rdmatool -o 'jsonpath={..image}')" '^registry.example/rdmatool:[0-9.]+$'
	assert_equal "$(kubectl -n rdmatool get podmonitor,prometheusrule -l release=monitoring -o name | wc -l)" 2
}

@test "the manual's 'kubectl debug node' makes the pod that the guest runs" {
	# shellcheck disable=SC2016 # jq's variables
	local privileges='.spec | {hostPID, hostNetwork, hostIPC, volumes: [.volumes[].hostPath.path // empty]}
		+ (.containers[] | {command, securityContext, mounts: [.volumeMounts[] | select(.readOnly | not).mountPath]})'
	run --separate-stderr bash -c "$(get_documented_example 'kubectl debug' | sed 's|node/NODE|node/gpu --attach=false|')"
	assert_status 0
	assert_equal "$(kubectl -n rdmatool get "$(pod_on gpu | grep debugger)" -o json | jq -S "$privileges")" \
		"$(yq -S "$privileges" "$BATS_TEST_DIRNAME/debug-pod.yaml")"
}
