// SPDX-License-Identifier: MIT
/* The containers and codecs that everything stands on, against plain models of them. */
#include <dirent.h>
#include <fcntl.h>
#include <unistd.h>

#include "base/atomic_file.h"
#include "base/map.h"
#include "base/range_set.h"
#include "capture/capture.h"
#include "check.h"

static void spans_hold_what_was_added_and_find_the_gaps(void)
{
	for (int round = 0; round < 2000; round++) {
		uint32_t base = round % 2 ? UINT32_MAX - 63 : 0;
		struct range_set spans = {};
		uint64_t model = 0;

		for (uint64_t adds = random_below(12); adds--;) {
			uint32_t first = random_below(64),
				 last = first + random_below(64 - first) % 8;

			CHECK(!range_set_add(&spans, base + first, base + last));
			model |= (2ULL << last) - (1ULL << first);
		}
		for (uint32_t id = 0; id < 64; id++) {
			uint64_t lacking = ~model >> id;
			struct range gap;

			CHECK_INT(range_set_has(&spans, base + id), model >> id & 1);
			CHECK_INT(range_set_find_gap(&spans, base + id, &gap), lacking || !base);
			if (!lacking)
				continue;
			CHECK_INT(gap.first, base + id + __builtin_ctzll(lacking));
			lacking = model >> (gap.first - base);
			CHECK_INT(gap.last,
				  lacking ? gap.first + __builtin_ctzll(lacking) - 1 : UINT32_MAX);
		}
		range_set_free(&spans);
	}
}

static void a_map_stores_each_value_under_its_key(void)
{
	struct map map = {};
	uint32_t *first = nullptr, *value;
	size_t cursor = 0, seen = 0;

	for (uint32_t key = 0; key < 10000; key++) {
		bool added;

		value = map_add(&map, &key, sizeof(key), sizeof(*value), &added);
		CHECK(value && added && !*value);
		*value = key;
		first = first ? first : value;
	}
	CHECK(map_find(&map, &(uint32_t){}, sizeof(uint32_t)) == first);
	CHECK(!map_find(&map, &(uint32_t){ 10000 }, sizeof(uint32_t)));
	while ((value = map_next(&map, &cursor)))
		seen += map_find(&map, value, sizeof(*value)) == value;
	CHECK_INT(seen, 10000);
	map_free(&map);
}

static void base64_reads_back_and_refuses_other_text(void)
{
	static const char *const bad[] = { "A",	   "AA=A",     "A===",	 "====",
					   "AA A", "AAA=AAAA", "AA\xff=" };
	struct buf text = {}, back = {};
	uint8_t bytes[32];

	base64_encode(&text, "rdma", 4);
	CHECK_STR(buf_get_string(&text), "cmRtYQ==");
	for (int round = 0; round < 5000; round++) {
		size_t length = random_below(sizeof(bytes));

		for (size_t i = 0; i < length; i++)
			bytes[i] = (uint8_t)random_u64();
		text.length = back.length = 0;
		base64_encode(&text, bytes, length);
		CHECK(!base64_decode(&back, text.data, text.length));
		CHECK(back.length == length && !memcmp(back.data, bytes, length));
	}
	for (size_t i = 0; i < ARRAY_SIZE(bad); i++)
		CHECK(base64_decode(&back, bad[i], strlen(bad[i])));
	buf_free(&text);
	buf_free(&back);
}

static void numbers_print_as_printf_prints_them(void)
{
	struct buf ours = {};
	char theirs[64];

	for (int round = 0; round < 20000; round++) {
		uint64_t number = random_u64() >> random_below(64);

		ours.length = 0;
		buf_add_decimal(&ours, number);
		buf_add_hex(&ours, number, 4);
		snprintf(theirs, sizeof(theirs), "%" PRIu64 "%04" PRIx64, number, number);
		CHECK_STR(buf_get_string(&ours), theirs);
	}
	buf_free(&ours);
}

static int count_entries(const char *path)
{
	DIR *directory = opendir(path);
	int count = -2;

	while (directory && readdir(directory))
		count++;
	if (directory)
		closedir(directory);
	return count;
}

static void a_file_gets_its_name_only_when_it_is_complete(void)
{
	char directory[] = "/tmp/rdmatool-test.XXXXXX", path[64], text[8] = "";
	struct atomic_file file;
	struct diag diag;
	int fd;

	CHECK(mkdtemp(directory));
	snprintf(path, sizeof(path), "%s/file", directory);

	CHECK_INT(atomic_file_open(&file, path, 0600, &diag), 0);
	CHECK_INT(write(file.fd, "old", 3), 3);
	CHECK(access(path, F_OK));
	CHECK_INT(atomic_file_close(&file, 0, &diag), 0);

	CHECK_INT(atomic_file_open(&file, path, 0600, &diag), 0);
	CHECK_INT(write(file.fd, "new", 3), 3);
	CHECK_INT(atomic_file_close(&file, -EIO, &diag), -EIO);
	CHECK_INT(count_entries(directory), 1);
	fd = open(path, O_RDONLY);
	CHECK(fd >= 0 && read(fd, text, sizeof(text) - 1) > 0 && !close(fd));
	CHECK_STR(text, "old");
	CHECK(!unlink(path) && !rmdir(directory));
}

int main(void)
{
	RUN(spans_hold_what_was_added_and_find_the_gaps);
	RUN(a_map_stores_each_value_under_its_key);
	RUN(base64_reads_back_and_refuses_other_text);
	RUN(numbers_print_as_printf_prints_them);
	RUN(a_file_gets_its_name_only_when_it_is_complete);
	return 0;
}
