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
 * So do "(SELECT count(*) > 0 FROM ...)" and "(SELECT 1 FROM ... LIMIT 1) = 1".
 * The last is NULL for false, and so must be a whole condition.
 *
 * Django counts with "coalesce((SELECT count(*) ... WHERE k = l.k GROUP BY k),
 * 0)".  That has one group or none, and so is the plain count.
 */
#include "postgres.h"

#include "access/transam.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"

#include "analyze/build.h"
#include "analyze/constants.h"
#include "analyze/effects.h"
#include "analyze/equality.h"
#include "analyze/functions.h"
#include "analyze/not_null.h"
#include "analyze/shapes.h"
#include "common/compat.h"
#include "rewrite/build/subquery_join.h"
#include "rewrite/candidates.h"
#include "rewrite/rewrites.h"

typedef struct ScalarTest
{
	SjSubqueryJoin join;
	Aggref *aggregate;	/* NULL for LIMIT 1 */
	bool zero_if_null;	/* coalesce() makes 0 of a missing count */
	bool skips_nulls;	/* the aggregate's argument can be NULL */
	Node **place;		/* where the test stands */
	bool stays_subplan; /* it is not to be a join */
} ScalarTest;

static bool
is_scalar_subquery(const Node *node)
{
	return node != NULL && IsA(node, SubLink) &&
		   ((const SubLink *) node)->subLinkType == EXPR_SUBLINK;
}

/* An aggregate of the outer query is just a value to the subquery. */
static Aggref *
own_aggregate(Node *value)
{
	return IsA(value, Aggref) && ((Aggref *) value)->agglevelsup == 0
			   ? (Aggref *) value
			   : NULL;
}

static Aggref *
own_count(Node *value)
{
	Aggref *count = own_aggregate(sj_bare_count(value, NULL));

	return count != NULL && (count->aggfnoid == F_COUNT_ ||
							 count->aggfnoid == F_COUNT_ANY)
			   ? count
			   : NULL;
}

static bool
takes_first_row(const SubLink *sublink)
{
	return sj_literal_limit(castNode(Query, sublink->subselect)->limitCount) ==
		   1;
}

/* The 1 of "(SELECT 1 ... LIMIT 1)"; zero or less for any other subquery. */
static int64
flag_of(const SubLink *sublink)
{
	int64 flag;

	return takes_first_row(sublink) &&
				   sj_known_integer(sj_sublink_output(sublink), &flag)
			   ? flag
			   : 0;
}

/*
 * Each of the next four returns the sublink if the condition has its form.
 * Otherwise it returns NULL, and may have scribbled on the test.
 */

/* "(SELECT count(...) ...) = 0", "(SELECT 1 ... LIMIT 1) > 0" and their like */
static SubLink *
find_zero_test(Node *condition, ScalarTest *test)
{
	Node *value = sj_compared_with_zero(condition, &test->join.anti);
	SubLink *sublink;

	if (value == NULL)
		return NULL;
	sublink = (SubLink *) sj_bare_count(value, &test->zero_if_null);
	if (!is_scalar_subquery((Node *) sublink))
		return NULL;

	test->aggregate = own_count(sj_sublink_output(sublink));
	if (test->aggregate != NULL)
		return sublink;
	return flag_of(sublink) > 0 && (test->zero_if_null || !test->join.anti)
			   ? sublink
			   : NULL;
}

/* "(SELECT 1 ... LIMIT 1) = 1" */
static SubLink *
find_flag_test(Node *condition, ScalarTest *test)
{
	int64 flag;
	Node *value = sj_equated_with_integer(condition, &flag);

	return is_scalar_subquery(value) && flag > 0 &&
				   flag_of((SubLink *) value) == flag
			   ? (SubLink *) value
			   : NULL;
}

/* "(SELECT count(...) > 0 ...)" and "(SELECT true ... LIMIT 1)" */
static SubLink *
find_inner_test(Node *condition, ScalarTest *test)
{
	SubLink *sublink = (SubLink *) condition;
	Const *output;
	Node *value;

	if (!is_scalar_subquery(condition))
		return NULL;

	output = (Const *) sj_sublink_output(sublink);
	if (IsA(output, Const))
		return !output->constisnull && DatumGetBool(output->constvalue) &&
					   takes_first_row(sublink)
				   ? sublink
				   : NULL;

	value = sj_compared_with_zero((Node *) output, &test->join.anti);
	test->aggregate = value != NULL ? own_count(value) : NULL;
	return test->aggregate != NULL ? sublink : NULL;
}

