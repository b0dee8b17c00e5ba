#!/usr/bin/env bats
# env, on built hosts.

load helpers
load jobs

# assert_env_prints HOST TEXT WORD...
assert_env_prints() {
	amend_host "$1" </dev/null
	run_on_capture env "${@:3}"
	assert_status 0
	assert_equal "$stderr" ''
	assert_output "$2"
}

# assert_refused STATUS MESSAGE WORD...: on the last host.
assert_refused() {
	run_on_capture "${@:3}"
	assert_status "$1"
	assert_output ''
	assert_stderr "$2"
}

# rename_device NAME: the host 'bond', with that name for its device.
rename_device() {
	local escaped
	escaped=$(printf %s "$1" | od -An -v -tx1 | tr -d '\n' | sed 's/ /\\x/g')
	jq -c --arg name "$1" 'if .fact then .fact |= (split("mlx5_bond_0") | join($name)) else . end' \
		"$ROOT/tests/data/hosts/bond.capture" >"$BATS_TEST_TMPDIR/base"
	mkcapture >"$BATS_TEST_TMPDIR/capture" <<-E
		base $BATS_TEST_TMPDIR/base
		fact devices
		msg DEV_INDEX=0 DEV_NAME=$escaped PORT_INDEX=1 DEV_PROTOCOL=roce
	E
}

@test "a GPU server's job gets the fast adapters, and not those for storage" {
	assert_env_prints h100-roce-healthy "export NCCL_IB_HCA='=mlx5_0:1,mlx5_3:1,mlx5_4:1,mlx5_5:1,mlx5_6:1,mlx5_9:1,mlx5_10:1,mlx5_11:1'" nccl
	run_on_capture -d env nccl
	assert_stderr 'mlx5_1/1 is excluded: its role is frontend (less-bandwidth)'
	assert_stderr 'NCCL_IB_TC is not set'
}

@test "InfiniBand needs no index, and is not mixed with RoCE" {
	assert_env_prints ib-and-roce-index-3 "export NCCL_IB_HCA='=$(printf 'mlx5_%s:1,' 1 2 3 4 5 6 7)mlx5_8:1'" nccl
	assert_refused 1 'their link layers differ' env nccl mlx5_0 mlx5_1
	assert_env_prints ib-and-roce-index-3 "export UCX_NET_DEVICES='mlx5_0:1,mlx5_1:1'" ucx mlx5_0 mlx5_1
}

@test "named devices are listed in order and once, and JSON has the same values" {
	assert_env_prints h100-roce-healthy "export UCX_NET_DEVICES='mlx5_3:1,mlx5_1:1'" ucx mlx5_3/1 mlx5_1 mlx5_3
	run_on_capture -j env nccl mlx5_1
	assert_output '{"NCCL_IB_HCA":"=mlx5_1:1"}'
	run_on_capture -jp env nccl mlx5_1
	assert_json .NCCL_IB_HCA =mlx5_1:1
}

@test "no index is given that does not fit all ports" {
	assert_env_prints moved-gid-and-mtu "export NCCL_IB_HCA='=rocep1s0f1:1,roceP2p1s0f1:1'" nccl
}

@test "without a valid result nothing is printed" {
	amend_host h100-roce-two-rails-down </dev/null
	assert_refused 1 'mlx5_5/1 cannot be used: it is not active' env nccl mlx5_0 mlx5_5
	assert_refused 1 'mlx5_5 has no port that a job can use' -j env nccl mlx5_5
	assert_refused 1 mlx5_99 env ucx mlx5_99
	assert_refused 2 "'gpu' requires the PCI address" env nccl gpu
	assert_refused 2 nccl env
	amend_host counters-cxgb4 </dev/null
	assert_refused 1 'neither InfiniBand nor RoCE' env nccl
}

@test "an address family or an index is set only where the library would choose another GID" {
	assert_env_prints nccl-ipv6-unset "export NCCL_IB_HCA='=mlx5_0:1,mlx5_1:1'
export NCCL_IB_ADDR_FAMILY='AF_INET6'" nccl
	assert_env_prints nccl-ipv6-unset "export UCX_NET_DEVICES='mlx5_0:1,mlx5_1:1'" ucx
	assert_env_prints bond-no-address "export NCCL_IB_HCA='=mlx5_bond_0:1'
export NCCL_IB_GID_INDEX='1'" nccl
}

