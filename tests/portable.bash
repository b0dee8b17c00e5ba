# Shared by the tests of the portable programs: load ../portable
# shellcheck disable=SC2034 # for the tests

VERSION=$(sed -n 's/^version=//p' "$ROOT/configure")

# A root directory in the guest. IN_JAIL runs a command there, with the kernel's file systems mounted until it exits.
JAIL=/tmp/jail
# shellcheck disable=SC2016 # for the guest's shell
IN_JAIL=(unshare -m /boot/sh -c 'for d in proc sys dev; do mount -o rbind /$d "$0/$d"; done; exec chroot "$0" "$@"' "$JAIL")

# assert_portable_elf FILE: it needs glibc 2.28 and nothing else, and interposes on no function of libibverbs's libraries.
assert_portable_elf() {
	local libraries versions
	libraries=$(LC_ALL=C readelf --dynamic "$1" | sed -n '/ld-linux/d; s/.*(\(NEEDED\|RPATH\|RUNPATH\)).*\[\(.*\)\]/\2/p')
	assert_equal "$(xargs <<<"$libraries")" 'libpthread.so.0 libdl.so.2 libm.so.6 libc.so.6'
	versions=$(LC_ALL=C readelf --version-info "$1" | sed -n 's/.* Name: \([^ ]*\) .*/\1/p' | sort -uV)
	assert_contains "$versions" GLIBC_2.17
	assert_equal "$(grep -vE '^GLIBC_2\.(1?[0-9]|2[0-8])(\.[0-9]+)?$' <<<"$versions")" ''
	assert_equal "$(readelf --wide --dyn-syms "$1" | awk '$4 == "FUNC" && $7 != "UND"')" ''
}

# assert_verbs_work COMMAND...: that rdmatool opens devices through libibverbs, and sends packets between them.
# This resets the guest.
assert_verbs_work() {
	reset_guest
	guest "$ROOT/tests/kernel/probe-cluster" ports 2 </dev/null
	assert_same_output "$@" -j dev limits -- guest rdmatool -j dev limits
	run --separate-stderr "$@" -j doctor check verbs
	assert_status 0
	assert_json 'map(.severity) | unique' '["ok"]'
	run --separate-stderr "$@" -j probe
	assert_status 0
	assert_json 'map([.ifname, .result, .received > 0])' '[["rxe0","ok",true],["rxe1","ok",true]]'
}
