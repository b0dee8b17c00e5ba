// SPDX-License-Identifier: MIT
/* 'monitor all': the kernel's events, and the changes that it sends no event for. */
#include "views/monitor/monitor_all.h"

#include <poll.h>

#include "base/clock.h"
#include "listing/getters.h"

static constexpr uint64_t POLL_INTERVAL = 2 * SECOND;
static constexpr uint64_t GID_POLL_INTERVAL = 15 * SECOND;

/* However many events come, a burst of this many polls is followed by two a second. */
#define BURST_POLLS 20
static constexpr uint64_t SUSTAINED_INTERVAL = SECOND / 2;

/* The kernel updates GIDs a moment after an event, so polls follow it at these intervals. */
static const uint64_t settling[] = { 0, 100 * MILLISECOND, 400 * MILLISECOND, 1500 * MILLISECOND };

static const struct name event_types[] = {
	KERNEL_EVENT_NAMES,
	{ EVENT_PORT_STATE, "[PORT_STATE]" },
	{ EVENT_GID_ADD, "[GID_ADD]" },
	{ EVENT_GID_REMOVE, "[GID_REMOVE]" },
	{ EVENT_GID_MOVE, "[GID_MOVE]" },
	{ EVENT_PKEY_ADD, "[PKEY_ADD]" },
	{ EVENT_PKEY_REMOVE, "[PKEY_REMOVE]" },
	{ EVENT_PKEY_CHANGE, "[PKEY_CHANGE]" },
	{ EVENT_MTU_CHANGE, "[MTU_CHANGE]" },
	{},
};

#define IN_JSON .flags = FIELD_JSON_ALWAYS, EXTRA

static const struct field fields[] = {
	{ "time", "When it was seen", TYPE_TIME, .before = "" },
	{ "event_type", "What happened", ENUM(event_types), .before = "" },
	LINK_FIELDS,
	{ "item", "The state, MTU, GID or P_Key that it is about", TEXT, IN_JSON },
	{ "was", "Its earlier state, MTU, name or membership", TEXT, IN_JSON },
	{ "now", "Its new state, MTU, name or membership", TEXT, IN_JSON },
	{ "before", "Its earlier index, or that of the netdev", NUMBER, IN_JSON },
	{ "after", "Its new index, or that of the netdev", NUMBER, IN_JSON },
	{ "message", "The event as a sentence", TEXT, .before = "", .after = "" },
	{},
};

int monitor_emit(struct monitor *monitor, const struct monitor_event *event, const char *message,
		 ...)
{
	static const struct port_entry none;
	const struct port_entry *before = event->before ?: &none;
	const struct port_entry *after = event->after ?: &none;
	const struct port_entry *either = event->after ? after : before;
	struct row *row = &monitor->listing->row;
	va_list arguments;
	uint64_t now = 0;

	host_read_time(monitor->listing->host, &now);
	row->device = event->device;
	row->has_port = either->port.type;
	row->port = (uint32_t)either->port.number;
	row_put(row, "time", value_from_number(now));
	row_put(row, "event_type", value_from_number(event->type));
	row_put(row, "item", either->item);
	row_put(row, "was", before->word);
	row_put(row, "now", after->word);
	row_put(row, "before", before->number);
	row_put(row, "after", after->number);
	va_start(arguments, message);
	row_put(row, "message", value_from_text(arena_vprintf(&row->arena, message, arguments)));
	va_end(arguments);
	return listing_emit(monitor->listing);
}

