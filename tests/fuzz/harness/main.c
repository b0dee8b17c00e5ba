// SPDX-License-Identifier: MIT
/* libFuzzer's entry points. It leaves options that start with two dashes to us. */
#include <json-c/json.h>
#include <sanitizer/common_interface_defs.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/utf8.h"
#include "harness.h"
#include "host/host.h"

#define SAMPLES_MAX 64

struct sample samples[SAMPLES_MAX];
size_t sample_count;

int LLVMFuzzerInitialize(int *argc, char ***argv);
int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length);

void broken(const char *condition, const char *file, int line)
{
	char summary[256];

	snprintf(summary, sizeof(summary), "%s:%d: %s is false", file, line, condition);
	__sanitizer_report_error_summary(summary);
	abort();
}

void refill(int fd, const void *bytes, size_t length)
{
	REQUIRE(!ftruncate(fd, 0) && pwrite(fd, bytes, length, 0) == (ssize_t)length);
	REQUIRE(!lseek(fd, 0, SEEK_SET));
}

static void check_json(const char *text, size_t length)
{
	struct json_tokener *tokener = json_tokener_new();

	json_tokener_set_flags(tokener, JSON_TOKENER_STRICT);
	json_object_put(json_tokener_parse_ex(tokener, text, (int)length + 1));
	REQUIRE(json_tokener_get_error(tokener) == json_tokener_success);
	json_tokener_free(tokener);
}

void check_output(const struct format *format)
{
	struct buf printed = {};
	const char *text;

	REQUIRE(!lseek(STDOUT_FILENO, 0, SEEK_SET) && !buf_read(&printed, STDOUT_FILENO, SIZE_MAX));
	refill(STDOUT_FILENO, "", 0);
	text = buf_get_string(&printed);
	/* CSV preserves control bytes, in quotes. */
	for (size_t at = 0; format != &csv_format && at < printed.length; at++) {
		at += utf8_count_printable(text + at, printed.length - at);
		REQUIRE(at == printed.length || text[at] == '\n');
	}
	if (format == &json_format && printed.length)
		check_json(text, printed.length);
	buf_free(&printed);
}

void print_everything(struct session *session, const struct object *object,
		      const struct format *format)
{
	struct output out = { .format = format, .diag = &session->diag, .fd = STDOUT_FILENO };
	struct shape shape = { .json = format->json, .flat = format->flat };
	struct receiver receiver = output_get_receiver(&out);
	struct query *query;

	REQUIRE(!query_new(&query, session->host, object));
	query_set_level(query, LEVEL_EXTRA);
	REQUIRE(!object_find_parameter(object, "decode") || !query_set(query, "decode", ""));
	REQUIRE(!query_set_shape(query, &shape));
	(void)query_run(query, &receiver);
	(void)output_end(&out);
	output_free(&out);
	query_free(query);
	REQUIRE(!session->host->snapshots);
	check_output(format);
}

void run_on_sample(struct sample *sample, const char *const *words, size_t count)
{
	const char *line[2 + WORDS_MAX] = { "--from", sample->path };

	memcpy(line + 2, words, count * sizeof(*words));
	REQUIRE(invocation_run(&sample->session, nullptr, line, 2 + count) <= STATUS_FAULT);
	REQUIRE(!sample->session.host->snapshots);
}

static void add_sample(const char *path)
{
	struct sample *sample = &samples[sample_count];

	REQUIRE(sample_count++ < SAMPLES_MAX);
	sample->path = path;
	REQUIRE(!session_open(&sample->session, nullptr, nullptr));
	REQUIRE(!session_replay(&sample->session, path) &&
		!session_snapshot_begin(&sample->session));
	session_snapshot_end(&sample->session);
}

static const char *get_option_value(const char *argument, const char *option)
{
	return strncmp(argument, option, strlen(option)) ? nullptr : argument + strlen(option);
}

int LLVMFuzzerInitialize(int *argc, char ***argv)
{
	const char *seeds = nullptr, *value;

	for (char **argument = *argv; *argument; argument++) {
		if ((value = get_option_value(*argument, "--capture=")))
			add_sample(value);
		if ((value = get_option_value(*argument, "--seeds=")))
			seeds = value;
	}
	REQUIRE(sample_count);
	for (int fd = STDIN_FILENO; fd <= STDOUT_FILENO; fd++) {
		int memory = memfd_create("stream", 0);

		REQUIRE(dup2(memory, fd) == fd && !close(memory));
	}
	if (seeds)
		write_seeds(seeds);
	return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length)
{
	refill(STDIN_FILENO, bytes, length);
	refill(STDOUT_FILENO, "", 0);
	confined = true;
	fuzz(bytes, length);
	confined = false;
	return 0;
}
