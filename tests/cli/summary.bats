#!/usr/bin/env bats
# Results that depend on the kernel's replies: summaries with maximums, as Linux 7.3 sends them,
# and what Linux 5.10 omits. The captures are built.

load helpers

# build_capture <STATEMENTS: a host with one device and without a table of contexts.
build_capture() {
	CAPTURE=$BATS_TEST_TMPDIR/built.capture
	{ echo "base $ROOT/tests/data/hosts/before-5.14.capture" && cat; } | mkcapture >"$CAPTURE"
}

run_rdmatool() {
	run --separate-stderr rdmatool --from "$CAPTURE" "$@"
}

# print_summary KIND=COUNT[/MAXIMUM]...
print_summary() {
	local entry value entries=
	for entry; do
		value=${entry#*=}
		entries+=" RES_SUMMARY_ENTRY{ RES_SUMMARY_ENTRY_NAME=${entry%%=*}"
		entries+=" RES_SUMMARY_ENTRY_CURR=${value%/*}"
		[[ $value != */* ]] || entries+=" RES_SUMMARY_ENTRY_MAX=${value#*/}"
		entries+=' }'
	done
	printf 'fact nldev 9 1=0%s\nmsg RES_SUMMARY{%s }\n' '' "$entries" ' 97=1' "$entries"
}

# build_without_verbs KIND=COUNT[/MAXIMUM]...
build_without_verbs() {
	build_capture <<-END
		$(print_summary "$@")
		fact verbs 0
		text state not-built\\nwhy built without libibverbs
	END
}

# "dmah" stands for a kind that a later kernel adds.
KINDS=(pd=1/64 cq=2/128 qp=9/1048560 cm_id=0 mr=3/256 ctx=1 srq=0 dmah=4/8 comp_cntr=0)

@test "a summary has the kernel's kinds and maximums, in the kernel's order" {
	build_without_verbs "${KINDS[@]}"
	run_rdmatool res
	assert_output '0: mlx5_0: pd 1/64 cq 2/128 qp 9/1048560 cm_id 0 mr 3/256 ctx 1 srq 0 dmah 4/8 comp_cntr 0 '
	run_rdmatool -j res
	assert_output '[{"ifindex":0,"ifname":"mlx5_0","pd":1,"pd-max":64,"cq":2,"cq-max":128,"qp":9,"qp-max":1048560,"cm_id":0,"mr":3,"mr-max":256,"ctx":1,"srq":0,"dmah":4,"dmah-max":8,"comp_cntr":0}]'
}

@test "the documented columns of a summary retain their positions in CSV" {
	build_without_verbs "${KINDS[@]}"
	run_rdmatool res --format csv
	assert_contains "${lines[0]}" ',pd,cq,qp,cm_id,mr,ctx,srq,pd-max,cq-max,qp-max,mr-max,dmah,dmah-max,comp_cntr'
	assert_contains "${lines[1]}" ',1,2,9,0,3,1,0,64,128,1048560,256,4,8,0'
	build_without_verbs qp=9
	run_rdmatool res --format csv
	assert_matches "${lines[0]}" ',pd,cq,qp,cm_id,mr,ctx,srq$'
}

@test "each kind and maximum is a field" {
	build_without_verbs "${KINDS[@]}"
	run_rdmatool res show mlx5_0 qp 9 dmah-max 8 --fields qp,qp-max,dmah --sort -qp
	assert_output 'qp 9 qp-max 1048560 dmah 4 '
	run_rdmatool -j res show mlx5_0 qp-max 1-100
	assert_output '[]'
	run_rdmatool res --fields qpp
	assert_status 2
	assert_stderr "'qpp' is not a field of res"
	build_without_verbs qp=9
	run_rdmatool -j res --fields qp,qp-max,srq,comp_cntr
	assert_status 0
	assert_output '[{"qp":9}]'
}

@test "a redacted capture preserves the maximums" {
	build_without_verbs "${KINDS[@]}"
	rdmatool --from "$CAPTURE" capture --redact "$BATS_TEST_TMPDIR/redacted" || (($? == 3))
	CAPTURE=$BATS_TEST_TMPDIR/redacted
	run_rdmatool -j res
	assert_json '.[0] | [."qp-max", ."dmah-max", .comp_cntr]' '[1048560,8,0]'
}

@test "dev limits needs libibverbs only for the MTU if the kernel reports maximums" {
	build_without_verbs "${KINDS[@]}"
	run_rdmatool -j dev limits --fields qp,max-qp,max-srq,max-comp_cntr
	assert_status 0
	assert_output '[{"qp":9,"max-qp":1048560,"max-srq":0,"max-comp_cntr":0}]'
	run_rdmatool dev limits
	assert_status 3
	assert_stderr 'mlx5_0: no active MTU: built without libibverbs'
}

@test "doctor checks every maximum that the kernel reports, without libibverbs" {
	build_without_verbs "${KINDS[@]}"
	run_rdmatool -j doctor check device-limits
	assert_json 'map(.severity)' '["ok"]'
	build_without_verbs qp=9/10 srq=0 dmah=8/8
	run_rdmatool -j doctor check device-limits
	assert_status 4
	assert_json '.[] | "\(.severity) \(.evidence); \(.fix)"' 'warning qp: 9 of 10 are in use; rdmatool ps dev mlx5_0 --sort -qp
fault dmah: 8 of 8 are in use; rdmatool ps dev mlx5_0'
	build_without_verbs qp=9
	run_rdmatool -j doctor check device-limits
	assert_json 'map(.severity)' '["skipped"]'
}

# build_gsi_qp STATE PORT_COUNT
build_gsi_qp() {
	build_capture <<-END
		fact devices
		msg DEV_INDEX=0 DEV_NAME=mlx5_0 PORT_INDEX=$2 DEV_NODE_TYPE=1 DEV_PROTOCOL=roce
		fact table qp 0
		rows RES_QP 1 RES_LQPN=1 RES_TYPE=1 RES_STATE=$1 RES_KERN_NAME=ib_core
	END
}

@test "a GSI QP without a port is that of the device's only port" {
	build_gsi_qp 3 1
	run_rdmatool -j doctor mlx5_0/1 check gsi-qp
	assert_json 'map([.severity, .about])' '[["ok","mlx5_0/1"]]'
	build_gsi_qp 6 1
	run_rdmatool -j doctor check gsi-qp
	assert_status 4
}

@test "a GSI QP without a port clears no port of several" {
	build_gsi_qp 3 2
	run_rdmatool -j doctor mlx5_0/1 check gsi-qp
	assert_json 'map(.severity)' '["skipped"]'
	assert_contains "$output" 'the kernel does not report its port'
	build_gsi_qp 6 2
	run_rdmatool -j doctor mlx5_0/1 check gsi-qp
	assert_json 'map(.severity)' '["warning"]'
}

@test "statistic mode names the kernel if the port has counters, and else the driver" {
	build_capture <<<$'fact nldev 24 1=0 3=1\nerror 22\nfact nldev 17 1=0 3=1\nmsg STAT_HWCOUNTERS{ }'
	run_rdmatool statistic mode link mlx5_0/1
	assert_status 1
	assert_stderr 'this kernel has no optional counters'
	build_capture <<<$'fact nldev 24 1=0 3=1\nerror 22\nfact nldev 17 1=0 3=1\nerror 22'
	run_rdmatool statistic mode link mlx5_0/1
	assert_stderr 'the driver has no optional counters'
}

# assert_context_count DEVICE_TOTAL DESCRIPTOR_COUNT EXPECTED: PDs and CQs name two contexts.
assert_context_count() {
	local descriptor holders=
	for descriptor in $(seq "$2"); do holders+="open 100 $descriptor 0 59328\\n"; done
	build_capture <<-END
		$(print_summary "ctx=$1")
		fact uverbs-holders
		text $holders
		fact table pd 0
		rows RES_PD 2 RES_PDN=3+ RES_CTXN=0 RES_PID=100
		fact table cq 0
		rows RES_CQ 2 RES_CQN=0+ RES_CTXN=0+ RES_PID=100
	END
	run_rdmatool -j ps
	assert_status 0
	assert_json 'map(.ctx)' "[$3]"
}

@test "ps derives the count of contexts where it is unambiguous" {
	assert_context_count 2 3 2
	assert_context_count 5 2 2
	assert_context_count 3 3 3
	assert_context_count 5 3 null
}

@test "device capability 37 has its name" {
	build_capture <<<$'fact devices\nmsg DEV_INDEX=0 DEV_NAME=rxe0 PORT_INDEX=1 CAP_FLAGS=0x2000000000'
	run_rdmatool -jd dev
	assert_json '.[0].caps' '["ALLOW_USER_UNREG"]'
}

# build_cgroup DEVICE_KEY LIMIT USED PEAK REFUSALS: the limit is on the parent of the process's cgroup.
build_cgroup() {
	local job=/sys/fs/cgroup/job
	build_capture <<-END
		fact file /proc/100/cgroup
		text 0::/job/step\\n
		fact folder $job/step
		fact file $job/step/rdma.events
		text $1 hca_handle.max=0 hca_handle.alloc_fail=1 hca_object.max=0 hca_object.alloc_fail=$5\\n
		fact file $job/step/rdma.max
		text $1 hca_handle=max hca_object=max \\n
		fact file $job/step/rdma.current
		text $1 hca_handle=0 hca_object=$3 \\n
		fact file $job/rdma.max
		text $1 hca_handle=max hca_object=$2 \\n
		fact file $job/rdma.current
		text $1 hca_handle=0 hca_object=$3 \\n
		fact file $job/rdma.peak
		text $1 hca_handle=1 hca_object=$4 \\n
		fact file $job/rdma.events.local
		text $1 hca_handle.max=0 hca_handle.alloc_fail=0 hca_object.max=$5 hca_object.alloc_fail=0\\n
	END
}

# assert_cgroup_finding SEVERITY EVIDENCE
assert_cgroup_finding() {
	run_rdmatool -j doctor pid 100 check cgroup
	assert_json 'map(.severity) | join(",")' "$1"
	assert_contains "$output" "$2"
}

@test "a cgroup's refusals are a warning until its limit is above the peak" {
	build_cgroup mlx5_0 10 0 10 3
	assert_cgroup_finding warning 'has refused 3 of the requests for hca_object on mlx5_0'
	assert_json '.[0].fix' "echo 'mlx5_0 hca_object=20' >/sys/fs/cgroup/job/rdma.max"
	build_cgroup mlx5_0 20 0 10 3
	assert_cgroup_finding ok 'its limit has since been raised to 20'
	build_cgroup mlx5_0 10 0 10 0
	assert_cgroup_finding ok 'no rdma cgroup is near a limit'
	build_cgroup mlx5_0 10 10 10 3
	assert_cgroup_finding fault 'EAGAIN; it has refused 3 of the requests'
	build_cgroup mlx5_0 0 0 0 3
	assert_cgroup_finding ok 'by a limit of 0 hca_object; it has refused 3'
}

@test "dev limits counts the failures in the caller's cgroup, by the device's index" {
	local key expected
	while IFS=: read -r key expected; do
		build_cgroup "$key" 10 0 10 3
		run_rdmatool -j dev limits --fields cgroup-failures
		assert_status 0
		assert_json '.[0]."cgroup-failures"' "$expected"
	done <<<$'mlx5_0:4\nmlx5_0 index=0:4\nmlx5_0 index=7:null'
}

@test "a redacted capture preserves a cgroup's refusals" {
	build_cgroup 'mlx5_0 index=0' 10 0 10 3
	rdmatool --from "$CAPTURE" capture --redact "$BATS_TEST_TMPDIR/redacted" || (($? == 3))
	CAPTURE=$BATS_TEST_TMPDIR/redacted
	assert_cgroup_finding warning 'has refused 3 of the requests'
	run_rdmatool -j dev limits --fields cgroup-failures
	assert_json '.[0]."cgroup-failures"' 4
}
