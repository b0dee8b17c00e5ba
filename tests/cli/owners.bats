# The owner fields, ps and the tree, on a built capture.
load helpers
load owners

@test "an owner is found through the thread, the PD or the context, and is otherwise unknown" {
	replay_csv res show qp --fields lqpn,owner,process,process-name,user,job
	assert_output '17,process,100,trainer,ml,slurm:4242
18,process,100,trainer,ml,slurm:4242
19,process,200,store,operator,unit:store.service
20,unknown,,unknown,,
21,kernel,,nvmet_rdma,,'
	assert_equal "$stderr" ''
}

@test "the default output has none of the owner fields" {
	replay res show qp lqpn 17,21
	assert_output 'link hca0/1 lqpn 17 type RC state RTS pdn 1 pid 101 comm worker 
link hca0/1 lqpn 21 type RC state RTS comm [rdma_cm] '
}

@test "pid selects by thread or by process" {
	assert_equal "$(list_lqpns pid 101)" 17
	assert_equal "$(list_lqpns pid 100)" '17 18'
	assert_equal "$(list_lqpns pid ^100)" 19
	replay_csv ps pid 101 --fields process,threads
	assert_output '100,"100,101"'
}

@test "a QP has the addresses of its own cm_id, and not those of an earlier QP's" {
	replay_csv res show qp --fields lqpn,local-addr,peer-addr lqpn 17,19,21
	assert_output '17,[2001:db8::1]:40000,[2001:db8::9]:7471
19,,
21,192.0.2.1:4420,192.0.2.9:50000'
	assert_equal "$(list_lqpns peer-addr 192.0.2.0/24)" 21
}

@test "a connected cm_id whose thread has exited belongs to the owner of its QP" {
	replay_csv res show cm_id cm-idn 2 --fields process
	assert_output 100
}

@test "ps has a row for each owner and device" {
	replay_csv ps
	assert_status 0
	assert_output '100,trainer,ml,slurm:4242,hca0,1,1,1,2,2,0,3,1,8192,8192,65536
200,store,operator,unit:store.service,hca0,1,1,0,1,1,1,0,0,1048576,2097152,unlimited
200,store,operator,unit:store.service,hca1,1,1,0,0,1,0,0,0,1048576,2097152,unlimited
300,idle,4000,,hca0,0,0,0,0,0,0,0,0,0,0,
300,idle,4000,,uverbs1 (deleted),,,,,,,,,,0,
,ib_core,,,hca0,0,1,0,0,0,0,0,0,0,,
,nvmet_rdma,,,hca0,0,0,0,1,0,0,1,0,0,,
,unknown,,,hca0,1,1,0,1,0,0,0,0,0,,'
	assert_equal "$stderr" ''
}

@test "in JSON, a deleted device is named by its node" {
	replay -j ps deleted on
	assert_json 'map([.process, .ifname, .node])' '[[300,null,"uverbs1"]]'
}

@test "an unlimited memlock is a word for people and filters, and a number in JSON" {
	replay -j ps hca1 memlock unlimited --fields memlock
	assert_output '[{"memlock":18446744073709551615}]'
	replay_csv ps memlock 0-1M --fields process
	assert_output 100
}

@test "CAP_IPC_LOCK counts only in the first user namespace" {
	replay_csv ps hca0 owner process --fields process,ipc-lock
	assert_output $'100,off\n200,on\n300,off'
}

@test "the start time is read past a name that holds parentheses" {
	replay_csv ps pid 100 --fields started
	assert_output 2025-12-31T00:02:03.450Z
}

@test "a kind that cannot be listed has no count, and hides no other" {
	amend_capture <<<$'fact table mr 0\nerror 5'
	replay_csv ps pid 200 --fields dev,qp,mr,mr-bytes
	assert_refused 3 'hca0: cannot list MRs'
	assert_output $'hca0,1,,\nhca1,0,1,1048576'
}

@test "lengths that add up past 64 bits stay at the largest number" {
	amend_capture <<<$'fact table mr 1\nrows RES_MR 2 RES_MRN=0+ RES_MRLEN=0xfffffffffffff000 RES_PDN=0 RES_PID=200'
	replay_csv ps hca1 --fields mr-bytes
	assert_output 18446744073709551615
}

@test "ps reports when descriptors may be missing, and does not count them as none" {
	amend_capture <<<$'fact uverbs-holders\ntext refused 12\\n'
	replay_csv ps pid 100 --fields qp,descriptors
	assert_refused 0 '12 processes cannot be inspected'
	assert_output 2,
}

@test "a malformed list of descriptors is an error" {
	amend_capture <<<$'fact uverbs-holders\ntext open 100 three\\n'
	replay ps
	assert_refused 1 "malformed line 'open 100 three'"
}

@test "with a foreign /proc no owner is named, and there is one diagnostic" {
	amend_capture <<<$'fact pid-namespace\ntext foreign'
	replay_csv res show qp lqpn 17-19 --fields pid,comm,process,process-name,user
	assert_refused 0 '/proc is not that of this pid namespace'
	assert_output $'101,,,unknown,\n,,,unknown,\n200,,,unknown,'
}

