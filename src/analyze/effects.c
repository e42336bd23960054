/*
 * effects.c
 *		Could it show how often, or how far, something is run?
 */
#include "postgres.h"

#include "miscadmin.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"

#include "analyze/effects.h"

static bool
locks_rows(Node *node, void *context)
{
	if (node == NULL)
		return false;
	if (IsA(node, Query))
		return ((Query *) node)->rowMarks != NIL ||
			   query_tree_walker((Query *) node, locks_rows, context,
								 QTW_IGNORE_JOINALIASES);
	return expression_tree_walker(node, locks_rows, context);
}

static bool
contains_effects(Node *node)
{
	return contain_volatile_functions(node) || locks_rows(node, NULL);
}

/* Most statements have no effects anywhere, which one walk at the top shows. */
static void
find_effects(SjQueryLevel *level)
{
	SjQueryLevel *parent = level->parent;

	check_stack_depth();
	if (level->effects_known)
		return;

	if (parent != NULL)
	{
		find_effects(parent);
		level->cte_effects = parent->cte_effects;
	}
	if (parent == NULL || parent->own_effects)
		level->own_effects = contains_effects((Node *) level->query);
	if (level->own_effects && !level->cte_effects)
		level->cte_effects = contains_effects((Node *) level->query->cteList);
	level->effects_known = true;
}

/*
 * Could it show how often, or how far, this level is run?  Volatile calls and
 * row locks tell, also from a CTE, which runs only as far as it is read.
 */
bool
sj_level_has_effects(SjQueryLevel *level)
{
	find_effects(level);
	return level->own_effects || (level->reads_cte && level->cte_effects);
}

/* The same question about one expression of a level. */
bool
sj_has_effects(SjQueryLevel *level, Node *node)
{
	if (!sj_level_has_effects(level))
		return false;
	return (level->reads_cte && level->cte_effects) || contains_effects(node);
}
