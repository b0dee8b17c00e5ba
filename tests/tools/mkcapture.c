// SPDX-License-Identifier: MIT
/*
 * mkcapture: builds a capture from a description on standard input, for what no kernel at hand can
 * show. Its header records that it was built. One statement to a line; # starts a comment.
 *
 *   base FILE [PREFIX]...      copy a capture's facts, but not those whose key starts with a PREFIX
 *   kernel RELEASE             the header's kernel, before any other statement
 *   time TIME                  the header's time, before any other statement
 *   fact KEY                   start a fact, which replaces an earlier one of that key; then:
 *   text TEXT                  its bytes
 *   hex DIGITS                 its bytes
 *   msg ATTRIBUTE...           a netlink message
 *   rows NEST N ATTRIBUTE...   a dump of N entries in a nest such as RES_QP, 32 KiB to a message
 *   missing TEXT               a diagnostic of missing data
 *   error ERRNO                its failure
 *
 * An ATTRIBUTE is NAME=VALUE, or NAME{ ATTRIBUTE... }, with a name from source/nldev/nldev.h or a
 * number. A VALUE is a number, N+ or N+STEP to count up from row to row, a string, ADDRESS:PORT, or
 * 0h and hex digits for any bytes. Text and strings accept \n, \s for a space, and \xNN.
 */
#include <arpa/inet.h>
#include <err.h>
#include <json-c/json.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/number.h"
#include "capture/capture.h"
#include "model/address.h"
#include "source/nldev/attrs.h"

#define WORDS_MAX 4096

static const struct attribute {
	const char *name;
	uint16_t type;
	enum wire wire;
} attributes[] = {
#define X(name, number, wire) { #name, number, WIRE_##wire },
	NLDEV_ATTRIBUTES(X)
#undef X
};

static union {
	struct nlmsghdr header;
	char bytes[1 << 17];
} message;

static const char *when = "2026-01-01T00:00:00.000Z", *kernel = "none";
static unsigned long records;
static bool started;

static void start_line(void)
{
	if (!started)
		printf("{\"rdmatool-capture\":%d,\"tool\":\"mkcapture\",\"kernel\":\"%s\",\"byte-order\":\"%s\",\"time\":\"%s\",\"built\":true}\n",
		       CAPTURE_FORMAT_BASE, kernel, CAPTURE_BYTE_ORDER, when);
	started = true;
}

static void put_record(const char *member, struct json_object *value)
{
	struct json_object *record = json_object_new_object();

	start_line();
	json_object_object_add(record, member, value);
	puts(json_object_to_json_string_ext(record, JSON_C_TO_STRING_NOSLASHESCAPE));
	json_object_put(record);
	records++;
}

static void put_data(const void *bytes, size_t length)
{
	struct buf text = {};

	start_line();
	base64_encode(&text, bytes, length);
	printf("{\"data\":\"%s\"}\n", buf_get_string(&text));
	buf_free(&text);
	records++;
}

static void unescape(struct buf *out, const char *text)
{
	for (; *text; text++) {
		char byte = *text;

		if (byte == '\\' && text[1] == 'x' && text[2] && text[3]) {
			byte = (char)(parse_hex_digit(text[2]) * 16 + parse_hex_digit(text[3]));
			text += 3;
		} else if (byte == '\\' && text[1]) {
			text++;
			byte = (char)(*text == 'n' ? '\n' : *text == 's' ? ' ' : *text);
		}
		buf_add_char(out, byte);
	}
}

static void unhex(struct buf *out, const char *digits)
{
	while (*(digits += strspn(digits, " "))) {
		if (parse_hex_digit(digits[0]) < 0 || parse_hex_digit(digits[1]) < 0)
			errx(1, "not hex: %s", digits);
		buf_add_char(out,
			     (char)(parse_hex_digit(digits[0]) * 16 + parse_hex_digit(digits[1])));
		digits += 2;
	}
}

static struct attribute find_attribute(const char *name, size_t length)
{
	uint64_t type;

	for (size_t i = 0; i < ARRAY_SIZE(attributes); i++)
		if (!strncmp(attributes[i].name, name, length) && !attributes[i].name[length])
			return attributes[i];
	if (number_scan(&name, &type))
		errx(1, "not an attribute: %s", name);
	return (struct attribute){ name, (uint16_t)type, WIRE_U32 };
}

static void add_socket(struct buf *out, const char *text)
{
	struct sockaddr_storage storage = {};
	struct sockaddr_in6 *six = (void *)&storage;
	struct sockaddr_in *four = (void *)&storage;
	struct address address;

	if (!address_parse(&address, text))
		errx(1, "not an address: %s", text);
	storage.ss_family = address.ipv4 ? AF_INET : AF_INET6;
	four->sin_port = htons(address.port);
	if (address.ipv4)
		memcpy(&four->sin_addr, address.bytes + 12, 4);
	else
		memcpy(&six->sin6_addr, address.bytes, 16);
	buf_add(out, &storage, sizeof(storage));
}

static void add_number(struct buf *out, enum wire wire, const char *text, uint64_t row)
{
	char *rest;
	uint64_t wide = strtoull(text, &rest, 0);
	uint32_t narrow;

	if (*rest == '+')
		wide += row * (rest[1] ? strtoull(rest + 1, &rest, 0) : (rest++, 1));
	if (*rest || !*text)
		errx(1, "not a number: %s", text);
	narrow = (uint32_t)wide;
	if (wire == WIRE_U8)
		buf_add_char(out, (char)wide);
	else
		buf_add(out, wire == WIRE_U32 ? (void *)&narrow : &wide, wire);
}

