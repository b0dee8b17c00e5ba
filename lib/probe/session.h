/* SPDX-License-Identifier: MIT */
/* What the parent process passes to the child that runs a probe. */
#ifndef PROBE_SESSION_H
#define PROBE_SESSION_H

#include <signal.h>
#include <stdatomic.h>

#include "probe/meeting.h"

/* What a job would use on one port, besides its struct probe_endpoint. */
struct probe_settings {
	uint8_t gid_index, traffic_class, service_level;
	bool accepts_local; /* Its interface replies to the host's own addresses. */
};

/* In memory that both processes share. */
struct probe_status {
	atomic_uint heartbeat;
	struct probe_progress progress;
	char busy_device[64]; /* The device that is being opened, or "". */
};

struct probe_session {
	const struct probe_request *request;
	struct probe_run local; /* This host alone. Its id is the host's nonce. */
	struct probe_settings settings[PROBE_PORTS_MAX]; /* By port index. */
	struct meeting meeting;
	sigset_t signals; /* These are blocked, and a pending one ends the run. */
	struct probe_status *status;
};

/* Fills .local and .settings. */
[[nodiscard]] int probe_select_ports(struct probe_session *session, struct host *host);

/* The child's work. It leaves the verbs resources to the exit of the process. */
[[nodiscard]] int probe_run_session(struct probe_session *session, struct probe_outcome *outcome);

static inline bool probe_is_interrupted(const struct probe_session *session)
{
	sigset_t pending;

	sigpending(&pending);
	sigandset(&pending, &pending, &session->signals);
	return !sigisemptyset(&pending);
}

#endif
