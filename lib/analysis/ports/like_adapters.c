// SPDX-License-Identifier: MIT
/* Finds the active port that differs from its host's adapters of the same model and role. */
#include "analysis/majority.h"
#include "analysis/ports/role.h"
#include "analysis/ports/rules.h"
#include "base/cleanup.h"

/* A setting is absent if it is unknown. Of two values, the greater is the better. */
typedef struct value setting_fn(const struct topology_port *port);

struct port_setting {
	struct value value;
	const struct topology_port *port;
};

static struct value get_speed(const struct topology_port *port)
{
	return value_from_rate(port->rate);
}

static struct value get_mtu(const struct topology_port *port)
{
	uint32_t mtu = port->netdev ? port->netdev->mtu : 0;

	return value_if(mtu, value_from_number(mtu));
}

static struct value get_firmware(const struct topology_port *port)
{
	return value_from_text(port->device->firmware);
}

static bool is_comparable(const struct topology_port *port, const struct topology_port *other)
{
	return ports_have_same_model(port, other) && port->role == other->role;
}

static int compare_settings(const void *first, const void *second)
{
	const struct port_setting *a = first, *b = second;

	return value_compare(&a->value, &b->value);
}

/*
 * A port of the same model that has the majority's value, if @port is an outlier. Two equal groups
 * of adapters whose model and firmware are unknown count as two models.
 */
static const struct topology_port *
find_reference(struct findings *findings, const struct topology_port *port, setting_fn *get_setting)
{
	const struct port_setting own = { get_setting(port), port }, *reference;
	bool identified = port->device->firmware || port->device->model;
	CLEANUP(buf_free) struct buf settings = {};
	struct population population;
	struct majority majority;

	FOR_EACH_ACTIVE_PORT(other, port->device->host) {
		if (is_comparable(port, other) && get_setting(other).type)
			buf_add(&settings, &(struct port_setting){ get_setting(other), other },
				sizeof(struct port_setting));
	}
	findings->items.failed |= settings.failed;
	population = POPULATION(BUF_ITEMS(&settings, struct port_setting),
				BUF_COUNT(&settings, struct port_setting), compare_settings);
	majority = majority_find(population);
	reference = majority.item;
	if (!own.value.type || !reference || !compare_settings(&own, reference))
		return nullptr;
	if (!identified && majority.count > 1 &&
	    majority_count_equal(population, &own) == majority.count)
		return nullptr;
	return reference->port;
}

/* An MTU above the majority's is never lowered, and that of IPoIB follows its partition. */
static void add_mtu_outlier(struct findings *findings, const struct topology_port *port,
			    const struct topology_port *reference)
{
	bool raise = port->layer == LAYER_ETHERNET && port->netdev->mtu < reference->netdev->mtu;
	bool affects_rdma = port->active_mtu && reference->active_mtu &&
			    port->active_mtu != reference->active_mtu;

	findings_add(
		findings, raise ? FINDING_PORT_MTU_LOW : FINDING_PORT_MTU_DIFFERS,
		suspect_from_port(port),
		EVIDENCE({ "netdev", value_from_text(port->netdev_name) }, { "mtu", get_mtu(port) },
			 { "majority-mtu", get_mtu(reference) },
			 { "active-mtu",
			   value_if(affects_rdma, value_from_number(port->active_mtu)) },
			 { "majority-active-mtu",
			   value_if(affects_rdma, value_from_number(reference->active_mtu)) }));
}

static void evaluate_port(struct findings *findings, const struct topology_port *port)
{
	const struct topology_port *reference = port_is_rail(port) ?
							port_find_faster_rail(port) :
							find_reference(findings, port, get_speed);
	size_t count_before = findings_count(findings);

	if (port_is_too_slow(port))
		port_add_too_slow(findings, port);
	else if (reference && reference->rate > port->rate)
		findings_add(findings, FINDING_PORT_SLOW, suspect_from_port(port),
			     EVIDENCE({ "speed", get_speed(port) },
				      { "majority-speed", get_speed(reference) }));
	reference = find_reference(findings, port, get_mtu);
	if (reference)
		add_mtu_outlier(findings, port, reference);
	reference = find_reference(findings, port, get_firmware);
	if (reference)
		findings_add(findings, FINDING_FIRMWARE_DIFFERS, suspect_from_port(port),
			     EVIDENCE({ "firmware", get_firmware(port) },
				      { "majority-firmware", get_firmware(reference) }));
	if (findings_count(findings) == count_before)
		findings_add(findings, FINDING_PORT_MATCHES_MODEL, suspect_from_port(port));
}

static bool has_comparable_port(const struct topology_port *port)
{
	FOR_EACH_ACTIVE_PORT(other, port->device->host) {
		if (other != port && is_comparable(port, other))
			return true;
	}
	return false;
}

void host_evaluate_like_adapters(struct findings *findings, const struct topology_host *host)
{
	FOR_EACH_ACTIVE_PORT(port, host) {
		if (port->selected && (has_comparable_port(port) || port_is_too_slow(port)))
			evaluate_port(findings, port);
	}
}
