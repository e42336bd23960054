/*
 * trial.h
 *		Planning one variant of a statement.
 */
#ifndef SJ_PLANNER_TRIAL_H
#define SJ_PLANNER_TRIAL_H

#include "optimizer/planner.h"

#include "check/check.h"
#include "planner/budget.h"
#include "planner/unseen_cost.h"
#include "rewrite/variant.h"

/* A variant with its plan, and what was noted while that was made. */
typedef struct SjTrial
{
	SjVariant *variant;
	PlannedStmt *stmt;
	SjPlanning planning;
	SjTally tally;
	List *decisions;
	SjCheckedPlan checked;
} SjTrial;

typedef struct SjRequest
{
	/* The arguments of the planner hook. */
	planner_hook_type next;
	Query *statement;
	const char *query_string;
	int cursor_options;
	ParamListInfo params;
	bool may_be_stopped; /* see caller.h */

	SjTrial written; /* not rewritten, but perhaps with our join */
	SjTrial stock;	 /* without our join too, if "written" had to be checked */
	SjUnseenCost unseen; /* of the statement as written */
	SjPlanningBudget budget;
} SjRequest;

extern void sj_plan_as_written(SjRequest *request, bool keep_statement);
extern SjTrial sj_plan_variant(SjRequest *request, SjLimits *limits);
extern bool sj_beats(const SjRequest *request, const SjTrial *challenger,
					 const SjTrial *holder);

#endif /* SJ_PLANNER_TRIAL_H */
