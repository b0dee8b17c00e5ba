#!/usr/bin/env bats
# PCIe links, GPUs, ACS and the IOMMU, on built PCI trees around the built adapter's 100 Gb/s port.

load helpers
load adapter

PCI=/sys/bus/pci/devices
NIC=0000:3b:00.0
# A root port, a switch's upstream port, and two of its downstream ports.
ROOT_PORT=0000:30:01.0 SWITCH=0000:31:00.0 LEFT=0000:32:00.0 RIGHT=0000:32:01.0

emit_pci_file() { printf 'fact file %s/%s/%s\ntext %s\\n\n' $PCI "$1" "$2" "$3"; }
emit_pci_path() { printf 'text ../../../devices/pci0000:00' && printf '/%s' "$@" && echo; }

# emit_adapter ADDRESS...: from the root down.
emit_adapter() {
	printf 'fact file /sys/class/infiniband/mlx5_0/ports/%s/rate\ntext 100 Gb/sec (4X EDR)\n' 1 2
	printf 'fact link /sys/class/infiniband/mlx5_0/device/driver\ntext mlx5_core\n'
	echo 'fact link /sys/class/infiniband/mlx5_0'
	emit_pci_path "$@" infiniband mlx5_0
}

# emit_link_status ADDRESS SPEED WIDTH MAX-SPEED MAX-WIDTH
emit_link_status() {
	emit_pci_file "$1" current_link_speed "$2 GT/s PCIe"
	emit_pci_file "$1" current_link_width "$3"
	emit_pci_file "$1" max_link_speed "$4 GT/s"
	emit_pci_file "$1" max_link_width "$5"
}

# emit_gpu ADDRESS...: the host's only GPU, from the root down.
emit_gpu() {
	printf 'fact gpus\ntext gpu %s\\n\nfact link %s/%s\n' "${!#}" $PCI "${!#}"
	emit_pci_path "$@"
	emit_pci_file "${!#}" vendor 0x10de
}

emit_gpu_server() {
	emit_adapter $ROOT_PORT $SWITCH $LEFT $NIC
	emit_gpu $ROOT_PORT $SWITCH $RIGHT 0000:3c:00.0
	printf 'fact pci-acs %s\ntext 0x0000\n' $LEFT $RIGHT
}

# assert_finding CHECK SEVERITY PART: in the evidence or the fix, on the amended adapter.
assert_finding() {
	replay -j doctor mlx5_0/1 check "$1"
	assert_status 0
	assert_json 'map(.severity)' "[\"$2\"]"
	assert_contains "$output" "$3"
}

assert_gpu_distance() {
	replay -j port mlx5_0/1 --fields gpus
	assert_json '.[0].gpus[]' "$1"
}

@test "a slow card in a fast slot, and a wide card in a slot that suffices, are no findings" {
	amend_capture < <(emit_adapter $ROOT_PORT $NIC && emit_link_status $NIC 8.0 16 8 16 && emit_link_status $ROOT_PORT 8.0 16 32 16)
	assert_finding pcie ok '8 GT/s x16'
	amend_capture < <(emit_adapter $ROOT_PORT $NIC && emit_link_status $NIC 16.0 8 16 16 && emit_link_status $ROOT_PORT 16.0 8 16 8)
	assert_finding pcie ok '16 GT/s x8'
}

@test "a link that trained too slowly, or cannot carry the port, is a warning" {
	amend_capture < <(emit_adapter $ROOT_PORT $NIC && emit_link_status $NIC 8.0 16 16 16 && emit_link_status $ROOT_PORT 8.0 16 32 16)
	assert_finding pcie warning 'trained at 8 GT/s x16, although both its ends can do 16 GT/s x16'
	amend_capture < <(emit_adapter $ROOT_PORT $NIC && emit_link_status $NIC 8.0 8 16 16 && emit_link_status $ROOT_PORT 8.0 8 8 8)
	assert_finding pcie warning "carries at most 63 Gb/s (8 GT/s x8), less than the port's 100 Gb/s"
	replay -j doctor mlx5_0/2 check pcie
	assert_json 'map(.severity)' '["ok"]'
}

@test "a multi-host card's own link is not too slow, but a slot that narrows it is" {
	amend_capture < <(emit_adapter $ROOT_PORT $NIC && emit_link_status $NIC 8.0 4 8 4 && emit_link_status $ROOT_PORT 8.0 4 16 16)
	assert_finding pcie ok "32 Gb/s (8 GT/s x4), less than the port's 100 Gb/s, but the adapter itself can do no more"
	amend_capture < <(emit_adapter $ROOT_PORT $NIC && emit_link_status $NIC 8.0 2 8 4 && emit_link_status $ROOT_PORT 8.0 2 8 2)
	assert_finding pcie warning 'carries at most 16 Gb/s'
}

