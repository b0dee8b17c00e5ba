#!/usr/bin/env bats
# As a replacement for rdma: beside Debian's, under the scripts that call it, and without its faults.

load helpers
load compat/link

setup_file() {
	reset_guest
	make_link
	load_testhca
	guest rdma stat qp set link rxe1/1 auto type,pid on </dev/null
	start_rping pair 192.0.2.1 7471
	pause_rping pair
	start_workload app qp state=rts count=2 qp type=uc state=err qp state=reset srq count=3 \
		mr count=2 dev name=rxe1 qp count=2 qp type=ud state=rts mr
	mapfile -t qps < <(workload_ids app qp)
	export app bound_qp=${qps[0]} srq_qp=${qps[5]}
	app=$(job_pid app)
	guest rdma stat qp bind link rxe0/1 lqpn "$bound_qp" </dev/null
	guest rdma stat qp bind link rxe0/1 lqpn "${qps[1]}" cntn \
		"$(guest rdma -j stat qp show link rxe0/1 </dev/null | jq '.[0].cntn')" </dev/null
	! kernel_at_least 5.16 || guest rdma stat unset link testib0/2 optional-counters </dev/null
}

# print_rows PROGRAM: the forms of output do not depend on the kernel, so only the latest gets them all.
print_rows() {
	local user brief=''
	[[ $KERNEL_NAME == latest ]] || brief=1
	for user in root nobody; do
		guest -u "$user" -t 900 env "app=$app" "bound_qp=$bound_qp" "srq_qp=$srq_qp" "brief=$brief" \
			"$GUEST_TABLES/transcribe" "$1" "$user" listings </dev/null
	done | awk -f "$TABLES/rows.awk"
}

# write_rows PROGRAM: writes its rows to 'theirs' and rdmatool's to 'ours', in the test's directory.
write_rows() {
	local commands rows=$BATS_FILE_TMPDIR/ours
	cd "$BATS_TEST_TMPDIR" || return
	[[ -e $rows ]] || print_rows "$OURS" >"$rows"
	cp "$rows" ours
	print_rows "$1" >theirs
	# Two programs that both print nothing would agree too.
	while read -r commands; do
		kernel_at_least 5.16 || [[ $commands != *@(ctx|srq|'statistic mode'*) ]] || continue
		grep -qP "^root -jdd $commands\t\d+\t\{" ours || fail "no rows: $commands"
	done < <(sed -n 's/^all\t//p' "$TABLES/listings")
	assert_contains "$(grep -P '^nobody -dd resource show qp\t' ours)" " pid $app "
	assert_contains "$(tail -n 1 ours)" $'statistic mr\tstatus'
	grep -qP "^root $(tail -n 1 "$TABLES/listings" | cut -f 2)\tstatus" ours
}

# run_on_built_capture ARGUMENT...: on the built capture, for what only hardware sends.
run_on_built_capture() {
	mkcapture <"$ROOT/tests/data/adapter.txt" >"$BATS_TEST_TMPDIR/built"
	run --separate-stderr rdmatool --from "$BATS_TEST_TMPDIR/built" "$@"
}

# bats test_tags=all-kernels
@test "every listing is that of rdma 6.1, byte for byte, but for the listed differences" {
	local unused
	write_rows "$THEIRS"
	kernel_at_least 5.13 || allow_differences differences-linux-5.10 >/dev/null
	unused=$(allow_differences differences-6.1 && allow_differences differences)
	assert_same_rows
	[[ $KERNEL_NAME != latest ]] || assert_equal "$unused" ''
}

@test "every listing is that of the latest rdma, byte for byte, but for the listed differences" {
	write_rows rdma-latest
	allow_differences differences >/dev/null
	assert_same_rows
}

@test "what rdma has gained since 6.1 has the form of 7.1" {
	local monitor=on
	kernel_at_least 6.12 || monitor=off
	run_script 'rdma dev show rxe1 | cut -d : -f 2-; rdma system; rdma stat qp mode link rxe1/1
		rdma -o stat show link testib0/2; rdma -ddo res show qp link rxe0/1 type UC | cut -d \\ -f 2'
	assert_output " rxe1: node_type ca protocol roce node_guid 0000:00ff:fe00:0002 sys_image_guid 0000:00ff:fe00:0002 
netns shared privileged-qkey off monitor $monitor copy-on-fork on
link rxe1/1 mode qp auto type,pid on optional-counters off 
link testib0/2 \\    out_of_buffer 0 \\    packet_seq_err 0 
    drv_depth 128 drv_flags 0x80000001 drv_address 0x123456789abc drv_mode explicit "
}

