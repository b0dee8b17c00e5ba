#!/usr/bin/env bats
# What only real adapters send, from a built capture.

load helpers
load adapter

@test "a device shows its firmware, and a sub-device its type and parent" {
	replay dev show
	assert_output "0: mlx5_0: node_type ca protocol ib fw 28.39.1002 node_guid 0200:0000:00a1:b2c3 sys_image_guid 0200:0000:00a1:b2c3 
3: smi0: node_type ca protocol ib node_guid 0200:0000:00a1:b2c4 sys_image_guid 0200:0000:00a1:b2c3 type smi parent mlx5_0 "
}

@test "-d adds capabilities on a line of their own, and -o prints them on the row's" {
	replay -d dev show mlx5_0
	assert_equal "${lines[1]}" '    caps: <BAD_PKEY_CNTR, XRC, 43>'
	replay -do link show mlx5_0/1
	assert_output 'link mlx5_0/1 subnet_prefix fe80:0000:0000:0000 lid 13 sm_lid 1 lmc 0 state ACTIVE physical_state LINK_UP \    caps: <TRAP, SL_MAP, CM>'
}

@test "JSON always has the netdev's index, and text only with -d" {
	replay link show mlx5_0/2
	assert_output 'link mlx5_0/2 state DOWN physical_state DISABLED netdev ens1f1 '
	replay -j link show mlx5_0/2
	assert_output '[{"ifindex":0,"ifname":"mlx5_0","port":2,"state":"DOWN","physical_state":"DISABLED","netdev":"ens1f1","netdev_index":7}]'
}

@test "driver QPs are listed and counted only with -dd" {
	assert_equal "$(list_lqpns)" '17 18 19 20 1 1'
	assert_prints_nothing list_lqpns lqpn 30,31
	assert_equal "$(list_lqpns -dd)" '17 18 19 20 30 31 32 1 1'
	replay -j res show mlx5_0
	assert_json '.[0].qp' 6
	replay -jdd res show mlx5_0
	assert_json '.[0].qp' 9
}

@test "a driver QP that is requested by number is shown" {
	assert_equal "$(list_lqpns lqpn 30)" 30
}

@test "a kernel that does not hide driver QPs has them listed without -dd" {
	amend_capture <<<$'fact nldev 6 97=x\nmsg SYS_NETNS_MODE=1'
	replay -j res show qp type driver
	assert_json 'map(.lqpn)' '[30,31,32]'
}

@test "of a driver QP's two types the last counts, and its subtype follows" {
	replay -dd res show qp type driver
	assert_output "link mlx5_0/1 lqpn 30 type DRIVER subtype DCI state RTS sq-psn 0 pdn 3 pid 100 comm trainer 
link mlx5_0/1 lqpn 31 type DRIVER subtype DCT state RTR sq-psn 0 pdn 3 pid 100 comm trainer 
link mlx5_0/1 lqpn 32 type DRIVER subtype REG_UMR state RTS sq-psn 0 comm [mlx5_ib] "
	assert_equal "$(list_lqpns -dd subtype 'DC?')" '30 31'
}

@test "driver details are exact, get unique names, and wrap past 80 columns" {
	replay -dd res show qp lqpn 19
	assert_equal "${lines[1]}" '    drv_flags 0x80000001 drv_address 0x123456789abc drv_credit -5 drv_idx 1 drv_idx_2 2 '
	assert_equal "${lines[2]}" '    drv_idx_3 3 drv_mode explicit '
	replay -jdd res show qp lqpn 19
	assert_contains "$output" '"drv_flags":2147483649,"drv_address":20015998343868,"drv_credit":-5,"drv_idx":1,"drv_idx_2":2,"drv_idx_3":3,"drv_mode":"explicit"}'
}

@test "a driver detail is an ordinary field" {
	assert_equal "$(list_lqpns drv_credit -9--1 drv_mode 'ex*' drv_flags 0x80000001)" 19
	replay res show qp --fields lqpn,drv_address --sort -drv_address --limit 1
	assert_output 'lqpn 19 drv_address 0x123456789abc '
}

@test "a driver detail that no row has gets a warning, since it may be mistyped" {
	replay res show qp drv_flgs 1
	assert_refused 0 "warning: no row had the field 'drv_flgs'; '--fields drv' shows"
	replay res show qp --fields lqpn,drv_flags
	# shellcheck disable=SC2154 # set by run
	assert_equal "$stderr" ''
}

@test "the name of a kernel user matches with its brackets too" {
	assert_equal "$(list_lqpns comm '[ib_core]')" '1 1'
	assert_equal "$(list_lqpns comm '^[*')" '17 18 19 20'
	assert_prints_nothing list_lqpns comm '[trainer]'
}

@test "a QP without a port is DEV/- in text and has no port in JSON; unknown attributes are skipped" {
	replay res show qp link mlx5_0/- --fields link,lqpn
	assert_output 'link mlx5_0/- lqpn 20 '
	replay -j res show qp link mlx5_0/- --fields link,lqpn
	assert_output '[{"ifindex":0,"ifname":"mlx5_0","lqpn":20}]'
}

