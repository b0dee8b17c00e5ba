// SPDX-License-Identifier: MIT
#include "analysis/jobs/libraries.h"

#include <stdlib.h>
#include <strings.h>

#include "base/number.h"

static constexpr uint32_t NCCL_EMPTY_PORTS = LIBRARY_VERSION(2, 30, 7);
static constexpr uint32_t NCCL_IGNORES_TEXT = LIBRARY_VERSION(2, 32, 3);
static constexpr uint32_t NCCL_STRICT_NUMBERS = LIBRARY_VERSION(2, 32, 6);
static constexpr uint32_t UCX_RANGES = LIBRARY_VERSION(1, 22, 0);

/* The maximum of a variable that NCCL_STRICT_NUMBERS applies to, or else 0. */
static long long get_strict_maximum(enum job_variable variable)
{
	static const long long maximums[JOB_VARIABLES] = {
		[NCCL_IB_GID_INDEX] = INT32_MAX,
		[NCCL_IB_TC] = UINT8_MAX,
		[NCCL_IB_SL] = 15,
		[NCCL_IB_ROCE_VERSION_NUM] = INT32_MAX,
	};

	return maximums[variable];
}

/* Older versions accept any base and trailing text, and the oldest read other text as 0. */
static bool parse_nccl_number(const struct job_variables *variables, enum job_variable variable,
			      long long *number)
{
	const struct loaded_libraries *loaded = &variables->libraries;
	const char *text = variables->values[variable];
	long long maximum = get_strict_maximum(variable);
	bool strict = maximum && !library_is_older(loaded, LIBRARY_NCCL, NCCL_STRICT_NUMBERS);
	char *end;

	if (!text || !*text)
		return false;
	errno = 0;
	*number = strtoll(text, &end, strict ? 10 : 0);
	if (errno || (end == text && !library_is_older(loaded, LIBRARY_NCCL, NCCL_IGNORES_TEXT)))
		return false;
	return !strict || (!*end && *number >= -1 && *number <= maximum);
}

long long nccl_get_number(const struct job_variables *variables, enum job_variable variable,
			  long long fallback)
{
	long long number;

	return parse_nccl_number(variables, variable, &number) && number != -1 ? number : fallback;
}

static bool is_auto(const char *text)
{
	text += strspn(text, " \t");
	return !strncasecmp(text, "auto", 4) && !text[4 + strspn(text + 4, " \t")];
}

bool nccl_ignores_value(const struct job_variables *variables, enum job_variable variable)
{
	const char *text = variables->values[variable];
	long long number;

	return text && *text && !is_auto(text) && !parse_nccl_number(variables, variable, &number);
}

/* NCCL_NET names a transport. Those that read NCCL_IB_* have names such as IB and IBext_v8. */
static bool selects_verbs_transport(const struct job_variables *variables)
{
	const char *transport = variables->values[NCCL_NET];

	return !transport || !*transport || !strncasecmp(transport, "ib", 2) ||
	       strstr(transport, "IB");
}

static bool nccl_uses_verbs(const struct job_variables *variables)
{
	const char *transport = variables->values[NCCL_NET];
	bool names_plugin = transport && !strncasecmp(transport, "IBext", strlen("IBext"));

	return selects_verbs_transport(variables) &&
	       !nccl_get_number(variables, names_plugin ? NCCL_IBEXT_DISABLE : NCCL_IB_DISABLE, 0);
}

/* NVIDIA's IBext, which HPC-X and the NGC containers have, reads only its own variable. */
bool nccl_plugin_may_use_verbs(const struct job_variables *variables)
{
	const struct loaded_libraries *libraries = &variables->libraries;
	const char *plugin = variables->values[NCCL_NET_PLUGIN];

	return selects_verbs_transport(variables) &&
	       !nccl_get_number(variables, NCCL_IBEXT_DISABLE, 0) &&
	       (!plugin || strcasecmp(plugin, "none") != 0) &&
	       (!libraries->loaded[LIBRARY_NCCL] || libraries->loaded[LIBRARY_NCCL_PLUGIN]);
}