@test "a capture replays the statistics and the settings" {
	local batch='system\nstat\nstat mode\nstat mode supported\nstat qp\nstat qp mode\nstat mr\n' live
	run_script "rdma capture /tmp/capture && printf '$batch' | rdma -dd -b -"
	assert_status 0
	live=$output
	assert_contains "$live" 'LQPN: <'
	run_script "printf '$batch' | rdma -dd --from /tmp/capture -b -"
	assert_output "$live"
}

@test "script: blktests finds a device by its netdev, adds one and deletes it" {
	run_script '/usr/bin/ip link add eth7 up type dummy && rdma link add eth7_rxe type rxe netdev eth7 &&
		rdma link show | sed -n "s,^link \([^/]*\)/.* netdev eth7 *$,\1,p" &&
		rdma link del eth7_rxe && ! rdma link | grep eth7'
	assert_status 0
	assert_output eth7_rxe
}

@test "script: Spiderpool finds the space after the netdev, and parses every number but port as a counter" {
	run_as_rdma link
	assert_contains "$output" $' netdev eth0 \n'
	run_as_rdma statistic -j
	assert_json '.[-1] | map_values(type)' \
		'{"ifname":"string","port":"number","out_of_buffer":"number","packet_seq_err":"number"}'
}

@test "script: rdma-core's tests put -j after the verb" {
	run_as_rdma link show -j
	assert_json '.[0] | [.ifname, .port, .netdev]' '["rxe0",1,"eth0"]'
}

@test "script: the kernel's selftests probe for a device, and read the word after netns" {
	run_script 'rdma dev show rxe0 >/dev/null && rdma link show rxe0 >/dev/null &&
		! rdma dev show absent && ! rdma link show absent && ! rdma dev set absent name other &&
		rdma dev set rxe0 name rxe0 && rdma system show | cut -d " " -f 1,2'
	assert_status 0
	assert_output 'netns shared'
}

@test "script: CEEMS reads decimal numbers from lines that start with dev or link" {
	run_script 'for kind in mr cq qp; do rdma resource show $kind; done; rdma statistic qp mode'
	assert_equal "$(grep -cvE '^(dev|link) ' <<<"$output")" 0
	assert_matches "$output" "dev rxe0 mrn [0-9]+ [^"$'\n'"]* mrlen 4096 pdn [0-9]+ pid $app comm workload "
	assert_matches "$output" "dev rxe1 cqn [0-9]+ cqe [0-9]+ [^"$'\n'"]* pid $app "
	assert_contains "$output" 'link rxe1/1 mode qp auto type,pid on'
}

@test "script: mlnx-tools sees the word exclusive only in that mode" {
	run_script 'rdma system show netns 2>&1 | grep -c exclusive
		rdma system set netns exclusive; rdma system show netns 2>&1 | grep -c exclusive
		rdma system set netns shared'
	assert_status 0
	assert_output $'0\n1'
}

@test "fault: an unknown or incomplete command, an unknown state and a full disk fail" {
	run_script 'for words in bogus "link add" "stat qp bind" "res show qp state RTSS"; do
		rdma $words; echo $?; done; rdma link >/dev/full; echo $?'
	assert_output $'2\n2\n2\n2\n1'
}

@test "fault: -j system is JSON" {
	run_as_rdma -j system
	assert_json '.[0] | [.netns, ."copy-on-fork"]' '["shared",true]'
}

@test "fault: driver values, iova and filters are 64 bits wide" {
	run_as_rdma -j -dd res show qp link rxe0/1 lqpn "$bound_qp"
	assert_contains "$output" '"drv_flags":2147483649,"drv_address":20015998343868'
	run_as_rdma res show qp lqpn $((bound_qp + (1 << 32)))
	assert_status 0
	assert_output ''
	run_on_built_capture res show mr mrn 0
	assert_contains "$output" ' iova 0x7f123456789a '
}

