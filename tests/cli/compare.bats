#!/usr/bin/env bats
# compare, on a built fleet of five identical hosts with four adapters each.
# shellcheck disable=SC2154 # bats' run sets stderr
load helpers
load ../fleet

# build_capture FILE NUMBER SLOT... <STATEMENTS. A shell without bats' traps is many times faster.
build_capture() {
	{ bash -c 'source "$ROOT/tests/fleet.bash"; fleet_host "$@"' - "${@:2}" && cat; } | mkcapture >"$1"
}

setup_file() {
	local number
	mkdir "$BATS_FILE_TMPDIR/caps"
	for number in {1..5}; do
		build_capture "$BATS_FILE_TMPDIR/caps/$number" "$number" 0 1 2 3 </dev/null
	done
}

setup() {
	cd "$BATS_TEST_TMPDIR" || return
	cp -r "$BATS_FILE_TMPDIR/caps" .
}

# amend_captures NUMBER... <STATEMENTS
amend_captures() {
	local statements number
	statements=$(cat)
	for number; do
		printf 'base caps/%s\n%s\n' "$number" "$statements" | mkcapture >amended
		mv amended "caps/$number"
	done
}

# assert_findings ROWS [ARGUMENT...]: the status is 0, and those are all the rows.
assert_findings() {
	run --separate-stderr rdmatool -j compare "${CAPTURES[@]:-caps}" "${@:2}"
	assert_status 0
	assert_json '.[] | [.hosts, .about, .fact, .item, .usual, .odd | values] | join(" | ")' "$1"
}

# emit_link INDEX ATTRIBUTES
emit_link() { printf 'fact nldev 5 1=%s 3=1\nmsg %s\n' "$1" "$2"; }

# emit_infiniband_port LID [SM-LID [PREFIX]]: makes mlx5_0 that.
emit_infiniband_port() {
	emit_link 0 "PORT_STATE=4 LID=$1 SM_LID=${2:-1} LMC=0 SUBNET_PREFIX=${3:-0xfe80000000000000}"
	emit_fact "file $SYS/mlx5_0/ports/1/link_layer" InfiniBand
}

# emit_job PID CGROUP VARIABLE...
emit_job() {
	emit_fact uverbs-holders "open $1 3 0 59328\\n"
	emit_fact "file /proc/$1/comm" python
	emit_fact "file /proc/$1/status" "Tgid:\\x09$1\\n"
	emit_fact "file /proc/$1/cgroup" "0::$2\\n"
	emit_fact "job-variables $1" "$(printf '%s\\n' "${@:3}")"
}

