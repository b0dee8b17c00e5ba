/* SPDX-License-Identifier: MIT */
/* The stream of segments in which mlx5 firmware wraps a context. */
#ifndef DRIVERS_MLX5_SEGMENTS_H
#define DRIVERS_MLX5_SEGMENTS_H

#include "drivers/devx.h"
#include "drivers/raw/layout.h"

const uint8_t *mlx5_unwrap(const struct dump *dump, const struct layout *layout,
			   struct decoded *decoded);
bool mlx5_get_qp_number(const uint8_t *bytes, size_t length, uint32_t *number);

/* Copies the start of the QUERY_QP reply in a raw dump. False if it has no successful one. */
bool mlx5_extract_qp_reply(const uint8_t *bytes, size_t length, uint8_t reply[DEVX_CONTEXT_SIZE]);

extern const struct devx mlx5_devx;

#endif
