#!/usr/bin/env bats
# doctor's checks of NCCL's and UCX's variables, on built hosts. Their shell is process 100.

load helpers
load jobs

# check_variables HOST CHECK LINE...: the lines are the shell's variables, such as 'NCCL_IB_HCA mlx5'.
check_variables() {
	amend_host "$1" <<-E
		fact job-variables 100
		text $(printf '%s\\n' "${@:3}")
		${FACTS:-}
	E
	run_on_capture -j doctor pid 100 check "$2"
}

# assert_findings SEVERITIES [PART]: the distinct severities, sorted, and a part of some evidence.
assert_findings() {
	assert_json 'map(.severity) | unique | join(" ")' "$1"
	assert_contains "$(jq -r '.[].evidence' <<<"$output")" "${2:-}"
}

assert_fix() {
	assert_json 'map(.fix // empty | sub(" +#.*"; "")) | unique[]' "$1"
}

check_built_host() {
	amend_host "$1" </dev/null
	run_on_capture -j doctor pid 100 check nccl-gid-index
}

@test "a pinned index is ignored on InfiniBand" {
	check_built_host ib-and-roce-index-3
	assert_status 0
	assert_findings ok 'GID index on mlx5_0/1'
	check_variables ib-and-roce-index-3 '*-gid-index' 'NCCL_IB_HCA ^mlx5_0' 'NCCL_IB_GID_INDEX 77'
	assert_findings ok 'uses no RoCE port'
}

@test "an index that is link-local or RoCE v1 is a warning only if a better GID exists" {
	check_built_host pinned-v1-gid
	assert_status 0
	assert_findings warning 'link-local and RoCE v1'
	assert_fix 'unset NCCL_IB_GID_INDEX'
	check_variables pinned-v1-gid ucx-gid-index 'UCX_IB_GID_INDEX 2'
	assert_findings warning 'is RoCE v1 on'
	assert_fix 'unset UCX_IB_GID_INDEX'
	check_variables pinned-v1-gid nccl-gid-index 'nccl 22703' 'NCCL_IB_GID_INDEX 0x3'
	assert_findings ok
	check_variables bond-no-address nccl-gid-index 'NCCL_IB_GID_INDEX 1'
	assert_findings ok
}

@test "no fix pins an index that breaks another port, even if one port is selected" {
	check_built_host moved-gid-and-mtu
	assert_status 4
	assert_fix 'unset NCCL_IB_GID_INDEX'
	run_on_capture -j doctor roceP2p1s0f1 check nccl-gid-index
	assert_fix 'unset NCCL_IB_GID_INDEX'
	check_variables moved-gid-and-mtu nccl-gid-index 'file /etc/nccl.conf' 'NCCL_IB_GID_INDEX 3'
	assert_findings 'fault ok' 'NCCL_IB_GID_INDEX=3 in /etc/nccl.conf is an unused GID index'
	assert_fix 'export NCCL_IB_GID_INDEX=-1'
}

@test "only the ports that a job selects count" {
	check_variables moved-gid-and-mtu nccl-gid-index 'NCCL_IB_HCA rocep1' 'NCCL_IB_GID_INDEX 3'
	assert_findings ok
	check_variables moved-gid-and-mtu ucx-gid-index 'UCX_NET_DEVICES rocep1s0f1:1' 'UCX_IB_GID_INDEX 3'
	assert_findings ok
	check_variables moved-gid-and-mtu ucx-gid-index 'UCX_NET_DEVICES all' 'UCX_IB_GID_INDEX 3'
	assert_findings 'fault ok'
}

@test "variables cause no finding for a job that uses no verbs" {
	local off on
	for off in 'NCCL_IB_DISABLE 1\nNCCL_IBEXT_DISABLE 1' 'NCCL_IB_DISABLE 1\nlibraries read\nnccl 0' 'NCCL_NET Socket' 'NCCL_NET AWS Libfabric'; do
		check_variables bond 'nccl-hca,nccl-gid-index' "$off" 'NCCL_IB_HCA gone' 'NCCL_IB_GID_INDEX 77'
		assert_findings ok 'has no effect'
	done
	check_built_host nccl-ib-disable
	assert_findings skipped 'IBext plugin ignores NCCL_IB_DISABLE'
	FACTS=$'fact file /sys/class/infiniband/mlx5_bond_0/ports/1/link_layer\ntext Unknown' \
		check_variables bond nccl-hca 'NCCL_IB_HCA gone'
	assert_findings ok 'neither InfiniBand nor Ethernet'
	for off in tcp,cuda,self rocm,ugni,shm ^ib; do
		check_variables bond ucx-gid-index "UCX_TLS $off" 'UCX_IB_GID_INDEX 77'
		assert_findings ok
	done
	for on in sm,rc_x dc_mlx5 srd ^ud,cma; do
		check_variables bond ucx-gid-index "UCX_TLS $on" 'UCX_IB_GID_INDEX 77'
		assert_findings fault
	done
}

