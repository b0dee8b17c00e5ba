/* SPDX-License-Identifier: MIT */
/* The site's configuration file, which rdmatool-port(8) describes: roles, and expected ports. */
#ifndef SOURCE_SITE_CONFIG_H
#define SOURCE_SITE_CONFIG_H

#include "host/host.h"
#include "model/value.h"

enum port_role : uint8_t {
	ROLE_UNKNOWN, /* The port could not be read, or the roles are not loaded. */
	ROLE_COMPUTE,
	ROLE_STORAGE,
	ROLE_FRONTEND,
	ROLE_NVLINK,
	ROLE_SPARE,
	ROLE_VIRTUAL, /* A representor, a plane, or a VF that the host reserves for pods or guests.
		       */
};

extern const struct name port_roles[];

struct role_statement {
	enum port_role role;
	const char *name; /* DEV, DEV/PORT, a PCI address or an interface. */
};

struct port_expectation {
	enum port_role role; /* ROLE_UNKNOWN counts the ports of all roles. */
	uint64_t port_count;
	uint64_t rate; /* In bits per second, or 0 for any. */
};

/* Both arrays are in the order of the file. */
struct site_config {
	const struct role_statement *statements;
	size_t statement_count;
	const struct port_expectation *expectations;
	size_t expectation_count;
};

/* Scans N or N@SPEED, with SPEED in Gb/s, and advances *@text. */
[[nodiscard]] bool port_expectation_scan(const char **text, struct port_expectation *expected);

/* The result is in @arena. It is empty if there is no file, or if a capture lacks the fact. */
[[nodiscard]] int host_read_site_config(struct host *host, struct arena *arena,
					struct site_config *config);

#endif
