/*
 * step.h
 *		One step of a route: from a node to one of its inputs.
 */
#ifndef SJ_FILTER_PLAN_STEP_H
#define SJ_FILTER_PLAN_STEP_H

#include "analyze/equality.h"
#include "filter/plan/request.h"

/* The part of a route that runs in one process. */
typedef struct SjRouting
{
	const SjRouteRequest *request;
	SjKeyKind kind;
	SjTrust trust;
	bool met_hidden_rows; /* and may not hash them */
	List *nodes;
	List *targets;
	double rows;   /* that the targets are expected to test */
	List *gathers; /* Crossing */

	List *uses;			   /* SjTargetSpec; no row is tested in their place */
	bool has_uses;		   /* here or in the workers */
	double use_rows;	   /* that they could spare */
	bool has_whole_groups; /* so it applies from the first row or never */
	List *shards;		   /* SjKeyedShard */
} SjRouting;

/* A node on the route, and what lies between it and the join. */
typedef struct SjStep
{
	SjVisit visit; /* as it is once the awaited joins have built */
	int joins;
	bool work;			 /* enough to be worth testing rows one at a time */
	bool cut_short;		 /* its reader may end at a row that would be hidden */
	bool needs_all_rows; /* see SjTargetSpec */
	SjGrouping grouping; /* of the next target */
	List *awaited_joins; /* the ids of hash joins that must build first */
	bool last_wait_is_optional; /* not waiting for the last does no harm */
} SjStep;

extern bool sj_is_any_join(const Plan *plan);
extern bool sj_route_is_harmless(const SjRouting *route);
extern bool sj_route_may_reorder(const SjRouting *route, SjStep *step,
								 const SjVisit *visit);
extern bool sj_enter_input(const SjRouting *route, const SjStep *from,
						   Plan *input, SjStep *step);
extern SjTargetSpec *sj_make_target(const SjStep *step, SjPlace place,
									int column, Oid type);

#endif /* SJ_FILTER_PLAN_STEP_H */
