#!/usr/bin/env bats
# Identifying a device's driver, and the ports of drivers that no guest has. All of the data is built.
# shellcheck disable=SC2154 # bats' run sets stderr

load helpers
load ports
load ../dumps

HOSTS=$ROOT/tests/data/hosts

# emit_device DEVICE-ATTRIBUTES PORT-ATTRIBUTES [DRIVER-ID]: dev0, with verbs if it has an id.
emit_device() {
	printf 'fact devices\nmsg DEV_INDEX=0 DEV_NAME=dev0 PORT_INDEX=1 %s\n' "$1"
	printf 'fact nldev 5 1=0 3=1\nmsg %s\n' "$2"
	echo 'fact nldev 15 1=0 69=x75766572627300'
	if [[ ${3-} ]]; then echo "msg UVERBS_DRIVER_ID=$3"; else echo 'error 95'; fi
}

# replay ARGUMENT... <STATEMENTS
replay() {
	mkcapture >"$BATS_TEST_TMPDIR/capture"
	run --separate-stderr rdmatool --from "$BATS_TEST_TMPDIR/capture" -j "$@"
}

@test "a device without a verbs node has the driver that goes with its PCI function" {
	local pair
	for pair in mlx5_core:mlx5 mlx5_core.sf:mlx5 mlx4_core:mlx4 bnxt_en:bnxt_re ice:irdma qede:qedr \
		ib_mthca:mthca be2net:ocrdma enic:usnic efa:efa novel:novel; do
		replay port --fields driver < <(emit_device '' PORT_STATE=4 && emit_fact "link $SYS/dev0/device/driver" "../../${pair%:*}")
		assert_json '.[].driver' "${pair#*:}"
	done
}

@test "a software device without a verbs node is known by its protocol, unless sysfs is hidden" {
	local pair
	for pair in roce:rxe iw:siw; do
		replay port --fields driver < <(
			emit_device "DEV_PROTOCOL=${pair%:*}" PORT_STATE=4
			emit_error_fact "link $SYS/dev0/device/driver" 2
			emit_fact "file $SYS/dev0/ports/1/link_layer" 'Ethernet\n'
		)
		assert_json '.[].driver' "${pair#*:}"
	done
	replay port --fields driver < <(
		emit_device DEV_PROTOCOL=roce PORT_STATE=4
		emit_error_fact "link $SYS/dev0/device/driver" 2
		emit_error_fact "file $SYS/dev0/ports/1/link_layer" 2
	)
	assert_status 0
	assert_json '.[].driver' null
}

@test "a firmware version is trimmed, except where rdma shows it" {
	replay port --fields fw < <(emit_device 'FW_VERSION=\s14.0.0\s\n' PORT_STATE=4 10)
	assert_json '.[].fw | @json' '"14.0.0"'
	replay dev < <(emit_device 'FW_VERSION=\s14.0.0\s\n' PORT_STATE=4 10)
	assert_json '.[].fw | @json' '" 14.0.0 \n"'
}

@test "the 2.5 Gb/s that represents an unknown Ethernet speed is absent" {
	local driver_id
	# cxgb4, bnxt_re, ocrdma, irdma, hns, usnic, erdma, mana and ionic.
	for driver_id in 4 6 7 9 12 13 19 20 21; do
		replay port --fields speed < <(emit_device '' PORT_STATE=1 $driver_id && emit_fact "file $SYS/dev0/ports/1/rate" '2.5 Gb/sec (1X SDR)\n')
		assert_status 0
		assert_json '.[].speed' null
	done
	replay port --fields speed < <(emit_device '' PORT_STATE=4 6 && emit_fact "file $SYS/dev0/ports/1/rate" '200 Gb/sec (4X HDR)\n')
	assert_json '.[].speed' 200
}

@test "the active MTU follows each driver's own formula" {
	local entry driver_id protocol expected_mtu
	# bnxt_re, ionic, ocrdma and qedr subtract the RoCE headers; irdma, erdma, mana and cxgb4 do not.
	for entry in {6,21,7,11}:roce:2048 11:iw:2048 {9,19,20}:roce:4096 {9,19,4}:iw:4096; do
		IFS=: read -r driver_id protocol expected_mtu <<<"$entry"
		replay port --fields active-mtu < <(
			emit_device "DEV_PROTOCOL=$protocol" 'PORT_STATE=4 NDEV_INDEX=4 NDEV_NAME=eth0' "$driver_id"
			emit_fact "file $SYS/dev0/ports/1/link_layer" 'Ethernet\n'
			emit_fact 'netdev eth0' 'index 4\nmtu 4096\nup 1\n'
		)
		assert_json '.[]."active-mtu"' "$expected_mtu"
	done
}

@test "a switchdev device's ports without a representor are no fault" {
	run --separate-stderr rdmatool --from "$HOSTS/switchdev.capture" -j doctor
	assert_json 'map(select(.severity == "fault"))' '[]'
	assert_json 'map(select(.check == "port-state") | .severity) | join(" ")' 'ok ok ok ok ok'
}

