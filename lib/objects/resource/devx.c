// SPDX-License-Identifier: MIT
#include "objects/resource/devx.h"

#include "base/cleanup.h"
#include "objects/resource/resource.h"
#include "source/proc/uverbs_fds.h"
#include "source/uverbs/devx.h"

bool get_devx(struct row *row, const struct field *field, struct value *value)
{
	value->number = devx_row_get_qp(row->attrs) != nullptr;
	return true;
}

static bool is_owner_field(const struct field *field)
{
	return field->get == get_comm || field->get == get_owner_kind ||
	       field->get == get_owner_name || field->get == get_process_text ||
	       field->get == get_process_number ||
	       (field->get == get_attr && field->at == NLDEV_RES_PID);
}

/* Applies the filters on the owner to a row that has nothing else. */
static bool admits_process(uint32_t process, void *data)
{
	struct listing *listing = data;
	struct row *row = &listing->row;

	row_clear(row);
	row->attrs = nullptr;
	if (process)
		row_put(row, "pid", value_from_number(process));

	bool admitted = !listing_find_failed_filter(listing, is_owner_field);
	row_clear(row);
	return admitted;
}

int listing_read_devx_rows(struct listing *listing, bool required, attrs_fn *visit)
{
	struct devx_read read = { .device = listing->row.device,
				  .force = listing_get_argument(listing, QP_FORCE),
				  .required = required,
				  .admits_process = admits_process };
	uint64_t lqpn = 0;

	read.one = listing_get_single_value(listing, row_find_field(&listing->row, "lqpn"), &lqpn);
	read.lqpn = lqpn > QP_NUMBER_MAX ? 0 : (uint32_t)lqpn;
	return host_read_devx_rows(listing->host, &read, visit, listing);
}

static uint64_t count_objects(struct listing *listing)
{
	const struct device *device = listing->row.device;
	struct host *host = listing->host;
	struct uverbs_fd_list list = {};
	uint64_t total = 0, count;

	OPTIONAL_FACTS_SCOPE(host);
	if (!device_get_query_qp_table(host, device)->devx || host_read_uverbs_fds(host, &list))
		return 0;
	/* The list is sorted by process. */
	for (uint32_t i = 0, last_process = 0; i < list.count; i++) {
		uint32_t process = list.fds[i].process;

		if (!list.fds[i].device || list.fds[i].device->index != device->index ||
		    MOVE(last_process, process) == process)
			continue;
		if (admits_process(process, listing) &&
		    host_count_devx_objects(host, device, process, &count))
			total += count;
	}
	return total;
}

static const struct cache_kind hidden_count_kind = { sizeof(uint64_t) };

int list_device_qps(struct listing *listing)
{
	uint64_t *hidden_count = cache_get(&listing->state, &hidden_count_kind);
	int err = hidden_count ? list_device_resources(listing) : diag_no_memory(listing->diag);

	if (err || !hidden_count)
		return err;
	if (listing_get_argument(listing, QP_DEVX) || listing_has_positive_filter(listing, "devx"))
		return listing_read_devx_rows(listing, true, emit_resource);
	if (listing_get_argument(listing, QP_DEVX_HINT))
		*hidden_count += count_objects(listing);
	return 0;
}

void report_hidden_devx_objects(struct listing *listing)
{
	uint64_t *hidden_count = cache_get(&listing->state, &hidden_count_kind);
	unsigned long long count = hidden_count ? MOVE(*hidden_count, 0) : 0;

	if (count)
		diag_report(listing->diag, DIAG_WARNING,
			    "%llu DEVX object%s not shown; --devx lists the QPs among them", count,
			    count == 1 ? " is" : "s are");
}

int limit_qp_queries(struct host *host)
{
	return host_limit_qp_queries(host);
}
