/* SPDX-License-Identifier: MIT */
/* The header with which each packet starts. The rest of a packet is padding. */
#ifndef PROBE_PACKET_H
#define PROBE_PACKET_H

#include "analysis/probe/run.h"

constexpr uint16_t PROBE_HEADER_SIZE = 56; /* It fits rdma_cm's private data on any transport. */
constexpr uint16_t PROBE_SIZE_MAX = 4096;

enum probe_packet_type : uint8_t {
	PACKET_COUNTED = 1,
	PACKET_SIZE_TEST, /* Of an intermediate size, and not counted. */
	PACKET_PING,
	PACKET_PONG,
	PACKET_CONNECT, /* The private data of a connection request. */
};

struct probe_packet {
	enum probe_packet_type type;
	uint8_t flow;
	uint16_t size;
	/* Of a counted packet, from 0. A ping has the number sent so far, and its pong repeats
	 * that. */
	uint16_t sequence;
	uint16_t received_count; /* In a pong. */
	uint64_t timestamp;	 /* When the ping was sent. A pong adds the responder's delay. */
};

void probe_encode_packet(const struct probe_run *run, const struct probe_path *path,
			 const struct probe_packet *packet, void *header);

/*
 * Decodes the header of a packet of @length bytes that arrived at @port, and returns its path.
 * Returns nullptr if it is malformed, of another run, or not from one of the port's peers.
 */
struct probe_path *probe_decode_packet(const struct probe_run *run, const struct probe_port *port,
				       const void *header, size_t length,
				       struct probe_packet *packet);

#endif
