#!/usr/bin/env bats
# doctor and port on the built hosts of tests/data/hosts, some with facts added.

load helpers
load ports

setup() {
	HOSTS=$ROOT/tests/data/hosts
}

# run_doctor HOST STATUS ARGUMENT...: HOST is one of those captures, or "amended".
run_doctor() {
	local capture=$HOSTS/$1.capture
	[[ $1 != amended ]] || capture=$BATS_TEST_TMPDIR/amended
	run --separate-stderr rdmatool --from "$capture" -j doctor "${@:3}"
	assert_status "$2"
	assert_equal "$stderr" ''
}

# amend_capture HOST <STATEMENTS
amend_capture() {
	{ echo "base $HOSTS/$1.capture" && cat; } | mkcapture >"$BATS_TEST_TMPDIR/amended"
}

# assert_findings TEXT: the last run's warnings and faults, as "SEVERITY CHECK ABOUT" with commas between.
assert_findings() {
	assert_json 'map(select(.severity == "warning" or .severity == "fault") | "\(.severity) \(.check) \(.about)") | join(", ")' "$1"
}

# assert_finding_contains FIELD PART: that field of the first warning or fault contains PART.
assert_finding_contains() {
	assert_contains "$(jq -r "map(select(.severity == \"warning\" or .severity == \"fault\"))[0].$1" <<<"$output")" "$2"
}

# emit_arp_settings NETDEV ARP_IGNORE ARP_FILTER RP_FILTER
emit_arp_settings() {
	local conf=/proc/sys/net/ipv4/conf/$1
	emit_fact "file $conf/arp_ignore" "$2"
	emit_fact "file $conf/arp_filter" "$3"
	emit_fact "file $conf/rp_filter" "$4"
	emit_fact "file $conf/arp_announce" 0
}

@test "healthy hosts have no finding, whatever facts their captures lack" {
	local host
	for host in h100-roce-healthy h100-ib-spare-ethernet-down bond restricted-functions switchdev no-gids mtu-1500; do
		run_doctor $host 0
		assert_findings ''
	done
}

@test "spare ports are listed once, and are faults when they are named" {
	run_doctor h100-ib-spare-ethernet-down 0 check port-state about host
	assert_json 'map(.evidence | sub(".*: "; ""))' '["mlx5_2/1, mlx5_7/1, mlx5_8/1"]'
	run_doctor h100-ib-spare-ethernet-down 0 'mlx5_*' check port-state
	run_doctor h100-ib-spare-ethernet-down 4 mlx5_7:1 check port-state
	assert_findings 'fault port-state mlx5_7/1'
	assert_finding_contains evidence 'the command line names it'
}

@test "a down port that is no rail is a fault if it has an address, and a warning if it has been up or has QPs" {
	local host=h100-ib-spare-ethernet-down
	amend_capture $host <<-E
		$(emit_fact 'netdev eth2' 'up 1\naddress 192.0.2.1/24\n')
		$(emit_fact 'netdev eth7' 'up 1\ncarrier 0\ncarrier-changes 3\n')
		$(emit_fact 'netdev eth8' 'up 1\ncarrier 0\ncarrier-changes 1\naddress fe80::1/64\n')
	E
	run_doctor amended 4 check port-state severity warning,fault
	assert_json '.[] | "\(.severity) \(.about) \(.evidence | sub(".*, and "; ""))"' 'fault mlx5_2/1 it has an address
warning mlx5_7/1 its link has been up since boot'
	amend_capture $host <<-E
		fact table qp 8
		rows RES_QP 1 PORT_INDEX=1 RES_LQPN=17 RES_PID=100 RES_TYPE=2 RES_STATE=1
	E
	run_doctor amended 0 check port-state
	assert_findings 'warning port-state mlx5_8/1'
	assert_finding_contains evidence 'programs have QPs on it'
}

@test "dead rails among active ones are faults, and their speed is not compared" {
	run_doctor h100-roce-two-rails-down 4
	assert_findings 'fault port-state mlx5_5/1, fault port-state mlx5_11/1'
	refute_contains "$output" 'ip link set'
}

@test "the metrics distinguish spare ports from failed ones" {
	run --separate-stderr rdmatool --from "$HOSTS/h100-ib-spare-ethernet-down.capture" metrics
	assert_equal "$(grep -c '^rdma_port_spare.* 1$' <<<"$output")" 3
	assert_equal "$(grep -c '^rdma_port_use_info{.*,use="spare"} 1$' <<<"$output")" 3
	run --separate-stderr rdmatool --from "$HOSTS/h100-roce-two-rails-down.capture" metrics
	assert_equal "$(grep -c '^rdma_port_spare.* 0$' <<<"$output")" 12
}

@test "the adapter with a lower speed, another MTU or other firmware is named" {
	run_doctor one-slow-rail 0
	assert_findings 'warning like-adapters mlx5_2/1'
	assert_finding_contains evidence '200 Gb/s while adapters of the same model run at 400'
	run_doctor one-slow-rail 0 mlx5_2 check like-adapters
	assert_findings 'warning like-adapters mlx5_2/1'
	run_doctor moved-gid-and-mtu 0 check like-adapters
	assert_findings 'warning like-adapters roceP2p1s0f1/1'
	assert_finding_contains fix 'ip link set enP2p1s0f1np1 mtu 9000'
	amend_capture h100-roce-healthy < <(for dev in 0 1 3; do emit_fact "file $SYS/mlx5_$dev/hca_type" 'MT4129\n'; done)
	run_doctor amended 4 check like-adapters
	assert_findings 'fault like-adapters mlx5_1/1, warning like-adapters mlx5_1/1'
	assert_contains "$output" 'the firmware is 22.39.1002 while adapters of the same model have 28.39.1002'
}

@test "one chip on two boards makes two kinds of adapter" {
	local dev
	amend_capture h100-roce-two-rails-down < <(for dev in 0 1 2 3 4 5 6 7 8 9 10 11; do
		emit_fact "file $SYS/mlx5_$dev/hca_type" 'MT4129\n'
		case $dev in
		1 | 2 | 7 | 8) emit_fact "file $SYS/mlx5_$dev/board_id" 'storage\n' ;;
		5) emit_fact "file $SYS/mlx5_$dev/board_id" 'unused\n' ;;
		*) emit_fact "file $SYS/mlx5_$dev/board_id" 'compute\n' ;;
		esac
	done)
	run_doctor amended 4
	assert_findings 'fault port-state mlx5_11/1'
}

