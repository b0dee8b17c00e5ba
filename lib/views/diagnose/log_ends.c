// SPDX-License-Identifier: MIT
#include "views/diagnose/log_ends.h"

#include "model/address.h"
#include "views/diagnose/log_kinds.h"
#include "views/explain/ends.h"

/* The entries are sorted, so these are the errors that matter most. */
static constexpr size_t BORROWERS_MAX = 64;

static struct suspect find_uncaptured_end(struct diagnosis *diagnosis, const char *name,
					  const char *device, uint32_t port_number)
{
	struct topology_host *host = diagnosis_get_placeholder_host(diagnosis, name);
	const struct topology_port *port =
		host && *device ?
			diagnosis_get_placeholder_port(diagnosis, host, device, port_number ?: 1) :
			nullptr;

	return port ? suspect_from_port(port) : suspect_from_host(host);
}

/* The port that has the address of @end, or nullptr. */
static const struct topology_port *find_holder(const struct topology *topology,
					       const struct fit_end *end)
{
	struct topology_port *port = nullptr;

	if (end->has_address)
		topology_resolve(topology, nullptr, (struct destination){ &end->address }, &port);
	return port;
}

/* A launcher's log has the lines of all ranks, so its name does not give their host. */
static struct suspect find_local_end(struct diagnose *diagnose, struct map *rank_hosts,
				     const struct located_entry *located, struct log_ends ends)
{
	const struct log_record *record = &located->entry->record;
	const struct topology_port *port =
		ends.port ?: find_holder(diagnose->diagnosis.topology, &located->ends[0]);
	const struct topology_host *host = ends.host;
	const struct topology_host *const *rank_host =
		map_find(rank_hosts, &record->numbers[LOG_RANK], sizeof(*record->numbers));
	struct suspect suspect;

	if (port && (!host || port->device->host == host))
		return suspect_from_port(port);
	if (!host && *record->texts[LOG_HOST])
		return find_uncaptured_end(&diagnose->diagnosis, record->texts[LOG_HOST],
					   record->texts[LOG_DEVICE], record->numbers[LOG_PORT]);
	if (!host && log_has(record, LOG_RANK) && rank_hosts->count)
		host = rank_host ? *rank_host : nullptr;
	else if (!host)
		host = diagnose_find_host_of_file(diagnose, located->entry->file);
	if (!host)
		return (struct suspect){};
	suspect = find_kernel_suspect(host, record);
	return suspect.host ? suspect : suspect_from_host(host);
}

/* The peer that NCCL names is that of its socket, so only a GID identifies a port. */
static struct suspect find_peer(struct diagnose *diagnose, const struct located_entry *located,
				struct log_ends ends)
{
	const struct log_record *record = &located->entry->record;
	const struct topology_port *port =
		ends.peer_port ?: find_holder(diagnose->diagnosis.topology, &located->ends[1]);

	if (port)
		return suspect_from_port(port);
	if (ends.peer_host)
		return suspect_from_host(ends.peer_host);
	if (located->ends[1].has_address)
		return diagnosis_get_placeholder_peer(&diagnose->diagnosis,
						      &located->ends[1].address);
	if (*record->texts[LOG_PEER])
		return find_uncaptured_end(&diagnose->diagnosis, record->texts[LOG_PEER],
					   record->texts[LOG_PEER_DEVICE], 0);
	return (struct suspect){};
}

static struct fit_end parse_end(const char *gid)
{
	struct fit_end end = {};

	end.has_address =
		explain_parse_address(&end.address, gid) &&
		memcmp(end.address.bytes, (struct address){}.bytes, sizeof(end.address.bytes)) != 0;
	return end;
}

/* The only port of @host that can have sent to @peer without a router. */
static const struct topology_port *find_port_towards(const struct topology_host *host,
						     const struct address *peer)
{
	const struct topology_port *found = nullptr;

	FOR_EACH_PORT(port, host) {
		for (size_t i = 0; port->netdev && i < port->netdev->address_count; i++) {
			if (!address_matches(peer, &port->netdev->addresses[i]))
				continue;
			if (found && found != port)
				return nullptr;
			found = port;
		}
	}
	return found;
}

