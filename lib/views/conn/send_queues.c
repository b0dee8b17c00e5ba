// SPDX-License-Identifier: MIT
/* Reads the adapter's context of each QP whose PSNs did not advance, to find outstanding work. */
#include <stdio.h>

#include "base/cleanup.h"
#include "drivers/raw/send_progress.h"
#include "host/text_fact.h"
#include "host/timeout.h"
#include "source/fact_types.h"
#include "source/nldev/raw.h"
#include "views/conn/internal.h"

struct queue_read {
	struct conn_sampler *sampler;
	bool again;

	struct buf *text;
	uint32_t lqpn;
};

static bool has_outstanding_work(const struct conn_end *end)
{
	return !end->devx_times[0] && end->samples.queue.queued &&
	       end->samples.queue.unacknowledged;
}

static bool needs_context(const struct conn_end *end, bool again)
{
	const struct qp_samples *samples = &end->samples;

	if (again)
		return has_outstanding_work(end);
	if (end->devx_times[0])
		return false;
	return !end->gone && samples->type == QP_TYPE_RC && samples->state == QP_STATE_RTS &&
	       qp_is_stalled(samples);
}

static int decode_context(const uint8_t *bytes, size_t length, void *data)
{
	const struct queue_read *read = data;
	struct host *host = read->sampler->host;
	struct send_progress progress;
	int found = dump_get_send_progress(device_get_driver_table(host, read->sampler->live)->raw,
					   bytes, length, &progress);

	if (found > 0)
		buf_printf(read->text, "qp %u %u %u %u %d\n", read->lqpn, progress.next_psn,
			   progress.unacknowledged, progress.queued, progress.receives);
	return found < 0 ? host_fail_no_memory(host) : 0;
}

static int produce_queues(struct host *host, const void *argument, const struct sink *sink)
{
	struct queue_read read = *(const struct queue_read *)argument;
	struct raw_read raw = { &qp_table, CMD_RES_QP_GET_RAW, read.sampler->live, decode_context,
				&read };
	struct buf text = {};
	int err = 0;

	read.text = &text;
	FOR_EACH_END(end, read.sampler->device) {
		if (err || !needs_context(end, read.again))
			continue;
		read.lqpn = end->lqpn;
		err = host_read_raw_by_key(host, &raw, end->port, end->lqpn);
		/* One QP may have gone, or may fail. These errors would be the same for all. */
		if (err != -EPERM && err != -EINVAL && err != -EOPNOTSUPP && err != -ETIME &&
		    !host_is_fatal(host, err))
			err = 0;
	}
	return text_fact_send(host, sink, &text, err);
}

/* A context whose PSN is not the listed one is newer, or has an unexpected layout. */
static void parse_queue_line(struct conn_sampler *sampler, const char *line, bool again)
{
	uint32_t lqpn, next_psn, unacknowledged, queued;
	struct send_queue *queue;
	struct conn_end *end;
	int receives;

	/* NOLINTNEXTLINE(bugprone-unchecked-string-to-number-conversion): no QP matches it. */
	if (sscanf(line, "%u %u %u %u %d", &lqpn, &next_psn, &unacknowledged, &queued, &receives) !=
	    5)
		return;
	end = conn_find_end(sampler->device, lqpn);
	if (!end || !needs_context(end, again) || next_psn != end->samples.sq_psn[1])
		return;
	queue = &end->samples.queue;
	if (again) {
		queue->stalled = queued && unacknowledged == queue->unacknowledged;
		queue->no_receives &= !receives;
		queue->has_receives &= receives > 0;
		queue->read = true;
	} else {
		*queue = (struct send_queue){ .read = !queued || !unacknowledged,
					      .no_receives = !receives,
					      .has_receives = receives > 0,
					      .queued = queued,
					      .unacknowledged = unacknowledged };
	}
}

static void read_queues(struct conn_sampler *sampler, bool again, uint64_t not_before)
{
	struct queue_read read = { .sampler = sampler, .again = again };
	CLEANUP(arena_free) struct arena arena = {};
	struct fact *fact = FACT(send_queues_fact, &read, sampler->live->index);
	char *text, *word, *value;
	bool any = false;
	int err;

	FOR_EACH_END(end, sampler->device)
		any |= needs_context(end, again);
	if (!any ||
	    !decoder_has_send_progress(device_get_driver_table(sampler->host, sampler->live)->raw))
		return;
	fact->sample = (struct fact_sample){ .second = again, .not_before = not_before };
	fact->produce = produce_queues;
	err = host_read_text_fact(sampler->host, fact, &arena, &text);
	if (err == -EPERM && !MOVE(sampler->device->span.contexts_denied, true))
		diag_report(
			sampler->host->diag, DIAG_INCOMPLETE,
			"%s: cannot tell idle QPs from stuck ones by their contexts; run as root, or with CAP_NET_ADMIN",
			sampler->live->name);
	while (!err && text_fact_next(&text, &word, &value))
		if (!strcmp(word, "qp"))
			parse_queue_line(sampler, value, again);
}

bool read_send_queues(struct conn_sampler *sampler)
{
	read_queues(sampler, false, 0);
	FOR_EACH_END(end, sampler->device)
		if (has_outstanding_work(end))
			return true;
	return false;
}

void reread_send_queues(struct conn_sampler *sampler, uint64_t not_before)
{
	read_queues(sampler, true, not_before);
}
