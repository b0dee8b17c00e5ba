// SPDX-License-Identifier: MIT
/* testib0's counters: the driver's own, and the standard ones that sysfs reads by MAD. */
#include <linux/delay.h>
#include <rdma/ib_pma.h>

#include "testhca.h"

#define PACKET_WORDS 250

/* errors, saturated and traffic apply to port 1; port 2 is idle and clean. */
static unsigned int errors = 7;
static bool saturated = true;
static unsigned int packet_rate = 1000;
static unsigned long traffic_start;

/* Setting the rate restarts the traffic counters from 0, like a counter reset. */
static int set_packet_rate(const char *text, const struct kernel_param *param)
{
	traffic_start = jiffies;
	return param_set_uint(text, param);
}

static const struct kernel_param_ops rate_param = { .set = set_packet_rate, .get = param_get_uint };

/* While this is set, reading the driver's own counters blocks, even after SIGKILL. */
static bool hang;

/* Unless this is 0, reading them fails, and each failure adds 1. */
static unsigned int failures;

module_param(hang, bool, 0644);
module_param(failures, uint, 0644);
module_param(errors, uint, 0644);
module_param(saturated, bool, 0644);
module_param_cb(packet_rate, &rate_param, &packet_rate, 0644);

#if KERNEL_AT_LEAST(5, 16)
static const struct rdma_stat_desc stat_names[] = {
	{ .name = "out_of_buffer" },
	{ .name = "packet_seq_err" },
	{ .name = "cc_rx_ce_pkts", .flags = IB_STAT_FLAG_OPTIONAL },
	{ .name = "cc_rx_cnp_pkts", .flags = IB_STAT_FLAG_OPTIONAL },
};

static int switch_stat(struct ib_device *dev, port_number port, unsigned int index, bool on)
{
	return 0;
}
#else
static const char *const stat_names[] = { "out_of_buffer", "packet_seq_err" };
#endif

static struct rdma_hw_stats *port_stats(struct ib_device *dev, port_number port)
{
	/* Before Linux 5.14, port 0 stands for the whole device. */
	if (!port)
		return NULL;
	if (!traffic_start)
		traffic_start = jiffies;
	return rdma_alloc_hw_stats_struct(stat_names, ARRAY_SIZE(stat_names), 0);
}

static int read_stats(struct ib_device *dev, struct rdma_hw_stats *stats, port_number port,
		      int index)
{
	while (READ_ONCE(hang))
		msleep(200);
	if (failures) {
		failures++;
		return -EIO;
	}
	stats->value[0] = port == 1 ? errors : 0;
	/* More than a double holds exactly. */
	stats->value[1] = port == 1 && errors ? (1ULL << 53) + 1 : 0;
#if KERNEL_AT_LEAST(5, 16)
	stats->value[2] = 42;
	stats->value[3] = 43;
#endif
	return stats->num_counters;
}

static void fill_errors(struct ib_pma_portcounters *counters)
{
	counters->symbol_error_counter = cpu_to_be16(saturated ? U16_MAX : 0);
	counters->port_rcv_errors = cpu_to_be16(min_t(unsigned int, errors, U16_MAX));
}

static void fill_traffic(struct ib_pma_portcounters_ext *counters)
{
	u64 sent = (u64)packet_rate * (jiffies - traffic_start) / HZ;

	counters->port_xmit_packets = counters->port_unicast_xmit_packets = cpu_to_be64(sent);
	counters->port_rcv_packets = counters->port_unicast_rcv_packets = cpu_to_be64(2 * sent);
	counters->port_xmit_data = cpu_to_be64(sent * PACKET_WORDS);
	counters->port_rcv_data = cpu_to_be64(2 * sent * PACKET_WORDS);
}

static int process_mad(struct ib_device *dev, int flags, port_number port, const struct ib_wc *wc,
		       const struct ib_grh *grh, const struct ib_mad *in, struct ib_mad *out,
		       size_t *out_size, u16 *out_pkey_index)
{
	void *data = ((struct ib_pma_mad *)out)->data;
	__be16 attribute = in->mad_hdr.attr_id;

	if (in->mad_hdr.mgmt_class != IB_MGMT_CLASS_PERF_MGMT)
		return IB_MAD_RESULT_FAILURE;
	if (attribute == IB_PMA_CLASS_PORT_INFO)
		((struct ib_class_port_info *)data)->capability_mask = IB_PMA_CLASS_CAP_EXT_WIDTH;
	else if (attribute == IB_PMA_PORT_COUNTERS && port == 1)
		fill_errors(data);
	else if (attribute == IB_PMA_PORT_COUNTERS_EXT && port == 1)
		fill_traffic(data);
	return IB_MAD_RESULT_SUCCESS | IB_MAD_RESULT_REPLY;
}

const struct ib_device_ops counter_ops = {
	.alloc_hw_port_stats = port_stats,
	.get_hw_stats = read_stats,
#if KERNEL_AT_LEAST(5, 16)
	.modify_hw_stat = switch_stat,
#endif
	.process_mad = process_mad,
};
