/*
 * effects.h
 *		Does it call a volatile function or lock rows?  Is it repeatable?
 *
 * A node is any expression, list, Query or range table entry of the level.
 */
#ifndef SJ_ANALYZE_EFFECTS_H
#define SJ_ANALYZE_EFFECTS_H

#include "analyze/query_level.h"

extern bool sj_level_has_effects(SjQueryLevel *level);
extern bool sj_has_effects(SjQueryLevel *level, const void *node);

/* Has it no side effect, and would two plans of it give the same rows? */
extern bool sj_is_repeatable(SjQueryLevel *level, const void *node);

#endif /* SJ_ANALYZE_EFFECTS_H */
