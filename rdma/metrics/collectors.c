// SPDX-License-Identifier: MIT
/* Which fields of which listings become which metrics. */
#include "base/cleanup.h"
#include "drivers/counters.h"
#include "metrics/collector.h"
#include "objects/objects.h"

#define LABELS(...) .labels = ((const char *const[]){ __VA_ARGS__, nullptr })

const struct name resource_kinds[RESOURCE_KINDS] = { RESOURCE_KIND_NAMES };

static void add_bits_as_bytes(struct scrape *scrape, const struct metric *metric, struct row *row)
{
	struct value value = *row_get(row, metric->field);

	value.number /= 8;
	exposition_add(&scrape->page, &metric->family, value);
}

static void add_as_seconds(struct scrape *scrape, const struct metric *metric, struct row *row)
{
	double seconds = (double)row_get(row, metric->field)->number / 1e6;

	exposition_add(&scrape->page, &metric->family,
		       (struct value){ .type = TYPE_REAL, .real = seconds });
}

/* Bytes and times have metrics of their own, and flushes have a meaning of their own. */
static void add_if_events(struct scrape *scrape, const struct metric *metric, struct row *row)
{
	uint64_t unit = row_get(row, "unit")->number;
	const struct value *meaning = row_get(row, "meaning");
	struct value count = {};

	if (meaning->type && (unit == UNIT_EVENTS || unit == UNIT_PACKETS))
		count = *row_get(row, meaning->number >= MEANS_ERROR ? "errors" : metric->field);
	exposition_add(&scrape->page, &metric->family, count);
}

static void add_whether_absent(struct scrape *scrape, const struct metric *metric, struct row *row)
{
	exposition_add(&scrape->page, &metric->family,
		       value_from_number(!row_get(row, metric->field)->type));
}

/* Fails the collector for a port that lacks the field. */
static void add_required(struct scrape *scrape, const struct metric *metric, struct row *row)
{
	exposition_add(&scrape->page, &metric->family, *row_get(row, metric->field));
	if (!row_get(row, metric->field)->type)
		diag_report(&scrape->session->diag, DIAG_INCOMPLETE, "%s: cannot read %s",
			    row_get_text(row, "link"), metric->field);
}

static void add_each_kind(struct scrape *scrape, const struct metric *metric, struct row *row)
{
	for (size_t i = 0; i < RESOURCE_KINDS; i++) {
		if (i)
			metric_add_labels(&scrape->page, metric, row);
		exposition_add_label(&scrape->page, "kind",
				     value_from_text(resource_kinds[i].name));
		exposition_add(&scrape->page, &metric->family,
			       *row_get(row, resource_kinds[i].name));
	}
}

static bool is_name_reserved(const char *name)
{
	for (const struct collector *collector = collectors; collector->name; collector++)
		for (const struct metric *metric = collector->metrics;
		     metric && metric->family.name; metric++)
			if (!strcmp(metric->family.name, name))
				return true;
	return false;
}

static const char *format_family_name(struct buf *name, const char *prefix, const char *counter,
				      const char *suffix)
{
	name->length = 0;
	buf_add_string(name, prefix);
	exposition_add_name(name, counter);
	buf_add_string(name, suffix);
	return buf_get_string(name);
}

/* Drivers choose these names, so one can be that of another metric or of another counter. */
static void add_by_own_name(struct scrape *scrape, const struct metric *metric, struct row *row)
{
	const char *suffix = strstr(metric->family.name, "COUNTER") + strlen("COUNTER");
	const char *counter = row_get_text(row, "counter");
	CLEANUP(buf_free) struct buf name = {}, help = {};
	struct family family = metric->family;
	struct exposition *page = &scrape->page;

	family.name = format_family_name(&name, "rdma_", counter, suffix);
	if (is_name_reserved(family.name))
		family.name = format_family_name(&name, "rdma_hw_", counter, suffix);
	buf_printf(&help, "%s %s%s.", metric->family.help, counter,
		   find_standard_counter_kind(driver_find(nullptr), counter)->words ?
			   ", in 4-byte words" :
			   "");
	family.help = buf_get_string(&help);
	if (exposition_has(page, &family))
		exposition_add_label(page, "counter", value_from_text(counter));
	exposition_add(page, &family, *row_get(row, metric->field));
	page->failed |= name.failed || help.failed;
}

