#!/usr/bin/env bats
# 200 devices, of which some are deleted or renamed while they are listed.
# shellcheck disable=SC2154 # bats' run sets stderr

load helpers

STALL=$ROOT/tests/kernel/stall

# The test driver's adapters are cheap, but only rxe's can be deleted one by one.
setup_file() {
	reset_guest
	load_testhca graft=0 spares=191
	# On a request for the verbs node of a device that has none, the kernel runs modprobe.
	guest_write /proc/sys/kernel/modprobe ''
	seq 195 200 | sed 's/.*/link add many& type dummy/' | guest ip -batch -
	seq 195 200 | sed 's/.*/link add dev& type rxe netdev many&/' | guest rdma -b -
}

teardown_file() {
	guest_write /proc/sys/kernel/modprobe /sbin/modprobe
}

@test "200 devices list with 16 descriptors" {
	for listing in dev:200 link:392 res:200 'res show qp:8' 'stat show:392' port:392; do
		run -0 guest sh -c "ulimit -n 16; rdmatool -j ${listing%:*}"
		assert_json length "${listing#*:}"
	done
}

@test "a listing that queries netlink reports that a device was deleted, and continues" {
	run -3 --separate-stderr guest "$STALL" 'rdma link delete dev199' rdmatool -j -p stat show
	assert_equal "$stderr" \
		'rdmatool: dev199: the device was deleted, or left this network namespace, while it was read'
	assert_json '[.[-2:][].ifname]' '["dev198","dev200"]'
}

@test "a listing that reads sysfs reports which devices were deleted or renamed, and continues" {
	run -3 --separate-stderr guest "$STALL" \
		'rdma link delete dev197; rdma dev set dev198 name other; rdma dev set dev196 name dev198' \
		rdmatool -j -p -d port
	assert_stderr 'dev196: the device was renamed to dev198'
	assert_stderr 'dev197: the device was deleted'
	assert_stderr 'dev198: the device was renamed to other'
	assert_json '.[-1].ifname' dev200
}

# A capture costs the emulated guest half a second for each device.
@test "a capture of more devices than descriptors succeeds" {
	guest /boot/rmmod testhca
	load_testhca graft=0 spares=16
	run -0 guest sh -c 'ulimit -n 16; rdmatool capture /tmp/many.capture'
	run -0 guest rdmatool --from /tmp/many.capture -j dev show 'spare*'
	assert_json length 16
}

@test "a capture reports that a device was deleted meanwhile, and so does its replay" {
	start_job capture rdmatool capture /tmp/cut.capture
	# shellcheck disable=SC2016 # expanded in the guest
	guest /boot/sh -c 'until grep -qs "\"fact\":\"devices" $(find -L /proc/$1/fd -type f) /dev/null; do
			kill -0 "$1" || exit
		done
		kill -STOP "$1"; rdma link delete dev195; kill -CONT "$1"' - "$(job_pid capture)"
	assert_equal "$(job_status capture)" 3
	assert_contains "$(job_errors capture)" 'dev195: the device was deleted'
	run -3 --separate-stderr guest rdmatool --from /tmp/cut.capture -j res show qp
	assert_stderr 'dev195: the device was deleted'
	assert_json '.[-1].ifname' dev200
}
