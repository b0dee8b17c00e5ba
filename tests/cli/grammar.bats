#!/usr/bin/env bats
# The command line.

load helpers
load adapter

@test "rdma's words shorten, show may be left out, and options go anywhere" {
	local words expected
	expected=$(rdmatool --from "$ADAPTER" -j -d resource show qp state RTS)
	for words in '-jd r s q st rts' 'res qp -dj state rts' 'res list qp state rts --js --det' 'res --format=JSON l qp -d -- state rts'; do
		# shellcheck disable=SC2086 # several words
		replay $words
		assert_output "$expected"
	done
}

@test "a lone word is the device, with or without a port" {
	assert_equal "$(list_lqpns mlx5_0/2)" '19 1'
	assert_equal "$(list_lqpns mlx5_0/ type ud)" 20
	assert_equal "$(list_lqpns dev mlx5_0 link ^mlx5_0/1)" '19 20 1'
	assert_equal "$(list_lqpns 'mlx*/2,smi0')" '19 1'
	replay -j res show mr link mlx5_0/2
	assert_json length 3
}

@test "a port after 'dev' selects that port, where rows have one" {
	assert_equal "$(list_lqpns dev mlx5_0/2)" '19 1'
	assert_equal "$(list_lqpns dev mlx5_0/-)" 20
	replay link ifname ^mlx5_0/1 --fields link
	assert_output $'link mlx5_0/2 \nlink smi0/1 '
}

@test "a keyword has precedence over a device of the same name, and 'dev NAME' always works" {
	amend_capture <<<$'fact devices\nmsg DEV_INDEX=0 DEV_NAME=qp PORT_INDEX=2\nmsg DEV_INDEX=3 DEV_NAME=help PORT_INDEX=1'
	replay res show qp --limit 1 --fields link
	assert_output 'link qp/1 '
	replay res show dev qp
	assert_output '0: qp: qp 6 mr 3 '
	replay dev show dev help
	assert_output '3: help: '
}

@test "all filters must hold, and an absent field matches nothing even negated" {
	assert_equal "$(list_lqpns lqpn 17-19 lqpn ^18 type rc)" '17 19'
	assert_equal "$(list_lqpns rqpn ^40)" '18 19'
}

@test "a list may end in a comma" {
	assert_equal "$(list_lqpns lqpn 17,19, type rc,)" '17 19'
}

@test "bad usage gets one message and status 2, before anything is read" {
	local words message
	while IFS='|' read -r words message; do
		# shellcheck disable=SC2086 # several words
		run --separate-stderr rdmatool --from /nonexistent $words
		assert_refused 2 "$message"
		assert_output ''
	done <<-'E'
		lnk|'lnk' is not an object or a command; did you mean 'link'?
		capt x|'capt' is not an object or a command; did you mean 'capture'?
		res shwo qp|did you mean 'show'?
		res show qp stat3 rts|'stat3' is not a field of qp; did you mean 'state'?
		res show qp zzz 1|see 'rdmatool fields qp'
		-j res show qp state RTSS|did you mean 'RTS'?
		res show qp state connected|the choices are RESET, INIT, RTR, RTS, SQD, SQE, ERR
		res show qp lqpn|'lqpn' needs a value
		res show qp state rts lqpn|'lqpn' needs a value
		res show qp mlx5_0 state|'state' needs a value
		res show qp link|'link' needs a value
		res show qp lqpn 18446744073709551616|too large
		res show qp lqpn 9-1|ends below its start
		res show qp lqpn 1,,2|a value is missing
		res show cm_id src-addr 1.2.3|not an address
		res show qp --sort lqpm|did you mean 'lqpn'?
		res show qp --fields lqpn,|the name of a field is missing
		res show qp --count-by type --sort lqpn|not 'lqpn'
		res show qp --limit -1|--limit takes a number
		res show qp --limit|--limit needs N
		res show qp --format yaml|text,table,json,jsonl,csv
		res show qp --forma csv|did you mean '--format'?
		res show qp --json=1|takes no value
		res show qp -z|-z is not an option
		-json link|did you mean '--json'?
		-batch file|did you mean '--batch'?
		capture x|needs a live host
	E
}

