#!/usr/bin/env bats
# Reads the hardening features from the ELF files of the build.
load helpers
load ../hardening

setup() {
	[[ ! ${EMULATED-} ]] || skip 'the programs are wrapper scripts; tests/systems/aarch64.bats reads the ELF files'
}

# get_compile_command MAKE-VARIABLE...
get_compile_command() {
	run make -n -C "$ROOT" CONFIG="$BATS_TEST_TMPDIR" BUILD="$BATS_TEST_TMPDIR" "$@" "$BATS_TEST_TMPDIR/obj/rdma/main.o"
	assert_status 0
}

@test "the programs and the library have PIE or PIC, full RELRO, and a stack protector" {
	local file
	for file in "$BUILD"/rdmatool{,-exporter} "$BUILD/librdmatool.so.0"; do
		[[ -e $file || $file != *-exporter ]] || continue
		assert_hardened_elf "$file"
		assert_contains "$(readelf -sW "$file")" __stack_chk_fail
	done
}

@test "an optimised build calls the fortified functions" {
	[[ ! ${SANITIZE-} ]] || skip 'the sanitizers replace _FORTIFY_SOURCE'
	grep -qE '^CFLAGS = (.* )?-O[^0]' "$BUILD/config.mk" || skip '_FORTIFY_SOURCE needs the optimiser'
	assert_contains "$(readelf --dyn-syms -W "$RDMATOOL")" __snprintf_chk
	assert_contains "$(readelf --dyn-syms -W "$BUILD/librdmatool.so.0")" __snprintf_chk
}

@test "setting CFLAGS preserves the hardening, and _FORTIFY_SOURCE is set only where it works and is unset" {
	local flags
	touch "$BATS_TEST_TMPDIR/config.mk"
	get_compile_command CFLAGS='-O0 -Os'
	assert_matches "$output" '-fstack-protector-strong .*-ftrivial-auto-var-init=zero .*-D_FORTIFY_SOURCE=3 +-O0 -Os'
	for flags in -g '-O2 -O0' '-O2 -fsanitize=address' '-O2 -Wp,-D_FORTIFY_SOURCE=2'; do
		get_compile_command CFLAGS="$flags"
		assert_contains "$output" -fstack-protector-strong
		refute_contains "$output" _FORTIFY_SOURCE=3
	done
}
