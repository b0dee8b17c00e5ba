// SPDX-License-Identifier: MIT
/* resource tree as nested JSON. Each device is a row, which is written as it is walked. */
#include "output/json.h"

#include "commands/tree/tree.h"

static int print_node(struct output *out, struct branch branch, int depth);

static int print_tier(struct output *out, struct branch tier, int depth)
{
	struct branch child;
	int err = 0;

	buf_add_char(&out->buf, ',');
	json_add_key(&out->buf, node_get_tier(branch_get_node(tier, 0))->key, depth);
	buf_add_char(&out->buf, '[');
	while (!err && branch_split(&tier, is_same_node, &child)) {
		err = print_node(out, child, depth);
		if (tier.count)
			json_add_item_separator(&out->buf, depth);
	}
	buf_add_char(&out->buf, ']');
	return err;
}

/* The node that @branch has in common: its columns, of which the first is always there, and lists.
 */
static int print_node(struct output *out, struct branch branch, int depth)
{
	const struct tree_node *node = branch_get_node(branch, 0);
	struct branch tier;
	int err = 0;

	for (size_t i = 0; node_get_tier(node)->columns[i].name; i++) {
		struct value value = node_get_value(node, i);

		if (!value.type)
			continue;
		buf_add_char(&out->buf, i ? ',' : '{');
		json_add_key(&out->buf, node_get_tier(node)->columns[i].name,
			     json_get_member_depth(depth));
		json_add_value(&out->buf, &value, json_get_member_depth(depth));
	}
	branch.depth++;
	while (!err && branch_split(&branch, is_same_tier, &tier))
		err = print_tier(out, tier, json_get_member_depth(depth));
	json_add_newline(&out->buf, depth);
	buf_add_char(&out->buf, '}');
	return err ?: output_drain(out);
}

int tree_print_json(struct output *out, struct branch root)
{
	struct branch device;
	int err = 0;

	while (!err && branch_split(&root, is_same_node, &device)) {
		err = print_node(out, device, json_begin_row(out));
		json_end_row(out);
		out->rows++;
	}
	return err;
}