@test "an option that a command would ignore is refused" {
	run --separate-stderr rdmatool capture "$BATS_TEST_TMPDIR/x" --sort lqpn
	assert_refused 2 "--sort does not apply to 'capture'"
}

@test "an unknown device or port fails and names those that exist" {
	replay res show qp link rxe9
	assert_refused 1 "there is no device 'rxe9' (the devices are mlx5_0, smi0)"
	replay link show mlx5_0/3
	assert_refused 1 'its ports are 1 to 2'
	replay res show qpp
	assert_refused 1 "did you mean 'qp'?"
	replay stat show qp
	assert_refused 1 "did you mean 'statistic qp'?"
}

@test "a message shows the user's control bytes escaped" {
	replay dev show $'\e[2J'
	assert_refused 1 "'\\x1b[2J'"
}

@test "help and the version need no RDMA" {
	run --separate-stderr rdmatool --help
	assert_status 0
	assert_contains "$output" 'resource show qp'
	run --separate-stderr rdmatool res help
	assert_contains "$output" 'rdmatool resource show qp [DEV[/PORT]]'
	refute_contains "$output" 'rdmatool link'
	run --separate-stderr rdmatool -V
	assert_matches "$output" '^rdmatool [0-9]+\.[0-9]+\.[0-9]+$'
}

# list_help_commands: the words of each command in the help on standard input.
list_help_commands() {
	sed -nE '1,/^Options:/s/^  ([a-z_]+( [a-z_]+)*).*/\1/p'
}

@test "no command at all is bad usage, with one screen of commands under the questions of --help" {
	local words count=0
	run --separate-stderr rdmatool
	assert_status 2
	assert_output ''
	assert_stderr 'Usage: rdmatool'
	(($(wc -l <<<"$stderr") <= 24 && $(wc -L <<<"$stderr") <= 80)) || fail "$stderr"
	assert_equal "$(grep '?$' <<<"$stderr")" "$(rdmatool --help | grep -m 5 '?$')"
	while read -ra words; do
		rdmatool "${words[@]}" --help >/dev/null
		((++count))
	done < <(list_help_commands <<<"$stderr")
	assert_equal $count 10
}

@test "help groups the commands by question, and every help fits 80 columns" {
	local words helps=$BATS_TEST_TMPDIR/helps
	rdmatool --help >"$helps"
	assert_matches "$(<"$helps")" $'\nWhy did this job hang or fail\\?\n  diagnose '
	assert_matches "$(<"$helps")" $'\nCommands that change the host:\n  dev set '
	while read -ra words; do
		rdmatool "${words[@]}" --help
	done < <(rdmatool --help | list_help_commands | sed 'p; s/ .*//' | sort -u) >>"$helps"
	(($(grep -c ^Usage: "$helps") > 60))
	assert_prints_nothing awk 'length > 80' "$helps"
}

@test "another name of a filter works in --fields" {
	replay res show mr link mlx5_0 --fields link --limit 1
	assert_output 'dev mlx5_0 '
	run rdmatool --from "$ROOT/tests/data/stuck" conn pid 274 --fields pid --limit 1 --format csv
	assert_output $'pid\n274'
}

@test "fields gives each field's name, type, unit and meaning" {
	run --separate-stderr rdmatool -j fields mr name mrlen
	assert_output '[{"object":"mr","name":"mrlen","type":"number","unit":"bytes","meaning":"Length"}]'
	run --separate-stderr rdmatool -jd fields qp name state
	assert_json '.[0].values | join(" ")' 'RESET INIT RTR RTS SQD SQE ERR'
	run --separate-stderr rdmatool fields cmid
	assert_refused 2 "did you mean 'cm_id'?"
}

@test "a kernel without RDMA is named as the cause, with what to try" {
	[[ ! -e /sys/class/infiniband ]] || skip 'this kernel has RDMA'
	run --separate-stderr rdmatool -j res show qp
	assert_refused 1 "this kernel has no RDMA support loaded; try 'modprobe ib_core'"
	assert_output ''
}
