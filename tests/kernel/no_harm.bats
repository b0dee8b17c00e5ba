#!/usr/bin/env bats
# With default settings, the program crashes no kernel, overwrites no data, reads no file on behalf of
# a user who could not, and does not wait for a directory server.
# shellcheck disable=SC2016 # for the guest's shell
load helpers

setup() {
	reset_guest
}

teardown() {
	guest rm -rf /tmp/harm /tmp/remote /tmp/nss.down /tmp/nss.log </dev/null
}

# run_script COMMANDS: runs them in the guest's directory /tmp/harm.
run_script() {
	run --separate-stderr guest sh -ec "mkdir -p /tmp/harm; cd /tmp/harm; $1" </dev/null
}

# bats test_tags=all-kernels
@test "system set netns exclusive waits for a namespace that is being removed" {
	# One process makes all the changes, so that each follows the namespace's end at once.
	GUEST_TIMEOUT=300 run_script 'mkfifo replies
		for i in $(seq 10); do
			unshare -n sleep 0.3
			printf "system set netns exclusive\nsystem --fields netns\nsystem set netns shared\ndev show rxe0\n"
			if read -r mode <&3 && read -r device <&3; then echo "$mode" >>modes; fi
		done 3<replies | rdmatool --deadline 60 -b - >replies
		grep -c "netns exclusive" modes'
	assert_status 0
	assert_output 10
}

@test "system set netns exclusive sends no request while a namespace exists that could die" {
	start_job holder sh -c 'ip netns add held; exec 3</run/netns/held; ip netns delete held; echo ready; exec sleep 600'
	await_job holder ready
	# The tool prints each request for a change. One without attributes only tests for privilege.
	run --separate-stderr guest sent --deadline 1 system set netns exclusive
	assert_status 1
	assert_stderr 'held by a descriptor, or still being removed'
	assert_matches "$output" '^[0-9a-f]{4}$'
	run --separate-stderr guest -u nobody rdmatool --deadline 0 system set netns exclusive
	assert_status 1
	assert_stderr CAP_NET_ADMIN
	stop_job holder
	guest rdmatool --deadline 60 system set netns exclusive
	assert_contains "$(guest rdma system)" 'netns exclusive'
}

@test "system set netns exclusive refuses if sysfs cannot show the namespaces" {
	run_script 'unshare -m sh -c "mount -t tmpfs none /sys/class; rdmatool system set netns exclusive"'
	assert_status 1
	assert_stderr 'cannot verify that no network namespace is being removed: cannot open /sys/class/infiniband/rxe0/..'
}

@test "capture FILE replaces this host's capture, and not a log or another host's capture" {
	run_script 'echo "step 1" >log; rdmatool capture log || cat log'
	assert_output 'step 1'
	assert_stderr 'cannot replace log: it is not a capture; --force replaces it'
	run_script 'rdmatool capture --force log; rdmatool capture log; cp log before'
	assert_status 0
	run_script 'unshare -u sh -c "echo gpu2 >/proc/sys/kernel/hostname; ! rdmatool capture --force log"; cmp log before'
	assert_status 0
	assert_stderr 'with a trailing slash, as in log/'
}

@test "a file that the user cannot read is not replaced" {
	run_script 'chmod 777 .; rdmatool capture caps; rdmatool metrics --output prom; chmod 600 prom'
	run --separate-stderr guest -u nobody rdmatool capture /tmp/harm/caps
	assert_status 1
	assert_stderr 'caps: it cannot be read (Permission denied)'
	run --separate-stderr guest -u nobody rdmatool metrics --output /tmp/harm/prom
	assert_status 1
	assert_stderr 'prom: it cannot be read (Permission denied)'
}

# start_nccl_job FILE COMMAND...: a process that COMMAND starts in /tmp/harm, with that NCCL_CONF_FILE.
start_nccl_job() {
	job=job$((++job_count))
	start_job "$job" env -C /tmp/harm NCCL_CONF_FILE="$1" "${@:2}" sh -c 'echo ready; exec sleep 600'
	await_job "$job" ready
}

# assert_nccl_evidence TEXT FILE COMMAND...
assert_nccl_evidence() {
	start_nccl_job "${@:2}"
	run --separate-stderr guest rdmatool -j doctor pid "$(job_pid "$job")" check nccl-hca
	assert_contains "$(jq -r '.[].evidence' <<<"$output")" "$1"
	stop_job "$job"
}

USER_5000=(setpriv --reuid 5000 --regid 5000 --clear-groups)

