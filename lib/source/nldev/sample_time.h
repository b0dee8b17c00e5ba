/* SPDX-License-Identifier: MIT */
/* The moments at which a device's QPs were sampled. */
#ifndef SOURCE_NLDEV_SAMPLE_TIME_H
#define SOURCE_NLDEV_SAMPLE_TIME_H

#include "source/nldev/devices.h"

enum device_counter : uint8_t {
	COUNTER_RNR_RECEIVED, /* Peers had no receive posted. */
	COUNTER_RNR_SENT,
	COUNTER_RESENDS,
	COUNTER_PACKETS, /* In both directions. */
	DEVICE_COUNTERS
};

struct sample_time {
	uint64_t real, monotonic;
	uint64_t counts[DEVICE_COUNTERS]; /* Sums over the device's ports. */
	bool has_count[DEVICE_COUNTERS];
};

enum sample_moment : uint8_t {
	MOMENT_FIRST,	/* Before the first sample. */
	MOMENT_QUERIED, /* After its Query QP calls. */
	MOMENT_SECOND,	/* Before the second sample. A capture may give NO_SECOND_SAMPLE. */
};

struct sample_time_read {
	const struct device *device;
	enum sample_moment moment;
	uint64_t not_before; /* A live host first waits until this monotonic time. */
	bool with_counters;  /* They cost firmware commands. */
};

[[nodiscard]] int device_read_sample_time(struct host *host, struct sample_time_read read,
					  struct sample_time *time);

#endif
