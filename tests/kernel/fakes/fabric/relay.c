// SPDX-License-Identifier: MIT
/*
 * Connects QP 0 and QP 1 of the next RDMA device that registers to /dev/fakefabric, so that a
 * simulator can be behind the real ib_mad and ib_umad. The fake mlx5 moves no packets, so this
 * replaces the driver's operations on those two QPs, before ib_mad first uses them.
 */
#include <linux/kfifo.h>
#include <linux/kprobes.h>
#include <linux/miscdevice.h>
#include <linux/module.h>
#include <rdma/ib_mad.h>
#include <rdma/ib_smi.h>
#include <rdma/ib_verbs.h>

#include "packet.h"

#define LOCAL_TIMEOUT (10 * HZ)

/* How many MADs were sent, and how many of them were not Gets. Write 0 to start counting. */
static uint mads, other_methods;
module_param(mads, uint, 0644);
module_param(other_methods, uint, 0644);

struct posted_receive {
	struct ib_cqe *cqe;
	u64 address;
};

static struct ib_device_ops driver;
static struct ib_cq *mad_cq; /* ib_mad has one for both QPs. */
static struct {
	struct ib_qp *qp;
	DECLARE_KFIFO(receives, struct posted_receive, 1024);
} mad_qps[2];
static DEFINE_KFIFO(completions, struct ib_wc, 256);
static DEFINE_KFIFO(requests, struct fabric_packet, 64);
static DEFINE_SPINLOCK(lock);
static DECLARE_WAIT_QUEUE_HEAD(readers);

static DEFINE_MUTEX(local_lock);
static DECLARE_COMPLETION(local_replied);
static struct fabric_packet local_reply;

static bool is_mad_qp(const struct ib_qp *qp)
{
	return qp->qp_type == IB_QPT_SMI || qp->qp_type == IB_QPT_GSI;
}

static void complete_work(struct ib_wc wc)
{
	kfifo_in_spinlocked(&completions, &wc, 1, &lock);
	mad_cq->comp_handler(mad_cq, mad_cq->cq_context);
}

static void queue_request(const struct fabric_packet *packet)
{
	mads++;
	other_methods += ((const struct ib_mad_hdr *)packet->mad)->method != IB_MGMT_METHOD_GET;
	kfifo_in_spinlocked(&requests, packet, 1, &lock);
	wake_up(&readers);
}

/* The fake bus has no IOMMU, so a DMA address is a physical one. */
static int post_send(struct ib_qp *qp, const struct ib_send_wr *wr, const struct ib_send_wr **bad)
{
	if (!is_mad_qp(qp))
		return driver.post_send(qp, wr, bad);
	for (; wr; wr = wr->next) {
		struct fabric_packet packet = { qp->qp_type == IB_QPT_GSI };
		struct rdma_ah_attr address = {};
		size_t offset = 0;

		driver.query_ah(ud_wr(wr)->ah, &address);
		packet.remote_lid = address.ib.dlid;
		for (int i = 0; i < wr->num_sge; i++) {
			size_t size =
				min_t(size_t, wr->sg_list[i].length, sizeof(packet.mad) - offset);

			memcpy(packet.mad + offset, phys_to_virt(wr->sg_list[i].addr), size);
			offset += size;
		}
		queue_request(&packet);
		complete_work(
			(struct ib_wc){ .wr_cqe = wr->wr_cqe, .opcode = IB_WC_SEND, .qp = qp });
	}
	return 0;
}

static int post_recv(struct ib_qp *qp, const struct ib_recv_wr *wr, const struct ib_recv_wr **bad)
{
	int qpn = qp->qp_type == IB_QPT_GSI;

	if (!is_mad_qp(qp))
		return driver.post_recv(qp, wr, bad);
	mad_cq = qp->recv_cq;
	mad_qps[qpn].qp = qp;
	for (; wr; wr = wr->next) {
		struct posted_receive receive = { wr->wr_cqe, wr->sg_list[0].addr };

		kfifo_in_spinlocked(&mad_qps[qpn].receives, &receive, 1, &lock);
	}
	return 0;
}

static int poll_cq(struct ib_cq *cq, int count, struct ib_wc *wc)
{
	if (cq != mad_cq)
		return driver.poll_cq(cq, count, wc);
	return kfifo_out_spinlocked(&completions, wc, count, &lock);
}

