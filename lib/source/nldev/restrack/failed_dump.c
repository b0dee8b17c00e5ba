// SPDX-License-Identifier: MIT
/*
 * The kernel runs the driver's Query QP for each row. If that fails, it discards the datagram and
 * ends the dump, and every later dump ends at the same QP. Gets reach the others at one firmware
 * command each, and a get that misses costs none, so they come first. Only if they find fewer QPs
 * than the kernel counts is each port dumped, which skips the QPs of other ports and of none.
 */
#include "base/cleanup.h"
#include "source/nldev/restrack/proof.h"

/* How many QP numbers may be absent in a row, and how many in all, before the search stops. */
static constexpr uint32_t RUN_MISSES_MAX = 1U << 14;
static constexpr uint32_t MISSES_MAX = 1U << 18;
/* A driver that fails this often before it first succeeds can query no QP. */
static constexpr unsigned int FAILURES_MAX = 64;
static constexpr unsigned int RANGES_SHOWN = 16;

struct qp_search {
	struct proof *proof; /* Its pass has the kernel's count of QPs. */
	struct range_set requested, failed, portless;
	uint64_t misses, failures;
	int cause; /* The error that ended the dump or the get. */
	int error; /* The driver's error for the latest QP in @failed. */
};

static void search_free(struct qp_search *search)
{
	range_set_free(&search->requested);
	range_set_free(&search->failed);
	range_set_free(&search->portless);
}

/* Whether the error may come from one QP, rather than from the adapter or the socket. */
static bool is_qp_specific_error(int err)
{
	return err == -ENOSYS || err == -EOPNOTSUPP || err == -EINVAL || err == -ENOENT ||
	       err == -ENODEV || err == -EPERM || err == -EBUSY || err == -EIO || err == -EFAULT ||
	       err == -EREMOTEIO;
}

/* Counts the keys of @set that are not in @excluded, which may be NULL. */
static uint64_t count_keys(const struct range_set *set, const struct range_set *excluded)
{
	const struct range *ranges = BUF_ITEMS(&set->ranges, struct range);
	uint64_t count = 0;

	for (size_t i = 0; i < BUF_COUNT(&set->ranges, struct range); i++) {
		if (!excluded)
			count += ranges[i].last - ranges[i].first + 1ULL;
		for (uint64_t key = ranges[i].first; excluded && key <= ranges[i].last; key++)
			count += !range_set_has(excluded, (uint32_t)key);
	}
	return count;
}

static uint64_t count_unlisted(const struct qp_search *search)
{
	return count_keys(&search->failed, &search->proof->listed) +
	       count_keys(&search->portless, &search->proof->listed);
}

static uint64_t count_unfound(const struct qp_search *search)
{
	uint64_t found = count_keys(&search->proof->listed, nullptr) + count_unlisted(search);

	return found < search->proof->pass.qps ? search->proof->pass.qps - found : 0;
}

static bool driver_always_fails(const struct qp_search *search)
{
	return search->failures >= FAILURES_MAX && !search->proof->listed.ranges.length;
}

static int add_key(struct qp_search *search, struct range_set *set, uint32_t key)
{
	if (range_set_add(set, key, key) || range_set_add(&search->requested, key, key))
		search->proof->result = diag_no_memory(search->proof->host->diag);
	return search->proof->result;
}

static int handle_response(uint32_t key, int status, const struct nlmsghdr *row, void *data)
{
	struct qp_search *search = data;

	if (row && proof_forward(search->proof, row))
		return search->proof->result;
	if (row)
		return add_key(search, &search->proof->listed, key);
	if (status == -EAGAIN)
		return add_key(search, &search->portless, key);
	if (status == -ENOENT) {
		search->misses++;
		return add_key(search, &search->requested, key);
	}
	if (status != -EMSGSIZE && !is_qp_specific_error(status))
		return status;
	search->failures++;
	search->error = status;
	return add_key(search, &search->failed, key);
}

/* Gets these QP numbers with each of @ports in the key. Port 0 gives the key of an ordinary QP. */
static int get_numbers(struct qp_search *search, struct range ports, uint32_t first, uint32_t last)
{
	int err = 0;

	for (uint32_t port = ports.first; !err && port <= ports.last; port++) {
		struct range keys = { make_port_key(port, first), make_port_key(port, last) };

		err = batch_get(search->proof, keys, handle_response, search);
	}
	return err;
}

