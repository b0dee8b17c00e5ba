// SPDX-License-Identifier: MIT
/* The boards with a fixed purpose, and the generations of ConnectX and BlueField. */
#include "drivers/tables.h"

/* A VF has a generic hca_type, but the major version of its firmware identifies the generation. */
const struct adapter_model mlx5_models[] = {
	/* The ConnectX-7 on the baseboard of an HGX B200 or B300. */
	{ .board = "MT_0000001121", .purpose = PURPOSE_NVLINK },
	{ .board = "NVD0000000079", .purpose = PURPOSE_NVLINK },
	/* Azure's accelerated networking. Its InfiniBand VFs have such board ids too. */
	{ .board = "MSF*", .ethernet_only = true, .purpose = PURPOSE_FRONTEND },

	{ "MT4117", "14.*", .speed = 25 },			      /* ConnectX-4 Lx */
	{ "MT4127", "26.*", .speed = 25 },			      /* ConnectX-6 Lx */
	{ "MT4123", "20.*", .speed = 200 },			      /* ConnectX-6 */
	{ "MT41692", "32.*", .speed = 200 },			      /* BlueField-3 */
	{ "MT4129", "28.*", .speed = 400 },			      /* ConnectX-7 */
	{ "MT4131", "40.*", .speed = 800, .has_dma_function = true }, /* ConnectX-8 */
	{ "MT4133", "82.*", .speed = 800, .has_dma_function = true }, /* ConnectX-9 */
	{},
};
