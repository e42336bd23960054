/*
 * collations.c
 *		Under a nondeterministic collation, do the rows depend on the plan?
 *
 * Only text and char follow a nondeterministic collation in all that they do.
 * The hash of a name ignores it, and so does the equality of citext.  The
 * server's own hash join, merge join and nested loop then give different rows,
 * so only stock's plan has stock's answer.
 *
 * The same holds if a column is compared under another collation than its own,
 * and either is nondeterministic.  The planner may drop a semi join's
 * duplicates by the column's, and then loses matches or repeats them.
 */
#include "postgres.h"

#include "access/transam.h"
#include "nodes/nodeFuncs.h"

#include "analyze/equality.h"
#include "check/collations.h"
#include "common/finder.h"
#include "plantree/exprs.h"
#include "plantree/walk.h"

static bool
has_unfit_type(Node *value)
{
	return sj_type_mistreats_collation(exprType(value), exprCollation(value));
}

static bool
is_column(Node *node, SjFinder *finder)
{
	return IsA(node, Var) ||
		   (IsA(node, Param) && ((Param *) node)->paramkind != PARAM_EXTERN);
}

static bool
changes_equality(Node *value, Oid collation)
{
	Oid own = exprCollation(value);

	return Max(own, collation) >= FirstNormalObjectId && OidIsValid(own) &&
		   (sj_collation_merges_more(own, collation) ||
			sj_collation_merges_more(collation, own)) &&
		   sj_find_in_expr(value, is_column, NULL);
}

static bool
has_unfit_operand(List *operands, Oid collation)
{
	ListCell *lc;

	foreach (lc, operands)
		if (changes_equality(lfirst(lc), collation) ||
			sj_type_mistreats_collation(exprType(lfirst(lc)), collation))
			return true;
	return false;
}

/* A node sorts and groups by the columns that its input returns. */
static bool
compares_unfit(Node *node, SjFinder *finder)
{
	ListCell *lc;

	if (IsA(node, TargetEntry) &&
		has_unfit_type((Node *) ((TargetEntry *) node)->expr))
		return true;
	if (IsA(node, RelabelType) &&
		changes_equality((Node *) ((RelabelType *) node)->arg,
						 exprCollation(node)))
		return true;
	if (IsA(node, OpExpr) &&
		has_unfit_operand(((OpExpr *) node)->args, exprInputCollation(node)))
		return true;
	if (IsA(node, ScalarArrayOpExpr) &&
		has_unfit_operand(((ScalarArrayOpExpr *) node)->args,
						  exprInputCollation(node)))
		return true;
	foreach (lc, IsA(node, RowExpr) ? ((RowExpr *) node)->args : NIL)
		if (has_unfit_type(lfirst(lc)))
			return true;
	return false;
}

bool
sj_has_unfit_collation(const PlannedStmt *stmt)
{
	ListCell *lc;

	foreach (lc, sj_plan_nodes(stmt))
		if (sj_find_in_expr(sj_plan_expressions(stmt, lfirst(lc)),
							compares_unfit, NULL))
			return true;
	return false;
}
