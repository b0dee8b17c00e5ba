# A second guest, joined to the first by a cable. Each has rxe0, at 192.0.2.1 and at 192.0.2.2.

# start_second_guest [DIRECTORY]: for setup_file. It lives until stop_second_guest, or until bats has ended.
# If DIRECTORY is $SHARED, both guests can write to $SECOND_VM/shared.
start_second_guest() {
	local handshake_file=$BATS_FILE_TMPDIR/second
	SECOND_LOG=$handshake_file.log
	TMPDIR=${1:-${VM%/*}} "$ROOT/tests/kernel/vm" -k "$KERNEL_NAME" --cable-to "$VM" -d cable --host \
		sh -c 'echo "$VM $$" >"$1"; exec tail --pid "$2" -f /dev/null' - "$handshake_file" "$BATS_ROOT_PID" \
		</dev/null &>"$SECOND_LOG" 3>&- &
	load_driver cable
	WAIT_TIMEOUT=300 wait_until test -s "$handshake_file" || fail "$(cat "$SECOND_LOG")"
	read -r SECOND_VM SECOND_PID <"$handshake_file"
	export SECOND_VM SECOND_PID SECOND_LOG
	mkdir -p "$SECOND_VM/shared/jobs"
}

# stop_second_guest: fails, with the end of its console, if the guest had died.
stop_second_guest() {
	kill "$SECOND_PID"
	wait_until test ! -e "$SECOND_VM"
	! grep -q '^vm: ' "$SECOND_LOG" || fail "$(cat "$SECOND_LOG")"
}

# second HELPER ARGUMENT...: runs 'guest' or any helper on the second guest.
second() {
	VM=$SECOND_VM SHARED=$SECOND_VM/shared JOB_FILES=$SECOND_VM/shared/jobs "$@"
}

# name_guest NAME: also sets its clock, after reading in what would delay that or perftest.
name_guest() {
	guest /boot/hostname "$1" </dev/null
	guest sh -c 'date; perftest=$(command -v ib_write_bw ib_send_bw); touch -c $perftest' </dev/null >/dev/null
	guest date -s "@$EPOCHREALTIME" </dev/null >/dev/null
}

is_listening() {
	guest /boot/grep -qi ":$(printf %04x "$1") 0*:0000 0A" /proc/net/tcp /proc/net/tcp6 </dev/null ||
		has_cm_ids LISTEN "$1" 1
}

# start_perftest NAME PORT PROGRAM OPTION...: the job NAME in both guests, with traffic under way.
start_perftest() {
	local command=(/usr/bin/nice stdbuf -oL "$3" -F -p "$2" -s 4096 -t 8 --run_infinitely -D 1 "${@:4}")
	[[ $* == *-R* ]] || command+=(-x 1)
	# With -R the client connects twice, and the second time it can be there before the server listens.
	for _ in 1 2 3; do
		second start_job "$1" "${command[@]}"
		wait_until second is_listening "$2" || fail "$(second job_errors "$1")"
		start_job "$1" "${command[@]}" 192.0.2.2
		wait_until job_printed_or_ended "$1" '^ *4096 +[0-9]'
		[[ $(job_errors "$1") == *REJECTED* ]] || break
		second stop_job "$1"
	done
	await_job "$1" '^ *4096 +[0-9]'
}

# capture_guests DIRECTORY/ [OPTION]...: captures both at once, each into a file of its name.
capture_guests() {
	local first_host second_host
	first_host=$(guest /boot/hostname </dev/null) second_host=$(second guest /boot/hostname </dev/null)
	mkdir -p "$1"
	second guest "${REAL_TIME[@]}" rdmatool capture --query "${@:2}" - </dev/null >"$1$second_host.capture" &
	guest "${REAL_TIME[@]}" rdmatool capture --query "${@:2}" - </dev/null >"$1$first_host.capture"
	wait $!
}
