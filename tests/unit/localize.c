// SPDX-License-Identifier: MIT
/* Fault localisation. "a0" is host a's port on rail 0, "a-" is host a, and "--" is unidentified. */
#include "analysis/paths/localize.h"

#include "base/cleanup.h"
#include "check.h"

enum {
	HOST_COUNT = 8,
	RAIL_COUNT = 4
};

static struct topology_host hosts[HOST_COUNT];
static struct topology_port ports[HOST_COUNT][RAIL_COUNT];
static const char *const rail_names[RAIL_COUNT] = { "0", "1", "2", "3" };

static struct path_end parse_end(const char *text)
{
	struct path_end end = {};

	if (text[0] != '-')
		end.host = &hosts[text[0] - 'a'];
	if (text[1] != '-') {
		end.port = &ports[text[0] - 'a'][text[1] - '0'];
		end.rail = rail_names[text[1] - '0'];
	}
	return end;
}

/* "a0>b0" is directed, and "a0=b0" is not. */
static void parse_observations(struct buf *observations, const char *text, bool failed)
{
	for (; *text; text += text[5] ? 6 : 5) {
		struct path_observation observation = { parse_end(text), parse_end(text + 3),
							failed, text[2] == '>' };

		buf_add(observations, &observation, sizeof(observation));
	}
}

static void format_end(struct buf *text, struct path_end end)
{
	buf_printf(text, "%c%s", end.host ? (int)('a' + (end.host - hosts)) : '-', end.rail ?: "-");
}

static int compare_strings(const void *first, const void *second)
{
	return strcmp(first, second);
}

/* The suspects in alphabetical order, each with its direction, then "?" if tied, "~" if partial. */
static const char *localize(const char *failed, const char *working)
{
	static const char *const directions[] = { "", ">", "<", "<>" };
	static char result[512];
	char words[16][16] = {};
	CLEANUP(buf_free) struct buf observations = {}, suspects = {};
	size_t explained_count = 0, suspect_count;

	parse_observations(&observations, failed, true);
	parse_observations(&observations, working, false);
	CHECK(!paths_localize(BUF_ITEMS(&observations, struct path_observation),
			      BUF_COUNT(&observations, struct path_observation), &suspects));
	suspect_count = BUF_COUNT(&suspects, struct path_suspect);
	for (size_t i = 0; i < suspect_count; i++) {
		const struct path_suspect *suspect = &BUF_ITEMS(&suspects, struct path_suspect)[i];
		CLEANUP(buf_free) struct buf text = {};

		format_end(&text, suspect->end);
		buf_add_string(&text, directions[suspect->direction]);
		if (suspect->kind == PATH_SUSPECT_PATH)
			format_end(&text, suspect->peer);
		snprintf(words[i], sizeof(words[i]), "%s%s%s", buf_get_string(&text),
			 suspect->tied ? "?" : "", suspect->partial ? "~" : "");
		explained_count += suspect->failure_count;
	}
	CHECK_INT(explained_count, (strlen(failed) + 1) / 6);
	qsort(words, suspect_count, sizeof(words[0]), compare_strings);
	result[0] = '\0';
	for (size_t i = 0; i < suspect_count; i++)
		sprintf(result + strlen(result), "%s%.15s", i ? " " : "", words[i]);
	return result;
}

static void working_paths_have_no_suspect(void)
{
	CHECK_STR(localize("", ""), "");
	CHECK_STR(localize("", "a0=b0"), "");
}

static void two_hosts_give_the_path_and_its_direction(void)
{
	CHECK_STR(localize("a0>b0", "b0>a0 a1=b1"), "a0>b0?");
	CHECK_STR(localize("b0>a0 b0>a0", "a0>b0"), "b0>a0?");
	CHECK_STR(localize("a0>b0 a1>b1", "b0>a0 b1>a1"), "a->b-?");
	CHECK_STR(localize("a0>b0 b0>a0", ""), "b0<>a0?");
}

static void the_common_port_is_the_suspect(void)
{
	CHECK_STR(localize("a0=b0 a0=c0", "b0=c0 a1=b1"), "a0");
	CHECK_STR(localize("a0=b0", "b0=c0"), "a0");
	CHECK_STR(localize("a0>b0 a0>c0", "b0>a0 c0>a0 b0=c0"), "a0>");
	CHECK_STR(localize("b0>a0 c0>a0", "a0>b0 a0>c0 b0=c0"), "a0<");
	CHECK_STR(localize("a1=b1 a1=a0", "a0=b0 b0=b1"), "a1");
}

static void loopback_clears_nothing(void)
{
	CHECK_STR(localize("a0=b0 a0=c0", "a0=a0 b0=c0"), "a0");
	CHECK_STR(localize("a0=b0 a0=c0 a1=b1 a1=c1", "a0=a1 b0=c0 b1=c1"), "a-");
}

