// SPDX-License-Identifier: MIT
/* The "qos" listing: the settings and counters of each priority of each Ethernet port. */
#include "listing/getters.h"
#include "objects/objects.h"
#include "source/net/ethtool.h"
#include "source/net/lossless.h"
#include "source/net/physical.h"
#include "source/sysfs/driver.h"
#include "source/sysfs/gids.h"

struct qos_row {
	const char *netdev;
	unsigned int number;
	const struct dcb *dcb; /* NULL if the driver has none. */
	bool counters_tried;
	const struct netdev_counter *counters;
};

static const struct name trusts[] = { { false, "pcp" }, { true, "dscp" }, {} };

static const struct name schedulings[] = {
	{ SCHEDULING_STRICT, "strict" },
	{ SCHEDULING_CBS, "cbs" },
	{ SCHEDULING_ETS, "ets" },
	{ SCHEDULING_VENDOR, "vendor" },
	{},
};

static bool get_pfc(struct row *row, const struct field *field, struct value *value)
{
	const struct qos_row *priority = row->item;

	value->number = priority->dcb && priority->dcb->pfc >> priority->number & 1;
	return priority->dcb && priority->dcb->has_pfc;
}

static bool get_trust(struct row *row, const struct field *field, struct value *value)
{
	const struct qos_row *priority = row->item;

	value->number = priority->dcb && priority->dcb->trusts_dscp;
	return priority->dcb;
}

/* field->at is the offset of a byte in struct dcb_priority. */
static bool get_class(struct row *row, const struct field *field, struct value *value)
{
	const struct qos_row *priority = row->item;
	const struct dcb_priority *class =
		priority->dcb ? &priority->dcb->priorities[priority->number] : nullptr;

	if (!class || !class->has_class)
		return false;
	value->number = ((const uint8_t *)class)[field->at];
	return true;
}

#define CLASS(member) .get = get_class, .at = offsetof(struct dcb_priority, member)

static bool get_share(struct row *row, const struct field *field, struct value *value)
{
	return row_get(row, "tsa")->number == SCHEDULING_ETS && get_class(row, field, value);
}

static bool get_dscps(struct row *row, const struct field *field, struct value *value)
{
	const struct qos_row *priority = row->item;
	struct value *items = arena_alloc(&row->arena, DSCPS / 2 * sizeof(*items)), *last = nullptr;

	for (unsigned int dscp = 0; items && priority->dcb && dscp < DSCPS; dscp++) {
		if (!(priority->dcb->of_dscp[dscp] >> priority->number & 1))
			continue;
		if (!last || last->range.last + 1 != dscp) {
			last = &items[value->length++];
			*last = (struct value){ TYPE_RANGE, .range.first = dscp };
		}
		last->range.last = dscp;
	}
	value->items = items;
	return items && priority->dcb && priority->dcb->trusts_dscp;
}

/* The counters cost firmware commands, so they are read only when a field needs one. */
static const struct netdev_counter *read_counters(struct row *row)
{
	struct qos_row *priority = (struct qos_row *)row->item;
	struct host *host = row->listing->host;
	const struct netdev_counters *counters;
	int err;

	if (priority->counters_tried)
		return priority->counters;
	priority->counters_tried = true;
	err = host_read_netdev_counters(host, priority->netdev,
					device_get_driver_table(host, row->device),
					NETDEV_DRIVER_COUNTERS, &counters);
	if (!err)
		priority->counters = counters->first;
	else if (err != -ENODATA && host_tolerate(host, err))
		host_set_fatal(host, err);
	return priority->counters;
}

/* field->at is a meaning. Counters that share one count parts of each other, so none is added. */
static bool get_counter(struct row *row, const struct field *field, struct value *value)
{
	int number = (int)((const struct qos_row *)row->item)->number;
	bool found = false;

	for (const struct netdev_counter *counter = read_counters(row); counter;
	     counter = counter->next) {
		if (counter->priority != number || counter->kind->meaning != field->at)
			continue;
		found = true;
		if (counter->value > value->number)
			value->number = counter->value;
	}
	return found;
}

#define COUNTER(meaning) .get = get_counter, .at = MEANS_##meaning

