/*
 * fallback.c
 *		Runs stock's plan in place of ours, where ours does not suit the run.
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
 * So our plan carries stock's, and the ExecutorStart hook chooses between them.
 */
#include "postgres.h"

#include "executor/executor.h"
#include "tcop/pquery.h"

#include "common/compat.h"
#include "common/subtransaction.h"
#include "planner/carrier.h"
#include "planner/cursor.h"
#include "planner/fallback.h"
#include "planner/snapshot.h"

/* How the server names the portals that it makes for itself. */
#define INTERNAL_PORTAL "<unnamed portal "

/* The members of the list that sj_fallback_conditions() returns. */
enum
{
	IN_NAMED_PORTAL, /* Integer: does such a portal need stock's plan? */
	UNIQUE_KEYS,	 /* see snapshot.c */
	STARTUP_VALUES	 /* expressions that must not fail; see check/terms.c */
};

const CustomScanMethods sj_fallback_methods = {"SemiJoinPortalPlan",
											   sj_create_carrier};

/* The plan cache locks the tables in a plan's range table, and no others. */
static void
lock_tables_of(PlannedStmt *ours, const PlannedStmt *stock)
{
	ListCell *lc;

	foreach (lc, stock->rtable)
	{
		RangeTblEntry *entry = lfirst(lc);

		if (entry->rtekind != RTE_RELATION ||
			list_member_oid(ours->relationOids, entry->relid))
			continue;

		entry = copyObject(entry);
		sj_require_no_privilege(entry);
		ours->rtable = lappend(ours->rtable, entry);
	}
}

/*
 * What to test when the executor starts, or NIL if our plan suits every run.  A
 * plan is reshaped if it is rewritten, or has a semi join for an inner join.
 */
List *
sj_fallback_conditions(const PlannedStmt *ours, const PlannedStmt *stock,
					   bool is_reshaped, List *startup_values,
					   int cursor_options)
{
	bool in_named_portal = is_reshaped &&
						   (cursor_options & CURSOR_OPT_FAST_PLAN) == 0 &&
						   sj_loses_current_row(stock, ours);
	List *unique_keys = is_reshaped ? sj_find_unique_keys(ours) : NIL;

	if (!in_named_portal && unique_keys == NIL && startup_values == NIL)
		return NIL;
	return list_make3(makeInteger(in_named_portal), unique_keys,
					  startup_values);
}

void
sj_add_fallback(PlannedStmt *ours, PlannedStmt *stock, List *conditions)
{
	sj_add_carrier(ours, &sj_fallback_methods, list_make2(stock, conditions));
	lock_tables_of(ours, stock);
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
needs_fallback(const QueryDesc *query, List *conditions)
{
	Values values = {list_nth(conditions, STARTUP_VALUES), query->params};

	return (intVal(list_nth(conditions, IN_NAMED_PORTAL)) &&
			runs_in_named_portal(query->plannedstmt)) ||
		   !sj_unique_keys_hold(list_nth(conditions, UNIQUE_KEYS), query) ||
		   (values.exprs != NIL &&
			(IsInParallelMode() || !sj_succeeds(compute_values, &values)));
}

/* Takes the executor's flags, and returns those that fit the chosen plan. */
int
sj_fall_back_if_needed(QueryDesc *query, int flags)
{
	const PlannedStmt *ours = query->plannedstmt;
	List *fallback = sj_carried_data(ours, &sj_fallback_methods);

	if (fallback == NIL || !needs_fallback(query, lsecond(fallback)))
		return flags;

	query->plannedstmt = linitial(fallback);
	if ((flags & EXEC_FLAG_BACKWARD) == 0 ||
		ExecSupportsBackwardScan(query->plannedstmt->planTree))
		return flags;

	/* The cursor was made scrollable only because our plan happened to be. */
	if (ActivePortal != NULL && list_member_ptr(ActivePortal->stmts, ours))
		ActivePortal->cursorOptions ^= CURSOR_OPT_SCROLL | CURSOR_OPT_NO_SCROLL;
	return flags & ~EXEC_FLAG_BACKWARD;
}
