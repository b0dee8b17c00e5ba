// SPDX-License-Identifier: MIT
#include "analysis/counters.h"

#include <stdckdint.h>

static constexpr uint64_t WORD_SIZE = 4;

uint64_t error_count_update(struct error_count *count, uint64_t raw, uint64_t flushes)
{
	bool was_reset = raw < count->raw || flushes < count->flushes;
	uint64_t errors = raw > flushes ? raw - flushes : 0;

	if (!was_reset && errors < count->errors)
		errors = count->errors;
	*count = (struct error_count){ raw, flushes, errors };
	return errors;
}

uint64_t counter_scale(const struct counter_kind *kind, uint64_t raw)
{
	uint64_t scaled;

	return ckd_mul(&scaled, raw, kind->words ? WORD_SIZE : 1) ? UINT64_MAX : scaled;
}

bool counter_is_saturated(const struct counter_kind *kind, uint64_t raw)
{
	return (kind->bits && raw == (1ULL << kind->bits) - 1) ||
	       (kind->words && raw > UINT64_MAX / WORD_SIZE);
}

/* A healthy, busy port saturates port_xmit_wait within hours. */
bool counter_needs_reset(const struct counter_kind *kind, uint64_t raw)
{
	return counter_is_saturated(kind, raw) && !counts_congestion(kind);
}
