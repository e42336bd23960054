/*
 * comparison.c
 *		Conditions that compare a right value with a left one.
 *
 * Besides the operators of a btree family, these tests on intervals qualify,
 * as two comparisons each.  r is the right operand, and l the left:
 *
 *	r && l			lower(r) <= upper(l) AND upper(r) >= lower(l)
 *	r @> l			lower(r) <= lower(l) AND upper(r) >= upper(l)
 *	r <@ l			lower(r) >= lower(l) AND upper(r) <= upper(l)
 *	r OVERLAPS l	start(r) < end(l) AND end(r) > start(l)
 *
 * An element is its own lower and upper bound.  join/exec/field.c places
 * exclusive bounds, empty ranges and periods with reversed or NULL ends so that
 * these hold for them too.
 */
#include "postgres.h"

#include "access/nbtree.h"
#include "access/transam.h"
#include "catalog/pg_proc.h"
#include "catalog/pg_type.h"
#include "miscadmin.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/clauses.h"
#include "optimizer/optimizer.h"
#include "utils/typcache.h"

#include "analyze/equality.h"
#include "analyze/fallible.h"
#include "analyze/prechecks.h"
#include "analyze/shapes.h"
#include "join/plan/comparison.h"

/*
 * A right operand is computed for rows that stock might never look at, so it
 * must be unable to fail, or be checked first.
 */
static SjVerdict
accept_right_operands(const SjCandidate *join, SjFieldClause *field)
{
	Node *exprs = (Node *) field->exprs;

	if (list_length(field->exprs) == 1 && sj_is_column(linitial(field->exprs)))
		return SJ_ACCEPT;
	if (contain_volatile_functions(exprs) || contain_subplans(exprs))
		return SJ_REFUSE_RIGHT_EXPRESSION;

	field->needs_precheck = sj_can_fail(join->root, exprs);
	if (field->needs_precheck &&
		(join->null_aware_keys > 0 || !sj_prechecks_suffice(join->root, exprs)))
		return SJ_REFUSE_RIGHT_EXPRESSION;
	return SJ_ACCEPT;
}

static SjFieldClause *
new_field(List *operands, Oid collation)
{
	SjFieldClause *field = palloc0(sizeof(SjFieldClause));
	ListCell *lc;

	field->spec.kind = SJ_TAKE_VALUE;
	field->spec.collation = collation;
	foreach (lc, operands)
		field->exprs = lappend(field->exprs, sj_without_relabel(lfirst(lc)));
	field->written = field->exprs;
	return field;
}

/*
 * Make the two fields, if one operand reads only the right side and the other
 * does not read it.  *commuted says that the right one was written second.
 */
static SjVerdict
orient(const SjCandidate *join, List *a, List *b, Oid collation,
	   SjComparison *comparison, bool *commuted)
{
	*commuted = sj_candidate_reads(join, SJ_RIGHT, (Expr *) b);
	if (*commuted == sj_candidate_reads(join, SJ_RIGHT, (Expr *) a) ||
		sj_candidate_reads(join, SJ_LEFT, (Expr *) (*commuted ? b : a)))
		return SJ_REFUSE_NO_WITNESS;

	comparison->right = new_field(*commuted ? b : a, collation);
	comparison->left = new_field(*commuted ? a : b, collation);
	return SJ_ACCEPT;
}

static void
set_meaning(SjComparison *comparison, CompareType meaning, bool commuted)
{
	static const CompareType mirrored[] = {
		[COMPARE_LT] = COMPARE_GT, [COMPARE_LE] = COMPARE_GE,
		[COMPARE_EQ] = COMPARE_EQ, [COMPARE_GE] = COMPARE_LE,
		[COMPARE_GT] = COMPARE_LT, [COMPARE_NE] = COMPARE_NE};

	comparison->meaning = commuted ? mirrored[meaning] : meaning;
	comparison->right->spec.greatest = comparison->left->spec.greatest =
		comparison->meaning != COMPARE_LT && comparison->meaning != COMPARE_LE;
}

/*
 * The built-in comparisons of a timestamptz with a date or a timestamp are only
 * stable, as they convert the other value by the time zone.  That conversion
 * can change the order of two values, so right ones are converted first.
 */
static Oid
type_to_sort(Oid opno, Oid right, Oid left)
{
	if (opno < FirstNormalObjectId && left == TIMESTAMPTZOID &&
		(right == DATEOID || right == TIMESTAMPOID))
		return TIMESTAMPTZOID;
	return right;
}

