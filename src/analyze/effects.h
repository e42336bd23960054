/*
 * effects.h
 *		Has it a side effect?  May it be evaluated twice?
 *
 * A node is any expression, list, Query or range table entry.  Before planning,
 * name the level that it stands in.  Once it is planned, name its PlannerInfo;
 * it may then also be a RestrictInfo, SubPlan, RelOptInfo or PlannerInfo.
 */
#ifndef SJ_ANALYZE_EFFECTS_H
#define SJ_ANALYZE_EFFECTS_H

#include "nodes/pathnodes.h"

#include "analyze/query_level.h"

/* Could it show how often, or how far, the node is run? */
extern bool sj_level_has_effects(SjQueryLevel *level);
extern bool sj_has_effects(SjQueryLevel *level, Node *node);
extern bool sj_planned_has_effects(PlannerInfo *root, Node *node);

/* Has it no side effect, and would two plans of it give the same rows? */
extern bool sj_is_repeatable(SjQueryLevel *level, Node *node);
extern bool sj_planned_is_repeatable(PlannerInfo *root, Node *node);

#endif /* SJ_ANALYZE_EFFECTS_H */
