#!/usr/bin/env bats
# capture --redact on a busy host: rping, NVMe, a Slurm job and a pod in its own namespace.

load helpers
load ../redact

POD_UID=0f8fad5b-d9cb-469f-a165-70867728950e
POD=/sys/fs/cgroup/kubepods/burstable/pod$POD_UID
JOB=/sys/fs/cgroup/system.slice/slurmstepd.scope/job_8675309
SECRETS=(numbat-17 0xc0000201 0xc000024d "$POD_UID" dunnart bandicoot 8675309 kookaburra quokka)

setup_file() {
	local port=/sys/kernel/config/nvmet/ports/1 subsystem=/sys/kernel/config/nvmet/subsystems/test
	reset_guest
	load_healthy_testhca
	guest cat /proc/sys/kernel/hostname >"$BATS_FILE_TMPDIR/hostname"
	guest sh -ec "echo numbat-17 >/proc/sys/kernel/hostname
		mkdir -p $POD $JOB /var/log/pods/dunnart_bandicoot-0_$POD_UID
		ip netns add kookaburra
		ip link add quokka link eth0 type macvlan mode bridge
		ip link set quokka netns kookaburra
		ip -n kookaburra address add 192.0.2.77/24 dev quokka
		ip -n kookaburra link set quokka up
		modprobe -a nvmet-rdma nvme-rdma
		[ -d /sys/kernel/config/nvmet ] || mount -t configfs none /sys/kernel/config
		/boot/mkdir $port $subsystem
		cd $port; echo ipv4 >addr_adrfam; echo rdma >addr_trtype
		echo 192.0.2.1 >addr_traddr; echo 4420 >addr_trsvcid; /boot/ln -s $subsystem subsystems/
		echo transport=rdma,traddr=192.0.2.1,trsvcid=4420,nqn=nqn.2014-08.org.nvmexpress.discovery >/dev/nvme-fabrics"
	start_job pod sh -c "echo \$\$ >$POD/cgroup.procs
		exec nsenter --net=/run/netns/kookaburra env NCCL_IB_HCA==rxe0 NCCL_IB_GID_INDEX=1 workload qp count=2"
	start_job slurm sh -c "echo \$\$ >$JOB/cgroup.procs; exec workload distinct type=ud"
	start_rping ping 192.0.2.1
	pause_rping ping
	await_job pod ready
	await_job slurm ready
}

teardown_file() {
	guest sh -c "rm -rf /var/log/pods; echo '$(<"$BATS_FILE_TMPDIR/hostname")' >/proc/sys/kernel/hostname"
	reset_guest
}

@test "a capture of every namespace is redacted without a change to its verdicts" {
	CAPTURE_OPTIONS=--all-netns assert_guest_is_redacted "${SECRETS[@]}"
	run --separate-stderr rdmatool --from "$BATS_TEST_TMPDIR/redacted" -j ps --fields job,pod
	assert_json 'map(.job | strings | sub(":.*"; "")) | unique' '["pod","slurm"]'
	assert_json 'map(.pod | strings | test("^ns-.*/pod-"))' '[true]'
	run --separate-stderr rdmatool --from "$BATS_TEST_TMPDIR/redacted" conn process-name nvme_rdma
	assert_contains "$output" nvme0
}

@test "a live capture is redacted too, and is named after the pseudonym" {
	local directory=$BATS_TEST_TMPDIR/public
	run --separate-stderr guest rdmatool capture --redact --query --window 0.2 --all-netns "$directory/"
	assert_status 0
	assert_matches "$stderr" '^rdmatool: warning: the captures in .* share the key .*/public.redaction-key; [a-z, ]*$'
	assert_prints_nothing found_in "$directory"/* "${SECRETS[@]}"
	run --separate-stderr rdmatool --from "$directory" -j conn process-name rping
	assert_json 'map(."peer-host" + ".capture") | unique[]' "$(ls "$directory")"
}

@test "while the host is read, the files that are open on a disk are empty, and a kill leaves none" {
	# shellcheck disable=SC2016
	run guest sh -ec 'cd "$(mktemp -d)"
		TMPDIR=$PWD rdmatool capture --redact --query --window 60 out &
		until grep -qs numbat-17 $(find /proc/$!/fd -lname "/memfd:*" 2>/dev/null) /dev/null; do sleep 0.1; done
		find /proc/$!/fd -lname "$PWD/*" 2>/dev/null | xargs wc -c
		kill -9 $!; wait $! 2>/dev/null || ls -A'
	assert_status 0
	assert_matches "$output" '^0 /proc/[0-9]+/fd/[0-9]+$'
}

@test "any capture has only the start time of /proc/PID/stat" {
	local pid capture=$BATS_TEST_TMPDIR/capture
	pid=$(job_pid slurm)
	guest rdmatool capture "$capture"
	assert_equal "$(jq -r "select(.fact == \"file /proc/$pid/stat\").text" "$capture" | tr ' ' '\n' | grep -v '^0\?$' | xargs)" \
		"() $(guest cat "/proc/$pid/stat" | cut -d ' ' -f 22)"
}
