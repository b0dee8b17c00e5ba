#!/usr/bin/env bats
# capture --redact, on built captures and on recorded ones.

load helpers
load ../redact
load ../ring

setup_file() {
	export KEY=$BATS_FILE_TMPDIR/key PLANTED=$BATS_FILE_TMPDIR/planted REDACTED=$BATS_FILE_TMPDIR/redacted
	echo 'a key that is only for these tests' >"$KEY"
	mkcapture <"$ROOT/tests/data/planted.txt" | sed '1s/"kernel":"none"/"kernel":"6.8.0-numbat"/' >"$PLANTED"
	rdmatool --from "$PLANTED" capture --redact --key "$KEY" "$REDACTED"
}

setup() {
	cd "$BATS_TEST_TMPDIR" || return
}

# redact_capture CAPTURE OUTPUT: it fails if a kind of fact, or of line, has no redaction rule in its struct fact_type.
redact_capture() {
	run --separate-stderr rdmatool --from "$1" capture --force --redact --key "$KEY" "$2"
	assert_equal "$1: $status $stderr" "$1: 0 "
}

run_on_redacted() {
	run --separate-stderr rdmatool --from "$REDACTED" -j "$@"
}

@test "no planted value is left in any decoded byte" {
	read -ra planted < <(sed -n 's/^#!//p' "$ROOT/tests/data/planted.txt" | xargs)
	((${#planted[@]} > 30))
	redact_capture "$PLANTED" out
	assert_redacted "$PLANTED" out "${planted[@]}"
}

@test "doctor, gid pick and conn give the same results for every capture after redaction" {
	for built in adapter lossless monitored owners; do
		mkcapture <"$ROOT/tests/data/$built.txt" >"$built.capture"
	done
	for capture in ./*.capture "$ROOT"/tests/data/{,*/}*.capture; do
		redact_capture "$capture" out
		assert_equal "$capture"$'\n'"$(list_verdicts out)" "$capture"$'\n'"$(list_verdicts "$capture")"
	done
}

@test "every kind of fact in the description of the format has a rule" {
	# shellcheck disable=SC2016
	sed -n '/^## Facts/,/^###/p' "$ROOT/docs/development/capture-format.md" | cut -d '|' -f 2 -s | grep -o '`[^`]*`' | tr -d '`' |
		grep -vE '^(file|link|folder) PATH$' |
		sed -E 's/^nldev .*/nldev 5 1=0/; s/KEY$/devices/; s/ PATH$/ \/sys\/class\/infiniband\/rxe0\/ports\/1\/gids/
			s/ (PORT|ROUTE|LID|SAMPLE)\b/ 1/g; s/route ADDRESS/route PEER/; s/KIND/qp/; s/ADDRESS/0000:00:01.0/; s/SOURCE|PEER/192.0.2.1/g; s/NAME|NETDEV/eth0/
			s/ (INDEX|INODE|PID|FD|UID)\b/ 1/g; s/^/fact /; s/^fact namespaces/&\ntext netns 1 1 host/' | mkcapture >kinds
	(($(wc -l <kinds) > 35))
	redact_capture kinds out
}

@test "a fact, a line or an attribute without a redaction rule is left out, with a warning" {
	mkcapture >novel <<-E
		base $PLANTED
		fact file /sys/class/infiniband/mlx5_0/node_desc
		text platypus
		fact netdev ib0
		text mtu 2044\nalias platypus\n
		fact nldev 5 2=x706c61747970757300
		fact clock
		text platypus
	E
	run --separate-stderr rdmatool --from novel capture --redact out
	assert_status 0
	assert_stderr "warning: left out all or part of 4 facts that this rdmatool cannot redact, such as 'file /sys/"
	assert_redacted novel out platypus
	run --separate-stderr rdmatool --from out -j port
	assert_json '.[1].mtu' 2044
}

@test "GIDs stay those of their interfaces, and peers stay in their subnets" {
	for capture in "$PLANTED" "$REDACTED"; do
		run --separate-stderr rdmatool --from "$capture" gid --format csv --no-header --fields index,scope,local
		assert_equal "$(xargs <<<"$output")" '0,link,on 1,global,on 2,global,on 0,site,on 0,,on'
	done
	run_on_redacted port
	assert_json 'map(.netdev)[1]' ib0
	own=$(jq -r '.[0].addrs[0]' <<<"$output")
	run_on_redacted res show cm_id mlx5_0/1 src-addr "${own%/*}" peer-ip "$own"
	assert_json 'map(."dst-addr" | sub(".*:"; ""))' '["4420"]'
}

@test "jobs, pods and users stay recognisable as such" {
	run_on_redacted ps --fields process,job,pod,user
	assert_json 'map(.job | strings | gsub("[0-9a-f]{4,}|[0-9A-Z]{13}"; "N"))' '["slurm:N","pod:N-N-N-N-N","slurm:sN"]'
	assert_matches "$(jq -r 'map(.pod, .user | strings) | join(" ")' <<<"$output")" '^user-[0-9a-f]{10} ns-[0-9a-f]{10}/pod-[0-9a-f]{10}$'
	run --separate-stderr rdmatool --from "$REDACTED" doctor pid 100 check cgroup
	assert_matches "$output" 'job_[0-9]{10}.* hca_handle'
}

@test "keys and memory addresses are absent, and raw dumps were not captured" {
	run_on_redacted -dd res show mr mlx5_0
	assert_status 0
	assert_json '.[0] | with_entries(select(.key | test("key|iova|drv|mrlen")))' '{"mrlen":4096,"drv_odp":"explicit"}'
	run --separate-stderr rdmatool --from "$ROOT/tests/data/v1/host.capture" -j res query qp type UD
	assert_json 'map(has("qkey")) | any' true
	redact_capture "$ROOT/tests/data/v1/host.capture" out
	run --separate-stderr rdmatool --from out -j res query qp type UD
	assert_status 0
	assert_json 'map(has("qkey")) | unique' '[false]'
	run_on_redacted -r res show qp mlx5_0
	assert_stderr 'raw dumps were not captured'
}

@test "a device that timed out is still a fault, under its pseudonym" {
	printf 'base %s changed\nfact table qp 2\nerror 62\n' "$PLANTED" | mkcapture |
		sed 's/"error":62/&,"why":"device wombat0 did not answer within 10 seconds"/' >stuck
	redact_capture stuck out
	name=$(rdmatool --from out -j dev | jq -r '.[] | select(.ifindex == 2).ifname')
	run --separate-stderr rdmatool --from out doctor severity fault
	assert_status 4
	assert_contains "$output" "device $name timed out after 10 seconds"
}

@test "a redacted capture is marked as redacted" {
	assert_equal "$(head -n 1 "$REDACTED" | jq -c '[.redacted, .built]')" '[true,true]'
	run_on_redacted system --fields redacted
	assert_json '.[0].redacted' true
}

@test "hosts that share a key are paired as before, in files that are named after their pseudonyms" {
	mkdir caps
	for host in 0 2 3; do ring_capture $host 4 8 >caps/$host; done
	ring_capture 1 4 8 32 >caps/1
	for host in caps/*; do redact_capture "$host" public/; done
	assert_matches "$(echo public/*)" '^(public/host-[0-9a-f]{10}\.capture ?){4}$'
	run --separate-stderr rdmatool --from public -j conn --count-by verdict
	assert_json 'map([.verdict, .count]) | sort' '[["quiet",56],["stuck",8]]'
	run --separate-stderr rdmatool --from public -j conn verdict stuck
	[[ -f public/$(jq -r '.[0]."peer-host"' <<<"$output").capture ]]
}

@test "the same key gives the same capture, however its file ends, and no key gives another each time" {
	printf '\xef\xbb\xbf%s\r\n\r\n' "$(<"$KEY")" >edited
	rdmatool --from - capture --redact --key edited - <"$PLANTED" | cmp - "$REDACTED"
	for name in first second; do rdmatool --from "$PLANTED" capture --redact $name; done
	assert_equal "$(awk 'FNR == 2' first second "$REDACTED" | sort -u | grep -c hostname)" 3
}

@test "a key that is missing, empty or too large is refused, and a short one gets a warning" {
	: >empty
	while read -r key message; do
		run --separate-stderr rdmatool --from "$PLANTED" capture --redact --key "$key" out
		assert_status 1
		assert_stderr "$message"
	done <<-'E'
		absent cannot read the key absent: No such file
		empty the key empty is empty
		/dev/zero larger than 4 KiB
	E
	[[ ! -e out ]]
	run --separate-stderr rdmatool --from "$PLANTED" capture --redact --key <(echo secret) out
	assert_status 0
	assert_stderr 'whoever guesses it'
}

@test "what cannot be redacted as requested is refused, and no input is replaced" {
	cp "$PLANTED" in
	cp "$KEY" key
	while IFS='|' read -r words message; do
		# shellcheck disable=SC2086
		run --separate-stderr rdmatool $words
		assert_status 2
		assert_stderr "$message"
	done <<-'E'
		capture --key key out|--key needs --redact
		capture --redact --raw out|raw dumps cannot be redacted
		--from in capture --redact --query out|--query needs a live host
		--from in --from in capture --redact out|is about one host
		--from in capture --redact ./in|is also an input
		--from in capture --redact --key key key|is also an input
	E
	cmp in "$PLANTED"
	cmp key "$KEY"
}

@test "a damaged capture is named, and leaves no file behind" {
	mkdir out
	for fact in 'table qp 0' 'query-qp 0 100 3'; do
		printf 'base %s\nfact %s\nhex 0102030405\n' "$PLANTED" "$fact" | mkcapture >damaged
		TMPDIR=out run --separate-stderr rdmatool --from - capture --redact out/capture <damaged
		assert_status 1
		assert_stderr "standard input: damaged capture: '$fact': "
		assert_prints_nothing ls -A out
	done
}