# emit_vf DEV NETDEV-FACT: makes it a VF of mlx5_0.
emit_vf() {
	emit_fact "link $SYS/mlx5_$1/device/physfn" ../0000:18:00.0
	emit_fact "folder $SYS/mlx5_$1/device/physfn/infiniband" mlx5_0/
	emit_fact "netdev eth$1" "$2"
}

@test "a VF that a pod has returned is a spare, unless it is up and has lost its link" {
	amend_capture h100-ib-spare-ethernet-down < <(emit_vf 2 'up 0\ncarrier 0\ncarrier-changes 4\n' &&
		emit_vf 7 'up 1\ncarrier 0\ncarrier-changes 4\n')
	run_doctor amended 0 check port-state
	assert_findings 'warning port-state mlx5_7/1'
}

@test "a VF in the host's pool needs no address, unless it is named" {
	amend_capture h100-roce-healthy < <(emit_vf 3 'mtu 9000\nup 1\nhardware 020000000031\n')
	run_doctor amended 0
	assert_findings ''
	run_doctor amended 0 mlx5_3
	assert_findings 'warning gid mlx5_3/1'
}

@test "a bond's standby member gets no finding while the bond works" {
	local members='member eth1 up\nmember eth2 backup\naddress 192.0.2.1/24\n'
	amend_capture h100-ib-spare-ethernet-down < <(emit_fact 'netdev eth2' 'up 1\ncarrier 0\nbond bond0\n' &&
		emit_fact 'netdev bond0' "up 1\\ncarrier 1\\n$members")
	assert_equal "$(rdmatool --from "$BATS_TEST_TMPDIR/amended" port mlx5_2 --fields use,spare --no-header | xargs)" 'standby on'
	run_doctor amended 0 check port-state
	refute_contains "$output" mlx5_2/1
	run_doctor amended 4 mlx5_2/1 check port-state
	amend_capture h100-ib-spare-ethernet-down < <(emit_fact 'netdev eth2' 'up 1\ncarrier 0\nbond bond0\n' &&
		emit_fact 'netdev bond0' "up 1\\ncarrier 0\\n$members")
	run_doctor amended 4 check port-state
	assert_findings 'fault port-state mlx5_2/1'
}

