/*
 * filter_route.h
 *		Following a key column down a finished plan, to where it can be tested.
 */
#ifndef SJ_ATTACH_FILTER_ROUTE_H
#define SJ_ATTACH_FILTER_ROUTE_H

#include "nodes/plannodes.h"

#include "attach/filter_reach.h"

typedef struct SjRouteRequest
{
	PlannedStmt *stmt;
	int *next_node_id;
	Oid opno;
	Oid collation;
	SjReach reach;

	/* The rest of the plan is stock's, so read no row that it would not. */
	bool keeps_early_stops;

	/* Test rows even where that only spares the join its own test. */
	bool even_next_to_join;

	double min_rows; /* no filter unless it is to test this many */
} SjRouteRequest;

extern List *sj_route_filter(const SjRouteRequest *request, Plan *input,
							 AttrNumber column);
extern CustomScan *
sj_insert_filter_node(Plan *parent, const struct CustomScanMethods *methods,
					  int *next_node_id);
extern Var *sj_plain_var(Node *expr);

#endif /* SJ_ATTACH_FILTER_ROUTE_H */