/*
 * May the family's order stand in for the operator?  A stable comparison with a
 * right timestamptz converts only the left value, so it is enough that the
 * timestamptz ordering is trusted.
 */
static bool
may_order_by(const SjComparison *comparison, Oid family, Oid right,
			 bool commuted)
{
	const SjFieldClause *first =
		commuted ? comparison->left : comparison->right;
	const SjFieldClause *second =
		commuted ? comparison->right : comparison->left;

	if (comparison->opno < FirstNormalObjectId && right == TIMESTAMPTZOID &&
		op_volatile(comparison->opno) == PROVOLATILE_STABLE)
		return sj_trust_stand_in(get_opfamily_member(family, right, right,
													 BTLessStrategyNumber),
								 InvalidOid, right, right,
								 family) != SJ_TRUST_NEVER;
	return sj_trust_stand_in(comparison->opno, first->spec.collation,
							 exprType(linitial(first->exprs)),
							 exprType(linitial(second->exprs)),
							 family) != SJ_TRUST_NEVER;
}

/* Find the operator in a btree family that can also sort the right values. */
static bool
find_family(SjComparison *comparison, bool commuted)
{
	ListCell *lc;

	foreach (lc, get_op_index_interpretation(comparison->opno))
	{
		const OpIndexInterpretation *role = lfirst(lc);
		Oid family = role->opfamily_id;
		Oid written = commuted ? role->oprighttype : role->oplefttype;
		Oid left = commuted ? role->oplefttype : role->oprighttype;
		Oid right = type_to_sort(comparison->opno, written, left);
		SjFieldClause *field = comparison->right;

		if (!sj_is_btree_family(family) ||
			!may_order_by(comparison, family, right, commuted))
			continue;

		field->spec.comparator =
			get_opfamily_proc(family, right, right, BTORDER_PROC);
		if (right != written)
			field->exprs = list_make1(
				makeFuncExpr(written == DATEOID ? F_TIMESTAMPTZ_DATE
												: F_TIMESTAMPTZ_TIMESTAMP,
							 right, field->exprs, InvalidOid, InvalidOid,
							 COERCE_EXPLICIT_CAST));
		field->spec.less_operator =
			get_opfamily_member(family, right, right, BTLessStrategyNumber);
		comparison->left->spec.comparator =
			get_opfamily_proc(family, right, left, BTORDER_PROC);
		if (left == right)
			comparison->left->spec.less_operator = field->spec.less_operator;
		set_meaning(comparison, sj_interpretation_type(role), commuted);
		return true;
	}
	return false;
}

/* Take "a <operator> b" apart. */
SjVerdict
sj_match_comparison(const SjCandidate *join, Oid opno, Oid collation, Expr *a,
					Expr *b, SjComparison *comparison)
{
	bool commuted;
	SjVerdict verdict = orient(join, list_make1(a), list_make1(b), collation,
							   comparison, &commuted);

	if (verdict != SJ_ACCEPT)
		return verdict;

	comparison->opno = opno;
	if (!find_family(comparison, commuted))
		return SJ_REFUSE_UNFIT_OPERATOR;
	return accept_right_operands(join, comparison->right);
}

static SjFieldClause *
other_end(const SjFieldClause *field, SjFieldKind kind)
{
	SjFieldClause *end = palloc(sizeof(SjFieldClause));

	*end = *field;
	end->spec.kind = field->spec.kind == SJ_TAKE_VALUE ? SJ_TAKE_VALUE : kind;
	end->spec.greatest = !field->spec.greatest;
	return end;
}

/* Compare a field as the range type does, and take a bound if it is a range. */
static void
use_range_order(SjFieldClause *field, Oid range_type, bool is_range,
				SjFieldKind bound)
{
	TypeCacheEntry *range = lookup_type_cache(range_type, TYPECACHE_RANGE_INFO);

	field->spec.kind = is_range ? bound : SJ_TAKE_VALUE;
	field->spec.range_type = is_range ? range_type : InvalidOid;
	field->spec.comparator = range->rng_cmp_proc_finfo.fn_oid;
	field->spec.collation = range->rng_collation;
}

