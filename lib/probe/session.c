// SPDX-License-Identifier: MIT
/* The sequence of a run: open the ports, meet, exchange packets, and share the counts. */
#include "probe/session.h"

#ifdef HAVE_LIBIBVERBS

#include <sched.h>
#include <stdio.h>
#include <sys/param.h>

#include "analysis/probe/classify.h"
#include "probe/engine.h"
#include "views/probe/records.h"

/* The engine spins for this long after a completion, which keeps round trips accurate. */
static constexpr uint64_t SPIN_DURATION = 2 * MILLISECOND;
static constexpr uint64_t IDLE_SLEEP_MAX = 25 * MILLISECOND;
static constexpr uint64_t CLOCK_STEP_MAX = 50 * MILLISECOND;

static int report_alive(struct probe_engine *engine)
{
	struct probe_session *session = engine->session;

	session->status->heartbeat++;
	meeting_send_heartbeat(&session->meeting);
	return probe_is_interrupted(session) ?
		       diag_fail(engine->diag, -EINTR, "a signal ended the probe") :
		       0;
}

static int advance_engine(struct probe_engine *engine)
{
	uint64_t time = clock_get_monotonic();

	engine->now += MIN(time - engine->poll_time, CLOCK_STEP_MAX);
	engine->poll_time = time;
	iwarp_handle_events(engine);
	FOR_EACH_ADAPTER(adapter, engine)
		exchange_advance(adapter);
	return report_alive(engine);
}

int engine_poll(struct probe_engine *engine)
{
	uint64_t idle_time = engine->now - engine->activity_time;

	if (idle_time < SPIN_DURATION)
		sched_yield();
	else
		clock_sleep_until(clock_get_monotonic() + MIN(idle_time / 4, IDLE_SLEEP_MAX));
	return advance_engine(engine);
}

static int wait_until(uint64_t time, void *data)
{
	struct probe_engine *engine = data;
	int err = report_alive(engine);

	while (!err && clock_get_monotonic() < time) {
		if (engine->run) {
			err = engine_poll(engine);
			continue;
		}
		clock_sleep_until(MIN(time, clock_get_monotonic() + CLOCK_STEP_MAX));
		err = report_alive(engine);
	}
	return err;
}

/* A port that cannot be opened does not keep the others, or the other hosts, from their results. */
static int open_adapters(struct probe_engine *engine)
{
	struct probe_session *session = engine->session;
	struct probe_adapter **tail = &engine->adapters;
	int err = 0;

	FOR_EACH_PROBE_PORT(port, session->local.hosts[0]) {
		struct probe_adapter *adapter = arena_alloc(&engine->arena, sizeof(*adapter));

		if (!adapter)
			return diag_no_memory(engine->diag);
		if (port->obstacle)
			continue;
		*adapter = (struct probe_adapter){ engine, nullptr, port,
						   session->settings[port->index] };
		snprintf(session->status->busy_device, sizeof(session->status->busy_device), "%s",
			 port->device_name);
		if (adapter_open(adapter)) {
			diag_report_error(engine->diag, DIAG_WARNING, "%s", engine->diag->error);
			port->obstacle = PROBE_LOCAL_ERROR;
		} else {
			*tail = adapter;
			tail = &adapter->next;
		}
		*session->status->busy_device = '\0';
		err = report_alive(engine);
		if (err)
			break;
	}
	return err;
}

static int join_run(struct probe_engine *engine)
{
	struct meeting *meeting = &engine->session->meeting;
	int err = meeting_join(meeting, &engine->session->local);

	if (err)
		return err;
	engine->run = &meeting->run;
	FOR_EACH_ADAPTER(adapter, engine) {
		adapter->port =
			probe_find_port(engine->run, meeting->self->index, adapter->port->index);
		if (!adapter->port)
			return diag_fail(engine->diag, -EINVAL,
					 "the roster lacks a port of this host");
	}
	return exchange_add_channels(engine);
}

/* A count is final once its sender has published that it is done, so no clock decides a loss. */
static int exchange_packets(struct probe_engine *engine)
{
	struct meeting *meeting = &engine->session->meeting;
	int err = meeting_synchronize(meeting, "ready", 0);

	while (!err && !exchange_is_done(engine))
		err = engine_poll(engine);
	return err ?: meeting_synchronize(meeting, "sent", 0) ?: advance_engine(engine);
}

static int share_results(struct probe_engine *engine, struct probe_outcome *outcome)
{
	const struct probe_request *request = engine->session->request;
	struct meeting *meeting = &engine->session->meeting;
	int err;

	meeting->self->records |= RECORD_REPORTED;
	/* Only the sender has the result of a retest. */
	FOR_EACH_ADAPTER(adapter, engine)
		FOR_EACH_CHANNEL(channel, adapter)
			if (channel->inbound->source->host != meeting->self)
				channel->inbound->records &= ~RECORD_RATE;
	err = meeting_publish(meeting, RESULTS_STEP, RECORDS_OF_RESULTS, false) ?:
		      meeting_collect(meeting, RESULTS_STEP, RECORDS_OF_RESULTS,
				      request->collects_all ? AWAIT_ALL : AWAIT_PEERS);
	if (err)
		return err;
	probe_mark_expected_paths(engine->run);
	probe_format_records(engine->run, RECORDS_OF_FACT, meeting->self, &outcome->fact);
	if (request->collects_all)
		probe_format_records(engine->run, RECORDS_OF_FACT, nullptr, &outcome->all_results);
	return 0;
}

static int enter_stage(struct probe_engine *engine, enum probe_stage stage)
{
	engine->activity_time = engine->now;
	engine->session->status->progress = (struct probe_progress){ stage };
	return report_alive(engine);
}

int probe_run_session(struct probe_session *session, struct probe_outcome *outcome)
{
	/* It is never freed, since a thread that resolves a neighbour may outlast this function. */
	struct probe_engine *engine = arena_alloc(&session->local.arena, sizeof(*engine));
	int err;

	if (!engine)
		return diag_no_memory(session->meeting.diag);
	*engine = (struct probe_engine){ session, .diag = session->meeting.diag };
	session->meeting.wait_until = wait_until;
	session->meeting.data = engine;
	err = engine_load_verbs(engine) ?: open_adapters(engine);
	err = err ?: enter_stage(engine, PROBE_STAGE_MEET) ?: join_run(engine);
	err = err ?: enter_stage(engine, PROBE_STAGE_EXCHANGE) ?: exchange_packets(engine);
	if (session->request->bandwidth)
		err = err						 ?:
			      enter_stage(engine, PROBE_STAGE_BANDWIDTH) ?:
									   bandwidth_measure(engine);
	err = err ?: enter_stage(engine, PROBE_STAGE_COLLECT) ?: share_results(engine, outcome);
	if (engine->refused_count)
		diag_report(
			engine->diag, DIAG_WARNING,
			"refused %zu packets that were malformed, for another port or from another run",
			engine->refused_count);
	return err;
}

#else

int probe_run_session(struct probe_session *session, struct probe_outcome *outcome)
{
	return diag_fail(
		session->meeting.diag, -EOPNOTSUPP,
		"this rdmatool was built without libibverbs, which 'probe' needs; rebuild it with libibverbs-dev");
}

#endif
