// SPDX-License-Identifier: MIT
/* The typed readers of neighbours, routes, CM counters and NVMe controllers, on a built capture. */
#include <sys/mman.h>

#include "capture/capture.h"
#include "check.h"
#include "host/sample.h"
#include "model/address.h"
#include "source/fact_types.h"
#include "source/net/neighbours.h"
#include "source/net/route_table.h"
#include "source/sysfs/cm_counters.h"
#include "source/sysfs/nvme.h"

static struct diag diag;
static struct host *host;

static int produce_text(struct host *unused, const void *text, const struct sink *sink)
{
	return sink->write(text, strlen(text), sink->data);
}

static void record_text(struct host *live, struct fact *fact)
{
	fact->produce = produce_text;
	CHECK_INT(host_record_fact(live, fact), 0);
}

static void open_built_capture(void)
{
	AUTO_CLOSE int fd = memfd_create("capture", 0);
	CLEANUP(buf_free) struct buf path = {};
	struct host *live = host_new(&diag);

	CHECK_INT(record_start(live, fd, "capture"), 0);
	record_text(live, FACT(neighbours_fact,
			       "failed 192.0.2.9\nproxy 192.0.2.8\nstale\n"
			       "reachable 2001:db8::7 02:00:00:00:00:a7\n",
			       "eth0"));
	record_text(live, FACT(routes_fact,
			       "route 100 0.0.0.0/0 192.0.2.7\nroute 5\nroute 254 192.0.2.0/24\n",
			       "eth0"));
	record_text(live,
		    FACT(cm_counters_fact, "req 16 15 0\nrep 0 0 0\nrej 0 0 3\nrtu 1 0 0\n", 4, 1));
	record_text(live, FACT(cm_counters_fact, "req 16 15 0\nrep 0 0\n", 4, 2));
	record_text(live, FACT(nvme_controllers_fact, "nvme0 traddr=192.0.2.2\n"
						      "nvme1 traddr=192.0.2.3,trsvcid=4421\n"));
	record_text(live, FACT(nvme_states_fact, "nvme1 deleting (no IO)\n"));
	CHECK_INT(record_finish(live, 0), 0);
	host_free(live);
	host = host_new(&diag);
	buf_printf(&path, "/proc/self/fd/%d", fd);
	CHECK_INT(host_use_capture(host, buf_get_string(&path)), 0);
	CHECK_INT(snapshot_begin(host), 0);
}

static bool contains_address(const struct address *pattern, const char *text)
{
	struct address address;

	return address_parse(&address, text) && address_matches(&address, pattern);
}

static void neighbours_skip_unknown_and_damaged_lines(void)
{
	CLEANUP(arena_free) struct arena arena = {};
	struct neighbour *entry;

	CHECK_INT(host_read_neighbours(host, "eth0", &arena, &entry), 0);
	CHECK(entry->state == NEIGHBOUR_FAILED && !entry->has_mac);
	CHECK(contains_address(&entry->address, "192.0.2.9"));
	entry = entry->next;
	CHECK(entry->state == NEIGHBOUR_REACHABLE && entry->has_mac && entry->mac[5] == 0xa7);
	CHECK(!entry->next);
	CHECK_INT(host_read_neighbours(host, "eth1", &arena, &entry), -ENODATA);
}

static void routes_have_their_prefix_table_and_gateway(void)
{
	CLEANUP(arena_free) struct arena arena = {};
	struct route_entry *entry;

	CHECK_INT(host_read_routes(host, "eth0", &arena, &entry), 0);
	CHECK(entry->table == 100 && contains_address(&entry->destination, "203.0.113.1"));
	CHECK(entry->has_gateway && contains_address(&entry->gateway, "192.0.2.7"));
	entry = entry->next;
	CHECK(!entry->has_gateway && !contains_address(&entry->destination, "203.0.113.1"));
	CHECK(!entry->next);
}

static void cm_counters_are_complete_or_an_error(void)
{
	const struct device device = { .index = 4 };
	struct cm_counters counters;

	CHECK_INT(host_read_cm_counters(host, &device, 1, &counters), 0);
	CHECK_INT(counters.sent[CM_REQ], 16);
	CHECK_INT(counters.retries[CM_REQ], 15);
	CHECK_INT(counters.received[CM_REJ], 3);
	CHECK_INT(host_read_cm_counters(host, &device, 2, &counters), -EBADMSG);
	SAMPLE_SCOPE(host, sample_after(0, 0));
	CHECK_INT(host_read_cm_counters(host, &device, 1, &counters), NO_SECOND_SAMPLE);
}

static void a_controller_without_a_recorded_state_is_unknown(void)
{
	const struct nvme_controller *controller;

	CHECK_INT(host_read_nvme_controllers(host, &controller), 0);
	CHECK_STR(controller->name, "nvme1");
	CHECK(controller->state == NVME_STATE_DELETING && controller->target.port == 4421);
	controller = controller->next;
	CHECK(controller->state == NVME_STATE_UNKNOWN && controller->target.port == 4420);
}

int main(void)
{
	open_built_capture();
	RUN(neighbours_skip_unknown_and_damaged_lines);
	RUN(routes_have_their_prefix_table_and_gateway);
	RUN(cm_counters_are_complete_or_an_error);
	RUN(a_controller_without_a_recorded_state_is_unknown);
	snapshot_end(host);
	host_free(host);
}
