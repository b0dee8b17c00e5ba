# shellcheck shell=dash disable=SC2034 # the other scripts use its variables
# Four hosts, each a set of network, UTS and mount namespaces. Host N is named gpuN.
#
#   rxe0 on eth0    192.0.2.N/24        port sw0pN of the bridge rail0
#   rxe1 on eth1    198.51.100.N/24     port sw1pN of the bridge rail1
#   mgmt            203.0.113.N/24      no RDMA
#
# The bridges are in the initial namespace, so a host cannot see a fault that is staged on them.

HOST_COUNT=4 HOSTS='1 2 3 4'
attempt_limit=75
STATE=/run/cluster OUTPUT=/tmp/incident
# Busybox has commands of these names.
IP=/usr/bin/ip TC=/usr/sbin/tc RDMA=/usr/bin/rdma
# The hosts that are captured: by default those that have run a program, as with srun, and the faulty one.
captured_hosts='' job_hosts=''

fail() {
	echo "$*" >&2
	exit 1
}

# wait_until COMMAND...: fails the scenario after $attempt_limit attempts.
wait_until() {
	local attempt=0
	until "$@"; do
		[ $((attempt += 1)) -lt "$attempt_limit" ] || fail "timeout while waiting for: $*"
		usleep 400000
	done
}

# get_address HOST RAIL
get_address() {
	if [ "$2" = 0 ]; then echo "192.0.2.$1"; else echo "198.51.100.$1"; fi
}

# exec_on HOST COMMAND...
exec_on() {
	local pid
	read -r pid <"$STATE/gpu$1.pid"
	shift
	exec nsenter -t "$pid" -n -u -m -F -- "$@"
}

run_on() {
	(exec_on "$@")
}

# read_port_file HOST RAIL FILE: sets $value to that file of the RDMA port.
read_port_file() {
	read -r value <"$STATE/gpu$1/sys/class/infiniband/rxe$2/ports/1/$3"
}

# has_port_state HOST RAIL STATE
has_port_state() {
	read_port_file "$1" "$2" state && [ "${value#* }" = "$3" ]
}

# The mounts give a host its own boot id, and hide the other hosts' NVMe controllers.
create_host() {
	cat /proc/sys/kernel/random/uuid >"$STATE/gpu$1.boot_id"
	setsid unshare -n -u -m sh -ec "hostname gpu$1
		mount -t sysfs sys /sys
		mount -t cgroup2 cgroup /sys/fs/cgroup
		mount -t tmpfs none /sys/class/infiniband_verbs
		mount -t tmpfs none /sys/class/nvme
		mount --bind $STATE/gpu$1.boot_id /proc/sys/kernel/random/boot_id
		cd /proc/sys/net
		echo 0 | tee ipv6/conf/default/accept_dad ipv6/conf/default/router_solicitations
		echo 1 >ipv4/conf/default/arp_ignore
		echo 2 >ipv4/conf/default/arp_announce
		ln -s /proc/\$\$/root $STATE/gpu$1
		echo \$\$ >$STATE/gpu$1.pid
		exec sleep 1000000" >/dev/null 2>&1 &
	wait_until test -s "$STATE/gpu$1.pid"
	ln -s "/proc/$(cat "$STATE/gpu$1.pid")/ns/net" "/run/netns/gpu$1"
	$IP link add "mgmt$1" master management up type veth peer name mgmt netns "gpu$1"
	printf '%s\n' 'link set lo up' 'link set mgmt up' "address add 203.0.113.$1/24 dev mgmt" | run_on "$1" $IP -batch -
	echo "203.0.113.$1 gpu$1" >>/etc/hosts
}

create_hosts() {
	local index
	mkdir -p "$STATE" /run/netns
	# An emulated context switch is so slow that the default slice doubles the CPU time.
	mount -t debugfs none /sys/kernel/debug
	echo 25000000 >/sys/kernel/debug/sched/base_slice_ns
	modprobe -a bridge sch_ingress sch_netem cls_u32 act_gact
	$RDMA system set netns exclusive
	echo 1 >/proc/sys/net/ipv6/conf/default/disable_ipv6
	$IP link add management up type bridge mcast_snooping 0
	for index in $HOSTS; do create_host "$index"; done
}

