/*
 * failures.c
 *		Can an expression raise an error on some rows but not on others?
 *
 * If so, a rewrite must not evaluate it on rows that the query as written
 * spares.
 */
#include "postgres.h"

#include "access/transam.h"
#include "catalog/pg_type.h"
#include "miscadmin.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "parser/parsetree.h"
#include "utils/lsyscache.h"

#include "compat.h"
#include "analyze/columns.h"
#include "analyze/failures.h"
#include "analyze/fallible.h"
#include "analyze/search.h"

static bool
output_can_fail(SjQueryLevel *level, AttrNumber column)
{
	Query *query = level->query;

	check_stack_depth();

	/* A writing or recursive CTE stores its rows before they are read. */
	if (query->commandType != CMD_SELECT ||
		(level->cte != NULL && level->cte->cterecursive) ||
		bms_is_member(column, level->harmless_outputs))
		return false;

	if (query->setOperations != NULL)
	{
		for (int i = 1; i <= list_length(query->rtable); i++)
			if (level->inputs[i] != NULL &&
				output_can_fail(level->inputs[i], column))
				return true;
	}
	else if (sj_can_fail(level, sj_output_expr(level, column)))
		return true;

	level->harmless_outputs = bms_add_member(level->harmless_outputs, column);
	return false;
}

/* The Var is one of this level, wherever it stands. */
bool
sj_column_can_fail(SjQueryLevel *level, const Var *var)
{
	RangeTblEntry *rte;

	if (var->varattno < 0)
		return false;

	rte = rt_fetch(var->varno, level->query->rtable);
	if (var->varattno == InvalidAttrNumber)
		return true;
	if (level->inputs[var->varno] != NULL)
		return output_can_fail(level->inputs[var->varno], var->varattno);
	if (sj_group_exprs(rte) != NIL)
		return sj_can_fail(level,
						   list_nth(sj_group_exprs(rte), var->varattno - 1));
	if (rte->rtekind == RTE_JOIN)
		return sj_can_fail(level,
						   list_nth(rte->joinaliasvars, var->varattno - 1));
	return rte->rtekind == RTE_RELATION &&
		   sj_is_virtual_column(rte->relid, var->varattno);
}

static bool
reads_any_row(Node *node, void *context)
{
	if (node == NULL)
		return false;
	if (IsA(node, Var) || IsA(node, SubLink) || IsA(node, CaseTestExpr))
		return true;
	return expression_tree_walker(node, reads_any_row, context);
}

/*
 * Is the value unknown while planning?  The planner computes the others, such
 * as now() - interval '1 day', for its estimates, and so meets their errors
 * however the statement is written.
 */
static bool
is_unknown_to_planner(Node *node, void *context)
{
	if (node == NULL)
		return false;
	if (IsA(node, Var) || IsA(node, Param) || IsA(node, SubLink) ||
		IsA(node, CaseTestExpr) || IsA(node, Aggref) || IsA(node, WindowFunc) ||
		(IsA(node, FuncExpr) && ((FuncExpr *) node)->funcretset))
		return true;
	return expression_tree_walker(node, is_unknown_to_planner, context);
}

/* A view's expressions are computed where a subquery refers to its columns. */
bool
sj_correlation_can_fail(const SjQueryLevel *subquery)
{
	List *columns = pull_vars_of_level((Node *) subquery->query, 1);
	ListCell *lc;

	foreach (lc, columns)
		if (sj_column_can_fail(subquery->parent, lfirst_node(Var, lc)))
			return true;
	return false;
}

static bool
subquery_can_fail(const SjQueryLevel *level, const SubLink *sublink)
{
	ListCell *lc;

	foreach (lc, level->sublinks)
		if (((SjQueryLevel *) lfirst(lc))->sublink == sublink)
			return sj_correlation_can_fail(lfirst(lc)) ||
				   sj_level_can_fail(lfirst(lc));
	return true;
}

/* An expression has a level before planning, and a root afterwards. */
typedef struct Place
{
	SjQueryLevel *level;
	PlannerInfo *root;
} Place;

static bool
can_fail(Node *node, Place *place)
{
	if (node == NULL)
		return false;

	switch (nodeTag(node))
	{
		case T_Var:
			/* An enclosing level, or a plan below, has computed the others. */
			return place->level != NULL && ((Var *) node)->varlevelsup == 0 &&
				   sj_column_can_fail(place->level, (Var *) node);
		case T_PlaceHolderVar:
			return false;
		case T_Param:
			return sj_initplan_of(place->root, (Param *) node) != NULL;
		case T_RestrictInfo:
			return can_fail((Node *) ((RestrictInfo *) node)->clause, place);
		case T_SubLink:
			return place->level == NULL || sj_node_can_fail(node) ||
				   subquery_can_fail(place->level, (SubLink *) node) ||
				   can_fail(((SubLink *) node)->testexpr, place);
		default:
			if (sj_node_can_fail(node))
				return place->level == NULL ||
					   is_unknown_to_planner(node, NULL);
			return expression_tree_walker(node, can_fail, place);
	}
}

