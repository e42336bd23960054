/*
 * meetings.h
 *		Which rows meet each site, given how the nodes above it run.
 */
#ifndef SJ_CHECK_MEETINGS_H
#define SJ_CHECK_MEETINGS_H

#include "check/sites.h"

/* How a node is run, or which rows a site meets. */
typedef struct SjDemand
{
	Bitmapset *facts;
	Bitmapset *stops; /* facts: the nodes that may end it before its last row */

	/*
	 * The joins that read it only if their other side has a usable row; and the
	 * facts of such rows.  Some of those joins fetch one row in any case.
	 */
	Bitmapset *guards;
	Bitmapset *guarding_facts;

	Bitmapset *later;	  /* conditions between it and the result */
	bool leads_to_result; /* and nothing else drops its rows */
	bool is_merged;		  /* something above may ignore duplicates */
	SjPrint reruns;		  /* the nodes that run it again; zero for none */
} SjDemand;

typedef struct SjMeeting
{
	const SjSite *site;
	const SjStep *step;
	SjDemand demand;
} SjMeeting;

extern List *sj_meetings_of(SjNumbering *numbering, const PlannedStmt *stmt,
							bool may_be_stopped, List **fixed_values);
extern List *sj_meetings_in_call(SjNumbering *numbering, const SjTerm *term,
								 const SjMeeting *at);

#endif /* SJ_CHECK_MEETINGS_H */
