// SPDX-License-Identifier: MIT
/* Replacing a file through a symbolic link, and while someone else swaps one in. */
#include "base/atomic_file.h"

#include <fcntl.h>
#include <glob.h>
#include <unistd.h>

#include "check.h"

static bool swaps_in_link;

/* This overrides the C library's, which atomic_file_open() calls after it has seen the file. */
char *realpath(const char *name, char *resolved)
{
	if (swaps_in_link)
		CHECK(!unlink(name) && !symlink("other", name));
	swaps_in_link = false;
	return canonicalize_file_name(name);
}

static void replace_file(const char *path, const char *text)
{
	struct diag diag = {};
	struct atomic_file file;

	CHECK_INT(atomic_file_open(&file, path, 0600, &diag), 0);
	CHECK_INT(write(file.fd, text, strlen(text)), strlen(text));
	CHECK_INT(atomic_file_close(&file, 0, &diag), 0);
}

static const char *read_contents(const char *path)
{
	static char text[16];
	FILE *file = fopen(path, "r");

	CHECK(file && fgets(text, sizeof(text), file));
	fclose(file);
	return text;
}

static void a_link_that_was_there_before_is_followed(void)
{
	replace_file("other", "old");
	CHECK(!symlink("other", "link"));
	replace_file("link", "new");
	CHECK_STR(read_contents("other"), "new");
}

static void a_link_that_is_swapped_in_meanwhile_is_not_followed(void)
{
	replace_file("other", "precious");
	replace_file("file", "old");
	swaps_in_link = true;
	replace_file("file", "new");
	CHECK(!swaps_in_link);
	CHECK_STR(read_contents("other"), "precious");
	CHECK_STR(read_contents("file"), "new");
}

static void a_guarded_write_fails_if_another_writer_was_first()
{
	static const enum atomic_policy policies[] = { ATOMIC_CREATE, ATOMIC_REPLACE_UNCHANGED };
	struct atomic_file file;
	struct diag diag = {};
	glob_t found;

	for (size_t i = 0; i < 2 * ARRAY_SIZE(policies); i++) {
		if (i % 2)
			replace_file("raced", "");
		CHECK_INT(atomic_file_open(&file, "raced", 0600, &diag), 0);
		file.policy = policies[i / 2];
		replace_file("raced", "first");
		CHECK_INT(atomic_file_close(&file, 0, &diag), -EEXIST);
		CHECK_STR(read_contents("raced"), "first");
		CHECK_INT(glob(".raced*", 0, nullptr, &found), GLOB_NOMATCH);
		CHECK(!unlink("raced"));
	}
}

static void a_guarded_write_respects_the_lock_file()
{
	struct atomic_file file;
	struct diag diag = {};

	replace_file("locked", "old");
	replace_file(".locked.lock", "");
	CHECK_INT(atomic_file_open(&file, "locked", 0600, &diag), 0);
	file.policy = ATOMIC_REPLACE_UNCHANGED;
	CHECK_INT(atomic_file_close(&file, 0, &diag), -EEXIST);
	CHECK_STR(read_contents("locked"), "old");
	CHECK(!unlink("locked") && !unlink(".locked.lock"));
}

int main(void)
{
	char directory[] = "/tmp/rdmatool-atomic-XXXXXX";

	CHECK(mkdtemp(directory) && !chdir(directory));
	RUN(a_guarded_write_fails_if_another_writer_was_first);
	RUN(a_guarded_write_respects_the_lock_file);
	RUN(a_link_that_was_there_before_is_followed);
	RUN(a_link_that_is_swapped_in_meanwhile_is_not_followed);
	CHECK(!unlink("file") && !unlink("link") && !unlink("other") && !rmdir(directory));
}
