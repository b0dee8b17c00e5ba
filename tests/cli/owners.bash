# For tests on the built capture of tests/data/owners.txt: load owners, after helpers.
load adapter

setup_file() {
	export ADAPTER=$BATS_FILE_TMPDIR/owners.capture
	mkcapture <"$ROOT/tests/data/owners.txt" >"$ADAPTER"
}

# replay_csv ARGUMENT...: replays a listing as bare CSV.
replay_csv() {
	replay --format csv --no-header "$@"
}
