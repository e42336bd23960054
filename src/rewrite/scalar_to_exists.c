/*
 * scalar_to_exists.c
 *		Rewrites a scalar subquery that only asks whether there is a row.
 *
 *		(SELECT count(*) FROM r WHERE c) > 0
 *		(SELECT count(y) FROM r WHERE c) > 0
 *		(SELECT max(y) FROM r WHERE c) IS NOT NULL
 *		(SELECT y FROM r WHERE c LIMIT 1) IS NOT NULL, if y cannot be NULL
 *
 * become EXISTS (SELECT FROM r WHERE c [AND y IS NOT NULL]), and their
 * opposites NOT EXISTS.  None of these is ever NULL, so they hold under OR too,
 * where EXISTS still gains by stopping at the first row.
 *
 * Django counts with "coalesce((SELECT count(*) ... WHERE k = l.k GROUP BY k),
 * 0)".  That has one group or none, and so is the plain count.
 */
#include "postgres.h"

#include "access/transam.h"
#include "miscadmin.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"

#include "compat.h"
#include "analyze/columns.h"
#include "analyze/conditions.h"
#include "analyze/effects.h"
#include "analyze/failures.h"
#include "analyze/fallible.h"
#include "rewrite/build.h"
#include "rewrite/rewrites.h"
#include "rewrite/subquery_join.h"

typedef struct ScalarTest
{
	SjSubqueryJoin join;
	Aggref *aggregate; /* NULL for LIMIT 1 */
	bool zero_if_null; /* coalesce() makes 0 of a missing count */
	bool skips_nulls;  /* the aggregate's argument can be NULL */
	Node **place;	   /* where the test stands, if it is not to be a join */
} ScalarTest;

static Node *
only_output(const SubLink *sublink)
{
	Query *query = castNode(Query, sublink->subselect);

	return (Node *) linitial_node(TargetEntry, query->targetList)->expr;
}

static bool
is_scalar_subquery(const Node *node)
{
	return node != NULL && IsA(node, SubLink) &&
		   ((const SubLink *) node)->subLinkType == EXPR_SUBLINK;
}

/* An aggregate of the outer query is just a value to the subquery. */
static Aggref *
own_aggregate(const SubLink *sublink)
{
	Aggref *output = (Aggref *) only_output(sublink);

	return IsA(output, Aggref) && output->agglevelsup == 0 ? output : NULL;
}

/* No cast between integer types turns a count into zero, or the reverse. */
static Node *
strip_integer_casts(Node *count)
{
	while (IsA(count, FuncExpr) &&
		   (((FuncExpr *) count)->funcid == F_INT4_INT8 ||
			((FuncExpr *) count)->funcid == F_INT8_INT4))
		count = linitial(((FuncExpr *) count)->args);
	return count;
}

static Node *
strip_zero_default(Node *count, bool *stripped)
{
	CoalesceExpr *coalesce = (CoalesceExpr *) strip_integer_casts(count);

	*stripped = IsA(coalesce, CoalesceExpr) &&
				list_length(coalesce->args) == 2 &&
				sj_literal_limit(lsecond(coalesce->args)) == 0;
	return strip_integer_casts(*stripped ? linitial(coalesce->args) : count);
}

/* The subquery in "(SELECT count(...) ...) = 0" and its like, or NULL. */
static SubLink *
find_count(Node *test, bool *anti, bool *zero_if_null)
{
	Node *value = sj_compared_with_zero(test, anti);
	SubLink *sublink;
	Aggref *count;

	if (value == NULL)
		return NULL;
	sublink = (SubLink *) strip_zero_default(value, zero_if_null);
	if (!is_scalar_subquery((Node *) sublink))
		return NULL;
	count = own_aggregate(sublink);
	return count != NULL && (count->aggfnoid == F_COUNT_ ||
							 count->aggfnoid == F_COUNT_ANY)
			   ? sublink
			   : NULL;
}

