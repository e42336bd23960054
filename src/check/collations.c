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

/*
 * The list has each user's type that was found fit, followed by its collation.
 * A row type can have many parts, and each partition has it again.
 */
static bool
has_unfit_type(Node *value, Oid collation, List **fit)
{
	Oid type = exprType(value);

	for (int i = 0; i < list_length(*fit); i += 2)
	{
		if (list_nth_oid(*fit, i) == type &&
			list_nth_oid(*fit, i + 1) == collation)
			return false;
	}
	if (sj_type_mistreats_collation(type, collation))
		return true;
	if (type >= FirstNormalObjectId)
		*fit = lappend_oid(lappend_oid(*fit, type), collation);
	return false;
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
has_unfit_operand(List *operands, Oid collation, List **fit)
{
	ListCell *lc;

	foreach (lc, operands)
		if (changes_equality(lfirst(lc), collation) ||
			has_unfit_type(lfirst(lc), collation, fit))
			return true;
	return false;
}

/* A node sorts and groups by the columns that its input returns. */
static bool
compares_unfit(Node *node, SjFinder *finder)
{
	List **fit = finder->arg;
	Node *column =
		IsA(node, TargetEntry) ? (Node *) ((TargetEntry *) node)->expr : NULL;
	ListCell *lc;

	if (column != NULL && has_unfit_type(column, exprCollation(column), fit))
		return true;
	if (IsA(node, RelabelType) &&
		changes_equality((Node *) ((RelabelType *) node)->arg,
						 exprCollation(node)))
		return true;
	if (IsA(node, OpExpr) && has_unfit_operand(((OpExpr *) node)->args,
											   exprInputCollation(node), fit))
		return true;
	if (IsA(node, ScalarArrayOpExpr) &&
		has_unfit_operand(((ScalarArrayOpExpr *) node)->args,
						  exprInputCollation(node), fit))
		return true;
	foreach (lc, IsA(node, RowExpr) ? ((RowExpr *) node)->args : NIL)
		if (has_unfit_type(lfirst(lc), exprCollation(lfirst(lc)), fit))
			return true;
	return false;
}

bool
sj_has_unfit_collation(const PlannedStmt *stmt)
{
	List *fit = NIL;
	ListCell *lc;

	foreach (lc, sj_plan_nodes(stmt))
		if (sj_find_in_expr(sj_plan_expressions(stmt, lfirst(lc)),
							compares_unfit, (void *) &fit))
			return true;
	return false;
}