static bool has_entry_with_prefix(const char *list, const char *prefix)
{
	for (; list; list = strchr(list, ',')) {
		list += strspn(list, ",\\");
		if (!strncmp(list, prefix, strlen(prefix)))
			return true;
	}
	return false;
}

/* UCX_TLS lists transports, or after '^' those to exclude. 'ib' is an alias for all that use verbs.
 */
static bool ucx_uses_verbs(const struct job_variables *variables)
{
	static const char *const families[] = { "all", "ib", "rc", "ud", "dc", "srd", "gga" };
	const char *transports = variables->values[UCX_TLS];

	if (!transports)
		return true;
	if (*transports == '^')
		return !has_entry_with_prefix(transports + 1, "ib");
	for (size_t i = 0; i < ARRAY_SIZE(families); i++)
		if (has_entry_with_prefix(transports, families[i]))
			return true;
	return false;
}

const struct job_library nccl_library = {
	.name = "NCCL",
	.id = LIBRARY_NCCL,
	.devices = NCCL_IB_HCA,
	.gid_index = NCCL_IB_GID_INDEX,
	.traffic_class = "NCCL_IB_TC",
	.automatic = "-1",
	.per_port_since = "2.21",
	.has_prefixes = true,
	.uses_verbs = nccl_uses_verbs,
};

const struct job_library ucx_library = {
	.name = "UCX",
	.id = LIBRARY_UCX,
	.devices = UCX_NET_DEVICES,
	.gid_index = UCX_IB_GID_INDEX,
	.traffic_class = "UCX_IB_TRAFFIC_CLASS",
	.automatic = "auto",
	.uses_verbs = ucx_uses_verbs,
};

struct device_selector job_parse_selector(const struct job_library *library,
					  const struct job_variables *variables)
{
	const char *text = variables->values[library->devices];
	struct device_selector selector = { library, &variables->libraries,
					    .entries = text ? text : "" };

	if (!text && !library->has_prefixes)
		selector.entries = "all";
	selector.excludes = *selector.entries == '^' &&
			    (library->has_prefixes ||
			     !library_is_older(selector.loaded, LIBRARY_UCX, UCX_OPTIONAL_PORTS));
	selector.entries += selector.excludes;
	selector.prefixes = library->has_prefixes && *selector.entries != '=';
	selector.entries += library->has_prefixes && !selector.prefixes;
	return selector;
}

/* NCCL reads PORT[:RAIL[:PLANE]], and only a leading number of each. */
static void parse_nccl_port(const struct device_selector *selector, struct selector_entry *entry)
{
	const char *port = entry->text + entry->name_length + 1;
	size_t length = strcspn(port, ":,");

	entry->suffix_length = (int)(entry->text + entry->length - (port + length));
	if (length || library_is_older(selector->loaded, LIBRARY_NCCL, NCCL_EMPTY_PORTS))
		entry->port = strtol(port, nullptr, 10);
}

/* UCX compares the whole text with DEVICE:PORT. */
static void parse_ucx_port(struct selector_entry *entry)
{
	char *end;

	entry->port = strtol(entry->text + entry->name_length + 1, &end, 10);
	if (end != entry->text + entry->length || entry->port <= 0) {
		entry->name_length = entry->length;
		entry->port = -1;
	}
}

bool selector_next_entry(const struct device_selector *selector, struct selector_entry *entry)
{
	do {
		entry->text = entry->text ? entry->text + entry->length : selector->entries;
		entry->text += strspn(entry->text, ",");
		entry->length = (int)strcspn(entry->text, ",");
		entry->name_length = (int)strcspn(entry->text, ",:");
	} while (entry->length && !entry->name_length);
	entry->count++;
	entry->port = -1;
	entry->suffix_length = 0;
	if (entry->name_length < entry->length && selector->library->has_prefixes)
		parse_nccl_port(selector, entry);
	else if (entry->name_length < entry->length)
		parse_ucx_port(entry);
	return entry->length;
}