static int request_notification(struct ib_cq *cq, enum ib_cq_notify_flags flags)
{
	return cq == mad_cq ? !kfifo_is_empty(&completions) : driver.req_notify_cq(cq, flags);
}

/* ib_mad passes an SMP with no hops here, where the firmware would reply to it. */
static int process_mad(struct ib_device *device, int flags, u32 port, const struct ib_wc *wc,
		       const struct ib_grh *grh, const struct ib_mad *in, struct ib_mad *out,
		       size_t *out_size, u16 *out_pkey_index)
{
	struct fabric_packet packet = { .remote_lid = be16_to_cpu(IB_LID_PERMISSIVE),
					.is_local = true };

	if (in->mad_hdr.method & IB_MGMT_METHOD_RESP)
		return IB_MAD_RESULT_SUCCESS;
	if (in->mad_hdr.mgmt_class != IB_MGMT_CLASS_SUBN_DIRECTED_ROUTE)
		return driver.process_mad(device, flags, port, wc, grh, in, out, out_size,
					  out_pkey_index);
	guard(mutex)(&local_lock);
	memcpy(packet.mad, in, sizeof(packet.mad));
	reinit_completion(&local_replied);
	queue_request(&packet);
	if (!wait_for_completion_timeout(&local_replied, LOCAL_TIMEOUT))
		return IB_MAD_RESULT_FAILURE;
	memcpy(out, local_reply.mad, sizeof(local_reply.mad));
	return IB_MAD_RESULT_SUCCESS | IB_MAD_RESULT_REPLY;
}

static ssize_t read_request(struct file *file, char __user *to, size_t size, loff_t *offset)
{
	struct fabric_packet packet;

	if (size != sizeof(packet))
		return -EINVAL;
	if (wait_event_interruptible(readers, kfifo_out_spinlocked(&requests, &packet, 1, &lock)))
		return -ERESTARTSYS;
	return copy_to_user(to, &packet, size) ? -EFAULT : size;
}

static ssize_t write_reply(struct file *file, const char __user *from, size_t size, loff_t *offset)
{
	struct posted_receive receive;
	struct fabric_packet packet;

	if (size != sizeof(packet) || copy_from_user(&packet, from, size) || packet.qpn > 1)
		return -EINVAL;
	if (packet.is_local) {
		local_reply = packet;
		complete(&local_replied);
		return size;
	}
	if (!kfifo_out_spinlocked(&mad_qps[packet.qpn].receives, &receive, 1, &lock))
		return -ENOBUFS;
	memcpy(phys_to_virt(receive.address) + sizeof(struct ib_grh), packet.mad,
	       sizeof(packet.mad));
	complete_work((struct ib_wc){ .wr_cqe = receive.cqe,
				      .opcode = IB_WC_RECV,
				      .qp = mad_qps[packet.qpn].qp,
				      .src_qp = packet.qpn,
				      .byte_len = sizeof(struct ib_grh) + sizeof(packet.mad),
				      .slid = packet.remote_lid,
				      .port_num = 1 });
	return size;
}

static int replace_operations(struct kprobe *probe, struct pt_regs *registers)
{
	struct ib_device *device = (struct ib_device *)regs_get_kernel_argument(registers, 0);

	if (driver.post_send)
		return 0;
	driver = device->ops;
	device->ops.post_send = post_send;
	device->ops.post_recv = post_recv;
	device->ops.poll_cq = poll_cq;
	device->ops.req_notify_cq = request_notification;
	device->ops.process_mad = process_mad;
	return 0;
}

static struct kprobe registration = { .symbol_name = "ib_register_device",
				      .pre_handler = replace_operations };
static const struct file_operations relay_operations = { .owner = THIS_MODULE,
							 .read = read_request,
							 .write = write_reply };
static struct miscdevice relay = { .minor = MISC_DYNAMIC_MINOR,
				   .name = "fakefabric",
				   .fops = &relay_operations };

/* There is no exit function, since the device keeps these operations. */
static int __init fakefabric_init(void)
{
	INIT_KFIFO(mad_qps[0].receives);
	INIT_KFIFO(mad_qps[1].receives);
	return misc_register(&relay) ?: register_kprobe(&registration);
}
module_init(fakefabric_init);
MODULE_DESCRIPTION("Relays an RDMA device's MADs to a program");
MODULE_LICENSE("Dual MIT/GPL");
