/* SPDX-License-Identifier: MIT */
/* The error CQEs that drivers and their libraries write to logs. */
#ifndef DRIVERS_ERROR_CQE_H
#define DRIVERS_ERROR_CQE_H

#include <stdint.h>

/* Logs show a CQE as four rows of this many bytes. All that we use is in the last. */
#define CQE_ROW_SIZE 16

struct error_cqe {
	uint32_t lqpn;
	uint8_t status; /* As in enum ibv_wc_status. */
	uint8_t vendor_error;
	const char *opcode; /* NULL if it is not known. */
};

struct error_cqe_layout {
	/* False if these bytes cannot be the last row of an error CQE. Optional. */
	bool (*decode)(const uint8_t row[CQE_ROW_SIZE], struct error_cqe *cqe);
	/* The verbs status for the hardware's syndrome, or -1. */
	int (*status)(uint64_t syndrome);
};

extern const struct error_cqe_layout mlx5_error_cqe, bnxt_re_error_cqe;

#endif
