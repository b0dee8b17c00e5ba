#!/usr/bin/env bats
# Captures that are compressed, or in archives.
load helpers

setup() {
	cd "$BATS_TEST_TMPDIR" || return
	mkdir caps
	for name in gpu1 gpu2 gpu10; do
		printf 'base %s\nfact file /proc/sys/kernel/hostname\ntext %s\n' "$ROOT/tests/data/demo.capture" $name |
			mkcapture >"caps/$name.capture"
	done
	CAPTURE=$ROOT/tests/data/v1/host.capture
}

list_hosts() {
	run --separate-stderr rdmatool "$@" --no-header --format csv system --fields host
	output=${output//$'\n'/ }
	output=${output//$'\r'/}
}

@test "a compressed capture reads as the plain one, from a file and from a pipe" {
	for compressor in gzip xz zstd bzip2; do
		$compressor <"$CAPTURE" >packed
		assert_same_output rdmatool --from "$CAPTURE" -dd res show qp -- rdmatool --from packed -dd res show qp
		assert_same_output rdmatool --from "$CAPTURE" link -- sh -c 'cat packed | rdmatool --from - link'
		assert_prints_nothing rdmatool --no-header --format csv diff "$CAPTURE" packed
	done
}

@test "an archive is a list of hosts, however it and its members are compressed" {
	xz caps/gpu1.capture
	tar -czf caps/inner.tgz -C caps --remove-files gpu2.capture
	echo metadata >caps/._gpu10.capture
	ln caps/gpu10.capture caps/hard-link
	tar -cf plain.tar caps
	tar --zstd -cf packed.tar.zst caps
	list_hosts --from caps
	assert_equal "$status $output" '0 gpu1 gpu2 gpu10'
	rm caps/hard-link
	zip -qr packed.zip caps
	for archive in plain.tar packed.tar.zst packed.zip; do
		list_hosts --from $archive
		assert_equal "$status $output$stderr" '0 gpu1 gpu2 gpu10'
		list_hosts --from - < <(cat $archive)
		assert_equal "$status $output$stderr" '0 gpu1 gpu2 gpu10'
	done
}

@test "members keep their own facts" {
	tar -czf hosts.tgz -C "$ROOT/tests/data/hosts" one-slow-rail.capture -C "$ROOT/tests/data/v1" host.capture
	assert_same_output rdmatool --from hosts.tgz -j port -- \
		rdmatool --from "$ROOT/tests/data/hosts/one-slow-rail.capture" --from "$CAPTURE" -j port
}

@test "a damaged member is named, and the others are listed" {
	gzip <caps/gpu1.capture | head -c 60 >caps/cut.gz
	head -n -1 caps/gpu1.capture >caps/cut.capture
	tar -cf caps.tar --sort=name caps
	list_hosts --from caps.tar
	assert_equal "$status $output" '3 gpu1 gpu2 gpu10'
	assert_stderr 'caps.tar/caps/cut.capture: the capture is truncated'
	assert_stderr 'cannot unpack caps.tar/caps/cut.gz'
}

@test "a truncated archive gives the hosts before the cut, and exit status 3" {
	tar -cf - caps/gpu1.capture -C "${CAPTURE%/*}" host.capture | head -c $(($(wc -c <caps/gpu1.capture) + 4000)) >cut.tar
	list_hosts --from cut.tar
	assert_equal "$status $output" '3 gpu1'
	assert_matches "$stderr" '^rdmatool: cannot unpack cut.tar.*[Tt]runcated'
}

@test "a truncated compressed capture is refused" {
	for compressor in gzip xz zstd; do
		$compressor <"$CAPTURE" | head -c -30 >partial
		run --separate-stderr rdmatool --from partial link
		assert_equal "$status $output" '1 '
		assert_stderr 'cannot unpack partial'
	done
}

@test "gzip data with a wrong CRC is refused, and several members or padding read as one file" {
	gzip <"$CAPTURE" >capture.gz
	tar -czf capture.tgz -C "${CAPTURE%/*}" host.capture
	for file in capture.gz capture.tgz; do
		{ head -c -8 $file && printf 'CRC!' && tail -c 4 $file; } >damaged
		run --separate-stderr rdmatool --from damaged link
		assert_matches "$status" '^[13]$'
		assert_stderr 'cannot unpack damaged: the gzip data is damaged: incorrect data check'
	done
	{ head -n 9 "$CAPTURE" | gzip && tail -n +10 "$CAPTURE" | gzip && head -c 512 /dev/zero; } >members
	assert_same_output rdmatool --from members link -- rdmatool --from "$CAPTURE" link
}

@test "diff accepts an archive of one capture, and refuses one of several or none" {
	echo text >README
	tar -czf one.tgz README -C "${CAPTURE%/*}" host.capture
	assert_prints_nothing rdmatool --no-header --format csv diff one.tgz "$CAPTURE"
	tar -czf several.tgz caps
	run --separate-stderr -1 rdmatool diff several.tgz "$CAPTURE"
	assert_stderr 'several.tgz holds several captures'
	tar -czf none.tgz README
	run --separate-stderr -1 rdmatool diff none.tgz "$CAPTURE"
	assert_stderr 'none.tgz: the archive holds no capture'
}

@test "endless and deeply nested input is refused" {
	run --separate-stderr -1 rdmatool --from - link < <(gzip </dev/zero)
	assert_stderr 'block of NUL bytes'
	run --separate-stderr -1 rdmatool --from - link < <(yes | zstd)
	assert_stderr 'this is not a capture'
	cp caps/gpu1.capture level0
	for level in 1 2 3 4 5; do tar -cf level$level level$((level - 1)); done
	list_hosts --from level4
	assert_equal "$status $output" '0 gpu1'
	list_hosts --from level5
	assert_status 1
	assert_stderr 'nested more than 4 deep'
}

@test "a log gives the same rows from a small file, after NULs, compressed, and in nested directories" {
	local log=$ROOT/tests/data/errors.log path expected
	expected=$(rdmatool -j explain <"$log" | jq length)
	((expected > 0))
	mkdir -p logs/rank0
	xz <"$log" >logs/rank0/stderr
	tar -czf logs.tgz logs
	head -c 2048 /dev/zero | cat - "$log" >truncated-in-place
	for path in "$log" logs logs.tgz truncated-in-place; do
		run --separate-stderr rdmatool -j explain "$path"
		assert_json length "$expected"
	done
	gzip <"$log" | head -c -20 >partial.gz
	run --separate-stderr -3 rdmatool explain "$log" partial.gz
	assert_stderr 'cannot unpack partial.gz'
}

@test "a plain capture does not load libarchive" {
	[[ ! ${EMULATED-} ]] || skip 'the trace would be that of qemu-user'
	gzip <"$CAPTURE" >packed
	LD_DEBUG=libs run -0 rdmatool --from packed link
	assert_contains "$output" libarchive
	LD_DEBUG=libs run -0 rdmatool --from "$CAPTURE" --from caps system
	refute_contains "$output" libarchive
}
