/* SPDX-License-Identifier: MIT */
/*
 * The hosts, devices, ports, addresses and subnets that a command examines. lib/views/topology/
 * fills it while each host is open. It owns all that it points to, so it outlives the hosts.
 */
#ifndef ANALYSIS_TOPOLOGY_H
#define ANALYSIS_TOPOLOGY_H

#include "analysis/ports/role_kind.h"
#include "base/map.h"
#include "drivers/models.h"
#include "source/net/netdev.h"
#include "source/sysfs/gids.h"

/* What can be loaded of a port and its device. A member is zero if it is not loaded, or unknown. */
enum topology_part : unsigned int {
	TOPOLOGY_LINK = 1 << 0,
	TOPOLOGY_GIDS = 1 << 1,
	TOPOLOGY_NETDEV = 1 << 2,
	TOPOLOGY_MODEL = 1 << 3,
	TOPOLOGY_RATE = 1 << 4, /* It costs a firmware command for each port. */
	TOPOLOGY_HARDWARE = TOPOLOGY_MODEL | TOPOLOGY_RATE,
	TOPOLOGY_USE = 1 << 5, /* TOPOLOGY_LINK, and only what else port_classify_use() needs. */
	/* Loads all ports of the host, and of the physical ones also the model and the interface.
	 */
	TOPOLOGY_ROLE = 1 << 6,
};

/* Naming a port on the command line declares that it is meant for use. */
enum port_naming : uint8_t {
	NAMED_NOWHERE,
	NAMED_BY_DEVICE,
	NAMED_BY_NUMBER, /* As DEV/PORT. */
};

enum default_route : uint8_t {
	DEFAULT_ROUTE_UNKNOWN,
	DEFAULT_ROUTE_HERE,
	DEFAULT_ROUTE_ELSEWHERE,
};

struct topology_gid {
	struct address address;
	uint32_t index;
	bool readable; /* Another network namespace's is not. */
};

struct topology_port {
	struct topology_device *device;
	struct topology_port *next; /* Of the same host. */
	uint32_t number;
	const char *link; /* DEV/PORT. */
	enum topology_part loaded;
	bool selected; /* doctor sets these two from its filters. */
	enum port_naming naming;
	/* Union-find parent. Ports that a connection joins share a root. */
	struct topology_port *subnet;

	/* TOPOLOGY_LINK. A port that could not be read has no state. */
	bool has_state;
	bool physical; /* It has a link of its own, unlike a representor or a plane. */
	bool plane;
	bool has_lids; /* The kernel reports LIDs for it, which may be 0. A plane has none. */
	uint8_t state, physical_state, lmc;
	enum link_layer layer;
	uint32_t lid, sm_lid;
	uint64_t subnet_prefix;

	/* TOPOLOGY_GIDS. */
	bool has_gids, roce;
	uint32_t gid_capacity, gid_count;
	const struct topology_gid *gids;

	/* TOPOLOGY_NETDEV: the interface through which it is used, which may be a bond. */
	const char *netdev_name;
	const struct netdev *netdev;
	const struct bond_member *bond_member; /* The port's own interface, if it is in a bond. */
	const bool
		*members_disabled; /* Whether each member of the bond is administratively down. */
	uint32_t active_mtu;

	const struct port_network *network; /* After port_network_load(). */

	const char *model_key; /* TOPOLOGY_MODEL. */
	uint64_t rate;	       /* TOPOLOGY_RATE, in bits per second. */

	/* TOPOLOGY_ROLE. */
	enum port_role role;
	enum role_reason role_reason;
	enum default_route default_route;
	bool link_downed;
	struct adapter_model adapter;

	bool has_user_qps; /* TOPOLOGY_USE. */
};

struct topology_device {
	struct topology_host *host;
	struct topology_device *next;
	struct device identity; /* Its index, name and port numbers, without attributes. */
	const char *protocol;	/* As netlink names it, or "". */
	struct topology_port *ports;
	bool has_node_guid;
	uint64_t node_guid;

	struct conn_device *connections; /* Its QPs, after conn_sample_host(). */

	/* Its network namespace, if the user chose any. The host's own has no path. */
	const char *netns_name, *netns_path;

	/* TOPOLOGY_MODEL. */
	const struct driver *driver;
	const char *firmware, *model, *board, *pci;
	const char *pf_name; /* Of a VF's physical function: a device's name or a PCI address. */
	bool vf;

