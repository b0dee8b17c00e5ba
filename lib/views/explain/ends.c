// SPDX-License-Identifier: MIT
#include "views/explain/ends.h"

#include <strings.h>

#include "model/address.h"

bool explain_parse_address(struct address *address, const char *text)
{
	if (!address_parse(address, text))
		return false;
	address->ipv4 = address_is_mapped_ipv4(address);
	return true;
}

bool explain_parse_gid(struct address *address, const char *text)
{
	return explain_parse_address(address, text) &&
	       memcmp(address->bytes, (struct address){}.bytes, sizeof(address->bytes)) != 0;
}

/* Logs and captures differ in whether a host's name has its domain. */
static bool has_name(const struct topology_host *host, const char *name)
{
	const char *own = host->name ?: "";
	size_t length = strlen(own) < strlen(name) ? strlen(own) : strlen(name);

	return length && !strncasecmp(own, name, length) && strchr(".", own[length]) &&
	       strchr(".", name[length]);
}

bool explain_is_local_host(const struct topology_host *host, const struct log_record *record,
			   bool only_host)
{
	return *record->texts[LOG_HOST] ? has_name(host, record->texts[LOG_HOST]) : only_host;
}

static const struct address_holder *find_holders(const struct topology *topology, const char *text)
{
	struct address address;

	return explain_parse_address(&address, text) ? topology_find_address(topology, &address) :
						       nullptr;
}

static bool is_held_by(const struct address_holder *holder, const struct topology_host *host)
{
	while (holder && holder->port->device->host != host)
		holder = holder->next;
	return holder;
}

/* By its name or by an address. NCCL logs that of its socket, which identifies no port. */
static bool is_named_as_peer(const struct topology_host *host, const struct log_record *record)
{
	return has_name(host, record->texts[LOG_PEER]) ||
	       is_held_by(find_holders(host->topology, record->texts[LOG_PEER]), host) ||
	       is_held_by(find_holders(host->topology, record->texts[LOG_PEER_GID]), host);
}

static bool has_peer_lid(const struct topology_host *host, const struct log_record *record)
{
	return is_held_by(topology_find_lid(host->topology, record->numbers[LOG_PEER_LID]), host);
}

bool explain_may_be_peer(const struct topology_host *host, const struct log_record *record)
{
	return is_named_as_peer(host, record) || has_peer_lid(host, record);
}

static bool is_held_by_port(const struct address_holder *holder, const struct topology_port *port)
{
	while (holder && holder->port != port)
		holder = holder->next;
	return holder;
}

/* nullptr unless the log identifies one port of @host. */
static struct topology_port *find_local_port(const struct topology_host *host,
					     const struct log_record *record)
{
	const char *device = record->texts[LOG_DEVICE];
	struct topology_port *found = nullptr;
	struct address gid;
	bool has_gid = !*device && explain_parse_gid(&gid, record->texts[LOG_GID]);

	FOR_EACH_PORT(port, host) {
		if ((*device && strcmp(port->device->identity.name, device) != 0) ||
		    (has_gid &&
		     !is_held_by_port(topology_find_address(host->topology, &gid), port)) ||
		    (log_has(record, LOG_PORT) && port->number != record->numbers[LOG_PORT]))
			continue;
		if (found)
			return nullptr;
		found = port;
	}
	return found;
}

/* The only port of @host that can have sent to the peer's GID without a router, or nullptr. */
static struct topology_port *find_port_in_peer_subnet(const struct topology_host *host,
						      const struct log_record *record)
{
	struct topology_port *found = nullptr;
	struct address peer;

	if (*record->texts[LOG_DEVICE] || !explain_parse_gid(&peer, record->texts[LOG_PEER_GID]))
		return nullptr;
	FOR_EACH_PORT(port, host) {
		for (size_t i = 0; port->netdev && i < port->netdev->address_count; i++) {
			if (!address_matches(&peer, &port->netdev->addresses[i]))
				continue;
			if (found && found != port)
				return nullptr;
			found = port;
		}
	}
	return found;
}

static enum resolution resolve_peer_port(const struct topology *topology,
					 struct topology_port *source,
					 const struct log_record *record,
					 struct topology_port **ret_port)
{
	struct address gid;
	bool has_gid = explain_parse_gid(&gid, record->texts[LOG_PEER_GID]);
	enum resolution resolution = topology_resolve(
		topology, source,
		(struct destination){ has_gid ? &gid : nullptr, record->numbers[LOG_PEER_LID] },
		ret_port);

	/* A port with the LID but without the GID is on another subnet. */
	if (has_gid && *ret_port && (*ret_port)->gid_count &&
	    !topology_find_address(topology, &gid)) {
		*ret_port = nullptr;
		return RESOLVED_NONE;
	}
	return resolution;
}

/* Counts the hosts that @matches accepts, and stores the last of them. */
static unsigned int find_hosts(const struct topology *topology, const struct log_record *record,
			       bool (*matches)(const struct topology_host *host,
					       const struct log_record *record),
			       const struct topology_host **ret_host)
{
	unsigned int count = 0;

	FOR_EACH_HOST(host, topology) {
		if (matches(host, record)) {
			*ret_host = host;
			count++;
		}
	}
	return count;
}

static void find_peer(const struct topology *topology, const struct log_record *record,
		      struct log_ends *ends)
{
	const struct topology_host *host = nullptr;
	struct topology_port *port;
	enum resolution resolution = resolve_peer_port(topology, ends->port, record, &port);
	unsigned int count = find_hosts(topology, record, is_named_as_peer, &host);

	/* A LID is ambiguous among the rails of one host too, and then it identifies the host. */
	if (!count && resolution == RESOLVED_AMBIGUOUS)
		count = find_hosts(topology, record, has_peer_lid, &host);
	else if (!count && port)
		host = port->device->host;
	if (!host || count > 1)
		return;
	ends->peer_host = host;
	ends->peer_port = port && port->device->host == host ? port : nullptr;
	if (!ends->peer_port && *record->texts[LOG_PEER_DEVICE]) {
		struct log_record peer = log_record_init(record->kind);

		peer.texts[LOG_DEVICE] = record->texts[LOG_PEER_DEVICE];
		ends->peer_port = find_local_port(host, &peer);
	}
}

struct log_ends explain_find_ends(const struct topology *topology, const struct log_record *record,
				  bool only_host)
{
	struct log_ends ends = {};
	unsigned int count = 0;

	FOR_EACH_HOST(host, topology) {
		if (explain_is_local_host(host, record, only_host))
			ends.host = count++ ? nullptr : host;
	}
	if (ends.host)
		ends.port = find_local_port(ends.host, record) ?:
				    find_port_in_peer_subnet(ends.host, record);
	find_peer(topology, record, &ends);
	return ends;
}
