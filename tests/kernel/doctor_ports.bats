#!/usr/bin/env bats
# Bonds, pods, MTUs, subnets and rising counters on a real kernel. Each fix is run, and must work.

load helpers
load fixes

setup() {
	reset_guest
}

# has_no_findings FILTER...
has_no_findings() {
	[[ $(guest rdmatool -j doctor "$@" </dev/null) == '[]' ]]
}

@test "a port on a bond shows the bond and its members, and the fixes bring them up" {
	guest sh -ec 'modprobe bonding max_bonds=0; ip -batch - <<-E
		link add bond0 type bond mode active-backup miimon 100
		link set eth1 down
		address flush dev eth1
		link add eth2 type dummy
		link set eth1 master bond0
		link set eth2 master bond0
		address add 203.0.113.1/24 dev bond0
		link set bond0 up
	E'
	wait_until guest sh -c 'rdmatool port rxe1 --fields member-states | grep -q up,backup'
	run --separate-stderr guest rdmatool -j port netdev eth1 addr 203.0.113.1 --fields link,netdev,members
	assert_json '.[] | "\(.netdev) \(.members)"' 'bond0 ["eth1","eth2"]'
	guest ip link set eth2 down
	assert_fix_resolves bond rxe1/1
	guest ip link set eth1 down
	assert_fix_resolves port-state rxe1/1
}

@test "in a macvlan pod, port shows the pod's own interface" {
	guest sh -ec 'ip netns add pod; ip link add net1 link eth0 netns pod type macvlan
		ip -n pod address add 192.0.2.9/24 dev net1; ip -n pod link set net1 up'
	wait_until guest sh -c 'ip netns exec pod rdmatool port rxe0 addr 192.0.2.9 netdev net1 | grep -q rxe0'
}

@test "a bond's standby port has no GID, and gets no finding" {
	guest sh -ec 'modprobe bonding max_bonds=0; ip -batch - <<-E
		link add bond0 type bond mode active-backup miimon 100
		link set eth0 down
		link set eth1 down
		address flush dev eth0
		address flush dev eth1
		link set eth0 master bond0
		link set eth1 master bond0
		address add 203.0.113.1/24 dev bond0
		link set bond0 up
	E'
	wait_until guest sh -c 'rdmatool port rxe1 --fields member-states | grep -q up,backup'
	wait_until has_no_findings check port-state,gid,bond,shared-subnet severity warning,fault
	assert_prints_nothing guest rdmatool gid rxe1 scope global --no-header
}

@test "a pod is not faulted for the ports and nodes that it was not given" {
	guest sh -ec 'ip netns add pod; ip link add net1 link eth0 netns pod type macvlan
		ip -n pod address add 192.0.2.9/24 dev net1; ip -n pod link set net1 up'
	wait_until guest sh -c 'ip netns exec pod rdmatool port rxe0 addr 192.0.2.9 | grep -q rxe0'
	run --separate-stderr guest ip netns exec pod sh -ec 'node=$(grep -l rxe0 /sys/class/infiniband_verbs/*/ibdev | cut -d / -f 5)
		number=$(tr : " " </sys/class/infiniband_verbs/$node/dev)
		mount -t tmpfs none /dev/infiniband
		mknod /dev/infiniband/$node c $number
		rdmatool -j doctor check gid,verbs
		rdmatool -j doctor rxe1 check gid,verbs'
	assert_status 4
	assert_json 'map(.severity) | join(" ")' $'ok ok ok skipped\nfault fault'
}

@test "a device that a cgroup forbids is not blamed on its mode" {
	run --separate-stderr guest unshare -m sh -ec 'mkdir -p /tmp/devices
		mount -t cgroup -o devices none /tmp/devices
		mkdir -p /tmp/devices/job
		echo "c 231:* rw" >/tmp/devices/job/devices.deny
		sh -c "echo \$\$ >/tmp/devices/job/tasks; exec rdmatool -j doctor rxe0 check verbs" || echo $? >&2
		rmdir /tmp/devices/job'
	assert_equal "$stderr" 4
	assert_contains "$output" "check the cgroup's devices"
	assert_json '.[].fix' '# allow the device in the cgroup or the security policy of this process'
}

