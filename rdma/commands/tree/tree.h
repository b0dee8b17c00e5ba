/* SPDX-License-Identifier: MIT */
/* The rows of the object "tree", stored as paths from a device down to a resource. */
#ifndef COMMANDS_TREE_TREE_H
#define COMMANDS_TREE_TREE_H

#include "output/output.h"
#include "views/views.h"

#define TREE_DEPTH 5 /* Device, owner, context, PD, resource. */
#define TREE_COLUMNS_MAX 6

/* What text does with a column. JSON has them all. */
enum role {
	ROLE_NAMED,
	ROLE_BARE,	/* The value is printed without the name. */
	ROLE_HIDDEN,	/* Left out. */
	ROLE_GROUP_KEY, /* Only resources that agree in it fold into one line. */
	ROLE_SUMMED,	/* A folded line has the total. */
	ROLE_PEER,	/* A folded line has the hosts. */
};

/* One kind of line. The first column of a resource is its id. */
struct tier {
	const char *key; /* In JSON, of the list of these. In text, before a resource's id. */
	bool resource;
	struct {
		const char *name;
		enum role role;
	} columns[TREE_COLUMNS_MAX + 1];
};

/* What many nodes have in common: all of each column's value but its number or pointer. */
struct node_layout {
	const struct tier *tier;
	size_t depth; /* A device's is 0. */
	struct value values[TREE_COLUMNS_MAX];
};

/* There may be millions, so they hold no more than this. */
struct tree_node {
	const struct node_layout *layout;
	const struct tree_node *parent;
	uint64_t contents[]; /* For each column, the union in its value. */
};

/* A resource, and by its parents the way to it. */
struct path {
	const struct tree_node *last;
};

/* Paths that agree in their first @depth nodes, or whose first nodes were folded into one. */
struct branch {
	struct path *paths;
	size_t count, depth;
};

static inline const struct tier *node_get_tier(const struct tree_node *node)
{
	return node->layout->tier;
}

struct value node_get_value(const struct tree_node *node, size_t column);

/* NULL if the path ends above @depth. */
const struct tree_node *path_get_node(const struct path *path, size_t depth);

/* The next node of one of the branch's paths. */
static inline const struct tree_node *branch_get_node(struct branch branch, size_t index)
{
	return path_get_node(&branch.paths[index], branch.depth);
}

/* Compares the nodes from @depth down. */
int path_compare(const struct path *a, const struct path *b, size_t depth);
int column_compare(const struct tree_node *a, const struct tree_node *b, size_t column);
void branch_sort(struct branch branch);

/*
 * Moves into @front the first paths of a sorted branch whose next nodes are equal by @same. Paths
 * that have no next node are skipped. Returns false when none is left.
 */
bool branch_split(struct branch *branch,
		  bool (*same)(const struct tree_node *, const struct tree_node *),
		  struct branch *front);
bool is_same_tier(const struct tree_node *a, const struct tree_node *b);
bool is_same_node(const struct tree_node *a, const struct tree_node *b);

/* With @fold, long runs of similar resources take one line each, which reorders the paths. */
[[nodiscard]] int tree_print_text(struct output *out, bool fold, struct branch branch);
[[nodiscard]] int tree_print_json(struct output *out, struct branch root);

#endif
