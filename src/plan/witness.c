/*
 * witness.c
 *		Which right rows of a key can stand for all of them.
 *
 * A set of witnesses is sound for a condition if, for any left row, some
 * witness passes whenever some right row does.  With r a right value and x
 * anything that does not read the right side:
 *
 *	r > x, r >= x				the greatest r
 *	r <> x						two different r; x cannot equal both
 *	r IS DISTINCT FROM x		the same, NULL counting as a value
 *	(r, s) > (x, y)				the greatest r, and among those the greatest s
 *	r > x OR (r = x AND C)		the greatest r, and among those C's extremes
 *	A OR B						those of A and those of B
 *	A AND L, A OR L				those of A, if L does not read the right side
 *
 * "A AND B" has none: the row that passes both may be extreme in neither.
 */
#include "postgres.h"

#include "access/nbtree.h"
#include "catalog/pg_proc.h"
#include "catalog/pg_type.h"
#include "miscadmin.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/clauses.h"
#include "optimizer/optimizer.h"
#include "utils/lsyscache.h"
#include "utils/typcache.h"

#include "compat.h"
#include "analyze/fallible.h"
#include "plan/witness.h"

/* Every right row is compared once for each rule. */
#define MAX_RULES 16

/* "right <operator> other", however it was written. */
typedef struct SjComparison
{
	Expr *right;
	Expr *other;
	Oid opno;
	Oid collation;
	bool commuted; /* the operator takes the right value second */
} SjComparison;

static SjVerdict rules_of(const SjCandidate *join, Expr *condition,
						  List **rules);

static List *
add_rule(List *rules, SjWitnessKind kind, List *fields)
{
	SjWitnessRule *rule = palloc(sizeof(SjWitnessRule));

	*rule = (SjWitnessRule){kind, fields};
	return lappend(rules, rule);
}

static SjVerdict
orient(const SjCandidate *join, Oid opno, Oid collation, Expr *a, Expr *b,
	   SjComparison *comparison)
{
	bool commuted = sj_candidate_reads(join, SJ_RIGHT, b);
	Expr *right = sj_strip_relabel(commuted ? b : a);

	if (commuted == sj_candidate_reads(join, SJ_RIGHT, a) ||
		sj_candidate_reads(join, SJ_LEFT, right))
		return SJ_REFUSE_NO_WITNESS;
	if (op_volatile(opno) != PROVOLATILE_IMMUTABLE || !op_strict(opno))
		return SJ_REFUSE_UNFIT_OPERATOR;

	/* It is computed for right rows that stock might never look at. */
	if (!sj_is_column(right) &&
		(sj_may_fail(right) || contain_mutable_functions((Node *) right) ||
		 contain_subplans((Node *) right)))
		return SJ_REFUSE_RIGHT_EXPRESSION;

	*comparison =
		(SjComparison){right, commuted ? a : b, opno, collation, commuted};
	return SJ_ACCEPT;
}

/* Takes an OpExpr or a DistinctExpr. */
static SjVerdict
orient_operator(const SjCandidate *join, const OpExpr *op,
				SjComparison *comparison)
{
	if (list_length(op->args) != 2)
		return SJ_REFUSE_NO_WITNESS;
	return orient(join, op->opno, op->inputcollid, linitial(op->args),
				  lsecond(op->args), comparison);
}

/* Comparing two right values must not fail where stock compares none. */
static bool
can_be_sorted(const SjComparison *comparison)
{
	Oid type = getBaseType(exprType((Node *) comparison->right));

	if (sj_lacks_collation((Node *) comparison->right, comparison->collation))
		return false;
	if (type == RECORDOID || type == RECORDARRAYOID)
		return false;
	if (type_is_rowtype(type) || type_is_array(type))
		return OidIsValid(
			lookup_type_cache(type, TYPECACHE_CMP_PROC)->cmp_proc);
	return true;
}

/*
 * Find the operator in a btree family that can also sort the right values.
 * Returns NULL if there is none; else *meaning is the operator's role.
 */
