/*
 * subquery_join.c
 *		What the rewrites share that turn a subquery into a semi or anti join.
 *
 * Each ends in
 *
 *		WHERE [NOT] EXISTS (SELECT FROM r WHERE ...)
 *
 * with all of the correlation in that WHERE clause, which is the one form that
 * the planner makes a join of.  As written, the subquery runs for one outer row
 * at a time, in that row's scan.  As a join it runs on other rows and at
 * another time.  Whether an expression could then fail is judged on the plan.
 */
#include "postgres.h"

#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "rewrite/rewriteManip.h"
#include "utils/lsyscache.h"

#include "analyze/build.h"
#include "analyze/constants.h"
#include "analyze/correlation.h"
#include "analyze/effects.h"
#include "analyze/equality.h"
#include "analyze/reads.h"
#include "analyze/row_marks.h"
#include "analyze/shapes.h"
#include "analyze/tables.h"
#include "rewrite/build/subquery_join.h"

/* Apart from ORDER BY and DISTINCT, is it just SELECT ... FROM ... WHERE? */
bool
sj_only_filters_rows(const Query *query)
{
	return !query->hasAggs && query->groupClause == NIL &&
		   query->groupingSets == NIL && query->havingQual == NULL &&
		   !query->hasWindowFuncs && !query->hasTargetSRFs &&
		   !query->hasDistinctOn && query->limitCount == NULL &&
		   query->limitOffset == NULL && query->setOperations == NULL &&
		   query->cteList == NIL;
}

/* Does the planner reduce this subquery of an EXISTS to FROM and WHERE? */
bool
sj_planner_simplifies_exists(const Query *query)
{
	Query rest = *query;

	if (sj_literal_limit(rest.limitCount) >= 1)
		rest.limitCount = NULL;
	return sj_only_filters_rows(&rest);
}

/* DISTINCT keeps one of 1.0 and 1.00, or of 'a' and 'A'.  Could that matter? */
static bool
tells_equal_values_apart(const SjQueryLevel *subquery,
						 SortGroupClause *distinct)
{
	TargetEntry *output =
		get_sortgroupclause_tle(distinct, subquery->query->targetList);
	OpExpr *op = sj_comparison_of_column(subquery->sublink, output->resno);

	if (op == NULL ||
		sj_collation_merges_more(exprCollation((Node *) output->expr),
								 op->inputcollid))
		return true;
	return !comparison_ops_are_compatible(op->opno, distinct->eqop) &&
		   !comparison_ops_are_compatible(get_negator(op->opno),
										  distinct->eqop);
}

/* Would an ANY or ALL give the same without its ORDER BY and DISTINCT? */
bool
sj_order_is_needless(const SjQueryLevel *subquery)
{
	ListCell *lc;

	if (!sj_only_filters_rows(subquery->query))
		return false;
	foreach (lc, subquery->query->distinctClause)
		if (tells_equal_values_apart(subquery, lfirst(lc)))
			return false;
	return true;
}

void
sj_init_subquery_join(SjSubqueryJoin *join, SjCondition *condition,
					  SjQueryLevel *subquery, bool anti)
{
	join->match.level = subquery->parent;
	join->match.table = sj_level_table(subquery);
	join->match.new_joins = 1;
	join->condition = condition;
	join->subquery = subquery;
	join->anti = anti;
	join->correlated = sj_is_correlated(subquery);
	join->rescanned = sj_may_be_rescanned(subquery->parent);
}

/* The conditions that would become the join's. */
static int
count_conditions(const SjSubqueryJoin *join)
{
	Node *test = join->subquery->sublink->testexpr;

	return (test != NULL && IsA(test, BoolExpr)
				? list_length(((BoolExpr *) test)->args)
				: 0) +
		   (join->correlated ? list_length(sj_correlations(join->subquery))
							 : 0);
}

/* May the condition become a join?  The caller has set join->wrapped. */
SjVerdict
sj_check_subquery_join(SjSubqueryJoin *join)
{
	SjQueryLevel *level = join->match.level;

	/* Elsewhere, NULL and false are not the same. */
	if (join->condition == NULL)
		return SJ_REFUSE_NOT_TOP_LEVEL;

	sj_find_reads(level);
	if (bms_is_empty(join->condition->tables))
		return SJ_REFUSE_NO_COLUMN;
	if (sj_has_effects(level, level->query->jointree))
		return SJ_REFUSE_VOLATILE;
	if (sj_joins_get_row_marks(level))
		return SJ_REFUSE_ROW_MARK;
	if (join->correlated &&
		(join->wrapped || sj_is_correlated_in_from(join->subquery)))
		return SJ_REFUSE_COMPLEX_CORRELATION;
	if (count_conditions(join) > SJ_MAX_JOIN_CONDITIONS)
		return SJ_REFUSE_TOO_MANY_JOINS;
	return SJ_ACCEPT;
}

/* Remove ORDER BY and DISTINCT from a query that does not group. */
void
sj_drop_order(Query *query)
{
	ListCell *lc;

	query->sortClause = NIL;
	query->distinctClause = NIL;
	foreach (lc, query->targetList)
	{
		TargetEntry *output = lfirst(lc);

		output->ressortgroupref = 0;
		if (output->resjunk)
			query->targetList = foreach_delete_current(query->targetList, lc);
	}
}

/* Move the conditions that read the level around it from ON to WHERE. */
void
sj_gather_correlation(SjQueryLevel *subquery)
{
	ListCell *lc;

	foreach (lc, sj_correlations(subquery))
		((SjCondition *) lfirst(lc))->home = &subquery->query->jointree->quals;
	sj_store_conditions(subquery);
}

/*
 * Returns [NOT] EXISTS of the subquery and some further conjuncts.  If it is
 * wrapped, they read its outputs as those of range table entry 1.
 */
Node *
sj_make_subquery_join(const SjSubqueryJoin *join, List *conjuncts)
{
	Query *exists = join->subquery->query;
	ListCell *lc;

	if (join->wrapped)
		exists = sj_select_from_subquery(exists, "subquery", conjuncts);
	else
	{
		foreach (lc, conjuncts)
			sj_add_condition(join->subquery, lfirst(lc));
		sj_gather_correlation(join->subquery);
	}

	exists->hasSubLinks |= checkExprHasSubLink((Node *) conjuncts);
	return sj_make_exists(exists, join->anti);
}
