#!/usr/bin/env bats
# --netns and --all-netns, pods and private cgroup namespaces. The tests build on each other.

load helpers
load exporter

POD_UID=0f8fad5b-d9cb-469f-a165-70867728950e
CONTAINER=$(printf 'a%.0s' {1..64})
POD=/sys/fs/cgroup/kubepods/burstable/pod$POD_UID
OUR_POD=/sys/fs/cgroup/kubepods/burstable/pod11111111-2222-3333-4444-555555555555/us

setup_file() {
	reset_guest
	load_healthy_testhca
	guest sh -ec "mkdir -p $POD/$CONTAINER $OUR_POD /var/log/pods/ml_trainer-0_$POD_UID
		ip netns add red
		ip netns add idle
		ip -n idle link add eth0 type veth peer name peer
		ip link add net1 link eth0 type macvlan mode bridge
		ip link set net1 netns red
		ip -n red address add 192.0.2.77/24 dev net1
		ip -n red link set net1 up"
	start_job app sh -c "echo \$\$ >$POD/$CONTAINER/cgroup.procs
		exec nsenter --net=/run/netns/red env NCCL_IB_HCA==rxe0 NCCL_IB_GID_INDEX=1 workload qp count=2"
	await_job app ready
	wait_until guest sh -c 'rdmatool gid | grep -q 192.0.2.77'
}

teardown_file() {
	guest rm -rf /var/log/pods
}

