/*
 * shadow.h
 *		Self-check: running stock's plan for one of our nodes, without a trace.
 */
#ifndef SJ_VERIFY_SHADOW_H
#define SJ_VERIFY_SHADOW_H
#ifdef USE_ASSERT_CHECKING

#include "nodes/execnodes.h"

typedef void (*SjShadowReader)(PlanState *shadow, void *state);

extern bool sj_read_shadow(PlanState *node, bool may_call_stable,
						   const Bitmapset *renewed, SjShadowReader read,
						   void *state);

#endif
#endif /* SJ_VERIFY_SHADOW_H */
