/* SPDX-License-Identifier: MIT */
/* What an adapter's model or board implies, whatever the state of its ports. */
#ifndef DRIVERS_MODELS_H
#define DRIVERS_MODELS_H

#include "drivers/driver.h"

enum adapter_purpose : uint8_t {
	PURPOSE_ANY,
	PURPOSE_NVLINK,	  /* Its ports lead to the NVLink switches of its own host. */
	PURPOSE_FRONTEND, /* It accelerates a virtual machine's Ethernet interface. */
};

/* A row matches if any of its three shell patterns does. A table ends with a row that has none. */
struct adapter_model {
	const char *model, *firmware, *board;
	bool ethernet_only;
	enum adapter_purpose purpose;
	unsigned int speed;    /* What the adapter carries, in Gb/s, or 0 if that is unknown. */
	bool has_dma_function; /* It may reach a GPU through the driver's .dma_function. */
};

/* The strings are nullptr if they are unknown. */
struct adapter_identity {
	const char *model, *firmware, *board;
	bool ethernet;
};

/* The first matching row of @driver's table, or else a row with the driver's default speed. */
struct adapter_model driver_find_model(const struct driver *driver,
				       struct adapter_identity adapter);

#endif
