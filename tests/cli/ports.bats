#!/usr/bin/env bats
# port, gid, pkey and dev limits on captures that are built, for what soft-RoCE cannot show.

load helpers
load ports

ROCE=$SYS/hns_0/ports/1

setup() {
	amend_capture </dev/null
}

# amend_capture <DESCRIPTION: the three adapters, with these facts instead of their own.
amend_capture() {
	{ emit_three_adapters && cat; } | mkcapture >"$BATS_TEST_TMPDIR/capture"
}

run_on_capture() {
	run --separate-stderr rdmatool --from "$BATS_TEST_TMPDIR/capture" "$@"
}

# assert_rows FIELDS EXPECTED WORD...: a quiet, complete listing, with spaces between its rows.
assert_rows() {
	run_on_capture --format csv --no-header --fields "$1" "${@:3}"
	assert_status 0
	assert_equal "$stderr" ''
	assert_equal "$(tr -d '\r' <<<"$output" | paste -sd ' ')" "$2"
}

assert_pick() {
	run_on_capture gid pick "${@:2}"
	assert_status 0
	assert_output "$1"
	assert_equal "$stderr" ''
}

# refute_pick STATUS MESSAGE WORD...
refute_pick() {
	run_on_capture gid pick "${@:3}"
	assert_status "$1"
	assert_output ''
	assert_stderr "$2"
}

@test "a port's row has its link, its interface and its hardware" {
	run_on_capture -j port hns_0
	assert_status 0
	assert_json '.[]' '{"ifindex":0,"ifname":"hns_0","port":1,"state":"ACTIVE","physical_state":"LINK_UP","link-layer":"Ethernet","speed":100,"netdev":"ens1","mtu":9000,"addrs":["192.0.2.1/24","2001:db8::1/64"],"guid":"0000:00ff:fe00:0001","driver":"mlx5","fw":"28.39.1002","pci":"0000:3b:00.2","numa":1,"vf":true,"gids-used":8,"gids-total":255}'
}

@test "an InfiniBand port shows its parent IPoIB interface, and no NUMA node for -1" {
	assert_rows link,netdev,mtu,lid,sm_lid,guid,numa,vf,gids-used \
		'ibp1/1,ib0,2044,13,1,0200:0000:00a1:b2c3,,off,1 ibp1/2,,,65535,0,0200:0000:00a1:b2c4,,off,1' port ibp1
}

@test "the line rate is a number of bits a second" {
	assert_rows line-rate '100000000000 400000000000 2500000000 25000000000' port
	assert_rows link 'hns_0/1 ibp1/1' port speed 100-
}

@test "a port is found by an address of its interface" {
	assert_rows link ibp1/1 port addr 198.51.100.0/24
}

@test "a port's unreadable files leave their fields absent and hide nothing else" {
	amend_capture < <(
		emit_error_fact "file $ROCE/rate" 22
		emit_error_fact "slots $ROCE/gids" 13
		emit_error_fact "link $SYS/hns_0/device/physfn" 13
		emit_error_fact 'netdev ens1' 5
		emit_fact "file $SYS/iwp2/ports/1/rate" '0 GB/sec\n'
	)
	assert_rows link,speed,netdev,mtu,vf,gids-used,pci \
		'hns_0/1,,ens1,,,,0000:3b:00.2 iwp2/1,,ens2,1500,off,1,0000:d8:00.4' port link ^ibp1
}

@test "RoCE v1 and v2 pairs retain their true indexes across a hole" {
	assert_rows index,addr,version,vlan \
		'0,fe80::ff:fe00:1,v1, 1,fe80::ff:fe00:1,v2, 2,2001:db8::1,v1, 3,2001:db8::1,v2, 6,203.0.113.1,v1,100 7,203.0.113.1,v2,100 8,192.0.2.1,v1, 9,192.0.2.1,v2,' \
		gid hns_0
}

@test "addr accepts an address or a subnet of either family" {
	assert_rows index '8 9' gid addr 192.0.2.1
	assert_rows index '6 7' gid addr 203.0.112.0/23
	assert_rows index '3' gid addr 2001:db8::/32 version v2
	assert_rows index '0 1 2 3' gid addr ^0.0.0.0/0
}

