#!/usr/bin/env bats
# top in tmux, at 80x24 and without colour, over a shell that shows what it leaves behind.

load helpers

run_tmux() {
	guest env LC_ALL=C.UTF-8 tmux -u -S /tmp/top.socket -f /dev/null "$@" </dev/null
}

setup_file() {
	reset_guest
	load_testhca
	start_workload app comm name=trainer qp state=rts count=2 qp state=err mr size=1048576
	start_workload odd dev name=rxe1 comm name=$'x\e[2J\xff' pd
	start_rping pair 192.0.2.1 7471
	pause_rping pair
	start_job terminal env LC_ALL=C.UTF-8 tmux -u -S /tmp/top.socket -f /dev/null -D
	wait_until run_tmux new-session -d -x 80 -y 24 'PS1="$ " NO_COLOR=1 /boot/sh'
}

setup() {
	run_tmux resize-window -x 80 -y 24 \; send-keys 'clear; stty -g >/tmp/before; rdmatool top; echo "status $?"' Enter
	wait_for_screen 'trainer'
}

teardown() {
	set_testhca hang 0
	run_tmux send-keys C-c
	wait_until is_closed
}

is_closed() {
	[[ $(run_tmux display-message -p '#{alternate_on} #{cursor_flag}') == '0 1' ]]
}

screen_matches() {
	screen=$(run_tmux capture-pane -p)
	grep -qE -- "$1" <<<"$screen"
}

wait_for_screen() {
	wait_until screen_matches "$1" || fail "$screen"
}

# send_keys_and_wait KEY... REGEX
send_keys_and_wait() {
	run_tmux send-keys "${@:1:$#-1}"
	wait_for_screen "${*: -1}"
}

@test "ports show their state, throughput against line rate, and a history" {
	wait_for_screen 'testib0/1 +ACTIVE +200G +1[56]M +[78]\.[0-9]M +0% +(1\.9|2\.0|2\.1)k .* (▇|█){2}'
	wait_for_screen 'testib0/2 +spare +- '
	assert_contains "$screen" '! saturated, so not in the rates: testib0/1 symbol_error'
	assert_matches "$screen" "$(job_pid app) +trainer +(root +)?rxe0 +3 +1! "
	assert_contains "$screen" 'x\x1b[2J\xff'
	# Neither colour nor a line that wraps.
	refute_prints '[31m' run_tmux capture-pane -pe
	assert_equal "$(tail -n 1 <<<"$screen")" 'Enter QPs  < > sort  / filter  Tab switch  p pause  ? help  q quit'
}

@test "the owner that has grown most is first" {
	start_workload grower comm name=grower mr count=50
	wait_for_screen "^> +$(job_pid grower) +grower .* \+5[0-9] +\+200K"
	stop_job grower
}

@test "a filter finds an owner, and Enter opens its QPs and peers" {
	send_keys_and_wait / "$(job_pid pair-client)" Enter "Owners, filter '$(job_pid pair-client)'"
	refute_contains "$screen" trainer
	send_keys_and_wait Enter 'rxe0/1 +[0-9]+ +RC +RTS +[0-9]+ +192\.0\.2\.1 +(moving|quiet|idle)'
	assert_contains "$screen" "QPs of rping ($(job_pid pair-client)) on rxe0"
	send_keys_and_wait Escape '^Owners, filter'
	send_keys_and_wait Escape trainer
}

@test "in a container, Enter opens the QPs of the owners that it cannot see" {
	send_keys_and_wait q 'status 0'
	send_keys_and_wait 'clear; unshare -pf --mount-proc sh -c "rdmatool top rxe0; :"' Enter '^> .* rxe0 '
	send_keys_and_wait G Enter 'rxe0/1 +[0-9]+ +RC +ERR'
	assert_contains "$screen" 'QPs of unknown on rxe0'
	send_keys_and_wait q '^\$'
}

@test "Enter on a port shows the counters that move" {
	send_keys_and_wait Tab / testib0/1 Enter Enter 'port_rcv_packets +- +[0-9.]+k +\+[0-9]+'
	assert_contains "$screen" 'Counters that moved on testib0/1'
	refute_contains "$screen" port_rcv_errors
	set_testhca errors 9
	wait_for_screen '^. port_rcv_errors +error! +[0-9.]+ +\+2 +9 '
	set_testhca errors 7
	send_keys_and_wait Escape '^Owners'
}

@test "a stuck device is blank with its age, the others are updated, and q quits at once" {
	wait_for_screen 'testib0/1 +ACTIVE +200G +1[56]M'
	set_testhca hang 1
	wait_for_screen 'testib0/1 +ACTIVE +[0-9]+ s! +200G +- +- '
	wait_for_screen '^! .*testib0 timed out after 2 seconds'
	wait_for_screen 'rxe1/1 +ACTIVE +- +[^ ]+ +[-0] +[-0] +(-|0%) +0 +0 +0'
	set_testhca hang 0
	wait_for_screen 'testib0/1 +ACTIVE +200G +1[56]M'
	set_testhca hang 1
	wait_for_screen 'testib0/1 +ACTIVE +[0-9]+ s! '
	send_keys_and_wait q 'status 0'
}

@test "keys sort, pause and help" {
	send_keys_and_wait '<' 'MR-BYTES▾'
	assert_matches "$screen" '> +[0-9]+ +trainer'
	send_keys_and_wait r 'MR-BYTES▴'
	send_keys_and_wait p PAUSED
	start_workload late comm name=late pd
	sleep 2.5
	screen_matches late && fail 'it was not paused'
	send_keys_and_wait p late
	stop_job late
	send_keys_and_wait '?' 'Reverse the order'
	send_keys_and_wait x '^Owners'
}

@test "top follows resizes, down to a minimal terminal" {
	refute_contains "$screen" PINNED
	run_tmux resize-window -x 132 -y 30
	wait_for_screen PINNED
	run_tmux resize-window -x 12 -y 4
	wait_for_screen '^rdmatool t~'
	run_tmux resize-window -x 80 -y 24
	wait_for_screen trainer
}

@test "a batch continues after top, and has the status of its last command" {
	send_keys_and_wait q 'status 0'
	guest_write /tmp/batch $'top\ndev show absent0'
	send_keys_and_wait 'clear; rdmatool -b /tmp/batch; echo "status $?"' Enter trainer
	send_keys_and_wait q 'status 1'
	assert_contains "$screen" absent0
}

@test "the terminal is restored after q, a signal and a crash" {
	local way
	send_keys_and_wait q 'status 0'
	for way in TERM:143 USR1:138 QUIT:131 SEGV:139; do
		send_keys_and_wait 'clear; rdmatool top; echo "status $?"' Enter trainer
		guest /boot/killall "-${way%:*}" rdmatool
		wait_for_screen "status ${way#*:}"
		is_closed
		send_keys_and_wait 'stty -g | cmp - /tmp/before && echo "same $?"' Enter '^same 0'
	done
}

@test "keys work, and q quits at once, while a listing is stuck" {
	local comm
	comm=/proc/$(job_pid app)/comm
	send_keys_and_wait q 'status 0'
	# Reading the process's name then blocks for ever.
	guest sh -c "mkfifo /tmp/stuck && mount --bind /tmp/stuck $comm"
	send_keys_and_wait 'clear; rdmatool top; echo "status $?"' Enter 'testib0/1 +ACTIVE +200G +1[56]M'
	assert_contains "$screen" 'listing...'
	send_keys_and_wait '?' 'Reverse the order'
	send_keys_and_wait x q 'status 0'
	guest umount "$comm"
}
