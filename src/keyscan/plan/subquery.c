/*
 * subquery.c
 *		Finds a table in a subquery whose rows have all the keys that can match.
 *
 *		me() IN (SELECT who FROM members m WHERE m.project = docs.project)
 *
 * is true only for a project that some row of members with who = me() has.  The
 * Keys node can list those without running the subquery.  Any of the other
 * conditions may be left out, since more keys do no harm, so it takes only
 * those that cannot fail.  It must take all that hide rows.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/clauses.h"
#include "optimizer/optimizer.h"
#include "utils/lsyscache.h"

#include "analyze/fallible.h"
#include "analyze/policies.h"
#include "analyze/shapes.h"
#include "common/compat.h"
#include "keyscan/plan/subquery.h"
#include "nodes/hash_key.h"
#include "nodes/keyscan.h"
#include "plantree/exprs.h"
#include "plantree/hazards.h"
#include "plantree/params.h"
#include "plantree/walk.h"

typedef struct TableSearch
{
	PlannedStmt *stmt;
	Node *test;
	SubPlan *subplan;
	List *values; /* the Keys node's */
	List *found;  /* SjKeyTable */
} TableSearch;

static SubPlan *
as_subplan(Node *node, SubLinkType type)
{
	node = sj_without_relabel(node);
	return IsA(node, SubPlan) && ((SubPlan *) node)->subLinkType == type
			   ? (SubPlan *) node
			   : NULL;
}

/* EXISTS, ANY, or a scalar subquery alone or compared; or else NULL. */
SubPlan *
sj_tested_subplan(Node *test)
{
	OpExpr *op = (OpExpr *) test;
	SubPlan *subplan = (SubPlan *) test;

	if (IsA(test, SubPlan))
		return subplan->subLinkType == EXISTS_SUBLINK ||
					   subplan->subLinkType == ANY_SUBLINK ||
					   subplan->subLinkType == EXPR_SUBLINK
				   ? subplan
				   : NULL;
	if (!is_opclause(test) || list_length(op->args) != 2 ||
		!op_strict(op->opno))
		return NULL;
	subplan = as_subplan(linitial(op->args), EXPR_SUBLINK);
	return subplan != NULL ? subplan
						   : as_subplan(lsecond(op->args), EXPR_SUBLINK);
}

/* The position of a parameter in a list of ids, or -1. */
static int
position_in(List *ids, Node *node)
{
	ListCell *lc;

	node = sj_without_relabel(node);
	foreach (lc, ids)
		if (IsA(node, Param) && ((Param *) node)->paramkind == PARAM_EXEC &&
			((Param *) node)->paramid == lfirst_int(lc))
			return foreach_current_index(lc);
	return -1;
}

static Var *
own_column(const SjKeyTable *table, Node *expr)
{
	Var *var = sj_plain_var(expr);

	return var != NULL && (Index) var->varno == table->note->rel->relid ? var
																		: NULL;
}

/* The table's column that an operand of the test is, or NULL. */
static Var *
output_column(const TableSearch *search, const SjKeyTable *table, Node *operand)
{
	int position = sj_without_relabel(operand) == (Node *) search->subplan
					   ? 0
					   : position_in(search->subplan->paramIds, operand);

	if (position < 0)
		return NULL;
	return own_column(
		table, (Node *) list_nth_node(
				   TargetEntry, table->note->root->processed_tlist, position)
				   ->expr);
}

static void
add_link(SjKeyTable *table, const OpExpr *op, int outer_side, Node *outer,
		 const Var *inner)
{
	SjKeyLink *link = palloc(sizeof(SjKeyLink));

	*link = (SjKeyLink){outer,
						outer_side == 0 ? op->opno : get_commutator(op->opno),
						op->inputcollid, inner->varattno};
	if (OidIsValid(link->opno))
		table->links = lappend(table->links, link);
}

/* Only leakproof functions: others may be slow, as on a toasted value. */
static bool
add_condition(const TableSearch *search, SjKeyTable *table, Node *condition)
{
	Bitmapset *params;

	if (contain_subplans(condition))
		return false;
	condition = copyObject(condition);
	fix_opfuncids(condition);
	condition = sj_with_value_params(condition, search->values);
	params = sj_params_in(search->stmt, condition);
	if (bms_overlap_list(params, search->subplan->parParam) ||
		bms_overlap_list(params, search->subplan->paramIds) ||
		sj_can_fail(NULL, condition) || contain_mutable_functions(condition) ||
		contain_leaked_vars(condition))
		return false;
	table->conditions = lappend(table->conditions, condition);
	return true;
}

