// SPDX-License-Identifier: MIT
/*
 * Chooses the best GID of each port that passes the filters. It fails if there is none, or if the
 * ports need different indexes.
 */
#include "views/gid_pick/gid_pick.h"

#include "base/cleanup.h"
#include "listing/query/query.h"
#include "model/address.h"
#include "objects/device/link.h"
#include "source/net/route.h"
#include "views/views.h"

static const char *const rejection_texts[] = {
	[GID_UNREADABLE] = "it cannot be read",
	[GID_IN_OTHER_NETNS] = "it belongs to another network namespace",
	[GID_IN_UNKNOWN_NETNS] = "its network namespace is unknown",
	[GID_NETDEV_DOWN] = "its interface is down",
	[GID_OFF_ROUTE] = "it is not on the route",
};

static const char *const criterion_texts[] = {
	[PREFER_V2] = "RoCE v2",
	[PREFER_ROUTABLE] = "a routable address",
	[PREFER_IPV4] = "IPv4",
	[PREFER_PORT_NETDEV] = "the port's own interface",
	[PREFER_LOWEST_INDEX] = "the lowest index",
};

struct gid_pick {
	struct listing *listing;
	const char *peer;
	struct route route;
	struct buf chosen; /* Of struct gid *, one for each port that has a usable GID. */
	unsigned int port_count, active_port_count, owned_gid_count;
};

static const struct cache_kind pick_kind = { sizeof(struct gid_pick) };

/* Sends the description of @gid, unless that is nullptr, followed by the formatted text. */
PRINTF(3, 4)
static void send_explanation(const struct gid_pick *pick, struct gid *gid, const char *format, ...)
{
	const struct gid_pick_listener *listener = pick->listing->results.gid_pick;
	CLEANUP(buf_free) struct buf text = {};
	va_list arguments;

	if (!listener)
		return;
	if (gid) {
		buf_printf(&text, "%s/%u index %u (", gid->table->device->name, gid->table->port,
			   gid->index);
		if (gid->readable)
			address_format(&text, &gid->value, STYLE_PLAIN);
		else
			buf_add_string(&text, "unreadable");
		if (gid_read_version(gid) == GID_V1 || gid_read_version(gid) == GID_V2)
			buf_printf(&text, ", RoCE v%d", gid_read_version(gid) == GID_V1 ? 1 : 2);
		if (gid_read_netdev(gid))
			buf_printf(&text, ", %s", gid_read_netdev(gid));
		buf_add_string(&text, "): ");
	}
	va_start(arguments, format);
	buf_vprintf(&text, format, arguments);
	va_end(arguments);
	listener->callback(buf_get_string(&text), listener->data);
}

static const char *format_route(struct buf *text, const struct gid_pick *pick)
{
	buf_printf(text, "the route to %s leaves through %s from ", pick->peer, pick->route.netdev);
	address_format(text, &pick->route.source, STYLE_PLAIN);
	return buf_get_string(text);
}

/* An InfiniBand GID holds no IP address; the route's IPoIB interface names the port's GUID. */
static bool is_on_ipoib_route(struct gid *gid, const struct route *route)
{
	struct host *host = gid->table->host;
	const struct netdev *netdev;
	const struct ipoib *ipoib;

	if (host_read_ipoib(host, &ipoib))
		return false;
	for (; ipoib; ipoib = ipoib->next)
		if (ipoib->guid == gid_get_guid(&gid->value) &&
		    (route->to_self ? !host_read_netdev(host, ipoib->name, &netdev) &&
					      netdev_has_address(netdev, &route->source) :
				      !strcmp(ipoib->name, route->netdev)))
			return true;
	return false;
}

static bool is_on_route(struct gid *gid, const struct route *route)
{
	const struct netdev *netdev;

	if (gid->table->layer == LAYER_INFINIBAND)
		return is_on_ipoib_route(gid, route);
	gid_get_owner(gid, &netdev);
	if (!netdev || (!route->to_self && strcmp(gid_read_netdev(gid), route->netdev) != 0))
		return false;
	if (gid->table->roce)
		return !address_compare(&gid->value, &route->source);
	return netdev_has_address(netdev, &route->source);
}

struct gid_candidate gid_read_candidate(struct gid *gid, const char *port_netdev)
{
	const struct netdev *netdev;
	enum gid_owner owner = gid_get_owner(gid, &netdev);
	bool roce = gid->table->roce;

