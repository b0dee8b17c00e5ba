# shellcheck shell=dash disable=SC2154,SC2034 # variables are shared with 'guest' and the scenarios
# The programs that the hosts run. All wait for events or sleep, since they share one emulated CPU.

JOB=/sys/fs/cgroup/system.slice/slurmstepd.scope/job_4711
NVMET=/sys/kernel/config/nvmet NQN=nqn.2014-08.org.example:storage
STDBUF=/usr/libexec/coreutils/libstdbuf.so

# rxe retries without limit if the count is 7, so a job then hangs, and with a lower count it fails.
retry_count=7 qp_timeout=17
# A connection is CLIENT:SERVER:CLIENT-RAIL:SERVER-RAIL.
connections='' iteration_count=1000000 tcp_port=18514 running_pids=''

install_programs() {
	tar -xf /shared/programs.tar -C /
	cp /shared/exchange /usr/local/bin
	cp /shared/preload.so /tmp
	# This copies them into the guest's memory.
	touch -c /usr/bin/ib_read_bw /usr/bin/ib_send_bw /usr/bin/ibv_rc_pingpong "$TC" $STDBUF
	mkdir -p $JOB
	modprobe -a nvmet-rdma nvme-rdma loop
	insmod /shared/host_netns.ko
	mount -t configfs none /sys/kernel/config
	truncate -s 1G /tmp/disk
	losetup /dev/loop0 /tmp/disk
	mkdir $NVMET/subsystems/$NQN $NVMET/subsystems/$NQN/namespaces/1
	echo 1 >$NVMET/subsystems/$NQN/attr_allow_any_host
	printf /dev/loop0 >$NVMET/subsystems/$NQN/namespaces/1/device_path
	echo 1 >$NVMET/subsystems/$NQN/namespaces/1/enable
	cat >/usr/local/bin/remote-shell <<-END
		#!/boot/sh
		host=\$1 && shift
		exec /boot/nsenter -t "\$(cat $STATE/\$host.pid)" -n -u -m -F /boot/sh -c "\$*"
	END
	cat >/usr/local/bin/launch <<-END
		#!/boot/sh
		read -r host </proc/sys/kernel/hostname
		echo \$\$ >$STATE/\$host.last_pid
		[ ! -e $STATE/\$host.env ] || . $STATE/\$host.env
		exec "\$@"
	END
	chmod +x /usr/local/bin/remote-shell /usr/local/bin/launch
}

# configure_host HOST SHELL-COMMAND: runs before each program that HOST starts from then on.
configure_host() {
	echo "$2" >>"$STATE/gpu$1.env"
}

# limit_locked_memory HOST KIB: the programs run as root, so they must also lose CAP_IPC_LOCK.
limit_locked_memory() {
	configure_host "$1" "ulimit -l $2; set -- /usr/bin/setpriv --bounding-set -ipc_lock \"\$@\""
}

# get_last_pid HOST: of the program that HOST started last.
get_last_pid() {
	cat "$STATE/gpu$1.last_pid"
}

# start_program HOST LOG-NAME COMMAND...: sets $pid and $log.
start_program() {
	local index=$1
	log=$OUTPUT/gpu$1-$2.log
	job_hosts="$job_hosts $1"
	shift 2
	: >"$log"
	(
		echo 0 >$JOB/cgroup.procs
		export LD_PRELOAD="$STDBUF ${LD_PRELOAD-}" _STDBUF_O=L RETRY_COUNT=$retry_count
		exec_on "$index" launch "$@"
	) >>"$log" 2>&1 &
	pid=$! running_pids="$running_pids $!"
}

has_exited() {
	[ ! -e "/proc/$1/exe" ]
}

have_programs_ended() {
	local pid
	for pid in $running_pids; do has_exited "$pid" || return 1; done
}

require_running_programs() {
	for pid in $running_pids; do
		! has_exited "$pid" || fail "process $pid of a healthy scenario has exited"
	done
}

wait_for_programs() {
	wait_until have_programs_ended
	running_pids=''
}

is_job_empty() {
	local pid
	! read -r pid <$JOB/cgroup.procs
}

stop_programs() {
	echo 1 >$JOB/cgroup.kill
	if [ -e $NVMET/ports/0 ] || [ -e $NVMET/ports/1 ]; then stop_nvme; fi
	wait_until is_job_empty
	running_pids='' connections=''
}

