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

#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "rewrite/rewriteManip.h"
#include "utils/lsyscache.h"

#include "analyze/build.h"
#include "analyze/columns.h"
#include "analyze/constants.h"
#include "analyze/effects.h"
#include "analyze/reads.h"
#include "analyze/row_marks.h"
#include "analyze/tables.h"
#include "rewrite/build/subquery_join.h"

/* The conditions of a level that are worth searching for a subquery. */
List *
sj_subquery_conditions(const SjQueryLevel *level)
{
	return level->sublinks != NIL ? level->scope.conditions : NIL;
}

SjQueryLevel *
sj_level_of_sublink(const SjQueryLevel *level, const SubLink *sublink)
{
	ListCell *lc;

	foreach (lc, level->sublinks)
		if (((SjQueryLevel *) lfirst(lc))->sublink == sublink)
			return lfirst(lc);
	elog(ERROR, "could not find the level of a subquery");
	pg_unreachable();
}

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

/* Does the planner see through all that an EXISTS has beside FROM and WHERE? */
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
	Node *test = subquery->sublink->testexpr;
	List *comparisons =
		IsA(test, BoolExpr) ? ((BoolExpr *) test)->args : list_make1(test);
	TargetEntry *output =
		get_sortgroupclause_tle(distinct, subquery->query->targetList);
	Oid collation = exprCollation((Node *) output->expr);
	OpExpr *op;

	if (output->resno > list_length(comparisons))
		return true;
	op = list_nth(comparisons, output->resno - 1);
	if (!IsA(op, OpExpr) || !IsA(sj_strip_relabels(lsecond(op->args)), Param) ||
		(OidIsValid(collation) && collation != op->inputcollid &&
		 !get_collation_isdeterministic(collation)))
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

/* Does it read the level around it in a place that WHERE cannot stand for? */
bool
sj_is_correlated_in_from(const SjQueryLevel *subquery)
{
	Query from = {.type = T_Query, .rtable = subquery->query->rtable};
	ListCell *lc;

	foreach (lc, subquery->scope.outer_joins)
	{
		JoinExpr *join = lfirst(lc);

		if (contain_vars_of_level(join->quals, 1) ||
			(join->jointype != JOIN_LEFT &&
			 contain_vars_of_level(join->larg, 1)) ||
			(join->jointype != JOIN_RIGHT &&
			 contain_vars_of_level(join->rarg, 1)))
			return true;
	}
	return contain_vars_of_level((Node *) &from, 1);
}

static bool
may_be_rerun(SjQueryLevel *level)
{
	for (; level->parent != NULL; level = level->parent)
		if (level->in_recursion || sj_is_correlated(level))
			return true;
	return false;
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
	join->rerun = may_be_rerun(subquery->parent);
}

/* Those that would go to the join. */
static int
count_conditions(const SjSubqueryJoin *join)
{
	Node *test = join->subquery->sublink->testexpr;
	int count = test != NULL && IsA(test, BoolExpr)
					? list_length(((BoolExpr *) test)->args)
					: 0;
	ListCell *lc;

	foreach (lc, join->correlated ? join->subquery->scope.conditions : NIL)
		if (contain_vars_of_level(((SjCondition *) lfirst(lc))->expr, 1))
			count++;
	return count;
}

/* The caller has set join->wrapped. */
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
	if (sj_has_effects(level, (Node *) level->query->jointree))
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

	foreach (lc, subquery->scope.conditions)
	{
		SjCondition *condition = lfirst(lc);

		if (contain_vars_of_level(condition->expr, 1))
			condition->home = &subquery->query->jointree->quals;
	}
	sj_store_conditions(subquery);
}

/*
 * Make the condition [NOT] EXISTS of the subquery and some further conjuncts.
 * If it is wrapped, they read its outputs as those of range table entry 1.
 */
void
sj_apply_subquery_join(SjSubqueryJoin *join, List *conjuncts)
{
	Query *exists = join->subquery->query;
	Node *test;
	ListCell *lc;

	if (join->wrapped)
	{
		exists = sj_make_select();
		IncrementVarSublevelsUp((Node *) join->subquery->query, 1, 1);
		sj_add_from(exists,
					sj_make_subquery_rte(join->subquery->query, "subquery"));
		exists->jointree->quals = (Node *) make_ands_explicit(conjuncts);
	}
	else
	{
		foreach (lc, conjuncts)
			sj_add_condition(join->subquery, lfirst(lc));
		sj_gather_correlation(join->subquery);
	}

	exists->hasSubLinks |= checkExprHasSubLink((Node *) conjuncts);
	test = sj_make_exists(exists);
	join->condition->expr =
		join->anti ? (Node *) make_notclause((Expr *) test) : test;
}

/* The value as one of a type that stores it alike, such as varchar as text. */
Expr *
sj_relabel(Node *value, Oid type)
{
	if (exprType(value) == type)
		return (Expr *) value;
	return (Expr *) makeRelabelType(
		(Expr *) value, type, -1,
		type_is_collatable(type) ? exprCollation(value) : InvalidOid,
		COERCE_IMPLICIT_CAST);
}
