// SPDX-License-Identifier: MIT
/*
 * The families of files, links and directories. A path belongs to the first family whose .path
 * matches its start; a * there matches one component.
 *
 * .target is set if reading a file can block. The I/O target is that text and then the component
 * that matches the first *. .files has the redaction rules; redaction leaves out any other file.
 */
#include "host/file_types.h"

#include "host/timeout.h"

#define DEVICE SYSFS_DEVICES "/<device>"
#define PORT DEVICE "/ports/<number>"
#define PCI "/sys/bus/pci/devices/<pci>"
#define PROCESS "/proc/<number>"
#define CGROUP "/sys/fs/cgroup<cgroup>"
#define COUNTER "<number>\nN/A (no PMA)"
#define CGROUP_COUNTS " hca_handle=<word> hca_object=<word> "
#define CGROUP_LIMITS "<name>" CGROUP_COUNTS "\n<name> index=<number>" CGROUP_COUNTS
#define CGROUP_EVENT_COUNTS                                       \
	" hca_handle.max=<number> hca_handle.alloc_fail=<number>" \
	" hca_object.max=<number> hca_object.alloc_fail=<number>"
#define CGROUP_EVENTS "<name>" CGROUP_EVENT_COUNTS "\n<name> index=<number>" CGROUP_EVENT_COUNTS
#define NODES "uverbs<number>\numad<number>\nissm<number>\nrdma_cm\n<name>"
#define NAMESPACE "<net|pid>:[<number>]"

#define FAMILY(prefix) .key = "<file|link|folder> <path>", .expected = true, .path = prefix
#define FILES(...)                          \
	.files = (const struct fact_type[]) \
	{                                   \
		__VA_ARGS__                 \
		{                           \
		}                           \
	}

