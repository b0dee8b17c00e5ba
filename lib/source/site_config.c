// SPDX-License-Identifier: MIT
/* The producer validates the file and expands its patterns, so the fact holds only plain names. */
#include "source/site_config.h"

#include <fcntl.h>
#include <fnmatch.h>
#include <inttypes.h>
#include <stdio.h>
#include <strings.h>
#include <sys/stat.h>

#include "base/cleanup.h"
#include "base/exhaustion.h"
#include "base/lines.h"
#include "base/number.h"
#include "base/suggest.h"
#include "host/text_fact.h"
#include "source/fact_types.h"
#include "source/nldev/devices.h"

static constexpr char DEFAULT_PATH[] = "/etc/rdmatool.conf";
static constexpr char PATH_VARIABLE[] = "RDMATOOL_CONFIG";
static constexpr size_t FILE_SIZE_MAX = 1 << 20;
static constexpr size_t LINE_LENGTH_MAX = 4096;
static constexpr size_t ENTRY_COUNT_MAX = 4096;
static constexpr uint64_t GIGA = 1'000'000'000;
static constexpr uint64_t SPEED_MAX = 1'000'000;

const struct name port_roles[] = {
	{ ROLE_COMPUTE, "compute" },
	{ ROLE_STORAGE, "storage" },
	{ ROLE_FRONTEND, "frontend" },
	{ ROLE_NVLINK, "nvlink" },
	{ ROLE_SPARE, "spare" },
	{ ROLE_VIRTUAL, "virtual" },
	{},
};

bool port_expectation_scan(const char **text, struct port_expectation *expected)
{
	uint64_t speed;

	expected->rate = 0;
	if (number_scan_digits(text, 10, &expected->port_count))
		return false;
	if (**text != '@')
		return true;
	++*text;
	if (number_scan_digits(text, 10, &speed) || speed > SPEED_MAX)
		return false;
	expected->rate = speed * GIGA + number_scan_nanoseconds(text);
	return true;
}

struct parser {
	struct host *host;
	struct buf *out; /* The bytes of the fact. */
	size_t entry_count;
};

/* ROLE_UNKNOWN unless @word names a role that a site can state. */
static enum port_role parse_role(const char *word)
{
	for (const struct name *role = port_roles; role->value != ROLE_VIRTUAL; role++)
		if (!strcasecmp(role->name, word))
			return (enum port_role)role->value;
	return ROLE_UNKNOWN;
}

/* Cuts the next word off *@text, or returns nullptr. A comma within brackets is no separator. */
static char *split_word(char **text)
{
	static constexpr char separators[] = " \t,=";
	char *word = *text + strspn(*text, separators), *end = word;

	for (bool in_brackets = false; *end && (in_brackets || !strchr(separators, *end)); end++)
		in_brackets = *end == '[' || (in_brackets && *end != ']');
	*text = end + (*end != '\0');
	*end = '\0';
	return *word ? word : nullptr;
}

static int add_entry(struct parser *parser, const char *keyword, const char *value)
{
	if (++parser->entry_count > ENTRY_COUNT_MAX)
		return diag_fail(parser->host->diag, -E2BIG, "the file has more than %zu entries",
				 ENTRY_COUNT_MAX);
	buf_printf(parser->out, "%s %s\n", keyword, value);
	return 0;
}

/* Adds @name, or the devices that it matches if it has wildcards. DEV:PORT becomes DEV/PORT. */
static int add_name(struct parser *parser, const char *keyword, const char *name)
{
	const char *port = strchr(name, ':') == strrchr(name, ':') ? strpbrk(name, "/:") : nullptr;
	int length = (int)(port ? (size_t)(port - name) : strlen(name));
	CLEANUP(arena_free) struct arena arena = {};
	const char *device = arena_printf(&arena, "%.*s", length, name);
	const char *suffix = port ? arena_printf(&arena, "/%s", port + 1) : "";
	struct device_list all;
	uint64_t number;
	int err;

	if (arena.failed)
		return host_fail_no_memory(parser->host);
	if (!length || strpbrk(name, "[]\"'^") ||
	    (port && number_parse(port + 1, UINT32_MAX, &number)))
		return diag_fail(parser->host->diag, -EINVAL,
				 "'%s' is not DEV, DEV/PORT, an interface or a PCI address such "
				 "as 0000:18:00.0",
				 name);
	if (!strpbrk(device, "*?"))
		return add_entry(parser, keyword,
				 arena_printf(&arena, "%s%s", device, suffix) ?: "");
	err = host_read_devices(parser->host, &all);
	for (size_t i = 0; !err && i < all.count; i++)
		if (!fnmatch(device, all.devices[i].name, 0))
			err = add_entry(parser, keyword,
					arena_printf(&arena, "%s%s", all.devices[i].name, suffix) ?:
						"");
	return err;
}

