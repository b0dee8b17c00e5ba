// SPDX-License-Identifier: MIT
/*
 * perftest always sets a retry count of 7, after which an adapter fails the QP but rxe retries
 * without limit. With this library preloaded, $RETRY_COUNT replaces the count.
 */
#include <dlfcn.h>
#include <infiniband/verbs.h>
#include <stdlib.h>

int ibv_modify_qp(struct ibv_qp *qp, struct ibv_qp_attr *attr, int attr_mask)
{
	typeof(ibv_modify_qp) *modify_qp = dlsym(RTLD_NEXT, "ibv_modify_qp");
	const char *count = getenv("RETRY_COUNT");

	if (count && attr_mask & IBV_QP_RETRY_CNT)
		attr->retry_cnt = (uint8_t)strtoul(count, nullptr, 10);
	return modify_qp(qp, attr, attr_mask);
}
