// SPDX-License-Identifier: MIT
/*
 * A rail of a large cluster spans many leaves, so the majority of all hosts says nothing. A port is
 * compared with the same rail of the hosts that share the switch of one of its host's other ports.
 */
#include "analysis/fabric/cabling.h"

#include "base/cleanup.h"

struct cabled_port {
	const struct observation *observation;
	struct cabled_port *next_of_switch, *next_of_host;
	const struct cabled_port *voted_on; /* The latest port that this one was a reference for. */
};

struct cabling {
	struct fleet *fleet;
	struct map by_switch, by_host; /* Of struct cabled_port *, the first of each list. */
	struct map by_rail;	       /* Of struct cabled_port, by struct rail_key. */
	struct buf votes;	       /* Of const char *. */
};

struct rail_key {
	const void *host, *device_name;
	uintptr_t port;
};

static const struct topology_host *get_host(const struct cabled_port *port)
{
	return port->observation->port->device->host;
}

/* The key of the port of @host that corresponds to @port. */
static struct rail_key get_rail_key(const struct topology_host *host,
				    const struct topology_port *port)
{
	return (struct rail_key){ host, port->device->fleet_name, port->number };
}

static struct cabled_port **get_list(struct cabling *cabling, struct map *map, const void *key)
{
	struct cabled_port **first =
		map_add(map, (const void *)&key, sizeof(key), sizeof(void *), nullptr);

	cabling->fleet->failed |= !first;
	return first;
}

static void add_port(struct cabling *cabling, const struct observation *observation)
{
	const struct topology_host *host = observation->port->device->host;
	const struct rail_key key = get_rail_key(host, observation->port);
	struct cabled_port **of_switch = get_list(cabling, &cabling->by_switch, observation->text);
	struct cabled_port **of_host = get_list(cabling, &cabling->by_host, host);
	struct cabled_port *port =
		map_add(&cabling->by_rail, &key, sizeof(key), sizeof(*port), nullptr);

	cabling->fleet->failed |= !port;
	if (port && !port->observation && of_switch && of_host)
		*port = (struct cabled_port){ observation, MOVE(*of_switch, port),
					      MOVE(*of_host, port) };
}

/* A host has a vote for each switch that it shares. Returns how many hosts voted. */
static size_t collect_votes(struct cabling *cabling, const struct cabled_port *port)
{
	const struct topology_host *host = get_host(port);
	size_t host_count = 0;

	cabling->votes.length = 0;
	for (auto sibling = *get_list(cabling, &cabling->by_host, host); sibling;
	     sibling = sibling->next_of_host) {
		auto neighbour =
			*get_list(cabling, &cabling->by_switch, sibling->observation->text);

		for (; sibling != port && neighbour; neighbour = neighbour->next_of_switch) {
			struct rail_key key =
				get_rail_key(get_host(neighbour), port->observation->port);
			struct cabled_port *reference =
				map_find(&cabling->by_rail, &key, sizeof(key));

			if (!reference || reference == port)
				continue;
			host_count += MOVE(reference->voted_on, port) != port;
			buf_add(&cabling->votes, (const void *)&reference->observation->text,
				sizeof(const char *));
		}
	}
	return host_count;
}

static void evaluate_port(struct cabling *cabling, const struct cabled_port *port)
{
	const struct observation *observation = port->observation;
	size_t host_count = collect_votes(cabling, port);
	size_t vote_count = BUF_COUNT(&cabling->votes, const char *);
	const char **votes = BUF_ITEMS(&cabling->votes, const char *), *candidate = nullptr;
	size_t lead = 0, agreeing_count = 0;

	/* Boyer and Moore's majority vote. */
	for (size_t i = 0; i < vote_count; i++) {
		candidate = lead ? candidate : votes[i];
		lead = votes[i] == candidate ? lead + 1 : lead - 1;
	}
	for (size_t i = 0; i < vote_count; i++)
		agreeing_count += votes[i] == candidate;
	if (host_count < 2 || candidate == observation->text || 4 * agreeing_count < 3 * vote_count)
		return;
	buf_add(&cabling->fleet->outliers,
		&(struct outlier){ .property = observation->property,
				   .host = get_host(port),
				   .device_name = observation->port->device->local_name,
				   .about = fleet_intern(cabling->fleet, observation->port->link),
				   .text = observation->text,
				   .majority = candidate,
				   .majority_count = host_count * agreeing_count / vote_count },
		sizeof(struct outlier));
}

void fleet_find_miscabled_ports(struct fleet *fleet)
{
	const struct observation *all = BUF_ITEMS(&fleet->observations, struct observation);
	struct cabling cabling = { fleet };
	const struct cabled_port *port;

	for (size_t i = 0; i < BUF_COUNT(&fleet->observations, struct observation); i++)
		if (all[i].property->is_switch)
			add_port(&cabling, &all[i]);
	for (size_t cursor = 0; !fleet->failed && (port = map_next(&cabling.by_rail, &cursor));)
		evaluate_port(&cabling, port);
	fleet->failed |= cabling.votes.failed;
	map_free(&cabling.by_switch);
	map_free(&cabling.by_host);
	map_free(&cabling.by_rail);
	buf_free(&cabling.votes);
}