static void a_host_or_a_rail_replaces_its_ports(void)
{
	CHECK_STR(localize("a0=b0 a1=b1", "b0=c0 b1=c1"), "a-");
	CHECK_STR(localize("a0=b0 a1=b1", "b0=c0 b1=c1 a2=b2"), "a0 a1");
	CHECK_STR(localize("a1=b1 b1=c1 c1=a1", "a0=b0 b0=c0"), "-1");
	CHECK_STR(localize("a0>b1 c0>d1", "a0=c0 b1=d1"), "-0>-1");
}

static void a_rail_that_nothing_clears_is_a_tie(void)
{
	CHECK_STR(localize("a0=b0 a0=c0", "a1=b1"), "a0?");
}

static void two_faults_are_both_found(void)
{
	CHECK_STR(localize("a0=b0 a0=c0 a0=d0 b0=c0 b0=d0", "c0=d0 a1=b1"), "a0 b0");
	CHECK_STR(localize("a0=b0 a0=c0 c1=d1 c1=e1", "b0=c0 d1=e1 a1=d1"), "a0 c1");
}

static void a_redundant_greedy_choice_is_dropped(void)
{
	CHECK_STR(localize("a0=b0 a0=c0 a0=d0 b0=e0 c0=f0 d0=g0", "e0=f0 f0=g0"), "b0 c0 d0");
}

static void cleared_ends_leave_the_path_or_a_common_end(void)
{
	CHECK_STR(localize("a0>b0", "a0=c0 b0=c0"), "a0>b0~");
	CHECK_STR(localize("a0>b0 a0>c0 a0>d0", "a0=e0 b0=c0 c0=d0 a1=b1"), "a0>~");
}

static void a_lossy_host_includes_its_port_that_never_worked(void)
{
	CHECK_STR(localize("a0=b0 a0=c0 a1=b1 a1=c1 a2=b2", "a1=d1 a2=c2 b0=c0 b1=c1 b2=c2"),
		  "a-~");
}

static void a_port_that_is_cleared_one_way_explains_both(void)
{
	CHECK_STR(localize("a0>b0 a0>c0 b0>a0 c0>a0 d0>a0", "e0>a0 b0=c0 c0=d0"), "a0<>");
}

static void an_unidentified_end_is_never_cleared(void)
{
	CHECK_STR(localize("a0>--", ""), "a0>--?");
	CHECK_STR(localize("a->b0", "a1=c1"), "a->b0?");
	CHECK_STR(localize("a->b0 c->b0", "a1=c1 d0=e0"), "b0<");
	CHECK_STR(localize("-->--", ""), "--<>--~");
}

static void each_failure_names_its_suspect(void)
{
	CLEANUP(buf_free) struct buf input = {}, output = {};
	struct path_observation *observations;
	const struct path_suspect *suspects;

	parse_observations(&input, "d1=e1 a0=b0 a0=c0 a0=c0", true);
	parse_observations(&input, "b0=c0 e1=a1", false);
	observations = BUF_ITEMS(&input, struct path_observation);
	CHECK(!paths_localize(observations, 6, &output));
	suspects = BUF_ITEMS(&output, struct path_suspect);
	CHECK(suspects[0].end.port == &ports[0][0]);
	CHECK_INT(suspects[0].failure_count, 3);
	CHECK_INT(suspects[0].path_count, 2);
	CHECK_INT(suspects[0].cleared_peer_count, 2);
	CHECK_INT(observations[0].suspect_index, 1);
	CHECK_INT(observations[3].suspect_index, 0);
}

static void random_inputs_leave_no_failure_unexplained(void)
{
	for (int round = 0; round < 2000; round++) {
		char texts[2][6 * 12] = {};

		for (int list = 0; list < 2; list++)
			for (int i = 0, count = (int)random_below(12); i < count; i++)
				sprintf(texts[list] + strlen(texts[list]), "%s%c%c%c%c%c",
					i ? " " : "", "abcd"[random_below(4)],
					"0011-"[random_below(5)], ">="[random_below(2)],
					"abcd"[random_below(4)], "0011-"[random_below(5)]);
		CHECK_INT(!*localize(texts[0], texts[1]), !*texts[0]);
	}
}

int main(void)
{
	RUN(working_paths_have_no_suspect);
	RUN(two_hosts_give_the_path_and_its_direction);
	RUN(the_common_port_is_the_suspect);
	RUN(loopback_clears_nothing);
	RUN(a_host_or_a_rail_replaces_its_ports);
	RUN(a_rail_that_nothing_clears_is_a_tie);
	RUN(two_faults_are_both_found);
	RUN(a_redundant_greedy_choice_is_dropped);
	RUN(cleared_ends_leave_the_path_or_a_common_end);
	RUN(a_lossy_host_includes_its_port_that_never_worked);
	RUN(a_port_that_is_cleared_one_way_explains_both);
	RUN(an_unidentified_end_is_never_cleared);
	RUN(each_failure_names_its_suspect);
	RUN(random_inputs_leave_no_failure_unexplained);
}
