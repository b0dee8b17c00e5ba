/* SPDX-License-Identifier: MIT */
/*
 * How NCCL and UCX read their variables, and which ports those select. Where versions differ, the
 * version that the process has loaded counts, or else NCCL 2.32 and UCX 1.23.
 */
#ifndef ANALYSIS_JOBS_LIBRARIES_H
#define ANALYSIS_JOBS_LIBRARIES_H

#include "source/proc/environment.h"

/* NCCL reads no more entries of its list, and uses no more ports. */
constexpr unsigned int NCCL_DEVICES_MAX = 32;

constexpr uint32_t NCCL_CHOOSES_GID = LIBRARY_VERSION(2, 21, 5);
constexpr uint32_t UCX_OPTIONAL_PORTS = LIBRARY_VERSION(1, 21, 0); /* And '^'. */

struct job_library {
	const char *name;
	enum library_id id;
	enum job_variable devices, gid_index;
	const char *traffic_class;  /* The name of that variable. */
	const char *automatic;	    /* The GID index that lets the library choose for each port. */
	const char *per_port_since; /* The first version that does so, unless all do. */
	bool has_prefixes; /* A name selects all devices that start with it, unless after '='. */
	/* False if the variables disable the verbs transport, or NCCL's built-in one. */
	bool (*uses_verbs)(const struct job_variables *variables);
};

extern const struct job_library nccl_library, ucx_library;

/* Whether NCCL_IB_DISABLE is set, but a plugin that ignores it may still use verbs. */
bool nccl_plugin_may_use_verbs(const struct job_variables *variables);

/* The value of NCCL_IB_HCA or UCX_NET_DEVICES. */
struct device_selector {
	const struct job_library *library;
	const struct loaded_libraries *loaded;
	bool excludes, prefixes;
	const char *entries; /* What follows '^' and '='. */
};

struct selector_entry {
	const char *text; /* .length bytes, of which the first .name_length are the name. */
	int length, name_length;
	int suffix_length;  /* The last bytes, which are NCCL's ":RAIL:PLANE". */
	long port;	    /* Negative for all. */
	unsigned int count; /* Of the entries up to this one. */
};

struct device_selector job_parse_selector(const struct job_library *library,
					  const struct job_variables *variables);

/* Advances @entry, which is zeroed at first. Returns false at the end. */
bool selector_next_entry(const struct device_selector *selector, struct selector_entry *entry);

enum port_match : uint8_t {
	MATCH_NONE,
	MATCH_IMPLIED, /* By a prefix, by 'all', or because nothing excludes it. */
	MATCH_NAMED,   /* By the device's whole name. */
};

/* How one entry matches a port, whether the list selects or excludes. */
enum port_match selector_match_entry(const struct device_selector *selector,
				     const struct selector_entry *entry, const char *device,
				     uint32_t port);

/* The best match of a port among the entries that the library reads. */
enum port_match selector_match_port(const struct device_selector *selector, const char *device,
				    uint32_t port);

/* Whether the variables select the port, whatever its state. */
enum port_match job_selects_port(const struct job_library *library,
				 const struct job_variables *variables, const char *device,
				 uint32_t port);

/* Parses @variable as NCCL does. Returns @fallback if it is unset, AUTO, or a value that NCCL
 * ignores. */
long long nccl_get_number(const struct job_variables *variables, enum job_variable variable,
			  long long fallback);

/* Whether NCCL ignores the value of @variable, which is neither empty nor AUTO. */
bool nccl_ignores_value(const struct job_variables *variables, enum job_variable variable);

/*
 * The first version of @library that reads @variable as this file does. nullptr if all do, or if
 * the loaded version is known.
 */
const char *job_find_min_version(const struct job_library *library,
				 const struct job_variables *variables, enum job_variable variable);

#endif
