/*
 * nested_loop.h
 *		A lookup on the inner side of a nested loop that tests an equality.
 */
#ifndef SJ_LOOKUP_PLAN_NESTED_LOOP_H
#define SJ_LOOKUP_PLAN_NESTED_LOOP_H

#include "lookup/plan/site.h"

extern bool sj_attach_loop_lookup(const SjLookupSite *inner, NestLoop *loop);

#endif /* SJ_LOOKUP_PLAN_NESTED_LOOP_H */
