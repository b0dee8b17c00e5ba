/* SPDX-License-Identifier: MIT */
/* Sends one MAD at a time through libibumad, which is loaded on first use. */
#ifndef SOURCE_MAD_MAD_PORT_H
#define SOURCE_MAD_MAD_PORT_H

#include "source/mad/attributes.h"

enum mad_access : uint8_t {
	MAD_ACCESS_USABLE,
	MAD_ACCESS_NOT_BUILT,
	MAD_ACCESS_NO_LIBRARY,
	MAD_ACCESS_NO_MODULE,
	MAD_ACCESS_NO_NODE,
	MAD_ACCESS_NO_PERMISSION,
	MAD_ACCESS_NO_QP0,
	MAD_ACCESS_FAILED,
};

struct mad_port;

/* Sets *@ret_port only if the result is MAD_ACCESS_USABLE. */
enum mad_access mad_port_open(struct mad_port **ret_port, const char *device, uint32_t number);
void mad_port_close(struct mad_port *port);

/* Sends @mad and replaces it with the reply. -ETIMEDOUT if there is none. */
[[nodiscard]] int mad_port_exchange(struct mad_port *port, enum mad_class class, uint16_t lid,
				    uint8_t mad[MAD_SIZE]);

#endif
