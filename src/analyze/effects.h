/*
 * effects.h
 *		Has it a side effect?  May it be evaluated twice?
 *
 * A node is any expression, list, Query or range table entry of the level.
 */
#ifndef SJ_ANALYZE_EFFECTS_H
#define SJ_ANALYZE_EFFECTS_H

#include "analyze/query_level.h"

/* Could it show how often, or how far, the node is run? */
extern bool sj_level_has_effects(SjQueryLevel *level);
extern bool sj_has_effects(SjQueryLevel *level, Node *node);

/* Has it no side effect, and would two plans of it give the same rows? */
extern bool sj_is_repeatable(SjQueryLevel *level, Node *node);

#endif /* SJ_ANALYZE_EFFECTS_H */
