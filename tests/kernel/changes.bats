#!/usr/bin/env bats
# The commands that change something, and the events that follow from them.
# shellcheck disable=SC2154 # run sets stderr

load helpers
load compat/link

setup_file() {
	reset_guest
	make_link
	# rxe0 and rxe1 get QP counters, and testib0 has none.
	load_testhca
	start_workload app qp count=3
	export first second third
	read -r first second third < <(workload_ids app qp | xargs)
}

# assert_changes_apply WRITER READER
assert_changes_apply() {
	local filter=''
	# Linux 5.10 has no optional counters, and does not change the criteria while automatic binding is on.
	kernel_at_least 5.16 || filter='/optional-counters/d; /auto pid on/d'
	guest /boot/sed -i "$filter" "$GUEST_TABLES/changes" </dev/null
	run guest -t 600 env "first=$first" "second=$second" "third=$third" "$GUEST_TABLES/apply" "$@" </dev/null
	assert_output "$(sed -n -e "$filter" -e 's/^[a-z].*/ok/p' "$TABLES/changes")"
}

# start_monitor NAME ARGUMENT...: returns once its socket has joined a group.
start_monitor() {
	start_job "$1" -u nobody "$OURS" "${@:2}"
	wait_until guest /boot/grep -qE "^[^ ]+ +20 +$(job_pid "$1") +0*8 " /proc/net/netlink </dev/null
}

# bats test_tags=linux:5_10
@test "rdma reads back each change that rdmatool makes, and an unprivileged user is refused" {
	assert_changes_apply "$OURS" "$THEIRS"
}

@test "rdmatool reads back each change that rdma makes" {
	assert_changes_apply "$THEIRS" "$OURS"
}

# bats test_tags=linux:5_10
@test "an unprivileged change reports the capability that it needs" {
	assert_fails 1 'cannot add x: this requires CAP_NET_ADMIN' -u nobody link add x type rxe netdev lo
	assert_fails 1 'cannot delete rxe0: this requires CAP_NET_ADMIN' -u nobody link delete rxe0
	refute_contains "$stderr" waiting
	run_script '/usr/bin/setpriv --bounding-set -net_admin rdma link delete rxe0'
	assert_stderr 'this requires CAP_NET_ADMIN on the host, which this root lacks'
}

@test "with -j a change prints an empty array, as in rdma" {
	run_as_rdma -j dev set rxe0 adaptive-moderation off
	assert_output '[]'
}

# bats test_tags=linux:5_10
@test "link add and delete name the real cause" {
	run_script '/usr/bin/ip link add link eth0 name eth0.5 type vlan id 5'
	assert_fails 1 'cannot add rxe0: a device of that name already exists' link add rxe0 type rxe netdev lo
	assert_fails 1 'eth1 already has the rxe device rxe1' link add x type rxe netdev eth1
	assert_fails 1 "no driver for the type 'rxx'" link add x type rxx netdev lo
	assert_fails 1 'eth0.5 is a VLAN' link add x type rxe netdev eth0.5
	assert_fails 1 "there is no network interface 'eth8'" link add x type rxe netdev eth8
	assert_fails 1 "only a device that 'link add' made" link delete testib0
	assert_fails 1 "a device named 'rxe1' already exists" dev set rxe0 name rxe1
}

@test "a name of 63 bytes is not truncated, and a bad name that rdma gave can be corrected" {
	local long bad=$'a\e'
	long=$(printf 'n%.0s' {1..63})
	run_script "rdma dev set rxe1 name $long && $THEIRS dev set $long name '$bad' &&
		rdma dev set '$bad' name rxe1 && $THEIRS link show rxe1/1"
	assert_status 0
}

@test "system set netns names the namespaces that block it, and dev set netns the mode" {
	run_script '/usr/bin/ip netns add red'
	start_job loner unshare --net /boot/sh -c 'echo ready; exec sleep 600'
	await_job loner ready
	assert_fails 1 "a second network namespace: 'red', that of process $(job_pid loner) (" system set netns exclusive
	assert_fails 1 'in shared mode every namespace has every device' dev set testib0 netns red
	stop_job loner
	run_script '/usr/bin/ip netns delete red'
}

# bats test_tags=linux:5_10
@test "a device moves to the namespace of a pid, unless its driver cannot" {
	set_exclusive_mode "$OURS"
	start_job pod unshare --net /boot/sh -c 'echo ready; exec sleep 600'
	await_job pod ready
	rxe_can_disassociate || assert_fails 1 'its driver cannot move a device' dev set rxe0 netns "$(job_pid pod)"
	assert_fails 1 "there is no network namespace or process '99999'" dev set testib0 netns 99999
	assert_fails 1 "'/etc/passwd' is not a network namespace" dev set testib0 netns /etc/passwd
	run_script "rdma dev set testib0 netns $(job_pid pod) && /usr/bin/nsenter -t $(job_pid pod) -n $THEIRS dev"
	assert_matches "$output" '^[0-9]+: testib0: [^:]*(:[0-9a-f]{4}[^:]*){6}$'
	stop_job pod
	wait_until guest "$OURS" system set netns shared </dev/null
	wait_until guest "$THEIRS" dev show testib0 </dev/null
}

