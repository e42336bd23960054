/*
 * effects.c
 *		Has it a side effect?  May it be evaluated twice?
 *
 * Volatile functions and row locks show how often something runs.  Samples,
 * LIMIT and whatever else depends on the order of rows have no side effect, but
 * two copies of them need not agree.
 *
 * Default arguments and function bodies can hide more side effects.  Those are
 * left to the check of the finished plan; these answers only save planning it.
 */
#include "postgres.h"

#include "access/transam.h"
#include "catalog/pg_class.h"
#include "catalog/pg_proc.h"
#include "miscadmin.h"
#include "nodes/nodeFuncs.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"

#include "analyze/constants.h"
#include "analyze/effects.h"
#include "analyze/functions.h"
#include "analyze/tables.h"

typedef struct Search
{
	bool (*test)(Node *node, const Node *parent);
	SjQueryLevel *level;
	const Node *parent;
	List *seen_ctes;
} Search;

static bool search_node(Node *node, Search *search);
static bool is_effect(Node *node, const Node *parent);

/* A CTE that writes runs to its end, however much of it is read. */
static bool
search_enclosing_ctes(const char *name, Search *search)
{
	ListCell *lc;

	for (SjQueryLevel *up = search->level; up != NULL; up = up->parent)
	{
		foreach (lc, up->ctes)
		{
			const SjQueryLevel *body = lfirst(lc);
			CommonTableExpr *cte = body->cte;

			if (strcmp(cte->ctename, name) != 0 ||
				castNode(Query, cte->ctequery)->commandType != CMD_SELECT ||
				list_member_ptr(search->seen_ctes, cte))
				continue;
			search->seen_ctes = lappend(search->seen_ctes, cte);
			if (search->test == is_effect && body->effects_known
					? body->own_effects
					: search_node(cte->ctequery, search))
				return true;
		}
	}
	return false;
}

static bool
search_node(Node *node, Search *search)
{
	const Node *parent = search->parent;
	bool found;

	if (node == NULL || IsA(node, Var) || IsA(node, Const))
		return false;
	check_stack_depth();
	CHECK_FOR_INTERRUPTS();
	if (search->test(node, parent))
		return true;

	search->parent = node;
	if (IsA(node, Query))
		found = query_tree_walker((Query *) node, search_node, search,
								  QTW_IGNORE_JOINALIASES |
									  QTW_IGNORE_RANGE_TABLE) ||
				search_node((Node *) ((Query *) node)->rtable, search);
	else if (IsA(node, RangeTblEntry))
		found = (((RangeTblEntry *) node)->rtekind == RTE_CTE &&
				 search_enclosing_ctes(((RangeTblEntry *) node)->ctename,
									   search)) ||
				range_table_entry_walker((RangeTblEntry *) node, search_node,
										 search, QTW_IGNORE_JOINALIASES);
	else
		found = expression_tree_walker(node, search_node, search);
	search->parent = parent;
	return found;
}

static bool
is_volatile(Oid function, void *unused)
{
	return func_volatile(function) == PROVOLATILE_VOLATILE;
}

static bool
is_effect(Node *node, const Node *parent)
{
	if (IsA(node, Query))
		return ((Query *) node)->rowMarks != NIL;
	return IsA(node, NextValueExpr) ||
		   check_functions_in_node(node, is_volatile, NULL);
}

/* EXISTS asks how many rows there are, and not which. */
static bool
chooses_among_rows(const Query *query, const Node *parent)
{
	if (parent != NULL && IsA(parent, SubLink) &&
		((const SubLink *) parent)->subLinkType == EXISTS_SUBLINK)
		return false;
	return query->limitCount != NULL || query->hasDistinctOn ||
		   (query->limitOffset != NULL &&
			sj_literal_limit(query->limitOffset) != 0);
}

/* Each scan of a sample draws its own seed, and snapshots end at our server. */
static bool
may_give_other_rows(const RangeTblEntry *rte)
{
	if (rte->rtekind != RTE_RELATION)
		return rte->self_reference;
	return (rte->tablesample != NULL && rte->tablesample->repeatable == NULL) ||
		   rte->relkind == RELKIND_SEQUENCE || sj_has_foreign_rows(rte);
}

static bool
is_unrepeatable(Node *node, const Node *parent)
{
	if (is_effect(node, parent))
		return true;

	switch (nodeTag(node))
	{
		case T_Query:
			return ((Query *) node)->commandType != CMD_SELECT ||
				   chooses_among_rows((Query *) node, parent);
		case T_RangeTblEntry:
			return may_give_other_rows((RangeTblEntry *) node);
		case T_FuncExpr:
			/* It may be inlined, and its body is not searched. */
			return ((FuncExpr *) node)->funcretset &&
				   ((FuncExpr *) node)->funcid >= FirstNormalObjectId;
		case T_Aggref:
			return !sj_ignores_order(((Aggref *) node)->aggfnoid);
		case T_WindowFunc:
			return ((WindowFunc *) node)->winfnoid != F_RANK_ &&
				   ((WindowFunc *) node)->winfnoid != F_DENSE_RANK_;
		case T_SubLink:
			return ((SubLink *) node)->subLinkType == ARRAY_SUBLINK;
		default:
			return false;
	}
}

/* A CTE may read all those before it, so their answers are found first. */
static bool
search_level(SjQueryLevel *level)
{
	ListCell *lc;

	foreach (lc, level->parent != NULL && level->cte != NULL
					 ? level->parent->ctes
					 : NIL)
	{
		if (lfirst(lc) == level)
			break;
		sj_level_has_effects(lfirst(lc));
	}
	return search_node((Node *) level->query, &(Search){is_effect, level});
}

/* Most statements have no effects anywhere, which one walk at the top shows. */
bool
sj_level_has_effects(SjQueryLevel *level)
{
	SjQueryLevel *top = level;

	while (top->parent != NULL)
		top = top->parent;

	if (!level->effects_known)
		level->own_effects =
			(level == top || sj_level_has_effects(top)) && search_level(level);
	level->effects_known = true;
	return level->own_effects;
}

bool
sj_has_effects(SjQueryLevel *level, Node *node)
{
	return sj_level_has_effects(level) &&
		   search_node(node, &(Search){is_effect, level});
}

bool
sj_is_repeatable(SjQueryLevel *level, Node *node)
{
	return !search_node(node, &(Search){is_unrepeatable, level});
}
