#!/usr/bin/env bats
# The image under crun, with what the DaemonSet gives it and then with each privilege removed.
# The tests build on each other.
# shellcheck disable=SC2154 # bundle sets crun

load ../helpers
load ../exporter
load ../container

POD_UID=0f8fad5b-d9cb-469f-a165-70867728950e
POD=/sys/fs/cgroup/kubepods/burstable/pod$POD_UID/$(printf 'a%.0s' {1..64})
OWNER="owner=\"pod:$POD_UID\",owner_type=\"job\""
POD_INFO="rdma_owner_pod_info{namespace=\"ml\",pod=\"trainer-0\",$OWNER}"
MOVED_PORT='rdma_port_state{device="mlx5_0",port="1"}'
COLLECTORS='ports gids counters netdev resources qps mrs owners'
SECURITY='.containers[0].securityContext'
MOUNTS='.containers[0].volumeMounts[]'

setup_file() {
	reset_guest
	install_image
	yq .spec.template.spec "$ROOT/packaging/kubernetes/daemonset.yaml" >"$BATS_FILE_TMPDIR/spec.json"
	guest /boot/mkdir -p "$POD" "/var/log/pods/ml_trainer-0_$POD_UID"
}

# start_pod [JQ-FILTER]: the DaemonSet's pod, changed by the filter, instead of the last one.
start_pod() {
	stop_pod
	create_bundle < <(jq "${1:-.}" "$BATS_FILE_TMPDIR/spec.json")
	start_job exporter "${crun[@]}"
	await_job exporter 'serving|^rdmatool-exporter: cannot'
}

stop_pod() {
	[[ ! -e $JOB_FILES/exporter.pid ]] || stop_job exporter TERM
	rm -f "$JOB_FILES"/exporter.*
}

# in_pod WORD...: as 'kubectl exec' would.
in_pod() {
	run --separate-stderr guest crun exec rdmatool /usr/local/bin/rdmatool "$@"
}

# start_trainer LAUNCHER WORD...: a workload in a pod's cgroup, of a user other than root.
start_trainer() {
	start_job trainer /boot/sh -c "echo \$\$ >$POD/cgroup.procs
		exec $1 /usr/bin/setpriv --reuid 1000 --regid 1000 --clear-groups /usr/local/bin/workload ${*:2}"
	await_job trainer ready
}

# The kernel gives the adapter back only if the exporter does not hold the namespace.
delete_sandbox() {
	guest ip netns delete "$1"
	wait_until guest /boot/test -e /sys/class/infiniband/mlx5_0 </dev/null
}

# The names and labels of the last run's series. Only the exporter caches dumps.
list_series() {
	sed '/^#/d; /^rdma_qp_dump_age_seconds/d; s/ [^ ]*$//' <<<"$output"
}

failed_collectors() {
	sed -n 's/^rdma_scrape_collector_success{collector="\(.*\)"} 0$/\1/p' <<<"$output" | xargs
}

@test "the same files make the same image, whatever their times and the umask" {
	local epoch
	cd "$BATS_TEST_TMPDIR"
	epoch=$(jq '.created | fromdate' "$BATS_FILE_TMPDIR/image.json")
	(umask 077 && cp -R "$BUILD/portable" . && SOURCE_DATE_EPOCH=$epoch "$ROOT/packaging/mkimage" portable "$VERSION" x86_64 again)
	cmp again "$IMAGE"
}

@test "the DaemonSet's pod responds to its probes, and names the pod that owns a QP" {
	local probe
	start_trainer '' qp count=2
	start_pod
	for probe in readinessProbe livenessProbe; do
		run guest /boot/wget -q -Y off -O - "$(jq -r ".containers[0] | .$probe.httpGet as \$get | .ports[]
			| select(.name == \$get.port) | \"http://127.0.0.1:\(.containerPort)\(\$get.path)\"" \
			"$BATS_FILE_TMPDIR/spec.json")"
		assert_output ok
	done
	scrape_metrics
	assert_equal "$(get_sample "$POD_INFO")" 1
	assert_equal "$(get_sample "rdma_owner_resources{device=\"rxe0\",kind=\"qp\",$OWNER}")" 2
	assert_prints_nothing failed_collectors
}

