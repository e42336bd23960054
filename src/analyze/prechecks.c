/*
 * prechecks.c
 *		Can prechecks foresee every error of an expression?
 */
#include "postgres.h"

#include "nodes/nodeFuncs.h"

#include "analyze/fallible.h"
#include "analyze/functions.h"
#include "analyze/prechecks.h"
#include "common/finder.h"
#include "common/precheck_kind.h"

/*
 * A precheck computes a call's arguments once more, and outside any CASE that
 * they refer to.  A user's function could notice the extra calls.
 */
static bool
defies_precheck(Node *node, SjFinder *finder)
{
	finder->skip_children = IsA(node, PlaceHolderVar);
	if (IsA(node, PlaceHolderVar) || IsA(node, Param))
		return sj_can_fail(finder->arg, node);
	return IsA(node, CaseTestExpr) ||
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
