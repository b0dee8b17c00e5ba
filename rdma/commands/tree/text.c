// SPDX-License-Identifier: MIT
/* resource tree as indented text, with long runs folded into one line each. */
#include <stdlib.h>

#include "base/cleanup.h"
#include "base/map.h"
#include "commands/tree/tree.h"

constexpr int INDENT = 2;
constexpr int UNFOLDED_MAX = 4;
constexpr int ID_RANGES_SHOWN = 4;
constexpr int PEERS_SHOWN = 3;

static struct value get_node_value(struct branch branch, size_t index, size_t column)
{
	return node_get_value(branch_get_node(branch, index), column);
}

static void add_word(struct output *out, const char *word)
{
	buf_printf(&out->buf, "%s ", word);
}

static void add_value(struct output *out, const struct value *value)
{
	bool bad = out->color && output_is_bad(value, false);

	buf_add_string(&out->buf, bad ? COLOR_BAD : "");
	if (value->style == STYLE_SIZE && out->terminal)
		output_add_size(&out->buf, value->number);
	else
		output_add_value(out, &out->buf, value);
	buf_add_string(&out->buf, bad ? COLOR_OFF " " : " ");
}

static void add_column(struct output *out, const struct tree_node *node, size_t column)
{
	enum role role = node_get_tier(node)->columns[column].role;
	struct value value = node_get_value(node, column);

	if (!value.type || role == ROLE_HIDDEN)
		return;
	if (node_get_tier(node)->resource && !column)
		add_word(out, node_get_tier(node)->key);
	else if (role != ROLE_BARE)
		add_word(out, node_get_tier(node)->columns[column].name);
	add_value(out, &value);
}

/* Appends the first few ranges of ids, and the last. */
static void add_ids(struct output *out, struct branch run)
{
	size_t ranges = 0;

	for (size_t at = 0; at < run.count; ranges++) {
		struct value ids = { .type = TYPE_RANGE };

		ids.range.first = ids.range.last = (uint32_t)get_node_value(run, at, 0).number;
		for (; at < run.count && get_node_value(run, at, 0).number <= ids.range.last + 1ULL;
		     at++)
			ids.range.last = (uint32_t)get_node_value(run, at, 0).number;
		if (ranges >= ID_RANGES_SHOWN - 1 && at < run.count)
			continue;
		buf_add_string(&out->buf, ranges >= ID_RANGES_SHOWN ? ",...," : ranges ? "," : "");
		value_format(&out->buf, &ids);
	}
	buf_add_char(&out->buf, ' ');
}

static void add_total(struct output *out, struct branch run, size_t column)
{
	struct value total = { .type = TYPE_NUMBER, .style = STYLE_SIZE };

	for (size_t i = 0; i < run.count; i++) {
		struct value length = get_node_value(run, i, column);

		if (length.type && length.number != IMPLICIT_MR_LENGTH)
			total.number = add_capped(total.number, length.number);
	}
	add_word(out, "total");
	add_value(out, &total);
}

static void add_peers(struct output *out, struct branch run, size_t column)
{
	CLEANUP(map_free) struct map hosts = {};

	for (size_t i = 0; i < run.count; i++) {
		struct value peer = get_node_value(run, i, column);
		struct address host;
		bool added = false;

		if (!peer.type)
			continue;
		host = *peer.address;
		host.has_port = false;
		peer.address = &host;
		out->buf.failed |= !map_add(&hosts, host.bytes, sizeof(host.bytes), 0, &added);
		if (!added || hosts.count > PEERS_SHOWN)
			continue;
		buf_add_string(&out->buf, hosts.count > 1 ? "," : "peers ");
		value_format(&out->buf, &peer);
	}
	if (hosts.count > PEERS_SHOWN)
		buf_printf(&out->buf, " and %zu more", hosts.count - PEERS_SHOWN);
	buf_add_string(&out->buf, hosts.count ? " " : "");
}

static void add_folded(struct output *out, struct branch run, size_t count)
{
	const struct tree_node *first = branch_get_node(run, 0);

	add_word(out, node_get_tier(first)->key);
	add_ids(out, run);
	buf_printf(&out->buf, "count %zu ", count);
	for (size_t i = 0; node_get_tier(first)->columns[i].name; i++) {
		enum role role = node_get_tier(first)->columns[i].role;

		if (role == ROLE_GROUP_KEY)
			add_column(out, first, i);
		else if (role == ROLE_SUMMED)
			add_total(out, run, i);
		else if (role == ROLE_PEER)
			add_peers(out, run, i);
	}
}

/* Prints one line for @count nodes, folded if they are several, and then their children. */
static int print_line(struct output *out, bool fold, struct branch run, size_t count)
{
	const struct tree_node *first = branch_get_node(run, 0);
	int err;

	buf_add_repeated(&out->buf, ' ', run.depth * INDENT);
	if (count > 1)
		add_folded(out, run, count);
	for (size_t i = 0; count == 1 && node_get_tier(first)->columns[i].name; i++)
		add_column(out, first, i);
	if (out->buf.length && out->buf.data[out->buf.length - 1] == ' ')
		out->buf.length--;
	buf_add_char(&out->buf, '\n');
	err = output_drain(out);
	run.depth++;
	if (count > 1)
		branch_sort(run);
	return err ?: tree_print_text(out, fold, run);
}

static int compare_group_keys(const struct tree_node *a, const struct tree_node *b)
{
	int order = 0;

	for (size_t i = 0; !order && node_get_tier(a)->columns[i].name; i++)
		if (node_get_tier(a)->columns[i].role == ROLE_GROUP_KEY)
			order = column_compare(a, b, i);
	return order;
}

static bool is_same_group(const struct tree_node *a, const struct tree_node *b)
{
	return !compare_group_keys(a, b);
}

static int compare_groups(const void *first, const void *second, void *data)
{
	size_t depth = *(size_t *)data;
	int order = compare_group_keys(path_get_node(first, depth), path_get_node(second, depth));

	return order ? order : path_compare(first, second, depth);
}

static int print_run(struct output *out, bool fold, struct branch run)
{
	struct branch one;
	size_t count = 0;
	int err = 0;

	for (struct branch rest = run; branch_split(&rest, is_same_node, &one);)
		count++;
	if (fold && count > UNFOLDED_MAX && node_get_tier(branch_get_node(run, 0))->resource)
		return print_line(out, fold, run, count);
	while (!err && branch_split(&run, is_same_node, &one))
		err = print_line(out, fold, one, 1);
	return err;
}

int tree_print_text(struct output *out, bool fold, struct branch branch)
{
	struct branch tier, run;
	int err = 0;

	while (!err && branch_split(&branch, is_same_tier, &tier)) {
		if (fold && tier.count > UNFOLDED_MAX &&
		    node_get_tier(branch_get_node(tier, 0))->resource)
			qsort_r(tier.paths, tier.count, sizeof(*tier.paths), compare_groups,
				&tier.depth);
		while (!err && branch_split(&tier, is_same_group, &run))
			err = print_run(out, fold, run);
	}
	return err;
}