/* A comparison of one of the subquery's outputs with something outside it. */
static void
use_test(const TableSearch *search, SjKeyTable *table, OpExpr *op)
{
	if (!is_opclause(op) || list_length(op->args) != 2)
		return;
	for (int side = 0; side < 2; side++)
	{
		Node *outer = list_nth(op->args, side);
		Var *inner = output_column(search, table, list_nth(op->args, 1 - side));
		OpExpr *condition;

		if (inner == NULL)
			continue;
		if (contain_var_clause(outer))
		{
			add_link(table, op, side, outer, inner);
			continue;
		}
		condition = copyObject(op);
		lfirst(list_nth_cell(condition->args, 1 - side)) = inner;
		add_condition(search, table, (Node *) condition);
	}
}

/* A comparison of one of the table's columns with the calling row. */
static void
use_correlation(const TableSearch *search, SjKeyTable *table, OpExpr *op)
{
	if (!is_opclause(op) || list_length(op->args) != 2)
		return;
	for (int side = 0; side < 2; side++)
	{
		int argument =
			position_in(search->subplan->parParam, list_nth(op->args, side));
		Var *inner = own_column(table, list_nth(op->args, 1 - side));

		if (argument >= 0 && inner != NULL)
			add_link(table, op, side, list_nth(search->subplan->args, argument),
					 inner);
	}
}

/* Is each row of this level made from a row of each of its tables? */
static bool
only_joins(const TableSearch *search, const PlannerInfo *root)
{
	const Query *query = root->parse;

	return root ==
			   list_nth(root->glob->subroots, search->subplan->plan_id - 1) &&
		   root->join_info_list == NIL && !query->hasAggs &&
		   query->groupingSets == NIL && !root->hasHavingQual &&
		   query->setOperations == NULL && !query->hasTargetSRFs;
}

static bool
consider_scan(Plan *plan, const void *arg)
{
	TableSearch *search = unconstify(void *, arg);
	const SjScanNote *note = sj_scan_note(search->stmt, sj_scanned_relid(plan));
	SubPlan *subplan = search->subplan;
	SjKeyTable table = {(Scan *) plan, note};
	List *policies = NIL;
	ListCell *lc;

	if (note == NULL || !only_joins(search, note->root) ||
		note->rel->reloptkind != RELOPT_BASEREL ||
		!(IsA(plan, SeqScan) || IsA(plan, IndexScan) ||
		  IsA(plan, IndexOnlyScan) || IsA(plan, BitmapHeapScan)) ||
		sj_scan_is_unrepeatable(search->stmt, plan) ||
		sj_outermost_barrier(note->root) != NULL)
		return false;

	if (sj_rel_has_policy(note->root, note->rel))
		policies =
			sj_clauses_below_level(note->rel, note->root->qual_security_level);
	foreach (lc, note->rel->baserestrictinfo)
	{
		Node *clause = (Node *) lfirst_node(RestrictInfo, lc)->clause;

		CHECK_FOR_INTERRUPTS();
		use_correlation(search, &table, (OpExpr *) clause);
		if (!list_member(policies, clause))
			add_condition(search, &table, clause);
		else if (add_condition(search, &table, clause))
			table.policy = lappend(table.policy, llast(table.conditions));
		else
			return false;
	}

	if (subplan->subLinkType == ANY_SUBLINK)
		foreach (lc, make_ands_implicit((Expr *) subplan->testexpr))
			use_test(search, &table, lfirst(lc));
	else if (search->test != (Node *) subplan)
		use_test(search, &table, (OpExpr *) search->test);
	else if (subplan->subLinkType == EXPR_SUBLINK &&
			 output_column(search, &table, search->test) != NULL)
		add_condition(search, &table,
					  (Node *) output_column(search, &table, search->test));

	if (table.links != NIL)
		search->found =
			lappend(search->found,
					memcpy(palloc(sizeof(SjKeyTable)), &table, sizeof(table)));
	return false;
}

/* The SubPlan is the one that sj_tested_subplan() has found in the test. */
List *
sj_find_key_tables(PlannedStmt *stmt, Node *test, SubPlan *subplan,
				   List *values)
{
	TableSearch search = {stmt, test, subplan, values};

	if (!sj_skipping_shows(stmt, test))
		sj_find_in_plan(sj_subplan_tree(stmt, subplan->plan_id), consider_scan,
						&search);
	return search.found;
}
