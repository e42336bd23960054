/*
 * result_cache.h
 *		A result cache above a subquery whose outer values may repeat.
 */
#ifndef SJ_LOOKUP_PLAN_RESULT_CACHE_H
#define SJ_LOOKUP_PLAN_RESULT_CACHE_H

#include "lookup/plan/site.h"

extern SjVerdict sj_attach_subquery_cache(const SjLookupSite *site,
										  const SubPlan *subplan, Plan **slot);
extern bool sj_attach_lateral_cache(const SjLookupSite *inner, NestLoop *loop);
extern bool sj_arguments_are_unique(const PlannedStmt *stmt,
									const SjSubplanCall *call);

#endif /* SJ_LOOKUP_PLAN_RESULT_CACHE_H */
