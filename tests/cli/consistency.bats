#!/usr/bin/env bats
# No two commands contradict each other, on any capture or directory of captures in tests/data.
# Each command runs once for each of them, and consistency.jq has the rules.

load helpers
load monitored

# print_output ARGUMENT...: a line with $target and the command's name, and then its JSON or metrics.
# A capture may lack what a command needs, but the command must accept its arguments and not crash.
print_output() {
	local status=0
	echo "@$target@$1"
	rdmatool --from "$target" "$@" 2>/dev/null || status=$?
	if ((status == 2 || status > 4)); then
		echo "rdmatool --from $target $*: status $status" >&2
		return 1
	fi
}

# The subshell drops the DEBUG trap of bats, which is slow.
print_outputs() (
	trap - DEBUG
	local error='Failed status 12: wr_id 0 syndrom 0x0'
	print_output doctor -j --fields +host,link,code
	print_output conn -j --fields host,link,lqpn,state,verdict,path-mtu,cause
	print_output diagnose -j
	print_output port -j --fields host,link,state,spare
	if [[ -d $target ]]; then
		rdmatool --from "$target" system --fields host --format csv --no-header 2>/dev/null |
			sed "s/.*/Dec 25 19:52:23 & job[1]: $error/" >log
		(($(wc -l <log) < 2)) || print_output compare -j fact counter --fields +host-names
	else
		echo "$error" >log
		print_output env nccl -j
		print_output metrics
	fi
	print_output explain log -j --fields host,findings
)

# Cases on which the rules could differ, and that no capture in tests/data has.
build_captures() {
	local mtu host
	mkdir built built/flushes
	for mtu in 1103 1110; do
		sed "s/\\\\nmtu 1500/\\\\nmtu $mtu/" "$ROOT/tests/data/stuck/gpu1.capture" >"built/mtu-$mtu.capture"
	done
	mkcapture <"$ROOT/tests/data/adapter.txt" >adapter
	for host in 0 1 2; do
		{
			printf '%s\n' 'base adapter' 'fact file /proc/sys/kernel/hostname' "text gpu$host"
			emit_driver_counters 0 1 "req_cqe_flush_error=$((host ? 0 : 1000000))" "req_cqe_error=$((host ? 0 : 1005000))"
		} | mkcapture >"built/flushes/gpu$host.capture"
	done
}

setup_file() {
	local target
	cd "$BATS_FILE_TMPDIR" || return
	build_captures
	# The directories built/, tests/data/ and tests/data/hosts/ hold unrelated hosts.
	for target in $(find "$ROOT/tests/data" built -name '*.capture' -print -printf '%h\n' | sort -u); do
		[[ $target == @(built|*/tests/data|*/tests/data/hosts) ]] || print_outputs
	done >outputs.txt
	grep -E '^([@[{]|rdma_port_(state|spare|errors_total)\{)' outputs.txt |
		jq -Rn -L "$BATS_TEST_DIRNAME" 'include "consistency"; parse_outputs' >outputs.json
}

# assert_consistent RULE: the rule compared something, and each comparison holds.
assert_consistent() {
	run jq -c -L "$BATS_TEST_DIRNAME" "include \"consistency\"; [$1] | length > 0, (.[] | select(.holds | not))" \
		"$BATS_FILE_TMPDIR/outputs.json"
	assert_output true
}

@test "doctor reports each stuck, orphaned or failed QP that conn lists" {
	assert_consistent doctor_reports_conn_verdicts
}

@test "conn lists each QP that doctor reports as stuck, orphaned or in error" {
	assert_consistent conn_lists_doctor_findings
}

@test "diagnose finds a cause wherever conn finds a stuck QP, and never calls that working" {
	assert_consistent diagnose_covers_stuck_qps
}

@test "diagnose gives a finding of doctor with the same suspect and sentence" {
	assert_consistent diagnose_quotes_doctor
}

@test "doctor and conn agree on whether a path MTU fits" {
	assert_consistent path_mtus_agree
}

@test "explain gives conn's causes for a host, and no others" {
	assert_consistent explain_gives_conn_causes
}

@test "doctor and port agree on which ports are down or spare" {
	assert_consistent doctor_agrees_with_port
}

@test "metrics and port agree on which ports are down or spare" {
	assert_consistent metrics_agree_with_port
}

@test "env selects no port that is down" {
	assert_consistent env_selects_active_ports
}

@test "doctor and metrics count the same errors" {
	assert_consistent doctor_counts_as_metrics
}

@test "compare and metrics count the same errors" {
	assert_consistent compare_counts_as_metrics
}
