#!/usr/bin/env bats
# Several hosts in one command. The captures are the recorded demo host under built names.
load helpers

# build_host_capture FILE NAME [CAPTURE]
build_host_capture() {
	printf 'base %s\nfact file /proc/sys/kernel/hostname\ntext %s\n' \
		"${3:-$ROOT/tests/data/demo.capture}" "$2" | mkcapture >"$1"
}

setup() {
	cd "$BATS_TEST_TMPDIR" || return
	mkdir caps
	build_host_capture caps/a gpu10
	build_host_capture caps/b gpu9
}

run_on_capture() {
	run --separate-stderr rdmatool --from caps "$@"
}

list_host_names() {
	run_on_capture system --fields host --format csv --no-header "$@"
	output=$(tr -d '\r' <<<"$output" | paste -sd ' ')
}

@test "each listing of several hosts is the listings of each, with the host first" {
	local command
	for command in dev link res 'res show qp' 'res tree' stat ps port gid counters doctor; do
		# shellcheck disable=SC2086
		run_on_capture -j $command
		assert_equal "$(jq -c '[.[] | keys_unsorted[0]] | unique' <<<"$output")" '["host"]'
		# shellcheck disable=SC2086
		assert_equal "$(jq -c 'map(select(.host == "gpu10") | del(.host))' <<<"$output")" \
			"$(rdmatool --from caps/a -j $command | jq -c .)"
	done
	run_on_capture link
	assert_matches "$output" '^host gpu9 link '
	run_on_capture gid pick rxe0
	assert_matches "$output" '^host gpu9 .*host gpu10 '
}

@test "one capture shows its host only on request" {
	run rdmatool --from caps/a system --fields host
	assert_output 'host gpu10 '
	assert_equal "$(rdmatool --from caps/a -j system | jq '.[0] | has("host")')" false
}

@test "hosts are in natural order, and a missing or shared name is replaced by the file's" {
	mkdir more
	build_host_capture caps/c twin
	build_host_capture more/c twin
	build_host_capture more/d twin
	mkcapture >more/e <<<"base $ROOT/tests/data/demo.capture file\\s/proc/sys/kernel/hostname"
	list_host_names --from more --from caps/a --from <(build_host_capture /dev/stdout piped)
	assert_status 0
	assert_output 'caps/c d e gpu9 gpu10 more/c piped'
}

@test "a capture of 1.0 mixes with others under its own name" {
	local old=$ROOT/tests/data/v1/host.capture
	list_host_names --from "$old" host '^gpu*'
	assert_status 0
	assert_output "$(rdmatool --from "$old" -j system --fields hostname | jq -r '.[0].hostname')"
}

@test "what is not a whole capture is named, and the others are listed" {
	head -n -1 caps/a >caps/.hidden
	build_host_capture /dev/stdout cut | head -n -1 >caps/cut
	gzip <caps/a | head -c 100 >caps/packed
	mkfifo caps/pipe
	mkdir caps/old
	list_host_names
	assert_status 3
	assert_output 'gpu9 gpu10'
	assert_matches "$stderr" 'cut: .*truncated.*warning: caps/old is a subdirectory.*packed: .*truncated.*pipe is not a regular'
	assert_equal "$(wc -l <<<"$stderr")" 4
	list_host_names host gpu9
	assert_status 0
	assert_equal "$output$stderr" gpu9
}

@test "a directory without a capture is a failure" {
	rm caps/*
	run_on_capture dev
	assert_status 1
	assert_matches "$stderr" 'caps is empty'
}

@test "a named device need exist on only one host" {
	build_host_capture caps/c big "$ROOT/tests/data/hosts/h100-roce-healthy.capture"
	run_on_capture -j link show mlx5_0/1
	assert_status 0
	assert_equal "$(jq -c 'map(.host)' <<<"$output")" '["big"]'
	run_on_capture link show mlx5_0/7
	assert_status 1
	assert_matches "$stderr" "no host has the port 'mlx5_0/7'"
}

@test "rows are sorted, limited and counted across hosts" {
	list_host_names --sort -host --limit 1
	assert_output gpu10
	run_on_capture -j system --count-by netns
	assert_equal "$(jq -c 'map(.count)' <<<"$output")" '[2]'
}

@test "doctor's status reports a fault on any host, even past a limit" {
	build_host_capture caps/c last "$ROOT/tests/data/hosts/polling.capture"
	run_on_capture doctor --limit 1
	assert_status 4
}

@test "commands that are about one host refuse several" {
	run_on_capture metrics
	assert_status 2
	assert_matches "$stderr" 'about one host'
	run_on_capture env nccl
	assert_status 2
	run_on_capture diff caps/a
	assert_status 2
	run_on_capture link delete no-such-device
	assert_status 2
	assert_matches "$stderr" 'from'
}

@test "more captures than descriptors can be listed" {
	for i in {1..40}; do cp caps/a "caps/copy$i"; done
	run bash -c 'ulimit -n 20; rdmatool --from caps system'
	assert_status 0
	assert_equal "${#lines[@]}" 42
}

@test "in a directory a capture replaces only one of the same machine" {
	local number jobs=()
	# emit_machine NUMBER BOOT: a host named localhost, whose GUIDs follow from its number.
	emit_machine() {
		{
			bash -c 'source "$ROOT/tests/fleet.bash"; fleet_host "$1" 0' - "$1"
			printf 'fact file /proc/sys/kernel/%s\ntext %s\n' hostname localhost random/boot_id "$2"
		} | mkcapture | rdmatool --from - capture --redact --key key twins/
	}
	list_boot_ids() { rdmatool --from twins -j system --fields boot-id | jq -r '.[]."boot-id"' | sort; }
	echo 'a key that is long enough' >key
	for number in 1 2 3 4; do
		emit_machine "$number" "aaaaaaaa-$number" &
		jobs+=($!)
	done
	wait "${jobs[@]}"
	assert_matches "$(find twins -type f -printf '%f\n' | LC_ALL=C sort | paste -sd ' ')" '^(host-\w+\+[234].capture ){3}host-\w+.capture$'
	list_boot_ids >before
	assert_equal "$(uniq before | wc -l)" 4

	emit_machine 3 bbbbbbbb-3 # After a reboot.
	emit_machine 9 aaaaaaaa-2 # With other GUIDs.
	assert_equal "$(list_boot_ids | wc -l) $(list_boot_ids | comm -12 before - | wc -l)" '4 3'

	echo notes | tee twins/*[0-9a-f][0-9a-f].capture >/dev/null
	run --separate-stderr emit_machine 5 aaaaaaaa-5
	assert_status 0
	assert_stderr '+5.capture'
	assert_equal "$(cat twins/*[0-9a-f][0-9a-f].capture)" notes
}

@test "the library lists several captures" {
	cc ${SANITIZE:+-fsanitize=address,undefined} -I"$ROOT/include" "$ROOT/tests/cli/library.c" \
		"$BUILD/librdmatool.so.0" -o library
	run env LD_LIBRARY_PATH="$BUILD" ./library caps/ system host
	assert_output $'gpu9\ngpu10\n0 []'
}

@test "completion offers the hosts of a directory" {
	run rdmatool __complete -- --from caps link host gpu
	assert_matches "$output" 'gpu9.*gpu10'
}

@test "the exporter refuses a second capture" {
	[[ -x $BUILD/rdmatool-exporter ]] || skip 'the exporter was not built'
	run timeout 60 rdmatool-exporter --listen 127.0.0.1:0 --from caps/a --from caps/b
	assert_status 2
	assert_matches "$output" 'serves one host'
}
