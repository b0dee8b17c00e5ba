#!/usr/bin/env bats
# PCIe links, GPUs and ACS, through the kernel's real PCI code. lspci is the oracle.

load ../helpers
load ../../redact

ADAPTER=0001:3b:00.0 ADAPTER_PORT=0001:3a:00.0 SWITCH=0001:39:00.0 GPU=0001:3c:00.0

setup_file() {
	load_driver mlx5-roce lanes=8 switch_lanes=4
}

# on_bare_metal COMMAND...: the guest's CPU reports that it has a hypervisor, so this hides that.
on_bare_metal() {
	guest unshare -m /boot/sh -c '/boot/mount --bind /dev/null /proc/cpuinfo && exec /usr/bin/env "$@"' - "$@"
}

@test "port has the link that lspci shows, and the GPU below the same switch" {
	run guest lspci -vv -s $ADAPTER
	assert_matches "$output" 'LnkCap:.*Speed 16GT/s, Width x16.*LnkSta:.*Speed 16GT/s, Width x8'
	run --separate-stderr guest -u nobody rdmatool -j port --fields \
		pcie-speed,pcie-width,pcie-max-speed,pcie-max-width,pcie-downgraded,pcie-fatal-errors,gpus
	assert_status 0
	assert_json '[.[0][]]' "[16,8,16,16,true,0,{\"$GPU\":\"PIX\"}]"
	run guest rdmatool metrics
	assert_contains "$output" 'rdma_port_pcie_width{device="mlx5_0",port="1"} 8'
}

@test "doctor names each downgraded link on the way to the root" {
	run --separate-stderr guest rdmatool -j doctor check pcie
	assert_status 0
	assert_json '.[] | "\(.severity) \(.evidence | split(";")[0])"' \
		"warning the adapter's PCIe link trained at 16 GT/s x8, although both its ends can do 16 GT/s x16
warning the link above the PCIe switch $SWITCH trained at 16 GT/s x4, although both its ends can do 16 GT/s x16"
	assert_contains "$(guest sh -c "$(jq -r '.[1].fix' <<<"$output")")" 'Width x4 (downgraded)'
}

@test "ACS that redirects is a warning on bare metal, and its fix resolves it and nothing else" {
	guest setpci -s $ADAPTER_PORT ECAP_ACS+6.w=0d
	assert_matches "$(guest lspci -vv -s $ADAPTER_PORT)" 'ACSCtl:.*ReqRedir\+'
	run guest rdmatool -j doctor check acs
	assert_json '.[0].severity' skipped
	run on_bare_metal setpriv --bounding-set -sys_admin rdmatool -j doctor check acs
	assert_json '.[0].evidence' 'reading the ACS settings needs CAP_SYS_ADMIN'
	run on_bare_metal rdmatool -j doctor check acs
	assert_json '.[0] | .severity, (.evidence | split(" ")[-1])' "warning"$'\n'$ADAPTER_PORT
	guest sh -c "$(jq -r '.[0].fix' <<<"$output")"
	run on_bare_metal rdmatool -j doctor check acs,iommu
	assert_json 'map(.severity)' '["ok","ok"]'
	assert_matches "$(guest lspci -vv -s $ADAPTER_PORT)" 'ACSCtl:.SrcValid\+ TransBlk- ReqRedir- CmpltRedir-'
}

@test "a capture gives the same PCIe fields and findings as the host" {
	local capture=$BATS_TEST_TMPDIR/capture command
	guest rdmatool capture - >"$capture"
	for command in 'port --fields pcie-width,pcie-downgraded,gpus' 'doctor check pcie,gpu-memory,acs,iommu'; do
		# shellcheck disable=SC2086 # a list of words
		assert_same_output rdmatool --from "$capture" $command -- guest rdmatool $command
	done
}

@test "a redacted capture gives the same findings about PCIe" {
	assert_guest_is_redacted
}
