/*
 * any_lookup.h
 *		A lookup for an IN, ANY or ALL that the server does not hash.
 */
#ifndef SJ_ATTACH_ANY_LOOKUP_H
#define SJ_ATTACH_ANY_LOOKUP_H

#include "attach/rerun.h"

extern SjVerdict sj_attach_any_lookup(const SjRerun *rerun, SubPlan *subplan,
									  Plan **slot);
extern void sj_offer_left_keys(SjRerun *rerun, SubPlan *subplan, Plan *input);
extern bool sj_hand_left_values(const SjRerun *rerun, SubPlan *subplan);

#endif /* SJ_ATTACH_ANY_LOOKUP_H */
