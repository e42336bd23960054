/*
 * unseen_cost.h
 *		Compares plans where a rewrite knows of work that the planner missed.
 */
#ifndef SJ_PLANNER_UNSEEN_COST_H
#define SJ_PLANNER_UNSEEN_COST_H

#include "rewrite/variant.h"

typedef struct SjUnseenCost
{
	const SjRewrite *rewrite; /* the one that would save it */
	Cost cost;
	Cost estimate; /* the planner's own, for the statement as written */
} SjUnseenCost;

extern SjUnseenCost sj_find_unseen_cost(const SjMatchId *id,
										PlannedStmt *written,
										int cursor_options);
extern bool sj_beats_unseen_cost(const SjUnseenCost *unseen,
								 const SjVariant *variant,
								 PlannedStmt *rewritten, PlannedStmt *written,
								 int cursor_options);

#endif /* SJ_PLANNER_UNSEEN_COST_H */