@test "a fix never lowers an MTU" {
	amend_capture h100-roce-healthy < <(emit_fact 'netdev eth3' 'mtu 9216\nup 1\n')
	run_doctor amended 0 check like-adapters
	assert_findings 'warning like-adapters mlx5_3/1'
	assert_finding_contains fix '# choose one MTU'
}

@test "--expect counts the active ports at a speed or more" {
	run_doctor h100-roce-healthy 0 --expect 12 --expect 8@400 --expect 12@99.5 check expect
	assert_json 'map(.severity)' '["ok","ok","ok"]'
	run_doctor one-slow-rail 4 --expect 4 --expect 4@400 check expect
	assert_json '.[1].evidence' '3 ports are active at 400 Gb/s or more, and 4 are expected'
	run_doctor switchdev 4 --expect 2 check expect
	amend_capture bond <<<'fact devices'
	run_doctor amended 4 --expect 1 check expect
}

@test "--expect refuses what is not N or N@SPEED" {
	local text
	for text in '' x 8@ @400 8@400G -1 '8,' 8@1@2; do
		run --separate-stderr rdmatool --from "$HOSTS/bond.capture" doctor --expect="$text"
		assert_status 2
		assert_stderr 'expect'
	done
}

@test "on a bond, port, its filters and the fixes use the bond, and link does not" {
	run --separate-stderr rdmatool --from "$HOSTS/bond.capture" -j port netdev bond0 addr 192.0.2.6 --fields netdev,netdev_index
	assert_output '[{"netdev":"bond0","netdev_index":30}]'
	run --separate-stderr rdmatool --from "$HOSTS/bond.capture" -j link
	assert_json '.[].netdev' ens1f0np0
	run_doctor bond-no-address 0
	assert_findings 'warning gid mlx5_bond_0/1'
	assert_finding_contains fix 'dev bond0'
}

@test "ports in one subnet are a warning until ARP and routing are set up" {
	run_doctor one-subnet 0
	assert_findings 'warning shared-subnet mlx5_0/1, warning shared-subnet mlx5_1/1'
	assert_finding_contains evidence '192.0.2.0/24'
	amend_capture one-subnet < <(emit_arp_settings all 1 0 1 && emit_arp_settings eth0 0 0 0 && emit_arp_settings eth1 0 0 0 &&
		emit_fact source-rules 'from 192.0.2.72\n')
	run_doctor amended 0 check shared-subnet
	assert_findings 'warning shared-subnet mlx5_1/1'
	assert_json '.[1].fix' 'sysctl -w net/ipv4/conf/eth1/rp_filter=2'
	amend_capture one-subnet < <(emit_arp_settings all 0 0 0 && emit_arp_settings eth0 1 0 0 && emit_arp_settings eth1 8 0 0 && emit_fact source-rules '')
	run_doctor amended 0 check shared-subnet
	assert_findings ''
	amend_capture one-subnet < <(emit_fact 'netdev eth1' 'carrier 1\nvrf blue\naddress 192.0.2.73/24\n')
	run_doctor amended 0 check shared-subnet
	assert_findings ''
}

@test "diff shows a changed active MTU" {
	run --separate-stderr rdmatool -j diff "$HOSTS/mtu-1500.capture" "$HOSTS/mtu-9000.capture"
	assert_json '.[] | select(.item == "active-mtu") | "\(.was) \(.now)"' '1024 4096'
}

@test "a VF names its physical function" {
	amend_capture zero-guid < <(emit_fact "link $SYS/mlx5_0/device/physfn" ../0000:3b:00.0)
	assert_equal "$(rdmatool --from "$BATS_TEST_TMPDIR/amended" port --fields pf --no-header)" 0000:3b:00.0
	amend_capture zero-guid < <(emit_fact "folder $SYS/mlx5_0/device/physfn/infiniband" mlx5_9/)
	assert_equal "$(rdmatool --from "$BATS_TEST_TMPDIR/amended" port --fields pf --no-header)" mlx5_9
}

@test "a node GUID of 0 is a warning, but not on EFA" {
	run_doctor zero-guid 0
	assert_findings 'warning node-guid mlx5_0'
	run_doctor efa-6.12 0 check node-guid,rdma-cm
	assert_json 'map(.severity)' '["skipped","skipped"]'
}

