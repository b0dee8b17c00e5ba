// SPDX-License-Identifier: MIT
/*
 * A monitoring agent. With captures and logs as arguments it diagnoses them. Without arguments it
 * prints this host's RDMA events, and diagnoses the host whenever a port changes its state.
 *
 *	cc agent.c -o agent $(pkg-config --cflags --libs librdmatool)
 */
#include <errno.h>
#include <poll.h>
#include <stdio.h>
#include <string.h>

#include <rdmatool/rdmatool.h>

static const char *get_text(struct rdmatool_row *row, const char *field)
{
	const char *text;

	return rdmatool_text(row, field, &text) ? "-" : text;
}

static void log_diagnostic(enum rdmatool_severity severity, const char *message, void *data)
{
	(void)data;
	fprintf(stderr, "%s: %s\n",
		severity == RDMATOOL_SEVERITY_WARNING ? "warning" : "incomplete", message);
}

static int print_cause(struct rdmatool_row *row, void *data)
{
	(void)data;
	printf("%s on %s %s: %s\n", get_text(row, "code"), get_text(row, "host"),
	       get_text(row, "link"), get_text(row, "summary"));
	return 0;
}

static int diagnose(struct rdmatool *handle, const char *const *paths)
{
	static const char *const outcomes[] = { "inconclusive", "no fault", "fault" };
	enum rdmatool_outcome outcome;
	int result = rdmatool_diagnose(handle, paths, NULL, print_cause, NULL, &outcome);

	printf("outcome: %s\n", outcomes[outcome]);
	return result;
}

static void print_event(struct rdmatool_row *row, void *state_changed)
{
	printf("%s: %s\n", get_text(row, "link"), get_text(row, "message"));
	if (!strcmp(get_text(row, "event_type"), "[PORT_STATE]"))
		*(int *)state_changed = 1;
}

static int watch_events(struct rdmatool *handle)
{
	struct pollfd events = { -1, POLLIN, 0 };
	int result = rdmatool_open_events(handle, NULL, &events.fd);

	if (result >= 0)
		puts("waiting for events");
	while (result >= 0 && !fflush(stdout) && (poll(&events, 1, -1) >= 0 || errno == EINTR)) {
		int state_changed = 0;

		result = rdmatool_read_events(handle, print_event, &state_changed);
		if (result >= 0 && state_changed)
			result = diagnose(handle, NULL);
	}
	return result;
}

int main(int argc, char **argv)
{
	struct rdmatool *handle;
	int result = rdmatool_open(&handle, NULL);

	if (!result) {
		rdmatool_set_diagnostic_handler(handle, log_diagnostic, NULL);
		result = rdmatool_set_timeout(handle, 30000);
	}
	if (!result)
		result = argc > 1 ? diagnose(handle, (const char *const *)argv + 1) :
				    watch_events(handle);
	if (result < 0)
		fprintf(stderr, "%s\n", rdmatool_error(handle));
	rdmatool_close(handle);
	return result < 0;
}