@test "doctor finds no problem with the variables that env prints" {
	local capture name settings count=0
	for capture in "$ROOT"/tests/data/hosts/*.capture; do
		settings=$(rdmatool --from "$capture" -j env nccl 2>/dev/null &&
			rdmatool --from "$capture" -j env ucx 2>/dev/null) || continue
		name=${capture##*/}
		amend_host "${name%.capture}" <<-E
			fact job-variables 100
			text $(jq -j 'to_entries[] | "\(.key) \(.value)\\n"' <<<"$settings")
		E
		run_on_capture -j doctor pid 100 check 'nccl-*,ucx-*' --fields +code
		assert_json 'map(select(.severity | IN("warning", "fault")) | .evidence)[]' ''
		assert_json 'map(select(.code == "job-devices-ok")) | length' "$(grep -cE 'NCCL_IB_HCA|UCX_NET_DEVICES' <<<"$settings")"
		count=$((count + 1))
	done
	((count >= 10)) || fail "env gave variables for only $count hosts"
}

@test "PFC that cannot be read is a failure, and PFC that no class reaches is explained" {
	local netdev
	netdev=$(rdmatool --from "$ROOT/tests/data/hosts/h100-roce-healthy.capture" -j port mlx5_0 | jq -r '.[0].netdev')
	amend_host h100-roce-healthy <<<"fact dcb $netdev"$'\nerror 5'
	assert_refused 1 "cannot read the DCB of $netdev" env nccl mlx5_0
	amend_host h100-roce-healthy <<<"fact dcb $netdev"$'\nerror 95'
	run_on_capture -d env nccl mlx5_0
	assert_status 0
	assert_stderr "whether mlx5_0/1 has PFC cannot be seen: the interface's driver has no DCB"
	amend_host h100-roce-healthy <<<"fact dcb $netdev"$'\ntext pfc 0x08'
	run_on_capture env nccl mlx5_0
	assert_stderr 'warning: NCCL_IB_TC is not set: PFC is on, but a port trusts PCP'
	amend_host h100-roce-healthy <<<"fact dcb $netdev"$'\ntext pfc 0xff'
	run_on_capture env nccl mlx5_0
	assert_status 0
	assert_equal "$stderr" ''
}

@test "a GPU gets its nearest adapters" {
	local bus=../../../devices/pci0000:00
	amend_host moved-gid-and-mtu <<-E
		fact gpus
		text gpu 0000:3c:00.0\\n
		fact link /sys/bus/pci/devices/0000:3c:00.0
		text $bus/0000:30:01.0/0000:31:00.0/0000:32:01.0/0000:3c:00.0
		fact file /sys/bus/pci/devices/0000:3c:00.0/vendor
		text 0x10de
		fact link /sys/class/infiniband/rocep1s0f1
		text $bus/0000:10:01.0/0000:11:00.0/infiniband/rocep1s0f1
		fact link /sys/class/infiniband/roceP2p1s0f1
		text $bus/0000:30:01.0/0000:31:00.0/0000:32:00.0/0000:3b:00.0/infiniband/roceP2p1s0f1
	E
	run_on_capture -dj env nccl gpu 3c:00.0
	assert_json .NCCL_IB_HCA =roceP2p1s0f1:1
	assert_stderr 'distance PIX'
	assert_refused 1 0000:3c:00.0 env nccl gpu 0000:3d:00.0
}

@test "eval treats a hostile device name as text" {
	local name shell
	cd "$BATS_TEST_TMPDIR"
	# shellcheck disable=SC2016,SC1003 # Nothing here may be expanded.
	for name in "a';touch x;'" '$(touch x)' '`touch x`' 'a\'"'"'b" *' '>x &~é'; do
		rename_device "$name"
		run_on_capture env nccl
		assert_status 0
		for shell in sh bash; do
			assert_equal "$($shell -c 'eval "$0" && printenv NCCL_IB_HCA' "$output")" "=$name:1"
		done
		run_on_capture -j env ucx
		assert_json .UCX_NET_DEVICES "$name:1"
	done
	[[ ! -e x ]]
}

@test "a name that the libraries would read as something else is refused" {
	local name
	for name in a,b a:2 ^a $'a\nb'; do
		rename_device "$name"
		assert_refused 1 'its name cannot be written' env nccl
	done
}
