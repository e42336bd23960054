/*
 * scan.h
 *		A lookup on a scan that is rescanned with "column = outer value".
 */
#ifndef SJ_LOOKUP_PLAN_SCAN_H
#define SJ_LOOKUP_PLAN_SCAN_H

#include "lookup/plan/site.h"

extern SjVerdict sj_attach_scan_lookup(const SjLookupSite *site);
extern bool sj_key_may_filter(const SjLookupSite *site, const Plan *scan,
							  const SjLookupKey *key);

#endif /* SJ_LOOKUP_PLAN_SCAN_H */