# bats test_tags=all-kernels
@test "privileged-qkey is switched, where the kernel has it" {
	# It came with Linux 6.7, and Debian's 6.1 has it too.
	require_kernel 6.1 privileged-qkey
	run_script 'for to in on off; do rdma system set privileged-qkey $to; rdma system | cut -d " " -f 3,4; done'
	assert_output $'privileged-qkey on\nprivileged-qkey off'
}

# bats test_tags=all-kernels
@test "a sub-device is added and deleted, and its lack of counters hides no other port" {
	if ! kernel_at_least 6.11; then
		assert_fails 1 'this kernel has no sub-devices' dev add smi0 type SMI parent testib0
		assert_fails 1 'this kernel has no sub-devices' dev delete testib0
		return
	fi
	run_script "rdma dev add smi0 type SMI parent testib0 && $THEIRS dev show smi0 && rdma dev show smi0"
	assert_matches "$output" ': smi0: .* type smi parent testib0 $'
	run_as_rdma -j stat
	assert_status 0
	assert_json '[.[].ifname] | unique' '["rxe0","rxe1","testib0"]'
	assert_stderr 'warning: smi0/1, smi0/2: the driver has no counters'
	assert_fails 1 'smi0/1: the driver has no counters' stat show link smi0/1
	assert_fails 1 'a device of that name already exists' dev add smi0 type SMI parent testib0
	assert_fails 1 'rxe0 cannot have SMI sub-devices' dev add smi1 type SMI parent rxe0
	assert_fails 1 "use 'rdmatool dev delete'" link delete smi0
	assert_fails 1 'it is not a sub-device' dev delete rxe0
	run_script "rdma dev delete smi0 && ! $THEIRS dev show smi0"
	assert_status 0
}

# bats test_tags=all-kernels
@test "changes of counters name the real cause" {
	local cntn
	if kernel_at_least 5.16; then
		assert_fails 1 "no optional counter 'cc_rx_ce_pkt'; did you mean 'cc_rx_ce_pkts'?" \
			stat set link testib0/1 optional-counters cc_rx_ce_pkt
		assert_fails 1 "'out_of_buffer' is not optional" stat set link testib0/1 optional-counters out_of_buffer
	else
		assert_fails 1 'this kernel has no optional counters' stat set link testib0/1 optional-counters cc_rx_ce_pkts
		assert_fails 1 'this kernel has no optional counters' stat unset link testib0/1 optional-counters
	fi
	assert_fails 2 'testib0 has 2 ports' stat unset link testib0 optional-counters
	assert_fails 1 'testib0 has no port 3' stat unset link testib0/3 optional-counters
	assert_fails 1 'there is no QP 9999' stat qp bind link rxe0/1 lqpn 9999
	assert_fails 1 'there is no counter 9999' stat qp bind link rxe0/1 lqpn "$first" cntn 9999
	assert_fails 1 'there is no counter 9999' stat qp unbind link rxe0/1 cntn 9999
	kernel_at_least 6.15 ||
		assert_fails 1 'that came with Linux 6.15' stat qp set link rxe1/1 auto type on optional-counters on
	run_script "rdma stat qp bind link rxe0/1 lqpn $first && rdma stat qp --fields cntn --format csv --no-header"
	cntn=$output
	assert_fails 1 "QP $first has a counter already" stat qp bind link rxe0/1 lqpn "$first"
	assert_fails 1 'that QP is not bound to that counter' stat qp unbind link rxe0/1 cntn "$cntn" lqpn "$second"
	if kernel_at_least 5.12; then
		assert_fails 1 'QPs are still bound' stat qp set link rxe0/1 auto type on
	else
		assert_fails 1 "requires that no QP is bound, and 'auto off' first" stat qp set link rxe0/1 auto type on
	fi
	run_script "rdma stat qp unbind link rxe0/1 cntn $cntn && rdma stat qp set link rxe0/1 auto type on optional-counters off"
	assert_fails 1 'the port binds its QPs automatically' stat qp bind link rxe0/1 lqpn "$first"
}

@test "stat qp set without a port sets every port" {
	run_script "rdma stat qp set link testib0 auto pid on && $THEIRS stat qp mode link testib0 | grep -c 'pid on'"
	assert_output 2
}

