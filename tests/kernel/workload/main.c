/* Runs the jobs named on the command line in turn, prints "ready", and holds until killed. */
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "workload.h"

struct args {
	char **words; /* A word that was parsed is NULL. */
	int count;
};

static struct job *jobs;

void job_register(struct job *job)
{
	job->next = jobs;
	jobs = job;
}

const char *arg_text(struct args *args, const char *key, const char *fallback)
{
	size_t length = strlen(key);

	for (int i = 0; i < args->count; i++) {
		const char *word = args->words[i];

		if (word && !strncmp(word, key, length) && word[length] == '=') {
			args->words[i] = nullptr;
			return word + length + 1;
		}
	}
	return fallback;
}

unsigned long arg_number(struct args *args, const char *key, unsigned long fallback)
{
	const char *text = arg_text(args, key, nullptr);
	unsigned long number;
	char *end;

	if (!text)
		return fallback;
	number = strtoul(text, &end, 0);
	if (end == text || *end)
		errx(2, "%s=%s: not a number", key, text);
	return number;
}

int arg_choice(struct args *args, const char *key, const char *const *names, int count,
	       int fallback)
{
	const char *text = arg_text(args, key, nullptr);

	if (!text)
		return fallback;
	for (int i = 0; i < count; i++)
		if (names[i] && !strcasecmp(names[i], text))
			return i;
	errx(2, "%s=%s: no such value", key, text);
}

JOB(comm, "name=TEXT: rename this process")
{
	prctl(PR_SET_NAME, arg_text(args, "name", "workload"));
}

JOB(exit, "end instead of holding")
{
	(void)args;
	exit(0);
}

static _Noreturn void usage(void)
{
	fputs("usage: workload JOB [KEY=VALUE]... [JOB [KEY=VALUE]...]...\n", stderr);
	for (const struct job *job = jobs; job; job = job->next)
		fprintf(stderr, "  %-8s %s\n", job->name, job->help);
	exit(2);
}

static const struct job *find_job(const char *name)
{
	for (const struct job *job = jobs; job; job = job->next)
		if (!strcmp(job->name, name))
			return job;
	usage();
}

int main(int argc, char **argv)
{
	if (argc < 2)
		usage();
	for (int at = 1; at < argc;) {
		const struct job *job = find_job(argv[at++]);
		struct args args = { .words = argv + at };

		for (; at < argc && strchr(argv[at], '='); at++)
			args.count++;
		job->run(&args);
		for (int i = 0; i < args.count; i++)
			if (args.words[i])
				errx(2, "%s does not take %s", job->name, args.words[i]);
		fflush(stdout);
	}
	puts("ready");
	fflush(stdout);
	for (;;)
		pause();
}
