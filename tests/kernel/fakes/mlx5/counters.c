// SPDX-License-Identifier: MIT
/* Made-up counters. The port sends 8 Gb/s, on Ethernet with priority 3, and receives nothing. */
#include "fakemlx5.h"

#define PACKET_BYTES 1000
#define ROCE_PRIORITY 3
#define PAUSE_MICROSECONDS 50
#define OUT_OF_BUFFER 3
#define LINE_BITS_PER_NANOSECOND 103

/* A counter of the PPCNT register is two fields, NAME_high and NAME_low. */
#define SET_COUNTER(layout, set, name, value) \
	put_unaligned_be64(value, MLX5_ADDR_OF(layout, set, name##_high))

/* Pause frames received each second, while PFC on priority 3 or global pause is on. */
static unsigned int pauses = 100;
module_param(pauses, uint, 0644);

/* In thousandths of a frame, for each priority. Global pauses count for priority 0. */
static u64 pause_millis[8];

static u64 bytes_sent(void)
{
	return ktime_get_ns();
}

void query_q_counter(void *reply)
{
	MLX5_SET(query_q_counter_out, reply, rx_write_requests, (u16)(jiffies / HZ));
	MLX5_SET(query_q_counter_out, reply, out_of_buffer, OUT_OF_BUFFER);
}

void query_vport_counter(void *reply)
{
	u64 bytes = bytes_sent();

	MLX5_SET64(query_vport_counter_out, reply, transmitted_ib_unicast.octets, bytes);
	MLX5_SET64(query_vport_counter_out, reply, transmitted_ib_unicast.packets,
		   bytes / PACKET_BYTES);
}

/* Adds the frames since the last call, as if the settings had been the present ones all along. */
static void receive_pauses(void)
{
	static u64 last;
	u64 now = ktime_to_ms(ktime_get());

	if (ethernet_obeys_pfc(ROCE_PRIORITY))
		pause_millis[ROCE_PRIORITY] += (now - last) * pauses;
	else if (ethernet_obeys_pause())
		pause_millis[0] += (now - last) * pauses;
	last = now;
}

static u64 pause_frames(unsigned int priority)
{
	return pause_millis[priority] / MSEC_PER_SEC;
}

static void count_port(void *set)
{
	u64 bytes = bytes_sent();

	SET_COUNTER(eth_802_3_cntrs_grp_data_layout, set, a_octets_transmitted_ok, bytes);
	SET_COUNTER(eth_802_3_cntrs_grp_data_layout, set, a_frames_transmitted_ok,
		    bytes / PACKET_BYTES);
	SET_COUNTER(eth_802_3_cntrs_grp_data_layout, set, a_pause_mac_ctrl_frames_received,
		    pause_frames(0) + pause_frames(ROCE_PRIORITY));
}

static void count_priority(void *set, unsigned int priority)
{
	u64 bytes = priority == ROCE_PRIORITY ? bytes_sent() : 0;
	u64 frames = pause_frames(priority);

	SET_COUNTER(eth_per_prio_grp_data_layout, set, tx_octets, bytes);
	SET_COUNTER(eth_per_prio_grp_data_layout, set, tx_frames, bytes / PACKET_BYTES);
	SET_COUNTER(eth_per_prio_grp_data_layout, set, rx_pause, frames);
	SET_COUNTER(eth_per_prio_grp_data_layout, set, rx_pause_duration,
		    frames * PAUSE_MICROSECONDS);
	SET_COUNTER(eth_per_prio_grp_data_layout, set, rx_pause_transition, frames / 2);
}

/* FEC corrects one block each second, with two bad bits in it. */
void query_port_counters(void *reg)
{
	void *set = MLX5_ADDR_OF(ppcnt_reg, reg, counter_set);
	u64 now = ktime_get_ns();

	receive_pauses();
	switch (MLX5_GET(ppcnt_reg, reg, grp)) {
	case MLX5_IEEE_802_3_COUNTERS_GROUP:
		count_port(set);
		break;
	case MLX5_PER_PRIORITY_COUNTERS_GROUP:
		count_priority(set, MLX5_GET(ppcnt_reg, reg, prio_tc) % ARRAY_SIZE(pause_millis));
		break;
	case MLX5_PHYSICAL_LAYER_COUNTERS_GROUP:
		SET_COUNTER(phys_layer_cntrs, set, rs_fec_corrected_blocks, now / NSEC_PER_SEC);
		break;
	case MLX5_PHYSICAL_LAYER_STATISTICAL_GROUP:
		SET_COUNTER(phys_layer_statistical_cntrs, set, phy_received_bits,
			    now * LINE_BITS_PER_NANOSECOND);
		SET_COUNTER(phys_layer_statistical_cntrs, set, phy_corrected_bits,
			    2 * now / NSEC_PER_SEC);
		break;
	}
}
