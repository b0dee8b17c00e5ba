#!/usr/bin/env bats
# Metrics from a built capture. tests/prometheus/ shows that Prometheus accepts them.
# shellcheck disable=SC2016 # backquotes of Markdown

load helpers
load monitored

list_collector_results() {
	sed -n 's/^rdma_scrape_collector_success{collector="\(.*\)"} /\1=/p' <<<"$output" | xargs
}

@test "ports have their identity, state, rate and GID slots" {
	replay metrics
	assert_status 0
	assert_equal "$(list_collector_results)" 'ports=1 gids=1 counters=1 netdev=1 resources=1 qps=1 mrs=1'
	assert_series 'rdma_port_info{device="mlx5_0",port="1"' \
		'rdma_port_info{device="mlx5_0",port="1",link_layer="InfiniBand",netdev="ib0",guid="0200:0000:00a1:b2c3",driver="mlx5",fw="28.39.1002",pci="0000:3b:00.0"} 1'
	assert_series 'rdma_port_state{device="mlx5_0"' 'rdma_port_state{device="mlx5_0",port="1"} 4
rdma_port_state{device="mlx5_0",port="2"} 1'
	assert_series rdma_port_rate 'rdma_port_rate_bytes_per_second{device="mlx5_0",port="1"} 12500000000'
	assert_series 'rdma_port_gids{device="mlx5_0"' 'rdma_port_gids{device="mlx5_0",port="1"} 1
rdma_port_gids{device="mlx5_0",port="2"} 0'
}

@test "counters preserve the kernel's unit under their own name, and bytes have one name on every driver" {
	replay metrics
	assert_series rdma_port_xmit 'rdma_port_xmit_bytes_total{device="mlx5_0",port="1"} 2000
rdma_port_xmit_bytes_total{device="efa_0",port="1"} 300
rdma_port_xmit_data_total{device="mlx5_0",port="1"} 500'
	assert_series rdma_vl15 'rdma_vl15_dropped_total{device="mlx5_0",port="1"} 255'
	assert_series rdma_rx_write 'rdma_rx_write_requests_total{device="mlx5_0",port="1"} 9007199254740993'
	assert_series rdma_submitted 'rdma_submitted_cmds_total{device="efa_0"} 12'
	assert_equal "$(grep '^rdma_port_saturated.* 1$' <<<"$output")" \
		'rdma_port_saturated{device="mlx5_0",port="1",counter="symbol_error"} 1'
}

@test "a counter that cannot be read has no series, and is counted" {
	replay metrics
	refute_contains "$output" link_downed
	assert_contains "$output" 'rdma_port_unreadable_counters{device="mlx5_0",port="1"} 2'
}

@test "resources, QPs and registered bytes are totals" {
	replay metrics
	assert_series 'rdma_resources{device="mlx5_0"' 'rdma_resources{device="mlx5_0",kind="qp"} 9
rdma_resources{device="mlx5_0",kind="mr"} 3'
	assert_series rdma_qps 'rdma_qps{device="mlx5_0",port="1",type="RC",state="RTS"} 4
rdma_qps{device="mlx5_0",port="1",type="RC",state="ERR"} 2
rdma_qps{device="mlx5_0",type="UD",state="RESET"} 1
rdma_qps{device="mlx5_0",port="1",type="GSI",state="RTS"} 1
rdma_qps{device="mlx5_0",port="2",type="GSI",state="RTS"} 1
rdma_qps{device="efa_0",port="1",type="UD",state="RTS"} 1'
	assert_series rdma_registered 'rdma_registered_bytes{device="mlx5_0"} 8592031744
rdma_registered_bytes{device="efa_0"} 0'
	refute_contains "$output" owner
}

