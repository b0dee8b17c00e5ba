#!/usr/bin/env bats
# Roles, the site's file, and what doctor and env make of them, on built hosts.

load helpers
load jobs
load ports

setup() {
	HOSTS=$ROOT/tests/data/hosts
	CONFIG=$BATS_TEST_TMPDIR/rdmatool.conf
}

# assert_doctor STATUS PROBLEMS [WORD]...: PROBLEMS counts the codes, as in '8 fault link-down'.
assert_doctor() {
	run_on_capture -j doctor "${@:3}" severity warning,fault --fields +code
	assert_status "$1"
	assert_json 'map("\(.severity) \(.code)") | group_by(.) | map("\(length) \(.[0])") | join(", ")' "$2"
}

# assert_roles TEXT: as in '8 compute near-gpu, 2 storage other-subnet'.
assert_roles() {
	run_on_capture -j port --fields role,role-reason
	assert_json 'map("\(.role) \(."role-reason")") | group_by(.) | map("\(length) \(.[0])") | join(", ")' "$1"
}

assert_env_fails() {
	run_on_capture env nccl
	assert_status 1
	assert_output ''
	assert_stderr "$1"
}

use_host() {
	cp "$HOSTS/$1.capture" "$BATS_TEST_TMPDIR/capture"
}

@test "rails that are down, unmanaged or slow are faults, however many" {
	use_host ib-8-of-8-down
	assert_doctor 4 '8 fault link-down'
	assert_env_fails 'mlx5_6/1, mlx5_7/1 cannot be used'
	use_host ib-3-of-8-down
	assert_doctor 4 '3 fault link-down'
	assert_env_fails 'the compute rails mlx5_0/1, mlx5_1/1, mlx5_2/1 cannot be used'
	run_on_capture -j env nccl mlx5_3 mlx5_4
	assert_output '{"NCCL_IB_HCA":"=mlx5_3:1,mlx5_4:1"}'
	use_host ib-no-subnet-manager
	assert_doctor 4 '16 fault subnet-manager-missing'
	assert_env_fails 'mlx5_7/1 cannot be used'
	use_host ib-rail-at-sdr
	assert_doctor 4 '1 fault rail-slow'
	amend_host ib-rail-at-sdr < <(for dev in {0..7}; do emit_fact "file $SYS/mlx5_$dev/ports/1/rate" '10 Gb/sec (4X SDR)'; done)
	assert_doctor 4 '8 fault rail-below-model'
}

@test "a rail without an address makes env fail" {
	amend_host h100-roce-healthy < <(emit_fact 'netdev eth3' 'mtu 9000\nup 1\nhardware 020000000031\n')
	assert_doctor 0 '1 warning gid-no-address'
	assert_env_fails 'the compute rail mlx5_3/1 cannot be used'
}

@test "storage, a front end and NVLink management are never a job's ports" {
	use_host dgx-h100
	assert_roles '8 compute most-bandwidth, 2 frontend less-bandwidth, 2 storage other-subnet'
	run_on_capture -j env nccl
	assert_json .NCCL_IB_HCA "=mlx5_0:1$(printf ',mlx5_%s:1' 3 4 5 6 9 10 11)"
	use_host aws-p6-b200
	assert_roles '8 compute only-network, 2 nvlink board'
	run_on_capture -j env nccl
	assert_output "{\"FI_PROVIDER\":\"efa\",\"FI_EFA_IFACE\":\"$(seq -f rdmap%gs0 -s , 79 86)\"}"
	run_on_capture env ucx
	refute_contains "$output" ibp
	use_host aws-p5
	run_on_capture -j env nccl
	assert_json '.FI_EFA_IFACE | split(",") | length' 32
}

@test "spares, front ends without an address and pods cause no finding" {
	local host
	for host in dgx-h100 aws-p5 aws-p6-b200 azure-nd unused-onboard-irdma spare-set-down-after-dhcp \
		all-interfaces-in-pod nccl-empty-port nccl-gid-auto; do
		use_host $host
		assert_doctor 0 ''
	done
	use_host unused-onboard-irdma
	assert_doctor 4 '1 fault verbs-provider-missing' irdma0 check verbs
	amend_host all-interfaces-in-pod < <(emit_fact first-netns no)
	assert_doctor 4 '8 fault gid-no-netdev'
}