@test "a fix does not suggest a setting that is already in effect" {
	run_doctor ib-vf-down 4
	assert_finding_contains fix '# a subnet manager is known; check that this VF has its GUIDs'
	run_doctor polling 4
	assert_finding_contains fix '# check the cable and the remote port'
	run_doctor provider-abi 4
	assert_finding_contains fix 'the library that the vendor ships with that driver'
}

@test "counters that cannot be read are skipped, and not reported as 0" {
	run_doctor restricted-functions 0 mlx5_0 check '*-counters'
	assert_json '.[] | "\(.severity): \(.evidence)"' 'skipped: none of its counters could be read
skipped: none of its error counters could be read'
}

@test "a saturated counter is named once, and a capture cannot show whether the others rise" {
	run_doctor saturated 0
	assert_findings 'warning saturated-counters mlx5_1/1'
	assert_equal "$(grep -o link_downed <<<"$output")" link_downed
	assert_json '.[] | select(.check == "error-counters") | "\(.severity): \(.evidence)"' \
		'skipped: a capture with one sample cannot tell whether these are still rising: port_rcv_switch_relay_errors 2 (packets were dropped)'
}

@test "the manual's Slurm prolog passes a host with spares and fails one with dead rails" {
	local script=$BATS_TEST_TMPDIR/prolog
	{
		# shellcheck disable=SC2016 # for the script's shell
		echo 'rdmatool() { command rdmatool --from "$HOST" "$@"; }; logger() { echo "$3"; }'
		sed -n '/^#!.bin.sh/,/^\.Ed/{/^\.Ed/d;s/\\e$/\\/;p}' "$ROOT/man/rdmatool-doctor.8"
	} >"$script"
	assert_prints_nothing env HOST="$HOSTS/h100-ib-spare-ethernet-down.capture" sh "$script"
	run env HOST="$HOSTS/h100-roce-two-rails-down.capture" sh "$script"
	assert_status 1
	assert_contains "$output" mlx5_11/1
	run --separate-stderr env HOST="$BATS_TEST_TMPDIR/missing" sh "$script"
	assert_status 0
	assert_equal "$output" 'RDMA was not checked: rdmatool failed'
}

@test "a finding has a code for its cause, and the values that prove it" {
	run_doctor h100-roce-two-rails-down 4 mlx5_5 severity fault --fields code,values
	assert_json '.' '[{"code":"no-carrier","values":{"state":"DOWN","physical-state":"DISABLED","use":"like-active","role":"compute","netdev":"eth5"}}]'
	run_doctor h100-roce-healthy 0 --expect 2@100 check expect --fields code,values
	assert_json '.[0] | [.code, .values.expected, .values.speed == 100]' '["port-count-reached",2,true]'
	run_doctor h100-roce-healthy 0 check expect,stuck --fields code
	assert_json 'map(.code)' '["nothing-to-check","check-passed"]'
}

@test "with several hosts, the rows of each are together and in the order of the checks" {
	local checks
	run --separate-stderr rdmatool --from "$ROOT/tests/data/demo.capture" -j doctor
	checks=$(jq -c 'reduce .[].check as $check ([]; if .[-1] == $check then . else . + [$check] end)' <<<"$output")
	assert_contains "$checks" '"qp-errors","qp-stuck","qp-mtu"'
	run --separate-stderr rdmatool --from "$ROOT/tests/data/stuck" -j doctor
	assert_json 'any(.check == "qp-stuck" and .severity != "ok" and .severity != "skipped")' true
	assert_json 'map(.host) | . == sort' true
	assert_json 'group_by(.host) | map(reduce .[].check as $check ([]; if .[-1] == $check then . else . + [$check] end)) | unique' "[$checks]"
}

@test "a filter on the host changes none of its findings, though the peer is on another" {
	local host all
	run --separate-stderr rdmatool --from "$ROOT/tests/data/stuck" -j doctor
	all=$output
	assert_json 'map(.host) | unique | length' 2
	for host in $(jq -r 'map(.host) | unique[]' <<<"$all"); do
		run --separate-stderr rdmatool --from "$ROOT/tests/data/stuck" -j doctor host "$host"
		assert_json . "$(jq -c --arg host "$host" 'map(select(.host == $host))' <<<"$all")"
	done
}

@test "every row has a code" {
	local captures
	for captures in hosts stuck v1 v1.1/hosts; do
		run --separate-stderr rdmatool --from "$ROOT/tests/data/$captures" -j doctor --fields check,code
		assert_json '[length > 30, map(select(.code | not) | .check)]' '[true,[]]'
	done
}
