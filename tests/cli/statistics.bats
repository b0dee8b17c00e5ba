#!/usr/bin/env bats
# statistic, system and frmr_pools on built replies, in the forms of rdma 7.1.

load helpers
load adapter

# emit_counters NAME=VALUE...
emit_counters() {
	local pair
	printf 'STAT_HWCOUNTERS{'
	for pair; do
		printf ' STAT_HWCOUNTER_ENTRY{ STAT_HWCOUNTER_ENTRY_NAME=%s STAT_HWCOUNTER_ENTRY_VALUE=%s }' \
			"${pair%=*}" "${pair#*=}"
	done
	printf ' }'
}

# emit_counter_statuses NAME[=ENABLED]...
emit_counter_statuses() {
	local pair
	printf 'STAT_HWCOUNTERS{'
	for pair; do
		printf ' STAT_HWCOUNTER_ENTRY{ STAT_HWCOUNTER_ENTRY_NAME=%s STAT_HWCOUNTER_INDEX=0' "${pair%=*}"
		[[ $pair != *=* ]] || printf ' STAT_HWCOUNTER_DYNAMIC=%s' "${pair#*=}"
		printf ' }'
	done
	printf ' }'
}

# with_statistics [STATEMENT]...: smi0 has no counters, and mlx5_0 has every kind.
with_statistics() {
	amend_capture <<END
fact nldev 17 1=0 3=1
msg $(emit_counters out_of_buffer=7 packet_seq_err=9007199254740993 cc_rx_ce_pkts=42)
fact nldev 17 1=0 3=2
msg $(emit_counters out_of_buffer=90 packet_seq_err=0)
fact nldev 17 1=3 3=1
error 22
fact nldev 24 1=0 3=1
msg $(emit_counter_statuses out_of_buffer cc_rx_ce_pkts=1 cc_rx_cnp_pkts=0)
fact nldev 24 1=0 3=2
msg $(emit_counter_statuses out_of_buffer cc_rx_ce_pkts=0)
fact nldev 24 1=3 3=1
error 22
fact nldev 17 1=0 3=1 75=19 74=2
msg STAT_MODE=1 STAT_AUTO_MODE_MASK=3 STAT_OPCOUNTER_ENABLED=1
fact nldev 17 1=0 3=2 75=19 74=2
msg STAT_MODE=2
fact table counter 0
rows STAT_COUNTER 1 PORT_INDEX=1 STAT_COUNTER_ID=1 STAT_MODE=1 RES_TYPE=2 RES_PID=100 RES_QP{ RES_QP_ENTRY{ RES_LQPN=17 } RES_QP_ENTRY{ RES_LQPN=18 } } $(emit_counters sent_pkts=5 rcvd_pkts=6)
rows STAT_COUNTER 1 PORT_INDEX=2 STAT_COUNTER_ID=3 STAT_MODE=2 RES_QP{ RES_QP_ENTRY{ RES_LQPN=19 } } $(emit_counters sent_pkts=0 rcvd_pkts=0)
fact table mr-counter 0
rows RES_MR 1 RES_MRN=0 $(emit_counters page_faults=1221 page_invalidations=0)
rows RES_MR 1 RES_MRN=1
$(printf '%s\n' "$@")
END
}

setup() {
	with_statistics
}

@test "each counter of a port has a line of its own, and JSON has no ifindex" {
	replay stat show link mlx5_0/1
	assert_output $'link mlx5_0/1 \n    out_of_buffer 7 \n    packet_seq_err 9007199254740993 \n    cc_rx_ce_pkts 42 '
	replay -o stat show link mlx5_0/1
	assert_output 'link mlx5_0/1 \    out_of_buffer 7 \    packet_seq_err 9007199254740993 \    cc_rx_ce_pkts 42 '
	replay -j stat show link mlx5_0/1
	assert_output '[{"ifname":"mlx5_0","port":1,"out_of_buffer":7,"packet_seq_err":9007199254740993,"cc_rx_ce_pkts":42}]'
}

@test "counters are chosen, filtered and sorted as ordinary fields" {
	replay stat mlx5_0 --fields link,out_of_buffer,cc_rx_ce_pkts --sort -out_of_buffer --format csv
	assert_output $'link,out_of_buffer,cc_rx_ce_pkts\nmlx5_0/2,90,\nmlx5_0/1,7,42'
	replay stat mlx5_0 packet_seq_err 1- --fields port
	assert_output 'port 1 '
	replay stat qp mlx5_0 sent_pkts 1- --fields cntn,rcvd_pkts
	assert_output 'cntn 1 rcvd_pkts 6 '
	replay stat mlx5_0 --fields out_of_bufer
	assert_refused 2 "did you mean 'out_of_buffer'?"
}

@test "a port without counters is an error alone, and a warning among others" {
	replay stat show link smi0/1
	assert_refused 1 'smi0/1: the driver has no counters'
	replay stat --fields link
	assert_refused 0 'warning: smi0/1: the driver has no counters'
	assert_output $'link mlx5_0/1 \nlink mlx5_0/2 '
}

@test "counters that cannot be read, or whose device is gone, are missing and not zero" {
	with_statistics 'fact nldev 17 1=0 3=1' 'error 22' 'fact nldev 5 1=3 3=1' 'error 22'
	replay stat --fields link
	assert_status 3
	assert_stderr 'mlx5_0/1: the driver failed to read its counters'
	assert_stderr 'smi0/1: the device was removed'
	assert_output 'link mlx5_0/2 '
}

