// SPDX-License-Identifier: MIT
/* Describes the ports that a job would use, for the roster. */
#include <endian.h>

#include "host/files.h"
#include "listing/hosts/host_list.h"
#include "listing/listing.h"
#include "listing/query/query.h"
#include "objects/device/link.h"
#include "probe/session.h"
#include "views/env/endpoints.h"
#include "views/probe/probe.h"
#include "views/topology/collect.h"

static constexpr uint8_t IPV4_MAPPED_PREFIX = 96;

static bool is_link_local(const struct address *address)
{
	return !address->ipv4 && address->bytes[0] == 0xfe && (address->bytes[1] & 0xc0) == 0x80;
}

/* The GID of an iWARP port is its MAC address. This prefers IPv4, as the choice of a GID does. */
static const struct address *choose_iwarp_address(const struct netdev *netdev)
{
	const struct address *best = nullptr;

	for (size_t i = 0; netdev && i < netdev->address_count; i++)
		if (!is_link_local(&netdev->addresses[i]) &&
		    (!best || (netdev->addresses[i].ipv4 && !best->ipv4)))
			best = &netdev->addresses[i];
	return best;
}

static void set_address(struct probe_endpoint *endpoint, const struct address *address,
			const struct netdev *netdev)
{
	uint64_t halves[2];

	memcpy(halves, address->bytes, sizeof(halves));
	endpoint->gid_high = be64toh(halves[0]);
	endpoint->gid_low = be64toh(halves[1]);
	for (size_t i = 0; netdev && !is_link_local(address) && i < netdev->address_count; i++) {
		const struct address *own = &netdev->addresses[i];

		if (own->has_prefix && !memcmp(own->bytes, address->bytes, sizeof(own->bytes)))
			endpoint->prefix_length =
				own->prefix + (own->ipv4 ? IPV4_MAPPED_PREFIX : 0);
	}
}

static bool read_accept_local(struct host *host, const char *netdev_name)
{
	uint64_t value;

	return !host_read_number(host, &value, "/proc/sys/net/ipv4/conf/%s/accept_local",
				 netdev_name) &&
	       value;
}

static struct gid *read_gid(struct host *host, const struct job_endpoint *job)
{
	const struct device *device =
		host_find_cached_device(host, job->port->device->identity.index);
	struct gid_table *table;

	if (!job->has_gid || host_read_gids(host, device, job->port->number, &table))
		return nullptr;
	for (size_t i = 0; i < table->count; i++)
		if (table->gids[i].index == job->gid_index)
			return &table->gids[i];
	return nullptr;
}

/* Returns the obstacle, if there is one. */
static enum probe_cause describe_endpoint(struct host *host, const struct job_endpoint *job,
					  struct probe_endpoint *endpoint,
					  struct probe_settings *settings)
{
	const struct topology_port *port = job->port;
	const struct netdev *netdev = port->netdev;
	const char *netdev_name = port->netdev_name;
	struct gid *gid = read_gid(host, job);
	const struct address *address = gid ? &gid->value : nullptr;

	*settings =
		(struct probe_settings){ job->gid_index, job->traffic_class, job->service_level };
	if (port->state != PORT_ACTIVE)
		return PROBE_PORT_DOWN;
	if (!strcmp(port->device->protocol, "iw")) {
		endpoint->transport = PROBE_IWARP;
		address = choose_iwarp_address(netdev);
	} else if (gid && port->roce) {
		endpoint->transport =
			gid_read_version(gid) == GID_V1 ? PROBE_ROCE_V1 : PROBE_ROCE_V2;
		netdev_name = gid_read_netdev(gid);
		if (!netdev_name || host_read_netdev(host, netdev_name, &netdev))
			netdev = nullptr;
	} else if (port_is_infiniband(port)) {
		*endpoint = (struct probe_endpoint){ PROBE_INFINIBAND, .lid = port->lid,
						     .sm_lid = port->sm_lid };
	} else {
		endpoint->transport = PROBE_GID_ONLY;
	}
	if (!address)
		return PROBE_NO_ADDRESS;
	set_address(endpoint, address, netdev);
	settings->accepts_local = !probe_endpoint_is_ipv4(endpoint) ||
				  read_accept_local(host, "all") ||
				  (netdev_name && read_accept_local(host, netdev_name));
	return PROBE_CAUSE_NONE;
}

