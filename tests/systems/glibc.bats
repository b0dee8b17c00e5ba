#!/usr/bin/env bats
# The portable programs in the guest, in a root that has RHEL 8's glibc and an rdma-core for it.
# shellcheck disable=SC2154 # bats' run sets stderr

load ../kernel/helpers
load ../kernel/exporter
load ../portable

# libibverbs has the path of its own installation, so the root has it there.
setup_file() {
	local tree
	tree=$("$ROOT/tests/systems/fetch-glibc")
	reset_guest
	guest mkdir -p "$JAIL"/{proc,sys,dev,tmp,etc}
	tar -ch -C "$BUILD/portable" bin -C "$tree/x86_64-conda-linux-gnu/sysroot" lib64/ld-linux-x86-64.so.2 \
		lib64/{libc.so.6,libm.so.6,libdl.so.2,libpthread.so.0,libnss_files.so.2} \
		--transform 's|^lib/|lib64/|' -C "$tree" lib/{libibverbs.so.1,libnl-3.so.200,libnl-route-3.so.200} \
		-C / "${tree#/}"/{etc/libibverbs.d/rxe.driver,lib/libibverbs/librxe-rdmav65.so} | guest tar -xf - -C "$JAIL"
	guest_write "$JAIL"/etc/passwd 'remote:x:65534:1::/:/bin/sh'
	start_workload app -u nobody distinct gid=2
}

@test "on glibc 2.28 the portable program lists, queries, resolves a user, and reads a compressed capture" {
	assert_contains "$(guest chroot "$JAIL" /lib64/libc.so.6)" 'version 2.28.'
	assert_same_output guest "${IN_JAIL[@]}" /bin/rdmatool -j res query qp -- guest rdmatool -j res query qp
	guest "${IN_JAIL[@]}" /bin/rdmatool capture - | xz -1 >"$BATS_TEST_TMPDIR/capture.xz"
	run --separate-stderr guest "${IN_JAIL[@]}" /bin/rdmatool --from - -j ps --fields user pid "$(job_pid app)" \
		<"$BATS_TEST_TMPDIR/capture.xz"
	assert_status 0
	assert_json '.[0].user' remote
}

# top gets its terminal's description from a constructor.
@test "on glibc 2.28 top draws and the exporter serves metrics" {
	start_job top env TERM=xterm-256color script -qfec "$(printf '%q ' "${IN_JAIL[@]}" /bin/rdmatool top)" /dev/null
	await_job top rxe0
	stop_job top
	start_job exporter "${IN_JAIL[@]}" /bin/rdmatool-exporter --listen 127.0.0.1:9879
	await_job exporter serving
	scrape_metrics
	assert_contains "$output" 'rdma_resources{'
	stop_job exporter TERM
	assert_equal "$(job_status exporter)" 0
}

@test "on glibc 2.28 the portable program checks verbs and probes" {
	assert_verbs_work guest "${IN_JAIL[@]}" /bin/rdmatool
}