@test "a switchdev port whose representor is down is a fault only when it is named" {
	local down="base $HOSTS/switchdev.capture
		fact nldev 5 1=0 3=2
		msg PORT_STATE=1 PORT_PHYS_STATE=3 NDEV_NAME=eth2"
	replay doctor mlx5_0 check port-state <<<"$down"
	assert_status 0
	replay doctor mlx5_0/2 check port-state <<<"$down"
	assert_status 4
	assert_json '.[] | select(.severity == "fault").port' 2
}

@test "a port without a GID table is not reported as lacking GIDs or as full" {
	run --separate-stderr rdmatool --from "$HOSTS/no-gids.capture" -j doctor mana_0/2 check gid,gid-table
	assert_status 0
	assert_json 'map(.severity)' '["skipped","skipped"]'
	run --separate-stderr rdmatool --from "$HOSTS/no-gids.capture" -j doctor
	assert_json 'map(select(.severity == "fault"))' '[]'
}

@test "an iWARP port in INIT needs an IPv4 address, not a cable" {
	replay doctor check port-state < <(emit_device DEV_PROTOCOL=iw 'PORT_STATE=2 PORT_PHYS_STATE=5 NDEV_NAME=ens2' 4)
	assert_status 4
	assert_json '.[].fix' 'ip address add ADDRESS/PREFIX dev ens2'
}

@test "a plane of an SMI sub-device is InfiniBand, although it has no LID" {
	replay doctor dev0/1 check port-state,subnet-manager,gid < <(emit_device 'DEV_TYPE=1 PARENT_NAME=mlx5_0' 'PORT_STATE=2 PORT_PHYS_STATE=5')
	assert_status 4
	assert_json '.[] | select(.severity != "skipped").fix' '# the fabric needs a subnet manager, such as opensm, on one host or switch'
}

@test "Omni-Path has a subnet manager of its own" {
	replay doctor check port-state,subnet-manager < <(emit_device DEV_PROTOCOL=opa 'PORT_STATE=2 PORT_PHYS_STATE=5 LID=0 SM_LID=0' 15)
	assert_json 'map(.fix | contains("opafm"))' '[true,true]'
}

@test "an EFA port is healthy without an interface, a subnet manager or a routable GID" {
	replay doctor check port-state,subnet-manager,gid,gid-table,pkey < <(
		emit_device '' 'PORT_STATE=4 PORT_PHYS_STATE=5' 17
		emit_port dev0/1 Unknown '100 Gb/sec (4X EDR)' fe80:0000:0000:0000:0000:00ff:fe00:0001 'size 1\n' '0 0xffff\nsize 1\n'
	)
	assert_status 0
	assert_json 'map(.severity) | join(" ")' 'ok skipped skipped skipped ok'
}

@test "dev help offers to move and rename at once" {
	run rdmatool dev help
	assert_contains "$output" 'rdmatool dev set DEV name NAME
  rdmatool dev set DEV netns { NAME | PID } [ name NAME ]
  rdmatool dev set DEV adaptive-moderation { on | off }
'
	# The kernel's selftest of namespaces matches this.
	assert_equal "$(grep -cE 'dev set .*(netns .*name|name .*netns)' <<<"$output")" 1
}

# print_bnxt_re_adapter: the built adapter with bnxt_re's driver id.
print_bnxt_re_adapter() {
	cat "$ROOT/tests/data/adapter.txt"
	printf 'fact nldev 15 1=0 69=x75766572627300\nmsg CHARDEV_NAME=uverbs0 UVERBS_DRIVER_ID=6\n'
}

@test "a raw QP dump of bnxt_re is shown as bytes, without a warning" {
	replay -r res show qp lqpn 17 < <(
		print_bnxt_re_adapter
		printf 'fact nldev 19 1=0 3=1 21=17\nmsg RES_RAW=0h%s\n' "a5$(print_zeros 1087)"
	)
	assert_status 0
	assert_equal "$stderr" ''
	assert_json '.[0].data | [length, .[0]]' '[1088,165]'
}

@test "bnxt_re's raw dumps are not searched for a QP without a port" {
	replay -r res show qp lqpn 20 < <(print_bnxt_re_adapter)
	assert_status 3
	assert_stderr 'QP 20: no raw dump can be tied to it'
}

@test "mlx5 contexts have the fields that Linux 7.3 defines" {
	run --separate-stderr rdmatool -j decode qp < <(mlx5_dump qp 17 39:1=1 944:16=258 1180:1=1)
	assert_json '.[0].context | [.dp_ordering_force, .packet_pacing_rate_limit_index, .dp_ordering_1]' '[1,258,1]'
	run --separate-stderr rdmatool -j decode mr < <(mlx5_dump mr 17 485:1=1 486:2=2 488:8=129)
	assert_json '.[0].context | [.pcie_tph_en, .pcie_tph_ph, .pcie_tph_steering_tag_index]' '[1,2,129]'
}

@test "a kernel without bnxt_re's raw dumps is named as the cause" {
	replay -r res show qp lqpn 17 < <(print_bnxt_re_adapter && emit_error_fact 'nldev 19 1=0 3=1 21=17' 22)
	assert_status 1
	assert_stderr 'raw QP dumps need Linux 6.13 or later'
}
