/*
 * null_safe.c
 *		The spellings of an equality in which NULL equals NULL.
 */
#include "postgres.h"

#include "nodes/nodeFuncs.h"

#include "analyze/null_safe.h"
#include "analyze/shapes.h"

/* Is it "operand IS NULL"? */
bool
sj_tests_for_null(const Node *node, Node *operand)
{
	Node *tested = sj_null_tested(node, IS_NULL);

	return tested != NULL &&
		   equal(sj_strip_relabels(tested), sj_strip_relabels(operand));
}

/* Is the first "a = b", and the second "a IS NULL AND b IS NULL"? */
static bool
is_equal_or_both_null(const Node *first, const Node *second)
{
	List *operands;
	List *tests;

	if (!IsA(first, OpExpr) || !is_andclause(second))
		return false;
	operands = ((const OpExpr *) first)->args;
	tests = ((const BoolExpr *) second)->args;
	if (list_length(operands) != 2 || list_length(tests) != 2)
		return false;

	return (sj_tests_for_null(linitial(tests), linitial(operands)) &&
			sj_tests_for_null(lsecond(tests), lsecond(operands))) ||
		   (sj_tests_for_null(linitial(tests), lsecond(operands)) &&
			sj_tests_for_null(lsecond(tests), linitial(operands)));
}

/* The equality of a clause in which NULL equals NULL, or else NULL. */
OpExpr *
sj_null_safe_equality(Expr *clause)
{
	List *arms;

	/* The parser turns IS NOT DISTINCT FROM into this. */
	if (is_notclause(clause) && IsA(get_notclausearg(clause), DistinctExpr))
		return (OpExpr *) get_notclausearg(clause);

	if (!is_orclause(clause) || list_length(((BoolExpr *) clause)->args) != 2)
		return NULL;
	arms = ((BoolExpr *) clause)->args;
	if (is_equal_or_both_null(linitial(arms), lsecond(arms)))
		return linitial(arms);
	if (is_equal_or_both_null(lsecond(arms), linitial(arms)))
		return lsecond(arms);
	return NULL;
}
