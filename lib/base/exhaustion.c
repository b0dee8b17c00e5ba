// SPDX-License-Identifier: MIT
#include "base/exhaustion.h"

#include <string.h>

#include "base/diag.h"

static thread_local struct {
	unsigned long count;
	int latest;
} exhaustion_count;

int exhaustion_record(int err)
{
	if (err == -ENOMEM || err == -EMFILE || err == -ENFILE) {
		exhaustion_count.count++;
		exhaustion_count.latest = err;
	}
	return err;
}

unsigned long exhaustion_get_count(void)
{
	return exhaustion_count.count;
}

int exhaustion_check_since(unsigned long count, struct diag *diag)
{
	int err = exhaustion_count.latest;

	if (count == exhaustion_count.count)
		return 0;
	if (err == -ENOMEM)
		return diag_fail(diag, err, "out of memory");
	return diag_fail(diag, err, "out of file descriptors: %s%s", strerror(-err),
			 err == -EMFILE ? "; raise the limit with 'ulimit -n'" : "");
}
