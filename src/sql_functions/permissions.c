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
#include "plantree/exprs.h"
#include "plantree/walk.h"
#include "sql_functions/permissions.h"

static bool check_expression(Node *node, void *unused);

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

static void
check_domain(Oid domain)
{
	DomainConstraintRef *ref = palloc(sizeof(DomainConstraintRef));
	ListCell *lc;

	InitDomainConstraintRef(domain, ref, CurrentMemoryContext, false);
	foreach (lc, ref->constraints)
		check_expression(
			(Node *) lfirst_node(DomainConstraintState, lc)->check_expr, NULL);
}

/* The executor asks for no privilege on the functions that a type brings. */
static bool
check_expression(Node *node, void *unused)
{
	check_stack_depth();
	CHECK_FOR_INTERRUPTS();
	if (node == NULL)
		return false;

	if (IsA(node, CoerceToDomain))
		check_domain(((CoerceToDomain *) node)->resulttype);
	else if (!IsA(node, CoerceViaIO) && !IsA(node, RowCompareExpr))
		check_functions_in_node(node, check_function, NULL);
	return expression_tree_walker(node, check_expression, NULL);
}

/* Other extensions get their say on the tables, through the executor's hook. */
void
sj_check_plan_privileges(PlannedStmt *stmt)
{
	ListCell *lc;

	sj_check_table_privileges(stmt);
	foreach (lc, sj_plan_nodes(stmt))
		check_expression((Node *) sj_plan_expressions(stmt, lfirst(lc)), NULL);
}
