#!/usr/bin/env bats
# The portable programs, in the guest and in a root that holds nothing else but glibc.
# shellcheck disable=SC2154 # bats' run sets stderr

load helpers
load exporter
load ../portable

BIN='/a directory/bin'

# Not in the shared directories, since an operator copies the file to the host.
setup_file() {
	reset_guest
	guest mkdir -p "$JAIL/a directory" "$JAIL"/{proc,sys,dev,tmp}
	guest tar -xzf - --strip-components=1 -C "$JAIL/a directory" <"$BUILD/rdmatool-$VERSION-portable-x86_64.tar.gz"
	guest cp --parents /lib64/ld-linux-x86-64.so.2 \
		/usr/lib/x86_64-linux-gnu/{libc.so.6,libm.so.6,libdl.so.2,libpthread.so.0} "$JAIL"
	guest ln -s "$BIN/rdmatool" "$JAIL"/link
	start_workload app -u nobody distinct gid=2
}

teardown_file() {
	guest rm -rf "$JAIL"
}

@test "the portable programs need only glibc 2.28, and export no function" {
	assert_portable_elf "$BUILD/portable/bin/rdmatool"
	assert_portable_elf "$BUILD/portable/bin/rdmatool-exporter"
}

@test "a call that glibc 2.28 lacks fails the link, which names it" {
	local compiler
	compiler=$(sed -n 's/^CC = //p' "$BUILD/config.mk")
	cd "$BATS_TEST_TMPDIR"
	echo 'int gettid(void); int main(void) { return gettid(); }' | $compiler -fPIE -c -x c -o main.o -
	run --separate-stderr env CC="$compiler" "$ROOT/packaging/portable/link" licenses program main.o \
		"$BUILD/obj/packaging/portable/glibc.o"
	assert_status 1
	assert_stderr 'needs symbols that glibc 2.28 lacks: gettid@GLIBC_2.30'
	[[ ! -e program ]]
}

@test "with only glibc and no /proc it reads a capture, also through a link, in UTF-16 and compressed" {
	local capture=$ROOT/tests/data/demo.capture expected filter
	expected=$(rdmatool --from "$capture" ps)
	assert_equal "$(guest chroot "$JAIL" "$BIN/rdmatool" --from - ps <"$capture")" "$expected"
	for filter in 'iconv -t UTF-16' gzip bzip2 xz zstd; do
		assert_equal "$($filter <"$capture" | guest chroot "$JAIL" /link --from - ps)" "$expected"
	done
}

@test "the portable program lists and queries what the ordinary program does" {
	local words
	for words in link gid 'res show qp' 'res query qp'; do
		# shellcheck disable=SC2086 # a list of words
		assert_same_output guest "${IN_JAIL[@]}" /link -j $words -- guest rdmatool -j $words
	done
	assert_contains "$(guest "${IN_JAIL[@]}" /link res query qp)" "pid $(job_pid app) "
}

@test "the portable program needs none of the system calls that came after RHEL 8's kernel" {
	local calls=clone3,close_range,faccessat2,openat2,epoll_pwait2,rseq
	run --separate-stderr guest strace -f -o /dev/null -e trace=$calls -e inject=$calls:error=ENOSYS \
		"$JAIL$BIN/rdmatool" -j res show qp
	assert_status 0
	assert_equal "$stderr" ''
	assert_output "$(guest rdmatool -j res show qp)"
}

@test "the portable program resolves users and hosts with the host's name services" {
	guest mkdir -p "$JAIL"/etc
	guest_write "$JAIL"/etc/hosts '192.0.2.9 peer'
	guest_write "$JAIL"/etc/passwd 'remote:x:65534:1::/:/bin/sh'
	run --separate-stderr guest "${IN_JAIL[@]}" /link -j gid pick to peer
	assert_status 0
	assert_contains "$output" 192.0.2.1
	run --separate-stderr guest "${IN_JAIL[@]}" /link -j ps --fields user pid "$(job_pid app)"
	assert_json '.[0].user' remote
	guest rm -r "$JAIL"/etc
}

@test "top draws where no terminal is described" {
	start_job top env TERM=xterm-256color script -qfec "$(printf '%q ' "${IN_JAIL[@]}" /link top)" /dev/null
	await_job top rxe0
	stop_job top
}

@test "the portable exporter serves metrics" {
	start_job exporter "${IN_JAIL[@]}" "$BIN/rdmatool-exporter" --listen 127.0.0.1:9879
	await_job exporter serving
	scrape_metrics
	assert_contains "$output" 'rdma_resources{'
	stop_job exporter TERM
	assert_equal "$(job_status exporter)" 0
}

@test "the licence of each linked library is included" {
	run guest ls "$JAIL/a directory/licenses"
	assert_equal "$(LC_ALL=C sort <<<"$output" | xargs)" "GPL-3 LGPL-2.1 LGPL-3 SOURCES libarchive libbz2 libc6 \
libibumad libjson-c liblzma libmicrohttpd libmnl libncurses libnl-3 libnl-route-3 libzstd nettle zlib1g"
}

@test "the portable program checks verbs and probes with the host's libibverbs, and reports if there is none" {
	assert_verbs_work guest "$JAIL$BIN/rdmatool"
	run --separate-stderr guest "${IN_JAIL[@]}" /link -j doctor check verbs
	assert_status 4
	assert_json 'map(.evidence | split(":")[0]) | unique' '["no-library"]'
}