/* Expands a list of numbers in brackets, as in mlx5_[0,3-6]. */
static int add_names(struct parser *parser, const char *keyword, const char *word)
{
	const char *open = strchr(word, '['), *close = open ? strchr(open, ']') : nullptr;
	CLEANUP(buf_free) struct buf name = {};
	int err = 0;

	if (!close)
		return add_name(parser, keyword, word);
	for (const char *at = open + 1; !err && at <= close; at++) {
		const char *digits = at += strspn(at, " ");
		uint64_t first = 0, last;
		bool is_valid = !number_scan_digits(&at, 10, &first);
		int width = (int)(at - digits);

		last = first;
		if (is_valid && *at == '-') {
			at++;
			is_valid = !number_scan_digits(&at, 10, &last);
		}
		if (!is_valid || last < first || last >= ENTRY_COUNT_MAX ||
		    (*at != ',' && at != close))
			return diag_fail(parser->host->diag, -EINVAL,
					 "the brackets of '%s' must hold numbers or ranges below "
					 "%zu, as in mlx5_[0,3-6]",
					 word, ENTRY_COUNT_MAX);
		for (uint64_t number = first; !err && number <= last; number++) {
			name.length = 0;
			buf_printf(&name, "%.*s%0*" PRIu64 "%s", (int)(open - word), word, width,
				   number, close + 1);
			err = add_name(parser, keyword, buf_get_string(&name));
		}
	}
	return err;
}

static int parse_expectation(struct parser *parser, char *text)
{
	const char *word = split_word(&text), *rest;
	struct port_expectation expected = { word ? parse_role(word) : ROLE_UNKNOWN };
	char value[64];

	rest = expected.role ? split_word(&text) : word;
	if (!rest || !port_expectation_scan(&rest, &expected) || *rest || split_word(&text))
		return diag_fail(
			parser->host->diag, -EINVAL,
			"'expect' requires [ROLE] N[@SPEED], with the speed in Gb/s, as in "
			"'expect compute 8@400'");
	snprintf(value, sizeof(value), "%s %" PRIu64 " %" PRIu64,
		 expected.role ? name_find_by_value(port_roles, expected.role)->name : "all",
		 expected.port_count, expected.rate);
	return add_entry(parser, "expect", value);
}

static int fail_unknown_keyword(struct diag *diag, const char *word)
{
	struct suggestion suggestion = { .typed = word };

	suggest_offer(&suggestion, "expect");
	for (const struct name *role = port_roles; role->value != ROLE_VIRTUAL; role++)
		suggest_offer(&suggestion, role->name);
	return diag_fail(diag, -EINVAL, "'%.40s' is not a keyword%s", word,
			 suggest_get_hint(&suggestion, "; see rdmatool-port(8)"));
}

static int parse_entry(struct parser *parser, char *text)
{
	const char *keyword, *word;
	enum port_role role;
	int err = 0;

	*strchrnul(text, '#') = '\0';
	for (const char *at = text; *at; at++)
		if (*at != '\t' && (*at < ' ' || *at > '~'))
			return diag_fail(parser->host->diag, -EINVAL,
					 "byte %td, 0x%02x, is not printable ASCII", at - text + 1,
					 (unsigned char)*at);
	keyword = split_word(&text);
	if (!keyword)
		return 0;
	if (!strcasecmp(keyword, "expect"))
		return parse_expectation(parser, text);
	role = parse_role(keyword);
	if (!role)
		return fail_unknown_keyword(parser->host->diag, keyword);
	keyword = name_find_by_value(port_roles, role)->name;
	word = split_word(&text);
	if (!word)
		return diag_fail(parser->host->diag, -EINVAL, "'%s' requires a port", keyword);
	for (; word && !err; word = split_word(&text))
		err = add_names(parser, keyword, word);
	return err;
}

