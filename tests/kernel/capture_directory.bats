#!/usr/bin/env bats
# capture DIRECTORY/ as many hosts run it at once, and the recipes in docs/.
load helpers

setup() { reset_guest; }

@test "each host's capture is named after it, whatever its name, and lists under that name" {
	# shellcheck disable=SC2016
	run guest sh -c 'cd "$(mktemp -d)"
		for name in gpu1 gpu2.example ../up; do
			unshare -u sh -c "echo $name >/proc/sys/kernel/hostname; rdmatool capture caps/" &
		done
		wait
		LC_ALL=C ls -A caps
		rdmatool --from caps system --fields host | cut -d " " -f 1,2
		sed -n 2p caps/gpu1.capture'
	assert_status 0
	assert_output '%2E.%2Fup.capture
gpu1.capture
gpu2.example.capture
host ../up
host gpu1
host gpu2.example
{"fact":"file /proc/sys/kernel/hostname","text":"gpu1\n"}'
}

# run_documented_example PATTERN: runs the example in docs/ that has it, for two hosts that are both the
# guest. pdsh is real, and starts local commands. srun and kubectl are mocks that do the same,
# as root, so sudo is left out.
run_documented_example() {
	cd "$BATS_TEST_TMPDIR" || return
	rm -rf caps
	cat >on <<-'E'
		#!/bin/sh
		exec guest unshare -u /boot/sh -c 'hostname "$1"; cd "$2"; shift 2; exec "$@"' - "$1" "$PWD" \
			$(shift; echo "$@" | sed 's/^sudo -n //') </dev/null
	E
	chmod +x on
	run --separate-stderr bash -ec '
		pdsh() { command pdsh -R exec -w "gpu[001-002]" ./on %h "${@:3}"; }
		squeue() { echo "gpu[001-002]"; }
		srun() {
			for host in gpu001 gpu002; do
				if [ "$6" = --output ]; then ./on $host "${@:8}" >"${7/\%N/$host}"; else ./on $host "${@:3}"; fi
			done
		}
		kubectl() { if [ "$3" = get ]; then printf "pod/%s\n" gpu00{1,2}; else ./on "${4#pod/}" "${@:6}"; fi; }
		eval "$1"' - "$(awk -v RS= -v pattern="$1" '/^    / && $0 ~ pattern' "$ROOT/docs/clusters.md")"
	assert_status 0
	run --separate-stderr rdmatool --from caps res show qp type RC --count-by host --format csv --no-header
	assert_status 0
	assert_output $'gpu001,300\ngpu002,300'
}

@test "the recipes gather whole captures, even of tables that make the longest lines" {
	start_workload app qp count=300
	run_documented_example 'srun --ntasks'
	run_documented_example '--output caps'
	run_documented_example dshbak
	run_documented_example 'for pod in'
}
