/* SPDX-License-Identifier: MIT */
/* Counter semantics, which the kernel does not report. */
#ifndef DRIVERS_COUNTERS_H
#define DRIVERS_COUNTERS_H

#include "drivers/driver.h"
#include "model/value.h"

enum counter_unit {
	UNIT_EVENTS,
	UNIT_BYTES,
	UNIT_PACKETS,
	UNIT_TICKS,
	UNIT_MICROSECONDS,
	UNIT_OBJECTS, /* A gauge: how many there are. */
	UNIT_LEVEL,   /* Any other gauge, in a unit of the driver's. */
};

/* The total of a port that a counter adds to. */
enum traffic {
	TRAFFIC_NONE,
	TRAFFIC_RCV_BYTES,
	TRAFFIC_XMIT_BYTES,
	TRAFFIC_RCV_PACKETS,
	TRAFFIC_XMIT_PACKETS,
};

/* What has happened when a counter rises. Congestion and errors each form a range. */
enum meaning {
	MEANS_NOTHING, /* Ordinary work. */
	MEANS_FLUSH,   /* Work was still posted when a QP closed, as at most disconnects. */
	MEANS_PRIORITY_RCV_BYTES, /* Any traffic of one priority, RDMA or not. */
	MEANS_PRIORITY_XMIT_BYTES,
	MEANS_FEC_CORRECTED, /* Fast links do this all the time. */

	MEANS_CONGESTION, /* Starts the range; also any unspecific congestion. */
	MEANS_CNP_SENT,
	MEANS_CNP_RECEIVED,
	MEANS_ECN_MARKED,
	MEANS_EARLY_RETRANSMIT, /* Sent again ahead of the timeout, as healthy fabrics see too. */
	MEANS_XMIT_WAIT,
	MEANS_PAUSE_SENT,     /* This host is the bottleneck. */
	MEANS_PAUSE_RECEIVED, /* The network is the bottleneck. */
	MEANS_PAUSE_TIME_SENT,
	MEANS_PAUSE_TIME_RECEIVED,

	MEANS_ERROR, /* Starts the range of errors; also any unspecific error. */
	MEANS_RETRANSMIT,
	MEANS_TIMEOUT,
	MEANS_OUT_OF_SEQUENCE,
	MEANS_DUPLICATE,
	MEANS_RETRIES_EXCEEDED,
	MEANS_RNR_RETRIES_EXCEEDED,
	MEANS_NO_RECEIVE_BUFFER, /* This side had no receive buffer. */
	MEANS_PEER_NOT_READY,	 /* The peer had no receive buffer. */
	MEANS_ACCESS_ERROR,	 /* A key, an address range or a permission was wrong. */
	MEANS_INVALID_REQUEST,
	MEANS_COMPLETION_ERROR,
	MEANS_CQ_OVERFLOW,
	MEANS_DISCARD,
	MEANS_CORRUPT_PACKET,
	MEANS_PHYSICAL_ERROR,
	MEANS_FEC_UNCORRECTED,
	MEANS_LINK_DOWN,
	MEANS_PAUSE_STORM, /* The adapter found that pauses did not end. */
	MEANS_CONSTRAINT,  /* A packet was stopped for its P_Key. */
	MEANS_NO_ROUTE,
	MEANS_CONNECT_RETRY, /* The connection manager sent a message again. */
	MEANS_CONNECT_FAILED,
	MEANS_VERB_FAILED,
	MEANS_ADAPTER_ERROR,
};

/*
 * A table of these ends with a row that has no pattern, and is in no order. Of the rows that match
 * a name, the one with the highest priority wins, and among those the most specific pattern.
 */
struct counter_kind {
	const char *pattern; /* For fnmatch(), in any letter case. */
	enum meaning meaning;
	enum counter_unit unit;
	enum traffic traffic;
	const char *flushes; /* Name of the counter of the flushes that this one includes. */
	bool whole_device;   /* Counts as traffic although it belongs to no port. */
	unsigned int bits;   /* If nonzero, the counter saturates at 2^bits - 1. */
	bool words;	     /* The unit is 4 bytes, regardless of the link width. */
	bool extended; /* A standard counter that the kernel reads from PortCountersExtended. */
	int priority;
};

extern const struct name meaning_names[];

/* For tables. */
#define RCV_BYTES .unit = UNIT_BYTES, .traffic = TRAFFIC_RCV_BYTES
#define XMIT_BYTES .unit = UNIT_BYTES, .traffic = TRAFFIC_XMIT_BYTES
#define RCV_PACKETS .unit = UNIT_PACKETS, .traffic = TRAFFIC_RCV_PACKETS
#define XMIT_PACKETS .unit = UNIT_PACKETS, .traffic = TRAFFIC_XMIT_PACKETS
#define PRIORITY_RCV_BYTES MEANS_PRIORITY_RCV_BYTES, UNIT_BYTES
#define PRIORITY_XMIT_BYTES MEANS_PRIORITY_XMIT_BYTES, UNIT_BYTES
#define PAUSES_SENT MEANS_PAUSE_SENT, UNIT_PACKETS
#define PAUSES_RECEIVED MEANS_PAUSE_RECEIVED, UNIT_PACKETS
#define PAUSE_TIME_SENT MEANS_PAUSE_TIME_SENT, UNIT_MICROSECONDS
#define PAUSE_TIME_RECEIVED MEANS_PAUSE_TIME_RECEIVED, UNIT_MICROSECONDS

/* The kind of a standard counter, from a port's counters/ directory. Never NULL. */
const struct counter_kind *find_standard_counter_kind(const struct driver *driver,
						      const char *name);

/* The kind of a driver's own counter, inferred from its name if no table has it. Never NULL. */
const struct counter_kind *driver_find_counter_kind(const struct driver *driver, const char *name);

/* What has happened, as a clause such as "the link went down". NULL for MEANS_NOTHING. */
const char *meaning_get_text(enum meaning meaning);

/* The kind of a statistic of the device's interface. NULL unless a table has it. */
const struct counter_kind *find_netdev_counter_kind(const struct driver *driver, const char *name);

/* The Ethernet priority in a name, which stands where its pattern's first wildcard is "[0-7]". */
#define NO_PRIORITY (-1)
[[nodiscard]] int counter_get_priority(const struct counter_kind *kind, const char *name);

static inline bool counts_errors(const struct counter_kind *kind)
{
	return kind->meaning >= MEANS_ERROR;
}

static inline bool counts_congestion(const struct counter_kind *kind)
{
	return kind->meaning >= MEANS_CONGESTION && !counts_errors(kind);
}

/* A gauge falls as well as rises. */
static inline bool is_gauge(const struct counter_kind *kind)
{
	return kind->unit == UNIT_OBJECTS || kind->unit == UNIT_LEVEL;
}

#endif
