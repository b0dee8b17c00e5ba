#!/usr/bin/env bats
# The two programs that have threads, under ThreadSanitizer.

load helpers

# ThreadSanitizer needs its fixed address ranges free, so addresses are not randomised.
SANITIZED=(env "TSAN_OPTIONS=log_path=$SHARED/races exitcode=99" setarch -R)

setup_file() {
	reset_guest
	load_testhca
	start_workload app comm name=trainer qp state=rts count=2 mr
}

teardown() {
	local reports=("$SHARED"/races.*)
	[[ -e ${reports[0]} ]] || return 0
	cat "${reports[@]}"
	rm -f "${reports[@]}"
	return 1
}

run_tmux() {
	guest env LC_ALL=C.UTF-8 tmux -u -S /tmp/threads.socket -f /dev/null "$@" </dev/null
}

screen_matches() {
	screen=$(run_tmux capture-pane -p)
	grep -qE -- "$1" <<<"$screen"
}

# send_keys_and_wait KEY... REGEX
send_keys_and_wait() {
	run_tmux send-keys "${@:1:$#-1}"
	WAIT_TIMEOUT=180 wait_until screen_matches "${*: -1}" || fail "$screen"
}

@test "top has no data race while it polls, opens and closes an owner's QPs, and quits" {
	start_job terminal env LC_ALL=C.UTF-8 tmux -u -S /tmp/threads.socket -f /dev/null -D
	wait_until run_tmux new-session -d -x 80 -y 24 /boot/sh
	send_keys_and_wait "${SANITIZED[*]@Q} '$BUILD/thread/rdmatool' top; echo \"status \$?\"" Enter trainer
	send_keys_and_wait / trainer Enter Enter 'rxe0/1 +[0-9]+ +RC +RTS'
	send_keys_and_wait Escape '^Owners, filter'
	send_keys_and_wait p PAUSED
	send_keys_and_wait p '<' r 'testib0/1 +ACTIVE +200G +[0-9.]+M'
	# It quits while the QPs are being listed again.
	send_keys_and_wait Enter q 'status [0-9]+'
	assert_contains "$screen" 'status 0'
	stop_job terminal
}

@test "the exporter has no data race under overlapping scrapes, or when it stops" {
	start_job exporter "${SANITIZED[@]}" "$BUILD/thread/rdmatool-exporter" --listen 127.0.0.1:9879 \
		--by process --timeout 120
	await_job exporter serving
	run guest curl -q --silent --fail --noproxy '*' --parallel --parallel-immediate --parallel-max 3 \
		'http://127.0.0.1:9879/metrics?[1-9]'
	assert_status 0
	assert_contains "$output" trainer
	stop_job exporter TERM
	assert_equal "$(job_status exporter)" 0
}
