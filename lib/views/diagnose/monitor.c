// SPDX-License-Identifier: MIT
/* Reads the saved output of 'monitor all', as text or as JSON lines. */
#include <json.h>
#include <time.h>

#include "base/clock.h"
#include "base/number.h"
#include "views/diagnose/sources.h"

static constexpr size_t SAVED_EVENTS_MAX = 100'000;
static constexpr size_t MONITOR_LINE_MAX = 1024;

DEFINE_POINTER_CLEANUP(struct json_object *, json_object_put)

/* The texts of one line. */
struct monitor_line {
	const char *time, *type, *device, *message;
	uint32_t port;
};

/* The events that can break a connection. .message is a part of theirs, if that decides. */
static const struct {
	const char *type, *message;
	enum finding_code code;
} event_codes[] = {
	{ "[PORT_STATE]", "from ACTIVE", FINDING_LINK_FLAPPED },
	{ "[GID_REMOVE]", "", FINDING_GID_CHANGED },
	{ "[GID_MOVE]", "", FINDING_GID_CHANGED },
	{ "[MTU_CHANGE]", "", FINDING_MTU_CHANGED },
	{ "[PKEY_REMOVE]", "", FINDING_PKEY_CHANGED },
	{ "[PKEY_CHANGE]", "", FINDING_PKEY_CHANGED },
	{ "[UNREGISTER]", "", FINDING_DEVICE_REMOVED },
};

/* 0 unless @text is such as 2026-01-31T09:30:00.250Z. */
static uint64_t parse_time(const char *text)
{
	struct tm parts = {};
	const char *rest = strptime(text, "%Y-%m-%dT%H:%M:%S", &parts);
	uint64_t fraction = rest ? number_scan_nanoseconds(&rest) : 0;
	time_t seconds = rest && !strcmp(rest, "Z") ? timegm(&parts) : 0;

	return seconds > 0 ? (uint64_t)seconds * SECOND + fraction : 0;
}

static void add_event(struct diagnose_logs *logs, const struct monitor_line *parsed,
		      struct saved_event event)
{
	event.time = parse_time(parsed->time);
	for (size_t i = 0; event.time && i < ARRAY_SIZE(event_codes); i++) {
		if (strcmp(parsed->type, event_codes[i].type) != 0 ||
		    !strstr(parsed->message, event_codes[i].message))
			continue;
		event.code = event_codes[i].code;
		event.file = arena_string(&logs->arena, event.file);
		event.device = arena_string(&logs->arena, parsed->device);
		event.item = arena_string(&logs->arena, event.code == FINDING_DEVICE_REMOVED ?
								parsed->device :
								parsed->message);
		event.port = parsed->port;
		buf_add(&logs->events, &event, sizeof(event));
	}
}

/* TIME [TYPE] link DEV/PORT MESSAGE */
static void read_text(struct diagnose_logs *logs, const char *text, struct saved_event event)
{
	char copy[MONITOR_LINE_MAX], *rest = copy, *link, *slash;
	struct monitor_line parsed = {};
	uint64_t port = 0;

	memcpy(copy, text, strlen(text) + 1);
	parsed.time = strsep(&rest, " ");
	parsed.type = strsep(&rest, " ");
	if (!rest || strcmp(strsep(&rest, " "), "link") != 0)
		return;
	parsed.device = link = strsep(&rest, " ");
	slash = link ? strrchr(link, '/') : nullptr;
	if (!slash || !rest)
		return;
	*slash = '\0';
	parsed.port = number_parse(slash + 1, UINT32_MAX, &port) ? 0 : (uint32_t)port;
	parsed.message = rest;
	add_event(logs, &parsed, event);
}

static const char *get_json_text(struct json_object *row, const char *key)
{
	return json_object_get_string(json_object_object_get(row, key)) ?: "";
}

static void read_json(struct diagnose_logs *logs, const char *text, struct saved_event event)
{
	CLEANUP(json_object_put_p) struct json_object *row = json_tokener_parse(text);

	add_event(logs,
		  &(struct monitor_line){
			  get_json_text(row, "time"), get_json_text(row, "event_type"),
			  get_json_text(row, "ifname"), get_json_text(row, "message"),
			  (uint32_t)json_object_get_int(json_object_object_get(row, "port")) },
		  event);
}

int read_monitor_line(struct diagnose_logs *logs, const char *text, const char *file, uint64_t line)
{
	struct saved_event event = { .file = file, .line = line };
	bool is_json = !strncmp(text, "{\"time\":", strlen("{\"time\":"));

	if ((!is_json && *text != '2') || strnlen(text, MONITOR_LINE_MAX) == MONITOR_LINE_MAX ||
	    !strstr(text, is_json ? "\"event_type\":" : "] link "))
		return 0;
	if (BUF_COUNT(&logs->events, struct saved_event) == SAVED_EVENTS_MAX)
		return diag_fail(
			logs->set.diag, -E2BIG,
			"%s: more than %zu events of 'monitor all'; pass only the last part", file,
			SAVED_EVENTS_MAX);
	(is_json ? read_json : read_text)(logs, text, event);
	return logs->events.failed || logs->arena.failed ? diag_no_memory(logs->set.diag) : 0;
}

/* A device that has been removed leaves its host as the suspect. */
static struct suspect find_suspect(const struct topology_host *host,
				   const struct saved_event *event)
{
	FOR_EACH_DEVICE(device, host) {
		const struct topology_port *port = topology_find_port(device, event->port);

		if (!strcmp(device->identity.name, event->device))
			return port ? suspect_from_port(port) : suspect_from_device(device);
	}
	return suspect_from_host(host);
}

int evaluate_monitor_events(struct diagnose *diagnose)
{
	const struct buf *events = diagnose->logs ? &diagnose->logs->events : &(struct buf){};
	const struct topology_host *host = nullptr;
	const char *file = "";

	for (size_t i = BUF_COUNT(events, struct saved_event); i--;) {
		const struct saved_event *event = &BUF_ITEMS(events, struct saved_event)[i];

		if (strcmp(MOVE(file, event->file), event->file) != 0) {
			host = diagnose_find_host_of_file(diagnose, file);
			if (!host)
				diag_report(
					diagnose->listing->diag, DIAG_INCOMPLETE,
					"%s: the events of 'monitor all' are left out, since the path "
					"names no captured host; name the file HOST.events",
					file);
		}
		if (host)
			diagnose_add_event(
				diagnose, event->code, find_suspect(host, event), event->item,
				(struct evidence_item){ .file = file, event->line, event->time });
	}
	return 0;
}
