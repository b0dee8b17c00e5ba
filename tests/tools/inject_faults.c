// SPDX-License-Identifier: MIT
/*
 * inject_faults descriptors|memory STEP WORD...: runs the rdmatool command WORD... under each limit
 * on descriptors, or with each STEPth allocation failing in turn. A run must print what the command
 * prints when no fault is injected, or else fail. Lines that differ between two such runs, such as
 * times, are not compared. Prints each run that breaks the rule, and at the end how many runs
 * failed.
 */
#include <dlfcn.h>
#include <err.h>
#include <execinfo.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "cli/cli.h"

#define DESCRIPTORS_ENOUGH 16
#define STATUS_LIBRARY_CRASHED 100

static unsigned long *allocations; /* Shared with the runs. */
static unsigned long failing;
static bool counting;

/* A sanitizer has an allocator of its own. */
#ifndef __SANITIZE_ADDRESS__
/* NOLINTBEGIN(bugprone-reserved-identifier, cert-dcl37-c, cert-dcl51-cpp,
 * readability-inconsistent-declaration-parameter-name) */
void *__libc_malloc(size_t size);
void *__libc_calloc(size_t count, size_t size);
void *__libc_realloc(void *old, size_t size);

#define EXPORTED __attribute__((visibility("default")))

static bool should_fail(void)
{
	if (!counting || ++*allocations != failing)
		return false;
	errno = ENOMEM;
	return true;
}

EXPORTED void *malloc(size_t size)
{
	return should_fail() ? nullptr : __libc_malloc(size);
}

EXPORTED void *calloc(size_t count, size_t size)
{
	return should_fail() ? nullptr : __libc_calloc(count, size);
}

EXPORTED void *realloc(void *old, size_t size)
{
	return should_fail() ? nullptr : __libc_realloc(old, size);
}
/* NOLINTEND(bugprone-reserved-identifier, cert-dcl37-c, cert-dcl51-cpp,
 * readability-inconsistent-declaration-parameter-name) */
#endif

struct outcome {
	int status; /* As waitpid() gives it. */
	struct buf output, errors;
};

/*
 * json-c 0.16 does not check its copy of a member's name, libnl has such faults too, and glibc
 * aborts if it finds no memory while it reads nsswitch.conf.
 */
static bool is_known_to_crash(const Dl_info *code)
{
	return strstr(code->dli_fname, "/libjson-c.") || strstr(code->dli_fname, "/libnl-") ||
	       (code->dli_sname && !strcmp(code->dli_sname, "getpwuid_r"));
}

/* A crash is theirs if it is in their code, or in functions of the C library that they called. */
static void blame_crash(int number)
{
	void *frames[32];
	int count = backtrace(frames, ARRAY_SIZE(frames));
	Dl_info code;

	/* The first frame is this function's, and the second is the return from the signal. */
	for (int i = 2; i < count && dladdr(frames[i], &code); i++) {
		if (is_known_to_crash(&code))
			_exit(STATUS_LIBRARY_CRASHED);
		if (!strstr(code.dli_fname, "/libc."))
			break;
	}
	backtrace_symbols_fd(frames, count, STDERR_FILENO);
}

static void catch_crashes(void)
{
	struct sigaction action = { .sa_handler = blame_crash, .sa_flags = (int)SA_RESETHAND };
	void *frame;

	backtrace(&frame, 1); /* Its first call loads a library. */
	sigaction(SIGSEGV, &action, nullptr);
	sigaction(SIGABRT, &action, nullptr);
}

static _Noreturn void run_command(char **words, rlim_t descriptors)
{
	struct session session;
	size_t count = 0;

	while (words[count])
		count++;
	for (int fd = STDERR_FILENO + 1; fd < DESCRIPTORS_ENOUGH; fd++)
		close(fd);
	if (descriptors)
		setrlimit(RLIMIT_NOFILE, &(struct rlimit){ descriptors, descriptors });
	*allocations = 0;
	counting = true;
	if (session_open(&session, log_diagnostic, nullptr))
		_exit((int)log_error(&session.diag));
	_exit((int)invocation_run(&session, nullptr, (const char *const *)words, count));
}