static SjVerdict
match_range_operator(const SjCandidate *join, const OpExpr *op,
					 SjComparison *first, SjFieldClause **second)
{
	Oid function = get_opcode(op->opno);
	bool overlaps = function == F_RANGE_OVERLAPS;
	bool contains =
		function == F_RANGE_CONTAINS || function == F_RANGE_CONTAINS_ELEM;
	bool is_range[] = {function != F_ELEM_CONTAINED_BY_RANGE,
					   function != F_RANGE_CONTAINS_ELEM};
	bool commuted;
	Oid type;
	TypeCacheEntry *order;
	SjVerdict verdict;

	if (!overlaps && !contains && function != F_RANGE_CONTAINED_BY &&
		function != F_ELEM_CONTAINED_BY_RANGE)
		return SJ_REFUSE_NO_WITNESS;

	verdict =
		orient(join, list_make1(linitial(op->args)),
			   list_make1(lsecond(op->args)), InvalidOid, first, &commuted);
	if (verdict != SJ_ACCEPT)
		return verdict;

	type = getBaseType(exprType(list_nth(op->args, is_range[0] ? 0 : 1)));
	order = lookup_type_cache(type, TYPECACHE_LT_OPR);
	if (sj_trust_stand_in(order->lt_opr, InvalidOid, type, type,
						  order->btree_opf) == SJ_TRUST_NEVER)
		return SJ_REFUSE_UNFIT_OPERATOR;

	use_range_order(first->right, type, is_range[commuted],
					SJ_TAKE_LOWER_BOUND);
	use_range_order(first->left, type, is_range[!commuted],
					overlaps ? SJ_TAKE_UPPER_BOUND : SJ_TAKE_LOWER_BOUND);
	set_meaning(first,
				overlaps || contains != commuted ? COMPARE_LE : COMPARE_GE,
				false);
	*second = other_end(first->right, SJ_TAKE_UPPER_BOUND);
	return accept_right_operands(join, first->right);
}

/* The planner has inlined the forms of OVERLAPS with an interval to these. */
static Oid
comparator_of_overlaps(Oid function)
{
	switch (function)
	{
		case F_OVERLAPS_TIMESTAMP_TIMESTAMP_TIMESTAMP_TIMESTAMP:
			return F_TIMESTAMP_CMP;
		case F_OVERLAPS_TIMESTAMPTZ_TIMESTAMPTZ_TIMESTAMPTZ_TIMESTAMPTZ:
			return F_TIMESTAMPTZ_CMP;
		case F_OVERLAPS_TIME_TIME_TIME_TIME:
			return F_TIME_CMP;
		case F_OVERLAPS_TIMETZ_TIMETZ_TIMETZ_TIMETZ:
			return F_TIMETZ_CMP;
		default:
			return InvalidOid;
	}
}

static SjVerdict
match_overlaps(const SjCandidate *join, const FuncExpr *call,
			   SjComparison *first, SjFieldClause **second)
{
	Oid comparator = comparator_of_overlaps(call->funcid);
	bool commuted;
	SjVerdict verdict;

	if (!OidIsValid(comparator))
		return SJ_REFUSE_NO_WITNESS;

	verdict =
		orient(join, list_truncate(list_copy(call->args), 2),
			   list_copy_tail(call->args, 2), InvalidOid, first, &commuted);
	if (verdict != SJ_ACCEPT)
		return verdict;

	first->right->spec.kind = SJ_TAKE_PERIOD_START;
	first->left->spec.kind = SJ_TAKE_PERIOD_END;
	first->right->spec.comparator = first->left->spec.comparator = comparator;
	set_meaning(first, COMPARE_LT, false);
	*second = other_end(first->right, SJ_TAKE_PERIOD_END);
	return accept_right_operands(join, first->right);
}

/*
 * Take a test on intervals apart into its first comparison, and the right field
 * of its second.  Refuses with SJ_REFUSE_NO_WITNESS if it is no such test.
 */
SjVerdict
sj_match_interval_test(const SjCandidate *join, Expr *condition,
					   SjComparison *first, SjFieldClause **second)
{
	if (IsA(condition, OpExpr))
		return match_range_operator(join, (OpExpr *) condition, first, second);
	if (IsA(condition, FuncExpr))
		return match_overlaps(join, (FuncExpr *) condition, first, second);
	return SJ_REFUSE_NO_WITNESS;
}

/* A condition on the right row alone is a value, of which true is greatest. */
SjVerdict
sj_match_right_condition(const SjCandidate *join, Expr *condition,
						 SjFieldClause **field)
{
	Assert(!sj_candidate_reads(join, SJ_LEFT, condition));
	*field = new_field(list_make1(condition), InvalidOid);
	(*field)->spec.comparator = F_BTBOOLCMP;
	(*field)->spec.greatest = true;
	return accept_right_operands(join, *field);
}
