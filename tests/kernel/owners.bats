# Who holds what, and what changed, on the real kernel.
load helpers

CGROUP=/sys/fs/cgroup/slurm/uid_0/job_4242

setup_file() {
	reset_guest
	start_workload threads comm name=threads pd worker then=stay worker then=end
	start_workload stranger -u nobody qp state=err mr count=2 size=8192
	start_workload lost worker then=end
	start_workload family qp share
	start_job bare sh -c 'exec 7</dev/infiniband/uverbs1; echo ready; exec /boot/sleep 999'
	await_job bare ready
}

run_json() {
	run --separate-stderr guest rdmatool -j "$@"
	assert_status 0
}

# bats test_tags=all-kernels
@test "a QP belongs to the process of the living thread that made it" {
	kernel_at_least 5.15 || skip 'a QP has the owner of its PD'
	run_json res show qp comm worker --fields lqpn,pid,process,process-name,user,owner
	assert_json '.[] | [.[]] | join(" ")' "$(workload_ids threads qp | head -n 1) $(
		workload_ids threads thread | head -n 1) $(job_pid threads) threads root process"
}

# bats test_tags=all-kernels
@test "a QP whose thread has exited is traced through its PD and context, and pid finds both" {
	kernel_at_least 5.15 || skip 'a QP has the owner of its PD'
	run_json res show qp pid "$(job_pid threads)"
	assert_json '.[].lqpn' "$(workload_ids threads qp)"
	assert_json 'map(has("pid"))' '[true,false]'
}

# bats test_tags=linux:5_10
@test "what only an exited thread ever touched is unknown, though one process holds the descriptor" {
	run_json res show qp lqpn "$(workload_ids lost qp)" --fields process,process-name,owner
	assert_output '[{"process-name":"unknown","owner":"unknown"}]'
	run_json ps pid "$(job_pid lost)" --fields ctx,qp,descriptors
	assert_output '[{"ctx":0,"qp":0,"descriptors":1}]'
}

# bats test_tags=linux:5_10
@test "ps adds up to the kernel's counts, has forked and bare holders, and replays the same" {
	local kinds='{ctx, pd, cq, qp, mr, srq, cm_id}' live
	run_json ps --fields +descriptors,cgroup,started,ipc-lock,threads
	live=$output
	assert_equal "$stderr" ''
	assert_json "map($kinds | to_entries[]) | group_by(.key) | map(map(.value) | add)" "$(
		guest rdma -j resource | jq -c "map($kinds | to_entries[]) | group_by(.key) | map(map(.value) | add)")"
	assert_json ".[] | select(.process == $(job_pid family)) | [.qp, .descriptors]" '[1,2]'
	assert_json ".[] | select(.process == $(workload_ids family child)) | [.qp, .descriptors]" '[0,2]'
	assert_json ".[] | select(.process == $(job_pid bare)) | [.ifname, .ctx, .descriptors]" '["rxe1",0,1]'
	assert_json '.[] | select(.user == "nobody") | [."qp-errors", ."mr-bytes", ."pinned-bytes", ."ipc-lock"]' '[1,16384,16384,false]'
	assert_json ".[] | select(.process == $(job_pid family)) | .\"ipc-lock\"" true
	assert_json "map(.started // empty | sub(\"[.].*\"; \"Z\") | $(guest /boot/date +%s) - fromdate | . >= -2 and . < 900) | unique" '[true]'

	guest rdmatool capture - >"$BATS_TEST_TMPDIR/capture"
	run rdmatool --from "$BATS_TEST_TMPDIR/capture" -j ps --fields +descriptors,cgroup,started,ipc-lock,threads
	assert_output "$live"
}

@test "the memlock limit is the process's own" {
	guest prlimit --pid "$(job_pid family)" --memlock=65536:
	run_json ps pid "$(job_pid family)"
	assert_json '.[].memlock' 65536
}

@test "without privilege, owners are named and the descriptors of others are reported as hidden" {
	run --separate-stderr guest -u nobody rdmatool -j ps pid "$(job_pid threads),$(job_pid bare)"
	assert_status 0
	assert_json 'map([."process-name", .qp])' '[["threads",2]]'
	assert_stderr 'cannot be inspected without CAP_SYS_PTRACE'
}

# bats test_tags=linux:5_10
@test "owners that hidepid hides are unknown, with a warning" {
	run --separate-stderr guest /boot/unshare -m /boot/sh -c '/boot/mount -t proc -o hidepid=2 proc /proc &&
		exec /usr/bin/setpriv --reuid 65534 --regid 65534 --clear-groups rdmatool -j res show qp --fields owner "$@"' \
		- lqpn "$(workload_ids family qp)" dev rxe0
	assert_output '[{"owner":"unknown"}]'
	assert_stderr "/proc hides other users' processes"
}

