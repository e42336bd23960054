/*
 * portal.c
 *		The plan as written, for the runs that ours does not suit.
 *
 * The planner is not told how a plan will run, and a cached one runs in many
 * ways:
 *
 *	-	A portal that the protocol's Bind message names can serve WHERE CURRENT
 *		OF, if its plan is a plain scan.
 *	-	Unique keys do not hold for every snapshot.
 *	-	A value that reads no row may fail, under some parameters or settings.
 *		Stock fails only if a row gets as far as that value.
 *
 * So our plan carries the plan as written, in a subplan that never runs, and
 * the choice is made when the executor starts.
 */
#include "postgres.h"

#include "executor/executor.h"
#include "tcop/pquery.h"

#include "common/compat.h"
#include "planner/attempt.h"
#include "planner/cursor.h"
#include "planner/portal.h"
#include "planner/snapshot.h"

/* How the server names the portals that it makes for itself. */
#define INTERNAL_PORTAL "<unnamed portal "

static void
begin_carrier(CustomScanState *node, EState *estate, int flags)
{
}

static void
end_carrier(CustomScanState *node)
{
}

static Node *
create_carrier(CustomScan *plan)
{
	static const CustomExecMethods methods = {.CustomName =
												  "SemiJoinPortalPlan",
											  .BeginCustomScan = begin_carrier,
											  .EndCustomScan = end_carrier};
	CustomScanState *node = makeNode(CustomScanState);

	node->methods = &methods;
	return (Node *) node;
}

const CustomScanMethods sj_portal_plan_methods = {"SemiJoinPortalPlan",
												  create_carrier};

/* The plan cache locks the tables in a plan's range table, and no others. */
static void
lock_tables_of(PlannedStmt *stmt, const PlannedStmt *written)
{
	ListCell *lc;

	foreach (lc, written->rtable)
	{
		RangeTblEntry *entry = lfirst(lc);

		if (entry->rtekind != RTE_RELATION ||
			list_member_oid(stmt->relationOids, entry->relid))
			continue;

		entry = copyObject(entry);
		sj_require_no_privilege(entry);
		stmt->rtable = lappend(stmt->rtable, entry);
	}
}

/*
 * The runs that need the plan as written, or NIL if there can be none.  A plan
 * is reshaped if it is rewritten, or has a semi join for an inner join.
 */
List *
sj_find_unsuited_runs(const PlannedStmt *stmt, const PlannedStmt *written,
					  bool is_reshaped, List *values_to_try, int cursor_options)
{
	bool named_portals = is_reshaped &&
						 (cursor_options & CURSOR_OPT_FAST_PLAN) == 0 &&
						 sj_loses_current_row(written, stmt);
	List *keys = is_reshaped ? sj_find_keys(stmt) : NIL;

	return named_portals || keys != NIL || values_to_try != NIL
			   ? list_make3(makeInteger(named_portals), keys, values_to_try)
			   : NIL;
}

void
sj_add_portal_plan(PlannedStmt *stmt, PlannedStmt *written, List *unsuited)
{
	CustomScan *carrier = makeNode(CustomScan);

	carrier->methods = &sj_portal_plan_methods;
	carrier->custom_private = list_make2(written, unsuited);
	stmt->subplans = lappend(stmt->subplans, carrier);
	lock_tables_of(stmt, written);
}

static bool
runs_in_named_portal(const PlannedStmt *stmt)
{
	return ActivePortal != NULL && list_member_ptr(ActivePortal->stmts, stmt) &&
		   ActivePortal->name[0] != '\0' &&
		   strncmp(ActivePortal->name, INTERNAL_PORTAL,
				   strlen(INTERNAL_PORTAL)) != 0;
}

typedef struct Values
{
	List *exprs;
	ParamListInfo params;
} Values;

static void
compute_values(void *state)
{
	const Values *values = state;
	ExprContext *context = CreateStandaloneExprContext();
	MemoryContext old = MemoryContextSwitchTo(context->ecxt_per_tuple_memory);
	bool isnull;
	ListCell *lc;

	context->ecxt_param_list_info = values->params;
	foreach (lc, values->exprs)
		ExecEvalExpr(ExecInitExprWithParams(lfirst(lc), values->params),
					 context, &isnull);
	MemoryContextSwitchTo(old);
	FreeExprContext(context, true);
}

static bool
is_unsuited(const QueryDesc *query, List *unsuited)
{
	Values values = {lthird(unsuited), query->params};

	return (intVal(linitial(unsuited)) &&
			runs_in_named_portal(query->plannedstmt)) ||
		   !sj_keys_hold(lsecond(unsuited), query) ||
		   (values.exprs != NIL &&
			!(sj_can_attempt() && sj_succeeds(compute_values, &values)));
}

/* Takes the executor's flags, and returns those that fit the chosen plan. */
int
sj_choose_portal_plan(QueryDesc *query, int flags)
{
	const PlannedStmt *stmt = query->plannedstmt;
	const CustomScan *last =
		stmt->subplans != NIL ? llast(stmt->subplans) : NULL;

	if (last == NULL || !IsA(last, CustomScan) ||
		last->methods != &sj_portal_plan_methods ||
		!is_unsuited(query, lsecond(last->custom_private)))
		return flags;

	query->plannedstmt = linitial(last->custom_private);
	if ((flags & EXEC_FLAG_BACKWARD) == 0 ||
		ExecSupportsBackwardScan(query->plannedstmt->planTree))
		return flags;

	/* The cursor was made scrollable only because our plan happened to be. */
	if (ActivePortal != NULL && list_member_ptr(ActivePortal->stmts, stmt))
		ActivePortal->cursorOptions ^= CURSOR_OPT_SCROLL | CURSOR_OPT_NO_SCROLL;
	return flags & ~EXEC_FLAG_BACKWARD;
}
