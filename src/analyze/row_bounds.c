/*
 * row_bounds.c
 *		How wrong a relation's row estimate may be.
 *
 * The planner multiplies the shares of rows that its conditions keep, as if
 * they were independent, and takes a fixed share where it knows nothing:
 *
 *		WHERE created > $1				a third
 *		WHERE amount % 2 = 1			one in 200
 *
 * Here such a condition may keep any share.  The others may overlap in any way:
 * together they drop at most the sum of what each drops, and keep at most what
 * the strictest keeps.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/clauses.h"
#include "optimizer/optimizer.h"
#include "utils/selfuncs.h"

#include "analyze/row_bounds.h"
#include "common/compat.h"
#include "common/finder.h"

static bool
has_statistics(PlannerInfo *root, Node *expr)
{
	VariableStatData column;
	bool found;

	examine_variable(root, expr, 0, &column);
	found = HeapTupleIsValid(column.statsTuple);
	ReleaseVariableStats(column);
	return found;
}

/* Has it no value while planning?  To try computing it could raise an error. */
static bool
is_unknown(Node *node, SjFinder *finder)
{
	const PlannerInfo *root = finder->arg;

	if (IsA(node, Param))
		return ((Param *) node)->paramkind != PARAM_EXTERN ||
			   root->glob->boundParams == NULL;
	return IsA(node, Var) || IsA(node, PlaceHolderVar) || IsA(node, SubPlan);
}

static bool
compares_with_constant(PlannerInfo *root, Oid opno, List *args)
{
	if (list_length(args) != 2 || get_op_index_interpretation(opno) == NIL)
		return false;

	for (int i = 0; i < 2; i++)
	{
		if (!sj_find_in_expr(list_nth(args, i), is_unknown, root) &&
			!contain_volatile_functions(list_nth(args, i)))
			return has_statistics(root, list_nth(args, 1 - i));
	}
	return false;
}

/* Does the share of rows that a condition keeps come from statistics? */
static bool
is_measured(PlannerInfo *root, Node *clause)
{
	if (is_notclause(clause))
		clause = (Node *) get_notclausearg(clause);

	switch (nodeTag(clause))
	{
		case T_Var:
			return has_statistics(root, clause);
		case T_NullTest:
			return has_statistics(root, (Node *) ((NullTest *) clause)->arg);
		case T_BooleanTest:
			return has_statistics(root, (Node *) ((BooleanTest *) clause)->arg);
		case T_OpExpr:
			return compares_with_constant(root, ((OpExpr *) clause)->opno,
										  ((OpExpr *) clause)->args);
		case T_ScalarArrayOpExpr:
			return compares_with_constant(root,
										  ((ScalarArrayOpExpr *) clause)->opno,
										  ((ScalarArrayOpExpr *) clause)->args);
		default:
			return false;
	}
}

/* An OR keeps at least what its most lenient measured arm does. */
static Selectivity
least_share_of_or(PlannerInfo *root, const BoolExpr *clause)
{
	Selectivity least = 0;
	ListCell *lc;

	foreach (lc, clause->args)
	{
		Selectivity share =
			is_measured(root, lfirst(lc))
				? clause_selectivity(root, lfirst(lc), 0, JOIN_INNER, NULL)
				: 0;

		CHECK_FOR_INTERRUPTS();
		least = Max(least, share);
	}
	return least;
}

/* Widen the bounds by what one table's conditions leave open. */
static void
allow_for_conditions(PlannerInfo *root, const RelOptInfo *table,
					 List *conditions, SjRowBounds *bounds)
{
	Selectivity estimate =
		clauselist_selectivity(root, conditions, 0, JOIN_INNER, NULL);
	Selectivity least = 1;
	Selectivity greatest = 1;
	ListCell *lc;

	foreach (lc, conditions)
	{
		RestrictInfo *info = lfirst(lc);
		Selectivity share = 0;

		CHECK_FOR_INTERRUPTS();

		/* It lets all rows by, or keeps the scan from running. */
		if (info->pseudoconstant)
			continue;

		if (is_measured(root, (Node *) info->clause))
		{
			share =
				clause_selectivity(root, (Node *) info, 0, JOIN_INNER, NULL);
			greatest = Min(greatest, share);
		}
		else if (is_orclause(info->clause))
			share = least_share_of_or(root, (BoolExpr *) info->clause);
		least -= 1 - share;
		bounds->certain = 0;
	}

	/* Core never estimates less than one row. */
	estimate = Max(estimate, 1 / Max(table->tuples, 1));
	bounds->fewest *= Min(Max(least, 0) / estimate, 1);
	bounds->most *= Max(greatest / estimate, 1);
}

/* Statistics say little about how many rows have a match. */
static bool
has_semi_or_anti_join(const PlannerInfo *root, const RelOptInfo *rel)
{
	ListCell *lc;

	foreach (lc, root->join_info_list)
	{
		const SpecialJoinInfo *join = lfirst(lc);

		if ((join->jointype == JOIN_SEMI || join->jointype == JOIN_ANTI) &&
			bms_is_subset(join->min_lefthand, rel->relids) &&
			bms_is_subset(join->min_righthand, rel->relids))
			return true;
	}
	return false;
}

SjRowBounds
sj_row_bounds(PlannerInfo *root, const RelOptInfo *rel)
{
	SjRowBounds bounds = {.estimated = rel->rows,
						  .certain = IS_SIMPLE_REL(rel) ? rel->rows : 0,
						  .fewest =
							  has_semi_or_anti_join(root, rel) ? 0 : rel->rows,
						  .most = rel->rows};

	for (int relid = -1; (relid = bms_next_member(rel->relids, relid)) >= 0;)
	{
		const RelOptInfo *member = root->simple_rel_array[relid];

		/* An outer join has a number, but no relation. */
		if (member == NULL)
			continue;
		if (member->rtekind != RTE_RELATION)
			bounds.certain = bounds.fewest = 0;
		allow_for_conditions(root, member, member->baserestrictinfo, &bounds);
	}
	return bounds;
}

/* The same as sj_row_bounds().fewest, but often quicker. */
double
sj_fewest_rows(PlannerInfo *root, const RelOptInfo *rel)
{
	return has_semi_or_anti_join(root, rel) ? 0
											: sj_row_bounds(root, rel).fewest;
}

/*
 * The rows of a table that its conditions with subqueries are tested on.
 * Without "widen", all the bounds are the estimate.
 */
SjRowBounds
sj_rows_before_subplans(PlannerInfo *root, const RelOptInfo *table, bool widen)
{
	List *conditions = NIL;
	SjRowBounds bounds;
	double rows = table->rows;
	ListCell *lc;

	foreach (lc, table->baserestrictinfo)
	{
		if (!contain_subplans((Node *) lfirst_node(RestrictInfo, lc)->clause))
			conditions = lappend(conditions, lfirst(lc));
	}

	if (list_length(conditions) < list_length(table->baserestrictinfo))
		rows = clamp_row_est(
			table->tuples *
			clauselist_selectivity(root, conditions, 0, JOIN_INNER, NULL));
	bounds = (SjRowBounds){rows, rows, rows, rows};
	if (widen)
		allow_for_conditions(root, table, conditions, &bounds);
	return bounds;
}