# add_connection CLIENT SERVER RAIL [SERVER-RAIL]
add_connection() {
	connections="$connections $1:$2:$3:${4:-$3}"
}

# add_ring RAIL [SERVER-RAIL]: each host connects to the next.
add_ring() {
	local index
	for index in $HOSTS; do add_connection "$index" $((index % HOST_COUNT + 1)) "$@"; done
}

# A ring on the faulty rail, and one connection of the faulty host on the other.
add_both_rails() {
	add_connection "$host" "$peer" "$other_rail"
	add_ring "$rail"
}

# for_each_connection FUNCTION: calls it with $client, $server, their rails and $port set.
for_each_connection() {
	local connection port=$tcp_port client server client_rail server_rail
	for connection in $connections; do
		IFS=: read -r client server client_rail server_rail <<-END
			$connection
		END
		port=$((port + 1))
		"$1"
	done
}

# start_verbs_end HOST RAIL ROLE [SERVER-NAME]. $gid_index_N overrides the GID index of host N.
start_verbs_end() {
	local gid_index options
	eval "gid_index=\${gid_index_$1:-1}"
	case $program in
	ib_*) options="-x $gid_index -t 1 -Q 1 -N -F -u $qp_timeout" ;;
	*) options="-g $gid_index -m $(($(cat "$STATE/gpu$1/sys/class/net/eth$2/mtu") > 4096 ? 4096 : 1024))" ;;
	esac
	[ "$program" != ib_send_bw ] || options="$options -r 16"
	# shellcheck disable=SC2086 # a list of options
	LD_PRELOAD=/tmp/preload.so start_program "$1" "$3-$port" \
		"$program" -d "rxe$2" -p "$port" -s 4096 -n $iteration_count -e $options ${4-}
}

start_verbs_server() {
	start_verbs_end "$server" "$server_rail" server
	eval "server_pid_$port=$pid"
}

is_listening() {
	has_exited "$1" || grep -qs ":$(printf %04X "$port") 0*:0000 0A" "/proc/$1/net/tcp" "/proc/$1/net/tcp6"
}

start_verbs_client() {
	eval "wait_until is_listening \$server_pid_$port"
	start_verbs_end "$client" "$client_rail" client "gpu$server"
}

wait_for_verbs_client() {
	wait_until grep -qE '#bytes|remote address: +LID.*GID' "$OUTPUT/gpu$client-client-$port.log"
}

# launch_verbs ib_read_bw|ib_send_bw|ibv_rc_pingpong: starts a pair for each connection.
launch_verbs() {
	program=$1
	# With NCCL's timeout of 4.3 s, a stall of the emulated CPU does not cause retransmissions.
	[ "$kind" != healthy ] || qp_timeout=20
	for_each_connection start_verbs_server
	for_each_connection start_verbs_client
}

# The same, and returns when traffic flows.
run_verbs() {
	launch_verbs "$1"
	for_each_connection wait_for_verbs_client
	wait_for_increase rcvd_pkts 10
	tcp_port=$((tcp_port + 20))
	wait_random_time
}

# has_resource HOST KIND REGEX
has_resource() {
	run_on "$1" "$RDMA" resource show "$2" | grep -qE "$3"
}

start_rping_server() {
	start_program "$server" "server-$port" rping -s -a "$(get_address "$server" "$server_rail")" -p "$port" -S 4096
}

start_rping_client() {
	wait_until has_resource "$server" cm_id "LISTEN.*:$port "
	connect_rping "$client" "$client_rail" "$(get_address "$server" "$server_rail")" "$port"
}

# connect_rping HOST RAIL ADDRESS PORT: the log starts with the command, as a job script's would.
connect_rping() {
	start_program "$1" "client-$4" sh -xc "exec rping -c -I $(get_address "$1" "$2") -a $3 -p $4 -S 4096"
}

wait_for_rping_client() {
	wait_until has_resource "$server" cm_id "lqpn.* CONNECT .*:$port "
}

launch_rping() {
	for_each_connection start_rping_server
	for_each_connection start_rping_client
}

run_rping() {
	launch_rping
	for_each_connection wait_for_rping_client
	wait_for_increase rcvd_pkts 10
	tcp_port=$((tcp_port + 20))
	wait_random_time
}

