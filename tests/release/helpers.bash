# Loaded by every test of installing and packaging: load helpers

# shellcheck source=../cli/helpers.bash
source "${BASH_SOURCE[0]%/*}/../cli/helpers.bash"

VERSION=$(sed -n 's/^version=//p' "$ROOT/configure")

# run_quietly COMMAND...: shows its output only if it fails.
run_quietly() {
	local printed
	printed=$("$@" 2>&1) || fail "failed: $*" "$(tail -n 30 <<<"$printed")"
}

# unpack_tarball DIRECTORY: the tarball that 'make check-release' made, as DIRECTORY/source.
unpack_tarball() {
	tar -xf "$BUILD/rdmatool-$VERSION.tar.gz" -C "$1"
	mv "$1/rdmatool-$VERSION" "$1/source"
}

# build_source DIRECTORY CONFIGURE-OPTION...: the optimiser is not what is tested.
build_source() {
	(cd "$1" && run_quietly ./configure CFLAGS=-O0 "${@:2}")
	run_quietly make -C "$1" -j"${JOBS:-2}" WERROR=1
}

# list_files DIRECTORY
list_files() {
	find "$1" ! -type d -printf '%P\n' | LC_ALL=C sort
}

# assert_main_job PROGRAM
assert_main_job() {
	run --separate-stderr "$1" --from "$ROOT/tests/data/demo.capture" res show qp
	assert_status 0
	assert_matches "$output" 'link rxe0/1 lqpn 17 rqpn 18 type RC state RTS .* comm rping'
	assert_output "$("$RDMATOOL" --from "$ROOT/tests/data/demo.capture" res show qp)"
}
