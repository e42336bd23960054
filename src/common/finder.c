/*
 * finder.c
 *		Searches an expression or a Query for a node that passes a test.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "nodes/nodeFuncs.h"
#include "nodes/pathnodes.h"

#include "common/finder.h"

typedef struct FinderWalk
{
	SjFinder finder;
	SjNodeTest test;
	bool enters_queries;
	int flags; /* for query_tree_walker() */
} FinderWalk;

static bool visit(Node *node, FinderWalk *walk);

/* The range table is walked apart, so that the test sees each entry. */
static bool
visit_query(Query *query, FinderWalk *walk)
{
	return query_tree_walker(query, visit, walk,
							 walk->flags | QTW_IGNORE_RANGE_TABLE) ||
		   ((walk->flags & QTW_IGNORE_RANGE_TABLE) == 0 &&
			visit((Node *) query->rtable, walk));
}

static bool
visit_children(Node *node, FinderWalk *walk)
{
	switch (nodeTag(node))
	{
		case T_Query:
			return visit_query((Query *) node, walk);
		case T_RangeTblEntry:
			return range_table_entry_walker((RangeTblEntry *) node, visit, walk,
											walk->flags);
		case T_RestrictInfo:
			return visit((Node *) ((RestrictInfo *) node)->clause, walk);
		default:
			return expression_tree_walker(node, visit, walk);
	}
}

static bool
visit(Node *node, FinderWalk *walk)
{
	SjFinder *finder = &walk->finder;
	SjFinder outer;
	bool found;

	if (node == NULL || (IsA(node, Query) && !walk->enters_queries))
		return false;

	CHECK_FOR_INTERRUPTS();
	finder->skip_children = false;
	if (walk->test(node, finder))
		return true;
	if (finder->skip_children || IsA(node, Var) || IsA(node, Const))
		return false;

	check_stack_depth();
	outer = *finder;
	if (IsA(node, Query) && finder->parent != NULL)
		finder->depth++;
	finder->parent = node;
	found = visit_children(node, walk);
	*finder = outer;
	return found;
}

/*
 * Search an expression, a RestrictInfo or a List of these.  Of a SubLink or a
 * SubPlan this sees the node, its testexpr and its args, but not the subquery.
 */
bool
sj_find_in_expr(const void *expr, SjNodeTest test, void *arg)
{
	FinderWalk walk = {.finder.arg = arg, .test = test};

	Assert(expr == NULL || !IsA(expr, Query));
	return visit((Node *) expr, &walk);
}

/*
 * The same, but into every Query below; the tree may itself be a Query or a
 * RangeTblEntry.  The flags are query_tree_walker()'s QTW_IGNORE ones, and hold
 * at every level.  A Query at the top is the level searched, of depth zero.
 */
bool
sj_find_in_query(const void *tree, SjNodeTest test, void *arg, int flags)
{
	FinderWalk walk = {.finder.arg = arg,
					   .test = test,
					   .enters_queries = true,
					   .flags = flags};

	return visit((Node *) tree, &walk);
}
