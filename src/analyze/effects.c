/*
 * effects.c
 *		Does it call a volatile function or lock rows?  Is it repeatable?
 *
 * Those two side effects show how often something runs.  Samples, LIMIT and
 * whatever else depends on the order of rows have no side effect, but two
 * copies of them need not agree.
 *
 * Default arguments and function bodies can hide more side effects.  Those are
 * left to the check of the finished plan; these answers only save planning it.
 */
#include "postgres.h"

#include "access/transam.h"
#include "catalog/pg_class.h"
#include "catalog/pg_proc.h"
#include "nodes/nodeFuncs.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"

#include "analyze/constants.h"
#include "analyze/effects.h"
#include "analyze/functions.h"
#include "analyze/tables.h"
#include "common/finder.h"

/* A search that goes on into the CTEs of the levels above. */
typedef struct EffectSearch
{
	SjNodeTest test;
	SjQueryLevel *level;
	List *seen_ctes;
} EffectSearch;

static bool search_node(const void *node, EffectSearch *search);
static bool is_effect(Node *node, SjFinder *finder);

/* A CTE that writes runs to its end, however much of it is read. */
static bool
search_enclosing_ctes(const char *name, EffectSearch *search)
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
passes_test(Node *node, SjFinder *finder)
{
	EffectSearch *search = finder->arg;
	const RangeTblEntry *rte = (RangeTblEntry *) node;

	return search->test(node, finder) ||
		   (IsA(node, RangeTblEntry) && rte->rtekind == RTE_CTE &&
			search_enclosing_ctes(rte->ctename, search));
}

static bool
search_node(const void *node, EffectSearch *search)
{
	return sj_find_in_query(node, passes_test, search, QTW_IGNORE_JOINALIASES);
}

static bool
is_volatile(Oid function, void *unused)
{
	return func_volatile(function) == PROVOLATILE_VOLATILE;
}

static bool
is_effect(Node *node, SjFinder *finder)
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

/*
 * Each scan of a sample draws its own seed.  A sequence or a foreign table
 * ignores our snapshot, and may give other rows on a second scan.
 */
static bool
may_give_other_rows(const RangeTblEntry *rte)
{
	if (rte->rtekind != RTE_RELATION)
		return rte->self_reference;
	return (rte->tablesample != NULL && rte->tablesample->repeatable == NULL) ||
		   rte->relkind == RELKIND_SEQUENCE || sj_has_foreign_rows(rte);
}

static bool
is_unrepeatable(Node *node, SjFinder *finder)
{
	if (is_effect(node, finder))
		return true;

	switch (nodeTag(node))
	{
		case T_Query:
			return ((Query *) node)->commandType != CMD_SELECT ||
				   chooses_among_rows((Query *) node, finder->parent);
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
	return search_node(level->query, &(EffectSearch){is_effect, level});
}

/* Most statements have no effects anywhere, which one walk at the top shows. */
bool
sj_level_has_effects(SjQueryLevel *level)
{
	if (!level->effects_known)
		level->own_effects =
			(level == level->top || sj_level_has_effects(level->top)) &&
			search_level(level);
	level->effects_known = true;
	return level->own_effects;
}

bool
sj_has_effects(SjQueryLevel *level, const void *node)
{
	return sj_level_has_effects(level) &&
		   search_node(node, &(EffectSearch){is_effect, level});
}

bool
sj_is_repeatable(SjQueryLevel *level, const void *node)
{
	return !search_node(node, &(EffectSearch){is_unrepeatable, level});
}
