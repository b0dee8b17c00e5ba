// SPDX-License-Identifier: MIT
/* Finds the type of a stored fact by its key. The type has the redaction rule. */
#include "base/number.h"
#include "host/file_types.h"
#include "redact/internal.h"
#include "source/fact_types.h"
#include "source/nldev/nldev.h"

static const struct fact_type *const fact_types[] = {
/* NOLINTBEGIN(bugprone-macro-parentheses): not an expression. */
#define FACT_TYPE(name) &name,
/* NOLINTEND(bugprone-macro-parentheses) */
#include "source/fact_types.def"
#undef FACT_TYPE
};

/* @key is "nldev COMMAND" and the request's arguments. */
static const struct fact_type *match_request(const char *key, struct buf *out)
{
	static const struct fact_type kept = { .form = FORM_NETLINK },
				      raw = { .form = FORM_DROPPED };
	const char *rest = key + strlen("nldev ");
	uint64_t command;

	if (number_scan_digits(&rest, 10, &command))
		return nullptr;
	if (command == CMD_RES_QP_GET_RAW || command == CMD_RES_CQ_GET_RAW ||
	    command == CMD_RES_MR_GET_RAW || command == CMD_RES_SRQ_GET_RAW)
		return &raw;
	if (command > CMD_FRMR_POOLS_GET || !request_may_stay(rest))
		return nullptr;
	buf_add_string(out, key);
	return &kept;
}

static size_t count_spaces(const char *text)
{
	size_t count = 0;

	for (; *text; text++)
		count += *text == ' ';
	return count;
}

/* Matches @key as the key of @type, followed by the word @suffix unless that is nullptr. */
static const struct fact_type *match_sample(struct pseudonym_map *map, const struct fact_type *type,
					    const char *key, const char *suffix, struct buf *out)
{
	const char *end = suffix ? strrchr(key, ' ') : key + strlen(key);
	CLEANUP(buf_free) struct buf stem = {};

	if (strncmp(key, type->key, strcspn(type->key, "<")) != 0)
		return nullptr;
	/* In "netdev later", the last word is a name. */
	if (suffix &&
	    (!end || strcmp(end + 1, suffix) != 0 || count_spaces(key) <= count_spaces(type->key)))
		return nullptr;
	buf_add(&stem, key, (size_t)(end - key));
	if (type->form == FORM_REQUEST)
		type = match_request(buf_get_string(&stem), out);
	else if (!pattern_rewrite(map, type->key, buf_get_string(&stem), out))
		type = nullptr;
	if (type)
		buf_add_string(out, end);
	return type;
}

/* The whole key comes first, because a path can end in the text of a suffix. */
static const struct fact_type *match_file(struct pseudonym_map *map, const char *key,
					  const char *path, struct buf *out)
{
	for (const struct fact_type *file = find_file_type(path)->files; file && file->key; file++)
		if (match_sample(map, file, key, nullptr, out) ||
		    match_sample(map, file, key, SECOND_SUFFIX_DEFAULT, out))
			return file;
	return nullptr;
}

/* The length of "netns INODE ", or 0. */
static size_t get_netns_prefix_length(const char *key)
{
	size_t length = strlen("netns ");

	if (strncmp(key, "netns ", length) != 0)
		return 0;
	length += strspn(key + length, DECIMAL_DIGITS);
	return key[length] == ' ' ? length + 1 : 0;
}

const struct fact_type *fact_rule_find(struct pseudonym_map *map, const char *key, struct buf *out)
{
	size_t prefix_length = get_netns_prefix_length(key);

	buf_add(out, key, prefix_length);
	key += prefix_length;

	const char *space = strchr(key, ' ');
	const struct fact_type *found =
		space && space[1] == '/' ? match_file(map, key, space + 1, out) : nullptr;

	for (size_t i = 0; !found && i < ARRAY_SIZE(fact_types); i++) {
		const struct fact_type *type = fact_types[i];

		found = match_sample(map, type, key, type->second_suffix ?: SECOND_SUFFIX_DEFAULT, out) ?:
				match_sample(map, type, key, type->first_suffix, out);
	}
	return found;
}
