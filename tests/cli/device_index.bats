# Devices of one name and renamed devices, on built captures. See also tests/kernel/device_index.bats.
load helpers
load owners

RESOURCES=(kind '^port,gid,pkey,counter')
OTHER_BOOT='fact file /proc/sys/kernel/random/boot_id
text 22222222-1111-4111-8111-111111111111\n'

# print_duplicates [HOST_INDEX RED_INDEX]: the statements for an hca0 on the host and one in "red".
print_duplicates() {
	cat <<-E
		fact namespaces
		text netns 10 1 host\\nnetns 20 0 red\\nall 1\\n
		fact nldev 6
		msg SYS_NETNS_MODE=0
		fact devices
		msg DEV_INDEX=${1:-0} DEV_NAME=hca0 PORT_INDEX=1
		fact netns 20 devices
		msg DEV_INDEX=${2:-1} DEV_NAME=hca0 PORT_INDEX=1
		fact nldev 5 1=0 3=1
		msg PORT_INDEX=1 PORT_STATE=4 PORT_PHYS_STATE=5
		fact nldev 5 1=1 3=1
		msg PORT_INDEX=1 PORT_STATE=1 PORT_PHYS_STATE=3
	E
}

build_duplicates() {
	amend_capture <<-E
		$(print_duplicates)
		fact duplicate-name 0
		fact duplicate-name 1
		fact file /sys/class/infiniband/hca0 index=0/ports/1/link_layer
		text Ethernet\\n
		fact file /sys/class/infiniband/hca0 index=1/ports/1/link_layer
		text InfiniBand\\n
		fact file /proc/200/cgroup
		text 0::/job\\n
		fact folder /sys/fs/cgroup/job
		fact file /sys/fs/cgroup/job/rdma.max
		text hca0 index=0 hca_handle=max hca_object=100 \\nhca0 index=1 hca_handle=max hca_object=7 \\n
		fact file /sys/fs/cgroup/job/rdma.current
		text hca0 index=0 hca_handle=1 hca_object=9 \\nhca0 index=1 hca_handle=1 hca_object=7 \\n
		$(cat)
	E
}

# run_diff EARLIER ARGUMENT...: bare CSV of the changes of resources and devices up to $CAPTURE.
run_diff() {
	run --separate-stderr rdmatool --format csv --no-header diff "$1" "$CAPTURE" "${RESOURCES[@]}" "${@:2}"
	assert_status 0
}

# print_devices INDEX=NAME...
print_devices() {
	echo 'fact devices'
	for device; do
		echo "msg DEV_INDEX=${device%=*} DEV_NAME=${device#*=} PORT_INDEX=1"
	done
}

@test "devices of one name have their own sysfs files, whichever namespaces are replayed" {
	build_duplicates </dev/null
	replay_csv --all-netns port --fields netns,link,link-layer
	assert_output $'host,hca0/1,Ethernet\nred,hca0/1,InfiniBand'
	replay_csv --netns red port --fields ifindex,link-layer
	assert_output '1,InfiniBand'
	replay_csv --netns host port --fields ifindex,link-layer
	assert_output '0,Ethernet'
}

@test "a file that was captured by an ambiguous name is shown for neither device" {
	amend_capture < <(print_duplicates && printf '%s\n' 'fact file /sys/class/infiniband/hca0/ports/1/link_layer' 'text InfiniBand\n')
	replay_csv --all-netns port --fields netns,link-layer
	assert_output $'host,\nred,'
}

@test "devices of one name are two series" {
	build_duplicates </dev/null
	replay --all-netns metrics --by process
	assert_equal "$(grep '^rdma_port_state{' <<<"$output")" 'rdma_port_state{device="hca0",port="1"} 4
rdma_port_state{device="hca0",ifindex="1",port="1"} 1'
	assert_contains "$output" 'rdma_device_netns_info{device="hca0",ifindex="1",netns="red"} 1'
	assert_matches "$output" 'rdma_owner_registered_bytes\{device="hca0",ifindex="1",[^}]*pid="200"\} 1048576'
}

@test "a timeout is attributed to one of the devices of one name" {
	build_duplicates <<-E
		fact nldev 5 1=1 3=1
		error 62
	E
	sed -i 's/"error":62/&,"why":"device hca0 index=1 did not answer within 10 seconds"/' "$CAPTURE"
	replay --all-netns metrics
	assert_equal "$(grep '^rdma_device_unresponsive{' <<<"$output")" 'rdma_device_unresponsive{device="hca0"} 0
rdma_device_unresponsive{device="hca0",ifindex="1"} 1'
}

@test "a cgroup's line with an index belongs to that device, and the fix has the index" {
	build_duplicates </dev/null
	replay --all-netns -j doctor hca0 pid 200 check cgroup severity fault
	assert_json 'map([.ifindex, .fix])' \
		"[[1,\"echo 'hca0 index=1 hca_object=14' >/sys/fs/cgroup/job/rdma.max\"]]"
}

@test "redaction preserves the keys and cgroup lines that have an index" {
	build_duplicates </dev/null
	replay capture --redact "$BATS_TEST_TMPDIR/redacted"
	assert_status 0
	CAPTURE=$BATS_TEST_TMPDIR/redacted
	replay_csv --all-netns port --fields ifindex,link-layer
	assert_output $'0,Ethernet\n1,InfiniBand'
	replay --all-netns -j doctor pid 200 check cgroup severity fault
	assert_json 'map(.ifindex)' '[1]'
}

@test "a renamed device is one change, under either name" {
	amend_capture < <(print_devices 0=hca0 1=fast)
	run_diff "$ADAPTER" --fields dev,kind,item,was,now
	assert_output 'fast,device,name,hca1,fast'
	run_diff "$ADAPTER" dev hca1 --fields dev,kind,item,was,now
	assert_output 'hca1,device,name,hca1,fast'
}

@test "devices that swap names retain their resources" {
	amend_capture < <(print_devices 0=hca1 1=hca0)
	run_diff "$ADAPTER" -d --fields kind,was,now
	assert_output $'device,hca1,hca0\ndevice,hca0,hca1'
}

@test "indexes are not compared across boots" {
	amend_capture < <(print_devices 0=hca0 1=fast && echo "$OTHER_BOOT")
	run_diff "$ADAPTER" kind device --fields dev,was,now
	assert_output $'fast,missing,present\nhca1,present,missing'
}

@test "an index with another name and another GUID is another device" {
	amend_capture < <(print_devices 0=hca0 && echo 'msg DEV_INDEX=1 DEV_NAME=fast PORT_INDEX=1 NODE_GUID=7')
	run_diff "$ADAPTER" kind device --fields dev,was,now
	assert_output $'fast,missing,present\nhca1,present,missing'
}

@test "devices of one name are paired by namespace when their indexes change" {
	local earlier=$BATS_TEST_TMPDIR/earlier
	build_duplicates </dev/null
	mv "$CAPTURE" "$earlier"
	build_duplicates < <(print_duplicates 1 0 && echo "$OTHER_BOOT")
	run --separate-stderr rdmatool --format csv --no-header diff "$earlier" "$CAPTURE" item state --fields ifindex,was,now
	assert_output $'1,ACTIVE,DOWN\n0,DOWN,ACTIVE'
}
