/* SPDX-License-Identifier: MIT */
/* What an Ethernet interface's MTU leaves for RDMA. */
#ifndef ANALYSIS_MTU_H
#define ANALYSIS_MTU_H

#include "drivers/driver.h"

static constexpr uint32_t RDMA_MTU_MIN = 256;
static constexpr uint32_t RDMA_MTU_MAX = 4096;

/* The largest payload that the interface carries, or 0 if the driver's does not follow from it. */
static inline uint32_t mtu_get_payload_limit(const struct driver *driver, bool iwarp,
					     uint32_t interface_mtu)
{
	int header_size = driver_get_mtu_headers(driver, iwarp);

	if (header_size < 0 || !interface_mtu)
		return 0;
	return interface_mtu > (uint32_t)header_size ? interface_mtu - header_size : 1;
}

/* An unknown limit, which is 0, proves no misfit. */
static inline bool mtu_fits(uint32_t path_mtu, uint32_t payload_limit)
{
	return !payload_limit || path_mtu <= payload_limit;
}

/* The port's active MTU, or 0 if the driver's does not follow from @interface_mtu. */
static inline uint32_t mtu_get_active(const struct driver *driver, bool iwarp,
				      uint32_t interface_mtu)
{
	uint32_t limit = mtu_get_payload_limit(driver, iwarp, interface_mtu), mtu = RDMA_MTU_MAX;

	while (mtu > RDMA_MTU_MIN && mtu > limit)
		mtu /= 2;
	return driver_get_mtu_headers(driver, iwarp) < 0 ? 0 : mtu;
}

#endif
