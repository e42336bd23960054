/*
 * witness.c
 *		Which right rows of a key can stand for all of them.
 *
 * A set of witnesses is sound for a condition if, for any left row, some
 * witness passes whenever some right row does.  With r, s and c right values,
 * and x, y and z anything that does not read the right side:
 *
 *	r > x, r >= x				the greatest r
 *	(r > x) IS NOT FALSE		the same, but a NULL r is greater still
 *	c <> z						two different c; z cannot equal both
 *	c IS DISTINCT FROM z		the same, NULL counting as a value
 *	(r, s) > (x, y)				the greatest r, and among those the greatest s
 *	r > x OR (r = x AND C)		the greatest r, and among those C's extremes
 *	r > x AND c <> z			the greatest r, and the greatest with another c
 *	c <> z AND s <> y			up to four; see join/exec/witnesses.c
 *	A OR B						those of A and those of B
 *
 * "r > x AND s > y" has none: the row that passes both may be extreme in
 * neither.  But if a condition has witnesses, then with one more ordering
 * beside it the rows can be sorted and searched; see join/exec/sorted.c.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/clauses.h"
#include "optimizer/optimizer.h"

#include "analyze/conditions.h"
#include "analyze/fallible.h"
#include "analyze/shapes.h"
#include "join/plan/witness.h"

/* Every right row is compared once for each rule. */
#define MAX_RULES 16

/* Each try at a search looks at all the conjuncts. */
#define MAX_SEARCHES_TRIED 32

/*
 * Sets *rules to one rule for each way in which a row can pass.  The condition
 * has to be true, or with null_passes, not false.
 */
static SjVerdict rules_of(const SjCandidate *join, Expr *condition,
						  bool null_passes, List **rules);

static List *
one_rule(List *order, List *distinct)
{
	SjWitnessRule *rule = palloc(sizeof(SjWitnessRule));

	*rule = (SjWitnessRule){order, distinct};
	return list_make1(rule);
}

/* Takes an OpExpr or a DistinctExpr. */
static SjVerdict
match_operator(const SjCandidate *join, const OpExpr *op,
			   SjComparison *comparison)
{
	if (list_length(op->args) != 2)
		return SJ_REFUSE_NO_WITNESS;
	return sj_match_comparison(join, op->opno, op->inputcollid,
							   linitial(op->args), lsecond(op->args),
							   comparison);
}

static bool
match_ordering(const SjCandidate *join, Expr *condition,
			   SjComparison *comparison)
{
	return IsA(condition, OpExpr) &&
		   match_operator(join, (OpExpr *) condition, comparison) ==
			   SJ_ACCEPT &&
		   sj_is_ordering(comparison);
}

static SjVerdict
rules_of_operator(const SjCandidate *join, const OpExpr *op, bool null_passes,
				  List **rules)
{
	SjComparison comparison;
	SjVerdict verdict = match_operator(join, op, &comparison);

	if (verdict != SJ_ACCEPT)
		return verdict;

	/* IS DISTINCT FROM names the equality operator. */
	if ((comparison.meaning == COMPARE_EQ) != IsA(op, DistinctExpr))
		return SJ_REFUSE_NO_WITNESS;

	comparison.right->spec.null_passes = null_passes || IsA(op, DistinctExpr);
	*rules = sj_is_ordering(&comparison)
				 ? one_rule(list_make1(comparison.right), NIL)
				 : one_rule(NIL, list_make1(comparison.right));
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
		SjVerdict verdict = sj_match_comparison(
			join, list_nth_oid(rows->opnos, i),
			list_nth_oid(rows->inputcollids, i), list_nth(rows->largs, i),
			list_nth(rows->rargs, i), &comparison);

		if (verdict != SJ_ACCEPT)
			return verdict;
		fields = lappend(fields, comparison.right);
	}

	*rules = one_rule(fields, NIL);
	return SJ_ACCEPT;
}

