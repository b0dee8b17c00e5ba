// SPDX-License-Identifier: MIT
/* Lists the QPs, SRQs and uverbs files of one device. */
#include "base/cleanup.h"
#include "views/query_qp/internal.h"

struct qp_process *qp_scan_process(const struct qp_scan *scan, uint32_t id)
{
	return map_find(&scan->processes, &id, sizeof(id));
}

static struct qp_process *add_process(struct qp_scan *scan, uint32_t id)
{
	struct qp_process *process =
		map_add(&scan->processes, &id, sizeof(id), sizeof(*process), nullptr);

	if (process)
		process->id = id;
	return process;
}

static uint32_t get_number_or(const struct attrs *attrs, size_t type, uint32_t fallback)
{
	uint64_t number;

	return attrs_get_number(attrs, type, &number) ? (uint32_t)number : fallback;
}

static struct qp_traits parse_traits(const struct qp_scan *scan, const struct attrs *attrs,
				     uint32_t type)
{
	uint32_t filled = qp_row_get_filled(attrs, scan->query, scan->listing->row.device);
	/* Netlink leaves out the remote QPN of XRC and driver QPs too, but these have none. */
	bool unconnected = type == QP_TYPE_UD || type == QP_TYPE_RAW_PACKET;
	struct qp_traits traits = { .state = get_number_or(attrs, NLDEV_RES_STATE, MATCH_UNKNOWN),
				    .rqpn = MATCH_UNKNOWN,
				    .port = MATCH_UNKNOWN,
				    .sq_psn = MATCH_UNKNOWN,
				    .rq_psn = MATCH_UNKNOWN };

	if (filled & QP_RQPN)
		traits.rqpn = get_number_or(attrs, NLDEV_RES_RQPN, unconnected ? 0 : MATCH_UNKNOWN);
	if (filled & QP_PORT)
		traits.port = get_number_or(attrs, NLDEV_PORT_INDEX, MATCH_UNKNOWN);
	if (filled & QP_SQ_PSN)
		traits.sq_psn = get_number_or(attrs, NLDEV_RES_SQ_PSN, MATCH_UNKNOWN);
	if (filled & QP_RQ_PSN)
		traits.rq_psn = get_number_or(attrs, NLDEV_RES_RQ_PSN, MATCH_UNKNOWN);
	return traits;
}

/* Records the second sample of a QP. With another type or PD, the number has been reused. */
static bool update_qp(struct qp_scan *scan, const struct listed_qp *qp, struct qp_traits traits)
{
	const size_t *index = map_find(&scan->by_lqpn, &qp->lqpn, sizeof(qp->lqpn));
	struct listed_qp *listed;
	struct match_row *row;

	if (!index)
		return false;
	listed = BUF_ITEMS(&scan->qps, struct listed_qp) + *index;
	row = BUF_ITEMS(&scan->rows, struct match_row) + *index;
	listed->reread = true;
	row->after = traits;
	row->stable = listed->type == qp->type && listed->pdn == qp->pdn;
	return row->stable;
}

static int add_qp(struct qp_scan *scan, struct listed_qp *qp, struct qp_traits traits)
{
	size_t *index =
		map_add(&scan->by_lqpn, &qp->lqpn, sizeof(qp->lqpn), sizeof(*index), nullptr);
	struct match_row row = { .before = traits, .resends = qp->type != QP_TYPE_UD };
	uint64_t process = qp->pid;

	row.pathless = !(query_qp_fills(scan->query, qp_type_get_conditions(qp->type)) & QP_GRH);
	row_get_number(&scan->listing->row, "process", &process);
	row.process = (uint32_t)process;
	qp->subtype = arena_string(&scan->arena,
				   attrs_get_string(scan->listing->row.attrs, NLDEV_RES_SUBTYPE));
	qp->pid = qp->pid ? qp->pid : row.process;
	if (index)
		*index = BUF_COUNT(&scan->qps, struct listed_qp);
	buf_add(&scan->qps, qp, sizeof(*qp));
	buf_add(&scan->rows, &row, sizeof(row));

	struct qp_process *owner = add_process(scan, row.process);
	if (!index || scan->qps.failed || scan->rows.failed || !owner)
		return diag_no_memory(scan->listing->diag);
	/* Most drivers number their QPs upwards. A get cannot return a QP without a port. */
	if (qp->port && qp->lqpn > owner->newest_lqpn)
		owner->newest_lqpn = qp->lqpn;
	return 0;
}

