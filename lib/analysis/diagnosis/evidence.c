// SPDX-License-Identifier: MIT
/* Stores what the sources add. */
#include "analysis/diagnosis/internal.h"
#include "base/cleanup.h"
#include "model/address.h"

static void copy_item(struct diagnosis *diagnosis, struct evidence_item *item)
{
	if (!value_copy_to_arena(&item->finding.evidence, &diagnosis->arena))
		item->finding.evidence = (struct value){};
	item->file = arena_string(&diagnosis->arena, item->file);
}

void diagnosis_add_symptom(struct diagnosis *diagnosis, struct symptom symptom)
{
	const struct topology_host *host = symptom.item.finding.suspect.host;
	struct symptom *copy = arena_copy(&diagnosis->arena, &symptom, sizeof(symptom));

	if (!copy)
		return;
	copy_item(diagnosis, &copy->item);
	if (symptom.ends)
		copy->ends = arena_copy(&diagnosis->arena, symptom.ends, 2 * sizeof(*symptom.ends));
	*(diagnosis->last_symptom ? &diagnosis->last_symptom->next : &diagnosis->symptoms) = copy;
	diagnosis->last_symptom = copy;
	if (host && symptom.item.file && symptom.kind != SYMPTOM_CONSEQUENCE)
		diagnosis_add_entry(diagnosis, &diagnosis->failed_hosts, &host->index,
				    sizeof(host->index), 0);
}

bool has_logged_error(const struct diagnosis *diagnosis, const struct topology_host *host)
{
	return map_find(&diagnosis->failed_hosts, &host->index, sizeof(host->index));
}

void diagnosis_add_condition(struct diagnosis *diagnosis, struct condition condition)
{
	struct condition *copy = arena_copy(&diagnosis->arena, &condition, sizeof(condition));

	if (!copy)
		return;
	copy_item(diagnosis, &copy->item);
	*(diagnosis->last_condition ? &diagnosis->last_condition->next : &diagnosis->conditions) =
		copy;
	diagnosis->last_condition = copy;
}

struct cause *diagnosis_add_cause(struct diagnosis *diagnosis, struct finding finding,
				  enum confidence confidence, enum cause_basis basis)
{
	struct cause *cause = arena_alloc(&diagnosis->arena, sizeof(*cause));

	if (!cause || !value_copy_to_arena(&finding.evidence, &diagnosis->arena))
		return nullptr;
	*cause = (struct cause){ finding, confidence, basis,
				 .sequence = diagnosis_count_causes(diagnosis) };
	buf_add(&diagnosis->causes, &cause, sizeof(struct cause *));
	return cause;
}

void cause_add_item(struct cause *cause, const struct evidence_item *item)
{
	if (cause->evidence_count < CAUSE_EVIDENCE_MAX)
		cause->evidence[cause->evidence_count] = item;
	cause->evidence_count++;
}

void cause_add_symptom(struct cause *cause, struct symptom *symptom)
{
	symptom->cause = cause;
	cause->symptom_count += symptom->kind != SYMPTOM_CONSEQUENCE;
	cause->symptom_kinds |= symptom->kind;
	cause_add_item(cause, &symptom->item);
}

void diagnosis_add_evidence(struct diagnosis *diagnosis, struct cause *cause,
			    struct evidence_item item)
{
	struct evidence_item *copy = arena_copy(&diagnosis->arena, &item, sizeof(item));

	if (!copy)
		return;
	copy_item(diagnosis, copy);
	cause_add_item(cause, copy);
}

void *diagnosis_add_entry(struct diagnosis *diagnosis, struct map *map, const void *key,
			  size_t key_length, size_t size)
{
	void *entry = map_add(map, key, key_length, size, nullptr);

	diagnosis->arena.failed |= !entry;
	return entry;
}

/* The key of .used is a host, device or port, and for a process also its pid. */
static void mark_usage(struct diagnosis *diagnosis, const void *subject, uint32_t pid,
		       enum usage usage)
{
	uintptr_t key[] = { (uintptr_t)subject, pid };
	enum usage *stored = subject ? diagnosis_add_entry(diagnosis, &diagnosis->used, key,
							   sizeof(key), sizeof(*stored)) :
				       nullptr;

	if (stored && *stored < usage)
		*stored = usage;
}

void diagnosis_mark_usage(struct diagnosis *diagnosis, struct suspect suspect, enum usage usage)
{
	mark_usage(diagnosis, suspect.host, 0, usage);
	mark_usage(diagnosis, suspect.device, 0, usage);
	mark_usage(diagnosis, suspect.port, 0, usage);
	if (suspect.pid)
		mark_usage(diagnosis, suspect.host, suspect.pid, usage);
}

enum usage diagnosis_get_usage(const struct diagnosis *diagnosis, struct suspect suspect)
{
	uintptr_t key[] = { (uintptr_t)suspect.host, suspect.pid };
	const enum usage *usage;

	if (!suspect.pid && suspect.device)
		key[0] = suspect.port ? (uintptr_t)suspect.port : (uintptr_t)suspect.device;
	usage = map_find(&diagnosis->used, key, sizeof(key));
	return usage ? *usage : USAGE_NONE;
}