@test "the pod runs confined: three capabilities, a seccomp filter and no new privileges" {
	run guest /boot/grep -E '^(CapEff|NoNewPrivs|Seccomp):' "/proc/$(guest /boot/pidof rdmatool-exporter)/status"
	assert_equal "$(xargs <<<"$output")" 'CapEff: 0000000000280004 NoNewPrivs: 1 Seccomp: 2'
}

@test "the pod's exporter follows an adapter into a later pod, and has every series that root on the node has" {
	local on_node
	stop_job trainer
	load_driver efa
	load_driver mlx5-roce
	set_exclusive_mode
	guest sh -ec 'ip netns add cni-1
		ip link set eth0 netns cni-1
		rdma dev set mlx5_0 netns cni-1
		ip -n cni-1 address add 203.0.113.129/25 dev eth0
		ip -n cni-1 link set eth0 up
		until ip netns exec cni-1 grep -qs cb00:7181 /sys/class/infiniband/mlx5_0/ports/1/gids/3; do sleep 0.1; done
		chmod 666 /dev/infiniband/*'
	start_trainer '/usr/bin/ip netns exec cni-1' dev name=mlx5_0 qp state=rts count=3

	run --separate-stderr guest rdmatool --all-netns metrics --by job
	assert_status 0
	on_node=$(list_series)
	scrape_metrics
	assert_equal "$(list_series)" "$on_node"
	assert_equal "$(get_sample 'rdma_device_netns_info{device="mlx5_0",netns="cni-1"}')" 1
	assert_equal "$(get_sample "$MOVED_PORT") $(get_sample "$POD_INFO")" '4 1'
	assert_equal "$(get_sample "rdma_owner_resources{device=\"mlx5_0\",kind=\"qp\",$OWNER}")" 3
	assert_contains "$output" 'rdma_keep_alive_rcvd_total{device="efa_0"'
	assert_prints_nothing failed_collectors
	assert_equal "$(job_errors exporter)" 'rdmatool-exporter: serving http://127.0.0.1:9879/metrics'
}

@test "doctor finds the node healthy in a capture from that pod" {
	in_pod --all-netns capture -
	assert_status 0
	run --separate-stderr rdmatool --from - -j doctor severity fault,warning \
		check ^verbs,rdma-cm about '^this shell' <<<"$output"
	assert_status 0
	assert_output '[]'
}

@test "a capture of mlx5 with --query needs NET_ADMIN too" {
	in_pod --all-netns capture --query --window 0.1 -
	assert_status 3
	assert_stderr CAP_NET_ADMIN
	start_pod "$SECURITY.capabilities.add += [\"NET_ADMIN\"]"
	in_pod --all-netns capture --query --window 0.1 -
	assert_status 0
	run --separate-stderr rdmatool --from - -j res query qp type RC <<<"$output"
	assert_json 'map(.state)' '["RTS","RTS","RTS"]'
}

@test "the pod exits on SIGTERM" {
	stop_job exporter TERM
	assert_equal "$(job_status exporter)" 0
}

@test "the pod of 'kubectl debug node' finds a fault of a pod's adapter, and names owners' pods" {
	local spec=$ROOT/tests/kubernetes/debug-pod.yaml
	create_bundle < <(yq '.spec | .containers[0].command += ["-j", "severity", "fault,warning"]' "$spec")
	run --separate-stderr guest "${crun[@]}"
	assert_status 0
	assert_output '[]'

	guest ip -n cni-1 link set eth0 down
	run --separate-stderr guest "${crun[@]}"
	guest ip -n cni-1 link set eth0 up
	assert_status 4
	assert_json 'map(select(.check == "port-state").about)' '["mlx5_0/1"]'

	create_bundle < <(yq '.spec | .containers[0].command[-1] = "ps" | .containers[0].command += ["-j", "--fields", "pod"]' "$spec")
	run --separate-stderr guest "${crun[@]}"
	assert_json 'map(.pod // empty)' '["ml/trainer-0"]'
}

@test "the image's libibverbs opens the node's adapters" {
	create_bundle < <(yq '.spec | .containers[0].command += ["-j", "check", "verbs"]' "$ROOT/tests/kubernetes/debug-pod.yaml")
	run --separate-stderr guest "${crun[@]}"
	assert_status 0
	assert_json 'map(.severity) | unique' '["ok"]'
}

@test "without hostPID, owners are unknown" {
	start_pod 'del(.hostPID)'
	scrape_metrics
	refute_contains "$output" "$POD_UID"
	assert_equal "$(failed_collectors)" "$COLLECTORS"
}

@test "without hostNetwork, the counters of a whole device are missing" {
	start_pod 'del(.hostNetwork)'
	run --separate-stderr guest nsenter -n -t "$(guest /boot/pidof rdmatool-exporter)" \
		/boot/wget -q -Y off -O - http://127.0.0.1:9879/metrics
	assert_equal "$(get_sample "$POD_INFO")" 1
	assert_contains "$output" 'rdma_port_state{device="efa_0"'
	refute_contains "$output" 'rdma_keep_alive_rcvd_total'
}

@test "without SYS_ADMIN, or as another user than root, it does not start" {
	local filter
	for filter in "$SECURITY.capabilities.add -= [\"SYS_ADMIN\"]" "$SECURITY.runAsUser = 65534"; do
		start_pod "$filter"
		assert_equal "$(job_status exporter)" 1
		assert_contains "$(job_errors exporter)" 'needs CAP_SYS_ADMIN'
	done
}

@test "without SYS_PTRACE, or under the runtime's AppArmor profile, it cannot see processes' namespaces" {
	local filter
	for filter in "$SECURITY.capabilities.add -= [\"SYS_PTRACE\"]" "del($SECURITY.appArmorProfile)"; do
		start_pod "$filter"
		scrape_metrics
		assert_equal "$(failed_collectors)" "$COLLECTORS"
		assert_contains "$(job_errors exporter)" 'network namespaces may be missing'
	done
}

@test "without DAC_READ_SEARCH, it cannot see the descriptors of other users" {
	start_pod "$SECURITY.capabilities.add -= [\"DAC_READ_SEARCH\"]"
	scrape_metrics
	assert_contains "$(job_errors exporter)" '1 process cannot be inspected without CAP_SYS_PTRACE and CAP_DAC_READ_SEARCH'
}

@test "without /var/log/pods, a pod has its UID and no name" {
	start_pod "del($MOUNTS | select(.name == \"pods\"))"
	scrape_metrics
	assert_contains "$output" "$OWNER"
	refute_contains "$output" trainer-0
}

@test "without /run/netns and its propagation, the adapter of a pod that has no process is missing" {
	local filter
	stop_job trainer
	delete_sandbox cni-1
	for filter in "del($MOUNTS | select(.name == \"netns\"))" "del($MOUNTS.mountPropagation)" .; do
		start_pod "$filter"
		guest sh -ec 'ip netns add cni-2; rdma dev set mlx5_0 netns cni-2'
		scrape_metrics
		if [[ $filter == . ]]; then
			assert_contains "$output" "$MOVED_PORT"
		else
			refute_contains "$output" mlx5_0
		fi
		delete_sandbox cni-2
	done
}

@test "with only hostPID, hostNetwork and no capability, it serves shared mode's owners" {
	wait_until guest rdma system set netns shared </dev/null
	guest chmod 666 /dev/infiniband/uverbs0 /dev/infiniband/uverbs1
	start_trainer '' dev name=mlx5_0 mr
	start_pod "$SECURITY |= (del(.capabilities.add, .appArmorProfile))
		| .containers[0].args -= [\"--all-netns\"]
		| .volumes += [{name: \"cgroup\", hostPath: {path: \"/sys/fs/cgroup\"}}]
		| .containers[0].volumeMounts += [{name: \"cgroup\", mountPath: \"/sys/fs/cgroup\", readOnly: true}]"
	scrape_metrics
	assert_equal "$(get_sample "$POD_INFO")" 1
	assert_prints_nothing failed_collectors
}