/* A datagram's timeout names neither end. If only two ports have sent any, they are the ends. */
static void infer_datagram_ends(const struct topology *topology, struct located_entry *located)
{
	const struct topology_port *port = diagnosis_find_datagram_port(located->local.host);
	const struct topology_port *peer = nullptr;

	if (!port)
		return;
	located->local = suspect_from_port(port);
	FOR_EACH_HOST(host, topology) {
		port = host != located->local.host ? diagnosis_find_datagram_port(host) : nullptr;
		if (port && peer)
			return;
		peer = peer ?: port;
	}
	if (peer)
		located->peer = suspect_from_port(peer);
}

static void apply_context(const struct diagnose *diagnose, struct located_entry *located)
{
	const struct log_entry *entry = located->entry;
	const struct log_record *record = &entry->record;
	const struct log_context *context =
		log_contexts_find(&diagnose->logs->contexts, entry->file_index, record->line);

	if (!context || located->ends[1].has_address || *record->texts[LOG_PEER] ||
	    (context->from_command ? record->kind != LOG_KIND_CM : record->from_kernel))
		return;
	for (size_t i = 0; i < ARRAY_SIZE(located->ends); i++)
		located->ends[i] = (struct fit_end){ .address = context->addresses[i],
						     .has_address = context->has_address[i] };
}

/* perftest refuses a GID before it prints any, but its header has the device and the GID index. */
static void apply_device_header(const struct diagnose *diagnose, struct located_entry *located)
{
	size_t file_index = located->entry->file_index;
	const struct log_device *header =
		map_find(&diagnose->logs->contexts.devices, &file_index, sizeof(file_index));

	if (!header || header->is_ambiguous || !header->has_gid_index)
		return;
	FOR_EACH_PORT(port, located->local.host) {
		const struct topology_device *device = port->device;

		if (strcmp(device->identity.name ?: "", header->name) != 0 ||
		    device->identity.first_port != device->identity.last_port)
			continue;
		located->local = suspect_from_port(port);
		for (size_t i = 0; i < port->gid_count; i++)
			if (port->gids[i].readable && port->gids[i].index == header->gid_index)
				located->ends[0] =
					(struct fit_end){ .address = port->gids[i].address,
							  .has_address = true };
	}
}

static struct located_entry locate_entry(struct diagnose *diagnose, struct map *rank_hosts,
					 const struct log_entry *entry)
{
	const struct topology *topology = diagnose->diagnosis.topology;
	const struct log_record *record = &entry->record;
	struct log_ends ends =
		explain_find_ends(topology, record, topology->hosts == topology->last_host);
	struct located_entry located = { entry,
					 .ends = { parse_end(record->texts[LOG_GID]),
						   parse_end(record->texts[LOG_PEER_GID]) } };
	const struct topology_port *port;

	apply_context(diagnose, &located);
	located.local = find_local_end(diagnose, rank_hosts, &located, ends);
	located.peer = find_peer(diagnose, &located, ends);
	if (located.local.host && !located.local.device && located.ends[1].has_address &&
	    (port = find_port_towards(located.local.host, &located.ends[1].address)))
		located.local = suspect_from_port(port);
	if (located.local.host && !located.ends[0].has_address &&
	    record->numbers[LOG_TOPIC] == TOPIC_GID)
		apply_device_header(diagnose, &located);
	if (located.local.host && !located.peer.host && record->numbers[LOG_TOPIC] == TOPIC_UD)
		infer_datagram_ends(topology, &located);
	if (!located.peer.host && classify_log_error(record).kind == SYMPTOM_REJECTED)
		infer_rejection_ends(diagnose, &located.local, &located.peer);
	if (located.local.host && !record->from_kernel)
		located.local.pid = record->numbers[LOG_PID];
	return located;
}

/* The responder's event names no peer, but a completion that the same process logged does. */
static void borrow_peer(struct located_entry *located, const struct located_entry *all,
			size_t count)
{
	for (const struct located_entry *other = all; other < all + count; other++) {
		if (!other->peer.host || other->local.host != located->local.host ||
		    other->local.pid != located->local.pid ||
		    (other->local.port && located->local.port &&
		     other->local.port != located->local.port))
			continue;
		located->peer = other->peer;
		memcpy(located->ends, other->ends, sizeof(located->ends));
		return;
	}
}