/* clang-format off */
static const struct fact_type families[] = {
	/* These come from the kernel's own table. */
	{ FAMILY(SYSFS_DEVICES "/*/ports/*/gid"), FILES(
		{ "file " PORT "/gids/<number>", "<address>" },
		{ "file " PORT "/gid_attrs/types/<number>", "<IB/RoCE v1|RoCE v2>" },
		{ "file " PORT "/gid_attrs/ndevs/<number>", "<name>" },
	) },
	/* Each read queries the adapter, and many listings show the rate. */
	{ FAMILY(SYSFS_DEVICES "/*/ports/*/rate"), .target = IO_TARGET_DEVICE, .cached = true, FILES(
		{ "file " PORT "/rate", "<words>" },
	) },
	{ FAMILY(SYSFS_DEVICES "/*/ports/*/*/"), .target = IO_TARGET_DEVICE, .counter = true, FILES(
		{ "file " PORT "/<counters|hw_counters|cm_tx_retries>/<word>", COUNTER },
	) },
	{ FAMILY(SYSFS_DEVICES "/*/hw_counters/"), .target = IO_TARGET_DEVICE, .counter = true, FILES(
		{ "file " DEVICE "/hw_counters/<word>", COUNTER },
	) },
	{ FAMILY(SYSFS_DEVICES "/*/device/net"), .target = IO_TARGET_DEVICE, .scope = FACT_SCOPE_NETNS, FILES(
		{ "file " DEVICE "/device/net/<name>/address", "<hardware>" },
		{ "folder " DEVICE "/device/net", "<name>" },
	) },
	{ FAMILY(SYSFS_DEVICES "/*"), .target = IO_TARGET_DEVICE, FILES(
		{ "link " DEVICE, "<names>" },
		{ "link " DEVICE "/device", "<names>" },
		{ "link " DEVICE "/device/physfn", "<names>" },
		{ "link " DEVICE "/device/<driver|subsystem>", "<kernel-link>" },
		{ "file " DEVICE "/device/<vendor|device|numa_node>", "<number>" },
		{ "file " DEVICE "/device/driver/module/version", "<release>" },
		{ "file " DEVICE "/<hca_type|board_id>", "<words>" },
		{ "file " DEVICE "/tc/<number>/traffic_class", "Global tclass=<number>\n<message>" },
		{ "folder " DEVICE "/hw_counters", "<word>" },
		{ "folder " PORT "/<counters|hw_counters|cm_tx_retries>", "<word>" },
		{ "folder " DEVICE "/device/physfn/infiniband", "<name>" },
		{ "file " PORT "/link_layer", "<words>" },
	) },
	{ FAMILY("/sys/class/net/*/carrier_down_count"), .target = "netdev ", .scope = FACT_SCOPE_NETNS,
	  .counter = true, FILES(
		{ "file /sys/class/net/<name>/carrier_down_count", "<number>" },
	) },
	{ FAMILY("/sys/class/net/*"), .target = "netdev ", .scope = FACT_SCOPE_NETNS, FILES(
		{ "folder /sys/class/net/<name>/device/infiniband", "<name>" },
	) },
	{ FAMILY("/sys/bus/pci/devices/*"), .target = "PCI function ", FILES(
		{ "link " PCI, "<names>" },
		{ "link " PCI "/physfn", "<names>" },
		{ "link " PCI "/<driver|iommu|iommu_group>", "<kernel-link>" },
		{ "file " PCI "/<class|vendor|device|subsystem_vendor|subsystem_device|numa_node>", "<number>" },
		{ "file " PCI "/<current|max>_link_<speed|width>", "<words>" },
		{ "file " PCI "/aer_dev_<correctable|nonfatal|fatal>", "<word> <number>\n<words>" },
		{ "file " PCI "/iommu_group/type", "<word>" },
	) },
	{ FAMILY("/sys/fs/cgroup"), FILES(
		{ "folder " CGROUP, "", FORM_SOME_LINES },
		{ "file " CGROUP "/rdma.max", CGROUP_LIMITS },
		{ "file " CGROUP "/rdma.current", CGROUP_LIMITS },
		{ "file " CGROUP "/rdma.peak", CGROUP_LIMITS },
		{ "file " CGROUP "/rdma.events", CGROUP_EVENTS },
		{ "file " CGROUP "/rdma.events.local", CGROUP_EVENTS },
		{ "file " CGROUP "/cgroup.freeze", "<number>" },
		{ "file " CGROUP "/freezer.self_freezing", "<number>" },
	) },
	{ FAMILY("/proc/sys/net/"), .scope = FACT_SCOPE_NETNS, FILES(
		{ "file /proc/sys/net/ipv4/conf/<name>/<arp_ignore|arp_announce|arp_filter|rp_filter>", "<number>" },
	) },
	/* These wait for the process's mmap_lock. */
	{ FAMILY("/proc/*/environ"), .target = IO_TARGET_PROCESS },
	{ FAMILY("/proc/*/cmdline"), .target = IO_TARGET_PROCESS },
	{ FAMILY("/proc/*/maps"), .target = IO_TARGET_PROCESS },
	{ FAMILY("/proc/*/smaps"), .target = IO_TARGET_PROCESS },
	{ FAMILY("/proc/*/numa_maps"), .target = IO_TARGET_PROCESS },
	{ FAMILY("/proc"), FILES(
		{ "file /proc/driver/nvidia/version",
		  "NVRM version: NVIDIA UNIX Open Kernel Module<dropped>\nNVRM version:<dropped>", FORM_SOME_LINES },
		{ "file /proc/sys/kernel/hostname", "<host>" },
		{ "file /proc/sys/kernel/random/boot_id", "<uuid>" },
		{ "link /proc/self", "<number>" },
		{ "link /proc/self/ns/<net|pid>", NAMESPACE },
		{ "link " PROCESS "/ns/net", NAMESPACE },
		{ "file " PROCESS "/comm", "<proc>" },
		{ "file " PROCESS "/stat", .form = FORM_STAT },
		{ "file " PROCESS "/status",
		  "Name: <proc>\nState: <word> (<words>)\nTgid: <number>\nUid: <id> <id> <id> <id>\n"
		  "VmPin: <number> kB\nCapEff: <hex>", FORM_SOME_LINES },
		{ "file " PROCESS "/limits", "Max locked memory <word> <word> bytes", FORM_SOME_LINES },
		{ "file " PROCESS "/uid_map", " <id> <id> <number>" },
		{ "file " PROCESS "/cgroup", "<number>:<cgroup>" },
		{ "folder " PROCESS "/root/dev/infiniband", NODES },
	) },
	{ FAMILY(""), FILES(
		{ "folder /sys/class/infiniband", "<name>" },
		{ "file /sys/class/infiniband_verbs/abi_version", "<number>" },
		{ "folder /sys/class/infiniband_verbs", "abi_version\nuverbs<number>" },
		{ "file /sys/class/infiniband_verbs/uverbs<number>/ibdev", "<name>" },
		{ "file /sys/class/misc/rdma_cm/dev", "<number>:<number>" },
		{ "folder /dev/infiniband", NODES },
		{ "file /sys/module/nvidia_peermem/version", "<release>" },
		{ "file /sys/kernel/mm/memory_peers/<nv_mem|nv_mem_nc|amdkfd>/version", "<release>" },
		{ "file /sys/memory_peers/amdkfd/version", "<release>" },
		{ "file /sys/kernel/memory_peers/amdkfd/version", "<release>" },
	) },
};
/* clang-format on */

static bool matches_start(const char *pattern, const char *path)
{
	for (; *pattern; pattern++) {
		if (*pattern == '*')
			path = strchrnul(path, '/');
		else if (*pattern != *path++)
			return false;
	}
	return true;
}

const struct fact_type *find_file_type(const char *path)
{
	const struct fact_type *family = families;

	while (!matches_start(family->path, path))
		family++;
	return family;
}