@test "fault: cut UTF-8 leaves JSON valid, and control bytes never reach the terminal" {
	start_workload odd comm name=$'a\e[2J\xe2\x82' pd
	run_as_rdma res show pd pid "$(job_pid odd)"
	assert_contains "$output" 'comm a\x1b[2J\xe2\x82 '
	run_as_rdma -j res show pd pid "$(job_pid odd)"
	assert_contains "$output" '"comm":"a\u001b[2J\\xe2\\x82"'
	stop_job odd
}

@test "fault: a driver key that repeats is numbered (built data)" {
	run_on_built_capture -j -dd res show qp lqpn 19
	assert_json '.[0] | [.drv_idx, .drv_idx_2, .drv_idx_3]' '[1,2,3]'
}

@test "fault: -r text is hex, names its QP, shows it once, and finds the GSI QP by number" {
	printf '\x01\x17\xab\x04' | set_raw_dump qp
	run_as_rdma -r res show qp link rxe0/1 lqpn "1,$bound_qp"
	assert_status 0
	assert_equal "$(grep -oE 'lqpn [0-9]+' <<<"$output" | sort -V | xargs)" "lqpn 1 lqpn $bound_qp"
	assert_equal "$(grep -cE '01 ?17 ?ab ?04' <<<"$output")" 2
	run_as_rdma -r res show qp link rxe0/1 lqpn 1
	assert_contains "$output" 'lqpn 1 '
}

# bats test_tags=all-kernels
@test "fault: poll-ctx has the kernel's meaning" {
	# ib_core polls the CQ of its MAD agent from the unbound workqueue.
	run_as_rdma -j res show cq dev rxe0 comm ib_core
	assert_json '.[]."poll-ctx"' UNBOUND_WORKQUEUE
}

@test "fault: new capability bits and the port space IB have names" {
	if kernel_at_least 6.2; then
		run_as_rdma -d dev show rxe0
		assert_contains "$output" ', FLUSH_GLOBAL, FLUSH_PERSISTENT, ATOMIC_WRITE>'
	fi
	run_on_built_capture -j res show cm_id cm-idn 1
	assert_json '.[].ps' IB
}

# bats test_tags=all-kernels
@test "fault: pid N finds what N's threads created" {
	require_kernel 5.13 'table of contexts'
	# The client resolves its address, and so opens the device, in a second thread.
	run_as_rdma -j res show ctx pid "$(job_pid pair-client)"
	assert_json "[length, .[0].pid != $(job_pid pair-client)]" '[1,true]'
}

@test "fault: a link without a port, dev for QPs, link for MRs, and hex are accepted" {
	run_script "rdma link show testib0 | wc -l; rdma res show qp dev rxe1 | wc -l
		rdma res show mr link rxe1/1 | wc -l; rdma res show qp rxe0 lqpn $(printf %#x "$bound_qp") | wc -l"
	assert_output $'2\n4\n1\n1'
}

@test "fault: each line of a batch stands alone" {
	run_script 'printf "%s\n" "res show qp type UD" "res show qp link rxe1/1" "dev set rxe1 name fresh" \
		"link show fresh/1" "dev set fresh name rxe1" bogus dev | rdma -b -'
	assert_status 2
	assert_stderr "-:6: 'bogus' is not"
	assert_equal "$(cut -d ' ' -f 2 <<<"$output" | uniq -c | xargs)" '5 rxe1/1 1 fresh/1'
}

@test "fault: a few descriptors serve any number of requests" {
	run_script "(ulimit -n 8; exec $THEIRS res show qp) >/dev/null 2>&1; echo \$?
		yes 'res show qp' | head -n 70 | (ulimit -n 8; exec rdma -b -) >/dev/null; echo \$?"
	assert_output $'1\n0'
}

@test "fault: a long SRQ list is whole, and QPs destroyed in mid-listing hide no others" {
	start_workload many dev name=rxe1 srq count=1000 gap=1
	run_as_rdma -j res show srq pid "$(job_pid many)"
	assert_status 0
	assert_json '.[].lqpn[]' "$(workload_ids many qp)"
	start_workload later dev name=rxe1 qp count=1000
	# The pipe stops the listing while the first thousand are destroyed.
	run_script "set -o pipefail; rdma res show qp link rxe1 | { read -r _; kill -9 $(job_pid many)
		while [ -d /proc/$(job_pid many) ]; do sleep 0.1; done; grep -c ' pid $(job_pid later) '; }"
	assert_status 0
	assert_output 1000
}
