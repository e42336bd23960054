/*
 * array_subquery.c
 *		Rewrites a search in ARRAY(subquery) to IN or NOT IN.
 *
 *		x = ANY (ARRAY(SELECT y FROM r))	x IN (SELECT y FROM r)
 *		x <> ALL (ARRAY(SELECT y FROM r))	x NOT IN (SELECT y FROM r)
 *
 * They agree on NULLs too.  The server searches such an array from end to end
 * for each row, and prices that for ten elements.  Later rewrites may then make
 * a join of the result.
 */
#include "postgres.h"

#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "parser/parsetree.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"

#include "analyze/build.h"
#include "analyze/effects.h"
#include "analyze/equality.h"
#include "analyze/reads.h"
#include "analyze/shapes.h"
#include "analyze/statistics.h"
#include "analyze/tables.h"
#include "common/compat.h"
#include "rewrite/candidates.h"
#include "rewrite/rewrites.h"
#include "rewrite/subplan_gain.h"

/* What estimate_array_length() takes for an array that it cannot see. */
#define ASSUMED_ELEMENTS 10

typedef struct ArraySearch
{
	SjMatch match;
	SjCondition *condition;
	Node **place; /* the condition, or a part of it */
	ScalarArrayOpExpr *search;
	SubLink *sublink;
	Oid equality;
	bool is_any;
	const RangeTblEntry *searcher; /* the table that x comes from, or NULL */
} ArraySearch;

static SubLink *
array_sublink(Node *array)
{
	array = sj_strip_array_relabels(array);
	return IsA(array, SubLink) &&
				   ((SubLink *) array)->subLinkType == ARRAY_SUBLINK
			   ? (SubLink *) array
			   : NULL;
}

static Oid
element_type(const ArraySearch *array)
{
	return get_base_element_type(exprType(lsecond(array->search->args)));
}

static SjVerdict
check_search(ArraySearch *array)
{
	SjCondition *condition = array->condition;
	SjQueryLevel *level = array->match.level;
	Node *value = linitial(array->search->args);

	/* ARRAY() stacks arrays into one, whose elements are then searched. */
	if (type_is_array_domain(exprType(sj_sublink_output(array->sublink))) ||
		type_is_rowtype(exprType(value)))
		return SJ_REFUSE_ARRAY_OR_ROW;
	if (sj_trust_stand_in(array->equality, array->search->inputcollid,
						  exprType(value), element_type(array),
						  SJ_BY_HASH) == SJ_TRUST_NEVER)
		return SJ_REFUSE_UNHASHABLE_TYPE;

	sj_find_reads(level);
	if (bms_is_empty(condition->tables))
		return SJ_REFUSE_NO_COLUMN;
	array->searcher =
		sj_first_table(level, bms_next_member(condition->tables, -1));

	/* Its cost changes, and with that its place among the scan's quals. */
	return sj_has_effects(level, level->query->jointree) ? SJ_REFUSE_VOLATILE
														 : SJ_ACCEPT;
}

static SjMatch *
match_search(SjQueryLevel *level, SjCondition *condition, Node **place)
{
	ScalarArrayOpExpr *search = (ScalarArrayOpExpr *) *place;
	SubLink *sublink = IsA(search, ScalarArrayOpExpr)
						   ? array_sublink(lsecond(search->args))
						   : NULL;
	ArraySearch *array;
	Oid equality;

	if (sublink == NULL)
		return NULL;
	equality = search->useOr ? search->opno : get_negator(search->opno);
	if (!OidIsValid(equality) || get_oprrest(equality) != F_EQSEL)
		return NULL;

	array = palloc(sizeof(ArraySearch));
	*array = (ArraySearch){{level}, condition, place,		 search,
						   sublink, equality,  search->useOr};
	array->match.table = sj_level_table(sj_level_of_sublink(level, sublink));
	array->match.verdict = check_search(array);
	return &array->match;
}

static List *
find_array_searches(SjQueryLevel *level)
{
	return sj_match_parts(level, match_search);
}

static void
apply_array_search(SjMatch *match, SjNeeds *needs)
{
	ArraySearch *array = (ArraySearch *) match;
	SubLink *sublink = array->sublink;
	Node *element = sj_make_param(PARAM_SUBLINK, 1, sj_sublink_output(sublink));
	bool is_condition = array->place == &array->condition->expr;

	sublink->testexpr = sj_make_comparison(
		array->equality, linitial(array->search->args),
		sj_relabel(element, element_type(array)), array->search->inputcollid);
	sublink->subLinkType = ANY_SUBLINK;

	/* IS TRUE keeps the planner from pulling it up; flatten.c judges that. */
	if (!array->is_any)
		*array->place = (Node *) make_notclause((Expr *) sublink);
	else if (is_condition)
		*array->place = sj_make_boolean_test((Node *) sublink, IS_TRUE);
	else
		*array->place = (Node *) sublink;
}

static List *
searching_scans(const ArraySearch *array, PlannedStmt *written)
{
	List *scans = sj_scans_of(written, written->planTree, array->searcher);
	ListCell *lc;

	foreach (lc, written->subplans)
		scans = list_concat(scans,
							sj_scans_of(written, lfirst(lc), array->searcher));
	return scans;
}

/* People write = ANY (ARRAY()) on purpose, to send the keys to an index. */
static SjVerdict
check_gain(const SjMatch *match, PlannedStmt *written, PlannedStmt *rewritten)
{
	const ArraySearch *array = (const ArraySearch *) match;
	Plan *subplan = sj_largest_subplan_of(written, match->table);
	List *scans = array->is_any ? searching_scans(array, written) : NIL;
	ListCell *lc;

	if (subplan == NULL || subplan->plan_rows <= ASSUMED_ELEMENTS)
		return SJ_REFUSE_ARRAY_SERVES;
	foreach (lc, scans)
		if (!IsA(lfirst(lc), SeqScan))
			return SJ_REFUSE_ARRAY_SERVES;
	return SJ_ACCEPT;
}

/* The planner's estimate of the search, for the elements that it left out. */
static Cost
unseen_cost(const SjMatch *match, PlannedStmt *written)
{
	const ArraySearch *array = (const ArraySearch *) match;
	List *scans = searching_scans(array, written);
	double rows = 0;
	ListCell *lc;

	if (check_gain(match, written, NULL) != SJ_ACCEPT)
		return 0;

	foreach (lc, scans)
	{
		Plan *scan = lfirst(lc);

		/* Most rows pass ALL, but ANY is expected to reject nearly all. */
		rows += array->is_any ? sj_table_rows(rt_fetch(sj_scanned_relid(scan),
													   written->rtable))
							  : scan->plan_rows;
	}
	return rows * cpu_operator_cost * 0.5 *
		   (sj_largest_subplan_of(written, match->table)->plan_rows -
			ASSUMED_ELEMENTS);
}

const SjRewrite sj_array_subquery_rewrite = {
	.feature = SJ_REWRITE_TO_SEMIJOIN,
	.spelling = "search in ARRAY()",
	.result = "IN or NOT IN",
	.handles = SJ_TRAITS_AROUND_CONDITION,
	.find = find_array_searches,
	.apply = apply_array_search,
	.check_gain = check_gain,
	.unseen_cost = unseen_cost,
};