/* One read of the QP table. */
struct qp_read {
	struct qp_scan *scan;
	bool after_query; /* A row is the second sample of its QP. */
	bool by_id;	  /* Only the QP .lqpn is read. */
	uint32_t lqpn;
};

static int visit_qp(const struct attrs *attrs, void *data)
{
	const struct qp_read *request = data;
	struct qp_scan *scan = request->scan;
	struct listing *listing = scan->listing;
	const struct qp_dump_listener *listener = scan->listener;
	struct listed_qp qp = { .lqpn = get_number_or(attrs, NLDEV_RES_LQPN, 0),
				.type = get_number_or(attrs, NLDEV_RES_TYPE, QP_TYPE_DRIVER),
				.pdn = get_number_or(attrs, NLDEV_RES_PDN, MATCH_UNKNOWN),
				.port = get_number_or(attrs, NLDEV_PORT_INDEX, 0),
				.pid = get_number_or(attrs, NLDEV_RES_PID, 0) };
	/* An XRC target belongs to its domain and is listed as the kernel's, but it has handles. */
	bool kernel_owned = attrs_get(attrs, NLDEV_RES_KERN_NAME) && qp.type != QP_TYPE_XRC_TGT;
	struct qp_traits traits = parse_traits(scan, attrs, qp.type);
	int err = 0;

	if (request->by_id && qp.lqpn != request->lqpn)
		return 0;
	/* Some vendors' kernels do have a row for such a QP, but without its number or state. */
	if (scan->query->retry.unlisted && qp.type == QP_TYPE_DRIVER && !qp.lqpn)
		return 0;
	listing->row.attrs = attrs;
	listing->row.item = nullptr;
	listing->row.has_port = attrs_get(attrs, NLDEV_PORT_INDEX);
	listing->row.port = qp.port;
	qp.selected = !request->after_query && qp_is_selected(scan, kernel_owned);
	if (!kernel_owned &&
	    (!request->after_query || (!update_qp(scan, &qp, traits) && !request->by_id)))
		err = add_qp(scan, &qp, traits);
	if (!err && listener && !request->after_query)
		err = listener->visit(&listing->row, listener->data);
	listing->row.attrs = nullptr;
	row_clear(&listing->row);
	return err;
}

/* Ignores the filters, because a reply may be from any QP. */
static int read_qps(struct qp_read request)
{
	struct listing *listing = request.scan->listing;
	struct table_read read = { .table = &qp_table,
				   .device = listing->row.device,
				   .driver_qps = true,
				   .one = request.by_id,
				   .id = request.lqpn,
				   .occasion =
					   request.after_query ? "after-query" : "before-query" };
	const struct driver *driver = device_get_driver_table(listing->host, listing->row.device);
	int err;

	err = host_read_rows(listing->host, &read, visit_qp, &request);
	if (err == -ENODATA && driver->lacks_query_qp)
		return diag_fail(listing->diag, -EOPNOTSUPP, "the %s driver has no Query QP",
				 driver->name);
	if (err == -ENODATA && host_is_replay(listing->host))
		return diag_fail(
			listing->diag, err,
			"Query QP was not captured; make the capture with 'rdmatool capture --query FILE'");
	return err ? diag_wrap(listing->diag, err, "cannot list QPs: %s", listing->diag->error) : 0;
}

static int visit_srq(const struct attrs *attrs, void *data)
{
	struct qp_scan *scan = data;
	struct row *row = &scan->listing->row;
	struct qp_process *process;
	struct value qps = {};
	uint64_t id = 0;
	int err = 0;

	if (attrs_get(attrs, NLDEV_RES_KERN_NAME))
		return 0;
	row->attrs = attrs;
	row_get_number(row, "process", &id);
	get_qp_list(row, &(struct field){ .item = TYPE_RANGE }, &qps);
	for (uint32_t i = 0; !err && i < qps.length; i++)
		err = range_set_add(&scan->on_srqs, qps.items[i].range.first,
				    qps.items[i].range.last);
	row->attrs = nullptr;
	row_clear(row);
	process = add_process(scan, (uint32_t)id);
	if (err || !process)
		return diag_no_memory(scan->listing->diag);
	process->has_srq = true;
	scan->any_srq = true;
	return 0;
}

