#!/usr/bin/env bats
# conn on the captures of two guests, "client" and "server", with real programs between them.

load ../helpers
load ../second_guest

setup_file() {
	start_second_guest
	name_guest client
	second name_guest server
}

teardown_file() {
	stop_second_guest
}

end_programs() {
	guest /boot/sh -c '/boot/killall -q -9 ib_write_bw ib_send_bw rping workload; :' </dev/null
}

# A program that ends too soon leaves its peer orphaned, and only its own output shows why.
teardown() {
	[[ ${BATS_TEST_COMPLETED-} ]] || tail {"$JOB_FILES","$SECOND_VM/shared/jobs"}/*.{err,status} {"$VM","$SECOND_VM"}/console || true
	end_programs
	second end_programs
}

# connected_qps COUNT: a program of the guest has that many QPs in RTS, at least.
connected_qps() {
	(($(guest rdma resource show qp </dev/null | grep -c 'type RC state RTS') >= $1))
}

# The time from the end of the later first sample to the start of the earlier second one, in seconds.
shared_seconds() {
	cat "$BATS_TEST_TMPDIR"/caps/* | jq -s 'def at(moment): map(select(.fact // "" | test("^look-time .* " + moment)) |
		.text | capture("real (?<ns>[0-9]+)").ns | tonumber); (at("second") | min) - (at("queried") | max) | . / 1e9 | floor'
}

# On a busy machine one of the captures can start very late.
capture_both() {
	capture_guests "$BATS_TEST_TMPDIR/caps/" --window 4
	(($(shared_seconds) >= 1)) || capture_guests "$BATS_TEST_TMPDIR/caps/" --window 20
}

# lose_packets PID...: the client's packets go astray, once the last ones of these senders have been acknowledged.
lose_packets() {
	guest /boot/sh -ec 'kill -STOP $@; /boot/sleep 1
		/usr/bin/ip neighbour replace 192.0.2.2 lladdr 02:00:00:00:00:99 dev eth0; kill -CONT $@' - "$@"
}

run_conn() {
	run --separate-stderr rdmatool --from "$BATS_TEST_TMPDIR/caps" -j conn "$@"
	assert_status 0
}

# list_job_connections NAME: the rows of the client's job.
list_job_connections() {
	run_conn host client pid "$(job_pid "$1")"
}

@test "perftest with and without rdma_cm, rping and NVMe are paired, and none is stuck" {
	local port=/sys/kernel/config/nvmet/ports/1 subsystem=/sys/kernel/config/nvmet/subsystems/test
	second guest sh -ec "modprobe nvmet-rdma
		[ -d /sys/kernel/config/nvmet ] || mount -t configfs none /sys/kernel/config
		/boot/mkdir $port $subsystem
		cd $port; echo ipv4 >addr_adrfam; echo rdma >addr_trtype
		echo 192.0.2.2 >addr_traddr; echo 4420 >addr_trsvcid; /boot/ln -s $subsystem subsystems/"
	guest sh -ec 'modprobe nvme-rdma
		echo transport=rdma,traddr=192.0.2.2,trsvcid=4420,nqn=nqn.2014-08.org.nvmexpress.discovery >/dev/nvme-fabrics'
	second start_job rping rping -s -a 192.0.2.2
	wait_until second is_listening 7174
	start_job rping rping -c -a 192.0.2.2
	wait_until connected_qps 2
	start_perftest verbs 18515 ib_write_bw -u 20
	start_perftest cm 18516 ib_write_bw -R -u 20
	capture_both
	guest_write /sys/class/nvme/nvme0/delete_controller 1

	run_conn verdict stuck,failed,orphaned
	assert_output '[]'
	list_job_connections verbs
	assert_json 'map([.verdict, ."local-ip", ."peer-ip", ."peer-host", ."peer-link", ."peer-process", ."tx-pps" > 0])' \
		"[[\"moving\",\"192.0.2.1\",\"192.0.2.2\",\"server\",\"rxe0/1\",$(second job_pid verbs),true]]"
	run_conn host client pid "$(job_pid cm)" verdict moving
	assert_json 'map(."peer-process")' "[$(second job_pid cm)]"
	list_job_connections rping
	assert_json 'map([.verdict, ."peer-process"])' "[[\"moving\",$(second job_pid rping)]]"
	run_conn process-name nvme_rdma -d
	assert_json 'map([.controller, ."peer-process-name"])' '[["nvme0","nvmet_rdma"]]'
	run_conn host server process-name nvmet_rdma --count-by peer-ip
	assert_json 'map([."peer-ip", .count])' '[["192.0.2.1",1]]'
}

@test "a stopped receiver, a killed peer and a wrong remote QPN are distinguished" {
	start_perftest stopped 18517 ib_send_bw -u 20 -r 16
	second guest /boot/kill -STOP "$(second job_pid stopped)"
	start_perftest killed 18518 ib_write_bw -u 0
	second stop_job killed
	start_workload wrong distinct gid=1 dgid=::ffff:192.0.2.2 remote=9999
	second start_workload right distinct gid=1 dgid=::ffff:192.0.2.1 remote="$(workload_ids wrong qp)"
	capture_both

	list_job_connections stopped
	assert_json 'map(.verdict)' '["stuck"]'
	assert_contains "$output" "no receive posted; the peer's process $(second job_pid stopped) is stopped"
	list_job_connections killed
	assert_json 'map(.verdict)' '["orphaned"]'
	assert_contains "$output" 'on server rxe0/1, which does not exist'
	list_job_connections wrong
	assert_json 'map([.verdict, ."peer-state"])' '[["orphaned",null]]'
	assert_contains "$output" "the ends disagree, for QP $(second workload_ids right qp) on server rxe0/1 names this one"

	# Without the server's capture, nothing proves any of it.
	run --separate-stderr rdmatool --from "$BATS_TEST_TMPDIR/caps/client.capture" -j conn verdict stuck,orphaned
	assert_status 0
	assert_output '[]'
}

@test "packets that are lost in one direction make the sender stuck" {
	start_perftest lost 18519 ib_write_bw -u 0
	# rxe treats perftest's retry count of 7 as endless, so this one goes on resending.
	start_perftest resent 18522 ib_write_bw -u 14
	lose_packets "$(job_pid lost)" "$(job_pid resent)"
	capture_both
	guest ip neighbour delete 192.0.2.2 dev eth0

	run_conn verdict stuck
	assert_json 'map([.host, .process])' "[[\"client\",$(job_pid lost)],[\"client\",$(job_pid resent)]]"
	assert_json '.[0]."tx-pps"' 0
	assert_matches "$output" 'it sent [0-9]+ packets that the peer never got; it waits for ever because its timeout is 0'
	run script -qec "rdmatool --from $BATS_TEST_TMPDIR/caps conn" /dev/null
	assert_contains "$output" '2 stuck, all from client rxe0/1'
}

@test "an interface whose MTU is below its peer's is named" {
	start_perftest narrow 18520 ib_write_bw -u 0 -m 1024
	# The emulated card accepts frames of any size, so the loss that a real one would cause is staged.
	lose_packets "$(job_pid narrow)"
	second guest ip link set eth0 mtu 600
	capture_both
	guest ip neighbour delete 192.0.2.2 dev eth0
	second guest ip link set eth0 mtu 1500

	list_job_connections narrow
	assert_json 'map(.verdict)' '["stuck"]'
	assert_contains "$output" "its path MTU of 1024 does not fit the MTU of the peer's interface"
}

@test "a peer whose address was removed is still paired, and named as the cause" {
	start_perftest moved 18521 ib_write_bw -u 0
	guest /boot/sh -c 'kill -STOP $1; /boot/sleep 1' - "$(job_pid moved)"
	second guest ip address delete 192.0.2.2/24 dev eth0
	guest /boot/kill -CONT "$(job_pid moved)"
	capture_both
	second guest ip address add 192.0.2.2/24 dev eth0
	wait_until second guest sh -c 'rdmatool gid | grep -q 192.0.2.2' </dev/null

	run_conn host client pid "$(job_pid moved)" verdict stuck
	assert_json 'map(."peer-host")' '["server"]'
	assert_contains "$output" "the peer's source GID has been removed or has moved"
}

@test "captures that are redacted with one key are paired and classified as before" {
	local listing=(conn --count-by 'lqpn,verdict,peer-state,peer-process' --format csv)
	second start_job public rping -s -a 192.0.2.2 -p 7190
	wait_until second has_cm_ids LISTEN 7190 1
	start_job public rping -c -a 192.0.2.2 -p 7190
	wait_until has_cm_ids CONNECT 7190 1
	capture_both
	cd "$BATS_TEST_TMPDIR"
	head -c 32 /dev/urandom >key
	for host in caps/*; do rdmatool --from "$host" capture --redact --key key public/; done
	run --separate-stderr rdmatool --from public "${listing[@]}"
	assert_contains "$output" ",RTS,$(second job_pid public),"
	assert_equal "$(sort <<<"$output")" "$(rdmatool --from caps "${listing[@]}" | sort)"
}
