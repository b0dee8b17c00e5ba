// SPDX-License-Identifier: MIT
/*
 * The decoders of what the kernel sends. An input is a digit each for a sample and a format, an
 * object, a newline, a key, a newline, and the bytes that stand for the fact of that key while
 * every field of the object is listed.
 */
#include <stdio.h>
#include <stdlib.h>

#include "api/catalog.h"
#include "capture/capture.h"
#include "harness/harness.h"

#define SEED_MAX 2048

static struct {
	char key[256];
	void *bytes;
	size_t length;
} forged;

/* While seeds are made: the start of each, and the kinds of fact that have one. */
static char seed_start[64];
static struct map seeded;

static int append_seed(const void *bytes, size_t length, void *seed)
{
	buf_add(seed, bytes, length < SEED_MAX ? length : SEED_MAX);
	return 1;
}

/* Facts that differ only in a number at their end, or in a process, would be the same seed. */
static bool is_new_kind(const char *scope, const char *key)
{
	struct buf kind = {};
	bool first = false;

	buf_add_string(&kind, scope);
	for (const char *at = key; *at; at++)
		if (*at < '0' || *at > '9' || (!strncmp(key, "nldev ", 6) && at < key + 8))
			buf_add_char(&kind, *at);
	map_add(&seeded, kind.data, kind.length, 0, &first);
	buf_free(&kind);
	return first;
}

/* Each capture, and each object, gets one seed of each kind. All their pairs would be too many. */
static bool is_seed_candidate(const char *key)
{
	bool new_to_capture = is_new_kind((char[]){ seed_start[0], '\0' }, key);

	return is_new_kind(seed_start + 2, key) || new_to_capture;
}

static int read_fact(struct host *host, const char *key, produce_fn *produce, const void *argument,
		     const struct sink *sink)
{
	struct buf seed = {};

	if (forged.bytes && !strcmp(key, forged.key))
		return sink->write(forged.bytes, forged.length, sink->data);
	if (*seed_start && capture_find(host->capture, key) && is_seed_candidate(key)) {
		buf_printf(&seed, "%s\n%s\n", seed_start, key);
		capture_replay(host, key, &(struct sink){ append_seed, &seed });
		add_seed(seed.data, seed.length);
		buf_free(&seed);
	}
	return capture_replay(host, key, sink);
}

/* Gives the sample's session, whose facts then come through read_fact(). */
static struct session *intercept_sample(size_t sample)
{
	static struct fact_store store;
	struct session *session = &samples[sample].session;

	store = *session->host->store;
	store.read = read_fact;
	session->host->store = &store;
	return session;
}

void make_seeds(void)
{
	for (size_t sample = 0; sample < sample_count; sample++) {
		for (size_t i = 0; catalog[i]; i++) {
			snprintf(seed_start, sizeof(seed_start), "%c%zu%s", (int)('0' + sample),
				 i % 5, catalog[i]->name);
			print_everything(intercept_sample(sample), catalog[i], &json_format);
		}
	}
	*seed_start = '\0';
	/* Without seeds the target would pass, and reach nothing. */
	REQUIRE(seeded.count);
	map_free(&seeded);
}

static bool pop_line(const uint8_t **bytes, size_t *length, char *line, size_t capacity)
{
	const uint8_t *end = memchr(*bytes, '\n', *length < capacity ? *length : capacity);

	if (!end)
		return false;
	snprintf(line, capacity, "%.*s", (int)(end - *bytes), (const char *)*bytes);
	*length -= (size_t)(end + 1 - *bytes);
	*bytes = end + 1;
	return true;
}

void fuzz(const uint8_t *bytes, size_t length)
{
	char start[sizeof(seed_start)] = "";
	const struct object *object;
	struct session *session;

	if (!pop_line(&bytes, &length, start, sizeof(start)) ||
	    !pop_line(&bytes, &length, forged.key, sizeof(forged.key)))
		return;
	session = intercept_sample((size_t)(start[0] - '0') % sample_count);
	object = catalog_find(start + 2, &session->diag);
	if (!object || !capture_find(session->host->capture, forged.key))
		return;
	/* A copy is aligned, as a receive buffer is. */
	forged.bytes = memcpy(malloc(length), bytes, length);
	forged.length = length;
	print_everything(session, object, formats[(size_t)(uint8_t)start[1] % 5]);
	free(forged.bytes);
	forged.bytes = nullptr;
}
