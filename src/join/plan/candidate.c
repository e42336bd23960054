/*
 * candidate.c
 *		A join that the node might run: its keys, residual and output columns.
 */
#include "postgres.h"

#include "access/sysattr.h"
#include "catalog/pg_type.h"
#include "miscadmin.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/clauses.h"
#include "optimizer/cost.h"
#include "optimizer/optimizer.h"
#include "utils/lsyscache.h"
#include "utils/selfuncs.h"

#include "analyze/conditions.h"
#include "analyze/equality.h"
#include "analyze/shapes.h"
#include "common/compat.h"
#include "common/finder.h"
#include "join/plan/candidate.h"
#include "join/plan/join_notes.h"

/*
 * The position of a Var or PlaceHolderVar in a list, or -1.  This ignores
 * varnullingrels, which equal() does not.
 */
int
sj_column_position(const List *exprs, const Expr *column)
{
	for (int i = 0; i < list_length(exprs); i++)
	{
		const Expr *other = list_nth(exprs, i);

		if (nodeTag(other) != nodeTag(column))
			continue;
		if (IsA(column, Var) &&
			((Var *) other)->varno == ((Var *) column)->varno &&
			((Var *) other)->varattno == ((Var *) column)->varattno)
			return i;
		if (IsA(column, PlaceHolderVar) &&
			((PlaceHolderVar *) other)->phid ==
				((PlaceHolderVar *) column)->phid)
			return i;
	}
	return -1;
}

bool
sj_candidate_reads(const SjCandidate *join, SjSideId side, Expr *expr)
{
	return bms_overlap(pull_varnos(join->root, (Node *) expr),
					   join->rels[side]->relids);
}

static bool
is_of_side(const SjCandidate *join, SjSideId side, Expr *expr)
{
	Relids relids = pull_varnos(join->root, (Node *) expr);

	return !bms_is_empty(relids) &&
		   bms_is_subset(relids, join->rels[side]->relids);
}

/* The key that a clause's OpExpr or DistinctExpr makes, or NULL. */
static SjKeyClause *
make_key(const SjCandidate *join, Expr *clause, const OpExpr *op,
		 SjNullPolicy nulls)
{
	SjKeyClause key = {.spec = {.written_opno = op->opno,
								.collation = op->inputcollid,
								.nulls = nulls},
					   .clause = clause};
	bool left_first;

	if (list_length(op->args) != 2 || contain_subplans((Node *) op))
		return NULL;

	left_first = is_of_side(join, SJ_LEFT, linitial(op->args));
	for (SjSideId side = SJ_LEFT; side < SJ_NUM_SIDES; side++)
	{
		Expr *operand =
			list_nth(op->args, left_first ? side : sj_other_side(side));

		if (!is_of_side(join, side, operand))
			return NULL;
		key.exprs[side] = (Expr *) sj_without_relabel((Node *) operand);
		key.spec.types[side] = exprType((Node *) operand);
	}

	key.spec.opno = left_first ? op->opno : get_commutator(op->opno);
	if (sj_trust_stand_in(key.spec.opno, key.spec.collation,
						  key.spec.types[SJ_LEFT], key.spec.types[SJ_RIGHT],
						  SJ_BY_HASH) == SJ_TRUST_NEVER)
		return NULL;
	return memcpy(palloc(sizeof(key)), &key, sizeof(key));
}

/* The key that a clause makes under any of the NULL policies, or NULL. */
static SjKeyClause *
key_of_clause(const SjCandidate *join, Expr *clause, bool null_aware)
{
	const BooleanTest *test = (BooleanTest *) clause;
	SjKeyClause *key;
	Expr *normal;
	OpExpr *equality;

	if (IsA(clause, OpExpr) &&
		(key = make_key(join, clause, (OpExpr *) clause,
						SJ_NULL_MATCHES_NOTHING)) != NULL)
		return key;

	if (null_aware && IsA(clause, BooleanTest) &&
		test->booltesttype == IS_NOT_FALSE && IsA(test->arg, OpExpr))
		return make_key(join, clause, (OpExpr *) test->arg,
						SJ_NULL_MATCHES_ALL);

	if (join->jointype == JOIN_INNER ||
		sj_feature_mode(SJ_REWRITE_TO_SEMIJOIN) == SJ_MODE_OFF)
		return NULL;

	normal = (Expr *) sj_normalize_condition((Node *) clause);
	equality =
		IsA(normal, OpExpr) ? (OpExpr *) normal : sj_null_safe_equality(normal);

	if (equality == NULL || equality == (OpExpr *) clause)
		return NULL;
	return make_key(join, clause, equality,
					IsA(normal, OpExpr) ? SJ_NULL_MATCHES_NOTHING
										: SJ_NULL_MATCHES_NULL);
}

