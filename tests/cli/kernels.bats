#!/usr/bin/env bats
# Listings on older kernels and other drivers, from the built captures in tests/data/hosts.

load helpers

HOSTS=$ROOT/tests/data/hosts

# run_on_host CAPTURE ARGUMENT...: CAPTURE is a name in $HOSTS, or "built".
run_on_host() {
	local capture=$HOSTS/$1.capture
	[[ $1 != built ]] || capture=$BATS_TEST_TMPDIR/built.capture
	run --separate-stderr rdmatool --from "$capture" "${@:2}"
}

# build_capture CAPTURE [PREFIX]... <STATEMENTS: makes "built" from it, without the facts with a PREFIX.
build_capture() {
	{ echo "base $HOSTS/$1.capture ${*:2}" && cat; } | mkcapture >"$BATS_TEST_TMPDIR/built.capture"
}

@test "QP 0 and QP 1 are listed where they come first, as before Linux 5.11" {
	run_on_host before-5.11 -j res show qp
	assert_status 0
	assert_json 'map(.lqpn)' '[0,1,7,300]'
	run_on_host before-5.11 -j res show qp lqpn 1
	assert_json 'map(.type)' '["GSI"]'
}

@test "the raw dump of QP 1 is found under its bare number" {
	build_capture before-5.11 <<-END
		fact nldev 19 1=0 3=1 21=$((1 << 24 | 1))
		error 2
		fact nldev 19 1=0 3=1 21=1
		msg RES_RAW=0h01020304
	END
	run_on_host built -jr res show qp lqpn 1
	assert_status 0
	assert_json '.[0].data' '[1,2,3,4]'
}

@test "rows in any order are all listed, and once" {
	build_capture before-5.11 <<-END
		fact table qp 0
		rows RES_QP 2 PORT_INDEX=1 RES_LQPN=10+10 RES_TYPE=2
		rows RES_QP 1 PORT_INDEX=1 RES_LQPN=1 RES_TYPE=1 RES_KERN_NAME=mlx5_ib
		rows RES_QP 3 PORT_INDEX=1 RES_LQPN=15+5 RES_TYPE=2
		rows RES_QP 1 PORT_INDEX=1 RES_LQPN=1 RES_TYPE=1 RES_KERN_NAME=ib_core
		rows RES_QP 1 PORT_INDEX=1 RES_LQPN=1 RES_TYPE=1 RES_KERN_NAME=ib_core
	END
	run_on_host built -j res show qp
	assert_status 0
	assert_json 'map(.lqpn)' '[10,20,1,15,25,1]'
}

@test "ps leaves out the counts of tables that the kernel lacks, and succeeds" {
	run_on_host before-5.14 -j ps
	assert_status 0
	assert_json 'map([.mr, has("ctx"), has("srq")])' '[[1,false,false]]'
	refute_contains "$stderr" 'cannot list'
	run_on_host before-5.14 res tree
	assert_status 0
	assert_contains "$output" 'mrlen 4096'
	run_on_host before-5.14 diff "$HOSTS/before-5.14.capture" kind ctx,mr,srq
	assert_status 0
	run_on_host before-5.14 metrics --by process
	assert_contains "$output" 'rdma_scrape_collector_success{collector="owners"} 1'
}

@test "a table that the kernel lacks is empty, with a warning" {
	run_on_host before-5.14 -j res show srq
	assert_status 0
	assert_output '[]'
	assert_stderr 'warning: this kernel cannot list SRQs; Linux 5.13 can'
}

@test "a device that is gone is not mistaken for a kernel without the table" {
	build_capture before-5.14 <<<$'fact nldev 9 1=0 97=1\nerror 22'
	run_on_host built res show srq
	assert_status 1
}

@test "SRD QPs are listed on a kernel that does not hide them" {
	run_on_host efa-before-6.10 -j res show qp
	assert_status 0
	assert_json 'map([.lqpn, .type])' '[[0,"DRIVER"],[1,"DRIVER"]]'
}

