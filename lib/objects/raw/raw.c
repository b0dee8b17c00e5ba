// SPDX-License-Identifier: MIT
/* Raw dumps of resources. A reply has no id, so each listed resource is requested by its id. */
#include <inttypes.h>
#include <stdio.h>

#include "base/cleanup.h"
#include "base/map.h"
#include "drivers/raw/layout.h"
#include "objects/objects.h"
#include "objects/raw/fields.h"
#include "objects/resource/devx.h"
#include "objects/resource/resource.h"
#include "source/nldev/raw.h"
#include "source/sysfs/driver.h"
#include "source/uverbs/devx.h"

static const struct dumped_kind {
	const struct object *object;
	enum context_kind kind;
	enum nldev_command command;
} kinds[] = {
	{ &qp_raw_object, CONTEXT_QP, CMD_RES_QP_GET_RAW },
	{ &cq_raw_object, CONTEXT_CQ, CMD_RES_CQ_GET_RAW },
	{ &mr_raw_object, CONTEXT_MR, CMD_RES_MR_GET_RAW },
	{ &srq_raw_object, CONTEXT_SRQ, CMD_RES_SRQ_GET_RAW },
};

/* A failure that is not reported until we know whether the device has any dumps at all. */
struct deferred_failure {
	uint32_t id;
	int err;
};

struct cached_dump {
	const uint8_t *bytes;
	size_t length;
};

struct fetcher {
	const struct dumped_kind *kind;
	struct listing *listing;
	struct dump *dump; /* The dump that is being fetched. */
	bool any_dump;
	int failure; /* The last failure of a whole device. Without any dump it is the result. */
	char message[DIAG_LENGTH];

	/* The state of the current device. */
	bool device_responded;
	struct buf deferred;
	bool has_table;
	int table_error;
	struct map by_number; /* struct cached_dump of QPs that cannot be fetched by id. */
};

static void reset_device_state(void *state)
{
	struct fetcher *fetcher = state;

	buf_free(&fetcher->deferred);
	map_free(&fetcher->by_number);
	fetcher->device_responded = false;
	fetcher->has_table = false;
}

static const struct cache_kind fetcher_kind = { sizeof(struct fetcher), reset_device_state };

static int copy_dump_to_row(const uint8_t *bytes, size_t length, void *data)
{
	struct fetcher *fetcher = data;

	fetcher->dump->bytes = arena_copy(&fetcher->listing->row.arena, bytes, length);
	fetcher->dump->length = length;
	return 0;
}

static int cache_dump(const uint8_t *bytes, size_t length, void *data)
{
	struct fetcher *fetcher = data;
	struct dump dump = *fetcher->dump;
	struct cached_dump *cached;
	uint32_t number;

	dump.bytes = bytes;
	dump.length = length;
	if (!dump_get_qp_number(&dump, &number))
		return 0;
	cached = map_add(&fetcher->by_number, &number, sizeof(number), sizeof(*cached), nullptr);
	if (cached && !cached->bytes)
		*cached =
			(struct cached_dump){ arena_copy(&fetcher->by_number.arena, bytes, length),
					      length };
	return cached && cached->bytes ? 0 : diag_no_memory(fetcher->listing->diag);
}

/* Whether a request for QP 0 or QP 1 gives another QP's context, or a failure that is logged. */
static bool misses_special_qps(const struct listing *listing)
{
	const struct decoder *decoder =
		device_get_driver_table(listing->host, listing->row.device)->raw;

	return listing->object == &qp_raw_object && decoder && decoder->misses_special_qps &&
	       host_skips_special_qps(listing->host);
}

/* A QP without a port is only in a dump of the whole table, and is known by the QPN in it. */
static int find_in_table(struct fetcher *fetcher, struct raw_read *read, uint32_t number)
{
	const struct listing *listing = fetcher->listing;
	/* That dump includes QP 0 and QP 1, so risk it only for a QP that the user named. */
	bool avoided = misses_special_qps(listing) && !listing_has_positive_filter(listing, "lqpn");
	const struct cached_dump *cached;

	if (!dump_may_name_qp(fetcher->dump) || avoided)
		return -EAGAIN;
	if (!fetcher->has_table) {
		read->visit = cache_dump;
		fetcher->table_error = host_read_raw_table(fetcher->listing->host, read);
		fetcher->has_table = true;
	}
	cached = map_find(&fetcher->by_number, &number, sizeof(number));
	if (cached)
		return copy_dump_to_row(cached->bytes, cached->length, fetcher);
	if (fetcher->table_error == -ENODATA && misses_special_qps(listing))
		return -EAGAIN;
	return fetcher->table_error ? fetcher->table_error : -EAGAIN;
}

static const char *format_label(struct listing *listing, uint32_t id)
{
	return arena_printf(&listing->row.arena, "%s: %s %" PRIu32, listing->row.device->name,
			    listing->object->table->noun, id);
}

