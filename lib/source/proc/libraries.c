// SPDX-License-Identifier: MIT
#include "source/proc/libraries.h"

#include <fnmatch.h>

#include "base/cleanup.h"
#include "base/number.h"
#include "host/files.h"
#include "source/proc/process_files.h"

static constexpr uint64_t VERSION_PART_MAX = 99;

const char *const library_names[LIBRARY_COUNT] = { "nccl", "ucx", "nccl-plugin" };

static uint32_t combine_version(const char *const parts[static 3])
{
	uint32_t version = 0;

	for (size_t i = 0; i < 3; i++) {
		const char *text = parts[i];
		uint64_t number;

		if (!text || number_scan_digits(&text, 10, &number) || number > VERSION_PART_MAX)
			return 0;
		version = version * (VERSION_PART_MAX + 1) + (uint32_t)number;
	}
	return version;
}

/* The text after the first @marker, or nullptr. */
static const char *find_after(const char *text, const char *marker)
{
	const char *found = text ? strstr(text, marker) : nullptr;

	return found ? found + strlen(marker) : nullptr;
}

uint32_t library_parse_version(const char *text)
{
	const char *minor = find_after(text, ".");

	return combine_version((const char *[]){ text, minor, find_after(minor, ".") });
}

static uint32_t parse_nccl_header(const char *text)
{
	return combine_version((const char *[]){ find_after(text, "#define NCCL_MAJOR "),
						 find_after(text, "#define NCCL_MINOR "),
						 find_after(text, "#define NCCL_PATCH ") });
}

static uint32_t parse_pkg_config(const char *text)
{
	return library_parse_version(find_after(text, "\nVersion: "));
}

/* A file name has the version only in NCCL's own packages. Others install it in a file nearby. */
static const struct library_file {
	enum library_id library;
	const char *pattern;
	const char *version_file; /* Relative to the library's directory. Optional. */
	uint32_t (*parse_version)(const char *text);
} library_files[] = {
	{ LIBRARY_NCCL, "libnccl.so*", "../include/nccl.h", parse_nccl_header },
	{ LIBRARY_NCCL, "librccl.so*" },
	{ LIBRARY_UCX, "libucp[.-]*", "pkgconfig/ucx.pc", parse_pkg_config },
	{ LIBRARY_NCCL_PLUGIN, "lib[nr]ccl-net*" },
};

static uint32_t read_version(struct host *host, uint32_t pid, const struct library_file *file,
			     const char *path)
{
	const char *name = strrchr(path, '/') + 1;
	uint32_t version = library_parse_version(find_after(name, "libnccl.so."));
	CLEANUP(buf_free) struct buf version_path = {}, text = {};

	/* After an upgrade, the file nearby belongs to another version than the mapped one. */
	if (version || !file->version_file || strstr(name, " (deleted)"))
		return version;
	buf_printf(&version_path, "%.*s%s", (int)(name - path), path, file->version_file);
	if (process_read_file(host, pid, buf_get_string(&version_path), &text))
		return 0;
	return file->parse_version(buf_get_string(&text));
}

int process_find_libraries(struct host *host, uint32_t pid, struct loaded_libraries *libraries)
{
	CLEANUP(buf_free) struct buf maps = {};
	int err = host_read(host, &maps, "/proc/%u/maps", pid);

	*libraries = (struct loaded_libraries){ .known = !err };
	for (char *rest = err ? nullptr : maps.data; rest;) {
		const char *path = strchr(strsep(&rest, "\n"), '/');

		for (size_t i = 0; path && i < ARRAY_SIZE(library_files); i++) {
			const struct library_file *file = &library_files[i];

			if (libraries->loaded[file->library] ||
			    fnmatch(file->pattern, strrchr(path, '/') + 1, 0))
				continue;
			libraries->loaded[file->library] = true;
			libraries->versions[file->library] = read_version(host, pid, file, path);
		}
	}
	return host_is_fatal(host, err) ? host_get_fatal_error(host) ?: err : 0;
}