	return (struct gid_candidate){
		.index = gid->index,
		.address = gid->value,
		.version = roce ? gid_read_version(gid) : GID_UNVERSIONED,
		.owner = owner,
		.readable = gid->readable,
		.roce = roce,
		.ipv4 = gid->value.ipv4,
		.routable = address_is_routable(&gid->value),
		.netdev_down = netdev && !netdev->up,
		.on_port_netdev = roce && port_netdev && gid_read_netdev(gid) &&
				  !strcmp(port_netdev, gid_read_netdev(gid)),
	};
}

static struct gid_candidate read_filtered_candidate(struct gid_pick *pick, struct gid *gid,
						    const char *port_netdev)
{
	struct gid_candidate candidate = gid_read_candidate(gid, port_netdev);
	struct listing *listing = pick->listing;

	pick->owned_gid_count += gid_get_rejection(&candidate) >= GID_NETDEV_DOWN;
	if (gid_get_rejection(&candidate) != GID_ACCEPTED)
		return candidate;
	candidate.off_route = pick->peer && !is_on_route(gid, &pick->route);
	if (candidate.off_route)
		return candidate;
	gid_set_row(&listing->row, &gid);
	candidate.failed_filter = listing_find_failed_filter(listing, nullptr);
	listing->row.item = nullptr;
	return candidate;
}

static void explain_candidate(const struct gid_pick *pick, struct gid *gid,
			      const struct gid_candidate *candidate,
			      const struct gid_candidate *best)
{
	enum gid_rejection rejection = gid_get_rejection(candidate);

	/* NOLINTBEGIN(clang-analyzer-core.NullDereference): this rejection has a filter. */
	if (rejection == GID_FILTERED_OUT)
		send_explanation(pick, gid, "rejected: it does not match '%s %s'",
				 candidate->failed_filter->field->name,
				 candidate->failed_filter->text);
	else if (rejection != GID_ACCEPTED)
		send_explanation(pick, gid, "rejected: %s", rejection_texts[rejection]);
	else if (candidate != best)
		send_explanation(pick, gid, "passed over for %s",
				 criterion_texts[gid_get_deciding_criterion(candidate, best)]);
	else
		send_explanation(pick, gid, "the best of this port");
	/* NOLINTEND(clang-analyzer-core.NullDereference) */
}

static int choose_gid(struct gid_pick *pick, struct gid_table *table, const char *port_netdev)
{
	CLEANUP(arena_free) struct arena arena = {};
	struct gid_candidate *candidates =
		arena_alloc(&arena, (table->count + 1) * sizeof(*candidates));
	const struct gid_candidate *best;

	if (!candidates)
		return diag_no_memory(pick->listing->diag);
	for (size_t i = 0; i < table->count; i++)
		candidates[i] = read_filtered_candidate(pick, &table->gids[i], port_netdev);
	best = gid_choose_best(candidates, table->count);
	for (size_t i = 0; i < table->count; i++) {
		struct gid *gid = &table->gids[i];

		explain_candidate(pick, gid, &candidates[i], best);
		if (&candidates[i] == best)
			buf_add(&pick->chosen, &gid, sizeof(struct gid *));
	}
	return pick->chosen.failed ? diag_no_memory(pick->listing->diag) : 0;
}

static int choose_port_gid(struct listing *listing)
{
	struct gid_pick *pick = cache_get(&listing->state, &pick_kind);
	const struct row *row = &listing->row;
	CLEANUP(buf_free) struct buf state = {};
	struct port_status status;
	struct gid_table *table;
	int err = query_port_status(listing->host, row->device, row->port, &status);

	if (err)
		return err;
	pick->port_count++;
	if (status.state != PORT_ACTIVE) {
		name_format(&state, port_states, status.state);
		send_explanation(pick, nullptr, "%s/%u: rejected: the port is %s",
				 row->device->name, row->port, buf_get_string(&state));
		return 0;
	}
	pick->active_port_count++;
	err = host_read_gids(listing->host, row->device, row->port, &table);
	if (err)
		return err;
	if (table->count)
		return choose_gid(pick, table, status.netdev);
	send_explanation(pick, nullptr, "%s/%u: rejected: it shows no GID", row->device->name,
			 row->port);
	return 0;
}