static void report_resource_failure(struct listing *listing, uint32_t id, int err)
{
	const char *label = format_label(listing, id), *cause = strerror(-err);
	const char *limit = device_get_driver_table(listing->host, listing->row.device)->raw_limit;

	if (err == -EPROTO)
		cause = arena_printf(
			&listing->row.arena, "the driver failed with a status that is no errno%s%s",
			limit ? ", as it does for a dump above " : "", limit ? limit : "");
	if (!label || !cause)
		return;
	if (err == -ENOENT)
		diag_report(listing->diag, DIAG_WARNING,
			    "%s was destroyed before its dump was read", label);
	else
		diag_report(listing->diag, DIAG_INCOMPLETE, "%s: cannot read its raw dump: %s",
			    label, cause);
}

static void report_portless(struct listing *listing, const char *label, int err)
{
	diag_report(
		listing->diag, DIAG_INCOMPLETE,
		"%s: no raw dump can be tied to it: the kernel finds a QP by its port, and it has none%s%s",
		label, err == -EAGAIN ? "" : "; the dump of the whole table failed too: ",
		err == -EAGAIN ? "" : strerror(-err));
}

/*
 * The kernel returns EINVAL for a driver without dumps, and hns for one bad QP, CQ or MR. For an
 * SRQ, so does a kernel that does not know the command.
 */
static bool may_be_device_wide(const struct dump *dump, int err)
{
	return err == -EPERM || err == -ENODATA || err == -EOPNOTSUPP ||
	       (err == -EINVAL && (dump->kind == CONTEXT_SRQ || !dump_is_expected(dump)));
}

static void handle_dump_success(struct fetcher *fetcher)
{
	const struct deferred_failure *deferred =
		BUF_ITEMS(&fetcher->deferred, struct deferred_failure);

	for (size_t i = 0; i < BUF_COUNT(&fetcher->deferred, struct deferred_failure); i++)
		report_resource_failure(fetcher->listing, deferred[i].id, deferred[i].err);
	fetcher->deferred.length = 0;
	fetcher->device_responded = true;
	fetcher->any_dump = true;
}

/* The context of a DEVX QP was read together with its row. */
static bool use_devx_context(struct fetcher *fetcher, const struct devx_qp *qp, const char *label)
{
	static const uint8_t redacted[DEVX_CONTEXT_SIZE];

	if (!memcmp(qp->context, redacted, sizeof(redacted))) {
		diag_report(fetcher->listing->diag, DIAG_INCOMPLETE,
			    "%s: a redacted capture has no raw dumps", label);
		return false;
	}
	fetcher->dump->bytes = qp->context;
	fetcher->dump->length = sizeof(qp->context);
	fetcher->any_dump = true;
	return true;
}

static bool fetch_dump(struct listing *listing, struct dump *dump, const char **label)
{
	struct fetcher *fetcher = cache_get(&listing->state, &fetcher_kind);
	struct raw_read read = { .table = listing->object->table,
				 .command = fetcher->kind->command,
				 .device = listing->row.device,
				 .visit = copy_dump_to_row,
				 .data = fetcher };
	bool portless;
	uint64_t id = 0;
	int err;

	attrs_get_number(listing->row.attrs, read.table->id, &id);
	*label = format_label(listing, (uint32_t)id);
	if (!*label)
		return false;
	dump->driver = device_read_driver(listing->host, read.device);
	fetcher->dump = dump;
	if (devx_row_get_qp(listing->row.attrs))
		return use_devx_context(fetcher, devx_row_get_qp(listing->row.attrs), *label);
	if (id <= 1 && misses_special_qps(listing)) {
		diag_report(
			listing->diag,
			listing_has_positive_filter(listing, "lqpn") ? DIAG_INCOMPLETE :
								       DIAG_WARNING,
			"%s has no raw dump: the firmware knows it by a number that the driver does not use",
			*label);
		return false;
	}
	err = host_read_raw_dump(listing->host, &read, listing->row.attrs);
	portless = err == -EAGAIN && read.table->per_port && !listing->row.port;
	if (portless)
		err = find_in_table(fetcher, &read, (uint32_t)id);
	if (!err)
		handle_dump_success(fetcher);
	else if (host_is_fatal(listing->host, err))
		host_set_fatal(listing->host, err);
	else if (!fetcher->device_responded && may_be_device_wide(dump, err))
		buf_add(&fetcher->deferred, &(struct deferred_failure){ (uint32_t)id, err },
			sizeof(struct deferred_failure));
	else if (portless)
		report_portless(listing, *label, err);
	else
		report_resource_failure(listing, (uint32_t)id, err);
	listing->row.arena.failed |= fetcher->deferred.failed;
	return !err;
}