# bats test_tags=linux:5_10
@test "active-mtu matches verbs, and the fix for a mismatched MTU resolves it" {
	guest sh -ec 'ip link set eth0 mtu 4176; ip link set eth1 mtu 4175'
	run --separate-stderr guest sh -c 'rdmatool port --fields active-mtu --no-header; rdmatool dev limits --fields active-mtu --no-header'
	assert_equal "$(xargs <<<"$output")" '4096 2048 4096 2048'
	assert_fix_resolves like-adapters rxe1/1
}

@test "two ports in one subnet are resolved by the fix, or by source rules" {
	guest sh -ec 'ip address add 192.0.2.2/24 dev eth1; echo 1 >/proc/sys/net/ipv4/conf/eth1/rp_filter'
	assert_fix_resolves shared-subnet 'rxe0/1 rxe1/1'
	run --separate-stderr guest sh -ec 'echo 1 >/proc/sys/net/ipv4/conf/eth1/rp_filter
		rdmatool -j doctor rxe1 check shared-subnet
		ip rule add from 192.0.2.2 table 7
		rdmatool -j doctor rxe1 check shared-subnet
		ip rule delete table 7'
	assert_json '.[].severity' $'warning\nok'
}

@test "a missing rdma_cm node is a warning, and the fix makes one that works" {
	run --separate-stderr guest unshare -m sh -ec 'mount -t tmpfs none /dev/infiniband
		rdmatool -j doctor check rdma-cm
		eval "$(rdmatool doctor check rdma-cm --fields fix --no-header)"
		: </dev/infiniband/rdma_cm
		rdmatool -j doctor check rdma-cm'
	assert_status 0
	assert_json '.[].severity' $'warning\nok'
}

@test "an unused port that is down is a spare, and DEV:PORT names it in listings and changes" {
	load_healthy_testhca state2=1
	guest rdmatool doctor check port-state
	run --separate-stderr guest rdmatool doctor testib0:2 check port-state
	assert_status 4
	guest rdmatool statistic set link testib0:1 optional-counters cc_rx_ce_pkts
	assert_contains "$(guest rdmatool statistic mode link testib0/1)" cc_rx_ce_pkts
}

@test "an error counter that rises is a warning that explains it" {
	load_healthy_testhca
	start_job errors sh -c 'i=0; while :; do echo $((i += 1)) >/sys/module/testhca/parameters/errors; /boot/sleep 0.2; done'
	wait_until guest sh -c 'rdmatool doctor testib0 check error-counters severity warning | grep -q "port_rcv_errors is rising.*damaged packets"'
}

@test "an interface without RDMA that has the route to a rail's subnet is resolved by the fix" {
	guest sh -ec 'ip link add mgmt0 type dummy; ip address add 192.0.2.9/24 dev mgmt0; ip link set mgmt0 up
		rdmatool doctor check shared-subnet severity warning --no-header | wc -l | grep -qx 0
		ip route prepend 192.0.2.0/24 dev mgmt0'
	assert_fix_resolves shared-subnet rxe0/1
	guest sh -ec 'ip rule delete from 192.0.2.1; ip link delete mgmt0'
}

@test "a pod that holds a rail's interface is no fault, and a capture has the site's file" {
	local capture=$BATS_TEST_TMPDIR/capture
	guest sh -ec 'printf "storage eth1\nexpect compute 1\n" >/tmp/site.conf
		RDMATOOL_CONFIG=/tmp/site.conf rdmatool capture --redact -' >"$capture"
	run --separate-stderr rdmatool --from "$capture" -j port --fields role,role-reason
	assert_json 'map("\(.role) \(."role-reason")") | sort' '["compute only-network","storage configured"]'
	run --separate-stderr rdmatool --from "$capture" -j doctor check expect --fields code
	assert_json '.[].code' port-count-reached
	# rxe deletes a device whose interface changes its namespace, so it is created in the pod.
	guest sh -ec 'rdma link delete rxe0; ip netns add pod; ip link set eth0 netns pod
		ip -n pod address add 192.0.2.1/24 dev eth0; ip -n pod link set eth0 up
		ip netns exec pod rdma link add rxe0 type rxe netdev eth0'
	wait_until has_no_findings check port-state,gid severity warning,fault
	run --separate-stderr guest rdmatool env nccl
	assert_status 1
	assert_stderr 'the compute rail rxe0/1 cannot be used'
	run --separate-stderr guest ip netns exec pod rdmatool -j env nccl
	assert_json .NCCL_IB_HCA =rxe0:1
	guest sh -ec 'ip netns exec pod rdma link delete rxe0; ip -n pod link set eth0 netns 1'
}
