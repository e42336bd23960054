/*
 * request.h
 *		What a join asks of the route for one of its keys.
 */
#ifndef SJ_FILTER_PLAN_REQUEST_H
#define SJ_FILTER_PLAN_REQUEST_H

#include "filter/plan/reach.h"
#include "nodes/filter.h"
#include "plantree/visits.h"

typedef struct SjRouteRequest
{
	PlannedStmt *stmt;
	const SjVisit *join;
	SjSideId built_from; /* of core's joins, the outer side is the left */
	Oid opno;
	Oid collation;
	Oid types[SJ_NUM_SIDES];
	SjReach reach;

	/* Test rows even where that only spares the join its own test. */
	bool even_next_to_join;

	bool only_uses;	  /* no rows are to be tested: join_filter is off */
	bool needs_use;	  /* no filter unless its keys have one */
	bool nulls_match; /* and so they have none */

	SjCollecting collecting;
	double max_rows_ahead; /* these two are for SJ_COLLECT_AHEAD */
	bool calls_stable;
	List *joins_above;
	double min_rows; /* no filter unless it is to test this many */
} SjRouteRequest;

static inline bool
sj_follows_merge(const SjRouteRequest *request)
{
	return request->collecting == SJ_FOLLOW_MERGE;
}

#endif /* SJ_FILTER_PLAN_REQUEST_H */
