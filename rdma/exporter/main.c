// SPDX-License-Identifier: MIT
/* rdmatool-exporter: the options and the exit status. */
#include <unistd.h>

#include "base/cleanup.h"
#include "base/clock.h"
#include "base/number.h"
#include "exporter/exporter.h"
#include "metrics/qp_dumps.h"
#include "model/address.h"

#define PORT_DEFAULT 9879
#define TIMEOUT_DEFAULT 10
#define TIMEOUT_MAX 3600
static constexpr uint64_t SEARCH_INTERVAL = 600 * SECOND;
#define QP_BUDGET_DEFAULT 200
#define QP_BUDGET_MAX 1000000000

static const struct option_spec exporter_options[] = {
	{ "listen", 0, "ADDRESS[:PORT]",
	  "Serve here, not on 127.0.0.1:9879; :PORT is every address" },
	{ "timeout", 0, "SECONDS", "Drop a client whose request or response lasts longer (10)" },
	NETNS_OPTIONS,
	DEADLINE_OPTION,
	{ "qp-budget", 0, "N",
	  "Dump N QPs a second of each device, on average (200); 0 is no limit" },
	METRICS_OPTIONS,
	{ "from", 0, "FILE", "Serve a capture instead of this host; - is standard input" },
	{ "version", 'V', nullptr, "Print the version" },
	{ "help", 'h', nullptr, "Print this help" },
	{},
};

static int print_help(bool only_version, struct diag *diag)
{
	CLEANUP(buf_free) struct buf text = {};
	int err;

	if (only_version) {
		buf_add_string(&text, "rdmatool-exporter " RDMATOOL_VERSION "\n");
	} else {
		buf_add_string(&text,
			       "Usage: rdmatool-exporter [OPTIONS]\n"
			       "Serves this host's RDMA metrics to Prometheus.\n\nOptions:\n");
		for (const struct option_spec *option = exporter_options; option->name; option++)
			option_format_help(&text, option);
		buf_add_string(&text, "\nSee rdmatool-exporter(8).\n");
	}
	err = buf_flush(&text, STDOUT_FILENO);
	return err ? diag_fail(diag, err, "cannot write the output: %s", strerror(-err)) : 0;
}

static int parse_address(struct address *address, const char *text, struct diag *diag)
{
	uint64_t port;

	if (text && *text == ':' && !number_parse(text + 1, UINT16_MAX, &port)) {
		listener_get_wildcard_address(address);
		address->port = (uint16_t)port;
		address->has_port = true;
		return 0;
	}
	if (!address_parse(address, text ?: "127.0.0.1") || address->has_prefix)
		return diag_usage(
			diag,
			"--listen takes an address such as 127.0.0.1:9879, [::1]:9879 or, for all of this host's, :9879; not '%s'",
			text);
	if (!address->has_port)
		address->port = PORT_DEFAULT;
	address->has_port = true;
	return 0;
}

/* A bad capture or a lack of privilege should stop us now, and not fail every scrape. */
static int check_host(struct session *session, const char *capture)
{
	int err = capture ? session_replay(session, capture) : 0;

	if (!err)
		err = session_snapshot_begin(session);
	if (!err)
		session_snapshot_end(session);
	return err;
}

static int configure_worker(struct worker *worker, const struct options *options)
{
	const char *text = option_get_value(options, "qp-budget");
	uint64_t budget = QP_BUDGET_DEFAULT, io_timeout;
	struct session *session = &worker->session;
	int err = option_get_io_timeout(options, &io_timeout);

	if (!err)
		err = option_choose_netns(options, session);
	if (!err)
		err = session_space_searches(session, SEARCH_INTERVAL);
	if (err)
		return err;
	session_set_io_timeout(session, io_timeout);
	worker->adapts_io_timeout = !option_count_uses(options, "deadline");
	if (text && number_parse(text, QP_BUDGET_MAX, &budget))
		return diag_usage(
			&session->diag,
			"--qp-budget takes a whole number of QPs a second, or 0 for no limit, not '%s'",
			text);
	err = metrics_plan(&worker->plan, session, options);
	if (err || !budget || option_get_value(options, "from"))
		return err;
	worker->plan.qp_dumps = qp_dumps_new(budget, session);
	return worker->plan.qp_dumps ? 0 : diag_no_memory(&session->diag);
}

/* The server has messages of its own, since a collection may be running when it fails. */
static int run_server(struct worker *worker, struct address *address, unsigned int timeout)
{
	struct diag diag = {};
	int err = server_run(worker, address, timeout, &diag);

	if (!worker_stop(worker))
		_exit(err ? (int)log_error(&diag) : STATUS_DONE);
	return err ? diag_fail(&worker->session.diag, err, "%s", diag.error) : 0;
}

static int run_exporter(struct worker *worker, const struct options *options)
{
	const char *seconds = option_get_value(options, "timeout"),
		   *capture = option_get_value(options, "from");
	struct diag *diag = &worker->session.diag;
	uint64_t timeout = TIMEOUT_DEFAULT;
	struct address address;
	int err;

	if (option_count_uses(options, "help") || option_count_uses(options, "version"))
		return print_help(!option_count_uses(options, "help"), diag);
	if (seconds && (number_parse(seconds, TIMEOUT_MAX, &timeout) || !timeout))
		return diag_usage(diag, "--timeout takes whole seconds from 1 to %d, not '%s'",
				  TIMEOUT_MAX, seconds);
	if (option_count_uses(options, "from") > 1)
		return diag_usage(diag, "the exporter serves one host; give --from once");
	err = parse_address(&address, option_get_value(options, "listen"), diag);
	if (!err)
		err = configure_worker(worker, options);
	if (!err)
		err = check_host(&worker->session, capture);
	return err ?: run_server(worker, &address, (unsigned int)timeout);
}

int main(int argc, char **argv)
{
	const struct option_spec *const tables[] = { exporter_options, nullptr };
	struct worker worker;
	struct arena arena = {};
	struct options options = { &worker.session.diag, &arena, "--help", .all_abbreviate = true };
	enum status status;
	const char **words = nullptr;
	size_t word_count = 0;
	int err;

	program_name = "rdmatool-exporter";
	err = worker_open(&worker);
	if (!err)
		err = options_parse(&options, tables, (const char *const *)argv + 1,
				    argc ? (size_t)argc - 1 : 0, &words, &word_count);
	if (!err && word_count)
		err = diag_usage(options.diag, "'%s' is not an option; see --help", words[0]);
	if (!err)
		err = run_exporter(&worker, &options);
	status = err ? log_error(options.diag) : STATUS_DONE;
	worker_close(&worker);
	arena_free(&arena);
	return (int)status;
}
