#!/usr/bin/env bats
# What each release wrote and printed. Later versions pass these tests, and the data stays as it is.
#
#   tests/data/v1     Recorded in the guest of tests/kernel/busy.bash, with --raw --query.
#   tests/data/v1.1   Recorded with --all-netns --raw --query, on siw and on the real mlx5 driver with fake
#                     firmware. The second capture is the first after --redact.
#   tests/data/v2.0   node1 likewise on mlx5, with DEVX QPs, and again after --redact. node2 is a probe of
#                     three rxe ports, one of which drops large packets.
load helpers

# replay_listings CAPTURE: runs the commands of listings.expected, and prints them as that file does.
replay_listings() {
	local line words
	while IFS= read -r line; do
		[[ $line == '$ '* ]] || continue
		echo "$line"
		read -ra words <<<"${line#'$ rdmatool '}"
		rdmatool --from "$1" "${words[@]}" 2>&1 || echo "status $?"
	done <listings.expected
}

# check_caller ARGUMENT
check_caller() {
	cc -std=c99 -Wall -Wextra -Wpedantic -Werror ${SANITIZE:+-fsanitize=address,undefined} -I"$ROOT/include" \
		caller.c "$BUILD/librdmatool.so.0" -o "$BATS_TEST_TMPDIR/caller"
	LD_LIBRARY_PATH=$BUILD "$BATS_TEST_TMPDIR/caller" "$1" | diff -u caller.expected -
}

@test "a capture of version 1.0 prints what it printed then" {
	cd "$ROOT/tests/data/v1"
	# rxe fills in no LID or service level, which 1.0 showed as 0.
	replay_listings host.capture | diff -u <(sed 's/dlid 0 sl 0 //' listings.expected) -
}

@test "a program written for version 1.0 builds with this header, and prints the same" {
	cd "$ROOT/tests/data/v1"
	check_caller host.capture
}

@test "captures of version 1.1 print what they printed then" {
	cd "$ROOT/tests/data/v1.1"
	replay_listings hosts | diff -u listings.expected -
}

@test "a program written for version 1.1 builds with this header, and prints the same" {
	cd "$ROOT/tests/data/v1.1"
	check_caller hosts
}

@test "captures of version 2.0 print what they printed then" {
	cd "$ROOT/tests/data/v2.0"
	replay_listings hosts | diff -u listings.expected -
}

@test "a program written for version 2.0 builds with this header, and prints the same" {
	cd "$ROOT/tests/data/v2.0"
	check_caller hosts
}
