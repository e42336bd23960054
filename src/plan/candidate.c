/*
 * candidate.c
 *		A join that the node might run, taken apart.
 */
#include "postgres.h"

#include "access/sysattr.h"
#include "miscadmin.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/clauses.h"
#include "optimizer/cost.h"
#include "optimizer/optimizer.h"
#include "utils/lsyscache.h"

#include "compat.h"
#include "analyze/fallible.h"
#include "plan/candidate.h"
#include "plan/join_notes.h"

Expr *
sj_strip_relabel(Expr *expr)
{
	while (IsA(expr, RelabelType))
		expr = ((RelabelType *) expr)->arg;
	return expr;
}

static bool
has_fallible_node(Node *node, void *context)
{
	if (node == NULL || IsA(node, Var) || IsA(node, Const) || IsA(node, Param))
		return false;
	return sj_node_can_fail(node) ||
		   expression_tree_walker(node, has_fallible_node, context);
}

/* A leakproof function raises no error that depends on its arguments. */
bool
sj_may_fail(Expr *expr)
{
	return !sj_is_column(expr) && contain_leaked_vars((Node *) expr) &&
		   has_fallible_node((Node *) expr, NULL);
}

/* Where a column is in a list, whichever outer joins can null it, or -1. */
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

/* The key that an equality makes, or NULL. */
static SjKeyClause *
make_key(const SjCandidate *join, Expr *clause, Expr *equality)
{
	OpExpr *op = (OpExpr *) equality;
	SjKeyClause key = {.clause = clause};
	Oid within[SJ_NUM_SIDES];
	bool left_first;

	if (!IsA(equality, OpExpr) || list_length(op->args) != 2 ||
		!op_hashjoinable(op->opno, exprType(linitial(op->args))) ||
		!op_strict(op->opno) || contain_subplans((Node *) equality))
		return NULL;

	left_first = is_of_side(join, SJ_LEFT, linitial(op->args));
	key.exprs[SJ_LEFT] =
		sj_strip_relabel(list_nth(op->args, left_first ? 0 : 1));
	key.exprs[SJ_RIGHT] =
		sj_strip_relabel(list_nth(op->args, left_first ? 1 : 0));
	key.opno = left_first ? op->opno : get_commutator(op->opno);
	key.collation = op->inputcollid;

	/* The table also compares the keys of one side with each other. */
	if (!is_of_side(join, SJ_LEFT, key.exprs[SJ_LEFT]) ||
		!is_of_side(join, SJ_RIGHT, key.exprs[SJ_RIGHT]) ||
		!OidIsValid(key.opno) ||
		!get_compatible_hash_operators(key.opno, &within[SJ_LEFT],
									   &within[SJ_RIGHT]))
		return NULL;

	/* Stock reports an ambiguous collation only if it gets to compare. */
	if (sj_lacks_collation((Node *) key.exprs[SJ_RIGHT], key.collation))
		return NULL;

	return memcpy(palloc(sizeof(key)), &key, sizeof(key));
}

/* "(x = y) IS NOT FALSE" is how NOT IN compares. */
static SjKeyClause *
make_null_aware_key(const SjCandidate *join, Expr *clause)
{
	if (!IsA(clause, BooleanTest) ||
		((BooleanTest *) clause)->booltesttype != IS_NOT_FALSE)
		return NULL;
	return make_key(join, clause, ((BooleanTest *) clause)->arg);
}

static Cost
clause_cost(PlannerInfo *root, RestrictInfo *clause)
{
	QualCost cost;

	cost_qual_eval_node(&cost, (Node *) clause, root);
	return cost.per_tuple;
}

/* A cheap leakproof clause may run before those of a lower security level. */
static Index
clause_level(const RestrictInfo *clause, Cost cost)
{
	return clause->leakproof && cost < 10 * cpu_operator_cost
			   ? 0
			   : clause->security_level;
}

/*
 * Put clauses in the order in which stock evaluates them, since one may guard
 * another against an error: by security level, then by cost, then as written.
 */
static List *
order_clauses(PlannerInfo *root, List *clauses)
{
	List *ordered = NIL;
	ListCell *lc;

	foreach (lc, clauses)
	{
		Cost cost = clause_cost(root, lfirst(lc));
		Index level = clause_level(lfirst(lc), cost);
		int place = list_length(ordered);

		for (; place > 0; place--)
		{
			Cost other_cost = clause_cost(root, list_nth(ordered, place - 1));
			Index other_level =
				clause_level(list_nth(ordered, place - 1), other_cost);

			if (other_level < level ||
				(other_level == level && other_cost <= cost))
				break;
		}
		ordered = list_insert_nth(ordered, place, lfirst(lc));
	}
	return ordered;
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

		/* Core tests these once, above the node. */
		if (info->pseudoconstant)
			continue;

		if (join->jointype == JOIN_ANTI &&
			RINFO_IS_PUSHED_DOWN(info, join->joinrel->relids))
			join->output_quals = lappend(join->output_quals, info->clause);
		else if ((key = make_key(join, info->clause, info->clause)) != NULL)
			join->keys = lappend(join->keys, key);
		else if (null_aware &&
				 list_length(null_aware_keys) < SJ_MAX_NULL_AWARE_KEYS &&
				 (key = make_null_aware_key(join, info->clause)) != NULL)
			null_aware_keys = lappend(null_aware_keys, key);
		else
			join->residual = lappend(join->residual, info->clause);
	}

	join->null_aware_keys = list_length(null_aware_keys);
	join->keys = list_concat(join->keys, null_aware_keys);
	foreach (lc, join->keys)
	{
		if (join->jointype != JOIN_ANTI &&
			sj_may_fail(((SjKeyClause *) lfirst(lc))->exprs[SJ_LEFT]))
			join->flags |= SJ_FLAG_LEFT_KEY_MAY_FAIL;
	}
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

/* Is a column there only so that a recheck can find its row again? */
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

static bool
can_pass_up(const SjCandidate *join, const Expr *expr)
{
	const RowIdentityVarInfo *identity;

	/* A partition's whole row comes wrapped in a conversion. */
	if (!sj_is_column(expr))
		return false;
	if (!IsA(expr, Var) || ((Var *) expr)->varno != ROWID_VAR)
		return true;

	/* See sj_identity_column(). */
	identity =
		list_nth(join->root->row_identity_vars, ((Var *) expr)->varattno - 1);
	return identity->rowidvar->varattno == SelfItemPointerAttributeNumber ||
		   identity->rowidvar->varattno == TableOidAttributeNumber;
}

/* Can the node supply all that is read above it?  Later is too late to ask. */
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

	/* The columns within a placeholder can disagree on their nulling joins. */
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
has_semi_join(Node *node, Relids right)
{
	ListCell *lc;

	check_stack_depth();
	if (IsA(node, JoinExpr))
	{
		JoinExpr *join = (JoinExpr *) node;

		return (join->jointype == JOIN_SEMI &&
				bms_equal(sj_jointree_relids(join->rarg), right)) ||
			   has_semi_join(join->larg, right) ||
			   has_semi_join(join->rarg, right);
	}

	foreach (lc, IsA(node, FromExpr) ? ((FromExpr *) node)->fromlist : NIL)
	{
		if (has_semi_join(lfirst(lc), right))
			return true;
	}
	return false;
}

/* Is it an inner join that was not made from a semi join? */
bool
sj_candidate_is_ordinary(const SjCandidate *join)
{
	return join->jointype == JOIN_INNER &&
		   !has_semi_join((Node *) join->root->parse->jointree,
						  sj_parent_relids(join->rels[SJ_RIGHT]));
}
