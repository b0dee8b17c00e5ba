#!/usr/bin/env bats
# Reading changes nothing: no run of modprobe, no line in the kernel's log, no needless firmware
# command. This file has a guest to itself, so its last tests can unload the RDMA core.

load ../helpers
load ../fixes
load ../traces

setup_file() {
	load_driver mlx5-ib
	load_driver efa
	# The kernel logs each query of a port on an interface without a speed, so rxe gets a veth.
	guest sh -ec 'ip link add v0 up type veth peer name v1
		ip link set v1 up
		ip address add 10.9.0.1/24 dev v0
		rdma link add soft0 type rxe netdev v0
		chmod 666 /dev/infiniband/*' </dev/null
	load_healthy_testhca graft=0
	start_workload app -u nobody dev name=mlx5_0 qp state=rts mr dev name=soft0 qp type=ud state=rts
	record_modprobe
}

# Every command that changes nothing and ends by itself. Help names those that need no words.
read_only_commands() {
	rdmatool help | sed -nE '1,/^Options:/s/^  ([a-z_-]+( [a-z_-]+)*).*/\1/p' |
		grep -vE '\b(set|unset|add|delete|bind|unbind)\b|^(monitor|top|decode|explain|capture|compare|diff|probe|help)\b'
	cat <<-END
		-dd resource show qp
		-r --decode resource show qp
		-r --decode resource show cq
		-r --decode resource show mr
		gid pick to 10.9.0.2
		gid pick to fe80::1%v0
		gid pick to fe80::1%absent
		capture --raw --query /tmp/$1.capture
		diff /tmp/$1.capture
		explain $ROOT/tests/data/errors.log
	END
}

@test "the recorder sees the modprobe that libibverbs causes for a device without verbs" {
	run list_side_effects nobody ibv_devices </dev/null
	assert_contains "$output" rdma-client-uverbs
}

@test "no read-only command runs modprobe or writes to the kernel's log" {
	local user
	for user in root nobody; do
		run list_side_effects $user rdmatool -f -b - < <(read_only_commands $user)
		assert_status 0
		assert_output ''
		assert_contains "$(<"$BATS_TEST_TMPDIR/output")" rdma_port_info
		refute_contains "$(<"$BATS_TEST_TMPDIR/output")" 'unknown command'
		guest test -s /tmp/$user.capture </dev/null
	done
}

@test "long-running commands neither run modprobe nor write to the kernel's log" {
	forget_traces
	start_job monitor rdmatool monitor all
	start_job top env TERM=xterm script -qfc 'rdmatool top' /dev/null
	await_job top testib0
	start_job exporter -u nobody rdmatool-exporter --listen 127.0.0.1:9879
	wait_until guest /boot/wget -qO /dev/null http://127.0.0.1:9879/metrics </dev/null
	stop_job exporter
	guest ip address add 10.9.1.1/24 dev v0 </dev/null
	await_job monitor 10.9.1.1
	stop_job monitor
	stop_job top
	run print_traces
	assert_status 0
	assert_output ''
}

@test "beside a device without verbs, the others' limits are still read" {
	run --separate-stderr guest -u nobody rdmatool -j dev limits </dev/null
	assert_json 'map("\(.ifname) \(.verbs)") | sort | join(", ")' \
		'efa_0 usable, mlx5_0 usable, soft0 unknown, testib0 unsupported'
}

@test "the driver is known when the device seems to have no verbs node" {
	run --separate-stderr guest unshare -m sh -c 'mount -t tmpfs none /sys/class/infiniband_verbs &&
		touch /sys/class/infiniband_verbs/abi_version && exec rdmatool -j port dev ^testib0' </dev/null
	assert_status 0
	assert_json 'map(.driver) | sort' '["efa","mlx5","rxe"]'
}

@test "no query of an interface requests its virtual functions" {
	local trace=$BATS_TEST_TMPDIR/trace requests
	guest strace -f --seccomp-bpf -xx -s 99 -o "$trace" -e trace=sendto rdmatool capture - >/dev/null </dev/null
	# RTM_GETLINK is 0x12. Each has IFLA_EXT_MASK, 0x1d, with RTEXT_FILTER_SKIP_STATS alone.
	requests=$(grep 'nlmsg_type=0x12\b' "$trace")
	assert_contains "$requests" 'nlmsg_flags=NLM_F_REQUEST,'
	assert_contains "$requests" 'nlmsg_flags=NLM_F_REQUEST|0x300,'
	assert_equal "$(grep -F '\x08\x00\x1d\x00\x08\x00\x00\x00' <<<"$requests")" "$requests"
}

@test "one P_Key costs one slot's firmware commands, not the table's" {
	local one all
	one=$(firmware_commands rdmatool pkey mlx5_0 index 0)
	all=$(firmware_commands rdmatool pkey mlx5_0)
	((one >= 1 && one <= 2 && all > 100)) || fail "$one commands for one slot, $all for all"
	run guest rdmatool -j pkey mlx5_0 index 0 </dev/null
	assert_json 'map(.index)' '[0]'
}

# unload MODULE: with all that depend on it.
unload() {
	guest /boot/sh -ec 'unload() {
			for holder in $(/boot/ls /sys/module/$1/holders 2>/dev/null); do unload $holder; done
			[ ! -d /sys/module/$1 ] || /boot/rmmod $1
		}
		unload $1' - "$1" </dev/null
}

@test "without ib_uverbs, read-only commands do not load it" {
	stop_job app
	guest rdma link delete soft0 </dev/null
	unload ib_uverbs
	run list_side_effects root rdmatool -f -b - < <(read_only_commands plain)
	assert_status 0
	assert_output ''
	assert_contains "$(<"$BATS_TEST_TMPDIR/output")" 'modprobe ib_uverbs'
}

@test "without ib_core, read-only commands do not load it, and a change requests it" {
	stop_job app
	guest rdma link delete soft0 </dev/null || true
	unload ib_core
	run list_side_effects root rdmatool -f -b - < <(read_only_commands bare && echo monitor)
	assert_status 0
	assert_output ''
	assert_contains "$(<"$BATS_TEST_TMPDIR/output")" "try 'modprobe ib_core'"
	run list_side_effects root rdmatool link add soft0 type rxe netdev v0 </dev/null
	assert_contains "$output" net-pf-16-proto-20
}

@test "doctor's fixes load ib_core, ib_uverbs and rdma_ucm" {
	guest rdma link delete soft0 </dev/null || true
	unload ib_core
	assert_fix_resolves kernel host
	load_testhca graft=0
	run_fixes verbs testib0
	# Only ib_uverbs can tell that the test adapter has no verbs.
	run --separate-stderr guest rdmatool -j doctor check verbs </dev/null
	assert_json '.[].evidence' 'does not apply: its driver offers no verbs to programs'
	assert_fix_resolves rdma-cm host
}
