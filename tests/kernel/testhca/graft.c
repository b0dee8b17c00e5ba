// SPDX-License-Identifier: MIT
/*
 * Gives every rxe device raw dumps, driver details and per-QP counters. A raw dump is the content
 * of /run/testhca/KIND-ID, else of /run/testhca/KIND, else EIO.
 */
#include <linux/kernel_read_file.h>
#include <linux/vmalloc.h>
#include <net/netlink.h>

#include "testhca.h"

static int put_raw(struct sk_buff *msg, const char *kind, u32 id)
{
	void *data = NULL;
	char path[48];
	ssize_t size;
	int err;

	snprintf(path, sizeof(path), "/run/testhca/%s-%u", kind, id);
	size = kernel_read_file_from_path(path, 0, &data, SZ_32K, NULL, READING_FIRMWARE);
	if (size < 0) {
		*strrchr(path, '-') = '\0';
		size = kernel_read_file_from_path(path, 0, &data, SZ_32K, NULL, READING_FIRMWARE);
	}
	if (size < 0)
		return -EIO;
	err = nla_put(msg, RDMA_NLDEV_ATTR_RES_RAW, size, data);
	vfree(data);
	return err;
}

static int qp_raw(struct sk_buff *msg, struct ib_qp *qp)
{
	return put_raw(msg, "qp", qp->qp_num);
}
static int cq_raw(struct sk_buff *msg, struct ib_cq *cq)
{
	return put_raw(msg, "cq", cq->res.id);
}
static int mr_raw(struct sk_buff *msg, struct ib_mr *mr)
{
	return put_raw(msg, "mr", mr->res.id);
}
#if KERNEL_AT_LEAST(6, 7)
static int srq_raw(struct sk_buff *msg, struct ib_srq *srq)
{
	return put_raw(msg, "srq", srq->res.id);
}
#endif

static int qp_details(struct sk_buff *msg, struct ib_qp *qp)
{
	struct nlattr *table = nla_nest_start(msg, RDMA_NLDEV_ATTR_DRIVER);

	if (!table || rdma_nl_put_driver_u32(msg, "depth", 128) ||
	    rdma_nl_put_driver_u32_hex(msg, "flags", 0x80000001) ||
	    rdma_nl_put_driver_u64_hex(msg, "address", 0x123456789abcULL) ||
	    rdma_nl_put_driver_string(msg, "mode", "explicit"))
		return -EMSGSIZE;
	nla_nest_end(msg, table);
	return 0;
}

static struct rdma_hw_stats *counter_stats(struct rdma_counter *counter)
{
	/* The core adds a counter's values to its port's, so both have the same shape. */
	return counter->device->ops.alloc_hw_port_stats(counter->device, counter->port);
}

#if KERNEL_AT_LEAST(6, 15)
#define PORT_PARAMETER , u32 port

static void counter_init(struct rdma_counter *counter)
{
}
#else
#define PORT_PARAMETER
#endif

static int counter_bind(struct rdma_counter *counter, struct ib_qp *qp PORT_PARAMETER)
{
	static atomic_t last_id;

	if (!counter->id)
		counter->id = atomic_inc_return(&last_id);
	qp->counter = counter;
	return 0;
}

static int counter_unbind(struct ib_qp *qp PORT_PARAMETER)
{
	qp->counter = NULL;
	return 0;
}
static int counter_nothing(struct rdma_counter *counter)
{
	return 0;
}

static int graft(struct ib_device *dev)
{
	if (dev->ops.driver_id != RDMA_DRIVER_RXE)
		return -EOPNOTSUPP;
	/* The device points into this module for as long as it lives. */
	__module_get(THIS_MODULE);
	dev->ops.fill_res_qp_entry = qp_details;
	dev->ops.fill_res_qp_entry_raw = qp_raw;
	dev->ops.fill_res_cq_entry_raw = cq_raw;
	dev->ops.fill_res_mr_entry_raw = mr_raw;
#if KERNEL_AT_LEAST(6, 7)
	dev->ops.fill_res_srq_entry_raw = srq_raw;
#endif
#if KERNEL_AT_LEAST(6, 15)
	dev->ops.size_rdma_counter = sizeof(struct rdma_counter);
	dev->ops.counter_init = counter_init;
#endif
	dev->ops.counter_alloc_stats = counter_stats;
	dev->ops.counter_bind_qp = counter_bind;
	dev->ops.counter_unbind_qp = counter_unbind;
	dev->ops.counter_update_stats = counter_nothing;
	dev->ops.counter_dealloc = counter_nothing;
	return 0;
}

static void release(struct ib_device *dev, void *data)
{
	module_put(THIS_MODULE);
}

static struct ib_client grafter = { .name = "testhca", .add = graft, .remove = release };

int graft_start(void)
{
	return ib_register_client(&grafter);
}

void graft_stop(void)
{
	ib_unregister_client(&grafter);
}
