/*
 * site.h
 *		A place in the finished plan, and what it is safe to do there.
 */
#ifndef SJ_LOOKUP_PLAN_SITE_H
#define SJ_LOOKUP_PLAN_SITE_H

#include "nodes/pathnodes.h"

#include "nodes/lookup.h"
#include "plantree/keeping.h"

/* The statement that lookups are being attached to. */
typedef struct SjAttaching
{
	PlannedStmt *stmt;
	const PlannedStmt *stock; /* only for looped_joins.c */
	bool forced;
	bool rewritten;
	int next_node_id; /* found when first needed */
	bool hides_rows;  /* likewise */
	List *handings;	  /* of the left values of IN; see any.c */
} SjAttaching;

/* How a node is run. */
typedef struct SjRerun
{
	SjAttaching *attaching;
	Bitmapset *varying;	  /* parameters that change within the statement */
	Bitmapset *innermost; /* those of them that change most often */
	bool may_pause;		  /* a run may go on from one fetch to the next */

	double runs;	  /* an estimate */
	double fraction;  /* of its output that a run is expected to read */
	int siblings;	  /* that are run together with it, as partitions are */
	bool only_tested; /* its reader asks only whether there is a row */

	/* For the top of a correlated IN: its keys on the subquery's output. */
	List *left_keys;
	int handed_param;
} SjRerun;

extern bool sj_rerun_has_effects(const SjRerun *rerun, Node *expr);
extern SjKeeping sj_rerun_judge(const SjRerun *rerun, Plan *input,
								Node *spared);
extern bool sj_rerun_can_fail(const SjRerun *rerun, Node *expr);
extern bool sj_rerun_is_harmless(const SjRerun *rerun, Node *expr, bool hidden);
extern bool sj_rerun_sees_hidden_rows(const SjRerun *rerun, Plan *plan);

extern Plan *sj_wrap_in_cache(const SjRerun *rerun, Plan *input,
							  const SjKeeping *keeping, SjCacheSpec *spec);
extern Plan *sj_wrap_in_lookup(const SjRerun *rerun, Plan *input,
							   const SjKeeping *keeping, SjLookupSpec *spec);

#endif /* SJ_LOOKUP_PLAN_SITE_H */
