/*
 * rerun.h
 *		A place in the finished plan, and what it is safe to do there.
 */
#ifndef SJ_ATTACH_RERUN_H
#define SJ_ATTACH_RERUN_H

#include "nodes/pathnodes.h"

#include "reasons.h"
#include "spec/lookup.h"

/* The statement that lookups are being attached to. */
typedef struct SjAttaching
{
	PlannedStmt *stmt;
	bool forced;
	bool rewritten;
	PlannerInfo *root; /* found when first needed */
	int next_node_id;  /* likewise */
	List *handings;	   /* of the left values of IN; see any_lookup.c */
} SjAttaching;

/* How a node is run. */
typedef struct SjRerun
{
	SjAttaching *attaching;
	Bitmapset *varying;	  /* parameters that change within the statement */
	Bitmapset *innermost; /* those of them that change most often */
	List *initplans;	  /* SubPlan; of the nodes above */

	double runs;	  /* an estimate */
	double fraction;  /* of its output that a run is expected to read */
	int siblings;	  /* that are run together with it, as partitions are */
	bool only_tested; /* its reader asks only whether there is a row */

	/* For the top of a correlated IN: its keys on the subquery's output. */
	List *left_keys;
	int handed_param;
} SjRerun;

extern bool sj_rerun_has_effects(const SjRerun *rerun, Node *expr);
extern SjVerdict sj_rerun_gives_same_rows(const SjRerun *rerun, Plan *plan);
extern bool sj_rerun_can_fail(const SjRerun *rerun, Node *expr);
extern bool sj_rerun_is_harmless(const SjRerun *rerun, Node *expr, bool hidden);
extern bool sj_rerun_sees_hidden_rows(const SjRerun *rerun, Plan *plan);

extern Plan *sj_wrap_plan(const SjRerun *rerun, Plan *input,
						  const CustomScanMethods *methods, List *private);
extern Plan *sj_wrap_in_lookup(const SjRerun *rerun, Plan *input,
							   SjLookupSpec *spec);

#endif /* SJ_ATTACH_RERUN_H */
