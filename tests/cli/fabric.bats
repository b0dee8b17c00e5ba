#!/usr/bin/env bats
# The fabric of tests/simulator, with infiniband-diags as the oracle. The hosts are built.
# shellcheck disable=SC2154 # bats' run sets stderr
load helpers
load ../fabric
load ../schema

setup() {
	cd "$BATS_TEST_TMPDIR" || return
	export FABRIC=$BATS_TEST_TMPDIR/fabric
}

teardown() {
	simulator stop
}

# gpu1 to gpu4 are on leaf1 with the LIDs 1, 3, 5 and 7, and gpu5 to gpu8 on leaf3 with 9 to 15.
start_fabric() {
	simulator start 4 2 4 2 "$@"
}

# trace_path LID [ARGUMENT]...: from gpu2.
trace_path() {
	record_host path 2 "$1"
	run --separate-stderr rdmatool --from path -j fabric path ibsim0/1 to "$@"
}

has_no_route() {
	simulator run gpu2-0 ibroute -D 0,1 >routes
	! grep -q "^$(printf 0x%04x "$1") " routes
}

@test "a path has the hops of ibtracert, in 32 MADs" {
	start_fabric
	trace_path 9
	assert_status 0
	assert_stderr 'adaptive routing'
	assert_json '.[] | "[\(."node-port")] {\(."peer-node-guid" | gsub(":"; ""))}[\(."peer-node-port")] \"\(."peer-node")\""' \
		"$(simulator run gpu2-0 ibtracert 3 9 | sed -nE '/^To ca/s/.*\{0x(.*)\} portnum (.) .* (".*")/[1] {\1}[\2] \3/p
			s/^(\[.\]) -> switch port \{0x(.*)\}(\[.\]) lid [-0-9]+/\1 {\2}\3/p')"
	assert_json 'map([.verdict, .state, .width, ."lane-speed", .errors]) | unique' '[["ok","ACTIVE",4,"HDR",0]]'
	assert_equal "$(count_mads path 2 9)" 32
	trace_path 3
	assert_output '[]'
	assert_stderr 'LID 3 is its own'
}

@test "fabric names the switch port and the subnet manager, and says when that is dead" {
	start_fabric
	record_host own 2 neighbours
	run --separate-stderr rdmatool --from own -jd fabric
	assert_json '.[] | [."peer-node", ."peer-node-port", ."sm-state"]' '["leaf1",2,"master"]'
	assert_contains "$(simulator run gpu2-0 sminfo)" \
		"$(jq -r '.[] | "sm lid \(.sm_lid) sm guid 0x\(."sm-guid" | gsub(":"; "") | sub("^0+"; "")),"' <<<"$output")"
	simulator signal STOP
	record_host own 2 neighbours
	run --separate-stderr rdmatool --from own -j fabric
	assert_json '.[] | [."peer-node", .verdict, ."sm-state"]' '["leaf1","ok","no-reply"]'
}

@test "a narrow link and a slow one are those that iblinkinfo shows" {
	start_fabric leaf3:1:1xHDR gpu6-0:1:4xEDR
	run simulator run gpu2-0 iblinkinfo --switches-only
	assert_matches "$(grep '"gpu5 mlx5_0"' <<<"$output")" ' 1X +53.125 Gbps'
	assert_matches "$(grep '"gpu6 mlx5_0"' <<<"$output")" ' 4X +25.78125 Gbps.*Could be .*53.125 Gbps'
	trace_path 9 verdict ^ok -d
	assert_json '.[] | [.hop, .verdict, .node, ."node-port", .width, .speed]' '[4,"narrow","leaf3",1,1,50]'
	trace_path 11 verdict ^ok
	assert_json '.[] | [.verdict, ."peer-node", ."lane-speed", ."max-lane-speed"]' '["slow","gpu6 mlx5_0","EDR","HDR"]'
}

