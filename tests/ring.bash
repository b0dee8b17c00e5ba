# Built captures of hosts in a ring, whose kernel QPs are connected through rdma_cm.

# ring_address HOST
ring_address() {
	echo "10.0.$(($1 / 250)).$(($1 % 250 + 1))"
}

# ring_capture HOST HOSTS QPS [LEAD [START [WINDOW]]]: the host gpuHOST has QPS QPs to each neighbour. Those to
# the next host are LEAD packets ahead of it. Its window begins at the second START and lasts for WINDOW.
ring_capture() {
	local host=$1 count=$3 lead=${4:-0} start=${5:-100} window=${6:-10} table moment
	local own next previous owner='PORT_INDEX=1 RES_TYPE=2 RES_KERN_NAME=rdma_cm'
	own=$(ring_address "$host") next=$(ring_address $(((host + 1) % $2)))
	previous=$(ring_address $(((host + $2 - 1) % $2)))
	: "${RING_INDEX:=$(rdmatool --from "$ROOT/tests/data/v1/host.capture" dev show rxe0 | cut -d : -f 1)}"
	{
		echo "base $ROOT/tests/data/v1/host.capture table\\sqp\\s$RING_INDEX query-qp slots"
		printf '%s\n' 'fact file /proc/sys/kernel/hostname' "text gpu$host" 'fact devices' \
			"msg DEV_INDEX=$RING_INDEX DEV_NAME=rxe0 PORT_INDEX=1 DEV_PROTOCOL=roce"
		for table in '' ' before-query' ' second-look'; do
			echo "fact table qp $RING_INDEX$table"
			echo "rows RES_QP $count $owner RES_LQPN=10000+ RES_RQPN=20000+ RES_STATE=3 RES_SQ_PSN=$((50 + lead)) RES_RQ_PSN=70"
			echo "rows RES_QP $count $owner RES_LQPN=20000+ RES_RQPN=10000+ RES_STATE=3 RES_SQ_PSN=70 RES_RQ_PSN=50"
		done
		echo "fact table cm_id $RING_INDEX"
		owner=${owner/rdma_cm/ring}
		echo "rows RES_CM_ID $count $owner RES_CM_IDN=10000+ RES_LQPN=10000+ RES_STATE=5 RES_SRC_ADDR=$own:1 RES_DST_ADDR=$next:2"
		echo "rows RES_CM_ID $count $owner RES_CM_IDN=20000+ RES_LQPN=20000+ RES_STATE=5 RES_SRC_ADDR=$own:2 RES_DST_ADDR=$previous:1"
		for moment in first:0 queried:0 "second:$window"; do
			echo "fact look-time $RING_INDEX ${moment%:*}"
			printf 'text %s %d000000000\\n\n' real $((start + ${moment#*:})) steady $((1 + ${moment#*:}))
		done
	} | mkcapture
}