/* A row passes "A AND B" by one of the ways of A and one of those of B. */
static SjVerdict
combine(List **rules, List *others)
{
	List *pairs = NIL;

	if (list_length(*rules) * list_length(others) > MAX_RULES)
		return SJ_REFUSE_SEVERAL_COMPARISONS;

	for (int i = 0; i < list_length(*rules) * list_length(others); i++)
	{
		const SjWitnessRule *a = list_nth(*rules, i / list_length(others));
		const SjWitnessRule *b = list_nth(others, i % list_length(others));
		int norderings = (a->order != NIL) + (b->order != NIL);
		List *distinct = list_concat_copy(a->distinct, b->distinct);

		if (norderings > 1 || norderings + list_length(distinct) > 2)
			return SJ_REFUSE_SEVERAL_COMPARISONS;
		pairs = list_concat(
			pairs, one_rule(list_concat_copy(a->order, b->order), distinct));
	}
	*rules = pairs;
	return SJ_ACCEPT;
}

/* Sorting might mend too many comparisons, so any other refusal comes first. */
static SjVerdict
rules_of_conjuncts(const SjCandidate *join, List *conjuncts, bool null_passes,
				   List **rules)
{
	SjVerdict result = SJ_ACCEPT;
	ListCell *lc;

	*rules = one_rule(NIL, NIL);
	foreach (lc, conjuncts)
	{
		List *own;
		SjVerdict verdict = rules_of(join, lfirst(lc), null_passes, &own);

		if (verdict == SJ_ACCEPT)
			verdict = combine(rules, own);
		if (verdict == SJ_REFUSE_SEVERAL_COMPARISONS)
			result = verdict;
		else if (verdict != SJ_ACCEPT)
			return verdict;
	}
	return result;
}

/*
 * Does the condition hold exactly when the two sides of "lead" tie?  Equality
 * is the same under all deterministic collations; see check/collations.c.
 */
