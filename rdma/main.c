// SPDX-License-Identifier: MIT
/* rdmatool: sets up the process and runs one command line. */
#include <fcntl.h>
#include <signal.h>
#include <unistd.h>

#include "cli/cli.h"

/* A socket or a capture must not get the number of a closed stream, or output would go into it. */
static void reopen_closed_streams(void)
{
	for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
		if (fcntl(fd, F_GETFD) < 0 && open("/dev/null", fd ? O_RDONLY : O_WRONLY) < 0)
			_exit(STATUS_FAILED);
}

int main(int argc, char **argv)
{
	struct session session;
	enum status status;

	reopen_closed_streams();
	/* A closed pipe ends the program quietly, and a file size limit gives an error. */
	signal(SIGPIPE, SIG_DFL);
	signal(SIGXFSZ, SIG_IGN);
	if (session_open_traced(&session, log_diagnostic, nullptr))
		return (int)log_error(&session.diag);
	status = invocation_run(&session, nullptr, (const char *const *)argv + 1,
				argc ? (size_t)argc - 1 : 0);
	session_close(&session);
	return (int)status;
}
