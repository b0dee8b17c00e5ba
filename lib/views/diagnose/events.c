// SPDX-License-Identifier: MIT
/* Events that have ended, such as a link that went down, and those in each host's kernel log. */
#include "base/clock.h"
#include "parse/log/kernel_log.h"
#include "source/proc/process.h"
#include "source/proc/uverbs_fds.h"
#include "views/diagnose/sources.h"
#include "views/topology/collect.h"

/* An event that is older than this is no cause, unless the time of a symptom links the two. */
static constexpr uint64_t RECENT_AGE = 15 * 60 * SECOND;

static constexpr uint64_t BOOT_TIME = 3 * 60 * SECOND;

/* Of the events of one host, the latest this many count. */
static constexpr size_t KERNEL_EVENTS_MAX = 64;

/* Of uint64_t, by the index of the host: when its oldest process that uses RDMA started. */
static const struct cache_kind start_times_kind = MAP_CACHE;

static void record_start_time(struct diagnose *diagnose, struct host *host)
{
	struct map *start_times = cache_get(&diagnose->state, &start_times_kind);
	uint64_t *earliest = start_times ?
				     diagnosis_add_entry(&diagnose->diagnosis, start_times,
							 &diagnose->entry->index, sizeof(uint32_t),
							 sizeof(*earliest)) :
				     nullptr;
	struct uverbs_fd_list open_fds = {};

	if (!earliest || host_read_uverbs_fds(host, &open_fds))
		return;
	for (size_t i = 0; i < open_fds.count; i++) {
		struct process *process = host_read_process(host, open_fds.fds[i].process);
		uint64_t time;

		if (process && process_get_number(process, PROCESS_START_TIME, &time) &&
		    (!*earliest || time < *earliest))
			*earliest = time;
	}
}

/* The confidence in an event as the cause of a failure that left no symptom. */
static enum confidence rate_event(struct diagnose *diagnose, const struct topology_host *host,
				  uint64_t time)
{
	const struct map *start_times = cache_get(&diagnose->state, &start_times_kind);
	const uint64_t *start_time =
		start_times ? map_find(start_times, &host->index, sizeof(host->index)) : nullptr;

	if (!time || !host->time)
		return CONFIDENCE_POSSIBLE;
	if (time + RECENT_AGE < host->time || time > host->time + RECENT_AGE ||
	    (start_time && time < *start_time))
		return CONFIDENCE_NONE;
	return start_time && *start_time ? CONFIDENCE_LIKELY : CONFIDENCE_POSSIBLE;
}

void diagnose_add_event(struct diagnose *diagnose, enum finding_code code, struct suspect suspect,
			const char *item, struct evidence_item origin)
{
	struct condition event = {
		origin,
		SYMPTOM_NO_DELIVERY | SYMPTOM_SETUP | SYMPTOM_ADAPTER | SYMPTOM_CONSEQUENCE,
		CONFIDENCE_LIKELY,
		rate_event(diagnose, suspect.host, origin.time),
		.past = true,
	};

	if (code == FINDING_MTU_CHANGED)
		event.explains |= SYMPTOM_PROTOCOL;
	else if (code == FINDING_FIRMWARE_COMMAND_FAILED)
		event = (struct condition){ origin, SYMPTOM_RESOURCE | SYMPTOM_SETUP,
					    CONFIDENCE_LIKELY, .past = true };
	/* These are routine, as when a pod ends, and matter only before a failure. */
	if (code == FINDING_GID_CHANGED || code == FINDING_MTU_CHANGED ||
	    code == FINDING_PKEY_CHANGED)
		event.alone = CONFIDENCE_NONE;
	suspect.pid = 0;
	event.item.finding = (struct finding){
		code, suspect,
		EVIDENCE({ "time", value_if(origin.time,
					    (struct value){ TYPE_TIME, .number = origin.time }) },
			 { "item", value_from_text(item && *item ? item : nullptr) })
	};
	diagnosis_add_condition(&diagnose->diagnosis, event);
}

static bool is_named(const char *name, const char *logged)
{
	return name && *logged && !strcmp(name, logged);
}

static bool is_logged_port(const struct topology_port *port, const struct log_record *record)
{
	if (log_has(record, LOG_PORT) && record->numbers[LOG_PORT] != port->number)
		return false;
	if (*record->texts[LOG_DEVICE])
		return is_named(port->device->identity.name, record->texts[LOG_DEVICE]);
	if (*record->texts[LOG_PCI])
		return is_named(port->device->pci, record->texts[LOG_PCI]);
	return is_named(port->netdev_name, record->texts[LOG_NETDEV]);
}

struct suspect find_kernel_suspect(const struct topology_host *host,
				   const struct log_record *record)
{
	struct suspect suspect = {};

	FOR_EACH_PORT(port, host) {
		if (is_logged_port(port, record))
			suspect = suspect.port ? suspect_from_device(port->device) :
						 suspect_from_port(port);
	}
	return suspect;
}

enum finding_code get_event_code(const struct log_record *record)
{
	switch (record->kind) {
	case LOG_KIND_LINK_DOWN:
	case LOG_KIND_NETDEV_DOWN:
		return FINDING_LINK_FLAPPED;
	case LOG_KIND_GID_CHANGE:
		return FINDING_GID_CHANGED;
	case LOG_KIND_ASYNC:
		if (record->numbers[LOG_EVENT] == EVENT_GID_CHANGE)
			return FINDING_GID_CHANGED;
		return record->numbers[LOG_EVENT] == EVENT_PORT_ERR ? FINDING_LINK_FLAPPED : 0;
	default:
		return 0;
	}
}

static bool add_kernel_event(struct diagnose *diagnose, const struct log_record *record)
{
	struct suspect suspect = find_kernel_suspect(diagnose->entry, record);
	enum finding_code code = get_event_code(record);

	if (record->kind == LOG_KIND_CM && record->numbers[LOG_CM_EVENT] == CM_EVENT_REJECTED &&
	    record->time + RECENT_AGE >= diagnose->entry->time)
		add_kernel_rejection(diagnose, record);
	/* A driver logs that the link is down when its interface is first configured. */
	if (*record->texts[LOG_NETDEV] && record->uptime && record->uptime < BOOT_TIME)
		return false;
	if (record->kind == LOG_KIND_HEALTH)
		code = FINDING_FIRMWARE_FAILED;
	else if (record->kind == LOG_KIND_FIRMWARE_COMMAND)
		code = FINDING_FIRMWARE_COMMAND_FAILED;
	if (!code || !suspect.host)
		return false;
	diagnose_add_event(diagnose, code, suspect, record->texts[LOG_COMMAND],
			   (struct evidence_item){ .time = record->time });
	return true;
}

int collect_kernel_log(struct diagnose *diagnose)
{
	struct host *host = diagnose->host_listing->host;
	CLEANUP(arena_free) struct arena arena = {};
	CLEANUP(buf_free) struct buf records = {};
	size_t event_count = 0;
	int err = topology_load(diagnose->entry, host, nullptr, TOPOLOGY_MODEL);

	if (err)
		return err;
	record_start_time(diagnose, host);
	err = host_read_kernel_log(host, &arena, &records);
	if (err) {
		diagnosis_add_gap(&diagnose->diagnosis, FINDING_GAP_KERNEL_LOG, diagnose->entry);
		return host_is_fatal(host, err) ? err : 0;
	}
	for (size_t i = BUF_COUNT(&records, struct log_record);
	     i-- && event_count < KERNEL_EVENTS_MAX;)
		event_count +=
			add_kernel_event(diagnose, &BUF_ITEMS(&records, struct log_record)[i]);
	return 0;
}