@test "an index is read as each library reads it" {
	check_variables bond '*-gid-index' 'NCCL_IB_GID_INDEX -1' 'UCX_IB_GID_INDEX auto'
	assert_findings ok 'lets UCX choose'
	check_variables bond nccl-gid-index 'NCCL_IB_GID_INDEX "3"'
	assert_findings warning 'as NCCL 2.32.6 and later read it, is ignored'
	check_built_host nccl-gid-auto
	assert_findings ok 'AUTO, as NCCL 2.32 and later read it, lets NCCL choose'
	check_variables bond nccl-gid-index 'nccl 23102' 'NCCL_IB_GID_INDEX AUTO'
	assert_findings warning 'which NCCL reads as 0'
	check_variables bond ucx-gid-index 'UCX_IB_GID_INDEX three'
	assert_findings fault "neither an index nor 'auto'"
}

@test "NCCL_IB_HCA selects by prefix, whole name, port and exclusion" {
	local row
	FACTS=$'fact site-config\ntext '$(printf 'compute mlx5_%s\\n' {0..11})
	for row in 12:mlx5 12: 1:=mlx5_1 2:mlx5_0:1,,mlx5_3 11:^=mlx5_1 9:^mlx5_1,mlx5_10,mlx5_11 1:mlx5_0:1:7 1:mlx5_0::0:1; do
		check_variables h100-roce-healthy nccl-hca "NCCL_IB_HCA ${row#*:}"
		assert_findings ok "selects ${row%%:*} active port"
	done
}

@test "a name that matches nothing is a fault, and a warning if it only excludes" {
	local value
	for value in mlx5_0,mlx5_20 =mlx5 mlx5_0:2 'mlx5_0, mlx5_3' '"mlx5_0"'; do
		check_variables h100-roce-healthy nccl-hca "NCCL_IB_HCA $value"
		assert_status 4
		assert_json 'map(.severity)' '["fault"]'
	done
	check_variables h100-roce-healthy nccl-hca 'NCCL_IB_HCA ib0,mlx5_0,ib1'
	assert_json '.[].evidence' "NCCL_IB_HCA=ib0,mlx5_0,ib1: 'ib0,ib1' match no port"
	check_variables h100-roce-healthy nccl-hca 'NCCL_IB_HCA ^=mlx5_0,^mlx5_3'
	assert_findings warning "'^mlx5_3' excludes no port"
	check_variables h100-roce-two-rails-down nccl-hca 'NCCL_IB_HCA mlx5_5'
	assert_findings fault 'selects no active port'
}

@test "mlx5_1 that also selects mlx5_10 is a warning, and the fix selects the intended device" {
	check_variables h100-roce-healthy nccl-hca 'NCCL_IB_HCA mlx5_0,mlx5_1'
	assert_status 0
	assert_findings warning 'also selects mlx5_10'
	assert_fix "export NCCL_IB_HCA='=mlx5_0:1,mlx5_1:1'"
	check_variables h100-roce-healthy nccl-hca 'NCCL_IB_HCA ^mlx5_1:1'
	assert_findings warning 'also excludes mlx5_10'
	assert_fix "export NCCL_IB_HCA='^=mlx5_1:1'"
}

@test "UCX_NET_DEVICES accepts whole names with ports, and network interfaces" {
	check_variables h100-roce-healthy ucx-net-devices 'UCX_NET_DEVICES mlx5_3:1'
	assert_findings ok 'selects 1 active port'
	FACTS=$'fact netdev eno1\ntext index 2\\nup 1\\n' check_variables bond ucx-net-devices 'UCX_NET_DEVICES eno1'
	assert_findings ok 'uses TCP'
	FACTS=$'fact netdev mlx5\nerror 19' check_variables bond ucx-net-devices 'UCX_NET_DEVICES mlx5'
	assert_findings fault 'no port and no network interface'
	check_variables h100-roce-healthy ucx-net-devices 'UCX_NET_DEVICES mlx5_0,mlx5_3:1'
	assert_findings warning 'has no port number'
	assert_fix 'export UCX_NET_DEVICES='"'mlx5_0:1,mlx5_3:1'"
	check_variables h100-roce-healthy ucx-net-devices 'UCX_NET_DEVICES mlx5_0,mlx5_3'
	assert_findings warning "'mlx5_0,mlx5_3' have no port number"
}

@test "the loaded version decides, and without one a finding names the versions that it holds for" {
	check_variables h100-roce-healthy ucx-net-devices 'UCX_NET_DEVICES mlx5_[3-6]:1'
	assert_findings ok 'as UCX 1.22 and later read it, selects 4 active ports'
	check_variables h100-roce-healthy ucx-net-devices 'ucx 12100' 'UCX_NET_DEVICES mlx5_0'
	assert_findings ok 'UCX_NET_DEVICES=mlx5_0 selects 1'
	FACTS=$'fact netdev mlx5_0\nerror 19' check_variables h100-roce-healthy ucx-net-devices 'ucx 12001' 'UCX_NET_DEVICES mlx5_0'
	assert_findings fault 'matches no port'
	check_variables nccl-empty-port nccl-hca 'NCCL_IB_HCA =mlx5_0::0:0'
	assert_findings ok 'as NCCL 2.30.7 and later read it'
	check_variables nccl-empty-port nccl-hca 'nccl 23004' 'NCCL_IB_HCA =mlx5_0::0:0'
	assert_findings fault 'matches no port'
	check_variables bond nccl-gid-index 'nccl 22005'
	assert_fix 'export NCCL_IB_GID_INDEX=3'
}

