// SPDX-License-Identifier: MIT
/* What a collection does for each device apart from the collectors: its QP dump, and its status. */
#include "base/clock.h"
#include "host/timeout.h"
#include "metrics/collector.h"
#include "metrics/qp_dumps.h"
#include "objects/objects.h"

static const struct family unresponsive_family = { "rdma_device_unresponsive",
						   "Whether a read of the device has timed out." };
static const struct family age_family = {
	"rdma_qp_dump_age_seconds", "How old the dump is from which the device's QPs are counted."
};

static const struct family netns_family = { "rdma_device_netns_info",
					    "The network namespace that has the device." };

static const struct family elsewhere_family = {
	"rdma_device_elsewhere",
	"Devices of this name in other network namespaces, which have no other series."
};

static uint32_t get_ifindex(struct row *device)
{
	return (uint32_t)row_get(device, "ifindex")->number;
}

/* If the devices cannot be listed, each collector reports that. */
static void visit_devices(struct scrape *scrape, row_fn *visit)
{
	struct diag_scope scope;

	diag_enter(&scope, &scrape->session->diag, nullptr, nullptr);
	(void)scrape_each(scrape, &dev_object, nullptr, visit, scrape);
	diag_discard(&scope);
}

static int renew_dump(struct row *device, void *data)
{
	struct scrape *scrape = data;
	struct diag *diag = &scrape->session->diag;

	if (qp_dumps_renew(scrape->plan->qp_dumps, get_ifindex(device), diag))
		diag_report_cause(&scrape->scope.outer, DIAG_WARNING, &diag->cause, "%s",
				  diag->error);
	return 0;
}

void scrape_renew_qp_dumps(struct scrape *scrape)
{
	visit_devices(scrape, renew_dump);
}

static struct qp_dump_status get_dump_status(const struct scrape *scrape, struct row *row)
{
	if (!scrape->has_qp_dumps || !row_get(row, "ifindex")->type)
		return (struct qp_dump_status){};
	return qp_dumps_get_status(scrape->plan->qp_dumps, get_ifindex(row));
}

bool scrape_has_old_qps(const struct scrape *scrape, struct row *row)
{
	return get_dump_status(scrape, row).old;
}

static int report_failed_dump(struct row *device, void *data)
{
	struct scrape *scrape = data;
	struct qp_dump_status status = get_dump_status(scrape, device);
	struct host *host = scrape->session->host;

	if (!status.err)
		return 0;
	if (host_is_timeout(host, diag_restore(host->diag, status.err, status.failure)))
		timed_out_add(host);
	diag_report_error(host->diag, DIAG_INCOMPLETE,
			  "%s: its QPs are those of an earlier dump: %s",
			  device_get_target_name(device->device), host->diag->error);
	return 0;
}

int scrape_report_qp_dump_errors(struct scrape *scrape)
{
	return scrape_each(scrape, &dev_object, nullptr, report_failed_dump, scrape);
}

static int add_status(struct row *device, void *data)
{
	struct scrape *scrape = data;
	struct qp_dump_status status = get_dump_status(scrape, device);
	const struct timed_out *stuck = nullptr;

	while ((stuck = timed_out_next(scrape->session->host, stuck)))
		if (stuck->device && !strcmp(stuck->device, device_get_target_name(device->device)))
			break;
	add_device_labels(&scrape->page, get_device_labels(device));
	exposition_add(&scrape->page, &unresponsive_family, value_from_number(stuck != nullptr));
	if (row_get_text(device, "netns")) {
		add_device_labels(&scrape->page, get_device_labels(device));
		exposition_add_label(&scrape->page, "netns", *row_get(device, "netns"));
		exposition_add(&scrape->page, &netns_family, value_from_number(1));
	}
	if (!status.complete)
		return 0;
	add_device_labels(&scrape->page, get_device_labels(device));
	exposition_add(&scrape->page, &age_family,
		       (struct value){ TYPE_REAL, .real = (double)status.age / SECOND });
	return 0;
}

static void add_devices_elsewhere(struct scrape *scrape)
{
	const char **names;
	size_t count = session_get_hidden_devices(scrape->session, &names);
	struct query *selected;
	int err = scrape_query(&selected, scrape, &dev_object, nullptr);

	for (size_t i = 0; !err && i < count; i++) {
		if (!query_admits(selected, names[i]))
			continue;
		exposition_add_label(&scrape->page, "device", value_from_text(names[i]));
		exposition_add(&scrape->page, &elsewhere_family, value_from_number(1));
	}
	query_free(selected);
}

void scrape_add_device_status(struct scrape *scrape)
{
	visit_devices(scrape, add_status);
	add_devices_elsewhere(scrape);
}
