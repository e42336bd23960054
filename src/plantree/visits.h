/*
 * visits.h
 *		How each node of a finished plan is run: once, again, in full, or only
 *		as far as a LIMIT needs.
 */
#ifndef SJ_PLANTREE_VISITS_H
#define SJ_PLANTREE_VISITS_H

#include "nodes/plannodes.h"

#include "plantree/node_traits.h"

/* Once begun, is a node read to its end? */
typedef enum SjExtent
{
	SJ_UNFINISHED,
	SJ_FINISHED_WITH_STATEMENT, /* unless a cursor or a function stops that */
	SJ_FINISHED
} SjExtent;

/* A node, and how it is run.  A run lasts from one rescan to the next. */
typedef struct SjVisit
{
	Plan *plan;
	Plan **slot; /* where its parent, or the statement, has it */
	const struct SjVisit *parent; /* NULL at the top of a plan or subplan */
	SjInputTraits traits;		  /* how the parent reads it */
	struct SjSubplanUse
		*subplan; /* that it is part of; NULL in the main plan */
	int position; /* in sj_plan_visits() */

	/* These hold for every execution, so safety may rest on them. */
	bool once; /* no node above rescans it */
	SjExtent extent;
	bool marked;		  /* a merge join may take it back to a mark */
	bool only_tested;	  /* an EXISTS asks only whether it has a row */
	bool may_pause;		  /* a run may go on from one FETCH to the next */
	bool under_recheck;	  /* of a LockRows whose parameters change */
	Bitmapset *varying;	  /* parameters that change within the statement */
	Bitmapset *innermost; /* those of them that change most often */

	/* These are estimates. */
	bool repeated; /* it is run for each row of something else */
	bool limited;  /* a LIMIT, an EXISTS or a cursor may want one row only */
	double runs;
	double most_runs; /* if no LIMIT above saves any */
	double leeway;	  /* runs grows so many times if no qual spares a SubPlan */
	double
		fraction; /* of its rows that one run returns before a LIMIT ends it */
	int siblings; /* that are run together with it, as partitions are */
} SjVisit;

typedef enum SjCallPlace
{
	SJ_CALL_INITPLAN,
	SJ_CALL_IN_QUAL, /* or in any other expression on the node's input */
	SJ_CALL_IN_TLIST
} SjCallPlace;

/* A SubPlan in a node's expressions, or one of its InitPlans. */
typedef struct SjSubplanCall
{
	const SjVisit *host;
	SubPlan *subplan;
	SjCallPlace place;
	double rows; /* that it is evaluated for, in a whole run of the host */
} SjSubplanCall;

/*
 * What takes the rows of one subplan.  Partitions share one among many calls.
 */
typedef struct SjSubplanUse
{
	int plan_id;
	List *calls;	 /* SjSubplanCall */
	List *cte_scans; /* SjVisit */
} SjSubplanUse;

/*
 * One SjVisit for each node of the statement.  A node comes after its inputs
 * and after the subplans that it calls, so one pass can work from the scans up.
 * A node that is added during such a pass is not in the list.
 */
extern List *sj_plan_visits(PlannedStmt *stmt);

/* For going down from a visit to one of its node's inputs; it has no slot. */
extern SjVisit sj_visit_input(const PlannedStmt *stmt, const SjVisit *parent,
							  Plan *plan);

/* Does the SubPlan run its plan again for each row that it is evaluated for? */
static inline bool
sj_is_run_per_row(const SubPlan *subplan)
{
	return subplan->parParam != NIL ||
		   (!subplan->useHashTable && (subplan->subLinkType == ANY_SUBLINK ||
									   subplan->subLinkType == ALL_SUBLINK));
}

static inline bool
sj_is_loop_inner(const SjVisit *visit)
{
	return (visit->traits & SJ_INPUT_RESCANNED) &&
		   IsA(visit->parent->plan, NestLoop);
}

extern double sj_rows_tested(const PlannedStmt *stmt, const Plan *plan);
extern bool sj_changes_between_runs(const PlannedStmt *stmt,
									const SjVisit *visit, Plan *plan);

#endif /* SJ_PLANTREE_VISITS_H */
