/*
 * errors.c
 *		Whether the node could raise an error that stock's join would not.
 *
 * Stock tries a key's right rows in some order until one matches.  The node
 * tries other rows, in another order.  So it may raise an error only where
 * stock would in any order: where the left row has no match at all.
 *
 * That holds of a value that every match has to compute, if it is
 *
 *	of the left row alone		If it fails, it fails for every right row.
 *	a prechecked right operand	A row on which it fails is tried only when no
 *								other has matched; see join/exec/rounds.c.
 *
 * Nothing else in the residual may be able to fail.  Nor may the node need
 * EXECUTE on a function that stock would not call.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "nodes/nodeFuncs.h"
#include "utils/lsyscache.h"

#include "analyze/fallible.h"
#include "common/finder.h"
#include "join/plan/errors.h"
#include "join/plan/witness.h"

typedef struct ResidualWalk
{
	const SjCandidate *join;
	List *checked;	/* the right operands that are checked first */
	List *computed; /* what can fail, and has been computed by now */
	bool certain;	/* does every match compute the current node? */
} ResidualWalk;

static bool fails_by_order(Node *node, ResidualWalk *walk);

static bool
computes_all_arguments(const Node *node)
{
	return IsA(node, OpExpr) || IsA(node, FuncExpr) ||
		   IsA(node, DistinctExpr) || IsA(node, NullTest) ||
		   IsA(node, BooleanTest) || IsA(node, RelabelType) || IsA(node, List);
}

/* AND and OR are sure to compute only their first argument. */
static bool
arguments_fail_by_order(Node *node, ResidualWalk *walk)
{
	bool certain = walk->certain;
	bool fails;

	if (IsA(node, BoolExpr) &&
		fails_by_order(linitial(((BoolExpr *) node)->args), walk))
		return true;

	walk->certain &= computes_all_arguments(node);
	fails =
		IsA(node, BoolExpr)
			? fails_by_order(
				  (Node *) list_copy_tail(((BoolExpr *) node)->args, 1), walk)
			: expression_tree_walker(node, fails_by_order, walk);
	walk->certain = certain;
	return fails;
}

/* Could an error in this expression depend on the order of the right rows? */
static bool
fails_by_order(Node *node, ResidualWalk *walk)
{
	CHECK_FOR_INTERRUPTS();
	check_stack_depth();
	if (node == NULL || !sj_can_fail(walk->join->root, node))
		return false;

	if (!walk->certain && list_member(walk->computed, node))
		return false;
	if (walk->certain &&
		(!sj_candidate_reads(walk->join, SJ_RIGHT, (Expr *) node) ||
		 list_member(walk->checked, node)))
	{
		walk->computed = lappend(walk->computed, node);
		return false;
	}
	return IsA(node, Param) || sj_node_can_fail(node) ||
		   arguments_fail_by_order(node, walk);
}

/* Of a date that is converted to be sorted, the residual has only the date. */
static List *
checked_operands(const SjCandidate *join)
{
	List *operands = NIL;
	ListCell *lc;

	foreach (lc, sj_summarised_fields(join))
	{
		const SjFieldClause *field = lfirst(lc);

		if (field->needs_precheck)
			operands = list_concat(operands, field->written);
	}
	return operands;
}

/* Does the summary convert a date or a timestamp, as the residual does not? */
static bool
converts_operand(const SjCandidate *join)
{
	ListCell *lc;

	foreach (lc, sj_summarised_fields(join))
	{
		const SjFieldClause *field = lfirst(lc);

		if (field->exprs != field->written)
			return true;
	}
	return false;
}

/* Does the residual raise an error only if stock's join would? */
bool
sj_residual_fails_as_stock(const SjCandidate *join)
{
	ResidualWalk walk = {join, checked_operands(join), NIL, true};

	/* Stock tests its keys before all else, even those that the node cannot. */
	if (join->has_keys_in_residual)
		return !sj_can_fail(join->root, (Node *) join->residual);

	/*
	 * A row is also set aside if only that conversion fails.  Such a row can
	 * match, and might be tried after one on which the residual fails.
	 */
	if (converts_operand(join) &&
		sj_can_fail(join->root, (Node *) walk.checked))
		return false;

	/* With one right row to a key, there is only one order. */
	return join->jointype == JOIN_INNER ||
		   !expression_tree_walker((Node *) join->residual, fails_by_order,
								   &walk);
}

static bool
add_function(Oid function, void *functions)
{
	*(List **) functions =
		list_append_unique_oid(*(List **) functions, function);
	return false;
}

static bool
add_functions_of(Node *node, SjFinder *finder)
{
	return check_functions_in_node(node, add_function, finder->arg);
}

/*
 * The functions for which the node needs EXECUTE, and stock might not: those
 * that a summary adds, and the operators that a merge join would never call.
 */
List *
sj_functions_beyond_stock(const SjCandidate *join)
{
	List *written = NIL;
	List *functions = NIL;
	ListCell *lc;

	foreach (lc, sj_summarised_fields(join))
		sj_find_in_expr(((SjFieldClause *) lfirst(lc))->exprs, add_functions_of,
						&functions);
	if (join->search != NULL)
		sj_find_in_expr(join->search->guard, add_functions_of, &functions);
	if (functions != NIL)
		sj_find_in_expr(join->residual, add_functions_of, &written);
	functions = list_difference_oid(functions, written);

	foreach (lc, join->keys)
		add_function(
			get_opcode(((SjKeyClause *) lfirst(lc))->spec.written_opno),
			&functions);
	foreach (lc, join->restrictlist)
	{
		const RestrictInfo *info = lfirst(lc);

		if (info->mergeopfamilies != NIL)
			add_function(get_opcode(((OpExpr *) info->clause)->opno),
						 &functions);
	}
	return functions;
}
