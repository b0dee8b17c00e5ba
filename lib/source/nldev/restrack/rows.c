// SPDX-License-Identifier: MIT
/* Turns the messages about a table, fresh or captured, into rows that each appear once. */
#include <stdio.h>

#include "base/cleanup.h"
#include "base/map.h"
#include "source/nldev/restrack/dump_cache.h"
#include "source/nldev/restrack/table.h"
#include "source/sysfs/driver.h"

struct table_reader {
	struct host *host;
	const struct table_read *read;
	attrs_fn *visit;
	void *data;
	int result; /* What @visit returned, as distinct from the kernel's error. */
	unsigned long messages;
	bool is_dump;		  /* The current message is part of a dump. */
	struct buf current;	  /* The ids in the current message, as uint32_t. */
	struct range_set visited; /* The ids in earlier messages. */
	struct map management;	  /* For each SMI or GSI QP, the number of its first message. */
	bool probed, kernel_hides;
};

/* A get and a capture hold driver QPs whether or not a plain dump would. */
static bool is_hidden(struct table_reader *reader, const struct attrs *row)
{
	const struct table_read *read = reader->read;
	bool direct = host_is_direct(reader->host), selected = read->driver_qps || read->one;
	uint64_t type;

	if (read->table != &qp_table || !attrs_get_number(row, NLDEV_RES_TYPE, &type) ||
	    type != QP_TYPE_DRIVER || (direct && selected))
		return false;
	/* A capture probes even if the QP is selected, so that a replay has the result. */
	if (direct && reader->is_dump)
		reader->kernel_hides = false;
	else if (!reader->probed)
		reader->kernel_hides = kernel_hides_driver_qps(reader->host, read->device);
	reader->probed = true;
	return reader->kernel_hides && !selected;
}

/* A kernel that tracks mlx5's hardware GSI QP has two rows that differ only in their owners. */
static int is_repeated_management_qp(struct table_reader *reader, const struct attrs *row,
				     uint32_t key)
{
	const char *owner = attrs_get_string(row, NLDEV_RES_KERN_NAME);
	unsigned long *message;
	char name[80];

	snprintf(name, sizeof(name), "%u %s", key, owner ? owner : "");
	message = map_add(&reader->management, name, strlen(name), sizeof(*message), nullptr);
	if (!message)
		return diag_no_memory(reader->host->diag);
	if (!*message)
		*message = reader->messages;
	return *message != reader->messages;
}

/* A row is dropped only if an earlier message had that very row, so no order is relied on. */
static int handle_row(const struct attrs *row, void *data)
{
	struct table_reader *reader = data;
	struct range keys;
	int repeated;

	if (!table_get_keys(reader->read->table, row, &keys))
		return diag_fail(reader->host->diag, -EBADMSG,
				 "malformed netlink message: a row of the %s table has no id",
				 reader->read->table->noun);
	if (keys.first == keys.last) {
		repeated = range_set_has(&reader->visited, keys.first);
		buf_add(&reader->current, &keys.first, sizeof(keys.first));
	} else {
		repeated = is_repeated_management_qp(reader, row, keys.last);
	}
	if (repeated < 0)
		return repeated;
	if (repeated || is_hidden(reader, row))
		return 0;
	reader->result = reader->visit(row, reader->data);
	return reader->result;
}

static int handle_message(struct table_reader *reader, const struct attrs *attrs)
{
	const struct table *table = reader->read->table;
	const struct nlattr *nest = attrs_get(attrs, table->nest);
	struct diag *diag = reader->host->diag;
	int err;

	reader->messages++;
	reader->is_dump = nest;
	reader->current.length = 0;
	err = nest ? nest_each(nest, table->entry, handle_row, reader, diag) :
		     handle_row(attrs, reader);
	for (size_t i = 0; !err && i < BUF_COUNT(&reader->current, uint32_t); i++) {
		uint32_t id = BUF_ITEMS(&reader->current, uint32_t)[i];

		if (range_set_add(&reader->visited, id, id))
			return diag_no_memory(diag);
	}
	return !err && reader->current.failed ? diag_no_memory(diag) : err;
}

static int handle_messages(const void *bytes, size_t length, void *data)
{
	struct messages messages = { bytes, length };
	struct table_reader *reader = data;
	struct attrs attrs;
	int err = 0;

	while (!err && (err = messages_next_attrs(&messages, &attrs, reader->read->table->nest,
						  reader->host->diag)) > 0)
		err = handle_message(reader, &attrs);
	return err;
}

/* The kernel runs the driver's Query QP for each row, and passes its error on. */
static int explain_qp_failure(struct host *host, const struct device *device, int err)
{
	const struct driver *driver = device_get_driver_table(host, device);

	if (err == -EOPNOTSUPP && driver->lacks_query_qp)
		return diag_fail_as(
			host->diag, err, ERROR_QUERY_QP_FAILED,
			"the %s driver has no Query QP, without which the kernel lists no QP",
			driver->name);
	if (err == -driver->rss_query_errno)
		return diag_fail_as(
			host->diag, err, ERROR_QUERY_QP_FAILED,
			"the %s driver cannot query an RSS QP, and the kernel's dump ends there",
			driver->name);
	return diag_fail_as(host->diag, err, ERROR_QUERY_QP_FAILED,
			    "the driver cannot query a QP: %s", strerror(-err));
}

static int explain_failure(const struct table_reader *reader, int err)
{
	const struct table_read *read = reader->read;
	struct host *host = reader->host;

	if (read->table == &qp_table && (err == -EOPNOTSUPP || err == -ENOSYS))
		return explain_qp_failure(host, read->device, err);
	if (err != -EINVAL || !read->table->since || reader->messages)
		return err;
	/* An unknown command and a deleted device give the same error. */
	if (host_read_summary(host, read->device, true, nullptr, nullptr))
		return host_fail_errno(host, err);
	return diag_fail_as(host->diag, TABLE_ABSENT, ERROR_TABLE_UNSUPPORTED,
			    "this kernel cannot list %s%s; Linux %s can", read->table->noun,
			    read->table->statistic ? " counters" : "s", read->table->since);
}

static void reader_free(struct table_reader *reader)
{
	buf_free(&reader->current);
	range_set_free(&reader->visited);
	map_free(&reader->management);
}

int host_read_rows(struct host *host, const struct table_read *read, attrs_fn *visit, void *data)
{
	CLEANUP(reader_free)
	struct table_reader reader = { host, read, visit, data };
	struct table_read request = *read;
	int err;

	/* A capture holds the whole table once, and serves every request from it. */
	if (read->one || !host_is_direct(host))
		request.driver_qps = true;
	if (!host_is_direct(host))
		request.one = false;
	err = table_stream(host, &request, &(struct sink){ handle_messages, &reader });
	return err < 0 && !reader.result && !host->fatal ? explain_failure(&reader, err) : err;
}