static SjWitnessField *
make_field(const SjComparison *comparison, CompareType *meaning)
{
	ListCell *lc;

	if (!can_be_sorted(comparison))
		return NULL;

	foreach (lc, get_op_index_interpretation(comparison->opno))
	{
		const OpIndexInterpretation *role = lfirst(lc);
		Oid type = comparison->commuted ? role->oprighttype : role->oplefttype;
		CompareType compare = sj_interpretation_type(role);
		bool less = compare == COMPARE_LT || compare == COMPARE_LE;
		bool greater = compare == COMPARE_GT || compare == COMPARE_GE;
		SjWitnessField field = {.expr = comparison->right,
								.collation = comparison->collation,
								.greatest =
									comparison->commuted ? !greater : !less};

		if (!sj_is_btree_family(role->opfamily_id) ||
			!OidIsValid(
				get_opfamily_proc(role->opfamily_id, type, type, BTORDER_PROC)))
			continue;

		field.sort_operator = get_opfamily_member(
			role->opfamily_id, type, type,
			field.greatest ? BTLessStrategyNumber : BTGreaterStrategyNumber);
		if (OidIsValid(field.sort_operator))
		{
			*meaning = compare;
			return memcpy(palloc(sizeof(field)), &field, sizeof(field));
		}
	}
	return NULL;
}

static bool
is_ordering(CompareType meaning)
{
	return meaning != COMPARE_EQ && meaning != COMPARE_NE;
}

static SjVerdict
rules_of_operator(const SjCandidate *join, const OpExpr *op, List **rules)
{
	SjComparison comparison;
	SjVerdict verdict = orient_operator(join, op, &comparison);
	SjWitnessField *field;
	CompareType meaning;

	if (verdict != SJ_ACCEPT)
		return verdict;
	if ((field = make_field(&comparison, &meaning)) == NULL)
		return SJ_REFUSE_UNFIT_OPERATOR;

	/* IS DISTINCT FROM names the equality operator. */
	if ((meaning == COMPARE_EQ) != IsA(op, DistinctExpr))
		return SJ_REFUSE_NO_WITNESS;

	*rules = add_rule(*rules,
					  meaning == COMPARE_EQ	  ? SJ_WITNESS_TWO_WITH_NULL
					  : meaning == COMPARE_NE ? SJ_WITNESS_TWO_VALUES
											  : SJ_WITNESS_EXTREME,
					  list_make1(field));
	return SJ_ACCEPT;
}

static SjVerdict
rules_of_row_comparison(const SjCandidate *join, const RowCompareExpr *rows,
						List **rules)
{
	List *fields = NIL;

	for (int i = 0; i < list_length(rows->opnos); i++)
	{
		SjComparison comparison;
		SjVerdict verdict = orient(join, list_nth_oid(rows->opnos, i),
								   list_nth_oid(rows->inputcollids, i),
								   list_nth(rows->largs, i),
								   list_nth(rows->rargs, i), &comparison);
		SjWitnessField *field;
		CompareType meaning;

		if (verdict != SJ_ACCEPT)
			return verdict;
		if ((field = make_field(&comparison, &meaning)) == NULL)
			return SJ_REFUSE_UNFIT_OPERATOR;
		fields = lappend(fields, field);
	}

	*rules = add_rule(*rules, SJ_WITNESS_EXTREME, fields);
	return SJ_ACCEPT;
}

static SjVerdict
rules_of_conjuncts(const SjCandidate *join, List *conjuncts, List **rules)
{
	Expr *comparing = NULL;
	ListCell *lc;

	foreach (lc, conjuncts)
	{
		if (!sj_candidate_reads(join, SJ_RIGHT, lfirst(lc)))
			continue;
		if (comparing != NULL)
			return SJ_REFUSE_SEVERAL_COMPARISONS;
		comparing = lfirst(lc);
	}
	return comparing != NULL ? rules_of(join, comparing, rules) : SJ_ACCEPT;
}

/* Does the condition hold exactly when the two sides of "lead" tie? */
static bool
is_tie_of(const SjCandidate *join, Expr *condition, const SjComparison *lead)
{
	SjComparison tie;
	ListCell *lc;

	if (!IsA(condition, OpExpr) ||
		orient_operator(join, (OpExpr *) condition, &tie) != SJ_ACCEPT ||
		!equal(tie.right, lead->right) || !equal(tie.other, lead->other) ||
		tie.collation != lead->collation)
		return false;

	foreach (lc, get_mergejoin_opfamilies(tie.opno))
	{
		if (op_in_opfamily(lead->opno, lfirst_oid(lc)))
			return true;
	}
	return false;
}

/* Take the arms "tie AND C" out of a list, and return their Cs. */
static List *
take_tiebreaks(const SjCandidate *join, const SjComparison *lead, List **arms)
{
	List *tiebreaks = NIL;
	ListCell *lc;

	foreach (lc, *arms)
	{
		List *conjuncts = make_ands_implicit(lfirst(lc));

		CHECK_FOR_INTERRUPTS();
		for (int i = 0; i < list_length(conjuncts); i++)
		{
			if (!is_tie_of(join, list_nth(conjuncts, i), lead))
				continue;
			tiebreaks =
				lappend(tiebreaks, make_ands_explicit(list_delete_nth_cell(
									   list_copy(conjuncts), i)));
			*arms = foreach_delete_current(*arms, lc);
			break;
		}
	}
	return tiebreaks;
}

