/*
 * prechecks.c
 *		Can prechecks foresee every error of an expression?
 */
#include "postgres.h"

#include "catalog/pg_operator.h"
#include "nodes/nodeFuncs.h"

#include "analyze/fallible.h"
#include "analyze/functions.h"
#include "analyze/prechecks.h"
#include "common/finder.h"
#include "common/precheck_kind.h"

/*
 * A precheck computes a call's arguments once more, and outside any CASE that
 * they refer to.  A user's function could notice the extra calls.  Nor does a
 * precheck know which columns of a row comparison are reached.
 */
static bool
defies_precheck(Node *node, SjFinder *finder)
{
	finder->skip_children = IsA(node, PlaceHolderVar);
	if (IsA(node, PlaceHolderVar) || IsA(node, Param))
		return sj_can_fail(finder->arg, node);

	/* A range constructor compares its bounds, as ordering two ranges does. */
	if (sj_precheck_kind(node) == SJ_PRECHECK_RANGE)
		return sj_key_can_fail(OID_RANGE_LESS_OP, exprType(node), InvalidOid);
	return IsA(node, CaseTestExpr) ||
		   (IsA(node, RowCompareExpr) && sj_can_fail(finder->arg, node)) ||
		   (sj_precheck_kind(node) == SJ_PRECHECK_NONE &&
			(sj_node_can_fail(node) ||
			 check_functions_in_node(node, sj_is_users_function, NULL)));
}

/* Without a root, the caller must look for InitPlans itself. */
bool
sj_prechecks_suffice(PlannerInfo *root, const void *expr)
{
	return !sj_find_in_expr(expr, defies_precheck, root);
}