@test "each counter is that of perfquery, and only a rise is a verdict" {
	local pair count=0 expected=() names=() settings=()
	start_fabric
	for pair in symbol-errors:SymbolErrorCounter link-recoveries:LinkErrorRecoveryCounter link-downs:LinkDownedCounter \
		receive-errors:PortRcvErrors integrity-errors:LocalLinkIntegrityErrors buffer-overruns:ExcessiveBufferOverrunErrors \
		upstream-errors:PortRcvRemotePhysicalErrors relay-errors:PortRcvSwitchRelayErrors vl15-drops:VL15Dropped \
		xmit-constraint-errors:PortXmitConstraintErrors receive-constraint-errors:PortRcvConstraintErrors \
		xmit-discards:PortXmitDiscards xmit-wait:PortXmitWait; do
		settings+=("PerformanceSet \"leaf1\"[3] PortCounters.${pair#*:}=$((++count))")
		names+=("${pair%:*}") expected+=("${pair#*:}")
	done
	simulator console "${settings[@]}" 'PerformanceSet "gpu3-0"[1] PortCounters.LinkDownedCounter=255'
	BETWEEN_SAMPLES="LD_PRELOAD= '$ROOT/tests/simulator' console 'PerformanceSet \"leaf3\"[1] PortCounters.SymbolErrorCounter=4711'" \
		record_host caps 2 capture working 5 failing 9
	simulator run gpu2-0 perfquery "$(rdmatool --from caps -jd fabric | jq '.[]."peer-node-lid"')" 3 >counters
	run --separate-stderr rdmatool --from caps -jdd fabric path ibsim0/1 to 5 hop 2
	for count in "${!names[@]}"; do
		assert_json ".[].\"${names[count]}\"" "$(sed -n "s/^${expected[count]}:\.*//p" counters)"
	done
	assert_json '.[] | [.verdict, .errors, ."errors-rise", .saturated, ."symbol-errors-rise", ."peer-link-downs-rise"]' \
		'["ok",276,null,["peer-link-downs"],0,null]'
	run --separate-stderr rdmatool --from caps -j fabric path ibsim0/1 to 9 symbol-errors-rise 1-
	assert_json '.[] | [.verdict, .node, ."node-port", ."errors-rise"]' '["errors","leaf3",1,4711]'
	run --separate-stderr rdmatool -j diagnose caps
	assert_json '.[0] | [.confidence, .code]' '["likely","cable-errors"]'
	rdmatool --from caps -jdd fabric --fields +code,window | record_rows fabric
	rdmatool --from caps -jdd fabric path ibsim0/1 to 9 --fields +code,window | record_rows fabric-path
	validate_printed
}

@test "a pulled cable is named before the sweep, and has no route after it" {
	start_fabric
	simulator signal STOP
	simulator console 'Unlink "leaf3"[1]'
	run simulator run gpu2-0 ibtracert 3 9
	refute_contains "$output" leaf
	trace_path 9
	assert_status 0
	assert_json 'map(.verdict), (.[3] | [.node, ."node-port", .state, .width])' '["ok","ok","ok","down"]
["leaf3",1,"DOWN",null]'
	simulator signal CONT
	wait_until has_no_route 9
	trace_path 9
	assert_json 'map(.verdict), .[1].node' '["ok","no-route"]
leaf1'
}

@test "a lost MAD is no broken link, and is the last SMP" {
	start_fabric
	simulator console 'Error "spine1"[1] 100' 'Error "spine2"[1] 100'
	record_host caps 2 capture failing 9 failing 11 failing 5
	run --separate-stderr rdmatool --from caps -j fabric path ibsim0/1 to 9
	assert_status 3
	assert_json 'map([.verdict, .node, .state])' '[["ok","gpu2 mlx5_0","ACTIVE"],["no-reply","leaf1","ACTIVE"]]'
	assert_stderr 'does not show a broken link'
	run --separate-stderr rdmatool -j diagnose caps
	assert_json 'map(select(.code | test("^(cable|fabric)")))' '[]'
	# One request timed out, and each later one that needed an SMP was cancelled.
	assert_equal "$(jq -r 'select(.fact and (.fact | test("^mad-(node|port)"))) | .error // "reply"' caps | uniq -c | awk '{ print $2 }' | xargs)" 'reply 110 125'
	assert_equal "$(jq -s 'map(select(.fact and (.fact | test("^mad-(node|port)")) and .error == 110)) | length' caps)" 1
}

