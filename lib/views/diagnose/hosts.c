// SPDX-License-Identifier: MIT
/* Finds the host that a log is about. */
#include <ctype.h>

#include "base/cleanup.h"
#include "views/diagnose/sources.h"

static constexpr size_t LABEL_MAX = 63;

/* The entry of the first label of @name, in lower case. */
static struct topology_host **find_label(struct diagnose *diagnose, const char *name, size_t length,
					 bool *added)
{
	char label[LABEL_MAX];

	if (length > LABEL_MAX)
		return nullptr;
	for (size_t i = 0; i < length; i++)
		label[i] = (char)tolower((unsigned char)name[i]);
	return added ? map_add(&diagnose->host_names, label, length, sizeof(struct topology_host *),
			       added) :
		       map_find(&diagnose->host_names, label, length);
}

/* A label that several hosts have names none. */
static void index_hosts(struct diagnose *diagnose)
{
	if (diagnose->host_names.count)
		return;
	FOR_EACH_HOST(host, diagnose->diagnosis.topology) {
		bool added = false;
		struct topology_host **entry =
			host->name ?
				find_label(diagnose, host->name, strcspn(host->name, "."), &added) :
				nullptr;

		if (entry)
			*entry = added ? host : nullptr;
	}
	diagnose->diagnosis.arena.failed |= diagnose->host_names.arena.failed;
}

static bool is_word_boundary(const char *text, size_t offset)
{
	return !offset || !isalnum((unsigned char)text[offset - 1]) ||
	       !isalnum((unsigned char)text[offset]);
}

/* The last match wins, and of those that end together the longest. */
struct topology_host *diagnose_find_host_of_file(struct diagnose *diagnose, const char *path)
{
	struct topology_host *first = diagnose->diagnosis.topology->hosts;

	if (!first || !first->next)
		return first;
	index_hosts(diagnose);
	for (size_t end = strlen(path); end; end--) {
		if (!is_word_boundary(path, end))
			continue;
		for (size_t start = end > LABEL_MAX ? end - LABEL_MAX : 0; start < end; start++) {
			struct topology_host **entry =
				is_word_boundary(path, start) ?
					find_label(diagnose, path + start, end - start, nullptr) :
					nullptr;

			if (entry)
				return *entry;
		}
	}
	return nullptr;
}

/* Writes @name with '#' for each run of digits, and returns the length of that pattern. */
static size_t format_name_pattern(char pattern[static LABEL_MAX], const char *name, size_t length)
{
	size_t count = 0;

	for (size_t i = 0; i < length && count < LABEL_MAX; i++) {
		if (!isdigit((unsigned char)name[i]))
			pattern[count++] = (char)tolower((unsigned char)name[i]);
		else if (!count || pattern[count - 1] != '#')
			pattern[count++] = '#';
	}
	return count;
}

/* A name that starts with a digit would match any number in a path. */
static void index_name_patterns(struct diagnosis *diagnosis, struct map *patterns)
{
	char pattern[LABEL_MAX];

	FOR_EACH_HOST(host, diagnosis->topology)
		if (host->name && isalpha((unsigned char)*host->name))
			diagnosis_add_entry(
				diagnosis, patterns, pattern,
				format_name_pattern(pattern, host->name, strcspn(host->name, ".")),
				0);
}

/* The last part of @path that has one of the @patterns, unless that host has a capture. */
static const char *find_uncaptured_name(struct diagnose *diagnose, const struct map *patterns,
					const char *path)
{
	char pattern[LABEL_MAX];

	for (size_t end = strlen(path); end; end--) {
		if (!is_word_boundary(path, end))
			continue;
		for (size_t start = end > LABEL_MAX ? end - LABEL_MAX : 0; start < end; start++) {
			if (!is_word_boundary(path, start) ||
			    !map_find(patterns, pattern,
				      format_name_pattern(pattern, path + start, end - start)))
				continue;
			return find_label(diagnose, path + start, end - start, nullptr) ?
				       nullptr :
				       arena_printf(&diagnose->diagnosis.arena, "%.*s",
						    (int)(end - start), path + start);
		}
	}
	return nullptr;
}

/* A file with several local addresses may be a launcher's, with the output of other hosts. */
void diagnose_name_uncaptured_hosts(struct diagnose *diagnose)
{
	const struct buf *items = &diagnose->logs->contexts.items;
	const struct log_context *contexts = BUF_ITEMS(items, struct log_context);
	size_t count = BUF_COUNT(items, struct log_context);
	CLEANUP(map_free) struct map patterns = {};

	index_hosts(diagnose);
	index_name_patterns(&diagnose->diagnosis, &patterns);
	for (size_t index = 0; index < count;) {
		const struct log_context *first = &contexts[index];
		bool has_one_address = first->has_address[0];
		const char *name;

		for (; index < count && contexts[index].file_index == first->file_index; index++)
			has_one_address &= !memcmp(contexts[index].addresses[0].bytes,
						   first->addresses[0].bytes,
						   sizeof(first->addresses[0].bytes));
		name = has_one_address ? find_uncaptured_name(diagnose, &patterns, first->file) :
					 nullptr;
		if (name)
			diagnosis_assign_address(&diagnose->diagnosis, &first->addresses[0], name);
	}
}