/* A lone CR ends an entry too, and with it a comment. */
static int parse_line(struct parser *parser, char *text, size_t length)
{
	int err = 0;

	if (strlen(text) != length)
		return diag_fail(parser->host->diag, -EINVAL, "the line has a NUL byte");
	while (text && !err)
		err = parse_entry(parser, strsep(&text, "\r"));
	return err;
}

static int parse_file(struct host *host, const char *path, struct buf *out)
{
	AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
	CLEANUP(lines_free) struct lines lines = { .fd = fd, .limit = LINE_LENGTH_MAX };
	struct parser parser = { host, out };
	struct stat status;
	int found, err = 0;

	if (fd < 0 && errno == ENOENT && path == DEFAULT_PATH)
		return 0;
	if (fd < 0 || fstat(fd, &status)) {
		err = exhaustion_record(-errno);
		return diag_fail(host->diag, err, "cannot open %s: %s", path, strerror(-err));
	}
	if (S_ISCHR(status.st_mode) && !strcmp(path, "/dev/null"))
		return 0;
	if (!S_ISREG(status.st_mode) || (size_t)status.st_size > FILE_SIZE_MAX)
		return diag_fail(host->diag, -EINVAL,
				 "%s is not a regular file of at most %zu bytes", path,
				 FILE_SIZE_MAX);
	while (!err && (found = lines_next(&lines))) {
		if (found == -E2BIG)
			err = diag_fail(host->diag, found, "the line has more than %zu bytes",
					LINE_LENGTH_MAX);
		else
			err = found < 0 ? host_fail_errno(host, found) :
					  parse_line(&parser, lines.text, lines.length);
	}
	return err ? diag_wrap(host->diag, err, "%s:%lu: %s", path, lines_get_number(&lines),
			       host->diag->error) :
		     0;
}

static int produce_site_config(struct host *host, const void *path, const struct sink *sink)
{
	struct buf text = {};
	int err = parse_file(host, path, &text);

	return text_fact_send(host, sink, &text, err);
}

const struct fact_type site_config_fact = {
	.key = "site-config",
	.lines = "<compute|storage|frontend|nvlink|spare> <names>\n"
		 "expect <all|compute|storage|frontend|nvlink|spare> <number> <number>",
	.cached = true,
	.produce = produce_site_config,
};

/* The file that the variable names also replaces the fact of a capture. */
static int read_entries(struct host *host, struct buf *text)
{
	const char *path = secure_getenv(PATH_VARIABLE);
	int err;

	if (!path || !*path)
		path = DEFAULT_PATH;
	else if (host_is_replay(host))
		return parse_file(host, path, text);
	err = host_read_fact(host, FACT(site_config_fact, path), text);
	return err == -ENODATA ? 0 : err;
}

static void add_expectation(struct buf *expectations, char *value)
{
	struct port_expectation expected = { parse_role(strsep(&value, " ")) };

	if (value && !number_parse(strsep(&value, " "), UINT64_MAX, &expected.port_count) &&
	    value && !number_parse(value, UINT64_MAX, &expected.rate))
		buf_add(expectations, &expected, sizeof(expected));
}

int host_read_site_config(struct host *host, struct arena *arena, struct site_config *config)
{
	CLEANUP(buf_free) struct buf text = {}, statements = {}, expectations = {};
	int err = read_entries(host, &text);

	*config = (struct site_config){};
	if (err || (!text.length && !text.failed))
		return err;
	for (char *rest = arena_string(arena, buf_get_string(&text)), *word, *value;
	     text_fact_next(&rest, &word, &value);) {
		struct role_statement statement = { parse_role(word), value };

		if (statement.role)
			buf_add(&statements, &statement, sizeof(statement));
		else if (!strcmp(word, "expect"))
			add_expectation(&expectations, value);
	}
	struct site_config result = {
		arena_copy(arena, buf_get_string(&statements), statements.length),
		BUF_COUNT(&statements, struct role_statement),
		arena_copy(arena, buf_get_string(&expectations), expectations.length),
		BUF_COUNT(&expectations, struct port_expectation),
	};
	if (text.failed || statements.failed || expectations.failed || arena->failed)
		return host_fail_no_memory(host);
	*config = result;
	return 0;
}
