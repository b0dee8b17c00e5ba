/* SPDX-License-Identifier: MIT */
/*
 * Replies to MADs, as facts. On a live host, reading one sends a packet, so only 'fabric' and
 * 'capture --fabric' may do it.
 */
#ifndef SOURCE_MAD_MAD_H
#define SOURCE_MAD_MAD_H

#include "host/fact.h"
#include "source/mad/attributes.h"
#include "source/nldev/devices.h"

/*
 * Fails with a message that names what is missing, unless the port can send MADs. It sends none.
 * @sm_disabled is the port's capability IsSMDisabled. -ENODATA if a capture lacks the fabric.
 */
[[nodiscard]] int host_check_mad_access(struct host *host, const struct device *device,
					uint32_t port, bool sm_disabled);

/*
 * Call host_check_mad_access() first. The errors are -ETIMEDOUT for no reply, -ECANCELED for a
 * request that is not sent because of an earlier timeout, and those of mad_decode_reply().
 */
[[nodiscard]] int host_read_mad(struct host *host, const struct device *device,
				const struct mad_request *request, struct fact_sample sample,
				struct mad_reply *reply);

#endif
