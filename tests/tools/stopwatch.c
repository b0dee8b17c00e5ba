/*
 * stopwatch RUNS COMMAND...: prints the median seconds and the peak resident KiB of a command whose
 * output is discarded. Fails if the command does, except with an exit status whose digit is in
 * $STOPWATCH_STATUSES.
 */
#include <err.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define RUNS_MAX 1000

static double read_clock(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return time.tv_sec + time.tv_nsec / 1e9;
}

static bool is_accepted(int status)
{
	const char *accepted = getenv("STOPWATCH_STATUSES") ?: "";

	return !status || (WIFEXITED(status) && WEXITSTATUS(status) < 10 &&
			   strchr(accepted, '0' + WEXITSTATUS(status)));
}

static double time_command(char **command)
{
	double start = read_clock();
	pid_t pid = fork();
	int status;

	if (!pid) {
		dup2(open("/dev/null", O_WRONLY | O_CLOEXEC), STDOUT_FILENO);
		execvp(command[0], command);
		err(127, "%s", command[0]);
	}
	if (pid < 0 || waitpid(pid, &status, 0) < 0 || !is_accepted(status))
		errx(1, "%s failed", command[0]);
	return read_clock() - start;
}

static int compare_times(const void *a, const void *b)
{
	double left = *(const double *)a, right = *(const double *)b;

	return (left > right) - (left < right);
}

int main(int argc, char **argv)
{
	int runs = argc > 2 ? atoi(argv[1]) : 0;
	double seconds[RUNS_MAX];
	struct rusage usage;

	if (runs < 1 || runs > RUNS_MAX)
		errx(2, "usage: stopwatch RUNS COMMAND...");
	for (int i = 0; i < runs; i++)
		seconds[i] = time_command(argv + 2);
	qsort(seconds, runs, sizeof(*seconds), compare_times);
	getrusage(RUSAGE_CHILDREN, &usage);
	printf("%.4f %ld\n", seconds[runs / 2], usage.ru_maxrss);
	return 0;
}
