/*
 * label.c
 *		Makes EXPLAIN say which rewrites applied.
 *
 * The label is the name of an InitPlan that sets no parameter and so never
 * runs.  Being part of the plan, it shows in every format, for a cached plan
 * and in auto_explain, on every version and with no further hook.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "lib/stringinfo.h"

#include "planner/label.h"
#include "rewrite/match.h"

static char *
make_label(List *rewrites)
{
	StringInfoData label;
	ListCell *lc;

	initStringInfo(&label);
	appendStringInfoString(&label, "Rewritten by pg_semijoin: ");
	foreach (lc, rewrites)
	{
		const SjRewrite *rewrite = lfirst(lc);

		appendStringInfo(&label, "%s%s to %s",
						 foreach_current_index(lc) > 0 ? ", " : "",
						 rewrite->spelling, rewrite->result);
	}
	return label.data;
}

void
sj_label_plan(PlannedStmt *stmt, List *rewrites)
{
	SubPlan *subplan = makeNode(SubPlan);

	stmt->subplans = lappend(stmt->subplans, makeNode(Result));

	subplan->subLinkType = EXISTS_SUBLINK;
	subplan->plan_id = list_length(stmt->subplans);
	subplan->plan_name = make_label(rewrites);
	subplan->firstColType = VOIDOID;
	subplan->firstColTypmod = -1;
	stmt->planTree->initPlan = lcons(subplan, stmt->planTree->initPlan);
}
