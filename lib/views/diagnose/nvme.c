// SPDX-License-Identifier: MIT
/* NVMe controllers that have lost their target, and whether that target still listens. */
#include "source/sysfs/nvme.h"

#include "listing/query/for_each_row.h"
#include "model/address.h"
#include "objects/objects.h"
#include "views/diagnose/sources.h"

struct lost_controller {
	const struct topology_host *host;
	struct nvme_controller controller;
};

struct nvme_evidence {
	struct buf controllers; /* Of struct lost_controller. */
	struct map listeners;	/* By struct listener_key. */
	struct diagnose *diagnose;
};

/* A zero address stands for any. The port 0 marks a host whose listeners are all known. */
struct listener_key {
	uint32_t host_index, port;
	uint8_t address[16];
};

static void release_evidence(void *state)
{
	struct nvme_evidence *evidence = state;

	buf_free(&evidence->controllers);
	map_free(&evidence->listeners);
}

static const struct cache_kind evidence_kind = { sizeof(struct nvme_evidence), release_evidence };

static void add_listener_key(struct nvme_evidence *evidence, struct listener_key key)
{
	diagnosis_add_entry(&evidence->diagnose->diagnosis, &evidence->listeners, &key, sizeof(key),
			    0);
}

static int add_listener(struct row *row, void *data)
{
	static const uint8_t any_ipv4[4];
	struct nvme_evidence *evidence = data;
	const struct value *source = row_get(row, "src-addr");
	struct listener_key key = { evidence->diagnose->entry->index };

	if (!source->type)
		return 0;
	key.port = source->address->port;
	if (!source->address->ipv4 ||
	    memcmp(source->address->bytes + 12, any_ipv4, sizeof(any_ipv4)) != 0)
		memcpy(key.address, source->address->bytes, sizeof(key.address));
	add_listener_key(evidence, key);
	return 0;
}

int collect_nvme(struct diagnose *diagnose)
{
	struct nvme_evidence *evidence = cache_get(&diagnose->state, &evidence_kind);
	struct host *host = diagnose->host_listing->host;
	const struct nvme_controller *controller = nullptr;
	bool incomplete = false;
	int err;

	if (!evidence)
		return host_fail_no_memory(host);
	evidence->diagnose = diagnose;
	(void)host_read_nvme_controllers(host, &controller);
	for (; controller; controller = controller->next) {
		struct lost_controller lost = { diagnose->entry, *controller };

		if (controller->state != NVME_STATE_CONNECTING &&
		    controller->state != NVME_STATE_RESETTING)
			continue;
		lost.controller.name = arena_string(&diagnose->diagnosis.arena, controller->name);
		buf_add(&evidence->controllers, &lost, sizeof(lost));
	}
	err = query_for_each_row(
		host,
		(struct row_request){ &cm_id_object, .filters = FILTERS("state", "LISTEN"),
				      .errors = ERRORS_IGNORED, .incomplete = &incomplete },
		add_listener, evidence);
	if (!incomplete)
		add_listener_key(evidence, (struct listener_key){ diagnose->entry->index });
	return evidence->controllers.failed ? host_fail_no_memory(host) : err;
}

static bool has_key(const struct nvme_evidence *evidence, struct listener_key key)
{
	return map_find(&evidence->listeners, &key, sizeof(key));
}

static bool has_listener(const struct nvme_evidence *evidence, const struct topology_host *host,
			 const struct address *target)
{
	struct listener_key any = { host->index, target->port }, exact = any;

	memcpy(exact.address, target->bytes, sizeof(exact.address));
	return has_key(evidence, any) || has_key(evidence, exact);
}

/* The port that has the source address, or else the one in the subnet of the target. */
static struct suspect find_initiator(const struct lost_controller *lost)
{
	const struct nvme_controller *controller = &lost->controller;

	FOR_EACH_PORT(port, lost->host) {
		for (size_t i = 0; port->netdev && i < port->netdev->address_count; i++) {
			const struct address *own = &port->netdev->addresses[i];

			if (controller->has_source ?
				    !memcmp(own->bytes, controller->source.bytes,
					    sizeof(own->bytes)) :
				    controller->has_target &&
					    address_matches(&controller->target, own))
				return suspect_from_port(port);
		}
	}
	return suspect_from_host(lost->host);
}

static void add_controller(struct nvme_evidence *evidence, const struct lost_controller *lost)
{
	const struct nvme_controller *controller = &lost->controller;
	const struct address *target = controller->has_target ? &controller->target : nullptr;
	struct diagnosis *diagnosis = &evidence->diagnose->diagnosis;
	struct finding finding = { FINDING_NVME_RECONNECTING, find_initiator(lost),
				   EVIDENCE({ "controller", value_from_text(controller->name) },
					    { "destination", value_from_address(target) }) };
	struct topology_port *port = nullptr;

	if (target)
		topology_resolve(diagnosis->topology, nullptr, (struct destination){ target },
				 &port);
	if (port)
		finding.peer = suspect_from_port(port);
	/* A reset is also what an administrator requests, and it passes quickly. */
	diagnosis_add_symptom(diagnosis,
			      (struct symptom){ { finding },
						SYMPTOM_NO_DELIVERY,
						controller->state == NVME_STATE_CONNECTING ?
							CONFIDENCE_LIKELY :
							CONFIDENCE_POSSIBLE });
	if (!port || !has_key(evidence, (struct listener_key){ port->device->host->index }) ||
	    has_listener(evidence, port->device->host, target))
		return;
	diagnosis_add_condition(
		diagnosis,
		(struct condition){ { { FINDING_NO_LISTENER, finding.peer, finding.evidence,
					finding.suspect } },
				    SYMPTOM_NO_DELIVERY | SYMPTOM_REJECTED | SYMPTOM_CONSEQUENCE,
				    CONFIDENCE_LIKELY });
}

int evaluate_nvme(struct diagnose *diagnose)
{
	struct nvme_evidence *evidence = cache_get(&diagnose->state, &evidence_kind);

	if (!evidence)
		return diag_no_memory(diagnose->listing->diag);
	for (size_t i = 0; i < BUF_COUNT(&evidence->controllers, struct lost_controller); i++)
		add_controller(evidence,
			       &BUF_ITEMS(&evidence->controllers, struct lost_controller)[i]);
	return 0;
}