@test "a fix keeps the rail and the plane of each entry" {
	amend_host nccl-rail-plane-fix </dev/null
	run_on_capture -j doctor check nccl-hca
	assert_fix "export NCCL_IB_HCA='=mlx5_1:1:0:0,mlx5_2:1:0:1'"
}

@test "NCCL reads 32 entries" {
	check_variables nccl-empty-port nccl-hca "NCCL_IB_HCA =$(printf 'mlx5_0,%.0s' {1..32})mlx5_1"
	assert_findings warning 'so it ignores mlx5_1/1'
}

@test "with only IPv6, NCCL needs its address family" {
	check_built_host nccl-ipv6-unset
	assert_fix 'export NCCL_IB_ADDR_FAMILY=AF_INET6'
	check_variables nccl-ipv6-unset nccl-gid-index 'NCCL_IB_ADDR_FAMILY AF_INET6'
	assert_findings ok
	check_variables bond nccl-gid-index 'NCCL_IB_ADDR_FAMILY AF_INET6'
	assert_fix 'export NCCL_IB_ADDR_FAMILY=AF_INET'
}

@test "the driver's traffic class does not reach DEVX QPs, and may itself lack PFC" {
	check_variables nccl-class-override nccl-tc 'NCCL_IB_TC AUTO'
	assert_findings warning 'but not for DEVX QPs'
	check_variables nccl-class-override nccl-tc 'NCCL_IB_TC 236'
	assert_findings ok
	FACTS=$'fact file /sys/class/infiniband/mlx5_0/tc/1/traffic_class\ntext Global tclass=0' \
		check_variables nccl-class-override nccl-tc 'NCCL_IB_TC 236'
	assert_findings warning 'with the traffic class 0, which has no PFC'
}

@test "what cannot be evaluated is skipped" {
	check_variables bond nccl-hca 'unread /home/u/.nccl.conf: Permission denied'
	assert_findings skipped 'may be set in /home/u/.nccl.conf'
	FACTS=$'fact link /proc/100/ns/net\ntext net:[2]' check_variables bond nccl-gid-index 'NCCL_IB_GID_INDEX 77'
	assert_findings skipped 'another network namespace'
	FACTS=$'fact uverbs-holders\ntext refused 3\\n' check_variables bond nccl-hca
	run_on_capture -j doctor check nccl-hca
	assert_findings 'ok skipped' 'processes may be left out'
	amend_host bond </dev/null
	run_on_capture -j doctor check nccl-hca
	assert_equal "$stderr" ''
	assert_findings skipped 'NCCL_IB_HCA was not captured'
}

@test "a cgroup of version 1 that is frozen from above is thawed there" {
	local job=/sys/fs/cgroup/freezer/slurm
	amend_host bond <<-E
		fact file /proc/100/status
		text Name:\\x09a\\nState:\\x09D (disk sleep)\\nTgid:\\x09100\\n
		fact file /proc/100/cgroup
		text 7:freezer:/slurm/job\\n0::/\\n
		fact folder $job/job
		$(printf 'fact file %s/freezer.self_freezing\ntext %s\n' $job/job 0 $job 1 ${job%/*} 0 ${job%/*/*} 0)
	E
	run_on_capture -j doctor pid 100 check stopped
	assert_findings warning "frozen with the cgroup $job;"
	assert_fix "echo THAWED >$job/freezer.state"
}

@test "a cgroup's fix raises the limit and does not remove it, and a limit of 0 is no fault" {
	local job=/sys/fs/cgroup/job
	amend_host moved-gid-and-mtu <<-E
		fact file /proc/100/cgroup
		text 0::/job\\n
		fact folder $job
		fact file $job/rdma.max
		text rocep1s0f1 hca_handle=max hca_object=50\\nroceP2p1s0f1 hca_handle=0 hca_object=max\\n
		fact file $job/rdma.current
		text rocep1s0f1 hca_handle=1 hca_object=50\\nroceP2p1s0f1 hca_handle=0 hca_object=0\\n
	E
	run_on_capture -j doctor pid 100 check cgroup
	assert_json 'map("\(.severity) \(.ifname)")' '["fault rocep1s0f1","ok roceP2p1s0f1"]'
	assert_fix "echo 'rocep1s0f1 hca_object=100' >$job/rdma.max"
}

@test "plain gid pick chooses the index from RoCE ports only" {
	amend_host h100-ib-spare-ethernet-down </dev/null
	run_on_capture gid pick
	assert_status 0
	assert_output 3
	run_on_capture gid pick mlx5_0
	assert_output 0
	run_on_capture gid pick mlx5_0,mlx5_1
	assert_status 1
}
