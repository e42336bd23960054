/*
 * permissions.c
 *		Checks a plan's privileges as EXPLAIN does, without an executor.
 *
 * To start one would prune partitions, and so run the statement's functions on
 * parameters that have no values.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "nodes/nodeFuncs.h"
#include "utils/typcache.h"

#include "common/compat.h"
#include "common/finder.h"
#include "plantree/exprs.h"
#include "plantree/walk.h"
#include "sql_functions/permissions.h"

static bool
check_function(Oid function, void *unused)
{
	AclResult result = sj_function_aclcheck(function, GetUserId());

	if (result != ACLCHECK_OK)
		aclcheck_error(result,
					   get_func_prokind(function) == PROKIND_AGGREGATE
						   ? OBJECT_AGGREGATE
						   : OBJECT_FUNCTION,
					   get_func_name(function));
	return false;
}

/* The executor asks for no privilege on a type's I/O and btree functions. */
static bool
check_node(Node *node, SjFinder *finder)
{
	if (IsA(node, CoerceToDomain))
	{
		DomainConstraintRef *ref = palloc(sizeof(DomainConstraintRef));
		ListCell *lc;

		InitDomainConstraintRef(((CoerceToDomain *) node)->resulttype, ref,
								CurrentMemoryContext, false);
		foreach (lc, ref->constraints)
			sj_find_in_expr(lfirst_node(DomainConstraintState, lc)->check_expr,
							check_node, NULL);
	}
	else if (!IsA(node, CoerceViaIO) && !IsA(node, RowCompareExpr))
		check_functions_in_node(node, check_function, NULL);
	return false;
}

/* The check of the tables calls ExecutorCheckPerms_hook, as EXPLAIN's does. */
void
sj_check_plan_privileges(PlannedStmt *stmt)
{
	ListCell *lc;

	sj_check_table_privileges(stmt);
	foreach (lc, sj_plan_nodes(stmt))
		sj_find_in_expr(sj_plan_expressions(stmt, lfirst(lc)), check_node,
						NULL);
}