@test "a bad device fails only its collectors, and is never undercounted" {
	amend_capture <<-END
		fact table qp 0
		rows RES_QP 1 PORT_INDEX=1 RES_LQPN=10 RES_PID=100 RES_TYPE=2 RES_STATE=3
		missing some\sQPs
		fact table mr 0
		error 5
		fact nldev 9 1=0 97=1
		hex 01020304
		fact slots /sys/class/infiniband/mlx5_0/ports/1/gids
		error 5
	END
	replay metrics
	assert_status 0
	assert_equal "$(list_collector_results)" 'ports=1 gids=0 counters=1 netdev=1 resources=0 qps=0 mrs=0'
	assert_stderr 'warning: collector mrs: mlx5_0: '
	assert_series rdma_qps 'rdma_qps{device="efa_0",port="1",type="UD",state="RTS"} 1'
	assert_series rdma_registered 'rdma_registered_bytes{device="efa_0"} 0'
	assert_contains "$output" 'rdma_resources{device="efa_0",kind="qp"} 1'

	replay metrics --exclude-device 'x,mlx5_*' --exclude-device y --by user
	assert_equal "$(list_collector_results)" 'ports=1 gids=1 counters=1 netdev=1 resources=1 qps=1 mrs=1 owners=1'
	refute_contains "$output$stderr" mlx5_0

	replay metrics --exclude-collector gids,qps --exclude-collector resources,mrs
	assert_equal "$(list_collector_results)" 'ports=1 counters=1 netdev=1'
	refute_contains "$stderr" 'collector mrs'
}

@test "an incomplete dump omits its owners' counts of that resource only" {
	amend_capture <<-END
		fact table qp 0
		rows RES_QP 1 PORT_INDEX=1 RES_LQPN=10 RES_PID=100 RES_TYPE=2 RES_STATE=3
		missing some\sQPs
	END
	replay metrics --by job
	assert_contains "$(list_collector_results)" owners=0
	assert_series 'rdma_owner_resources{device="mlx5_0",kind="qp"' ''
	assert_series rdma_owner_failed 'rdma_owner_failed_qps{device="efa_0",owner="slurm:42",owner_type="job"} 0'
	assert_contains "$output" 'rdma_owner_resources{device="mlx5_0",kind="mr",owner="slurm:42",owner_type="job"} 2'
}

@test "a failure to list the devices is reported by every collector" {
	amend_capture <<<$'fact devices\nerror 93'
	replay metrics --by job
	assert_status 0
	assert_equal "$(list_collector_results)" 'ports=0 gids=0 counters=0 netdev=0 resources=0 qps=0 mrs=0 owners=0'
}

@test "by process, processes of one name are separate series and memory is counted once for two devices" {
	replay metrics --by process
	assert_series rdma_owner_pinned 'rdma_owner_pinned_bytes{owner="other",owner_type="process",pid="300"} 8589934592
rdma_owner_pinned_bytes{owner="trainer",owner_type="process",pid="100"} 2097152
rdma_owner_pinned_bytes{owner="trainer",owner_type="process",pid="200"} 98304'
	assert_series rdma_owner_memlock 'rdma_owner_memlock_limit_bytes{owner="trainer",owner_type="process",pid="100"} 8388608
rdma_owner_memlock_limit_bytes{owner="trainer",owner_type="process",pid="200"} 102400
rdma_owner_memlock_used_ratio{owner="trainer",owner_type="process",pid="100"} 0.25
rdma_owner_memlock_used_ratio{owner="trainer",owner_type="process",pid="200"} 0.96'
}

@test "by job or user, processes add up and the one closest to its limit shows" {
	replay metrics --by job
	assert_series 'rdma_owner_resources{device="mlx5_0",kind="qp"' \
		'rdma_owner_resources{device="mlx5_0",kind="qp",owner="slurm:42",owner_type="job"} 6
rdma_owner_resources{device="mlx5_0",kind="qp",owner="unknown",owner_type="unknown"} 1
rdma_owner_resources{device="mlx5_0",kind="qp",owner="ib_core",owner_type="kernel"} 2'
	assert_contains "$output" 'rdma_owner_failed_qps{device="mlx5_0",owner="slurm:42",owner_type="job"} 2'
	replay metrics --by user
	assert_series rdma_owner_memlock 'rdma_owner_memlock_used_ratio{owner="trainers",owner_type="user"} 0.96'
	assert_contains "$output" 'rdma_owner_pinned_bytes{owner="trainers",owner_type="user"} 2195456'
}