@test "a job is read from the cgroup" {
	guest /boot/sh -c "/boot/mkdir -p $CGROUP && echo $(job_pid threads) >$CGROUP/cgroup.procs"
	run_json res show qp job 'slurm:*' --count-by job,cgroup
	assert_output '[{"job":"slurm:4242","cgroup":"/slurm/uid_0/job_4242","count":2}]'
}

# bats test_tags=linux:5_10
@test "in a child pid namespace, those inside are named and those outside are unknown" {
	# shellcheck disable=SC2016 # for the guest's shell
	local script='workload qp count=3 | { while read -r line && [ "$line" != ready ]; do :; done
		rdmatool -j ps rxe0 owner ^kernel; kill 2; }'

	run --separate-stderr guest unshare -pf --mount-proc /boot/sh -c "$script"
	assert_json 'map([.process, ."process-name", .qp])' '[[2,"workload",3],[null,"unknown",5]]'
	assert_stderr 'owners outside this pid namespace are unknown'
}

@test "diff warns of captures from two child pid namespaces, and not of two from one" {
	local inside=(unshare -pf --mount-proc)

	cd "$BATS_TEST_TMPDIR"
	guest "${inside[@]}" /boot/sh -c "cd $PWD; rdmatool capture a; rdmatool capture b
		/usr/bin/${inside[*]} rdmatool capture c"
	run --separate-stderr rdmatool diff a b
	assert_status 0
	refute_contains "$stderr" 'different pid namespaces'
	run --separate-stderr rdmatool diff a c
	assert_status 0
	assert_stderr 'a and c are of different pid namespaces'
}

@test "with another namespace's /proc, no owner is named" {
	# shellcheck disable=SC2016 # for the guest's shell
	local script='workload qp | { while read -r line && [ "$line" != ready ]; do :; done
		rdmatool -j res show qp type RC --fields pid,comm,process,process-name,user; kill 2; }'

	run --separate-stderr guest unshare -pf /boot/sh -c "$script"
	assert_json unique '[{"pid":2,"process-name":"unknown"},{"process-name":"unknown"}]'
	assert_stderr '/proc is not that of this pid namespace'
}

# bats test_tags=linux:5_10
@test "a process whose first thread has ended is listed with its descriptors and its pinned memory" {
	start_workload headless mr worker behead
	wait_until guest /boot/grep -q zombie "/proc/$(job_pid headless)/status"
	run_json ps pid "$(job_pid headless)" --fields qp,mr,descriptors,pinned-bytes
	stop_job headless
	assert_output '[{"qp":1,"mr":1,"descriptors":1,"pinned-bytes":4096}]'
}