static int dump_srqs(struct qp_scan *scan)
{
	struct listing *listing = scan->listing;
	struct table_read read = { .table = &srq_table, .device = listing->row.device };
	int err;

	if (!scan->query->retry.unlisted && !query_qp_depends_on(scan->query, WHEN_SRQ))
		return 0;
	err = host_read_rows(listing->host, &read, visit_srq, scan);
	if (!err || host_is_fatal(listing->host, err))
		return err;
	/* Older kernels cannot list SRQs, so any process may have one. */
	qp_scan_process(scan, 0)->has_srq = true;
	scan->any_srq = true;
	return range_set_add(&scan->on_srqs, 0, UINT32_MAX) ? diag_no_memory(listing->diag) : 0;
}

bool qp_scan_may_have_srq(const struct qp_scan *scan, const struct uverbs_file *file)
{
	for (size_t i = 0; i < file->count; i++)
		if (qp_scan_process(scan, file->processes[i])->has_srq)
			return true;
	return qp_scan_process(scan, 0)->has_srq;
}

int qp_scan_begin(struct qp_scan *scan)
{
	struct listing *listing = scan->listing;
	int err;

	scan->query = device_get_query_qp_table(listing->host, listing->row.device);
	scan->conditions = device_get_qp_conditions(listing->row.device);
	if (!add_process(scan, 0))
		return diag_no_memory(listing->diag);
	err = read_qps((struct qp_read){ scan, .by_id = scan->by_id, .lqpn = scan->lqpn });
	return err ? err : dump_srqs(scan);
}

int qp_scan_find_files(struct qp_scan *scan)
{
	struct match_row *rows = BUF_ITEMS(&scan->rows, struct match_row);
	struct uverbs_file_list *list = &scan->files;
	struct listing *listing = scan->listing;
	uint32_t only_process = scan->by_id && scan->rows.length ? rows->process : 0;
	int err = device_read_uverbs_files(listing->host, listing->row.device, only_process,
					   &scan->arena, list);

	/* A capture may lack the files of a device on which no process had a listed QP. */
	if (err)
		return err == -ENODATA && !scan->rows.length ? 0 : err;
	for (size_t i = 0; i < list->count; i++) {
		for (size_t j = 0; j < list->files[i].count; j++) {
			struct qp_process *process = add_process(scan, list->files[i].processes[j]);

			if (!process)
				return diag_no_memory(listing->diag);
			process->files++;
		}
	}
	for (size_t i = 0; !list->incomplete && i < BUF_COUNT(&scan->rows, struct match_row); i++)
		if (!qp_scan_process(scan, rows[i].process)->files)
			rows[i].process = 0;
	return 0;
}

int qp_scan_reread(struct qp_scan *scan, size_t index)
{
	struct listed_qp *qp = BUF_ITEMS(&scan->qps, struct listed_qp) + index;

	BUF_ITEMS(&scan->rows, struct match_row)[index].stable = false;
	qp->reread = true;
	return read_qps(
		(struct qp_read){ scan, .after_query = true, .by_id = true, .lqpn = qp->lqpn });
}

int qp_scan_reread_all(struct qp_scan *scan)
{
	for (size_t i = 0; i < BUF_COUNT(&scan->rows, struct match_row); i++)
		BUF_ITEMS(&scan->rows, struct match_row)[i].stable = false;
	return read_qps((struct qp_read){ scan, .after_query = true });
}

void qp_scan_free(struct qp_scan *scan)
{
	buf_free(&scan->qps);
	buf_free(&scan->rows);
	buf_free(&scan->responses);
	buf_free(&scan->replies);
	buf_free(&scan->unlisted);
	buf_free(&scan->ties);
	range_set_free(&scan->on_srqs);
	match_index_free(&scan->index);
	map_free(&scan->processes);
	map_free(&scan->by_lqpn);
	arena_free(&scan->arena);
}
