# The checks that every real driver must pass. A file starts the workload 'app' on the device $DEV.
# shellcheck disable=SC2154 # bats' run sets output and stderr

load ../helpers
load ../compat/link

# The fake firmware's counters that grow with time, and efa's counts of its own commands.
MOVING='rx_write_requests|submitted_cmds|completed_cmds|keep_alive_rcvd'

# start_on DEVICE JOB [KEY=VALUE]...: also registers one MR of 8,192 bytes.
start_on() {
	export DEV=$1
	make_link
	start_workload app dev "name=$DEV" mr size=8192 "${@:2}"
}

run_rdmatool() {
	run --separate-stderr guest rdmatool "$@" </dev/null
}

# get_qp_number N: the number of the workload's Nth QP, from 1.
get_qp_number() {
	workload_ids app qp | sed -n "$1p"
}

without_moving_counters() {
	sed -E "s/($MOVING)(\":| )[0-9]+/\1\2N/g"
}

# transcribe_listings PROGRAM
transcribe_listings() {
	guest env "dev=$DEV" "qp=$(get_qp_number 1)" "$GUEST_TABLES/transcribe" "$1" root driver-listings </dev/null |
		awk -f "$TABLES/rows.awk" | without_moving_counters
}

listings_are_those_of_rdma() {
	cd "$BATS_TEST_TMPDIR" || return
	transcribe_listings "$THEIRS" >theirs
	transcribe_listings "$OURS" >ours
	# Two programs that both print nothing would agree too.
	assert_contains "$(grep -P '^root -jdd resource show qp\t' ours)" "\"lqpn\":$(get_qp_number 1),"
	assert_contains "$(grep -P '^root -dd resource show mr\t' ours)" ' mrlen 8192 '
	allow_differences differences-6.1 >/dev/null
	allow_differences differences >/dev/null
	allow_differences driver-differences >/dev/null
	assert_same_rows
}

# Each QP has one reply, and every attribute that both it and the owner's ibv_query_qp have is the
# same. A handle is unique only within its context, so the state helps to pair them.
replies_are_the_owners() {
	local own
	own=$(job_output app | sed -n 's/^verbs //p' | jq -s .)
	run_rdmatool -jd --fields +subtype res query qp "$DEV" pid "$(job_pid app)"
	assert_status 0
	echo "$output" >"$BATS_FILE_TMPDIR/replies"
	assert_json 'map([.handle, .state]) | sort' "$(jq -c 'map([.handle, .state]) | sort' <<<"$own")"
	assert_equal "$(jq -r --argjson own "$own" '.[] | . as $reply |
		$own[] | select([.handle, .state] == [$reply.handle, $reply.state]) | to_entries[] |
		select($reply[.key] != null and $reply[.key] != .value) |
		"handle \($reply.handle): \(.key) is \($reply[.key]), not \(.value)"' <<<"$output")" ''
}

# Attributes that go together, for assert_attributes.
# shellcheck disable=SC2034 # the drivers' files use them
declare -g LID='dlid sl src-path-bits static-rate' \
	ROUTE='dgid sgid-index traffic-class hop-limit flow-label' \
	REQUESTER='timeout retry-cnt rnr-retry max-rd-atomic' \
	RESPONDER='min-rnr-timer max-dest-rd-atomic' \
	RECEIVES='max-recv-wr max-recv-sge' \
	SENDS='max-send-wr max-send-sge max-inline-data'

# assert_attributes N NAME...: the reply for the Nth QP has those attributes and no others, apart
# from what identifies it and what is computed from another attribute.
assert_attributes() {
	local own
	own=$(job_output app | sed -n 's/^verbs //p' | sed -n "$1p")
	assert_equal "QP $1: $(jq -r --argjson own "$own" '.[] |
		select([.handle, .state] == [$own.handle, $own.state]) | keys -
		["ifindex", "ifname", "port", "type", "subtype", "state", "cm-idn", "pid", "process", "process-name",
		 "handle", "timeout-ms", "min-rnr-timer-ms"] | join(" ")' "$BATS_FILE_TMPDIR/replies")" \
		"QP $1: $(xargs -n 1 <<<"${*:2}" | LC_ALL=C sort | xargs)"
}

# ps_counts QPS
ps_counts() {
	run_rdmatool -j ps
	assert_status 0
	assert_equal "$stderr" ''
	assert_json "map(select(.process == $(job_pid app)) | [.ifname, .qp, .mr, .\"mr-bytes\"])" "[[\"$DEV\",$1,1,8192]]"
}

# doctor_finds [CHECK]...: those warn, and no check fails.
doctor_finds() {
	run_rdmatool -j doctor
	assert_status 0
	assert_json 'map(select(.severity | IN("ok", "skipped") | not) | .check) | join(" ")' "$*"
	assert_json 'map(select(.check | IN("port-state", "verbs")) | "\(.severity) \(.about)")' "[\"ok $DEV/1\",\"ok $DEV\"]"
}

# metrics_count TYPE QPS: of that type in RTS. Leaves the metrics in $output.
metrics_count() {
	run_rdmatool metrics
	assert_status 0
	assert_equal "$stderr" ''
	assert_equal "$(awk '/^rdma_scrape_collector_success/ { print $2 }' <<<"$output" | sort -u)" 1
	assert_equal "$(grep -v '^#' <<<"$output" | sed 's/ [^ ]*$//' | sort | uniq -d)" ''
	assert_sample "rdma_port_state{device=\"$DEV\",port=\"1\"} 4"
	assert_sample "rdma_registered_bytes{device=\"$DEV\"} 8192"
	assert_sample "rdma_qps{device=\"$DEV\",port=\"1\",type=\"$1\",state=\"RTS\"} $2"
}

assert_sample() {
	grep -qxF "$1" <<<"$output" || fail "no sample $1" "$(grep "^${1%%\{*}" <<<"$output")"
}

# replay_is_the_same [COMMAND]...: those too, from a capture with raw dumps.
replay_is_the_same() {
	local capture=$BATS_TEST_TMPDIR/capture batch=$BATS_TEST_TMPDIR/batch live
	printf '%s\n' dev link port gid res 'res show '{qp,cm_id,cq,mr,pd,ctx,srq} 'res tree' 'res query qp' ps \
		'stat qp' "$@" >"$batch"
	run_rdmatool capture --query ${1:+--raw} "$capture"
	assert_status 0
	run_rdmatool -ddf -b "$batch"
	live=$(printf '%s\n' "$output" "$stderr" "$status")
	assert_contains "$live" " lqpn $(get_qp_number 1) "
	run --separate-stderr rdmatool --from "$capture" -ddf -b "$batch"
	diff -u <(echo "$live") <(printf '%s\n' "$output" "$stderr" "$status")
}

# has_no_raw_dumps DRIVER
has_no_raw_dumps() {
	run_rdmatool -r res show qp
	assert_status 1
	assert_equal "$stderr" "rdmatool: $DEV: the $1 driver has no raw QP dumps; try 'rdmatool res query qp'"
}
