// SPDX-License-Identifier: MIT
/* resource tree: gathering and nesting the rows. */
#include "commands/tree/tree.h"

#include <stdlib.h>

#include "base/cleanup.h"
#include "base/map.h"
#include "commands/listing.h"

constexpr int SHARED_DEPTH = 3; /* Device, owner, context. */

enum {
	TIER_DEVICE = RESOURCE_KINDS,
	TIER_HOST_DEVICE, /* In place of TIER_DEVICE, if there are several hosts. */
	TIER_OWNER,
	TIERS
};

/* clang-format off */
static const struct tier tiers[TIERS] = {
	[TIER_DEVICE] = { "devices", false, { { "ifindex", ROLE_HIDDEN }, { "ifname", ROLE_BARE } } },
	[TIER_HOST_DEVICE] = { "devices", false, { { "host" }, { "ifindex", ROLE_HIDDEN },
						   { "ifname", ROLE_BARE } } },
	[TIER_OWNER] = { "owners", false, { { "owner", ROLE_HIDDEN }, { "process" },
					    { "process-name", ROLE_BARE }, { "user" }, { "job" },
					    { "netns" } } },
	[KIND_CTX] = { "ctx", true, { { "ctxn" } } },
	[KIND_PD] = { "pd", true, { { "pdn" } } },
	[KIND_CQ] = { "cq", true, { { "cqn" }, { "cqe" } } },
	[KIND_QP] = { "qp", true, { { "lqpn" }, { "port", ROLE_HIDDEN }, { "type", ROLE_GROUP_KEY },
				    { "state", ROLE_GROUP_KEY }, { "local-addr", ROLE_HIDDEN },
				    { "peer-addr", ROLE_PEER } } },
	[KIND_MR] = { "mr", true, { { "mrn" }, { "mrlen", ROLE_SUMMED } } },
	[KIND_SRQ] = { "srq", true, { { "srqn" } } },
	[KIND_CM_ID] = { "cm_id", true, { { "cm-idn" }, { "cm-state", ROLE_GROUP_KEY }, { "lqpn" },
					  { "local-addr" }, { "peer-addr", ROLE_PEER } } },
};
/* clang-format on */

struct tree {
	struct diag *diag;
	size_t top; /* The tier of the devices. */
	const struct field *kind, *fields[TIERS][TREE_COLUMNS_MAX + 1];
	/* Rows come in runs, which share their upper nodes. */
	const struct tree_node *latest[TIERS];
	struct map layouts, shared;
	struct buf paths, key;
	struct arena arena;
};

struct value node_get_value(const struct tree_node *node, size_t column)
{
	struct value value = node->layout->values[column];

	value.number = value.type ? node->contents[column] : 0;
	return value;
}

const struct tree_node *path_get_node(const struct path *path, size_t depth)
{
	const struct tree_node *node = path->last;

	while (node->layout->depth > depth)
		node = node->parent;
	return node->layout->depth == depth ? node : nullptr;
}

int column_compare(const struct tree_node *a, const struct tree_node *b, size_t column)
{
	struct value left = node_get_value(a, column), right = node_get_value(b, column);

	return value_compare(&left, &right);
}

static int node_compare(const struct tree_node *a, const struct tree_node *b)
{
	int order = 0;

	if (a == b || !a || !b)
		return COMPARE(a != nullptr, b != nullptr);
	if (node_get_tier(a) != node_get_tier(b))
		return COMPARE(node_get_tier(a), node_get_tier(b));
	for (size_t i = 0; !order && node_get_tier(a)->columns[i].name; i++)
		order = column_compare(a, b, i);
	return order;
}

int path_compare(const struct path *a, const struct path *b, size_t depth)
{
	int order = 0;

	if (a->last->parent == b->last->parent && a->last->layout->depth >= depth)
		return node_compare(a->last, b->last);
	for (; !order && depth < TREE_DEPTH; depth++)
		order = node_compare(path_get_node(a, depth), path_get_node(b, depth));
	return order;
}

static int compare_paths(const void *first, const void *second, void *depth)
{
	return path_compare(first, second, *(size_t *)depth);
}

void branch_sort(struct branch branch)
{
	if (branch.count)
		qsort_r(branch.paths, branch.count, sizeof(*branch.paths), compare_paths,
			&branch.depth);
}

bool is_same_tier(const struct tree_node *a, const struct tree_node *b)
{
	return node_get_tier(a) == node_get_tier(b);
}

bool is_same_node(const struct tree_node *a, const struct tree_node *b)
{
	return !node_compare(a, b);
}

bool branch_split(struct branch *branch,
		  bool (*same)(const struct tree_node *, const struct tree_node *),
		  struct branch *front)
{
	size_t depth = branch->depth;

	for (; branch->count && !branch_get_node(*branch, 0); branch->count--)
		branch->paths++;
	*front = (struct branch){ branch->paths, 0, depth };
	for (; branch->count && same(branch_get_node(*front, 0), branch_get_node(*branch, 0));
	     branch->count--) {
		branch->paths++;
		front->count++;
	}
	return front->count;
}

static bool matches_row(const struct tree_node *node, struct row *row,
			const struct field *const *fields)
{
	for (size_t i = 0; fields[i]; i++) {
		struct value value = node_get_value(node, i);

		if (value_compare(row_get_value(row, fields[i]), &value))
			return false;
	}
	return true;
}

