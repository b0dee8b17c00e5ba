// SPDX-License-Identifier: MIT
/* The table of findings, and the templates that make their sentences and commands. */
#include <ctype.h>

#include "analysis/findings/text.h"
#include "base/cleanup.h"
#include "check.h"

static const char *const hostile_texts[] = {
	"a b", "it's", "\"", "a\nreboot", "$(reboot)", "`reboot`",
	"=ls", "a;b",  "#a", "{b}[c]\\",  "*",
};

static struct topology_host host = { .name = "gpu1" };
static struct topology_device device = { &host, .identity.name = "mlx5_0" };
static struct topology_port port = { &device, .number = 1, .link = "mlx5_0/1" };

static void codes_are_unique_and_kebab_case(void)
{
	for (size_t i = 0; i < FINDING_CODE_COUNT; i++) {
		const char *code = finding_types[i].code;

		if (!islower(*code) ||
		    code[strspn(code, "abcdefghijklmnopqrstuvwxyz0123456789-")] ||
		    strstr(code, "--") || code[strlen(code) - 1] == '-')
			FAIL("the code '%s' is not kebab-case", code);
		for (size_t j = 0; j < i; j++)
			if (!strcmp(code, finding_types[j].code))
				FAIL("the code '%s' is in two rows", code);
	}
}

/* Returns the first character at this level that is in @ends or the NUL; nullptr if malformed. */
static const char *skip_template(const char *at, const char *ends)
{
	for (; at && !strchr(ends, *at); at = at ? at + 1 : nullptr) {
		size_t length = strspn(at + 1, "abcdefghijklmnopqrstuvwxyz0123456789-_");

		if (*at == '\\') {
			at = at[1] ? at + 1 : nullptr;
		} else if (*at == '[') {
			at = skip_template(at + 1, "]");
			at = at && *at ? at : nullptr;
		} else if (*at == '{') {
			at += 1 + length;
			if (*at == '?')
				at++;
			else if (*at == ':' || *at == '#')
				do
					at = skip_template(at + 1, "|}");
				while (at && *at == '|');
			at = length && at && *at == '}' ? at : nullptr;
		} else if (*at == ']' || *at == '}' || *at == '\n') {
			at = nullptr;
		}
	}
	return at;
}

static void every_template_is_well_formed(void)
{
	static const char *const malformed[] = { "{a", "{}",	 "a}",	  "[a",
						 "a]", "{a:b|c", "{a b}", "\\" };

	for (size_t i = 0; i < ARRAY_SIZE(malformed); i++)
		CHECK(!skip_template(malformed[i], ""));
	for (const struct finding_type *type = finding_types;
	     type < finding_types + FINDING_CODE_COUNT; type++)
		if (!skip_template(type->summary, "") ||
		    (type->action && !skip_template(type->action, "")))
			FAIL("a template of '%s' is malformed", type->code);
}

static void check_text(const char *template, enum action_kind kind, struct value evidence,
		       const char *expected)
{
	const struct finding finding = { .suspect = suspect_from_port(&port),
					 .evidence = evidence,
					 .peer = suspect_from_process(&host, 42) };
	CLEANUP(buf_free) struct buf text = {};

	finding_format_template(&text, &finding, template, kind);
	CHECK_STR(buf_get_string(&text), expected);
}

