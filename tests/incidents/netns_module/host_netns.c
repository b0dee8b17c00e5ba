// SPDX-License-Identifier: MIT
/*
 * Lets network namespaces act as hosts where the kernel would use the initial one:
 *
 * - An rxe device is created in the caller's namespace. One that is moved there has no GSI QP, and
 *   so no connection manager.
 * - nvme_rdma and nvmet_rdma each create their cm_ids in the namespace that last configured them.
 */
#include <linux/kprobes.h>
#include <linux/module.h>
#include <linux/nsproxy.h>
#include <net/net_namespace.h>

/* The hosts' namespaces last as long as the guest, so these hold no reference. */
static struct net *initiator_net = &init_net, *target_net = &init_net;

/* The first argument of the probed function is the namespace, and the sixth the calling module. */
static int replace_cm_id_namespace(struct kprobe *probe, struct pt_regs *registers)
{
	const char *caller = (const char *)registers->r9;
	struct net **net = !strcmp(caller, "nvme_rdma")	 ? &initiator_net :
			   !strcmp(caller, "nvmet_rdma") ? &target_net :
							   NULL;

	if (!net)
		return 0;
	/* A reconnect runs in a kernel thread, which is in the initial namespace. */
	if (current->nsproxy->net_ns != &init_net)
		*net = current->nsproxy->net_ns;
	registers->di = (unsigned long)*net;
	return 0;
}

/* The second argument of the probed function is the namespace. */
static int replace_device_namespace(struct kprobe *probe, struct pt_regs *registers)
{
	registers->si = (unsigned long)current->nsproxy->net_ns;
	return 0;
}

static struct kprobe probes[] = {
	{ .symbol_name = "__rdma_create_kernel_id", .pre_handler = replace_cm_id_namespace },
	{ .symbol_name = "_ib_alloc_device", .pre_handler = replace_device_namespace },
};

static int __init register_probes(void)
{
	return register_kprobe(&probes[0]) ?: register_kprobe(&probes[1]);
}

module_init(register_probes);
MODULE_DESCRIPTION("Runs rxe and NVMe over RDMA in network namespaces");
MODULE_LICENSE("Dual MIT/GPL");