@test "a job's variables are a warning, and a fault only if its process is named" {
	use_host job-names-spare
	assert_doctor 0 '1 warning job-names-inactive-port'
	assert_json '.[].pid' 500
	amend_host job-names-spare < <(emit_fact 'job-variables 500' 'NCCL_IB_HCA mlx5_8\n')
	assert_doctor 0 '1 warning job-selects-no-active-port'
	assert_doctor 4 '1 fault job-selects-no-active-port' pid 500
}

@test "a library that would use other ports than the rails is a warning, which the fix resolves" {
	amend_host dgx-h100 < <(emit_fact 'job-variables 100' 'libraries read\nnccl 23207\n')
	assert_doctor 0 '1 warning job-mixes-link-layers, 1 warning job-uses-other-role'
	assert_json 'map(.fix) | unique[]' "export NCCL_IB_HCA='=mlx5_0:1$(printf ',mlx5_%s:1' 3 4 5 6 9 10 11)'"
	amend_host dgx-h100 < <(emit_fact 'job-variables 100' 'NCCL_IB_HCA =mlx5_0:1:0:1,mlx5_7\n')
	assert_doctor 0 '1 warning job-uses-other-role'
	assert_json '.[].fix' "export NCCL_IB_HCA='=mlx5_0:1:0:1'"
	amend_host dgx-h100 < <(emit_fact 'job-variables 100' 'libraries read\n')
	assert_doctor 0 '' pid 100
	amend_host aws-p6-b200 < <(emit_fact 'job-variables 100' 'nccl 0\nucx 0\n')
	assert_doctor 0 '1 warning job-uses-other-role'
	assert_json '.[].check' ucx-net-devices
}

@test "a port that is DISABLED gets another fix than one that is POLLING" {
	use_host h100-roce-two-rails-down
	assert_doctor 4 '1 fault link-down, 1 fault no-carrier'
	assert_json 'map(.fix) | unique | length' 2
}

@test "an interface without RDMA that has the route to a rail's subnet is a warning" {
	local facts
	facts=$(emit_fact 'subnet-route 198.18.1.1' eno1 && emit_fact 'subnet-route 198.18.3.1' eno1)
	amend_host h100-roce-healthy <<<"$facts"$'\n'"$(emit_fact 'netdev eno1' 'up 1\naddress 198.19.0.9/24\n')"
	assert_doctor 0 ''
	amend_host h100-roce-healthy <<<"$facts"$'\n'"$(emit_fact 'netdev eno1' 'up 1\naddress 198.18.1.9/24\naddress 198.18.3.9/24\n')"
	assert_doctor 0 '1 warning subnet-route-without-rdma'
	assert_json '.[].about' mlx5_0/1
}

# emit_pci_link LINK BUS FUNCTION: FUNCTION is below a switch on that root bus.
emit_pci_link() {
	emit_fact "link $1" "../../devices/pci0000:$2/0000:$2:01.0/0000:$2:02.0/0000:$2:03.0/$3"
}

@test "an adapter whose DMA function shares a switch with a GPU is near that GPU" {
	local gpu=0000:a1:00.0 dma=0000:a2:00.0 facts
	facts=$(
		emit_pci_link /sys/bus/pci/devices/$gpu a0 $gpu
		emit_pci_link /sys/bus/pci/devices/$dma a0 $dma
		emit_pci_link "$SYS/mlx5_0" 10 0000:18:00.0/infiniband/mlx5_0
		emit_fact "file $SYS/mlx5_0/hca_type" MT4131
	)
	amend_host mtu-9000 <<<"$facts"$'\n'"$(emit_fact gpus "gpu $gpu\\ndma $dma\\n")"
	assert_roles '1 compute near-gpu'
	amend_host mtu-9000 <<<"$facts"$'\n'"$(emit_fact gpus "gpu $gpu\\n")"
	assert_roles '1 compute only-network'
}

