/*
 * context.h
 *		What the stages of planning one statement tell each other.
 *
 * The server's hooks take no argument of ours, so the context is a global.
 */
#ifndef SJ_COMMON_CONTEXT_H
#define SJ_COMMON_CONTEXT_H

#include "nodes/params.h"
#include "nodes/pg_list.h"

#include "common/reasons.h"
#include "common/settings.h"

/* What was decided, in brief.  Unlike the decision log, it is always kept. */
typedef struct SjTally
{
	bits32 applied; /* SJ_FEATURE_BIT() of each feature that is in the plan */
	SjVerdict refusals[SJ_NUM_FEATURES]; /* the last, or else SJ_ACCEPT */
} SjTally;

/* What lasts for one call of the server's planner, on one variant. */
typedef struct SjPlanning
{
	bool recheck_using; /* the statement's one join; see join/plan/recheck.c */
	List *join_notes;	/* see join/plan/join_notes.h */
	int steps;			/* how many relations and joins it has made paths for */
	bool switched_off;	/* a hook further down has turned us off */
	bool hands_off;		/* the plan is to be stock's own */
	bool trusts_key; /* our join takes an inner join on one for a semi join */
	bool steered;	 /* we took part, so the plan may not be stock's */
} SjPlanning;

typedef struct SjContext
{
	struct SjContext *outer; /* planning may run a function that plans */
	MemoryContext memory;	 /* outlasts the genetic optimizer's contexts */
	ParamListInfo params;	 /* the values that this plan is for, or NULL */
	SjPlanning planning;
	struct SjScanNotes
		*scans;			 /* of every planning; see plantree/scan_notes.h */
	List *plan_memos;	 /* likewise; see plantree/memo.h */
	List *stand_ins;	 /* see analyze/equality.c */
	bool is_cursor;		 /* it is planned to return its first rows soon */
	List *functions;	 /* OIDs that it depends on, unknown to the planner */
	bool in_block;		 /* in a transaction block, before any attempt */
	bool transient_plan; /* it depends on how old the snapshots are */

	bool trial; /* for pg_semijoin_explain(); the plan will not run */
	SjTally tally;
	bool logging;	 /* will anyone read the decisions? */
	List *decisions; /* SjDecision */
} SjContext;

/* That of the statement being planned, or NULL. */
extern SjContext *sj_context;

extern void sj_enter_context(SjContext *context);
extern void sj_leave_context(SjContext *context);
extern void sj_note_function(Oid function);

#endif /* SJ_COMMON_CONTEXT_H */