@test "the tree nests resources under device, owner, context and PD" {
	replay res tree hca0
	assert_output 'hca0
  process 100 trainer user ml job slurm:4242
    ctx 0
      pd 1
        qp 17 type RC state RTS peer-addr [2001:db8::9]:7471
        qp 18 type RC state ERR
        mr 0 mrlen 4096
        mr 1 mrlen 4096
      cq 0 cqe 63
    cm_id 0 cm-state DISCONNECT lqpn 17 local-addr 192.0.2.1:1 peer-addr 192.0.2.66:1
    cm_id 1 cm-state DISCONNECT lqpn 19 local-addr 192.0.2.1:1 peer-addr 192.0.2.66:1
    cm_id 2 cm-state CONNECT lqpn 17 local-addr [2001:db8::1]:40000 peer-addr [2001:db8::9]:7471
  process 200 store user operator job unit:store.service
    ctx 1
      pd 2
        qp 19 type RC state RTS
        mr 2 mrlen 1048576
        srq 0
  [ib_core]
    pd 0
  [nvmet_rdma]
    qp 21 type RC state RTS peer-addr 192.0.2.9:50000
    cm_id 3 cm-state CONNECT lqpn 21 local-addr 192.0.2.1:4420 peer-addr 192.0.2.9:50000
  unknown
    ctx 2
      pd 3
        qp 20 type UD state RTS'
}

@test "a filtered tree includes the ancestors of its matches, and JSON nests the same way" {
	replay -j res tree state ERR
	assert_output '[{"ifindex":0,"ifname":"hca0","owners":[{"owner":"process","process":100,"process-name":"trainer","user":"ml","job":"slurm:4242","ctx":[{"ctxn":0,"pd":[{"pdn":1,"qp":[{"lqpn":18,"port":1,"type":"RC","state":"ERR"}]}]}]}]}]'
	replay -j res tree pid 999
	assert_output '[]'
	replay -j res tree hca9
	assert_refused 1 "there is no device 'hca9'"
	assert_output '[]'
}

@test "a port that is named leaves the other port's QPs out of the tree" {
	amend_capture <<-E
		fact devices
		msg DEV_INDEX=1 DEV_NAME=hca1 PORT_INDEX=2
		fact table qp 1
		rows RES_QP 2 PORT_INDEX=1+ RES_LQPN=17+ RES_PDN=0 RES_TYPE=2 RES_STATE=3 RES_PID=200
	E
	replay_csv res tree hca1/2 kind qp,mr --fields kind,id,link
	assert_output $'qp,18,hca1/2\nmr,0,'
	replay_csv res tree link ^hca1/2 kind qp --fields id
	assert_output 17
}

@test "10,000 QPs fold into a few lines, with scattered ids, many PDs and many peers" {
	amend_capture <<-E
		fact table pd 1
		rows RES_PD 5000 RES_PDN=0+ RES_CTXN=0 RES_PID=200
		fact table qp 1
		rows RES_QP 5000 PORT_INDEX=1 RES_LQPN=100+ RES_PDN=0+ RES_TYPE=2 RES_STATE=3 RES_PID=200
		rows RES_QP 4999 PORT_INDEX=1 RES_LQPN=6000+2 RES_PDN=0 RES_TYPE=4 RES_STATE=3 RES_PID=200
		rows RES_QP 1 PORT_INDEX=1 RES_LQPN=20000 RES_PDN=0 RES_TYPE=2 RES_STATE=6 RES_PID=200
		fact table mr 1
		rows RES_MR 100 RES_MRN=0+ RES_MRLEN=4096 RES_PDN=7 RES_PID=200
		fact table cm_id 1
		$(for i in {1..6}; do
			echo "rows RES_CM_ID 9 RES_CM_IDN=${i}0+ RES_LQPN=1${i}0+ RES_STATE=5 RES_DST_ADDR=192.0.2.$i:7 RES_PID=200"
		done)
	E
	replay res tree hca1
	assert_output 'hca1
  process 200 store user operator job unit:store.service
    ctx 0
      pd 0-4999 count 5000
        qp 100-5099 count 5000 type RC state RTS peers 192.0.2.1,192.0.2.2,192.0.2.3 and 3 more
        qp 20000 type RC state ERR
        qp 6000,6002,6004,...,15996 count 4999 type UD state RTS
        mr 0-99 count 100 total 409600
    cm_id 10-18,20-28,30-38,...,60-68 count 54 cm-state CONNECT peers 192.0.2.1,192.0.2.2,192.0.2.3 and 3 more'
	assert_equal "$(rdmatool --from "$CAPTURE" -d res tree hca1 | grep -c '^ *qp ')" 10000
	assert_equal "$(rdmatool --from "$CAPTURE" -j res tree hca1 | jq '[.. | .qp? // empty | .[]] | length')" 10000
}

@test "names stay text in the tree" {
	amend_capture <<<$'fact file /proc/200/comm\ntext a\\x1b\\n  qp 1\\n'
	replay res tree hca1 kind ctx
	assert_equal "${#lines[@]}" 3
	refute_contains "$output" $'\e'
}

@test "options that choose or order columns make the tree a flat listing" {
	replay_csv res tree pid 200 --count-by kind --limit 2
	assert_output $'ctx,2\npd,2'
}

@test "a process that has the name of a kernel module is counted apart from it" {
	amend_capture <<-'END'
		fact file /proc/101/comm
		text rdma_cm\n
	END
	replay res show qp lqpn 17,21 --count-by comm
	assert_status 0
	assert_output $'comm rdma_cm count 1 \ncomm [rdma_cm] count 1 '
}

@test "a time is filtered by its day or minute, and what is no time is refused" {
	local started
	replay_csv ps pid 100 --fields started
	started=${lines[0]}
	for time in "$started" "${started:0:10}" "${started:0:16}" "${started:0:3}*"; do
		replay_csv ps pid 100 started "$time" --fields started
		assert_equal "${lines[0]}" "$started"
	done
	replay_csv ps started 1999-12-31
	assert_status 0
	assert_output ''
	for time in banana 'ban*' 2026-1 12:30; do
		replay_csv ps started "$time"
		assert_refused 2 "started: '$time' is not a time in UTC"
	done
}
