#!/usr/bin/env bats
# The findings that no guest can cause, from the recorded demo host with built facts in it.

load helpers
load ports

setup() {
	cd "$ROOT" || return
	DEMO=tests/data/demo.capture
	RXE0=$(rdmatool --from "$DEMO" -j dev show rxe0 | jq '.[0].ifindex')
	TRAINER=$(rdmatool --from "$DEMO" -j res show qp comm trainer | jq '.[0].pid')
}

# run_doctor ARGUMENT... <STATEMENTS
run_doctor() {
	{ echo "base $DEMO" && cat; } | mkcapture >"$BATS_TEST_TMPDIR/capture"
	run --separate-stderr rdmatool --from "$BATS_TEST_TMPDIR/capture" -j doctor "$@"
}

@test "a kernel without RDMA is the one fault, even if a device is named" {
	run_doctor rxe0 <<<$'fact devices\nerror 93'
	assert_status 4
	assert_json 'map(select(.severity != "skipped"))' '[{"check":"kernel","severity":"fault","about":"host","evidence":"the kernel has no RDMA support loaded","fix":"modprobe ib_core"}]'
	run_doctor ifname rxe0 port 1 <<<$'fact devices\nerror 93'
	assert_status 4
	[[ ! -e /sys/class/infiniband ]] || skip 'this kernel has RDMA'
	run --separate-stderr rdmatool -j doctor check kernel
	assert_status 4
	assert_json '.[0].fix' 'modprobe ib_core'
}

@test "a device is a warning close to its maximum and a fault at it" {
	run_doctor rxe0 check device-limits <<<"fact verbs $RXE0
		text state usable\\nmax qp 12\\nmax cq 1000\\nmax srq 1\\n"
	assert_status 4
	assert_json '.[] | "\(.severity) \(.evidence); \(.fix)"' 'warning qp: 11 of 12 are in use; rdmatool ps dev rxe0 --sort -qp
fault srq: 1 of 1 are in use; rdmatool ps dev rxe0 --sort -srq'
}

@test "QPs in error are grouped by the peer's address, whatever its port" {
	run_doctor rxe0 check qp-errors <<-E
		fact table qp $RXE0
		rows RES_QP 3 PORT_INDEX=1 RES_LQPN=17+ RES_PID=$TRAINER RES_TYPE=2 RES_STATE=6
		fact table cm_id $RXE0
		rows RES_CM_ID 1 PORT_INDEX=1 RES_CM_IDN=0 RES_LQPN=17 RES_PID=$TRAINER RES_STATE=6 RES_DST_ADDR=192.0.2.8:1
		rows RES_CM_ID 1 PORT_INDEX=1 RES_CM_IDN=1 RES_LQPN=18 RES_PID=$TRAINER RES_STATE=6 RES_DST_ADDR=192.0.2.9:1
		rows RES_CM_ID 1 PORT_INDEX=1 RES_CM_IDN=2 RES_LQPN=19 RES_PID=$TRAINER RES_STATE=6 RES_DST_ADDR=192.0.2.8:2
	E
	assert_status 0
	assert_json '.[] | "\(.about): \(.evidence)"' "process $TRAINER (trainer): QP 17 and 1 more on rxe0/1 are in error; the peer is 192.0.2.8
process $TRAINER (trainer): QP 18 on rxe0/1 is in error; the peer is 192.0.2.9"
}

@test "a descriptor of a device whose removal is over is only a warning" {
	run_doctor check removal <<<"fact uverbs-holders
		text deleted $TRAINER 9 7 59335\\n"
	assert_status 0
	assert_json '.[] | "\(.severity) \(.pid) \(.fix)"' "warning $TRAINER # restart the process when its work allows"
}

@test "a check that cannot read what it needs is skipped with the reason, never ok" {
	run_doctor rxe0 check qp-errors <<<"fact table qp $RXE0
		error 5"
	assert_status 3
	assert_json '.[] | "\(.severity): \(.evidence)"' 'skipped: rxe0: cannot list QPs: Input/output error'
}

@test "a check that could read only a part is not reported as ok" {
	run_doctor check qp-errors <<<"fact table qp $RXE0
		error 5"
	assert_status 3
	assert_json '.[] | "\(.severity): \(.evidence)"' 'skipped: rxe0: cannot list QPs: Input/output error'
	run_doctor rxe0 check qp-errors <<<"fact table qp $RXE0
		missing rxe0: QP 5 could not be read"
	assert_status 3
	assert_json 'map(.severity)' '["skipped"]'
}

@test "what cannot be read is not evaluated, nor reported as inapplicable" {
	run_doctor rxe0 check pkey <<<"$(emit_fact "slots $SYS/rxe0/ports/1/pkeys" '0 junk\nsize 1\n')"
	assert_json '.[] | "\(.severity): \(.evidence)"' 'skipped: index 0 cannot be read'
	run_doctor ibp1 check subnet-manager <<<"$(emit_three_adapters && emit_error_fact "file $SYS/ibp1/ports/2/link_layer" 2)"
	assert_json 'map("\(.severity) \(.about)")' '["ok ibp1/1","fault ibp1/2"]'
}

@test "a cgroup that cannot be seen is skipped" {
	run_doctor pid "$TRAINER" check cgroup <<<"$(emit_fact "file /proc/$TRAINER/cgroup" '0::/../job\n')"
	assert_json '.[] | "\(.severity): \(.evidence)"' 'skipped: its cgroup cannot be read: it is outside this cgroup namespace'
}

@test "a pattern that matches no device is a fault" {
	run_doctor 'mlx5_*' severity fault </dev/null
	assert_status 4
	assert_json '.[].evidence' 'this network namespace has 2 devices, but none that the command line selects'
}

@test "leaving out one port leaves its device and the other port in" {
	run_doctor link '^ibp1/2' check port-state,verbs dev ibp1 <<<"$(emit_three_adapters &&
		emit_fact 'verbs 1' 'state usable\n' && printf 'fact nldev 9 1=%s 97=1\nmsg DEV_INDEX=1\n' 1)"
	assert_status 0
	assert_json 'map("\(.check) \(.severity) \(.about)")' '["port-state ok ibp1/1","verbs ok ibp1"]'
}

@test "a name in a fix is one word for the shell" {
	run_doctor rxe0 check port-state <<<"fact nldev 5 1=$RXE0 3=1
		msg PORT_INDEX=1 PORT_STATE=1 PORT_PHYS_STATE=3 NDEV_INDEX=9 NDEV_NAME=a';reboot"
	assert_json '.[0].fix' "ip link set 'a'\\'';reboot' up  # and check the cable"
}

@test "a fix finds a device whose name resembles a filter" {
	run_doctor check qp-errors <<<"fact devices
		msg DEV_INDEX=$RXE0 DEV_NAME=a,b* PORT_INDEX=1"
	eval "run --separate-stderr $(jq -r '.[0].fix | sub("query"; "show")' <<<"$output") -j --from '$BATS_TEST_TMPDIR/capture'"
	assert_json '.[] | "\(.ifname) \(.state)"' 'a,b* ERR'
}

@test "an unknown device, process or check is an error, not a finding" {
	run_doctor rxe9 </dev/null
	assert_status 1
	run_doctor pid 99999 </dev/null
	assert_status 1
	assert_stderr 'process 99999 was not captured'
	run_doctor pid 1-5 </dev/null
	assert_status 2
	run_doctor check memlok </dev/null
	assert_status 2
	assert_stderr "did you mean 'memlock'?"
}
