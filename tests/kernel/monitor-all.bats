#!/usr/bin/env bats
# The changes that the kernel has no RDMA event for.

load helpers

# Nothing signals when the first sample is done, so add addresses until one is reported.
is_watching() {
	guest ip address add "203.0.113.$((++probes))/32" dev eth1 </dev/null
	sleep 0.5
	job_printed events '203\.0\.113\.'
}

start_monitor() {
	probes=0
	start_job events -u nobody rdmatool monitor all "$@"
	wait_until is_watching
}

setup() {
	reset_guest
}

teardown() {
	stop_job events
	assert_equal "$(job_errors events)" ''
}

# bats test_tags=linux:5_10
@test "a link flap shows as port states, with the time" {
	start_monitor
	guest ip link set eth0 down
	await_job events '^[0-9-]{10}T[0-9:.]{12}Z \[PORT_STATE\] link rxe0/1 state changed from ACTIVE to DOWN$'
	guest ip link set eth0 up
	await_job events 'link rxe0/1 state changed from DOWN to ACTIVE$'
}

@test "a new MTU is reported, and RDMA's own when it follows" {
	guest ip link set eth0 mtu 1500
	start_monitor -j
	guest ip link set eth0 mtu 1400
	await_job events 'from 1500 to 1400'
	guest ip link set eth0 mtu 1000
	await_job events active-mtu
	run job_output events
	assert_json 'select(.event_type == "[MTU_CHANGE]") | "\(.ifname) \(.item) \(.was) \(.now)"' 'rxe0 mtu 1500 1400
rxe0 mtu 1400 1000
rxe0 active-mtu 1024 512'
}

@test "an address that comes back in another slot is a GID that moved" {
	start_monitor
	guest ip address delete 192.0.2.1/24 dev eth0
	await_job events '\[GID_REMOVE\] link rxe0/1 192.0.2.1 removed from index 1 \(v2 eth0\)'
	guest ip address add 192.0.2.7/24 dev eth0
	await_job events '\[GID_ADD\] link rxe0/1 192.0.2.7 added at index 1'
	guest ip address add 192.0.2.1/24 dev eth0
	await_job events '\[GID_MOVE\] link rxe0/1 192.0.2.1 moved from index 1 to 3'
}

# bats test_tags=linux:5_10
@test "a device's addition, renaming and removal are each reported once, on either kernel" {
	start_monitor -j
	guest sh -c 'ip link add spare type dummy && rdma link add rxe7 type rxe netdev spare'
	await_job events REGISTER
	sleep 1
	guest rdma dev set rxe7 name seven
	await_job events '\[RENAME'
	guest ip link set spare name extra
	await_job events NETDEV_RENAME
	guest rdma link delete seven
	await_job events UNREGISTER
	run job_output events
	assert_json 'select(.event_type | test("REGISTER|RENAME")) | "\(.event_type) \(.ifname) \(.message)"' '[REGISTER] rxe7 device added
[RENAME] seven rxe7 renamed to seven
[NETDEV_RENAME] seven netdev spare renamed to extra
[UNREGISTER] seven device removed'
}

@test "InfiniBand states and P_Keys, which make no event, are found by polling" {
	load_testhca
	start_monitor -j
	set_testhca state2 4
	set_testhca pkeys1 ffff,0,8123,8777
	await_job events '0x777'
	await_job events '"physical_state"'
	run job_output events
	output=$(jq -c 'select(.ifname == "testib0")' <<<"$output" | jq -s 'sort_by(.message)')
	assert_json '.[].message' 'P_Key 0x123 changed from index 1 (full) to 2 (full)
P_Key 0x456 removed from index 3 (limited)
P_Key 0x777 added at index 3 (full)
P_Key 0x7fff changed from index 0 (limited) to 0 (full)
physical_state changed from POLLING to LINK_UP
state changed from DOWN to ACTIVE'
	assert_json '.[0] | [.port, .item, .before, .after]' '[1,"0x123",1,2]'
}

@test "a device filter leaves the others out" {
	start_monitor rxe1
	guest ip link set eth0 down
	guest ip link set eth1 down
	await_job events 'rxe1/1 state changed'
	refute_contains "$(job_output events)" rxe0
}

@test "a device that is not there gets a warning, and is waited for" {
	start_monitor
	start_job late rdmatool monitor all late
	await_job late 'warning: there is no such device yet'
	guest rdma dev set rxe0 name late
	await_job late 'rxe0 renamed to late'
	stop_job late
}

# After a burst of 20 it may read the host twice a second, so a slow machine only raises the limit.
@test "a storm of link events does not become a storm of requests, and the next change is still seen" {
	local probes=0 start seconds reads
	start_job events /boot/sh -c 'RDMATOOL_DEBUG=requests exec rdmatool monitor all 2>>/tmp/requests'
	wait_until is_watching
	start=$SECONDS
	# Each reading dumps the devices twice, with nldev's command 1.
	reads=$(guest /boot/sh -ec ': >/tmp/requests
		for mtu in $(/boot/seq 1401 1500); do /boot/ip link set eth1 mtu $mtu; /boot/usleep 50000; done
		/boot/grep -c "requests: nldev 1 dump" /tmp/requests')
	reads=$((reads / 2))
	seconds=$((SECONDS - start + 1))
	((reads <= 21 + 2 * seconds)) || fail "$reads readings in $seconds s"
	guest ip link set eth0 down
	await_job events 'rxe0/1 state changed from ACTIVE to DOWN'
}

@test "the library's example polls a descriptor for events, and diagnoses the host after one" {
	start_job events /boot/sh -c "exec $BUILD/docs/examples/agent 2>/dev/null"
	await_job events '^waiting for events$'
	guest ip address add 203.0.113.7/32 dev eth1
	await_job events '^rxe1/1: .*203\.0\.113\.7'
	guest ip link set eth0 down
	await_job events '^rxe0/1: state changed from ACTIVE to DOWN$'
	await_job events '^outcome: '
	guest rdma link delete rxe1
	await_job events '^rxe1[^ ]*: device removed$'
	run guest "$BUILD/tests/tools/write_capture" "$BATS_TEST_TMPDIR/capture" 200
	assert_status 0
	assert_output rxe0/1
	assert_equal "$(rdmatool --from "$BATS_TEST_TMPDIR/capture" link --fields state)" 'state DOWN '
	grep -q sample-time "$BATS_TEST_TMPDIR/capture"
}