static void put_attribute(const char *word, uint64_t row)
{
	const char *text = strchr(word, '=');
	struct buf payload = {};
	struct attribute attribute;

	if (!text)
		errx(1, "no value: %s", word);
	attribute = find_attribute(word, (size_t)(text++ - word));
	if (!strncmp(text, "0h", 2)) {
		unhex(&payload, text + 2);
	} else if (attribute.wire == WIRE_STRING) {
		unescape(&payload, text);
		buf_add_char(&payload, '\0');
	} else if (attribute.wire == WIRE_BINARY) {
		add_socket(&payload, text);
	} else {
		add_number(&payload, attribute.wire, text, row);
	}
	mnl_attr_put(&message.header, attribute.type, payload.length, buf_get_string(&payload));
	buf_free(&payload);
}

static void put_attributes(char **words, uint64_t row)
{
	struct nlattr *nests[64];
	size_t depth = 0;

	for (; *words; words++) {
		size_t length = strlen(*words);

		if ((*words)[length - 1] == '{' && depth < ARRAY_SIZE(nests))
			nests[depth++] = mnl_attr_nest_start(
				&message.header, find_attribute(*words, length - 1).type);
		else if (!strcmp(*words, "}") && depth)
			mnl_attr_nest_end(&message.header, nests[--depth]);
		else
			put_attribute(*words, row);
	}
	if (depth)
		errx(1, "a nest is not closed");
}

static void start_message(void)
{
	memset(&message, 0, message.header.nlmsg_len);
	mnl_nlmsg_put_header(&message)->nlmsg_type = NLDEV_MESSAGE_TYPE(0);
}

static void put_rows(char **words)
{
	uint64_t count = words[0] && words[1] ? strtoull(words[1], nullptr, 0) : 0;

	for (uint64_t row = 0; row < count;) {
		uint16_t type = find_attribute(words[0], strlen(words[0])).type;
		struct nlattr *nest;

		start_message();
		nest = mnl_attr_nest_start(&message.header, type);
		while (row < count && message.header.nlmsg_len < 32000) {
			/* The number of an entry follows that of its nest. */
			struct nlattr *entry = mnl_attr_nest_start(&message.header, type + 1);

			put_attributes(words + 2, row++);
			mnl_attr_nest_end(&message.header, entry);
		}
		mnl_attr_nest_end(&message.header, nest);
		put_data(&message, message.header.nlmsg_len);
	}
}

static bool is_dropped(const char *key, char **prefixes)
{
	struct buf prefix = {};
	bool dropped = false;

	for (; *prefixes && !dropped; prefixes++) {
		prefix.length = 0;
		unescape(&prefix, *prefixes);
		dropped = !strncmp(key, buf_get_string(&prefix), prefix.length);
	}
	buf_free(&prefix);
	return dropped;
}

static void copy_base(char **words)
{
	FILE *file = words[0] ? fopen(words[0], "r") : nullptr;
	bool copying = false;
	char *line = nullptr;
	size_t size = 0;

	if (!file)
		err(1, "base");
	start_line();
	while (getline(&line, &size, file) > 0) {
		struct json_object *record = json_tokener_parse(line);
		const char *key = capture_get_string(record, "fact");

		if (key || json_object_object_get(record, "end"))
			copying = key && !is_dropped(key, words + 1);
		if (copying)
			records += fputs(line, stdout) >= 0;
		json_object_put(record);
	}
	free(line);
	fclose(file);
}

static char **split_words(char *text)
{
	static char *words[WORDS_MAX + 1];
	size_t count = 0;

	for (char *word = strtok(text, " \t"); word && count < WORDS_MAX;
	     word = strtok(nullptr, " \t"))
		words[count++] = word;
	words[count] = nullptr;
	return words;
}

static void run_statement(const char *verb, char *rest)
{
	struct buf bytes = {}, text = {};

	unescape(&bytes, rest);
	capture_escape(&text, buf_get_string(&bytes));
	if (!strcmp(verb, "fact") || !strcmp(verb, "missing")) {
		put_record(verb, json_object_new_string(buf_get_string(&text)));
	} else if (!strcmp(verb, "error")) {
		put_record(verb, json_object_new_int64(strtol(rest, nullptr, 0)));
	} else if (!strcmp(verb, "text")) {
		put_data(bytes.data, bytes.length);
	} else if (!strcmp(verb, "hex")) {
		bytes.length = 0;
		unhex(&bytes, rest);
		put_data(bytes.data, bytes.length);
	} else if (!strcmp(verb, "msg")) {
		start_message();
		put_attributes(split_words(rest), 0);
		put_data(&message, message.header.nlmsg_len);
	} else if (!strcmp(verb, "rows")) {
		put_rows(split_words(rest));
	} else if (!strcmp(verb, "base")) {
		copy_base(split_words(rest));
	} else if (!strcmp(verb, "time") || !strcmp(verb, "kernel")) {
		*(*verb == 't' ? &when : &kernel) = rest;
		start_line();
	} else {
		errx(1, "not a statement: %s", verb);
	}
	buf_free(&bytes);
	buf_free(&text);
}

int main(void)
{
	char *line = nullptr;
	size_t size = 0;

	while (getline(&line, &size, stdin) > 0) {
		char *verb = line + strspn(line, " \t"), *rest = verb + strcspn(verb, " \n");

		if (*verb == '#' || *verb == '\n' || !*verb)
			continue;
		if (*rest)
			*rest++ = '\0';
		rest[strcspn(rest, "\n")] = '\0';
		run_statement(verb, rest);
	}
	free(line);
	start_line();
	printf("{\"end\":%lu}\n", records);
	return fflush(stdout) ? 1 : 0;
}
