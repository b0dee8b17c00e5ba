// SPDX-License-Identifier: MIT
#include "capture/plain_record.h"

#include "capture/capture.h"

/* Advances *@text past @prefix, if it starts with that. */
static inline bool skip_prefix(char **text, const char *end, const char *prefix)
{
	size_t length = strlen(prefix);

	if ((size_t)(end - *text) < length || memcmp(*text, prefix, length) != 0)
		return false;
	*text += length;
	return true;
}

/* The byte that a backslash and @letter stand for, or 0 for an escape that is not plain. */
static char get_escaped_byte(char letter)
{
	switch (letter) {
	case 'n':
		return '\n';
	case 't':
		return '\t';
	case '"':
	case '\\':
	case '/':
		return letter;
	default:
		return 0;
	}
}

/* The closing quote of the string at @text, or nullptr. A NUL ends the search. */
static char *find_closing_quote(char *text, bool allows_escapes)
{
	char *quote = strchr(text, '"');

	for (; quote && (text = memchr(text, '\\', (size_t)(quote - text))); text += 2) {
		if (!allows_escapes || !get_escaped_byte(text[1]))
			return nullptr;
		if (text + 1 == quote)
			quote = strchr(quote + 1, '"');
	}
	return quote;
}

/* Returns the text after the member, or nullptr. */
static char *scan_payload(char *text, const char *end, struct payload *payload)
{
	char *stop;

	if (skip_prefix(&text, end, "\"error\":")) {
		*payload = (struct payload){ text, strspn(text, "0123456789"), PAYLOAD_ERROR };
		return payload->length && *text != '0' ? text + payload->length : nullptr;
	}
	if (skip_prefix(&text, end, "\"text\":\""))
		payload->kind = PAYLOAD_TEXT;
	else if (skip_prefix(&text, end, "\"data\":\""))
		payload->kind = PAYLOAD_DATA;
	else
		return nullptr;
	stop = find_closing_quote(text, payload->kind == PAYLOAD_TEXT);
	if (!stop)
		return nullptr;
	payload->bytes = text;
	payload->length = (uint32_t)(stop - text);
	return stop + 1;
}

bool plain_record_scan(const struct lines *lines, struct plain_record *record)
{
	char *text = lines->text, *end = text + lines->length;

	*record = (struct plain_record){};
	if (!skip_prefix(&text, end, "{"))
		return false;
	if (skip_prefix(&text, end, "\"fact\":\"")) {
		record->key = text;
		text = find_closing_quote(text, false);
		if (!text)
			return false;
		record->key_length = (size_t)(text++ - record->key);
		if (memchr(record->key, '%', record->key_length))
			return false;
	}
	if (!record->key || skip_prefix(&text, end, ","))
		text = scan_payload(text, end, &record->payload);
	return text && text + 1 == end && *text == '}';
}

int payload_decode(const struct payload *payload, struct buf *out)
{
	const char *text = payload->bytes, *end = text + payload->length, *escape;

	if (payload->kind == PAYLOAD_DATA)
		return base64_decode(out, text, payload->length);
	if (!buf_reserve(out, payload->length))
		return -ENOMEM;
	for (; (escape = memchr(text, '\\', (size_t)(end - text))); text = escape + 2) {
		buf_add(out, text, (size_t)(escape - text));
		buf_add_char(out, get_escaped_byte(escape[1]));
	}
	buf_add(out, text, (size_t)(end - text));
	return 0;
}
