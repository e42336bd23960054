/*
 * privileges.c
 *		Keeps a rewritten statement's privilege errors as they were.
 *
 * Which of several denied tables an error names depends on the plan, so a
 * statement that is going to be denied is left as written.  A cached plan can
 * be run by another role, so a rewritten one still has every check.
 */
#include "postgres.h"

#include "access/sysattr.h"
#include "miscadmin.h"
#include "parser/parsetree.h"
#include "utils/acl.h"

#include "compat.h"
#include "analyze/query_level.h"
#include "analyze/privileges.h"

static bool
may_select_column(Oid relid, AttrNumber column, Oid role)
{
	return (column == InvalidAttrNumber
				? pg_attribute_aclcheck_all(relid, role, ACL_SELECT,
											ACLMASK_ALL)
				: pg_attribute_aclcheck(relid, column, role, ACL_SELECT)) ==
		   ACLCHECK_OK;
}

static bool
may_select(const SjPermissions *needed)
{
	Oid role =
		OidIsValid(needed->checkAsUser) ? needed->checkAsUser : GetUserId();
	int member = -1;

	if ((needed->requiredPerms & ACL_SELECT) == 0 ||
		pg_class_aclcheck(needed->relid, role, ACL_SELECT) == ACLCHECK_OK)
		return true;

	while ((member = bms_next_member(needed->selectedCols, member)) >= 0)
		if (!may_select_column(
				needed->relid,
				(AttrNumber) (member + FirstLowInvalidHeapAttributeNumber),
				role))
			return false;

	/* Even count(*) needs some column. */
	return pg_attribute_aclcheck_all(needed->relid, role, ACL_SELECT,
									 ACLMASK_ANY) == ACLCHECK_OK;
}

/* May the current role read all that these SjLevels read? */
bool
sj_may_select_all(List *levels)
{
	ListCell *level;
	ListCell *lc;

	foreach (level, levels)
		foreach (lc, sj_permissions_of(((SjQueryLevel *) lfirst(level))->query))
			if (!may_select(lfirst(lc)))
				return false;
	return true;
}

static void
keep_checks(Query *query, Query *owner, const RangeTblEntry *rte)
{
	ListCell *lc;

	check_stack_depth();
	if (sj_has_permissions(rte))
	{
		RangeTblEntry *bare = palloc(sizeof(RangeTblEntry));

		*bare = *rte;
		bare->rtekind = RTE_RELATION;
		bare->inh = false;
		bare->lateral = false;
		bare->subquery = NULL;
		bare->securityQuals = NIL;
		sj_copy_permissions(bare, owner, query);
		query->rtable = lappend(query->rtable, bare);
	}

	if (rte->rtekind == RTE_SUBQUERY)
		foreach (lc, rte->subquery->rtable)
			keep_checks(query, rte->subquery, lfirst(lc));
}

/*
 * An entry is about to give way to one with the same rows.  Leave its tables
 * and views in the range table, unscanned, for the executor to check.  Those
 * in its sublinks and CTEs are checked alike for both entries.
 */
void
sj_keep_privilege_checks(Query *query, int rtindex)
{
	keep_checks(query, query, rt_fetch(rtindex, query->rtable));
}