@test "where the kernel hides SRD QPs, rdma's listings show them with -dd or by number" {
	run_on_host efa-6.12 -j res show qp
	assert_status 0
	assert_output '[]'
	run_on_host efa-6.12 -j res show
	assert_json '.[0].qp' 0
	run_on_host efa-6.12 -jdd res show qp
	assert_json 'map(.lqpn)' '[0,1]'
	run_on_host efa-6.12 -j res show qp lqpn 1
	assert_json 'map(.state)' '["ERR"]'
}

@test "a capture records whether its kernel hid driver QPs" {
	build_capture efa-6.12 <<<$'fact driver-qps 0\ntext listed'
	run_on_host built -j res show qp
	assert_json length 2
	build_capture efa-before-6.10 <<<$'fact driver-qps 0\ntext hidden'
	run_on_host built -j res show qp
	assert_status 0
	assert_output '[]'
}

@test "ps, res tree, diff, doctor and the metrics count SRD QPs" {
	run_on_host efa-6.12 -j ps
	assert_json 'map([.qp, ."qp-errors"])' '[[2,1]]'
	run_on_host efa-6.12 res tree --format csv --no-header kind qp
	assert_equal "${#lines[@]}" 2
	run_on_host efa-6.12 -j doctor
	assert_json 'map(select(.check == "qp-errors") | .severity)' '["warning"]'
	run_on_host efa-6.12 metrics --by process
	assert_matches "$output" 'rdma_resources\{[^}]*kind="qp"\} 2'
	assert_matches "$output" 'rdma_qps\{[^}]*type="DRIVER",state="ERR"\} 1'
	assert_matches "$output" 'rdma_owner_failed_qps\{[^}]*\} 1'
	build_capture efa-6.12 <<<'fact table qp 0'
	run_on_host efa-6.12 diff "$BATS_TEST_TMPDIR/built.capture" kind qp --fields change --format csv
	assert_equal "${lines[1]}" 2
}

@test "an SRD QP with the number 1 and no known owner is not mistaken for the GSI QP" {
	build_capture efa-6.12 <<<$'fact table qp 0\nrows RES_QP 1 PORT_INDEX=1 RES_LQPN=1 RES_TYPE=255 RES_STATE=6'
	run_on_host built -j doctor
	assert_json 'map(select(.check == "qp-errors") | .severity)' '["warning"]'
}

@test "a dump that ended at an RSS QP names that cause" {
	run_on_host mlx5-rss res show qp
	assert_status 1
	assert_stderr 'the mlx5 driver cannot query an RSS QP'
}

@test "a driver without Query QP is named as such, and the other resources are listed" {
	run_on_host mana res show qp
	assert_status 1
	assert_stderr 'the mana driver has no Query QP'
	run_on_host mana ps
	assert_status 3
	assert_stderr 'cannot list QPs: the mana driver has no Query QP'
}

@test "an implicit ODP MR adds no bytes to any total" {
	run_on_host implicit-odp -j ps
	assert_json 'map([.mr, ."mr-bytes"])' '[[2,4096]]'
	run_on_host implicit-odp metrics --by process
	assert_matches "$output" 'rdma_registered_bytes\{[^}]*\} 4096\b'
	assert_matches "$output" 'rdma_owner_registered_bytes\{[^}]*\} 4096\b'
	run_on_host implicit-odp res show mr --fields mrlen,mr-bytes --format csv --no-header
	assert_output $'18446744073709551615,0\n4096,4096'
	build_capture implicit-odp <<-END
		fact table mr 0
		rows RES_MR 1 RES_MRN=0 RES_MRLEN=0xffffffffffffffff RES_PDN=3 RES_PID=100
		rows RES_MR 9 RES_MRN=1+ RES_MRLEN=4096 RES_PDN=3 RES_PID=100
	END
	run_on_host built res tree
	assert_contains "$output" 'count 10 total 36864'
	run_on_host built diff "$HOSTS/implicit-odp.capture" kind mr --fields mr-bytes-change --format csv
	assert_equal "${lines[1]}" 32768
}
