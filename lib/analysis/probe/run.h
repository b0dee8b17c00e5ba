/* SPDX-License-Identifier: MIT */
/* One run of 'probe': its hosts, their ports, and what was counted on each directed path. */
#ifndef ANALYSIS_PROBE_RUN_H
#define ANALYSIS_PROBE_RUN_H

#include "analysis/probe/result.h"
#include "analysis/topology.h"

constexpr uint32_t PROBE_PORTS_MAX = 64; /* Of one host. */
constexpr uint32_t PROBE_PEERS_MAX = PROBE_PORTS_MAX + 32;
constexpr uint32_t PROBE_FLOW_COUNT = 8;

/* The parts of a run that can be known. Each is one kind of line; see views/probe/records.h. */
enum probe_record : uint16_t {
	RECORD_RAIL = 1 << 0,
	RECORD_HOST = 1 << 1,
	RECORD_MEMBER = 1 << 2,
	RECORD_REPORTED = 1 << 3, /* The host's own results are present. */
	RECORD_LOST = 1 << 4,	  /* The host arrived, and a peer timed out waiting for it. */
	RECORD_PORT = 1 << 5,
	RECORD_ENDPOINT = 1 << 6,
	RECORD_SENT = 1 << 7,
	RECORD_RECEIVED = 1 << 8,
	RECORD_RATE = 1 << 9,
	RECORD_TARGET = 1 << 10,
	RECORD_ABSENT = 1 << 11,
	RECORD_LID = 1 << 12, /* The part of the endpoint that a capture has, for the fabric. */
};

enum probe_transport : uint8_t {
	PROBE_INFINIBAND,
	PROBE_ROCE_V1,
	PROBE_ROCE_V2,
	PROBE_GID_ONLY, /* UD that is addressed by a GID alone, as on EFA. */
	PROBE_IWARP,
};

/* What a peer needs in order to send to a port. */
struct probe_endpoint {
	enum probe_transport transport;
	uint8_t prefix_length;	    /* Of its IP subnet, within the 128 bits. 0 if unknown. */
	uint16_t mtu, lid, sm_lid;  /* The active MTU, in bytes. */
	uint32_t qpn, qkey;	    /* On iWARP, .qpn is the port number of the listening cm_id. */
	uint64_t gid_high, gid_low; /* In host byte order. On iWARP, the IP address. */
};

struct probe_rail {
	uint16_t records;
	const char *device_name; /* Those of the rail's port on the reference host. */
	uint32_t port_number;
	uint32_t host_count; /* The hosts that have a port on it. */
	const char *name;    /* DEV/PORT, after probe_build_topology(). */

	struct probe_port **ring; /* Its usable ports, after probe_plan_rings(). */
	uint32_t ring_length;
};

struct probe_path {
	struct probe_port *source, *destination;
	struct probe_path *next; /* From the same source, in the order of the destinations. */
	uint16_t records;

	/* RECORD_SENT. Each pair of counts is for small and for full-size packets. */
	uint16_t sent[2], full_size;
	enum probe_cause cause;
	bool expected;	     /* Across rails: there is evidence that they are connected. */
	uint32_t round_trip; /* The minimum, in nanoseconds, or 0. */

	/* RECORD_RECEIVED. */
	uint16_t received[2], largest_size;
	uint8_t flow_count; /* The flows from which a packet arrived. */

	/* RECORD_RATE, in kilobits per second. */
	uint32_t rate, reference_rate;

	/* RECORD_TARGET: where the source can write at the destination. */
	uint32_t target_qpn, target_rkey;
	uint64_t target_address;
};

struct probe_port {
	struct probe_host *host;
	struct probe_port *next;
	uint16_t records;
	uint8_t index, rail_index;
	enum probe_cause obstacle; /* Why it cannot take part. */
	const char *device_name;
	uint32_t device_index, number;
	struct probe_endpoint endpoint;

	struct probe_path *paths;
	uint32_t path_count, ring_position;
	const struct topology_port *topology; /* After probe_build_topology(). */
	bool shares_loss[2]; /* Its whole host or rail loses packets: outbound, and inbound. */
};

struct probe_host {
	uint32_t index;
	uint16_t records;
	const char *name;
	uint64_t nonce; /* RECORD_MEMBER. */
	struct probe_port *ports;
	bool is_peer;			/* Of the local host, during a run. */
	struct topology_host *topology; /* That of its capture, or one of probe_build_topology(). */
};

/* Zeroed is empty. */
struct probe_run {
	uint64_t id, time; /* The time is in nanoseconds since 1970. */
	uint32_t expected_host_count, host_count;
	struct probe_host **hosts; /* By index. An unknown host is nullptr. */
	struct probe_rail rails[PROBE_PORTS_MAX];
	struct map absent_names; /* Of char *: the hosts that did not arrive, if they are known. */
	struct arena arena;
};

/* NOLINTBEGIN(bugprone-macro-parentheses): not an expression. */
/* The body cannot use break. */
#define FOR_EACH_PROBE_HOST(host, run)                                                    \
	for (uint32_t host##_index = 0; host##_index < (run)->host_count; host##_index++) \
		for (struct probe_host *host = (run)->hosts[host##_index]; host; host = nullptr)
#define FOR_EACH_PROBE_PORT(port, host) \
	for (struct probe_port *port = (host)->ports; port; port = port->next)
#define FOR_EACH_PROBE_PATH(path, port) \
	for (struct probe_path *path = (port)->paths; path; path = path->next)
/* NOLINTEND(bugprone-macro-parentheses) */

[[nodiscard]] int probe_run_init(struct probe_run *run, uint64_t id, uint32_t host_count);
void probe_run_free(struct probe_run *run);

/* These create what is missing. They return nullptr past a limit, or if run->arena has failed. */
struct probe_host *probe_add_host(struct probe_run *run, uint64_t index);
struct probe_port *probe_add_port(struct probe_run *run, struct probe_host *host, uint64_t index);
struct probe_path *probe_add_path(struct probe_run *run, struct probe_port *source,
				  struct probe_port *destination);

/* These return nullptr if there is none. */
struct probe_port *probe_find_port(const struct probe_run *run, uint64_t host_index,
				   uint64_t index);
struct probe_port *probe_find_rail_port(const struct probe_host *host, uint32_t rail_index);
struct probe_path *probe_find_path(const struct probe_port *source,
				   const struct probe_port *destination);

/* Gives each host and port a topology entry. Those without a capture get one with only names. */
[[nodiscard]] int probe_build_topology(struct probe_run *run);

static inline int probe_compare_ports(const struct probe_port *a, const struct probe_port *b)
{
	return COMPARE(a->host->index, b->host->index) ?: COMPARE(a->index, b->index);
}

static inline bool probe_path_crosses_rails(const struct probe_path *path)
{
	return path->source->rail_index != path->destination->rail_index;
}

static inline bool probe_endpoint_is_ipv4(const struct probe_endpoint *endpoint)
{
	return !endpoint->gid_high && endpoint->gid_low >> 32 == UINT16_MAX;
}

#endif
