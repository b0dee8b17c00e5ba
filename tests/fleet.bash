# Healthy hosts that are identical except for what must differ, for mkcapture. All of it is built.

# shellcheck source=cli/ports.bash
source "$ROOT/tests/cli/ports.bash"

# fleet_devices NUMBER SLOT[:FIRMWARE]...: the devices, which are named in the order of the slots.
fleet_devices() {
	local slot index=0 firmware
	echo 'fact devices'
	for slot in "${@:2}"; do
		firmware=28.39.1002
		[[ $slot != *:* ]] || firmware=${slot#*:}
		echo "msg DEV_INDEX=$index DEV_NAME=mlx5_$index PORT_INDEX=1 FW_VERSION=$firmware" \
			"NODE_GUID=$((1 << 40 | $1 << 8 | ${slot%:*})) DEV_PROTOCOL=roce"
		((++index))
	done
}

# fleet_counters INDEX NAME=VALUE...
fleet_counters() {
	local pair
	printf 'fact nldev 17 1=%s 3=1\nmsg STAT_HWCOUNTERS{' "$1"
	for pair in "${@:2}"; do
		printf ' STAT_HWCOUNTER_ENTRY{ STAT_HWCOUNTER_ENTRY_NAME=%s STAT_HWCOUNTER_ENTRY_VALUE=%s }' \
			"${pair%=*}" "${pair#*=}"
	done
	echo ' }'
}

# fleet_adapter NUMBER INDEX SLOT: RoCE at 400 Gb/s. Every host has the same link-local address too.
fleet_adapter() {
	local name=mlx5_$2 pci mac local_gid gid
	printf -v pci '0000:%02x:00.0' $((16 + $3))
	printf -v mac '0200%04x00%02x' "$1" "$3"
	local_gid=fe80:0000:0000:0000:0000:${mac:4:2}ff:fe${mac:6:2}:${mac:8:4}
	printf -v gid '0000:0000:0000:0000:0000:ffff:0a%02x:%04x' "$3" "$1"
	emit_adapter "$name" "$2" 1 "$pci" $(($3 / 2))
	emit_port "$name/1" Ethernet '400 Gb/sec (4X NDR)' "$local_gid" \
		"1 $local_gid\\n2 $gid\\n3 $gid\\nsize 255\\n" '0 0xffff\nsize 1\n'
	emit_gid_attributes "$name" "eth$3" 'IB/RoCE v1' 0 2
	emit_gid_attributes "$name" "eth$3" 'RoCE v2' 1 3
	printf 'fact nldev 5 1=%s 3=1\nmsg PORT_STATE=4 PORT_PHYS_STATE=5 NDEV_NAME=eth%s\n' "$2" "$3"
	printf 'fact nldev 9 1=%s 97=1\nmsg DEV_INDEX=%s\n' "$2" "$2"
	emit_fact "netdev eth$3" "index $((10 + $3))\\nmtu 9000\\nup 1\\nhardware $mac\\naddress 10.$3.$(($1 >> 8)).$(($1 & 255))/16\\naddress fe80::1/64\\naddress 127.0.0.2/8\\n"
	emit_fact "dcb eth$3" 'pfc 0x08\nclass 3 1 2 50\ndscp 26 3\n'
	emit_fact "verbs $2" 'state usable\nmax qp 131072\nactive-mtu 1 4096\n'
	emit_fact "file $SYS/$name/hca_type" MT4129
	emit_error_fact "file $SYS/$name/device/driver/module/version" 2
	fleet_counters "$2" packet_seq_err=$(($1 % 7)) rx_write_requests=$(($1 ** 3))
}

# fleet_host NUMBER SLOT...: the host gpuNNN, with adapters in these slots.
fleet_host() {
	local slot index=0
	echo "kernel ${RELEASE:-6.8.0-45-generic}"
	printf 'fact file /proc/sys/kernel/hostname\ntext gpu%03d\n' "$1"
	emit_fact 'file /proc/sys/kernel/random/boot_id' "boot-$1"
	printf 'fact nldev 6\nmsg SYS_NETNS_MODE=1\n'
	fleet_devices "$@"
	for slot in "${@:2}"; do
		fleet_adapter "$1" $((index++)) "${slot%:*}"
	done
}
