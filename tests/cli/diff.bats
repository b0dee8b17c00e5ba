# diff, on built captures. The changes of ports are made for real in tests/kernel/owners.bats.
load helpers
load owners

RESOURCES=(kind '^port,gid,pkey,counter')

# build_later_capture <STATEMENTS: $NEW is the built capture two minutes on, with these facts.
build_later_capture() {
	NEW=$BATS_TEST_TMPDIR/new
	{ printf 'time 2026-01-01T00:02:00.000Z\nbase %s\n' "$ADAPTER" && cat; } | mkcapture >"$NEW"
}

# run_diff ARGUMENT...: bare CSV of the changes of resources.
run_diff() {
	run --separate-stderr rdmatool --format csv --no-header diff "$ADAPTER" "$NEW" "${RESOURCES[@]}" "$@"
}

build_leak_capture() {
	build_later_capture <<-E
		fact table mr 0
		rows RES_MR 1 RES_MRN=1 RES_MRLEN=4096 RES_PDN=1 RES_PID=100
		rows RES_MR 31 RES_MRN=2+ RES_MRLEN=1048576 RES_PDN=2 RES_PID=200
		fact table mr 1
		rows RES_MR 11 RES_MRN=0+ RES_MRLEN=1048576 RES_PDN=0 RES_PID=200
		fact table cq 0
		rows RES_CQ 4 RES_CQN=0+ RES_CQE=63 RES_CTXN=0
		fact table srq 0
		rows RES_SRQ 1 RES_SRQN=9 RES_TYPE=0 RES_PDN=2 RES_PID=200
	E
}

@test "owners are ranked by growth over all devices, with bytes and rates" {
	build_leak_capture
	run_diff --fields process,dev,kind,before,after,change,per-minute,mr-bytes,mr-bytes-change
	assert_status 0
	assert_output '200,,mr,2,42,40,20,44040192,41943040
100,hca0,cq,1,4,3,1.5,,
100,hca0,mr,2,1,-1,-0.5,4096,-4096'
	assert_equal "$stderr" ''
}

@test "a terminal gets changes and rates of bytes shortened too" {
	build_leak_capture
	run script -qec "$(printf '%q ' rdmatool diff "$ADAPTER" "$NEW" kind mr --no-header \
		--fields mr-bytes,mr-bytes-change,mr-bytes-per-minute)" /dev/null </dev/null
	assert_output $'42M  40M  20M\r\n 4K  -4K  -2K\r'
}

@test "-d lists the resources on each device, even where one only replaced another" {
	build_leak_capture
	run_diff -d --fields process,dev,kind,change,added,removed
	assert_output '200,hca0,mr,30,3-32,
200,hca1,mr,10,1-10,
100,hca0,cq,3,1-3,
200,hca0,srq,0,9,0
100,hca0,mr,-1,,0'
}

@test "filters select devices and owners" {
	build_leak_capture
	run_diff dev hca1 --fields process,change
	assert_output 200,10
	run_diff pid 100 change 1- --fields kind
	assert_output cq
	run_diff dev hca9
	assert_refused 1 "there is no device 'hca9'"
}

@test "a capture does not differ from itself" {
	run --separate-stderr rdmatool -j diff "$ADAPTER" "$ADAPTER" "${RESOURCES[@]}"
	assert_status 0
	assert_output '[]'
}

@test "a reused pid is another owner, and a renamed process is not" {
	build_later_capture <<-E
		fact file /proc/200/stat
		text 200 (store) S 1 200 200 0 -1 0 0 0 0 0 0 0 0 0 20 0 1 0 501 0 0\\n
		fact file /proc/100/comm
		text renamed\\n
	E
	run_diff kind qp --fields process,before,after
	assert_output $'200,0,1\n200,1,0'
}

@test "captures of different boots or hosts get a warning, and share no process" {
	build_later_capture <<<$'fact file /proc/sys/kernel/random/boot_id\ntext other'
	run_diff kind srq --fields before,after
	assert_refused 0 'different boots'
	assert_output $'0,1\n1,0'
	build_later_capture <<<$'fact file /proc/sys/kernel/hostname\ntext node2'
	run_diff
	assert_refused 0 'different hosts, node1 and node2'
}

@test "captures in the wrong order get a warning and no rates" {
	build_leak_capture
	run --separate-stderr rdmatool -j diff "$NEW" "$ADAPTER" kind mr
	assert_refused 0 'name the earlier one first'
	assert_json 'map([.change, ."per-minute"])' '[[1,null],[-40,null]]'
}

@test "a table that cannot be read is not mistaken for one that was emptied" {
	build_later_capture <<<$'fact table mr 0\nerror 5'
	run_diff
	assert_refused 3 'hca0: cannot list MRs'
	assert_output ''
}

@test "what is missing from a table is not reported as destroyed" {
	build_later_capture <<<$'fact table mr 0\nrows RES_MR 1 RES_MRN=0 RES_MRLEN=4096 RES_PID=100\nmissing hca0: MRs 1-2 could not be read'
	run_diff
	assert_refused 3 'MRs 1-2 could not be read'
	assert_output ''
}