@test "an unknown enum value is its number, as a string" {
	replay res show cm_id state 42
	assert_output 'link mlx5_0/2 cm-idn 1 state 42 ps IB comm [nvmet_rdma] src-addr 2001:db8::1:7472 dst-addr :::0 '
	replay -j res show cm_id state 42
	assert_json '.[0].state | type' string
}

@test "cm_ids are found by address, subnet and port" {
	local filter
	for filter in 'src-addr 2001:db8::1' 'src-addr 2001:db8::/32' 'src-addr 2001:db8::1:7472' 'src-port 7472' 'dst-addr ^192.0.2.0/24'; do
		# shellcheck disable=SC2086 # two words
		replay -j res show cm_id $filter
		assert_json 'map(."cm-idn")' '[1]'
	done
}

@test "poll contexts have the kernel's meaning" {
	replay -j res show cq
	assert_json 'map(."poll-ctx")' '["SOFTIRQ","WORKQUEUE","UNBOUND_WORKQUEUE","DIRECT",null]'
}

@test "keys and addresses are hex, 64 bits wide, and absent rather than zero" {
	replay res show mr iova 0x7f123456789a
	assert_output 'dev mlx5_0 mrn 0 rkey 0x2f6 lkey 0x2f6 iova 0x7f123456789a mrlen 1536 pdn 3 pid 100 comm trainer '
	replay -j res show mr
	assert_json 'map(.rkey)' '["2f6","33d",null]'
	replay -j res show mr mrlen 8G
	assert_json 'map(.mrn)' '[1]'
	replay res show pd pdn 0
	assert_output 'dev mlx5_0 pdn 0 local_dma_lkey 0x100 users 1 unsafe_global_rkey 0x1ab comm [ib_srp] '
}

@test "an SRQ lists its QPs in ranges, and a filter trims them to the match" {
	replay res show srq
	assert_output "dev mlx5_0 srqn 0 type XRC lqpn 17-20,30 pdn 3 cqn 4 pid 100 comm trainer 
dev mlx5_0 srqn 1 type BASIC pdn 3 pid 100 comm trainer "
	replay -j res show srq lqpn 18,20-
	assert_json 'map(.lqpn)' '[["18","20","30"]]'
}

@test "rows that come twice are listed once, and each port has its own QP 1" {
	amend_capture <<-'E'
		fact table qp 0
		rows RES_QP 3 PORT_INDEX=1 RES_LQPN=17+ RES_TYPE=2
		rows RES_QP 3 PORT_INDEX=1 RES_LQPN=18+ RES_TYPE=2
		rows RES_QP 1 PORT_INDEX=1 RES_LQPN=1 RES_TYPE=1
		rows RES_QP 2 PORT_INDEX=1+ RES_LQPN=1 RES_TYPE=1
	E
	replay -j res show qp
	assert_json 'map("\(.port):\(.lqpn)") | join(" ")' '1:17 1:18 1:19 1:20 1:1 2:1'
}

@test "one unreadable device is named and does not hide the others" {
	amend_capture <<<$'fact nldev 5 1=0 3=1\nerror 5'
	replay -j link
	assert_refused 3 'mlx5_0/1: Input/output error'
	assert_json 'map("\(.ifname)/\(.port)")' '["mlx5_0/2","smi0/1"]'
	replay link show mlx5_0/1
	assert_refused 1 'mlx5_0/1: Input/output error'
	replay link show link ^mlx5_0/1
	assert_status 0
}

@test "a malformed netlink message fails with its cause" {
	local statement cause
	while IFS='|' read -r statement cause; do
		amend_capture <<<$'fact table qp 0\n'"$statement"
		replay res show qp
		assert_refused 1 "malformed netlink message: $cause"
	done <<-'E'
		hex 10000000|its header is truncated
		hex 10000080 0a140000 00000000 00000000|it claims
		hex 00000000 0a140000 00000000 00000000|it claims 0 bytes
		msg RES_QP=0h40001400|an attribute is longer than what holds it
		msg RES_QP{ RES_QP_ENTRY=0h00001500 }|an attribute is longer than what holds it
		rows RES_QP 1 RES_LQPN=0h0100|attribute 21 cannot be these 2 bytes
		rows RES_QP 1 RES_LQPN=1 RES_KERN_NAME=0h41414141|attribute 29 cannot be these 4 bytes
		rows RES_QP 1 RES_STATE=3|a row of the QP table has no id
		rows RES_QP 1 RES_LQPN=1 DRIVER{ DRIVER{ DRIVER{ DRIVER{ DRIVER{ DRIVER{ DRIVER{ DRIVER{ DRIVER{ } } } } } } } } }|it nests more than 8 deep
	E
}

@test "JSON stays valid when a listing fails halfway" {
	amend_capture <<<$'fact table qp 0\nrows RES_QP 2 RES_LQPN=5+\nhex 10000000'
	replay -j res show qp
	assert_status 1
	assert_json 'map(.lqpn)' '[5,6]'
}