	/* TOPOLOGY_ROLE. */
	bool pooled_vf; /* Its physical function is on this host. */
	bool near_gpu;	/* It shares a PCIe switch with a GPU. */

	/* For analysis/fleet/, interned: its name on its host, and that of its peers on most hosts.
	 */
	const char *local_name, *fleet_name;
};

struct topology_host {
	struct topology *topology;
	struct topology_host *next;
	uint32_t index; /* From 0, in the order of the list. */
	const char *name;
	bool captured;
	bool stale;	      /* Its capture is much older than the others. */
	bool peer_only;	      /* The filters exclude it, so it is loaded only as a remote end. */
	bool exclusive_netns; /* The user chose namespaces, and each device is in only one. */
	const char *chosen_netns; /* With --netns. */
	uint64_t time;		  /* Of the capture, or now, in nanoseconds since 1970. */
	struct topology_device *devices;
	struct topology_port *ports;

	/* TOPOLOGY_ROLE. */
	bool has_roles;
	unsigned int gpu_count;
	struct site_config config;

	/* For analysis/fleet/, interned. The hidden devices are in other network namespaces. */
	const char *hostname, *boot_id, **hidden_names;
	size_t hidden_count;
};

struct topology_process {
	const char *name, *netns_name; /* Either may be nullptr. */
};

/* Zeroed is empty. */
struct topology {
	struct topology_host *hosts, *last_host;
	struct map addresses; /* Of struct address_holder *, by the bytes of an address or a LID. */
	struct map processes; /* By the index of the host and the pid, as two uint32_t. */
	struct arena arena;   /* Its .failed also records that the map found no memory. */
};

/* NOLINTBEGIN(bugprone-macro-parentheses): not an expression. */
#define FOR_EACH_HOST(host, topology) \
	for (struct topology_host *host = (topology)->hosts; host; host = host->next)
#define FOR_EACH_DEVICE(device, host) \
	for (struct topology_device *device = (host)->devices; device; device = device->next)
#define FOR_EACH_PORT(port, host) \
	for (struct topology_port *port = (host)->ports; port; port = port->next)
/* NOLINTEND(bugprone-macro-parentheses) */

void topology_free(struct topology *topology);

/* These three give nullptr if there is none. */
struct topology_device *topology_find_device(const struct topology_host *host, uint32_t index);
struct topology_port *topology_find_port(const struct topology_device *device, uint32_t number);
const struct topology_process *topology_find_process(const struct topology_host *host,
						     uint32_t pid);

static inline bool port_is_infiniband(const struct topology_port *port)
{
	return port->layer == LAYER_INFINIBAND;
}

static inline bool ports_have_same_model(const struct topology_port *a,
					 const struct topology_port *b)
{
	return a->model_key && b->model_key && !strcmp(a->model_key, b->model_key);
}

static inline bool port_is_bond_backup(const struct topology_port *port)
{
	return port->bond_member && !strcmp(port->bond_member->state, "backup");
}

/* The ports that have one address or LID. Separate subnets, such as rails, may use the same. */
struct address_holder {
	struct topology_port *port;
	const struct address_holder *next;
	unsigned int count; /* Of the list from here on. */
};

/* Records that @port has an IP address or a GID, or its LID with all that its LMC adds. */
void topology_add_address(struct topology_port *port, const struct address *address);
void topology_add_lids(struct topology_port *port);

/* These give nullptr if no port has it, or so many that it identifies none. */
const struct address_holder *topology_find_address(const struct topology *topology,
						   const struct address *address);
const struct address_holder *topology_find_lid(const struct topology *topology, uint32_t lid);

/* Records that a connection joins the two ports. */
void topology_join_subnets(struct topology_port *a, struct topology_port *b);

/* How a packet names its destination. Either member may be unset. */
struct destination {
	const struct address *address;
	uint32_t lid;
};

enum resolution {
	RESOLVED_NONE,
	RESOLVED_AMBIGUOUS,
	RESOLVED_LIKELY, /* One port could have the LID, but no connection proves its subnet. */
	RESOLVED_CERTAIN,
};

/* The port that @source reaches at @destination. @source may be nullptr if it is unknown. */
enum resolution topology_resolve(const struct topology *topology, struct topology_port *source,
				 struct destination destination, struct topology_port **ret_port);

#endif
