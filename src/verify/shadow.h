/*
 * shadow.h
 *		Self-check: running the input of one of our nodes stock's way, unseen.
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
