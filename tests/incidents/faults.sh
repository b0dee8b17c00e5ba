# shellcheck shell=dash disable=SC2154 # 'guest' sets $host, $rail and $number
# Faults on the switches and on the hosts, and the symptoms that prove that they took effect.

ROCE='protocol ip u32 match ip dport 4791 0xffff'
# shellcheck disable=SC2034 # the scenarios use it
ALL_FRAMES='protocol all u32 match u32 0 0'

# Waits for up to 1 s, so that the moment of a fault or a capture depends on the seed.
wait_random_time() {
	draw_number 1000
	usleep $((number * 1000))
}

# drop_packets tx|rx HOST RAIL [FILTER [ACTION]]: at the switch port, in the direction as HOST sees it.
drop_packets() {
	local hook=ingress port=sw$3p$2
	[ "$1" = tx ] || hook=egress
	$TC -batch - <<-END
		qdisc replace dev $port clsact
		filter add dev $port $hook ${4:-$ROCE} action ${5:-drop}
	END
}

# drop_some_packets tx|rx HOST RAIL DIVISOR: one in DIVISOR, at random.
drop_some_packets() {
	drop_packets "$1" "$2" "$3" "$ROCE" "pass random netrand drop $4"
}

# stop_dropping HOST RAIL
stop_dropping() {
	$TC qdisc delete dev "sw$2p$1" clsact
}

# set_carrier HOST RAIL up|down: as if the cable were plugged in or pulled.
set_carrier() {
	local state=ACTIVE
	[ "$3" = up ] || state=DOWN
	$IP link set "sw$2p$1" "$3"
	wait_until has_port_state "$1" "$2" $state
}

# replace_address HOST RAIL ADDRESS/PREFIX...: the first one gets GID index 1.
replace_address() {
	local index=$1 netdev=eth$2 address
	shift 2
	run_on "$index" "$IP" -4 address flush dev "$netdev"
	for address; do
		run_on "$index" "$IP" address add "$address" dev "$netdev"
	done
}

# Makes the switches route between the rails, and gives each host a route to the other rail.
route_between_rails() {
	local index
	echo 1 >/proc/sys/net/ipv4/ip_forward
	$IP address add 192.0.2.254/24 dev rail0
	$IP address add 198.51.100.254/24 dev rail1
	for index in $HOSTS; do
		run_on "$index" "$IP" -batch - <<-END
			route add 198.51.100.0/24 via 192.0.2.254 metric 100
			route add 192.0.2.0/24 via 198.51.100.254 metric 100
		END
	done
}

# sum_counter NAME: sets $total to the sum of that counter over the ports of $rail.
sum_counter() {
	local index
	total=0
	for index in $HOSTS; do
		! read_port_file "$index" "$rail" "hw_counters/$1" 2>/dev/null || total=$((total + value))
	done
}

has_counter_reached() {
	sum_counter "$1" && [ $total -ge "$2" ]
}

# wait_for_increase COUNTER AMOUNT
wait_for_increase() {
	sum_counter "$1"
	wait_until has_counter_reached "$1" $((total + $2))
}

wait_for_retransmissions() {
	wait_for_increase completer_retry_err 3
}

has_log_line() {
	local has_ended=''
	have_programs_ended && has_ended=1
	! grep -qsE "$1" "$OUTPUT"/*.log || return 0
	[ ! "$has_ended" ] || fail "all programs have ended, and no log matches '$1'"
	return 1
}

# wait_for_log REGEX: in any program's output.
wait_for_log() {
	wait_until has_log_line "$1"
}

has_kernel_message() {
	dmesg | grep -qE "$1"
}

wait_for_kernel_message() {
	wait_until has_kernel_message "$1"
}

has_completion_errors() {
	[ "$(grep -lE 'Completion with error|Failed status' "$OUTPUT"/*client*.log | wc -l)" -ge "$1" ]
}

# wait_for_completion_errors COUNT: until that many clients of run_verbs have failed.
wait_for_completion_errors() {
	wait_until has_completion_errors "$1"
	wait_random_time
}
