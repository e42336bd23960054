/*
 * distinct_join.c
 *		Rewrites a join under DISTINCT, or a bare GROUP BY, to semi joins.
 *
 *		SELECT DISTINCT l.* FROM l, r, s WHERE r.k = l.k AND s.j = l.j
 *
 * has the same rows as
 *
 *		SELECT DISTINCT l.* FROM l
 *		WHERE EXISTS (SELECT FROM r WHERE r.k = l.k)
 *		  AND EXISTS (SELECT FROM s WHERE s.j = l.j)
 *
 * Tested tables that share a condition share an EXISTS.
 */
#include "postgres.h"

#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "parser/parsetree.h"

#include "rewrite/build.h"
#include "analyze/duplicates.h"
#include "rewrite/join_rewrites.h"
#include "analyze/ordering.h"
#include "analyze/reads.h"
#include "analyze/tables.h"

typedef struct DistinctJoin
{
	SjMatch match;
	Bitmapset *tested; /* the tables that only conditions read */
} DistinctJoin;

static void
find_tested_tables(DistinctJoin *join)
{
	SjQueryLevel *level = join->match.level;
	int rtindex = -1;

	while ((rtindex = bms_next_member(level->scope.tables, rtindex)) >= 0)
	{
		const SjRead *read = sj_read_outside_conditions(level, rtindex);

		if (read != NULL)
			join->match.column = read->var;
		else if (!rt_fetch(rtindex, level->query->rtable)->lateral)
			join->tested = bms_add_member(join->tested, rtindex);
	}

	/* Something has to stay on the left. */
	if (bms_equal(join->tested, level->scope.tables))
		join->tested =
			bms_del_member(join->tested, bms_next_member(join->tested, -1));
}

static SjVerdict
check_distinct_join(DistinctJoin *join)
{
	SjQueryLevel *level = join->match.level;

	find_tested_tables(join);
	if (bms_is_empty(join->tested))
		return SJ_REFUSE_RIGHT_SIDE_READ;

	join->match.column = NULL;
	join->match.table =
		sj_first_table(level, bms_next_member(join->tested, -1));
	join->match.new_joins = bms_num_members(join->tested);

	/* The working table of a recursion must not end up in a subquery. */
	if (level->in_recursion && level->reads_cte)
		return SJ_REFUSE_RECURSION;

	return sj_check_duplicates(level);
}

static List *
find_distinct_joins(SjQueryLevel *level)
{
	Query *query = level->query;
	DistinctJoin *join;

	if (query->distinctClause == NIL &&
		(query->groupClause == NIL || query->hasAggs))
		return NIL;
	if (bms_membership(level->scope.tables) != BMS_MULTIPLE)
		return NIL;

	/* The planner makes a semi join of the whole of an EXISTS. */
	if (level->sublink != NULL && level->sublink->subLinkType == EXISTS_SUBLINK)
		return NIL;

	join = palloc0(sizeof(DistinctJoin));
	join->match.level = level;
	join->match.table = sj_level_table(level);
	join->match.verdict = check_distinct_join(join);
	return list_make1(join);
}

/* The tested tables that conditions link to the first of them. */
static Bitmapset *
first_group(const SjQueryLevel *level, const Bitmapset *tested)
{
	Bitmapset *group = bms_make_singleton(bms_next_member(tested, -1));
	int size;
	ListCell *lc;

	do
	{
		size = bms_num_members(group);
		foreach (lc, level->scope.conditions)
		{
			const SjCondition *condition = lfirst(lc);

			if (bms_overlap(condition->tables, group))
				group =
					bms_join(group, bms_intersect(condition->tables, tested));
		}
	} while (bms_num_members(group) > size);
	return group;
}

/*
 * The planner may run a semi join by removing the right side's duplicates, and
 * goes by the operand's collation for that.  Where this would merge values that
 * the operator tells apart, give the operand the operator's.
 */
static bool
pin_collations(Node *node, void *context)
{
	OpExpr *op = (OpExpr *) node;
	ListCell *lc;

	if (node == NULL)
		return false;

	foreach (lc, IsA(node, OpExpr) ? op->args : NIL)
	{
		Node *operand = lfirst(lc);

		if (OidIsValid(op->inputcollid) &&
			sj_collation_merges_more(exprCollation(operand), op->inputcollid))
			lfirst(lc) = makeRelabelType((Expr *) operand, exprType(operand),
										 exprTypmod(operand), op->inputcollid,
										 COERCE_IMPLICIT_CAST);
	}
	return expression_tree_walker(node, pin_collations, context);
}

static void
move_to_exists(SjQueryLevel *level, const Bitmapset *group)
{
	List *conditions = NIL;
	ListCell *lc;

	foreach (lc, level->scope.conditions)
	{
		SjCondition *condition = lfirst(lc);

		if (bms_overlap(condition->tables, group))
		{
			pin_collations(condition->expr, NULL);
			conditions = lappend(conditions, condition->expr);
			condition->expr = NULL;
		}
	}
	sj_add_condition(level, sj_make_exists(sj_move_to_subquery(
								level->query, group, conditions)));
}

static void
apply_distinct_join(SjMatch *match, SjNeeds *needs)
{
	Bitmapset *tested = ((DistinctJoin *) match)->tested;

	while (!bms_is_empty(tested))
	{
		Bitmapset *group = first_group(match->level, tested);

		move_to_exists(match->level, group);
		tested = bms_del_members(tested, group);
	}
	match->level->query->hasSubLinks = true;
}

const SjRewrite sj_distinct_join_rewrite = {
	.feature = SJ_REWRITE_TO_SEMIJOIN,
	.spelling = "join under DISTINCT or GROUP BY",
	.result = "semi join",
	.find = find_distinct_joins,
	.apply = apply_distinct_join,
};
