// SPDX-License-Identifier: MIT
/*
 * relay_mads: under ibsim's library in the guest, forwards each request of /dev/fakefabric to the
 * simulator and its reply back. tests/kernel/fakes/fabric/ is the other side.
 */
#include <err.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "../kernel/fakes/fabric/packet.h"
#include "source/mad/mad_port.h"

static constexpr size_t CLASS_OFFSET = 1;
static constexpr size_t HOP_POINTER_OFFSET = 6;
static constexpr size_t HOP_COUNT_OFFSET = 7;
static constexpr size_t ID_OFFSET = 8;

int main(void)
{
	int fd = open("/dev/fakefabric", O_RDWR);
	struct fabric_packet packet;
	struct mad_port *port;

	if (fd < 0 || !getenv("SIM_HOST") || mad_port_open(&port, "ibsim0", 1))
		errx(1, "it needs /dev/fakefabric and 'simulator run'");
	puts("ready");
	fflush(stdout);
	while (read(fd, &packet, sizeof(packet)) == sizeof(packet)) {
		enum mad_class class = packet.mad[CLASS_OFFSET];
		uint8_t agent_id[4];

		/* ibsim overwrites the upper half of the ID, and advances the hop pointer itself.
		 */
		memcpy(agent_id, packet.mad + ID_OFFSET, sizeof(agent_id));
		packet.mad[HOP_POINTER_OFFSET] = 0;
		/* Without a reply, the kernel's own retries and timeout apply. */
		if (mad_port_exchange(port, class, (uint16_t)packet.remote_lid, packet.mad))
			continue;
		memcpy(packet.mad + ID_OFFSET, agent_id, sizeof(agent_id));
		if (class == MAD_CLASS_DIRECTED)
			packet.mad[HOP_POINTER_OFFSET] = packet.mad[HOP_COUNT_OFFSET] > 0;
		if (write(fd, &packet, sizeof(packet)) < 0)
			warn("write() to /dev/fakefabric");
	}
	mad_port_close(port);
}
