# Runs tests/simulator in the guest, with the fake mlx5 attached as gpu4-0. Load it after the helpers.

guest_simulator() {
	guest env FABRIC=/tmp/fabric OPENSM="$SHARED/opensm" "$ROOT/tests/simulator" "$@" </dev/null
}

# start_guest_fabric [NODE:PORT:RATE]...
start_guest_fabric() {
	load_driver mlx5-fabric
	cp "$("$ROOT/tests/simulator" opensm)" "$SHARED/opensm"
	start_job fabric env FABRIC=/tmp/fabric OPENSM="$SHARED/opensm" sh -c \
		'"$0" start 4 2 4 2 "$@" && exec "$0" run gpu4-0 relay_mads' "$ROOT/tests/simulator" "$@"
	WAIT_TIMEOUT=400 await_job fabric ready
}

# Prints how many MADs the adapter has sent since the last call, and how many of them were not Gets.
read_mad_counts() {
	guest /boot/sh -c 'cd /sys/module/fakefabric/parameters && echo $(/boot/cat mads other_methods) && echo 0 >mads' </dev/null
}

# has_no_route LID: whether the subnet manager has removed it from leaf1.
has_no_route() {
	local routes
	routes=$(guest_simulator run gpu2-0 ibroute -D 0,1) || return
	! grep -q "^$(printf 0x%04x "$1") " <<<"$routes"
}