@test "a redacted capture has the same paths, and no name or GUID" {
	local guid
	start_fabric
	record_host caps 2 capture failing 9
	run --separate-stderr rdmatool --from caps capture --redact redacted
	assert_equal "$status$stderr" 0
	for guid in leaf spine gpu $(grep -o '0x[0-9a-f]\{16\}' caps | sort -u); do
		refute_prints "$guid" cat redacted
	done
	run --separate-stderr rdmatool --from redacted -j fabric path "$(rdmatool --from redacted -j link | jq -r '.[].ifname')/1" \
		to "$(jq -r 'select(.fact == "fabric-paths 0 1").text | split(" ")[1]' redacted)"
	assert_json 'map(.verdict) | join(" ")' 'ok ok ok ok'
	assert_json '.[0].node | split(" ")[0]' "$(jq -r 'select(.fact == "file /proc/sys/kernel/hostname").text' redacted)"
}

diagnose_captures() {
	run --separate-stderr rdmatool -j diagnose "$@"
}

@test "diagnose names a narrow cable, a pulled one, and the switch port of a vanished host" {
	start_fabric leaf1:6:1xHDR
	CAPTURE_TIME=2020-01-01T00:00:00.000Z record_host earlier-peer 5 capture
	CAPTURE_TIME=2020-01-01T00:00:00.000Z record_host earlier-source 3 capture working 9
	record_host now 2 capture working 9 working 11
	diagnose_captures now
	assert_json '.[0] | [.confidence, .code, .host, .summary]' \
		'["likely","cable-narrow",null,"the cable from leaf1 port 6 to spine2 port 1 has 1 lane, and both ends support 4"]'

	simulator signal STOP
	simulator console 'Unlink "leaf3"[1]'
	record_host now 2 capture failing 9
	record_host other 4 capture failing 9
	diagnose_captures now other
	assert_status 4
	assert_json 'map(select(.code | test("^(cable|fabric)")) | [.rank, .confidence, .code])' '[[1,"proved","cable-down"]]'

	simulator signal CONT
	wait_until has_no_route 9
	record_host now 2 capture failing 9
	diagnose_captures now
	assert_json '.[0].code' fabric-no-route
	diagnose_captures now earlier-peer
	assert_json '.[0] | [.code, .host]' '["cable-vanished","gpu5"]'
	assert_contains "$output" 'gpu5 mlx5_0 port 1 to leaf3 port 1'
	diagnose_captures now earlier-source
	assert_contains "$output" 'leaf3 port 1 to gpu5 mlx5_0 port 1'
}

@test "a capture has the path of a failed probe from this host, and not of one towards it or to another subnet" {
	start_fabric
	PROBE_FACT=$(printf '%s\\n' 'run 1 1700000000000000000 3 3' 'rail 0 3 1 ibsim0' 'host 0 gpu2' 'reported 0' \
		'port 0 0 0 0 0 1 ibsim0' 'lid 0 0 3' 'host 1 gpu5' 'port 1 0 0 0 0 1 ibsim0' 'lid 1 0 9' \
		'host 2 gpu9' 'port 2 0 0 0 0 1 ibsim0' 'lid 2 0 77' 'sent 0 0 2 0 0 0 4096 0 3 1' 'received 0 0 2 0 0 0 0 0' \
		'sent 0 0 1 0 16 16 4096 0 0 1' 'received 0 0 1 0 0 0 0 0' \
		'sent 1 0 0 0 16 16 4096 0 0 1' 'received 1 0 0 0 16 16 4096 8') record_host caps 2 capture
	assert_equal "$(jq -r 'select(.fact == "fabric-paths 0 1").text' caps)" 'failing 9'
	run --separate-stderr rdmatool --from caps -j fabric path ibsim0/1 to 9
	assert_json '.[3]."peer-node"' 'gpu5 mlx5_0'
}