/* "(SELECT max(y) ...) IS NULL", "(SELECT y ... LIMIT 1) IS NULL" */
static SubLink *
find_null_test(Node *condition, ScalarTest *test)
{
	NullTest *null_test = (NullTest *) condition;
	SubLink *sublink;

	if (!IsA(condition, NullTest) || null_test->argisrow ||
		!is_scalar_subquery((Node *) null_test->arg))
		return NULL;

	sublink = (SubLink *) null_test->arg;
	test->join.anti = null_test->nulltesttype == IS_NULL;
	test->aggregate = own_aggregate(sj_sublink_output(sublink));
	if (test->aggregate != NULL)
		return test->aggregate->aggfnoid < FirstNormalObjectId &&
					   sj_is_min_or_max(test->aggregate->aggfnoid)
				   ? sublink
				   : NULL;
	return takes_first_row(sublink) ? sublink : NULL;
}

static SubLink *
find_test(Node *condition, ScalarTest *test)
{
	static SubLink *(*const forms[])(Node *, ScalarTest *) = {
		find_zero_test, find_flag_test, find_inner_test, find_null_test};
	SubLink *sublink = NULL;

	for (size_t i = 0; i < lengthof(forms) && sublink == NULL; i++)
	{
		*test = (ScalarTest){0};
		sublink = forms[i](condition, test);
	}
	return sublink;
}

/* Does a condition give a GROUP BY column one value for each outer row? */
static bool
is_fixed(const SjQueryLevel *subquery, SortGroupClause *group)
{
	Query *query = subquery->query;
	Node *key =
		sj_ungrouped(query, get_sortgroupclause_expr(group, query->targetList));
	ListCell *lc;

	foreach (lc, subquery->scope.conditions)
	{
		OpExpr *op = sj_binary_op(((SjCondition *) lfirst(lc))->expr);

		if (op == NULL || op->inputcollid != exprCollation(key) ||
			!equality_ops_are_compatible(op->opno, group->eqop) ||
			!sj_may_hash(op))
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

	test->skips_nulls = test->aggregate->args != NIL &&
						!sj_never_null(subquery, &subquery->scope,
									   sj_aggregate_argument(test->aggregate));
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

	return sj_level_has_effects(subquery) ||
				   sj_has_effects(level, level->query->jointree)
			   ? SJ_REFUSE_VOLATILE
			   : SJ_ACCEPT;
}

/* Where it cannot be a join, an aggregate is still better off as EXISTS. */
static SjVerdict
check_scalar_test(ScalarTest *test)
{
	SjVerdict verdict = check_subquery(test);

	if (verdict != SJ_ACCEPT)
		return verdict;

	verdict = sj_check_subquery_join(&test->join);
	if (verdict == SJ_ACCEPT || test->aggregate == NULL)
		return verdict;

	test->stays_subplan = true;
	test->join.match.new_joins = 0;
	return check_subplan(test->join.subquery);
}

static SjMatch *
match_scalar_test(SjQueryLevel *level, SjCondition *condition, Node **place)
{
	ScalarTest found;
	SubLink *sublink = find_test(*place, &found);
	ScalarTest *test;

	if (sublink == NULL)
		return NULL;

	test = palloc(sizeof(ScalarTest));
	*test = found;
	test->place = place;
	sj_init_subquery_join(&test->join,
						  place == &condition->expr ? condition : NULL,
						  sj_level_of_sublink(level, sublink), found.join.anti);
	test->join.match.verdict = check_scalar_test(test);
	return &test->join.match;
}

static List *
find_scalar_tests(SjQueryLevel *level)
{
	return sj_match_parts(level, match_scalar_test);
}

/* The conditions under which the aggregate takes a row. */
static List *
make_conjuncts(const ScalarTest *test)
{
	List *conjuncts = test->aggregate != NULL
						  ? sj_conjuncts((Node *) test->aggregate->aggfilter)
						  : NIL;

	if (!test->skips_nulls)
		return conjuncts;
	return lappend(conjuncts,
				   sj_make_not_null(sj_aggregate_argument(test->aggregate)));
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

	drop_grouping(query);
	sj_drop_order(query);
	query->targetList = NIL;
	query->hasAggs = false;
	query->limitCount = NULL;

	*test->place = sj_make_subquery_join(&test->join, conjuncts);

	/* IS TRUE keeps the planner from pulling it up. */
	if (test->stays_subplan)
		*test->place = sj_make_boolean_test(*test->place, IS_TRUE);
}

const SjRewrite sj_scalar_to_exists_rewrite = {
	.feature = SJ_REWRITE_TO_SEMIJOIN,
	.spelling = "scalar subquery",
	.result = "EXISTS",
	.handles = SJ_TRAITS_AROUND_CONDITION | SJ_FULL_JOIN,
	.find = find_scalar_tests,
	.apply = apply_scalar_test,
};