/* Drivers hand numbers out in runs, so each gap is searched from its start while it yields QPs. */
static int search_gaps(struct qp_search *search)
{
	uint64_t unfound = count_unfound(search), budget = search->misses + MISSES_MAX;
	struct range gap;
	int err = 0;

	for (uint64_t from = 0;
	     !err && from <= QP_NUMBER_MAX && range_set_find_gap(&search->requested, from, &gap);
	     from = gap.last + 1ULL) {
		uint32_t end = gap.last < QP_NUMBER_MAX ? gap.last : QP_NUMBER_MAX;

		for (uint32_t key = gap.first, run = 0; !err && key <= end && run < RUN_MISSES_MAX;
		     key += SOCKET_BATCH) {
			uint32_t length = end - key < SOCKET_BATCH ? end - key + 1 : SOCKET_BATCH;
			uint64_t misses = search->misses, hits;

			if (!unfound || misses >= budget || driver_always_fails(search))
				return 0;
			err = get_numbers(search, (struct range){ 0, 0 }, key, key + length - 1);
			hits = length - (search->misses - misses);
			unfound -= hits < unfound ? hits : unfound;
			run = hits ? 0 : run + length;
		}
	}
	return err;
}

static int handle_row(const struct attrs *row, void *data)
{
	struct qp_search *search = data;
	struct range_set *listed = &search->proof->listed;
	struct range keys;

	if (!table_get_keys(&qp_table, row, &keys) || range_set_has(listed, keys.first))
		return 0;
	return add_key(search, listed, keys.last);
}

static int handle_datagram(const void *bytes, size_t length, void *data)
{
	struct proof *proof = ((struct qp_search *)data)->proof;
	int err = proof_forward(proof, bytes);

	return err ? err : table_each_row(proof->host, &qp_table, bytes, length, handle_row, data);
}

/*
 * The datagrams are as small as iproute2's, so that a failure discards no more rows than there.
 * Port 0 means the whole device.
 */
static int dump_port(struct qp_search *search, uint32_t port)
{
	struct host *host = search->proof->host;
	union request request;
	struct nlmsghdr *message = table_build_request(&request, search->proof->read, NLM_F_DUMP);
	struct netlink_socket *sock;
	int err = nldev_open(host, &sock);

	if (err)
		return err;
	if (port)
		mnl_attr_put_u32(message, NLDEV_PORT_INDEX, port);
	sock->window = MNL_SOCKET_BUFFER_SIZE;
	err = netlink_query(host, sock, message, &(struct sink){ handle_datagram, search });
	netlink_release(host, sock, false);
	return !search->proof->result && (is_qp_specific_error(err) || err == -ENOBUFS) ? 0 : err;
}

/*
 * This fails if the device is gone, which the gets cannot distinguish from a failure of the driver.
 */
static int count_qps(struct proof *proof)
{
	union request request;

	return nldev_exchange(proof->host,
			      summary_build_request(&request, proof->read->device, true),
			      &(struct sink){ proof_parse_summary, proof });
}

static int search_all(struct qp_search *search)
{
	const struct device *device = search->proof->read->device;
	const struct buf *listed = &search->proof->listed.ranges;
	int err;

	buf_add(&search->requested.ranges, listed->data, listed->length);
	if (search->requested.ranges.failed)
		return diag_no_memory(search->proof->host->diag);
	err = count_qps(search->proof)								  ?:
		      get_numbers(search, (struct range){ 1, get_last_keyed_port(device) }, 0, 1) ?:
		      search_gaps(search);
	if (!err && count_unfound(search) && !driver_always_fails(search)) {
		for (uint32_t port = 1; !err && port <= device->last_port; port++)
			err = dump_port(search, port);
		if (!err)
			err = search_gaps(search);
	}
	/*
	 * Only a dump of the whole device shows a QP without a port, if it comes before the one
	 * that fails. An RSS QP has no port, and comes first where it is tracked as number 0.
	 */
	if (!err && search->portless.ranges.length && count_unlisted(search) > 1 &&
	    !range_set_has(&search->portless, 0))
		err = dump_port(search, 0);
	return err;
}

