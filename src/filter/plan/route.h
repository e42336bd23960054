/*
 * route.h
 *		Following a key column down a finished plan, to where it can be tested.
 */
#ifndef SJ_FILTER_PLAN_ROUTE_H
#define SJ_FILTER_PLAN_ROUTE_H

#include "nodes/plannodes.h"

#include "common/reasons.h"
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

	bool reads_ahead; /* see filter/exec/read_ahead.c */
	List *joins_above;
	double min_rows; /* no filter unless it is to test this many */
} SjRouteRequest;

extern SjVerdict sj_route_filter(const SjRouteRequest *request, Plan *input,
								 AttrNumber column, SjFilterSpec *filter);
extern CustomScan *
sj_insert_filter_node(PlannedStmt *stmt, Plan *parent,
					  const struct CustomScanMethods *methods);
extern Var *sj_equal_column(const SjRouteRequest *request, List *clauses,
							const Var *var);

#endif /* SJ_FILTER_PLAN_ROUTE_H */