static void read_back(struct buf *text, int fd)
{
	text->length = 0;
	if (lseek(fd, 0, SEEK_SET) || buf_read(text, fd, SIZE_MAX))
		err(2, "cannot read the output");
	close(fd);
}

static void run(struct outcome *outcome, char **words, rlim_t descriptors)
{
	int output = memfd_create("output", 0), errors = memfd_create("errors", 0);
	pid_t child = fork();

	if (!child) {
		dup2(output, STDOUT_FILENO);
		dup2(errors, STDERR_FILENO);
		run_command(words, descriptors);
	}
	if (child < 0 || waitpid(child, &outcome->status, 0) < 0)
		err(2, "cannot run the command");
	read_back(&outcome->output, output);
	read_back(&outcome->errors, errors);
}

static size_t line_length(const char *text)
{
	return strcspn(text, "\n") + (strchr(text, '\n') != nullptr);
}

static bool same_line(const char *a, const char *b)
{
	return line_length(a) == line_length(b) && !memcmp(a, b, line_length(a));
}

/* The first line of @text that is wrong, or NULL. */
static const char *wrong_line(const char *text, const char *first, const char *second)
{
	for (; *text && *first; text += line_length(text)) {
		bool timed = memmem(first, line_length(first), "_seconds{", strlen("_seconds{"));

		if (!timed && same_line(first, second) && !same_line(text, first))
			return text;
		first += line_length(first);
		second += line_length(second);
	}
	return *text || *first ? text : nullptr;
}

static bool library_crashed(const struct outcome *outcome)
{
	return WEXITSTATUS(outcome->status) == STATUS_LIBRARY_CRASHED;
}

static bool has_failed(const struct outcome *outcome)
{
	return library_crashed(outcome) ||
	       (WEXITSTATUS(outcome->status) == STATUS_FAILED && outcome->errors.length);
}

int main(int argc, char **argv)
{
	static struct outcome first, second, faulted;
	unsigned long last, step, failed = 0, crashed = 0, wrong = 0;
	bool memory;

	if (argc < 4 || !(step = strtoul(argv[2], nullptr, 10)))
		errx(2, "usage: inject_faults descriptors|memory STEP WORD...");
	memory = !strcmp(argv[1], "memory");
	allocations = mmap(nullptr, sizeof(*allocations), PROT_READ | PROT_WRITE,
			   MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	catch_crashes();
	run(&first, argv + 3, 0);
	run(&second, argv + 3, 0);
	if (has_failed(&first) || WIFSIGNALED(first.status) || !first.output.length)
		errx(2, "the command fails or prints nothing: %s", buf_get_string(&first.errors));
	last = memory ? *allocations : DESCRIPTORS_ENOUGH;
	for (unsigned long n = memory ? 1 : STDERR_FILENO + 1; n <= last; n += step) {
		const char *line;

		failing = memory ? n : 0;
		run(&faulted, argv + 3, memory ? 0 : n);
		failed += has_failed(&faulted);
		crashed += library_crashed(&faulted);
		line = wrong_line(buf_get_string(&faulted.output), buf_get_string(&first.output),
				  buf_get_string(&second.output));
		if (!has_failed(&faulted) && (line || faulted.status != first.status)) {
			dprintf(STDOUT_FILENO, "%s %lu: wait status %#x with '%.*s' and '%s'\n",
				argv[1], n, (unsigned int)faulted.status,
				line ? (int)strcspn(line, "\n") : 0, line ? line : "",
				buf_get_string(&faulted.errors));
			wrong++;
		}
		/* A higher limit changes nothing more. */
		if (!memory && !has_failed(&faulted) && !line)
			break;
	}
	dprintf(STDOUT_FILENO, "%lu runs failed, %lu of them by a crash in a library\n", failed,
		crashed);
	return wrong || !failed;
}
