/*
 * evaluations.h
 *		Works out for which rows each site is evaluated, from the top down.
 */
#ifndef SJ_CHECK_EVALUATIONS_H
#define SJ_CHECK_EVALUATIONS_H

#include "check/sites.h"

/* How the nodes above run a node; or for which rows a site is evaluated. */
typedef struct SjDemand
{
	Bitmapset *facts;
	Bitmapset *stops; /* the nodes that may end it before its last row */

	/*
	 * The joins that read it only if their other side has a row that can match,
	 * and the facts of such a row.  Some of them fetch one row in any case.
	 */
	Bitmapset *skipping_joins;
	Bitmapset *other_side_facts;

	Bitmapset *ahead;	   /* quals between it and the result, and picks */
	bool leads_to_result;  /* nothing but those drops its rows */
	bool is_merged;		   /* something above may ignore duplicates */
	SjFingerprint rescans; /* the nodes that rescan it; zero for none */
} SjDemand;

typedef struct SjEvaluation
{
	const SjSite *site;
	const SjCheckNode *node;
	SjDemand demand;
} SjEvaluation;

extern List *sj_evaluations_of(SjFingerprints *numbering,
							   const PlannedStmt *stmt, bool may_be_stopped,
							   List **startup_values);
extern List *sj_evaluations_in_call(SjFingerprints *numbering,
									const SjTerm *term, const SjEvaluation *at);

#endif /* SJ_CHECK_EVALUATIONS_H */
