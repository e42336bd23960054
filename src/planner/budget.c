/*
 * budget.c
 *		How much more planning a statement is worth.
 *
 * A trial planning may find nothing better, so together they may take only a
 * share of the time that the best plan so far is expected to run.
 */
#include "postgres.h"

#include <float.h>
#include <math.h>

#include "optimizer/optimizer.h"

#include "planner/budget.h"
#include "planner/compare.h"
#include "planner/work.h"
#include "rewrite/match.h"

/*
 * That share.  A statement that gains nothing is then at most a tenth slower.
 */
#define PLANNING_SHARE 0.1

/* In microseconds: to process a row; to make the paths of a table or join. */
#define ROW_TIME 0.05
#define STEP_TIME 8.0

/* What any trial takes: to copy, check and rewrite, and to compare plans. */
#define TRIAL_OVERHEAD 60.0

/*
 * A session's first planning also fills the catalog caches, which the next one
 * need not do.  So the clock is believed only beyond this many microseconds.
 */
#define COLD_CACHE_TIME 3000.0

/* However long a statement is expected to run, no trial starts after this. */
#define LAST_TRIAL_START 5000.0

/* Nor may the joins that a trial adds take longer than this. */
#define MOST_TRIAL_TIME 50000.0

/* Joining partitions takes core this long for each pair of them. */
#define PARTITION_PAIR_TIME 0.075

/* A plan that beats stock's is not worth improving after this. */
#define MOST_REFINING_TIME 1000.0

/* So few joins always fit; the other is the default join_collapse_limit. */
#define FEW_JOINS 3
#define JOINS_PER_SEARCH 8

/* Reading the clock would add a hundredth to a shorter statement's time. */
#define LONG_TEXT 500

/* The first planning of a short text is judged by its steps alone. */
void
sj_begin_planning(SjPlanningBudget *budget, const char *text)
{
	budget->clocked = budget->last > 0 || text == NULL ||
					  strnlen(text, LONG_TEXT) == LONG_TEXT;
	if (budget->clocked)
		budget->start = clock();
}

/* Count the planning that has ended.  The first one is stock's own. */
void
sj_charge_planning(SjPlanningBudget *budget, int steps)
{
	double measured = budget->clocked ? (double) (clock() - budget->start) *
											1e6 / CLOCKS_PER_SEC
									  : 0;
	double time =
		TRIAL_OVERHEAD + Max(steps * STEP_TIME, measured - COLD_CACHE_TIME);

	if (budget->last > 0)
		budget->spent += time;
	budget->last = time;
}

static double
time_left(SjPlanningBudget *budget, PlannedStmt *stmt, int cursor_options)
{
	double unit = Max(cpu_tuple_cost, DBL_MIN);
	double rows = sj_statement_cost(stmt, cursor_options) / unit;

	/* Most short statements are known by their cost alone. */
	if (PLANNING_SHARE * ROW_TIME * rows >= budget->last)
	{
		if (budget->weighed != stmt)
			budget->work = sj_expected_work(stmt, true);
		budget->weighed = stmt;
		rows = Min(rows, budget->work + budget->unseen / unit);
	}
	return PLANNING_SHARE * ROW_TIME * rows - budget->spent;
}

bool
sj_has_planned_little(const SjPlanningBudget *budget)
{
	return budget->spent < MOST_REFINING_TIME;
}

/* Is a second planning out of the question, whatever a rewrite might know? */
bool
sj_is_short(const SjPlanningBudget *budget, PlannedStmt *written)
{
	return PLANNING_SHARE * ROW_TIME * sj_expected_work(written, false) <
		   budget->last - TRIAL_OVERHEAD + STEP_TIME;
}

bool
sj_can_afford_planning(SjPlanningBudget *budget, PlannedStmt *best,
					   int cursor_options)
{
	return budget->spent < LAST_TRIAL_START &&
		   budget->last <= time_left(budget, best, cursor_options);
}

/* Each join doubles the time of the search, until that is split in two. */
int
sj_affordable_joins(SjPlanningBudget *budget, PlannedStmt *written,
					int cursor_options)
{
	double left =
		Min(time_left(budget, written, cursor_options), MOST_TRIAL_TIME);
	double partitions = list_length(written->appendRelations);

	if (partitions * partitions * PARTITION_PAIR_TIME > left)
		return 0;
	for (int joins = FEW_JOINS; joins < JOINS_PER_SEARCH; joins++)
	{
		if (ldexp(budget->last, joins + 1) > left)
			return joins;
	}
	return SJ_MAX_NEW_JOINS;
}
