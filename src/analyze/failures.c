/*
 * failures.c
 *		Can an expression raise an error on some rows but not on others?
 */
#include "postgres.h"

#include "access/transam.h"
#include "catalog/pg_type.h"
#include "miscadmin.h"
#include "nodes/nodeFuncs.h"
#include "utils/lsyscache.h"

#include "analyze/failures.h"
#include "analyze/fallible.h"
#include "common/compat.h"

/* The subquery that computes a parameter when it is first read, or NULL. */
static SubPlan *
initplan_of(PlannerInfo *root, const Param *param)
{
	ListCell *lc;

	if (param->paramkind != PARAM_EXEC)
		return NULL;
	for (; root != NULL; root = root->parent_root)
		foreach (lc, root->init_plans)
			if (list_member_int(lfirst_node(SubPlan, lc)->setParam,
								param->paramid))
				return lfirst(lc);
	return NULL;
}

static bool
can_fail(Node *node, PlannerInfo *root)
{
	if (node == NULL)
		return false;

	CHECK_FOR_INTERRUPTS();
	switch (nodeTag(node))
	{
		case T_Var:
		case T_PlaceHolderVar:
			/* An enclosing level, or a plan below, has computed it. */
			return false;
		case T_Param:
			return initplan_of(root, (Param *) node) != NULL;
		case T_RestrictInfo:
			return can_fail((Node *) ((RestrictInfo *) node)->clause, root);
		default:
			return sj_node_can_fail(node) ||
				   expression_tree_walker(node, can_fail, root);
	}
}

/* A SubPlan counts as able to fail, and so does the result of an InitPlan. */
bool
sj_planned_can_fail(PlannerInfo *root, Node *expr)
{
	return can_fail(expr, root);
}

/*
 * The server may run a semi join by first grouping its right side with the
 * join's operator.  Grouping does not tell a function the types of its
 * arguments, and a polymorphic one in SQL or PL/pgSQL then fails.  The plan
 * check misses that, as stock compares the same values with the same operator.
 */
bool
sj_has_ungroupable_operator(Node *node, void *unused)
{
	if (node == NULL)
		return false;
	CHECK_FOR_INTERRUPTS();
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