# launch_mpi ucx|ucx-ud|libfabric: one rank on each host, on $rail.
launch_mpi() {
	local options transports=rc_verbs,ud_verbs
	[ "$1" != ucx-ud ] || transports=ud_verbs
	if [ "$1" = libfabric ]; then
		options="--mca pml cm --mca mtl ofi -x FI_PROVIDER=verbs,ofi_rxm -x FI_VERBS_IFACE=eth$rail -x FI_UNIVERSE_SIZE=4
			-x FI_OFI_RXM_MSG_RX_SIZE=16 -x FI_OFI_RXM_MSG_TX_SIZE=16 -x FI_OFI_RXM_RX_SIZE=64 -x FI_OFI_RXM_TX_SIZE=64"
	else
		options="--mca pml ucx --mca pml_ucx_tls any --mca pml_ucx_devices any
			-x UCX_TLS=self,$transports -x UCX_NET_DEVICES=rxe$rail:1 -x UCX_IB_GID_INDEX=1
			-x UCX_UD_VERBS_ETH_DGID_CHECK=n -x UCX_IB_ROCE_LOCAL_SUBNET=y -x UCX_UD_TIMEOUT=${ud_timeout:-300s}
			-x UCX_RC_RETRY_COUNT=$retry_count -x UCX_RC_TIMEOUT=270ms -x UCX_IB_RX_QUEUE_LEN=128
			-x UCX_IB_RX_BUFS_GROW=128 -x UCX_IB_TX_BUFS_GROW=64"
	fi
	job_hosts=$HOSTS attempt_limit=300
	set_latency 2
	# shellcheck disable=SC2086 # a list of options
	start_program 1 mpirun orterun --allow-run-as-root --host gpu1,gpu2,gpu3,gpu4 --bind-to none \
		--timestamp-output --tag-output --mca plm_rsh_agent remote-shell --mca plm_rsh_no_tree_spawn 1 \
		--mca oob_tcp_if_include mgmt --mca btl self --mca osc pt2pt --mca coll basic,libnbc \
		$options launch exchange
}

run_mpi() {
	launch_mpi "$1"
	wait_for_log 'step 5'
	wait_random_time
}

# listen_nvme HOST RAIL: the target accepts connections on that port.
listen_nvme() {
	local directory=$NVMET/ports/$2
	nvme_target=$1
	mkdir "$directory"
	echo ipv4 >"$directory/addr_adrfam"
	echo rdma >"$directory/addr_trtype"
	get_address "$1" "$2" >"$directory/addr_traddr"
	echo 4420 >"$directory/addr_trsvcid"
	nsenter -n"/run/netns/gpu$1" ln -s $NVMET/subsystems/$NQN "$directory/subsystems/"
}

hides_nvme_controllers() {
	grep -q /sys/class/nvme "/proc/$(cat "$STATE/gpu$1.pid")/mounts"
}

# connect_nvme HOST RAIL ADDRESS [PORT]: returns when nvme-cli has ended, with any status.
connect_nvme() {
	nvme_initiator=$1
	! hides_nvme_controllers "$1" || run_on "$1" umount /sys/class/nvme
	set_latency 2
	start_program "$1" "nvme-connect-$2" sh -xc "nvme connect -t rdma -n $NQN -a $3 -s ${4:-4420} -w $(get_address "$1" "$2") \
		-q nqn.2014-08.org.example:gpu$1 -I 00000000-0000-0000-0000-00000000000$1 -i 1 -Q 16 -c 2"
	running_pids=${running_pids% *}
	wait $pid || true
}

# run_nvme INITIATOR TARGET: a controller on each rail, and a reader.
run_nvme() {
	local side
	for side in "$rail" "$other_rail"; do
		listen_nvme "$2" "$side"
		connect_nvme "$1" "$side" "$(get_address "$2" "$side")"
	done
	wait_until test -b /dev/nvme0n1
	start_program "$1" reader sh -c 'while dd if=/dev/nvme0n1 of=/dev/null bs=4k count=2 iflag=direct status=none; do usleep 200000; done'
	wait_for_increase rcvd_pkts 10
	wait_random_time
}

stop_nvme() {
	local controller index
	for controller in /sys/class/nvme/*/delete_controller; do
		[ ! -e "$controller" ] || echo 1 >"$controller"
	done
	rm -f $NVMET/ports/*/subsystems/*
	for index in $HOSTS; do
		hides_nvme_controllers "$index" || run_on "$index" mount -t tmpfs none /sys/class/nvme
	done
	rmdir $NVMET/ports/*
	nvme_target=''
}
