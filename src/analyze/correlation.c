/*
 * correlation.c
 *		Where a subquery reads the query level around it.
 *
 * The planner pulls an EXISTS up into a join only if all such Vars are in its
 * WHERE clause.  Its other conditions are filters on its own tables.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "optimizer/optimizer.h"

#include "analyze/correlation.h"
#include "analyze/equality.h"
#include "analyze/shapes.h"

/* Does it read the level around it? */
bool
sj_is_correlated(SjQueryLevel *level)
{
	CHECK_FOR_INTERRUPTS();
	if (!level->correlation_known)
		level->correlated = contain_vars_of_level((Node *) level->query, 1);
	level->correlation_known = true;
	return level->correlated;
}

/* Does it do so in the ON clause of any join? */
bool
sj_is_correlated_in_on(const SjQueryLevel *subquery)
{
	return contain_vars_of_level((Node *) subquery->query->jointree->fromlist,
								 1);
}

/*
 * Does it do so in a FROM item or an outer join, whence no condition can move
 * to WHERE?
 */
bool
sj_is_correlated_in_from(const SjQueryLevel *subquery)
{
	Query from = {.type = T_Query, .rtable = subquery->query->rtable};
	ListCell *lc;

	foreach (lc, subquery->scope.outer_joins)
		if (contain_vars_of_level((Node *) sj_beyond_scope(lfirst(lc)), 1))
			return true;
	return contain_vars_of_level((Node *) &from, 1);
}

/* The SjConditions that correlate a subquery, without those that filter it. */
List *
sj_correlations(const SjQueryLevel *subquery)
{
	List *correlations = NIL;
	ListCell *lc;

	foreach (lc, subquery->scope.conditions)
		if (contain_vars_of_level(((SjCondition *) lfirst(lc))->expr, 1))
			correlations = lappend(correlations, lfirst(lc));
	return correlations;
}

/*
 * In a hashable equality "outer = inner", either way round, the position of the
 * operand that reads the level around the subquery.  That operand reads nothing
 * of the subquery's, and the other nothing of that level's.  Else -1.
 */
int
sj_outer_operand(const Node *condition)
{
	const OpExpr *op = sj_binary_op(condition);

	for (int side = 0; side < 2 && op != NULL; side++)
	{
		Node *outer = list_nth(op->args, side);

		if (contain_vars_of_level(outer, 1) &&
			!contain_vars_of_level(outer, 0) &&
			!contain_vars_of_level(list_nth(op->args, 1 - side), 1))
			return sj_may_hash(op) ? side : -1;
	}
	return -1;
}

/* Might the level be run again, for other values from the levels above it? */
bool
sj_may_be_rescanned(SjQueryLevel *level)
{
	for (; level->parent != NULL; level = level->parent)
		if (level->in_recursion || sj_is_correlated(level))
			return true;
	return false;
}