static int
more_values_first(const ListCell *a, const ListCell *b)
{
	double first = ((const SjKeyClause *) lfirst(a))->right_values;
	double second = ((const SjKeyClause *) lfirst(b))->right_values;

	return (first < second) - (first > second);
}

/*
 * For a NOT IN with more columns than SJ_PATTERN_BITS.  A round hashes a key
 * that shares the last bit only if none of its rows has a NULL there, and
 * otherwise leaves it to the residual.  So the keys with the most distinct
 * values get bits of their own.
 */
static void
share_last_bit(SjCandidate *join, List *keys)
{
	ListCell *lc;

	foreach (lc, keys)
	{
		SjKeyClause *key = lfirst(lc);

		key->right_values =
			estimate_num_groups(join->root, list_make1(key->exprs[SJ_RIGHT]),
								join->rels[SJ_RIGHT]->rows, NULL, NULL);
	}
	list_sort(keys, more_values_first);
	join->has_keys_in_residual = true;

	for_each_from (lc, keys, SJ_PATTERN_BITS - 1)
		join->residual =
			lappend(join->residual, ((SjKeyClause *) lfirst(lc))->clause);
}

typedef struct RankedClause
{
	RestrictInfo *info;
	Index level;
	Cost cost;
	int position;
} RankedClause;

static int
compare_ranks(const ListCell *first, const ListCell *second)
{
	const RankedClause *a = lfirst(first);
	const RankedClause *b = lfirst(second);

	if (a->level != b->level)
		return a->level < b->level ? -1 : 1;
	if (a->cost != b->cost)
		return a->cost < b->cost ? -1 : 1;
	return a->position - b->position;
}

/*
 * Put clauses in the order that core's order_qual_clauses() would, since one
 * may guard another against an error: by security level, then by cost, then as
 * written.
 */
static List *
order_clauses(PlannerInfo *root, List *clauses)
{
	List *ordered = NIL;
	ListCell *lc;

	foreach (lc, clauses)
	{
		RankedClause *rank = palloc(sizeof(RankedClause));
		RestrictInfo *info = lfirst(lc);
		QualCost cost;

		cost_qual_eval_node(&cost, (Node *) info, root);
		*rank = (RankedClause){info, info->security_level, cost.per_tuple,
							   foreach_current_index(lc)};

		/* A cheap leakproof clause may run before those of a lower level. */
		if (info->leakproof && cost.per_tuple < 10 * cpu_operator_cost)
			rank->level = 0;
		ordered = lappend(ordered, rank);
	}

	list_sort(ordered, compare_ranks);
	foreach (lc, ordered)
		lfirst(lc) = ((RankedClause *) lfirst(lc))->info;
	return ordered;
}

/* Could core's hash join or merge join use the clause as a key? */
static bool
is_key_to_stock(const SjCandidate *join, const RestrictInfo *info)
{
	Relids left = join->rels[SJ_LEFT]->relids;

	return info->can_join &&
		   (OidIsValid(info->hashjoinoperator) ||
			info->mergeopfamilies != NIL) &&
		   bms_overlap(info->left_relids, left) !=
			   bms_overlap(info->right_relids, left) &&
		   (bms_is_subset(info->left_relids, left) ||
			bms_is_subset(info->right_relids, left));
}

/* Sort the join's clauses into keys, residual and output quals. */
void
sj_candidate_split_clauses(SjCandidate *join, bool null_aware)
{
	List *null_aware_keys = NIL;
	ListCell *lc;

	foreach (lc, order_clauses(join->root, join->restrictlist))
	{
		RestrictInfo *info = lfirst(lc);
		SjKeyClause *key;

		CHECK_FOR_INTERRUPTS();

		/* Core tests these once, in a Result above the node. */
		if (info->pseudoconstant)
			continue;

		if (join->jointype == JOIN_ANTI &&
			RINFO_IS_PUSHED_DOWN(info, join->joinrel->relids))
		{
			join->output_quals = lappend(join->output_quals, info->clause);
			continue;
		}

		key = key_of_clause(join, info->clause,
							null_aware && list_length(null_aware_keys) <
											  SJ_MAX_NULL_AWARE_KEYS);
		if (key == NULL)
		{
			join->residual = lappend(join->residual, info->clause);
			join->has_keys_in_residual |= is_key_to_stock(join, info);
		}
		else if (key->spec.nulls == SJ_NULL_MATCHES_ALL)
			null_aware_keys = lappend(null_aware_keys, key);
		else
		{
			join->keys = lappend(join->keys, key);
			join->null_safe_keys += key->spec.nulls == SJ_NULL_MATCHES_NULL;
		}
	}

	join->null_aware_keys = list_length(null_aware_keys);
	if (join->null_aware_keys > SJ_PATTERN_BITS)
		share_last_bit(join, null_aware_keys);
	join->keys = list_concat(join->keys, null_aware_keys);
}