/* Whether the name of @entry has the form PREFIX[FIRST-LAST]SUFFIX, and expands to @device. */
static bool matches_range(const struct selector_entry *entry, const char *device)
{
	const char *end = entry->text + entry->name_length;
	const char *at = memchr(entry->text, '[', (size_t)entry->name_length);
	uint64_t first, last, number;

	if (!at || strncmp(device, entry->text, (size_t)(at - entry->text)) != 0)
		return false;
	device += at++ - entry->text;
	if (number_scan_digits(&at, 10, &first) || *at++ != '-' ||
	    number_scan_digits(&at, 10, &last) || *at++ != ']' ||
	    number_scan_digits(&device, 10, &number))
		return false;
	return number >= first && number <= last && strlen(device) == (size_t)(end - at) &&
	       !strncmp(device, at, strlen(device));
}

static enum port_match match_ucx_name(const struct device_selector *selector,
				      const struct selector_entry *entry, const char *device)
{
	size_t length = (size_t)entry->name_length;

	if (entry->length == 3 && !strncmp(entry->text, "all", 3))
		return MATCH_IMPLIED;
	if (entry->port < 0 && library_is_older(selector->loaded, LIBRARY_UCX, UCX_OPTIONAL_PORTS))
		return MATCH_NONE;
	if (!strncmp(device, entry->text, length) && !device[length])
		return MATCH_NAMED;
	return matches_range(entry, device) &&
			       !library_is_older(selector->loaded, LIBRARY_UCX, UCX_RANGES) ?
		       MATCH_NAMED :
		       MATCH_NONE;
}

enum port_match selector_match_entry(const struct device_selector *selector,
				     const struct selector_entry *entry, const char *device,
				     uint32_t port)
{
	if (entry->port >= 0 && (unsigned long)entry->port != port)
		return MATCH_NONE;
	if (!selector->library->has_prefixes)
		return match_ucx_name(selector, entry, device);
	if (strncmp(device, entry->text, (size_t)entry->name_length) != 0)
		return MATCH_NONE;
	if (!device[entry->name_length])
		return MATCH_NAMED;
	return selector->prefixes ? MATCH_IMPLIED : MATCH_NONE;
}

enum port_match selector_match_port(const struct device_selector *selector, const char *device,
				    uint32_t port)
{
	struct selector_entry entry = {};
	enum port_match best = MATCH_NONE;
	bool empty = true;

	for (; selector_next_entry(selector, &entry); empty = false) {
		enum port_match match = selector_match_entry(selector, &entry, device, port);

		if (selector->library->has_prefixes && entry.count > NCCL_DEVICES_MAX)
			break;
		best = match > best ? match : best;
	}
	/* To NCCL an empty list matches everything. */
	return empty && selector->library->has_prefixes ? MATCH_IMPLIED : best;
}

enum port_match job_selects_port(const struct job_library *library,
				 const struct job_variables *variables, const char *device,
				 uint32_t port)
{
	struct device_selector selector = job_parse_selector(library, variables);
	enum port_match match = selector_match_port(&selector, device, port);

	if (!library->uses_verbs(variables))
		return MATCH_NONE;
	if (selector.excludes)
		return match ? MATCH_NONE : MATCH_IMPLIED;
	return match;
}

static bool has_empty_port(const struct job_variables *variables)
{
	struct device_selector selector = job_parse_selector(&nccl_library, variables);

	for (struct selector_entry entry = {}; selector_next_entry(&selector, &entry);)
		if (entry.name_length + 1 + entry.suffix_length == entry.length)
			return true;
	return false;
}

const char *job_find_min_version(const struct job_library *library,
				 const struct job_variables *variables, enum job_variable variable)
{
	const char *text = variables->values[variable];

	if (!text || variables->libraries.versions[library->id])
		return nullptr;
	if (variable == UCX_NET_DEVICES)
		return strchr(text, '[') ? "1.22" : *text == '^' ? "1.21" : nullptr;
	if (variable == NCCL_IB_GID_INDEX && is_auto(text))
		return "2.32";
	if (get_strict_maximum(variable) && nccl_ignores_value(variables, variable))
		return "2.32.6";
	if (variable == NCCL_IB_HCA && has_empty_port(variables))
		return "2.30.7";
	return variables->files[variable] && variables->files_need_version ? "2.30.3" : nullptr;
}