@test "a port that is named leaves out the changes of the other ports" {
	local device=$'fact devices\nmsg DEV_INDEX=0 DEV_NAME=hca0 PORT_INDEX=2'
	amend_capture <<<"$device$(printf '\nfact nldev 5 1=0 3=%s\nmsg PORT_STATE=4' 1 2)"
	build_later_capture <<<"$device$(printf '\nfact nldev 5 1=0 3=%s\nmsg PORT_STATE=1' 1 2)"
	run --separate-stderr rdmatool -j diff "$CAPTURE" "$NEW" kind port link hca0/2
	assert_json 'map([.port, .now])' '[[2,"DOWN"]]'
	run --separate-stderr rdmatool -j diff "$CAPTURE" "$NEW" kind port link ^hca0/2
	assert_json 'map([.port, .now])' '[[1,"DOWN"]]'
	run --separate-stderr rdmatool diff "$CAPTURE" "$NEW" link hca0/3
	assert_refused 1 'hca0 has no port 3'
}

@test "a device that has gone is one row, and can still be named" {
	build_later_capture <<<$'fact devices\nmsg DEV_INDEX=0 DEV_NAME=hca0 PORT_INDEX=1'
	run --separate-stderr rdmatool -j diff "$ADAPTER" "$NEW" dev hca1
	assert_status 0
	assert_json 'map([.ifname, .kind, .was, .now])' '[["hca1","device","present","missing"]]'
}

@test "a new device is one row, beside what has been made on it" {
	build_later_capture <<<$'fact devices\nmsg DEV_INDEX=0 DEV_NAME=hca0 PORT_INDEX=1'
	run --separate-stderr rdmatool -j diff "$NEW" "$ADAPTER" dev hca1
	assert_json 'map(.now // .kind) | sort' '["ctx","mr","pd","present"]'
}

@test "two hosts with different MTUs differ in them" {
	run --separate-stderr rdmatool -j diff "$ROOT"/tests/data/hosts/mtu-{9000,1500}.capture kind port
	assert_status 0
	assert_json 'map([.item, .was, .now]) | unique' '[["active-mtu","4096","1024"],["mtu","9000","1500"]]'
}

@test "a speed that changed is reported, but not the placeholder of a port that went down" {
	local old=$ROOT/tests/data/hosts/h100-roce-healthy.capture
	ADAPTER=$old build_later_capture <<-E
		fact file /sys/class/infiniband/mlx5_0/ports/1/rate
		text 200 Gb/sec (2X NDR)\\n
		fact file /sys/class/infiniband/mlx5_3/ports/1/rate
		text 40 Gb/sec (4X QDR)\\n
		fact nldev 5 1=3 3=1
		msg PORT_STATE=1 PORT_PHYS_STATE=5 NDEV_INDEX=17 NDEV_NAME=eth3
	E
	run --separate-stderr rdmatool --format csv --no-header diff "$old" "$NEW" --fields dev,item,was,now
	assert_status 0
	assert_output $'mlx5_0,speed,400,200\nmlx5_3,state,ACTIVE,DOWN'
}

@test "a P_Key that moves is one change, and an unreadable table is none" {
	local fact='fact slots /sys/class/infiniband/hca0/ports/1/pkeys'
	amend_capture <<<"$fact"$'\ntext 0 0xffff\\n1 0x8001\\n2 0x8001\\nsize 4\\n'
	build_later_capture <<<"$fact"$'\ntext 0 0xffff\\n2 0x8001\\n3 0x8001\\nsize 4\\n'
	run --separate-stderr rdmatool -j diff "$CAPTURE" "$NEW" dev hca0 kind pkey
	assert_status 0
	assert_json 'map([.item, .before, .after])' '[["0x1",1,3]]'
	build_later_capture <<<"$fact"$'\nerror 5'
	run --separate-stderr rdmatool -j diff "$CAPTURE" "$NEW" dev hca0 kind pkey
	assert_refused 3 "$NEW: hca0/1"
	assert_output '[]'
}

@test "either capture can be standard input, and the later one can come from --from" {
	build_leak_capture
	assert_equal "$(rdmatool -j diff - "$NEW" kind cq <"$ADAPTER" | jq '.[].change')" 3
	assert_equal "$(rdmatool -j --from - diff "$ADAPTER" kind cq <"$NEW" | jq '.[].change')" 3
}

@test "bad usage and bad captures are refused with the cause" {
	run --separate-stderr rdmatool diff
	assert_refused 2 'one or two captures'
	run --separate-stderr rdmatool diff - - </dev/null
	assert_refused 2 'only one capture can be standard input'
	run --separate-stderr rdmatool --from "$ADAPTER" diff "$ADAPTER" "$ADAPTER"
	assert_refused 2 'named twice'
	run --separate-stderr rdmatool diff "$ADAPTER" "$ADAPTER" --interval 1
	assert_refused 2 'needs a live host'
	run --separate-stderr rdmatool diff missing missing kind rm
	assert_refused 2 "did you mean 'mr'?"
	run --separate-stderr rdmatool diff "$ADAPTER" "$BATS_TEST_TMPDIR/missing"
	assert_refused 1 "$BATS_TEST_TMPDIR/missing"
	head -n -1 "$ADAPTER" >"$BATS_TEST_TMPDIR/cut"
	run --separate-stderr rdmatool diff "$BATS_TEST_TMPDIR/cut" "$ADAPTER"
	assert_refused 1 "$BATS_TEST_TMPDIR/cut"
	assert_output ''
}