static void values_choices_and_optional_parts_expand(void)
{
	static const char *const cases[][2] = {
		{ "{one} {text} {absent} {missing}", "1 a b unknown unknown" },
		{ "{host} {dev} {link} {pid}", "gpu1 mlx5_0 mlx5_0/1 unknown" },
		{ "{peer-host} {peer-pid} {peer-link}", "gpu1 42 unknown" },
		{ "{zero:a|b} {one:a|b} {two:a|b|c} <{two:a|b}>", "a b c <>" },
		{ "{zero#is|are} {one#is|are} {two#is|are}", "are is are" },
		{ "{yes:no|{one:a|b{two}}}", "b2" },
		{ "a[ {one}][ {missing}][ {zero}]", "a 1 0" },
		{ "[a{yes?}][b{no?}][c{missing?}][d{zero?}]", "ad" },
		{ "[a[b{missing}]c][d{missing}[e{one}]]", "ac" },
		{ "[{one:{missing}|a}][{zero:{missing}|b}][{missing:c|d}]", "a" },
		{ "\\{one\\} \\[a\\] a|b", "{one} [a] a|b" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
		check_text(
			cases[i][0], ACTION_NONE,
			EVIDENCE({ "zero", value_from_number(0) }, { "one", value_from_number(1) },
				 { "two", value_from_number(2) }, { "yes", value_from_bool(true) },
				 { "no", value_from_bool(false) },
				 { "text", value_from_text("a b") }, { "absent", {} }),
			cases[i][1]);
}

static void an_action_reaches_the_namespace_of_its_device(void)
{
	struct value evidence = EVIDENCE({ "netdev", value_from_text("a b") });

	check_text("ip link set {netdev} up", ACTION_RUN, evidence, "ip link set 'a b' up");
	check_text("gid link {link}", ACTION_SHOW, evidence, "rdmatool gid link mlx5_0/1");
	device.netns_name = "pod 1";
	device.netns_path = "/run/netns/pod 1";
	check_text("ip link set {netdev} up", ACTION_RUN, evidence,
		   "nsenter --net='/run/netns/pod 1' sh -c 'ip link set '\\''a b'\\'' up'");
	check_text("gid link {link}", ACTION_SHOW, evidence,
		   "rdmatool --netns 'pod 1' gid link mlx5_0/1");
	check_text("export A={netdev}", ACTION_SHELL, evidence, "export A='a b'");
	check_text("replace {netdev}", ACTION_MANUAL, evidence, "# replace a b");
	device.netns_name = device.netns_path = nullptr;
}

static void only_a_comment_of_the_shell_ends_the_quoting(void)
{
	struct value evidence = EVIDENCE({ "a", value_from_text("$(x)\ny") });

	check_text("echo a#{a}", ACTION_SHELL, evidence, "echo a#'$(x)\ny'");
	check_text("echo  # {a}", ACTION_SHELL, evidence, "echo  # $(x)?y");
	check_text("echo[ # {missing}] {a}", ACTION_SHELL, evidence, "echo '$(x)\ny'");
	check_text("echo[ # b] {a}", ACTION_SHELL, evidence, "echo # b $(x)?y");
}

/*
 * Splits a command as a POSIX shell does, and returns its number of words before any comment. Fails
 * if an unquoted @marker is outside a comment, or if a newline starts a second command.
 */
static size_t count_words(const char *command, const char *marker, const char *code)
{
	bool in_word = false, quoted = false, double_quoted = false;
	size_t word_count = 0;

	for (const char *at = command; *at; at++) {
		if (quoted) {
			quoted = *at != '\'';
			continue;
		}
		if (*at == '#' && !in_word) {
			if (strchr(at, '\n'))
				FAIL("%s: a newline ends the comment in: %s", code, command);
			break;
		}
		if (*at == '\n' || !strncmp(at, marker, strlen(marker)))
			FAIL("%s: a value is not quoted in: %s", code, command);
		word_count += !in_word && *at != ' ';
		in_word = double_quoted || *at != ' ';
		double_quoted ^= *at == '"';
		quoted = *at == '\'' && !double_quoted;
		at += *at == '\\' && at[1];
	}
	if (quoted || double_quoted)
		FAIL("%s: a quote is not closed in: %s", code, command);
	return word_count;
}

/* Gives each value of the action the @text, and each selector the alternative @choice. */
static size_t count_action_words(enum finding_code code, const char *text, uint64_t choice)
{
	CLEANUP(arena_free) struct arena arena = {};
	CLEANUP(buf_free) struct buf items = {};
	CLEANUP(buf_free) struct buf command = {};
	const char *action = finding_types[code].action;
	struct finding finding = { code, suspect_from_port(&port) };
	const char *marked = arena_printf(&arena, "%s~marker~", text);

	for (const char *at = action; (at = strchr(at, '{')); at++) {
		size_t length = strcspn(at + 1, ":#?}");
		struct map_item item = { arena_copy(&arena, at + 1, length),
					 value_from_text(marked) };

		if (strstr(action, arena_printf(&arena, "{%s:", item.key)) ||
		    strstr(action, arena_printf(&arena, "{%s#", item.key)))
			item.value = value_from_number(choice);
		buf_add(&items, &item, sizeof(item));
	}
	finding.evidence = (struct value){ .type = TYPE_MAP,
					   .length = (uint32_t)BUF_COUNT(&items, struct map_item),
					   .entries = BUF_ITEMS(&items, struct map_item) };
	device.identity.name = marked;
	finding_format_action(&command, &finding);
	device.identity.name = "mlx5_0";
	return count_words(buf_get_string(&command), "~marker~", finding_types[code].code);
}

static void hostile_text_stays_one_word_or_a_comment_in_every_action(void)
{
	for (enum finding_code code = 0; code < FINDING_CODE_COUNT; code++)
		for (uint64_t choice = 0; finding_types[code].action && choice < 8; choice++)
			for (size_t i = 0; i < ARRAY_SIZE(hostile_texts); i++)
				CHECK_INT(count_action_words(code, hostile_texts[i], choice),
					  count_action_words(code, "plain", choice));
}

static void a_leading_equals_sign_and_an_empty_value_are_quoted(void)
{
	check_text("echo {a} {b}", ACTION_SHELL,
		   EVIDENCE({ "a", value_from_text("=ls") }, { "b", value_from_text("") }),
		   "echo '=ls' ''");
}

static void a_finding_owns_its_evidence_and_has_the_severity_of_its_code(void)
{
	CLEANUP(findings_free) struct findings findings = {};
	char name[] = "eth0";

	findings_add(&findings, FINDING_NETDEV_DOWN, suspect_from_port(&port),
		     EVIDENCE({ "netdev", value_from_text(name) }));
	findings_add(&findings, FINDING_NETDEV_DOWN, .severity = SEVERITY_WARNING);
	*name = 'x';
	CHECK_STR(value_get_entry(&findings_get(&findings, 0)->evidence, "netdev")->text, "eth0");
	CHECK_INT(findings_get(&findings, 0)->severity, SEVERITY_FAULT);
	CHECK_INT(findings_get(&findings, 1)->severity, SEVERITY_WARNING);
}

int main(void)
{
	RUN(codes_are_unique_and_kebab_case);
	RUN(every_template_is_well_formed);
	RUN(values_choices_and_optional_parts_expand);
	RUN(an_action_reaches_the_namespace_of_its_device);
	RUN(only_a_comment_of_the_shell_ends_the_quoting);
	RUN(hostile_text_stays_one_word_or_a_comment_in_every_action);
	RUN(a_leading_equals_sign_and_an_empty_value_are_quoted);
	RUN(a_finding_owns_its_evidence_and_has_the_severity_of_its_code);
}
