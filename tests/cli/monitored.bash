# For tests on the built capture of tests/data/monitored.txt: load monitored, after helpers.
# It brings replay, amend and refused from adapter.bash.
# shellcheck disable=SC2154 # run sets output

# shellcheck source=adapter.bash
source "$ROOT/tests/cli/adapter.bash"

setup_file() {
	export ADAPTER=$BATS_FILE_TMPDIR/monitored.capture
	mkcapture <"$ROOT/tests/data/monitored.txt" >"$ADAPTER"
}

# emit_driver_counters DEVICE-INDEX PORT NAME=VALUE...: the statements for a port's response.
emit_driver_counters() {
	local counter
	printf 'fact nldev 17 1=%s 3=%s\nmsg STAT_HWCOUNTERS{' "$1" "$2"
	for counter in "${@:3}"; do
		printf ' STAT_HWCOUNTER_ENTRY{ STAT_HWCOUNTER_ENTRY_NAME=%s STAT_HWCOUNTER_ENTRY_VALUE=%s }' \
			"${counter%=*}" "${counter##*=}"
	done
	echo ' }'
}

# The statements for names that must not break the output. The devices differ only in how a byte is written.
emit_special_names() {
	cat <<-'END'
		fact devices
		msg DEV_INDEX=0 DEV_NAME=a"b,*\n\xff PORT_INDEX=2
		msg DEV_INDEX=1 DEV_NAME=a"b,*\n\x5cxff PORT_INDEX=1
		fact file /proc/100/comm
		text q"\x5c\n\x1b\xe2\x82\n
	END
	emit_driver_counters 1 1 'ip4InOctets=1' 'x-y=2' 'x_y=3' 'port_rcv_bytes=4' 'q"\n\xff=5'
}

# assert_series PREFIX EXPECTED: the lines of the last run's output that start with PREFIX.
assert_series() {
	assert_equal "$(PREFIX=$1 awk 'index($0, ENVIRON["PREFIX"]) == 1' <<<"$output")" "$2"
}

# start_exporter NAME ARGUMENT...: on a free port of loopback. Sets $exporter and $address, and adds to $servers.
start_exporter() {
	local log=${BATS_TEST_TMPDIR:-$BATS_FILE_TMPDIR}/$1.log
	rdmatool-exporter --listen 127.0.0.1:0 "${@:2}" 2>"$log" >&2 3>&- &
	exporter=$!
	servers+=("$exporter")
	wait_until test -s "$log"
	address=$(sed -n 's|.*serving http://\(.*\)/metrics$|\1|p' "$log")
	[[ $address ]] || fail "$(cat "$log")"
}

http_get() {
	curl -q --silent --show-error --noproxy '*' --max-time 60 "$@"
}