/* The subquery in "(SELECT max(y) ...) IS NULL" and its like, or NULL. */
static SubLink *
find_null_test(Node *node, bool *anti)
{
	NullTest *test = (NullTest *) node;
	SubLink *sublink;
	Aggref *aggregate;
	Query *query;

	if (!IsA(node, NullTest) || test->argisrow ||
		!is_scalar_subquery((Node *) test->arg))
		return NULL;

	*anti = test->nulltesttype == IS_NULL;
	sublink = (SubLink *) test->arg;
	query = castNode(Query, sublink->subselect);
	aggregate = own_aggregate(sublink);
	if (aggregate != NULL)
		return aggregate->aggfnoid < FirstNormalObjectId &&
					   sj_is_min_or_max(aggregate->aggfnoid)
				   ? sublink
				   : NULL;
	return sj_literal_limit(query->limitCount) == 1 ? sublink : NULL;
}

/* Does a condition give the grouping key one value for each outer row? */
static bool
is_fixed(const SjQueryLevel *subquery, SortGroupClause *group)
{
	Query *query = subquery->query;
	Node *key =
		sj_ungrouped(query, get_sortgroupclause_expr(group, query->targetList));
	ListCell *lc;

	foreach (lc, subquery->scope.conditions)
	{
		OpExpr *op = (OpExpr *) ((SjCondition *) lfirst(lc))->expr;

		if (!IsA(op, OpExpr) || list_length(op->args) != 2 ||
			op->inputcollid != exprCollation(key) ||
			!equality_ops_are_compatible(op->opno, group->eqop) ||
			!op_hashjoinable(op->opno, exprType(linitial(op->args))))
			continue;
		for (int side = 0; side < 2; side++)
			if (equal(sj_strip_relabels(list_nth(op->args, side)),
					  sj_strip_relabels(key)) &&
				!contain_vars_of_level(list_nth(op->args, 1 - side), 0))
				return true;
	}
	return false;
}

/* With no row there is no group, and so a NULL where the plain count is 0. */
static bool
grouping_is_needless(const ScalarTest *test)
{
	ListCell *lc;

	if (!test->zero_if_null &&
		(test->join.anti || test->join.condition == NULL))
		return false;
	foreach (lc, test->join.subquery->query->groupClause)
		if (!is_fixed(test->join.subquery, lfirst(lc)))
			return false;
	return true;
}

/* Without the aggregate or the LIMIT, does the subquery only filter rows? */
static SjVerdict
check_subquery(ScalarTest *test)
{
	SjQueryLevel *subquery = test->join.subquery;
	Query rest = *subquery->query;

	if (sj_literal_limit(rest.limitCount) >= 1 &&
		rest.limitOption != LIMIT_OPTION_WITH_TIES)
		rest.limitCount = NULL;
	rest.hasAggs &= test->aggregate == NULL;
	if (test->aggregate != NULL && grouping_is_needless(test))
		rest.groupClause = NIL;
	if (!sj_only_filters_rows(&rest))
		return SJ_REFUSE_MORE_THAN_FILTERING;

	if (test->aggregate == NULL)
		return sj_output_never_null(subquery, 1) ? SJ_ACCEPT
												 : SJ_REFUSE_FIRST_ROW_DECIDES;

	test->skips_nulls =
		test->aggregate->args != NIL &&
		!sj_never_null(
			subquery, &subquery->scope,
			(Node *) linitial_node(TargetEntry, test->aggregate->args)->expr);
	return SJ_ACCEPT;
}

/*
 * The planner may hash an EXISTS, and then runs it on all of its rows.  It also
 * tests the cheaper conditions first, so others may meet other rows.
 */
static SjVerdict
check_subplan(SjQueryLevel *subquery)
{
	SjQueryLevel *level = subquery->parent;

	if (sj_level_has_effects(subquery) ||
		sj_has_effects(level, (Node *) level->query->jointree))
		return SJ_REFUSE_VOLATILE;
	return sj_level_can_fail(subquery) || sj_correlation_can_fail(subquery)
			   ? SJ_REFUSE_MAY_RAISE_ERROR
			   : SJ_ACCEPT;
}

