/*
 * joins.c
 *		The facts of the rows that a join returns, and the pairs that it tests.
 */
#include "postgres.h"

#include "nodes/nodeFuncs.h"
#include "utils/lsyscache.h"

#include "check/joins.h"
#include "common/compat.h"
#include "nodes/filter.h"
#include "nodes/join.h"

/*
 * A key is computed for each row of its side, whether it has a match or not.
 * But a hash join that can drop the row does so at its first NULL key.
 */
static void
join_by_keys(SjCheckVisit *visit, List *clauses, int side, bool drops_null_keys)
{
	SjCheckNode *input = list_nth(visit->node->inputs, side);
	Bitmapset *facts = input->facts;
	ListCell *lc;

	foreach (lc, clauses)
	{
		OpExpr *clause = lfirst_node(OpExpr, lc);
		Node *key = list_nth(clause->args, side);
		SjTerm *term = sj_add_expression(visit, input, key)->term;

		sj_add_comparison(input, term, clause->opno, exprType(key),
						  clause->inputcollid);
		if (!drops_null_keys || !op_strict(clause->opno))
			continue;
		sj_add_fact(visit->numbering, &input->key_facts,
					sj_mix(T_NullTest, term->exact));
		input->facts = sj_unite_facts(facts, input->key_facts);
	}
	input->facts = facts;
}

/* Our join's inputs compute its keys, and its scan tuple has their columns. */
static List *
read_own_join(SjCheckVisit *visit, CustomScan *join)
{
	List *row = sj_row_of(&visit->scope, join->custom_scan_tlist);
	SjJoinSpec spec = sj_decode_join(join);
	int column = 0;
	ListCell *lc;

	for (int side = 0; side < SJ_NUM_SIDES; side++)
	{
		SjCheckNode *input = list_nth(visit->node->inputs, side);
		int first = column;

		foreach (lc, spec.sides[side].columns)
			lfirst(list_nth_cell(row, column++)) =
				list_nth(input->columns, lfirst_int(lc));

		foreach (lc, spec.keys)
		{
			const SjJoinKeySpec *key = lfirst(lc);
			SjTerm *term = list_nth(row, first + key->columns[side]);

			sj_add_comparison(input, term, key->written_opno, key->types[side],
							  key->collation);
			if (key->nulls == SJ_NULL_MATCHES_NOTHING)
				sj_add_fact(visit->numbering, &input->key_facts,
							sj_mix(T_NullTest, term->exact));
		}
	}

	visit->scope.index = row;
	return list_concat_copy(
		list_nth(join->custom_exprs, SJ_EXPRS_KEYS),
		list_nth(join->custom_exprs, SJ_EXPRS_NULL_AWARE_KEYS));
}

/*
 * Which pairs core's join tests before a row's first match depends on the order
 * of its inputs.  Our join fails only on a pair that would be tested in any
 * order; see join/plan/residual.c.
 */
static void
stop_at_first_match(SjCheckVisit *visit, Bitmapset *tested)
{
	SjCheckNode *node = visit->node;
	SjFingerprint any_order = sj_mix_facts(JOIN_SEMI, tested);
	SjFingerprint its_order = sj_mix(any_order, nodeTag(node->plan));
	ListCell *lc;

	foreach (lc, node->inputs)
		its_order = sj_mix(its_order, ((SjCheckNode *) lfirst(lc))->shape);
	foreach (lc, visit->qual_sites)
	{
		SjSite *site = lfirst(lc);

		site->in_any_order = any_order;
		site->in_its_order =
			sj_is_join_plan(node->plan) ? any_order : its_order;
		if (!sj_is_join_plan(node->plan))
			sj_add_fact(visit->numbering, &site->ahead, its_order);
	}
}

/* An unmatched row has passed no join clause, so it gets one fact for all. */
static void
match_rows(SjCheckVisit *visit, JoinType type, List *keys, List *residual)
{
	SjCheckNode *node = visit->node;
	bool mirrored = type == JOIN_RIGHT || sj_is_right_semi_or_anti(type);
	SjCheckNode *kept =
		mirrored ? lsecond(node->inputs) : linitial(node->inputs);
	SjCheckNode *other =
		mirrored ? linitial(node->inputs) : lsecond(node->inputs);
	bool is_semi = type == JOIN_SEMI || sj_is_right_semi(type);
	bool is_anti =
		!is_semi && (type == JOIN_ANTI || sj_is_right_semi_or_anti(type));
	Bitmapset *tested;
	ListCell *lc;

	node->facts = sj_unite_facts(kept->facts, other->facts);
	foreach (lc, sj_terms_of(&visit->scope, keys))
		sj_add_fact(visit->numbering, &node->facts,
					((SjTerm *) lfirst(lc))->exact);
	sj_add_quals(visit, residual);

	tested = bms_difference(node->facts, kept->facts);
	if (is_semi || is_anti ||
		(IsA(node->plan, NestLoop) && ((Join *) node->plan)->inner_unique))
		stop_at_first_match(visit, tested);

	if (type != JOIN_INNER && !is_semi)
	{
		SjFingerprint unmatched =
			type == JOIN_FULL
				? sj_mix_facts(type, node->facts)
				: sj_mix_facts(is_anti ? JOIN_ANTI : JOIN_LEFT, tested);

		node->facts = type == JOIN_FULL ? NULL : kept->facts;
		sj_add_fact(visit->numbering, &node->facts, unmatched);
	}
	node->operation = sj_mix_facts(type, tested);
}

void
sj_visit_join(SjCheckVisit *visit)
{
	Plan *plan = visit->node->plan;
	List *keys = NIL;

	if (sj_is_join_plan(plan))
	{
		CustomScan *join = (CustomScan *) plan;

		keys = read_own_join(visit, join);
		match_rows(visit,
				   sj_plan_flags(join) & SJ_FLAG_ANTI ? JOIN_ANTI : JOIN_SEMI,
				   keys, list_nth(join->custom_exprs, SJ_EXPRS_RESIDUAL));
		return;
	}

	if (IsA(plan, HashJoin))
		keys = ((HashJoin *) plan)->hashclauses;
	else if (IsA(plan, MergeJoin))
		keys = ((MergeJoin *) plan)->mergeclauses;
	join_by_keys(visit, keys, SJ_LEFT,
				 IsA(plan, HashJoin) &&
					 sj_drops_unmatched_outer_rows(((Join *) plan)->jointype));
	join_by_keys(visit, keys, SJ_RIGHT,
				 IsA(plan, HashJoin) &&
					 sj_drops_unmatched_inner_rows(((Join *) plan)->jointype));
	match_rows(visit, ((Join *) plan)->jointype, keys,
			   ((Join *) plan)->joinqual);
}
