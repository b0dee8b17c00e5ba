# shellcheck shell=bash
# Sourced by every benchmark. A missed target is reported, and does not fail the run.
set -euo pipefail

ROOT=$(cd "${BASH_SOURCE[0]%/*}/../.." && pwd)
export BUILD=${BUILD:-$ROOT/build}
export RDMATOOL=$BUILD/rdmatool PATH=$BUILD:$BUILD/tests/tools:$PATH
export GUEST_TIMEOUT=900 WAIT_TIMEOUT=900
declare -A seconds kib

# need_guest [KERNEL]: starts this script again beside a guest, with the kernel tests' helpers.
need_guest() {
	[[ ${VM-} ]] || exec "$ROOT/tests/kernel/vm" -k "${1:-6.12}" --host "$0"
	# shellcheck source=../kernel/helpers.bash
	source "$ROOT/tests/kernel/helpers.bash"
}

record_result() {
	seconds[$1]=${2% *}
	kib[$1]=${2#* }
	printf '%-48s %10s s %9s KiB\n' "$1" "${seconds[$1]}" "${kib[$1]}"
}

# measure_command NAME RUNS COMMAND...: sets ${seconds[NAME]} to the median and ${kib[NAME]} to the peak.
measure_command() {
	local result
	result=$(stopwatch "${@:2}")
	record_result "$1" "$result"
}

# The same for a command in the guest, by the guest's clock.
measure_guest() {
	local result
	result=$(guest stopwatch "${@:2}")
	record_result "$1" "$result"
}

# measure_interleaved ROUNDS NAME 'COMMAND'...: times commands in alternation. A shared
# machine's speed swings by half within seconds, and this way all of them see the same swings.
measure_interleaved() {
	local rounds=$1 entries=("${@:2}") results=() round i words
	for ((round = 0; round < rounds; round++)); do
		for ((i = 0; i < ${#entries[@]}; i += 2)); do
			read -ra words <<<"${entries[i + 1]}"
			results[i]+=$(${WHERE-} stopwatch 1 "${words[@]}")$'\n'
		done
	done
	for i in "${!results[@]}"; do
		record_result "${entries[i]}" "$(printf %s "${results[i]}" | sort -n | awk '
			{ time[NR] = $1; if ($2 > peak) peak = $2 } END { print time[int(NR / 2) + 1], peak }')"
	done
}

measure_interleaved_guest() {
	WHERE=guest measure_interleaved "$@"
}

# get_time_ratio NAME OTHER: the time of NAME divided by that of OTHER.
get_time_ratio() {
	awk -v a="${seconds[$1]}" -v b="${seconds[$2]}" 'BEGIN { printf "%.2f\n", a / b }'
}

# check_target TEXT VALUE at-least|at-most LIMIT
check_target() {
	awk -v text="$1" -v value="$2" -v side="$3" -v limit="$4" 'BEGIN {
		if (value == "" || !sub(/^at-/, "", side) || side !~ /^(least|most)$/) exit 2
		met = side == "least" ? value >= limit : value <= limit
		printf "target %s: %s: %s (at %s %s)\n", met ? "met" : "missed", text, value, side, limit
	}'
}
