/* SPDX-License-Identifier: MIT */
/* The results of 'probe', and their causes. */
#ifndef ANALYSIS_PROBE_RESULT_H
#define ANALYSIS_PROBE_RESULT_H

#include "model/value.h"

constexpr uint32_t PROBE_HOSTS_MAX = 16384;

/* In order of increasing severity. */
enum probe_result : uint8_t {
	PROBE_ISOLATED, /* The rails are not connected, by design. */
	PROBE_OK,
	PROBE_UNKNOWN,
	PROBE_SLOW,
	PROBE_LOSS,
	PROBE_MTU,
	PROBE_UNREACHABLE,
	PROBE_ABSENT,
};

/* Captures store these numbers. */
enum probe_cause : uint8_t {
	PROBE_CAUSE_NONE = 0,
	PROBE_NEIGHBOUR_FAILED = 1,
	PROBE_NO_ROUTE = 2,
	PROBE_OTHER_NETWORK = 3,
	PROBE_SEND_FAILED = 4,
	PROBE_SEND_TIMEOUT = 5,
	PROBE_CONNECT_FAILED = 6,
	PROBE_LOCAL_ERROR = 7,
	PROBE_PORT_DOWN = 8,
	PROBE_NO_ADDRESS = 9,

	/* These are derived, and never stored. */
	PROBE_SOME_FLOWS = 128,
	PROBE_NO_PEER,
	PROBE_NO_PORT,
	PROBE_NOT_ARRIVED,
	PROBE_NOT_FINISHED,
};

extern const struct name probe_results[], probe_causes[];

static inline bool probe_result_is_fault(enum probe_result result)
{
	return result >= PROBE_SLOW;
}

#endif