# run_csv WORD...: the rows of a listing, on one line.
run_csv() {
	run --separate-stderr guest rdmatool --format csv --no-header "$@"
	assert_status 0
	output=${output//$'\n'/ }
}

# assert_replay_matches CAPTURE WORD...: with these words, the capture prints what the host does.
assert_replay_matches() {
	local live
	live=$(guest rdmatool "${@:2}" </dev/null)
	run --separate-stderr rdmatool --from "$1" "${@:2}"
	assert_status 0
	assert_equal "$stderr" ''
	assert_output "$live"
}

# in_pod WORD...: runs a command in a cgroup namespace of its own, beside the application's pod.
in_pod() {
	run --separate-stderr guest sh -c "echo \$\$ >$OUR_POD/cgroup.procs; exec unshare -Cm $*"
	assert_status 0
}

# bats test_tags=linux:5_10
@test "in shared mode each device and QP appears once, and a QP is where its owner is" {
	run_csv --all-netns link --fields netns,link,netdev
	assert_output 'host,rxe0/1,eth0 host,rxe1/1,eth1 host,testib0/1, host,testib0/2,'
	run_csv --all-netns res show qp type RC --count-by netns,pid,pod
	assert_output "red,$(job_pid app),ml/trainer-0,2"
	run --separate-stderr guest rdmatool --all-netns res tree rxe0
	assert_contains "$output" 'netns red'
}

@test "more namespaces do not mean more dumps of the same QPs" {
	run --separate-stderr guest env RDMATOOL_DEBUG=facts rdmatool --all-netns res show qp rxe0
	assert_status 0
	assert_equal "$(grep -c 'table qp' <<<"$stderr")" 1
	assert_matches "$output" '^netns red link rxe0/1 '
}

# bats test_tags=linux:5_10
@test "a GID belongs to the namespace that has its address, and to that one's pod" {
	run_csv --all-netns gid rxe0 addr 192.0.2.0/24 --fields addr,netns,pod
	assert_output '192.0.2.1,host, 192.0.2.77,red,ml/trainer-0'
	run_csv --netns "$(job_pid app)" gid rxe0 addr 192.0.2.0/24 --fields addr,local,netns
	assert_output '192.0.2.1,off, 192.0.2.77,on,red'
	run_csv gid rxe0 addr 192.0.2.77 --fields addr,pod
	assert_stderr 'netns and pod need --all-netns'
	run_csv gid rxe1 --fields addr,pod
	assert_equal "$stderr" ''
}

@test "doctor evaluates a process in its own namespace" {
	local words
	for words in "pid $(job_pid app)" --all-netns; do
		# shellcheck disable=SC2086 # several words
		run --separate-stderr guest rdmatool -j doctor $words check nccl-gid-index severity warning,fault
		assert_status "$([[ $words == pid* ]] && echo 4 || echo 0)"
		assert_json '.[].evidence' "NCCL_IB_GID_INDEX=1 is another network namespace's GID index on rxe0/1"
	done
}

@test "one capture holds all namespaces of shared mode" {
	local capture=$BATS_TEST_TMPDIR/capture
	guest rdmatool --all-netns capture "$capture"
	assert_replay_matches "$capture" --all-netns gid --fields +pod
	assert_replay_matches "$capture" --netns red gid
	assert_replay_matches "$capture" --netns idle gid
	assert_replay_matches "$capture" --netns idle port
	run --separate-stderr rdmatool --from "$capture" --netns idle doctor rxe0 check gid
	assert_contains "$output" 'no GID belongs to this network namespace'
	assert_replay_matches "$capture" --all-netns ps --fields netns,process,pod
	run --separate-stderr rdmatool --from "$capture" link rxe1
	assert_matches "$output" '^netns host link rxe1/1 .* netdev eth1'
	run --separate-stderr rdmatool --from "$capture" doctor pid "$(job_pid app)" check nccl-gid-index
	assert_status 4
}

@test "a missing privilege and a wrong name are reported explicitly" {
	run --separate-stderr guest -u nobody rdmatool --all-netns dev
	assert_status 1
	assert_stderr 'needs CAP_SYS_ADMIN'
	run --separate-stderr guest -u nobody rdmatool-exporter --netns red
	assert_status 1
	assert_stderr 'needs CAP_SYS_ADMIN'
	run --separate-stderr guest rdmatool --netns blue dev
	assert_status 1
	assert_stderr "there is no network namespace 'blue'"
	run --separate-stderr guest rdmatool --netns /proc/1/ns/pid dev
	assert_status 1
	assert_stderr 'is not a network namespace'
	run --separate-stderr guest setpriv --bounding-set=-sys_ptrace rdmatool --all-netns link rxe0
	assert_status 3
	assert_stderr 'cannot be seen without CAP_SYS_PTRACE'
	assert_contains "$output" rxe0/1
}

@test "metrics name the pod, even from a private cgroup namespace, or else the collector fails" {
	local info="rdma_owner_pod_info{namespace=\"ml\",pod=\"trainer-0\",owner=\"pod:$POD_UID\",owner_type=\"job\"}"
	local metrics='rdmatool metrics --by job --exclude-collector ports,gids,counters,netdev'
	local success='rdma_scrape_collector_success{collector="owners"}'
	local unprivileged='setpriv --bounding-set=-sys_admin'
	local own_tree='umount /sys/fs/cgroup; mount -t cgroup2 none /sys/fs/cgroup'

	in_pod "sh -c '$own_tree; $metrics'"
	assert_equal "$(get_sample "$info") $(get_sample "$success")" '1 1'
	in_pod "$unprivileged $metrics"
	assert_equal "$(get_sample "$info") $(get_sample "$success")" '1 1'
	in_pod "sh -c '$own_tree; $unprivileged $metrics'"
	assert_equal "$(get_sample "$success")" 0
	refute_contains "$output" container:
	assert_stderr 'jobs outside this cgroup namespace are unknown'
	in_pod "-pf --mount-proc $metrics"
	assert_equal "$(get_sample "$success")" 0
}

@test "a job in a hierarchy of version 1 is named from a private cgroup namespace" {
	local tree=/tmp/freezer job=slurm/uid_0/job_42
	guest sh -ec "mkdir -p $tree; mount -t cgroup -o freezer none $tree; mkdir -p $tree/$job/step_0 $tree/$job/step_1"
	start_job step sh -c "echo \$\$ >$tree/$job/step_0/tasks; exec workload pd"
	await_job step ready
	run --separate-stderr guest sh -c "echo \$\$ >$tree/$job/step_1/tasks
		exec unshare -C rdmatool -j ps process $(job_pid step) --fields job"
	stop_job step
	guest sh -c "find $tree/slurm -depth -type d -delete; umount $tree"
	assert_status 0
	assert_json '.[].job' slurm:42
}

# bats test_tags=linux:5_10
@test "in exclusive mode a device that is moved into a pod is listed from there" {
	local capture=$BATS_TEST_TMPDIR/capture
	stop_job app
	guest sh -c 'ip netns delete red; ip netns delete idle'
	set_exclusive_mode
	start_job pod unshare --net /boot/sh -c 'echo ready; exec sleep 600'
	await_job pod ready
	guest sh -ec "ip netns attach red $(job_pid pod); rdma dev set testib0 netns red"

	run_csv --all-netns dev testib0,rxe0 --fields netns,dev
	assert_output 'host,rxe0 red,testib0'
	run_csv --netns red port --fields link,link-layer
	assert_output 'testib0/1,InfiniBand testib0/2,InfiniBand'
	assert_same_output guest rdmatool --netns red pkey -- guest ip netns exec red rdmatool pkey
	run_csv --all-netns counters testib0/1 counter port_xmit_data --fields netns,counter
	assert_output 'red,port_xmit_data'
	# It has no verbs node, which would give its name away.
	run_csv doctor check devices --fields evidence
	assert_contains "$output" 'devices may be elsewhere'

	guest rdmatool --all-netns capture "$capture"
	assert_replay_matches "$capture" --all-netns port
	assert_replay_matches "$capture" --netns red gid
	run --separate-stderr guest rdmatool diff "$capture"
	assert_stderr 'covers all network namespaces'
}

@test "a pod's device that is stuck costs one timeout, and hides nothing else" {
	set_testhca hang 1
	run --separate-stderr guest rdmatool --all-netns --deadline 1 counters
	set_testhca hang 0
	assert_status 3
	assert_stderr 'device testib0 timed out'
	assert_contains "$output" rxe1/1
}

@test "top shows a pod's ports" {
	local terminal=(guest env LC_ALL=C.UTF-8 tmux -u -S /tmp/netns.socket -f /dev/null)
	start_job terminal "${terminal[@]:1}" -D
	wait_until "${terminal[@]}" new-session -d -x 100 -y 24 'rdmatool top --all-netns' </dev/null
	wait_until guest sh -c 'tmux -S /tmp/netns.socket capture-pane -p | grep -q testib0/1' </dev/null
	stop_job terminal TERM
}

@test "the exporter serves a pod's device, leaves no mount, and lets the namespace end" {
	local mounts
	[[ -x $BUILD/rdmatool-exporter ]] || skip 'built without libmicrohttpd'
	mounts=$(guest grep -c sysfs /proc/self/mountinfo)
	start_job exporter rdmatool-exporter --all-netns
	await_job exporter serving
	scrape_metrics
	assert_equal "$(get_sample 'rdma_device_netns_info{device="testib0",netns="red"}')" 1
	refute_prints '} 0' grep 'collector_success{' <<<"$output"
	assert_equal "$(guest grep -c sysfs "/proc/$(job_pid exporter)/mountinfo")" "$mounts"
	assert_same_output guest sh -c "readlink /proc/$(job_pid exporter)/task/*/ns/net | sort -u" -- \
		guest readlink /proc/1/ns/net

	# The kernel gives the device back to the host only when nothing holds the namespace.
	stop_job pod
	guest ip netns delete red
	wait_until guest test -e /sys/class/infiniband/testib0 </dev/null
	wait_until has_scraped_value 'rdma_device_netns_info{device="testib0",netns="host"}' 1
}