/* Writes "QP 7 is" or "QPs 7,20-22 are". False if all of @keys were listed after all. */
static bool format_qps(const struct qp_search *search, const struct range_set *keys,
		       struct buf *out)
{
	const struct range *ranges = BUF_ITEMS(&keys->ranges, struct range);
	const struct range_set *listed = &search->proof->listed;
	uint64_t count = count_keys(keys, listed);
	unsigned int shown = 0;
	struct range run;

	out->length = 0;
	buf_add_string(out, count == 1 ? "QP " : "QPs ");
	for (size_t i = 0; i < BUF_COUNT(&keys->ranges, struct range); i++) {
		for (uint64_t from = ranges[i].first;
		     from <= ranges[i].last && range_set_find_gap(listed, (uint32_t)from, &run) &&
		     run.first <= ranges[i].last && ++shown <= RANGES_SHOWN;
		     from = run.last + 1ULL) {
			if (run.last > ranges[i].last)
				run.last = ranges[i].last;
			buf_printf(out, "%s%u", shown > 1 ? "," : "", run.first & QP_NUMBER_MAX);
			if (run.last > run.first)
				buf_printf(out, "-%u", run.last & QP_NUMBER_MAX);
		}
	}
	buf_printf(out, "%s %s", shown > RANGES_SHOWN ? " and more" : "",
		   count == 1 ? "is" : "are");
	return count;
}

static void report_missing(const struct qp_search *search)
{
	const struct proof *proof = search->proof;
	const char *device = proof->read->device->name;
	unsigned long long unfound = proof->read->one ? 0 : count_unfound(search);
	struct diag *diag = proof->host->diag;
	CLEANUP(buf_free) struct buf qps = {};

	if (format_qps(search, &search->failed, &qps))
		diag_report_missing(diag, ERROR_QPS_MISSING, device,
				    "%s missing: the driver's Query QP fails: %s",
				    buf_get_string(&qps), strerror(-search->error));
	if (format_qps(search, &search->portless, &qps))
		diag_report_missing(
			diag, ERROR_QPS_MISSING, device,
			"%s missing: only a dump shows a QP without a port, and it ends at one that the driver cannot query, such as an RSS QP: %s",
			buf_get_string(&qps), strerror(-search->cause));
	if (unfound)
		diag_report_missing(
			diag, ERROR_QPS_MISSING, device,
			"%llu of its %llu QPs could not be found: the dump ends at one that the driver cannot query: %s",
			unfound, (unsigned long long)search->proof->pass.qps,
			strerror(-search->cause));
}

int proof_recover(struct proof *proof, int err)
{
	CLEANUP(search_free) struct qp_search search = { .proof = proof, .cause = err };
	uint32_t id = proof->read->id;
	struct range ports = { 0,
			       id <= QP_NUMBER_MAX ? get_last_keyed_port(proof->read->device) : 0 };
	bool one = proof->read->one;
	uint64_t count;

	if (proof->result || proof->read->table != &qp_table || !is_qp_specific_error(err))
		return err;
	proof_trace(proof, "the driver cannot query a QP (%s); searching with gets",
		    strerror(-err));
	err = one ? get_numbers(&search, ports, id, id) : search_all(&search);
	count = proof->pass.qps;
	if (!err)
		err = count_qps(proof);
	/* QPs that were created or destroyed meanwhile are not missing. */
	if (count < proof->pass.qps)
		proof->pass.qps = count;
	if (!err && !one && proof->pass.qps && !proof->listed.ranges.length)
		err = diag_fail_as(proof->host->diag, search.cause, ERROR_QUERY_QP_FAILED,
				   "the driver can query none of them: %s",
				   strerror(-search.cause));
	/* If nothing is missing, the failure was transient, and the next pass follows. */
	if (!err && (one || count_unlisted(&search) || count_unfound(&search))) {
		report_missing(&search);
		err = proof_add(proof, 0, UINT32_MAX,
				"the search is over, and diagnostics name what is missing");
	}
	return err;
}
