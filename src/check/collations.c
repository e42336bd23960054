/*
 * collations.c
 *		Does a finished plan compare values that have no one equality?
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
#include "catalog/pg_type.h"
#include "miscadmin.h"
#include "nodes/nodeFuncs.h"
#include "utils/lsyscache.h"
#include "utils/typcache.h"

#include "analyze/equality.h"
#include "check/collations.h"
#include "plantree/exprs.h"
#include "plantree/walk.h"

static bool is_unfit(Oid type, Oid collation, List **fit_rows);

/* Nested row types can have very many fields, so each is looked at once. */
static bool
has_unfit_field(Oid type, List **fit_rows)
{
	TupleDesc row;

	if (list_member_oid(*fit_rows, type))
		return false;
	row = lookup_rowtype_tupdesc_copy(type, -1);
	for (int i = 0; i < row->natts; i++)
	{
		Form_pg_attribute field = TupleDescAttr(row, i);

		if (!field->attisdropped &&
			is_unfit(field->atttypid, field->attcollation, fit_rows))
			return true;
	}
	*fit_rows = lappend_oid(*fit_rows, type);
	return false;
}

/* The collations that a cluster begins with are all deterministic. */
static bool
is_unfit(Oid type, Oid collation, List **fit_rows)
{
	check_stack_depth();
	CHECK_FOR_INTERRUPTS();
	if (type < FirstNormalObjectId && collation < FirstNormalObjectId)
		return false;

	type = getBaseType(type);
	if (type_is_array(type))
		return is_unfit(get_element_type(type), collation, fit_rows);
	switch (get_typtype(type))
	{
		case TYPTYPE_COMPOSITE:
			return has_unfit_field(type, fit_rows);
		case TYPTYPE_MULTIRANGE:
			return is_unfit(get_multirange_range(type), InvalidOid, fit_rows);
		case TYPTYPE_RANGE:
			return is_unfit(get_range_subtype(type), get_range_collation(type),
							fit_rows);
		default:
			return type != TEXTOID && type != VARCHAROID && type != BPCHAROID &&
				   OidIsValid(collation) && type_is_collatable(type) &&
				   !get_collation_isdeterministic(collation);
	}
}

static bool
has_unfit_type(Node *value, List **fit_rows)
{
	return is_unfit(exprType(value), exprCollation(value), fit_rows);
}

static bool
reads_column(Node *node, void *unused)
{
	if (node != NULL && IsA(node, Param))
		return ((Param *) node)->paramkind != PARAM_EXTERN;
	return node != NULL &&
		   (IsA(node, Var) || expression_tree_walker(node, reads_column, NULL));
}

static bool
changes_equality(Node *value, Oid collation)
{
	Oid own = exprCollation(value);

	return Max(own, collation) >= FirstNormalObjectId && OidIsValid(own) &&
		   (sj_collation_merges_more(own, collation) ||
			sj_collation_merges_more(collation, own)) &&
		   reads_column(value, NULL);
}

static bool
has_unfit_operand(List *operands, Oid collation, List **fit_rows)
{
	ListCell *lc;

	foreach (lc, operands)
		if (changes_equality(lfirst(lc), collation) ||
			is_unfit(exprType(lfirst(lc)), collation, fit_rows))
			return true;
	return false;
}

/* A node sorts and groups by the columns that its input returns. */
static bool
compares_unfit(Node *node, List **fit_rows)
{
	ListCell *lc;

	if (node == NULL)
		return false;
	if (IsA(node, TargetEntry) &&
		has_unfit_type((Node *) ((TargetEntry *) node)->expr, fit_rows))
		return true;
	if (IsA(node, RelabelType) &&
		changes_equality((Node *) ((RelabelType *) node)->arg,
						 exprCollation(node)))
		return true;
	if (IsA(node, OpExpr) &&
		has_unfit_operand(((OpExpr *) node)->args, exprInputCollation(node),
						  fit_rows))
		return true;
	if (IsA(node, ScalarArrayOpExpr) &&
		has_unfit_operand(((ScalarArrayOpExpr *) node)->args,
						  exprInputCollation(node), fit_rows))
		return true;
	foreach (lc, IsA(node, RowExpr) ? ((RowExpr *) node)->args : NIL)
		if (has_unfit_type(lfirst(lc), fit_rows))
			return true;
	return expression_tree_walker(node, compares_unfit, fit_rows);
}

bool
sj_has_unfit_collation(const PlannedStmt *stmt)
{
	List *fit_rows = NIL;
	ListCell *lc;

	foreach (lc, sj_plan_nodes(stmt))
		if (compares_unfit((Node *) sj_plan_expressions(stmt, lfirst(lc)),
						   &fit_rows))
			return true;
	return false;
}
