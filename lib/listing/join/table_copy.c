// SPDX-License-Identifier: MIT
#include "listing/join/table_copy.h"

#include <stdio.h>

#include "source/nldev/restrack/dump_cache.h"

struct copy_context {
	struct table_copy *copy;
	struct host *host;
	const struct table *table;
};

static int count_row(const struct attrs *row, void *cost)
{
	++*(uint64_t *)cost;
	return 0;
}

/* The response to a get is one row, without a nest. */
static int store_message(const void *bytes, size_t length, void *data)
{
	struct copy_context *context = data;
	struct table_copy *copy = context->copy;
	uint64_t rows = 0;
	int err = table_each_row(context->host, context->table, bytes, length, count_row, &rows);

	copy->cost += rows ? rows : 1;
	buf_add(&copy->messages, bytes, length);
	return copy->messages.failed ? host_fail_no_memory(context->host) : err;
}

static void record_diagnostic(enum diag_severity kind, const struct error_cause *cause,
			      const char *message, void *data)
{
	const struct copy_context *context = data;
	struct table_copy *copy = context->copy;

	if (kind != DIAG_INCOMPLETE || copy->err)
		return;
	/* @message starts with the device, which the listing adds to an error itself. */
	copy->err = -EIO;
	copy->failure.cause = *cause;
	error_cause_format(cause, 0, copy->failure.message, sizeof(copy->failure.message));
}

static int read_device(struct copy_context *context, uint32_t index)
{
	struct table_read read = { context->table, .driver_qps = true };
	struct device_list list;
	int err = host_read_devices(context->host, &list);

	for (size_t i = 0; !err && i < list.count; i++)
		if (list.devices[i].index == index)
			read.device = &list.devices[i];
	if (err || !read.device)
		return err ?: diag_fail(context->host->diag, -ENODEV, "the device is gone");
	return table_stream(context->host, &read, &(struct sink){ store_message, context });
}

void table_copy_read(struct table_copy *copy, struct host *host, const struct table *table,
		     uint32_t device)
{
	struct copy_context context = { copy, host, table };
	struct diag_scope scope;
	int err = snapshot_begin(host);

	*copy = (struct table_copy){};
	if (!err) {
		diag_enter(&scope, host->diag, record_diagnostic, &context);
		err = read_device(&context, device);
		diag_leave(&scope);
		snapshot_end(host);
	}
	if (err) {
		copy->err = err;
		diag_save(host->diag, &copy->failure);
	}
	if (copy->err)
		buf_free(&copy->messages);
}

static int produce_copy(struct host *host, const void *argument, const struct sink *sink)
{
	const struct table_copy *copy = argument;

	if (copy->err)
		return diag_restore(host->diag, copy->err, &copy->failure);
	return copy->messages.length ?
		       sink->write(copy->messages.data, copy->messages.length, sink->data) :
		       0;
}

void table_copy_supply(const struct table_copy *copy, struct host *host, const struct table *table,
		       uint32_t device)
{
	snapshot_supply_table(host, table, device, produce_copy, copy);
}
