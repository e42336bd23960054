/*
 * source.h
 *		Finding where the keys of a join's outer side are all known early.
 */
#ifndef SJ_FILTER_PLAN_SOURCE_H
#define SJ_FILTER_PLAN_SOURCE_H

#include "filter/plan/route.h"

typedef struct SjCollectorPlace
{
	Plan *reader; /* reads all its input before the join gets a row; or NULL */
	Var *column;  /* of that input */
} SjCollectorPlace;

extern SjCollectorPlace sj_find_source(const SjRouteRequest *request,
									   Plan *outer, Var *key);

#endif /* SJ_FILTER_PLAN_SOURCE_H */