@test "stat mode leaves out a port whose optional counters are all off" {
	replay stat mode mlx5_0
	assert_output $'link mlx5_0/1 optional-counters \n    cc_rx_ce_pkts'
	replay -j stat mode link mlx5_0/2
	assert_output '[]'
	replay stat mode supported link mlx5_0/1
	assert_output $'link mlx5_0/1 supported optional-counters \n    cc_rx_ce_pkts,\n    cc_rx_cnp_pkts'
	replay -j stat mode supported link mlx5_0/2
	assert_output '[{"ifname":"mlx5_0","port":2,"supported optional-counters":["cc_rx_ce_pkts"]}]'
}

@test "stat qp mode reports whether QPs get the optional counters" {
	replay stat qp mode link mlx5_0
	assert_output $'link mlx5_0/1 mode qp auto type,pid on optional-counters on \nlink mlx5_0/2 mode qp auto off '
	replay -j stat qp mode mlx5_0 binding manual
	assert_output '[{"ifindex":0,"ifname":"mlx5_0","port":2,"mode":"qp auto off"}]'
	replay stat qp mode link mlx5_0/2 lqpn 5
	assert_refused 0 "'lqpn' is not a field of stat-qp-mode, and is ignored"
	assert_output 'link mlx5_0/2 mode qp auto off '
}

@test "a QP counter ends with its QPs, and any of them finds it" {
	replay stat qp show link mlx5_0/1 lqpn 18
	assert_output $'link mlx5_0/1 cntn 1 qp-type RC pid 100 comm trainer \n    sent_pkts 5 \n    rcvd_pkts 6 \n    LQPN: <17,18>'
	replay -o stat qp show link mlx5_0/2
	assert_output 'link mlx5_0/2 cntn 3 \    sent_pkts 0 \    rcvd_pkts 0 \    LQPN: <19>'
	replay -j stat qp show link mlx5_0/1
	assert_output '[{"ifindex":0,"ifname":"mlx5_0","port":1,"cntn":1,"qp-type":"RC","pid":100,"comm":"trainer","sent_pkts":5,"rcvd_pkts":6,"lqpn":[17,18]}]'
}

@test "an MR's counters follow its mrn" {
	replay stat mr dev mlx5_0
	assert_output $'dev mlx5_0 mrn 0 \n    page_faults 1221 \n    page_invalidations 0 \ndev mlx5_0 mrn 1 '
	replay -j stat show mr dev mlx5_0 mrn 0
	assert_output '[{"ifindex":0,"ifname":"mlx5_0","mrn":0,"page_faults":1221,"page_invalidations":0}]'
}

@test "system has no space at its end, and netns may be named" {
	amend_capture <<<$'fact nldev 6\nmsg SYS_NETNS_MODE=0 SYS_PRIVILEGED_QKEY_MODE=1 SYS_MONITOR_MODE=1 SYS_COPY_ON_FORK=1'
	replay system show netns
	assert_output 'netns exclusive privileged-qkey on monitor on copy-on-fork on'
	replay -j system
	assert_output '[{"netns":"exclusive","privileged-qkey":true,"monitor":true,"copy-on-fork":true}]'
	replay -j system netns shared
	assert_output '[]'
}

@test "an FRMR pool shows its key in hex, and with -d its parts" {
	local key='FRMR_POOL_KEY_ATS=1 FRMR_POOL_KEY_ACCESS_FLAGS=15 FRMR_POOL_KEY_VENDOR_KEY=0x100000000'
	amend_capture <<END
fact nldev 29 dump 1=0
rows FRMR_POOLS 2 FRMR_POOL_KEY{ $key FRMR_POOL_KEY_NUM_DMA_BLOCKS=1024+1024 FRMR_POOL_KEY_KERNEL_VENDOR_KEY=7 } FRMR_POOL_QUEUE_HANDLES=12 FRMR_POOL_MAX_IN_USE=9 FRMR_POOL_IN_USE=3+ FRMR_POOL_PINNED_HANDLES=2
fact nldev 29 dump 1=3
END
	replay res show frmr_pools
	assert_output 'dev mlx5_0 key 100000000:400:f:1 queue 12 in_use 3 max_in_use 9 pinned 2 
dev mlx5_0 key 100000000:800:f:1 queue 12 in_use 4 max_in_use 9 pinned 2 '
	replay -d res show frmr_pools dev mlx5_0 num_dma_blocks 2048
	assert_output 'dev mlx5_0 key 100000000:800:f:1 ats 1 access_flags 15 vendor_key 4294967296 num_dma_blocks 2048 kernel_vendor_key 7 queue 12 in_use 4 max_in_use 9 pinned 2 '
	replay -j res show frmr_pools in_use 3
	assert_output '[{"ifindex":0,"ifname":"mlx5_0","key":"100000000:400:f:1","queue":12,"in_use":3,"max_in_use":9,"pinned":2}]'
}

@test "a kernel without FRMR pools is named once" {
	amend_capture <<<$'fact nldev 29 dump 1=0\nerror 22\nfact nldev 29 dump 1=3\nerror 22'
	replay res show frmr_pools
	assert_refused 1 'this kernel has no FRMR pools'
}
