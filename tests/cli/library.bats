#!/usr/bin/env bats
# The shared library as a program meets it, through library.c.
load helpers

setup_file() {
	cc ${SANITIZE:+-fsanitize=address,undefined} -I"$ROOT/include" "$ROOT/tests/cli/library.c" \
		"$BUILD/librdmatool.so.0" -o "$BATS_FILE_TMPDIR/library"
	cc ${SANITIZE:+-fsanitize=address,undefined} -I"$ROOT/include" "$ROOT/docs/examples/agent.c" \
		"$BUILD/librdmatool.so.0" -o "$BATS_FILE_TMPDIR/agent"
}

# run_library_listing OBJECT FIELD [FILTER]...
run_library_listing() {
	run env LD_LIBRARY_PATH="$BUILD" "$BATS_FILE_TMPDIR/library" "$ROOT/tests/data/v1/host.capture" "$@"
	assert_status 0
}

@test "the public header is strict C99 and C++11, and C++ links to every function" {
	local standard
	[[ ! ${EMULATED-} ]] || skip 'there is no C++ cross compiler'
	cd "$BATS_TEST_TMPDIR"
	{
		echo '#include <rdmatool/rdmatool.h>'
		echo 'void (*functions[])(void) = {'
		sed -n 's/^\t\(rdmatool_.*\);/(void (*)(void))\1,/p' "$ROOT/lib/api/librdmatool.map"
		echo '};'
	} >caller.c
	for standard in c99 c11; do cc -std=$standard -Wall -pedantic -Werror -I"$ROOT/include" -c caller.c; done
	for standard in c++11 c++20; do
		c++ -std=$standard -Wall -pedantic -Werror -I"$ROOT/include" -x c++ -c caller.c
		run nm --undefined-only --format=just-symbols caller.o
		assert_contains "$output" rdmatool_open
		refute_contains "$output" _Z
	done
}

@test "a listing's warning reaches the caller" {
	run_library_listing qp lqpn lqpn 17
	assert_output $'17\n0 []'
	run_library_listing qp lqpn drv_absent 1
	assert_matches "$output" "^0 \[no row had the field 'drv_absent'"
}

@test "a failure that the visitor passes on retains its cause" {
	run_library_listing qp lqpm
	assert_output "-22 [the listing of qp was stopped: 'lqpm' is not a field of qp; did you mean 'lqpn'?]"
}

@test "filters are pairs, and none is ignored as on rdma's command line" {
	run_library_listing qp lqpn rxe0
	assert_output "-22 [the filter 'rxe0' needs a value]"
	run_library_listing stat-qp-mode link lqpn 17
	assert_matches "$output" "^-22 \['lqpn' is not a field"
}

@test "any number of counters that a port lacks read as absent" {
	run_library_listing stat absent_ link rxe0/1
	assert_output $'none\n0 []'
}

@test "the library prints nothing, for any value of RDMATOOL_DEBUG" {
	RDMATOOL_DEBUG=all,banana run_library_listing qp lqpn lqpn 17
	assert_output $'17\n0 []'
}

@test "compare lists the differences of the captures that are open" {
	mkdir "$BATS_TEST_TMPDIR/caps"
	cp "$ROOT"/tests/data/hosts/mtu-{1500,9000}.capture "$BATS_TEST_TMPDIR/caps"
	run env LD_LIBRARY_PATH="$BUILD" "$BATS_FILE_TMPDIR/library" "$BATS_TEST_TMPDIR/caps/" compare odd fact mtu
	assert_output $'mtu-1500.capture: 1500, mtu-9000.capture: 9000\n0 []'
}

@test "the example agent's causes and outcome are those of the program" {
	local paths outcome
	cd "$ROOT/tests" || return
	while IFS='|' read -r paths outcome; do
		read -ra paths <<<"$paths"
		run --separate-stderr env LD_LIBRARY_PATH="$BUILD" "$BATS_FILE_TMPDIR/agent" "${paths[@]}"
		assert_status 0
		assert_output "$(rdmatool -j diagnose "${paths[@]}" --fields code,host,link,summary |
			jq -r '.[] | "\(.code) on \(.host // "-") \(if .ifname then "\(.ifname)/\(.port)" else "-" end): \(.summary)"')
outcome: $outcome"
	done <<-'END'
		data/stuck data/stuck.log|fault
		incidents/recorded/healthy-send-two-hosts.tar.xz|no fault
		incidents/recorded/healthy-idle.tar.xz|inconclusive
	END
}