static int fail_without_gid(const struct gid_pick *pick)
{
	const char *reason = "every GID was rejected; see 'rdmatool gid'";
	CLEANUP(buf_free) struct buf route = {};

	if (!pick->port_count)
		reason = "there is no such RDMA port in this network namespace";
	else if (!pick->active_port_count)
		reason = "no port is active; see 'rdmatool port'";
	else if (!pick->owned_gid_count)
		reason = "this network namespace owns no GID of an active port; see 'rdmatool gid'";
	else if (pick->peer)
		return diag_fail(pick->listing->diag, -EADDRNOTAVAIL,
				 "no GID to use: %s, and no GID matches",
				 format_route(&route, pick));
	return diag_fail(pick->listing->diag, -EADDRNOTAVAIL, "no GID to use: %s", reason);
}

static int require_common_index(struct diag *diag, struct gid *const *chosen, size_t count)
{
	CLEANUP(buf_free) struct buf list = {};
	bool differ = false;

	for (size_t i = 0; i < count; i++) {
		differ |= chosen[i]->index != chosen[0]->index;
		buf_printf(&list, "%s%u on %s/%u", i ? ", " : "", chosen[i]->index,
			   chosen[i]->table->device->name, chosen[i]->table->port);
	}
	if (!differ)
		return 0;
	return diag_fail(
		diag, -ENOTUNIQ,
		"the ports need different GID indexes (%s); name one port, or add a filter",
		buf_get_string(&list));
}

/* Only RoCE needs an index, so beside RoCE ports the others count only if they were named. */
static void exclude_non_roce_ports(struct gid_pick *pick)
{
	struct gid **chosen = BUF_ITEMS(&pick->chosen, struct gid *);
	size_t count = BUF_COUNT(&pick->chosen, struct gid *), roce_count = 0;
	bool any_roce = false;

	for (size_t i = 0; i < count; i++)
		any_roce |= chosen[i]->table->roce;
	if (!any_roce || listing_has_positive_filter(pick->listing, "link") ||
	    listing_has_positive_filter(pick->listing, "dev"))
		return;
	for (size_t i = 0; i < count; i++) {
		if (chosen[i]->table->roce)
			chosen[roce_count++] = chosen[i];
		else
			send_explanation(pick, chosen[i],
					 "excluded: only RoCE ports count when there are any");
	}
	pick->chosen.length = roce_count * sizeof(struct gid *);
}

static int read_route(struct gid_pick *pick)
{
	CLEANUP(buf_free) struct buf text = {};
	struct host *host = pick->listing->host;
	int err = route_check_peer(host, pick->peer) ?:
			  host_read_route(host, pick->peer, &pick->route);

	if (!err)
		send_explanation(pick, nullptr, "%s", format_route(&text, pick));
	return err;
}

static int emit_chosen_gids(struct gid_pick *pick)
{
	exclude_non_roce_ports(pick);

	struct gid *const *chosen = BUF_ITEMS(&pick->chosen, struct gid *);
	size_t count = BUF_COUNT(&pick->chosen, struct gid *);
	int err = count ? require_common_index(pick->listing->diag, chosen, count) :
			  fail_without_gid(pick);

	for (size_t i = 0; !err && i < count; i++) {
		gid_set_row(&pick->listing->row, &chosen[i]);
		err = listing_emit(pick->listing);
	}
	return err;
}

static int list_best_gids(struct listing *listing)
{
	struct gid_pick *pick = cache_get(&listing->state, &pick_kind);
	int err;

	if (!pick)
		return diag_no_memory(listing->diag);
	*pick = (struct gid_pick){ listing, listing_get_argument(listing, GID_PICK_PEER) };
	err = pick->peer ? read_route(pick) : 0;
	if (err)
		return err;
	err = listing_each_port(listing, choose_port_gid) ?: emit_chosen_gids(pick);
	buf_free(&pick->chosen);
	return err;
}

const struct object gid_pick_object = {
	.name = "gid-pick",
	.help = "The GID index to use",
	.fields = gid_fields,
	.list = list_best_gids,
	PARAMETERS({ GID_PICK_PEER, .keyword = "the peer's address or name" }),
	.as_text = true,
};

static int store_gid(struct row *row, void *best)
{
	*(struct gid **)best = *(struct gid *const *)row->item;
	return ROW_STOP;
}

bool gid_pick_best(struct host *host, const struct device *device, uint32_t port,
		   struct gid_candidate *ret_best)
{
	struct gid *best = nullptr;
	struct query *query;

	if (!query_new(&query, host, &gid_pick_object) && !query_where_device(query, device, port))
		(void)query_each(query, store_gid, &best);
	query_free(query);
	if (best)
		*ret_best = gid_read_candidate(best, nullptr);
	return best;
}
