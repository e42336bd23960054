/*
 * any_source.h
 *		Quicker ways to the rows of an IN's subquery than reading them all.
 */
#ifndef SJ_LOOKUP_PLAN_ANY_SOURCE_H
#define SJ_LOOKUP_PLAN_ANY_SOURCE_H

#include "lookup/plan/site.h"

extern bool sj_may_beat_hashing(const SjLookupSite *site);
extern bool sj_find_quicker_source(const SjLookupSite *site, SjLookupSpec *spec,
								   Plan **input);

#endif /* SJ_LOOKUP_PLAN_ANY_SOURCE_H */
