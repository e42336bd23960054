/*
 * any.h
 *		A lookup for an IN, ANY or ALL that the server does not hash.
 */
#ifndef SJ_LOOKUP_PLAN_ANY_H
#define SJ_LOOKUP_PLAN_ANY_H

#include "lookup/plan/site.h"

extern SjVerdict sj_attach_any_lookup(const SjLookupSite *site);
extern void sj_offer_left_keys(SjLookupSite *site, SubPlan *subplan,
							   Plan *input);
extern bool sj_pass_left_values(const SjLookupSite *site, SubPlan *subplan);

#endif /* SJ_LOOKUP_PLAN_ANY_H */
