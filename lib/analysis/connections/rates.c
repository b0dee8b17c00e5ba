// SPDX-License-Identifier: MIT
/* Packet rates from PSNs, which have 24 bits and at 400 Gb/s wrap around in under two seconds. */
#include "analysis/connections/connections.h"

/* Upper bounds of one QP's packets per second. */
static constexpr uint64_t HARDWARE_RATE_MAX = 250'000'000;
static constexpr uint64_t SOFTWARE_RATE_MAX = 1'000'000;

/*
 * Each PSN is a packet in one direction or the other, so a wraparound would leave 2^24 of the
 * device's packets unexplained. A counter that explains under half of the PSNs is not trusted.
 */
static bool excludes_wraparound(const struct conn_device *device, uint64_t period,
				struct counter_delta packets)
{
	uint64_t max_rate = device->span.psn_follows_reads ? SOFTWARE_RATE_MAX : HARDWARE_RATE_MAX;
	uint64_t psn_count = 0;

	if (period < PSN_COUNT * SECOND / max_rate)
		return true;
	if (!packets.read)
		return false;
	FOR_EACH_END(end, device)
		if (qp_is_comparable(&end->samples))
			psn_count += qp_get_packets_sent(&end->samples) +
				     psn_subtract(end->samples.rq_psn[0], end->samples.rq_psn[1]);

	/* The counters are read within the period, so scale them to its length. */
	double estimate =
		(double)packets.count * (double)period / (double)span_get_length(&device->span);
	return estimate >= (double)psn_count / 2 && estimate < (double)psn_count + PSN_COUNT * 0.75;
}

/* Rounded up, so that only an unchanged PSN gives 0. */
static uint32_t compute_rate(uint64_t packets, uint64_t period)
{
	uint64_t rate = (packets * SECOND + period - 1) / period;

	return rate < RATE_UNKNOWN ? (uint32_t)rate : RATE_UNKNOWN;
}

void conn_compute_rates(struct conn_device *device, uint64_t period, struct counter_delta packets)
{
	if (!period || !span_get_length(&device->span))
		return;

	bool exact = excludes_wraparound(device, period, packets);
	FOR_EACH_END(end, device) {
		const struct qp_samples *qp = &end->samples;
		uint32_t received = psn_subtract(qp->rq_psn[0], qp->rq_psn[1]);
		uint64_t own_period = end->devx_times[1] > end->devx_times[0] ?
					      end->devx_times[1] - end->devx_times[0] :
					      period;

		if (!qp_is_comparable(qp))
			continue;
		if (exact || qp->sq_psn[0] == qp->sq_psn[1])
			end->tx_rate = compute_rate(qp_get_packets_sent(qp), own_period);
		if (exact || !received)
			end->rx_rate = compute_rate(received, own_period);
	}
}
