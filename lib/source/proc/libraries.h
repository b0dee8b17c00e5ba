/* SPDX-License-Identifier: MIT */
/* Which communication libraries a process has mapped, for the producer of job-variables. */
#ifndef SOURCE_PROC_LIBRARIES_H
#define SOURCE_PROC_LIBRARIES_H

#include "host/host.h"

#define LIBRARY_VERSION(major, minor, patch) ((major) * 10000U + (minor) * 100U + (patch))

enum library_id : uint8_t {
	LIBRARY_NCCL, /* Or RCCL, whose version is unknown. */
	LIBRARY_UCX,
	LIBRARY_NCCL_PLUGIN, /* A network plugin. */
	LIBRARY_COUNT
};

extern const char *const library_names[LIBRARY_COUNT];

struct loaded_libraries {
	bool known;
	bool loaded[LIBRARY_COUNT];
	uint32_t versions[LIBRARY_COUNT]; /* From LIBRARY_VERSION(), or 0 if unknown. */
};

/* Whether @library is known to be older than @version. An unknown one counts as the latest. */
static inline bool library_is_older(const struct loaded_libraries *libraries,
				    enum library_id library, uint32_t version)
{
	return libraries->versions[library] && libraries->versions[library] < version;
}

/* Parses MAJOR.MINOR.PATCH at the start of @text. Returns 0 for anything else. */
uint32_t library_parse_version(const char *text);

/* Reads the live process. Only a fatal error is returned; after any other, .known is false. */
[[nodiscard]] int process_find_libraries(struct host *host, uint32_t pid,
					 struct loaded_libraries *libraries);

#endif
