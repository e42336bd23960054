/*
 * privileges.c
 *		Keeps a rewritten statement's privilege errors as they were.
 *
 * Which of several denied tables an error names depends on the plan, so a
 * statement that is going to be denied is left as written.  A cached plan can
 * be run by another role, so a rewritten one still has every check.
 *
 * The executor checks EXECUTE on each function and operator that a plan calls.
 * A rewrite may add or drop only those that PUBLIC may execute, so that it
 * does not matter which role runs the plan, or what that role is a member of.
 */
#include "postgres.h"

#include "access/sysattr.h"
#include "miscadmin.h"
#include "nodes/nodeFuncs.h"
#include "parser/parsetree.h"
#include "utils/lsyscache.h"
#include "utils/syscache.h"

#include "analyze/functions.h"
#include "analyze/privileges.h"
#include "analyze/query_level.h"
#include "common/compat.h"
#include "common/finder.h"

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

/* May the current role read all that these SjQueryLevels read? */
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
 * A range table entry is about to be dropped.  Leave its tables and views in
 * the range table, unscanned, for the executor to check.
 */
void
sj_keep_privilege_checks(Query *query, int rtindex)
{
	keep_checks(query, query, rt_fetch(rtindex, query->rtable));
}

static bool
add_function(Oid function, void *functions)
{
	*(List **) functions =
		list_append_unique_oid(*(List **) functions, function);
	return false;
}

static void
add_groupings(List *clauses, List **functions)
{
	ListCell *lc;

	foreach (lc, clauses)
		add_function(get_opcode(lfirst_node(SortGroupClause, lc)->eqop),
					 functions);
}

static bool
add_functions_of_node(Node *node, SjFinder *finder)
{
	if (IsA(node, Query))
	{
		add_groupings(((Query *) node)->groupClause, finder->arg);
		add_groupings(((Query *) node)->distinctClause, finder->arg);
	}
	else if (IsA(node, Aggref))
		add_groupings(((Aggref *) node)->aggdistinct, finder->arg);
	else if (IsA(node, SetOperationStmt))
		add_groupings(((SetOperationStmt *) node)->groupClauses, finder->arg);
	return check_functions_in_node(node, add_function, finder->arg);
}

/* The functions behind a statement's calls, operators and groups, as OIDs. */
List *
sj_called_functions(Query *statement)
{
	List *functions = NIL;

	sj_find_in_query(statement, add_functions_of_node, &functions,
					 QTW_IGNORE_JOINALIASES);
	return functions;
}

static List *
added_or_dropped(List *written, List *rewritten)
{
	return list_concat(list_difference_oid(written, rewritten),
					   list_difference_oid(rewritten, written));
}

/* Given sj_called_functions() of both, do they need the same privileges? */
bool
sj_keeps_function_privileges(List *written, List *rewritten)
{
	ListCell *lc;

	foreach (lc, added_or_dropped(written, rewritten))
		if (!sj_anyone_may_execute(lfirst_oid(lc)))
			return false;
	return true;
}

static bool
has_check(const PlannedStmt *plan, const SjPermissions *check)
{
	ListCell *lc;

	foreach (lc, sj_plan_permissions(plan))
	{
		const SjPermissions *other = lfirst(lc);

		if (other->relid == check->relid &&
			other->checkAsUser == check->checkAsUser &&
			(check->requiredPerms & ~other->requiredPerms) == 0 &&
			bms_is_subset(check->selectedCols, other->selectedCols))
			return true;
	}
	return false;
}

/* Have a cached plan made again once the function, or its ACL, changes. */
void
sj_depend_on_function(PlannedStmt *plan, Oid function)
{
	PlanInvalItem *item = makeNode(PlanInvalItem);

	item->cacheId = PROCOID;
	item->hashValue =
		GetSysCacheHashValue1(PROCOID, ObjectIdGetDatum(function));
	plan->invalItems = lappend(plan->invalItems, item);
}

/*
 * Have a cached plan of a rewritten statement made again once its privileges
 * may no longer be those of the statement as written.
 */
void
sj_depend_on_privileges(PlannedStmt *plan, const PlannedStmt *as_written,
						List *written, List *rewritten)
{
	ListCell *lc;

	/* The planner records no dependency on a built-in function. */
	foreach (lc, added_or_dropped(written, rewritten))
		sj_depend_on_function(plan, lfirst_oid(lc));

	/* In "false AND EXISTS (...)" it drops the subquery, with its checks. */
	foreach (lc, sj_plan_permissions(as_written))
	{
		const SjPermissions *check = lfirst(lc);

		if (check->requiredPerms != 0 && !has_check(plan, check))
			plan->dependsOnRole = true;
	}
}
