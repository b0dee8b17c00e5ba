#!/usr/bin/env bats
# Linux's IPoIB driver over its mlx5 driver, with fake firmware. No subnet manager lets an interface
# join its broadcast group, so none has a carrier.

load ../helpers
load ../../redact

setup_file() {
	load_driver mlx5-ib pkeys=0x7fff,0x8123,0,0x0456
	guest modprobe ib_ipoib </dev/null
	guest ip -batch - <<-END
		link add link ib0 name storage type ipoib pkey 0x8123
		link set storage up
		address add 10.5.0.1/24 dev storage
	END
}

@test "each P_Key names its IPoIB interfaces" {
	run --separate-stderr guest -u nobody rdmatool -j pkey
	assert_status 0
	assert_json '.[] | [.index, .pkey, .membership, .ipoib]' '[0,32767,"limited",["ib0"]]
[1,33059,"full",["storage"]]
[3,1110,"limited",[]]'
}

@test "a port's netdev is its parent IPoIB interface" {
	run --separate-stderr guest -u nobody rdmatool -j port
	assert_status 0
	assert_json 'map([.ifname, .netdev, .mtu])' '[["mlx5_0","ib0",4092]]'
}

@test "gid pick follows a route through a child interface to its port" {
	run --separate-stderr guest rdmatool -j gid pick to 10.5.0.9
	assert_status 0
	assert_json 'map([.ifname, .port, .index])' '[["mlx5_0",1,0]]'
}

@test "in a redacted capture, each P_Key still has its interfaces" {
	assert_guest_is_redacted storage
	run --separate-stderr rdmatool --from "$BATS_TEST_TMPDIR/redacted" -j pkey
	assert_json 'map(.ipoib | length)' '[1,1,0]'
}