@test "the site's file states roles and expectations" {
	export RDMATOOL_CONFIG=$CONFIG
	use_host dgx-h100
	printf '%s\n' '# Rails' 'Compute = mlx5_[0,3-4], mlx5_5:1 ib6 0000:60:00.0 mlx5_1? # end' '' \
		'spare mlx5_2' 'expect compute 8@400' 'expect 12' >"$CONFIG"
	assert_roles '8 compute configured, 1 frontend not-listed, 1 spare configured, 2 storage not-listed'
	assert_doctor 0 ''
	printf '# Rails\rcompute mlx5_0 mlx5_12\r\nexpect storage 10\r\n' >"$CONFIG"
	assert_doctor 4 '1 fault ports-missing, 1 fault stated-port-missing'
	assert_env_fails 'names mlx5_12 as a compute port'
	assert_doctor 0 '' mlx5_0
	use_host ib-3-of-8-down
	echo 'spare mlx5_[0-2]' >"$CONFIG"
	assert_doctor 0 ''
}

@test "a capture's own copy of the site's file counts" {
	amend_host ib-rail-at-sdr < <(emit_fact site-config 'storage mlx5_3\nexpect compute 8 0\n')
	assert_roles '7 compute only-network, 1 storage configured'
	assert_doctor 4 '1 fault ports-missing'
	assert_env_fails '7 compute ports are active, and 8 are expected'
}

@test "an error in the site's file names the line, and hides no fault" {
	local row
	export RDMATOOL_CONFIG=$CONFIG
	use_host dgx-h100
	for row in "comptue a|did you mean 'compute'" 'compute|requires a port' 'compute a[3-1]|the brackets' \
		'compute a/b|is not DEV' 'expect 8@|requires [ROLE] N' 'compute a[0-4095] b|more than 4096' 'compute é|not printable'; do
		printf '\n%s\n' "${row%|*}" >"$CONFIG"
		run_on_capture doctor check expect
		assert_status 3
		assert_stderr "$CONFIG:2: "
		assert_stderr "${row#*|}"
	done
	assert_env_fails "$CONFIG:2: "
	use_host ib-3-of-8-down
	assert_doctor 4 '3 fault link-down'
}

@test "compare names swapped rails and clones, and accepts the LIDs of NVLink" {
	local incidents=$ROOT/tests/data/incidents
	run --separate-stderr rdmatool -j compare "$incidents/swapped-rails" --fields +code
	assert_json '.[] | "\(.hosts) \(.about) \(.code) \(.usual)"' 'node3 mlx5_0/1 rail-in-other-subnet 198.18.0.0/24
node3 mlx5_1/1 rail-in-other-subnet 198.18.1.0/24'
	run --separate-stderr rdmatool -j compare "$incidents"/swapped-rails/node[13].capture
	assert_json 'map([.hosts, .usual]) | unique' '[["node1",null],["node3",null]]'
	run --separate-stderr rdmatool -j compare "$incidents/cloned-hosts" fact hostname,address
	assert_json 'map("\(.odd) \(."odd-count")")' '["ubuntu 3","10.0.0.5 3"]'
	run --separate-stderr rdmatool -j compare "$incidents/b200-hosts"
	assert_output '[]'
}

@test "compare accepts a subnet for each host" {
	local node
	for node in 1 2 3; do
		mkcapture >"$BATS_TEST_TMPDIR/node$node.capture" <<-E
			base $ROOT/tests/data/incidents/swapped-rails/node$node.capture
			$(emit_fact 'netdev eth0' "mtu 9000\\naddress 10.$node.0.1/24\\n")
			$(emit_fact 'netdev eth1' "mtu 9000\\naddress 10.$node.0.2/24\\n")
		E
	done
	run --separate-stderr rdmatool -j compare "$BATS_TEST_TMPDIR"/node?.capture fact subnet
	assert_output '[]'
}

@test "of two hosts, compare names one only if its value is worse" {
	use_host ib-rail-at-sdr
	mv "$BATS_TEST_TMPDIR"/{capture,a.capture}
	amend_host ib-rail-at-sdr < <(emit_fact "file $SYS/mlx5_3/ports/1/rate" '400 Gb/sec (4X NDR)' &&
		emit_fact 'netdev ib3' 'mtu 4092\nup 1\n')
	mv "$BATS_TEST_TMPDIR"/{capture,b.capture}
	run --separate-stderr rdmatool -j compare "$BATS_TEST_TMPDIR"/[ab].capture fact speed,mtu
	assert_json '.[] | "\(.fact) \(."odd-count") \(.usual) \(.odd)"' 'speed 1 400 10
mtu 2 null a.capture: 2044, b.capture: 4092'
}
