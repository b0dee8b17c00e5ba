// SPDX-License-Identifier: MIT
/* Base64, in which a capture stores binary facts. */
#include "capture/capture.h"

#define INVALID 0xff

static const char alphabet[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

void base64_encode(struct buf *out, const void *bytes, size_t length)
{
	const unsigned char *in = bytes;
	char *next = buf_reserve(out, (length + 2) / 3 * 4);

	if (!next)
		return;
	for (size_t at = 0; at < length; at += 3) {
		size_t remaining = length - at;
		uint32_t group = (uint32_t)in[at] << 16 | (remaining > 1 ? in[at + 1] << 8 : 0) |
				 (remaining > 2 ? in[at + 2] : 0);

		for (size_t i = 0; i < 4; i++)
			*next++ =
				(char)(i > remaining ? '=' : alphabet[group >> (18 - 6 * i) & 63]);
	}
	out->length = (size_t)(next - out->data);
}

int base64_decode(struct buf *out, const char *text, size_t length)
{
	const unsigned char *in = (const unsigned char *)text;
	char *next = buf_reserve(out, length / 4 * 3);
	unsigned char digits[256], last[4];
	unsigned int digit_bits = 0;
	size_t padding = 0;

	if (!next)
		return -ENOMEM;
	if (length % 4)
		return -EINVAL;
	memset(digits, INVALID, sizeof(digits));
	for (unsigned char i = 0; i < 64; i++)
		digits[(unsigned char)alphabet[i]] = i;
	for (size_t remaining = length; remaining; remaining -= 4, in += 4) {
		uint32_t group;

		if (remaining == 4) {
			in = memcpy(last, in, 4);
			while (padding < 2 && last[3 - padding] == '=')
				last[3 - padding++] = 'A';
		}
		digit_bits |= digits[in[0]] | digits[in[1]] | digits[in[2]] | digits[in[3]];
		group = (uint32_t)digits[in[0]] << 18 | (uint32_t)digits[in[1]] << 12 |
			(uint32_t)digits[in[2]] << 6 | digits[in[3]];
		*next++ = (char)(group >> 16);
		*next++ = (char)(group >> 8);
		*next++ = (char)group;
	}
	if (digit_bits == INVALID)
		return -EINVAL;
	out->length = (size_t)(next - out->data) - padding;
	return 0;
}
