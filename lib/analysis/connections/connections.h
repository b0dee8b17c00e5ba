/* SPDX-License-Identifier: MIT */
/*
 * The QPs of a topology. lib/views/conn/ stores a small record of each QP while its host is open.
 * These rules then pair and classify the records of all hosts.
 */
#ifndef ANALYSIS_CONNECTIONS_CONNECTIONS_H
#define ANALYSIS_CONNECTIONS_CONNECTIONS_H

#include "analysis/connections/classify.h"
#include "objects/resource/resource.h"
#include "source/net/next_hop.h"

static constexpr uint32_t RQPN_UNKNOWN = UINT32_MAX;
static constexpr uint32_t RATE_UNKNOWN = UINT32_MAX;

struct conn_owner {
	enum owner_kind kind;
	uint32_t process; /* 0 unless the owner is a process. */
	const char *name, *user, *job, *pod, *cgroup;
	uint32_t rank; /* In its MPI, PyTorch or Slurm job. */
	bool has_rank, stopped;
};

/* What the QPs with one port, source and destination have in common. */
struct conn_path {
	struct address local, peer; /* GIDs, or else the addresses of the cm_id. */
	bool has_local, has_peer;
	bool is_ip;	  /* The addresses are IP addresses. */
	bool gid_removed; /* The index of the source GID is unused. */
	bool next_hop_read;
	uint16_t peer_lid;	      /* 0 if it is unknown. */
	uint32_t payload_limit;	      /* From mtu_get_payload_limit(). */
	enum gid_version gid_version; /* Of the source GID, on RoCE. */
	enum next_hop next_hop;
	const char *netdev;
	struct netns *netns; /* That interface's, valid while its host is open. */
};

struct conn_end {
	struct qp_samples samples;
	struct conn_device *device;
	const struct conn_owner *owner;
	struct conn_path *path;	  /* nullptr if it is unknown. */
	const struct address *cm; /* The local and the remote address of its cm_id, or nullptr. */
	const char *controller;	  /* The NVMe controller. */
	const char *netns;
	struct conn_end *peer;		 /* Set if each of the two QPs names the other. */
	const struct conn_end *claimant; /* Without a peer: a QP that names this one. */
	const struct topology_port *remote_port;
	uint64_t devx_times[2]; /* When a DEVX QP was queried in each sample; 0 for any other. */
	uint32_t lqpn, rqpn, pdn, port;
	uint32_t tx_rate, rx_rate; /* Packets per second, or RATE_UNKNOWN. */
	uint32_t
		candidate_lead; /* With REMOTE_AMBIGUOUS: the packets that every candidate lacks. */
	uint16_t path_mtu;	/* 0 if it is unknown. */
	uint8_t dscp;		/* May be SETTING_UNKNOWN. */
	uint8_t sl;		/* The service level on InfiniBand, or else SETTING_UNKNOWN. */
	enum remote_state remote;
	enum verdict verdict;
	enum finding_code code; /* The evidence for the verdict. */
	bool gone;		/* The second sample lacks the QP. */
};

/* A cm_id that is resolving an address or a route, or whose QP is not in RTR yet. */
struct conn_cm_id {
	const struct conn_cm_id *next;
	const struct conn_owner *owner;
	struct address local, peer; /* With their ports; zero if unknown. */
	uint32_t port;
	uint32_t lqpn; /* 0 if it has no QP. */
};

struct conn_device {
	struct topology_device *topology;
	struct sample_span span;
	const struct conn_cm_id *connecting;
	bool named_by_host; /* There are several hosts, so a location includes the host's name. */
	bool sampled;
	bool complete; /* Both samples have every QP that the kernel tracks. */
	bool has_devx_qps;
	bool hides_qps;	 /* A process may have DEVX QPs that were not read. */
	struct buf ends; /* Of struct conn_end, sorted by lqpn after the second sample. */
};

/* NOLINTBEGIN(bugprone-macro-parentheses): not an expression. */
/* @device is a struct conn_device, or nullptr. */
#define FOR_EACH_END(end, device)                                                            \
	for (struct conn_end *end = (device) ? BUF_ITEMS(&(device)->ends, struct conn_end) : \
					       nullptr;                                      \
	     end && (char *)end < (device)->ends.data + (device)->ends.length; end++)
/* NOLINTEND(bugprone-macro-parentheses) */

#define FOR_EACH_END_OF_HOST(end, host) \
	FOR_EACH_DEVICE(device_, host)  \
		FOR_EACH_END(end, device_->connections)

#define FOR_EACH_END_OF_TOPOLOGY(end, topology) \
	FOR_EACH_HOST(host_, topology)          \
		FOR_EACH_END_OF_HOST(end, host_)

/* nullptr if the QP is not bound to a port. */
static inline struct topology_port *conn_get_port(const struct conn_end *end)
{
	return topology_find_port(end->device->topology, end->port);
}

/* The QP's port or device, and its process. */
struct suspect conn_get_suspect(const struct conn_end *end);

/* If several QPs had @lqpn, gives the one that still exists. @device may be nullptr. */
struct conn_end *conn_find_end(const struct conn_device *device, uint32_t lqpn);

/* Whether a QP that has been sampled may be sending to a port of @device. */
bool conn_is_destination(const struct topology_device *device);

/* @period is from one sample of a QP to the next; @packets is the device's, in both directions. */
void conn_compute_rates(struct conn_device *device, uint64_t period, struct counter_delta packets);

/* Finds the peer of each QP, and sets its verdict. It may be repeated. Returns 0 or -ENOMEM. */
[[nodiscard]] int conn_pair_ends(struct topology *topology);

struct classification conn_classify_end(const struct conn_end *end);

/* Whether the verdict is unknown although there is evidence of a stall. */
bool conn_may_be_stuck(const struct conn_end *end);

/* The attribution of the device's resends to @end. */
enum attribution conn_attribute_resends(const struct conn_end *end);

/* Gives @end or its peer if the path MTU of @end does not fit that one's interface. */
const struct conn_end *conn_find_mtu_bottleneck(const struct conn_end *end);

/* Adds the evidence for the QP's verdict, and then each fault that could explain it. */
void conn_find_causes(const struct conn_end *end, struct findings *findings);

#endif
