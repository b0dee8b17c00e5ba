/* SPDX-License-Identifier: MIT */
/* A QP's outstanding work, extracted from the raw dump of any adapter. */
#ifndef DRIVERS_RAW_SEND_PROGRESS_H
#define DRIVERS_RAW_SEND_PROGRESS_H

#include "drivers/raw/decode.h"

struct send_progress {
	uint32_t next_psn;
	uint32_t unacknowledged; /* Packets. */
	uint32_t queued;	 /* Entries of the send queue that are not done. */
	int receives;		 /* How many are posted, or -1 if the context lacks the count. */
};

/* @decoder may be NULL. */
bool decoder_has_send_progress(const struct decoder *decoder);

/* Returns 1 if @progress was filled, 0 if the dump lacks the fields, or -ENOMEM. */
[[nodiscard]] int dump_get_send_progress(const struct decoder *decoder, const uint8_t *bytes,
					 size_t length, struct send_progress *progress);

#endif
