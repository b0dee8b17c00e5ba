// SPDX-License-Identifier: MIT
/* The types of facts against docs/development/capture-format.md, their keys, and second samples. */
#include <ctype.h>
#include <fcntl.h>
#include <sys/mman.h>

#include "base/clock.h"
#include "capture/capture.h"
#include "check.h"
#include "host/file_types.h"
#include "host/netns.h"
#include "host/sample.h"
#include "host/text_fact.h"
#include "source/fact_types.h"

static const struct fact_type *types[] = {
	nullptr, /* main() puts a family of files here. */
#define FACT_TYPE(name) &(name),
#include "source/fact_types.def"
#undef FACT_TYPE
};

static void read_documented_table(struct buf *table)
{
	AUTO_CLOSE int fd = open("docs/development/capture-format.md", O_RDONLY);

	CHECK_INT(buf_read(table, fd, 1 << 20), 0);
	const char *start = strstr(buf_get_string(table), "| Key | Bytes |");
	CHECK(start);
	table->length = (size_t)(strstr(start, "\n\n") + 1 - start);
	memmove(table->data, start, table->length);
	buf_get_string(table);
}

/* A documented word that does not start in lower case is a variable. */
static bool matches_word(const char *pattern, const char *word)
{
	char choices[128], choice[128];

	if (!islower(*word) || (*pattern == '<' && !strchr(pattern, '|')))
		return strchr(pattern, '<') || !strcmp(pattern, word);
	snprintf(choices, sizeof(choices), "|%.*s|", (int)strcspn(pattern + (*pattern == '<'), ">"),
		 pattern + (*pattern == '<'));
	snprintf(choice, sizeof(choice), "|%s|", word);
	return strstr(choices, choice);
}

static bool matches_key(const struct fact_type *type, const char *key)
{
	char *patterns = strdupa(type->key), *words = strdupa(key);

	while (patterns)
		if (!words || !matches_word(strsep(&patterns, " "), strsep(&words, " ")))
			return false;
	if (!words)
		return !type->first_suffix;
	return type->form == FORM_REQUEST || !strcmp(words, type->first_suffix ?: "") ||
	       !strcmp(words, type->second_suffix ?: SECOND_SUFFIX_DEFAULT);
}

static void each_type_is_documented_and_each_documented_key_has_a_type(void)
{
	CLEANUP(buf_free) struct buf table = {};
	bool documented[ARRAY_SIZE(types)] = {};

	read_documented_table(&table);
	for (char *rest = table.data, *line; *(line = strsep(&rest, "\n"));) {
		*strchr(line + 1, '|') = '\0';
		while (strsep(&line, "`") && line) {
			const char *key = strsep(&line, "`");
			bool has_type = !strcmp(key, "netns INODE KEY");

			for (size_t i = 0; i < ARRAY_SIZE(types); i++)
				if (matches_key(types[i], key))
					has_type = documented[i] = true;
			if (!has_type)
				FAIL("the documented key '%s' has no type", key);
		}
	}
	for (size_t i = 0; i < ARRAY_SIZE(types); i++)
		if (!documented[i])
			FAIL("the key '%s' is not documented", types[i]->key);
}

static void the_facts_of_a_namespace_are_the_documented_ones(void)
{
	CLEANUP(buf_free) struct buf table = {};

	read_documented_table(&table);
	char *row = strstr(table.data, "| `netns INODE KEY`");
	CHECK(row);
	*strchr(row, '\n') = '\0';
	row = strstr(row, "KEY is");
	for (size_t i = 1; i < ARRAY_SIZE(types); i++) {
		const char *key = types[i]->key + (*types[i]->key == '<');
		char word[64];

		snprintf(word, sizeof(word), "`%.*s`", (int)strcspn(key, " |"), key);
		if (!strstr(row, word) != (types[i]->scope != FACT_SCOPE_NETNS))
			FAIL("the scope of '%s' is not the documented one", types[i]->key);
	}
}

static void a_path_has_the_target_and_scope_of_its_family(void)
{
	CHECK_STR(find_file_type(SYSFS_DEVICES "/mlx5_0/ports/1/rate")->target, "device ");
	CHECK(find_file_type(SYSFS_DEVICES "/mlx5_0/ports/1/rate")->cached);
	CHECK(!find_file_type(SYSFS_DEVICES "/mlx5_0/ports/1/gid_attrs/types/0")->target);
	CHECK(find_file_type(SYSFS_DEVICES "/mlx5_0/ports/1/counters/symbol_error")->counter);
	CHECK(!find_file_type(SYSFS_DEVICES "/mlx5_0/ports/1/counters")->counter);
	CHECK_INT(find_file_type(SYSFS_DEVICES "/mlx5_0/device/net")->scope, FACT_SCOPE_NETNS);
	CHECK_INT(find_file_type("/proc/sys/net/ipv4/conf/all/rp_filter")->scope, FACT_SCOPE_NETNS);
	CHECK_STR(find_file_type("/proc/7/environ")->target, "process ");
	CHECK(!find_file_type("/proc/7/comm")->target);
}

