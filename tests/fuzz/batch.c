// SPDX-License-Identifier: MIT
/* Batch files: quotes, comments, continuation lines and encodings, and one line after another. */
#include "harness/harness.h"

void make_seeds(void)
{
	add_command_seeds(' ');
	add_text_seed("# a comment\nlink # another\n\nres show \\\n qp comm 'a b' state \"RTS\"\n");
	add_text_seed("\xef\xbb\xbf-j dev\r\nres show qp lqpn 'open\r\n-b -\r\nlink \\");
	add_seed("\xff\xfel\0i\0n\0k\0\n\0", 12);
}

void fuzz(const uint8_t *bytes, size_t length)
{
	const char *words[] = { "-b", length & 4 ? "-" : INPUT_FILE, "-f" };

	run_on_sample(&samples[length % sample_count], words, length & 8 ? 2 : 3);
}
