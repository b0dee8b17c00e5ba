#!/usr/bin/env bats
# Formats, and the options that every listing has.

load helpers
load adapter

# run_on_terminal ARGUMENT...
run_on_terminal() {
	run script -qec "$(printf '%q ' env TERM=xterm rdmatool --from "$ADAPTER" "$@")" /dev/null </dev/null
	output=${output//$'\r'/}
}

@test "a table aligns numbers right and text left, and cuts nothing in a pipe" {
	COLUMNS=10 replay -t res show mr --fields mrn,mrlen,rkey,dev
	assert_output "MRN       MRLEN   RKEY  DEV
  0        1536  0x2f6  mlx5_0
  1  8589934592  0x33d  mlx5_0
  2     1048576      -  mlx5_0"
}

@test "a table aligns wide characters by their width" {
	amend_capture <<<$'fact file /proc/100/comm\ntext 漢字\\n'
	replay -t res show cq cqn 3-4 --fields comm,cqn --no-header
	assert_output $'[ib_core]  3\n漢字       4'
}

@test "a terminal gets short sizes and no empty columns" {
	run_on_terminal -t res show mr --fields mrlen --no-header
	assert_output $'1.5K\n  8G\n  1M'
	run_on_terminal -t link show smi0 --color never
	assert_equal "${output%%$'\n'*}" 'LINK    STATE   PHYSICAL_STATE'
}

@test "bad states are coloured on a terminal or on request, and NO_COLOR is honoured" {
	local red=$'\e[1;31mERR\e[0m'
	run_on_terminal -t res show qp
	assert_contains "$output" "$red"
	refute_contains "$output" $'mRTS'
	NO_COLOR=1 run_on_terminal -t res show qp
	refute_contains "$output" $'\e'
	replay res show qp
	refute_contains "$output" $'\e'
	NO_COLOR=1 replay res show qp --color always
	assert_contains "$output" "state $red "
	replay -j res show qp --color always
	refute_contains "$output" $'\e'
}

@test "-p puts one key on a line and changes no value" {
	replay -jp res show ctx
	assert_output '[
    {
        "ifindex": 0,
        "ifname": "mlx5_0",
        "ctxn": 0,
        "pid": 100,
        "comm": "trainer"
    }
]'
}

@test "jsonl has one object to a line, and prints nothing for an empty listing" {
	replay res show mr --format jsonl --fields mrn -p
	assert_output $'{"mrn":0}\n{"mrn":1}\n{"mrn":2}'
	replay res show mr --format jsonl mrn 9
	assert_output ''
}

@test "an empty listing is [] in JSON and a header in CSV, and succeeds" {
	replay -j res show qp lqpn 999
	assert_status 0
	assert_output '[]'
	replay res show ctx ctxn 9 --format csv
	assert_output 'dev,ctxn,pid,comm'
}

@test "CSV gives each driver detail a column" {
	replay res show qp lqpn 18-19 --fields lqpn,drv --format csv
	assert_output 'lqpn,drv_flags,drv_address,drv_credit,drv_idx,drv_idx_2,drv_idx_3,drv_mode
18,,,,,,,
19,0x80000001,0x123456789abc,-5,1,2,3,explicit'
}

@test "a hostile process name stays text in every format" {
	replay res show mr mrn 1 --fields comm
	assert_output 'comm =a,"b" \x1b\x0a\xe2\x82 '
	replay -t res show mr mrn 1 --fields comm --no-header
	assert_output '=a,"b" \x1b\x0a\xe2\x82'
	replay -j res show mr mrn 1 --fields comm
	assert_output '[{"comm":"=a,\"b\" \u001b\n\\xe2\\x82"}]'
	replay res show mr mrn 1 --fields comm --format csv --no-header
	assert_output $'"\'=a,""b"" \\x1b\n\\xe2\\x82"'
}

@test "--fields chooses and orders, and + adds on the row's first line" {
	replay dev show smi0 --fields parent,dev
	assert_output 'parent mlx5_0 dev smi0 '
	replay -d dev show smi0 --fields +ports
	assert_matches "${lines[0]}" '^3: smi0: .* adaptive-moderation off ports 1 $'
}

@test "JSON never repeats a key, however the device is selected" {
	replay -j res show qp lqpn 17 --fields link,dev,port,ifname,lqpn,lqpn
	assert_output '[{"ifindex":0,"ifname":"mlx5_0","port":1,"lqpn":17}]'
}

@test "--sort accepts several keys, is stable and puts absent values last" {
	assert_equal "$(list_lqpns --sort -rqpn)" '18 17 19 20 1 1'
	assert_equal "$(list_lqpns --sort state,-lqpn)" '20 18 17 1 1 19'
}

@test "--limit applies after filters and sorting" {
	assert_equal "$(list_lqpns --limit 2 state rts --sort lqpn)" '1 1'
	assert_equal "$(list_lqpns --limit 1 pid 200)" 19
	assert_prints_nothing list_lqpns --limit 0
}

@test "the top rows of a long listing are exact" {
	amend_capture <<<$'fact table mr 0\nrows RES_MR 20000 RES_MRN=0+ RES_MRLEN=1+ RES_KERN_NAME=x'
	replay -j res show mr --sort -mrlen --limit 3
	assert_json 'map([.mrn, .comm])' '[[19999,"x"],[19998,"x"],[19997,"x"]]'
}

@test "--count-by counts absent values too, largest group first" {
	replay res show qp --count-by pid --format csv
	assert_output $'pid,count\n100,2\n200,2\n,2'
	replay -j res show qp --count-by link --limit 1
	assert_output '[{"ifindex":0,"ifname":"mlx5_0","port":1,"count":3}]'
	replay res show qp --count-by type --sort type --fields count
	assert_output $'count 2 \ncount 3 \ncount 1 '
}

@test "a full disk is an error" {
	run --separate-stderr bash -c 'rdmatool --from "$ADAPTER" res show qp >/dev/full'
	assert_refused 1 'cannot write the output: No space left on device'
	run --separate-stderr bash -c 'rdmatool help >&-'
	assert_refused 1 'cannot write the output'
}

@test "a closed pipe ends the program quietly, even if SIGPIPE was ignored" {
	amend_capture <<<$'fact table mr 0\nrows RES_MR 50000 RES_MRN=0+ RES_MRLEN=1'
	run --separate-stderr bash -c 'trap "" PIPE; rdmatool --from "$0" res show mr | head -n 1; exit "${PIPESTATUS[0]}"' "$CAPTURE"
	assert_status 141
	assert_equal "$stderr" ''
}