static int add_port(struct probe_session *session, struct host *host,
		    const struct job_endpoint *job, size_t index)
{
	const struct device *device = &job->port->device->identity;
	struct probe_run *run = &session->local;
	struct probe_port *port = probe_add_port(run, run->hosts[0], index);

	if (index == PROBE_PORTS_MAX)
		return diag_usage(host->diag,
				  "'probe' takes up to %u ports; select them with 'link'",
				  PROBE_PORTS_MAX);
	if (!port)
		return host_fail_no_memory(host);
	port->records = RECORD_PORT | RECORD_ENDPOINT;
	port->device_name = arena_string(&run->arena, device->name);
	port->device_index = device->index;
	port->number = job->port->number;
	port->obstacle = describe_endpoint(host, job, &port->endpoint, &session->settings[index]);
	port->records |= port->endpoint.lid ? RECORD_LID : 0;
	/* A Q_Key with the highest bit is privileged. */
	port->endpoint.qkey = run->id & INT32_MAX;
	return run->arena.failed ? host_fail_no_memory(host) : 0;
}

static int compare_endpoints(const void *first, const void *second)
{
	return strverscmp(((const struct job_endpoint *)first)->port->link,
			  ((const struct job_endpoint *)second)->port->link);
}

static int add_local_host(struct probe_session *session, struct host *host)
{
	struct probe_run *run = &session->local;
	struct probe_host *self =
		probe_run_init(run, session->meeting.nonce, 1) ? nullptr : probe_add_host(run, 0);

	if (!self)
		return host_fail_no_memory(host);
	self->records = RECORD_HOST | RECORD_MEMBER;
	self->nonce = run->id;
	self->name = arena_string(&run->arena, host_get_name(host) ?: "");
	return self->name ? 0 : host_fail_no_memory(host);
}

/* A filter that names ports replaces a job's choice, and one that only excludes narrows it. */
static int select_ports(struct listing *listing)
{
	struct probe_session *session = listing->data;
	struct host *host = listing->host;
	CLEANUP(topology_free) struct topology topology = {};
	CLEANUP(buf_free) struct buf endpoints = {};
	bool named = listing_has_positive_filter(listing, "link") ||
		     listing_has_positive_filter(listing, "dev") ||
		     listing_has_positive_filter(listing, "ifname");
	struct topology_host *entry;
	size_t port_count = 0;
	int err = listing_check_named_devices(listing, host, nullptr) ?:
			  add_local_host(session, host)		      ?:
			  topology_add_host(&topology, host, &entry);

	if (err)
		return err;
	FOR_EACH_PORT(port, entry)
		port->selected = listing_admits(listing, port->device->identity.name, port->number);
	err = job_find_endpoints(entry, host, 0, named, &endpoints) ?:
		      topology_load(entry, host, nullptr, TOPOLOGY_NETDEV);
	if (endpoints.length)
		qsort(endpoints.data, BUF_COUNT(&endpoints, struct job_endpoint),
		      sizeof(struct job_endpoint), compare_endpoints);
	for (size_t i = 0; !err && i < BUF_COUNT(&endpoints, struct job_endpoint); i++) {
		const struct job_endpoint *job = &BUF_ITEMS(&endpoints, struct job_endpoint)[i];

		if (job->port->selected)
			err = add_port(session, host, job, port_count++);
	}
	if (!err && !port_count && !session->request->directory)
		return diag_fail(host->diag, -ENODEV, "this host has no port that a job would use");
	return err;
}

const struct object probe_ports_object = {
	.name = "probe",
	.fields = probe_fields,
	.list = select_ports,
	.host_independent = true,
};

int probe_select_ports(struct probe_session *session, struct host *host)
{
	int err = snapshot_begin(host);

	if (err)
		return err;
	err = query_each(session->request->ports, nullptr, session);
	snapshot_end(host);
	return err;
}