# bats test_tags=all-kernels
@test "res set frmr_pools sends the bytes of Linux 7.2, which earlier kernels refuse" {
	local device
	device=$(printf '08000100%02x000000' "$(device_index rxe0)")
	run --separate-stderr guest sent res set frmr_pools dev rxe0 aging 300 </dev/null
	assert_output "1e14 $device 080073002c010000"
	kernel_at_least 7.2 || assert_stderr 'this kernel has no FRMR pools'
	run --separate-stderr guest sent res set frmr_pools dev rxe0 pinned 1122334455667788:400:f:1 16 </dev/null
	# The count; the nest of the key; ATS, access flags, vendor key and DMA blocks.
	assert_output "1e14 $device 0800740010000000 2c006b80\
05006c0001000000\
08006d000f000000\
0c006e008877665544332211\
0c006f000004000000000000"
	kernel_at_least 7.2 || assert_fails 1 'this kernel has no FRMR pools' res show frmr_pools
}

# bats test_tags=all-kernels
@test "monitor writes each event at once, in text and as one JSON object to a line" {
	local index netdev text_rename='' json_rename=''
	require_kernel 6.12 events
	start_monitor text monitor
	start_monitor json -j m
	start_monitor chosen monitor event_type '[UNREGISTER]' --fields rdma_dev --limit 1
	run_script '/usr/bin/ip link add eth5 up type dummy && rdma link add rxe5 type rxe netdev eth5 &&
		cat /sys/class/net/eth5/ifindex'
	netdev=$output index=$(device_index rxe5)
	await_job text NETDEV_ATTACH
	run_script 'rdma dev set rxe5 name renamed && rdma link delete renamed'
	await_job text UNREGISTER
	await_job json UNREGISTER
	if kernel_at_least 6.13; then
		text_rename="[RENAME]	dev $index renamed"$'\n'
		json_rename='{"event_type":"[RENAME]","rdma_index":'"$index"$',"rdma_dev":"renamed"}\n'
	fi
	assert_equal "$(job_output text)" "[REGISTER]	dev $index rxe5
[NETDEV_ATTACH]	dev $index rxe5 port 1 netdev $netdev eth5
${text_rename}[UNREGISTER]	dev $index renamed"
	assert_equal "$(job_output json)" '{"event_type":"[REGISTER]","rdma_index":'"$index"',"rdma_dev":"rxe5"}
{"event_type":"[NETDEV_ATTACH]","rdma_index":'"$index"',"rdma_dev":"rxe5","port":1,"netdev_idx":'"$netdev"',"netdev_name":"eth5"}
'"$json_rename"'{"event_type":"[UNREGISTER]","rdma_index":'"$index"',"rdma_dev":"renamed"}'
	assert_equal "$(job_status chosen) $(job_output chosen)" '0 rdma_dev renamed '
	stop_job text
	stop_job json
}

@test "monitor reports that events were lost, and continues" {
	local buffer=/proc/sys/net/core/rmem_default default_size
	require_kernel 6.12 events
	default_size=$(guest /boot/cat $buffer </dev/null)
	guest_write $buffer 2304
	start_monitor slow monitor dev last --limit 1
	guest_write $buffer "$default_size"
	run_script "kill -STOP $(job_pid slow); /usr/bin/ip link add eth6 up type dummy
		for _ in 1 2 3; do rdma link add rxe6 type rxe netdev eth6; rdma link delete rxe6; done
		kill -CONT $(job_pid slow)"
	await_job slow 'events were lost'
	run_as_rdma link add last type rxe netdev eth6
	assert_equal "$(job_status slow)" 3
	assert_matches "$(job_output slow)" '^\[REGISTER\].* last$'
}

# bats test_tags=all-kernels
@test "monitor fails at once on a kernel without events" {
	! kernel_at_least 6.12 || skip 'this kernel has events'
	assert_fails 1 'this kernel sends no RDMA events' monitor
}

# bats test_tags=linux:5_10
@test "link delete names the holders before it waits for them" {
	! rxe_can_disassociate || skip 'an open rxe device does not block its removal'
	start_workload elsewhere dev name=rxe1 pd
	start_job delete "$OURS" link delete rxe0
	await_job delete 'waiting until rxe0 is closed'
	assert_equal "$(job_errors delete | grep -o 'process.*')" "process $(job_pid app) (workload)"
	run ! job_ended delete
	stop_job app
	assert_equal "$(job_status delete)" 0
}

@test "link delete does not wait where the driver can disassociate its users" {
	rxe_can_disassociate || skip 'an open rxe device blocks its removal'
	run_as_rdma link delete rxe0
	assert_status 0
	run ! job_ended app
	run ! guest "$THEIRS" dev show rxe0
}

# bats test_tags=linux:5_10
@test "stat qp bind reports that plain rxe has no QP counters" {
	reset_guest
	start_workload app qp
	assert_fails 1 'its driver has no QP counters' stat qp bind link rxe0/1 lqpn "$(workload_ids app qp)"
}
