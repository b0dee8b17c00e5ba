#!/usr/bin/env bats
# Which files capture and metrics --output replace, on built captures. tests/kernel/no_harm.bats has live ones.
load helpers

setup_file() {
	cd "$BATS_FILE_TMPDIR" || return
	echo 'a key that is long enough' >key
	local number
	for number in {1..8}; do
		{
			bash -c 'source "$ROOT/tests/fleet.bash"; fleet_host "$1" 0' - "$number"
			printf 'fact file /proc/sys/kernel/%s\ntext %s\n' hostname "gpu$number" random/boot_id "aaaaaaaa-$number"
		} | mkcapture >"gpu$number"
	done
}

setup() {
	mkdir "$BATS_TEST_TMPDIR/output"
	cd "$BATS_TEST_TMPDIR/output" || return
}

# save_capture HOST ARGUMENT...
save_capture() {
	rdmatool --from "$BATS_FILE_TMPDIR/$1" capture --redact --key "$BATS_FILE_TMPDIR/key" "${@:2}"
}

save_metrics() {
	rdmatool --from "$BATS_FILE_TMPDIR/gpu1" metrics --output "$@"
}

# assert_file_unchanged FILE MESSAGE COMMAND...
assert_file_unchanged() {
	cp "$1" ../expected
	run --separate-stderr "${@:3}"
	assert_status 1
	assert_stderr "$2"
	cmp "$1" ../expected
	assert_prints_nothing find . -name '.?*'
}

@test "a log is replaced only with --force, also through a symbolic link or /dev/stdout" {
	ln -s log link
	for command in 'save_capture gpu1' save_metrics; do
		echo 'rdma_connect failed 3 times' >log
		for path in log link; do
			# shellcheck disable=SC2086 # a command and its argument
			assert_file_unchanged log '; --force replaces it' $command "$path"
		done
		assert_file_unchanged log '; --force replaces it' eval "$command /dev/stdout >>log"
		$command link --force
		[[ -L link ]]
		refute_contains "$(<log)" rdma_connect
	done
}

@test "an empty file and a file of the same kind are replaced, and one of the other kind is not" {
	touch capture metrics
	for _ in 1 2; do
		save_capture gpu1 capture
		save_metrics metrics
	done
	assert_file_unchanged metrics 'it is not a capture' save_capture gpu1 metrics
	assert_file_unchanged capture "line 1 is not from 'rdmatool metrics'" save_metrics capture
}

@test "a file with other content after ours is not replaced" {
	save_capture gpu1 capture
	save_metrics metrics
	echo 'apt_upgrades_pending 3' | tee -a capture >>metrics
	assert_file_unchanged capture '--force replaces it' save_capture gpu1 capture
	assert_file_unchanged metrics "line $(wc -l <metrics) is not from" save_metrics metrics
}

@test "not even --force replaces a FIFO, a dangling link or another host's capture" {
	mkfifo fifo
	ln -s missing dangling
	for path in fifo dangling; do
		for command in 'save_capture gpu1' save_metrics; do
			# shellcheck disable=SC2086 # a command and its argument
			run --separate-stderr $command "$path" --force
			assert_status 1
			assert_stderr "cannot replace $path: it is not a regular file"
		done
	done
	cp "$BATS_FILE_TMPDIR/gpu2" caps
	assert_file_unchanged caps "the capture of host 'gpu2'; remove it, or" save_capture gpu1 caps --force
}

@test "a redacted capture that may be another host's is replaced only with --force" {
	save_capture gpu2 caps
	assert_file_unchanged caps 'it is a redacted capture with no matching boot ID or GUID' save_capture gpu1 caps
	save_capture gpu1 caps --force
	save_capture gpu1 - | cmp - caps
}

@test "--force beside --batch does not reach a line, which may have its own" {
	echo 'step 1' >log
	assert_file_unchanged log '--force replaces it' \
		rdmatool --from "$BATS_FILE_TMPDIR/gpu1" --force --batch <(echo 'metrics --output log')
	rdmatool --from "$BATS_FILE_TMPDIR/gpu1" --batch <(echo 'metrics --force --output log')
	assert_contains "$(<log)" rdma_port_state
}

@test "of many hosts that race for a new or an empty file, one wins and the others suggest the slash" {
	local pids
	touch empty
	for path in new empty; do
		pids=()
		for number in {1..8}; do
			{ ! save_capture "gpu$number" "$path" 2>>"../$path.errors" || echo "gpu$number" >>"../$path.winners"; } &
			pids+=($!)
		done
		wait "${pids[@]}"
		assert_equal "$(wc -l <"../$path.winners")" 1
		save_capture "$(<"../$path.winners")" - | cmp - "$path"
		assert_equal "$(grep -c "trailing slash, as in $path/$" "../$path.errors")" 7
	done
	assert_equal "$(ls -A)" $'empty\nnew'
}

@test "a directory without the slash gets the same suggestion" {
	mkdir caps
	run --separate-stderr save_capture gpu1 caps
	assert_status 1
	assert_stderr 'it is a directory; for one file per host, name a directory with a trailing slash, as in caps/'
}