/* Columns are followed down through views, subqueries and CTEs. */
bool
sj_can_fail(SjQueryLevel *level, Node *expr)
{
	check_stack_depth();
	return can_fail(expr, &(Place){.level = level});
}

/* A SubPlan counts as able to fail, and so does the result of an InitPlan. */
bool
sj_planned_can_fail(PlannerInfo *root, Node *expr)
{
	return can_fail(expr, &(Place){.root = root});
}

static bool
limit_can_fail(const Node *limit)
{
	return limit != NULL && sj_literal_limit(limit) < 0;
}

static bool
clauses_can_fail(SjQueryLevel *level)
{
	Query *query = level->query;

	return sj_can_fail(level, (Node *) query->targetList) ||
		   sj_can_fail(level, (Node *) query->jointree) ||
		   sj_can_fail(level, query->havingQual) ||
		   sj_sorting_can_fail(query->sortClause, query->targetList) ||
		   sj_sorting_can_fail(query->groupClause, query->targetList) ||
		   sj_sorting_can_fail(query->distinctClause, query->targetList) ||
		   limit_can_fail(query->limitCount) ||
		   limit_can_fail(query->limitOffset);
}

static bool
input_can_fail(SjQueryLevel *level, int rtindex)
{
	RangeTblEntry *rte = rt_fetch(rtindex, level->query->rtable);
	SjQueryLevel *input = level->inputs[rtindex];

	/* A recursive CTE may have no end, where only a part of it is read. */
	if (input != NULL && input->cte != NULL && input->cte->cterecursive)
		return true;
	if (input != NULL)
		return input->query->commandType == CMD_SELECT &&
			   sj_level_can_fail(input);

	return rte->tablefunc != NULL || rte->tablesample != NULL ||
		   sj_can_fail(level, (Node *) rte->securityQuals) ||
		   sj_can_fail(level, (Node *) rte->values_lists) ||
		   can_fail((Node *) rte->functions, &(Place){0}) ||
		   sj_can_fail(level, (Node *) rte->functions);
}

/* Could a level fail if it is run on more rows, or further, than as written? */
bool
sj_level_can_fail(SjQueryLevel *level)
{
	check_stack_depth();
	CHECK_FOR_INTERRUPTS();

	/* Attribute number zero stands for the whole level. */
	if (bms_is_member(0, level->harmless_outputs))
		return false;
	if (clauses_can_fail(level))
		return true;
	for (int i = 1; i <= list_length(level->query->rtable); i++)
		if (input_can_fail(level, i))
			return true;

	level->harmless_outputs = bms_add_member(level->harmless_outputs, 0);
	return false;
}

/* Is there a call that the planner would evaluate, and that could fail? */
static bool
has_fragile_constant(Node *node, void *context)
{
	if (node == NULL)
		return false;
	if (IsA(node, Query))
		return query_tree_walker((Query *) node, has_fragile_constant, context,
								 0);
	if ((IsA(node, FuncExpr) || IsA(node, OpExpr) || IsA(node, CoerceViaIO)) &&
		sj_node_can_fail(node) && !reads_any_row(node, NULL) &&
		!contain_mutable_functions(node))
		return true;
	return expression_tree_walker(node, has_fragile_constant, context);
}

static bool
may_fold_to_false(Node *condition)
{
	Node *folded;

	if (condition == NULL || reads_any_row(condition, NULL))
		return false;
	if (has_fragile_constant(condition, NULL))
		return true;

	folded = eval_const_expressions(NULL, condition);
	return !IsA(folded, Const) || !DatumGetBool(((Const *) folded)->constvalue);
}

/*
 * In "$1 <> 0 AND k NOT IN (SELECT 10 / $1 ...)" the planner may find the first
 * condition false and drop the second unseen.  It would not, once the two are
 * in different clauses.
 */
bool
sj_level_guards_constant(SjQueryLevel *level)
{
	bool guarded = false;
	ListCell *lc;

	foreach (lc, level->scope.conditions)
	{
		Node *condition = ((SjCondition *) lfirst(lc))->expr;

		if (guarded && has_fragile_constant(condition, NULL))
			return true;
		guarded |= may_fold_to_false(condition);
	}
	return false;
}

/*
 * The server may run a semi join by first grouping its right side with the
 * join's operator.  Grouping does not tell a function the types of its
 * arguments, and a polymorphic one in SQL or PL/pgSQL then fails.
 */
bool
sj_has_ungroupable_operator(Node *node, void *unused)
{
	if (node == NULL)
		return false;
	if (IsA(node, Query))
		return query_tree_walker((Query *) node, sj_has_ungroupable_operator,
								 NULL, 0);
	if (IsA(node, OpExpr) && ((OpExpr *) node)->opno >= FirstNormalObjectId)
	{
		Oid opno = ((OpExpr *) node)->opno;
		Oid left;
		Oid right;

		op_input_types(opno, &left, &right);
		if (IsPolymorphicType(right) &&
			(sj_op_can_hash(opno, right) || op_mergejoinable(opno, right)))
			return true;
	}
	return expression_tree_walker(node, sj_has_ungroupable_operator, NULL);
}
