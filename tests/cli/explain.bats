#!/usr/bin/env bats
# explain, on built logs.
# shellcheck disable=SC2154 # run sets stderr

load helpers

FIELDS=link,lqpn,opcode,status,vendor-err,call,errno,peer,count
LAST_ROW='00000000 00008813 080361b3 1ea142d3'

setup() {
	cd "$BATS_TEST_TMPDIR" || return
	LOG=$ROOT/tests/data/errors.log
}

# run_explain_csv FIELDS [ARGUMENT]...: as bare CSV.
run_explain_csv() {
	run --separate-stderr rdmatool explain --format csv --no-header --fields "$@"
}

@test "each form gives its values, and flushes come last" {
	run_explain_csv "line,host,$FIELDS" "$LOG"
	assert_status 0
	assert_output '3,gpu1,,,,RETRY_EXC_ERR,0x81,,,,1
4,gpu2,mlx5_2,,SEND,LOC_PROT_ERR,0x51,,,gpu1,1
5,gpu3,mlx5_1,26257,RECV,RETRY_EXC_ERR,0x81,,,192.0.2.1,1
7,gpu4,mlx5_0/1,31,RDMA_READ,RETRY_EXC_ERR,0x81,,,lid 5,1
9,gpu5,,932,SEND,RNR_RETRY_EXC_ERR,0x87,,,,1
10,gpu6,,221619,RDMA_WRITE,REM_ACCESS_ERR,0x88,,,,1
15,,mlx5_3,258,RECV,LOC_LEN_ERR,0xd7,,,,1
20,,mlx5_4,291,UMR,MW_BIND_ERR,0x78,,,,1
25,,mlx5_5,,,REM_INV_REQ_ERR,0x8a,,,,1
26,,,,,REM_OP_ERR,0x89,,,,1
27,,,68,,REM_ACCESS_ERR,0x88,,,,1
29,gpu7,mlx5_6/1,,,,,ibv_modify_qp,110,198.51.100.8,1
30,gpu8,,,,,,ibv_reg_mr,12,,1
2,gpu1,,,RECV,WR_FLUSH_ERR,0xf9,,,192.0.2.7,1
28,,,,,WR_FLUSH_ERR,,,,,1'
	run_explain_csv consequence,suspect,next "$LOG" line 2,7
	assert_output $'off,peer-or-network,rdmatool doctor link mlx5_0/1\non,earlier-error,'
	run_explain_csv next "$LOG" line 9
	assert_output 'rdmatool counters'
}