# emit_second_device GUID ADDRESS: beside an adapter that a slot holds to 63 Gb/s.
emit_second_device() {
	emit_adapter $ROOT_PORT $NIC
	emit_link_status $NIC 8.0 8 16 8
	emit_link_status $ROOT_PORT 8.0 8 8 8
	printf 'fact devices\nmsg DEV_INDEX=0 DEV_NAME=mlx5_0 PORT_INDEX=2 SYS_IMAGE_GUID=7\n'
	printf 'msg DEV_INDEX=1 DEV_NAME=mlx5_1 PORT_INDEX=1 SYS_IMAGE_GUID=%s\n' "$1"
	echo 'fact link /sys/class/infiniband/mlx5_1'
	emit_pci_path "$2" infiniband mlx5_1
}

@test "a Socket Direct card's links count together, unlike a second port or another card" {
	amend_capture < <(emit_second_device 7 0000:af:00.0)
	assert_finding pcie ok 'the card has 2 links to this host'
	amend_capture < <(emit_second_device 7 0000:3b:00.1)
	assert_finding pcie warning 'carries at most 63 Gb/s'
	amend_capture < <(emit_second_device 8 0000:af:00.0)
	assert_finding pcie warning 'carries at most 63 Gb/s'
}

@test "a switch's narrow link to the root is a warning only without a GPU below it" {
	local links
	links=$(emit_link_status $NIC 16.0 16 16 16; emit_link_status $LEFT 16.0 16 16 16
		emit_link_status $SWITCH 8.0 8 16 16; emit_link_status $ROOT_PORT 8.0 8 8 8)
	amend_capture < <(emit_adapter $ROOT_PORT $SWITCH $LEFT $NIC && echo "$links")
	assert_finding pcie warning "the link above the PCIe switch $SWITCH carries at most 63 Gb/s"
	amend_capture < <(emit_gpu_server && echo "$links")
	assert_finding pcie ok 'traffic with the GPUs below that switch does not cross it'
}

@test "the maximum of an emulated root port does not make a passed-through card downgraded" {
	amend_capture < <(emit_adapter $ROOT_PORT $NIC && emit_link_status $NIC 8.0 16 16 16 && emit_link_status $ROOT_PORT 8.0 16 16 32 &&
		emit_pci_file $ROOT_PORT vendor 0x1b36)
	assert_finding pcie skipped 'what the slot can do cannot be seen'
	replay -j port mlx5_0/1 --fields pcie-width,pcie-downgraded
	assert_output '[{"pcie-width":16}]'
}

@test "representors do not repeat their adapter's finding" {
	local capture=$ROOT/tests/data/hosts/switchdev.capture
	{ echo "base $capture" && emit_adapter $ROOT_PORT $NIC && emit_link_status $NIC 8.0 16 16 16 &&
		emit_link_status $ROOT_PORT 8.0 16 16 16; } | mkcapture >"$BATS_TEST_TMPDIR/capture"
	CAPTURE=$BATS_TEST_TMPDIR/capture replay -j doctor mlx5_0 check pcie
	assert_json 'map([.about, .severity])' '[["mlx5_0/1","warning"]]'
}

@test "a virtual machine's emulated link is not too slow, and a hidden slot is not blamed" {
	amend_capture < <(emit_adapter $ROOT_PORT $NIC && emit_link_status $NIC 2.5 1 2.5 1 && emit_link_status $ROOT_PORT 2.5 1 16 32 &&
		printf 'fact hypervisor\ntext yes\n')
	assert_finding pcie ok '2.5 GT/s x1'
	amend_capture < <(emit_adapter $ROOT_PORT $SWITCH $LEFT $NIC && emit_link_status $NIC 16.0 16 16 16 &&
		emit_link_status $SWITCH 2.5 1 2.5 1; printf 'fact hypervisor\ntext yes\n')
	assert_finding pcie ok 'a hypervisor may emulate that link'
	amend_capture < <(emit_adapter $NIC && emit_link_status $NIC 16.0 8 16 16)
	assert_finding pcie skipped 'what the slot can do cannot be seen'
	amend_capture < <(emit_adapter $NIC && emit_link_status $NIC Unknown 0 Unknown 255)
	assert_finding pcie skipped 'does not report'
}