/* The rules for "lead OR (tie AND (any of the tiebreaks))". */
static SjVerdict
rules_of_tiebreaks(const SjCandidate *join, SjWitnessField *lead,
				   List *tiebreaks, List **rules)
{
	List *inner = NIL;
	SjVerdict verdict = rules_of(join, make_orclause(tiebreaks), &inner);
	ListCell *lc;

	if (verdict != SJ_ACCEPT)
		return verdict;
	if (inner == NIL)
		inner = add_rule(NIL, SJ_WITNESS_EXTREME, NIL);

	foreach (lc, inner)
	{
		SjWitnessRule *rule = lfirst(lc);

		if (rule->kind != SJ_WITNESS_EXTREME)
			return SJ_REFUSE_SEVERAL_COMPARISONS;
		*rules =
			add_rule(*rules, SJ_WITNESS_EXTREME, lcons(lead, rule->fields));
	}
	return SJ_ACCEPT;
}

static SjVerdict
rules_of_alternatives(const SjCandidate *join, List *arms, List **rules)
{
	List *remaining = list_copy(arms);
	SjVerdict verdict = SJ_ACCEPT;
	ListCell *lc;

	if (list_length(arms) > MAX_RULES)
		return SJ_REFUSE_NO_WITNESS;

	/* Each inequality takes care of the arms that break its ties. */
	foreach (lc, arms)
	{
		SjComparison lead;
		SjWitnessField *field;
		CompareType meaning;

		if (verdict != SJ_ACCEPT || !IsA(lfirst(lc), OpExpr) ||
			orient_operator(join, lfirst(lc), &lead) != SJ_ACCEPT ||
			(field = make_field(&lead, &meaning)) == NULL ||
			!is_ordering(meaning))
			continue;

		remaining = list_delete_ptr(remaining, lfirst(lc));
		verdict = rules_of_tiebreaks(
			join, field, take_tiebreaks(join, &lead, &remaining), rules);
	}

	foreach (lc, remaining)
	{
		if (verdict == SJ_ACCEPT)
			verdict = rules_of(join, lfirst(lc), rules);
	}
	return verdict;
}

/* Adds no rule for a condition that any right row satisfies equally well. */
static SjVerdict
rules_of(const SjCandidate *join, Expr *condition, List **rules)
{
	check_stack_depth();
	if (!sj_candidate_reads(join, SJ_RIGHT, condition))
		return SJ_ACCEPT;
	if (IsA(condition, OpExpr) || IsA(condition, DistinctExpr))
		return rules_of_operator(join, (OpExpr *) condition, rules);
	if (IsA(condition, RowCompareExpr))
		return rules_of_row_comparison(join, (RowCompareExpr *) condition,
									   rules);
	if (is_andclause(condition))
		return rules_of_conjuncts(join, ((BoolExpr *) condition)->args, rules);
	if (is_orclause(condition))
		return rules_of_alternatives(join, ((BoolExpr *) condition)->args,
									 rules);
	return SJ_REFUSE_NO_WITNESS;
}

/* Sets *rules to those of the residual, or to NIL with a refusal. */
SjVerdict
sj_find_witnesses(const SjCandidate *join, List **rules)
{
	SjVerdict verdict;

	*rules = NIL;
	verdict = rules_of_conjuncts(join, join->residual, rules);
	if (verdict == SJ_ACCEPT && list_length(*rules) > MAX_RULES)
		verdict = SJ_REFUSE_NO_WITNESS;

	if (verdict != SJ_ACCEPT)
		*rules = NIL;
	else if (*rules == NIL)
		*rules = add_rule(NIL, SJ_WITNESS_ANY, NIL);
	return verdict;
}

const char *
sj_witness_advice(SjVerdict verdict)
{
	switch (verdict)
	{
		case SJ_REFUSE_SEVERAL_COMPARISONS:
			return "one right row must pass several comparisons at once; only one can be summarised";
		case SJ_REFUSE_UNFIT_OPERATOR:
			return "the comparison is not an immutable operator of a btree family that can sort "
				   "the right values";
		case SJ_REFUSE_RIGHT_EXPRESSION:
			return "the right value is an expression that could raise an error; compare the bare "
				   "column instead";
		default:
			return "the condition does not compare a right value with a left one by <, <=, >, >=, "
				   "<> or IS DISTINCT FROM";
	}
}
