// SPDX-License-Identifier: MIT
#include "source/nldev/frmr_pools.h"

#include "source/nldev/request.h"

int query_frmr_pools(struct host *host, const struct device *device, attrs_fn *visit, void *data)
{
	union request request;

	request_start_device(&request, CMD_FRMR_POOLS_GET, NLM_F_DUMP, device->index);
	return nldev_query(host, &request.header, visit, data);
}