@test "a process with CAP_IPC_LOCK is not close to any limit" {
	amend_capture <<<'fact file /proc/200/status
text Tgid:\x09200\nUid:\x091000\x091000\nVmPin:\x09960\skB\nCapEff:\x094000\n'
	replay metrics --by user
	assert_series rdma_owner_memlock 'rdma_owner_memlock_used_ratio{owner="trainers",owner_type="user"} 0.25'
}

@test "owners past the cap are one series, apart from a process called other" {
	replay metrics --by process --max-owners 1
	assert_series 'rdma_owner_resources{device="mlx5_0",kind="qp"' \
		'rdma_owner_resources{device="mlx5_0",kind="qp",owner="other",owner_type="other"} 8
rdma_owner_resources{device="mlx5_0",kind="qp",owner="other",owner_type="process",pid="300"} 1'
	assert_contains "$output" 'rdma_owner_pinned_bytes{owner="other",owner_type="other"} 2195456'
	assert_series rdma_owner_memlock 'rdma_owner_memlock_used_ratio{owner="other",owner_type="other"} 0.96'
}

@test "fifty owners are named unless more are requested" {
	amend_capture < <(printf 'fact table qp 1\nrows RES_QP 80 PORT_INDEX=1 RES_LQPN=10+ RES_PID=1000+ RES_TYPE=2 RES_STATE=3\n' &&
		seq 1000 1079 | sed 's|.*|fact file /proc/&/status\ntext Tgid:\\x09&\\n|')
	replay metrics --by process --exclude-device mlx5_0
	assert_equal "$(grep -c '^rdma_owner_resources.*kind="qp"' <<<"$output")" 51
	assert_contains "$output" 'kind="qp",owner="other",owner_type="other"} 30'
}

@test "a device in another namespace has one series, unless it is excluded" {
	amend_capture < <(printf '%s\n' 'fact nldev 6' 'msg SYS_NETNS_MODE=0' 'fact devices-elsewhere' 'text device pf9\ndevice vf1\n')
	replay metrics --exclude-device 'vf*'
	assert_series rdma_device_elsewhere 'rdma_device_elsewhere{device="pf9"} 1'
}