@test "InfiniBand and iWARP GIDs are not addresses, and a bare prefix is an empty slot" {
	assert_rows link,index,addr,version,scope,local 'ibp1/1,0,,IB,site,on ibp1/2,0,,IB,link,on iwp2/1,0,,,,on' \
		gid link ^hns_0
}

@test "a container whose kernel blanks foreign slots lists and picks its own" {
	amend_capture < <(
		printf 'fact nldev 5 1=0 3=1\nmsg PORT_STATE=4 PORT_PHYS_STATE=5\n'
		emit_fact "slots $ROCE/gids" '12 0000:0000:0000:0000:0000:ffff:c000:0263\n13 0000:0000:0000:0000:0000:ffff:c000:0263\nsize 255\n'
		emit_fact "file $ROCE/gids/0" '0000:0000:0000:0000:0000:0000:0000:0000\n'
		emit_gid_attributes hns_0 net1 'IB/RoCE v1' 12
		emit_gid_attributes hns_0 net1 'RoCE v2' 13
		emit_fact 'netdev net1' 'index 2\nmtu 1500\nup 1\naddress 192.0.2.99/24\n'
	)
	assert_rows index,addr,local '12,192.0.2.99,on 13,192.0.2.99,on' gid hns_0
	assert_rows netdev,guid,gids-used,gids-total 'net1,,2,255' port hns_0
	assert_pick 13 hns_0
}

@test "a slot with blanked attributes is listed with what is known, and never picked" {
	amend_capture < <(
		emit_error_fact "file $ROCE/gid_attrs/ndevs/9" 22
		emit_error_fact "file $ROCE/gid_attrs/types/9" 22
	)
	assert_rows index,addr,version,netdev,local '9,192.0.2.1,,,' gid index 9
	assert_pick 7 hns_0
}

@test "a slot whose GID cannot be read is listed only if it is in use" {
	amend_capture < <(
		emit_fact "slots $ROCE/gids" '3 ?\n4 ?\n9 0000:0000:0000:0000:0000:ffff:c000:0201\nsize 255\n'
		emit_error_fact "file $ROCE/gid_attrs/types/4" 22
	)
	assert_rows index,addr,version '3,,v2 9,192.0.2.1,v2' gid hns_0
}

@test "one unreadable table hides no other, and the output is called incomplete" {
	amend_capture < <(emit_error_fact "slots $ROCE/gids" 13)
	run_on_capture -j gid
	assert_status 3
	assert_json '[.[].ifname] | unique' '["ibp1","iwp2"]'
	assert_stderr 'hns_0/1: Permission denied'
}

@test "pick prefers RoCE v2, a routable address, IPv4 and the port's own interface" {
	assert_pick 9 hns_0
	run_on_capture -d gid pick hns_0
	assert_output 9
	assert_stderr 'index 8 (192.0.2.1, RoCE v1, ens1): passed over for RoCE v2'
	assert_stderr 'index 1 (fe80::ff:fe00:1, RoCE v2, ens1): passed over for a routable address'
	assert_stderr 'index 3 (2001:db8::1, RoCE v2, ens1): passed over for IPv4'
	assert_stderr "index 7 (203.0.113.1, RoCE v2, ens1.100): passed over for the port's own interface"
	assert_stderr 'index 9 (192.0.2.1, RoCE v2, ens1): the best of this port'
}

@test "filters narrow what pick chooses from" {
	assert_pick 8 hns_0 version v1
	assert_pick 7 vlan 100
	assert_pick 3 hns_0/1 addr ::/0
	assert_pick 1 hns_0 scope link
}

@test "pick gives index 0 on InfiniBand and iWARP, and skips a port that is not active" {
	assert_pick 0 ibp1,iwp2
	refute_pick 1 'ibp1/2: rejected: the port is INIT' ibp1/2
}