/* clang-format off */
static const struct metric port_metrics[] = {
	{ { "rdma_port_info", "What the port is; always 1." },
	  LABELS("link-layer", "netdev", "guid", "driver", "fw", "pci") },
	{ { "rdma_port_state", "Logical state: 1 down, 2 init, 3 armed, 4 active." }, "state" },
	{ { "rdma_port_physical_state",
	    "State of the link: 1 sleep, 2 polling, 3 disabled, 4 training, 5 up, 6 recovering." },
	  "physical_state" },
	{ { "rdma_port_rate_bytes_per_second", "Nominal speed of the link." }, "line-rate",
	  .add = add_bits_as_bytes },
	{ { "rdma_port_pcie_speed", "Speed of the adapter's PCIe link, in GT/s." },
	  "pcie-speed" },
	{ { "rdma_port_pcie_width", "Lanes of the adapter's PCIe link." },
	  "pcie-width" },
	{ { "rdma_port_pcie_max_speed", "Highest PCIe speed of the adapter, in GT/s." },
	  "pcie-max-speed" },
	{ { "rdma_port_pcie_max_width", "Maximum PCIe lanes of the adapter." },
	  "pcie-max-width" },
	{ { "rdma_port_pcie_downgraded",
	    "Whether a PCIe link on the way to the root runs below what both its ends can do." },
	  "pcie-downgraded" },
	{ { "rdma_port_pcie_correctable_errors_total", "PCIe errors that were corrected." },
	  "pcie-correctable-errors" },
	{ { "rdma_port_pcie_nonfatal_errors_total", "PCIe errors that spoiled one transaction." },
	  "pcie-nonfatal-errors" },
	{ { "rdma_port_pcie_fatal_errors_total", "PCIe errors that made the link unreliable." },
	  "pcie-fatal-errors" },
	{ { "rdma_port_adapter_info", "The adapter's model, board and physical function; always 1." },
	  LABELS("model", "board", "pf") },
	{ { "rdma_port_active_mtu_bytes", "MTU of RDMA itself, on Ethernet." }, "active-mtu" },
	{ { "rdma_port_spare", "Whether the port is not active and nothing shows that it should be." },
	  "spare" },
	{ { "rdma_port_use_info", "Why the port is or is not expected to be active; always 1." },
	  LABELS("use") },
	{ { "rdma_port_role_info", "What the port is for, and why; always 1." },
	  LABELS("role", "role-reason") },
	{},
};

static const struct metric gid_metrics[] = {
	{ { "rdma_port_gids", "GID indexes in use." }, "gids-used", .add = add_required },
	{ { "rdma_port_gid_slots", "Size of the GID table." }, "gids-total" },
	{},
};

static const struct metric counter_metrics[] = {
	{ { "rdma_port_rcv_bytes_total", "Bytes received." }, "value",
	  .when = "traffic", .is = TRAFFIC_RCV_BYTES },
	{ { "rdma_port_xmit_bytes_total", "Bytes sent." }, "value",
	  .when = "traffic", .is = TRAFFIC_XMIT_BYTES },
	{ { "rdma_port_errors_total", "The error counters under one name, without flushes." }, "errors",
	  LABELS("counter") },
	{ { "rdma_port_events_total", "The counters that have a meaning, which is the same for every driver." },
	  "value", LABELS("meaning", "counter"), .add = add_if_events },
	{ { "rdma_port_saturated", "Whether a standard counter is stuck at its maximum." },
	  "saturated", LABELS("counter"), .when = "standard", .is = true },
	{ { "rdma_port_needs_reset", "A counter whose saturation hides errors or traffic; always 1." },
	  LABELS("counter"), .when = "needs-reset", .is = true },
	{ { "rdma_port_unreadable_counters", "Counters that could not be read, and are left out." },
	  "raw", .add = add_whether_absent },
	{ { "rdma_COUNTER_total", "The kernel's counter" }, "raw", .add = add_by_own_name,
	  .when = "gauge", .is = false },
	{ { "rdma_COUNTER", "The kernel's gauge", "gauge" }, "raw", .add = add_by_own_name,
	  .when = "gauge", .is = true },
	{},
};

#define BY_PRIORITY(meaning) \
	"value", LABELS("netdev", "prio"), .when = "meaning", .is = MEANS_##meaning

static const struct metric netdev_metrics[] = {
	{ { "rdma_netdev_events_total",
	    "Pauses, discards and errors of the interface, and retries of connections." },
	  "value", LABELS("netdev", "prio", "meaning", "counter"), .add = add_if_events },
	{ { "rdma_netdev_pause_sent_seconds_total", "Time for which it has paused the switch." },
	  BY_PRIORITY(PAUSE_TIME_SENT), .add = add_as_seconds },
	{ { "rdma_netdev_pause_received_seconds_total", "Time for which the switch has paused it." },
	  BY_PRIORITY(PAUSE_TIME_RECEIVED), .add = add_as_seconds },
	{ { "rdma_netdev_rcv_bytes_total", "Bytes received with a priority, RDMA or not." },
	  BY_PRIORITY(PRIORITY_RCV_BYTES) },
	{ { "rdma_netdev_xmit_bytes_total", "Bytes sent with a priority, RDMA or not." },
	  BY_PRIORITY(PRIORITY_XMIT_BYTES) },
	{},
};

static const struct metric resource_metrics[] = {
	{ { "rdma_resources", "Objects of each kind on the device." }, .add = add_each_kind },
	{},
};

static const struct metric qp_metrics[] = {
	{ { "rdma_qps", "Queue pairs by type and state." }, LABELS("type", "state") },
	{},
};

static const struct metric mr_metrics[] = {
	{ { "rdma_registered_bytes", "Length of all memory regions on the device." }, "mr-bytes" },
	{},
};

const struct collector collectors[] = {
	{ "ports", &port_object, port_metrics },
	{ "gids", &port_object, gid_metrics },
	{ "counters", &counters_object, counter_metrics },
	{ "netdev", &netdev_counters_object, netdev_metrics },
	{ "resources", &summary_object, resource_metrics },
	{ "qps", &qp_object, qp_metrics, .sums = true },
	{ "mrs", &mr_object, mr_metrics, .sums = true },
	{ "owners", .collect = collect_owners },
	{},
};
/* clang-format on */
