/* SPDX-License-Identifier: MIT */
/* The results of the role rule that the topology stores. source/site_config.h has the roles. */
#ifndef ANALYSIS_PORTS_ROLE_KIND_H
#define ANALYSIS_PORTS_ROLE_KIND_H

#include "source/site_config.h"

/* Why a port has its role. rdmatool-port(8) describes each. */
enum role_reason : uint8_t {
	REASON_NONE,
	REASON_CONFIGURED,
	REASON_BOARD,
	REASON_REPRESENTOR,
	REASON_PLANE,
	REASON_POOLED_VF,

	REASON_ONLY_NETWORK, /* These are the reasons for ROLE_COMPUTE. */
	REASON_NEAR_GPU,
	REASON_MOST_BANDWIDTH,
	REASON_MATCHES_RAILS,
	REASON_VF_OF_RAIL,

	REASON_NOT_LISTED, /* These tell why a port in use is no compute rail. */
	REASON_LESS_BANDWIDTH,
	REASON_GPU_DISTANCE,
	REASON_OTHER_SUBNET,
	REASON_DEFAULT_ROUTE,
	REASON_OTHER_MTU,
	REASON_OTHER_SPEED,

	REASON_UNUSED, /* These are the reasons for ROLE_SPARE. */
	REASON_NO_ADDRESS,
};

extern const struct name role_reasons[];

#endif
