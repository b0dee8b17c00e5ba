#!/usr/bin/env bats
# port, gid, pkey and dev limits. Each test of GIDs leaves its interfaces to those after it.

load helpers

setup_file() {
	reset_guest
}

run_ip_batch() {
	guest ip "$@" -batch -
}

has_slots() {
	[[ $(guest rdmatool -j gid "$1" --fields index </dev/null | jq -r 'map(.index) | join(" ")') == "${*:2}" ]]
}

# await_slots DEV INDEX...: the kernel fills the table in the background.
await_slots() {
	WAIT_TIMEOUT=30 wait_until has_slots "$@"
}

# add_pod NAME ADDRESS TYPE...: a namespace whose eth0 is stacked on the host's.
add_pod() {
	run_ip_batch <<<"netns add $1"$'\n'"link add link eth0 name new netns $1 type ${*:3}"
	run_ip_batch -n "$1" <<-END
		link set new name eth0 addrgenmode none
		link set eth0 up
		address add $2 dev eth0
	END
}

# Prints "INDEX ADDRESS VERSION" for each GID in use, as libibverbs sees them.
devinfo_gids() {
	guest ibv_devinfo -v -d "$1" | sed -nE 's/^\s*GID\[ *([0-9]+)\]:\s*(::ffff:)?(.*), RoCE (v.)$/\1 \3 \4/p'
}

# Leaves our listing in $output.
assert_gids_match_devinfo() {
	run --separate-stderr guest -u nobody rdmatool -j gid "$1"
	assert_status 0
	assert_json '.[] | "\(.index) \(.addr) \(.version)"' "$(devinfo_gids "$1")"
}

# in_pod NAME COMMAND...
in_pod() {
	guest /boot/nsenter "-n/run/netns/$1" "${@:2}"
}

# run_gid_picks [NAMESPACE] <<<WORDS: one 'gid pick' for each line, and all they print on one line.
run_gid_picks() {
	local runner=(guest)
	[[ -z ${1-} ]] || runner=(in_pod "$1")
	sed 's/^/gid pick /' | "${runner[@]}" rdmatool -b - | paste -sd ' '
}

# bats test_tags=linux:5_10
@test "a port's row and a device's limits agree with ibv_devinfo" {
	local info
	info=$(guest ibv_devinfo -v -d rxe0)
	get_devinfo_value() { awk -v key="$1:" '$1 == key { print $2 }' <<<"$info"; }

	run --separate-stderr guest -u nobody rdmatool -j port rxe0
	assert_status 0
	assert_json '.[] | "PORT_\(.state) \(."link-layer") \(.speed) \(.guid) \(."gids-total")"' \
		"$(get_devinfo_value state) $(get_devinfo_value link_layer) $(get_devinfo_value active_speed) $(get_devinfo_value node_guid) $(get_devinfo_value gid_tbl_len)"
	assert_json '.[] | [.netdev, .mtu, .addrs[:2], .driver, .vf, .pci, ."gids-used"]' \
		'["eth0",1500,["192.0.2.1/24","2001:db8::1/64"],"rxe",false,null,3]'

	run --separate-stderr guest -u nobody rdmatool -j dev limits rxe0
	assert_status 0
	assert_equal "$stderr" ''
	assert_json '.[] | ."max-qp", ."max-cq", ."max-mr", ."max-pd", ."max-srq", ."active-mtu"[]' \
		"$(for key in max_qp max_cq max_mr max_pd max_srq active_mtu; do get_devinfo_value $key; done)"
}

@test "limits count what is in use, and the tool's own context is nowhere" {
	local capture=$BATS_TEST_TMPDIR/capture
	start_workload app qp count=3 mr count=2
	run --separate-stderr guest rdmatool -j -b - <<-END
		dev limits rxe0
		res show rxe0
		capture $capture
	END
	stop_job app
	assert_status 0
	assert_json '.[] | [.qp, .cq, .mr, .pd, .srq, .ctx]' $'[4,2,2,2,0,null]\n[4,2,2,2,0,1]'
	run rdmatool --from "$capture" -j res show ctx
	assert_json 'map(.pid)' "[$(job_pid app)]"
	run rdmatool --from "$capture" -j res show
	assert_json 'map(.ctx)' '[1,0]'
}

