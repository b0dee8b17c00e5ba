// SPDX-License-Identifier: MIT
/* Redaction of any fact. The input is a key, a NUL and the fact's bytes. */
#include <sys/mman.h>
#include <unistd.h>

#include "capture/capture.h"
#include "harness/harness.h"
#include "host/fact.h"
#include "redact/redact.h"

static const struct capture_header header = { "1.0.0", "6.12.0" };

static const struct fact_type any_fact = { .key = "<key>" };

void make_seeds(void)
{
	struct buf seed = {}, fact = {};

	for (size_t i = 0; i < sample_count; i++) {
		struct host *host = samples[i].session.host;

		REQUIRE(!snapshot_begin(host));
		for (size_t cursor = 0, length; map_next(&host->capture->facts, &cursor);) {
			const char *key = map_current_key(&host->capture->facts, cursor, &length);

			seed.length = 0;
			buf_add(&seed, key, length);
			(void)host_read_fact(host, FACT(any_fact, nullptr, buf_get_string(&seed)),
					     &fact);
			buf_add_char(&seed, '\0');
			buf_add(&seed, fact.data, fact.length);
			add_seed(seed.data, seed.length);
		}
		snapshot_end(host);
	}
	buf_free(&seed);
	buf_free(&fact);
}

static int produce_fact(struct host *host, const void *argument, const struct sink *sink)
{
	const struct buf *input = argument;
	size_t key = strlen(input->data) + 1;

	diag_report(host->diag, DIAG_INCOMPLETE, "%s", input->data);
	if (key > input->length)
		return diag_fail(host->diag, -EIO, "%s", input->data);
	return sink->write(input->data + key, input->length - key, sink->data);
}

/* Whatever is written must open again. */
void fuzz(const uint8_t *bytes, size_t length)
{
	static int original;
	struct pseudonym_map map = { { 1, 2 } };
	struct capture *again = nullptr;
	struct diag diag = {};
	struct host host = { .diag = &diag };
	struct buf input = {};
	int err;

	original = original ?: memfd_create("original", MFD_CLOEXEC);
	buf_add(&input, bytes, length < UINT16_MAX ? length : UINT16_MAX);
	refill(original, "", 0);
	refill(STDIN_FILENO, "", 0);
	REQUIRE(!record_start_as(&host, original, "original", &header));
	REQUIRE(!record_fact(&host, buf_get_string(&input), produce_fact, &input));
	err = redact_capture(&host, &map, STDIN_FILENO, "copy");
	REQUIRE(!err || err == -EBADMSG);
	REQUIRE(err || !capture_load(&again, INPUT_FILE, &diag));
	(void)record_finish(&host, -ECANCELED);
	caches_clear(&host.caches);
	caches_clear(&host.persistent);
	capture_free(again);
	buf_free(&input);
}