List *
sj_candidate_key_exprs(const SjCandidate *join, SjSideId side)
{
	List *exprs = NIL;
	ListCell *lc;

	foreach (lc, join->keys)
		exprs = lappend(exprs, ((SjKeyClause *) lfirst(lc))->exprs[side]);
	return exprs;
}

/* Is a column there only so that EvalPlanQual can find its row again? */
static bool
is_row_mark(const PlannerInfo *root, const Expr *column)
{
	const Var *var = (const Var *) column;

	return root->rowMarks != NIL && IsA(column, Var) && var->varattno <= 0 &&
		   (int) var->varno != root->parse->resultRelation;
}

/* Does an inner join only test the right side, rather than fetch from it? */
bool
sj_candidate_reads_only_keys(const SjCandidate *join)
{
	List *keys = sj_candidate_key_exprs(join, SJ_RIGHT);
	ListCell *lc;

	foreach (lc, join->rels[SJ_RIGHT]->reltarget->exprs)
	{
		Expr *column = lfirst(lc);

		if (sj_column_position(keys, column) < 0 &&
			!is_row_mark(join->root, column) &&
			sj_column_position(join->target->exprs, column) >= 0)
			return false;
	}
	return true;
}

/*
 * To name a field of an anonymous record that a subquery or a CTE returns,
 * EXPLAIN looks for the plan beneath the column.  It cannot look through a
 * custom scan, and would print a wrong name or fail.
 */
static bool
is_anonymous_record(Node *node, SjFinder *finder)
{
	return IsA(node, Var) && ((Var *) node)->vartype == RECORDOID &&
		   ((Var *) node)->varattno != InvalidAttrNumber;
}

/*
 * When the target of a write has children, its row identities are ROWID_VARs,
 * which no scan may have in its tuple.  The target's own system columns hold
 * the same values, and stand in for them within the node.
 */
Expr *
sj_identity_column(const PlannerInfo *root, Expr *column)
{
	const RowIdentityVarInfo *identity;
	const Var *var = (Var *) column;

	if (!IsA(column, Var) || var->varno != ROWID_VAR)
		return column;

	identity = list_nth(root->row_identity_vars, var->varattno - 1);
	return (Expr *) makeVar(root->parse->resultRelation,
							identity->rowidvar->varattno, var->vartype,
							var->vartypmod, var->varcollid, 0);
}

/* Can a column of an input go in custom_scan_tlist? */
static bool
can_pass_up(const SjCandidate *join, Expr *expr)
{
	const Var *identity;

	/* A partition's whole-row Var comes in a ConvertRowtypeExpr. */
	if (!sj_is_column(expr) || sj_find_in_expr(expr, is_anonymous_record, NULL))
		return false;

	identity = (Var *) sj_identity_column(join->root, expr);
	return (Expr *) identity == expr ||
		   identity->varattno == SelfItemPointerAttributeNumber ||
		   identity->varattno == TableOidAttributeNumber;
}

/*
 * Can the node supply all that is read above it?  Once its path has been
 * chosen, there is no way back to another.
 */
bool
sj_candidate_can_output(const SjCandidate *join)
{
	List *inputs = list_concat_copy(join->rels[SJ_LEFT]->reltarget->exprs,
									join->rels[SJ_RIGHT]->reltarget->exprs);
	ListCell *lc;

	foreach (lc, inputs)
	{
		if (!can_pass_up(join, lfirst(lc)))
			return false;
	}

	/* We cannot compute a PlaceHolderVar: its varnullingrels may differ. */
	foreach (lc, join->target->exprs)
	{
		Expr *expr = lfirst(lc);

		if (IsA(expr, PlaceHolderVar) && sj_column_position(inputs, expr) < 0 &&
			contain_var_clause((Node *) ((PlaceHolderVar *) expr)->phexpr))
			return false;
	}
	return true;
}

static bool
is_semi_join_with(Node *node, SjFinder *finder)
{
	const JoinExpr *join = (const JoinExpr *) node;

	finder->skip_children =
		!IsA(node, JoinExpr) && !IsA(node, FromExpr) && !IsA(node, List);
	return IsA(node, JoinExpr) && join->jointype == JOIN_SEMI &&
		   bms_equal(sj_jointree_relids(join->rarg), finder->arg);
}

/* Is it an inner join that was not made from a semi join? */
bool
sj_candidate_is_ordinary(const SjCandidate *join)
{
	return join->jointype == JOIN_INNER &&
		   !sj_find_in_expr(join->root->parse->jointree, is_semi_join_with,
							sj_parent_relids(join->rels[SJ_RIGHT]));
}