@test "owners are traced through many contexts, and no file of a process is opened twice" {
	local words=() opened=$BATS_TEST_TMPDIR/opened
	for _ in {1..20}; do
		words+=(dev worker then=end)
	done
	start_workload many "${words[@]}"
	run guest strace -e trace=openat -o "$opened" rdmatool -j ps pid "$(job_pid many)" --fields +started,ipc-lock
	stop_job many
	assert_json 'map([.ctx, .pd, .cq, .qp])' '[[20,20,20,20]]'
	assert_contains "$(cat "$opened")" "/proc/$(job_pid many)/status"
	# The start time, under task/, is read after each other file, to notice a pid that is reused.
	assert_equal "$(grep -oE '"/proc/[0-9]+/[^"]+"' "$opened" | grep -v '/task/.*/stat' | sort | uniq -d)" ''
}

# bats test_tags=linux:5_10
@test "rping's QPs show their peers over IPv4 and IPv6, also in the tree" {
	start_rping four 192.0.2.1 7471
	pause_rping four
	start_rping six 2001:db8:1::1 7472
	pause_rping six
	run_json res show qp process-name rping --fields process,local-addr,peer-addr
	assert_json ".[] | select(.process == $(job_pid four-client)) | .\"peer-addr\"" 192.0.2.1:7471
	assert_json ".[] | select(.process == $(job_pid six-client)) | .\"peer-addr\"" '[2001:db8:1::1]:7472'
	assert_json 'map(."local-addr") | sort' "$(jq -c 'map(."peer-addr") | sort' <<<"$output")"
	run guest rdmatool res tree pid "$(job_pid six-client)" kind qp
	assert_matches "$output" "^rxe1
  process $(job_pid six-client) rping user root
    ctx [0-9]+
      pd [0-9]+
        qp [0-9]+ type RC state RTS peer-addr \[2001:db8:1::1\]:7472$"
	stop_rping six
}

@test "diff ranks a leak of MRs first, and distinguishes a reused pid from its earlier user" {
	local old=$BATS_TEST_TMPDIR/old pid
	start_workload leaky comm name=leaky mr count=2 leak count=20 size=8192
	start_workload first cq count=3
	pid=$(job_pid first)
	guest rdmatool capture "$old"
	guest /boot/kill -USR1 "$(job_pid leaky)"
	stop_job first
	start_job second /boot/sh -c "echo $((pid - 1)) >/proc/sys/kernel/ns_last_pid; workload cq count=3 & wait"
	await_job second ready
	await_job leaky 'leaked 20'

	run_json -d diff "$old"
	assert_equal "$stderr" ''
	assert_json '.[0] | [.process, .kind, .before, .after, .change, ."mr-bytes-change", ."per-minute" > 0]' \
		"[$(job_pid leaky),\"mr\",2,22,20,163840,true]"
	assert_json "map(select(.process == $pid and .kind == \"cq\") | [.before, .after])" '[[0,3],[3,0]]'
	run_json res show mr mrn "$(jq -r '.[0].added | join(",")' <<<"$output")" --count-by process-name,mrlen
	assert_output '[{"process-name":"leaky","mrlen":8192,"count":20}]'
}

# bats test_tags=linux:6_12
@test "a process that blocks the removal of a device has a row, even when its node is reused" {
	start_job removal rdma link delete rxe1
	wait_until guest /boot/test ! -e /dev/infiniband/uverbs1
	guest /boot/sh -c 'ip link add spare type veth && rdma link add rxe2 type rxe netdev spare'
	wait_until guest /boot/test -e /dev/infiniband/uverbs1
	run guest rdmatool ps pid "$(job_pid bare)" --fields dev,deleted,ctx --format csv --no-header
	stop_job bare
	assert_output 'uverbs1 (deleted),on,'
	assert_equal "$(job_status removal)" 0
}

# bats test_tags=linux:5_10
@test "the kernel's QPs name the module that they work for" {
	local port=/sys/kernel/config/nvmet/ports/1 subsystem=/sys/kernel/config/nvmet/subsystems/test
	guest sh -ec "modprobe -a nvmet-rdma nvme-rdma
		[ -d /sys/kernel/config/nvmet ] || mount -t configfs none /sys/kernel/config
		/boot/mkdir $port $subsystem
		cd $port; echo ipv4 >addr_adrfam; echo rdma >addr_trtype
		echo 192.0.2.1 >addr_traddr; echo 4420 >addr_trsvcid; /boot/ln -s $subsystem subsystems/
		echo transport=rdma,traddr=192.0.2.1,trsvcid=4420,nqn=nqn.2014-08.org.nvmexpress.discovery >/dev/nvme-fabrics"
	run guest rdmatool -j res show qp comm 'rdma_cm,nvme*' --fields process-name,local-addr,peer-addr --sort process-name
	guest sh -ec "echo 1 >/sys/class/nvme/nvme0/delete_controller; /boot/rm $port/subsystems/test; /boot/rmdir $port $subsystem"
	assert_json 'map(."process-name")' '["nvme_rdma","nvmet_rdma"]'
	assert_json '[.[0]."peer-addr", .[1]."local-addr"]' '["192.0.2.1:4420","192.0.2.1:4420"]'
}

@test "diff shows a port that went down, a GID that moved, P_Keys and rising errors" {
	local old=$BATS_TEST_TMPDIR/old
	reset_guest
	load_healthy_testhca graft=0
	guest rdmatool capture "$old"
	guest /boot/sh -ec 'cd /sys/module/testhca/parameters
		echo 1 >state2; echo ffff,0123,8456 >pkeys1; echo 5 >errors
		ip address del 192.0.2.1/24 dev eth0; /boot/sleep 0.5
		ip address add 192.0.2.7/24 dev eth0; ip address add 192.0.2.1/24 dev eth0'
	wait_until guest /boot/grep -q c000:0201 /sys/class/infiniband/rxe0/ports/1/gids/3
	run_json diff "$old"
	assert_json 'map(select(.item == "state") | [.ifname, .port, .was, .now])' '[["testib0",2,"ACTIVE","DOWN"]]'
	assert_json 'map(select(.kind == "gid") | [.item, .before, .after])' '[["192.0.2.1 v2 eth0",1,3],["192.0.2.7 v2 eth0",null,1]]'
	assert_json 'map(select(.kind == "pkey") | [.item, .was, .now])' '[["0x123","full","limited"],["0x456",null,"full"]]'
	assert_json 'map(select(.item == "port_rcv_errors") | [.port, .before, .after, .change])' '[[1,0,5,5]]'
	assert_json 'map(select(.item // "" | test("xmit_(data|packets)")))' '[]'
}