static void describe_failure(struct buf *out, const struct listing *listing,
			     const struct dump *dump, int err)
{
	const struct table *table = listing->object->table;
	const char *device = listing->row.device->name, *driver = dump->driver;
	const char *min_kernel = driver_find(driver)->raw_min_kernel;

	if (err == -EPERM && host_is_replay(listing->host))
		buf_add_string(
			out,
			"the capture was made without CAP_NET_ADMIN, which raw dumps need; make it again as root");
	else if (err == -EPERM)
		buf_add_string(out, "raw dumps need CAP_NET_ADMIN; run this as root");
	else if (err == -ENODATA)
		buf_add_string(
			out,
			"raw dumps were not captured; make the capture with 'rdmatool capture --raw FILE'");
	else if (err == -EOPNOTSUPP)
		buf_printf(out, "%s: its firmware has no raw %s dumps", device, table->noun);
	else if (min_kernel || dump_is_expected(dump))
		buf_printf(out, "%s: raw %s dumps need Linux %s or later", device, table->noun,
			   min_kernel ? min_kernel : "6.7");
	else
		buf_printf(out, "%s: the %s%sdriver has no raw %s dumps", device,
			   driver ? driver : "", driver ? " " : "", table->noun);
	if (err == -EOPNOTSUPP || err == -EINVAL)
		buf_printf(out, "; try 'rdmatool %s %s'",
			   table == &qp_table ? "res query" : "-dd res show", table->name);
}

static void report_device_failure(struct fetcher *fetcher)
{
	if (fetcher->failure)
		diag_report(fetcher->listing->diag, DIAG_INCOMPLETE, "%s", fetcher->message);
}

/* No resource of the device gave a dump, so one message covers all its failures. */
static void handle_device_failure(struct fetcher *fetcher)
{
	struct listing *listing = fetcher->listing;
	struct dump dump = { fetcher->kind->kind,
			     .driver = device_read_driver(listing->host, listing->row.device) };
	int err = BUF_ITEMS(&fetcher->deferred, struct deferred_failure)->err;
	CLEANUP(buf_free) struct buf message = {};

	/* Few drivers and kernels have SRQ dumps, so a capture without them is complete. */
	if (host_is_recording(listing->host) && err == -EINVAL && dump.kind == CONTEXT_SRQ)
		return;
	describe_failure(&message, listing, &dump, err);
	if (strcmp(buf_get_string(&message), fetcher->message) != 0)
		report_device_failure(fetcher);
	fetcher->failure = err;
	snprintf(fetcher->message, sizeof(fetcher->message), "%s", buf_get_string(&message));
}

static int list_device(struct listing *listing)
{
	struct fetcher *fetcher = cache_get(&listing->state, &fetcher_kind);
	int err = listing->object == &qp_raw_object ? list_device_qps(listing) :
						      list_device_resources(listing);

	if (!err && fetcher->deferred.length)
		handle_device_failure(fetcher);
	reset_device_state(fetcher);
	return err;
}

static int list_raw(struct listing *listing)
{
	struct fetcher *fetcher = cache_get(&listing->state, &fetcher_kind);
	const struct dumped_kind *kind = kinds;
	int err;

	if (!fetcher)
		return diag_no_memory(listing->diag);
	while (kind->object != listing->object)
		kind++;
	*fetcher = (struct fetcher){ kind, listing };
	err = dumps_start(listing, &(struct dump){ kind->kind }, fetch_dump);
	if (!err)
		err = listing_each_device(listing, list_device);
	report_hidden_devx_objects(listing);
	if (!err && fetcher->failure && !fetcher->any_dump)
		return diag_fail(listing->diag, fetcher->failure, "%s", fetcher->message);
	report_device_failure(fetcher);
	return err;
}

static const struct field fields[] = {
	DUMP_FIELDS,
	{},
};

#define RAW_OBJECT(kind, ...)                                                                      \
	.name = #kind "-raw", .fields = fields, .extends = &kind##_object, .table = &kind##_table, \
	.list = list_raw, .finish = dumps_finish,                                                  \
	PARAMETERS(DUMP_PARAMETERS __VA_OPT__(, ) __VA_ARGS__), .as_text = true,                   \
	.captured = CAPTURED_RAW

const struct object qp_raw_object = {
	RAW_OBJECT(qp, DEVX_PARAMETERS),
	.help = "Raw dumps of queue pairs",
	.shows = "link,lqpn,rqpn,type,subtype,state,pid,comm",
};

const struct object cq_raw_object = {
	RAW_OBJECT(cq),
	.help = "Raw dumps of completion queues",
	.shows = "dev,cqn,cqe,pid,comm",
};

const struct object mr_raw_object = {
	RAW_OBJECT(mr),
	.help = "Raw dumps of memory regions",
	.shows = "dev,mrn,mrlen,pid,comm",
};

const struct object srq_raw_object = {
	RAW_OBJECT(srq),
	.help = "Raw dumps of shared receive queues",
	.shows = "dev,srqn,type,pid,comm",
};