# The class of the verbs nodes has no namespaces, so each host gets a directory with its own nodes.
link_verbs_nodes() {
	local directory=$STATE/gpu$1/sys/class/infiniband_verbs node
	rm -f "$directory"/*
	for node in /sys/class/infiniband_verbs/*; do
		[ -L "$STATE/nodes/${node##*/}" ] || cp -P "$node" "$directory"
	done
	cp -P "$directory"/uverbs* "$STATE/nodes"
}

create_devices() {
	run_on "$1" $IP -batch - <<-END
		link set eth0 up
		link set eth1 up
		address add 192.0.2.$1/24 dev eth0
		address add 198.51.100.$1/24 dev eth1
	END
	printf 'link add rxe%d type rxe netdev eth%d\n' 0 0 1 1 | run_on "$1" $RDMA -b -
	link_verbs_nodes "$1"
}

# Each scenario gets new interfaces and devices, so that it does not depend on the earlier ones.
create_links() {
	local index side
	rm -rf "$STATE/nodes" "$STATE"/*.env
	mkdir "$STATE/nodes"
	for side in 0 1; do
		echo "link add rail$side group 1 up type bridge mcast_snooping 0"
		for index in $HOSTS; do
			echo "link add sw${side}p$index group 1 mtu 4200 master rail$side up type veth" \
				"peer name eth$side address 02:00:00:00:0$side:0$index mtu 4200 netns gpu$index"
		done
	done | $IP -batch -
	for index in $HOSTS; do
		create_devices "$index"
		: >"$STATE/gpu$index.kmsg"
	done
	chmod 666 /dev/infiniband/*
	set_latency 80
	dmesg -c >/dev/null
}

has_no_devices() {
	set -- /sys/class/infiniband_verbs/uverbs*
	[ ! -e "$1" ]
}

delete_links() {
	$IP link delete group 1
	wait_until has_no_devices
}

# set_latency MILLISECONDS: of each switch port. It limits the programs' packet rate, and so their CPU time.
set_latency() {
	local index
	for index in $HOSTS; do
		printf "qdisc replace dev sw%dp$index root netem delay $1ms\n" 0 1
	done | $TC -batch -
}

# The hosts share one kernel. This assigns its new messages to the host that caused them, for preload/kmsg_filter.c:
# NVMe's to the initiator or the target, and all others but the bridges' to HOST.
assign_kernel_log() {
	dmesg -c -r | awk -v state="$STATE" -v host="$1" -v initiator="${nvme_initiator-}" -v target="${nvme_target-}" '
		match($0, /^<[0-9]+>\[ *[0-9.]+\] /) && !/sw[01]p[0-9]|rail[01]|loop[0-9]/ {
			split(substr($0, 1, RLENGTH), header, /[]<>[ .]+/)
			text = substr($0, RLENGTH + 1)
			owner = text ~ /^nvmet/ ? target : text ~ /nvme/ ? initiator : host
			printf ",%s%s,", header[3], header[4] >>(state "/gpu" owner ".kmsg")
		}'
}

# All hosts at once, as srun would do it. "--deadline 0" saves the context switches to the I/O worker.
# Status 3 means that the capture lacks some facts.
capture_hosts() {
	local index pids='' pid
	assign_kernel_log "$host"
	for index in ${captured_hosts:-$(echo "$job_hosts $host" | tr ' ' '\n' | sort -u)}; do
		exec_on "$index" env LD_PRELOAD=/tmp/preload.so "KMSG_TIMES=$(cat "$STATE/gpu$index.kmsg")" \
			rdmatool --deadline 0 capture --query "$OUTPUT/gpu$index.capture" &
		pids="$pids $!"
	done
	for pid in $pids; do
		wait "$pid" || [ $? = 3 ]
	done
}
