/* SPDX-License-Identifier: MIT */
/* What the fuzz targets share. Each target defines the first two functions. */
#ifndef FUZZ_HARNESS_H
#define FUZZ_HARNESS_H

#include "cli/cli.h"

/* Runs one input, confined. It is also standard input, and the file of the name INPUT_FILE. */
void fuzz(const uint8_t *bytes, size_t length);

/* Calls add_seed() for each input that fuzzing should start from. */
void make_seeds(void);

#define INPUT_FILE "input"

/* Runs make_seeds() into a directory. */
void write_seeds(const char *directory);
void add_seed(const void *bytes, size_t length);
void add_text_seed(const char *format, ...) PRINTF(1, 2);

/* A command line for each command, option and field, with @separator between its words. */
void add_command_seeds(char separator);

/* The captures that were named with --capture=FILE. They are loaded once. */
struct sample {
	const char *path;
	struct session session;
};

extern struct sample samples[];
extern size_t sample_count;

#define WORDS_MAX 200

/* Runs a command line that starts with --from and this sample. */
void run_on_sample(struct sample *sample, const char *const *words, size_t count);

/* Prints every field of @object, and aborts if the output breaks the promises of its format. */
void print_everything(struct session *session, const struct object *object,
		      const struct format *format);

/* Consumes what was printed since the last call, and aborts if it breaks the format's promises. */
void check_output(const struct format *format);

/* While this is set the program can open no socket and no file, other than INPUT_FILE. */
extern bool confined;

/* Empties a file in memory, and gives it these bytes to be read from its start. */
void refill(int fd, const void *bytes, size_t length);

/* Defines what the linker calls instead of a function that fuzz.mk names in FUZZ_WRAPPED. */
#define WRAP(type, name, ...)            \
	type __real_##name(__VA_ARGS__); \
	type __wrap_##name(__VA_ARGS__); \
	type __wrap_##name(__VA_ARGS__)

#define REQUIRE(condition) ((condition) ? (void)0 : broken(#condition, __FILE__, __LINE__))
_Noreturn void broken(const char *condition, const char *file, int line);

#endif