void diagnosis_add_working_path(struct diagnosis *diagnosis, const struct topology_port *source,
				const struct topology_port *destination)
{
	buf_add(&diagnosis->working_paths, &(struct port_pair){ source, destination },
		sizeof(struct port_pair));
	diagnosis_mark_usage(diagnosis, suspect_from_port(source), USAGE_WORKING);
	diagnosis_mark_usage(diagnosis, suspect_from_port(destination), USAGE_WORKING);
}

void diagnosis_add_gap(struct diagnosis *diagnosis, enum finding_code code,
		       const struct topology_host *host)
{
	struct gap_key key = { code };
	const char *name = host ? host->name : nullptr;
	struct buf *names =
		diagnosis_add_entry(diagnosis, &diagnosis->gaps, &key, sizeof(key), sizeof(*names));
	bool added = false;

	key.host = (uintptr_t)host;
	if (!names || !name)
		return;
	diagnosis->arena.failed |=
		!map_add(&diagnosis->gaps, &key, sizeof(key), sizeof(*names), &added);
	if (added)
		buf_add(names, &name, sizeof(name));
	diagnosis->arena.failed |= names->failed;
}

struct topology_host *diagnosis_get_placeholder_host(struct diagnosis *diagnosis, const char *name)
{
	struct topology_host *host = diagnosis_add_entry(diagnosis, &diagnosis->placeholders, name,
							 strlen(name), sizeof(*host));

	if (host && !host->name)
		*host = (struct topology_host){ .topology = diagnosis->topology,
						.index = UINT32_MAX - diagnosis->placeholders.count,
						.name = arena_string(&diagnosis->arena, name),
						.peer_only = true };
	return host;
}

struct topology_port *diagnosis_get_placeholder_port(struct diagnosis *diagnosis,
						     struct topology_host *host, const char *name,
						     uint32_t number)
{
	struct arena *arena = &diagnosis->arena;
	struct topology_device *device;
	struct topology_port *added;

	FOR_EACH_PORT(port, host)
		if (port->number == number &&
		    !strcmp(port->device->identity.name ?: "", name ?: ""))
			return port;
	device = arena_alloc(arena, sizeof(*device));
	added = arena_alloc(arena, sizeof(*added));
	if (!device || !added)
		return nullptr;
	*device = (struct topology_device){
		.host = host,
		.identity = { .index = PLACEHOLDER_INDEX,
			      .name = arena_string(arena, name),
			      .first_port = number,
			      .last_port = number },
		.protocol = "",
		.ports = added,
	};
	*added = (struct topology_port){
		.device = device,
		.next = host->ports,
		.number = number,
		.link = name ? arena_printf(arena, "%s/%u", name, number) : nullptr,
	};
	host->ports = added;
	return added;
}

void diagnosis_assign_address(struct diagnosis *diagnosis, const struct address *address,
			      const char *name)
{
	struct topology_host *host = diagnosis_get_placeholder_host(diagnosis, name);
	struct topology_port **port =
		diagnosis_add_entry(diagnosis, &diagnosis->placeholder_ports, address->bytes,
				    sizeof(address->bytes), sizeof(struct topology_port *));

	/* The device has no name, so a unique number distinguishes the ports of the host. */
	if (host && port && !*port)
		*port = diagnosis_get_placeholder_port(diagnosis, host, nullptr,
						       diagnosis->placeholder_ports.count);
}

struct suspect diagnosis_get_placeholder_peer(struct diagnosis *diagnosis,
					      const struct address *address)
{
	struct topology_port *const *assigned =
		map_find(&diagnosis->placeholder_ports, address->bytes, sizeof(address->bytes));
	struct address bare = { .ipv4 = address_is_mapped_ipv4(address) };
	CLEANUP(buf_free) struct buf name = {};
	struct topology_host *host;
	struct topology_port *port;

	if (assigned && *assigned)
		return suspect_from_port(*assigned);
	memcpy(bare.bytes, address->bytes, sizeof(bare.bytes));
	address_format(&name, &bare, STYLE_PLAIN);
	diagnosis->arena.failed |= name.failed;
	host = diagnosis_get_placeholder_host(diagnosis, buf_get_string(&name));
	port = host ? diagnosis_get_placeholder_port(diagnosis, host, nullptr, 0) : nullptr;
	return port ? suspect_from_port(port) : (struct suspect){};
}

void diagnosis_free(struct diagnosis *diagnosis)
{
	struct buf *names;

	for (size_t cursor = 0; (names = map_next(&diagnosis->gaps, &cursor));)
		buf_free(names);
	map_free(&diagnosis->gaps);
	map_free(&diagnosis->used);
	map_free(&diagnosis->losses);
	map_free(&diagnosis->failed_hosts);
	map_free(&diagnosis->placeholders);
	map_free(&diagnosis->placeholder_ports);
	map_free(&diagnosis->working_classes);
	buf_free(&diagnosis->working_paths);
	buf_free(&diagnosis->causes);
	findings_free(&diagnosis->unexamined);
	arena_free(&diagnosis->arena);
	*diagnosis = (struct diagnosis){};
}