make_nccl_files() {
	run_script 'mkdir -m 700 private
		for file in root user group public private/public; do echo NCCL_IB_HCA=in_${file##*/} >$file; done
		chmod 600 root user; chown 5000:5000 user; chmod 640 group; chgrp 77 group; ln -s root link'
	assert_status 0
}

@test "root reads a job's NCCL_CONF_FILE only if the job's user, groups and capabilities allow it" {
	make_nccl_files
	assert_nccl_evidence '=in_user' /tmp/harm/user "${USER_5000[@]}"
	assert_nccl_evidence '=in_public' ../harm/public "${USER_5000[@]}"
	assert_nccl_evidence '=in_group' group setpriv --reuid 5000 --regid 5000 --groups 76,77
	assert_nccl_evidence '=in_user' user env
	local file
	for file in /tmp/harm/root link group private/public private/missing; do
		assert_nccl_evidence "$file: Permission denied" "$file" "${USER_5000[@]}"
	done
	assert_nccl_evidence 'user: Permission denied' user setpriv --bounding-set -all
	assert_nccl_evidence 'more than one user or group ID' root setpriv --ruid 5000 sh -pc 'echo ready; exec sleep 600'
}

# bats test_tags=all-kernels
@test "a job's capabilities count only in its user namespace, and its paths only under its root" {
	make_nccl_files
	run_script 'chmod 0 user'
	assert_nccl_evidence '=in_user' user "${USER_5000[@]}" unshare -r
	assert_nccl_evidence 'root: Permission denied' root "${USER_5000[@]}" unshare -r
	run_script 'mkdir mounted; echo NCCL_IB_HCA=outside >mounted/file; ln -s /tmp/harm/mounted/file absolute'
	local file container=(unshare -m sh -c 'mount -t tmpfs none mounted; echo NCCL_IB_HCA=inside >mounted/file; exec "$@"' -)
	for file in /tmp/harm/absolute absolute; do
		assert_nccl_evidence '=inside' "$file" "${container[@]}"
	done
	assert_nccl_evidence 'symbolic links' /proc/1/root/tmp/harm/mounted/file "${container[@]}"
}

@test "a capture has nothing of a file that the job's user cannot read" {
	make_nccl_files
	start_job app env NCCL_CONF_FILE=/tmp/harm/root "${USER_5000[@]}" workload qp
	await_job app ready
	run --separate-stderr guest rdmatool capture -
	assert_contains "$output" 'unread /tmp/harm/root: Permission denied'
	refute_contains "$output" in_root
}

@test "a capture has only the device nodes of the directory that a job shows as /dev/infiniband" {
	run_script 'mkdir -m 700 /tmp/private; cp -a /dev/infiniband/* /tmp/private; touch /tmp/private/secret-name'
	start_job app unshare -m sh -c 'mount --bind /tmp/private /dev/infiniband && NCCL_IB_HCA=rxe0 exec workload qp'
	await_job app ready
	run --separate-stderr guest rdmatool capture -
	assert_matches "$output" "/proc/$(job_pid app)/root/dev/infiniband\",\"text\":\"[a-z_0-9/]*uverbs"
	refute_contains "$output" secret-name
}

# run_with_directory ARGUMENT...: runs rdmatool with the mock directory server before /etc/passwd.
run_with_directory() {
	guest rm -f /tmp/nss.log
	run --separate-stderr guest unshare -m sh -c 'mount --bind "$0/nsswitch.conf" /etc/nsswitch.conf
		LD_LIBRARY_PATH=$0 exec timeout 100 rdmatool "$@"' "$BATS_TEST_TMPDIR" "$@"
}

@test "a directory server that does not respond costs one timeout, is named, and hides no local user" {
	cc -D_GNU_SOURCE -shared -fPIC -o "$BATS_TEST_TMPDIR/libnss_slow.so.2" "$BATS_TEST_DIRNAME/nss_slow.c"
	echo 'passwd: slow files' >"$BATS_TEST_TMPDIR/nsswitch.conf"
	run_script 'mkdir /tmp/remote; echo NCCL_IB_TC=106 >/tmp/remote/.nccl.conf'
	local uid
	for uid in 5001 5002 0; do
		start_job "app$uid" env HOME=/tmp/remote NCCL_IB_HCA=rxe0 setpriv --reuid $uid --regid $uid --clear-groups workload qp
		await_job "app$uid" ready
	done
	run_with_directory -j ps --sort user
	assert_status 0
	assert_json '[.[].user | values] | join(" ")' 'remote5001 remote5002 root'
	run_with_directory capture -
	assert_contains "$output" 'file /tmp/remote/.nccl.conf\nNCCL_IB_TC 106'

	guest touch /tmp/nss.down
	run_with_directory --deadline 3 -j ps --sort user
	assert_status 3
	assert_json '[.[].user | values] | join(" ")' '5001 5002 root'
	assert_equal "$stderr" 'rdmatool: the user database timed out after 3 seconds'
	assert_equal "$(guest grep -c . /tmp/nss.log)" 1
	run_with_directory --deadline 3 -j doctor pid "$(job_pid app5001)" check nccl-hca,nccl-tc
	assert_contains "$output" 'NCCL_IB_HCA=rxe0 selects 1 active port'
	refute_contains "$output" 'may be set in'
	run_with_directory --deadline 3 capture "$BATS_TEST_TMPDIR/capture"
	assert_status 3
	assert_equal "$(guest grep -c . /tmp/nss.log)" 1
	run --separate-stderr rdmatool --from "$BATS_TEST_TMPDIR/capture" -j ps --sort user
	assert_json '[.[].user | values] | join(" ")' '5001 5002 root'
	assert_stderr 'the user database timed out'
}