@test "pick -j gives the row of each port" {
	run_on_capture -j gid pick hns_0
	assert_json 'map([.ifname, .index, .addr, .version])' '[["hns_0",9,"192.0.2.1","v2"]]'
	run_on_capture -j gid pick ibp1,iwp2
	assert_json 'map(.ifname)' '["ibp1","iwp2"]'
}

@test "pick prints no index for ports that need different ones, or for no match" {
	refute_pick 1 'different GID indexes (9 on hns_0/1, 0 on ibp1/1, 0 on iwp2/1)' hns_0,ibp1,iwp2
	refute_pick 1 "index 7 (203.0.113.1, RoCE v2, ens1.100): rejected: it does not match 'vlan 7'" hns_0 vlan 7
	refute_pick 1 hns_0 mlx5_9
	run_on_capture -j gid pick hns_0,ibp1,iwp2
	assert_status 1
	assert_output '[]'
}

@test "pick's 'to' needs one peer and a live host" {
	refute_pick 2 'cannot be used with --from' to 192.0.2.9
	refute_pick 2 "'to' needs the peer" to
	refute_pick 2 "'to' needs the peer" hns_0 to
	refute_pick 2 'only once' to 192.0.2.8 to 192.0.2.9
	for peer in '' 10.1 192.0.2.300 192.0.2.0/24 192.0.2.1:80 2001:db8:::1; do
		run --separate-stderr rdmatool gid pick to "$peer"
		assert_status 2
		assert_stderr "one IP address or host name, not '$peer'"
	done
	run --separate-stderr rdmatool gid pick to fe80::1
	assert_status 2
	assert_stderr 'needs its interface'
}

@test "P_Keys skip empty slots and name their IPoIB interfaces" {
	run_on_capture -j pkey
	assert_status 0
	assert_json 'map([.ifname, .port, .index, .pkey, .membership, .ipoib])' \
		'[["hns_0",1,0,65535,"full",null],["ibp1",1,0,65535,"full",["ib0"]],["ibp1",1,2,33059,"full",["storage","backup"]],["ibp1",1,5,1110,"limited",[]],["ibp1",2,0,291,"limited",[]]]'
}

@test "the pkey filter ignores the membership bit" {
	assert_rows link,pkey 'ibp1/1,0x8123 ibp1/2,0x123' pkey pkey 0x123
	assert_rows link,pkey 'ibp1/1,0x8123 ibp1/2,0x123' pkey pkey 0x8123
	assert_rows link ibp1/1 pkey pkey 0x123 membership full
}

@test "a P_Key that cannot be read still has a row" {
	amend_capture < <(emit_fact "slots $SYS/ibp1/ports/2/pkeys" '0 ?\n1 0x8001\nsize 2\n')
	assert_rows index,pkey,membership '0,, 1,0x8001,full' pkey ibp1/2
}

# emit_limits DEV-INDEX VERBS-FACT
emit_limits() {
	emit_error_fact 'nldev 6 97=x' 22
	echo "fact nldev 9 1=$1 97=1"
	echo 'msg RES_SUMMARY{ RES_SUMMARY_ENTRY{ RES_SUMMARY_ENTRY_NAME=qp RES_SUMMARY_ENTRY_CURR=9 } }'
	emit_fact "verbs $1" "$2"
}

@test "limits show each port's MTU at its index when one cannot be read" {
	amend_capture < <(emit_limits 1 'state usable\nmax qp 131072\nnew-word 5\nactive-mtu 2 4096\nactive-mtu 7 256\n')
	run_on_capture -j dev limits ibp1
	assert_status 0
	assert_json '.[]' '{"ifindex":1,"ifname":"ibp1","qp":9,"max-qp":131072,"active-mtu":[null,4096],"verbs":"usable"}'
}

@test "limits that verbs cannot give are missing only if they were requested" {
	amend_capture < <(emit_limits 0 'state not-built\nwhy built without libibverbs')
	run_on_capture -j dev limits hns_0
	assert_status 3
	assert_json '.[] | [.qp, ."max-qp", .verbs]' '[9,null,"not-built"]'
	assert_stderr 'hns_0: no limits: built without libibverbs'
	assert_rows qp,verbs 9,not-built dev limits hns_0
}
