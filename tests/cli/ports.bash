# Descriptions of ports for mkcapture. All of it is built: no hardware was involved.

SYS=/sys/class/infiniband

# emit_fact KEY TEXT, and refused KEY ERRNO
emit_fact() { printf 'fact %s\ntext %s\n' "$1" "$2"; }
emit_error_fact() { printf 'fact %s\nerror %s\n' "$1" "$2"; }

# emit_port DEV/PORT LINK-LAYER RATE GID-0 GIDS PKEYS
emit_port() {
	local directory=$SYS/${1%/*}/ports/${1#*/}
	emit_fact "file $directory/link_layer" "$2\\n"
	emit_fact "file $directory/rate" "$3\\n"
	emit_fact "file $directory/gids/0" "$4\\n"
	emit_fact "slots $directory/gids" "0 $4\\n$5"
	emit_fact "slots $directory/pkeys" "$6"
}

# emit_gid_attributes DEV NETDEV TYPE INDEX...: attributes of the first port's GIDs.
emit_gid_attributes() {
	local index
	for index in "${@:4}"; do
		emit_fact "file $SYS/$1/ports/1/gid_attrs/ndevs/$index" "$2\\n"
		emit_fact "file $SYS/$1/ports/1/gid_attrs/types/$index" "$3\\n"
	done
}

# emit_adapter DEV INDEX DRIVER-ID PCI-ADDRESS NUMA-NODE
emit_adapter() {
	printf 'fact nldev 15 1=%s 69=x75766572627300\nmsg UVERBS_DRIVER_ID=%s\n' "$2" "$3"
	emit_fact "link $SYS/$1/device" "../../../$4"
	emit_fact "link $SYS/$1/device/subsystem" ../../../bus/pci
	emit_fact "file $SYS/$1/device/numa_node" "$5\\n"
	emit_error_fact "link $SYS/$1/device/physfn" 2
}

# A RoCE virtual function with v1/v2 pairs and a misleading name, InfiniBand, and iWARP.
emit_three_adapters() {
	local link_local=fe80:0000:0000:0000:0000:00ff:fe00:0001
	local six=2001:0db8:0000:0000:0000:0000:0000:0001 four=0000:0000:0000:0000:0000:ffff
	cat <<-END
		fact devices
		msg DEV_INDEX=0 DEV_NAME=hns_0 PORT_INDEX=1 FW_VERSION=28.39.1002 DEV_PROTOCOL=roce
		msg DEV_INDEX=1 DEV_NAME=ibp1 PORT_INDEX=2 FW_VERSION=20.31.1014 DEV_PROTOCOL=ib
		msg DEV_INDEX=2 DEV_NAME=iwp2 PORT_INDEX=1 DEV_PROTOCOL=iw
		fact nldev 5 1=0 3=1
		msg PORT_STATE=4 PORT_PHYS_STATE=5 NDEV_INDEX=4 NDEV_NAME=ens1
		fact nldev 5 1=1 3=1
		msg PORT_STATE=4 PORT_PHYS_STATE=5 LID=13 SM_LID=1
		fact nldev 5 1=1 3=2
		msg PORT_STATE=2 PORT_PHYS_STATE=5 LID=65535 SM_LID=0
		fact nldev 5 1=2 3=1
		msg PORT_STATE=4 PORT_PHYS_STATE=5 NDEV_INDEX=9 NDEV_NAME=ens2
	END

	emit_adapter hns_0 0 1 0000:3b:00.2 1
	emit_fact "link $SYS/hns_0/device/physfn" ../0000:3b:00.0
	emit_port hns_0/1 Ethernet '100 Gb/sec (2X HDR)' $link_local \
		"1 $link_local\\n2 $six\\n3 $six\\n6 $four:cb00:7101\\n7 $four:cb00:7101\\n8 $four:c000:0201\\n9 $four:c000:0201\\nsize 255\\n" \
		'0 0xffff\nsize 1\n'
	emit_gid_attributes hns_0 ens1 'IB/RoCE v1' 0 2 8
	emit_gid_attributes hns_0 ens1 'RoCE v2' 1 3 9
	emit_gid_attributes hns_0 ens1.100 'IB/RoCE v1' 6
	emit_gid_attributes hns_0 ens1.100 'RoCE v2' 7
	emit_fact 'netdev ens1' 'index 4\nmtu 9000\nup 1\nhardware 020000000001\naddress 192.0.2.1/24\naddress 2001:db8::1/64\n'
	emit_fact 'netdev ens1.100' 'index 5\nmtu 9000\nup 1\nhardware 020000000001\nvlan 100\naddress 203.0.113.1/24\n'

	emit_adapter ibp1 1 1 0000:af:00.0 -1
	emit_port ibp1/1 InfiniBand '400 Gb/sec (4X NDR)' fec0:0000:0000:0001:0200:0000:00a1:b2c3 \
		'1 fe80:0000:0000:0000:0000:0000:0000:0000\n2 fec0:0000:0000:0001:0000:0000:0000:0000\nsize 8\n' \
		'0 0xffff\n1 0x8000\n2 0x8123\n5 0x0456\nsize 128\n'
	emit_port ibp1/2 InfiniBand '2.5 Gb/sec (1X SDR)' fe80:0000:0000:0000:0200:0000:00a1:b2c4 'size 8\n' \
		'0 0x0123\nsize 128\n'
	emit_fact ipoib 'child storage 0x0200000000a1b2c3 0x8123\nparent ib0 0x0200000000a1b2c3 0xffff\nchild backup 0x0200000000a1b2c3 0x8123\n'
	emit_fact 'netdev ib0' 'index 6\nmtu 2044\nup 1\naddress 198.51.100.1/24\n'

	emit_adapter iwp2 2 4 0000:d8:00.4 0
	emit_port iwp2/1 Ethernet '25 Gb/sec (1X EDR)' 0200:0000:0009:0000:0000:0000:0000:0000 'size 1\n' ''
	emit_gid_attributes iwp2 ens2 'IB/RoCE v1' 0
	emit_fact 'netdev ens2' 'index 9\nmtu 1500\nup 1\nhardware 020000000009\n'
}
