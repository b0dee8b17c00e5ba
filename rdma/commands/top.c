// SPDX-License-Identifier: MIT
/* top: checks the command line before the terminal is acquired. */
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/clock.h"
#include "commands/listing.h"
#include "objects/objects.h"
#include "top/screen.h"

const struct option_spec top_options[] = {
	{ "interval", 0, "SECONDS", "Refresh this often; the default is 1" },
	{},
};

#ifdef HAVE_NCURSESW

/* Unless --deadline is given. The other devices' rates wait this long for one that gets stuck. */
static constexpr uint64_t TOP_IO_TIMEOUT = 2 * SECOND;

static int stop_listing(struct row *row, void *data)
{
	return ROW_STOP;
}

static int check_devices(struct invocation *invocation, const char *devices)
{
	struct query *query;
	int err = query_new(&query, invocation->session->host, &link_object);

	if (!err && devices)
		err = query_where(query, "link", devices);
	if (!err && (!isatty(STDIN_FILENO) || !isatty(STDOUT_FILENO)))
		err = diag_usage(
			invocation->diag,
			"'top' needs a terminal; without one try 'rdmatool counters --interval 1' or 'rdmatool ps --interval 1'");
	if (!err)
		err = query_each(query, stop_listing, nullptr);
	query_free(query);
	return err;
}

/* A poller may still be in libnl, which aborts once exit() has run its destructors. */
static void skip_destructors(int status, void *data)
{
	fflush(nullptr);
	_exit(status);
}

int run_top(struct invocation *invocation)
{
	const char *const *words = invocation->words;
	size_t count = invocation->word_count;
	struct top_state state = { invocation->diag, count ? words[count - 1] : nullptr, SECOND,
				   TOP_IO_TIMEOUT, invocation->session };
	struct output out;
	int err = option_parse_interval(invocation, &state.interval);

	if (count > 2 ||
	    (count == 2 && strcmp(words[0], "dev") != 0 && strcmp(words[0], "link") != 0))
		return diag_usage(invocation->diag,
				  "'top' takes only a device, not '%s'; press / in it to filter",
				  words[0]);
	if (!err)
		err = option_parse_seconds(&invocation->options, "deadline", true,
					   &state.io_timeout);
	if (!err)
		err = check_devices(invocation, state.devices);
	if (err)
		return err;
	if (on_exit(skip_destructors, nullptr))
		return diag_no_memory(invocation->diag);
	invocation_init_output(invocation, &table_format, &out);
	state_init(&state);
	err = state_start(&state);
	if (!err)
		err = screen_run(&state, out.color);
	state_close(&state);
	return err;
}

#else

int run_top(struct invocation *invocation)
{
	return diag_fail(
		invocation->diag, -ENOSYS,
		"this rdmatool was built without ncursesw, which 'top' needs; try 'rdmatool counters --interval 1'");
}

#endif
