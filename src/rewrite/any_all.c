/*
 * any_all.c
 *		Rewrites ANY, ALL and correlated IN to semi and anti joins.
 *
 *		x < ANY (SELECT y FROM r)	EXISTS (SELECT FROM r WHERE x < y)
 *		x >= ALL (SELECT y FROM r)	NOT EXISTS (SELECT FROM r
 *												WHERE (x < y) IS NOT FALSE)
 *
 * NOT x < ANY is x >= ALL, and the reverse.  EXISTS is never NULL, so these
 * hold only where NULL and false are alike.  A subquery that does more than
 * filter rows is wrapped in another; that works only if it is not correlated.
 */
#include "postgres.h"

#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "rewrite/rewriteManip.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"

#include "analyze/build.h"
#include "analyze/correlation.h"
#include "analyze/equality.h"
#include "analyze/not_null.h"
#include "analyze/shapes.h"
#include "common/compat.h"
#include "rewrite/any_all.h"
#include "rewrite/candidates.h"
#include "rewrite/rewrites.h"

/*
 * What makes one row settle the result: for ANY its test, for ALL the opposite.
 */
static List *
comparisons_of(const SubLink *sublink)
{
	return sj_conjuncts(sublink->subLinkType == ALL_SUBLINK
							? negate_clause(sublink->testexpr)
							: sublink->testexpr);
}

static bool
is_any_or_all(const SubLink *sublink)
{
	return sublink != NULL && (sublink->subLinkType == ANY_SUBLINK ||
							   sublink->subLinkType == ALL_SUBLINK);
}

/* Is it NOT IN, or <> ALL, which is the same? */
bool
sj_is_not_in(const SubLink *sublink, bool negated)
{
	ListCell *lc;

	if (!is_any_or_all(sublink) ||
		negated != (sublink->subLinkType == ANY_SUBLINK))
		return false;

	foreach (lc, comparisons_of(sublink))
		if (!is_opclause(lfirst(lc)) ||
			get_oprrest(lfirst_node(OpExpr, lc)->opno) != F_EQSEL)
			return false;
	return true;
}

void
sj_init_any_all(SjAnyAll *match, SjCondition *condition, SjQueryLevel *subquery,
				bool negated)
{
	const SubLink *sublink = subquery->sublink;

	sj_init_subquery_join(&match->join, condition, subquery,
						  negated == (sublink->subLinkType == ANY_SUBLINK));
	match->join.wrapped = !sj_order_is_needless(subquery);
	match->comparisons = comparisons_of(sublink);
}

bool
sj_output_of_comparison_never_null(const SjAnyAll *match, int position)
{
	Node *right =
		sj_strip_relabels(get_rightop(list_nth(match->comparisons, position)));

	return IsA(right, Param) &&
		   sj_output_never_null(match->join.subquery,
								(AttrNumber) ((Param *) right)->paramid);
}

/*
 * Set the verdict, and for an anti join never_null.  The operators of an index
 * or a hash join are NULL only on a NULL.
 */
void
sj_check_any_all(SjAnyAll *match)
{
	SjQueryLevel *level = match->join.match.level;
	ListCell *lc;

	match->join.match.verdict = sj_check_subquery_join(&match->join);
	if (match->join.match.verdict != SJ_ACCEPT || !match->join.anti)
		return;

	foreach (lc, match->comparisons)
	{
		OpExpr *op = lfirst(lc);
		int position = foreach_current_index(lc);

		if (IsA(op, OpExpr) &&
			(get_op_index_interpretation(op->opno) != NIL || sj_may_hash(op)) &&
			sj_never_null(level, &level->scope, linitial(op->args)) &&
			sj_output_of_comparison_never_null(match, position))
			match->never_null = bms_add_member(match->never_null, position);
	}
}

/* The Params of a nested sublink stand for that one's outputs. */
static Node *
replace_params(Node *node, SjSubqueryJoin *join)
{
	if (node == NULL || IsA(node, SubLink))
		return node;
	if (IsA(node, Param) && ((Param *) node)->paramkind == PARAM_SUBLINK)
	{
		TargetEntry *output = list_nth(join->subquery->query->targetList,
									   ((Param *) node)->paramid - 1);

		return join->wrapped ? (Node *) makeVarFromTargetEntry(1, output)
							 : (Node *) output->expr;
	}
	return expression_tree_mutator(node, replace_params, join);
}

/* The comparisons as conditions of the subquery, which loses its outputs. */
List *
sj_make_join_conjuncts(SjAnyAll *match)
{
	SjSubqueryJoin *join = &match->join;
	List *conjuncts = NIL;
	ListCell *lc;

	IncrementVarSublevelsUp((Node *) match->comparisons, 1, 0);
	foreach (lc, match->comparisons)
	{
		Node *conjunct = replace_params(lfirst(lc), join);

		fix_opfuncids(conjunct);
		if (join->anti &&
			!bms_is_member(foreach_current_index(lc), match->never_null))
			conjunct = sj_make_boolean_test(conjunct, IS_NOT_FALSE);
		conjuncts = lappend(conjuncts, conjunct);
	}

	if (!join->wrapped)
	{
		sj_drop_order(join->subquery->query);
		join->subquery->query->targetList = NIL;
	}
	return conjuncts;
}

/* The planner makes a join of a plain ANY; flatten.c helps with some more. */
static bool
is_candidate(const SjCondition *condition, SjQueryLevel *subquery, bool negated)
{
	if (!is_any_or_all(subquery->sublink) ||
		sj_is_not_in(subquery->sublink, negated))
		return false;
	if (negated || sj_is_sublink(subquery, ALL_SUBLINK))
		return true;
	return sj_is_correlated(subquery) &&
		   !(SJ_CORE_JOINS_CORRELATED_IN && IsA(condition->expr, SubLink));
}

static SjMatch *
match_any_all(SjCondition *condition, SjQueryLevel *subquery, bool negated)
{
	SjAnyAll *any_all;

	if (!is_candidate(condition, subquery, negated))
		return NULL;

	any_all = palloc0(sizeof(SjAnyAll));
	sj_init_any_all(any_all, condition, subquery, negated);
	sj_check_any_all(any_all);
	return &any_all->join.match;
}

static List *
find_any_alls(SjQueryLevel *level)
{
	return sj_match_sublinks(level, match_any_all);
}

static void
apply_any_all(SjMatch *match, SjNeeds *needs)
{
	SjAnyAll *any_all = (SjAnyAll *) match;

	any_all->join.condition->expr =
		sj_make_subquery_join(&any_all->join, sj_make_join_conjuncts(any_all));
}

const SjRewrite sj_any_all_rewrite = {
	.feature = SJ_REWRITE_TO_SEMIJOIN,
	.spelling = "ANY or ALL",
	.result = "semi or anti join",
	.handles = SJ_TRAITS_AROUND_CONDITION | SJ_FULL_JOIN,
	.find = find_any_alls,
	.apply = apply_any_all,
};