# run_on_terminal ARGUMENT...: at 80 columns.
run_on_terminal() {
	run script -qec "stty cols 80; $(printf '%q ' env -u COLUMNS NO_COLOR=1 rdmatool compare "$@")" \
		/dev/null </dev/null
	output=${output//$'\r'/}
}

@test "identical hosts are reported to have no differences" {
	assert_findings ''
	assert_output '[]'
	assert_equal "$stderr" 'rdmatool: no differences among 5 hosts'
	run_on_terminal caps
	assert_output 'No differences among 5 hosts.'
}

@test "no capture differs from a copy of itself but in what must be unique" {
	local file
	for file in "$ROOT"/tests/data/{,hosts/,v1/}*.capture; do
		cp "$file" copy
		CAPTURES=("$file" copy)
		assert_findings '' kind ^shared
	done
}

@test "one firmware on all adapters is one row, hosts are folded, and the rarest is first" {
	local number
	for number in 17 18 19 3; do
		build_capture "caps/$number" "$number" {0..3}:28.36.1010 </dev/null
	done
	for number in 20 21; do
		build_capture "caps/$number" "$number" 0 1 2 3 </dev/null
	done
	RELEASE=6.8.0-40-generic build_capture caps/5 5 0 1:28.36.1010 2 3 </dev/null
	assert_findings 'gpu005 | host | kernel | 6.8.0-45-generic | 6.8.0-40-generic
gpu005 | mlx5_1 | fw | 28.39.1002 | 28.36.1010
gpu[003,017-019] | mlx5_[0-3] | fw | 28.39.1002 | 28.36.1010'
	assert_json '.[2] | [.kind, ."odd-count", ."usual-count"]' '["differs",4,5]'
}

@test "names fold only where nothing is lost" {
	local name number=0
	for name in n8 n9 n10 n011 r1n1.dc1 r2n1.dc1 r2n2.dc1 x; do
		RELEASE=old build_capture "caps/$name" $((++number + 10)) 0 1 2 3 < <(emit_fact 'file /proc/sys/kernel/hostname' "$name")
	done
	for number in {6..9}; do
		build_capture "caps/$number" "$number" 0 1 2 3 </dev/null
	done
	assert_findings 'n[011,8-10],r[1-2]n1.dc1,r2n2.dc1,x | host | kernel | 6.8.0-45-generic | old'
}

@test "of two hosts, the one with the bad or the lower value is the outlier" {
	amend_captures 1 < <(emit_fact "file $SYS/mlx5_0/ports/1/rate" '200 Gb/sec (2X NDR)' && emit_link 1 PORT_STATE=1)
	amend_captures 2 < <(emit_fact "file $SYS/mlx5_2/ports/1/rate" '50 Gb/sec (1X HDR)' && emit_link 3 PORT_STATE=2)
	CAPTURES=(caps/2 caps/1)
	assert_findings 'gpu001 | mlx5_1/1 | state | ACTIVE | DOWN
gpu001 | mlx5_0/1 | speed | 400 | 200
gpu002 | mlx5_3/1 | state | ACTIVE | INIT
gpu002 | mlx5_2/1 | speed | 400 | 50'
}

@test "a port that is down is one row, whatever its speed and GIDs have become" {
	amend_captures 4 <<-E
		$(emit_link 2 'PORT_STATE=1 PORT_PHYS_STATE=3 NDEV_NAME=eth2')
		$(emit_port mlx5_2/1 Ethernet '40 Gb/sec (4X QDR)' fe80:0000:0000:0000:0000:00ff:fe04:0002 'size 255\n' '')
	E
	assert_findings 'gpu004 | mlx5_2/1 | state | ACTIVE | DOWN'
}

@test "a missing adapter is one row, and one more if the others were renumbered" {
	build_capture caps/2 2 0 1 2 </dev/null
	build_capture caps/3 3 0 2 3 </dev/null
	assert_findings 'gpu002 | mlx5_3 | device | present | missing
gpu003 | mlx5_1 | device | 0000:11:00.0 | present | missing
gpu003 | mlx5_[1-2] | name | mlx5_[2-3] | mlx5_[1-2]'
	CAPTURES=(caps/2 caps/1)
	assert_findings 'gpu002 | mlx5_3 | device | present | missing'
}

@test "a host without devices, an extra adapter, another order and other slots" {
	build_capture caps/1 1 </dev/null
	build_capture caps/2 2 0 1 2 3 4 </dev/null
	build_capture caps/6 6 4 5 6 7 </dev/null
	build_capture caps/7 7 0 1 2 3 < <(fleet_devices 7 0 1 2 3 |
		sed 's/0 DEV_NAME=mlx5_0/0 DEV_NAME=mlx5_1/; s/1 DEV_NAME=mlx5_1/1 DEV_NAME=mlx5_0/')
	assert_findings 'gpu001 | mlx5_[0-3] | device | present | missing
gpu002 | mlx5_4 | device | missing | present
gpu006 | mlx5_[0-3] | pci | 0000:10:00.0 0000:11:00.0 0000:12:00.0 0000:13:00.0 | 0000:14:00.0 0000:15:00.0 0000:16:00.0 0000:17:00.0
gpu007 | host | order | mlx5_[0-3] | mlx5_[1,0,2-3]' fact device,name,pci,order
}

@test "PCI addresses that are different everywhere, as in some clouds, are no finding" {
	local number
	for number in {1..5}; do
		amend_captures "$number" < <(emit_fact "link $SYS/mlx5_0/device" "../../../a$number:00:02.0")
	done
	assert_findings ''
}

@test "the VFs that a host passes through are not compared" {
	build_capture caps/2 2 0 1 2 3 4:1.0 < <(emit_fact "link $SYS/mlx5_4/device/physfn" ../0000:10:00.0)
	assert_findings ''
}

@test "each row has a code that names the fact and the kind of difference" {
	build_capture caps/2 2 0 1 2 </dev/null
	build_capture caps/3 3 0 1 2 3 4 </dev/null
	amend_captures 4 < <(emit_fact "file $SYS/mlx5_0/hca_type" MT4119)
	run --separate-stderr rdmatool -j compare caps --fields hosts,code
	assert_json 'map(.code) | join(" ")' 'device-missing device-extra model-differs'
}

@test "adapters that were moved into pods are not missing, nor are the others extra" {
	local number
	for number in 1 2 3; do
		build_capture "caps/$number" "$number" 0 1 2 < <(emit_fact devices-elsewhere 'device mlx5_3\n')
	done
	amend_captures {1..5} <<<$'fact nldev 6\nmsg SYS_NETNS_MODE=0'
	assert_findings ''
	amend_captures 1 < <(emit_fact devices-elsewhere 'device mlx5_9\n')
	assert_findings 'gpu001 | mlx5_3 | device | present | missing'
}

@test "programs of one name are compared only within a Kubernetes namespace" {
	local uid=0f8fad5b-d9cb-469f-a165-70867728950e
	amend_captures 1 2 3 < <(emit_job 100 "/kubepods/pod$uid" 'NCCL_IB_TC 106' && emit_fact "pod $uid" vision/worker-0)
	amend_captures 4 5 < <(emit_job 100 "/kubepods/pod$uid" 'NCCL_IB_TC 160' && emit_fact "pod $uid" speech/worker-0)
	assert_findings ''
	amend_captures 3 < <(emit_fact 'job-variables 100' 'NCCL_IB_TC 160\n')
	assert_findings 'gpu003 | vision/python | NCCL_IB_TC | 106 | 160'
}

@test "MTUs, GIDs, QoS, the driver and limits are compared" {
	local gid=0000:0000:0000:0000:0000:ffff:0a01:0002
	amend_captures 2 <<-E
		$(emit_fact 'netdev eth0' 'index 10\nmtu 1500\nup 1\nhardware 020000020000\naddress 10.0.0.2/16\n')
		$(emit_fact "slots $SYS/mlx5_1/ports/1/gids" "4 $gid\\n5 $gid\\nsize 255\\n")
		$(emit_gid_attributes mlx5_1 eth1 'IB/RoCE v1' 4 && emit_gid_attributes mlx5_1 eth1 'RoCE v2' 5)
		$(emit_fact "slots $SYS/mlx5_2/ports/1/gids" 'size 255\n')
		$(emit_fact 'dcb eth2' 'pfc 0x00\nclass 3 1 2 50\ndscp 24 3\n')
		$(emit_fact 'dcb eth3' 'pfc 0x08\nclass 3 1 2 90\n')
		$(emit_fact "file $SYS/mlx5_3/device/driver/module/version" '24.10-1.1.4\n')
		$(emit_fact 'verbs 0' 'state usable\nmax qp 65536\n' && emit_fact 'verbs 1' 'state no-provider\n')
	E
	assert_findings 'gpu002 | mlx5_0/1 | mtu | 9000 | 1500
gpu002 | mlx5_0/1 | active-mtu | 4096 | 1024
gpu002 | mlx5_3 | driver-version | none | 24.10-1.1.4
gpu002 | mlx5_1/1 | gids | 3:IPv4 | 5:IPv4
gpu002 | mlx5_2/1 | gids | 3:IPv4 | none
gpu002 | mlx5_2/1 | pfc | 3 | none
gpu002 | mlx5_3/1 | trust | dscp | pcp
gpu002 | mlx5_2/1 | dscp | 3:26 | 3:24
gpu002 | mlx5_3/1 | share | 3:50 | 3:90
gpu002 | mlx5_1 | verbs | usable | no-provider
gpu002 | mlx5_0 | max-qp | 131072 | 65536'
}

@test "a pod's GID, and a GID that cannot be read, are no difference" {
	local own=0000:0000:0000:0000:0000:ffff:0a00:0002 pod=0000:0000:0000:0000:0000:ffff:c000:0209
	amend_captures 2 <<-E
		$(emit_fact "slots $SYS/mlx5_0/ports/1/gids" "2 $own\\n3 $own\\n4 $pod\\nsize 255\\n")
		$(emit_gid_attributes mlx5_0 net1 'RoCE v2' 4 && emit_error_fact 'netdev net1' 19)
		$(emit_fact "slots $SYS/mlx5_1/ports/1/gids" '3 ?\nsize 255\n')
	E
	run --separate-stderr rdmatool -j compare caps
	assert_output '[]'
}

@test "PCIe links and their errors are compared" {
	local pci=/sys/bus/pci/devices/0000:10:00.0
	amend_captures 1 2 3 4 5 <<-E
		$(emit_fact "link $SYS/mlx5_0" ../../devices/pci0000:00/0000:00:01.0/0000:10:00.0/infiniband/mlx5_0)
		$(emit_fact "file $pci/current_link_speed" '32.0 GT/s PCIe' && emit_fact "file $pci/current_link_width" 16)
		$(emit_fact "file $pci/aer_dev_fatal" 'TOTAL_ERR_FATAL 0\n')
	E
	amend_captures 3 < <(emit_fact "file $pci/current_link_width" 8 && emit_fact "file $pci/aer_dev_fatal" 'TOTAL_ERR_FATAL 2\n')
	assert_findings 'gpu003 | mlx5_0 | pcie-width | 16 | 8
gpu003 | mlx5_0 | pcie-fatal-errors | 0 | 2'
}

@test "on InfiniBand, the subnet manager, P_Keys and the MTU are compared" {
	local number
	for number in {1..5}; do
		amend_captures "$number" < <(emit_infiniband_port $((number + 10)))
	done
	assert_findings ''
	amend_captures 1 < <(emit_infiniband_port 11 77)
	amend_captures 2 < <(emit_fact "slots $SYS/mlx5_0/ports/1/pkeys" '0 0x7fff\n1 0x8123\nsize 128\n')
	amend_captures 3 < <(emit_fact 'verbs 0' 'state usable\nmax qp 131072\nactive-mtu 1 2048\n')
	assert_findings 'gpu001 | mlx5_0/1 | sm_lid | 1 | 77
gpu002 | mlx5_0/1 | pkeys | 0:0xffff | 0:0x7fff 1:0x8123
gpu003 | mlx5_0/1 | active-mtu | 4096 | 2048'
}

@test "a LID is shared only on one subnet, and 0 is no LID" {
	amend_captures 1 2 < <(emit_infiniband_port 9)
	amend_captures 3 < <(emit_infiniband_port 9 1 0xfec0000000000001)
	amend_captures 4 5 < <(emit_infiniband_port 0)
	assert_findings 'gpu[001-002] | mlx5_0/1 | lid | 9' kind shared
}

@test "a shared address or GUID is reported, but not a GUID of 0" {
	amend_captures 4 < <(emit_fact 'netdev eth1' 'index 11\nmtu 9000\nup 1\naddress 10.1.0.4/16\naddress 10.0.0.2/24\n')
	amend_captures 5 < <(fleet_devices 1 0 1 2 3)
	amend_captures 2 3 < <(fleet_devices 1 0 1 2 3 | sed 's/NODE_GUID=[0-9]*/NODE_GUID=0/')
	assert_findings 'gpu[001,005] | mlx5_[0-3]/1 | guid | 0000:0100:0000:0100 0000:0100:0000:0101 0000:0100:0000:0102 0000:0100:0000:0103
gpu[002,004] | mlx5_[0-1]/1 | address | 10.0.0.2'
}

@test "two captures of one host share nothing, after a boot or from a container" {
	cp caps/1 caps/rebooted
	cp caps/2 caps/pod
	amend_captures rebooted < <(emit_fact 'file /proc/sys/kernel/random/boot_id' other)
	amend_captures pod < <(emit_fact 'file /proc/sys/kernel/hostname' trainer-0)
	assert_findings ''
}

@test "only error counters that greatly exceed the others are reported" {
	amend_captures 2 < <(fleet_counters 0 packet_seq_err=5000 && fleet_counters 1 packet_seq_err=700)
	amend_captures 3 < <(fleet_counters 0 packet_seq_err=90000 && fleet_counters 2 packet_seq_err=99)
	amend_captures 1 2 3 4 5 < <(fleet_counters 3 packet_seq_err=100000 rx_write_requests=1)
	amend_captures 4 < <(fleet_counters 3 packet_seq_err=900000 rx_write_requests=99999999)
	assert_findings 'gpu002 | mlx5_[0-1]/1 | counter | packet_seq_err | 4-5 | 700-5000
gpu003 | mlx5_0/1 | counter | packet_seq_err | 5 | 90000'
}

@test "variables are compared within a job, and an idle host or another job is no difference" {
	local slurm=/system.slice/slurmstepd.scope
	amend_captures 1 2 < <(emit_job 200 $slurm/job_7/step_0 'NCCL_IB_GID_INDEX 3' 'NCCL_IB_TC 106')
	amend_captures 3 < <(emit_job 300 $slurm/job_7/step_0 'NCCL_IB_GID_INDEX 1')
	amend_captures 4 < <(emit_job 400 $slurm/job_8/step_0 'NCCL_IB_GID_INDEX 5')
	assert_findings 'gpu003 | slurm:7 | NCCL_IB_GID_INDEX | 3 | 1
gpu003 | slurm:7 | NCCL_IB_TC | 106 | unset'
}

@test "the shell's memlock is compared, but not to the page" {
	local number
	for number in {1..5}; do
		amend_captures "$number" <<-E
			$(emit_fact 'link /proc/self' 100 && emit_fact 'file /proc/100/status' 'Tgid:\x09100\n')
			$(emit_fact 'file /proc/100/limits' "Max locked memory  $((number == 5 ? 8 << 20 : (63 << 30) + number * 4096))  unlimited  bytes")
		E
	done
	assert_findings 'gpu005 | shell | memlock | 63G | 8192K'
}

@test "what a capture of release 1.0 lacks is no difference" {
	local number
	for number in 1 2 3 4 5; do
		amend_captures "$number" < <(emit_fact 'link /proc/self' 100 && emit_fact 'file /proc/100/status' 'Tgid:\x09100\n')
	done
	amend_captures 1 2 3 < <(emit_fact 'job-variables 100' 'file /etc/nccl.conf\nNCCL_IB_GID_INDEX 3\nNCCL_IB_TC 106\n')
	amend_captures 4 < <(emit_error_fact 'variable 100 NCCL_IB_GID_INDEX' 126)
	mkcapture >caps/old <<<"base caps/4 dcb file\\s$SYS/mlx5_0/hca_type file\\s$SYS/mlx5_0/device/driver"
	rm caps/4
	assert_equal "$(grep -c 'dcb \|mlx5_0/hca_type' caps/old)" 0
	assert_findings ''
	assert_equal "$stderr" 'rdmatool: no differences among 5 hosts'
}

@test "a damaged capture is named, and the others are compared" {
	head -n -1 "$BATS_FILE_TMPDIR/caps/1" >caps/1
	amend_captures 2 < <(emit_link 0 PORT_STATE=1)
	run --separate-stderr rdmatool -j compare caps
	assert_status 3
	assert_stderr caps/1
	assert_json 'map([.hosts, .fact, ."usual-count"])' '[["gpu002","state",3]]'
	run --separate-stderr rdmatool compare caps/1 caps/2
	assert_status 3
	assert_stderr 'nothing was compared'
	refute_contains "$stderr" 'no differences'
}

@test "a port that cannot be read is named, and is no difference" {
	amend_captures 2 < <(emit_error_fact 'nldev 5 1=1 3=1' 5)
	run --separate-stderr rdmatool -j compare caps
	assert_status 3
	assert_stderr 'gpu002: mlx5_1/1'
	assert_output '[]'
}

@test "filters choose among the rows, and do not change the majority value" {
	amend_captures 2 3 < <(emit_link 0 PORT_STATE=1 && emit_link 1 PORT_STATE=1)
	amend_captures 5 < <(emit_fact "file $SYS/mlx5_3/hca_type" MT4123)
	assert_findings 'gpu[002-003] | mlx5_[0-1]/1 | state | ACTIVE | DOWN' host gpu003
	assert_findings 'gpu[002-003] | mlx5_[0-1]/1 | state | ACTIVE | DOWN' dev mlx5_1
	assert_findings 'gpu005 | mlx5_3 | model | MT4129 | MT4123' fact ^state
	assert_findings '' host gpu001
	assert_stderr '2 differences among 5 hosts, but none is selected'
	run rdmatool --from caps compare odd-count 2 --format csv --no-header --fields host-names,devs
	assert_output '"gpu002,gpu003","mlx5_0,mlx5_1"'
}

@test "a terminal gets the rows host by host, whole, in 80 columns" {
	build_capture caps/2 2 4 5 6 7 < <(fleet_counters 0 packet_seq_err=5000)
	amend_captures 3 4 < <(emit_link 1 PORT_STATE=1)
	run_on_terminal caps fact ^numa
	assert_output 'gpu002
  mlx5_[0-3] pci: 0000:14:00.0 0000:15:00.0 0000:16:00.0 0000:17:00.0; on 4
      others: 0000:10:00.0 0000:11:00.0 0000:12:00.0 0000:13:00.0
  mlx5_0/1 counter packet_seq_err: 5000; the median is 4
gpu[003-004] (2 hosts)
  mlx5_1/1 state: DOWN; on 3 others: ACTIVE

3 of 5 differences among 5 hosts.'
	run_on_terminal caps -t fact state
	assert_matches "$output" $'^HOSTS +ABOUT +FACT +USUAL +ODD.*\ngpu\\[003-004\\] +mlx5_1/1 +state +ACTIVE +DOWN'
}

@test "the captures of one line of a batch are not those of the next" {
	run --separate-stderr rdmatool --from caps/1 -b - <<<$'compare caps\nsystem --fields hostname'
	assert_status 0
	assert_matches "$output" 'hostname gpu001 $'
}

@test "bad usage is refused with the cause" {
	local words message
	while IFS='|' read -r words message; do
		# shellcheck disable=SC2086
		run --separate-stderr rdmatool compare $words
		assert_status 2
		assert_stderr "$message"
	done <<-E
		|needs two or more captures
		caps/1|needs two or more captures
		caps fact mut|did you mean 'mtu'?
		caps facts mtu|did you mean 'fact'?
		caps host|'host' needs a value
		caps --interval 1|reads captures and not a live host
		caps/1 --from caps/2|not both
	E
}

@test "the manual names every fact" {
	local name count=0
	while read -r name; do
		rdmatool compare caps fact "$name" >/dev/null 2>&1
		grep -qwe "$name" "$ROOT/man/rdmatool-compare.8" || fail "$name is missing"
		((++count))
	done < <(sed -nE 's/^\t\{ (\w+\()?"([^"]+)".*/\2/p' "$ROOT/lib/views/compare/properties.c")
	((count > 40))
}

@test "a directory with the name of a field is compared" {
	cd "$ROOT/tests/data/v1.1"
	run --separate-stderr rdmatool -j compare hosts --count-by kind
	assert_status 0
	assert_equal "$output" "$(rdmatool -j compare ./hosts --count-by kind)"
}
