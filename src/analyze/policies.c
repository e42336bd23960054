/*
 * policies.c
 *		Does row security hide some rows of a table that is being planned?
 */
#include "postgres.h"

#include "analyze/policies.h"

/* The table's conditions that have a security_level below the given one. */
List *
sj_clauses_below_level(const RelOptInfo *rel, Index level)
{
	List *clauses = NIL;
	ListCell *lc;

	Assert(IS_SIMPLE_REL(rel));
	foreach (lc, rel->baserestrictinfo)
	{
		const RestrictInfo *info = lfirst_node(RestrictInfo, lc);

		if (info->security_level < level)
			clauses = lappend(clauses, info->clause);
	}
	return clauses;
}

/*
 * A policy's conditions rank below the statement's own.  Unlike the entry's
 * list of policies, that rank is inherited by partitions, and is kept when the
 * planner merges the two sides of a self-join.
 */
bool
sj_rel_has_policy(const PlannerInfo *root, const RelOptInfo *rel)
{
	return root->simple_rte_array[rel->relid]->securityQuals != NIL ||
		   sj_clauses_below_level(rel, root->qual_security_level) != NIL;
}