static const struct field fields[] = {
	LINK_FIELDS,
	{ "netdev", "The port's interface, or a member of its bond", TEXT,
	  MEMBER(struct qos_row, netdev) },
	{ "prio", "Ethernet priority", NUMBER, MEMBER(struct qos_row, number), HIGH_PRIORITY },
	{ "pfc", "Whether it has PFC on, which makes it lossless", BOOL, .get = get_pfc,
	  HIGH_PRIORITY },
	{ "tc", "Its traffic class in ETS, which is a queue of the adapter", NUMBER,
	  CLASS(traffic_class) },
	{ "tsa", "How that class is scheduled", ENUM(schedulings), CLASS(scheduling),
	  LOW_PRIORITY },
	{ "share", "The minimum bandwidth of that class, if ETS schedules it", NUMBER,
	  .unit = "percent", .get = get_share, .at = offsetof(struct dcb_priority, share) },
	{ "trust", "Which field of a packet chooses its priority", ENUM(trusts), .get = get_trust },
	{ "dscp", "The DSCP values that DCB maps to it", LIST_OF(TYPE_RANGE), .get = get_dscps,
	  HIGH_PRIORITY },
	{ "pauses-sent", "Pause frames sent, because this host fell behind", NUMBER,
	  COUNTER(PAUSE_SENT), HIGH_PRIORITY },
	{ "pauses-received", "Pause frames received, because the network fell behind", NUMBER,
	  COUNTER(PAUSE_RECEIVED), HIGH_PRIORITY },
	{ "pause-time-sent", "How long it has paused the switch", NUMBER, .unit = "microseconds",
	  COUNTER(PAUSE_TIME_SENT), DETAIL },
	{ "pause-time-received", "How long the switch has paused it", NUMBER,
	  .unit = "microseconds", COUNTER(PAUSE_TIME_RECEIVED), DETAIL },
	{ "discards", "Received packets that were dropped", NUMBER, COUNTER(DISCARD),
	  .flags = FIELD_ALARM },
	{ "rcv-bytes", "Bytes received, RDMA or not", SIZE, COUNTER(PRIORITY_RCV_BYTES) },
	{ "xmit-bytes", "Bytes sent, RDMA or not", SIZE, COUNTER(PRIORITY_XMIT_BYTES) },
	{},
};

/* The ports that have nothing to show for one reason are named in one warning. */
struct pending_warning {
	struct buf links;
	char reason[DIAG_LENGTH];
};

static void flush_warning(struct listing *listing, struct pending_warning *warning)
{
	if (warning->links.length)
		diag_report(listing->diag, DIAG_WARNING, "%s: %s", buf_get_string(&warning->links),
			    warning->reason);
	warning->links.length = 0;
}

static void release_warning(void *warning)
{
	buf_free(&((struct pending_warning *)warning)->links);
}

static const struct cache_kind warning_cache = { sizeof(struct pending_warning), release_warning };

static void add_port_to_warning(struct listing *listing)
{
	struct pending_warning *warning = cache_get(&listing->state, &warning_cache);

	if (strcmp(warning->reason, listing->diag->error) != 0)
		flush_warning(listing, warning);
	memcpy(warning->reason, listing->diag->error, sizeof(warning->reason));
	buf_printf(&warning->links, "%s%s/%u", warning->links.length ? ", " : "",
		   listing->row.device->name, listing->row.port);
}

static bool has_priority_counters(struct row *row)
{
	const struct netdev_counter *counter = read_counters(row);

	while (counter && counter->priority == NO_PRIORITY)
		counter = counter->next;
	return counter;
}

/* An interface without DCB has rows only if it counts by priority. */
static int list_netdev(struct listing *listing, const char *netdev)
{
	struct qos_row priority = { netdev };
	int err = host_read_dcb(listing->host, netdev, &priority.dcb);
	bool has_rows = !err;

	listing->row.item = &priority;
	if (err == -EOPNOTSUPP) {
		add_port_to_warning(listing);
		priority.dcb = nullptr;
		has_rows = has_priority_counters(&listing->row);
		err = 0;
	}
	for (; !err && has_rows && priority.number < PRIORITIES; priority.number++)
		err = listing_emit(listing);
	listing->row.item = nullptr;
	return err;
}

static int list_port(struct listing *listing)
{
	const struct row *row = &listing->row;
	const char *const *netdevs;
	int err = host_read_physical_netdevs(listing->host, row->device, row->port, &netdevs);

	for (; !err && *netdevs; netdevs++)
		err = list_netdev(listing, *netdevs);
	if (listing->halted || (err != -EOPNOTSUPP && err != -ENODATA))
		return err;
	/* InfiniBand ports and representors get a warning only if the filters name them. */
	if (listing_selects_devices(listing) ||
	    (port_read_link_layer(listing->host, row->device, row->port) != LAYER_INFINIBAND &&
	     !port_is_representor(listing->host, row->device, row->port)))
		add_port_to_warning(listing);
	return 0;
}

static int list_priorities(struct listing *listing)
{
	struct pending_warning *warning = cache_get(&listing->state, &warning_cache);
	int err;

	if (!warning)
		return diag_no_memory(listing->diag);
	err = listing_each_port(listing, list_port);
	flush_warning(listing, warning);
	return err;
}

const struct object qos_object = {
	.name = "qos",
	.help = "Priorities of Ethernet ports, with their PFC, DSCP values and pauses",
	.fields = fields,
	.list = list_priorities,
	.captured = CAPTURED_ALWAYS,
};