@test "names with special characters stay text, and never make two series one" {
	amend_capture < <(emit_special_names)
	replay metrics --by process
	assert_series rdma_port_state 'rdma_port_state{device="a\"b,*\n\\xff",port="1"} 4
rdma_port_state{device="a\"b,*\n\\xff",port="2"} 1
rdma_port_state{device="a\"b,*\n\\x5cxff",port="1"} 4'
	assert_contains "$output" '{owner="q\"\\\n\\x1b\\xe2\\x82",owner_type="process",pid="100"} 2097152'
	output=${output//'device="a\"b,*\n\\x5cxff",port="1"'/D}
	assert_series rdma_x_y $'rdma_x_y_total{D} 2\nrdma_x_y_total{D,counter="x_y"} 3'
	assert_series rdma_port_rcv_bytes 'rdma_port_rcv_bytes_total{D} 1'
	assert_series rdma_hw_ 'rdma_hw_port_rcv_bytes_total{D} 4'
	assert_series rdma_q_ 'rdma_q____total{D} 5'
}

@test "--output replaces a file whole, for other users to read, and a failure leaves the old one" {
	local directory=$BATS_TEST_TMPDIR/text
	mkdir "$directory"
	echo '# HELP rdma_old' >"$directory/rdma.prom"
	exec 7<"$directory/rdma.prom"
	umask 022
	replay metrics --output "$directory/rdma.prom"
	assert_status 0
	assert_output ''
	assert_equal "$(cat <&7)" '# HELP rdma_old'
	assert_equal "$(stat -c %a "$directory/rdma.prom")" 644
	assert_contains "$(<"$directory/rdma.prom")" 'rdma_registered_bytes{device="efa_0"} 0'

	echo '# HELP rdma_old' >"$directory/rdma.prom"
	run bash -c 'ulimit -f 1 && exec "$@"' - rdmatool --from "$ADAPTER" metrics --output "$directory/rdma.prom"
	assert_status 1
	assert_contains "$output" 'rdma.prom: File too large'
	CAPTURE=$directory/none replay metrics --output "$directory/rdma.prom"
	assert_status 1
	assert_equal "$(ls "$directory") $(<"$directory/rdma.prom")" 'rdma.prom # HELP rdma_old'
}

@test "bad options name their cause" {
	replay metrics --by jobs
	assert_refused 2 "did you mean"
	replay metrics --exclude-collector ports,qp
	assert_refused 2 "'qp' is not a collector"
	replay metrics --max-owners 5
	assert_refused 2 '--max-owners needs --by'
	replay metrics --by job --max-owners many
	assert_refused 2 '--max-owners takes a number'
	replay metrics --exclude-device ^mlx5_0
	assert_refused 2 'cannot be negated'
	replay metrics mlx5_0
	assert_refused 2 'use --exclude-device'
	replay -j metrics
	assert_refused 2 'not JSON'
}

# NAME LABEL... for each family on standard input, with the labels of its fullest series.
list_metric_families() {
	awk -F '[{}]' '/^# HELP .* The kernel.s counter / { split($0, words, " "); own[words[3]] = "rdma_COUNTER_total" }
		/^# HELP .* The kernel.s gauge / { split($0, words, " "); own[words[3]] = "rdma_COUNTER" }
		/^#/ { next }
		{ name = $1 in own ? own[$1] : $1; gsub(/="[^"]*",?/, " ", $2); sub(/ $/, "", $2) }
		length($2) > length(labels[name]) { labels[name] = $2 }
		END { for (name in labels) print name, labels[name] }' | sort
}

# list_documented_metrics COLLECTOR-REGEX
list_documented_metrics() {
	awk -v collector="^($1|all)\$" '/^\.S[hs] / { selected = $2 ~ collector }
		selected && sub(/^\.It Li /, "") { sub(/ Pq/, ""); print }' "$ROOT/man/rdmatool-metrics.8" | sort
}

@test "the reference has exactly the metrics and labels that each collector prints" {
	local all collector uid=0f8fad5b-d9cb-469f-a165-70867728950e device=/sys/class/infiniband/mlx5_0
	amend_capture < <(
		emit_driver_counters 1 1 tx_bytes=300 rx_bytes=700 active_qps=1
		printf 'fact %s\ntext %s\n' "file $device/hca_type" MT4126 "file $device/board_id" MT_1 \
			"link $device/device/physfn" ../0000:3b:00.0 "file $device/ports/2/link_layer" Ethernet \
			'netdev ens1f1' 'mtu 9000\n'
		printf 'fact nldev 5 1=0 3=2\nmsg PORT_INDEX=2 PORT_STATE=1 PORT_PHYS_STATE=2 NDEV_NAME=ens1f1\n'
		printf 'fact nldev 5 1=1 3=1\nmsg PORT_INDEX=1 PORT_STATE=4 PORT_PHYS_STATE=5 NDEV_NAME=ens2\n'
		printf 'fact %s\ntext %s\n' namespaces 'netns 1 1 host\n' "pod $uid" ml/trainer \
			'file /proc/100/cgroup' "0::/kubepods/pod$uid\\n"
		printf 'fact nldev 6\nmsg SYS_NETNS_MODE=0\nfact devices-elsewhere\ntext device mlx5_9\n'
		printf 'fact nldev 15 1=0 69=x75766572627300\nmsg CHARDEV_NAME=uverbs0 CHARDEV=59328 UVERBS_DRIVER_ID=1\n'
		printf 'fact uverbs-openings 0\ntext 100:3\\n\nfact devx-objects 0 100 3\ntext 2\n'
		printf 'fact ethtool ens2\ntext %s\n' \
			"$(printf 'counter %s 1\\n' {r,t}x_prio3_{pause,pause_duration,bytes})"
	)
	replay metrics --by process
	all=$(list_collector_results | sed 's/=1//g')
	assert_equal "$(list_metric_families <<<"$output")" "$(list_documented_metrics '[a-z]+')"
	assert_contains "$(rdmatool metrics help | tr -s '\n ' ' ')" "${all// /, }"
	for collector in $all; do
		replay metrics --by process --exclude-collector "$(tr ' ' '\n' <<<"$all" | grep -vx "$collector" | paste -sd ,)"
		assert_equal "$(list_metric_families <<<"$output")" "$(list_documented_metrics "$collector")"
	done
}