# assert_obstacle STATE WORDS SETUP: queries as nobody, after root ran SETUP in a mount namespace.
assert_obstacle() {
	local maximum=null missing=limits
	! kernel_at_least 7.3 || maximum=$(guest rdma-latest -j resource show rxe0 | jq -e '.[0]."qp-max"') missing='active MTU'
	run --separate-stderr guest /boot/unshare -m /boot/sh -c \
		"$3 && exec /usr/bin/setpriv --reuid 65534 rdmatool -j dev limits rxe0"
	assert_status 3
	assert_json '.[] | [.qp, ."max-qp", .verbs]' "[1,$maximum,\"$1\"]"
	assert_matches "$stderr" "^rdmatool: rxe0: no $missing: [^"$'\n'"]*$2[^"$'\n'"]*$"
}

@test "limits distinguish no node, no permission, no library and no provider" {
	local hide='/boot/mount -t tmpfs none'
	assert_obstacle no-node /dev/infiniband/uverbs "$hide /dev/infiniband"
	assert_obstacle no-permission /dev/infiniband/uverbs \
		"cp -a /dev/infiniband /dev/shut && chmod 600 /dev/shut/* && /boot/mount --bind /dev/shut /dev/infiniband"
	guest /boot/rm -r /dev/shut
	assert_obstacle no-library libibverbs.so.1 '/boot/mount --bind /dev/null /usr/lib/*/libibverbs.so.1'
	assert_obstacle no-provider 'no provider.*its output: .*rxe' '/boot/mount --bind /dev/null /usr/lib/*/libibverbs/librxe-*.so'
}

# bats test_tags=linux:5_10
@test "VLANs and a hole match ibv_devinfo, and only slots in use have their attributes read" {
	run_ip_batch <<-END
		link add link eth0 name blue type vlan id 100
		link set blue addrgenmode none
		link set blue up
		link add link blue name upper type macvlan
		link set upper addrgenmode none
		link set upper up
		address add 10.0.0.1/24 dev eth0
	END
	# The work for a link that came up reads its current addresses, out of order.
	await_slots rxe0 {0..3}
	run_ip_batch <<-END
		address add 203.0.113.1/25 dev blue
		address add 203.0.113.129/25 dev upper
		address delete 10.0.0.1/24 dev eth0
	END
	await_slots rxe0 0 1 2 4 5
	assert_gids_match_devinfo rxe0
	assert_json 'map([.index, .netdev, .vlan, .local])' \
		'[[0,"eth0",null,true],[1,"eth0",null,true],[2,"eth0",null,true],[4,"blue",100,true],[5,"upper",100,true]]'
	guest rdmatool capture - | jq -r '.fact // empty' >"$BATS_TEST_TMPDIR/facts"
	assert_equal "$(sed -n 's|.*/rxe0/.*/gid_attrs/||p' "$BATS_TEST_TMPDIR/facts" | sort | xargs)" \
		"$(echo {ndevs,types}/{0,1,2,4,5})"
}

@test "pick follows the kernel's route and source address" {
	run_ip_batch <<-END
		address add 192.0.2.2/24 dev eth0
		route add 10.8.0.0/16 via 192.0.2.254 src 192.0.2.2
		link add spare up type dummy
		address add 10.9.0.1/16 dev spare
	END
	await_slots rxe0 {0..5}
	assert_equal "$(run_gid_picks <<-END
		rxe0
		to 192.0.2.9
		to 10.8.0.9
		to 203.0.113.9
		to 203.0.113.129
		to 2001:db8:1::9
		to fe80::9%eth1
	END
	)" '1 1 3 4 5 2 0'
	for refusal in 'rxe1 to 192.0.2.9:through eth0 from 192.0.2.1' 'to 10.9.0.9:through spare' \
		'to 10.7.0.9:no route to 10.7.0.9: Network is unreachable' 'to localhost:through lo'; do
		# shellcheck disable=SC2086 # a list of words
		run --separate-stderr guest -u nobody rdmatool gid pick ${refusal%%:*}
		assert_status 1
		assert_output ''
		assert_stderr "${refusal#*:}"
	done
}

@test "two namespaces that both call their macvlan eth0 each own only their slots" {
	add_pod a 192.0.2.10/24 macvlan
	add_pod b 192.0.2.11/24 macvlan
	await_slots rxe0 {0..7}
	assert_gids_match_devinfo rxe0
	assert_json 'map(select(.local | not) | [.index, .addr, .netdev])' \
		'[[6,"192.0.2.10","eth0"],[7,"192.0.2.11","eth0"]]'
	run guest ip netns exec a rdmatool -j gid local on
	assert_json 'map(.index)' '[6]'
	assert_equal "$(run_gid_picks a <<<'') $(run_gid_picks b <<<$'rxe0\nto 192.0.2.1')" '6 7 7'
}

