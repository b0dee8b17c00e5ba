#!/usr/bin/env bats
# What a person sees: tables that fit the terminal, and doctor's report.

load helpers

H100=$ROOT/tests/data/hosts/h100-roce-healthy.capture

# run_at_width COLUMNS ARGUMENT...
run_at_width() {
	run script -qec "stty cols $1; $(printf '%q ' env -u COLUMNS NO_COLOR=1 rdmatool "${@:2}")" \
		/dev/null </dev/null
	output=${output//$'\r'/}
}

assert_fits() {
	(($(wc -L <<<"$output") <= $1)) || fail "wider than $1: $output"
}

@test "every table fits the terminal, with one line for each row" {
	local width command
	for width in 40 80 120; do
		for command in port 'port -d' gid pkey ps 'dev limits' '-t res show qp' '-t doctor'; do
			# shellcheck disable=SC2086
			run_at_width $width --from "$H100" $command
			assert_status 0
			assert_fits $width
		done
	done
	run_at_width 80 --from "$H100" port
	assert_equal "$(grep -c '^mlx5_' <<<"$output")" 12
}

@test "a table drops its least useful columns, and names them" {
	run_at_width 80 --from "$H100" gid
	assert_matches "$output" '^LINK +INDEX +ADDR +VERSION +SCOPE +NETDEV'
	assert_contains "$output" "No room for: gid. To see all, pipe to 'less -S'."
	run_at_width 200 --from "$H100" gid
	assert_matches "$output" '^LINK +INDEX +GID +ADDR'
	refute_contains "$output" 'No room'
}

@test "piped output has every column" {
	COLUMNS=40 run rdmatool --from "$H100" gid
	assert_matches "$output" '^LINK +INDEX +GID +ADDR +VERSION +SCOPE +NETDEV +VLAN +LOCAL'
}

@test "a column that was added or sorted by is never hidden" {
	run_at_width 80 --from "$H100" gid --fields +gid
	assert_matches "$output" '^LINK +INDEX +GID '
	run_at_width 80 --from "$H100" port --sort gids-total
	assert_contains "$output" GIDS-TOTAL
}

@test "named columns that do not fit continue in a second table" {
	run_at_width 40 --from "$H100" port mlx5_0 --fields link,guid,pci,fw
	assert_fits 40
	assert_matches "$output" $'^LINK +GUID\nmlx5_0/1 [^\n]+\n\nLINK +PCI +FW\nmlx5_0/1 [^\n]+$'
}

@test "long text is cut visibly, and a list between its items" {
	run_at_width 60 fields port --fields name,meaning
	assert_fits 60
	assert_matches "$output" $'speed-text +The speed as sysfs [^\n]*\\.\\.\\.\n'
	assert_contains "$output" 'Cut short: meaning.'
	run_at_width 40 --from "$ROOT/tests/data/demo.capture" port rxe0 --fields link,addrs
	assert_contains "$output" $'rxe0/1  192.0.2.1/24,2001:db8::1/64,...\n'
}

@test "a fix is shown whole or not at all" {
	run_at_width 40 --from "$ROOT/tests/data/demo.capture" doctor check qp-errors --fields check,fix
	refute_contains "$output" 'rdmatool res'
	assert_contains "$output" 'No room for: fix.'
	run_at_width 40 --from "$ROOT/tests/data/demo.capture" doctor check qp-errors
	assert_matches "$output" $'\n +rdmatool res query qp link rxe0/1 lqpn [0-9]+\n'
}

@test "doctor prints a few lines for a healthy host, and -d shows all" {
	run_at_width 80 --from "$H100" doctor
	assert_status 0
	((${#lines[@]} <= 12)) || fail "$output"
	assert_matches "$output" '[0-9]+ checks passed, [0-9]+ skipped; -d shows all\.$'
	run_at_width 80 --from "$H100" doctor -d
	assert_contains "$output" 'ok       port-state: mlx5_0/1, mlx5_1/1, '
}

@test "doctor's report has its exit status, and a pipe or -t gets the table" {
	local down=$ROOT/tests/data/hosts/h100-roce-two-rails-down.capture
	run_at_width 80 --from "$down" doctor
	assert_status 4
	assert_matches "$output" '^fault    '
	run_at_width 80 --from "$down" doctor -t
	assert_matches "$output" '^CHECK +SEVERITY'
	run rdmatool --from "$down" doctor
	assert_matches "$output" '^CHECK +SEVERITY +ABOUT +EVIDENCE +FIX'
}

@test "doctor counts no checks when a filter hides some findings" {
	run_at_width 80 --from "$H100" doctor severity ok
	assert_contains "$output" 'ok       kernel: host'
	refute_contains "$output" 'checks passed'
}

@test "doctor folds what a job's variable does to many ports into one finding" {
	printf 'base %s\nfact job-variables 100\ntext NCCL_IB_GID_INDEX 0\n' "$H100" | mkcapture >"$BATS_TEST_TMPDIR/pinned"
	run_at_width 80 --from "$BATS_TEST_TMPDIR/pinned" doctor
	assert_contains "$(tr -s '\n ' ' ' <<<"$output")" "RoCE v1 on $(seq -f mlx5_%g/1 -s ', ' 0 11), which"
	assert_contains "$output" '2 warnings.'
	refute_contains "$output" 'skipped  '
	run rdmatool --from "$BATS_TEST_TMPDIR/pinned" doctor check nccl-gid-index severity warning --no-header
	assert_equal "${#lines[@]}" 12
}

@test "conn prints the whole cause on a narrow terminal, also if --fields names it" {
	local fields cause="it sent 32 packets that the peer never got; the peer's source GID has been removed or has moved"
	for fields in +lqpn +cause lqpn,cause; do
		run_at_width 50 --from "$ROOT/tests/data/stuck" conn host gpu1 lqpn 17 --fields $fields
		assert_fits 50
		assert_matches "$(tr -s '\n ' ' ' <<<"$output")" "^[A-Z -]+[a-zA-Z0-9/_. ]* 17 [a-zA-Z0-9/_. ]*$cause"
	done
	run_at_width 80 --from "$ROOT/tests/data/stuck" conn summary group stuck
	assert_contains "$(tr -s '\n ' ' ' <<<"$output")" "$cause"
}

@test "explain separates errors with an empty line, and breaks a heading only between fields" {
	run_at_width 80 explain "$ROOT/tests/data/errors.log" --limit 2
	assert_matches "$output" $'\n    next: rdmatool doctor\n\nfile '
	run_at_width 30 explain "$ROOT/tests/data/stuck.log"
	assert_matches "$output" $'\n  status RETRY_EXC_ERR\n  vendor-err 0x0  pid 281\n'
}
