/*
 * budget.h
 *		How much more planning a statement is worth.
 */
#ifndef SJ_PLANNER_BUDGET_H
#define SJ_PLANNER_BUDGET_H

#include <time.h>

#include "nodes/plannodes.h"

/* In microseconds. */
typedef struct SjPlanningBudget
{
	double last;  /* what the latest planning took */
	double spent; /* by all but the first */
	Cost unseen;  /* see unseen_cost.h */

	bool clocked; /* the current planning */
	clock_t start;

	const PlannedStmt *weighed; /* the latest whose work was needed */
	double work;				/* in rows */
} SjPlanningBudget;

extern void sj_begin_planning(SjPlanningBudget *budget, const char *text);
extern void sj_charge_planning(SjPlanningBudget *budget, int steps);
extern bool sj_has_planned_little(const SjPlanningBudget *budget);
extern bool sj_is_short(const SjPlanningBudget *budget, PlannedStmt *written);
extern bool sj_can_afford_planning(SjPlanningBudget *budget, PlannedStmt *best,
								   int cursor_options);
extern int sj_affordable_joins(SjPlanningBudget *budget, PlannedStmt *written,
							   int cursor_options);

#endif /* SJ_PLANNER_BUDGET_H */
