/*
 * effects.h
 *		Could it show how often, or how far, something is run?
 */
#ifndef SJ_ANALYZE_EFFECTS_H
#define SJ_ANALYZE_EFFECTS_H

#include "analyze/query_level.h"

extern bool sj_level_has_effects(SjQueryLevel *level);
extern bool sj_has_effects(SjQueryLevel *level, Node *node);

#endif /* SJ_ANALYZE_EFFECTS_H */