/* Where it cannot be a join, an aggregate is still better off as EXISTS. */
static SjVerdict
check_scalar_test(ScalarTest *test, Node **place)
{
	SjVerdict verdict = check_subquery(test);

	if (verdict != SJ_ACCEPT)
		return verdict;

	verdict = sj_check_subquery_join(&test->join);
	if (verdict == SJ_ACCEPT || test->aggregate == NULL)
		return verdict;

	test->place = place;
	test->join.match.new_joins = 0;
	return check_subplan(test->join.subquery);
}

/* Search AND, OR and NOT.  There is a condition only if *place is one. */
static List *
find_in(SjQueryLevel *level, SjCondition *condition, Node **place)
{
	List *matches = NIL;
	ScalarTest *test;
	SubLink *sublink;
	bool anti;
	bool zero_if_null = false;
	ListCell *lc;

	check_stack_depth();
	if (IsA(*place, BoolExpr))
	{
		foreach (lc, ((BoolExpr *) *place)->args)
			matches = list_concat(matches,
								  find_in(level, NULL, (Node **) &lfirst(lc)));
		return matches;
	}

	sublink = find_count(*place, &anti, &zero_if_null);
	if (sublink == NULL)
		sublink = find_null_test(*place, &anti);
	if (sublink == NULL)
		return NIL;

	test = palloc0(sizeof(ScalarTest));
	sj_init_subquery_join(&test->join, condition,
						  sj_level_of_sublink(level, sublink), anti);
	test->aggregate = own_aggregate(sublink);
	test->zero_if_null = zero_if_null;
	test->join.match.verdict = check_scalar_test(test, place);
	return list_make1(test);
}

static List *
find_scalar_tests(SjQueryLevel *level)
{
	List *matches = NIL;
	ListCell *lc;

	foreach (lc, sj_subquery_conditions(level))
	{
		SjCondition *condition = lfirst(lc);

		matches =
			list_concat(matches, find_in(level, condition, &condition->expr));
	}
	return matches;
}

/* The conditions under which the aggregate takes a row. */
static List *
make_conjuncts(const ScalarTest *test)
{
	const Aggref *aggregate = test->aggregate;
	List *conjuncts;
	NullTest *not_null;

	if (aggregate == NULL)
		return NIL;

	conjuncts = sj_conjuncts((Node *) aggregate->aggfilter);
	if (!test->skips_nulls)
		return conjuncts;

	/* Of the value itself, and not of the fields of a composite one. */
	not_null = makeNode(NullTest);
	not_null->arg = linitial_node(TargetEntry, aggregate->args)->expr;
	not_null->nulltesttype = IS_NOT_NULL;
	not_null->location = -1;
	return lappend(conjuncts, not_null);
}

static void
drop_grouping(Query *query)
{
	ListCell *lc;

	query->groupClause = NIL;
	sj_forget_group_entry(query);
	foreach (lc, query->rtable)
		if (sj_group_exprs(lfirst(lc)) != NIL)
			query->rtable = foreach_delete_current(query->rtable, lc);
}

static void
apply_scalar_test(SjMatch *match, SjNeeds *needs)
{
	ScalarTest *test = (ScalarTest *) match;
	Query *query = test->join.subquery->query;
	List *conjuncts = make_conjuncts(test);
	SjCondition subplan = {0};

	drop_grouping(query);
	sj_drop_order(query);
	query->targetList = NIL;
	query->hasAggs = false;
	query->limitCount = NULL;

	if (test->place == NULL)
	{
		sj_apply_subquery_join(&test->join, conjuncts);
		return;
	}

	/* IS TRUE keeps the planner from making a join of it. */
	test->join.condition = &subplan;
	sj_apply_subquery_join(&test->join, conjuncts);
	test->join.condition = NULL;
	*test->place = sj_make_boolean_test(subplan.expr, IS_TRUE);
}

const SjRewrite sj_scalar_to_exists_rewrite = {
	.feature = SJ_REWRITE_TO_SEMIJOIN,
	.spelling = "scalar subquery",
	.result = "EXISTS",
	.find = find_scalar_tests,
	.apply = apply_scalar_test,
};