/* NULL means no memory. */
static const struct tree_node *new_node(struct tree *tree, struct row *row, size_t tier,
					const struct tree_node *parent)
{
	uint64_t contents[TREE_COLUMNS_MAX];
	struct node_layout layout, *shared;
	struct tree_node *node;
	size_t count = 0;

	/* Its bytes are a key, padding included. */
	memset(&layout, 0, sizeof(layout));
	layout.tier = &tiers[tier];
	layout.depth = parent ? parent->layout->depth + 1 : 0;
	for (size_t i = 0; tree->fields[tier][i]; i++) {
		struct value value = *row_get_value(row, tree->fields[tier][i]);

		value_copy_to_arena(&value, &tree->arena);
		contents[i] = value.number;
		if (!value.type)
			continue;
		count = i + 1;
		layout.values[i].type = value.type;
		layout.values[i].style = value.style;
		layout.values[i].length = value.length;
		layout.values[i].names = value.names;
	}
	shared = map_add(&tree->layouts, &layout, sizeof(layout), sizeof(layout), nullptr);
	node = arena_alloc(&tree->arena, sizeof(*node) + count * sizeof(contents[0]));
	if (!shared || tree->arena.failed)
		return nullptr;
	*shared = layout;
	node->layout = shared;
	node->parent = parent;
	memcpy(node->contents, contents, count * sizeof(contents[0]));
	return node;
}

/* The rows of several processes may alternate, and must not each bring an owner and a context. */
static const struct tree_node *intern_node(struct tree *tree, struct row *row, size_t tier,
					   const struct tree_node *parent)
{
	const struct tree_node **node;

	tree->key.length = 0;
	buf_add(&tree->key, &parent, sizeof(const struct tree_node *));
	for (const struct field *const *field = tree->fields[tier]; *field; field++) {
		buf_add_char(&tree->key, (char)row_get_value(row, *field)->type);
		value_format(&tree->key, row_get_value(row, *field));
		buf_add_char(&tree->key, '\0');
	}
	node = map_add(&tree->shared, buf_get_string(&tree->key), tree->key.length,
		       sizeof(const struct tree_node *), nullptr);
	if (node && !*node)
		*node = new_node(tree, row, tier, parent);
	return node ? *node : nullptr;
}

static int add_row(struct row *row, void *data)
{
	struct tree *tree = data;
	size_t kind = row_get_value(row, tree->kind)->number;
	const size_t nesting[TREE_DEPTH] = { tree->top, TIER_OWNER, KIND_CTX, KIND_PD, kind };
	struct path path = {};

	for (size_t i = 0; i < TREE_DEPTH && (!i || nesting[i - 1] != kind); i++) {
		const struct field *const *fields = tree->fields[nesting[i]];
		const struct tree_node **node = &tree->latest[nesting[i]];

		/* A row may have nothing at a tier, as a kernel QP has no context. */
		if (!row_get_value(row, fields[0])->type)
			continue;
		if (!*node || (*node)->parent != path.last || !matches_row(*node, row, fields))
			*node = (i < SHARED_DEPTH ? intern_node : new_node)(tree, row, nesting[i],
									    path.last);
		if (!*node)
			return diag_no_memory(tree->diag);
		path.last = *node;
	}
	buf_add(&tree->paths, &path, sizeof(path));
	return tree->paths.failed ? diag_no_memory(tree->diag) : 0;
}

static int print_tree(struct listing_command *listing)
{
	struct tree tree = { listing->invocation->diag,
			     query_has_several_hosts(listing->query) ? TIER_HOST_DEVICE :
								       TIER_DEVICE,
			     .kind = query_find_field(listing->query, "kind") };
	struct output *out = &listing->out;
	bool fold = !option_count_uses(&listing->invocation->options, "details");
	struct branch root;
	int err;

	for (size_t tier = 0; tier < TIERS; tier++) {
		for (size_t i = 0; tiers[tier].columns[i].name; i++) {
			tree.fields[tier][i] =
				query_find_field(listing->query, tiers[tier].columns[i].name);
			if (!tree.fields[tier][i])
				return -EINVAL;
		}
	}
	err = query_each(listing->query, add_row, &tree);
	root = (struct branch){ BUF_ITEMS(&tree.paths, struct path),
				BUF_COUNT(&tree.paths, struct path) };
	if (!err) {
		branch_sort(root);
		err = out->format->json ? tree_print_json(out, root) :
					  tree_print_text(out, fold, root);
	}
	map_free(&tree.layouts);
	map_free(&tree.shared);
	buf_free(&tree.key);
	buf_free(&tree.paths);
	arena_free(&tree.arena);
	return listing_command_end(listing, err);
}

/* These options, and the formats that have columns, need plain rows instead of a tree. */
static bool needs_flat_rows(const struct listing_command *listing)
{
	static const char *const options[] = { "fields", "sort", "limit", "count-by", "interval" };

	for (size_t i = 0; i < ARRAY_SIZE(options); i++)
		if (option_count_uses(&listing->invocation->options, options[i]))
			return true;
	return listing->out.format->flat;
}

int run_tree(struct invocation *invocation)
{
	CLEANUP(listing_command_close) struct listing_command listing = {};
	int err = listing_command_open(&listing, invocation, &tree_object);

	if (!err && needs_flat_rows(&listing)) {
		if (listing.out.format == &text_format &&
		    !option_count_uses(&invocation->options, "format"))
			listing.out.format = &table_format;
		return listing_command_shape(&listing) ?: listing_command_run(&listing);
	}
	err = err ?: session_snapshot_begin(invocation->session);
	if (err)
		return err;
	err = print_tree(&listing);
	if (!err && listing.out.terminal)
		session_warn_of_devices_elsewhere(invocation->session);
	session_snapshot_end(invocation->session);
	return err;
}
