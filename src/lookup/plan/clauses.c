/*
 * clauses.c
 *		The quals that a lookup can use: equalities, and one inequality.
 */
#include "postgres.h"

#include "access/transam.h"
#include "catalog/pg_type.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/clauses.h"

#include "analyze/equality.h"
#include "analyze/shapes.h"
#include "analyze/prechecks.h"
#include "common/compat.h"
#include "lookup/plan/clauses.h"
#include "plantree/exprs.h"
#include "plantree/hazards.h"
#include "plantree/params.h"

static Expr *
without_is_true(Expr *qual)
{
	while (IsA(qual, BooleanTest) &&
		   ((BooleanTest *) qual)->booltesttype == IS_TRUE)
		qual = ((BooleanTest *) qual)->arg;
	return qual;
}

/* The binary operator that a qual applies, or NULL. */
const OpExpr *
sj_comparison_in(Expr *qual, SjNullPolicy *nulls)
{
	const OpExpr *equality;

	qual = without_is_true(qual);
	equality = sj_null_safe_equality(qual);
	*nulls = SJ_NULL_MATCHES_NULL;
	if (equality != NULL)
		return equality;

	*nulls = SJ_NULL_MATCHES_NOTHING;
	if (is_opclause(qual) && list_length(((OpExpr *) qual)->args) == 2)
		return (OpExpr *) qual;
	return NULL;
}

/* For "x op ANY (array)", the operator on those two operands; or NULL. */
const OpExpr *
sj_list_comparison_in(Expr *qual)
{
	ScalarArrayOpExpr *test = (ScalarArrayOpExpr *) without_is_true(qual);
	OpExpr *comparison;

	if (!IsA(test, ScalarArrayOpExpr) || !test->useOr)
		return NULL;

	comparison = (OpExpr *) make_opclause(
		test->opno, BOOLOID, false, linitial(test->args), lsecond(test->args),
		InvalidOid, test->inputcollid);
	comparison->opfuncid = test->opfuncid;
	return comparison;
}

static Node *
use_scanned_row(Node *node, void *unused)
{
	Node *copy = expression_tree_mutator(node, use_scanned_row, NULL);

	if (copy != NULL && IsA(copy, Var))
		((Var *) copy)->varno = INDEX_VAR;
	return copy;
}

/* A lookup on one side of a join has that side's row as its scan tuple. */
Expr *
sj_as_scanned_row(Expr *value)
{
	return (Expr *) use_scanned_row((Node *) value, NULL);
}

/* May a hash or an order stand in for the operator?  An array stands for its
 * elements. */
static SjTrust
trust_in(const OpExpr *comparison, Oid opno, Oid family)
{
	Oid first = exprType(linitial(comparison->args));
	Oid second = exprType(lsecond(comparison->args));

	if (!op_strict(comparison->opno))
		return SJ_TRUST_NEVER;
	if (type_is_array_domain(second) && !type_is_array_domain(first))
		second = get_base_element_type(second);
	return sj_trust_stand_in(opno, comparison->inputcollid, first, second,
							 family);
}

/* NULL unless the equality can hash the comparison's operands. */
SjLookupKey *
sj_make_lookup_key(const OpExpr *comparison, Oid equality, SjSideId row_side,
				   SjNullPolicy nulls)
{
	SjTrust trust = OidIsValid(equality)
						? trust_in(comparison, equality, SJ_BY_HASH)
						: SJ_TRUST_NEVER;
	SjLookupKey *key;

	if (trust == SJ_TRUST_NEVER)
		return NULL;

	key = palloc(sizeof(SjLookupKey));
	*key = (SjLookupKey){
		.row_value = list_nth(comparison->args, row_side),
		.outer_value = list_nth(comparison->args, sj_other_side(row_side)),
		.opno = equality,
		.collation = comparison->inputcollid,
		.row_side = row_side,
		.nulls = nulls,
		.may_leak = trust < SJ_TRUST_HIDDEN_ROWS};
	return key;
}

/*
 * May the key be computed for rows that earlier quals spare the comparison?  If
 * it could fail, as "day = x - 1" could, it gets prechecks.  At a value that
 * those cannot show to be safe, the lookup drops its build and runs its child.
 */
bool
sj_key_may_go_first(const SjLookupSite *site, SjLookupKey *key,
					const OpExpr *comparison, bool hidden)
{
	if (hidden && contain_leaked_vars((Node *) comparison))
		return false;

	key->needs_precheck = sj_expr_can_fail(site->stmt, comparison);
	return !key->needs_precheck ||
		   (sj_initplans_read(site->stmt, comparison) == NIL &&
			sj_prechecks_suffice(NULL, comparison));
}

/* The operator that sorts first the value most likely to pass, or to fail. */
static Oid
witness_order(const OpExpr *comparison, SjSideId row_side, bool to_pass)
{
	ListCell *lc;

	foreach (lc, get_op_index_interpretation(comparison->opno))
	{
		const OpIndexInterpretation *role = lfirst(lc);
		CompareType type = sj_interpretation_type(role);
		bool left = row_side == SJ_LEFT;
		Oid operand = left ? role->oplefttype : role->oprighttype;
		bool greater = type == COMPARE_GT || type == COMPARE_GE;

		if (type != COMPARE_EQ && type != COMPARE_NE &&
			sj_is_btree_family(role->opfamily_id) &&
			trust_in(comparison, comparison->opno, role->opfamily_id) !=
				SJ_TRUST_NEVER)
			return get_opfamily_member(role->opfamily_id, operand, operand,
									   (greater == left) == to_pass
										   ? BTGreaterStrategyNumber
										   : BTLessStrategyNumber);
	}
	return InvalidOid;
}

/*
 * If any row passes "column > x", the one with the greatest value does.  The
 * rows are compared with each other, so the order must be one of the server's
 * own that can neither fail nor leak.
 */
bool
sj_choose_witness(SjLookupSpec *spec, const OpExpr *comparison,
				  SjSideId row_side, Expr *row_value, bool to_pass)
{
	Var *column = (Var *) sj_strip_relabels((Node *) row_value);
	Oid order;

	if (!IsA(column, Var) || column->varattno <= 0)
		return false;

	order = witness_order(comparison, row_side, to_pass);
	if (!OidIsValid(order) || order >= FirstNormalObjectId)
		return false;

	spec->witness = column;
	spec->witness_order = order;
	spec->witness_collation = comparison->inputcollid;
	return true;
}

/* A set of columns as a list, which ends with the given one if there is one. */
List *
sj_column_numbers(const Bitmapset *columns, const Var *last)
{
	List *numbers = NIL;

	for (int bit = -1; (bit = bms_next_member(columns, bit)) >= 0;)
	{
		if (last == NULL || SJ_BIT_COLUMN(bit) != last->varattno)
			numbers = lappend_int(numbers, SJ_BIT_COLUMN(bit));
	}
	return last == NULL ? numbers : lappend_int(numbers, last->varattno);
}
