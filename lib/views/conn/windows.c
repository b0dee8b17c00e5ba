// SPDX-License-Identifier: MIT
/* Chooses the times between the samples of a host's QPs. */
#include "views/conn/internal.h"

/* The windows of captures must overlap, although no launcher starts them all at once. */
static constexpr uint64_t CAPTURE_WINDOW_DEFAULT = 2 * SECOND;

/* The limit of a window that is chosen from the QPs' timeouts. It covers NCCL's default. */
static constexpr uint64_t WINDOW_MAX = 21 * SECOND;

/* Whether a second sample can show progress of the QP, or that its setup has stalled. */
static bool needs_second_sample(const struct conn_end *end)
{
	if (end->samples.type == QP_TYPE_UD)
		return end->owner->kind != OWNED_BY_KERNEL;
	return qp_has_connected_type(&end->samples) && end->samples.state != QP_STATE_RESET;
}

static bool can_show_stall(const struct qp_samples *qp)
{
	return qp->type == QP_TYPE_RC && qp_is_connected(qp) && !qp_has_failed(qp) &&
	       qp->span->live_psns;
}

/* A capture lacks the peers' PSNs and may be the only one, so it waits as a stuck QP would need. */
uint64_t choose_window(const struct conn_sampler *sampler)
{
	struct host *host = sampler->host;
	bool recording = host_is_recording(host);
	uint64_t default_window = recording ? CAPTURE_WINDOW_DEFAULT : CONN_WINDOW_DEFAULT;
	uint64_t min = host->sample_interval ?: default_window;
	uint64_t max = recording && !host->sample_interval ? WINDOW_MAX : min, window = 0;

	FOR_EACH_END_OF_HOST(end, sampler->entry) {
		uint64_t required = get_required_window(&end->samples);

		if (!can_show_stall(&end->samples) || required < min || required > max)
			required = min;
		if (needs_second_sample(end) && required > window)
			window = required;
	}
	return window;
}

uint64_t choose_extension(const struct conn_sampler *sampler)
{
	uint64_t extension = 0;

	FOR_EACH_END_OF_HOST(end, sampler->entry) {
		uint64_t required = get_required_window(&end->samples);
		uint64_t length = span_get_length(end->samples.span);

		if (!end->gone && conn_may_be_stuck(end) && required <= WINDOW_MAX &&
		    required > length + extension &&
		    listing_admits(sampler->listing, end->device->topology->identity.name,
				   end->port))
			extension = required - length;
	}
	return extension;
}