@test "a virtual function has the link and the errors of its physical function" {
	amend_capture < <(emit_adapter $ROOT_PORT 0000:3b:00.2 && emit_link_status $NIC 32.0 16 32 16 &&
		emit_pci_file $NIC aer_dev_correctable 'RxErr 2\nBadTLP 5\nTOTAL_ERR_COR 7' &&
		printf 'fact link %s/0000:3b:00.2/physfn\ntext ../%s\n' $PCI $NIC)
	replay port mlx5_0/1 --fields pcie-speed,pcie-width,pcie-correctable-errors,pcie-fatal-errors --format csv --no-header
	assert_status 0
	assert_output '32,16,7,'
}

@test "a GPU's distance is the one that NCCL would name" {
	local lower=(0000:33:00.0 0000:34:00.0) part
	amend_capture < <(emit_gpu_server)
	assert_gpu_distance PIX
	amend_capture < <(emit_gpu_server && emit_gpu $ROOT_PORT $SWITCH $RIGHT "${lower[@]}" 0000:3c:00.0)
	assert_gpu_distance PXB
	amend_capture < <(emit_gpu_server && emit_gpu $ROOT_PORT $SWITCH $RIGHT "${lower[@]}" 0000:3c:00.0 &&
		for part in vendor:1000 device:c010 subsystem_vendor:1000 subsystem_device:a096; do
			emit_pci_file $SWITCH "${part%:*}" "0x${part#*:}"
			emit_pci_file "${lower[0]}" "${part%:*}" "0x${part#*:}"
		done)
	assert_gpu_distance PIX
	amend_capture < <(emit_gpu_server && emit_gpu 0000:40:01.0 0000:41:00.0 && emit_pci_file $NIC numa_node 0 && emit_pci_file 0000:41:00.0 numa_node 0)
	assert_gpu_distance PHB
	amend_capture < <(emit_gpu_server && emit_gpu 0000:40:01.0 0000:41:00.0 && emit_pci_file $NIC numa_node 0 && emit_pci_file 0000:41:00.0 numa_node 1)
	assert_gpu_distance SYS
}

@test "GPU memory is a warning only where no way to register it is left" {
	local nvidia='fact file /proc/driver/nvidia/version'
	amend_capture < <(emit_gpu_server && printf 'fact file /sys/module/nvidia_peermem/version\ntext 550\n')
	assert_finding gpu-memory ok nvidia_peermem
	amend_capture < <(emit_gpu_server && printf '%s\ntext NVRM version: NVIDIA UNIX Open Kernel Module for x86_64\n' "$nvidia")
	assert_finding gpu-memory skipped dma-buf
	amend_capture < <(emit_gpu_server && printf '%s\ntext NVRM version: NVIDIA UNIX x86_64 Kernel Module\n' "$nvidia")
	assert_finding gpu-memory warning 'modprobe nvidia-peermem'
}

@test "ACS counts on the GPU's side too, and source validation alone is harmless" {
	amend_capture < <(emit_gpu_server && printf 'fact pci-acs %s\ntext 0x0001\n' $LEFT)
	assert_finding acs ok 'cross their PCIe switch'
	amend_capture < <(emit_gpu_server && printf 'fact pci-acs %s\ntext 0x001d\n' $RIGHT)
	assert_finding acs warning "for bridge in $RIGHT; do setpci"
}

@test "a translating IOMMU is a warning, and then ACS is not to be switched off" {
	amend_capture < <(emit_gpu_server && emit_pci_file $NIC iommu_group/type DMA-FQ && printf 'fact pci-acs %s\ntext 0x001d\n' $LEFT)
	assert_finding iommu warning iommu=pt
	assert_finding acs warning iommu=pt
	refute_contains "$output" setpci
	amend_capture < <(emit_gpu_server && emit_pci_file $NIC iommu_group/type identity)
	assert_finding iommu ok 'no IOMMU translates'
}

@test "a host that needs isolation gets no advice to disable it" {
	local reason
	for reason in 'fact hypervisor\ntext yes' "fact link $PCI/$NIC/iommu\ntext ../iommu/smmu3.0x0000000011000000" \
		'fact gpus\ntext gpu 0000:3c:00.0\\nvfio 0000:5c:00.0\\n'; do
		amend_capture < <(emit_gpu_server && emit_pci_file $NIC iommu_group/type DMA && printf '%b\n' "$reason")
		assert_finding iommu skipped 'does not apply'
		assert_finding acs skipped 'does not apply'
	done
}

@test "a capture without these facts skips the checks without a diagnostic" {
	run --separate-stderr rdmatool --from "$ROOT/tests/data/v1/host.capture" -j doctor check pcie,gpu-memory,acs,iommu
	assert_status 0
	assert_json 'map(.severity) | unique' '["skipped"]'
	# shellcheck disable=SC2154 # set by run
	assert_equal "$stderr" ''
}
