/*
 * filter_route.h
 *		Following a key column down a finished plan, to where it can be tested.
 */
#ifndef SJ_ATTACH_FILTER_ROUTE_H
#define SJ_ATTACH_FILTER_ROUTE_H

#include "nodes/plannodes.h"

#include "attach/filter_reach.h"
#include "attach/node_traits.h"
#include "spec/key.h"

typedef struct SjRouteRequest
{
	PlannedStmt *stmt;
	int *next_node_id;
	Plan *join;
	SjSideId built_from; /* of core's joins, the outer side is the left */
	Oid opno;
	Oid collation;
	SjReach reach;

	/* The rest of the plan is stock's, so read no row that it would not. */
	bool keeps_early_stops;

	/* Test rows even where that only spares the join its own test. */
	bool even_next_to_join;

	bool reads_ahead; /* see exec/filter_ahead.c */
	double min_rows;  /* no filter unless it is to test this many */
} SjRouteRequest;

extern List *sj_route_filter(const SjRouteRequest *request, Plan *input,
							 AttrNumber column);
extern CustomScan *
sj_insert_filter_node(Plan *parent, const struct CustomScanMethods *methods,
					  int *next_node_id);
extern Var *sj_equal_column(const SjRouteRequest *request, List *clauses,
							const Var *var);

#endif /* SJ_ATTACH_FILTER_ROUTE_H */