@test "slots that two namespaces could both own are neither's, and are not picked" {
	run_ip_batch -n b <<<'address add 192.0.2.10/24 dev eth0'
	await_slots rxe0 {0..8}
	run in_pod a rdmatool -j gid addr 192.0.2.10
	assert_json 'map([.index, .local])' '[[6,null],[8,null]]'
	run --separate-stderr in_pod a rdmatool gid pick
	assert_status 1
	assert_output ''
	assert_stderr 'index 6 (192.0.2.10, RoCE v2, eth0): rejected: its network namespace is unknown'
	assert_stderr 'index 1 (192.0.2.1, RoCE v2, eth0): rejected: it belongs to another network namespace'
}

@test "a container's VLAN with the host's name and MAC does not own the default GID" {
	add_pod c 10.6.0.1/24 vlan id 7
	await_slots rxe0 {0..9}
	run in_pod c rdmatool -j gid local on
	assert_json 'map([.addr, .vlan])' '[["10.6.0.1",7]]'
}

@test "an IPv6-only interface gets its routable address, and ports that differ get no index" {
	run_ip_batch <<<'address delete 198.51.100.1/24 dev eth1'
	await_slots rxe1 0 2
	assert_gids_match_devinfo rxe1
	assert_equal "$(run_gid_picks <<<rxe1)" 2
	run --separate-stderr guest rdmatool gid pick
	assert_status 1
	assert_output ''
	assert_stderr '(1 on rxe0/1, 2 on rxe1/1)'
}

@test "an index that moved under a live QP is followed" {
	run_ip_batch <<<'address add 198.51.100.1/24 dev eth1'
	await_slots rxe1 0 1 2
	start_workload holder dev name=rxe1 qp state=rts
	run_ip_batch <<<$'address delete 198.51.100.1/24 dev eth1\naddress add 198.51.100.1/24 dev eth1'
	await_slots rxe1 0 2 3
	assert_gids_match_devinfo rxe1
	assert_equal "$(run_gid_picks <<<rxe1)" 3
	stop_job holder
}

@test "the default GID is local with IPv6 off, and an interface that is down is not picked" {
	guest_write /proc/sys/net/ipv6/conf/eth1/disable_ipv6 1
	run_ip_batch <<<'link set upper down'
	run guest rdmatool -j gid rxe1 index 0
	assert_json 'map([.scope, .local])' '[["link",true]]'
	run --separate-stderr guest rdmatool gid pick netdev upper
	assert_status 1
	assert_stderr 'upper): rejected: its interface is down'
}

# bats test_tags=linux:5_10
@test "each port of an InfiniBand adapter shows its own P_Keys and GIDs" {
	load_testhca
	run --separate-stderr guest -u nobody rdmatool -j -b - <<-END
		pkey testib0 --fields link,index,pkey,membership
		pkey pkey 0x123 --fields index
		gid testib0 --fields index,gid,version
		port testib0 --fields lid,line-rate,gids-used,gids-total
	END
	assert_status 0
	assert_json 'map([.[]] | map(tostring) | .[-4:] | join(" ")) | join("; ")' "$(
		cat <<-END
			1 0 32767 limited; 1 1 33059 full; 1 3 1110 limited; 2 0 65535 full
			1
			0 fe80:0000:0000:0000:0200:0000:00ab:cd01 IB; 0 fe80:0000:0000:0000:0200:0000:00ab:cd02 IB
			13 200000000000 1 4; 65535 200000000000 1 4
		END
	)"
}

@test "an unprivileged capture replays the host's output, and is complete though a device has no verbs" {
	local capture=$BATS_TEST_TMPDIR/capture
	local questions=$'port\ngid\npkey\ngid pick rxe0\ngid pick rxe0 vlan 100\ndev limits --fields dev,qp,verbs,reason'
	reset_guest
	load_testhca
	run_ip_batch <<-END
		link add link eth0 name blue type vlan id 100
		link set blue addrgenmode none
		link set blue up
		address add 203.0.113.1/25 dev blue
	END
	wait_until guest rdmatool gid pick rxe0 vlan 100
	run --separate-stderr guest -u nobody rdmatool capture "$capture"
	assert_status 0
	assert_equal "$stderr" ''
	run guest -u nobody rdmatool -d -j -b - <<<"$questions"
	assert_contains "$output" '"verbs":"unsupported"'
	assert_equal "$(rdmatool --from "$capture" -d -j -b - <<<"$questions" 2>&1 | sort)" "$(sort <<<"$output")"
}
