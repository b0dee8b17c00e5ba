# Loaded by every test on the real kernel: load helpers. See docs/development/testing.md.

: "${VM:?run this by make check-kernel}"
# shellcheck source=../cli/helpers.bash
source "${BASH_SOURCE[0]%/*}/../cli/helpers.bash"

# bats makes its directories private, but the guest's nobody has to use them too.
if [[ ${BATS_RUN_TMPDIR-} ]]; then
	chmod 777 "$BATS_RUN_TMPDIR" ${BATS_FILE_TMPDIR:+"$BATS_FILE_TMPDIR"} ${BATS_TEST_TMPDIR:+"$BATS_TEST_TMPDIR"}
fi

# The guest has one CPU. Beside a busy program, each of a capture's thousands of reads would wait for a time slice.
# shellcheck disable=SC2034 # for the tests
REAL_TIME=(chrt --fifo 1)

JOB_FILES=$SHARED/jobs
[[ -d $JOB_FILES ]] || mkdir "$JOB_FILES"

# version_at_least VERSION MINIMUM
version_at_least() {
	printf '%s\n' "$2" "$1" | sort -C -V
}

# kernel_at_least SERIES: the latest kernel changes with Debian, so never compare $KERNEL for equality.
kernel_at_least() {
	version_at_least "$KERNEL" "$1"
}

# require_kernel SERIES FEATURE: skips the test on an earlier kernel, which lacks FEATURE.
require_kernel() {
	kernel_at_least "$1" || skip "Linux $KERNEL has no $2"
}

# get_rdma_version rdma|rdma-latest: prints the version of iproute2, such as 6.1.0.
get_rdma_version() {
	guest "$1" -V </dev/null | sed 's/.*iproute2-//'
}

# On later kernels rxe can be disassociated from its users, and so be removed or moved to another namespace.
rxe_can_disassociate() {
	kernel_at_least 7.3
}

reset_guest() {
	guest reset-guest </dev/null
	rm -f "$JOB_FILES"/*
}

# set_exclusive_mode [PROGRAM]: once the namespaces that the test has deleted are gone.
set_exclusive_mode() {
	guest await-namespaces </dev/null
	wait_until guest "${1:-rdma}" system set netns exclusive </dev/null
}

# guest_write FILE TEXT
guest_write() {
	guest /boot/sh -c 'echo "$2" >"$1"' - "$@" </dev/null
}

# start_job NAME [-u USER] COMMAND...
start_job() {
	guest -b "$JOB_FILES/$1" "${@:2}" </dev/null >"$JOB_FILES/$1.pid"
}

job_pid() { cat "$JOB_FILES/$1.pid"; }
job_output() { cat "$JOB_FILES/$1.out"; }
job_errors() { cat "$JOB_FILES/$1.err"; }
job_ended() { [[ -s $JOB_FILES/$1.status ]]; }

job_printed() {
	grep -aqE -- "$2" "$JOB_FILES/$1".{out,err}
}

job_printed_or_ended() {
	job_ended "$1" || job_printed "$@"
}

# await_job NAME REGEX: waits for a line of its stdout or stderr.
await_job() {
	wait_until job_printed_or_ended "$@" && job_printed "$@" && return
	fail "job $1 never printed: $2" "$(tail -n 20 "$JOB_FILES/$1".{out,err,status})"
}

# job_status NAME: waits for its end, and prints its exit status.
job_status() {
	wait_until job_ended "$1" && cat "$JOB_FILES/$1.status"
}

# stop_job NAME [SIGNAL]: signals its process group, and waits for its end.
stop_job() {
	job_ended "$1" || guest /boot/kill "-${2:-KILL}" "-$(job_pid "$1")" </dev/null || true
	wait_until job_ended "$1"
}

# start_workload NAME [-u USER] JOB [KEY=VALUE]...: returns once the objects exist.
start_workload() {
	local name=$1 user=root
	shift
	[[ $1 != -u ]] || { user=$2 && shift 2; }
	start_job "$name" -u "$user" workload "$@"
	WAIT_TIMEOUT=${WAIT_TIMEOUT:-180} await_job "$name" '^ready$'
}

# workload_ids NAME KIND: one to a line, in the order they were made.
workload_ids() {
	awk -v kind="$2" '$1 == kind { print $2 }' "$JOB_FILES/$1.out"
}

# has_cm_ids STATE PORT COUNT
has_cm_ids() {
	(($(guest rdma resource show cm_id </dev/null | grep -cE "state $1 .*:$2( |$)") >= $3))
}

# start_rping NAME ADDRESS [PORT]: the jobs NAME-server and NAME-client, connected and busy.
start_rping() {
	local port=${3:-7174}
	start_job "$1-server" rping -s -a "$2" -p "$port"
	wait_until has_cm_ids LISTEN "$port" 1
	start_job "$1-client" rping -c -a "$2" -p "$port"
	wait_until has_cm_ids CONNECT "$port" 2 || fail "$(job_errors "$1-client")"
}

# pause_rping NAME: stops the traffic but not the connection, so that listings are stable.
pause_rping() {
	guest /boot/kill -STOP "$(job_pid "$1-client")" "$(job_pid "$1-server")" </dev/null
}

stop_rping() {
	stop_job "$1-client"
	stop_job "$1-server"
}

# load_driver mlx5-ib|mlx5-roce|efa|siw|pvrdma|cable|wire [PARAMETER=VALUE]...: instead of rxe0 and rxe1.
load_driver() {
	local modules
	if [[ $1 != wire && ! -d $SHARED/.drivers ]]; then
		modules=$("$ROOT/tests/kernel/prepare-drivers" "$KERNEL_NAME") || return
		cp -r "$modules" "$SHARED/.drivers"
	fi
	guest load-driver "$@" </dev/null
}

# set_firmware PARAMETER VALUE: of the fake mlx5.
set_firmware() {
	guest_write "/sys/module/fakemlx5/parameters/$1" "$2"
}

# firmware_commands COMMAND...: prints how many commands the fake mlx5 served while COMMAND ran in
# the guest. COMMAND's output is dropped; its errors and status are preserved.
firmware_commands() {
	guest /boot/sh -c 'count=/sys/module/fakemlx5/parameters/commands
		echo 0 >$count || exit
		/usr/bin/env "$@" >/dev/null
		status=$?
		/boot/cat $count
		exit $status' - "$@" </dev/null
}

# load_testhca [PARAMETER=VALUE]...: lasts until reset_guest.
load_testhca() {
	guest /boot/sh -c '/boot/insmod "$MODULES/testhca.ko" "$@"' - "$@" </dev/null
}

# Loads the driver with nothing wrong on testib0.
load_healthy_testhca() {
	load_testhca state2=4 pkeys1=ffff,8123 errors=0 saturated=0 "$@"
}

# set_testhca PARAMETER VALUE
set_testhca() {
	guest_write "/sys/module/testhca/parameters/$1" "$2"
}

# set_raw_dump KIND[-ID] <BYTES
set_raw_dump() {
	guest /boot/dd "of=/run/testhca/$1" status=none
}

# device_index NAME
device_index() {
	guest rdma dev show "$1" </dev/null | cut -d : -f 1
}
