/*
 * filter_source.h
 *		Finding where the keys of a join's outer side are all known early.
 */
#ifndef SJ_ATTACH_FILTER_SOURCE_H
#define SJ_ATTACH_FILTER_SOURCE_H

#include "attach/filter_route.h"

typedef struct SjSource
{
	Plan *reader; /* reads all its input before the join gets a row; or NULL */
	Var *column;  /* of that input */
} SjSource;

extern SjSource sj_find_source(const SjRouteRequest *request, Plan *outer,
							   Var *key);

#endif /* SJ_ATTACH_FILTER_SOURCE_H */
