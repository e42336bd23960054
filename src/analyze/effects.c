/*
 * effects.c
 *		Has it a side effect?  May it be evaluated twice?
 *
 * Volatile functions and row locks show how often something runs.  Samples,
 * LIMIT and whatever else depends on the order of rows have no side effect, but
 * two copies of them need not agree.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "access/transam.h"
#include "catalog/pg_aggregate.h"
#include "catalog/pg_class.h"
#include "catalog/pg_proc.h"
#include "nodes/nodeFuncs.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"
#include "utils/syscache.h"

#include "analyze/effects.h"
#include "analyze/fallible.h"
#include "analyze/search.h"
#include "analyze/tables.h"

static bool
is_volatile(Oid function)
{
	return OidIsValid(function) &&
		   func_volatile(function) == PROVOLATILE_VOLATILE;
}

/* CREATE AGGREGATE labels each aggregate immutable, whatever it calls. */
static bool
is_volatile_call(Oid function, void *unused)
{
	HeapTuple tuple;
	Form_pg_aggregate aggregate;
	bool result;

	if (is_volatile(function))
		return true;
	if (function < FirstNormalObjectId ||
		get_func_prokind(function) != PROKIND_AGGREGATE)
		return false;

	tuple = SearchSysCache1(AGGFNOID, ObjectIdGetDatum(function));
	if (!HeapTupleIsValid(tuple))
		elog(ERROR, "cache lookup failed for aggregate %u", function);
	aggregate = (Form_pg_aggregate) GETSTRUCT(tuple);
	result = is_volatile(aggregate->aggtransfn) ||
			 is_volatile(aggregate->aggfinalfn);
	ReleaseSysCache(tuple);
	return result;
}

static bool
is_effect(Node *node, const Node *parent)
{
	if (IsA(node, Query))
		return ((Query *) node)->rowMarks != NIL;
	return IsA(node, NextValueExpr) ||
		   check_functions_in_node(node, is_volatile_call, NULL);
}

/* Sums of floats are left out: their rounding depends on the order. */
static bool
ignores_order(Oid aggregate)
{
	switch (aggregate)
	{
		case F_COUNT_:
		case F_COUNT_ANY:
		case F_SUM_INT2:
		case F_SUM_INT4:
		case F_SUM_INT8:
		case F_SUM_NUMERIC:
		case F_AVG_INT2:
		case F_AVG_INT4:
		case F_AVG_INT8:
		case F_AVG_NUMERIC:
			return true;
		default:
			return sj_is_min_or_max(aggregate);
	}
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
			return !ignores_order(((Aggref *) node)->aggfnoid);
		case T_WindowFunc:
			return ((WindowFunc *) node)->winfnoid != F_RANK_ &&
				   ((WindowFunc *) node)->winfnoid != F_DENSE_RANK_;
		case T_SubLink:
			return ((SubLink *) node)->subLinkType == ARRAY_SUBLINK;
		case T_SubPlan:
			return ((SubPlan *) node)->subLinkType == ARRAY_SUBLINK;
		default:
			return false;
	}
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
			(level == top || sj_level_has_effects(top)) &&
			sj_search(level, NULL, (Node *) level->query, is_effect);
	level->effects_known = true;
	return level->own_effects;
}

bool
sj_has_effects(SjQueryLevel *level, Node *node)
{
	return sj_level_has_effects(level) &&
		   sj_search(level, NULL, node, is_effect);
}

bool
sj_planned_has_effects(PlannerInfo *root, Node *node)
{
	return sj_search(NULL, root, node, is_effect);
}

bool
sj_is_repeatable(SjQueryLevel *level, Node *node)
{
	return !sj_search(level, NULL, node, is_unrepeatable);
}

bool
sj_planned_is_repeatable(PlannerInfo *root, Node *node)
{
	return !sj_search(NULL, root, node, is_unrepeatable);
}