/* Emits a kernel event. Renames are left to the next poll, which also knows the old name. */
static int emit_kernel_event(const struct attrs *attrs, void *data)
{
	struct device device = { .name = attrs_get_string(attrs, NLDEV_DEV_NAME) };
	struct port_entry port = { .item = value_from_text("netdev"),
				   .word = value_from_text(
					   attrs_get_string(attrs, NLDEV_NDEV_NAME)) };
	struct monitor_event event = { .device = &device };
	struct monitor *monitor = data;
	uint64_t number;

	monitor->unsettled = true;
	if (!device.name || !attrs_get_number(attrs, NLDEV_DEV_INDEX, &number))
		return 0;
	device.index = (uint32_t)number;
	if (attrs_get_number(attrs, NLDEV_PORT_INDEX, &number))
		port.port = value_from_number(number);
	if (attrs_get_number(attrs, NLDEV_NDEV_INDEX, &number))
		port.number = value_from_number(number);
	if (!attrs_get_number(attrs, NLDEV_EVENT_TYPE, &number) || number > EVENT_NETDEV_DETACH)
		return 0;
	event.type = (unsigned int)number;
	if (number <= EVENT_UNREGISTER)
		return monitor_emit(monitor, &event, "device %s",
				    number == EVENT_REGISTER ? "added" : "removed");
	event.after = &port;
	if (number == EVENT_NETDEV_DETACH)
		return monitor_emit(monitor, &event, "netdev detached");
	return monitor_emit(monitor, &event, "netdev %s attached",
			    port.word.type ? port.word.text : "unknown");
}

int monitor_source_poll_when_due(struct monitor_source *source, int *wait_ms)
{
	struct monitor *monitor = &source->monitor;
	struct poll_schedule *schedule = &source->schedule;
	uint64_t now = clock_get_monotonic(), due = schedule->poll_time + POLL_INTERVAL;
	bool settles = schedule->step < ARRAY_SIZE(settling);
	enum poll_depth depth =
		now >= schedule->gid_poll_time + GID_POLL_INTERVAL ? DEPTH_GIDS : DEPTH_EVENTLESS;
	int err;

	if (settles)
		due = schedule->poll_time + settling[schedule->step];
	if (schedule->limit_time > due + BURST_POLLS * SUSTAINED_INTERVAL)
		due = schedule->limit_time - BURST_POLLS * SUSTAINED_INTERVAL;
	*wait_ms = now < due ? (int)((due - now) / MILLISECOND) + 1 : 0;
	if (*wait_ms)
		return 0;
	err = monitor_poll(monitor, settles ? DEPTH_ALL : depth);
	schedule->poll_time = clock_get_monotonic();
	schedule->limit_time =
		(schedule->limit_time > now ? schedule->limit_time : now) + SUSTAINED_INTERVAL;
	if (settles || depth == DEPTH_GIDS)
		schedule->gid_poll_time = schedule->poll_time;
	schedule->step = monitor->unsettled ? 1 : schedule->step + settles;
	monitor->unsettled = false;
	return err;
}

int monitor_source_read(struct monitor_source *source)
{
	struct monitor *monitor = &source->monitor;
	int err = monitor->kernel_reports ?
			  events_read(&source->events, emit_kernel_event, monitor) :
			  0;

	if (!err && (link_events_drain(&source->wakeups) || monitor->unsettled))
		source->schedule.step = 0;
	return err;
}

int monitor_source_open(struct monitor_source *source, struct listing *listing)
{
	*source = (struct monitor_source){ .monitor.listing = listing };

	int err = events_open(&source->events, listing->host);
	source->monitor.kernel_reports = !err;
	return err && err != -EOPNOTSUPP ? err : link_events_open(&source->wakeups, listing->host);
}

void monitor_source_close(struct monitor_source *source)
{
	events_close(&source->events);
	link_events_close(&source->wakeups);
	monitor_free(&source->monitor);
}

static int run_event_loop(struct monitor_source *source)
{
	struct pollfd fds[] = { { source->wakeups.fds[WAKEUP_NETWORK], POLLIN },
				{ source->wakeups.fds[WAKEUP_UEVENT], POLLIN },
				{ source->events.fd, POLLIN } };
	int err, wait_ms;

	while (!(err = monitor_source_poll_when_due(source, &wait_ms))) {
		if (poll(fds, ARRAY_SIZE(fds), wait_ms) < 0 && errno != EINTR)
			return host_fail_errno(source->monitor.listing->host, -errno);
		err = monitor_source_read(source);
		if (err)
			break;
	}
	return err;
}

static int list_events(struct listing *listing)
{
	CLEANUP(monitor_source_close) struct monitor_source source = {};

	return monitor_source_open(&source, listing) ?: run_event_loop(&source);
}

const struct object monitor_all_object = {
	.name = "monitor-all",
	.help = "Those events, and changes of states, MTUs, GIDs, P_Keys and names, with times",
	.fields = fields,
	.list = list_events,
	.as_text = true,
	.endless = true,
};
