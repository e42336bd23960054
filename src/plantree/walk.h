/*
 * walk.h
 *		Walking a finished plan.
 */
#ifndef SJ_PLANTREE_WALK_H
#define SJ_PLANTREE_WALK_H

#include "nodes/plannodes.h"

typedef bool (*SjPlanTest)(Plan *plan, const void *arg);

extern List *sj_plan_children(Plan *plan);
extern List *sj_index_conditions(const Plan *plan);
extern bool sj_is_core_join(const Plan *plan);
extern List *sj_plan_child_slots(Plan *plan);
extern List *sj_plan_nodes(const PlannedStmt *stmt);
extern int sj_count_plan_nodes(const PlannedStmt *stmt,
							   bool (*test)(Plan *plan));
extern Plan *sj_find_in_plan(Plan *plan, SjPlanTest test, const void *arg);
extern const char *sj_first_table_name(const PlannedStmt *stmt, Plan *plan);

#endif /* SJ_PLANTREE_WALK_H */