/* Makes @port the peer if it is of another host, and @address is of the other address family. */
static bool pair_other_family(struct located_entry *located, const struct topology_port *port,
			      const struct address *address)
{
	if (!port || port->device->host == located->local.host ||
	    address_is_mapped_ipv4(address) == address_is_mapped_ipv4(&located->ends[0].address))
		return false;
	located->peer = suspect_from_port(port);
	located->ends[1] = (struct fit_end){ .address = *address, .has_address = true };
	return true;
}

/* Both ends log an error about their GIDs, so the peer is among the others that have logged one. */
static void pair_gid_error(struct located_entry *located, const struct located_entry *all,
			   size_t count)
{
	for (const struct located_entry *other = all; other < all + count; other++)
		if (other->entry->record.numbers[LOG_TOPIC] == TOPIC_GID &&
		    other->ends[0].has_address &&
		    pair_other_family(located, other->local.port, &other->ends[0].address))
			return;
}

/* If a server cannot connect its QP, neither its header nor its client's has a remote address. */
static void pair_incomplete_header(const struct diagnose *diagnose, struct located_entry *located)
{
	const struct buf *items = &diagnose->logs->contexts.items;

	for (size_t i = 0; i < BUF_COUNT(items, struct log_context); i++) {
		const struct log_context *context = &BUF_ITEMS(items, struct log_context)[i];
		struct fit_end end = { .address = context->addresses[0],
				       .has_address = context->has_address[0] &&
						      !context->has_address[1] };
		const struct topology_port *port = find_holder(diagnose->diagnosis.topology, &end);

		if (port && !strcmp(port->link, located->local.port->link) &&
		    pair_other_family(located, port, &end.address))
			return;
	}
}

static void infer_peer(const struct diagnose *diagnose, struct located_entry *located,
		       const struct located_entry *all, size_t count)
{
	const struct log_record *record = &located->entry->record;
	bool has_local_end = located->local.port && located->ends[0].has_address;

	if (classify_log_error(record).kind == SYMPTOM_PROTOCOL)
		borrow_peer(located, all, count);
	else if (has_local_end && record->numbers[LOG_TOPIC] == TOPIC_GID)
		pair_gid_error(located, all, count);
	else if (has_local_end && located->local.port->link && record->kind == LOG_KIND_CALL &&
		 record->numbers[LOG_OPERATION] == OPERATION_MODIFY_QP)
		pair_incomplete_header(diagnose, located);
}

/* The lines that name both a rank and a host, such as a launcher's report of an exit. */
static void index_ranks(struct diagnose *diagnose, struct map *rank_hosts)
{
	const struct log_set *set = &diagnose->logs->set;

	for (size_t i = 0; i < LOG_ENTRY_COUNT(set); i++) {
		const struct log_record *record = &LOG_ENTRIES(set)[i].record;
		const struct topology_host **host;

		if (!log_has(record, LOG_RANK) || !*record->texts[LOG_HOST])
			continue;
		host = diagnosis_add_entry(&diagnose->diagnosis, rank_hosts,
					   &record->numbers[LOG_RANK], sizeof(*record->numbers),
					   sizeof(const struct topology_host *));
		if (host && !*host)
			*host = explain_find_ends(diagnose->diagnosis.topology, record, false).host ?:
					diagnosis_get_placeholder_host(&diagnose->diagnosis,
								       record->texts[LOG_HOST]);
	}
}

void locate_entries(struct diagnose *diagnose, struct buf *entries)
{
	const struct log_set *set = &diagnose->logs->set;
	CLEANUP(map_free) struct map rank_hosts = {};
	struct located_entry *all;

	index_ranks(diagnose, &rank_hosts);
	for (size_t i = 0; i < LOG_ENTRY_COUNT(set); i++) {
		struct located_entry located =
			locate_entry(diagnose, &rank_hosts, &LOG_ENTRIES(set)[i]);

		buf_add(entries, &located, sizeof(located));
	}
	all = BUF_ITEMS(entries, struct located_entry);
	for (size_t i = 0; i < BUF_COUNT(entries, struct located_entry) && i < BORROWERS_MAX; i++)
		if (!all[i].peer.host)
			infer_peer(diagnose, &all[i], all,
				   BUF_COUNT(entries, struct located_entry));
}
