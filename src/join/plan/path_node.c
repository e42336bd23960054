/*
 * path_node.c
 *		What the join node's path holds.
 */
#include "postgres.h"

#include "nodes/makefuncs.h"

#include "join/plan/path_node.h"

bool
sj_is_join_path(const Path *path)
{
	return IsA(path, CustomPath) &&
		   strcmp(((const CustomPath *) path)->methods->CustomName,
				  SJ_NODE_NAME) == 0;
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