@test "each kind of message gives its values, and its similar lines give no row" {
	local expected message number=0
	mkdir logs
	while IFS=$'\t' read -r expected message; do
		((++number))
		printf '%s\n' "${message//\\n/$'\n'}" >"logs/$number"
		printf '{ "file": "logs/%d", "expected": "%s" }\n' "$number" "$expected"
	done < <(grep -v '^#' "$ROOT/tests/data/log-forms.tsv") >cases
	TZ=UTC run --separate-stderr rdmatool -jd explain logs --fields +errno
	assert_status 0
	# In one run with errors, the GID change is evidence for them.
	assert_equal "$(jq -r --slurpfile cases cases '. as $rows | $cases[] | . as $case
		| [$rows[] | select(.file == $case.file and .event != "GID_CHANGE")] as $found
		| select(if .expected == "none" then $found != [] else
			($found | length) != 1 or any(.expected | splits(" ") | split("="); ($found[0][.[0]] // "" | tostring) != .[1]) end)
		| "\(.expected): \($found | map(del(.meaning)))"' <<<"$output")" ''
}

@test "every next command runs on a host whose job has ended" {
	local command
	cut -f2 "$ROOT/tests/data/log-forms.tsv" | cat - "$LOG" | rdmatool -j explain |
		jq -r '.[].next // empty | select(startswith("rdmatool")) | sub(" link .*"; " link rxe0/1")' | sort -u >commands
	(($(wc -l <commands) > 8))
	while read -ra command; do
		run rdmatool --from "$ROOT/tests/data/demo.capture" "${command[@]:1}"
		assert_matches "${command[*]}: $status" ': [034]$'
	done <commands
	refute_contains "$(<commands)" 'qp'
}

@test "errors of several logs are ordered by time, whatever its form" {
	mkdir logs
	echo '[2026-03-02 09:00:03] n1:1:2 [0] NCCL WARN Call to ibv_create_qp failed' >logs/a
	printf '%s\n' 'Failed to create CQ' '[1772438402.5] [n2:1:0] ib_md.c:1 UCX  ERROR ibv_alloc_pd() failed' >logs/b
	echo '2026-03-02T03:00:01-05:00 n3 kernel: infiniband rxe0: set down' >logs/c
	echo 'Failed to create AH' >untimed
	TZ=CET-1 run_explain_csv file,line,time untimed logs
	assert_output 'logs/c,1,2026-03-02T08:00:01.000Z
logs/b,1,
logs/b,2,2026-03-02T08:00:02.500Z
logs/a,1,2026-03-02T08:00:03.000Z
untimed,1,'
	run rdmatool explain logs untimed host n3
	assert_matches "$output" '^LINE .* TIME +FILE.* logs/c '
	run -2 --separate-stderr rdmatool explain untimed hots n3
	assert_stderr "did you mean 'host'"
}

@test "a specific line precedes a general one, which then blames nothing" {
	run_explain_csv line,consequence,suspect,next <<-'END'
		[n1:70:0] ib_md.c:1 UCX  ERROR ibv_reg_mr(length=4096) failed: Cannot allocate memory
		[n1:70:0] ib_md.c:1 UCX  ERROR ibv_dealloc_pd() failed: Device or resource busy
		[9.5] mlx5_core 0000:3b:00.1: f:1:(pid 70): CREATE_MKEY(0x200) op_mod(0x0) failed, status limits exceeded(0x8), syndrome (0x1)
		[9.6] nvme nvme0: Connect rejected: status 8 (invalid service ID).
		[9.7] nvme nvme0: rdma connection establishment failed (-104)
	END
	assert_output '3,off,local,rdmatool res
4,off,peer,
1,on,earlier-error,
2,on,earlier-error,
5,on,earlier-error,'
	run_explain_csv host,next <<-'END'
		[n1:70:0] ib_md.c:1 UCX  ERROR ibv_reg_mr(length=4096) failed: Cannot allocate memory
		Mar  2 08:00:01 n2 kernel: mlx5_core 0000:3b:00.1: CREATE_MKEY(0x200) op_mod(0x0) failed, status limits exceeded(0x8)
	END
	assert_contains "$output" 'n1,rdmatool doctor check memlock'
}

@test "a GID change is a row only if an error of its host and device follows" {
	run_explain_csv line,event <<-'END'
		n1:1:2 [0] NCCL WARN NET/IB : mlx5_0:1 Got async event : GID table change
		n1:1:2 [0] NCCL WARN NET/IB : mlx5_1:1 Got async event : GID table change
		n2:1:2 [0] NCCL WARN NET/IB : mlx5_1:1 Got async event : GID table change
		n1:1:2 [0] NCCL WARN NET/IB: Got completion from peer n2<1> with status=12 hca mlx5_1
		n1:3:4 [0] NCCL WARN NET/IB : mlx5_1:1 Got async event : GID table change
	END
	assert_output $'2,GID_CHANGE\n4,'
}

@test "JSON of Docker, Loki and journald, compression and archives change nothing" {
	local expected wrapper
	expected=$(rdmatool explain "$LOG" --fields "$FIELDS")
	# shellcheck disable=SC2016 # jq's variables
	for wrapper in '{ log: (. + "\n"), stream: "stderr", time: "2026-03-02T08:00:01.5Z" }' \
		'{ labels: { job: "a" }, line: ({ log: . } | tojson), timestamp: "2026-03-02T09:00:01+01:00" }' \
		'{ MESSAGE: ., __REALTIME_TIMESTAMP: "1772438401000000" }' \
		'{ MESSAGE: ("\u001b[31m" + . | explode), __REALTIME_TIMESTAMP: "1772438401000000" }'; do
		assert_equal "$(jq -Rc "$wrapper" "$LOG" | sed 's/</\\u003c/g' | rdmatool explain --fields "$FIELDS")" "$expected"
	done
	run_explain_csv time,host,pid,call <<-'END'
		{"MESSAGE":"Couldn't create QP","_HOSTNAME":"n1","_PID":"70","__REALTIME_TIMESTAMP":"1772438402000000"}
		{"data":{"result":[{"stream":{"host":"n2"},"values":[["1772438401000000000","Couldn't create CQ"]]}]}}
	END
	assert_output $'2026-03-02T08:00:01.000Z,n2,,ibv_create_cq\n2026-03-02T08:00:02.000Z,n1,70,ibv_create_qp'
	mkdir job
	gzip <"$LOG" >job/rank0.gz
	cp "$ROOT/tests/data/demo.capture" job
	tar -czf job.tgz job
	assert_equal "$(rdmatool explain job.tgz --fields "$FIELDS")" "$expected"
	run_explain_csv file job.tgz --limit 1
	assert_output job.tgz/job/rank0.gz
}

@test "a truncated compressed log is never reported as free of errors" {
	seq 100000 | cat - "$LOG" | gzip -1 | head -c 100000 >large.gz
	run --separate-stderr -3 rdmatool explain large.gz
	assert_stderr 'cannot unpack large.gz: the gzip data is truncated'
	assert_stderr 'the rest may have one'
	gzip <"$LOG" | head -c -4 >small.gz
	run --separate-stderr -3 rdmatool -j explain small.gz
	assert_json length "$(rdmatool -j explain "$LOG" | jq length)"
	xz <"$LOG" | head -c -20 >small.xz
	run --separate-stderr -1 rdmatool explain small.xz
	assert_matches "$stderr" 'xzcat.*no log was read$'
}

@test "a progress bar of any length hides no error" {
	local error='n1:1:2 [0] NCCL WARN Call to ibv_create_qp failed'
	run_explain_csv line,host,call < <(yes ' 50%|#####     | 5/10 [00:01<00:01]' | head -100000 | tr '\n' '\r'
		echo " 60%|######    | 6/10 [00:01<00:01]$error"
		head -c 3000000 /dev/zero | tr '\0' .
		echo " ${error/n1/n2}")
	assert_status 0
	assert_output $'1,n1,ibv_create_qp\n2,n2,ibv_create_qp'
}

@test "the first error survives more flushes and later errors than are kept" {
	awk 'BEGIN { for (n = 1; n <= 16384; n++) printf "wr_id=0 status=5 qp_num=%d\n", n; print "wr_id=0 status=12" }' >flushes
	run_explain_csv line,status flushes --limit 1
	assert_status 0
	assert_output 16385,RETRY_EXC_ERR
	awk 'BEGIN { for (n = 1; n <= 4000; n++) printf "[1772438409.0] wr_id=0 status=10 qp_num=%d\n", n }' >later
	echo '[1772438401.0] wr_id=0 status=4' >first
	run_explain_csv file flushes later first --limit 1
	assert_status 3
	assert_output first
	assert_stderr 'more than 18000 different errors'
}

@test "without a row the hint suits the program" {
	run --separate-stderr rdmatool explain <<<'[n1:70:0] parser.c:1 UCX  INFO  UCX_* env variables: UCX_TLS=rc'
	assert_stderr UCX_LOG_LEVEL=diag
	run --separate-stderr rdmatool explain <<<'NCCL version 2.28.3'
	assert_stderr NCCL_DEBUG=WARN
	run --separate-stderr rdmatool explain <<<'hello'
	assert_matches "$stderr" 'of a known form$'
}

@test "a status in words, or in an adapter's own numbers, gets its verbs name" {
	run_explain_csv link,lqpn,status,vendor-err <<-'END'
		got bad completion with status: 0xc, vendor syndrome: 0x81
		isert: send failure: RNR retry counter exceeded (13) vend_err 87
		store: slice failed on local_nic mlx5_0: remote access error
		mlx5_1/1: QP 2345 error: local protection error (0x3b 0x0 0x93)
		mlx5_1/1: QP 2346 error: unrecognized status (0x23 0x0 0x9d)
		bnxt_en 0000:01:00.0: QPLIB: FP: CQ Processed Req wr_id[5] = 0xff00 with status 0xa
	END
	assert_output ',,RETRY_EXC_ERR,0x81
,,RNR_RETRY_EXC_ERR,0x87
mlx5_0,,REM_ACCESS_ERR,
mlx5_1/1,2345,LOC_PROT_ERR,0x3b
mlx5_1/1,2346,,0x23
,,RETRY_EXC_ERR,'
}

@test "asynchronous errors and libfabric's failed requests have rows, and other events have none" {
	run_explain_csv host,link,event,call,errno,suspect <<-'END'
		gpu1:1:2 [0] NCCL WARN NET/IB : Got async event : port error
		gpu1:1:2 [0] NCCL WARN NET/IB : mlx5_2:1 Got async event : port active
		gpu2:1:2 [0] NCCL WARN NET/IB: mlx5_2:1 async fatal event on QP (0x7f00): local access violation work queue error
		[gpu3:1:0] ib_device.c:468 UCX ERROR IB Async event on mlx5_3: local catastrophic error
		gpu4:1:2 [0] NCCL WARN NET/OFI Request 0x7f00 completed with error. RC: 103. Error: 15 (no answer)
	END
	assert_output 'gpu1,,PORT_ERR,,,local
gpu2,mlx5_2/1,QP_ACCESS_ERR,,,either-end
gpu3,mlx5_3,DEVICE_FATAL,,,local
gpu4,,,fi_cq_read,103,'
}

@test "syslog's prefix gives the host and the process, and a program's own prefix does not" {
	run_explain_csv host,pid --sort line <<-'END'
		Jan  9 10:46:33 gpu1 store[812]: status=1 wr_id=0
		2026-01-09T10:46:33.5+00:00 gpu2 kernel: status=2 wr_id=0
		2026-01-09 10:46:33 error store[3]: status=4 wr_id=0
		Jan 19 10:46:33 ERROR store[3]: status=6 wr_id=0
	END
	assert_output $'gpu1,812\ngpu2,\n,\n,'
}

@test "on a terminal the paragraphs fit its width" {
	run script -qec "stty cols 80; rdmatool explain '$LOG'" /dev/null
	assert_status 0
	assert_equal "$(tr -d '\r' <<<"$output" | wc -L)" 80
	assert_contains "$output" $'\n    next: rdmatool doctor link mlx5_0/1\r'
}

@test "prefixes, line ends, colours and UTF-16 change nothing" {
	local expected prefix
	expected=$(rdmatool explain "$LOG" --sort line --fields "line,$FIELDS")
	for prefix in '[%5d.000123] ' 'Jan  9 10:46:%02d node9 kernel: ' '2026-01-09T10:46:%02d.5+00:00 node9 app[7]: ' \
		'[Fri Jan  9 10:46:%02d 2026] ' ' 12: ' '[1,12]<stderr>:' '[rank3]: ' '> ' '\033[31m'; do
		assert_equal "$(awk -v prefix="$prefix" '{ printf prefix, NR; print }' "$LOG" | rdmatool explain --sort line --fields "line,$FIELDS")" "$expected"
	done
	assert_equal "$(sed 's/$/\r/' "$LOG" | rdmatool explain --sort line --fields "line,$FIELDS")" "$expected"
	assert_equal "$(iconv -t UTF-16 "$LOG" | head -c -2 | rdmatool explain --sort line --fields "line,$FIELDS")" "$expected"
}

@test "interleaved ranks retain their own second lines" {
	run_explain_csv host,lqpn,status < <(paste -d '\n' <(sed 's/^/ 1: /' "$LOG") \
		<(sed 's/^/12: /; s/gpu/cpu/; s/qp_num=26257/qp_num=9/; s/QP 0x1f/QP 0x8/; s/080361b3/08000007/' "$LOG"))
	assert_equal "$(grep '^[cg]pu[346]' <<<"$output" | xargs)" "gpu3,26257,RETRY_EXC_ERR cpu3,9,RETRY_EXC_ERR \
gpu4,31,RETRY_EXC_ERR cpu4,8,RETRY_EXC_ERR gpu6,221619,REM_ACCESS_ERR cpu6,7,REM_ACCESS_ERR"
}

@test "rows that could belong to either of two hosts are given to neither" {
	run_explain_csv host,lqpn <<-END
		mlx5: gpu1: got completion with error:
		mlx5: gpu2: got completion with error:
		$LAST_ROW
		${LAST_ROW/080361b3/08000007}
	END
	assert_output $',221619\n,7'
}

@test "a paste that lost its first bracket retains its second line" {
	run_explain_csv lqpn < <(sed -n '7s/^.//p; 8p' "$LOG")
	assert_output 31
}

@test "repeats fold, and --count-by adds them up" {
	cat "$LOG" "$LOG" "$LOG" >thrice
	run_explain_csv line,count thrice status RETRY_EXC_ERR
	assert_output $'3,3\n5,3\n7,3'
	run_explain_csv status,count thrice --count-by status --limit 1
	assert_output RETRY_EXC_ERR,9
}

@test "a heading without its CQE is an error of unknown status" {
	run_explain_csv host,status,meaning <<<'mlx5: gpu1: got completion with error:'
	assert_matches "$output" '^gpu1,,.*paste all four of its rows'
}

@test "a log without an RDMA error is reported as such, whatever else has a status" {
	run --separate-stderr rdmatool -j explain <<-'END'
		systemd[1]: job.service: Main process exited, code=exited, status=1/FAILURE
		chat completion failed with status 4
		rdma_cm event RDMA_CM_EVENT_ESTABLISHED status=0
		polled wr_id=7 status=0 vendor_err=0
		NCCL INFO dlvsym failed on ibv_reg_mr_iova2 - undefined symbol
		mlx5_core 0000:3b:00.0 eth0: Error cqe on cqn 0x1, ci 0x2, qn 0x3, opcode 0xd, syndrome 0x2, vendor syndrome 0x68
		00000000 00008813 080361b3 1ea142d3
		==> 136 "%s on %s (synd 0x%x vend 0x%x)"
		3 libibverbs.so.1(ibv_reg_mr+0x29) called from report_error
		[gpu1:1:0] ib_md.c:325 UCX  DEBUG ibv_reg_mr(length=1) failed: Bad address
		NCCL INFO Call to ibv_modify_qp failed with 110 Connection timed out, retrying 1/34
		vpn: remote access error for user 7
		iw_cxgb4: AE qpid 1026 opcode 0 status 0x1 type 0 len 0x0 wrid.hi 0x0 wrid.lo 0x0
	END
	assert_status 0
	assert_output '[]'
	assert_stderr 'standard input holds no RDMA error'
}

@test "a status is explained by its number or any of its names" {
	local name
	for name in 12 0xc RETRY_EXC_ERR ibv_wc_retry_exc_err IB_WC_RETRY_EXC_ERR 'transport retry counter exceeded'; do
		run_explain_csv status,suspect status "$name"
		assert_output RETRY_EXC_ERR,peer-or-network
		run_explain_csv status "$name"
		assert_output RETRY_EXC_ERR
	done
	for name in {0..23}; do
		run_explain_csv meaning status "$name"
		assert_matches "$output" '^"?[A-Z].*\."?$'
	done
	run --separate-stderr rdmatool explain status RETRY_EXC_ER
	assert_status 2
	assert_stderr "did you mean 'RETRY_EXC_ERR'?"
	run -2 rdmatool explain status 129
	run -2 rdmatool explain 129
}

@test "a missing file is named" {
	run --separate-stderr rdmatool explain absent
	assert_status 1
	assert_stderr 'cannot open absent: No such file'
}

@test "the next command holds nothing of the log but a device's name and numbers" {
	# shellcheck disable=SC2016 # the point is that nothing runs it
	run_explain_csv next <<<'NCCL WARN NET/IB: Got completion with error 12 hca mlx5_0;$(reboot)'
	assert_output 'rdmatool doctor link mlx5_0'
}

@test "with captures explain names the owner, the peer's host and what doctor finds on both" {
	local demo=$ROOT/tests/data/demo.capture qp
	mkdir captures
	printf '%s\n' "base $demo" 'fact file /proc/sys/kernel/hostname' 'text gpu1.example.org\n' | mkcapture >captures/a
	printf '%s\n' "base $ROOT/tests/data/hosts/pinned-v1-gid.capture" 'fact file /proc/sys/kernel/hostname' 'text gpu2\n' |
		mkcapture >captures/b
	qp=$(rdmatool --from "$demo" -j res show qp comm trainer --fields lqpn,process --limit 1)
	cat >log <<-END
		gpu1:$(jq '.[0].process' <<<"$qp"):1 [0] NCCL WARN NET/IB: Got completion from peer gpu2<1> with status=12 hca rxe0
		gpu2:1:1 [0] NCCL WARN NET/IB: Got completion from peer 10.9.9.9<1> with status=5 remoteGids::ffff:198.51.100.1
	END
	run --separate-stderr rdmatool -j --from captures explain log
	assert_status 0
	assert_json 'map([.["process-name"], .["peer-host"], .["peer-link"]])' '[["trainer","gpu2",null],[null,"gpu1.example.org","rxe1/1"]]'
	assert_json '.[0].findings | any(test("trainer.* in error"))' true
	assert_json '.[0]["peer-findings"] == .[1].findings' true
	run_explain_csv process-name --from "$demo" <<<"status=12 qp_num=$(jq '.[0].lqpn' <<<"$qp") vendor_err=0"
	assert_output trainer
	run_explain_csv line --from captures "$LOG" line 9
	assert_status 0
}

@test "with captures explain gives the faults that only both ends of a connection show" {
	run --separate-stderr rdmatool -j --from "$ROOT/tests/data/stuck/" explain "$ROOT/tests/data/stuck.log"
	assert_status 0
	assert_json '.[0].findings | map(select(test("peer.s source GID has been removed"))[:34]) | .[]' \
		'process 274 (ib_write_bw): QP 17 a
process 281 (ib_write_bw): QP 21 o'
}

@test "explain and diagnose agree on recorded and built incidents" {
	local incident file diagnosis explained captures
	for incident in unequal-mtu isolated-rails ib-and-ethernet retry-exceeded; do
		captures=()
		for file in "$ROOT/tests/data/incidents/$incident"/*.capture; do captures+=(--from "$file"); done
		diagnosis=$(rdmatool -j diagnose "${file%/*}" | jq '.[0]') || true
		explained=$(rdmatool -j "${captures[@]}" explain "${file%/*}" | jq '.[0]')
		assert_equal "$(jq -c '[.host, ."peer-host", ."peer-link"]' <<<"$explained")" \
			"$(jq -c '[.host, ."peer-host", ."peer-link"]' <<<"$diagnosis")"
		# Nothing in the captures of retry-exceeded shows why its packets were lost.
		[[ $incident == retry-exceeded ]] ||
			assert_contains "$(jq -r '.meaning, .findings[]' <<<"$explained")" "$(jq -r .summary <<<"$diagnosis")"
	done
}

# build_rails LMC SM_LID: gpu2 has LID 4 on two rails. Its second rail and gpu1's have this SM_LID.
build_rails() {
	local host device lid
	mkdir -p rails
	for host in gpu1 gpu2; do
		[[ $host == gpu1 ]] && lid=2 || lid=4
		{
			echo "base $ROOT/tests/data/incidents/rails-equal-lids/$host.capture table"
			for device in 0 1; do
				echo "fact nldev 5 1=$device 3=1"
				echo "msg DEV_INDEX=$device DEV_NAME=mlx5_$device PORT_INDEX=1 PORT_STATE=4" \
					"SUBNET_PREFIX=1 LID=$lid LMC=$1 SM_LID=$((device ? $2 : 1))"
			done
		} | mkcapture >"rails/$host.capture"
	done
}

# assert_peer DEVICE LID EXPECTED: the peer's host and link for an error of gpu1.
assert_peer() {
	run_explain_csv peer-host,peer-link --from rails <<-END
		[gpu1:400  :0:400] ib_mlx5_log.c:171  Transport retry count exceeded on $1:1/IB (synd 0x15 vend 0x81 hw_synd 0/0)
		[gpu1:400  :0:400] ib_mlx5_log.c:171  RC QP 0x1f wqe[3]: RDMA_READ s-- [rqpn 0x2a dlid=$2 sl=0 port=1 src_path_bits=0]
	END
	assert_output "$3"
}

@test "a peer's LID is resolved within the local port's subnet, and with the LMC" {
	build_rails 1 9
	assert_peer mlx5_0 4 gpu2,mlx5_0/1
	assert_peer mlx5_1 4 gpu2,mlx5_1/1
	assert_peer mlx5_0 5 gpu2,mlx5_0/1
	assert_peer mlx5_0 6 ,
}

@test "a LID that two rails may share gives the peer's host, but no port" {
	build_rails 0 1
	assert_peer mlx5_0 4 gpu2,
}