static bool
is_tie_of(const SjCandidate *join, Expr *condition, const SjComparison *lead)
{
	SjComparison tie;
	ListCell *lc;

	if (!IsA(condition, OpExpr) ||
		match_operator(join, (OpExpr *) condition, &tie) != SJ_ACCEPT ||
		!equal(tie.right->exprs, lead->right->exprs) ||
		!equal(tie.left->exprs, lead->left->exprs))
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

/* Add the rules for "lead OR (tie AND (any of the tiebreaks))". */
static SjVerdict
add_tiebreak_rules(const SjCandidate *join, SjFieldClause *lead,
				   List *tiebreaks, List **rules)
{
	List *inner;
	SjVerdict verdict = rules_of(join, make_orclause(tiebreaks), false, &inner);
	ListCell *lc;

	if (verdict != SJ_ACCEPT)
		return verdict;

	foreach (lc, inner)
	{
		const SjWitnessRule *rule = lfirst(lc);

		if (rule->distinct != NIL)
			return SJ_REFUSE_SEVERAL_COMPARISONS;
		*rules = list_concat(
			*rules, one_rule(lcons(lead, list_copy(rule->order)), NIL));
	}
	return SJ_ACCEPT;
}

static SjVerdict
rules_of_alternatives(const SjCandidate *join, List *arms, bool null_passes,
					  List **rules)
{
	List *remaining = list_copy(arms);
	SjVerdict verdict = SJ_ACCEPT;
	ListCell *lc;

	if (list_length(arms) > MAX_RULES)
		return SJ_REFUSE_NO_WITNESS;

	/* Each inequality takes care of the arms that break its ties. */
	*rules = NIL;
	foreach (lc, null_passes ? NIL : arms)
	{
		SjComparison lead;

		if (verdict != SJ_ACCEPT || !match_ordering(join, lfirst(lc), &lead))
			continue;
		remaining = list_delete_ptr(remaining, lfirst(lc));
		verdict = add_tiebreak_rules(
			join, lead.right, take_tiebreaks(join, &lead, &remaining), rules);
	}

	foreach (lc, remaining)
	{
		List *own = NIL;

		if (verdict == SJ_ACCEPT)
			verdict = rules_of(join, lfirst(lc), null_passes, &own);
		*rules = list_concat(*rules, own);
	}
	return list_length(*rules) > MAX_RULES ? SJ_REFUSE_NO_WITNESS : verdict;
}

static SjVerdict
rules_of_right_condition(const SjCandidate *join, Expr *condition,
						 bool null_passes, List **rules)
{
	SjFieldClause *field;
	SjVerdict verdict = sj_match_right_condition(join, condition, &field);

	field->spec.null_passes = null_passes;
	*rules = one_rule(list_make1(field), NIL);
	return verdict;
}

/*
 * The normal form of a condition may be NULL where that is false, so it cannot
 * serve beneath these tests.  negate_clause() keeps the two apart.
 */
static SjVerdict
rules_of_boolean_test(const SjCandidate *join, const BooleanTest *test,
					  List **rules)
{
	BoolTestType type = test->booltesttype;
	bool negate = type == IS_FALSE || type == IS_NOT_TRUE;

	if (type == IS_UNKNOWN || type == IS_NOT_UNKNOWN)
		return SJ_REFUSE_NO_WITNESS;
	return rules_of(
		join, negate ? (Expr *) negate_clause((Node *) test->arg) : test->arg,
		type == IS_NOT_TRUE || type == IS_NOT_FALSE, rules);
}

static SjVerdict
rules_of(const SjCandidate *join, Expr *condition, bool null_passes,
		 List **rules)
{
	SjComparison first;
	SjFieldClause *second;
	SjVerdict verdict;

	check_stack_depth();
	CHECK_FOR_INTERRUPTS();
	*rules = one_rule(NIL, NIL);
	if (!sj_candidate_reads(join, SJ_RIGHT, condition))
		return SJ_ACCEPT;
	if (!sj_candidate_reads(join, SJ_LEFT, condition) &&
		rules_of_right_condition(join, condition, null_passes, rules) ==
			SJ_ACCEPT)
		return SJ_ACCEPT;

	verdict = sj_match_interval_test(join, condition, &first, &second);
	if (verdict != SJ_REFUSE_NO_WITNESS)
		return verdict == SJ_ACCEPT ? SJ_REFUSE_SEVERAL_COMPARISONS : verdict;

	if (IsA(condition, OpExpr) || IsA(condition, DistinctExpr))
		return rules_of_operator(join, (OpExpr *) condition, null_passes,
								 rules);
	if (IsA(condition, RowCompareExpr) && !null_passes)
		return rules_of_row_comparison(join, (RowCompareExpr *) condition,
									   rules);
	if (IsA(condition, BooleanTest))
		return rules_of_boolean_test(join, (BooleanTest *) condition, rules);
	if (is_andclause(condition))
		return rules_of_conjuncts(join, ((BoolExpr *) condition)->args,
								  null_passes, rules);
	if (is_orclause(condition))
		return rules_of_alternatives(join, ((BoolExpr *) condition)->args,
									 null_passes, rules);
	return SJ_REFUSE_NO_WITNESS;
}

/* The residual's conjuncts in normal form, in the order of their evaluation. */
static List *
normal_conjuncts(const SjCandidate *join)
{
	List *conjuncts = NIL;
	ListCell *lc;

	foreach (lc, join->residual)
		conjuncts = list_concat(
			conjuncts,
			make_ands_implicit((Expr *) sj_normalize_condition(lfirst(lc))));
	return conjuncts;
}

static bool
is_null_test_of(const Expr *condition, const SjFieldClause *field)
{
	const NullTest *test = (const NullTest *) condition;

	return IsA(condition, NullTest) && test->nulltesttype == IS_NULL &&
		   !test->argisrow &&
		   equal(sj_without_relabel((Node *) test->arg),
				 linitial(field->exprs));
}

/*
 * Match "r.ends IS NULL OR r.ends > x", where a NULL stands for no bound.  The
 * test may be of either operand, or there may be one of each.
 */
static bool
match_open_ordering(const SjCandidate *join, Expr *condition,
					SjComparison *comparison)
{
	List *arms = is_orclause(condition) ? ((BoolExpr *) condition)->args : NIL;
	Expr *ordering = NULL;
	ListCell *lc;

	foreach (lc, arms)
	{
		if (!IsA(lfirst(lc), NullTest))
			ordering = lfirst(lc);
	}
	if (ordering == NULL || !match_ordering(join, ordering, comparison))
		return false;

	foreach (lc, arms)
	{
		if (is_null_test_of(lfirst(lc), comparison->right))
			comparison->right->spec.null_passes = true;
		else if (is_null_test_of(lfirst(lc), comparison->left))
			comparison->left->spec.null_passes = true;
		else if (lfirst(lc) != ordering)
			return false;
	}
	return true;
}

/*
 * Can the rows be sorted for one conjunct, and the others left to witnesses?
 *
 * The search computes its left operand before the residual is tested.  If that
 * can fail, the conjuncts before it are its guard.  A subquery cannot be
 * evaluated from two places.
 */
static SjSearchClause *
try_search(const SjCandidate *join, List *conjuncts, int position, List **rules)
{
	Expr *conjunct = list_nth(conjuncts, position);
	List *others = list_delete_nth_cell(list_copy(conjuncts), position);
	SjFieldClause *second = NULL;
	SjComparison first;
	SjSearchClause search = {0};

	if (sj_match_interval_test(join, conjunct, &first, &second) != SJ_ACCEPT &&
		!match_ordering(join, conjunct, &first) &&
		!match_open_ordering(join, conjunct, &first))
		return NULL;
	if (!OidIsValid(first.left->spec.comparator) ||
		rules_of_conjuncts(join, others, false, rules) != SJ_ACCEPT ||
		(second != NULL &&
		 combine(rules, one_rule(list_make1(second), NIL)) != SJ_ACCEPT))
		return NULL;

	search.right = first.right;
	search.left = first.left;
	search.inclusive =
		first.meaning == COMPARE_LE || first.meaning == COMPARE_GE;
	if (sj_can_fail(join->root, (Node *) search.left->exprs))
		search.guard = list_truncate(others, position);
	if (contain_subplans((Node *) search.left->exprs) ||
		contain_subplans((Node *) search.guard))
		return NULL;
	return memcpy(palloc(sizeof(search)), &search, sizeof(search));
}

/* A rule that takes any row is needless beside another, which keeps one too. */
static List *
without_idle_rules(List *rules)
{
	ListCell *lc;

	foreach (lc, rules)
	{
		const SjWitnessRule *rule = lfirst(lc);

		if (rule->order == NIL && rule->distinct == NIL &&
			list_length(rules) > 1)
			rules = foreach_delete_current(rules, lc);
	}
	return rules;
}

/* The right values by which the join picks witnesses and sorts, if it does. */
List *
sj_summarised_fields(const SjCandidate *join)
{
	List *fields = join->search != NULL ? list_make1(join->search->right) : NIL;
	ListCell *lc;

	foreach (lc, join->witnesses)
	{
		fields = list_concat(fields, ((SjWitnessRule *) lfirst(lc))->order);
		fields = list_concat(fields, ((SjWitnessRule *) lfirst(lc))->distinct);
	}
	return fields;
}

/* Set the join's witnesses and search, or return why it can have none. */
SjVerdict
sj_find_witnesses(SjCandidate *join)
{
	List *rules;
	List *conjuncts = normal_conjuncts(join);
	SjVerdict verdict = rules_of_conjuncts(join, conjuncts, false, &rules);
	ListCell *lc;

	for (int i = 0; i < Min(list_length(conjuncts), MAX_SEARCHES_TRIED) &&
					verdict == SJ_REFUSE_SEVERAL_COMPARISONS;
		 i++)
	{
		CHECK_FOR_INTERRUPTS();
		if ((join->search = try_search(join, conjuncts, i, &rules)) != NULL)
			verdict = SJ_ACCEPT;
	}

	join->witnesses = verdict == SJ_ACCEPT ? without_idle_rules(rules) : NIL;
	foreach (lc, sj_summarised_fields(join))
	{
		if (((SjFieldClause *) lfirst(lc))->needs_precheck)
			join->flags |= SJ_FLAG_PRECHECK_OPERANDS;
	}
	return verdict;
}

const char *
sj_witness_advice(SjVerdict verdict)
{
	switch (verdict)
	{
		case SJ_REFUSE_SEVERAL_COMPARISONS:
			return "one right row must pass too many comparisons at once; two can be "
				   "summarised, or three if one is an ordering and one a <>";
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