@test "a routing loop and a wrong route end the walk" {
	start_fabric
	record_host caps 2 capture failing 9 failing 5
	# spine1 sends LID 9 back to leaf1, which sends LID 11 to gpu3.
	jq -c 'select(.fact) | select(.fact | test("^mad-(node-.*|port-info) 0 1.1( [02])?$"))' caps |
		jq -r '"fact \(.fact | sub("1.1"; "1.1.5.1"))\ntext \(.text | gsub("\n"; "\\n"))"' >returning
	mkcapture >amended <<-END
		base caps
		$(cat returning)
		fact mad-next-port 0 1.1.5 9
		text port 1
		fact mad-next-port 0 1.1 11
		text port 3
	END
	run --separate-stderr rdmatool --from amended -j fabric path ibsim0/1 to 9
	assert_json 'map(.verdict), .[2]."peer-node"' '["ok","ok","loop"]
leaf1'
	run --separate-stderr rdmatool --from amended -j fabric path ibsim0/1 to 11
	assert_json '.[1] | [.verdict, ."peer-node"]' '["misrouted","gpu3 mlx5_0"]'
	run --separate-stderr -1 rdmatool --from amended fabric path ibsim0/1 to 13
	assert_stderr 'the capture lacks the path to LID 13'
}

@test "bad usage, and a capture without the fabric, are named" {
	local arguments
	emit_adapter_host gpu1 1 mlx5_0 mlx5_1 | mkcapture >host
	for arguments in 'mlx5_0/1' 'mlx5_0/1 to 0' 'mlx5_0/1 to 0xc000' 'mlx5_0/1 to 9 lqpn 4' 'mlx5_0/1 lqpn 1-9' 'to 9' \
		'mlx5_0/1 to 9 --window 1'; do
		# shellcheck disable=SC2086 # a list of words
		run --separate-stderr -2 rdmatool --from host fabric path $arguments
	done
	run --separate-stderr -1 rdmatool --from host fabric mlx5_0
	assert_stderr "mlx5_0/1: the capture lacks the fabric; make it with 'capture --fabric'"
	run --separate-stderr -1 rdmatool --from "$ROOT/tests/data/demo.capture" fabric path rxe0/1 to 9
	assert_stderr 'no InfiniBand port'
}

# build_cabled_host NAME LEAF...: a built capture, in which rail R is cabled to the R-th LEAF.
build_cabled_host() {
	local leaves=("${@:2}") rail route zeros
	zeros=$(printf '%s 0\\n' lid lmc sm-lid capabilities{,2} physical-state width{,s} {,ext-,ext2-}speed{,s})
	{
		emit_adapter_host "$1" $((${1#gpu} * 4)) mlx5_{0..2}
		for rail in 0 1 2; do
			printf '%s\n' "fact fabric-paths $rail 1" "fact mad-access $rail 1" 'text usable' \
				"fact mad-node-info $rail 1" 'text type 1\nports 1\nguid 999\nport-guid 999\nport 1' \
				"fact mad-node-info $rail 1.1" "text type 2\\nports 9\\nguid ${leaves[rail]}\\nport-guid 0\\nport 1" \
				"fact mad-node-description $rail 1" "text description $1" \
				"fact mad-node-description $rail 1.1" "text description leaf${leaves[rail]}"
			for route in '1 1' '1.1 0' '1.1 1'; do
				printf '%s\n' "fact mad-port-info $rail $route" "text ${zeros}state 4"
			done
		done
	} | mkcapture >"caps/$1"
}

list_miscabled() {
	rdmatool -j compare caps fact switch 2>/dev/null | jq -c 'map([.hosts, .about, .usual[:5], .odd[:5]]) | sort' || true
}

@test "compare finds a rail on the wrong leaf, and not the hosts of a smaller group" {
	mkdir caps
	for host in gpu{1..5}; do build_cabled_host "$host" 1 2 3; done
	for host in gpu{6..8}; do build_cabled_host "$host" 4 5 6; done
	build_cabled_host gpu9 7 8 9
	assert_equal "$(list_miscabled)" '[]'
	build_cabled_host gpu2 2 1 3
	assert_equal "$(list_miscabled)" '[["gpu2","mlx5_0/1","leaf1","leaf2"],["gpu2","mlx5_1/1","leaf2","leaf1"]]'
	build_cabled_host gpu2 1 2 6
	assert_equal "$(list_miscabled)" '[["gpu2","mlx5_2/1","leaf3","leaf6"]]'
}
