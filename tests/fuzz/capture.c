// SPDX-License-Identifier: MIT
/* The capture parser, from a file and from a pipe, and every listing of what it accepts. */
#include <fcntl.h>
#include <unistd.h>

#include "api/catalog.h"
#include "harness/harness.h"

#define HEADER                                                              \
	"{\"rdmatool-capture\":1,\"byte-order\":\"little\",\"time\":\"2026" \
	"-01-01T12:00:00.000Z\"}\n"

static void add_file_seed(const char *path)
{
	struct buf content = {};
	int fd = open(path, O_RDONLY);

	REQUIRE(!buf_read(&content, fd, SIZE_MAX));
	add_seed(content.data, content.length);
	buf_free(&content);
	close(fd);
}

void make_seeds(void)
{
	for (size_t i = 0; i < sample_count; i++)
		add_file_seed(samples[i].path);
	add_text_seed(HEADER "{\"fact\":\"devices\"}\n{\"missing\":\"a%%0Ab\"}\n{\"end\":2}\n");
	add_text_seed(HEADER "{\"fact\":\"devices\",\"error\":13,\"why\":\"no\"}\n\n{\"end\":1}");
	add_text_seed("\xef\xbb\xbf" HEADER "{\"fact\":\"devices\",\"text\":\"x\"}\r\n{\"end\":1}");
	add_seed("\xff\xfe{\0\"\0a\0\"\0:\0\x31\0}\0\n\0", 18);
}

void fuzz(const uint8_t *bytes, size_t length)
{
	struct session session;

	REQUIRE(!session_open(&session, nullptr, nullptr));
	REQUIRE(!session_replay(&session, length % 2 ? "-" : INPUT_FILE));
	if (!session_snapshot_begin(&session)) {
		session_snapshot_end(&session);
		for (size_t i = 0; catalog[i]; i++)
			if (catalog[i] != &fields_object)
				print_everything(&session, catalog[i], formats[length % 5]);
	}
	session_close(&session);
}
