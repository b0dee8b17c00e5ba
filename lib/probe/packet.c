// SPDX-License-Identifier: MIT
#include "probe/packet.h"

#include <endian.h>

#include "analysis/probe/plan.h"

/* The digit is the version of the protocol. */
static const char packet_magic[16] = "rdmatool-probe1";

/* Numbers are big-endian. */
struct wire_header {
	char magic[sizeof(packet_magic)];
	uint64_t run_id, timestamp;
	uint16_t source_host, destination_host;
	uint8_t source_port, destination_port, type, flow;
	uint16_t size, sequence, received_count;
	uint8_t reserved[10];
};

static_assert(sizeof(struct wire_header) == PROBE_HEADER_SIZE);

void probe_encode_packet(const struct probe_run *run, const struct probe_path *path,
			 const struct probe_packet *packet, void *header)
{
	struct wire_header wire = {
		.run_id = htobe64(run->id),
		.timestamp = htobe64(packet->timestamp),
		.source_host = htobe16((uint16_t)path->source->host->index),
		.destination_host = htobe16((uint16_t)path->destination->host->index),
		.source_port = path->source->index,
		.destination_port = path->destination->index,
		.type = packet->type,
		.flow = packet->flow,
		.size = htobe16(packet->size),
		.sequence = htobe16(packet->sequence),
		.received_count = htobe16(packet->received_count),
	};

	memcpy(wire.magic, packet_magic, sizeof(wire.magic));
	memcpy(header, &wire, sizeof(wire));
}

struct probe_path *probe_decode_packet(const struct probe_run *run, const struct probe_port *port,
				       const void *header, size_t length,
				       struct probe_packet *packet)
{
	const struct probe_port *source;
	struct wire_header wire;

	if (length < sizeof(wire))
		return nullptr;
	memcpy(&wire, header, sizeof(wire));
	*packet = (struct probe_packet){ .type = wire.type,
					 .flow = wire.flow,
					 .size = be16toh(wire.size),
					 .sequence = be16toh(wire.sequence),
					 .received_count = be16toh(wire.received_count),
					 .timestamp = be64toh(wire.timestamp) };
	if (memcmp(wire.magic, packet_magic, sizeof(wire.magic)) != 0 ||
	    be64toh(wire.run_id) != run->id ||
	    be16toh(wire.destination_host) != port->host->index ||
	    wire.destination_port != port->index)
		return nullptr;
	if (packet->type < PACKET_COUNTED || packet->type > PACKET_CONNECT ||
	    packet->flow >= PROBE_FLOW_COUNT || packet->size < PROBE_HEADER_SIZE ||
	    packet->size > PROBE_SIZE_MAX || packet->size > length ||
	    (uint32_t)packet->sequence + (packet->type == PACKET_COUNTED) > PROBE_PACKETS_MAX)
		return nullptr;
	source = probe_find_port(run, be16toh(wire.source_host), wire.source_port);
	return source ? probe_find_path(source, port) : nullptr;
}
