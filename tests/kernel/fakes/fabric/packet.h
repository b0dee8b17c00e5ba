/* SPDX-License-Identifier: MIT */
/* What is read from and written to /dev/fakefabric. */
#ifndef FAKEFABRIC_PACKET_H
#define FAKEFABRIC_PACKET_H

#include <linux/types.h>

struct fabric_packet {
	__u32 qpn, remote_lid;
	__u32 is_local; /* An SMP for the adapter itself, which crosses no cable. */
	__u8 mad[256];
};

#endif