static void check_key(const struct host *host, struct fact *fact, bool second, const char *expected)
{
	CLEANUP(buf_free) struct buf key = {};

	fact->sample.second = second;
	fact_format_key(host, fact, &key);
	CHECK_STR(key.data, expected);
}

static void keys_have_the_released_bytes(void)
{
	struct netns namespaces[] = { { .inode = 1 }, { .inode = 2 } };
	struct host host = { .namespaces = &(struct namespaces){ .first = namespaces } };
	NETNS_SCOPE(&host, &namespaces[1]);

	check_key(&host, FACT(table_fact, nullptr, "qp", 3), false, "table qp 3");
	check_key(&host, FACT(table_fact, nullptr, "qp", 3), true, "table qp 3 second-look");
	check_key(&host, FACT(qp_sample_time_fact, nullptr, 3), false, "look-time 3 first");
	check_key(&host, FACT(send_queues_fact, nullptr, 3), true, "send-queues 3 second");
	check_key(&host, FACT(ethtool_fact, nullptr, "ethtool", "eth0"), true,
		  "netns 2 ethtool eth0 later");
	check_key(&host, FACT(nldev_port_fact, nullptr, "5 1=0"), false, "netns 2 nldev 5 1=0");
	host.namespaces->exclusive = true;
	check_key(&host, FACT(nldev_port_fact, nullptr, "5 1=0"), false, "nldev 5 1=0");
}

static int produce_count(struct host *host, const void *argument, const struct sink *sink)
{
	struct buf text = {};

	buf_add_decimal(&text, ++*(unsigned int *)argument);
	return text_fact_send(host, sink, &text, 0);
}

/* Returns the difference between the two samples of a counter that each live read increments. */
static int read_increase(struct host *host, uint64_t interval)
{
	static const struct fact_type type = { "count", .counter = true, .produce = produce_count };
	CLEANUP(buf_free) struct buf first = {}, second = {};
	unsigned int count = 0;
	uint64_t first_time, second_time;

	CHECK_INT(host_read_fact(host, FACT(type, &count), &first), 0);
	int err = host_read_sample_time(host, (struct fact_sample){}, &first_time);
	if (err)
		return err;

	struct fact_sample sample = sample_after(first_time, interval);
	SAMPLE_SCOPE(host, sample);

	CHECK_INT(host_read_sample_time(host, sample, &second_time), 0);
	CHECK(second_time - first_time >= interval);
	CHECK_INT(host_read_fact(host, FACT(type, &count), &second), 0);
	return *second.data - *first.data;
}

static void check_recording_and_replay(bool query, uint64_t interval, int expected)
{
	struct diag diag = {};
	struct host *live = host_new(&diag), *replay = host_new(&diag);
	AUTO_CLOSE int fd = memfd_create("capture", 0);
	CLEANUP(buf_free) struct buf path = {};

	live->records_second_samples = query;
	CHECK_INT(record_start(live, fd, "capture"), 0);
	CHECK_INT(read_increase(live, interval), expected);
	CHECK_INT(record_finish(live, 0), 0);
	buf_printf(&path, "/proc/self/fd/%d", fd);
	CHECK_INT(host_use_capture(replay, buf_get_string(&path)), 0);
	CHECK_INT(read_increase(replay, interval), expected);
	CHECK_INT(
		host_read_fact(replay, &(struct fact){ &clock_fact, .sample.second = true }, &path),
		NO_SECOND_SAMPLE);
	host_free(live);
	host_free(replay);
}

static void a_second_sample_is_read_after_the_interval_and_replayed(void)
{
	check_recording_and_replay(true, 20 * MILLISECOND, 1);
}

static void a_plain_capture_has_no_second_sample_and_does_not_wait(void)
{
	check_recording_and_replay(false, 3600 * SECOND, NO_SECOND_SAMPLE);
}

int main(void)
{
	types[0] = find_file_type("/");
	RUN(each_type_is_documented_and_each_documented_key_has_a_type);
	RUN(the_facts_of_a_namespace_are_the_documented_ones);
	RUN(a_path_has_the_target_and_scope_of_its_family);
	RUN(keys_have_the_released_bytes);
	RUN(a_second_sample_is_read_after_the_interval_and_replayed);
	RUN(a_plain_capture_has_no_second_sample_and_does_not_wait);
}
