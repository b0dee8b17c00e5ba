// SPDX-License-Identifier: MIT
/* 'rdmatool decode' on whatever is pasted. The script 'dumps' makes its seeds. */
#include "harness/harness.h"

void make_seeds(void)
{
	add_text_seed("$ rdma -r res show qp\nlink mlx5_0/1 12334> ...\n");
}

void fuzz(const uint8_t *bytes, size_t length)
{
	static const char *const kinds[] = { "qp", "qp", "cq", "mr", "srq" };
	const struct format *format = formats[length / 5 % 3];
	const char *words[] = { "decode", kinds[length % 5], "--format", format->name };
	struct session session;

	REQUIRE(!session_open(&session, nullptr, nullptr));
	REQUIRE(invocation_run(&session, nullptr, words, ARRAY_SIZE(words)) != STATUS_USAGE);
	check_output(format);
	session_close(&session);
}
